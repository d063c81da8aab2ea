"""The way of one string through a machine, and the states around it, for pictures."""

import heapq
import math
from typing import NamedTuple

import numpy as np

from structpr.automata.finite import EPSILON, Automaton
from structpr.core.alphabet import String
from structpr.core.arrays import Array
from structpr.core.limits import Budget

# A state's arcs are tried this many to a step of the limit `search`.
_ARCS_A_STEP = 3


class Run(NamedTuple):
    arcs: list[int]
    symbols: list[str | None]  # what each arc reads, or None if it is empty
    accepted: bool
    weight: float | None = None  # its cost, probability or grade


def best_run(automaton: Automaton, string: String) -> Run:
    """The best accepting path, the shortest among equals; or else one that reads the most."""
    symbols = list(map(automaton.alphabet.canonical, automaton.alphabet.split(string)))
    matching = list(map(automaton.alphabet.matching, automaton.labels))
    order, first = automaton.arcs_by_source()
    kind = automaton.weighting
    end = (len(symbols), -1)

    def extended(price: float, weights: Array | None, index: int) -> float:
        if weights is None or kind == "cost":
            return price + (0 if weights is None else float(weights[index]))
        own = -math.log(weights[index]) if weights[index] > 0 else math.inf
        return max(price, own) if kind == "fuzzy" else price + own

    # Dijkstra's search over pairs of a position and a state.
    queue = [(0.0, 0, (0, 0), (0, 0), -1)] if automaton.n_states else []
    came: dict[tuple[int, int], tuple[tuple[int, int], int]] = {}
    price = 0.0
    budget = Budget("search", "the path of the string")
    while queue and end not in came:
        price, length, place, before, arc = heapq.heappop(queue)
        if place in came:
            continue
        came[place] = (before, arc)
        position, state = place
        leaving = order[first[state] : first[state + 1]].tolist() if state >= 0 else []
        budget.spend(max(1, len(leaving) / _ARCS_A_STEP))
        if position == len(symbols) and state >= 0 and automaton.output[state] >= 0:
            total = extended(price, automaton.final_weight, state)
            heapq.heappush(queue, (total, length, end, place, -1))
        for arc in leaving:
            reads = bool(automaton.label[arc] != EPSILON)
            label = matching[automaton.label[arc]] if reads else ()
            if not reads or (position < len(symbols) and symbols[position] in label):
                step = position + reads, int(automaton.target[arc])
                total = extended(price, automaton.weight, arc)
                heapq.heappush(queue, (total, length + 1, step, place, arc))
    place = came[end][0] if end in came else max(came, key=lambda each: each[0], default=(0, 0))
    arcs: list[int] = []
    read: list[str | None] = []
    while place != (0, 0):
        before, arc = came[place]
        arcs.append(arc)
        read.append(symbols[before[0]] if before[0] < place[0] else None)
        place = before
    weight = price if kind == "cost" else math.exp(-price)
    accepted = end in came
    return Run(arcs[::-1], read[::-1], accepted, weight if accepted and kind != "plain" else None)


def neighbourhood(
    n_states: int, source: Array, target: Array, centre: list[int], size: int
) -> Array:
    """Up to `size` states, in order: the given ones, and then those fewest arcs away."""
    kept = list(dict.fromkeys(centre))[:size]
    while len(kept) < size:
        inside = np.zeros(n_states, bool)
        inside[kept] = True
        ahead = target[inside[source] & ~inside[target]]
        behind = source[inside[target] & ~inside[source]]
        if not len(ahead) + len(behind):
            break
        kept += list(dict.fromkeys([*ahead.tolist(), *behind.tolist()]))[: size - len(kept)]
    return np.sort(np.array(kept, np.int64))
