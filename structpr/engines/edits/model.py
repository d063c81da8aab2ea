"""The edits that a table of costs allows, as a small weighted transducer.

A *step* passes one position of a class, or reads one symbol between positions. Its `Way` says what
it reads, writes and costs. A `Mode` is a state of the transducer: all that the steps so far mean
for the next ones. Without long edits there is one mode.

A long edit is paid for at its first step. A rewrite pairs its symbols from the left. A swap either
*looks*: each of its two steps reads its own symbol and tests the neighbour, which takes one mode
for any alphabet. Or, where an automaton cannot look ahead, it passes the first position unread, and
its mode remembers what is then owed.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from structpr.classes.definitions import ClassDefinition
from structpr.core.costs import Costs, Kind, Number, Row, ShortKind
from structpr.core.partition import Partition
from structpr.core.symbols import SymbolSet
from structpr.engines.cost_table import CostTable, named_sets, pair_prices
from structpr.engines.reading import Reading
from structpr.grammar.positions import Position, Way

if TYPE_CHECKING:
    from structpr.engines.compiled import Compiled

# The names of the parts around a place that have costs, the innermost last.
Pricing: TypeAlias = tuple[str, ...]


class Mode(NamedTuple):
    edit: Kind | None = None  # the run or the edit that is under way
    ideals: Row = ()  # what it has yet to find at the next positions
    observed: Row = ()  # what it has yet to read

    @property
    def is_open(self) -> bool:
        """Whether an edit is unfinished, so that neither a string nor a part can end here."""
        return bool(self.ideals or self.observed)

    @property
    def owed(self) -> Step | None:
        """The step that must come next, if the edit has only symbols left to read."""
        if self.ideals or not self.observed:
            return None
        return Step(Way("extra", self.observed[0], piece="more"), self.rest)

    @property
    def rest(self) -> Mode:
        """The mode after one more symbol of each side."""
        rest = Mode(self.edit, self.ideals[1:], self.observed[1:])
        return rest if rest.is_open else FREE


FREE = Mode()


class Step(NamedTuple):
    way: Way
    mode: Mode = FREE  # that it leads to


def within(pricing: Pricing, part: ClassDefinition) -> Pricing:
    """Costs that are laid over others hide their own earlier copy, so there are finitely many."""
    if part.costs is None:
        return pricing
    return (*(name for name in pricing if name != part.name), part.name)


class EditModel:
    """Steps come in the order of preference. The short ones at a position exclude each other."""

    def __init__(self, costs: Costs, reading: Reading) -> None:
        self.costs = costs
        self.reading = reading
        self.passing = cache(self._passing)
        self.extras = cache(self._extras)
        self._short = cache(self._short_ways)
        self._table = cache(lambda symbols: CostTable(costs, [Position(symbols)], reading))
        self._exact = {float(value): value for value in costs.values}
        # No entry tells two observed symbols of one group apart.
        self._groups = Partition(named_sets(costs.entries)).atoms

    def _passing(self, symbols: SymbolSet, mode: Mode, looks: bool) -> tuple[Step, ...]:
        """The steps at a position whose set is not empty."""
        if mode.ideals:
            go_on = self._swapping if mode.edit == "swap" else self._rewriting
            return tuple(go_on(symbols, mode))
        if mode.observed:
            return ()
        short = (step for way in self._short(symbols) for step in self._with_gap(way, mode))
        return *short, *self._swaps(symbols, looks), *self._rewrites(symbols)

    def _extras(self, mode: Mode) -> tuple[Step, ...]:
        """The steps that read an extra symbol."""
        if mode.is_open:
            return ()
        prices = ((x, None, self.costs.cost("extra", observed=x.example())) for x in self._groups)
        return tuple(x for way in self._ways("extra", prices) for x in self._with_gap(way, mode))

    def _with_gap(self, way: Way, mode: Mode) -> Iterator[Step]:
        gap = self.costs.gap
        if not gap or way.kind in ("match", "substitute"):
            yield Step(way)
        elif mode.edit == way.kind:
            yield Step(way, mode)
        elif gap < math.inf:
            yield Step(way._replace(price=way.price + gap), Mode(way.kind))

    def _short_ways(self, symbols: SymbolSet) -> tuple[Way, ...]:
        ranked = partial(self._table(symbols).ranked, 0)
        matching = self.reading.matching(Position(symbols))
        wrong = self._ways("substitute", ((x, *next(ranked(x.example()))) for x in self._groups))
        others = (way._replace(observed=way.observed - matching) for way in wrong)
        return (
            Way("match", matching),
            *(way for way in others if way.observed),
            *self._ways("missing", [(SymbolSet(), *next(ranked(None)))]),
        )

    def _ways(
        self, kind: ShortKind, edits: Iterable[tuple[SymbolSet, SymbolSet | None, float]]
    ) -> tuple[Way, ...]:
        """From what is observed, the cheapest ideal symbols, and the price."""
        alike: dict[Way, list[SymbolSet]] = {}
        for observed, ideals, price in edits:
            if price < math.inf:
                way = Way(kind, SymbolSet(), price=self._exact[price])
                if ideals is not None:
                    way = way._replace(ideal=ideals.example(), unsure=ideals.size > 1)
                alike.setdefault(way, []).append(observed)
        return tuple(way._replace(observed=SymbolSet.union(sets)) for way, sets in alike.items())

    @cached_property
    def swaps(self) -> Sequence[tuple[SymbolSet, SymbolSet, Number]]:
        """The first and the second symbols of the ideal pairs that have one price."""
        partition, prices = pair_prices(self.costs, "swap", self.costs.default("swap"), 1)
        atoms = partition.atoms
        firsts: dict[tuple[SymbolSet, Number], list[SymbolSet]] = {}
        for first, row in zip(atoms, prices, strict=True):
            for price in np.unique(row[row < np.inf]).tolist():
                seconds = SymbolSet.union(atoms[at] for at in np.flatnonzero(row == price))
                firsts.setdefault((seconds, self._exact[price]), []).append(first)
        return [(SymbolSet.union(sets), *key) for key, sets in firsts.items()]

    def _swaps(self, symbols: SymbolSet, looks: bool) -> Iterator[Step]:
        for firsts, seconds, price in self.swaps:
            if own := self.reading.matching(Position(symbols)) & firsts:
                way = Way("substitute", own, _spelling(symbols), price, piece="swap", shift=1)
                if looks:
                    yield Step(way, Mode("swap", (seconds,)))
                else:
                    unread = way._replace(kind="missing", observed=SymbolSet())
                    yield Step(unread, Mode("swap", (seconds,), (own,)))

    def _swapping(self, symbols: SymbolSet, mode: Mode) -> Iterator[Step]:
        if own := self.reading.matching(Position(symbols)) & mode.ideals[0]:
            way = Way("substitute", own, _spelling(symbols), piece="more")
            if mode.observed:
                yield Step(way, mode._replace(ideals=()))
            else:
                yield Step(way._replace(shift=-1))

    def _rewrites(self, symbols: SymbolSet) -> Iterator[Step]:
        for (ideal, observed), price in self.costs.rewrites.items():
            if ideal[0] in symbols:
                rows = (tuple(map(SymbolSet.of, word)) for word in (ideal, observed))
                ((way, mode),) = self._rewriting(symbols, Mode("rewrite", *rows))
                yield Step(way._replace(price=price, piece="substitute"), mode)

    def _rewriting(self, symbols: SymbolSet, mode: Mode) -> Iterator[Step]:
        if mode.ideals[0] & symbols:
            ideal = self.reading.alphabet.spelt(mode.ideals[0], symbols).example()
            way = Way("missing", SymbolSet(), ideal, piece="more")
            if mode.observed:
                way = way._replace(kind="substitute", observed=mode.observed[0])
            yield Step(way, mode.rest)

    def ranked(
        self, symbols: SymbolSet, observed: str | None
    ) -> Iterator[tuple[SymbolSet, Number]]:
        """A set's members by their finite price to be observed as a symbol, or as none."""
        for members, price in self._table(symbols).ranked(0, observed):
            if price < math.inf:
                yield members, self._exact[price]


def _spelling(symbols: SymbolSet) -> str | None:
    """That of a literal. What a set matches stays as it is observed."""
    return symbols.example() if symbols.size == 1 else None


class EditModels(dict[Pricing, EditModel]):
    """Those of one class and its parts, each made when it is first wanted."""

    def __init__(self, compiled: Compiled) -> None:
        self.compiled = compiled

    def __missing__(self, pricing: Pricing) -> EditModel:
        setup = self.compiled.setup
        costs = setup.costs
        for name in pricing:
            own = self.compiled.file.by_name[name].costs or Costs()
            costs = own.observed_in(self.compiled.alphabet).over(costs)
        self[pricing] = EditModel(costs, setup.reading)
        return self[pricing]
