"""The tests by which one graph of moves looks up stretches in the lists of its class."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.costs import Number
from structpr.engines.fields.network import Kind, Link, Network
from structpr.engines.fields.tariffs import Tariff
from structpr.engines.lists.borders import Border
from structpr.kernels.fields import graph as g
from structpr.kernels.lists import tables as lists

if TYPE_CHECKING:
    from structpr.classes.listing import Listing
    from structpr.engines.edits.model import Pricing
    from structpr.engines.lists.index import Index, Missed

GAP = 1 << 32  # the tie of a missing or an extra symbol
_MOST_ROUNDS = 1000


class Use(NamedTuple):
    """A list at a place in a class. Its ties are those of a missing and of an extra symbol."""

    listing: Listing
    pricing: Pricing
    gap_tie: int
    extra_tie: int


def uses_of(network: Network) -> dict[Link, Use]:
    """A class that is only a list is repaired to its first cheapest entry, whatever the gaps."""
    uses = {}
    is_alone = bool(network.style.whole and network.names.listing(network.names.definition))
    for link in (link for links in network.links for link in links if link.kind is Kind.LIST):
        assert link.listing is not None
        # With counts, extra symbols at the edges stay inside, where the counts can weigh them.
        inside = len(link.place.fields) if link.listing.counts is None else 0
        ties = (0, 0) if is_alone else (GAP, GAP + inside)
        uses[link] = Use(link.listing, link.place.pricing, *ties)
    return uses


class Lookups:
    """`reach` is the most extra symbols that an entry may have."""

    def __init__(
        self, uses: dict[Link, Use], index: Index | None, tariff: Tariff, reach: int
    ) -> None:
        self._uses = uses
        self._index = index
        self._tariff = tariff
        self._reach = reach
        self._tests: list[tuple[int, ...]] = []
        self._has_second_test = True  # on any one path
        self.borders: list[tuple[Border, Border]] = []  # the head and the tail of each test
        self.most_cost = math.inf  # of any path

    @property
    def index(self) -> Index:
        assert self._index is not None
        return self._index

    def is_counted(self, link: Link) -> bool:
        return self._uses[link].listing.counts is not None

    def _floor(self, link: Link, length: int) -> float:
        """The least cost of an entry for a stretch, by its length alone; `inf` past the limit."""
        use = self._uses[link]
        missing, extra = self.index.least_gaps(self.index.uses.index(use))
        floor = max(0, use.listing.shortest - length) * missing
        floor += max(0, length - use.listing.longest) * extra
        return floor if floor < min(self._tariff.within(link.limit) + 1, g.UNBOUNDED) else math.inf

    def longest_middle(self, link: Link) -> int:
        """The most symbols of a stretch, beside those of its borders."""
        longest = self._uses[link].listing.longest
        lengths = range(longest, longest + self._reach + 1)
        return max(each for each in lengths if self._floor(link, each) < math.inf)

    def test(self, link: Link, head: Border, middle: int, tail: Border) -> int | None:
        """The number of the test for a stretch that can pass, and is not just a missing entry."""
        use = self._uses[link]
        pinned = head.n_pinned + tail.n_pinned
        floor = self._floor(link, middle + pinned)
        if floor == math.inf or pinned > use.listing.longest or not (middle or pinned or tail.bare):
            return None
        ending = lists.BARE if tail.bare else lists.IN_RUN if tail.is_run else lists.ANYHOW
        self._tests.append(
            (
                self.index.uses.index(use),
                len(head.observed) + middle + len(tail.observed),
                int(floor),
                int(min(self._tariff.within(link.limit), g.UNBOUNDED)),
                0,
                g.UNBOUNDED,
                *self._pins(head),
                *self._pins(tail),
                head.is_run,
                ending,
            )
        )
        self.borders.append((head, tail))
        return len(self._tests) - 1

    def _pins(self, border: Border) -> tuple[int, int, int]:
        first = lists.NEIGHBOUR if border.shift else self.index.long.places[border.ideal]
        return len(border.observed), first, border.n_pinned

    def cheapest_to_miss(self, link: Link, gap: Number) -> list[Missed]:
        units = self._tariff.units(gap) if gap < math.inf else math.inf
        return self.index.cheapest_to_miss(self._uses[link], self._tariff.within(link.limit), units)

    def least(self, moves: Array, kind: int) -> int:
        """The least cost of a missing or of an extra symbol that can come after a test."""
        own = moves["cost"][(moves["kind"] == kind) & (moves["piece"] == g.WHOLE)]
        uses = {use for use, *_ in self._tests} if self._has_second_test else ()
        gaps = (self.index.least_gaps(use)[kind == g.EXTRA] for use in uses)
        return int(min([own.min(initial=g.UNBOUNDED), *gaps]))

    def finished(self, first_move: Array, moves: Array) -> Array:
        """The tests, with the lengths that can follow each. This also finds `most_cost`."""
        tests = np.array(self._tests, g.LOOKUP)
        kinds = moves["kind"]
        if not len(tests) or (kinds == g.CALL).any():
            return tests
        own = np.flatnonzero(kinds == g.TEST)
        rows = moves["row"][own]
        targets = moves["target"][own]
        is_read = (kinds >= g.MATCH) & (kinds != g.STOP)
        # A swap or a rewrite is paid for as a whole, so its pieces tell nothing of the price.
        unedited = ~np.isin(kinds, [g.MISSING, g.SUBSTITUTE, g.EXTRA]) | (moves["piece"] != g.WHOLE)
        unedited[own] = tests["floor"][rows] == 0
        to_end = _Ends(first_move, moves)
        lengths = np.where(unedited, is_read, -np.inf)
        fewest = -to_end.greatest(np.where(unedited, -lengths, -np.inf))
        tests["fewest"][rows] = fewest[targets].clip(0, g.UNBOUNDED)
        tests["most"][rows] = to_end.greatest(lengths)[targets].clip(0, g.UNBOUNDED)
        costs = moves["cost"].astype(float)
        costs[own] += tests["limit"][rows]
        self.most_cost = float(to_end.greatest(costs)[0])
        self._has_second_test = bool(to_end.greatest(1.0 * (kinds == g.TEST))[targets].max() > 0)
        return tests


class _Ends:
    """Paths from each node of a graph to its end."""

    def __init__(self, first_move: Array, moves: Array) -> None:
        self.sources = np.repeat(np.arange(len(first_move) - 1), np.diff(first_move))
        self.own = slice(first_move[0], None)
        self.targets = moves["target"][self.own]
        self.ends = self.sources[moves["kind"][self.own] == g.STOP]
        self.size = len(first_move) - 1

    def greatest(self, weights: Floats) -> Floats:
        """The greatest sum of the moves' weights, or `inf` where it has not settled in time."""
        totals = np.full(self.size, -np.inf)
        totals[self.ends] = 0
        for _ in range(min(self.size + 1, _MOST_ROUNDS)):
            before = totals.copy()
            np.maximum.at(totals, self.sources, before[self.targets] + weights[self.own])
            if (totals == before).all():
                return totals
        return np.full(self.size, np.inf)
