"""`evaluate` holds equal samples out together, however they are spelt."""

import json
import random

import pytest

RNG = random.Random(1)
WORDS = ["".join(RNG.choices("abcdef", k=5)) for _ in range(60)]
LABELS = [RNG.choice("xy") for _ in WORDS]


def accuracy(cli, *arguments, files):
    done = cli("evaluate", *arguments, "--format", "jsonl", files=files)
    assert done.code == 0, done.err
    return json.loads(done.out)["accuracy"]


def test_strings(cli):
    rows = [f"{word},{label}" for word, label in zip(WORDS, LABELS, strict=True)] * 5
    files = {"t.csv": "\n".join(["string,label", *rows])}
    assert 0.25 < accuracy(cli, "t.csv", "--method", "nearest", files=files) < 0.7


def tree(word, copy):
    return "".join("{" + " " * copy + letter for letter in word) + "}" * len(word)


def graph(word, copy):
    nodes = [f"n{copy}{at}:{letter}{{x={copy}}}" for at, letter in enumerate(word)]
    edges = [f"n{copy}{at}-n{copy}{at + 1}" for at in range(len(word) - 1)]
    return " ".join(nodes[copy:] + nodes[:copy] + edges)


def attributed(word, copy):
    return "".join(letter + "{h=1." + "0" * copy + "}" for letter in word)


@pytest.mark.parametrize(
    ("head", "spell"),
    [("objects trees", tree), ("objects graphs", graph), ("attributes h", attributed)],
)
def test_structures(cli, head, spell):
    lines = [head, "ignore-case"]
    if spell is attributed:
        lines.append("attribute-costs { h: 1 }")
    for name in "xy":
        own = [word for word, label in zip(WORDS, LABELS, strict=True) if label == name]
        texts = [spell(w.upper() if copy else w, copy) for w in own for copy in range(3)]
        lines.append(f"class {name} = etalons " + " ".join(f'"{text}"' for text in texts))
    assert 0.2 < accuracy(cli, "g.spr", "--folds", 5, files={"g.spr": "\n".join(lines)}) < 0.7
