"""The edits of an alignment of strings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, repeat, zip_longest
from typing import Literal, NamedTuple, TypeAlias

from structpr.core.symbols import quote

# Engines find a swap or a substitution of several symbols piece by piece. The pieces after the
# first are `more`, until they are `joined`.
EditKind: TypeAlias = Literal["match", "substitute", "missing", "extra", "swap", "more"]


class Several(str):
    """The side of an edit that has several symbols: their text, with a space between words."""

    symbols: tuple[str, ...]

    @staticmethod
    def of(symbols: Sequence[str], words: bool) -> str:
        if len(symbols) == 1:
            return symbols[0]
        text = Several((" " if words else "").join(symbols))
        text.symbols = tuple(symbols)
        return text


class Edit(NamedTuple):
    """One step of an alignment. `position` counts the input's symbols before it."""

    kind: EditKind
    position: int
    ideal: str | None  # None if the symbol is extra
    observed: str | None  # None if the symbol is missing
    cost: float

    @property
    def ideal_symbols(self) -> tuple[str, ...]:
        return _symbols(self.ideal)

    @property
    def observed_symbols(self) -> tuple[str, ...]:
        return _symbols(self.observed)

    @property
    def sides(self) -> str:
        """What it changes, as a `costs` block names that."""
        return " -> ".join(
            _quoted(each) for each in (self.ideal, self.observed) if each is not None
        )

    def __str__(self) -> str:
        return f"{self.kind} {self.sides} at {self.position}"

    def columns(self) -> Iterator[Edit]:
        """Its symbols paired from the left, one edit a pair. The first change has the cost."""
        if not isinstance(self.ideal, Several) and not isinstance(self.observed, Several):
            yield self
            return
        pairs = zip_longest(self.ideal_symbols, self.observed_symbols)
        due = self.cost
        for at, (ideal, observed) in enumerate(pairs):
            kind: EditKind = "match" if ideal == observed else "substitute"
            if ideal is None or observed is None:
                kind = "extra" if ideal is None else "missing"
            position = self.position + min(at, len(self.observed_symbols))
            cost = 0.0 if kind == "match" else due
            due -= cost
            yield Edit(kind, position, ideal, observed, cost)


def _symbols(side: str | None) -> tuple[str, ...]:
    if isinstance(side, Several):
        return side.symbols
    return () if side is None else (side,)


def _quoted(side: str) -> str:
    symbols = _symbols(side)
    return quote(side) if "".join(symbols) == side else " ".join(map(quote, symbols))


def columns_of(alignment: Iterable[Edit]) -> list[Edit]:
    """An alignment in which no edit has more than one symbol on a side."""
    return [column for edit in alignment for column in edit.columns()]


def joined(pieces: Iterable[Edit], words: bool) -> list[Edit]:
    """With the pieces of each edit as one. A piece of a swap need not spell its ideal symbol."""
    groups: list[list[Edit]] = []
    for piece in pieces:
        if piece.kind == "more":
            groups[-1].append(piece)
        else:
            groups.append([piece])
    return [_whole(group, words) if group[1:] else group[0] for group in groups]


def _whole(pieces: list[Edit], words: bool) -> Edit:
    observed = [piece.observed for piece in pieces if piece.observed is not None]
    ideal = [piece.ideal for piece in pieces if piece.ideal is not None]
    if pieces[0].kind == "swap":
        ideal = [pieces[0].ideal or observed[1], pieces[1].ideal or observed[0]]
    return pieces[0]._replace(ideal=Several.of(ideal, words), observed=Several.of(observed, words))


class Changes(list[Edit]):
    """An alignment without the matches that leave a symbol as it is spelt."""

    def corrected(self, symbols: Sequence[str]) -> list[str]:
        made: list[str] = []
        done = 0
        for _, position, ideal, observed, _ in self:
            made += symbols[done:position]
            made += _symbols(ideal)
            done = position + len(_symbols(observed))
        return [*made, *symbols[done:]]

    def corrected_text(self, text: str) -> str | None:
        """`corrected` for a text of characters. None if an ideal symbol is not one character."""
        pieces = []
        done = 0
        for edit in self:
            if any(len(symbol) != 1 for symbol in edit.ideal_symbols):
                return None
            pieces += [text[done : edit.position], *edit.ideal_symbols]
            done = edit.position + len(edit.observed_symbols)
        return "".join([*pieces, text[done:]])

    def alignment(self, symbols: list[str]) -> list[Edit]:
        matches = unchanged(symbols)
        made: list[Edit] = []
        done = 0
        for edit in self:
            made += matches[done : edit.position]
            made.append(edit)
            done = edit.position + len(_symbols(edit.observed))
        return made + matches[done:]


def unchanged(symbols: list[str]) -> list[Edit]:
    """The alignment of a string with itself."""
    # The constructor of a named tuple is a Python function, which would take most of the time.
    rows = zip(repeat("match"), count(), symbols, symbols, repeat(0.0))
    return list(map(tuple.__new__, repeat(Edit), rows))
