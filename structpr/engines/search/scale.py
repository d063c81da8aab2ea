"""Costs as whole numbers that rank alignments: cheaper first, and then with fewer gaps."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.costs import KINDS, Costs, Entry
from structpr.core.decisions import TOLERANCE
from structpr.core.errors import InputError
from structpr.engines.channel import Channel
from structpr.engines.cost_table import CostTable
from structpr.engines.reading import Reading
from structpr.grammar.positions import Position

# Costs without a common unit are cut off at this many digits of the limit, or fewer if need be.
_DIGITS = 12
# The cheapest edit must then still be this many units.
_LEAST_UNITS = 1000


@dataclass(frozen=True)
class Scale:
    """An alignment weighs `units × per_unit + gaps`. A gap is a missing or an extra symbol."""

    unit: Fraction
    per_unit: int  # more than the gaps of any match
    bound: int  # the least weight beyond the limit
    costs: Costs  # the weight of each edit, and `inf` for one that alone passes the limit

    @staticmethod
    def of(costs: Costs, limit: float, most_read: int, most_missing: int, capacity: int) -> Scale:
        """For alignments of a bounded size, with a bound that is no more than the capacity."""
        allowed = Fraction(limit) * Fraction(1 + TOLERANCE)
        paid = [Fraction(value) for value in costs.values if 0 < value <= allowed]
        allowed = min(allowed, max(paid, default=Fraction(0)) * (most_read + most_missing))
        extra = edits_within(costs.least("extra"), float(allowed))
        missing = edits_within(costs.least("missing"), float(allowed))
        gaps = min(extra, most_read) + min(missing, most_missing)
        per_unit = int(min(gaps, max(extra, missing))) + 1
        unit = _unit(paid, allowed, capacity // per_unit - 1)

        def weighed(entry: Entry) -> Entry:
            if entry.value > allowed:
                return replace(entry, value=math.inf)
            gap = 0 if entry.kind == "substitute" else 1
            return replace(entry, value=Fraction(entry.value // unit * per_unit + gap))

        entries = [entry for entry in costs.entries if entry.kind in KINDS]
        entries += (Entry(kind, costs.default(kind)) for kind in KINDS)
        bound = (allowed // unit + 1) * per_unit
        return Scale(unit, per_unit, bound, Costs.of(map(weighed, entries)))

    def channel(self, positions: Sequence[Position], reading: Reading) -> Channel:
        table = CostTable(self.costs, positions, reading)
        return table.channel().mapped(table.cost)

    def split(self, weights: Array) -> tuple[Floats, Array]:
        """The costs and the gaps of some weights."""
        units, gaps = np.divmod(weights.astype(np.int64), self.per_unit)
        return units * float(self.unit.numerator) / float(self.unit.denominator), gaps


def edits_within(cost: float, limit: float) -> float:
    """A bound on how many edits of a cost a limit allows."""
    return float(np.floor(limit / cost * (1 + 2 * TOLERANCE))) if cost else math.inf


def _unit(paid: list[Fraction], allowed: Fraction, most_units: int) -> Fraction:
    if not paid:
        return Fraction(1)
    denominator = math.lcm(*(value.denominator for value in paid))
    unit = Fraction(math.gcd(*(int(value * denominator) for value in paid)), denominator)
    if allowed // unit <= most_units:
        return unit
    unit = Fraction(10) ** (math.floor(math.log10(allowed)) + 1 - _DIGITS)
    while allowed // unit > max(0, most_units):
        unit *= 10
    if min(paid) < _LEAST_UNITS * unit:
        raise InputError(
            "the maximum distance allows too many of the cheapest edit, which costs "
            f"{float(min(paid)):g}, for a search to count them; lower the maximum distance"
        )
    return unit
