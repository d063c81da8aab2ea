"""The rows of `structpr classify` for an event log."""

from typing import Any

from structpr.cli.jobs import edit_cells
from structpr.core.errors import InputError
from structpr.formats.records import Records
from structpr.formats.rows import RowWriter
from structpr.model.conformance import Conformance
from structpr.model.explanation import Explanation
from structpr.model.model import Model

_MOST_LISTED = 50


def header(explain: bool) -> list[str]:
    names = ["id", "class", "status", "score", "tied", "verdict", "nearest", "cost"]
    names += ["position", "found", "expected"]
    if explain:
        names += ["corrected", "edits"]
    return names


def write_cases(
    writer: RowWriter,
    model: Model,
    cases: Records,
    jobs: int | None,
    settings: dict[str, Any],
    explain: bool,
) -> set[str]:
    """Write a row for each case, and return the statuses that occur."""
    if not model.alphabet.words and any(
        len(event) > 1 for trace in cases.strings for event in trace
    ):
        raise InputError("activities are whole words, so the grammar file must say `symbols words`")
    nested = writer.format == "jsonl"
    found = model.conformance(cases.strings, n_jobs=jobs, **settings)
    # Cases with equal traces share one outcome, whose cells are made once.
    rows: dict[int, list[Any]] = {}
    statuses = set()
    for trace, case in zip(cases.strings, found, strict=True):
        if id(case) not in rows:
            statuses.add(case.result.status)
            rows[id(case)] = _row(case, model, nested)
            if explain:
                repair = Explanation(trace, case.result, model[case.nearest], case.cost)
                rows[id(case)] += [repair.corrected, edit_cells(repair.edits, nested)]
    if found:
        writer.write(cases.ids, *zip(*(rows[id(case)] for case in found), strict=True))
    return statuses


def _row(case: Conformance, model: Model, nested: bool) -> list[Any]:
    many = case.expected.size > _MOST_LISTED
    expected = [case.expected.notation(model.alphabet.universe)] if many else list(case.expected)
    if case.may_end:
        expected.append("(the end)")
    label, status, score, tied = case.result
    return [
        *(label, status, score, tied if nested else ",".join(tied)),
        *(case.verdict, case.nearest, case.cost, case.position, case.found),
        expected if nested else " | ".join(expected),
    ]
