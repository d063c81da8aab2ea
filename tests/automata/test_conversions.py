"""Expressions, pushdown grammars, runs and lesson tables, against brute force."""

import itertools
import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from structpr.automata.finite import ArcList
from structpr.automata.pushdown import Move, PushdownAutomaton
from structpr.automata.runs import best_run
from structpr.core.alphabet import Alphabet
from structpr.core.symbols import SymbolSet

STRINGS = ["".join(each) for n in range(5) for each in itertools.product("a*]", repeat=n)]
states = st.integers(0, 3)
machines = st.tuples(
    st.lists(st.tuples(states, st.sampled_from(["", "a", "*", "]"]), states), max_size=10),
    st.sets(states),
)


def automaton_of(arcs, finals):
    made = ArcList()
    for source, symbol, target in arcs:
        made.add(source, target, SymbolSet.of(symbol) if symbol else None)
    return made.automaton(dict.fromkeys(finals, 1), [None] * 4, Alphabet())


def accepts(arcs, finals, string):
    seen = {(0, string)}
    while (
        new := {
            (target, rest[len(symbol) :])
            for state, rest in seen
            for source, symbol, target in arcs
            if source == state and rest.startswith(symbol)
        }
        - seen
    ):
        seen |= new
    return any((state, "") in seen for state in finals)


@settings(max_examples=150)
@given(machines)
def test_expressions_and_runs_have_the_automatons_strings(machine):
    automaton = automaton_of(*machine)
    pattern = re.compile(automaton.to_regex())
    for string in STRINGS[:40]:
        run = best_run(automaton, string)
        assert bool(pattern.fullmatch(string)) == run.accepted == accepts(*machine, string)
        assert string.startswith("".join(filter(None, run.symbols)))
        assert automaton.source[run.arcs].tolist() == [0, *automaton.target[run.arcs]][:-1]


@pytest.mark.parametrize(
    ("pattern", "tidy"),
    [("aa*", "a+"), ("a|b|c|d", "[a-d]"), ("(ab|)c", "(ab)?c"), (".", r"[\s\S]")],
)
def test_expressions_are_tidy(pattern, tidy):
    assert structpr.loads(f"class x = /{pattern}/")["x"].automaton().to_regex() == tidy


def test_an_exploding_expression_is_refused():
    dfa = structpr.loads("class x = /[ab]*a[ab]{8}/")["x"].automaton().minimize()
    with pytest.raises(structpr.LimitError, match="regular expression"):
        dfa.to_regex()


@given(machines)
def test_lesson_tables_end_where_the_engines_do(machine):
    automaton = automaton_of(*machine)
    blocks = automaton.table("minimize").rows[-1][1]
    assert blocks.count("{") == automaton.minimize().n_states
    table = automaton.table("subsets")
    rows = {row[0]: dict(zip(table.header, row, strict=True)) for row in table.rows}
    for string in STRINGS[:40]:
        state = table.rows[0][0]
        for symbol in string:
            state = rows.get(state, {}).get(symbol)
        assert bool(rows.get(state, {}).get("final")) == accepts(*machine, string)


def test_the_textbooks_subsets():
    text = 'class x = automaton { start p; final r; p -> p: [ab]; p -> q: "a"; q -> r: "b" }'
    nfa = structpr.loads(text)["x"].automaton()
    assert nfa.table().rows[0] == ["p", "{p, q}", "{p}", ""]
    assert nfa.table("subsets").rows == [
        ["D0 = {p}", "D1 = {p, q}", "D0 = {p}", ""],
        ["D1 = {p, q}", "D1 = {p, q}", "D2 = {p, r}", ""],
        ["D2 = {p, r}", "D1 = {p, q}", "D0 = {p}", "yes"],
    ]
    assert [row[1:] for row in nfa.table("minimize").rows] == [
        ["{D0, D1} {D2}", "by final"],
        ["{D0} {D1} {D2}", "on b"],
        ["{D0} {D1} {D2}", "none"],
    ]


def test_a_run_is_the_cheapest_or_the_likeliest():
    model = structpr.loads('costs { missing: 0.25 }; S -> "ab"+')
    assert best_run(model["main"].correcting_automaton(), "aab").weight == 0.25
    either = structpr.loads('S -> "a" A @ 0.3 | "a" B; A -> "b"; B -> "b"')["main"].automaton()
    assert math.isclose(best_run(either, "ab").weight, 0.7)


names, stacks = st.sampled_from("pq"), st.text("ZX", max_size=2).map(tuple)
moves = st.lists(
    st.tuples(names, st.sampled_from(["", "a", "*"]), stacks, names, stacks), max_size=7
)


def pushdown_accepts(moves, finals, string):
    seen = {("p", string, ("Z",))}
    new = seen
    while (
        new := {
            (target, rest[len(read) :], push + stack[len(pop) :])
            for state, rest, stack in new
            for source, read, pop, target, push in moves
            if source == state
            and rest.startswith(read)
            and stack[: len(pop)] == pop
            and len(stack) < 8
        }
        - seen
    ):
        seen = seen | new
    return any(
        not rest and (state in finals if finals else not stack) for state, rest, stack in seen
    )


@settings(max_examples=150)
@given(moves, st.frozensets(names))
def test_a_pushdown_automaton_and_its_grammar_agree_with_simulation(moves, finals):
    own = tuple(Move(p, SymbolSet.of(x) if x else None, *rest) for p, x, *rest in moves)
    machine = PushdownAutomaton(own, "p", finals, "Z", by_empty_stack=not finals)
    strings = ["", "a", "*", "aa", "a*", "*a", "aa*"]
    expected = [pushdown_accepts(moves, finals, each) for each in strings]
    assert structpr.loads(str(machine.to_grammar())).accepts(strings)[:, 0].tolist() == expected
    for string, accepted in zip(strings, expected, strict=True):
        run, stack = machine.run(string), ("Z",)
        assert (run is not None) == accepted
        for move in run or ():
            assert stack[: len(move.pop)] == move.pop
            stack = move.push + stack[len(move.pop) :]


def test_left_recursion_does_not_stall_a_run():
    machine = structpr.loads('E -> E "+" E | "x"')["main"].pushdown()
    assert (machine.accepts("x" + "+x" * 15), machine.accepts("x+" * 15)) == (True, False)
