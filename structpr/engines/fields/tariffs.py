"""What each way through a terminal weighs, under each decision rule."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from structpr.core.costs import Costs, Entry, Number, ShortKind
from structpr.core.decisions import TOLERANCE
from structpr.core.symbols import SymbolSet
from structpr.engines.edits.model import EditModel, EditModels, Mode, Pricing, Step
from structpr.engines.probabilities import NoiseTable
from structpr.grammar.positions import Position, Way

if TYPE_CHECKING:
    from structpr.engines.compiled import Compiled

# Prices that share no unit are rounded to so many parts of the greatest. Sums of them stay exact.
_FINEST = 2**36
# What the rounding of a sum of such prices may come to.
_ROUNDING = 2**12


class Tariff:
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

    def model(self, pricing: Pricing) -> EditModel:
        """The edits at a place, under which the entries of a list are looked up too."""
        return self._no_edits

    @cached_property
    def _no_edits(self) -> EditModel:
        return EditModel(Costs(math.inf, math.inf, math.inf), self.compiled.setup.reading)

    def passing(
        self, symbols: SymbolSet, pricing: Pricing, mode: Mode, looks: bool
    ) -> Sequence[Step]:
        return self.model(pricing).passing(symbols, mode, looks)

    def extras(self, pricing: Pricing, mode: Mode) -> Sequence[Step]:
        return self.model(pricing).extras(mode)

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

    def passing(
        self, symbols: SymbolSet, pricing: Pricing, mode: Mode, looks: bool
    ) -> Sequence[Step]:
        return [Step(Way("match", self.compiled.setup.reading.matching(Position(symbols))))]


class Editing(Tariff):
    """The costs of the class and of its parts."""

    keeps_limits = True

    def __init__(self, compiled: Compiled) -> None:
        super().__init__(compiled)
        self.models = compiled.derived(EditModels)
        tables = compiled.setup.costs, *(each.costs for each in compiled.pricing_parts)
        entries = (entry for table in tables if table for entry in table.entries)
        values = {entry.value for entry in entries if entry.value or entry.kind != "gap"}
        values |= compiled.setup.costs.values
        positive = sorted(value for value in values if 0 < value < math.inf) or [Fraction(1)]
        named = (Entry("extra", value, None, SymbolSet()) for value in positive)
        unit = Costs.of([*named, *compiled.setup.costs.entries]).unit
        self.unit = unit or positive[-1] / _FINEST
        self.margin = 0 if unit else _ROUNDING
        self.free_edits = 0 in values
        self.dearest = self.units(positive[-1])
        self.cheapest = self.units(positive[0])

    def model(self, pricing: Pricing) -> EditModel:
        return self.models[pricing]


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

    def passing(
        self, symbols: SymbolSet, pricing: Pricing, mode: Mode, looks: bool
    ) -> Sequence[Step]:
        return list(map(Step, self._ways(symbols)))

    def _ways(self, symbols: SymbolSet) -> tuple[Way, ...]:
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
        self, kind: ShortKind, observed: SymbolSet, terminal: SymbolSet, rates: np.ndarray
    ) -> Iterator[Way]:
        """`rates` are those of the terminal's atoms."""
        assert self.table is not None
        partition = self.table.partition
        atoms = np.array(partition.atoms_of(terminal))[rates == rates.max()]
        ideals = SymbolSet.union(partition.atoms[atom] for atom in atoms)
        price = _price(float(rates.max()))
        yield Way(kind, observed, ideals.example(), price, unsure=ideals.size > 1)

    def extras(self, pricing: Pricing, mode: Mode) -> Sequence[Step]:
        if self.table is None:
            return ()
        rates = zip(self.table.partition.atoms, self.table.extra.tolist(), strict=True)
        return [Step(Way("extra", seen, None, _price(rate))) for seen, rate in rates if rate > 0]


def _price(probability: float) -> float:
    return max(0.0, -math.log(probability)) if probability > 0 else math.inf
