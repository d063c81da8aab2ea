"""How the symbols of the input meet the positions of a grammar."""

from collections.abc import Sequence

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, Floats
from structpr.core.partition import Partition
from structpr.core.symbols import SymbolSet
from structpr.grammar.positions import Position


class Reading:
    """This one reads bare symbols, uncertain ones among them, and knows nothing of guards.

    A batch's vocabulary holds *observations*. Here they are symbols. A subclass may tell apart
    more than the symbols do, and every engine for strings then honours that.
    """

    # The greatest of its own finite `prices`, if it has any.
    dearest: float | None = None

    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet = alphabet  # which spells the observations

    def matching(self, position: Position) -> SymbolSet:
        """The observations that meet a position."""
        return self.alphabet.matching(position.symbols)

    def symbol(self, observation: str) -> str:
        """The symbol of an observation, in its canonical spelling."""
        return self.alphabet.canonical(observation)

    def refine(self, symbols: Partition, positions: Sequence[Position]) -> tuple[Partition, Array]:
        """Atoms of observations that the positions need, and for each its atom of `symbols`."""
        if not self.alphabet.codes:
            return symbols, np.arange(symbols.size)
        observed = Partition([*symbols.atoms, *map(self.matching, positions)])
        return observed, observed.within(symbols)

    def prices(self, position: Position) -> Floats | None:
        """The cost of each atom of `refine` at a position, if the costs alone do not give it."""
        return None
