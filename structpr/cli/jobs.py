"""What `classify` and `search` do with one chunk of records. Jobs and their rows can be pickled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from structpr.core.arrays import Array
from structpr.formats.records import Records
from structpr.model.explanation import Explanation
from structpr.model.model import Model
from structpr.parsing.alignment import Edit

# In a search, a plain line is its own id up to this length, and is named by its number beyond it.
_LONGEST_ID = 100
_ROWS_AT_A_TIME = 10_000


class Classified(NamedTuple):
    columns: list[Any]
    picks: Array | None  # the `index` of `RowWriter.write`
    statuses: set[str]
    lines: Sequence[int]  # for a splitter: where each record begins,
    files: list[int]  # and its class, or after the classes its status


@dataclass(frozen=True)
class ClassifyJob:
    model: Model
    settings: dict[str, Any]
    labelled: bool
    explain: bool
    nested: bool  # lists stay lists, for JSON
    split: bool

    def __call__(self, records: Records, n_jobs: int | None) -> Classified:
        results = self.model.classify(records.strings, n_jobs=n_jobs, **self.settings)
        shown, picks = (results, None) if self.labelled or self.explain else results.distinct()
        tied = shown.tied if self.nested else list(map(",".join, shown.tied))
        columns: list[Any] = [records.ids, shown.labels, shown.statuses, shown.scores, tied]
        columns += [records.labels] * self.labelled
        if self.explain:
            explanations = self.model.explain_all(records.strings, results, n_jobs=n_jobs)
            columns += zip(*map(self._repair, explanations), strict=True)
        if not self.split:
            return Classified(columns, picks, set(shown.statuses), (), [])
        winner, status = results.decisions.winner, results.decisions.status.astype(int)
        files = np.where(status, len(results.classes) - 1 + status, winner).tolist()
        return Classified(columns, picks, set(shown.statuses), records.lines or (), files)

    def _repair(self, explanation: Explanation) -> tuple[Any, ...]:
        edits = _edits(explanation.edits, self.nested)
        return explanation.language.name, explanation.cost, explanation.corrected, edits


def _edits(edits: list[Edit], nested: bool) -> Any:
    return [edit._asdict() for edit in edits] if nested else "; ".join(map(str, edits))


class Found(NamedTuple):
    n_records: int
    names: dict[int, str]  # of the records with hits, if they have a name
    records: Array
    arrays: list[Any]

    def columns(self, seen: int) -> Iterator[list[Any]]:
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
    aligned: bool  # with the matched text and its edits
    nested: bool

    def __call__(self, records: Records, n_jobs: int | None) -> Found:
        hits = self.model.search_many(records.strings, n_jobs=n_jobs, **self.settings)
        names = {n: records.ids[n] for n in np.unique(hits.records).tolist()}
        names = {n: x for n, x in names.items() if len(x) <= _LONGEST_ID or x != records.strings[n]}
        arrays: list[Any] = [hits.starts, hits.ends, hits.labels, hits.costs, hits.strands]
        if self.aligned:
            # Most hits repeat a few texts, which are described once and share their strings.
            known: dict[Any, tuple[Any, str, Any]] = {}
            described = []
            for row, label in enumerate(hits.labels):
                matched = hits.matched(row)
                key = label, matched if isinstance(matched, str) else tuple(matched)
                if key not in known:
                    known[key] = matched, hits[row].cigar, _edits(hits[row].edits, self.nested)
                described.append(known[key])
            arrays += zip(*described, strict=True)
        return Found(len(records), names, hits.records, arrays)
