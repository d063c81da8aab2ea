"""What a search finds."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np

from structpr.core.alphabet import String
from structpr.core.arrays import Array, Bools, Floats
from structpr.core.edits import Edit, columns_of
from structpr.core.longtext import LongText
from structpr.engines.search.texts import reverse_complement

if TYPE_CHECKING:
    import pandas as pd

    from structpr.model.fields import FieldColumns
    from structpr.model.search import Searcher

_OPERATIONS = {"match": "=", "substitute": "X", "extra": "I", "missing": "D"}


@dataclass(frozen=True)
class Hit:
    """A match in 0-based, half-open coordinates of the forward strand.

    On a circle, `end` may lie past the text's length. For a stochastic class, `cost` is minus the
    log-odds in bits.
    """

    start: int
    end: int
    label: str
    cost: float
    strand: str
    record: int  # which of several texts
    _hits: Hits = field(repr=False, compare=False)
    _row: int = field(repr=False, compare=False)

    @property
    def matched(self) -> String:
        """The text of the match as its strand reads it."""
        return self._hits.matched(self._row)

    @property
    def p_value(self) -> float:
        """The chance of this score or a higher one at one place, if `p_value` was given; or NaN."""
        return float(self._hits.p_values[self._row])

    @property
    def edits(self) -> list[Edit]:
        """The edits that make `matched` from a string of the class, at positions within it."""
        return [edit for edit in self._hits.alignment(self._row) if edit.kind != "match"]

    @property
    def cigar(self) -> str:
        """The alignment of `matched`, as the read, with the class's string, as the reference."""
        runs = groupby(edit.kind for edit in columns_of(self._hits.alignment(self._row)))
        return "".join(f"{len(list(run))}{_OPERATIONS[kind]}" for kind, run in runs)


class Columns(NamedTuple):
    """Hits, column by column."""

    records: Array
    starts: Array
    ends: Array
    classes: Array
    minus: Bools
    costs: Floats
    held: Array  # the bits of the class's anchors that hold

    @staticmethod
    def join(parts: Sequence[Columns]) -> Columns:
        none = np.zeros(0, np.int64)
        empty = Columns(none, none, none, none, np.zeros(0, bool), np.zeros(0), none)
        return Columns(*map(np.concatenate, zip(empty, *parts, strict=True)))

    def take(self, rows: Array) -> Columns:
        return Columns._make(column[rows] for column in self)


class Hits(Sequence[Hit]):
    """Hits in the order of record, start and end.

    `records`, `starts`, `ends`, `labels`, `costs`, `strands` and `p_values` are whole columns.
    """

    def __init__(self, texts: Sequence[Any], searcher: Searcher, columns: Columns) -> None:
        self._texts = texts
        self._searcher = searcher
        self._columns = columns
        self.records = columns.records
        self.starts = columns.starts
        self.ends = columns.ends
        self.costs = columns.costs
        self.labels = np.array(searcher.names, object)[columns.classes]
        self.strands = np.array(["+", "-"], object)[columns.minus.astype(np.intp)]
        self._last_split: tuple[int, list[str]] = -1, []
        self._alignments: dict[Hashable, list[Edit]] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return Hits, (self._texts, self._searcher, self._columns)

    @cached_property
    def p_values(self) -> Floats:
        return self._searcher.p_values(self._columns.classes, self.costs)

    def __len__(self) -> int:
        return len(self.costs)

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> list[Hit]: ...
    def __getitem__(self, index: int | slice) -> Hit | list[Hit]:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        span = int(self.starts[index]), int(self.ends[index])
        cost = float(self.costs[index])
        record = int(self.records[index])
        return Hit(*span, self.labels[index], cost, self.strands[index], record, self, index)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        more = f", ... {len(self) - 5} more" if len(self) > 5 else ""
        return f"Hits([{', '.join(map(repr, self[:5]))}{more}])"

    def _symbols(self, record: int) -> Any:
        """A record as something that is sliced by symbols."""
        text = self._texts[record]
        alphabet = self._searcher.alphabet
        if isinstance(text, str | LongText) and not alphabet.words:
            return text
        split = self._last_split
        if split[0] != record:
            split = self._last_split = record, alphabet.split(text)
        return split[1]

    def matched(self, row: int) -> String:
        record = int(self.records[row])
        start, end = int(self.starts[row]), int(self.ends[row])
        symbols = self._symbols(record)
        part: String = symbols[start:end] + symbols[: max(0, end - len(symbols))]
        if self.strands[row] == "-" and isinstance(part, str):
            part = reverse_complement(part)
        elif self.strands[row] == "-":
            part = list(map(reverse_complement, part[::-1]))
        alphabet = self._searcher.alphabet
        if alphabet.words and isinstance(self._texts[record], str):
            return alphabet.join(part)
        return part

    def beyond_origin(self) -> Array:
        """How far each hit runs past the origin of its circle; 0 if it does not."""
        if not self._searcher.options.circular:
            return np.zeros(len(self), np.int64)
        records, places = np.unique(self.records, return_inverse=True)
        lengths = np.array([len(self._symbols(record)) for record in records.tolist()], np.int64)
        beyond: Array = np.maximum(0, self.ends - lengths[places])
        return beyond

    def likeness(self, row: int) -> Hashable:
        """A key that is equal for hits that have the same class, text and alignment."""
        matched = self.matched(row)
        text = matched if isinstance(matched, str) else tuple(matched)
        return self.labels[row], text, int(self._columns.held[row])

    def alignment(self, row: int) -> list[Edit]:
        """The cheapest with the fewest missing and extra symbols. Empty for a stochastic class."""
        key = self.likeness(row)
        if key not in self._alignments:
            index = int(self._columns.classes[row])
            held = int(self._columns.held[row])
            cost = float(self.costs[row])
            self._alignments[key] = self._searcher.alignment(index, self.matched(row), cost, held)
        return self._alignments[key]

    def fields(self) -> FieldColumns:
        """The columns of `Model.extract` for the fields, with a row for each hit."""
        from structpr.model.hit_fields import hit_fields

        matched = [self.matched(row) for row in range(len(self))]
        return hit_fields(self._searcher.extractor, matched, self._columns)

    def by_text(self) -> list[list[tuple[int, int, str, float, str]]]:
        """For each text, the start, end, label, cost and strand of its hits."""
        lists: list[list[tuple[int, int, str, float, str]]] = [[] for _ in self._texts]
        for hit in self:
            lists[hit.record].append((hit.start, hit.end, hit.label, hit.cost, hit.strand))
        return lists

    def to_pandas(self) -> pd.DataFrame:
        import pandas as pd

        names: tuple[str, ...] = "record", "start", "end", "label", "cost", "strand"
        if self._searcher.options.p_value is not None:
            names += ("p_value",)
        return pd.DataFrame({name: getattr(self, f"{name}s") for name in names})
