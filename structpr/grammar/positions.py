"""Places in a grammar at which one symbol is read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from structpr.core.symbols import SymbolSet

if TYPE_CHECKING:
    from structpr.grammar.formulas import Formula


@dataclass(frozen=True, slots=True)
class Position:
    """A terminal of a rule, the label of an arc, or a symbol of an etalon.

    Automata and parsers number their positions. A channel has a row of weights for each, and the
    steps of an alignment name them.
    """

    symbols: SymbolSet
    field: str = ""  # the label that stands before it, as in `x:"a"`
    guard: Formula | None = None  # what the attributes of its symbol must meet
