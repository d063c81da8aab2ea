"""What the bodies share that have no grammar, but whose strings a search can list."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

from structpr.classes.body import Body
from structpr.core.alphabet import String
from structpr.core.limits import Budget
from structpr.core.symbols import SymbolSet
from structpr.engines.compiled import Compiled


class Symbols(NamedTuple):
    """What the strings of a class are made of."""

    used: SymbolSet
    groups: list[SymbolSet]  # It tells two symbols apart only if one of these sets does.
    is_guess: bool = False


class SearchedBody(Body, ABC):
    works_for = "ordinary grammars and automata"

    @property
    @abstractmethod
    def symbols(self) -> Symbols: ...

    @abstractmethod
    def members(
        self, compiled: Compiled, symbols: SymbolSet, longest: float, budget: Budget
    ) -> Iterator[list[str]]:
        """Its strings of these symbols, by length and then in code-point order."""

    def generate(self, compiled: Compiled) -> Iterator[String]:
        budget = Budget("search", "the search for the next string")
        for member in self.members(compiled, self.symbols.used, math.inf, budget):
            yield compiled.alphabet.join(member)
            budget.spent = 0
