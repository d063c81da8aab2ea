"""What `classify` does with one chunk of records. The job and its rows can be pickled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from structpr.classes.domain import Change
from structpr.core.arrays import Array
from structpr.core.batch import Batch
from structpr.core.decisions import REJECTED
from structpr.engines.uncertain import holding_outsiders
from structpr.formats.records import Records
from structpr.model.explanation import Explanation
from structpr.model.model import Model
from structpr.model.results import Results


class Classified(NamedTuple):
    columns: list[Any]
    picks: Array | None  # the `index` of `RowWriter.write`
    statuses: set[str]
    outsiders: int  # how many rejected strings held a symbol outside the alphabet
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
        if self.labelled:
            columns.append(records.labels)
        if self.explain:
            explanations = self.model.explain_all(records.strings, results, n_jobs=n_jobs)
            columns += zip(*map(self._repair, explanations), strict=True)
        statuses = set(shown.statuses)
        outsiders = self._outsiders(records, results) if "rejected" in statuses else 0
        if not self.split:
            return Classified(columns, picks, statuses, outsiders, (), [])
        winner = results.decisions.winner
        status = results.decisions.status.astype(int)
        files = np.where(status, len(results.classes) - 1 + status, winner).tolist()
        return Classified(columns, picks, statuses, outsiders, records.lines or (), files)

    def _outsiders(self, records: Records, results: Results) -> int:
        alphabet = self.model.alphabet
        if alphabet.symbols is None or self.model.specification.domain.is_structured:
            return 0
        holding = holding_outsiders(Batch.read(records.strings, alphabet), alphabet)
        return int((holding & (results.decisions.status == REJECTED)).sum())

    def _repair(self, explanation: Explanation) -> tuple[Any, ...]:
        edits = edit_cells(explanation.edits, self.nested)
        return explanation.language.name, explanation.cost, explanation.corrected, edits


def edit_cells(edits: Sequence[Change], nested: bool) -> Any:
    return [edit._asdict() for edit in edits] if nested else "; ".join(map(str, edits))
