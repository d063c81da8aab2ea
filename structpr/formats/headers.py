"""The usual names of columns, and how a table's header and separator are found."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from structpr.formats.decimals import MISSING, NUMBER
from structpr.formats.files import count_lines

STRING_HEADERS = ("string", "sequence")
LABEL_HEADERS = ("label", "class")
ID_HEADERS = ("id", "name")
TITLE_ROWS = 40  # the most that may stand above a header
DECLARED_SEPARATOR = re.compile(r'(?i)"?sep=(.)"?[,;\t ]*(?![^\r\n])')

_USUAL = {*STRING_HEADERS, *LABEL_HEADERS, *ID_HEADERS, "seq", "text", "case", "activity", "time"}
_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Layout:
    """How a delimited file is to be read."""

    separator: str
    header: list[str]  # "1", "2" and so on if the file has none
    has_header: bool
    skipped: int  # lines above the first row of data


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

    @property
    def numbers(self) -> list[str]:
        """Those among its first cells, which are enough to judge by."""
        return list(filter(NUMBER.fullmatch, self.cells[:50]))

    def has_any(self, names: Collection[str]) -> bool:
        return any(header_key(cell) in names for cell in self.cells)


def header_key(name: str) -> str:
    """A header as it is compared.

    >>> header_key(" Case_ID ")
    'case id'
    """
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def csv_reader(lines: Iterable[str], separator: str, strict: bool = True) -> Iterator[list[str]]:
    """The standard reader, without its limit of 128 KB to a field."""
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def find_layout(text: str, wanted: Collection[str], likely: str, ragged: bool) -> Layout:
    """The layout of a table that begins with `text`.

    The header is the row with one of the `wanted` names. Where columns are wanted by number, or
    none is, there may be no header. `likely` is the separator that the file's name suggests.
    A `ragged` table has rows of numbers that may differ in length.
    """
    lines = list(islice(io.StringIO(text, newline=""), _SAMPLE_ROWS))
    separators = [likely, "\t", ",", ";", " "]
    if declared := DECLARED_SEPARATOR.match(text):
        lines[0] = "\n"
        separators = [declared[1]]
    samples = {separator: _sample(lines, separator) for separator in dict.fromkeys(separators)}
    names = {header_key(name) for name in wanted if not name.isdecimal()}
    if names and not ragged:
        found = {mark: _named_row(rows, names) for mark, rows in samples.items() if mark != " "}
        if named := {mark: row for mark, row in found.items() if row}:
            separator = max(named, key=lambda mark: len(named[mark].cells))
            return Layout(separator, named[separator].cells, True, named[separator].end)
    separator = _separator(samples, ragged)
    if not (rows := samples[separator]):
        return Layout(separator, [], False, count_lines(text) + 1)
    top = _top_of_ragged(rows, names | _USUAL) if ragged else _top_of_table(rows)
    row = rows[top]
    if ragged:
        words = not row.numbers and row.cells[-1].lower() not in MISSING
        alone = len(rows) == 1 and len(row.cells) > 1  # the header of a table without rows
        headed = words and (alone or any(below.numbers for below in rows))
    else:
        headed = _heads_numbers(rows[top:]) or 0 < len(names) == len(set(wanted))
    if headed or row.has_any(names | _USUAL) or _counts_columns(rows[top:]):
        commented = separator == " " and row.cells[0] == "#"  # as NumPy writes a header
        return Layout(separator, row.cells[1:] if commented else row.cells, True, row.end)
    width = max(len(other.cells) for other in rows[top:] if ragged or other.length == row.length)
    numbers = [str(column + 1) for column in range(width)]
    return Layout(separator, numbers, False, row.start if ragged or row.after_gap else 0)


def _sample(lines: list[str], separator: str) -> list[_Row]:
    rows: list[_Row] = []
    reader = csv_reader(lines, separator, strict=False)
    start = 0
    with suppress(csv.Error):  # reading proper reports it
        for fields in reader:
            end = reader.line_num  # type: ignore[attr-defined]
            cells = list(map(str.strip, fields))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(_Row(start, end, cells, len(fields), not rows or rows[-1].end < start))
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
        for index, row in enumerate(rows[:TITLE_ROWS])
        if row.has_any(names)
        and (row.after_gap or all(above.filled < row.filled for above in rows[:index]))
    ]
    return max(found, key=lambda row: min(len(row.cells), width), default=None)


def _separator(samples: dict[str, list[_Row]], ragged: bool) -> str:
    """The mark that cuts the most rows into one number of cells, and then into the most digits."""

    def merit(mark: str) -> tuple[float, int]:
        rows = [row for row in samples[mark] if row.length > 1]
        digits = sum(len(number) for row in rows for number in row.numbers)
        if ragged:
            return 0, digits
        if mark == " ":  # Spaces come last, and only between numbers.
            numeric = rows and 2 * len(samples[mark][-1].numbers) > len(rows[-1].cells[:50])
            return (0.5 if numeric else 0), 0
        steady = max(Counter(row.length for row in rows).values(), default=0)
        return (steady, digits) if 2 * steady >= len(samples[mark]) else (0, 0)

    return max(samples, key=merit)


def _top_of_table(rows: list[_Row]) -> int:
    """The index of the first row below any titles."""
    width = _usual_width(rows)
    top = next(index for index, row in enumerate(rows) if len(row.cells) >= width)
    # Details of an export can be as wide as the table, but a gap and a header then follow them.
    for index, row in enumerate(rows[:TITLE_ROWS]):
        if row.after_gap and index > top and _heads_numbers(rows[index:]):
            top = top if _heads_numbers(rows[top:index]) else index
            break
    if top + 1 < len(rows) and rows[top].filled < width and _heads_numbers(rows[top + 1 :]):
        top += 1  # past the names of groups of columns
    return top


def _top_of_ragged(rows: list[_Row], names: set[str]) -> int:
    """The index of the header, or else of the first row of values."""
    numeric = (at for at, row in enumerate(rows) if len(row.numbers) >= min(2, row.filled))
    only_a_head = _named_row(rows, names) is rows[-1]
    rows = rows[: next(numeric, len(rows) if only_a_head else 0) + 1]
    # Details of an export, such as "Year,2024", are narrow and end at a gap.
    start = max(at for at, row in enumerate(rows) if row.after_gap)
    wide = [len(row.cells) >= len(rows[-1].cells) for row in rows]
    named = [at for at, row in enumerate(rows) if row.has_any(names) and (wide[at] or at >= start)]
    others = (at for at in range(start, len(rows)) if wide[at] or rows[at].numbers)
    return named[-1] if named else next(others)


def _heads_numbers(rows: list[_Row]) -> bool:
    """Whether the first row has a word over each column of numbers, and there is such a column."""
    words = []
    for column, cell in enumerate(rows[0].cells):
        below = [row.cells[column] for row in rows[1:] if column < len(row.cells)]
        numbers = [bool(NUMBER.fullmatch(c)) for c in below if c.lower() not in MISSING]
        if 2 * sum(numbers) > len(numbers) and cell.lower() not in MISSING:
            words.append(not NUMBER.fullmatch(cell))
    return bool(words) and all(words)


def _counts_columns(rows: list[_Row]) -> bool:
    """Whether the first row is 0, 1, 2 and so on, as pandas heads a bare matrix."""
    cells = rows[0].cells
    counting = list(map(str, range(len(cells))))
    below = rows[1].cells if len(rows) > 1 else []
    bare = cells == counting and len(cells) == len(below) > 2 and "." in "".join(below)
    return bare or cells == ["", *counting[:-1]]
