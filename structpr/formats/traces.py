"""Which rows of an event log make each trace, and in which order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from structpr.core.arrays import Array, offsets_of
from structpr.formats.tables import composed

Value = TypeVar("Value")


class Names:
    """A column of few distinct texts, held as numbers while it is read."""

    def __init__(self) -> None:
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self._chunks = [np.zeros(0, np.int64)]

    def extend(self, cells: Sequence[str]) -> None:
        self._chunks.append(
            np.fromiter(map(self._numbers.__getitem__, cells), np.int64, len(cells))
        )

    def coded(self) -> tuple[list[str], Array]:
        """The distinct names, `composed`, as they first appear; and each row's index among them."""
        numbers: dict[str, int] = {}
        recode = [numbers.setdefault(name, len(numbers)) for name in composed(list(self._numbers))]
        return list(numbers), np.array(recode, np.int64)[np.concatenate(self._chunks)]


class Traces(NamedTuple):
    """Trace i has the rows `rows[offsets[i]:offsets[i + 1]]`."""

    rows: Array
    offsets: Array

    @staticmethod
    def of_cases(cases: Array) -> Traces:
        """From the number of each row's case."""
        return Traces(np.argsort(cases, kind="stable"), offsets_of(np.bincount(cases)))

    def lists(self) -> Iterator[list[int]]:
        return (self.rows[begin:end].tolist() for begin, end in pairwise(self.offsets.tolist()))

    def gathered(self, values: Sequence[Value], codes: Array | None = None) -> list[list[Value]]:
        """For each trace the values of its rows, or those that its rows' codes pick."""
        picks = self.rows if codes is None else codes[self.rows]
        flat = np.fromiter(values, object, len(values))[picks].tolist()
        return [flat[begin:end] for begin, end in pairwise(self.offsets.tolist())]

    def keeping(self, kept: Sequence[bool]) -> Traces:
        """With only some rows."""
        staying = np.array(kept, bool)[self.rows]
        return Traces(self.rows[staying], offsets_of(staying)[self.offsets])

    def sorted_by(self, keys: Sequence[Any]) -> Traces:
        """With each trace's rows in order of their keys. Equal ones keep their order."""
        ordered = np.fromiter(keys, object, len(keys))[self.rows]
        falls = np.flatnonzero(ordered[1:] < ordered[:-1]) + 1
        falls = np.setdiff1d(falls, self.offsets)
        rows = self.rows.copy()
        for trace in np.unique(np.searchsorted(self.offsets, falls) - 1).tolist():
            own = slice(self.offsets[trace], self.offsets[trace + 1])
            rows[own] = sorted(rows[own].tolist(), key=keys.__getitem__)
        return Traces(rows, self.offsets)
