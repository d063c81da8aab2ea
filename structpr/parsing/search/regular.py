"""The candidates of a finite-state class: filter, and then scan what is flagged."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from structpr.automata.construct import from_grammar
from structpr.automata.epsilon import remove_epsilon
from structpr.automata.finite import Automaton
from structpr.core.arrays import Array
from structpr.core.batch import Batch
from structpr.core.costs import Costs
from structpr.core.decisions import TOLERANCE
from structpr.core.errors import LimitError
from structpr.core.parallel import map_chunks
from structpr.core.symbols import SymbolSet
from structpr.grammar.expressions import EMPTY, Anchor, Terminal, leaves, replace_leaves
from structpr.parsing.channels import CostTable
from structpr.parsing.compiled import Compiled
from structpr.parsing.layout import Layout
from structpr.parsing.search.filters import Filter
from structpr.parsing.search.texts import Candidates, Texts

CHUNK = 1 << 22
# Texts shorter than this are scanned whole.
LEAST_FILTERED = 2000
_MOST_UNITS = 2**40


class RegularSearch:
    def __init__(self, compiled: Compiled, costs: Costs, limit: float) -> None:
        self.automaton, self.costs, self.limit = compiled.automaton("plain"), costs, limit
        self.scanners = [
            (_Scanner(x, costs, limit), start, end) for x, start, end in _variants(compiled)
        ]
        self._filters: dict[bool, Filter | None] = {}

    @cached_property
    def longest(self) -> float:
        """A bound on the length of a match."""
        layout, extra = Layout.of_automata([self.automaton]), self.costs.least("extra")
        if not extra or (layout.source >= layout.target).any():
            return math.inf
        return layout.largest + self.limit / extra

    @cached_property
    def _without_epsilon(self) -> Automaton | None:
        try:
            return remove_epsilon(self.automaton, 20 * self.automaton.n_arcs + 1000)
        except LimitError:
            return None

    def _filter(self, texts: Texts) -> Filter | None:
        if len(texts) < LEAST_FILTERED or self._without_epsilon is None:
            return None
        if texts.minus not in self._filters:
            self._filters[texts.minus] = Filter.of(
                self._without_epsilon, self.costs, self.limit, texts.minus
            )
        return self._filters[texts.minus]

    def candidates(self, texts: Texts, n_jobs: int | None) -> Candidates:
        if not self.scanners:
            return Candidates.join([])
        filter = self._filter(texts)

        def flagged(chunk: tuple[int, int]) -> tuple[int, Array, Array]:
            begin, end = chunk
            codes = texts.forward(begin, min(len(texts), end + (filter.span if filter else 0)))
            whole = np.array([0, len(codes)])
            spans = filter.spans(Batch(codes, whole, texts.vocabulary)) if filter else whole[None]
            own = codes[len(codes) - (end - begin) :] if texts.minus else codes[: end - begin]
            spans = len(codes) - spans[::-1, ::-1] if texts.minus else spans
            return begin, own, np.ascontiguousarray(spans.clip(0, end - begin))

        runs = [_Run(scanner, texts, start, end) for scanner, start, end in self.scanners]
        found = [
            run.step(*chunk)
            for chunk in map_chunks(flagged, texts.chunks(CHUNK), n_jobs)
            for run in runs
        ]
        joined = Candidates.join(found)
        if len(runs) == 1:
            return joined
        order = np.lexsort((joined.starts, joined.costs, joined.ends))
        return joined.take(order[np.unique(joined.ends[order], return_index=True)[1]])


def _variants(compiled: Compiled) -> Iterator[tuple[Automaton, bool, bool]]:
    """Automata, and whether each must match at the start of a record, and at its end."""
    patterned = compiled.definition.form in ("regex", "prosite")
    rule = compiled.grammar.rules[0] if patterned else None
    anchors = (
        {leaf.at_end for leaf in leaves(rule.right) if isinstance(leaf, Anchor)} if rule else set()
    )
    for at_start in (False, True)[: 1 + (False in anchors)]:
        for at_end in (False, True)[: 1 + (True in anchors)]:
            automaton = compiled.automaton("plain")
            if rule and anchors:
                stand_in = {
                    Anchor(edge): EMPTY if held else Terminal(SymbolSet())
                    for edge, held in ((False, at_start), (True, at_end))
                }
                right = replace_leaves(rule.right, lambda x, known=stand_in: known.get(x, x))  # type: ignore[misc]
                automaton = from_grammar(
                    replace(compiled.grammar, rules=(replace(rule, right=right),)), "plain"
                )
            if automaton.n_states:
                yield automaton, at_start, at_end


class _Scanner:
    """A program whose weights are whole units, shifted to leave room for a start."""

    def __init__(self, automaton: Automaton, costs: Costs, limit: float) -> None:
        from structpr.kernels.lanes import Ring
        from structpr.kernels.scan import START_BITS

        # Arbitrary floats are rounded to twelve digits of the limit, as the decision rules do.
        self.unit = costs.unit or Fraction(0)
        if limit >= self.unit * _MOST_UNITS:
            self.unit = Fraction(10) ** (
                math.floor(math.log10(limit or min(filter(None, costs.values)))) - 11
            )
        slack = 0 if self.unit == costs.unit else 50
        units = int(limit * (1 + TOLERANCE) / self.unit) + 1 + (slack if limit else 0)
        layout = Layout.of_automata([automaton])
        table = CostTable(costs, layout.labels)
        channel = table.channel(automaton.alphabet)

        def shifted(values: Array) -> Array:
            whole: Array = np.minimum(np.rint(values * float(table.unit / self.unit)), units)
            return whole * 2.0**START_BITS

        self.channel = channel.mapped(shifted)
        self.ring = Ring.of("min_plus", np.uint64, scalar=True)
        self.program, self.bound = (
            layout.program(self.channel, self.ring),
            np.array([units << START_BITS], np.uint64),
        )
        self.opening = self._opening(layout)

    def _opening(self, layout: Layout) -> Array:
        """The least weight of reaching each state without reading, by Bellman and Ford."""
        weights, far = np.minimum(self.program.arcs["weight"], self.bound[0]), self.bound[0]
        column = np.full(layout.largest, far)
        column[0] = 0
        while True:
            before = column.copy()
            np.minimum.at(column, layout.target, np.minimum(column[layout.source] + weights, far))
            if (column == before).all():
                return column


class _Run:
    """One scanner's way through the chunks of a strand."""

    def __init__(self, scanner: _Scanner, texts: Texts, at_start: bool, at_end: bool) -> None:
        self.scanner, self.texts, self.at_start, self.at_end = scanner, texts, at_start, at_end
        self.column = np.full(len(scanner.opening), np.iinfo(np.uint64).max, np.uint64)
        self.earlier = np.zeros(0, np.int64)  # the starts, in past chunks, of matches under way

    def step(self, begin: int, codes: Array, seeds: Array) -> Candidates:
        from structpr.kernels.scan import START_BITS, Stretch, scan

        scanner, texts, mask = self.scanner, self.texts, np.uint64((1 << START_BITS) - 1)
        low, high = np.searchsorted(texts.offsets, [begin, begin + len(codes) + 1])
        borders = texts.offsets[low:high] - begin
        if texts.turn and (self.at_start or self.at_end):  # a circle has no edge
            return Candidates.join([])
        if self.at_start:
            seeds = np.unique(borders[borders < len(codes)])[:, None] + np.arange(2)
        lookup = scanner.channel.partition.lookup(texts.vocabulary, scanner.channel.alphabet)
        direction: Any = (len(codes) - 1, -1) if texts.minus else (0, 1)
        text = Stretch(
            codes, lookup, *direction, np.append(borders, len(codes) + 1), seeds, len(self.earlier)
        )  # type: ignore[call-arg]
        found = np.empty((len(codes), 2), np.uint64)  # of which only what is written takes memory
        found = found[
            : scan(
                scanner.ring,
                scanner.program,
                scanner.opening,
                scanner.bound,
                text,
                self.column,
                found,
            )
        ]

        def starts_of(values: Array) -> Array:
            numbers = (values & mask).astype(np.int64)
            starts = numbers + (begin - len(self.earlier))
            carried = numbers < len(self.earlier)
            starts[carried] = self.earlier[numbers[carried]]
            return starts

        units = (found[:, 1] >> np.uint64(START_BITS)).astype(float)
        costs = units * float(scanner.unit.numerator) / scanner.unit.denominator
        made = Candidates(starts_of(found[:, 1]), found[:, 0].astype(np.int64) + begin, costs)
        alive = self.column < scanner.bound
        self.earlier, numbers = np.unique(starts_of(self.column[alive]), return_inverse=True)
        self.column[alive] = self.column[alive] & ~mask | numbers.astype(np.uint64)
        return made.take(np.isin(made.ends, texts.offsets)) if self.at_end else made
