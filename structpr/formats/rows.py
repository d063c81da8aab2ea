"""Writing rows of results, a chunk of columns at a time."""

from __future__ import annotations

import json
import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import chain, count
from typing import IO, TYPE_CHECKING, Any, Self, TypeAlias

from structpr.core.errors import InputError
from structpr.formats.files import FORMAT_OF_EXTENSION, FilePath, extension

if TYPE_CHECKING:
    from structpr.core.arrays import Array

Column: TypeAlias = Any  # a sequence of cells, a NumPy array or `PackedStrings`

FORMATS = ("table", "tsv", "csv", "jsonl")

_WIDEST_PADDING = 60
_TABLE_ROWS = 256
_FORMULA_SIGNS = "=+-@"
# What may call for quotes or escapes.
_MARKS = {"jsonl": '"\\', "tsv": '" ', "csv": '" ,' + _FORMULA_SIGNS, "table": ""}
# Control characters, and those that break or reorder a line.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# A lone sign, as for a strand, and a signed number are no formulas.
_FORMULA = re.compile(r"[\t\r]|\s*(?:[=@]|[-+](?!\d*\.?\d*\Z))")
_to_json = json.JSONEncoder(ensure_ascii=False).encode


def named_format(path: FilePath) -> str | None:
    """The format of rows that a file's extension names, under any compression.

    >>> named_format("out.CSV.gz"), named_format("out.txt")
    ('csv', None)
    """
    format = FORMAT_OF_EXTENSION.get(extension(path))
    return format if format in FORMATS else None


class RowWriter:
    """Writes rows as a table for people, or as TSV, CSV or JSON Lines.

    With no `format`, a terminal gets a table and anything else TSV.

    >>> import sys
    >>> with RowWriter(sys.stdout, ["id", "score"], "csv") as writer:
    ...     writer.write(["a,b", "c"], [2.0, None])
    id,score
    "a,b",2
    c,
    """

    def __init__(self, stream: IO[str], columns: Sequence[str], format: str | None = None) -> None:
        self._terminal = stream.isatty()
        self.format = format or ("table" if self._terminal else "tsv")
        if self.format not in FORMATS:
            raise InputError(f"there is no format {format!r}; the formats are {', '.join(FORMATS)}")
        self.stream = stream
        self.columns = list(columns)
        self._separator = "," if self.format == "csv" else "\t"
        self._widths = [0] * len(self.columns)
        self._brought: list[str] | None = None
        self._waiting: list[Sequence[str]] = []
        self._header_due = self.format != "jsonl"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            self.write(*[[] for _ in self.columns])
            self._write_table(len(self._waiting))
            self.stream.flush()

    def widen(self, names: Sequence[str]) -> None:
        """Add the columns that a table brings along, before the first chunk. Later ones must agree.

        One that is named like another gets the ending `_input`.
        """
        if self._brought is None:
            self._brought = list(names)
            for name in names:
                endings = chain([name, f"{name}_input"], (f"{name}_input{n}" for n in count(2)))
                self.columns.append(next(each for each in endings if each not in self.columns))
                self._widths.append(0)
        elif list(names) != self._brought:
            raise InputError("to keep their columns, all tables must have the same header")

    def write(self, *columns: Column, index: Array | None = None) -> None:
        """Write one chunk: for each column a list or a NumPy array, all of one length.

        With an `index` array, the columns after the first hold just the distinct rows it picks.
        """
        whole = columns if index is None else columns[1:]
        if len(columns) != len(self.columns) or len(set(map(len, whole))) != 1:
            raise ValueError(f"expected {len(self.columns)} columns of one length")
        packed = index is not None and self._can_stay_packed(columns[0])
        cells = [
            [] if packed and not n else self._cells(column) for n, column in enumerate(columns)
        ]
        names = self._cells(self.columns)
        header = [names] if self._header_due else []
        self._header_due = False
        if self.format == "table":
            rest = cells[1:] if index is None else [_picked(column, index) for column in cells[1:]]
            self._waiting += [*header, *zip(cells[0], *rest, strict=True)]
            self._write_table(len(self._waiting) // _TABLE_ROWS * _TABLE_ROWS)
            return
        if self.format == "jsonl":
            opening = f"{{{names[0]}: "
            closing = "}\n"
            marks = [f", {name}: " for name in names[1:]]
        else:
            opening = ""
            closing = "\n"
            marks = [self._separator] * (len(cells) - 1)
            self.stream.writelines(self._separator.join(names) + "\n" for _ in header)
            if len(cells) == 1:  # an empty line would be no row
                cells = [[cell or '""' for cell in cells[0]]]
        if index is not None:
            rows = zip(*cells[1:], strict=True)
            tails = ["".join(map(str.__add__, marks, row)) + closing for row in rows]
            if packed:
                self._write_packed(columns[0], opening, tails, index)
                return
            cells = [cells[0], _picked(tails, index)]
            marks = [""]
            closing = ""
        self.stream.write(_interleaved(cells, [opening, *marks, closing]))

    def _can_stay_packed(self, ids: Column) -> bool:
        takes_bytes = self.format != "table" and hasattr(self.stream, "buffer")
        if not takes_bytes or not hasattr(ids, "batch"):
            return False
        from structpr.formats.packed import need_no_quotes

        inner = '"\\' if self.format == "jsonl" else '"' + self._separator
        return need_no_quotes(ids, inner, _FORMULA_SIGNS if self.format == "csv" else "")

    def _write_packed(self, ids: Column, opening: str, tails: list[str], index: Array) -> None:
        from structpr.formats.packed import joined_rows

        quote = '"' if self.format == "jsonl" else ""
        self.stream.flush()
        rows = joined_rows(ids, opening + quote, [quote + tail for tail in tails], index)
        self.stream.buffer.write(rows.data)  # type: ignore[attr-defined]

    def _write_table(self, count: int) -> None:
        """Rows are aligned in groups of a fixed size, so that the chunks do not show."""
        for at in range(0, count, _TABLE_ROWS):
            rows = self._waiting[at : at + _TABLE_ROWS]
            self.stream.write(self._aligned(list(map(list, zip(*rows, strict=True)))))
        del self._waiting[:count]

    def _cells(self, column: Column) -> list[str]:
        if hasattr(column, "dtype") and column.dtype.kind in "fiu" and column.ndim == 1:
            import numpy as np

            distinct, places = np.unique(column, return_inverse=True)
            cells: list[str] = np.array(self._each(distinct.tolist()), object)[places].tolist()
            return cells
        values = column.tolist() if hasattr(column, "tolist") else list(column)
        try:
            if self._is_plain("".join(values)):
                return [f'"{value}"' for value in values] if self.format == "jsonl" else values
        except TypeError:
            pass
        if set(map(type, values)) <= {str, type(None)}:
            known = dict.fromkeys(values)
            return list(map(dict(zip(known, self._each(known), strict=True)).__getitem__, values))
        return self._each(values)

    def _is_plain(self, text: str) -> bool:
        """Whether no cell of a column, joined into `text`, needs quotes or escapes."""
        if any(mark in text for mark in _MARKS[self.format]):
            return False
        if text.isascii():  # several times quicker than isprintable
            return not text.encode().translate(None, bytes(range(32, 127)))
        return text.isprintable()

    def _each(self, values: Column) -> list[str]:
        return list(map(self._json if self.format == "jsonl" else self._field, values))

    def _json(self, value: object) -> str:
        text = _json(value)
        return _CONTROL.sub(lambda m: f"\\u{ord(m[0]):04x}", text) if self._terminal else text

    def _field(self, value: object) -> str:
        if isinstance(value, float):
            return _number(value)
        if value is None:
            return ""
        text = value if isinstance(value, str) else _json(value)
        if self._terminal or self.format == "table":
            text = _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
        if self.format == "table":
            return text
        if self.format == "csv" and _FORMULA.match(text):
            text = "'" + text
        special = '"' in text or self._separator in text or "\n" in text or "\r" in text
        return '"' + text.replace('"', '""') + '"' if special or text != text.strip() else text

    def _aligned(self, cells: list[list[str]]) -> str:
        """Columns only ever widen, since earlier chunks are on the screen already."""
        for index, column in enumerate(cells[:-1]):
            widths = list(map(_width, column))
            fitting = (width for width in widths if width <= _WIDEST_PADDING)
            full = max(self._widths[index], max(fitting, default=0))
            self._widths[index] = full
            cells[index] = [c + " " * (full - w) for c, w in zip(column, widths, strict=True)]
        return "".join("  ".join(row).rstrip(" ") + "\n" for row in zip(*cells, strict=True))


def _interleaved(cells: list[list[str]], marks: list[str]) -> str:
    """The rows, with a mark before each cell and one after the last."""
    pieces: list[list[str] | str] = [marks[0]]
    for column, mark in zip(cells, marks[1:], strict=True):
        pieces += column, mark
    pieces = [piece for piece in pieces if piece != ""]
    parts = [piece if isinstance(piece, str) else "" for piece in pieces] * len(cells[0])
    for place, piece in enumerate(pieces):
        if isinstance(piece, list):
            parts[place :: len(pieces)] = piece
    return "".join(parts)


def _picked(cells: list[str], index: Array) -> list[str]:
    import numpy as np

    picked: list[str] = np.array(cells, object).take(index).tolist()
    return picked


def _number(value: float) -> str:
    return "" if math.isnan(value) else f"{value + 0.0:.12g}"  # adding 0 turns -0 into 0


def _json(value: object) -> str:
    if isinstance(value, str):
        return _to_json(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float):
        return f'"{value}"' if math.isinf(value) else _number(value) or "null"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_json(str(k))}: {_json(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_json, value)) + "]"
    return str(value) if type(value) is int else _to_json(value)


def _width(text: str) -> int:
    """Cells of a terminal that the text fills."""
    if text.isascii():
        return len(text)
    spacing = (char for char in text if not unicodedata.combining(char))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing)
