"""Where a match may start. A filter may flag too much, and never too little.

Every match begins with a near match of the language's first symbols, whose automaton is acyclic
and short whatever loops follow. That is looked for by bit planes, which count edits, and then in
what remains by the sweep, which knows their costs.
"""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from structpr.automata.finite import EPSILON, ArcList, Automaton
from structpr.automata.views import merged_arcs
from structpr.core.arrays import Array, offsets_of, ragged_range
from structpr.core.batch import Batch
from structpr.core.decisions import TOLERANCE
from structpr.core.symbols import EVERYTHING, SymbolSet
from structpr.engines.channel import POSITION_ROWS, Channel
from structpr.engines.cost_table import CostTable
from structpr.engines.finite.acceptors import small_dfa
from structpr.engines.finite.layout import Layout
from structpr.engines.finite.sweeper import DistanceSweeper
from structpr.engines.search.texts import merged_spans
from structpr.engines.setup import Setup

_MOST_EDITS = 40
_SPARE_STATES = 200


def beginnings(automaton: Automaton, depth: int, reverse: bool) -> tuple[Automaton, int]:
    """An acyclic automaton of the strings cut to at most a depth, and the depth it could afford."""
    leaving: list[list[tuple[int, SymbolSet | None]]] = [[] for _ in range(automaton.n_states)]
    for source, target, symbols, _ in merged_arcs(automaton):
        leaving[source].append((target, symbols))
    layer = {0: 0}
    count = 1
    arcs = []
    finals = []
    reached = 0
    while (
        layer
        and reached < depth
        and (not reached or count <= 2 * automaton.n_states + _SPARE_STATES)
    ):
        following: dict[int, int] = {}
        for state, number in layer.items():
            if automaton.output[state] >= 0:  # whatever goes on from here has this beginning
                finals.append(number)
                continue
            for target, symbols in leaving[state]:
                arcs.append((number, following.setdefault(target, count + len(following)), symbols))
        layer = following
        count += len(following)
        if following:
            reached += 1
    finals += layer.values()
    made = ArcList()
    for source, target, symbols in arcs:
        made.add(*((count - target, count - source) if reverse else (source, target)), symbols)
    for state in finals if reverse else ():
        made.add(0, count - state, None)
    ends = {count: 1.0} if reverse else dict.fromkeys(finals, 1.0)
    cut = made.automaton(ends, [None] * (count + 1), automaton.alphabet).remove_epsilon()
    return _smaller(cut.trim()), reached


def _smaller(automaton: Automaton) -> Automaton:
    """Layers repeat the states after a gap or a loop, and minimising often merges them again."""
    if automaton.n_arcs < automaton.n_states:
        return automaton
    dfa = small_dfa(automaton)
    arcs = ArcList()
    for source, target, symbols, _ in merged_arcs(dfa) if dfa else ():
        arcs.add(source, target, symbols)
    if dfa is None or len(arcs.rows) >= automaton.n_arcs:
        return automaton
    finals = dict.fromkeys(np.flatnonzero(dfa.output >= 0).tolist(), 1.0)
    return arcs.automaton(finals, [None] * dfa.n_states, dfa.alphabet)


class Filter:
    """For one strand. It reads the text as it is stored, so for the minus strand it is mirrored."""

    def __init__(
        self, automaton: Automaton, setup: Setup, limit: float, edits: int, minus: bool
    ) -> None:
        from structpr.kernels.search.bitfilter import SPAN

        self.setup = setup
        self.limit = limit
        self.edits = edits
        # A beginning must be several times longer than the edits in it, to rule anything out.
        self.automaton, depth = beginnings(automaton, max(SPAN - edits, 4 * edits), minus)
        self.span = depth + edits  # the most symbols that a beginning's match can have
        rows = self.automaton.n_arcs * (edits + 1)
        self.by_bits = 0 < rows <= setup.thresholds.most_bit_rows and self.span <= SPAN
        self._last_pattern: tuple[bytes, Any] = b"", None

    @staticmethod
    def of(automaton: Automaton, setup: Setup, limit: float, minus: bool) -> Filter | None:
        """None if nothing could be ruled out: too many edits, or ε is in the language."""
        costs = setup.costs
        cheapest = min((float(value) for value in costs.values if value), default=math.inf)
        edits = limit * (1 + TOLERANCE) / cheapest
        bounded = costs.least("missing") and costs.least("extra") and edits <= _MOST_EDITS
        useful = bounded and automaton.output[0] < 0
        return Filter(automaton, setup, limit, int(edits), minus) if useful else None

    def spans(self, batch: Batch) -> Array:
        """Rising, disjoint rows of begin and end in one string, which cover every beginning."""
        spans = np.array([[0, len(batch.codes)]])
        if self.by_bits and batch.codes.dtype == np.uint8:
            spans = self._bit_spans(batch)
        for stride in (8 * self.span, self.span):
            if (spans[:, 1] - spans[:, 0]).sum() > self.setup.thresholds.least_swept:
                spans = self._swept_spans(batch, spans, stride)
        return spans

    @cached_property
    def _layout(self) -> tuple[Layout, Channel]:
        layout = Layout.of_automata([self.automaton])
        return layout, CostTable(self.setup.costs, layout.positions, self.setup.reading).channel()

    def _pattern(self, batch: Batch) -> Any:
        from structpr.kernels.search.bitfilter import Pattern

        layout, channel = self._layout
        key, pattern = self._last_pattern
        lookup = channel.lookup(batch)
        if key != lookup.tobytes():
            fold = 32 if channel.alphabet.ignore_case and len(lookup) == 128 else 0
            ranges = []
            for row in range(POSITION_ROWS, len(channel.defaults)):
                free = np.zeros(258, np.int8)
                free[(np.flatnonzero(channel.values(row)[lookup] == 0) | fold) + 1] = 1
                low, stop = np.flatnonzero(np.diff(free)).reshape(-1, 2).T
                ranges.append(np.column_stack([low, stop - 1]))
            first_arc = offsets_of(np.bincount(layout.target, minlength=layout.largest))
            first_range = offsets_of(np.array(list(map(len, ranges))))
            arcs = first_arc, layout.source, layout.label, layout.finals, layout.reach[1]
            shared, members = np.unique(np.vstack(ranges), axis=0, return_inverse=True)
            pattern = Pattern(*arcs, first_range, members.ravel(), shared, fold, self.span)
            self._last_pattern = lookup.tobytes(), pattern
        return pattern

    def _bit_spans(self, batch: Batch) -> Array:
        from structpr.kernels.lanes import Ring
        from structpr.kernels.search.bitfilter import match_spans

        ring = Ring.of("bits", np.uint8)
        found = match_spans(ring, self._pattern(batch), self.edits + 1, batch.codes)
        found = found.clip(0, len(batch.codes))
        return merged_spans(*found[found[:, 0] < found[:, 1]].T)

    @cached_property
    def _sweeper(self) -> DistanceSweeper:
        """The distance to any string that holds a beginning."""
        automaton = self.automaton
        finals = np.flatnonzero(automaton.output >= 0)
        tail = automaton.n_states
        anything = len(automaton.labels)
        around = replace(
            automaton,
            source=np.hstack([automaton.source, finals, 0, tail]),
            target=np.hstack([automaton.target, np.full(len(finals), tail), 0, tail]),
            label=np.hstack([automaton.label, np.full(len(finals), EPSILON), anything, anything]),
            labels=[*automaton.labels, EVERYTHING],
            positions=None,
            output=np.append(np.full(tail, -1), 0),
            names=None,
        )
        return DistanceSweeper(Layout.of_automata([around]), self.setup)

    def _swept_spans(self, batch: Batch, spans: Array, stride: int) -> Array:
        counts = np.maximum(1, -(-(spans[:, 1] - spans[:, 0] - self.span) // stride))
        begins = np.repeat(spans[:, 0], counts) + stride * ragged_range(
            np.zeros_like(counts), counts
        )
        ends = np.minimum(begins + stride + self.span, np.repeat(spans[:, 1], counts))
        near = self._sweeper.distances(batch.windows(begins, ends), self.limit, 1)[0] < np.inf
        return merged_spans(begins[near], ends[near])
