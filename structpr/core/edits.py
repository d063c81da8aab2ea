"""One position of an alignment of strings."""

from collections.abc import Sequence
from itertools import count, repeat
from typing import Literal, NamedTuple

from structpr.core.symbols import quote


class Edit(NamedTuple):
    """One position of an alignment. `position` counts the input's symbols before it."""

    kind: Literal["match", "substitute", "missing", "extra"]
    position: int
    ideal: str | None  # None if the symbol is extra
    observed: str | None  # None if the symbol is missing
    cost: float

    def __str__(self) -> str:
        symbols = (quote(each) for each in (self.ideal, self.observed) if each is not None)
        return f"{self.kind} {' -> '.join(symbols)} at {self.position}"


class Changes(list[Edit]):
    """An alignment without the matches that leave a symbol as it is spelt."""

    def corrected(self, symbols: Sequence[str]) -> list[str]:
        made: list[str] = []
        done = 0
        for _, position, ideal, observed, _ in self:
            made += symbols[done:position]
            if ideal is not None:
                made.append(ideal)
            done = position if observed is None else position + 1
        return [*made, *symbols[done:]]

    def alignment(self, symbols: list[str]) -> list[Edit]:
        matches = unchanged(symbols)
        made: list[Edit] = []
        done = 0
        for edit in self:
            made += matches[done : edit.position]
            made.append(edit)
            done = edit.position if edit.observed is None else edit.position + 1
        return made + matches[done:]


def unchanged(symbols: list[str]) -> list[Edit]:
    """The alignment of a string with itself."""
    # The constructor of a named tuple is a Python function, which would take most of the time.
    rows = zip(repeat("match"), count(), symbols, symbols, repeat(0.0))
    return list(map(tuple.__new__, repeat(Edit), rows))
