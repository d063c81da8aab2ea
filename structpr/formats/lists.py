"""The file of `etalons from`: lines, FASTA or a table, whose column `count` is read too."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Floats, offsets_of
from structpr.core.batch import ASCII, Batch, PackedStrings
from structpr.core.errors import InputError
from structpr.core.limits import check_limit
from structpr.core.symbols import quote
from structpr.formats.headers import STRING_HEADERS
from structpr.formats.records import (
    ReadOptions,
    Records,
    format_of,
    lines_or_table,
    string_records,
    table_records,
)
from structpr.formats.sources import Source, open_source
from structpr.formats.tables import table_of

_COUNT_HEADERS = ("count",)
# A list is also read for what it says, under a header that names that.
_ENTRY_HEADERS = (*STRING_HEADERS, "word", "entry", "term", "barcode")


class Entries(NamedTuple):
    strings: Sequence[Any]
    counts: Floats | None


def read_list(path: Path, alphabet: Alphabet) -> Entries:
    """Blanks at the ends of a line are no part of an entry."""
    chunks = []
    counts = []
    size = 0
    with open_source(path) as source:
        for records, own in _chunks(source, ReadOptions(packed=True, padding=" \t")):
            size += len(records)
            check_limit("entries", size, f"{path}: the list")
            chunks.append(records.strings)
            counts.append(own)
    if not size:
        raise InputError(f"{path}: the list has no entries")
    strings = _joined(chunks)
    _require_symbols(path, strings, alphabet)
    known = [each for each in counts if each is not None]
    return Entries(strings, np.concatenate(known) if known else None)


def _chunks(source: Source, options: ReadOptions) -> Iterator[tuple[Records, Floats | None]]:
    format = format_of(source, options)
    if format == "lines" and source.format is None:
        first = source.head.partition("\n")[0]
        # A dictionary may well begin with the word "entry", so a header needs a second column.
        if any(mark in first for mark in ",;\t"):
            format = lines_or_table(source, options, _COUNT_HEADERS)
        if format == "lines" and "\t" in first.strip():
            raise InputError(
                f"{source.name}:1: this looks like a table without a header; "
                "add one that names the columns, as in `string` and `count`"
            )
    if format in ("lines", "fasta", "fastq"):
        chunks = string_records(replace(source, format=format), options)
        yield from ((records, None) for records in chunks)
        return
    table = table_of(source, [*_ENTRY_HEADERS, *_COUNT_HEADERS])
    if not table.header:
        return
    counted = table.find(None, _COUNT_HEADERS, "its header")
    others = [at for at in range(len(table.header)) if at != counted]
    column = table.find(None, _ENTRY_HEADERS, "its header")
    if column is None and (counted is None or len(others) != 1):
        raise InputError(f"{source.name}:1: name the column of the entries `string` or `sequence`")
    more = [] if counted is None else [counted]
    for records, cells in table_records(
        table, others[0] if column is None else column, options, more
    ):
        lines = records.lines or ()
        if not all(records.strings):
            raise InputError(
                f"{source.name}:{lines[records.strings.index('')]}: the entry is empty"
            )
        if counted is None:
            yield records, None
            continue
        counts = table.numbers(cells[0], lines, counted)
        if len(bad := np.flatnonzero(~(counts >= 0))):
            place = table.describe(cells[0], lines, counted, int(bad[0]))
            raise InputError(f"{place} is no count; it must be a number of 0 or more")
        yield records, counts


def _joined(chunks: Sequence[Sequence[Any]]) -> Sequence[Any]:
    """Packed if all are ASCII text."""
    batches = [Batch.pack(each) for each in chunks if isinstance(each[0], str)]
    if len(batches) < len(chunks) or any(each.vocabulary is not ASCII for each in batches):
        return tuple(x if isinstance(x, str) else tuple(x) for each in chunks for x in each)
    codes = np.concatenate([each.codes for each in batches])
    lengths = np.concatenate([each.lengths for each in batches])
    return PackedStrings(Batch(codes, offsets_of(lengths), ASCII))


def _require_symbols(path: Path, strings: Sequence[Any], alphabet: Alphabet) -> None:
    if alphabet.symbols is None:
        return
    batch = Batch.pack(strings, alphabet.words)
    is_outside = np.array([alphabet.canonical(x) not in alphabet.symbols for x in batch.vocabulary])
    outside = is_outside[batch.codes]
    if not outside.any():
        return
    at = int(outside.argmax())
    entry = int(np.searchsorted(batch.offsets, at, "right")) - 1
    symbol = quote(batch.vocabulary[batch.codes[at]])
    raise InputError(f"{path}:{_line_of(path, entry)}: {symbol} is not in the alphabet")


def _line_of(path: Path, entry: int) -> int:
    """Lines are counted only once they are needed, which spares the packed reader."""
    with open_source(path) as source:
        for records, _ in _chunks(source, ReadOptions(numbered=True, padding=" \t")):
            if entry < len(records):
                return (records.lines or [1] * len(records))[entry]
            entry -= len(records)
    return 1
