import math
import pickle
import random
from functools import cache

import pytest

import structpr

EXTRA = {"a": 0.5, "b": 1, "c": 1}
MISSING = {"a": 1, "b": 3, "c": 1}
COSTS = 'symbols words; costs { substitute: inf; extra "a": 0.5; missing "b": 3 }\n'


@cache
def slow_cost(ideal, trace):
    options = []
    if ideal:
        options.append(MISSING[ideal[0]] + slow_cost(ideal[1:], trace))
    if trace:
        options.append(EXTRA[trace[0]] + slow_cost(ideal, trace[1:]))
    if ideal and trace and ideal[0] == trace[0]:
        options.append(slow_cost(ideal[1:], trace[1:]))
    return min(options, default=0)


@pytest.mark.parametrize("seed", range(10))
def test_fitness_moves_and_summary_agree_with_brute_force(seed):
    rng = random.Random(seed)
    members = ["".join(rng.choices("abc", k=rng.randint(1, 4))) for _ in range(3)]
    traces = ["".join(rng.choices("abc", k=rng.randint(0, 4))) for _ in range(20)] + members
    rules = " | ".join(" ".join(f'"{event}"' for event in each) for each in members)
    cases = structpr.loads(f"{COSTS}S -> {rules}").conformance(list(map(list, traces)))
    cheapest = min(slow_cost(each, "") for each in members)
    expected = []
    for trace, case, moves in zip(traces, cases, cases.moves, strict=True):
        cost = min(slow_cost(each, trace) for each in members)
        expected.append(1 - cost / (slow_cost("", trace) + cheapest))
        assert case.cost == cost == sum(move.cost for move in moves)
        assert "".join(move.observed or "" for move in moves) == trace
        assert "".join(move.ideal or "" for move in moves) in members
    assert [case.fitness for case in cases] == pytest.approx(expected)
    summary = cases.summary()
    assert summary.mean_fitness == pytest.approx(sum(expected) / len(traces))
    assert summary.conforming == sum(trace in members for trace in traces)
    assert summary.total_cost == sum(
        MISSING[event] * summary.missing[event] + EXTRA[event] * summary.extra[event]
        for event in "abc"
    )


def test_a_forbidden_edit_leaves_fitness_without_a_scale():
    cases = structpr.loads('costs { extra: inf }; S -> "ab"').conformance(["ab", "a", "abb"])
    assert [math.isnan(case.fitness) for case in cases] == [False, True, True]
    assert cases.moves[2] == []


def test_an_empty_case_of_a_class_with_the_empty_string_fits():
    cases = structpr.loads('S -> "a"*').conformance(["", "b"])
    assert [case.fitness for case in cases] == [1, 0]
    assert pickle.loads(pickle.dumps(cases)).summary() == cases.summary()
