"""What `classify` does with one chunk of records. The job and its rows can be pickled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import repeat
from typing import Any, NamedTuple

from structpr.bodies.tables import are_tables
from structpr.classes.domain import Change
from structpr.cli.split import Routes, Routing
from structpr.core.arrays import Array
from structpr.core.decisions import REJECTED
from structpr.core.edits import Edit
from structpr.core.record_errors import named
from structpr.core.symbols import quote
from structpr.engines.uncertain import holding_outsiders
from structpr.formats.records import Excerpt, Records
from structpr.formats.rows import Column
from structpr.model.conformance import (
    Cases,
    Conformance,
    Summary,
    distinct_conformance,
    require_words,
)
from structpr.model.explanation import Explanation
from structpr.model.fields import FieldColumns
from structpr.model.model import Model
from structpr.model.results import Results

_DECISION = ("id", "class", "status", "score", "tied")
SUMMARY_HEADER = ("measure", "activity", "value")
_MOST_LISTED = 50


class Classified(NamedTuple):
    columns: list[Column]
    picks: Array | None = None  # the `index` of `RowWriter.write`
    statuses: frozenset[str] = frozenset()
    outsiders: int = 0  # how many rejected records held a symbol outside the alphabet
    routes: Routes | None = None
    excerpt: Excerpt | None = None
    summary: Summary | None = None
    kept: Sequence[str] | None = None  # the names of the input's own columns, which come last


@dataclass(frozen=True)
class ClassifyJob:
    model: Model
    settings: dict[str, Any]  # of `Model.classify`
    labelled: bool
    explain: bool
    routing: Routing | None  # for a split
    nested: bool = False  # lists stay lists, for JSON
    fields: bool = False
    details: bool = False

    def header(self) -> list[str]:
        names = list(_DECISION)
        if self.labelled:
            names.append("label")
        if self.explain and are_tables(self.model.specification.classes):
            names.append("evidence")
        elif self.explain:
            names += ["nearest", "cost", "corrected", "edits"]
        if self._is_bounded():
            names.append("measure")
        return names + self._field_names()

    def _field_names(self) -> list[str]:
        return self.model.extractor.columns(self.details) if self.fields else []

    def require_fields(self) -> None:
        """Refuse, before anything is read, what the options ask in vain of the fields."""
        if self.routing:
            self.routing.check(self.model)
        if self.fields:
            self.model.extractor.require_some()
            self.model.extractor.require_columns(replace(self, fields=False).header())
        elif self.routing and self.routing.fields:
            self.model.extractor.require_columns()

    def _is_bounded(self) -> bool:
        rule = self.model.decider(**self.settings).rule
        return rule == "nearest" and self.model.domain.bounds_distances

    def __call__(self, records: Records, n_jobs: int | None) -> Classified:
        if records:
            with named(records.place):
                rows = self._classified(records, n_jobs)
        else:
            rows = Classified([[] for _ in self.header()])
        kept = None if records.kept is None else [name for name, _ in records.kept]
        return rows._replace(excerpt=records.excerpt, kept=kept)

    def _classified(self, records: Records, n_jobs: int | None) -> Classified:
        fields = None
        if self.fields or (self.routing and self.routing.fields):
            fields = self.model.extract(records.strings, n_jobs=n_jobs, **self.settings)
            results = fields.results
        else:
            results = self.model.classify(records.strings, n_jobs=n_jobs, **self.settings)
        shown = results
        picks = None
        # Where nothing else is shown, equal decisions share their cells.
        if not (self.labelled or self.explain or self.fields or records.kept):
            shown, picks = results.distinct()
        columns = [records.ids, *self._decision_columns(shown)]
        if self.labelled:
            columns.append(records.labels)
        if self.explain and are_tables(self.model.specification.classes):
            columns.append(self._evidence(records))
        elif self.explain:
            explanations = self.model.explain_all(records.strings, results, n_jobs=n_jobs)
            repairs = [
                [each.language.name, each.cost, *self._repair(each)] for each in explanations
            ]
            columns += zip(*repairs, strict=True)
        if self._is_bounded():
            columns.append(["upper bound"] * len(shown))
        if fields is not None and self.fields:
            columns += field_cells(fields, self.details, self.nested)
        columns += (cells for _, cells in records.kept or ())
        statuses = frozenset(shown.statuses)
        outsiders = self._outsiders(records, results) if "rejected" in statuses else 0
        routes = self.routing.routes(records, results.decisions, fields) if self.routing else None
        return Classified(columns, picks, statuses, outsiders, routes)

    def _evidence(self, records: Records) -> list[str]:
        """Most sessions of a log repeat others, so each distinct string is explained once."""
        summary = cache(lambda string: self.model.evidence(string).summary())
        return [summary(each if isinstance(each, str) else tuple(each)) for each in records.strings]

    def _decision_columns(self, results: Results) -> list[Column]:
        tied = results.tied if self.nested else list(map(",".join, results.tied))
        return [results.labels, results.statuses, results.scores, tied]

    def _outsiders(self, records: Records, results: Results) -> int:
        alphabet = self.model.alphabet
        if alphabet.symbols is None:
            return 0
        batch = self.model.domain.symbol_batch(records.strings, alphabet)
        rejected = results.decisions.status == REJECTED
        return int((holding_outsiders(batch, alphabet) & rejected).sum())

    def _repair(self, explanation: Explanation) -> list[object]:
        return [explanation.corrected, edit_cells(explanation.edits, self.nested)]


@dataclass(frozen=True)
class ConformanceJob(ClassifyJob):
    """For the cases of an event log, whose rows also say where each leaves the classes."""

    summarised: bool = False

    def header(self) -> list[str]:
        names = [*_DECISION, "verdict", "nearest", "cost", "position", "found", "expected"]
        if self.explain:
            return [*names, "corrected", "edits", "fitness", "moves"]
        return [*names, "fitness"]

    def _classified(self, records: Records, n_jobs: int | None) -> Classified:
        model = self.model
        require_words(model, records.strings)
        results, cases, picks = distinct_conformance(model, records.strings, n_jobs, self.settings)
        explanations = cases.explained(model) if self.explain else repeat(None)
        rows = list(map(self._cells, cases.values(), explanations))
        columns = [records.ids, *self._decision_columns(results), *zip(*rows, strict=True)]
        routes = None
        if self.routing:
            routes = Routes(self.routing.routes(records, results.decisions, None).files[picks])
        summary = Cases(model, cases, picks, None).summary() if self.summarised else None
        statuses = frozenset(results.statuses)
        return Classified(columns, picks, statuses, routes=routes, summary=summary)

    def _cells(self, case: Conformance, explanation: Explanation | None) -> list[object]:
        if case.expected.size > _MOST_LISTED:
            expected = [case.expected.notation(self.model.alphabet.universe)]
        else:
            expected = list(case.expected)
        if case.may_end:
            expected.append("(the end)")
        cells: list[object] = [case.verdict, case.nearest, case.cost, case.position, case.found]
        cells.append(expected if self.nested else " | ".join(expected))
        if explanation is None:
            return [*cells, case.fitness]
        moves = explanation.alignment or []
        shown = edit_cells(moves, True) if self.nested else " ".join(map(_move_text, moves))
        return [*cells, *self._repair(explanation), case.fitness, shown]


def _move_text(move: Edit) -> str:
    return quote(move.ideal or "") if move.kind == "match" else f"{move.kind}({move.sides})"


def summary_rows(summary: Summary) -> list[tuple[str, str | None, float]]:
    """The measure, the activity and the value. The most frequent activities come first."""
    rows: list[tuple[str, str | None, float]] = [
        ("cases", None, summary.cases),
        ("conforming", None, summary.conforming),
        ("share conforming", None, summary.share_conforming),
        ("mean fitness", None, summary.mean_fitness),
        ("total cost", None, summary.total_cost),
    ]
    for kind, counts in ("missing", summary.missing), ("extra", summary.extra):
        ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
        rows += ((kind, activity, count) for activity, count in ranked)
    return rows


def field_cells(fields: FieldColumns, details: bool, nested: bool) -> list[Column]:
    """The columns of the fields, and then `ambiguous`."""
    *columns, ambiguous = (fields[name] for name in fields.extractor.columns(details))
    return [*columns, ambiguous if nested else list(map(",".join, ambiguous))]


def edit_cells(edits: Sequence[Change], nested: bool) -> list[dict[str, Any]] | str:
    return [edit._asdict() for edit in edits] if nested else "; ".join(map(str, edits))
