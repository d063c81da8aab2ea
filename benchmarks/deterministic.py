"""Deterministic parsers and machines beside their peers: `python benchmarks/deterministic.py`.

Both sides run on one core, and the answers are compared. Name some functions to run only those.
"""

import json
import random
import resource
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from parsing import EXPRESSIONS, expression
from timing import best_of, report

import structpr

GRAMMARS = Path(__file__).parents[1] / "grammars"


def xgrammar_recogniser():
    import xgrammar

    ebnf = 'root ::= t ("+" t)*\nt ::= f ("*" f)*\nf ::= "(" root ")" | [0-9]'
    compiler = xgrammar.GrammarCompiler(xgrammar.TokenizerInfo([]), max_threads=1)
    grammar = compiler.compile_grammar(ebnf)

    def accepts(text):
        matcher = xgrammar.GrammarMatcher(grammar, terminate_without_stop_token=True)
        return matcher.accept_string(text) and matcher.is_terminated()

    return accepts


def lark_recogniser():
    import lark

    class NoTree(lark.Transformer):
        def __default__(self, *_):
            return None

    rules = '?e: e "+" t | t\n?t: t "*" f | f\n?f: "(" e ")" | /[0-9]/'
    parser = lark.Lark(rules, start="e", parser="lalr", lexer="basic", transformer=NoTree())

    def accepts(text):
        try:
            parser.parse(text)
        except lark.UnexpectedInput:
            return False
        return True

    return accepts


def expressions():
    """A tenth of the batch lacks its last symbol."""
    rng = random.Random(0)
    batch = [expression(rng, 101) for _ in range(5000)]
    batch[::10] = [each[:-1] for each in batch[::10]]
    model = structpr.loads(EXPRESSIONS)
    peers = {"xgrammar": xgrammar_recogniser(), "Lark LALR, without a tree": lark_recogniser()}
    jobs = [
        ("one expression of 1,001", [expression(rng, 1001)], "xgrammar", 200, 3),
        ("one expression of 100,001", [expression(rng, 100_001)], "xgrammar", 10, 3),
        ("5,000 expressions of 101", batch, "xgrammar", 5, 3),
        ("5,000 expressions of 101", batch, "Lark LALR, without a tree", 3, 300),
    ]
    for name, texts, peer, repeats, target in jobs:
        ours, found = best_of(lambda x=texts: model.accepts(x, n_jobs=1), repeats)
        theirs, expected = best_of(lambda x=texts, p=peer: list(map(peers[p], x)), repeats)
        assert found[:, 0].tolist() == expected
        report(f"Recognise {name}", ours, peer, theirs, target)


def document():
    """In a process of its own, whose peak of memory nothing else has raised."""
    subprocess.run([sys.executable, __file__, "document_here"], check=True)


def document_here():
    def peak():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    rng = random.Random(1)
    items = [{"id": n, "x": rng.random(), "tags": ["a b", None, [True]]} for n in range(15_000)]
    part = json.dumps(items)
    copies = 100_000_000 // len(part) + 1
    model = structpr.load(GRAMMARS / "json.spr")
    assert model.accepts([part]).all()
    before = peak()
    text = "".join(["[", *[part, ","] * copies, "null]"])
    with_input = peak()
    seconds, found = best_of(lambda: model.predict([text], n_jobs=1), 2, warm=False)
    assert found.tolist() == ["json"]
    memory = (
        f"the input took {with_input - before:.0f} MB, and parsing {peak() - with_input:.0f} MB"
    )
    print(f"A JSON document of {len(text) / 1e6:.0f} MB: {seconds:.2f} s; {memory}", flush=True)


def turing():
    from automata.tm.dtm import DTM

    file = structpr.load(GRAMMARS / "machines.spr").specification
    model = structpr.Model(replace(file, classes=(file.by_name["abc"],)))
    machine = model["abc"].body.machine
    transitions = {state: {} for state in machine.states if state not in machine.finals}
    for source, ((read, write, shift),), target in machine.moves:
        for symbol in read:
            transitions[source][symbol] = target, write or symbol, "LNR"[shift + 1]
    peer = DTM(
        states=set(machine.states),
        input_symbols=set("abc"),
        tape_symbols=set("abcXYZ□"),
        transitions=transitions,
        initial_state=machine.start,
        blank_symbol="□",
        final_states=set(machine.finals),
    )
    # A short tape suits the peer, which copies it at each step.
    for size, copies in (10, 400), (150, 2):
        member = "a" * size + "b" * size + "c" * size
        texts = [member, member + "c"] * (copies // 2)
        steps = sum(1 for _ in peer.read_input_stepwise(member)) - 1
        ours, found = best_of(lambda x=texts: model.accepts(x, n_jobs=1), 10)
        theirs, expected = best_of(lambda x=texts: list(map(peer.accepts_input, x)))
        assert found[:, 0].tolist() == expected
        work = f"Turing machine, {len(texts)} strings of {len(member)}, {steps:,} steps each"
        report(work, ours, "automata-lib", theirs, 100)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["document", "expressions", "turing"]:
        globals()[name]()
