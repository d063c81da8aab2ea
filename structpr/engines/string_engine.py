"""What the engines for strings share."""

from abc import ABC, abstractmethod

from structpr.core.batch import Batch
from structpr.core.edits import Edit, unchanged
from structpr.engines.engine import Engine


class StringEngine(Engine[Batch], ABC):
    def align(self, one: Batch, distance: float) -> list[Edit]:
        if distance == 0 and 0 not in self.setup.costs.values:
            symbols = one.symbols(0)
            if self._is_spelt_right(symbols):
                return unchanged(symbols)
        return self.repair(one, distance)

    def _is_spelt_right(self, symbols: list[str]) -> bool:
        """Whether a member of the class is known to be spelt as the grammar is."""
        alphabet = self.setup.reading.alphabet
        if not alphabet.ignore_case:
            return True
        return alphabet.symbols is not None and all(alphabet.canonical(x) == x for x in {*symbols})

    @abstractmethod
    def repair(self, one: Batch, distance: float) -> list[Edit]:
        """The cheapest alignment with the fewest edits, for a string that may need some."""
