"""The table reader: CSV, TSV, semicolons and JSON Lines, streamed, with every field as text."""

from __future__ import annotations

import csv
import io
import json
import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice, repeat
from typing import Any, TypeAlias

from structpr.core.errors import InputError
from structpr.formats.files import (
    CHUNK_SIZE,
    Block,
    FilePath,
    Progress,
    extension,
    name_of,
    open_blocks,
    with_line_feeds,
)
from structpr.formats.layout import STRING_HEADERS, csv_reader, find_layout, header_key

# Line numbers, and columns as long. A cell is a str, or in JSON Lines perhaps a list of them.
Chunk: TypeAlias = tuple[Sequence[int], list[list[Any]]]

EXTENSIONS = {"csv": "csv", "tsv": "tsv", "tab": "tsv", "jsonl": "jsonl", "ndjson": "jsonl"}
_LONGEST_OPEN_QUOTE = 16 * CHUNK_SIZE
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)


def shown(value: object) -> str:
    """A value for a message: quoted, cut short, and with no control character."""
    text = repr(value[:60] if isinstance(value, str) else value)
    return text if len(text) <= 50 else text[:47] + "..."


class Table(ABC):
    """A header, and rows that can be read once: singly, or a chunk of columns at a time."""

    name: str
    header: list[str]
    has_header: bool = True
    separator: str | None = None  # None in JSON Lines

    def find(self, names: Sequence[str], option: str = "--column") -> int | None:
        """The index of the first of these names that the header has."""
        keys = [header_key(cell) for cell in self.header]
        for key in map(header_key, names):
            if keys.count(key) > 1:
                raise InputError(
                    f"{self.name}: several columns are named {key!r}; "
                    f"choose one by its number with {option}. {self._listing()}"
                )
            if key in keys:
                return keys.index(key)
        return None

    def column(
        self,
        name: str | int | None = None,
        defaults: Sequence[str] = STRING_HEADERS,
        option: str = "--column",
    ) -> int:
        """The index of a column given by name or 1-based number, or else of a default one."""
        names = defaults if name is None else [str(name)]
        if (index := self.find(names, option)) is not None:
            return index
        if re.fullmatch(r"[0-9]{1,9}", str(name)) and 1 <= int(names[0]) <= len(self.header):
            return int(names[0]) - 1
        raise InputError(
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

    @abstractmethod
    def chunks(self, columns: Sequence[int] | None = None) -> Iterator[Chunk]:
        """The chosen columns, or all, in chunks of bounded size."""

    def __iter__(self) -> Iterator[tuple[int, list[Any]]]:
        for lines, columns in self.chunks():
            yield from zip(lines, map(list, zip(*columns, strict=True)), strict=True)

    def require_text(self, lines: Sequence[int], cells: list[Any], what: str) -> None:
        """Refuse a column in which a cell is empty, or is a list."""
        if not all(cells) or (self.separator is None and list in map(type, cells)):
            row = next(i for i, cell in enumerate(cells) if not cell or isinstance(cell, list))
            fault = "a list" if cells[row] else "empty"
            raise InputError(f"{self.name}:{lines[row]}: the {what} is {fault}")


@contextmanager
def open_table(
    path: FilePath,
    *,
    encoding: str = "utf-8",
    wanted: Collection[str | int | None] = STRING_HEADERS,
    format: str | None = None,
    progress: Progress = None,
) -> Iterator[Table]:
    """Open a table. `wanted` holds the names or numbers of the columns that will be asked for.

    The names tell the header from a title above it. With a number among them, or with none at
    all, the table need not have a header.
    """
    with open_blocks(path, encoding, progress) as blocks:
        yield table_of(blocks, name_of(path), wanted, format or EXTENSIONS.get(extension(path)))


def table_of(
    blocks: Iterator[Block],
    name: str,
    wanted: Collection[str | int | None],
    format: str | None,
    keep_empty: bool = False,
) -> Table:
    """The table in a text that is open already."""
    first = next((block for block in blocks if not block[1].isspace()), (1, ""))
    blocks = chain([first], blocks)
    if format == "jsonl" or (format is None and json_keys(first[1])):
        return _JsonLines(name, blocks)
    names = [str(column) for column in wanted if column is not None]
    return _Delimited(name, blocks, names, "\t" if format == "tsv" else ",", keep_empty)


def json_keys(text: str) -> list[str]:
    """The keys of the JSON object on the first line, if there is one."""
    try:
        line = re.match(r"\s*(\{.*)", text)
        return list(_JSON.raw_decode(line[1])[0]) if line else []
    except (ValueError, RecursionError):
        return []


class _Delimited(Table):
    separator: str

    def __init__(
        self, name: str, blocks: Iterator[Block], wanted: list[str], likely: str, keep_empty: bool
    ) -> None:
        line, text = next(blocks)
        layout = find_layout(text, wanted, likely)
        self.name, self.separator = name, layout.separator
        self.header, self.has_header = layout.header, layout.has_header
        above = "".join(islice(io.StringIO(text, newline=""), layout.skipped))
        self._blocks = chain([(line + layout.skipped, text[len(above) :])], blocks)
        self._keep_empty = keep_empty and len(self.header) == 1
        if any("\n" in cell for cell in self.header) and above.count('"') % 2:
            raise InputError(f"{name}:{line}: a quote in the header is never closed")

    def chunks(self, columns: Sequence[int] | None = None) -> Iterator[Chunk]:
        chosen = range(len(self.header)) if columns is None else columns
        for line, text in self._blocks:
            if plain := self._split(text, chosen):
                yield range(line, line + len(plain[0])), plain
                continue
            for lines, rows in self._parse(line, text):
                if rows:
                    yield lines, [[row[column] for row in rows] for column in chosen]

    def _split(self, text: str, chosen: Sequence[int]) -> list[list[str]] | None:
        """The columns of a block in a few passes, if it has no quote and no odd row."""
        if '"' in text or self.separator == " " or not self.header:
            return None
        text = with_line_feeds(text).removesuffix("\n")
        width = len(self.header)
        if set(map(str.count, text.split("\n"), repeat(self.separator))) != {width - 1}:
            return None
        cells = text.replace("\n", self.separator).split(self.separator)
        columns = [list(map(str.strip, cells[column::width])) for column in chosen]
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
                if (row := self._fitted(fields, raw, line)) is not None:
                    lines.append(line)
                    rows.append(row)
                line, size = line + len(source), size + len(raw)
                source.clear()
                if size > CHUNK_SIZE:
                    yield lines, rows
                    lines, rows, size = [], [], 0
        except csv.Error:
            raise InputError(
                f"{self.name}:{line}: a quote is not closed, or text follows the closing one; "
                'put the whole field in quotes and write each quote inside it as ""'
            ) from None
        yield lines, rows

    def _fitted(self, fields: list[str], raw: str, line: int) -> list[str] | None:
        """The row without padding and as wide as the header, or None if it is empty."""
        row = list(map(str.strip, fields))
        if row != fields:  # spaces inside quotes are meant
            row = [
                field if field != cell and '"' + field.replace('"', '""') + '"' in raw else cell
                for field, cell in zip(fields, row, strict=True)
            ]
        width = len(self.header)
        if not any(row):
            return [""] if self._keep_empty or (width == 1 and '"' in raw) else None
        if len(row) < width or any(row[width:]):
            advice = f"; a field with {self.separator!r} in it needs quotes" * (len(row) > width)
            raise InputError(
                f"{self.name}:{line}: the table has {width} column{'s' * (width != 1)}, "
                f"but this row has {len(row)}: {shown(raw.strip())}{advice}"
            )
        return row


class _JsonLines(Table):
    def __init__(self, name: str, blocks: Iterator[Block]) -> None:
        self.name = name
        first = self._objects(next(blocks))
        self.header = list(dict.fromkeys(chain.from_iterable(first.values())))
        self._parsed = chain([first], map(self._objects, blocks))

    def _objects(self, block: Block) -> dict[int, dict[str, Any]]:
        objects = {}
        for line, text in enumerate(with_line_feeds(block[1]).split("\n"), block[0]):
            if not text or text.isspace():
                continue
            try:
                value = _JSON.decode(text)
                if "\\ud" in text or "\\uD" in text:  # half a surrogate pair is not text
                    json.dumps(value, ensure_ascii=False).encode()
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", getattr(error, "reason", "nested too deeply"))
                raise InputError(
                    f"{self.name}:{line}: not a line of JSON ({cause}): {shown(text)}"
                ) from None
            objects[line] = value if isinstance(value, dict) else {"string": value}
        return objects

    def chunks(self, columns: Sequence[int] | None = None) -> Iterator[Chunk]:
        """A key that is asked for must be in every object; otherwise a missing one is empty."""
        keys = self.header if columns is None else [self.header[column] for column in columns]
        for objects in filter(None, self._parsed):
            cells = [[row.get(key) for row in objects.values()] for key in keys]
            for key, column in zip(keys, cells, strict=True):
                if set(map(type, column)) != {str}:
                    column[:] = (
                        self._cell(line, row, key, columns is not None)
                        for line, row in objects.items()
                    )
            yield list(objects), cells

    def _cell(self, line: int, row: dict[str, Any], key: str, required: bool) -> str | list[str]:
        value = row.get(key)
        if isinstance(value, str) or (isinstance(value, list) and set(map(type, value)) <= {str}):
            return value
        if required and key not in row:
            raise InputError(f"{self.name}:{line}: there is no {key!r} in this object")
        if required and isinstance(value, dict | list):
            raise InputError(f"{self.name}:{line}: {key!r} is neither text nor a list of symbols")
        return "" if value is None else json.dumps(value, ensure_ascii=False)
