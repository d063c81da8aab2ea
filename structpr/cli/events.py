"""The rows of `structpr classify` for an event log."""

from typing import Any

from structpr.core.errors import InputError
from structpr.formats.records import Records
from structpr.formats.rows import RowWriter
from structpr.model.conformance import Conformance
from structpr.model.model import Model

HEADER = [
    "id",
    "class",
    "status",
    "score",
    "tied",
    "verdict",
    "nearest",
    "cost",
    "position",
    "found",
    "expected",
]
_MOST_LISTED = 50


def write_cases(
    writer: RowWriter, model: Model, cases: Records, jobs: int | None, settings: dict[str, Any]
) -> set[str]:
    """Write a row for each case, and return the statuses that occur."""
    if not model.alphabet.words and any(
        len(event) > 1 for trace in cases.strings for event in trace
    ):
        raise InputError("activities are whole words, so the grammar file must say `symbols words`")
    found, nested = (
        model.conformance(cases.strings, n_jobs=jobs, **settings),
        writer.format == "jsonl",
    )
    distinct = {id(each): each for each in found}
    rows = {key: _row(each, model, nested) for key, each in distinct.items()}
    if found:
        writer.write(cases.ids, *zip(*(rows[id(each)] for each in found), strict=True))
    return {each.result.status for each in distinct.values()}


def _row(case: Conformance, model: Model, nested: bool) -> tuple[Any, ...]:
    many = case.expected.size > _MOST_LISTED
    expected = [case.expected.notation(model.alphabet.universe)] if many else list(case.expected)
    expected += ["(the end)"] * case.may_end
    label, status, score, tied = case.result
    lists = (tied, expected) if nested else (",".join(tied), " | ".join(expected))
    return label, status, score, lists[0], *case[1:6], lists[1]
