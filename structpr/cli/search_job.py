"""What `search` does with one chunk of records. The job and its rows can be pickled."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from structpr.cli.bed import bed_columns
from structpr.cli.jobs import edit_cells, field_cells
from structpr.core.alphabet import String
from structpr.core.arrays import Array
from structpr.formats.records import Records
from structpr.formats.rows import Column
from structpr.model.hits import Hits
from structpr.model.search import Searcher

# In a search, a plain line is its own id up to this length, and is named by its number beyond it.
_LONGEST_ID = 100
_P_VALUE_DIGITS = 4
_ROWS_AT_A_TIME = 10_000
# So many rows of a chunk are made before their turn to be written has come.
_ROWS_AHEAD = 100_000


def header(searcher: Searcher, fields: bool, details: bool) -> list[str]:
    """Refuses fields that cannot be shown."""
    names = ["id", "start", "end", "class", "cost", "strand", "matched", "cigar", "edits"]
    if searcher.options.p_value is not None:
        names.append("p_value")
    if fields:
        searcher.extractor.require_some()
        searcher.extractor.require_columns(names)
        names += searcher.extractor.columns(details)
    return names


class Rows(NamedTuple):
    """Some hits in a chunk of records."""

    names: dict[int, str]  # of the records with hits, if they have a name
    records: Array
    arrays: list[Column]


class Found(NamedTuple):
    n_records: int
    pieces: Iterable[Rows]

    def columns(self, seen: int) -> Iterator[list[Column]]:
        """The rows in pieces, given how many records came before these."""
        for names, records, arrays in self.pieces:
            for at in range(0, len(records), _ROWS_AT_A_TIME):
                rows = slice(at, at + _ROWS_AT_A_TIME)
                ids = [names.get(n) or f"record{seen + n + 1}" for n in records[rows].tolist()]
                yield [ids, *(column[rows] for column in arrays)]


@dataclass(frozen=True)
class SearchJob:
    searcher: Searcher
    bed: bool
    nested: bool
    # Whether a chunk with many hits may be finished while its rows are written. A worker's cannot.
    streams: bool
    fields: bool
    details: bool

    def __call__(self, records: Records, n_jobs: int | None) -> Found:
        pieces = (
            self._rows(hits, records) for hits in self.searcher.stream(records.strings, n_jobs)
        )
        ready = []
        count = 0
        for piece in pieces:
            ready.append(piece)
            count += len(piece.records)
            if self.streams and count >= _ROWS_AHEAD:
                return Found(len(records), chain(ready, pieces))
        return Found(len(records), ready)

    def _rows(self, hits: Hits, records: Records) -> Rows:
        ids = {n: records.ids[n] for n in np.unique(hits.records).tolist()}
        names = {n: x for n, x in ids.items() if len(x) <= _LONGEST_ID or x != records.strings[n]}
        if self.bed:
            return Rows(names, *bed_columns(self.searcher.model, hits))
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
        if self.searcher.options.p_value is not None:
            arrays.append(np.char.mod(f"%.{_P_VALUE_DIGITS}g", hits.p_values).astype(float))
        if self.fields:
            arrays += field_cells(hits.fields(), self.details, self.nested)
        return Rows(names, hits.records, arrays)
