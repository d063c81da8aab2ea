"""Fields as an Arrow table, made from the buffers that the kernels fill."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from structpr.core.arrays import Array, Bools, offsets_of, spread
from structpr.core.decisions import STATUSES
from structpr.kernels.fields.columns import views
from structpr.model.extraction import AMBIGUOUS_COLUMN, DECISION_COLUMNS

if TYPE_CHECKING:
    from structpr.model.fields import Fields

# A view says in 31 bits where its text begins.
_MOST_VIEWED = 2**31


def table(fields: Fields, columns: Sequence[str]) -> Any:
    of_fields = (x for x in columns if x not in (*DECISION_COLUMNS, AMBIGUOUS_COLUMN))
    texts = _texts(fields, [x for x in of_fields if fields.parsed(x)[1] in ("", "observed")])
    return pa.table({name: _column(fields, name, texts) for name in columns})


def _column(fields: Fields, column: str, texts: Mapping[str, Any]) -> Any:
    made = fields.results.decisions
    if column == "score":
        return pa.array(made.score, from_pandas=True)
    if column == "status":
        return _picked(STATUSES, made.status)
    if column in DECISION_COLUMNS:
        return _picked(fields.results.classes, made.winner)
    if column == AMBIGUOUS_COLUMN:
        rows, numbers = fields.ambiguities()
        return _lists(_picked(fields.names, numbers), rows, len(fields), None)
    name, detail = fields.parsed(column)
    repeats = fields.repeats(name)
    if column in texts:
        items = texts[column]
    elif repeats:
        items = pa.array(fields.numbers(name, detail))
    else:
        present = fields.present(name)
        items = pa.array(spread(fields.numbers(name, detail), present, 0), mask=~present)
    if repeats:
        return _lists(items, fields.rows_of(name), len(fields), fields.present(name))
    return items


def _lists(items: Any, rows: Array, size: int, present: Bools | None) -> Any:
    offsets = np.zeros(size + 1, np.int64)
    if len(rows):
        offsets = offsets_of(np.bincount(rows, minlength=size))
    absent = None if present is None else pa.array(~present)
    return pa.LargeListArray.from_arrays(offsets, items, mask=absent)


def _viewed(found: Array, valid: Bools, texts: Sequence[Any]) -> Any:
    bits = None if valid.all() else pa.py_buffer(np.packbits(valid, bitorder="little"))
    buffers = [bits, *map(pa.py_buffer, [found, *texts])]
    return pa.Array.from_buffers(pa.string_view(), len(valid), buffers)


def _picked(names: Sequence[str], picks: Array) -> Any:
    """A pick of -1 is null."""
    _, own, *texts = pa.array([*names, ""], pa.string_view()).buffers()
    found = np.frombuffer(own, np.complex128, len(names) + 1).take(picks)
    return _viewed(found, picks >= 0, texts)


class _Views:
    """Of a column of text: one for each row, or if the field repeats for each occurrence."""

    def __init__(self, fields: Fields, column: str) -> None:
        name, detail = fields.parsed(column)
        self.values = [chunk.values(name, bool(detail)) for chunk in fields.chunks]
        self.by_row = not fields.repeats(name)
        sizes = [len(each.bases if self.by_row else each.rows) for each in self.values]
        self.firsts = offsets_of(np.array(sizes)).tolist()
        self.found = np.zeros((self.firsts[-1], 2), np.int64)
        self.valid = np.zeros(self.firsts[-1], bool)

    def fill(self, chunk: int) -> None:
        own = slice(self.firsts[chunk], self.firsts[chunk + 1])
        views(self.values[chunk], 2 * chunk, self.by_row, self.found[own], self.valid[own])


def _texts(fields: Fields, columns: Sequence[str]) -> dict[str, Any]:
    """All columns are made of one chunk before the next, while its text is in the cache."""
    texts = [text for chunk in fields.chunks for text in (chunk.text.text, chunk.patched)]
    if max(map(len, texts)) >= _MOST_VIEWED:
        items = {column: fields.items(*fields.parsed(column)) for column in columns}
        repeating = [column for column in columns if fields.repeats(fields.parsed(column)[0])]
        cells = {x: items[x] if x in repeating else fields[x] for x in columns}
        return {column: pa.array(each, pa.large_string()) for column, each in cells.items()}
    made = {column: _Views(fields, column) for column in columns}
    for chunk in range(len(fields.chunks)):
        for each in made.values():
            each.fill(chunk)
    return {column: _viewed(each.found, each.valid, texts) for column, each in made.items()}
