"""Finding a table's separator and header from its first lines."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from structpr.formats.files import count_lines

STRING_HEADERS = ("string", "sequence")
LABEL_HEADERS = ("label", "class")
ID_HEADERS = ("id", "name")

_USUAL = {*STRING_HEADERS, *LABEL_HEADERS, *ID_HEADERS, "seq", "text", "case", "activity", "time"}
_SAMPLE_ROWS = 200
_TITLE_ROWS = 40
NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,4})?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")  # or is the comma a decimal one?
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "?"})


@dataclass(frozen=True)
class Layout:
    """How a delimited file is to be read."""

    separator: str
    header: list[str]  # "1", "2" and so on if the file has none
    has_header: bool
    skipped: int  # lines above the first row of data
    regular: bool = False  # whether a wanted header comes first, or over rows that fit it


@dataclass(frozen=True)
class _Row:
    start: int  # lines above it
    end: int
    cells: list[str]  # without empty ones at the end
    length: int  # with them
    after_gap: bool

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def header_key(name: str) -> str:
    """A header as it is compared.

    >>> header_key(" Case_ID ")
    'case id'
    """
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def csv_reader(lines: Iterable[str], separator: str, strict: bool = True) -> Iterable[list[str]]:
    """The standard reader, without its limit of 128 KB to a field."""
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def find_layout(text: str, wanted: Collection[str], likely: str = ",") -> Layout:
    """The layout of a table that begins with `text`.

    The header is the row with one of the `wanted` names. Where columns are wanted by number, or
    none is, there may be no header. `likely` is the separator that the file's name suggests.
    """
    lines = list(islice(io.StringIO(text, newline=""), _SAMPLE_ROWS))
    separators = list(dict.fromkeys([likely, "\t", ";", ","]))
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', lines[0], re.IGNORECASE)):
        lines[0], separators = "\n", [declared[1]]
    samples = {separator: _sample(lines, separator) for separator in separators}
    names = {header_key(name) for name in wanted if not name.isdecimal()}
    named = {s: row for s, rows in samples.items() if (row := _named_row(rows, names))}
    if named:
        separator = max(named, key=lambda s: len(named[s].cells))
        row = named[separator]
        below = [other for other in samples[separator] if other.start > row.start]
        fitting = sum(len(other.cells) <= len(row.cells) <= other.length for other in below)
        first = row is samples[separator][0]
        regular = first or (len(row.cells) > 1 and 2 * fitting > len(below))
        return Layout(separator, row.cells, True, row.end, regular)
    separator = _steadiest(samples, "".join(lines), likely)
    rows = samples[separator] if separator in samples else _sample(lines, separator)
    if not rows:
        return Layout(separator, [], False, count_lines(text) + 1)
    return _unnamed(rows, separator, optional=len(names) < len(set(wanted)) or not wanted)


def _sample(lines: list[str], separator: str) -> list[_Row]:
    rows: list[_Row] = []
    reader = csv_reader(lines, separator, strict=False)
    start = 0
    with suppress(csv.Error):  # reading proper reports it
        for fields in reader:
            end = reader.line_num  # type: ignore[attr-defined]
            cells = [field.strip() for field in fields]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                gap = not rows or rows[-1].end < start
                rows.append(_Row(start, end, cells, len(fields), gap))
            start = end
    return rows


def _usual_width(rows: list[_Row]) -> int:
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _named_row(rows: list[_Row], names: set[str]) -> _Row | None:
    """The first row of full width with a wanted name, under nothing that looks like data."""
    width = _usual_width(rows)
    found = [
        row
        for index, row in enumerate(rows[:_TITLE_ROWS])
        if not names.isdisjoint(map(header_key, row.cells))
        and (row.after_gap or all(above.filled < row.filled for above in rows[:index]))
    ]
    return max(found, key=lambda row: min(len(row.cells), width), default=None)


def _steadiest(samples: dict[str, list[_Row]], text: str, likely: str) -> str:
    """The separator that cuts the most rows into one number of cells."""
    if len(samples) == 1:
        return next(iter(samples))
    decimal_commas = not re.search(r"(?<!\d),|,(?!\d)", text)
    order = [likely] if likely == "\t" else ["\t", *(";," if decimal_commas else ",;")]

    def steadiness(separator: str) -> int:
        lengths = Counter(row.length for row in samples[separator] if row.length > 1)
        return max(lengths.values(), default=0)

    best = max(order, key=steadiness)
    if 2 * steadiness(best) >= max(1, len(samples[best])):
        return best
    words = text.rstrip().rpartition("\n")[2].split()
    return " " if len(words) > 1 and all(map(NUMBER.fullmatch, words)) else likely


def _unnamed(rows: list[_Row], separator: str, optional: bool) -> Layout:
    """The layout where no wanted name shows the header."""
    width = _usual_width(rows)
    top = next(index for index, row in enumerate(rows) if len(row.cells) >= width)
    # Details of an export can be as wide as the table, but a gap and a header then follow them.
    for index, row in enumerate(rows[:_TITLE_ROWS]):
        if row.after_gap and index > top and _heads_numbers(rows[index:]):
            top = top if _heads_numbers(rows[top:index]) else index
            break
    if top + 1 < len(rows) and rows[top].filled < width and _heads_numbers(rows[top + 1 :]):
        top += 1  # names of groups of columns
    row = rows[top]
    usual = not _USUAL.isdisjoint(map(header_key, row.cells))
    frame = row.cells == ["", *map(str, range(width - 1))]  # how pandas saves a bare matrix
    if not optional or usual or frame or _heads_numbers(rows[top:]):
        return Layout(separator, row.cells, True, row.end)
    width = max(len(other.cells) for other in rows if other.length == row.length)
    numbers = [str(column + 1) for column in range(width)]
    return Layout(separator, numbers, False, row.start if row.after_gap else 0)


def _heads_numbers(rows: list[_Row]) -> bool:
    """Whether the first row has a word over each column of numbers, and there is such a column."""
    words = []
    for column, cell in enumerate(rows[0].cells):
        below = [row.cells[column] for row in rows[1:] if column < len(row.cells)]
        numbers = [bool(NUMBER.fullmatch(c)) for c in below if c.lower() not in MISSING]
        if 2 * sum(numbers) > len(numbers) and cell.lower() not in MISSING:
            words.append(not NUMBER.fullmatch(cell))
    return bool(words) and all(words)
