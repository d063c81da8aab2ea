"""The run of a pushdown automaton, as a table and as a picture."""

from itertools import pairwise

import pytest
from hypothesis import given, settings

import structpr
from structpr.automata.pushdown import Move, PushdownAutomaton
from structpr.core.symbols import SymbolSet
from tests import reference
from tests.cli.conftest import cli  # noqa: F401
from tests.reference import spr
from tests.strategies import grammars

NESTED = 'S -> "a" S "b" | ε'


def symbols(cell):
    return [] if cell == "ε" else cell.split()


@settings(max_examples=25)
@given(grammars())
def test_each_row_follows_from_the_one_before(grammar):
    language = structpr.loads(spr(grammar))["main"]
    machine = language.pushdown()
    for string in reference.strings("abc", 2):
        table = machine.table(string)
        assert table.rows[0][1:4] == ["start", string or "ε", machine.bottom]
        for before, after in pairwise(table.rows):
            read, _, action = after[4].rpartition(", ")
            pop, push = map(symbols, action.split(" → "))
            assert symbols(before[3])[: len(pop)] == pop
            assert symbols(after[3]) == push + symbols(before[3])[len(pop) :]
            assert after[2] == (before[2] if read == "ε" else before[2][1:] or "ε")
        accepted = reference.accepts(grammar, string)
        assert (table.rows[-1][1:3] == ["accept", "ε"]) == accepted
        assert table.notes[0].endswith("is accepted") == accepted
        if not accepted and next(language.generate(), None) is not None:
            assert table.rows[-1][2] == (string[language.dead_end(string)[0] :] or "ε")


def test_a_file_runs_on_its_own_machine(cli, tmp_path):  # noqa: F811
    moves = (
        Move("up", SymbolSet.of("a"), (), "up", ("A",)),
        Move("up", SymbolSet.of("b"), ("A", "Z"), "done", ()),
    )
    structpr.convert(PushdownAutomaton(moves, "up", frozenset(["done"]), "Z"), tmp_path / "m.jff")
    assert cli("draw", "m.jff", "--table", "run", "--trace", "abb").out.splitlines() == [
        "step  state  input  stack  move",
        "0     up     abb    Z",
        "1     up     bb     A Z    a, ε → A",
        "2     done   b      ε      b, A Z → ε",
        '"abb" is rejected: no run reads symbol 3, "b"',
    ]


def test_the_picture_has_a_box_for_each_symbol_of_each_stack(cli, tmp_path):  # noqa: F811
    cli("draw", "g.spr", "--as", "run", "--trace", "aabb", "-o", "a.svg", files={"g.spr": NESTED})
    machine = structpr.loads(NESTED)["main"].pushdown()
    machine.draw_run("aabb", tmp_path / "b.svg")
    picture = (tmp_path / "a.svg").read_text("utf-8")
    assert picture == (tmp_path / "b.svg").read_text("utf-8")
    stacks = [symbols(row[3]) for row in machine.table("aabb").rows]
    assert picture.count('id="stack-') == sum(map(len, stacks))


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--table run", "--trace"),
        ("--as run -o g.svg", "--trace"),
        ("--table run --trace ab --as dfa", "pushdown"),
        ("--as run --trace ab --part 2 -o g.svg", "drawn whole"),
        ("--as run --trace ab -o g.svg --limit drawn_boxes=9", "7 stacks"),
        ("--table run --trace aabb --limit search=2", "search=2"),
    ],
)
def test_refusals(cli, arguments, said):  # noqa: F811
    done = cli("draw", "g.spr", *arguments.split(), files={"g.spr": NESTED})
    assert done.code in (2, 3)
    assert said in done.err
