"""The matches of a class with a lazy repeat: from each start, for each cost, the one `re` picks.

A matcher says where matches may start, and only from there are the class's priorities followed.
"""

from functools import cached_property

import numpy as np

from structpr.core.arrays import Array, offsets_of
from structpr.core.limits import check_limit
from structpr.engines.channel import Channel
from structpr.engines.search import selection
from structpr.engines.search.matcher import DistanceMatcher, Matches
from structpr.engines.search.pike_threads import Simulation, Weights
from structpr.engines.search.priorities import Priorities
from structpr.engines.search.regular import RegularSearch
from structpr.engines.search.scale import Scale
from structpr.engines.search.sought import Sought
from structpr.engines.search.texts import Texts, merged_spans, positions_in
from structpr.kernels.depth_first import finishing_order
from structpr.kernels.search.preferred import CALL, READ, Graph, preferred_matches


class LazySearch:
    def __init__(self, sought: Sought, matcher: DistanceMatcher) -> None:
        self.matcher = matcher
        self.windowed = not isinstance(matcher, RegularSearch)
        self.graph = Priorities(sought, calls=self.windowed)
        self._weights: dict[Scale, tuple[Channel, Weights]] = {}

    def hits(self, texts: Texts, every: bool, n_jobs: int | None) -> Matches:
        """With `every`, the first match for each end."""
        line, lead = selection.unrolled(self.matcher, texts)
        ends = self.matcher.candidates(line, n_jobs).ends
        if not len(ends):
            return Matches.join([])
        starts = self.matcher.starts(line, ends) - lead
        if texts.period:
            starts = np.unique(starts % texts.period)
        stops = starts + texts.room_after(starts)
        scale = self.matcher.scale(texts.longest)
        channel, weights = self._weighed(scale)
        atoms = channel.partition.lookup(texts.vocabulary, channel.alphabet)
        if self.windowed:
            rows = self._parsed(texts, atoms, weights, starts, stops)
        else:
            stride = self.matcher.setup.thresholds.meeting_stride
            simulation = Simulation(self.graph, weights, texts, atoms, every, stride)
            rows = simulation.matches(starts, stops)
        found = Matches(rows[:, 0].copy(), rows[:, 1].copy(), *scale.split(rows[:, 2]))
        found = found.moved(np.where(found.ends > len(texts), -len(texts), 0))
        return found.first_for_each_end() if every else selection.kept_among(found, texts.period)

    def _weighed(self, scale: Scale) -> tuple[Channel, Weights]:
        if scale not in self._weights:
            channel = scale.channel(list(self.graph.positions), self.matcher.setup.reading)
            n_rows = len(channel.defaults)
            check_limit("arcs", n_rows * channel.partition.size, "the class with its lazy repeats")
            reading = np.minimum([channel.values(row) for row in range(n_rows)], scale.bound)
            missing = np.minimum(channel.missing, scale.bound)
            tables = reading.astype(np.int64), missing.astype(np.int64)
            self._weights[scale] = channel, Weights(*tables, scale.per_unit, scale.bound)
        return self._weights[scale]

    @cached_property
    def _arrays(self) -> tuple[Array, Array, Array]:
        """The first three fields of the kernel's `Graph`."""
        counts = np.array([len(moves) for moves in self.graph.moves])
        moves = np.array([move for own in self.graph.moves for move in own], np.int64)
        kinds, arguments, targets, if_empty = moves.T
        nodes = np.arange(len(counts))
        sources = np.repeat(nodes, counts)
        calls = kinds == CALL
        silent = (kinds != READ) & ~calls
        order = finishing_order(
            len(nodes),
            np.hstack([sources[silent], sources[calls], sources[calls]]),
            np.hstack([targets[silent], arguments[calls], if_empty[calls]]),
            nodes,
        )
        return offsets_of(counts), moves, order

    def _parsed(
        self, texts: Texts, atoms: Array, weights: Weights, starts: Array, stops: Array
    ) -> Array:
        """Rows of start, end and weight."""
        first_move, moves, order = self._arrays
        graph = Graph(first_move, moves, order, self.graph.start, *weights)
        window = int(min((stops - starts).max(), self.matcher.longest))
        stops = np.minimum(stops, starts + window)
        check_limit("chart", 16 * len(order) * window * window, f"a window of {window}")
        parts = []
        size = self.matcher.setup.thresholds.lazy_starts
        for first in range(0, len(starts), size):
            own = slice(first, first + size)
            positions = positions_in(merged_spans(starts[own], stops[own]))
            places = np.searchsorted(positions, starts[own])
            lengths = np.zeros(len(positions), np.int64)
            lengths[places] = stops[own] - starts[own]
            read = atoms[texts.codes_at(positions)].astype(np.int64)
            rows = preferred_matches(graph, read, lengths, window)
            rows[:, 0] = positions[rows[:, 0]]
            rows[:, 1] += rows[:, 0]
            parts.append(rows)
        return np.vstack(parts)
