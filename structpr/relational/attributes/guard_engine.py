"""Classes whose positions have guards, scored by the engines for plain strings.

Guards cut the input's symbols into kinds, and a `KindReading` says which kinds meet which
position. Unless a `KindGrid` holds them all, the kinds are those that inputs have shown, since all
that could occur are exponentially many. Where attributes have costs, hardly two places are of one
kind, and each gets its own prices.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.batch import Batch
from structpr.core.decisions import Decisions
from structpr.core.edits import Edit, unchanged
from structpr.engines.channel import POSITION_ROWS
from structpr.engines.compiled import Compiled
from structpr.engines.cost_table import CostTable
from structpr.engines.engine import Engine, Task
from structpr.engines.scorer import Scorer
from structpr.relational.attributes.attribute_uses import AttributeUses
from structpr.relational.attributes.attributed_batch import AttributedBatch
from structpr.relational.attributes.guards import Guards, KindReading, Kinds
from structpr.relational.attributes.kind_grid import KindGrid
from structpr.relational.row_automata import TableSweeper
from structpr.relational.structures import bare

# With more kinds than this, the rows of a channel cost more than prices for each place.
_MOST_KINDS = 1500
_MOST_CELLS = 1_000_000

KindKey = tuple[int, bytes]  # a kind's atom, and the positions that it fits


class _Known(NamedTuple):
    """The kinds seen so far, and the engines that read them."""

    numbers: dict[KindKey, int]
    symbols: dict[KindKey, str]
    reading: KindReading
    scorer: Scorer


def _keys(kinds: Kinds | KindGrid) -> list[KindKey]:
    return [(atom, row.tobytes()) for atom, row in zip(kinds.atoms, kinds.fits, strict=True)]


def _guards(classes: Sequence[Compiled], priced_too: bool = True) -> Guards:
    """The guards of some classes, which also keep apart the symbols that their costs name."""
    uses = [each.derived(AttributeUses) for each in classes]
    positions = list(dict.fromkeys(position for each in uses for position in each.positions))
    if not priced_too:
        priced = {position for each in uses for position in each.boxes}
        positions = [replace(x, guard=None) if x in priced else x for x in positions]
    entries = (entry for each in classes for entry in each.setup.costs.entries)
    named = [side for entry in entries for side in (entry.ideal, entry.observed) if side]
    return Guards(positions, classes[0].alphabet, named)


class GuardEngine(Engine[Batch]):
    """It honours guards on terminals, and leaves conditions to `AttributeEngine`."""

    tasks = frozenset([Task.ACCEPT, Task.GRADE, Task.ALIGN])

    def __init__(self, classes: Sequence[Compiled]) -> None:
        super().__init__(classes)
        self.guards = _guards(classes)
        self._known = self._knowing({})

    @classmethod
    def serves(cls, compiled: Compiled, task: Task) -> bool:
        uses = compiled.derived(AttributeUses)
        if task is Task.PROBABILITY:
            return not (uses.conditional or uses.guarded)
        if task in (Task.DISTANCE, Task.ETALON_DISTANCE):
            return not uses.conditional
        return task in cls.tasks

    @classmethod
    def group(cls, compiled: Compiled, task: Task) -> Hashable:
        priced = task is Task.DISTANCE and compiled.derived(AttributeUses).boxes
        return compiled if priced else None

    def _knowing(self, symbols: dict[KindKey, str]) -> _Known:
        # In this order a position's kinds lie in few runs, which the sweep reads faster.
        keys = sorted(symbols)
        positions = self.guards.positions
        fits = np.frombuffer(b"".join(row for _, row in keys), bool)
        fits = fits.reshape(len(keys), len(positions))
        reading = KindReading([symbols[key] for key in keys], positions, fits)
        scorer = Scorer([each.derived(bare).read_by(reading) for each in self.classes])
        return _Known({key: number for number, key in enumerate(keys)}, symbols, reading, scorer)

    @cached_property
    def _grid(self) -> KindGrid | None:
        return KindGrid.of(self.guards, self.setup.thresholds.most_grid_kinds)

    @cached_property
    def _of_grid(self) -> tuple[Scorer, list[str]]:
        """The scorer for the kinds of the grid, and how it spells them."""
        assert self._grid is not None
        keys = _keys(self._grid)
        known = self._knowing(dict(zip(keys, self._grid.symbols, strict=True)))
        return known.scorer, [chr(known.numbers[key]) for key in keys]

    def _by_kinds(self, batch: Batch, kinds: Kinds | None = None) -> tuple[Scorer, Batch]:
        """The strings as kinds, and a scorer that reads those."""
        if self._grid:
            scorer, vocabulary = self._of_grid
            return scorer, Batch(
                self._grid.codes(AttributedBatch.of(batch)), batch.offsets, vocabulary
            )
        kinds = kinds or self.guards.kinds(AttributedBatch.of(batch))
        keys = _keys(kinds)
        known = self._known  # Another thread may set a newer one, so it is read only once.
        if not known.numbers.keys() >= {*keys}:
            kept = known.symbols if len(known.symbols) < _MOST_KINDS else {}
            known = self._known = self._knowing(kept | dict(zip(keys, kinds.symbols, strict=True)))
        numbers = [known.numbers[key] for key in keys]
        return known.scorer, known.reading.batch(kinds.codes, batch, numbers)

    def accepts(self, batch: Batch, n_jobs: int | None) -> Floats:
        return Scorer.accepts(*self._by_kinds(batch), n_jobs).T

    def first_accepting(self, batch: Batch, n_jobs: int | None) -> Decisions:
        return Scorer.first_accepting(*self._by_kinds(batch), n_jobs)

    def grades(self, batch: Batch, n_jobs: int | None) -> Floats:
        return Scorer.grades(*self._by_kinds(batch), n_jobs).T

    def log_probabilities(self, batch: Batch, n_jobs: int | None) -> Floats:
        return self._unguarded.log_probabilities(batch, n_jobs).T

    @cached_property
    def _unguarded(self) -> Scorer:
        return Scorer([each.derived(bare) for each in self.classes])

    def distances(self, batch: Batch, limit: float, n_jobs: int | None) -> Floats:
        batch = AttributedBatch.of(batch)
        if not self.classes[0].derived(AttributeUses).boxes:
            kinds = None if self._grid else self.guards.kinds(batch)
            if kinds is None or len(kinds.atoms) <= _MOST_KINDS:
                limits = np.full(len(self.classes), limit)
                return Scorer.distances(*self._by_kinds(batch, kinds), n_jobs, limits).T
        return np.array([each.derived(_Priced).distances(batch) for each in self.classes])

    def etalon_distances(self, batch: Batch, limit: float, n_jobs: int | None) -> Floats:
        return self._each_etalon.distances(batch, n_jobs).T

    @cached_property
    def _each_etalon(self) -> Scorer:
        return Scorer(
            [
                each.with_body(each.body.listing([etalon]))
                for each in self.classes
                for etalon in each.body.etalons
            ]
        )

    def align(self, one: Batch, distance: float) -> list[Edit]:
        """A `substitute` whose two symbols are equal is a change of attributes."""
        if distance == 0 and self.accepts(one, 1)[0, 0]:
            return unchanged(one.symbols(0))
        compiled, kinds = self.classes[0].derived(_Priced).alone(AttributedBatch.of(one))
        distance = float(Scorer([compiled]).distances(kinds, 1)[0, 0])
        symbols = one.symbols(0)
        edits = []
        for edit in compiled.engine_for(Task.ALIGN).align(kinds, distance):
            if edit.observed is not None:
                seen = symbols[edit.position]
                kept = edit.ideal == edit.observed
                edit = edit._replace(ideal=seen if kept else edit.ideal, observed=seen)
            edits.append(edit)
        return edits


class _Priced:
    """One class, with a price for reading each place of the input at each of its positions."""

    def __init__(self, compiled: Compiled) -> None:
        self.bare = compiled.derived(bare)
        self.uses = compiled.derived(AttributeUses)
        self.guards = _guards([compiled])
        self.unpriced = _guards([compiled], priced_too=False)

    @np.errstate(invalid="ignore")
    def _prices(self, batch: AttributedBatch) -> tuple[Floats, Floats, CostTable]:
        """`read[position, place]` and `extra[place]`, in the unit of the table."""
        kinds = self.unpriced.kinds(batch)
        positions = self.uses.positions
        reading = KindReading(kinds.symbols, positions, kinds.fits)
        table = CostTable(self.bare.setup.costs, positions, reading)
        channel = table.channel()
        rows = [channel.values(row) for row in range(POSITION_ROWS - 1, len(channel.defaults))]
        prices = np.take(rows, kinds.codes, axis=1)
        for read, position in zip(prices[1:], positions, strict=True):
            if position in self.uses.boxes:
                read += self.uses.surcharges(position, batch, table.unit)
        return prices[1:], prices[0], table

    def alone(self, one: AttributedBatch) -> tuple[Compiled, Batch]:
        """The class for one string, in which places that cost alike are of one kind."""
        read, extra, table = self._prices(one)
        kinds = self.guards.kinds(one)
        positions = self.uses.positions
        rows = np.column_stack([extra, read.T, kinds.codes])
        _, places, codes = np.unique(rows, axis=0, return_index=True, return_inverse=True)
        own = kinds.codes[places]
        priced = zip(positions, table.cost(read[:, places]), strict=True)
        prices = {position: row for position, row in priced if position in self.uses.boxes}
        reading = KindReading([kinds.symbols[x] for x in own], positions, kinds.fits[own], prices)
        return self.bare.read_by(reading), reading.batch(codes.ravel(), one, range(len(places)))

    @cached_property
    def _sweeper(self) -> TableSweeper:
        positions = self.uses.positions
        setup = self.bare.setup
        columns = {position: number for number, position in enumerate(positions)}
        sweeper = TableSweeper([self.bare.automaton("plain")], columns.__getitem__)
        sweeper.price(CostTable(setup.costs, positions, setup.reading).channel().missing)
        return sweeper

    def distances(self, batch: AttributedBatch) -> Floats:
        strings = np.arange(len(batch))
        if not self.bare.is_finite_state:
            alone = (self.alone(batch.take(one)) for one in strings[:, None])
            return np.array([Scorer([each]).distances(kinds, 1)[0, 0] for each, kinds in alone])
        n_parts = min(len(batch), 1 + len(batch.codes) * len(self.uses.positions) // _MOST_CELLS)
        if n_parts > 1:
            parts = np.array_split(strings, n_parts)
            return np.concatenate([self.distances(batch.take(part)) for part in parts])
        read, extra, table = self._prices(batch)
        units = self._sweeper.distances(read.T, extra, batch.offsets)
        return np.asarray(table.cost(units[:, 0]))
