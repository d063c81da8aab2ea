"""The candidates of a finite-state class: filter, and then scan what is flagged."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from structpr.automata.construct import from_grammar
from structpr.automata.epsilon import remove_epsilon
from structpr.automata.finite import EPSILON, Automaton
from structpr.core.arrays import Array
from structpr.core.batch import Batch
from structpr.core.edits import Edit
from structpr.core.errors import LimitError
from structpr.core.parallel import map_chunks
from structpr.engines.finite.acceptors import over_observed
from structpr.engines.finite.lattice import Tracer
from structpr.engines.finite.layout import Layout
from structpr.engines.search.filters import Filter
from structpr.engines.search.matcher import DistanceMatcher, Matches, reach_by_length
from structpr.engines.search.scale import Scale
from structpr.engines.search.scanning import Run, Scanner, capacity, last_end
from structpr.engines.search.sought import Sought
from structpr.engines.search.texts import Texts, positions_in, spans_at
from structpr.grammar.anchors import without
from structpr.grammar.expressions import Anchor


class _Variant(NamedTuple):
    """The class at a place where some of its anchors hold."""

    layout: Layout
    at_start: list[Anchor]
    at_end: list[Anchor]


class RegularSearch(DistanceMatcher):
    def __init__(self, sought: Sought) -> None:
        self.anchors = sought.anchors
        self.automaton = sought.automaton()
        setup = sought.setup
        limit = sought.limit
        if not (sought.anchors or sought.is_lazy):
            # No symbol alone costs more, and a match that holds a cheaper one is never a hit.
            limit = min(limit, float(max(setup.costs.values)) * (self.automaton.n_states + 1))
        super().__init__(sought, limit)
        self.layout = Layout.of_automata([self.automaton])
        self._filters: dict[bool, Filter | None] = {}
        self._scanners: dict[tuple[Scale, int | None], Scanner] = {}
        self._tracers: dict[tuple[Scale, int], Tracer] = {}

    @cached_property
    def _scored(self) -> Automaton:
        """The automaton that is scanned. Lengths and filters come from the one as written."""
        edited = self.sought.edited
        return edited.automaton("plain") if edited else self._written_out(self.automaton)

    def _written_out(self, automaton: Automaton) -> Automaton:
        writing = self.sought.writing
        return writing.automaton(automaton) if writing else automaton

    @cached_property
    def _scored_layout(self) -> Layout:
        return Layout.of_automata([self._scored]) if self.sought.is_written_out else self.layout

    @cached_property
    def _variants(self) -> dict[int, _Variant]:
        """Those that match anything, by the bits of the anchors that hold."""
        variants = {}
        for held in range(1 << len(self.anchors)):
            holding = [each for bit, each in enumerate(self.anchors) if held >> bit & 1]
            layout = self._scored_layout
            if failing := set(self.anchors) - set(holding):
                grammar = self.sought.grammar
                rules = (replace(x, right=without(x.right, failing)) for x in grammar.rules)
                automaton = from_grammar(replace(grammar, rules=tuple(rules)), "plain")
                layout = Layout.of_automata([self._written_out(automaton)])
            if layout.largest:
                at_start = [anchor for anchor in holding if not anchor.at_end]
                at_end = [anchor for anchor in holding if anchor.at_end]
                variants[held] = _Variant(layout, at_start, at_end)
        return variants

    @cached_property
    def _has_loops(self) -> bool:
        return bool((self.layout.source >= self.layout.target).any())

    def _shortest_string(self) -> float:
        from structpr.kernels.search.scan import fewest_symbols

        layout = self.layout
        reads = layout.label != EPSILON
        fewest = fewest_symbols(layout.largest, layout.source, layout.target, reads)
        return float(fewest[layout.finals].min(initial=layout.largest))

    def _longest_string(self) -> float:
        return math.inf if self._has_loops else self.layout.largest

    def _new_scale(self, limit: float, length: int) -> Scale:
        states = self.layout.largest
        most_missing = states * (length + 1) if self._has_loops else states
        most = capacity(self._scored_layout.largest + 1)
        return Scale.of(self.costs, limit, length, most_missing, most)

    def _scanner(self, scale: Scale, held: int | None) -> Scanner:
        """For a variant; or with None, for reading the class backwards."""
        if (scale, held) not in self._scanners:
            if held is None:
                layout = Layout.of_automata([_reversed(self._scored)])
            else:
                layout = self._variants[held].layout
            self._scanners[scale, held] = Scanner(layout, scale, self.setup.reading)
        return self._scanners[scale, held]

    @cached_property
    def _without_epsilon(self) -> Automaton | None:
        try:
            return remove_epsilon(self.automaton, 20 * self.automaton.n_arcs + 1000)
        except LimitError:
            return None

    def _filter(self, texts: Texts) -> Filter | None:
        short = len(texts) < self.setup.thresholds.least_filtered
        if short or texts.seeds is not None or self._without_epsilon is None:
            return None
        if texts.backward not in self._filters:
            observed = over_observed(self._without_epsilon, self.setup.reading)
            setup = self.setup
            if self.sought.is_written_out:
                setup = replace(setup, costs=self.sought.floor)
            made = Filter.of(observed, setup, self.limit, texts.backward)
            self._filters[texts.backward] = made
        return self._filters[texts.backward]

    def candidates(self, texts: Texts, n_jobs: int | None) -> Matches:
        if not self._variants:
            return Matches.join([])
        scale = self.scale(texts.longest)
        filter = self._filter(texts)

        def flagged(chunk: tuple[int, int]) -> tuple[int, Array, Array]:
            begin, end = chunk
            if filter is None:
                return begin, texts.as_stored(begin, end), texts.seeds_within(begin, end)
            codes = texts.as_stored(begin, min(len(texts), end + filter.span))
            spans = filter.spans(Batch(codes, np.array([0, len(codes)]), texts.vocabulary))
            own = codes[: end - begin]
            if texts.backward:
                own = codes[len(codes) - (end - begin) :]
                spans = len(codes) - spans[::-1, ::-1]
            return begin, own, np.ascontiguousarray(spans.clip(0, end - begin))

        runs = [Run(self._scanner(scale, held), texts) for held in self._variants]
        chunks = texts.chunks(min(self.setup.thresholds.scan_chunk, runs[0].scanner.most_symbols))
        parts = []
        for begin, codes, seeds in map_chunks(flagged, chunks, n_jobs):
            for run, variant in zip(runs, self._variants.values(), strict=True):
                anchored = _anchored(texts, variant.at_start, begin, seeds)
                found, _ = run.step(begin, codes, anchored)
                for anchor in variant.at_end:
                    found = found.take(texts.holds(anchor, found.ends))
                parts.append(found)
        joined = Matches.join(parts)
        return joined if len(runs) == 1 else joined.first_for_each_end()

    def _backwards(self, texts: Texts, ends: Array) -> tuple[Array, Array]:
        """The falling starts of matches with these ends, and a bound on the ends of each."""
        mirror = replace(texts.mirrored(), seeds=spans_at(len(texts) - ends[::-1]))
        run = Run(self._scanner(self.scale(texts.longest), None), mirror)
        parts = []
        for begin, end in mirror.chunks(
            min(self.setup.thresholds.scan_chunk, run.scanner.most_symbols)
        ):
            seeds = mirror.seeds_within(begin, end)
            found, origins = run.step(begin, mirror.as_stored(begin, end), seeds)
            parts.append([found.ends, origins])
        starts, reaches = len(texts) - np.hstack(parts)
        return starts, reaches

    def earliest(self, texts: Texts, ends: Array) -> Array:
        if self.longest < math.inf:
            return super().earliest(texts, ends)
        starts, reaches = self._backwards(texts, ends)
        earliest: Array = starts[np.searchsorted(-reaches, -ends, "right") - 1]
        return earliest

    def reach(self, texts: Texts, position: int, stop: int) -> int | None:
        if self.longest < math.inf or not self._variants:
            return reach_by_length(self.longest if self._variants else 1, position, stop)
        scale = self.scale(texts.longest)
        if stop > position:
            return last_end(self._scanner(scale, max(self._variants)), texts, position, stop)
        size = len(texts)
        end = last_end(self._scanner(scale, None), texts.mirrored(), size - position, size - stop)
        return None if end is None else size - end

    def starts(self, texts: Texts, ends: Array) -> Array:
        return self._backwards(texts, ends)[0][::-1]

    def _align(self, match: Batch, scale: Scale, held: int) -> list[Edit]:
        if (scale, held) not in self._tracers:
            layout = self._variants[held].layout
            self._tracers[scale, held] = Tracer(layout, replace(self.setup, costs=scale.costs))
        return self._tracers[scale, held].alignment(match, scale.bound)


def _anchored(texts: Texts, anchors: list[Anchor], begin: int, seeds: Array) -> Array:
    """Those seeds of a chunk at which anchors hold."""
    if not anchors or not len(seeds):
        return seeds
    if Anchor(at_end=False) in anchors and texts.seeds is None:
        first, stop = np.searchsorted(texts.offsets, [begin + seeds[0, 0], begin + seeds[-1, 1]])
        starts = np.unique(texts.offsets[first:stop])
    else:
        starts = begin + positions_in(seeds)
    for anchor in anchors:
        starts = starts[texts.holds(anchor, starts)]
    return spans_at(starts - begin)


def _reversed(automaton: Automaton) -> Automaton:
    finals = np.flatnonzero(automaton.output >= 0)
    output = np.full(automaton.n_states + 1, -1)
    output[1] = 0
    return replace(
        automaton.unweighted(),
        source=np.append(np.zeros_like(finals), automaton.target + 1),
        target=np.append(finals, automaton.source) + 1,
        label=np.append(np.full(len(finals), EPSILON), automaton.label),
        output=output,
        names=None,
    )
