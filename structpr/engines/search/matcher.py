"""What the rule for hits needs to know about one class."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
from structpr.core.costs import KINDS
from structpr.core.edits import Edit, unchanged
from structpr.engines.search.scale import Scale, edits_within
from structpr.engines.search.sought import Sought
from structpr.engines.search.texts import Texts, merged_spans, positions_in
from structpr.engines.setup import Setup
from structpr.grammar.expressions import Anchor

# A hit's cost may have been rounded down, on a coarser scale than that of its alignment.
_ALIGNMENT_MARGIN = 1.01


class Matches(NamedTuple):
    """Stretches of a strand. `gaps` counts the missing and extra symbols of each."""

    starts: Array
    ends: Array
    costs: Floats
    gaps: Array

    @staticmethod
    def join(parts: Sequence[Matches]) -> Matches:
        if len(parts) == 1:
            return parts[0]
        none = np.zeros(0, np.int64)
        empty = Matches(none, none, np.zeros(0), none)
        return Matches(*map(np.concatenate, zip(empty, *parts, strict=True)))

    def take(self, rows: Array) -> Matches:
        return Matches(*(column[rows] for column in self))

    def moved(self, shift: Array | int) -> Matches:
        return self._replace(starts=self.starts + shift, ends=self.ends + shift)

    def first_for_each_end(self) -> Matches:
        order = np.lexsort((self.starts, self.gaps, self.costs, self.ends))
        return self.take(order[np.unique(self.ends[order], return_index=True)[1]])


class Matcher(ABC):
    """Finds matches in texts that are no circles."""

    setup: Setup
    anchors: Sequence[Anchor] = ()
    window: int | None = None  # the longest match that it looks for, if it keeps to one

    @property
    @abstractmethod
    def shortest(self) -> float:
        """No match is shorter than this."""

    @property
    @abstractmethod
    def longest(self) -> float:
        """No match is longer than this."""

    @property
    def is_exact(self) -> bool:
        """Whether all matches cost the same and have no gaps."""
        return False

    @abstractmethod
    def candidates(self, texts: Texts, n_jobs: int | None) -> Matches:
        """For each end in turn, its first match: by cost, then gaps, then the longest."""

    @abstractmethod
    def alignment(self, match: Batch, cost: float, held: int) -> list[Edit]:
        """The cheapest alignment with the fewest gaps. `held` has a bit for each anchor."""

    def earliest(self, texts: Texts, ends: Array) -> Array:
        """For each of the rising ends of some matches, a position before which none starts."""
        return earliest_by_length(texts, ends, self.longest)

    def reach(self, texts: Texts, position: int, stop: int) -> int | None:
        """How far towards `stop` a match may run that has a symbol on each side of a position.

        The answer differs from the position. It is None if the match may pass `stop`.
        """
        return reach_by_length(self.longest, position, stop)

    def starts(self, texts: Texts, ends: Array) -> Array:
        """Rising positions, among which are all starts of matches that have these rising ends."""
        return positions_in(merged_spans(self.earliest(texts, ends), ends))


class DistanceMatcher(Matcher):
    """A matcher for matches within an edit distance."""

    def __init__(self, sought: Sought, limit: float, window: int | None = None) -> None:
        self.sought = sought
        self.setup = sought.setup
        self.costs = self.setup.costs
        self.limit = limit
        self.window = window
        self._scales: dict[tuple[float, int], Scale] = {}

    @abstractmethod
    def _shortest_string(self) -> float:
        """No string of the class is shorter than this."""

    @abstractmethod
    def _longest_string(self) -> float:
        """No string of the class is longer than this."""

    @abstractmethod
    def _new_scale(self, limit: float, length: int) -> Scale:
        """A scale for matches up to a length."""

    @abstractmethod
    def _align(self, match: Batch, scale: Scale, held: int) -> list[Edit]:
        """The lightest alignment on a scale."""

    def scale(self, length: int, margin: float = 1) -> Scale:
        """The scale for matches up to a length. Lengths of one magnitude share it."""
        key = self.limit * margin, 1 << int(min(length, self.longest)).bit_length()
        if key not in self._scales:
            self._scales[key] = self._new_scale(*key)
        return self._scales[key]

    @cached_property
    def shortest(self) -> float:
        shortest = self._shortest_string()
        missing = edits_within(self.sought.floor.least("missing"), self.limit)
        return shortest - missing if shortest > missing else 1

    @cached_property
    def longest(self) -> float:
        extra = edits_within(self.sought.floor.least("extra"), self.limit)
        return min(self._longest_string() + extra, self.window or math.inf)

    @property
    def is_exact(self) -> bool:
        return self.scale(1).bound == 1

    def alignment(self, match: Batch, cost: float, held: int) -> list[Edit]:
        if cost == 0 and 0 not in self.costs.values:
            return unchanged(match.symbols(0))
        edits = self._align(match, self.scale(len(match.codes), _ALIGNMENT_MARGIN), held)
        if self.sought.is_written_out:  # The ways of its positions know their own prices.
            return edits
        return [edit if edit.kind == "match" else self._priced(edit) for edit in edits]

    def _priced(self, edit: Edit) -> Edit:
        assert edit.kind in KINDS
        observed = self.setup.reading.symbol(edit.observed or "")
        return edit._replace(cost=self.costs.cost(edit.kind, edit.ideal or "", observed))


def earliest_by_length(texts: Texts, ends: Array, longest: float) -> Array:
    """Where a match of the greatest length would start, within its record or once round."""
    earliest: Array = ends - int(min(longest, texts.longest))
    if not texts.period:
        earliest = np.maximum(earliest, texts.offsets[texts.record_at(ends - 1)])
    return earliest


def reach_by_length(longest: float, position: int, stop: int) -> int | None:
    """`Matcher.reach`, from the greatest length of a match."""
    longest = max(1, longest)
    if longest > abs(stop - position):
        return None
    return position + int(longest) if stop > position else position - int(longest)
