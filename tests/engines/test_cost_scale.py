"""Scaling all costs scales each distance, and the sum of the edits behind it."""

import math
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from structpr import Costs, relational
from tests import reference
from tests.engines.test_context_free import both_parsers, parsed
from tests.engines.test_edit_distance import as_costs
from tests.relational.slow import brackets, trees
from tests.relational.test_graphs import pairs_of
from tests.strategies import grammars, inputs, prices, regular_grammars

# Powers of ten keep a common unit of the costs, and the other factors lose it.
factors = st.builds(
    lambda power, digits: Fraction(10) ** power * digits,
    st.sampled_from([-12, -11, -10, -6, 0, 6, 11, 12]),
    st.sampled_from([1, 1, math.pi / 3]),
)


def scaled(table, factor):
    return reference.Prices(
        [value * factor for value in table.defaults.values()],
        {key: value * factor for key, value in table.named.items()},
    )


def assert_scaled(found, unscaled, factor):
    """`found` is an explanation or a matching."""
    expected = pytest.approx(float(unscaled * factor), rel=1e-11, abs=0)
    assert found.cost == expected
    if unscaled < math.inf:
        assert sum(edit.cost for edit in found.edits) == expected


def assert_repairs_scale(grammar, table, factor, strings, load=structpr.loads):
    model = load(f"costs {scaled(table, factor)}\n{reference.spr(grammar)}")
    for each in model.explain_all(strings):
        assert_scaled(each, reference.distance(grammar, each.string, table), factor)


@pytest.mark.parametrize("cost", [1e-10, 1e-12 * math.pi, 1e-30, 1e30])
def test_tiny_and_huge_costs(cost):
    costs = f"costs {{ missing: {cost}; extra: {cost}; substitute: {cost} }}"
    assert_scaled(structpr.loads(f'{costs}; S -> "a" S "b" | "c"').explain("aaa"), 2, cost)


def test_many_free_edits_beside_huge_costs():
    costs = f"costs {{ missing: 0; extra: {math.pi * 1e12}; substitute: {math.e * 1e12} }}"
    explanation = structpr.loads(f'{costs}; S -> "a"{{5000}}').explain("a")
    assert (explanation.cost, len(explanation.edits)) == (0, 4999)


@given(regular_grammars, prices(), factors, inputs(most=2))
def test_regular_repairs(grammar, table, factor, strings):
    assert_repairs_scale(grammar, table, factor, strings)


@given(grammars(), prices(), factors, inputs(longest=4, most=2))
def test_context_free_repairs(grammar, table, factor, strings):
    assert_repairs_scale(grammar, table, factor, strings)


@both_parsers
@settings(max_examples=30)
@given(grammars(), prices(), factors, inputs(longest=4, most=2))
def test_each_parser(parser, grammar, table, factor, strings):
    assert_repairs_scale(grammar, table, factor, strings, lambda text: parsed(text, parser))


@given(inputs(8), inputs(8), prices(), factors)
def test_strings(ideals, observed, table, factor):
    found = structpr.cdist(ideals, observed, as_costs(scaled(table, factor))).ravel().tolist()
    expected = [reference.pair_distance(a, b, table) * factor for a in ideals for b in observed]
    assert found == pytest.approx(list(map(float, expected)), rel=1e-11, abs=0)


@given(trees, trees, prices(), factors)
def test_trees(ideal, observed, table, factor):
    pair = brackets(ideal), brackets(observed)
    found = relational.tree_matching(*pair, as_costs(scaled(table, factor)))
    assert_scaled(found, relational.tree_distance(*pair, as_costs(table)), factor)


@given(pairs_of(), st.tuples(*[st.sampled_from([0.1, 1, math.e, 7, math.inf])] * 3), factors)
def test_graphs(pair, values, factor):
    def costs(by):
        parts = Costs(*(float(value * by) for value in values))
        return relational.GraphCosts(parts, parts, {"x": float(by) / 2})

    found = relational.graph_matching(*pair, costs(factor))
    assert_scaled(found, relational.graph_distance(*pair, costs(1)), factor)
