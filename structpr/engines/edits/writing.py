"""Positions with their edits written out, for the engines that know only `ways`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from typing import Literal

import numpy as np

from structpr.automata.finite import Automaton
from structpr.core.costs import KINDS, Costs, Entry, Number, ShortKind
from structpr.core.limits import Budget
from structpr.core.symbols import EVERYTHING, SymbolSet
from structpr.engines.edits.model import FREE, EditModel, Mode, Pricing, Step
from structpr.engines.edits.products import Rewriter, automaton_product
from structpr.engines.setup import Setup
from structpr.grammar.expressions import Terminal
from structpr.grammar.positions import Position, Way


@dataclass(frozen=True, slots=True)
class Slot(Terminal):
    """A place whose ways depend on the mode: a position, an extra symbol, or a part's edge."""

    role: Literal["position", "extra", "edge"] = "position"
    pricing: Pricing = ()


EDGE = Slot(EVERYTHING, role="edge")


class Writing:
    """It numbers the prices that occur, and gives them as a table of its own."""

    def __init__(self, models: Callable[[Pricing], EditModel]) -> None:
        self.models = models
        self.options = cache(self._options)
        self._numbers: dict[tuple[ShortKind, Number], int] = {}

    def costs(self) -> Costs:
        """A table that allows no edit itself, but has an entry of no symbols for each price."""
        entries = []
        for kind, price in self._numbers:
            ideal = None if kind == "extra" else SymbolSet()
            observed = None if kind == "missing" else SymbolSet()
            entries.append(Entry(kind, price, ideal, observed))
        return Costs.of([*entries, *(Entry(kind, math.inf) for kind in KINDS)])

    def number(self, kind: ShortKind, price: Number) -> int:
        return self._numbers.setdefault((kind, price), len(self._numbers))

    def terminal(self, symbols: SymbolSet, ways: Sequence[Way]) -> Terminal:
        return Terminal(symbols, ways=tuple(map(self._numbered, ways)))

    def _numbered(self, way: Way) -> Way:
        """A swap or a rewrite is weighed once, and as a substitution: it opens no gap."""
        if way.kind == "match" or way.piece == "more":
            return way
        return way._replace(entry=self.number("substitute" if way.piece else way.kind, way.price))

    def rewriter(self, looks: bool) -> Rewriter[Mode]:
        return Rewriter(FREE, partial(self.options, looks), lambda mode: not mode.is_open)

    def _options(
        self, looks: bool, slot: Position, mode: Mode
    ) -> list[tuple[Sequence[Terminal], Mode]]:
        if not isinstance(slot, Slot):  # It lies within a part that is written out already.
            assert isinstance(slot, Terminal)
            return [([slot], mode)]
        if slot.role == "edge":
            return [] if mode.is_open else [([], FREE)]
        model = self.models(slot.pricing)
        is_extra = slot.role == "extra"
        steps = model.extras(mode) if is_extra else model.passing(slot.symbols, mode, looks)
        return list(self._rows(slot.symbols, steps))

    def _rows(
        self, symbols: SymbolSet, steps: Sequence[Step]
    ) -> Iterator[tuple[Sequence[Terminal], Mode]]:
        """Short ways to one mode share a terminal. What a step owes follows it at once."""
        short: dict[Mode, list[Way]] = {}
        for way, mode in steps:
            if not way.piece:
                short.setdefault(mode, []).append(way)
        yield from (([self.terminal(symbols, ways)], mode) for mode, ways in short.items())
        for way, mode in (step for step in steps if step.way.piece):
            row = [self.terminal(symbols, [way])]
            while owed := mode.owed:
                way, mode = owed
                row.append(self.terminal(EVERYTHING, [way]))
            yield row, mode


class AutomatonWriting(Writing):
    """For one table of costs. Its `setup` suits every automaton that it writes out."""

    def __init__(self, setup: Setup) -> None:
        self.model = EditModel(setup.costs, setup.reading)
        super().__init__(lambda _: self.model)
        for kind in KINDS:
            for price in sorted(setup.costs.charges(kind) - {math.inf}):
                self.number(kind, price)
        self.setup = replace(setup, costs=self.costs())

    @staticmethod
    @lru_cache(maxsize=8)
    def of(setup: Setup) -> AutomatonWriting:
        return AutomatonWriting(setup)

    def automaton(self, given: Automaton) -> Automaton:
        """With a loop for extra symbols at each state."""
        states = np.arange(given.n_states)
        slots = [*map(Slot, given.labels), Slot(EVERYTHING, role="extra")]
        looped = replace(
            given.unweighted(),
            source=np.append(given.source, states),
            target=np.append(given.target, states),
            label=np.append(given.label, np.full(len(states), len(given.labels))),
            labels=[slot.symbols for slot in slots],
            positions=slots,
        )
        budget = Budget("expansion", "the class with its edits written out", share=2)
        return automaton_product(looped, self.rewriter(looks=False), budget)
