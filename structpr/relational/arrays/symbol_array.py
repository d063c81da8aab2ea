"""A rectangle of symbols, and the change of one of its cells."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Real
from typing import NamedTuple

from structpr.core.alphabet import nfc
from structpr.core.errors import InputError
from structpr.core.symbols import quote

ROW_END = "/"


class SymbolArray(NamedTuple):
    """Each character of a row is a cell.

    >>> print(SymbolArray.of([[1, 0], [True, 1]]))
    10/11
    """

    rows: tuple[str, ...]

    @staticmethod
    def of(given: object) -> SymbolArray:
        """From text with `/` or line ends between its rows, from rows, or from a NumPy array."""
        if isinstance(given, SymbolArray):
            return given
        if isinstance(given, str):
            rows = _text_rows(nfc(given))
        else:
            rows = list(map(_row_text, _listed(given, "an array")))
        if not any(rows):
            raise InputError("an array has at least one cell")
        for number, row in enumerate(rows, 1):
            if len(row) != len(rows[0]):
                sizes = f"row {number} has {len(row)} cells, but the first has {len(rows[0])}"
                raise InputError(f"an array is a rectangle; {sizes}")
        return SymbolArray(tuple(rows))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    def __str__(self) -> str:
        if any(ROW_END in row for row in self.rows):
            return "".join(f"{row}\n" for row in self.rows)
        return ROW_END.join(self.rows)


def _text_rows(text: str) -> list[str]:
    if "\n" in text:
        return [row.removesuffix("\r") for row in text.strip("\r\n").split("\n")]
    return text.removesuffix(ROW_END).split(ROW_END)


def _listed(given: object, what: str) -> list[object]:
    if isinstance(given, bytes) or not isinstance(given, Iterable):
        raise TypeError(f"{what} must be text or a sequence, not {given!r:.40}")
    return list(given.tolist() if hasattr(given, "tolist") else given)


def _row_text(row: object) -> str:
    return nfc(row) if isinstance(row, str) else "".join(map(_cell_text, _listed(row, "a row")))


def _cell_text(cell: object) -> str:
    if isinstance(cell, Real) and cell in range(10):
        return str(int(float(cell)))
    if not isinstance(cell, str) or len(nfc(cell)) != 1:
        raise InputError(f"a cell is one character, a digit or a truth value; not {cell!r:.40}")
    return nfc(cell)


class CellEdit(NamedTuple):
    """Rows and columns are counted from 0."""

    row: int
    column: int
    ideal: str
    observed: str
    cost: float

    def __str__(self) -> str:
        change = f"{quote(self.ideal)} -> {quote(self.observed)}"
        return f"substitute {change} in row {self.row}, column {self.column}"
