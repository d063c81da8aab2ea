"""What `search` does with one chunk of records. The job and its rows can be pickled."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from structpr.cli.bed import bed_columns
from structpr.cli.jobs import edit_cells
from structpr.core.alphabet import String
from structpr.core.arrays import Array
from structpr.formats.records import Records
from structpr.formats.rows import Column
from structpr.model.model import Model

# In a search, a plain line is its own id up to this length, and is named by its number beyond it.
_LONGEST_ID = 100
_ROWS_AT_A_TIME = 10_000


class Found(NamedTuple):
    n_records: int
    names: dict[int, str]  # of the records with hits, if they have a name
    records: Array
    arrays: list[Column]

    def columns(self, seen: int) -> Iterator[list[Column]]:
        """The rows in pieces, given how many records came before these."""
        for at in range(0, len(self.records), _ROWS_AT_A_TIME):
            rows = slice(at, at + _ROWS_AT_A_TIME)
            ids = [
                self.names.get(n) or f"record{seen + n + 1}" for n in self.records[rows].tolist()
            ]
            yield [ids, *(column[rows] for column in self.arrays)]


@dataclass(frozen=True)
class SearchJob:
    model: Model
    settings: dict[str, Any]
    bed: bool
    nested: bool

    def __call__(self, records: Records, n_jobs: int | None) -> Found:
        hits = self.model.search_many(records.strings, n_jobs=n_jobs, **self.settings)
        ids = {n: records.ids[n] for n in np.unique(hits.records).tolist()}
        names = {n: x for n, x in ids.items() if len(x) <= _LONGEST_ID or x != records.strings[n]}
        if self.bed:
            return Found(len(records), names, *bed_columns(self.model, hits))
        arrays: list[Column] = [hits.starts, hits.ends, hits.labels, hits.costs, hits.strands]
        # Most hits repeat a few texts, which are described once and share their strings.
        known: dict[Hashable, tuple[String, str, object]] = {}
        described = []
        for row in range(len(hits)):
            key = hits.likeness(row)
            if key not in known:
                hit = hits[row]
                known[key] = hit.matched, hit.cigar, edit_cells(hit.edits, self.nested)
            described.append(known[key])
        arrays += zip(*described, strict=True)
        return Found(len(records), names, hits.records, arrays)
