"""A search in pieces of text from left to right, each with a bounded number of matches.

A piece is some whole records, or a range of one. Whether a match is a hit depends on the better
matches that it overlaps, and on theirs in turn, so a range is searched with a margin on each side.
Only matches at a margin's outer edge can be missed or made up. Any other wrong verdict comes from
one of those, along a chain of ever worse matches, each of which overlaps the one before. Every
second link is among the hits that were found, so those show how far a chain could run. If one
might enter the range, the margin is widened.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from structpr.core.arrays import Array
from structpr.engines.search.finder import CrowdedError, Finder, Found, Room
from structpr.engines.search.texts import Texts
from structpr.engines.setup import Thresholds

_GROWTH = 4
# The length that is assumed for a match of a class with loops, to choose the first margin.
_USUAL_LENGTH = 32


class Cutter:
    """Cuts texts into pieces. It keeps the size that suited the last, for the texts that follow."""

    def __init__(self, finders: Sequence[Finder], thresholds: Thresholds) -> None:
        self.finders = finders
        self.thresholds = thresholds
        self.size = min(thresholds.least_piece * _GROWTH**2, thresholds.most_piece)

    def pieces(self, texts: Texts, n_jobs: int | None) -> Iterator[Found]:
        """Each piece has the hits that start in it."""
        thresholds = self.thresholds
        offsets = texts.offsets
        record: _Record | None = None
        done = 0
        while done < len(texts):
            size = self.size
            room = Room()
            if size > thresholds.least_piece:
                room = Room(_GROWTH * thresholds.piece_matches)
            first, stop = np.searchsorted(offsets, [done, done + size], "right") - 1
            origin = int(offsets[first])
            try:
                if done == origin and stop > first:
                    whole = texts.records(first, stop)
                    parts = [finder.hits(whole, room, n_jobs) for finder in self.finders]
                    end = int(offsets[stop])
                else:
                    if record is None or record.number != first:
                        record = _Record(first, texts.records(first, first + 1), thresholds)
                    end = min(done + size, int(offsets[first + 1]))
                    own = done - origin, end - origin
                    parts = [record.hits(each, *own, room, n_jobs) for each in self.finders]
            except CrowdedError:
                self.size = max(thresholds.least_piece, min(size, len(texts) - done) // _GROWTH)
                continue
            fitting = (end - done) * thresholds.piece_matches // room.used if room.used else np.inf
            most = min(_GROWTH * size, thresholds.most_piece)
            self.size = int(max(thresholds.least_piece, min(fitting, most)))
            yield Found.join(parts).moved(origin)
            done = end


class _Record:
    """One record that is searched range by range."""

    def __init__(self, number: int, texts: Texts, thresholds: Thresholds) -> None:
        self.number = number
        self.texts = texts
        self.thresholds = thresholds
        self._margins: dict[Finder, int] = {}
        self._whole: dict[Finder, Found] = {}  # by start, for those that no margin is enough for

    def hits(self, finder: Finder, begin: int, end: int, room: Room, n_jobs: int | None) -> Found:
        """Those that start within a range."""
        texts = self.texts
        length = finder.longest if finder.longest < np.inf else _USUAL_LENGTH
        usual = max(1, int(self.thresholds.piece_margin * length))
        margin = self._margins.get(finder, usual)
        while finder not in self._whole:
            low, high = begin - margin, end + margin
            if not texts.period:
                low, high = max(0, low), min(len(texts), high)
            if high - low >= len(texts) or margin > usual + self.thresholds.most_piece:
                found = finder.hits(texts, Room(), n_jobs)
                self._whole[finder] = found.take(np.argsort(found.starts, kind="stable"))
                break
            cuts = []  # the excerpt's edges that are not the record's, each with the range's edge
            if texts.period or low > 0:
                cuts.append((0, begin - low))
            if texts.period or high < len(texts):
                cuts.append((high - low, end - low))
            excerpt = texts.excerpts(np.array([low]), np.array([high]))
            sure = _sure_hits(finder, excerpt, cuts, room, n_jobs)
            if sure is not None:
                self._margins[finder] = margin
                sure = sure.moved(low)
                return sure.take((sure.starts >= begin) & (sure.starts < end))
            margin *= _GROWTH
        found = self._whole[finder]
        first, stop = np.searchsorted(found.starts, [begin, end])
        room.take(stop - first)
        return found.take(np.arange(first, stop))


def _sure_hits(
    finder: Finder, excerpt: Texts, cuts: list[tuple[int, int]], room: Room, n_jobs: int | None
) -> Found | None:
    """The hits of an excerpt, or None if what lies beyond some cut could matter past its margin."""
    firsts = [_block_end(finder, excerpt, *cut) for cut in cuts]
    if None in firsts:
        return None
    found = finder.hits(excerpt, room, n_jobs)
    if finder.every:  # No match then depends on another.
        return found
    for (edge, stop), first in zip(cuts, firsts, strict=True):
        # A match's distance from the cut is that of its nearer end.
        distances = found.starts if edge == 0 else edge - found.ends
        near = np.flatnonzero(distances < abs(stop - edge))
        chains = _Chains(found.take(near), distances[near])
        position = first
        while position is not None and chains.enter_block(abs(position - edge)):
            position = _block_end(finder, excerpt, position, stop)
        if position is None:
            return None
    return found


def _block_end(finder: Finder, excerpt: Texts, begin: int, stop: int) -> int | None:
    """The end of a block that two overlapping matches cannot span, or None if it passes `stop`."""
    middle = finder.reach(excerpt, begin, stop)
    return None if middle is None else finder.reach(excerpt, middle, stop)


class _Chains:
    """For each class and strand, the best rank that a chain from a cut can still have."""

    def __init__(self, hits: Found, distances: Array) -> None:
        self.distances = distances
        self.passed = 0
        order = np.lexsort((hits.starts - hits.ends, hits.gaps, hits.costs))
        keys = np.array([hits.costs, hits.gaps, hits.ends - hits.starts])[:, order]
        self.ranks = np.zeros(len(order), np.int64)
        self.ranks[order[1:]] = np.cumsum(np.diff(keys).any(axis=0))
        tracks, self.tracks = np.unique(2 * hits.classes + hits.minus, return_inverse=True)
        self.floors = np.full(len(tracks), -1)

    def enter_block(self, end: int) -> bool:
        """Whether a chain may have a hit in the next block, which ends at this distance."""
        inside = (self.distances >= self.passed) & (self.distances < end)
        links = inside & (self.ranks > self.floors[self.tracks])
        self.passed = end
        self.floors = np.full(len(self.floors), len(self.ranks))
        np.minimum.at(self.floors, self.tracks[links], self.ranks[links])
        return bool(links.any())
