"""Trees, graphs and attributed strings from files, streamed in chunks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, groupby
from typing import Any

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.attributes import AttributedString
from structpr.core.errors import InputError
from structpr.formats import tables
from structpr.formats.files import (
    Block,
    FilePath,
    Progress,
    extension,
    name_of,
    open_blocks,
    with_line_feeds,
)
from structpr.formats.graphml import read_graphs, require_label
from structpr.formats.layout import (
    ID_HEADERS,
    LABEL_HEADERS,
    MISSING,
    STRING_HEADERS,
    find_layout,
    header_key,
)
from structpr.formats.numbers import _Parser
from structpr.formats.records import ReadOptions, Records, composed
from structpr.grammar.definitions import Specification

_HEADERS = {
    "strings": (*STRING_HEADERS, "symbols", "symbol"),
    "trees": ("tree", *STRING_HEADERS),
    "graphs": ("graph", *STRING_HEADERS),
}
_NUMBER = re.compile(r'[^\s,;\[\]"]+')
_CHUNK_SYMBOLS = 200_000


def read_structures(
    path: FilePath, file: Specification, options: ReadOptions, progress: Progress = None
) -> Iterator[Records]:
    """The inputs for a model: one a line, a table's column, or GraphML. No chunk is empty."""
    name, headers = name_of(path), _HEADERS[file.objects]
    with open_blocks(path, options.encoding, progress) as blocks:
        first = next((block for block in blocks if not block[1].isspace()), (1, ""))
        rest, head = chain([first], blocks), with_line_feeds(first[1][:100_000]).lstrip()
        format = options.format or tables.EXTENSIONS.get(extension(path))
        if format in ("fasta", "fastq"):
            raise InputError(f"{name}: {format} holds neither attributes, trees nor graphs")
        if extension(path) == "graphml" or re.match(r"<(\?xml|graphml)", head):
            if file.objects != "graphs":
                raise InputError(f"{name}: GraphML is for a grammar that says `objects graphs`")
            chunks = _graphs("".join(text for _, text in rest), name, options)
        elif format != "lines" and (format or _is_table(head, headers, options)):
            wanted = [*([options.column] if options.column else headers), options.label, options.id]
            chunks = _table(tables.table_of(rest, name, wanted, format), file, options)
        elif options.wants_labels:
            raise InputError(f"{name}: plain lines have no labels; use a table")
        else:
            chunks = (_lines(block, name, options.keep_empty) for block in rest)
        yield from filter(len, chunks)


def _is_table(head: str, headers: tuple[str, ...], options: ReadOptions) -> bool:
    if options.column or options.id or options.wants_labels:
        return True
    if keys := tables.json_keys(head):
        return any(header_key(key) in headers for key in keys)
    named = any(each in head[:20_000].lower() for each in headers)
    return named and find_layout(head, headers, "\t").regular


def _lines(block: Block, name: str, keep_empty: bool) -> Records:
    texts = with_line_feeds(block[1]).removesuffix("\n").split("\n")
    kept = {line: text for line, text in enumerate(texts, block[0]) if keep_empty or text.strip()}
    return Records([*kept.values()], [*kept.values()], None, list(kept), [name] * len(kept))


def _graphs(text: str, name: str, options: ReadOptions) -> Iterator[Records]:
    ids, labels, graphs = map(
        list, zip(*read_graphs(text, name, options.label, options.id), strict=True)
    )
    if options.wants_labels:
        labels = composed([require_label(*each, name) for each in zip(labels, ids, strict=True)])
    yield Records(ids, graphs, labels if options.wants_labels else None, None, [name] * len(ids))


def _table(table: tables.Table, file: Specification, options: ReadOptions) -> Iterator[Records]:
    if not table.header:
        return
    own = table.column(options.column, _HEADERS[file.objects])
    label = table.column(options.label, LABEL_HEADERS, "--label") if options.wants_labels else None
    long = file.objects == "strings" and header_key(table.header[own]) == "symbol"
    named = options.id or long or table.find(ID_HEADERS, "--id") is not None
    ident = table.column(options.id, ID_HEADERS, "--id") if named else own
    found = {name: at for name in file.attributes if (at := table.find([name])) is not None}
    if long:
        yield from _rows_of_symbols(table, own, ident, label, found)
        return
    for lines, cells in table.chunks():
        if file.objects != "strings":
            table.require_text(lines, cells[own], file.objects[:-1])
        if label is not None:
            table.require_text(lines, cells[label], "label")
        strings: list[Any] = list(cells[own])
        for row, line in enumerate(lines if found else ()):
            try:
                inline = AttributedString.of(strings[row], file.alphabet.words)
                given = {
                    n: _numbers(n, cells[at][row]) for n, at in found.items() if cells[at][row]
                }
            except InputError as error:
                raise InputError(f"{table.name}:{line}: {error}") from None
            strings[row] = AttributedString(inline.symbols, inline.attributes | given)
        ids = [cell if isinstance(cell, str) else " ".join(cell) for cell in cells[ident]]
        labels = None if label is None else composed(cells[label])
        yield Records(ids, strings, labels, lines, [table.name] * len(ids))


def _numbers(name: str, cell: str | list[str]) -> Floats:
    texts = _NUMBER.findall(cell) if isinstance(cell, str) else cell
    try:
        return np.array([np.nan if x.lower() in MISSING else float(x) for x in texts])
    except ValueError:
        raise InputError(f"`{name}` must be a list of numbers, not {tables.shown(cell)}") from None


def _rows_of_symbols(
    table: tables.Table, own: int, ident: int, label: int | None, found: dict[str, int]
) -> Iterator[Records]:
    """A row for each symbol, as `encode --primitives` writes. Neighbours of one id are a string."""
    parser = _Parser(table)

    def rows() -> Iterator[tuple[Any, ...]]:
        for lines, cells in table.chunks():
            for at, what in (
                (own, "symbol"),
                (ident, "id"),
                (own if label is None else label, "label"),
            ):
                table.require_text(lines, cells[at], what)
            numbers = (parser.parse(lines, cells[at], name).tolist() for name, at in found.items())
            yield from zip(
                cells[ident],
                lines,
                cells[ident if label is None else label],
                cells[own],
                *numbers,
                strict=True,
            )
            parser.finish()

    made: list[tuple[Any, ...]] = []
    seen, size = set[str](), 0
    for name, group in groupby(rows(), key=lambda row: row[0]):
        _, lines, labels, symbols, *numbers = zip(*group, strict=True)
        if name in seen or len({*labels}) > 1:
            fault = "are not next to each other" if name in seen else "have different labels"
            raise InputError(f"{table.name}:{lines[0]}: the rows of {tables.shown(name)} {fault}")
        seen.add(name)
        string = AttributedString(symbols, dict(zip(found, numbers, strict=True)))
        made.append((name, string, labels[0], lines[0], table.name))
        if (size := size + len(symbols)) > _CHUNK_SYMBOLS:
            yield _records(made)
            made, size = [], 0
    if made:
        yield _records(made)


def _records(rows: list[tuple[Any, ...]]) -> Records:
    ids, strings, labels, lines, files = map(list, zip(*rows, strict=True))
    return Records(ids, strings, composed(labels), lines, files)
