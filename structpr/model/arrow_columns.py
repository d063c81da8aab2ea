"""Fields as an Arrow table, made from the buffers that the kernels fill."""

from __future__ import annotations

from collections.abc import Sequence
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
    return pa.table({name: _column(fields, name) for name in columns})


def _column(fields: Fields, column: str) -> Any:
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
    if detail in ("", "observed"):
        if any(max(len(x.text.text), len(x.patched)) >= _MOST_VIEWED for x in fields.chunks):
            return pa.array(fields[column].tolist())
        items = _texts(fields, name, bool(detail), by_row=not repeats)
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


def _texts(fields: Fields, name: str, observed: bool, by_row: bool) -> Any:
    values = [chunk.values(name, observed) for chunk in fields.chunks]
    sizes = [len(each.bases if by_row else each.rows) for each in values]
    found = np.zeros((sum(sizes), 2), np.int64)
    valid = np.zeros(len(found), bool)
    at = 0
    for number, (own, size) in enumerate(zip(values, sizes, strict=True)):
        views(own, 2 * number, by_row, found[at : at + size], valid[at : at + size])
        at += size
    return _viewed(found, valid, [text for each in values for text in (each.text, each.patched)])
