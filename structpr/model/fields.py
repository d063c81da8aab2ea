"""The fields of a batch of strings, as columns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from structpr.classes.domain import Packed, Value
from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, Bools, offsets_of
from structpr.core.columns import has_arrow, index_of
from structpr.core.decisions import Decisions
from structpr.core.diagnostics import suggest
from structpr.core.errors import InputError
from structpr.core.symbols import quote
from structpr.model.extraction import (
    AMBIGUOUS_COLUMN,
    DECISION_COLUMNS,
    DETAILS,
    Extracted,
    Extractor,
)
from structpr.model.results import Results

if TYPE_CHECKING:
    from structpr.engines.fields.found import Found
    from structpr.model.decider import Decider
    from structpr.model.model import Model

# For the rows of some occurrences, and where those start and end among the symbols: the same
# places as the user counts them.
Placing: TypeAlias = Callable[[Array, Array, Array], tuple[Array, Array]]


class UnknownColumnError(InputError, KeyError):
    """A name that is neither a field nor one of the columns beside them."""

    __str__ = InputError.__str__


class Occurrence(NamedTuple):
    """One place where a field takes part."""

    name: str
    value: str | None  # None if it is ambiguous
    observed: str
    start: int
    end: int
    cost: float


class FieldColumns:
    """`fields[name]` is a NumPy array with a cell for each row, made when it is asked for.

    A cell is None where the field took no part or is ambiguous, and a list if the field can repeat.
    """

    def __init__(self, extractor: Extractor, chunks: Sequence[Found], placing: Placing) -> None:
        self.names = extractor.names
        self.extractor = extractor
        self.chunks = chunks
        self.first_rows = offsets_of(np.array(list(map(len, chunks)), np.int64)).tolist()
        self._placing = placing
        self._columns: dict[str, Array] = {}

    def __len__(self) -> int:
        return int(self.first_rows[-1])

    def columns(self, details: bool = False) -> list[str]:
        """The names of the columns of a frame."""
        return self.extractor.columns(details)

    def __contains__(self, column: str) -> bool:
        return column in self.columns(details=True)

    def __getitem__(self, column: str) -> Array:
        if column not in self._columns:
            self._columns[column] = self._cells(column)
        return self._columns[column]

    def parsed(self, column: str) -> tuple[str, str]:
        """The field of a column, and which of its details that is, if any."""
        if column in self.extractor.fields:
            return column, ""
        name, _, detail = str(column).rpartition("_")
        if name in self.extractor.fields and detail in DETAILS:
            return name, detail
        known = self.columns(details=True)
        mend = suggest(str(column), known) or f"the columns are {', '.join(self.columns()):.200}"
        raise UnknownColumnError(f"there is no column {quote(str(column))}; {mend}")

    def repeats(self, name: str) -> bool:
        return self.extractor.fields[name].repeats

    def rows_of(self, name: str) -> Array:
        """The row of each occurrence of a field."""
        pairs = zip(self.chunks, self.first_rows, strict=False)
        return np.concatenate([chunk.of(name).rows.astype(np.int64) + at for chunk, at in pairs])

    def numbers(self, name: str, detail: str) -> Array:
        """The `start`, the `end` or the `cost` of each occurrence of a field."""
        own = [chunk.of(name) for chunk in self.chunks]
        if detail == "cost":
            return np.concatenate([each.costs for each in own])
        starts = np.concatenate([each.starts for each in own], dtype=np.int64)
        ends = np.concatenate([each.ends for each in own], dtype=np.int64)
        return self._placing(self.rows_of(name), starts, ends)[detail == "end"]

    def ambiguities(self) -> tuple[Array, Array]:
        """Each row with an ambiguous field, and the number of that field; by row."""
        keys = [np.zeros(0, np.int64)]
        for chunk, at in zip(self.chunks, self.first_rows, strict=False):
            rows, numbers = chunk.ambiguities()
            keys.append((rows.astype(np.int64) + at) * len(self.names) + numbers)
        return np.divmod(np.unique(np.concatenate(keys)), max(1, len(self.names)))

    def items(self, name: str, detail: str) -> Array:
        """The value of each occurrence of a field, or one of its details."""
        if detail in ("", "observed"):
            return np.concatenate([chunk.texts(name, bool(detail)) for chunk in self.chunks])
        return self.numbers(name, detail).astype(object)

    def occurrences(self) -> list[Occurrence]:
        """Of all fields, if there is one row: by where they begin, and the longer first."""
        found = [
            Occurrence(name, *cells)
            for name in self.names
            for cells in zip(*(self.items(name, x) for x in ("", *DETAILS)), strict=True)
        ]
        return sorted(found, key=lambda each: (each.start, -each.end))

    def _cells(self, column: str) -> Array:
        if column == AMBIGUOUS_COLUMN:
            rows, numbers = self.ambiguities()
            cells = np.fromiter(([] for _ in range(len(self))), object, len(self))
            for row, number in zip(rows.tolist(), numbers.tolist(), strict=True):
                cells[row].append(self.names[number])
            return cells
        name, detail = self.parsed(column)
        items = self.items(name, detail)
        if len(items) == len(self) and not self.repeats(name):
            return items
        rows = self.rows_of(name)
        if self.repeats(name):
            rows, firsts = np.unique(rows, return_index=True)
            listed = items.tolist()
            lists = (listed[begin:end] for begin, end in pairwise([*firsts.tolist(), len(items)]))
            items = np.fromiter(lists, object, len(rows))
        cells = np.full(len(self), None)
        cells[rows] = items
        return cells

    def present(self, name: str) -> Bools:
        """In which rows a field takes part."""
        present = np.zeros(len(self), bool)
        present[self.rows_of(name)] = True
        return present


class Fields(FieldColumns):
    """What `Model.extract` gives: the columns `class`, `status` and `score`, one for each field,
    and `ambiguous`. A field `x` also has `x_observed`, `x_start`, `x_end` and `x_cost`.
    """

    def __init__(
        self,
        extractor: Extractor,
        chunks: Sequence[Found],
        placing: Placing,
        results: Results,
        details: bool,
    ) -> None:
        super().__init__(extractor, chunks, placing)
        self.results = results
        self._details = details

    def __repr__(self) -> str:
        return f"<Fields of {len(self):,} strings: {', '.join(self.names):.200}>"

    def columns(self, details: bool | None = None) -> list[str]:
        chosen = self._details if details is None else details
        return [*DECISION_COLUMNS, *super().columns(chosen)]

    def _cells(self, column: str) -> Array:
        match column:
            case "class":
                return self.results.labels
            case "status":
                return self.results.statuses
            case "score":
                return self.results.scores
        return super()._cells(column)

    def to_dicts(self, details: bool | None = None) -> list[dict[str, Any]]:
        """A `dict` for each string."""
        names = self.columns(details)
        rows = zip(*(self[name].tolist() for name in names), strict=True)
        return [dict(zip(names, row, strict=True)) for row in rows]

    def to_pandas(self, details: bool | None = None) -> Any:
        """A data frame, with the index of the input if that was a pandas column."""
        import pandas as pd

        index = self.results.frame_index
        columns = {x: pd.Series(self[x], dtype=self._pandas_type(x)) for x in self.columns(details)}
        return pd.DataFrame(columns) if index is None else pd.DataFrame(columns).set_axis(index)

    def _pandas_type(self, column: str) -> str:
        if column in (*DECISION_COLUMNS, AMBIGUOUS_COLUMN):
            return "float64" if column == "score" else "object"
        name, detail = self.parsed(column)
        numeric = {"start": "Int64", "end": "Int64", "cost": "float64"}
        return "object" if self.repeats(name) else numeric.get(detail, "object")

    def to_arrow(self, details: bool | None = None) -> Any:
        """An Arrow table. No `str` is made, and long values are views of the input's bytes."""
        from structpr.model.arrow_columns import table

        return table(self, self.columns(details))

    def to_polars(self, details: bool | None = None) -> Any:
        """A Polars frame. With pyarrow installed, it is made as `to_arrow` is."""
        import polars as pl

        if has_arrow():
            return pl.from_arrow(self.to_arrow(details), rechunk=False)
        columns = {name: self[name].tolist() for name in self.columns(details)}
        return pl.DataFrame(columns).fill_nan(None)


def as_given(strings: Sequence[Any], alphabet: Alphabet, chunks: Sequence[Found]) -> Placing:
    """Where NFC has changed a text, count in the text as it was given."""

    def placing(rows: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
        from structpr.engines.search.texts import positions_as_given

        if not any(len(chunk.text.places) for chunk in chunks):  # Each symbol was one byte.
            return starts, ends
        for row, string in enumerate(strings):
            if given := positions_as_given(string, alphabet):
                own = slice(*np.searchsorted(rows, [row, row + 1]))
                bounds = np.append(given[0], len(string))
                empty = starts[own] == ends[own]
                starts[own] = bounds[starts[own]]
                ends[own] = np.where(empty, starts[own], given[1][ends[own] - 1])
        return starts, ends

    return placing


def extract(
    model: Model, decider: Decider, strings: Iterable[Value], details: bool, n_jobs: int | None
) -> Fields:
    extractor = model.extractor

    def work(batch: Packed, jobs: int | None) -> Extracted:
        limit = float(decider.limits[0])
        if extractor.decides(decider.rule, limit):
            return extractor.decided(batch, decider.rule, limit)
        made = decider.decide(batch, jobs)
        return extractor.extract(batch, made, decider.rule)

    listed = model.domain.listed(strings)
    parts = model.map_packed(work, listed, n_jobs, decider.n_voters, Extracted.spread)
    made = Decisions.join([part.made for part in parts])
    results = Results(made, model.classes, decider.rule, index_of(strings))
    chunks = [part.found for part in parts]
    return Fields(extractor, chunks, as_given(listed, model.alphabet, chunks), results, details)
