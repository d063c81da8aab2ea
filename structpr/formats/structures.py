"""Trees, graphs and attributed strings from files, streamed in chunks."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from structpr.core.attributes import AttributedString
from structpr.core.errors import InputError
from structpr.formats.files import FilePath, Progress
from structpr.formats.graphml import read_graphs, require_label
from structpr.formats.headers import ID_HEADERS, STRING_HEADERS, header_key
from structpr.formats.records import (
    ReadOptions,
    Records,
    line_records,
    lines_or_table,
    nonempty,
    table_for,
    table_records,
)
from structpr.formats.sources import Source, open_source, title
from structpr.formats.tables import Cell, Table, composed, shown
from structpr.grammar.definitions import Specification

_HEADERS = {
    "strings": (*STRING_HEADERS, "symbols", "symbol"),
    "trees": ("tree", *STRING_HEADERS),
    "graphs": ("graph", *STRING_HEADERS),
}
_CHUNK_SYMBOLS = 200_000


def read_structures(
    path: FilePath, file: Specification, options: ReadOptions, progress: Progress = None
) -> Iterator[Records]:
    """The inputs for a model: one a line, a table's column, or GraphML. No chunk is empty."""
    padding = "".join(x for x in " \t" if file.objects != "strings" or not file.has_symbol(x))
    options = replace(options, numbered=True, padding=padding)
    with open_source(path, options.encoding, options.format, progress) as source:
        for records in nonempty(_read(source, file, options), source):
            labels = records.labels and composed(records.labels)
            yield replace(records, labels=labels, files=[source.name] * len(records))


def _read(source: Source, file: Specification, options: ReadOptions) -> Iterator[Records]:
    headers = _HEADERS[file.objects]
    format = source.recognise("graphml") or lines_or_table(source, options, headers)
    if format in ("fasta", "fastq"):
        raise InputError(f"{source.name}: {title(format)} holds no attributes, trees or graphs")
    if format == "graphml":
        if file.objects != "graphs":
            raise InputError(f"{source.name}: GraphML is for a grammar that says `objects graphs`")
        yield _graphs(source, options)
    elif format == "lines":
        yield from line_records(source, options)
    elif (table := table_for(source, options, headers)).header:
        yield from _table(table, file, replace(options, labelled=options.wants_labels))


def _graphs(source: Source, options: ReadOptions) -> Records:
    source.refuse("graphml", column=options.column, keep_empty=options.keep_empty)
    text = "".join(text for _, text in source.blocks)
    found = list(read_graphs(text, source.name, options.label, options.id))
    labels = None
    if options.wants_labels:
        labels = [require_label(label, own, source.name) for own, label, _ in found]
    graphs: list[Any] = [graph for _, _, graph in found]
    return Records([own for own, _, _ in found], graphs, labels)


def _table(table: Table, file: Specification, options: ReadOptions) -> Iterator[Records]:
    own = table.column(options.column, _HEADERS[file.objects], "--column")
    found = {name: table.find(None, [name], "--column") for name in file.attributes}
    columns = {name: at for name, at in found.items() if at is not None}
    if file.objects == "strings" and header_key(table.header[own]) == "symbol":
        yield from _rows_of_symbols(table, own, columns, options)
        return
    for records, cells in table_records(table, own, options, list(columns.values())):
        lines = records.lines or ()
        strings: list[Any] = list(records.strings)
        if file.objects != "strings":
            table.require_text(lines, strings, file.objects.removesuffix("s"))
        for row, line in enumerate(lines if columns else ()):
            try:
                inline = AttributedString.of(strings[row], file.alphabet.words)
            except InputError as error:
                raise InputError(f"{table.name}:{line}: {error}") from None
            count = len(inline.listed(file.alphabet.words))
            given = {
                name: table.numbers(_listed(column[row], count), line, at)
                for (name, at), column in zip(columns.items(), cells, strict=True)
                if column[row]
            }
            strings[row] = AttributedString(inline.symbols, inline.attributes | given)
        table.parser.check_marks()
        yield replace(records, strings=strings)


def _listed(cell: Cell, count: int) -> list[Cell]:
    """The numbers in a cell. Commas are decimal if that leaves one number for each symbol."""
    if isinstance(cell, list):
        return cell
    words = [word.strip(",") for word in re.findall(r"[^\s;\[\]\"]+", cell)]
    return words if len(words) == count and all(words) else re.findall(r"[^\s,;\[\]\"]+", cell)


def _rows_of_symbols(
    table: Table, own: int, columns: dict[str, int], options: ReadOptions
) -> Iterator[Records]:
    """A row for each symbol, as `encode --primitives` writes. Neighbours of one id are a string."""
    table.column(options.id, ID_HEADERS, "--id")

    def rows() -> Iterator[tuple[Any, ...]]:
        for chunk, cells in table_records(table, own, options, list(columns.values())):
            lines = chunk.lines or ()
            table.require_text(lines, chunk.strings, "symbol")
            table.require_text(lines, chunk.ids, "id")
            numbers = [
                table.numbers(column, lines, at).tolist()
                for column, at in zip(cells, columns.values(), strict=True)
            ]
            table.parser.check_marks()
            labels = composed(chunk.labels or chunk.ids)
            yield from zip(chunk.ids, lines, labels, chunk.strings, *numbers, strict=True)

    made = []
    seen = set()
    size = 0
    for name, group in groupby(rows(), key=lambda row: row[0]):
        _, lines, labels, symbols, *numbers = zip(*group, strict=True)
        if name in seen or len(set(labels)) > 1:
            fault = "are not next to each other" if name in seen else "have different labels"
            raise InputError(f"{table.name}:{lines[0]}: the rows of {shown(name)} {fault}")
        seen.add(name)
        string = AttributedString(symbols, dict(zip(columns, numbers, strict=True)))
        made.append((name, string, labels[0], lines[0]))
        size += len(symbols)
        if size > _CHUNK_SYMBOLS:
            yield _records(made)
            made = []
            size = 0
    if made:
        yield _records(made)


def _records(rows: list[tuple[Any, ...]]) -> Records:
    ids, strings, labels, lines = map(list, zip(*rows, strict=True))
    return Records(ids, strings, labels, lines)
