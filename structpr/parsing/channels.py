"""What it weighs to observe each symbol where a grammar has a terminal, or to observe none.

Exact matching, edit costs and noise differ only here: every engine reads a `Channel`.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, Floats, offsets_of, ragged_range
from structpr.core.batch import Batch
from structpr.core.costs import Costs, Entry, Kind, Number
from structpr.core.limits import check_limit
from structpr.core.partition import Partition
from structpr.core.semirings import MIN_PLUS, SUM_PRODUCT, Semiring
from structpr.core.symbols import SymbolSet

# A value for every atom: a default, and runs (first atom, last atom, value) that override it in
# turn.
Row: TypeAlias = tuple[float, list[tuple[int, int, float]]]

LABEL_ROWS = 2  # the row of label l is l + 2, after those that read nothing and an extra symbol


@dataclass(frozen=True)
class Channel:
    """The rows of `kernels/program.py`, for a list of labels."""

    semiring: Semiring
    partition: Partition
    alphabet: Alphabet
    defaults: Floats  # of each row
    first_run: Array
    runs: Floats  # first atom, last atom, value
    missing: Floats  # of each label
    ending: float  # the weight of there being no more extra symbols after the last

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
        """The rows of a plain grammar's leaves: its labels, and then the extra symbol."""
        return [*range(LABEL_ROWS, len(self.defaults)), LABEL_ROWS - 1]

    @property
    def has_extras(self) -> bool:
        return len(self.support(LABEL_ROWS - 1)[0]) > 0

    def mapped(self, change: Callable[[Floats], Floats]) -> Channel:
        """With `change` applied to all weights of reading and missing."""
        runs = np.column_stack([self.runs[:, :2], change(self.runs[:, 2])])
        return replace(
            self, defaults=change(self.defaults), runs=runs, missing=change(self.missing)
        )

    def tables(self, ring: Any, rows: Array, factors: Floats) -> tuple[Array, Array]:
        """The kernels' `rows` and `runs`: the given rows, each times its factor."""
        from structpr.kernels.program import records

        counts = np.diff(self.first_run)[rows]
        runs, first = self.runs[ragged_range(self.first_run[rows], counts)], offsets_of(counts)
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


def _channel(
    semiring: Semiring,
    partition: Partition,
    alphabet: Alphabet,
    rows: list[Row],
    missing: Iterable[float],
    ending: float | None = None,
) -> Channel:
    """`rows` are that of extra symbols and those of the labels."""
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


def _runs(atoms: list[int], value: float) -> list[tuple[int, int, float]]:
    runs: list[tuple[int, int, float]] = []
    for atom in atoms:
        low = runs.pop()[0] if runs and runs[-1][1] == atom - 1 else atom
        runs.append((low, atom, value))
    return runs


def _compress(values: Floats) -> Row:
    begins = np.flatnonzero(values[1:] != values[:-1]) + 1
    lows, highs = [0, *begins.tolist()], [*(begins - 1).tolist(), len(values) - 1]
    levels = values[lows].tolist()
    default = max(dict.fromkeys(levels), key=levels.count) if len(levels) < 64 else levels[0]
    return default, [run for run in zip(lows, highs, levels, strict=True) if run[2] != default]


def exact_channel(
    labels: Sequence[SymbolSet],
    alphabet: Alphabet,
    semiring: Semiring,
    weights: Iterable[float] | None = None,
) -> Channel:
    """No edits. Each symbol of a label has the label's weight, by default one."""
    matching = list(map(alphabet.matching, labels))
    partition = Partition(matching)
    weighted = zip(matching, weights or [semiring.one] * len(labels), strict=True)
    rows = [(semiring.zero, _runs(partition.atoms_of(label), each)) for label, each in weighted]
    nothing = [semiring.zero] * len(labels)
    return _channel(semiring, partition, alphabet, [(semiring.zero, []), *rows], nothing)


def _named_sets(entries: Iterable[Entry]) -> list[SymbolSet]:
    return [each for entry in entries for each in (entry.ideal, entry.observed) if each is not None]


@lru_cache(maxsize=16)
def _substitutions(table: Costs, default: Number, unit: Fraction) -> tuple[Partition, Floats]:
    """Each substitution's value, by the atoms (ideal, observed) that the entries tell apart."""
    entries = table.named("substitute")
    partition = Partition(_named_sets(entries))
    check_limit("arcs", partition.size**2, "the table of substitutions")
    matrix = np.full((partition.size, partition.size), float(default / unit))
    for entry in entries:
        sides = (partition.atoms_of(each) for each in _named_sets([entry]))
        matrix[np.ix_(*sides)] = float(entry.value / unit)
    return partition, matrix


class EditTable:
    """A `costs` or `noise` block over the atoms of some labels, counted in a unit."""

    def __init__(
        self,
        table: Costs,
        labels: Sequence[SymbolSet],
        defaults: dict[Kind, Number],
        unit: Fraction,
    ) -> None:
        self.labels, self.sets = labels, [*labels, *_named_sets(table.entries)]
        self.partition = Partition(self.sets)
        coarse, self.substitute = _substitutions(table, defaults["substitute"], unit)
        self.group = self.partition.within(coarse)  # each atom's index into `substitute`
        self.missing, self.extra = (
            self._per_atom(table.named(kind), defaults[kind], unit) for kind in ("missing", "extra")
        )

    def _per_atom(self, entries: list[Entry], default: Number, unit: Fraction) -> Floats:
        values = np.full(self.partition.size, float(default / unit))
        for entry in entries:
            values[self.partition.atoms_of(*_named_sets([entry]))] = float(entry.value / unit)
        return values


class CostTable(EditTable):
    """Edit costs. A label stands for whichever of its symbols is cheapest."""

    def __init__(self, costs: Costs, labels: Sequence[SymbolSet]) -> None:
        defaults = {kind: costs.default(kind) for kind in ("missing", "extra", "substitute")}
        self.unit = costs.unit or Fraction(1)
        super().__init__(costs, labels, defaults, self.unit)  # type: ignore[arg-type]

    def channel(self, alphabet: Alphabet, per_edit: float = 0) -> Channel:
        """`per_edit` is added to each edit, to favour the shortest among equally cheap repairs."""
        groups, missing = self.group.tolist(), (self.missing + per_edit).tolist()
        wrong: dict[frozenset[int], Row] = {}
        observed, outer = self.partition, np.arange(self.partition.size)
        if alphabet.codes:
            observed = Partition([*self.sets, *map(alphabet.matching, self.labels)])
            outer = observed.within(self.partition)
        rows, cheapest = [_compress(self.extra[outer] + per_edit)], []
        for label in self.labels:
            atoms = self.partition.atoms_of(label)
            ideals = frozenset(groups[atom] for atom in atoms)
            if ideals not in wrong:
                least = self.substitute[list(ideals)].min(axis=0, initial=np.inf)
                wrong[ideals] = _compress(least[self.group[outer]] + per_edit)
            matching = observed.atoms_of(alphabet.matching(label))
            rows.append((wrong[ideals][0], wrong[ideals][1] + _runs(matching, 0)))
            cheapest.append(min((missing[atom] for atom in atoms), default=np.inf))
        return _channel(MIN_PLUS, observed, alphabet, rows, cheapest)

    def ideal(self, label: int, observed: str | None) -> tuple[str, float]:
        """The symbol of a label that is cheapest to observe as another or to miss, and the cost."""
        atoms = self.partition.atoms_of(self.labels[label])
        if observed is None:
            units = self.missing[atoms]
        else:
            units = self.substitute[self.group[atoms], self.group[self.partition.atom_of(observed)]]
        best = (self.partition.atoms[atom] for atom in np.array(atoms)[units == units.min()])
        return SymbolSet.union(best).example(), float(self.cost(units.min()))

    def cost(self, units: Any) -> Any:
        """Units as costs, with one rounding, so that three of 0.1 are exactly the float 0.3."""
        return (
            units if self.unit == 1 else units * float(self.unit.numerator) / self.unit.denominator
        )


class NoiseTable(EditTable):
    """The rates of a `noise` block, for single symbols. A label chooses uniformly."""

    def __init__(self, noise: Costs, labels: Sequence[SymbolSet], alphabet: Alphabet) -> None:
        self.alphabet, universe = alphabet, alphabet.universe
        size = int(universe.size)
        defaults: dict[Kind, Number] = {
            "missing": noise.default("missing", 0),
            "extra": noise.default("extra", 0) / size,
            "substitute": noise.default("substitute", 0) / (size - 1) if size > 1 else 0,
        }
        super().__init__(noise, [*labels, universe], defaults, Fraction(1))
        self.labels, inside = labels, self.partition.atoms_of(universe)
        self.sizes = np.zeros(self.partition.size)  # 0 outside the alphabet
        self.sizes[inside] = [self.partition.atoms[atom].size for atom in inside]
        self.to_self = self.substitute[self.group, self.group]  # as if a symbol were another
        totals = self.substitute @ np.bincount(self.group, self.sizes, len(self.substitute))
        self.kept = 1 - self.missing - (totals[self.group] - self.to_self)
        self.no_extra = 1 - float(self.extra @ self.sizes)

    def channel(self) -> Channel:
        """A symbol outside the alphabet has the default rates, as an extra one or a substitute."""
        rows, missing = [_compress(self.extra)], []
        for label in self.labels:
            atoms = self.partition.atoms_of(label)
            sizes, factor = self.sizes[atoms], self.no_extra / max(1, label.size)
            rates = (sizes @ self.substitute[self.group[atoms]])[self.group]
            rates[atoms] = np.maximum(rates[atoms] - self.to_self[atoms], 0) + self.kept[
                atoms
            ].clip(0)
            rows.append(_compress(rates * factor))
            missing.append(float(sizes @ self.missing[atoms]) * factor)
        return _channel(SUM_PRODUCT, self.partition, self.alphabet, rows, missing, self.no_extra)


def certain_probability_channel(
    labels: Sequence[SymbolSet], alphabet: Alphabet, noise: Costs | None
) -> Channel:
    """`probability_channel` for strings without uncertain symbols. Its rows are much shorter."""
    if noise is not None:
        return NoiseTable(noise, labels, alphabet).channel()
    read = list(map(alphabet.with_rare, labels))
    partition = Partition(read)
    shares = (1 / max(1, label.size) for label in labels)
    rows = [(0.0, _runs(partition.atoms_of(x), p)) for x, p in zip(read, shares, strict=True)]
    return _channel(SUM_PRODUCT, partition, alphabet, [(0.0, []), *rows], [0.0] * len(labels))


def probability_channel(
    labels: Sequence[SymbolSet], alphabet: Alphabet, noise: Costs | None
) -> Channel:
    """P(observed | label), through the noise if there is any."""
    certain = certain_probability_channel(labels, alphabet, noise)
    return _summed_over_meanings(certain, None) if alphabet.codes else certain


def odds_channel(
    labels: Sequence[SymbolSet],
    alphabet: Alphabet,
    noise: Costs | None,
    background: dict[SymbolSet, float],
) -> Channel:
    """P(observed | label) over P(observed) in a background."""
    return _summed_over_meanings(certain_probability_channel(labels, alphabet, noise), background)


def _summed_over_meanings(certain: Channel, background: dict[SymbolSet, float] | None) -> Channel:
    """With an atom for each uncertain symbol, whose probability is the sum over its meanings."""
    alphabet, shares = certain.alphabet, background or {}
    codes = {SymbolSet.of(code): meant for code, meant in alphabet.codes.items()}
    partition = Partition([*certain.partition.atoms, *shares, *codes, *codes.values()])
    outer = partition.within(certain.partition)
    sizes = np.array([min(atom.size, sys.maxunicode) for atom in partition.atoms])
    meanings = {partition.atoms_of(code)[0]: partition.atoms_of(codes[code]) for code in codes}

    def summed(values: Floats) -> Floats:
        sums = values.copy()
        for atom, meant in meanings.items():
            sums[atom] = values[meant] @ sizes[meant]
        return sums

    chances = np.ones(partition.size)
    if background is not None:
        # A symbol outside the background is taken to be as likely as the average one within it.
        inside = [atom for symbols in shares for atom in partition.atoms_of(symbols)]
        chances[:] = 1 / max(1, sizes[inside].sum())
        for symbols, share in shares.items():
            chances[partition.atoms_of(symbols)] = share
        chances = summed(chances)
    read = (certain.values(row)[outer] for row in range(LABEL_ROWS - 1, len(certain.defaults)))
    rows = [_compress(summed(values) / chances) for values in read]
    return _channel(SUM_PRODUCT, partition, alphabet, rows, certain.missing, certain.ending)
