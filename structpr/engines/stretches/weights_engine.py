"""The engine for classes of weighted stretches."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np

from structpr.core.arrays import Bools, Floats
from structpr.core.batch import Batch
from structpr.core.stretches import Finding, Stretch, edged, stretch_text
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Engine, Task
from structpr.engines.stretches.counting import StretchCounter

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from structpr.bodies.tables import Weights


def strengths(counter: StretchCounter, batch: Batch) -> csr_array:
    """ln(1 + count) for each string and stretch, which is what a weight multiplies."""
    counts = counter.counts(batch)
    np.log1p(counts.data, out=counts.data)
    return counts


class WeightsEngine(Engine[Batch]):
    """A class's sum is its log probability, but for a term that all classes share."""

    tasks = frozenset([Task.ACCEPT, Task.PROBABILITY])

    @classmethod
    def group(cls, compiled: Compiled, task: Task) -> Hashable:
        return None

    @cached_property
    def _bodies(self) -> list[Weights]:
        return [cast("Weights", each.body) for each in self.classes]

    @cached_property
    def _counter(self) -> StretchCounter:
        stretches = dict.fromkeys(stretch for body in self._bodies for stretch in body.weights)
        return StretchCounter(list(stretches), self.classes[0].alphabet)

    @cached_property
    def _weights(self) -> Floats:
        """Shape (stretches, classes)."""
        rows = {stretch: row for row, stretch in enumerate(self._counter.stretches)}
        weights = np.zeros((len(rows), len(self._bodies)))
        for column, body in enumerate(self._bodies):
            weights[[rows[each] for each in body.weights], column] = list(body.weights.values())
        return weights

    def accepts(self, batch: Batch, n_jobs: int | None) -> Bools:
        """No string is impossible."""
        return np.ones((len(self.classes), len(batch)), bool)

    def log_probabilities(self, batch: Batch, n_jobs: int | None) -> Floats:
        sums = strengths(self._counter, batch) @ self._weights
        return np.asarray(sums + [body.bias for body in self._bodies]).T


def weighed_findings(
    symbols: Sequence[str],
    own: Mapping[Stretch, float],
    rival: Mapping[Stretch, float],
    words: bool,
) -> Iterator[Finding]:
    """Each stretch of a string that two classes weigh differently, with its share of the lead."""
    whole = edged(symbols)
    places: dict[Stretch, list[tuple[int, int]]] = {}
    for length in sorted({*map(len, own), *map(len, rival)}):
        for first in range(len(whole) - length + 1):
            stretch = whole[first : first + length]
            if stretch in own or stretch in rival:
                place = max(first - 1, 0), min(first - 1 + length, len(symbols))
                places.setdefault(stretch, []).append(place)
    for stretch, found in places.items():
        if lead := own.get(stretch, 0) - rival.get(stretch, 0):
            yield Finding(stretch_text(stretch, words), lead * math.log1p(len(found)), found)
