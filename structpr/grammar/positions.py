"""Places in a grammar at which one symbol is read."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Literal, NamedTuple

from structpr.core.costs import Number, ShortKind
from structpr.core.symbols import SymbolSet

if TYPE_CHECKING:
    from structpr.grammar.formulas import Formula


class Way(NamedTuple):
    """One way to pass a position: by a match or by an edit, which reads one of some symbols."""

    kind: ShortKind | Literal["match"]
    observed: SymbolSet  # which is empty for a missing symbol
    ideal: str | None = None
    price: Number = Fraction(0)
    # The entry of the engine's `Costs` that says what an edit weighs. A search scales those.
    entry: int = -1
    unsure: bool = False  # whether another ideal symbol would cost as much
    # In a swap or a rewrite: the kind of that edit at its first step, and then `more`.
    piece: Literal["", "swap", "substitute", "more"] = ""
    # In a swap: where its ideal symbol lies in the input, counted from the next one to be read.
    # If the way reads a symbol, it is that neighbour which must be among `observed`.
    shift: int = 0


@dataclass(frozen=True, slots=True)
class Position:
    """A terminal of a rule, the label of an arc, or a symbol of an etalon.

    Automata and parsers number their positions. A channel has a row of weights for each, and the
    steps of an alignment name them.
    """

    symbols: SymbolSet
    field: str = ""  # the label that stands before it, as in `x:"a"`
    guard: Formula | None = None  # what the attributes of its symbol must meet
    # If they are listed, no other edit is allowed here. They exclude each other, and a piece of a
    # long edit is the only one.
    ways: tuple[Way, ...] | None = None
