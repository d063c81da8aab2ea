"""Edit distances between strings."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from structpr.core.alphabet import Alphabet, String
from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch, as_list, code_dtype
from structpr.core.costs import Costs
from structpr.core.decisions import TOLERANCE
from structpr.engines.finite.layout import Layout
from structpr.engines.finite.sweeper import DistanceSweeper
from structpr.engines.lane_tasks import LaneTask, gather, lane_tasks
from structpr.engines.reading import Reading
from structpr.engines.setup import Setup

_UNIT_COSTS = Costs()
_AS_SPELT = Alphabet()


def distance(ideal: String, observed: String, costs: Costs | None = None) -> float:
    """The least total cost of the edits that turn an ideal string into an observed one.

    >>> distance("kitten", "sitting")
    3.0
    >>> distance(["log in", "exit"], ["exit"], Costs(missing={"log in": 0.25}))
    0.25
    """
    return float(cdist([ideal], [observed], costs)[0, 0])


def cdist(
    ideals: Iterable[String],
    observed: Iterable[String],
    costs: Costs | None = None,
    *,
    n_jobs: int | None = None,
) -> Floats:
    """The `distance` of every pair, of shape (len(ideals), len(observed)).

    >>> cdist(["ab", "b"], ["ab", "ba", ""], Costs(missing=0.5)).tolist()
    [[0.0, 1.5, 1.0], [1.0, 1.0, 0.5]]
    """
    if not isinstance(costs, Costs | None):
        raise TypeError(f"costs must be a structpr.Costs, not {costs!r:.40}")
    ideals = as_list(ideals)
    observed = as_list(observed)
    costs = (costs or _UNIT_COSTS).for_strings(ideals, observed)
    etalons = Batch.pack(ideals).canonical(_AS_SPELT)
    scorer = EtalonDistances.to_each(etalons, Setup(costs, Reading(_AS_SPELT)))
    return scorer.distances(Batch.pack(observed), np.inf, n_jobs)


class EtalonDistances:
    """Distances to each output's nearest etalon. The etalons are canonical, by rising output."""

    def __init__(self, etalons: Batch, outputs: Array, n_outputs: int, setup: Setup) -> None:
        self.etalons = etalons
        self.outputs = outputs
        self.n_outputs = n_outputs
        self.setup = setup
        self.costs = setup.costs
        self.alphabet = setup.reading.alphabet
        # Where all edits cost the same, that cost.
        cost, *others = map(float, self.costs.values)
        swaps = self.costs.prices("swap")
        is_even = not (others or len(swaps) > 1 or self.costs.gap or self.costs.rewrites)
        self.uniform = cost if is_even and cost < np.inf else 0.0
        self._swaps = min(swaps) < np.inf or None

    @staticmethod
    def to_each(etalons: Batch, setup: Setup) -> EtalonDistances:
        """With an output for each etalon."""
        return EtalonDistances(etalons, np.arange(len(etalons)), len(etalons), setup)

    @cached_property
    def _chains(self) -> DistanceSweeper:
        layout = Layout.of_strings(self.etalons, self.outputs, self.n_outputs)
        return DistanceSweeper(layout, self.setup)

    def distances(self, batch: Batch, limit: float, n_jobs: int | None) -> Floats:
        """Shape (outputs, strings). A distance beyond the limit is `inf`."""
        etalons = self.etalons
        thresholds = self.setup.thresholds
        if not len(batch) or not len(etalons):
            return np.full((self.n_outputs, len(batch)), np.inf)
        if self.alphabet.match_n:  # the other ways take a symbol to match only itself
            return self._chains.distances(batch, limit, n_jobs)
        if len(batch) < 32 and len(etalons) > 4 * len(batch) + 32:
            return self._swapped(batch, limit, n_jobs)
        longest = int(batch.lengths.max())
        longest_etalon = int(etalons.lengths.max())
        table = (longest // 64 + 1) * (len(etalons.vocabulary) + 2) + 3 * longest_etalon
        # A low limit ends the sweep of most pairs within a few symbols.
        narrow = limit < self.uniform * min(longest, longest_etalon) / 8
        if not self.uniform or narrow or table > 32 * thresholds.most_bit_vectors:
            return self._chains.distances(batch, limit, n_jobs)
        if min(longest, longest_etalon) > thresholds.most_unbanded_pair:
            close = self._chains.distances(batch, min(limit, self.uniform * longest / 200), n_jobs)
            if np.isfinite(close).all():
                return close
        edits = self._count_edits(batch, table > thresholds.most_bit_vectors, n_jobs)
        unit = self.costs.unit
        if self.uniform != 1:
            edits = (
                edits * float(unit.numerator) / unit.denominator if unit else edits * self.uniform
            )
        if limit < np.inf:
            edits[edits > limit * (1 + TOLERANCE)] = np.inf
        return edits

    def _swapped(self, batch: Batch, limit: float, n_jobs: int | None) -> Floats:
        """The etalons fill the lanes that the few strings would leave empty."""
        mirror = EtalonDistances.to_each(batch.canonical(self.alphabet), self._transposed)
        nearest = np.full((self.n_outputs, len(batch)), np.inf)
        outputs, firsts = np.unique(self.outputs, return_index=True)
        found = mirror.distances(self.etalons, limit, n_jobs)
        nearest[outputs] = np.minimum.reduceat(found, firsts, axis=1).T
        return nearest

    @cached_property
    def _transposed(self) -> Setup:
        return replace(self.setup, costs=self.costs.transposed())

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {symbol: code for code, symbol in enumerate(self.etalons.vocabulary)}

    def _count_edits(self, batch: Batch, scalar: bool, n_jobs: int | None) -> Floats:
        from structpr.kernels.finite.bitparallel import unit_distances
        from structpr.kernels.lanes import Ring

        etalons = self.etalons
        other = len(self._codes)
        spelt = (
            map(self.alphabet.canonical, batch.vocabulary)
            if self.alphabet.ignore_case
            else batch.vocabulary
        )
        lookup = np.array(
            [self._codes.get(symbol, other) for symbol in spelt], code_dtype(other + 1)
        )
        # The narrowest word that holds each string gives the most lanes.
        longest = batch.lengths.max()
        fits = etalons.lengths.max() < np.iinfo(np.uint16).max
        dtype = np.uint16 if longest <= 16 and fits else np.uint32 if longest <= 32 else np.uint64
        none = np.iinfo(dtype).max
        rings = Ring.of("bits", dtype), Ring.of("bits", dtype, scalar=True)

        def run(task: LaneTask) -> tuple[int, Any]:
            first, stop = task.parts
            outputs = self.outputs[first:stop] - self.outputs[first]
            found = np.full((outputs[-1] + 1, len(task.strings)), none, dtype)
            patterns = batch.codes, lookup, batch.offsets[task.strings], batch.lengths[task.strings]
            texts = etalons.codes, etalons.offsets[first : stop + 1]
            unit_distances(
                rings[task.scalar], *patterns, *texts, outputs, other + 1, self._swaps, found
            )
            return int(self.outputs[first]), found

        work = etalons.offsets + 4 * np.arange(len(etalons) + 1)
        tasks = lane_tasks(batch.lengths, rings[scalar].width, work, n_jobs, symbols_per_step=64)
        counts = np.full((self.n_outputs, len(batch)), none, dtype)
        edits = gather(tasks, run, counts, np.minimum, n_jobs).astype(float)
        edits[counts[:, 0] == none] = np.inf  # for an output without etalons
        return edits
