"""The engine for many classes of the form `.* motif .*`, whose joint automaton would be huge."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from structpr.core import decisions
from structpr.core.arrays import Array, Bools
from structpr.core.batch import Batch
from structpr.core.costs import Costs
from structpr.core.partition import Partition
from structpr.core.symbols import SymbolSet
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Engine, Task
from structpr.engines.search.rows import Row, factor_rows
from structpr.grammar.positions import Position

# A motif that says less would occur nearly everywhere, and an automaton stops at its first.
_LEAST_BITS = 8


@lru_cache(maxsize=4096)
def _bits(symbols: SymbolSet, n_symbols: float) -> float:
    """What it says that a symbol is in a set."""
    return math.log2(max(1, min(n_symbols, 2**_LEAST_BITS) / max(1, min(symbols.size, n_symbols))))


def _is_telling(row: Row, n_symbols: float) -> bool:
    bits = 0.0
    for symbols in row:
        bits += _bits(symbols, n_symbols)
        if bits >= _LEAST_BITS:
            return True
    return False


def _telling_rows(compiled: Compiled) -> list[Row]:
    rows = factor_rows(compiled)
    n_symbols = min(compiled.alphabet.universe.size, 2**32)
    return rows if all(_is_telling(row, n_symbols) for row in rows) else []


class FactorEngine(Engine[Batch]):
    """It looks for all the motifs in one pass over the strings of a batch."""

    tasks = frozenset([Task.ACCEPT])

    def __init__(self, classes: Sequence[Compiled]) -> None:
        from structpr.engines.search.seed_index import SeedIndex

        super().__init__(classes)
        motifs = [each.derived(_telling_rows) for each in classes]
        self._owners = np.repeat(np.arange(len(classes)), [len(rows) for rows in motifs])
        exact = replace(self.setup, costs=Costs())
        self._index = SeedIndex([row for rows in motifs for row in rows], [False], exact, 0)
        self._anything = self.setup.reading.matching(Position(classes[0].alphabet.universe))
        self._partition = Partition([self._anything])

    @classmethod
    def serves(cls, compiled: Compiled, task: Task) -> bool:
        many = len(compiled.file.classes) >= compiled.setup.thresholds.least_factor_classes
        return task in cls.tasks and many and bool(compiled.derived(_telling_rows))

    @classmethod
    def group(cls, compiled: Compiled, task: Task) -> Hashable:
        return None

    def _members(self, batch: Batch) -> Iterator[tuple[Array, Array]]:
        """Blocks of classes, and of a string that each accepts."""
        from structpr.kernels.presence import strings_holding

        atoms = self._partition.lookup(batch.vocabulary, self.setup.reading.alphabet)
        outside = ~np.isin(atoms, self._partition.atoms_of(self._anything))
        spoilt = np.zeros(len(batch), bool)  # by a symbol that even `.` does not match
        if outside.any():
            spoilt = strings_holding(batch.codes, batch.offsets, outside)
        for block in self._index.matches(batch.codes, batch.vocabulary):
            rows, starts, ends, _ = block.T
            strings = np.searchsorted(batch.offsets, starts, "right") - 1
            held = (ends <= batch.offsets[strings + 1]) & ~spoilt[strings]
            yield self._owners[rows[held]], strings[held]

    def accepts(self, batch: Batch, n_jobs: int | None) -> Bools:
        accepted = np.zeros((len(self.classes), len(batch)), bool)
        for classes, strings in self._members(batch):
            accepted[classes, strings] = True
        return accepted

    def first_accepting(self, batch: Batch, n_jobs: int | None) -> decisions.Decisions:
        first = np.full(len(batch), len(self.classes))
        for classes, strings in self._members(batch):
            np.minimum.at(first, strings, classes)
        first[first == len(self.classes)] = -1
        return decisions.matched(first, len(self.classes))
