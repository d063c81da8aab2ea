"""Removal of empty arcs."""

import math
from dataclasses import replace
from typing import TypeVar

import numpy as np

from structpr.automata.finite import EPSILON, Automaton
from structpr.core.arrays import offsets_of, ragged_range
from structpr.core.limits import Budget, limit_error
from structpr.core.semirings import MAX_MIN, MIN_PLUS, SUM_PRODUCT, path_sums

Machine = TypeVar("Machine", bound=Automaton)

SEMIRINGS = {"plain": MAX_MIN, "fuzzy": MAX_MIN, "stochastic": SUM_PRODUCT, "cost": MIN_PLUS}
# Prices in entries of the limit `arcs`: of a state that another reaches, and of a new arc.
_PAIR, _ARC = 24, 12


def remove_epsilon(automaton: Machine, most_arcs: float = math.inf) -> Machine:
    """Give each state the arcs and the finality of the states that its empty arcs lead to.

    The arcs can grow quadratically; `LimitError` is raised rather than make more than `most_arcs`.
    """
    empty = automaton.label == EPSILON
    if not empty.any():
        return automaton
    semiring = SEMIRINGS[automaton.weighting]
    n_states = automaton.n_states
    weight = np.ones(automaton.n_arcs) if automaton.weight is None else automaton.weight
    nodes, ends = np.unique([automaton.source[empty], automaton.target[empty]], return_inverse=True)
    edges = list(zip(*ends.tolist(), weight[empty], strict=True))
    size = n_states + automaton.n_arcs
    budget = Budget("arcs", "removing empty arcs", free=(_PAIR + _ARC) * size)
    sums = path_sums(len(nodes), edges, semiring, min(most_arcs, budget.left / _PAIR))
    if sums is None:
        raise limit_error(budget.name, budget.what)
    # Triples (state, a state that it reaches, the weight of getting there).
    others = np.setdiff1d(np.arange(n_states), nodes)
    states = np.concatenate([others, np.repeat(nodes, [len(each) for each in sums])])
    reached = np.concatenate([others, nodes[[node for each in sums for node in each]]])
    factor = np.array([semiring.one] * len(others) + [w for each in sums for w in each.values()])

    reading = np.flatnonzero(~empty)
    reading = reading[np.argsort(automaton.source[reading], kind="stable")]
    degree = np.bincount(automaton.source[reading], minlength=n_states)
    budget.spend(degree[reached].sum() * _ARC)
    if degree[reached].sum() > most_arcs:
        raise limit_error(budget.name, budget.what)
    arcs = reading[ragged_range(offsets_of(degree)[reached], degree[reached])]
    triples = np.repeat(states, degree[reached]), automaton.target[arcs], automaton.label[arcs]
    (source, target, label), twin = np.unique(triples, axis=1, return_inverse=True)
    total = np.full(len(source), semiring.zero)
    each = semiring.array_times(np.repeat(factor, degree[reached]), weight[arcs])
    semiring.array_plus.at(total, twin.ravel(), each)

    final = automaton.output[reached] >= 0
    output = np.full(n_states, n_states + automaton.output.max() + 1)
    np.minimum.at(output, states[final], automaton.output[reached[final]])
    output[output > automaton.output.max()] = -1
    made = replace(automaton, source=source, target=target, label=label, output=output)
    if automaton.final_weight is not None:
        final_weight = np.full(n_states, semiring.zero)
        each = semiring.array_times(factor[final], automaton.final_weight[reached[final]])
        semiring.array_plus.at(final_weight, states[final], each)
        made = replace(made, weight=total, final_weight=final_weight)
    return made.trim()


def contract_epsilon(automaton: Machine) -> Machine:
    """Drop the empty arcs that merely join an unnamed state to its one neighbour. Linear time."""
    for forward in (True, False):
        if (automaton.label == EPSILON).any():
            automaton = _contract(automaton, forward)
    return automaton


def _contract(automaton: Machine, forward: bool) -> Machine:
    """Merge states into the target of their only arc out, or the source of their only arc in."""
    ends = (automaton.source, automaton.target)
    merged, kept = ends if forward else ends[::-1]
    names = list(automaton.names or [None] * automaton.n_states)
    unnamed = np.array([name is None for name in names])
    states = np.arange(automaton.n_states)
    alone = (np.bincount(merged, minlength=len(states)) == 1) & (automaton.output < 0)
    alone[0] &= forward
    # A named state may hand its name to an unnamed one that nothing else leads to by an empty arc.
    empty = automaton.label == EPSILON
    heir = unnamed & (np.bincount(kept[empty], minlength=len(states)) == 1) & forward
    arcs = empty & alone[merged] & (unnamed[merged] | heir[kept])
    if automaton.weight is not None:
        arcs &= automaton.weight == SEMIRINGS[automaton.weighting].one
    into = states.copy()
    into[merged[arcs]] = kept[arcs]
    while (into != into[into]).any():
        into = into[into]
    for state in merged[arcs & ~unnamed[merged]].tolist():
        names[into[state]] = names[into[state]] or names[state]
    source, target = into[automaton.source], into[automaton.target]
    source[arcs] = merged[arcs]  # these go with the merged states
    survivors = states[(into == states) & (states != into[0])]
    made = replace(automaton, source=source, target=target, names=names)
    return made.select(np.append(into[0], survivors))
