"""What the engines for strings share."""

from abc import ABC, abstractmethod

from structpr.core.batch import Batch
from structpr.core.edits import Edit, unchanged
from structpr.engines.engine import Engine


class StringEngine(Engine[Batch], ABC):
    def align(self, one: Batch, distance: float) -> list[Edit]:
        if distance == 0 and 0 not in self.setup.costs.values:
            return unchanged(one.symbols(0))
        return self.repair(one, distance)

    @abstractmethod
    def repair(self, one: Batch, distance: float) -> list[Edit]:
        """The cheapest alignment with the fewest edits, for a string that may need some."""
