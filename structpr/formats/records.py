"""Strings from files of any supported format, streamed in chunks."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from structpr.core.errors import InputError
from structpr.formats import competitions, sequences, tables
from structpr.formats.files import (
    CHUNK_COUNT,
    CHUNK_SIZE,
    Block,
    FilePath,
    Progress,
    extension,
    name_of,
    open_blocks,
    whole_lines,
    with_line_feeds,
)
from structpr.formats.layout import (
    ID_HEADERS,
    LABEL_HEADERS,
    STRING_HEADERS,
    find_layout,
    header_key,
)

FORMATS = ("lines", "fasta", "fastq", "csv", "tsv", "jsonl")
_EXTENSIONS = tables.EXTENSIONS | sequences.EXTENSIONS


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
    with open_blocks(path, options.encoding, progress, whole=False) as blocks:
        for records in _read(path, map(tap, blocks) if tap else blocks, options):
            if len(records) > CHUNK_COUNT:
                parts = -(-len(records) // CHUNK_COUNT)
                step = -(-len(records) // parts)
                yield from (records[at : at + step] for at in range(0, len(records), step))
            elif records:
                yield records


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


def composed(names: list[str]) -> list[str]:
    """The names in NFC and with plain spaces, so that what looks the same is one name."""
    forms = {name: unicodedata.normalize("NFC", name).replace("\xa0", " ") for name in set(names)}
    return list(map(forms.__getitem__, names))


def format_of(path: FilePath, head: str, options: ReadOptions) -> str | None:
    """A file's format, given its first text. None is a table of any kind."""
    return options.format or _EXTENSIONS.get(extension(path)) or _guess(head, options)


def _read(path: FilePath, blocks: Iterator[Block], options: ReadOptions) -> Iterator[Records]:
    name, first = name_of(path), next(blocks, None)
    if first is None:
        return
    blocks = chain([first], blocks)
    format = format_of(path, first[1], options)
    if format in ("fasta", "fastq"):
        label = (options.label or "") if options.wants_labels else None
        for columns in sequences.read_sequences(
            blocks, name, format, label, options.numbered, options.spool, options.packed
        ):
            yield Records(*columns)
    elif format == "competition":
        yield Records(*competitions.read_sample(whole_lines(blocks), name))
    elif format != "lines":
        yield from _table_records(whole_lines(blocks), name, format, options)
    elif options.wants_labels or options.column or options.id:
        raise InputError(f"{name}: plain lines have no columns and no labels; use a table")
    else:
        yield from _line_records(blocks, name, options)


def _line_records(blocks: Iterator[Block], name: str, options: ReadOptions) -> Iterator[Records]:
    long, begins = None, 0  # a line that runs through several blocks, and its number
    for line, raw in chain(blocks, [(0, "")]):
        text = with_line_feeds(raw)
        if long or (len(text) > CHUNK_SIZE and "\n" not in text):
            long, begins = long or sequences.Growing(name, options.spool), begins if long else line
            part, ended, text = text.partition("\n")
            long.add(part)
            if ended or not raw:
                string = long.finish()
                string = string.strip(options.padding) if isinstance(string, str) else string
                yield Records([string if isinstance(string, str) else ""], [string], None, [begins])
                long, line = None, line + 1
        if any(blank in text for blank in options.padding):
            *whole, last = text.split("\n")
            # A last line of blanks alone must stay a line.
            ending = [last.strip(options.padding) or "\n" * bool(last)]
            text = "\n".join([each.strip(options.padding) for each in whole] + ending)
        if (
            options.packed
            and not (options.keep_empty or options.numbered)
            and (cut := sequences.cut(text, False))
        ):
            yield Records(*cut)
            continue
        strings = _lines(text, options.keep_empty)
        numbered = enumerate(text.split("\n") if options.numbered else (), line)
        lines = [number for number, each in numbered if options.keep_empty or each.strip()]
        yield Records(strings, strings, None, lines[: len(strings)] or None)


def _guess(text: str, options: ReadOptions) -> str | None:
    """The format that a file's first lines show, or None for a table of any kind."""
    head = with_line_feeds(text).lstrip()
    if options.column is not None:
        return None
    if head.startswith(">") and re.search(r"\n[^>\s]", head):
        return "fasta"
    if re.match(r"@.*\n.*\n\+", head):
        return "fastq"
    if options.labelled and options.label is None and competitions.is_sample(head):
        return "competition"
    if options.wants_labels or options.id is not None:
        return None
    if any(header_key(key) in STRING_HEADERS for key in tables.json_keys(head)):
        return "jsonl"
    # Looking for the words first spares plain lines the trial of every separator.
    if any(name in head[:20_000].lower() for name in STRING_HEADERS):
        return "tsv" if find_layout(head, STRING_HEADERS, "\t").regular else "lines"
    return "lines"


def _lines(text: str, keep_empty: bool) -> list[str]:
    lines = with_line_feeds(text).split("\n")
    if not lines[-1]:
        lines.pop()
    if keep_empty:
        return lines
    if not text.isascii() or " " in text or "\t" in text:
        return list(filter(str.strip, lines))
    return lines if all(lines) else list(filter(None, lines))


def _table_records(
    blocks: Iterator[Block], name: str, format: str | None, options: ReadOptions
) -> Iterator[Records]:
    wanted = [*(STRING_HEADERS if options.column is None else [options.column])]
    table = tables.table_of(
        blocks, name, [*wanted, options.label, options.id], format, options.keep_empty
    )
    if not table.header:
        return
    chosen = {"string": table.column(options.column)}
    if options.wants_labels:
        chosen["label"] = table.column(options.label, LABEL_HEADERS, "--label")
        if chosen["label"] == chosen["string"]:
            raise InputError(f"{name}: the strings and the labels are one and the same column")
    if options.id is not None or table.find(ID_HEADERS, "--id") is not None:
        chosen["id"] = table.column(options.id, ID_HEADERS, "--id")
    kind = None
    for lines, columns in table.chunks(list(chosen.values())):
        cells = dict(zip(chosen, columns, strict=True))
        strings, labels = cells["string"], cells.get("label")
        ids = cells.get("id", strings)
        if table.separator is None:
            kind = kind or type(strings[0])
            for line, string in zip(lines, strings, strict=True):
                if type(string) is not kind:
                    raise InputError(f"{name}:{line}: texts and lists of symbols are mixed")
            ids = [cell if isinstance(cell, str) else " ".join(cell) for cell in ids]
        if labels and (options.labelled or table.separator is None):
            table.require_text(lines, labels, "label")
        yield Records(ids, strings, labels, lines)
