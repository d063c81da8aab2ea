"""The costs of edits, from how often they occur in some aligned pairs of strings.

A cost is minus the logarithm of a frequency, beside that of leaving the same symbols alone.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
from structpr.core.costs import Entry
from structpr.core.limits import check_limit
from structpr.core.symbols import SymbolSet

_Codes: TypeAlias = tuple[int, ...]

# A long edit must occur this often, and be likelier by this logarithm than it would be otherwise.
_LEAST_COUNT = 4
_LEAST_GAIN = 1.5
_LONGEST_SIDE = 3
_MOST_NAMED = 100  # of swaps, and of rewrites


def aligned_columns(batch: Batch, pairs: Array, costs: Floats) -> Array:
    """Rows of an ideal and an observed code. The last code is for none, and two end each pair."""
    from structpr.kernels.learning.aligning import cheapest_path

    nothing = len(costs) - 1
    longest = int(batch.lengths.max())
    check_limit("chart", 8 * longest**2, "aligning two strings")
    chain = np.arange(longest + 2)
    first = np.append(0, chain)
    end = np.full((1, 2), nothing, np.int32)
    columns = [end]
    for pair in pairs.tolist():
        ideal, observed = (batch.codes[batch.offsets[at] : batch.offsets[at + 1]] for at in pair)
        states = np.concatenate([[0], ideal, [nothing]])
        string = np.append(observed, nothing)
        path = cheapest_path(states, first, chain, string[:-1], costs)
        columns += np.column_stack([states[path[:, 0]], string[path[:, 1]]]).astype(np.int32), end
    return np.vstack(columns)


class Odds:
    """The short edits of some columns, each of which counts for `weight`."""

    def __init__(self, columns: Array, size: int, weight: float) -> None:
        self.weight = weight
        keys = columns[:, 0].astype(np.int64) * (size + 1) + columns[:, 1]
        self.counts = weight * np.bincount(keys, minlength=(size + 1) ** 2).reshape(size + 1, -1)
        self.counts[size, size] = 0
        self.total = self.counts.sum() + 2
        self.is_edit = ~np.eye(size + 1, dtype=bool)
        # Each side of a match gets half its log frequency, which makes every match cost 0.
        logs = np.log(self.counts + 0.5 + np.eye(size + 1)) - np.log(self.total)
        self.halves = np.append(logs.diagonal()[:-1] / 2, 0)
        costs = (self.halves[:, None] + self.halves - logs).clip(0.1)
        self.costs: Floats = np.where(self.is_edit, costs, 0)
        edits = np.where(self.is_edit, self.counts + 1e-9, 0)
        self.scale = edits.sum() / ((self.costs * edits).sum() or 1)

    def in_tenths(self, costs: Floats) -> Floats:
        """A table on the scale at which the mean edit costs 1."""
        return np.where(self.is_edit, np.maximum((costs * self.scale).round(1), 0.1), 0)

    def price(self, cost: float) -> Fraction:
        return Fraction(max(1, round(10 * cost * self.scale)), 10)


class _Damage(NamedTuple):
    """Neighbouring columns that differ."""

    ideal: _Codes
    observed: _Codes

    @property
    def is_swap(self) -> bool:
        return len(self.ideal) == 2 and self.ideal == self.observed[::-1]


class LongEdits:
    """The `entries` of those that pay, and the `short_costs` of the columns that they leave."""

    def __init__(self, columns: Array, odds: Odds, vocabulary: Sequence[str]) -> None:
        nothing = len(vocabulary)
        self._sets = list(map(SymbolSet.of, vocabulary))
        self._odds = odds
        self._ideal = columns[(columns[:, 0] < nothing) | (columns[:, 1] == nothing), 0]
        self._places: dict[_Damage, list[slice]] = {}
        for place in _stretches(columns, nothing):
            sides = (tuple(x for x in side if x < nothing) for side in columns[place].T.tolist())
            self._places.setdefault(_Damage(*sides), []).append(place)
        self._apart = odds.costs[columns[:, 0], columns[:, 1]]
        swaps = self._swaps()
        rewrites = self._rewrites()
        is_left = np.ones(len(columns), bool)
        for damage, places in self._places.items():
            for place in places if damage in rewrites or (swaps and damage.is_swap) else ():
                is_left[place] = False
        rest = Odds(columns[is_left], nothing, odds.weight)
        rest.scale = odds.scale
        costs = rest.costs.copy()
        self.entries = [*swaps, *rewrites.values(), *self._gap(rest, costs)]
        self.short_costs = rest.in_tenths(costs)

    def _count(self, damage: _Damage) -> float:
        return self._odds.weight * len(self._places[damage])

    def _frequent(self, damages: list[_Damage]) -> list[_Damage]:
        often = (each for each in damages if self._count(each) >= _LEAST_COUNT)
        return sorted(often, key=self._count, reverse=True)[:_MOST_NAMED]

    def _cost(self, damage: _Damage) -> float:
        """As one edit, by the share of the occurrences of its ideal side that it strikes."""
        found = np.ones(len(self._ideal) - len(damage.ideal) + 1, bool)
        for at, code in enumerate(damage.ideal):
            found &= self._ideal[at : at + len(found)] == code
        halves = self._odds.halves
        share = len(self._places[damage]) / found.sum()
        return float(
            halves[[*damage.observed]].sum() - halves[[*damage.ideal]].sum() - np.log(share)
        )

    def _cost_apart(self, damages: list[_Damage]) -> float:
        """As short edits, on average."""
        return float(
            np.mean([self._apart[x].sum() for each in damages for x in self._places[each]])
        )

    def _swaps(self) -> list[Entry]:
        swaps = [each for each in self._places if each.is_swap]
        count = sum(map(self._count, swaps))
        if count < _LEAST_COUNT:
            return []
        usual = math.log(self._odds.total / count)
        if usual + _LEAST_GAIN > self._cost_apart(swaps):
            return []
        entries = [Entry("swap", self._odds.price(usual))]
        for damage in self._frequent(swaps):
            if (cost := self._cost(damage)) + _LEAST_GAIN < usual:
                first, second = (self._sets[code] for code in damage.ideal)
                entries.append(Entry("swap", self._odds.price(cost), first, second))
        return entries

    def _rewrites(self) -> dict[_Damage, Entry]:
        sizes = {each: sorted(map(len, each)) for each in self._places if not each.is_swap}
        fitting = [x for x, (least, most) in sizes.items() if least and 1 < most <= _LONGEST_SIDE]
        entries = {}
        for damage in self._frequent(fitting):
            # Among thousands of pairs of edits, a few recur by chance.
            gain = _LEAST_GAIN + 2 * math.log(len(fitting)) / self._count(damage)
            if (cost := self._cost(damage)) + gain < self._cost_apart([damage]):
                ideal, observed = (tuple(self._sets[code] for code in side) for side in damage)
                entries[damage] = Entry.substitution(self._odds.price(cost), ideal, observed)
        return entries

    def _gap(self, rest: Odds, costs: Floats) -> Iterator[Entry]:
        """If runs go on more often than they begin, this lowers the `costs` of their symbols."""
        lengths = Counter[int]()
        for damage in self._places:
            if not (damage.ideal and damage.observed):
                lengths[max(map(len, damage))] += len(self._places[damage])
        n_runs = rest.weight * lengths.total()
        n_symbols = rest.weight * sum(length * count for length, count in lengths.items())
        if n_symbols - n_runs < _LEAST_COUNT:
            return
        # Half of the runs are taken to be of each kind.
        going_on = (1 - n_runs / n_symbols) * 2 * rest.total
        if (relief := math.log(going_on / n_symbols)) > _LEAST_GAIN:
            costs[-1] -= relief
            costs[:, -1] -= relief
            yield Entry("gap", rest.price(math.log(going_on / n_runs)))


def _stretches(columns: Array, nothing: int) -> Iterator[slice]:
    """The runs of columns that differ. A symbol that has moved past one other is a swap too."""
    ideal, observed = columns.T
    differs = ideal != observed
    moved = (ideal[:-2] == observed[2:]) & (observed[:-2] == ideal[2:]) & differs[:-2]
    moved &= (np.maximum(ideal, observed)[:-2] == nothing) & (ideal[1:-1] < nothing)
    differs[1:-1] |= moved
    bounds = np.flatnonzero(np.diff(differs)) + 1
    return map(slice, bounds[::2].tolist(), bounds[1::2].tolist())
