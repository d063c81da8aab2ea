"""Searches for the best `size` of `n` columns. Among equals, each takes the earliest columns."""

from itertools import chain, combinations, islice
from math import comb

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError, LimitError
from structpr.features.selection.criterion import Criterion

# Nodes expanded together: enough to hide Python's overhead, yet few enough to go deep soon.
_BATCH = 128


def _extended(chosen: list[int], candidates: Array) -> Array:
    return np.column_stack([np.tile(np.array(chosen, np.intp), (len(candidates), 1)), candidates])


def _add(criterion: Criterion, chosen: list[int], n: int) -> list[int]:
    candidates = np.delete(np.arange(n), chosen)
    values = criterion.values(_extended(chosen, candidates))
    return [*chosen, int(candidates[criterion.best(values)])]


def _remove(criterion: Criterion, chosen: list[int]) -> list[int]:
    ordered = sorted(chosen)
    worst = ordered[criterion.best(criterion.without_each(np.array([ordered]))[0])]
    return [column for column in chosen if column != worst]


def plus_minus(criterion: Criterion, n: int, size: int, plus: int, minus: int) -> list[int]:
    """Add the best column `plus` times, then remove the worst `minus` times, and so on.

    It starts from no columns if `plus` is the greater, and otherwise from all. A round that
    would pass `size` is shortened, so the search ends on a step back from beyond it.
    """
    if plus == minus:
        raise InputError("plus and minus must differ, or the search never moves")
    growing = plus > minus
    chosen, back = [] if growing else list(range(n)), min(plus, minus)
    while (missing := abs(size - len(chosen))) > 0:
        gain = min(missing, abs(plus - minus))
        room = n - len(chosen) if growing else len(chosen) - 1
        out = min(gain + back, room)
        for adding in [growing] * out + [not growing] * (out - gain):
            chosen = _add(criterion, chosen, n) if adding else _remove(criterion, chosen)
    return chosen


def min_max(criterion: Criterion, n: int, size: int) -> list[int]:
    """Add the column y with the greatest least gain J(x, y) - J(x) over the chosen columns x."""
    alone = criterion.values(np.arange(n)[:, None])
    chosen, least = [criterion.best(alone)], np.full(n, np.inf)
    while len(chosen) < size:
        left = np.delete(np.arange(n), chosen)
        gains = criterion.values(_extended(chosen[-1:], left)) - alone[chosen[-1]]
        least[left] = np.minimum(least[left], gains)
        chosen.append(int(left[criterion.best(least[left])]))
    return chosen


class _Leaders:
    """The best subsets so far, with those that only rounding sets behind them."""

    def __init__(self, criterion: Criterion, size: int) -> None:
        self.criterion, self.floor = criterion, -np.inf
        self._subsets: Array = np.empty((0, size), np.intp)
        self._values: Floats = np.empty(0)

    def consider(self, subsets: Array) -> None:
        values = np.append(self._values, self.criterion.values(subsets))
        top, tolerance = values.max(), self.criterion.tolerance
        self.floor = top - tolerance * abs(top) if np.isfinite(top) else top
        near = values >= self.floor
        self._subsets, self._values = np.vstack([self._subsets, subsets])[near], values[near]

    def first(self) -> list[int]:
        return list(min(np.sort(self._subsets).tolist()))


def _too_many(search: str, most: int) -> LimitError:
    return LimitError(
        f"{search} passes the limit of {most:,} subsets; raise max_subsets (--max-subsets), "
        "or use a sequential search"
    )


def exhaustive(criterion: Criterion, n: int, size: int, most: int) -> list[int]:
    """Try every subset."""
    if comb(n, size) > most:
        raise _too_many(f"trying all {comb(n, size):,}", most)
    leaders, columns = _Leaders(criterion, size), chain.from_iterable(combinations(range(n), size))
    while len(batch := np.fromiter(islice(columns, 4096 * size), np.intp)):
        leaders.consider(batch.reshape(-1, size))
    return leaders.first()


def branch_and_bound(criterion: Criterion, n: int, size: int, most: int) -> list[int]:
    """The best subset, by Narendra and Fukunaga's search from all columns downwards.

    A node is a list of columns whose first `fixed` must stay. Its free columns are sorted with
    the most useful first, and child p loses column p and fixes those before it. So the large
    subtrees lack a useful column, and are soon worse than a complete subset already known.
    """
    leaders = _Leaders(criterion, size)
    leaders.consider(np.array([plus_minus(criterion, n, size, *way) for way in ((1, 0), (0, 1))]))
    stack = [(np.arange(n)[None], np.zeros(1, int), np.full(1, np.inf))] if size < n else []
    visited = 0
    while stack:
        nodes, fixed, merits = stack.pop()
        # The shortcut for `without_each` rounds differently from `values`, hence the margin.
        floor = leaders.floor - 10 * criterion.tolerance * min(abs(leaders.floor), 1e300)
        ranked = np.argsort(-merits)[: (merits >= floor).sum()]
        now, later = ranked[:_BATCH], ranked[_BATCH:]
        if len(later):
            stack.append((nodes[later], fixed[later], merits[later]))
        if not len(now):
            continue
        nodes, fixed, places = nodes[now], fixed[now], np.arange(nodes.shape[1])
        if (visited := visited + nodes.size) > most:
            raise _too_many("branch and bound", most)
        merits = np.where(places < fixed[:, None], -np.inf, criterion.without_each(nodes))
        order = merits.argsort(axis=1, kind="stable")
        nodes, merits = np.take_along_axis(nodes, order, 1), np.take_along_axis(merits, order, 1)
        parent, lost = np.nonzero((merits >= floor) & (places >= fixed[:, None]) & (places <= size))
        children = nodes[parent[:, None], places[:-1] + (places[:-1] >= lost[:, None])]
        complete = (lost == size) | (children.shape[1] == size)
        if complete.any():
            leaders.consider(children[complete, :size])
        stack.append((children[~complete], lost[~complete], merits[parent, lost][~complete]))
    return leaders.first()
