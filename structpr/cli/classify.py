"""`structpr classify`."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from structpr.cli import options as o
from structpr.cli.encode import Encoded, encoded_records
from structpr.core.errors import InputError

if TYPE_CHECKING:
    from structpr.core.arrays import Array
    from structpr.model.explanation import Explanation
    from structpr.model.results import Results


def _event_column(what: str) -> Any:
    return typer.Option(metavar="NAME", help=f"An event log's column of {what}.")


def classify(
    grammar: o.GrammarFile,
    files: o.Files = None,
    strings: o.Strings = None,
    decide: o.Decide = None,
    max_distance: o.MaxDistance = None,
    explain: Annotated[bool, typer.Option("--explain", help="Add each string's repair.")] = False,
    fail_on_reject: Annotated[
        bool, typer.Option("--fail-on-reject", help="Exit with 1 if a string is rejected.")
    ] = False,
    output: o.Output = "-",
    split: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Also copy each class's records to a file here."),
    ] = None,
    format: o.Format = None,
    input_format: o.ReadAs = None,
    column: o.Column = None,
    label: o.Label = None,
    id: o.Id = None,
    case: Annotated[str | None, _event_column("cases")] = None,
    activity: Annotated[str | None, _event_column("activities")] = None,
    time: Annotated[str | None, _event_column("times")] = None,
    time_format: Annotated[
        str | None,
        typer.Option(metavar="FORMAT", help="day-first, month-first or a strptime pattern."),
    ] = None,
    events: Annotated[
        bool, typer.Option("--events", help="The input is an event log with the usual headers.")
    ] = False,
    encoded: Encoded = False,
    encoding: o.Encoding = "utf-8",
    keep_empty: o.KeepEmpty = False,
    jobs: o.Jobs = None,
    limit: o.Limits = None,
) -> None:
    """Give each string its class."""
    from structpr.cli import events as logs
    from structpr.cli.streams import Progress, input_paths, output_stream, read_inputs
    from structpr.formats.events import read_events
    from structpr.formats.records import ReadOptions
    from structpr.formats.rows import RowWriter
    from structpr.formats.series import SeriesOptions
    from structpr.formats.splitting import Splitter, file_stems
    from structpr.model.model import load

    model, paths = load(grammar, encoding), input_paths(files, strings)
    settings: dict[str, Any] = {"decide": decide and decide.value, "max_distance": max_distance}
    model.decider(**settings)
    events = events or any((case, activity, time, time_format))
    if (events or split) and (strings or (events and (split or explain))):
        raise InputError(
            "-s, --split and an event log exclude each other; an event log is explained anyway"
        )
    raw = model.specification.encode is not None and not (encoded or events)
    if raw and (split or column or input_format):
        raise InputError("--split, --column and --input-format are for strings; add --encoded")
    series = SeriesOptions(label, id, None, encoding)
    label = None if raw and label == "none" else label
    reading = ReadOptions(
        input_format, column, label, id, encoding, keep_empty, numbered=bool(split)
    )
    header = ["id", "class", "status", "score", "tied", *["label"] * bool(label)]
    header += ["nearest", "cost", "corrected", "edits"] * explain
    statuses: set[str] = set()
    with ExitStack() as stack:
        stream = stack.enter_context(output_stream(output, [grammar, *paths]))
        writer = stack.enter_context(RowWriter(stream, logs.HEADER if events else header, format))
        progress, nested = stack.enter_context(Progress(paths, stream)), writer.format == "jsonl"
        stems = [*file_stems(model.classes), "_tie", "_rejected", "_unknown"] if split else []
        splitter = stack.enter_context(Splitter(split, stems, paths, encoding)) if split else None
        for path in paths if events else ():
            cases = read_events(path, case, activity, time, encoding, time_format)
            statuses |= logs.write_cases(writer, model, cases, jobs, settings)
        chunks = read_inputs(paths, strings, reading, progress, splitter)
        chunks = encoded_records(model, paths, strings, series) if raw else chunks
        for records in () if events else chunks:
            results = model.classify(records.strings, n_jobs=jobs, **settings)
            tied: list[Any] = results.tied if nested else list(map(",".join, results.tied))
            columns: list[Any] = [
                records.ids,
                results.labels,
                results.statuses,
                results.scores,
                tied,
            ]
            columns += [records.labels] * bool(label)
            if explain:
                explanations = model.explain_all(records.strings, results, n_jobs=jobs)
                columns += zip(*(_repair(each, nested) for each in explanations), strict=True)
            writer.write(*columns)
            if splitter:
                splitter.write(records.lines or (), _files(results).tolist())
            statuses |= results.distinct_statuses
    raise typer.Exit(3 if "unknown" in statuses else int(fail_on_reject and "rejected" in statuses))


def _files(results: Results) -> Array:
    """Each record's class, or after the classes its status: a tie belongs to no one class."""
    import numpy as np

    winner, status = results.decisions.winner, results.decisions.status.astype(int)
    return np.where(status, len(results.classes) - 1 + status, winner)


def _repair(explanation: Explanation, nested: bool) -> tuple[Any, ...]:
    edits = explanation.edits
    listed = [edit._asdict() for edit in edits] if nested else "; ".join(map(str, edits))
    return explanation.language.name, explanation.cost, explanation.corrected, listed
