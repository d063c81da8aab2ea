"""Edit costs as a channel, and the steps of an engine as edits."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np

from structpr.core.arrays import Array, Bools, Floats, distinct
from structpr.core.batch import Batch
from structpr.core.costs import KINDS, Costs, Entry, Kind, Number
from structpr.core.edits import Changes, Edit, joined
from structpr.core.limits import check_limit
from structpr.core.partition import Partition
from structpr.core.semirings import MIN_PLUS
from structpr.core.symbols import SymbolSet
from structpr.engines.channel import Channel, ChannelRow, channel_of, compressed, runs_of
from structpr.engines.reading import Reading
from structpr.grammar.positions import Position, Way

EXTRA = -1  # stands for the position in a step that reads an extra symbol
_PIECE = 1 << 19  # the steps that are turned into edits at a time


def named_sets(entries: Iterable[Entry]) -> list[SymbolSet]:
    return [each for entry in entries for each in entry.sets]


@lru_cache(maxsize=16)
def pair_prices(
    table: Costs, kind: Kind, default: Number, unit: Fraction | int
) -> tuple[Partition, Floats]:
    """The value of each substitution or swap, by the atoms (ideal, observed) of the entries."""
    entries = table.named(kind)
    partition = Partition(named_sets(entries))
    check_limit("arcs", partition.size**2, "the table of substitutions")
    matrix = np.full((partition.size, partition.size), float(default / unit))
    for entry in entries:
        sides = (partition.atoms_of(each) for each in named_sets([entry]))
        matrix[np.ix_(*sides)] = float(entry.value / unit)
    return partition, matrix


class EditTable:
    """A `costs` or `noise` block over the atoms of some sets, counted in a unit."""

    def __init__(
        self,
        table: Costs,
        sets: Iterable[SymbolSet],
        unit: Fraction,
        defaults: Mapping[Kind, Number] | None = None,
    ) -> None:
        defaults = defaults or {kind: table.default(kind) for kind in KINDS}
        self.unit = unit
        self.partition = Partition([*sets, *named_sets(table.entries)])
        coarse, self.substitute = pair_prices(table, "substitute", defaults["substitute"], unit)
        self.group = self.partition.within(coarse)  # each atom's index into `substitute`
        self.missing = self._per_atom(table.named("missing"), defaults["missing"])
        self.extra = self._per_atom(table.named("extra"), defaults["extra"])

    def _per_atom(self, entries: list[Entry], default: Number) -> Floats:
        values = np.full(self.partition.size, float(default / self.unit))
        for entry in entries:
            values[self.partition.atoms_of(*named_sets([entry]))] = float(entry.value / self.unit)
        return values

    def cost(self, units: Any) -> Any:
        """Units as costs, with one rounding, so that three of 0.1 are exactly the float 0.3."""
        if self.unit == 1:
            return units
        return units * float(self.unit.numerator) / self.unit.denominator


class CostTable(EditTable):
    """Edit costs at some positions. A position stands for whichever of its symbols is cheapest."""

    def __init__(self, costs: Costs, positions: Sequence[Position], reading: Reading) -> None:
        super().__init__(costs, (each.symbols for each in positions), costs.unit or Fraction(1))
        self.costs = costs
        self.positions = positions
        self.reading = reading
        self._edits: dict[tuple[int, str | None], Edit] = {}

    @cached_property
    def _observed(self) -> tuple[Partition, Any]:
        return self.reading.refine(self.partition, self.positions)

    def channel(self, per_edit: float = 0) -> Channel:
        """`per_edit` is added to each edit, to favour the shortest among equally cheap repairs."""
        assert not self.costs.long_edit, "a channel has no room for long edits"
        if any(position.ways for position in self.positions):
            return self._channel_of_ways(per_edit)
        return self.short_channel(per_edit)

    def short_channel(self, per_edit: float = 0) -> Channel:
        """That of the short edits alone."""
        observed, outer = self._observed
        groups = self.group.tolist()
        missing = (self.missing + per_edit).tolist()
        wrong: dict[frozenset[int], ChannelRow] = {}
        rows = [compressed(self.extra[outer] + per_edit)]
        cheapest = []
        for position in self.positions:
            atoms = self.partition.atoms_of(position.symbols)
            ideals = frozenset(groups[atom] for atom in atoms)
            if ideals not in wrong:
                least = self.substitute[list(ideals)].min(axis=0, initial=np.inf)
                wrong[ideals] = compressed(least[self.group[outer]] + per_edit)
            prices = self.reading.prices(position)
            default, runs = wrong[ideals] if prices is None else compressed(prices + per_edit)
            matching = atoms
            if observed is not self.partition:
                matching = observed.atoms_of(self.reading.matching(position))
            rows.append((default, runs + runs_of(matching, 0)))
            cheapest.append(min((missing[atom] for atom in atoms), default=np.inf))
        return channel_of(MIN_PLUS, observed, self.reading.alphabet, rows, cheapest)

    def _channel_of_ways(self, per_edit: float) -> Channel:
        """Only the edits that the positions list, among which are those of extra symbols."""
        weights = [float(entry.value / self.unit) + per_edit for entry in self.costs.entries]
        weights.append(0)  # of a way without an entry
        listed = [position.ways or () for position in self.positions]
        partition = Partition(way.observed for ways in listed for way in ways)
        atoms = cache(partition.atoms_of)
        rows: list[ChannelRow] = [(np.inf, [])]
        missing = []
        for ways in listed:
            values = np.full(partition.size, np.inf)
            for way in ways:
                values[atoms(way.observed)] = weights[way.entry]
            rows.append(compressed(values))
            missed = (weights[way.entry] for way in ways if way.kind == "missing")
            missing.append(min(missed, default=np.inf))
        channel = channel_of(MIN_PLUS, partition, self.reading.alphabet, rows, missing)
        reads = (next((x for x in ways if x.kind != "missing"), None) for ways in listed)
        shifts = [way.shift if way else 0 for way in reads]
        return replace(channel, shifts=np.array(shifts) if any(shifts) else None)

    @cached_property
    def _has_pieces(self) -> bool:
        return any(way.piece for position in self.positions for way in position.ways or ())

    def ranked(self, position: int, symbol: str | None) -> Iterator[tuple[SymbolSet, float]]:
        """A position's symbols by their cost to be observed as another or missed, least first."""
        terminal = self.positions[position].symbols
        atoms = np.array(self.partition.atoms_of(terminal))
        if symbol is None:
            units = self.missing[atoms]
        else:
            units = self.substitute[self.group[atoms], self.group[self.partition.atom_of(symbol)]]
        for level in sorted(set(units.tolist())):
            symbols = SymbolSet.union(self.partition.atoms[atom] for atom in atoms[units == level])
            yield self.reading.alphabet.spelt(symbols, terminal), float(self.cost(level))

    def ideal(self, position: int, symbol: str | None) -> tuple[str, float]:
        """One of the cheapest of `ranked`, and its cost."""
        symbols, cost = next(self.ranked(position, symbol))
        return symbols.example(), cost

    def alignment(self, steps: Iterable[tuple[int, bool]], observations: list[str]) -> list[Edit]:
        """The edits of some steps, each a position or `EXTRA`, and whether a symbol is read."""
        alignment: list[Edit] = []
        at = 0
        for position, reads in steps:
            observed = observations[at] if reads else None
            kind, _, ideal, _, cost = self._known_edit(position, observed)
            alignment.append(Edit(kind, at, ideal, observed, cost))
            at += reads
        return joined(alignment, self.reading.alphabet.words) if self._has_pieces else alignment

    def changes(
        self, batch: Batch, strings: Array, positions: Array, reads: Bools
    ) -> list[Changes]:
        """As `alignment` for all the steps of a batch, each with its string, but for matches."""
        symbols: list[str | None] = [*batch.vocabulary, None]
        found = [Changes() for _ in range(len(batch))]
        done = 0  # the symbols that have been read
        for begin in range(0, len(reads), _PIECE):
            piece = slice(begin, begin + _PIECE)
            read: Array = done + np.cumsum(reads[piece]) - reads[piece]
            codes = np.full(len(read), len(batch.vocabulary))
            codes[reads[piece]] = batch.codes[done : done + reads[piece].sum()]
            done += int(reads[piece].sum())
            pairs, pair = distinct((positions[piece].astype(int) - EXTRA) * len(symbols) + codes)
            numbers, seen = (
                (pairs // len(symbols) + EXTRA).tolist(),
                (pairs % len(symbols)).tolist(),
            )
            edits = list(map(self._known_edit, numbers, map(symbols.__getitem__, seen)))
            changing = np.array([x.kind != "match" or x.ideal != x.observed for x in edits], bool)
            kept = np.flatnonzero(changing[pair])
            owners = strings[piece][kept]
            places = (read[kept] - batch.offsets[owners]).tolist()
            for string, at, index in zip(owners.tolist(), places, pair[kept].tolist(), strict=True):
                kind, _, ideal, observed, cost = edits[index]
                found[string].append(Edit(kind, at, ideal, observed, cost))
        if self._has_pieces:
            return [Changes(joined(each, self.reading.alphabet.words)) for each in found]
        return found

    def _known_edit(self, position: int, observed: str | None) -> Edit:
        if (position, observed) not in self._edits:
            self._edits[position, observed] = self._edit(position, observed)
        return self._edits[position, observed]

    def _edit(self, number: int, observed: str | None) -> Edit:
        """The edit of a step, as if it were the first."""
        if number != EXTRA and (ways := self.positions[number].ways):
            return self._edit_among(ways, self.positions[number].symbols, observed)
        if observed is None:
            ideal, cost = self.ideal(number, None)
            return Edit("missing", 0, ideal, None, cost)
        symbol = self.reading.symbol(observed)
        if number == EXTRA:
            cost = float(self.cost(self.extra[self.partition.atom_of(symbol)]))
            return Edit("extra", 0, None, observed, cost)
        position = self.positions[number]
        observation = self.reading.alphabet.canonical(observed)
        if observation in self.reading.matching(position):
            ideal = self.reading.alphabet.corrected(observed, position.symbols)
            return Edit("match", 0, ideal, observed, 0.0)
        ideal, cost = self.ideal(number, symbol)
        if (prices := self.reading.prices(position)) is not None:
            cost = float(prices[self._observed[0].atom_of(observation)])
        if symbol in position.symbols:  # A symbol that fails only a guard stays as it is.
            ideal = observed
        return Edit("substitute", 0, ideal, observed, cost)

    def _edit_among(self, ways: Sequence[Way], terminal: SymbolSet, observed: str | None) -> Edit:
        if piece := ways[0].piece:
            return Edit(piece, 0, ways[0].ideal, observed, float(ways[0].price))
        if observed is None:
            way = next(each for each in ways if each.kind == "missing")
        else:
            symbol = self.reading.symbol(observed)
            way = next(each for each in ways if symbol in each.observed)
        ideal = way.ideal
        if way.kind == "match" and observed is not None:
            ideal = self.reading.alphabet.corrected(observed, terminal)
        return Edit(way.kind, 0, ideal, observed, float(way.price))


def edit_surcharge(costs: Costs) -> float:
    """So small a part of a unit that adding it to each edit only breaks ties."""
    least = min((float(value) for value in costs.values if 0 < value < math.inf), default=1.0)
    return 2.0**-24 if costs.unit else least * 2.0**-50
