"""Strings from files of any supported format, streamed in chunks."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from structpr.core.errors import InputError
from structpr.formats import sequences
from structpr.formats.competitions import read_sample
from structpr.formats.files import (
    CHUNK_COUNT,
    CHUNK_SIZE,
    Block,
    FilePath,
    Progress,
    name_of,
    with_line_feeds,
)
from structpr.formats.headers import (
    DECLARED_SEPARATOR,
    ID_HEADERS,
    STRING_HEADERS,
    TITLE_ROWS,
    header_key,
)
from structpr.formats.sources import Source, note, open_source
from structpr.formats.tables import Cell, Table, composed, json_keys, table_of

FORMATS = ("lines", "fasta", "fastq", "csv", "tsv", "jsonl")


@dataclass(frozen=True)
class ReadOptions:
    """How to read strings. Columns are given by name or by 1-based number."""

    format: str | None = None
    column: str | None = None
    label: str | None = None
    id: str | None = None
    encoding: str = "utf-8"
    keep_empty: bool = False
    labelled: bool = False  # every record must have a label
    numbered: bool = False  # give each record's first line
    packed: bool = False  # ids and strings may come as `PackedStrings`
    spool: bool = False  # a very long record may come alone, as a `LongText`
    padding: str = ""  # characters to drop from the ends of plain lines

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise InputError(
                f"there is no input format {self.format!r}; the formats are {', '.join(FORMATS)}"
            )

    @property
    def wants_labels(self) -> bool:
        return self.labelled or self.label is not None


@dataclass(frozen=True)
class Records:
    """Strings with their names, and with their labels and places where these were asked for."""

    ids: list[str]
    strings: list[str] | list[list[str]]
    labels: list[str] | None = None
    lines: Sequence[int] | None = None
    files: list[str] | None = None

    def __len__(self) -> int:
        return len(self.strings)

    def __getitem__(self, rows: slice) -> Records:
        columns: list[Any] = [self.ids, self.strings, self.labels, self.lines, self.files]
        columns = [column and column[rows] for column in columns]
        return Records(*columns)

    def place(self, index: int) -> str:
        """Where a record stands, for a message."""
        if self.files is None or self.lines is None:
            return f"record {index + 1}"
        return f"{self.files[index]}:{self.lines[index]}"


def read_records(
    path: FilePath,
    options: ReadOptions | None = None,
    progress: Progress = None,
    tap: Callable[[Block], Block] | None = None,
) -> Iterator[Records]:
    """The records of a file, or of standard input for "-", in chunks of bounded size.

    No chunk is empty. `progress` is called with the position in the file as it is stored,
    and each block of text passes through `tap`.
    """
    options = options or ReadOptions()
    with open_source(path, options.encoding, options.format, progress, tap) as source:
        for records in nonempty(_read(source, options), source):
            parts = -(-len(records) // CHUNK_COUNT)
            step = -(-len(records) // parts)
            for at in range(0, len(records), step):
                yield records[at : at + step] if parts > 1 else records


def read_labelled(
    paths: FilePath | Iterable[FilePath], options: ReadOptions | None = None
) -> Records:
    """Every record of the files, each with its label, its file and its line."""
    options = replace(options or ReadOptions(), labelled=True)
    ids: list[str] = []
    strings: list[Any] = []
    labels: list[str] = []
    lines: list[int] = []
    files: list[str] = []
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        for chunk in read_records(path, options):
            ids += chunk.ids
            strings += chunk.strings
            labels += composed(chunk.labels or [])
            lines += chunk.lines or []
            files += [name_of(path)] * len(chunk)
        if files[-1:] != [name_of(path)]:
            raise InputError(f"{name_of(path)}: there are no labelled strings in it")
    if len(set(map(type, strings))) > 1:
        strings = list(map(list, strings))
    return Records(ids, strings, labels, lines, files)


def nonempty(chunks: Iterable[Records], source: Source) -> Iterator[Records]:
    """The chunks that hold records, with a note if a file that has text has none."""
    found = False
    for records in filter(len, chunks):
        found = True
        yield records
    if source.head and not found:
        note(source.name, "there are no records in it")


def format_of(source: Source, options: ReadOptions) -> str | None:
    """The format of a file of strings. None is a table of any kind."""
    formats = ["fasta", "fastq"]
    if options.labelled and options.label is None and options.column is None:
        formats.append("competition")
    return source.recognise(*formats) or lines_or_table(source, options, STRING_HEADERS)


def lines_or_table(source: Source, options: ReadOptions, headers: Sequence[str]) -> str | None:
    """The format "lines", unless the options or the first line call for a table."""
    if options.column or options.id or options.wants_labels:
        return None
    if source.begins_like("arff", "graphml") or DECLARED_SEPARATOR.match(source.head):
        return None
    if any(header_key(key) in headers for key in json_keys(source.head)):
        return None
    cell = rf'(?im)(^|[,;\t])[ \xa0"]*+({"|".join(headers)})[ \xa0"]*+([,;\t]|$)'
    if found := re.search(cell, source.head[:20_000]):
        above = source.head.count("\n", 0, found.start())
        if not above:
            return None
        if above < TITLE_ROWS:
            note(source.name, "read as plain lines; if it is a table, say --input-format csv")
    return "lines"


def _read(source: Source, options: ReadOptions) -> Iterator[Records]:
    format = format_of(source, options)
    if format == "lines":
        yield from line_records(source, options)
    elif format in ("fasta", "fastq", "competition"):
        source.refuse(format, column=options.column, id=options.id, keep_empty=options.keep_empty)
        if format == "competition":
            yield Records(*read_sample(source))
        else:
            yield from _sequence_records(source, format, options)
    elif (table := table_for(source, options, STRING_HEADERS)).header:
        column = table.column(options.column, STRING_HEADERS, "--column")
        kind = None
        for records, _ in table_records(table, column, options):
            kind = kind or type(records.strings[0])
            if table.separator is None and set(map(type, records.strings)) != {kind}:
                row = [type(string) is kind for string in records.strings].index(False)
                place = replace(records, files=[table.name] * len(records)).place(row)
                raise InputError(f"{place}: texts and lists of symbols are mixed")
            yield records


def _sequence_records(source: Source, format: str, options: ReadOptions) -> Iterator[Records]:
    numbered = options.numbered or options.wants_labels
    blocks = source.blocks
    if format == "fasta" and options.packed and not numbered:
        blocks = yield from _packed_fasta(blocks)
    if format == "fasta":
        chunks = sequences.read_fasta(blocks, source.name, numbered, options.spool)
    else:
        chunks = sequences.read_fastq(source)
    for headers, strings, lines in chunks:
        labels = None
        if options.wants_labels:
            labels = [
                sequences.label_in(header, options.label, f"{source.name}:{line}")
                for header, line in zip(headers, lines, strict=True)
            ]
        yield Records(sequences.names_in(headers), strings, labels, lines if numbered else None)


def _packed_fasta(blocks: Iterator[Block]) -> Generator[Records, None, Iterator[Block]]:
    """Chunks for as long as the records are short and plain; then the blocks that remain."""
    held = ""
    for line, raw in blocks:
        text = held + with_line_feeds(raw)
        end = text.rfind("\n>") + 1
        if not (cut := sequences.cut(text[:end], True)):
            return chain([(line - held.count("\n"), text)], blocks)
        yield Records(*cut)
        held = text[end:]
    return iter([(1, held)])


def line_records(source: Source, options: ReadOptions) -> Iterator[Records]:
    """Each line as a string, which is its own id."""
    source.refuse("lines", column=options.column, id=options.id, label=options.label)
    if options.labelled:
        raise InputError(f"{source.name}: plain lines have no labels; use a table")
    packed = options.packed and not (options.keep_empty or options.numbered)
    for line, raw in source.blocks:
        text = with_line_feeds(raw)
        while len(text) > CHUNK_SIZE and "\n" not in text:
            string, text = _long_line(text, source, options)
            yield Records([string if isinstance(string, str) else ""], [string], None, [line])
            line += 1
        if any(blank in text for blank in options.padding):
            lines = text.removesuffix("\n").split("\n")
            text = "\n".join([each.strip(options.padding) for each in lines]) + "\n"
        if packed and (cut := sequences.cut(text, False)):
            yield Records(*cut)
            continue
        strings = lines = text.split("\n")
        if not lines[-1]:
            lines.pop()
        if not options.keep_empty:
            solid = text.isascii() and " " not in text and "\t" not in text and all(lines)
            strings = lines if solid else list(filter(str.strip, lines))
        numbered = enumerate(lines if options.numbered else (), line)
        numbers = [number for number, each in numbered if options.keep_empty or each.strip()]
        yield Records(strings, strings, None, numbers or None)


def _long_line(text: str, source: Source, options: ReadOptions) -> tuple[Any, str]:
    """The line that begins with the text and runs on through blocks, and the text after it."""
    long = sequences.Growing(source.name, options.spool)
    long.add(text)
    rest = ""
    for _, raw in source.blocks:
        part, ended, rest = with_line_feeds(raw).partition("\n")
        long.add(part)
        if ended:
            break
    string = long.finish()
    return string.strip(options.padding) if isinstance(string, str) else string, rest


def table_for(source: Source, options: ReadOptions, headers: Sequence[str]) -> Table:
    """The table whose inputs are in the column that the options give, or under a usual header."""
    wanted = headers if options.column is None else [options.column]
    return table_of(source, [*wanted, options.label, options.id], options.keep_empty)


def table_records(
    table: Table, column: int, options: ReadOptions, more: Sequence[int] = ()
) -> Iterator[tuple[Records, list[list[Cell]]]]:
    """Chunks of records whose strings are in a column, each with the cells of `more` columns."""
    chosen = {"string": column}
    if options.wants_labels:
        chosen["label"] = table.column(options.label, table.label_headers, "--label")
        if chosen["label"] == column:
            raise InputError(f"{table.name}: the strings and the labels are the same column")
    if (named := table.find(options.id, ID_HEADERS, "--id")) is not None:
        chosen["id"] = named
    for lines, columns in table.chunks(list(chosen.values()), more):
        cells = dict(zip(chosen, columns, strict=False))
        strings = cells["string"]
        labels = cells.get("label")
        ids = cells.get("id", strings)
        if table.separator is None:
            for line, string in zip(lines, strings, strict=True):
                if isinstance(string, list) and set(map(type, string)) - {str}:
                    fault = "this is neither text nor a list of symbols"
                    raise InputError(f"{table.name}:{line}: {fault}")
            ids = [cell if isinstance(cell, str) else " ".join(map(str, cell)) for cell in ids]
        if labels and (options.labelled or table.separator is None):
            table.require_text(lines, labels, "label")
        yield Records(ids, strings, labels, lines), columns[len(chosen) :]
