"""Strings from files of any supported format, streamed in chunks."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

from structpr.core.errors import InputError
from structpr.formats import sequences
from structpr.formats.competitions import read_sample
from structpr.formats.files import (
    CHUNK_COUNT,
    CHUNK_SIZE,
    Block,
    FilePath,
    is_solid,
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
from structpr.formats.json_values import json_keys
from structpr.formats.sources import Source, note, open_source
from structpr.formats.tables import Cell, Chunk, Table, composed, shown, table_of
from structpr.formats.undecoded import Taken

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
    copied: bool = False  # give the records' text as well, which needs `numbered`
    packed: bool = False  # ids and strings may come as `PackedStrings`
    spool: bool = False  # a very long record may come alone, as a `LongText`
    keep_columns: bool = False  # give a table's other columns as well
    padding: str = ""  # characters to drop from the ends of plain lines

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise InputError(
                f"there is no input format {self.format!r}; the formats are {', '.join(FORMATS)}"
            )

    @property
    def wants_labels(self) -> bool:
        return self.labelled or self.label is not None


class Excerpt(NamedTuple):
    """Some records as their file has them, and the text that any file of them needs."""

    head: str
    header: list[str]  # the lines of the head on which files must agree to be joined
    pieces: Sequence[tuple[int, str]]  # in the file's order, each after the index of its record
    tail: str = ""
    keys: Sequence[str] = ()  # the records' ids, if a reader makes one record of equal ones


@dataclass(frozen=True)
class Records:
    """Inputs with their names, and with their labels and places where these were asked for."""

    ids: list[str]
    strings: list[Any]  # or whatever else a domain reads
    labels: list[str] | None = None
    lines: Sequence[int] | None = None  # on which each begins, or 0 if that is not known
    files: list[str] | None = None
    rows: Sequence[Sequence[int]] | None = None  # the lines of each, if rows are gathered by id
    excerpt: Excerpt | None = None  # of slices, the last has that of the whole
    format: str | None = None  # "fasta" or "fastq", for reads
    kept: list[tuple[str, list[Cell]]] | None = None  # a table's other columns, with their names

    def __len__(self) -> int:
        return len(self.strings)

    def __getitem__(self, part: slice) -> Records:
        columns: list[Any] = [self.ids, self.strings, self.labels, self.lines, self.files]
        columns = [column and column[part] for column in (*columns, self.rows)]
        columns.append(self.excerpt if part.stop is None or part.stop >= len(self) else None)
        columns += self.format, self.kept and [(name, cells[part]) for name, cells in self.kept]
        return Records(*columns)

    def place(self, index: int) -> str:
        """Where a record stands, or else its name, for a message."""
        if not self.files:
            return shown(self.ids[index])
        if self.lines and self.lines[index]:
            return f"{self.files[index]}:{self.lines[index]}"
        return f"{self.files[index]}: {shown(self.ids[index])}"


def read_records(path: FilePath, options: ReadOptions | None = None) -> Iterator[Records]:
    """`string_records` of a file, or of standard input for "-"."""
    options = options or ReadOptions()
    with open_source(path, options.encoding, options.format) as source:
        yield from string_records(source, options)


def string_records(source: Source, options: ReadOptions) -> Iterator[Records]:
    """The strings of a file, in chunks of bounded size, as `nonempty` gives them."""
    for records in nonempty(_read(source, options), source):
        parts = math.ceil(len(records) / CHUNK_COUNT)
        if parts <= 1:
            yield records
            continue
        step = math.ceil(len(records) / parts)
        yield from (records[at : at + step] for at in range(0, len(records), step))


def read_labelled(
    paths: FilePath | Iterable[FilePath], options: ReadOptions | None = None
) -> Records:
    """Every string of the files, each with its label, its file and its line."""
    labelled = replace(options or ReadOptions(), labelled=True)
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    records = all_labelled(listed, lambda path: read_records(path, labelled), "strings")
    if len(set(map(type, records.strings))) > 1:
        return replace(records, strings=list(map(list, records.strings)))
    return records


def all_labelled(
    paths: Iterable[FilePath], read: Callable[[FilePath], Iterable[Records]], noun: str
) -> Records:
    """The labelled records that `read` finds in the files, of which each must have some."""
    ids: list[str] = []
    strings: list[Any] = []
    labels: list[str] = []
    lines: list[int] = []
    files: list[str] = []
    for path in paths:
        for chunk in read(path):
            ids += chunk.ids
            strings += chunk.strings
            labels += composed(chunk.labels or [])
            lines += chunk.lines or [0] * len(chunk)
            files += [name_of(path)] * len(chunk)
        if files[-1:] != [name_of(path)]:
            raise InputError(f"{name_of(path)}: there are no labelled {noun} in it")
    return Records(ids, strings, labels, lines, files)


def nonempty(chunks: Iterable[Records], source: Source) -> Iterator[Records]:
    """The chunks that hold records or kept columns, with a note if a text has no records."""
    found = False
    for records in chunks:
        found = found or bool(records)
        if records or records.kept is not None:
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
    if options.column or options.id or options.wants_labels or options.keep_columns:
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
        source.refuse(format, keep_columns=options.keep_columns)
        if format == "competition":
            strings, labels, lines = read_sample(source)
            yield Records(_as_texts(strings), strings, labels, lines)
        else:
            yield from _sequence_records(source, format, options)
    elif (table := table_for(source, options, STRING_HEADERS)).header:
        column = table.column(options.column, STRING_HEADERS, "--column")
        if options.packed and not (options.wants_labels or options.keep_columns):
            table.shortcut = sequences.cut_cells
        kind = None
        for records, _ in table_records(table, column, options):
            kind = kind or next(map(type, records.strings[:1]), None)
            if table.separator is None and set(map(type, records.strings)) - {kind}:
                row = [type(string) is kind for string in records.strings].index(False)
                place = replace(records, files=[table.name] * len(records)).place(row)
                raise InputError(f"{place}: texts and lists of symbols are mixed")
            yield records


def _sequence_records(source: Source, format: str, options: ReadOptions) -> Iterator[Records]:
    numbered = options.numbered or options.wants_labels
    blocks = source.blocks
    if format == "fasta" and options.packed and not numbered:
        blocks = yield from _undecoded_records(source, "fasta", "")
        blocks = yield from _packed_fasta(blocks)
    if format == "fastq" and options.packed and not options.wants_labels:
        source = replace(source, blocks=(yield from _packed_fastq(source.whole_lines())))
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
        names = sequences.names_in(headers)
        yield Records(names, strings, labels, lines if numbered else None, format=format)


def _undecoded_records(
    source: Source, format: str | None, padding: str
) -> Generator[Records, None, Iterator[Block]]:
    """Chunks of FASTA or lines for as long as the bytes are plain; then the blocks that remain."""
    if source.undecoded is None or len(source.head) < sequences.LEAST_PACKED:
        return source.blocks
    from structpr.formats.packed import cut_bytes

    def take(buffer: bytearray, size: int) -> Taken[Records] | None:
        end = buffer.rfind(b"\n>" if format else b"\n", 0, size) + 1
        if not end or any(buffer.find(blank, 0, end) >= 0 for blank in padding.encode()):
            return None
        cut: Any = cut_bytes(memoryview(buffer)[:end], format is not None)
        return cut and Taken(Records(cut.ids, cut.strings, format=format), end, cut.lines)

    return (yield from source.undecoded.taken_by(take))


def _packed_fasta(blocks: Iterator[Block]) -> Generator[Records, None, Iterator[Block]]:
    """Chunks for as long as the records are short and plain; then the blocks that remain."""
    held = ""
    for line, raw in blocks:
        text = held + with_line_feeds(raw)
        end = text.rfind("\n>") + 1
        if not (cut := sequences.cut(text, end, True)):
            return chain([(line - held.count("\n"), text)], blocks)
        yield Records(cut.ids, cut.strings, format="fasta")
        held = text[end:]
    return iter([(1, held)])


def _packed_fastq(blocks: Iterator[Block]) -> Generator[Records, None, Iterator[Block]]:
    """Chunks for as long as the reads are many and plain; then the blocks that remain."""
    held = ""
    following = 0  # the line after the last read, once there is one
    for line, raw in blocks:
        line = following or line
        text = held + with_line_feeds(raw)
        if not (cut := sequences.cut_reads(text, bool(following))):
            return chain([(line, text)], blocks)
        names, strings, held = cut
        following = line + 4 * len(names)
        yield Records(names, strings, None, range(line, following, 4), format="fastq")
    return iter([(following, held)] if held else [])


def line_records(source: Source, options: ReadOptions) -> Iterator[Records]:
    """Each line as a string, which is its own id."""
    source.refuse("lines", column=options.column, id=options.id, label=options.label)
    source.refuse("lines", keep_columns=options.keep_columns)
    if options.labelled:
        raise InputError(f"{source.name}: plain lines have no labels; use a table")
    packed = options.packed and not (options.keep_empty or options.numbered)
    if packed:
        padding = options.padding.replace("\t", "")  # A tab is never packed.
        source = replace(source, blocks=(yield from _undecoded_records(source, None, padding)))
    for line, raw in source.blocks:
        text = with_line_feeds(raw)
        while len(text) > CHUNK_SIZE and "\n" not in text:
            string, text = _long_line(text, source, options)
            if string is not None:
                yield Records([string if isinstance(string, str) else ""], [string], None, [line])
            line += 1
        if any(blank in text for blank in options.padding):
            lines = text.removesuffix("\n").split("\n")
            text = "\n".join([each.strip(options.padding) for each in lines]) + "\n"
        if packed and (cut := sequences.cut(text, len(text), False)):
            yield Records(cut.ids, cut.strings)
            continue
        lines = text.split("\n")
        strings = lines
        if not lines[-1]:
            lines.pop()
        if not options.keep_empty:
            strings = lines if is_solid(text) and all(lines) else list(filter(str.strip, lines))
        numbered = enumerate(lines if options.numbered else (), line)
        numbers = [number for number, each in numbered if options.keep_empty or each.strip()]
        yield Records(strings, strings, None, numbers or None)


def _long_line(text: str, source: Source, options: ReadOptions) -> tuple[Any, str]:
    """The line that begins with the text and runs on through blocks, and the text after it.

    The line is None if it is to be skipped as blank.
    """
    long = sequences.Growing(source.name, options.spool)
    long.add(text)
    rest = ""
    is_kept = options.keep_empty or not text.isspace()
    for _, raw in source.blocks:
        part, ended, rest = with_line_feeds(raw).partition("\n")
        long.add(part)
        is_kept = is_kept or bool(part.strip())
        if ended:
            break
    if not is_kept:
        return None, rest
    string = long.finish()
    return string.strip(options.padding) if isinstance(string, str) else string, rest


def _as_texts(cells: Sequence[Cell]) -> list[str]:
    return [cell if isinstance(cell, str) else " ".join(map(str, cell)) for cell in cells]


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
    others = _other_columns(table, chosen) if options.keep_columns else {}
    chunks = table.chunks(list(chosen.values()), [*more, *others])
    if options.keep_columns:  # A table without rows gives one empty chunk, for the columns' names.
        nothing: Chunk = [], [[] for _ in (*chosen, *more, *others)]
        chunks = chain([next(chunks, nothing)], chunks)
    for lines, columns in chunks:
        cells = dict(zip(chosen, columns, strict=False))
        strings = cells["string"]
        labels = cells.get("label")
        ids = cells.get("id", strings)
        if table.separator is None:
            for line, string in zip(lines, strings, strict=True):
                if isinstance(string, list) and set(map(type, string)) - {str}:
                    fault = "this is neither text nor a list of symbols"
                    raise InputError(f"{table.name}:{line}: {fault}")
            ids = _as_texts(ids)
        if labels and (options.labelled or table.separator is None):
            table.require_text(lines, labels, "label")
        first_kept = len(chosen) + len(more)
        kept = list(zip(others.values(), columns[first_kept:], strict=True))
        records = Records(ids, strings, labels, lines, kept=kept if options.keep_columns else None)
        yield records, columns[len(chosen) : first_kept]


def _other_columns(table: Table, chosen: dict[str, int]) -> dict[int, str]:
    """The names of the columns that the rows of results do not show anyway."""
    table.takes_all = True
    shown_anyway = {chosen.get("id", chosen["string"]), chosen.get("label")}
    names = (x if table.has_header and x else f"column{n}" for n, x in enumerate(table.header, 1))
    return {index: name for index, name in enumerate(names) if index not in shown_anyway}
