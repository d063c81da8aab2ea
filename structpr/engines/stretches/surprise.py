"""How far strings depart from the usual ones, in the order and in the numbers of their symbols."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
from structpr.core.stretches import Edge, Item, Stretch
from structpr.engines.stretches.counting import StretchCounter

# The worst step of a string, its mean step, and its distance from the nearest tally.
MEASURES = ("step", "mean", "tally")
_CELLS = 2**22  # of one block of distances


def steps_of(batch: Batch, length: int) -> tuple[list[Stretch], Array]:
    """The distinct steps, and the index of each step of the batch among them.

    A step is a symbol or the end of a string, with what stands before it, up to `length` items.
    So a string has one step more than symbols.
    """
    items: list[Item] = [*batch.vocabulary, Edge.END, Edge.START]
    start = len(items) - 1
    codes = np.insert(batch.codes.astype(np.int64), batch.offsets[1:], start - 1)
    firsts = batch.offsets[:-1] + np.arange(len(batch))
    depths = np.arange(len(codes)) - np.repeat(firsts, batch.lengths + 1)
    keys = codes
    for back in range(1, length):
        if keys.max(initial=0) >= 2**62 // len(items):
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * len(items) + np.where(depths >= back, np.roll(codes, back), start)
    _, examples, indices = np.unique(keys, return_index=True, return_inverse=True)
    steps = []
    for at, depth in zip(examples.tolist(), depths[examples].tolist(), strict=True):
        step = tuple(items[code] for code in codes[at - min(depth, length - 1) : at + 1].tolist())
        steps.append((Edge.START, *step) if len(step) < length else step)
    return steps, indices


@dataclass(frozen=True)
class Habits:
    """What usual strings are like: a Markov chain of their steps, and their tallies of symbols."""

    steps: Mapping[Stretch, float]  # how often each was seen
    columns: tuple[str, ...] = ()  # the symbols that a tally counts; all others count as surplus
    tallies: tuple[tuple[int, ...], ...] = ()

    @cached_property
    def length(self) -> int:
        return max(map(len, self.steps), default=1)

    @cached_property
    def _following(self) -> dict[Stretch, tuple[dict[Item, float], float]]:
        """For each context, however short, the counts of what came next, and their sum."""
        following: dict[Stretch, dict[Item, float]] = {(): {}}
        for step, count in self.steps.items():
            for dropped in range(len(step)):
                seen = following.setdefault(step[dropped:-1], {})
                seen[step[-1]] = seen.get(step[-1], 0) + count
        return {context: (seen, sum(seen.values())) for context, seen in following.items()}

    @property
    def items(self) -> list[Item]:
        """All that was ever seen to come next."""
        return list(self._following[()][0])

    def surprise(self, step: Stretch) -> float:
        """-ln P(the last item | the others), with shorter contexts mixed in (Witten and Bell)."""
        surprise = math.log(len(self._following[()][0]) + 1)
        for dropped in reversed(range(len(step))):
            seen, total = self._following.get(step[dropped:-1], ({}, 0))
            if total:
                mass = seen.get(step[-1], 0) + len(seen) * math.exp(-surprise)
                # The second form cannot underflow.
                surprise = -math.log(mass) if step[-1] in seen else surprise - math.log(len(seen))
                surprise += math.log(total + len(seen))
        return surprise

    def surprises(self, batch: Batch) -> Floats:
        """That of each step of a batch, whose symbols are spelt canonically."""
        steps, indices = steps_of(batch, self.length)
        return np.array(list(map(self.surprise, steps)), float)[indices]

    @cached_property
    def _counter(self) -> StretchCounter:
        return StretchCounter([(symbol,) for symbol in self.columns], Alphabet())

    @cached_property
    def _table(self) -> Floats:
        return np.array(self.tallies, float).reshape(len(self.tallies), len(self.columns))

    def _gaps(self, batch: Batch) -> Iterator[Floats]:
        """In blocks of rows, the symbols to add to or take from each string to reach each tally."""
        from scipy.spatial.distance import cdist

        counts = self._counter.counts(batch)
        size = max(1, _CELLS // max(self._table.shape))
        for first in range(0, len(batch), size):
            block = counts[first : first + size].toarray()
            others = batch.lengths[first : first + size] - block.sum(axis=1)
            yield cdist(block, self._table, "cityblock") + others[:, None]

    def nearest_tally(self, one: Batch) -> Counter[str]:
        nearest = self.tallies[int(next(self._gaps(one)).argmin())]
        return Counter(dict(zip(self.columns, nearest, strict=True)))

    def measures(self, batch: Batch) -> Floats:
        """Shape (strings, `MEASURES`). Without tallies the last is 0."""
        found = np.zeros((len(batch), len(MEASURES)))
        if len(batch):
            surprises = self.surprises(batch)
            firsts = batch.offsets[:-1] + np.arange(len(batch))
            found[:, 0] = np.maximum.reduceat(surprises, firsts)
            found[:, 1] = np.add.reduceat(surprises, firsts) / (batch.lengths + 1)
        if len(batch) and self.tallies:
            found[:, 2] = np.concatenate([block.min(axis=1) for block in self._gaps(batch)])
        return found


def scores_of(measures: Floats, limits: Sequence[float]) -> Floats:
    """The greatest of each string's measures, as a multiple of its limit."""
    return np.asarray((measures / limits).max(axis=1))
