"""The engine for a class of arrays. Its only edit is the substitution of a cell."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, TypeAlias, cast

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.errors import InputError, LimitError, StructprWarning
from structpr.core.partition import Partition
from structpr.core.symbols import SymbolSet, quote
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Engine, Task
from structpr.grammar.trees import Derivation
from structpr.relational.arrays.array_grammar import BinaryRules
from structpr.relational.arrays.array_parser import ArrayParser, Block, BlockDerivation
from structpr.relational.arrays.symbol_array import CellEdit, SymbolArray
from structpr.relational.structures import Items

ArrayBatch: TypeAlias = Items[SymbolArray]


class _HasRules(Protocol):
    @property
    def binary(self) -> BinaryRules: ...


class ArrayMatching(NamedTuple):
    """The array of a class that is nearest to an observed one."""

    ideal: SymbolArray
    observed: SymbolArray
    edits: list[CellEdit]
    parse: Block


class _Mend(NamedTuple):
    cost: float
    ideal: str


class ArrayEngine(Engine[ArrayBatch]):
    """Scores are NaN for an array that would pass the limit `chart`."""

    tasks = frozenset([Task.ACCEPT, Task.GRADE, Task.DISTANCE, Task.ALIGN, Task.DERIVE, Task.PARSE])

    def __init__(self, classes: Sequence[Compiled]) -> None:
        super().__init__(classes)
        self.alphabet = classes[0].alphabet
        self.parser = ArrayParser(cast(_HasRules, classes[0].body).binary)
        self.unit = self.setup.costs.unit  # Counted in it, decimal costs add up exactly.
        named = (entry.ideal for entry in self.setup.costs.named("substitute"))
        self._ideals = Partition(each for each in named if each is not None).atoms
        self._mends: dict[tuple[SymbolSet, str], _Mend] = {}

    def _fits(self, terminal: SymbolSet, observed: str) -> bool:
        return self.alphabet.canonical(observed) in self.alphabet.matching(terminal)

    def _mend(self, terminal: SymbolSet, observed: str) -> _Mend:
        """The symbol of a terminal that is most cheaply taken for the observed one."""
        if self._fits(terminal, observed):
            return _Mend(0, observed)
        if (terminal, observed) not in self._mends:
            cost = self.setup.costs.cost
            seen = self.alphabet.canonical(observed)
            ideals = (own.example() for each in self._ideals if (own := each & terminal))
            options = (_Mend(cost("substitute", ideal, seen), ideal) for ideal in ideals)
            self._mends[terminal, observed] = min(options, default=_Mend(math.inf, observed))
        return self._mends[terminal, observed]

    def _price(self, terminal: SymbolSet, observed: str) -> float:
        cost = self._mend(terminal, observed).cost
        return round(cost / self.unit) if self.unit and cost < math.inf else cost

    def _exact_price(self, terminal: SymbolSet, observed: str) -> float:
        return 0 if self._fits(terminal, observed) else math.inf

    def _costs(self, batch: ArrayBatch, price: Callable[[SymbolSet, str], float]) -> Floats:
        costs = np.full((1, len(batch)), np.inf)
        for index, array in enumerate(batch):
            try:
                if chart := self.parser.chart(array, price):
                    costs[0, index] = chart.cost(0, chart.whole)
            except LimitError as error:
                warnings.warn(str(error), StructprWarning, stacklevel=2)
                costs[0, index] = np.nan
        return costs

    def accepts(self, batch: ArrayBatch, n_jobs: int | None) -> Floats:
        costs = self._costs(batch, self._exact_price)
        return np.where(np.isnan(costs), np.nan, costs == 0)

    def distances(self, batch: ArrayBatch, limit: float, n_jobs: int | None) -> Floats:
        costs = self._costs(batch, self._price)
        return costs * self.unit.numerator / self.unit.denominator if self.unit else costs

    def align(self, one: ArrayBatch, distance: float) -> ArrayMatching | None:
        (observed,) = one
        chart = self.parser.chart(observed, self._price)
        if chart is None or chart.cost(0, chart.whole) == math.inf:
            return None
        root, terminals = chart.parse()
        cells = [list(row) for row in observed.rows]
        edits = []
        for (row, column), terminal in sorted(terminals.items()):
            seen = cells[row][column]
            if not self._fits(terminal, seen):
                cost, cells[row][column] = self._mend(terminal, seen)
                edits.append(CellEdit(row, column, cells[row][column], seen, cost))
        return ArrayMatching(SymbolArray(tuple(map("".join, cells))), observed, edits, root)

    def derivations(self, one: ArrayBatch, count: int) -> list[Derivation]:
        if count > 1:
            why = "is one of arrays, so only one of its parses is found"
            raise InputError(f"the class {quote(self.classes[0].name)} {why}")
        chart = self.parser.chart(one[0], self._exact_price)
        if chart is None or chart.cost(0, chart.whole) > 0:
            return []
        return [BlockDerivation(self.alphabet, None, chart.parse().root)]
