"""One position of an alignment of strings."""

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


def unchanged(symbols: list[str]) -> list[Edit]:
    """The alignment of a string with itself."""
    return [Edit("match", at, symbol, symbol, 0.0) for at, symbol in enumerate(symbols)]
