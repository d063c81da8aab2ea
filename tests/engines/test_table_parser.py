"""Deterministic classes on their LR table, against brute force and against `json`."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from structpr import StructprWarning
from tests import reference
from tests.engines.tuning import tuned
from tests.reference import spr
from tests.strategies import grammars

GRAMMARS = Path(__file__).parents[2] / "grammars"
NESTED = 'S -> "(" S ")" S | ε'
# The general parser needs far more than this for any string.
NO_CHART = {"chart": 200}


def on_table(text):
    return tuned(text, automata=False, least_table_symbols=0)


@settings(max_examples=150)
@given(grammars())
def test_random_grammars(grammar):
    given = reference.strings("ab", 4) + reference.strings("abc", 2)
    accepted = on_table(spr(grammar)).accepts(given)[:, 0].tolist()
    assert accepted == [reference.accepts(grammar, string) for string in given]


@pytest.fixture(scope="module")
def documents():
    model = structpr.load(GRAMMARS / "json.spr")
    assert model.accepts([json.dumps(list(range(2000)))]).all()
    return model


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(-1e30, 1e30)
    | st.text('a"\\é\n', max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("k", max_size=2), inner),
    max_leaves=6,
)


def is_json(text):
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


@settings(max_examples=30)
@given(VALUES, st.sampled_from([None, 1]), st.sampled_from(["", *' ,"0]e\\']))
def test_damaged_json(documents, value, indent, other):
    text = json.dumps(value, indent=indent, ensure_ascii=bool(indent))
    given = [text] + [text[:at] + other + text[at + 1 :] for at in range(len(text))]
    assert documents.accepts(given)[:, 0].tolist() == list(map(is_json, given))


def test_a_long_document_takes_no_memory_but_its_depth(documents):
    text = "[" + '{"a": [1.5, "text", null]}, ' * 100_000 + "[]]"
    tracemalloc.start()
    with structpr.limits(**NO_CHART):
        verdicts = documents.predict([text]).tolist()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert verdicts == ["json"]
    assert peak < len(text) / 20


def test_a_stack_grows_up_to_the_limit():
    model = on_table(NESTED)
    deep = "(" * 5000 + ")" * 5000
    assert model.predict([deep, deep[1:], "()"]).tolist() == ["main", None, "main"]
    with structpr.limits(**NO_CHART), pytest.warns(StructprWarning, match="chart=200"):
        assert model.classify([deep, "(())"]).statuses.tolist() == ["unknown", "ok"]


@pytest.mark.parametrize(
    ("text", "given"),
    [
        ('alphabet dna; S -> "A" S "T" | [CG] | "T" .', ["aSu", "AANTT", "ATNT", "ACN", "AXT"]),
        ('alphabet dna; S -> [AG] S "T" | "G"', ["RGT", "GGT", "RRT"]),
        (
            'symbols words; ignore-case; S -> "Open" S "shut" | [^"open" "shut"]',
            ["OPEN x Shut", "open shut"],
        ),
        ('attributes h; S -> "a"{h > 1} S "b" | "a"{h < 0}', ["a{h=2}a{h=-1}b{h=0}", "a{h=0}"]),
    ],
)
def test_symbols_meet_the_table_as_they_meet_the_general_parser(text, given):
    expected = tuned(text, automata=False, least_table_symbols=np.inf).accepts(given)
    assert 0 < expected.sum() < len(given)
    assert (on_table(text).accepts(given) == expected).all()
