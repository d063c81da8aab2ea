"""The ways to pass a position, under the costs of the parts around it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, TypeAlias

from structpr.classes.definitions import ClassDefinition
from structpr.core.costs import Costs, Kind, Number
from structpr.core.partition import Partition
from structpr.core.symbols import SymbolSet
from structpr.engines.cost_table import CostTable, named_sets
from structpr.engines.reading import Reading
from structpr.grammar.positions import Position, Way

if TYPE_CHECKING:
    from structpr.engines.compiled import Compiled

# The names of the parts around a place that have costs, the innermost last.
Pricing: TypeAlias = tuple[str, ...]


def within(pricing: Pricing, part: ClassDefinition) -> Pricing:
    """Costs that are laid over others hide their own earlier copy, so there are finitely many."""
    if part.costs is None:
        return pricing
    return (*(name for name in pricing if name != part.name), part.name)


class Pricer:
    """For one table of costs."""

    def __init__(self, costs: Costs, reading: Reading) -> None:
        self.costs = costs
        self.reading = reading
        self._table = cache(lambda symbols: CostTable(costs, [Position(symbols)], reading))
        self._exact = {float(value): value for value in costs.values}
        # No entry tells two observed symbols of one group apart.
        self._groups = Partition(named_sets(costs.entries)).atoms
        self._known: dict[SymbolSet, tuple[Way, ...]] = {}

    @cached_property
    def extras(self) -> tuple[Way, ...]:
        prices = ((x, self.costs.cost("extra", observed=x.example())) for x in self._groups)
        return self._ways("extra", [(group, None, price) for group, price in prices])

    def ways(self, symbols: SymbolSet) -> tuple[Way, ...]:
        """Those of a set that is not empty. The match comes last, and overrides the others."""
        if symbols not in self._known:
            ranked = partial(self._table(symbols).ranked, 0)
            wrong = [(each, *next(ranked(each.example()))) for each in self._groups]
            self._known[symbols] = (
                *self._ways("missing", [(SymbolSet(), *next(ranked(None)))]),
                *self._ways("substitute", wrong),
                Way("match", self.reading.matching(Position(symbols))),
            )
        return self._known[symbols]

    def ranked(
        self, symbols: SymbolSet, observed: str | None
    ) -> Iterator[tuple[SymbolSet, Number]]:
        """A set's members by their finite price to be observed as a symbol, or as none."""
        for members, price in self._table(symbols).ranked(0, observed):
            if price < math.inf:
                yield members, self._exact[price]

    def _ways(
        self, kind: Kind, edits: Iterable[tuple[SymbolSet, SymbolSet | None, float]]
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


class Pricers(dict[Pricing, Pricer]):
    """Those of one class, each made when it is first wanted."""

    def __init__(self, compiled: Compiled) -> None:
        self.compiled = compiled

    def __missing__(self, pricing: Pricing) -> Pricer:
        setup = self.compiled.setup
        costs = setup.costs
        for name in pricing:
            own = self.compiled.file.by_name[name].costs or Costs()
            costs = own.observed_in(self.compiled.alphabet).over(costs)
        self[pricing] = Pricer(costs, setup.reading)
        return self[pricing]
