"""What each way through a terminal weighs, under each decision rule."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from structpr.core.costs import Costs, Entry, Kind, Number
from structpr.core.decisions import TOLERANCE
from structpr.core.symbols import SymbolSet
from structpr.engines.parts.pricing import Pricers, Pricing
from structpr.engines.probabilities import NoiseTable
from structpr.grammar.positions import Position, Way

if TYPE_CHECKING:
    from structpr.engines.compiled import Compiled

# Prices that share no unit are rounded to so many parts of the greatest. Sums of them stay exact.
_FINEST = 2**36
# What the rounding of a sum of such prices may come to.
_ROUNDING = 2**12


class Tariff(ABC):
    """Prices are counted in whole units. The ways of one terminal need not exclude each other."""

    unit: Number = Fraction(1)
    margin = 0  # the units by which a sum may exceed a limit that it meets
    weighs_choices = False
    keeps_limits = False  # of parts
    free_edits = False  # whether a way with an edit can cost as little as one without
    cheapest = 1  # of the edits that are neither free nor forbidden, in units
    dearest = 0

    def __init__(self, compiled: Compiled) -> None:
        self.compiled = compiled
        self.units = cache(self._units)

    @abstractmethod
    def ways(self, symbols: SymbolSet, pricing: Pricing) -> tuple[Way, ...]: ...

    def extras(self, pricing: Pricing) -> tuple[Way, ...]:
        return ()

    def costs(self, pricing: Pricing) -> Costs:
        """The table under which the entries of a list are looked up."""
        return Costs(math.inf, math.inf, math.inf)

    def _units(self, price: Number) -> int:
        return round(price / self.unit)

    def within(self, limit: Number) -> float:
        """The most units that a limit allows."""
        return (
            math.inf
            if limit == math.inf
            else math.floor(limit / self.unit * (1 + TOLERANCE)) + self.margin
        )


class Matching(Tariff):
    """No edits."""

    def ways(self, symbols: SymbolSet, pricing: Pricing) -> tuple[Way, ...]:
        return (Way("match", self.compiled.setup.reading.matching(Position(symbols))),)


class Editing(Tariff):
    """The costs of the class and of its parts."""

    keeps_limits = True

    def __init__(self, compiled: Compiled) -> None:
        super().__init__(compiled)
        self.pricers = compiled.derived(Pricers)
        tables = compiled.setup.costs, *(each.costs for each in compiled.pricing_parts)
        values = {entry.value for table in tables if table for entry in table.entries}
        values |= compiled.setup.costs.values
        positive = sorted(value for value in values if 0 < value < math.inf) or [Fraction(1)]
        named = (Entry("extra", value, None, SymbolSet()) for value in positive)
        unit = Costs.of([*named, *compiled.setup.costs.entries]).unit
        self.unit = unit or positive[-1] / _FINEST
        self.margin = 0 if unit else _ROUNDING
        self.free_edits = 0 in values
        self.dearest = self.units(positive[-1])
        self.cheapest = self.units(positive[0])

    def ways(self, symbols: SymbolSet, pricing: Pricing) -> tuple[Way, ...]:
        *edits, match = self.pricers[pricing].ways(symbols)
        missing = (way for way in edits if way.kind == "missing")
        wrong = (way for way in edits if way.kind == "substitute")
        others = (way._replace(observed=way.observed - match.observed) for way in wrong)
        return match, *(way for way in others if way.observed), *missing

    def extras(self, pricing: Pricing) -> tuple[Way, ...]:
        return self.pricers[pricing].extras

    def costs(self, pricing: Pricing) -> Costs:
        return self.pricers[pricing].costs


class Chance(Tariff):
    """The price of a way is minus the logarithm of its probability, through any `noise`."""

    unit = 64 / _FINEST
    weighs_choices = True

    def __init__(self, compiled: Compiled) -> None:
        super().__init__(compiled)
        self.alphabet = alphabet = compiled.alphabet
        noise = compiled.setup.noise
        sets = list(dict.fromkeys(compiled.skeleton.terminal_sets()))
        self.table = None if noise is None else NoiseTable(noise, sets, alphabet)
        self.free_edits = noise is not None

    def ways(self, symbols: SymbolSet, pricing: Pricing) -> tuple[Way, ...]:
        alphabet = self.alphabet
        share = (self.table.no_extra if self.table else 1) / symbols.size
        codes = SymbolSet.listing(code for code, meant in alphabet.codes.items() if meant & symbols)
        if self.table is None:
            return (Way("match", alphabet.with_rare(symbols) | codes, None, -math.log(share)),)
        table = self.table
        atoms = table.partition.atoms
        own = np.array(table.partition.atoms_of(symbols))
        kept = (table.kept[own] * share).tolist()
        matches = [*zip((atoms[atom] for atom in own), kept, strict=True), (codes, max(kept))]
        ways = [Way("match", seen, None, _price(rate)) for seen, rate in matches if seen]
        for atom, observed in enumerate(atoms):
            rates = table.substitute[table.group[own], table.group[atom]]
            rates[(own == atom) & (table.sizes[own] < 2)] = 0
            ways += self._likeliest("substitute", observed - codes, symbols, rates * share)
        ways += self._likeliest("missing", SymbolSet(), symbols, table.missing[own] * share)
        return tuple(way for way in ways if way.price < math.inf)

    def _likeliest(
        self, kind: Kind, observed: SymbolSet, terminal: SymbolSet, rates: np.ndarray
    ) -> Iterator[Way]:
        """`rates` are those of the terminal's atoms."""
        assert self.table is not None
        partition = self.table.partition
        atoms = np.array(partition.atoms_of(terminal))[rates == rates.max()]
        ideals = SymbolSet.union(partition.atoms[atom] for atom in atoms)
        price = _price(float(rates.max()))
        yield Way(kind, observed, ideals.example(), price, unsure=ideals.size > 1)

    def extras(self, pricing: Pricing) -> tuple[Way, ...]:
        if self.table is None:
            return ()
        rates = zip(self.table.partition.atoms, self.table.extra.tolist(), strict=True)
        return tuple(Way("extra", seen, None, _price(rate)) for seen, rate in rates if rate > 0)


def _price(probability: float) -> float:
    return max(0.0, -math.log(probability)) if probability > 0 else math.inf
