"""What `classify` and `evaluate` do for attributed strings, trees and graphs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from structpr.cli.encode import with_places
from structpr.cli.jobs import Classified, ClassifyJob
from structpr.cli.streams import Progress, paced
from structpr.core.errors import InputError
from structpr.core.record_errors import named
from structpr.formats.records import ReadOptions, Records
from structpr.formats.series import SeriesOptions, read_series
from structpr.formats.tables import shown
from structpr.model.assessment import evaluate_model
from structpr.model.model import Model

if TYPE_CHECKING:
    from structpr.model.evaluation import Evaluation


def inputs(
    model: Model,
    paths: Sequence[str],
    strings: list[str] | None,
    options: ReadOptions,
    raw: SeriesOptions | None,
    progress: Progress | None = None,
) -> Iterator[Records]:
    """The texts of the command line, and then each file's records, or its `raw` series encoded."""
    if strings:
        yield Records(strings, strings, [""] * len(strings))
    for index, path in enumerate(paths):
        if raw:
            yield from _encoded(model, path, raw)
        elif progress is None:
            yield from model.domain.read(path, model.specification, options)
        else:
            chunks = model.domain.read(path, model.specification, options, progress.reader(index))
            yield from paced(chunks, progress)


def _encoded(model: Model, path: str, options: SeriesOptions) -> Iterator[Records]:
    from structpr.primitives import encoder_of

    for rows in read_series(path, options):
        described = with_places(encoder_of(model).describe, rows)
        ids, labels = [each.id for each in rows], [each.label for each in rows]
        yield Records(ids, described, labels, None, [path] * len(rows))


def _place(records: Records, index: int) -> str:
    if records.files and records.lines:
        return records.place(index)
    name = shown(records.ids[index])
    return f"{records.files[index]}: {name}" if records.files else name


def naming(job: ClassifyJob, bounded: bool) -> Callable[[Records, int | None], Classified]:
    """The job, with a faulty record named by its place, and a last column for `bounded` scores."""

    def run(records: Records, n_jobs: int | None) -> Classified:
        with named(lambda index: _place(records, index)):
            rows = job(records, n_jobs)
        if bounded:
            rows.columns.append(["upper bound"] * len(rows.columns[1]))
        return rows

    return run


def _settings(options: dict[str, Any]) -> dict[str, Any]:
    decide = options["decide"] and str(options["decide"])
    return {"decide": decide, "max_distance": options["max_distance"], "n_jobs": options["jobs"]}


def tested(model: Model, paths: list[str], options: dict[str, Any], raw: bool) -> Evaluation:
    """`options` are those of `evaluate`."""
    label, own, encoding = options["label"], options["id"], options["encoding"]
    reading = ReadOptions(options["input_format"], options["column"], label, own, encoding)
    series = SeriesOptions(label, own, None, encoding, True) if raw else None
    chunks = list(inputs(model, paths, None, replace(reading, labelled=True), series))
    rows = [(records, index) for records in chunks for index in range(len(records))]
    if not rows:
        raise InputError(f"there are no labelled {model.domain.noun} in the input")
    with named(lambda row: _place(*rows[row])):
        return evaluate_model(
            model,
            [each for records in chunks for each in records.strings],
            [each for records in chunks for each in records.labels or ()],
            ids=[r.ids[at] if len(r.ids[at]) <= 40 else _place(r, at) for r, at in rows],
            n_worst=options["worst"],
            **_settings(options),
        )
