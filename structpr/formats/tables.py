"""The table reader: CSV, TSV, ARFF and JSON Lines, streamed, with every field as text."""

import csv
import io
import json
import re
import unicodedata
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.errors import InputError
from structpr.formats.arff import arff_as_csv
from structpr.formats.decimals import NumberParser
from structpr.formats.files import CHUNK_SIZE, Block, FilePath, with_line_feeds
from structpr.formats.headers import (
    LABEL_HEADERS,
    STRING_HEADERS,
    Layout,
    csv_reader,
    find_layout,
    header_key,
)
from structpr.formats.json_values import bare_objects, json_keys, json_value
from structpr.formats.sources import Source, note, open_source, title

# A text, or in JSON Lines perhaps a list.
Cell: TypeAlias = Any
Row: TypeAlias = tuple[int, list[Cell]]  # after its line
# The line of each row, and columns as long.
Chunk: TypeAlias = tuple[Sequence[int], list[list[Cell]]]
# One line or column for some cells, or one for each of them.
Places: TypeAlias = int | Sequence[int]
# From a block with line feeds, the separator, the width and the chosen columns to their cells.
Shortcut: TypeAlias = Callable[[str, str, int, Sequence[int]], list[Any] | None]

_LONGEST_OPEN_QUOTE = 16 * CHUNK_SIZE
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum)\W*")
_KINDS = {None: "JSON Lines", "\t": "TSV", " ": "a table with spaces between its columns"}


def shown(value: object) -> str:
    """A value for a message: quoted, cut short, and with no control character."""
    text = repr(value[:60] if isinstance(value, str) else value)
    return text if len(text) <= 50 else text[:47] + "..."


def composed(names: Sequence[str]) -> list[str]:
    """The names in NFC and with plain spaces, so that what looks the same is one name."""
    forms = {name: unicodedata.normalize("NFC", name).replace("\xa0", " ") for name in set(names)}
    if all(name == form for name, form in forms.items()):
        return list(names)
    return list(map(forms.__getitem__, names))


def refuse_totals(names: list[str], place: str) -> None:
    """Refuse a last row that sums the others up, given a column of labels or of rows' names."""
    if _TOTAL.fullmatch(names[-1]) and names.count(names[-1]) == 1:
        raise InputError(f"{place}: this row holds totals, not a sample; remove it")


class Table(ABC):
    """A header, and rows that can be read once."""

    name: str
    header: list[str]
    has_header: bool = True
    separator: str | None = None  # None in JSON Lines
    label_headers: Sequence[str] = LABEL_HEADERS
    takes_all = False  # whether a key that the header lacks would be lost, and so is refused
    # A quicker way to cut a block into columns, which gives None for one that it cannot take.
    shortcut: Shortcut | None = None

    @abstractmethod
    def chunks(self, required: Sequence[int], optional: Sequence[int] = ()) -> Iterator[Chunk]:
        """These columns, in chunks of bounded size. A JSON object may lack the optional ones."""

    @abstractmethod
    def __iter__(self) -> Iterator[Row]:
        """Each row, however many cells it has."""

    def find(self, given: str | int | None, usual: Sequence[str], option: str) -> int | None:
        """The index of the column given by name or 1-based number, or of a usual one, if any."""
        keys = [header_key(cell) for cell in self.header]
        for key in map(header_key, usual if given is None else [str(given)]):
            if keys.count(key) > 1:
                raise InputError(
                    f"{self.name}: several columns are named {key!r}; "
                    f"choose one by its number with {option}. {self._listing()}"
                )
            if key in keys:
                return keys.index(key)
        if given is None:
            return None
        if re.fullmatch(r"[0-9]{1,9}", str(given)) and 1 <= int(given) <= len(self.header):
            return int(given) - 1
        raise self._lacks([str(given)], option)

    def column(self, given: str | int | None, usual: Sequence[str], option: str) -> int:
        """As `find`, for a column that must be there."""
        if (index := self.find(given, usual, option)) is None:
            raise self._lacks(usual, option)
        return index

    @property
    def has_index(self) -> bool:
        """Whether the first column is the index of a data frame, which has no name."""
        return self.header[:1] in ([""], ["Unnamed: 0"])

    def _lacks(self, names: Sequence[str], option: str) -> InputError:
        return InputError(
            f"{self.name}: there is no column {' or '.join(map(repr, names[:3]))}; "
            f"give its name or number with {option}. {self._listing()}"
        )

    def _listing(self) -> str:
        if not self.header:
            return "The file is empty."
        if not self.has_header:
            return f"The file has no header, and its columns are 1 to {len(self.header)}."
        more = f" and {len(self.header) - 30} more" if len(self.header) > 30 else ""
        return f"The headers are {', '.join(map(shown, self.header[:30]))}{more}."

    def require_text(self, lines: Sequence[int], cells: Sequence[Cell], what: str) -> None:
        """Refuse a column in which a cell is empty, or is a list."""
        if not all(cells) or (self.separator is None and list in map(type, cells)):
            row = next(i for i, cell in enumerate(cells) if not cell or isinstance(cell, list))
            fault = "a list" if cells[row] else "empty"
            raise InputError(f"{self.name}:{lines[row]}: the {what} is {fault}")

    @cached_property
    def parser(self) -> NumberParser:
        """Spreadsheets separate by semicolons where the decimal mark is a comma."""
        return NumberParser("," if self.separator == ";" else ".")

    def describe(self, cells: Sequence[Cell], lines: Places, columns: Places, index: int) -> str:
        """One of the cells and its place, for a message."""
        line, column = (at if isinstance(at, int) else at[index] for at in (lines, columns))
        named = self.has_header and column < len(self.header) and self.header[column]
        return f"{self.name}:{line}: {shown(cells[index])} in column {shown(named or column + 1)}"

    def numbers(
        self, cells: Sequence[Cell], lines: Places, columns: Places, advice: str = ""
    ) -> Floats:
        """The cells' values, with NaN for missing ones."""
        if isinstance(cells, np.ndarray):  # from a shortcut
            return cells
        texts = cells if self.separator else list(map(str, cells))
        return self.parser.parse(texts, partial(self.describe, cells, lines, columns), advice)


@contextmanager
def open_table(
    path: FilePath, encoding: str = "utf-8", wanted: Collection[str | int | None] = STRING_HEADERS
) -> Iterator[Table]:
    """`table_of` a file that can be nothing but a table."""
    with open_source(path, encoding) as source:
        yield table_of(source, wanted)


def table_of(
    source: Source,
    wanted: Collection[str | int | None],
    keep_empty: bool = False,
    ragged: bool = False,
) -> Table:
    """The table in a file. `wanted` holds the names or numbers of columns that will be asked for.

    The names tell the header from a title above it. With a number among them, or with none at
    all, the table need not have a header. `ragged` is for rows of numbers of any length.
    """
    format = source.recognise("arff") or source.begins_like("fasta", "fastq", "graphml")
    if format not in (None, "csv", "tsv", "jsonl", "arff"):
        raise InputError(
            f"{source.name}: this is {title(format)}, which this command does not read"
        )
    blocks = source.whole_lines()
    nested = json_keys(source.head) or (ragged and source.head.startswith(("[", "{")))
    table: Table
    if format == "jsonl" or (format is None and nested):
        table = _JsonLines(source.name, blocks)
    elif format == "arff":
        header, label, blocks = arff_as_csv(source.name, blocks)
        table = _Delimited(source.name, blocks, Layout(",", header, True, 0), keep_empty)
        table.label_headers = [*LABEL_HEADERS, *label]
    else:
        first = next(blocks, (1, ""))
        names = [str(column) for column in wanted if column is not None]
        layout = find_layout(first[1], names, "\t" if format == "tsv" else ",", ragged)
        table = _Delimited(source.name, chain([first], blocks), layout, keep_empty)
    if format is None and source.head:
        note(source.name, f"read as {_KINDS.get(table.separator, 'CSV')}, from its content")
    if keep_empty and (table.separator is None or len(table.header) > 1):
        raise InputError(f"{source.name}: --keep-empty is for plain lines or a single column")
    return table


class _Delimited(Table):
    separator: str

    def __init__(
        self, name: str, blocks: Iterator[Block], layout: Layout, keep_empty: bool
    ) -> None:
        self.name = name
        self.separator = layout.separator
        self.header = layout.header
        self.has_header = layout.has_header
        self._keep_empty = keep_empty
        line, text = next(blocks)
        above = "".join(islice(io.StringIO(text, newline=""), layout.skipped))
        self._blocks = chain([(line + layout.skipped, text[len(above) :])], blocks)
        if any("\n" in cell for cell in self.header) and above.count('"') % 2:
            raise InputError(f"{name}:{line}: a quote in the header is never closed")

    def chunks(self, required: Sequence[int], optional: Sequence[int] = ()) -> Iterator[Chunk]:
        chosen = [*required, *optional]
        width = len(self.header)
        for line, text in self._blocks:
            if plain := self._split(text, chosen):
                yield range(line, line + len(plain[0])), plain
                continue
            for lines, rows in self._parse(line, text):
                for at, row in zip(lines, rows, strict=True):
                    if len(row) < width or any(row[width:]):
                        raise self._misfit(at, row)
                if rows:
                    yield lines, [[row[column] for row in rows] for column in chosen]

    def __iter__(self) -> Iterator[Row]:
        for line, text in self._blocks:
            if '"' in text:
                for lines, rows in self._parse(line, text):
                    yield from zip(lines, rows, strict=True)
                continue
            for at, each in enumerate(with_line_feeds(text).split("\n"), line):
                cells = each.split() if self.separator == " " else each.split(self.separator)
                if any(row := list(map(str.strip, cells))):
                    yield at, row

    def _misfit(self, line: int, row: list[str]) -> InputError:
        width = len(self.header)
        advice = f"; a field with {self.separator!r} in it needs quotes" if len(row) > width else ""
        return InputError(
            f"{self.name}:{line}: the table has {width} {'column' if width == 1 else 'columns'}, "
            f"but this row has {len(row)}: {shown(self.separator.join(row))}{advice}"
        )

    def _split(self, text: str, chosen: Sequence[int]) -> list[list[str]] | None:
        """The columns of a block in a few passes, if it has no odd quote and no odd row."""
        if self.separator == " " or not self.header:
            return None
        text = with_line_feeds(text)
        width = len(self.header)
        if self.shortcut and (quick := self.shortcut(text, self.separator, width, chosen)):
            return quick
        if '"' in text:
            return None
        text = text.removesuffix("\n")
        # Each line end becomes a cell, and these are evenly spaced if all rows have the width.
        cells = text.replace("\n", f"{self.separator}\n{self.separator}").split(self.separator)
        ends = (len(cells) + 1) // (width + 1) - 1
        if (len(cells) + 1) % (width + 1) or ends != text.count("\n"):
            return None
        if cells[width :: width + 1].count("\n") != ends:
            return None
        columns = [list(map(str.strip, cells[column :: width + 1])) for column in chosen]
        return columns if any(map(all, columns)) else None

    def _parse(self, line: int, text: str) -> Iterator[tuple[list[int], list[list[str]]]]:
        """The rows of a block, and of the next ones if a quoted field runs on into them."""
        waiting = deque(io.StringIO(text, newline=""))
        source: list[str] = []  # the lines of the row in hand

        # The standard reader refuses padding after a closing quote.
        mark = re.escape(self.separator)
        padded = re.compile(rf'(?<![^{mark}]) *("(?:[^"]++|"")*+"?)(?: +(?={mark}|[\r\n]|\Z))?')

        def feed() -> Iterator[str]:
            while waiting or source:
                if not waiting:
                    block = next(self._blocks, None)
                    if block is None or sum(map(len, source)) > _LONGEST_OPEN_QUOTE:
                        raise InputError(f"{self.name}:{line}: a quote is never closed")
                    waiting.extend(io.StringIO(block[1], newline=""))
                text = waiting.popleft()
                source.append(padded.sub(r"\1", text) if '" ' in text and not source else text)
                yield source[-1]

        lines: list[int] = []
        rows: list[list[str]] = []
        size = 0
        try:
            for fields in csv_reader(feed(), self.separator):
                raw = "".join(source)
                row = _unpadded(fields, raw)
                if any(row) or self._keep_empty or (len(self.header) == 1 and '"' in raw):
                    lines.append(line)
                    rows.append(row or [""])
                line += len(source)
                size += len(raw)
                source.clear()
                if size > CHUNK_SIZE:
                    yield lines, rows
                    lines = []
                    rows = []
                    size = 0
        except csv.Error:
            raise InputError(
                f"{self.name}:{line}: a quote is not closed, or text follows the closing one; "
                'put the whole field in quotes and write each quote inside it as ""'
            ) from None
        yield lines, rows


def _unpadded(fields: list[str], raw: str) -> list[str]:
    """The fields without the spaces around them, unless those stand inside quotes."""
    row = list(map(str.strip, fields))
    if '"' not in raw or row == fields:
        return row
    return [
        field if field != cell and '"' + field.replace('"', '""') + '"' in raw else cell
        for field, cell in zip(fields, row, strict=True)
    ]


class _JsonLines(Table):
    """A line that is no object has its value in the column `string`."""

    def __init__(self, name: str, blocks: Iterator[Block]) -> None:
        self.name = name
        first = self._objects(next(blocks, (1, "")))
        self.header = list(dict.fromkeys(chain.from_iterable(first.values())))
        self._parsed = chain([first], map(self._objects, blocks))

    def _objects(self, block: Block) -> dict[int, dict[str, object]]:
        lines = with_line_feeds(block[1]).removesuffix("\n").split("\n")
        if plain := bare_objects(lines):
            return dict(enumerate(plain, block[0]))
        objects = {}
        for line, text in enumerate(lines, block[0]):
            if not text or text.isspace():
                continue
            try:
                value = json_value(text)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", getattr(error, "reason", "nested too deeply"))
                raise InputError(
                    f"{self.name}:{line}: not a line of JSON ({cause}): {shown(text)}; "
                    "JSON Lines has one whole record on each line, and "
                    "--input-format lines takes each line as a string"
                ) from None
            objects[line] = value if isinstance(value, dict) else {"string": value}
        return objects

    def chunks(self, required: Sequence[int], optional: Sequence[int] = ()) -> Iterator[Chunk]:
        keys = [self.header[column] for column in (*required, *optional)]
        for objects in filter(None, self._parsed):
            for line, row in objects.items() if self.takes_all else ():
                if late := [key for key in row if key not in self.header]:
                    raise InputError(
                        f"{self.name}:{line}: the key {late[0]!r} first comes here, too late to "
                        "become a column; add it to the first object"
                    )
            columns = [[row.get(key) for row in objects.values()] for key in keys]
            for index, cells in enumerate(columns):
                if set(map(type, cells)) == {str}:
                    continue
                for line, row in objects.items() if index < len(required) else ():
                    if (key := keys[index]) not in row:
                        raise InputError(f"{self.name}:{line}: there is no {key!r} in this object")
                    if isinstance(row[key], dict):
                        raise InputError(f"{self.name}:{line}: {key!r} is neither text nor a list")
                cells[:] = map(_cell, cells)
            yield list(objects), columns

    def __iter__(self) -> Iterator[Row]:
        for objects in self._parsed:
            for line, row in objects.items():
                yield line, [_cell(row.get(key)) for key in self.header]


def _cell(value: object) -> Cell:
    if isinstance(value, str | list):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)
