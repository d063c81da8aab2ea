"""Records what every command prints and writes for the shipped grammars and examples.

    python -m tests.record FOLDER

Record before and after a change that should alter nothing, and compare with `diff -r`.
"""

import contextlib
import hashlib
import io
import itertools
import json
import logging
import random
import re
import shutil
import sys
import tempfile
import warnings
from pathlib import Path

from sklearn.datasets import load_iris

from structpr.cli.main import run

ROOT = Path(__file__).parents[1]
RULES = ("exact", "nearest", "bayes", "fuzzy")
FORMS = ("grammar", "nfa", "dfa", "moore", "pda", "regex")
PICTURES = ("moore", "dfa", "nfa", "pda", "correcting", "railroad")
METHODS = ("rpni", "edsm", "k-testable", "alergia", "ecgi", "left-to-right", "nearest", "medoids")


class Recorder:
    def __init__(self, log):
        self.log = log

    def __call__(self, *arguments):
        """Run a command, note its output, its messages and its files, and return its output."""
        out, err = io.StringIO(), io.StringIO()
        sys.argv = ["structpr", *map(str, arguments)]
        Path("out").mkdir()
        with (
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            warnings.catch_warnings(action="default"),
        ):
            try:
                run()
            except SystemExit as ended:
                code = ended.code or 0
        logging.getLogger("structpr.compiling").handlers.clear()
        said = [line for line in err.getvalue().splitlines() if "compiling kernels" not in line]
        print("$", *sys.argv[1:], f"# exit {code}", file=self.log)
        print(out.getvalue(), *(f"! {line}\n" for line in said), sep="", end="", file=self.log)
        for path in sorted(each for each in Path("out").rglob("*") if each.is_file()):
            data = path.read_bytes()
            shown = data.decode() if len(data) < 6000 else hashlib.sha256(data).hexdigest()
            print(f"> {path}\n{shown}", file=self.log)
        shutil.rmtree("out")
        return out.getvalue()


def inputs_of(record, grammar):
    """Pairs of a string and its class: the examples, generated strings, and damaged copies."""
    text, pairs, chance = grammar.read_text("utf-8"), [], random.Random(0)
    for name, body in re.findall(r"^class (\w+)(.*?)(?=^class |\Z)", text, re.M | re.S):
        lines = re.findall(r'(?:accepts|rejects|etalons) +("[^\n]*)', body)
        pairs += [(each, name) for line in lines for each in re.findall(r'"([^"]*)"', line)]
    for options in (), ("--random", "--seed", 1):
        rows = record("generate", grammar, "-n", 3, "--format", "jsonl", *options)
        pairs += [(row["string"], row["class"]) for row in map(json.loads, rows.splitlines())]
    for string, name in list(pairs):
        if "{" in string:  # trees and attributes stay well-formed
            numbers = re.sub(r"(?<==)\d", lambda _: chance.choice("0123"), string)
            pairs.append((numbers.replace("{x}", "{x{?}}", 1), name))
        elif len(string) > 1 and ":" not in string:
            at = chance.randrange(len(string))
            pairs.append((string[:at] + string[at + 1 :], name))
            pairs.append((string[:at] + string[-1:] + string[at:], name))
    return [pair for pair in pairs if len(pair[0]) < 120]


def record_grammar(record, grammar):
    record("check", grammar)
    record("fmt", grammar, "--check")
    record("compare", grammar, grammar)
    pairs = inputs_of(record, grammar)
    rows = ({"string": string, "label": name} for string, name in pairs)
    Path("in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    for rule in ((), *(("--decide", each) for each in RULES)):
        record("classify", grammar, "in.jsonl", *rule)
    record("classify", grammar, "in.jsonl", "--explain")
    record("classify", grammar, "in.jsonl", "--explain", "--decide", "nearest", "--format", "jsonl")
    record("evaluate", grammar, "in.jsonl")
    record("evaluate", grammar, "--folds", 2)
    record("search", grammar, "in.jsonl")
    record("search", grammar, "in.jsonl", "--max-distance", 1)
    for string, _ in pairs[:2] + pairs[-2:]:
        record("explain", grammar, "--parses", 2, "--", string)
        record("explain", grammar, "-o", "out/e.dot", "--", string)
    names = list(dict.fromkeys(name for _, name in pairs))[:3]
    record("convert", grammar, "-o", "out/c.spr")
    record("draw", grammar, "-o", "out/d.dot")
    for name, form in itertools.product(names, FORMS):
        target = "out/c.jff" if form in ("moore", "pda") else "out/c.spr"
        record("convert", grammar, "--class", name, "--as", form, "-o", target)
    for name, target in itertools.product(names, ("jff", "cfg", "pcfg", "att", "graphml")):
        record("convert", grammar, "--class", name, "-o", f"out/c.{target}")
    for name, form in itertools.product(names, PICTURES):
        record("draw", grammar, "--class", name, "--as", form, "-o", "out/d.dot")
    for name, table in itertools.product(names, ("transitions", "subsets", "minimize")):
        record("draw", grammar, "--class", name, "--table", table)


def record_learning(record, *arguments):
    record("learn", *arguments, "-o", "learnt.spr")
    record("convert", "learnt.spr", "-o", "out/learnt.spr")


def record_examples(record):
    parity, bumps = "examples/learning/parity.csv", "examples/learning/bumps.csv"
    genome, orders = "examples/sequences/lambda.fa", "examples/sequences/orders.csv"
    for method in METHODS:
        record_learning(record, parity, "--method", method)
        record("evaluate", "learnt.spr", parity)
        record("evaluate", parity, "--method", method, "--folds", 3)
    record_learning(record, parity)
    for encoder in ("sax", "slope"):
        record("encode", encoder, bumps)
        record_learning(record, bumps, "--encode", encoder, "--method", "nearest")
        record("classify", "learnt.spr", bumps, "--explain")
        record("evaluate", "learnt.spr", bumps)
    record("classify", "grammars/orders.spr", orders, "--events")
    record("classify", "grammars/orders.spr", orders, "--events", "--explain", "--format", "jsonl")
    record("classify", "grammars/barcodes.spr", genome, "--split", "out/parts")
    record("search", "--motif", "GAATTC", "--max-distance", 1, genome)
    record("search", "grammars/adapters.spr", genome, "--format", "bed")
    iris = load_iris()
    lines = (",".join(map(str, [*row, y])) for row, y in zip(iris.data, iris.target, strict=True))
    Path("iris.csv").write_text("a,b,c,d,label\n" + "\n".join(lines))
    for method in ("bayes", "lda", "nearest", "svm"):
        record("features", "evaluate", "iris.csv", "--method", method)
    record("features", "select", "iris.csv", "-n", 2)
    record("features", "pca", "iris.csv")


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name in ("grammars", "examples"):
            shutil.copytree(ROOT / name, name)
        shutil.copytree(ROOT / "tests" / "data" / "recorded", "grammars", dirs_exist_ok=True)
        for grammar in sorted(Path("grammars").glob("*.spr")):
            with (folder / f"{grammar.stem}.txt").open("w", encoding="utf-8") as log:
                record_grammar(Recorder(log), grammar)
        with (folder / "examples.txt").open("w", encoding="utf-8") as log:
            record_examples(Recorder(log))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
