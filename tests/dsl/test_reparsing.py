"""Parsing after an edit, against parsing the whole text."""

from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from structpr.dsl.reparsing import reparse
from structpr.dsl.syntax import make_source, parse

RULES = """A -> "a" B | x:(C D)+ @ 0.5  # note
B -> ["x"
      "y"] /b*/; C -> "c" + D
"d" D -> D
  | "e"
E -> "f"{h > 1} { v = 2 }
F -> "g"<A B>
"""
ARCS = 'start p\np -> q: "a" @ 1\nq -> p: [bc]\nfinal q\nq -> q: ε\n"f"<p> -> q\np -> p: "d"\n'
TEXTS = [
    f'accepts "a"\n{RULES}class c {{\n{RULES}rejects "b"\n{RULES}}}\n{RULES}',
    f"part p {{\n{RULES}}}\nclass m = automaton {{\n{ARCS * 2}}} {{\n{RULES}}}",
    (Path(__file__).parents[2] / "grammars" / "arithmetic.spr").read_text("utf-8"),
]
PIECES = [*'\n ;"()[]{}|#/@:=x', "->", "class k {", "accepts ", "automaton", "notation textbook"]


def described(syntax):
    nodes = [
        (node, node.meta.empty or (node.meta.start_pos, node.meta.end_pos))
        for statement in syntax.statements
        for node in statement.iter_subtrees_topdown()
    ]
    leaves = (leaf for each in syntax.statements for leaf in each.scan_values(lambda _: True))
    tokens = [(x.type, str(x), x.start_pos, x.end_pos) for x in (*syntax.tokens, *leaves)]
    return vars(syntax) | {"statements": nodes, "tokens": tokens}


@settings(max_examples=50)
@given(st.sampled_from(TEXTS), st.data())
def test_any_edits_give_what_parsing_all_gives(text, data):
    old = parse(make_source("g", text))
    assert not old.faults
    for _ in range(3):
        start = data.draw(st.sampled_from(range(len(text) + 1)))
        end = start + data.draw(st.sampled_from([0, 0, 1, 5, 60]))
        typed = "".join(data.draw(st.lists(st.sampled_from([*PIECES, RULES]), max_size=2)))
        source = make_source("g", text[:start] + typed + text[end:])
        before = described(old)
        new = reparse(source, text, old)
        assert described(new) == described(parse(source))
        assert described(old) == before
        text, old = source.text, new


def test_rules_before_the_edit_are_not_parsed_again():
    old = parse(make_source("g", RULES))
    new = reparse(make_source("g", f'{RULES}G -> "h"'), RULES, old)
    assert new.statements[2] is old.statements[2]
