"""Context-free classes beside their peers: `python benchmarks/parsing.py [NAME...]`.

Both sides run on one core, and the answers are compared.
"""

import math
import random
import resource
import sys
import warnings

import numpy as np
from timing import DATA, best_of, report

import structpr

DIGITS = "0123456789"
EXPRESSIONS = 'E -> E "+" T | T; T -> T "*" F | F; F -> "(" E ")" | [0-9]'
EXPRESSION_RULES = [
    *[("E", "E+T"), ("E", "T"), ("T", "T*F"), ("T", "F"), ("F", "(E)")],
    *[("F", digit) for digit in DIGITS],
]
# After Knudsen and Hein's grammar of RNA secondary structure.
PAIRS = {"gc": 0.3, "cg": 0.3, "au": 0.15, "ua": 0.15, "gu": 0.05, "ug": 0.05}
RNA_RULES = [
    *[("S", "LS", 0.8), ("S", "L", 0.2), ("F", "LS", 0.25)],
    *[("L", base, 0.85 / 4) for base in "acgu"],
    *[
        (head, f"{a}F{b}", share * p)
        for head, share in (("L", 0.15), ("F", 0.75))
        for (a, b), p in PAIRS.items()
    ],
]
RNA = "\n".join(
    f"{h} -> {' '.join(s if s.isupper() else repr(s) for s in b)} @ {p:.12g}"
    for h, b, p in RNA_RULES
).replace("'", '"')


def expression(rng, size):
    """A random expression of exactly `size` symbols, which is odd."""
    if size == 1:
        return rng.choice(DIGITS)
    if rng.random() < 0.15:
        return f"({expression(rng, size - 2)})"
    left = rng.randrange(1, size - 1, 2)
    return expression(rng, left) + rng.choice("+*") + expression(rng, size - 1 - left)


def trees():
    import lark

    text = expression(random.Random(0), 1001)
    model = structpr.loads(EXPRESSIONS)
    rules = '!e: e "+" t | t\n!t: t "*" f | f\n!f: "(" e ")" | /[0-9]/'
    lalr = lark.Lark(rules, start="e", parser="lalr", lexer="basic")
    ours, tree = best_of(lambda: model["main"].parse(text), 20)
    theirs, expected = best_of(lambda: lalr.parse(text), 20)
    assert [t.name.lower() for t in tree.subtrees()] == [
        t.data for t in expected.iter_subtrees_topdown()
    ]
    report("The tree of 1,001 tokens", ours, "Lark LALR", theirs, 1)


def genlm(semiring, start, terminals, rules):
    from genlm.grammar import CFG
    from genlm.grammar.parse.earley import Earley

    grammar = CFG(semiring, start, set(terminals))
    for head, body, weight in rules:
        grammar.add(weight, head, *body)
    parser = Earley(grammar)

    def weigh(string):
        parser.clear_cache()
        return parser(string)

    return weigh


def rna():
    import torch
    import torch_struct
    from genlm.grammar import Float

    rng = random.Random(1)
    strings = ["".join(rng.choices("acgu", k=80)) for _ in range(256)]
    model = structpr.loads(RNA)
    ours, found = best_of(lambda: model.log_probabilities(strings, n_jobs=1)[:, 0])
    peer = genlm(Float, "S", "acgu", RNA_RULES)
    theirs, expected = best_of(lambda: [math.log(peer(s)) for s in strings[:8]], 2, warm=False)
    assert np.allclose(found[:8], expected, rtol=1e-9)
    report(
        "RNA grammar, probability, per string of 80", ours / 256, "genlm-grammar", theirs / 8, 100
    )

    ours, best = best_of(lambda: [model["main"].derivation(s) for s in strings])
    # torch-struct wants rules of two symbols, and preterminals apart from nonterminals.
    torch.set_num_threads(1)
    names = ["S", "L", "F", *(f"F{b}" for b in "acgu"), *"acgu", "s", "l"]
    rules = torch.full((7, len(names), len(names)), -1e5)
    binary = [(h, b[0], f"F{b[2]}", p) for h, b, p in RNA_RULES if len(b) == 3]
    binary += [("S", *rule[1:3], rule[3] * 0.2) for rule in binary if rule[0] == "L"]
    binary += [(f"F{b}", "F", b, 1) for b in "acgu"]
    binary += [(h, x, y, p) for h, p in (("S", 0.8), ("F", 0.25)) for x in "Ll" for y in "Ss"]
    for head, left, right, weight in binary:
        rules[names.index(head), names.index(left), names.index(right)] = math.log(weight)
    roots = torch.tensor([0.0] + [-1e5] * 6)

    def by_torch_struct(batch):
        single = [math.log(0.85 / 4 * 0.2), math.log(0.85 / 4)]
        terms = torch.tensor(
            [[[0.0 if x == b else -1e5 for b in "acgu"] + single for x in s] for s in batch]
        )
        potentials = terms, rules.expand(len(batch), -1, -1, -1), roots.expand(len(batch), -1)
        return torch_struct.CKY(torch_struct.MaxSemiring).sum(potentials).tolist()

    theirs, expected = best_of(lambda: by_torch_struct(strings[:16]), 2, warm=False)
    assert np.allclose([each.score for each in best[:16]], expected, rtol=1e-4)
    report(
        "RNA grammar, best derivation, per string of 80",
        ours / 256,
        "torch-struct (score only)",
        theirs / 16,
        30,
    )


def repair():
    from genlm.grammar import MaxPlus

    rng, letters = random.Random(2), DIGITS + "+*()"
    strings = [list(expression(rng, 101))[:100] for _ in range(512)]
    for string in strings:
        for at in rng.sample(range(100), 5):
            string[at] = rng.choice(letters)
    strings = ["".join(string) for string in strings]
    model = structpr.loads(EXPRESSIONS)
    ours, found = best_of(lambda: model.distances(strings, n_jobs=1)[:, 0])
    # Aho and Peterson's covering grammar.
    rules = [(h, [s if s.isupper() else f"<{s}>" for s in b], 0) for h, b in EXPRESSION_RULES]
    rules += [("Z", "E", 0), ("Z", "EH", 0), ("H", "HI", 0), ("H", "I", 0)]
    rules += [("I", x, 1) for x in letters]
    for a in letters:
        rules += [(f"<{a}>", x, int(x != a)) for x in [*letters, ""]] + [(f"<{a}>", ["H", a], 0)]
    peer = genlm(MaxPlus, "Z", letters, [(h, b, MaxPlus(-cost)) for h, b, cost in rules])
    theirs, expected = best_of(lambda: [-peer(s).score for s in strings[:3]], 1, warm=False)
    assert found[:3].tolist() == expected
    report(
        "Distance to the expression language, per string of 100",
        ours / 512,
        "genlm-grammar",
        theirs / 3,
        1000,
    )


def commandtalk():
    import nltk

    path = DATA / "grammars" / "commandtalk.cfg"
    lines = path.with_name("commandtalk_sentences.txt").read_text("latin-1").splitlines()
    counts, sentences = zip(
        *(line.split(" : ") for line in lines if line[:1].isdigit()), strict=True
    )
    warnings.simplefilter("ignore")

    def load():
        model = structpr.load(path)
        model.accepts(sentences[:1])
        return model

    structpr.loads(EXPRESSIONS).accepts(["1"])
    ours, model = best_of(load, 2, warm=False)
    theirs, grammar = best_of(lambda: nltk.CFG.fromstring(path.read_text("latin-1")), 2, warm=False)
    report("CommandTalk, load and compile", ours, "NLTK", theirs, 0.33)

    language = model["commandtalk"]
    parser = nltk.parse.earleychart.IncrementalLeftCornerChartParser(grammar)

    def by_nltk(sentence):
        try:
            return sum(1 for _ in parser.parse(sentence.split()))
        except ValueError:  # a word that the grammar lacks
            return 0

    ours, found = best_of(lambda: [language.count_parses(s) for s in sentences])
    theirs, expected = best_of(lambda: list(map(by_nltk, sentences)), 1, warm=False)
    assert found == expected == list(map(int, counts))
    report("CommandTalk, count the parses of 162 sentences", ours, "NLTK", theirs, 30)


def memory():
    """Run this one alone, since it reports the peak of the whole process."""
    string = "".join(random.Random(3).choices("acgu", k=2000))
    model = structpr.loads(RNA)
    for name, work in {
        "probability": lambda: model.log_probabilities([string]),
        "best derivation": lambda: model["main"].derivation(string),
    }.items():
        seconds, _ = best_of(work, 1, warm=False)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"RNA grammar, string of 2,000, {name}: {seconds:.1f} s, peak {peak:.0f} MB")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["trees", "rna", "repair", "commandtalk"]:
        globals()[name]()
