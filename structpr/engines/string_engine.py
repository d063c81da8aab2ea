"""What the engines for strings share."""

from abc import ABC, abstractmethod

import numpy as np

from structpr.core.batch import Batch
from structpr.core.edits import Changes, Edit
from structpr.engines.engine import Engine


class StringEngine(Engine[Batch], ABC):
    def align(self, one: Batch, distance: float) -> list[Edit]:
        found = self.changes(one, distance)
        return found.alignment(one.symbols(0)) if isinstance(found, Changes) else found

    def changes(self, one: Batch, distance: float) -> list[Edit]:
        if distance == 0 and 0 not in self.setup.costs.values and self._is_spelt_right(one):
            return Changes()
        return self.repair(one, distance)

    def _is_spelt_right(self, one: Batch) -> bool:
        """Whether a member of the class is known to be spelt as the grammar is."""
        alphabet = self.setup.reading.alphabet
        if not alphabet.ignore_case:
            return True
        symbols = (one.vocabulary[code] for code in np.unique(one.codes).tolist())
        return alphabet.symbols is not None and all(alphabet.canonical(x) == x for x in symbols)

    @abstractmethod
    def repair(self, one: Batch, distance: float) -> list[Edit]:
        """The cheapest alignment with the fewest edits, or its `Changes`."""
