"""The hits of many matrices, and of other stochastic classes without loops."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from structpr.core.arrays import Array, Floats, offsets_of
from structpr.core.batch import ASCII
from structpr.core.symbols import SymbolSet
from structpr.engines.search.finder import JointFinder, Room
from structpr.engines.search.matcher import Matches
from structpr.engines.search.texts import Texts, complemented, read_only
from structpr.engines.search.trellises import Scaled, Unrolled, mirrored, scaled
from structpr.engines.search.windowed import odds_costs
from structpr.engines.setup import Setup

# A chunk has about this many pairs of a place and a trellis, and at least so many places.
_CHUNK_PAIRS = 1 << 26
_LEAST_CHUNK = 1 << 13
_FOUND_ROWS = 1 << 18
# The kernel passes scores that are this much too low, so that its rounding loses no match.
_SLACK_BITS = 1e-6


class Scored(NamedTuple):
    """A class, and the least score of its matches."""

    unrolled: Unrolled
    least: float


class OddsFinder(JointFinder):
    """Classes that share their atoms, given by their places in the search."""

    def __init__(
        self, classes: Mapping[int, Scored], setup: Setup, strands: Sequence[bool], every: bool
    ) -> None:
        from structpr.kernels.search.trellises import Trellises

        self.every = every
        self.classes = list(classes)
        self.alphabet = setup.reading.alphabet
        self.partition = classes[self.classes[0]].unrolled.background.partition
        complements = np.arange(self.partition.size)
        if True in strands:  # In DNA each base and each code is an atom.
            complements[self._atoms(ASCII)] = self._atoms(complemented(ASCII))
        tracks = []
        trellises: list[Scaled] = []
        for index, each in classes.items():
            for minus in strands:
                for trellis in each.unrolled.trellises:
                    tracks.append(2 * index + minus)
                    trellises.append(scaled(mirrored(trellis, complements) if minus else trellis))
        self._tracks = np.array(tracks)
        self._lengths = np.array([len(each.layers) for each in trellises])
        self._best = np.array([each.best for each in trellises])
        self._least = np.array([classes[track // 2].least for track in tracks], float)
        spare = self._best - self._least + _SLACK_BITS
        layers = [layer for each in trellises for layer in each.layers]
        bounds = np.vstack([each.bounds for each in trellises])
        deficits = _deficits(bounds, np.repeat(spare, self._lengths))
        self._trellises = Trellises(
            first_layer=offsets_of(self._lengths),
            first_arc=offsets_of(np.array([len(layer.sources) for layer in layers])),
            widths=np.array([max(layer.targets) + 1 for layer in layers]),
            sources=np.array([state for layer in layers for state in layer.sources]),
            targets=np.array([state for layer in layers for state in layer.targets]),
            odds=np.ascontiguousarray(np.vstack([layer.odds for layer in layers])),
            least=np.exp2(-spare.clip(-1)),
            deficits=deficits if setup.thresholds.byte_bounds else np.zeros_like(deficits),
        )
        self.chunk = min(setup.thresholds.scan_chunk, _LEAST_CHUNK + _CHUNK_PAIRS // len(tracks))

    @property
    def longest(self) -> float:
        return int(self._lengths.max())

    def _atoms(self, vocabulary: Sequence[str]) -> Array:
        return self.partition.lookup(vocabulary, self.alphabet)

    def _matches(
        self, codes: Array, forward: Texts, stop: int, room: Room
    ) -> tuple[Array, Matches]:
        from structpr.kernels.lanes import Ring
        from structpr.kernels.search.trellises import MOST_ATOMS, likely_matches

        lookup = self._atoms(forward.vocabulary)
        if forward.vocabulary is not ASCII:
            codes = read_only(lookup[codes])
            lookup = np.arange(MOST_ATOMS, dtype=np.uint8)
        ring = Ring.of("bits", np.uint8)
        found = np.empty((_FOUND_ROWS, 3))
        counted = 0
        while (count := likely_matches(ring, self._trellises, codes, lookup, stop, found)) < 0:
            room.take(len(found) - counted)
            counted = len(found)
            found = np.empty((4 * len(found), 3))
        room.take(count - counted)
        trellises, starts = found[:count, :2].astype(np.int64).T
        bits = self._best[trellises] + np.log2(found[:count, 2])
        costs = odds_costs(bits, self._least[trellises])
        matches = Matches(starts, starts + self._lengths[trellises], costs, np.zeros_like(starts))
        enough = costs < np.inf
        return self._tracks[trellises[enough]], matches.take(enough)


def _deficits(bounds: Floats, spare: Floats) -> Array:
    """The tables of some layers, each of whose trellises may lose so many bits.

    Every deficit is rounded down, so the sum for a match stays below `RULED_OUT`.
    """
    from structpr.kernels.search.trellises import RULED_OUT, TABLE

    shared = np.zeros((len(bounds), TABLE))
    for atom in range(bounds.shape[1]):
        shared[:, atom % TABLE] = np.maximum(shared[:, atom % TABLE], bounds[:, atom])
    possible = (shared > 0) & (spare[:, None] > 0)
    lost = -np.log2(np.where(possible, shared, 1))
    units = np.floor(lost * (RULED_OUT - 1) / spare[:, None].clip(_SLACK_BITS))
    return np.where(possible, units.clip(0, RULED_OUT), RULED_OUT).astype(np.uint8).ravel()


def odds_finders(
    classes: Mapping[int, Scored], setup: Setup, strands: Sequence[bool], every: bool
) -> Iterator[OddsFinder]:
    """One for each group of classes that cut the symbols into the same atoms."""
    groups: defaultdict[tuple[SymbolSet, ...], dict[int, Scored]] = defaultdict(dict)
    for index, each in classes.items():
        groups[each.unrolled.background.partition.atoms][index] = each
    return (OddsFinder(group, setup, strands, every) for group in groups.values())
