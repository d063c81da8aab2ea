"""Fixed vectors under a measure: the distances to them, and the nearest of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from structpr.core.arrays import Array, Bools, Floats
from structpr.core.errors import InputError
from structpr.core.neighbours import level
from structpr.features.inputs import slices
from structpr.features.measures.counts import BINARY, overlaps, presence, ratio
from structpr.features.measures.measure import Measure
from structpr.features.panels import Panels

# Distances of these need more than the sum of a term.
_COMPOUND = ("tanimoto", "relative_euclidean", "categorical_tanimoto", "categorical_russellrao")
# Past this, keeping a sorted list of the nearest costs more than selecting from all distances.
_MOST_LISTED = 256


@dataclass(frozen=True)
class Index:
    """Etalons, with whatever layout their measure needs built on first use."""

    measure: Measure
    vectors: Floats

    def __reduce__(self) -> tuple[Any, ...]:
        return Index, (self.measure, self.vectors)

    @cached_property
    def _embedded(self) -> Floats:
        embedded = self.measure.embed(self.vectors)
        return -embedded if self.measure.name == "dot" else embedded

    @cached_property
    def _panels(self) -> Panels:
        measure = self.measure
        return Panels(self._embedded, measure.term, measure.weights, int(measure.power))

    @cached_property
    def _presence(self) -> Array:
        return presence(self.vectors)

    @cached_property
    def _squares(self) -> Floats:
        return np.asarray((self.vectors**2).sum(axis=1))

    @cached_property
    def _tree(self) -> Any:
        return KDTree(self._embedded, 32, balanced_tree=False, compact_nodes=False)

    def distances(self, rows: Floats) -> Floats:
        """The distance of each row from each vector."""
        measure, name = self.measure, self.measure.name
        if name in BINARY:
            distances = 1 - self.binary_similarities(rows)
            return distances / 2 if name in ("hamann", "phi") else distances
        if measure.function:
            distances = cdist(rows, self.vectors, measure.function)
            if np.isnan(distances).any():
                raise InputError("the metric function returned NaN")
            return np.asarray(distances)
        if not measure.term:
            return self._any_minkowski(rows)
        sums = self._panels.sums(measure.embed(rows))
        return self._compound(rows, sums) if name in _COMPOUND else measure.finish(sums)

    def chunks(self, rows: Floats) -> Iterator[Floats]:
        """`distances`, a few rows at a time."""
        return (self.distances(rows[part]) for part in slices(len(rows), len(self.vectors)))

    def binary_similarities(self, rows: Floats) -> Floats:
        """The similarities that a binary measure's distances come from."""
        return BINARY[self.measure.name](*overlaps(presence(rows), self._presence), rows.shape[1])

    def shortlists(self, rows: Floats, k: int) -> Iterator[tuple[Array, Floats, Array]]:
        """Groups of rows, each with the distances and indices of enough vectors to hold its `k`
        nearest and all that tie with the last of those."""
        pending, count = np.arange(len(rows)), len(self.vectors)
        listable = self.measure.term and self.measure.name not in (*_COMPOUND, "threshold")
        for room in (k + 1, k + 64, k + 512) if listable and k <= _MOST_LISTED else ():
            if not len(pending) or room > count // 4:
                break
            # A few rows tell whether so many ties are common that this round would be wasted.
            trial = self._nearest(rows[pending[:16]], k, room) if len(pending) > 256 else None
            if trial and trial[2].mean() > 0.6:
                continue
            if found := self._nearest(rows[pending], k, room):
                distances, places, cut = found
                used = max(k, np.isfinite(distances[~cut]).sum(axis=1).max(initial=0))
                yield pending[~cut], distances[~cut, :used], places[~cut, :used]
                pending = pending[cut]
        for part in slices(len(pending), count):
            yield pending[part], self.distances(rows[pending[part]]), np.arange(count)

    def _nearest(self, rows: Floats, k: int, room: int) -> tuple[Floats, Array, Bools] | None:
        """Sorted distances, their vectors, and the rows whose ties may have had no room."""
        measure, (count, size) = self.measure, self._embedded.shape
        plain = measure.weights is None and measure.term in ("square", "power", "largest")
        # A k-d tree wins where there are many vectors for their dimension and for the list.
        if plain and np.log2(count / max(room, 6)) >= size + 6.5:
            norm = {"square": 2, "largest": np.inf}.get(measure.term, measure.power)
            sums, places = self._tree.query(measure.embed(rows), room, p=norm)
            sums **= 1 if norm == np.inf else norm
        elif room > k + 1 or count < 4 * (k + 64):
            # The constant in the dot product's distance can level sums that are far apart.
            exact = room if measure.name == "dot" else k
            sums, places = self._panels.least(measure.embed(rows), exact, room)
        else:  # a scan has room for ties at little cost, so it skips the shortest list
            return None
        distances = measure.finish(sums)
        return distances, places, level(distances[:, -1], distances[:, k - 1])

    def _compound(self, rows: Floats, sums: Floats) -> Floats:
        name, size = self.measure.name, rows.shape[1]
        if name.startswith("categorical"):
            both, first, second = overlaps(presence(rows), self._presence)
            either = first + second - both
            if name == "categorical_tanimoto":
                return ratio(sums, either, 0)
            return np.asarray(1 - (either - sums) / size)
        squares = (rows**2).sum(axis=1, keepdims=True)
        if name == "tanimoto":
            return ratio(2 * sums, sums + squares + self._squares, 0)
        return ratio(np.sqrt(sums), np.sqrt(squares) + np.sqrt(self._squares), 0)

    def _any_minkowski(self, rows: Floats) -> Floats:
        """Powers that the kernel lacks. Gaps are scaled by their largest, against overflow."""
        power, weights = self.measure.power, self.measure.weights
        weights = np.ones(rows.shape[1]) if weights is None else weights
        largest = Panels(self.vectors, "largest", np.sign(weights)).sums(rows)
        scale, total = np.where(largest == 0, 1, largest), np.zeros_like(largest)
        for column in np.flatnonzero(weights):
            gaps = np.abs(rows[:, column, None] - self.vectors[:, column]) / scale
            total += weights[column] * gaps**power
        return np.asarray(total ** (1 / power) * largest)
