"""The search over stacks, against the dense chart, and on documents too long for any parser."""

import json
import math
import random
from pathlib import Path

import pytest
from hypothesis import given, settings

import structpr
from structpr.engines.context_free.error_correction import Repairer
from tests.engines.test_context_free import EXPRESSIONS, expression
from tests.engines.test_finite import assert_repairs
from tests.engines.tuning import tuned
from tests.reference import spr
from tests.strategies import grammars, inputs, prices

GRAMMARS = Path(__file__).parents[2] / "grammars"
JSON = (GRAMMARS / "json.spr").read_text()
DAMAGED_JSON = (GRAMMARS / "damaged_json.spr").read_text()
STACKS = {"automata": False, "least_dense_steps": 0, "repair_share": 10**9, "most_late_steps": 0}
DENSE = {"automata": False, "least_dense_steps": math.inf, "most_late_steps": 0}


@pytest.fixture
def no_parser(monkeypatch):
    """Fails a test in which the search gives a string up."""
    monkeypatch.setattr(Repairer, "_sparsely", lambda *_, **__: pytest.fail("it was given up"))


def damaged(rng, text, symbols, count):
    for _ in range(count):
        at = rng.randrange(len(text))
        new = rng.choice(["", rng.choice(symbols), text[at + 1 : at + 2] + text[at]])
        text = text[:at] + new + text[at + rng.randrange(3) :] or text
    return text


def assert_as_the_chart(text, strings, **thresholds):
    model = tuned(text, **STACKS, **thresholds)
    expected = tuned(text, **DENSE).explain_all(strings)
    for found, wanted in zip(model.explain_all(strings), expected, strict=True):
        assert found.cost == wanted.cost
        if found.cost < math.inf:
            assert found.corrected in found.language
            assert sum(edit.cost for edit in found.edits) == pytest.approx(found.cost)
            assert len(found.edits) == len(wanted.edits)
            assert "".join(edit.observed or "" for edit in found.alignment) == found.string


@settings(max_examples=30)
@given(grammars(), prices(), inputs(longest=4, most=3))
def test_distances_and_repairs(grammar, table, strings):
    model = tuned(f"costs {table}\n{spr(grammar)}", **STACKS, least_table_symbols=0)
    for explanation in model.explain_all(strings):
        assert_repairs(explanation, grammar, table)


@settings(max_examples=15)
@given(grammars(), prices(), inputs(longest=14, most=3))
def test_longer_strings_of_random_grammars(grammar, table, strings):
    assert_as_the_chart(f"costs {table}\n{spr(grammar)}", strings)


@pytest.mark.usefixtures("no_parser")
@pytest.mark.parametrize(
    "costs", ["", "missing: 0.7; extra: 1.5", "substitute: inf; extra: inf", "swap: 0.5", "gap: 1"]
)
@pytest.mark.parametrize(
    "rules",
    [
        EXPRESSIONS,
        'E -> E "+" E | E "*" E | "(" E ")" | [0-9]',
        'E -> T | T "+" E; T -> F | F "*" T; F -> "(" E ")" | [0-9]',
        'E -> A | T; A -> E [+*] T; T -> "(" E ")" | [0-9]',
    ],
    ids=["left recursion", "ambiguous", "right recursion", "indirect recursion"],
)
def test_expressions(rules, costs):
    rng = random.Random(0)
    strings = [damaged(rng, expression(rng, 30), "()+1", count % 5) for count in range(10)]
    assert_as_the_chart(f"costs {{ {costs} }}; {rules}", strings)


@pytest.mark.usefixtures("no_parser")
@pytest.mark.parametrize("text", [f"costs {{}}\n{JSON}", DAMAGED_JSON], ids=["plain", "parts"])
def test_short_documents(text):
    rng = random.Random(1)
    value = [{"a": [1, [None]], "b": {"c": "x]"}}, []]
    sources = json.dumps(value), repr(value)
    strings = [damaged(rng, sources[count % 2], '[]{}",', count % 3) for count in range(12)]
    assert_as_the_chart(text, strings)


@pytest.mark.usefixtures("no_parser")
def test_symbols_are_called_where_copies_would_be_too_many():
    levels = [f'L{n} -> L{n} "{sign}" L{n + 1} | L{n + 1}' for n, sign in enumerate("+-*/%^&<>")]
    text = "; ".join(["costs {}", *levels, 'L9 -> "(" L0 ")" | [0-9]'])
    rng = random.Random(2)
    strings = [damaged(rng, expression(rng, 20), "()<", 2) for _ in range(5)]
    for most in 150, 600:
        assert_as_the_chart(text, strings, most_network_arcs=most)


def test_a_parser_takes_over_where_calls_have_no_end():
    text = 'costs {}; S -> N S "b" | "a"; N -> "c"?'
    assert_as_the_chart(text, ["cabb", "ccab", "bbb"])


def test_dear_repairs_past_states_that_cannot_be_reached():
    text = '''costs { missing: 3; extra: inf; substitute "ab" -> "c": 0.5 }
              S -> ")" B | ε; B -> B "c" | "a"'''
    assert_as_the_chart(text, ["b)(aaa(ba(baaca", "cca)caccbbc(("])


def records(count):
    return [{"id": i, "name": f"n{i}", "t": [[i], {"ok": None}]} for i in range(count)]


@pytest.mark.usefixtures("no_parser")
def test_lost_brackets_in_a_long_document():
    text = json.dumps(records(6000))
    broken = text
    for at, bracket in enumerate("]}{]}["):
        begin = 1000 + 50_000 * at
        broken = broken[:begin] + broken[begin:].replace(bracket, "", 1)
    model = structpr.loads(f"decide nearest\n{JSON}")
    with structpr.limits(chart=100_000_000):
        whole, short, mended = model.explain_all([text, text[:-4], broken])
        assert (whole.cost, whole.corrected, whole.edits) == (0, text, [])
        assert (short.cost, short.corrected) == (4, text)
        assert mended.cost == len(mended.edits) == 6
    assert isinstance(json.loads(mended.corrected), list)
    assert model.classify([broken], max_distance=5).statuses.tolist() == ["rejected"]


@pytest.mark.usefixtures("no_parser")
@pytest.mark.parametrize(("costs", "distance"), [("swap: 0.5", 1.5), ("gap: 0.5", 3.5)])
def test_long_edits_in_a_long_document(costs, distance):
    text = json.dumps(records(400))
    model = structpr.loads(f"costs {{ {costs} }}\n{JSON}")
    explanation = model.explain(text.replace("null", "nlul", 1)[:-1])
    assert explanation.cost == distance
    assert json.loads(explanation.corrected)[1:] == records(400)[1:]


@pytest.mark.usefixtures("no_parser")
def test_many_local_errors():
    explanation = structpr.loads(DAMAGED_JSON).explain(repr(records(600)))
    assert explanation.cost == pytest.approx(600 * 0.11)
    assert explanation.corrected == json.dumps(records(600))


@pytest.mark.usefixtures("no_parser")
def test_a_deep_stack():
    explanation = structpr.loads(f"costs {{}}; {EXPRESSIONS}").explain(
        "(" * 3000 + "1" + ")" * 2999
    )
    assert (explanation.cost, len(explanation.edits)) == (1, 1)
    assert explanation.corrected in explanation.language


def test_the_repair_of_a_long_regular_string_is_found_in_pieces():
    good = "key=12;" * 80_000
    explanation = structpr.loads("costs { extra: 0.5 }; class c = /(key=[0-9]+;)*/").explain(
        "?" + good[:-1] + "?;"
    )
    assert [str(edit) for edit in explanation.edits] == ['extra "?" at 0', 'extra "?" at 560000']
    assert explanation.corrected == good
