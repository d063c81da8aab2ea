"""What it weighs to observe each symbol where a grammar has a position, or to observe none.

Exact matching, edit costs and noise differ only here: every engine reads a `Channel`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, Floats, offsets_of, ragged_range
from structpr.core.batch import Batch
from structpr.core.partition import Partition
from structpr.core.semirings import Semiring
from structpr.core.symbols import SymbolSet
from structpr.engines.reading import Reading
from structpr.grammar.positions import Position

# A value for every atom: a default, and runs (first atom, last atom, value) that override it in
# turn.
ChannelRow: TypeAlias = tuple[float, list[tuple[int, int, float]]]

# The row of position p is p + 2, after those that read nothing and an extra symbol.
POSITION_ROWS = 2


@dataclass(frozen=True)
class Channel:
    """The rows of `kernels/finite/program.py`, for a list of positions."""

    semiring: Semiring
    partition: Partition
    alphabet: Alphabet
    defaults: Floats  # of each row
    first_run: Array
    runs: Floats  # first atom, last atom, value
    missing: Floats  # of each position
    ending: float  # the weight of there being no more extra symbols after the last
    # Of each position, if any has one: how far from its own symbol lies the one that it weighs.
    # Only the parsers can follow these.
    shifts: Array | None = None

    def lookup(self, batch: Batch) -> Array:
        return self.partition.lookup(batch.vocabulary, self.alphabet)

    def values(self, row: int) -> Floats:
        """One row, atom by atom."""
        values = np.full(self.partition.size, self.defaults[row])
        for low, high, value in self.runs[self.first_run[row] : self.first_run[row + 1]].tolist():
            values[int(low) : int(high) + 1] = value
        return values

    def support(self, row: int) -> tuple[Array, Floats]:
        """The atoms at which a row is not zero, and its values there."""
        runs = self.runs[self.first_run[row] : self.first_run[row + 1]].tolist()
        if self.defaults[row] == self.semiring.zero and len(runs) == 1:
            ((low, high, value),) = runs
            return np.arange(int(low), int(high) + 1), np.full(int(high - low) + 1, value)
        values = self.values(row)
        atoms = np.flatnonzero(values != self.semiring.zero)
        return atoms, values[atoms]

    @property
    def leaf_rows(self) -> list[int]:
        """The rows of a plain grammar's leaves: its positions, and then the extra symbol."""
        return [*range(POSITION_ROWS, len(self.defaults)), POSITION_ROWS - 1]

    @property
    def has_extras(self) -> bool:
        return len(self.support(POSITION_ROWS - 1)[0]) > 0

    def mapped(self, change: Callable[[Floats], Floats]) -> Channel:
        """With `change` applied to all weights of reading and missing."""
        runs = np.column_stack([self.runs[:, :2], change(self.runs[:, 2])])
        return replace(
            self, defaults=change(self.defaults), runs=runs, missing=change(self.missing)
        )

    def with_rows(self, rows: Sequence[ChannelRow]) -> Channel:
        """With more rows after its own, which belong to no position."""
        more = channel_of(self.semiring, self.partition, self.alphabet, list(rows), [])
        return replace(
            self,
            defaults=np.append(self.defaults, more.defaults[1:]),
            first_run=np.append(self.first_run, more.first_run[2:] + len(self.runs)),
            runs=np.vstack([self.runs, more.runs]),
        )

    def tables(self, ring: Any, rows: Array, factors: Floats) -> tuple[Array, Array]:
        """The kernels' `rows` and `runs`: the given rows, each times its factor."""
        from structpr.kernels.finite.program import records

        counts = np.diff(self.first_run)[rows]
        runs = self.runs[ragged_range(self.first_run[rows], counts)]
        first = offsets_of(counts)
        times = self.semiring.array_times
        defaults = in_ring(times(self.defaults[rows], factors), ring)
        values = in_ring(times(runs[:, 2], np.repeat(factors, counts)), ring)
        return (
            records("rows", ring.dtype, run=first[:-1], end=first[1:], weight=defaults),
            records("runs", ring.dtype, low=runs[:, 0], high=runs[:, 1], weight=values),
        )


def in_ring(weights: Floats | list[Any], ring: Any) -> Array:
    """Weights as a kernel's ring holds them. Narrow integers saturate. Counts may be any size."""
    if ring.name == "modular":
        return np.array(
            [0 if x == math.inf else int(x) % ring.modulus for x in weights], ring.dtype
        )
    if ring.name == "log" and isinstance(weights, list):
        return np.array(
            [
                float(x.ln()) if isinstance(x, Decimal) else math.log(x) if x else -math.inf
                for x in weights
            ],
            float,
        )
    values = np.asarray(weights, float)
    if ring.name == "log":
        with np.errstate(divide="ignore"):
            values = np.log(values)
    if ring.dtype.kind == "u":
        most = np.iinfo(ring.dtype).max
        return np.where(values < most, np.where(values < most, values, 0).astype(ring.dtype), most)
    return values.astype(ring.dtype)


def channel_of(
    semiring: Semiring,
    partition: Partition,
    alphabet: Alphabet,
    rows: list[ChannelRow],
    missing: Iterable[float],
    ending: float | None = None,
) -> Channel:
    """`rows` are that of extra symbols and those of the positions."""
    rows = [(semiring.zero, []), *rows]
    return Channel(
        semiring,
        partition,
        alphabet,
        np.array([default for default, _ in rows], float),
        offsets_of(np.array([len(runs) for _, runs in rows])),
        np.array([run for _, runs in rows for run in runs], float).reshape(-1, 3),
        np.fromiter(missing, float),
        semiring.one if ending is None else ending,
    )


def runs_of(atoms: list[int], value: float) -> list[tuple[int, int, float]]:
    runs: list[tuple[int, int, float]] = []
    for atom in atoms:
        low = runs.pop()[0] if runs and runs[-1][1] == atom - 1 else atom
        runs.append((low, atom, value))
    return runs


def compressed(values: Floats) -> ChannelRow:
    begins = np.flatnonzero(values[1:] != values[:-1]) + 1
    lows = [0, *begins.tolist()]
    highs = [*(begins - 1).tolist(), len(values) - 1]
    levels = values[lows].tolist()
    default = max(dict.fromkeys(levels), key=levels.count) if len(levels) < 64 else levels[0]
    return default, [run for run in zip(lows, highs, levels, strict=True) if run[2] != default]


def exact_channel(
    positions: Sequence[Position],
    reading: Reading,
    semiring: Semiring,
    weights: Sequence[float] | None = None,
) -> Channel:
    """No edits. Whatever meets a position has the position's weight, by default one."""
    matching = list(map(reading.matching, positions))
    return channel_of_sets(matching, reading.alphabet, semiring, weights)


def channel_of_sets(
    sets: Sequence[SymbolSet],
    alphabet: Alphabet,
    semiring: Semiring,
    weights: Sequence[float] | None,
) -> Channel:
    partition = Partition(sets)
    weighted = zip(sets, weights or [semiring.one] * len(sets), strict=True)
    rows = [(semiring.zero, runs_of(partition.atoms_of(each), weight)) for each, weight in weighted]
    nothing = [semiring.zero] * len(sets)
    return channel_of(semiring, partition, alphabet, [(semiring.zero, []), *rows], nothing)
