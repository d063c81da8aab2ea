"""Stretches: a few symbols in a row, which may be tied to the start or the end of a string."""

from collections.abc import Iterable
from enum import Enum
from itertools import groupby
from typing import NamedTuple, TypeAlias

from structpr.core.symbols import quote

LONGEST = 32  # symbols and edges


class Edge(Enum):
    """What stands before the first symbol of a string, and after its last."""

    START = "^"
    END = "$"


Item: TypeAlias = str | Edge
Stretch: TypeAlias = tuple[Item, ...]


class Finding(NamedTuple):
    """Something in a string that bore on its decision."""

    what: str
    weight: float
    places: list[tuple[int, int]]  # half-open ranges of symbols; an empty one lies between two


def edged(symbols: Iterable[str]) -> Stretch:
    """A whole string."""
    return Edge.START, *symbols, Edge.END


def stretch_text(stretch: Stretch, words: bool) -> str:
    """As a grammar file spells it.

    >>> print(stretch_text((Edge.START, "a", "b"), False), stretch_text(("a", "b"), True))
    ^ "ab" "a" "b"
    """
    parts: list[str] = []
    for kind, items in groupby(stretch, type):
        if kind is Edge:
            parts += (Edge(item).value for item in items)
        elif words:
            parts += (quote(str(item)) for item in items)
        else:
            symbols = list(map(str, items))
            # Joined, a letter and a mark would be read back as one character.
            parts += (
                [quote("".join(symbols))] if all(map(str.isascii, symbols)) else map(quote, symbols)
            )
    return " ".join(parts)
