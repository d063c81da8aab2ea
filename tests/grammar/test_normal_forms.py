"""Normal forms have their shape, and keep the strings and their weights."""

from itertools import takewhile

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings

import structpr
from structpr.grammar.expressions import Nonterminal, Terminal, leaves
from tests import reference
from tests.cli.conftest import cli  # noqa: F401
from tests.reference import spr
from tests.strategies import grammars

pytestmark = pytest.mark.filterwarnings("ignore:.*inconsistent")

SHORT = reference.strings("abc", 3)
METHODS = {
    "no-empty": "without_empty_rules",
    "no-unit": "without_unit_rules",
    "chomsky": "chomsky_normal_form",
    "greibach": "greibach_normal_form",
    "no-left-recursion": "without_left_recursion",
}


def made_from(text, form):
    return getattr(structpr.loads(text)["main"], METHODS[form])()


def left_corners(sides):
    vanishing = set()
    for _ in sides:
        vanishing |= {Nonterminal(head) for head, side in sides if set(side) <= vanishing}
    graph = nx.DiGraph()
    for head, side in sides:
        reach = len(list(takewhile(vanishing.__contains__, side))) + 1
        graph.add_edges_from((Nonterminal(head), symbol) for symbol in side[:reach])
    return graph


def assert_shape(made, form):
    sides = [(rule.head, list(leaves(rule.right))) for rule in made.rules]
    shapes = {tuple(map(type, side)) for _, side in sides} - {()}
    if form in ("no-empty", "chomsky", "greibach"):
        assert all(side or (head == made.start and not made.start_recurs) for head, side in sides)
    if form == "no-unit":
        assert (Nonterminal,) not in shapes
    if form == "chomsky":
        assert shapes <= {(Terminal,), (Nonterminal, Nonterminal)}
    if form == "greibach":
        assert all(shape[0] is Terminal and Terminal not in shape[1:] for shape in shapes)
    if form == "no-left-recursion":
        assert nx.is_directed_acyclic_graph(left_corners(sides))


@pytest.mark.parametrize("weighting", ["plain", "stochastic", "fuzzy"])
@pytest.mark.parametrize("form", METHODS)
@settings(max_examples=15)
@given(grammars())
def test_forms_keep_the_strings_and_weights(weighting, form, grammar):
    head = "class main" if weighting == "plain" else f"class main: {weighting}"
    text = f"{head} {{\n{spr(grammar, weights=weighting != 'plain')}\n}}"
    made = made_from(text, form)
    assert_shape(made, form)
    copy = structpr.loads(f"{head} {{\n{made}\n}}")
    if weighting == "plain":
        expected = [reference.accepts(grammar, string) for string in SHORT]
        assert [string in copy["main"] for string in SHORT] == expected
    else:
        score = "memberships" if weighting == "fuzzy" else "log_probabilities"
        expected = getattr(structpr.loads(text), score)(SHORT)
        np.testing.assert_allclose(getattr(copy, score)(SHORT), expected, atol=1e-7)


@pytest.mark.parametrize(
    ("form", "rules", "expected"),
    [
        ("no-empty", 'S -> "a" S "b" | ε', ["S' -> S | ε", 'S -> "a" S "b" | "ab"']),
        ("no-empty", 'S -> A S | "b"; A -> "a" | ε', ['S -> A S | "b"', 'A -> "a"']),
        (
            "no-unit",
            'E -> E "+" T | T; T -> "(" E ")" | "x"',
            ['E -> E "+" T | "(" E ")" | "x"', 'T -> "(" E ")" | "x"'],
        ),
        ("greibach", 'S -> S "a" | "b"', ['S -> "b" S\' | "b"', 'S\' -> "a" S\' | "a"']),
        (
            "no-left-recursion",
            'E -> E "+" T | T; T -> "x"',
            ["E -> T E'", 'T -> "x"', "E' -> \"+\" T E' | ε"],
        ),
    ],
)
def test_forms_look_as_in_the_textbook(form, rules, expected):
    assert str(made_from(rules, form)).splitlines() == expected


def test_many_symbols_that_vanish_do_not_double_the_rules_each():
    made = made_from("S -> " + '"a"? ' * 30, "no-empty")
    assert len(made.rules) < 200
    copy = structpr.loads(str(made))["main"]
    assert [n for n in range(33) if "a" * n not in copy] == [31, 32]


def test_a_form_that_explodes_meets_the_limit():
    rules = "; ".join(f'A{n} -> A{n + 1} "a" | A{n + 1} "b"' for n in range(40)) + '; A40 -> "c"'
    with structpr.limits(expansion=5000), pytest.raises(structpr.LimitError, match="Greibach"):
        made_from(rules, "greibach")


@pytest.mark.parametrize("form", METHODS)
def test_convert_writes_each_form(cli, form):  # noqa: F811
    text = 'class x { S -> S S @ 0.6 | "a"+ "b"? @ 0.4 }; class y { T -> x "c" @ 0.5 | ε @ 0.5 }'
    done = cli("convert", "g.spr", "--as", form, files={"g.spr": text})
    copy = structpr.loads(done.out)
    for name in "xy":
        assert_shape(copy[name].grammar, form)
    expected = structpr.loads(text).log_probabilities(SHORT)
    np.testing.assert_allclose(copy.log_probabilities(SHORT), expected, atol=1e-7)


def test_convert_says_what_it_cannot_do(cli):  # noqa: F811
    files = {"one.spr": 'S -> A "b"; A "b" -> "b" "b"', "even.spr": 'decide bayes; S -> x:"a"+'}
    done = cli("convert", "one.spr", "--as", "greibach", files=files)
    assert (done.code, done.out) == (2, "")
    assert "normal form" in done.err
    said = cli("convert", "even.spr", "--as", "chomsky").err
    assert "the labels" in said
    assert "even choices" in said


@pytest.mark.parametrize("form", ["chomsky", "grammar", "dfa"])
def test_converted_etalons_still_take_the_nearest_class(cli, form):  # noqa: F811
    files = {"g.spr": 'class x = etalons "aaa"; class y = etalons "bbb"'}
    copy = structpr.loads(cli("convert", "g.spr", "--as", form, files=files).out)
    assert copy.predict(["aab", "bb"]).tolist() == ["x", "y"]
