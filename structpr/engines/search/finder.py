"""What finds the hits of some classes on the strands of a search."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from structpr.core.arrays import Array, Bools, Floats
from structpr.core.errors import InputError
from structpr.core.parallel import map_chunks
from structpr.engines.search import selection
from structpr.engines.search.matcher import DistanceMatcher, Matcher, Matches, reach_by_length
from structpr.engines.search.sought import Sought
from structpr.engines.search.texts import Texts

if TYPE_CHECKING:
    from structpr.engines.search.lazy import LazySearch


class Found(NamedTuple):
    """Hits in no order, with positions on the forward strand of texts in a row."""

    starts: Array
    ends: Array
    classes: Array  # the place of each among those of the search
    minus: Bools
    costs: Floats
    gaps: Array
    held: Array  # the bits of the class's anchors that hold

    @staticmethod
    def join(parts: Sequence[Found]) -> Found:
        if len(parts) == 1:
            return parts[0]
        none = np.zeros(0, np.int64)
        empty = Found(none, none, none, np.zeros(0, bool), np.zeros(0), none, none)
        return Found(*map(np.concatenate, zip(empty, *parts, strict=True)))

    def take(self, rows: Array) -> Found:
        return Found._make(column[rows] for column in self)

    def moved(self, shift: int) -> Found:
        return self._replace(starts=self.starts + shift, ends=self.ends + shift)


class CrowdedError(Exception):
    """A piece of text has more matches than may be held at a time."""


@dataclass
class Room:
    """Counts the matches in a piece of text."""

    most: float = math.inf
    used: int = 0

    def take(self, count: int) -> None:
        self.used += count
        if self.used > self.most:
            raise CrowdedError


class Finder(ABC):
    every: bool  # whether it gives the first match for each end, however they overlap

    @property
    @abstractmethod
    def longest(self) -> float:
        """No match is longer than this."""

    @abstractmethod
    def hits(self, forward: Texts, room: Room, n_jobs: int | None) -> Found:
        """Raises `CrowdedError` if they do not fit the room."""

    def reach(self, forward: Texts, position: int, stop: int) -> int | None:
        """As `Matcher.reach`, for all of its classes and strands."""
        return reach_by_length(self.longest, position, stop)


def matcher_of(sought: Sought) -> Matcher:
    """That of the engine which the plan picks for a class."""
    engine = sought.compiled.engine_for(sought.task)
    if sought.limit == math.inf and sought.compiled.weighting != "stochastic":
        raise InputError("a search needs a finite maximum distance")
    return engine.matcher(sought)


class ClassFinder(Finder):
    """One class on one strand, by its own matcher."""

    def __init__(
        self, index: int, sought: Sought, matcher: Matcher, minus: bool, every: bool
    ) -> None:
        self.index = index
        self.matcher = matcher
        self.minus = minus
        self.every = every
        self.lazy: LazySearch | None = None
        if sought.is_lazy and isinstance(matcher, DistanceMatcher):
            from structpr.engines.search import lazy

            self.lazy = lazy.LazySearch(sought, matcher)

    @property
    def longest(self) -> float:
        return self.matcher.longest

    def hits(self, forward: Texts, room: Room, n_jobs: int | None) -> Found:
        texts = forward.on_minus_strand() if self.minus else forward
        if self.lazy:
            matches = self.lazy.hits(texts, self.every, n_jobs)
        elif self.every:
            matches = selection.candidates(self.matcher, texts, n_jobs)
        else:
            matches = selection.hits(self.matcher, texts, n_jobs)
        starts, ends, costs, gaps = matches
        room.take(len(costs))
        held = texts.held(self.matcher.anchors, starts, at_end=False)
        held |= texts.held(self.matcher.anchors, ends, at_end=True)
        lefts = (len(texts) - ends if self.minus else starts) % len(texts)
        classes = np.full(len(costs), self.index)
        minus = np.full(len(costs), self.minus)
        return Found(lefts, lefts + ends - starts, classes, minus, costs, gaps, held)

    def reach(self, forward: Texts, position: int, stop: int) -> int | None:
        if not self.minus or self.longest < math.inf:
            return self.matcher.reach(forward, position, stop)
        size = len(forward)
        reached = self.matcher.reach(forward.on_minus_strand(), size - position, size - stop)
        return None if reached is None else size - reached


class JointFinder(Finder):
    """Many classes on all strands, in one pass that lists every match.

    A *track* is a class on a strand: twice the class's place, and 1 more on the minus strand.
    """

    classes: list[int]  # their places among those of the search
    chunk: int  # the symbols that are scanned at a time

    @abstractmethod
    def _matches(
        self, codes: Array, forward: Texts, stop: int, room: Room
    ) -> tuple[Array, Matches]:
        """The track of each match in some codes that starts before `stop`, and those matches.

        They are placed on the forward strand, and may be listed several times.
        """

    def hits(self, forward: Texts, room: Room, n_jobs: int | None) -> Found:
        size = len(forward)

        def scanned(chunk: tuple[int, int]) -> tuple[Array, Matches]:
            begin, end = chunk
            last = end + int(self.longest) - 1
            codes = forward.as_stored(begin, last if forward.period else min(size, last))
            tracks, matches = self._matches(codes, forward, end - begin, room)
            matches = matches.moved(begin)
            fits = matches.ends - matches.starts <= forward.room_after(matches.starts)
            return tracks[fits], matches.take(fits)

        parts = list(map_chunks(scanned, forward.chunks(self.chunk), n_jobs))
        tracks = np.concatenate([part[0] for part in parts])
        matches = _on_strands(tracks, Matches.join([part[1] for part in parts]), size)
        if forward.period:
            tracks, matches = self._kept_on_circle(tracks, matches, size)
        else:
            # Tracks that are laid end to end do not meet, so the rule can take all at once.
            kept = self._kept(matches.moved(tracks * size), 0)
            tracks = kept.starts // size
            matches = kept.moved(-tracks * size)
        starts, ends, costs, gaps = _on_strands(tracks, matches, size)
        lefts = starts % size
        minus = tracks % 2 == 1
        held = np.zeros(len(costs), np.int64)
        return Found(lefts, lefts + ends - starts, tracks // 2, minus, costs, gaps, held)

    def _kept(self, matches: Matches, period: int) -> Matches:
        if self.every:
            return matches.first_for_each_end()
        # Of the matches of one stretch, as by several rows of a motif, the best comes first.
        order = np.lexsort((matches.gaps, matches.costs, matches.ends, matches.starts))
        matches = matches.take(order)
        new = np.ones(len(matches.ends), bool)
        new[1:] = (np.diff(matches.starts) != 0) | (np.diff(matches.ends) != 0)
        return selection.kept_among(matches.take(new), period)

    def _kept_on_circle(self, tracks: Array, matches: Matches, size: int) -> tuple[Array, Matches]:
        matches = matches.moved(np.where(matches.ends > size, -size, 0))
        order = np.argsort(tracks, kind="stable")
        distinct, firsts = np.unique(tracks[order], return_index=True)
        parts = [self._kept(matches.take(rows), size) for rows in np.split(order, firsts)[1:]]
        return np.repeat(distinct, [len(part.ends) for part in parts]), Matches.join(parts)


def _on_strands(tracks: Array, matches: Matches, size: int) -> Matches:
    """Positions on the forward strand as those on each track's own, or the other way round."""
    minus = tracks % 2 == 1
    starts = np.where(minus, size - matches.ends, matches.starts)
    return matches._replace(starts=starts, ends=starts + matches.ends - matches.starts)
