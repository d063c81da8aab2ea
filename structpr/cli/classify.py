"""`structpr classify`."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from structpr.cli import options as o
from structpr.cli.encode import Encoded, encoded_records
from structpr.core.errors import InputError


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
    scheduler: o.Scheduler = None,
    limit: o.Limits = None,
) -> None:
    """Give each string its class."""
    from structpr.cli import events as logs
    from structpr.cli.jobs import ClassifyJob
    from structpr.cli.running import Inputs, run_job
    from structpr.cli.streams import Progress, input_paths, output_stream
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
    ways = {"--split": split, "an event log": events, "--scheduler": scheduler}
    if len(chosen := [name for name, given in ways.items() if given]) > 1:
        raise InputError(f"{chosen[0]} and {chosen[1]} do not go together")
    if strings and (split or events):
        raise InputError(f"-s and {chosen[0]} do not go together")
    raw = model.specification.encode is not None and not (encoded or events)
    if raw and (split or column or input_format or scheduler):
        raise InputError(
            "--split, --column, --input-format and --scheduler are for strings; add --encoded"
        )
    series = SeriesOptions(label, id, None, encoding)
    label = None if raw and label == "none" else label
    reading = ReadOptions(
        input_format,
        column,
        label,
        id,
        encoding,
        keep_empty,
        numbered=bool(split),
        packed=not model.specification.reads_structures,
        padding=model.specification.padding,
    )
    header = ["id", "class", "status", "score", "tied", *["label"] * bool(label)]
    header += ["nearest", "cost", "corrected", "edits"] * explain
    bounded = (
        model.specification.matching == "bound" and model.decider(**settings).rule == "nearest"
    )
    header += ["measure"] * bounded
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
        job: Any = ClassifyJob(model, settings, bool(label), explain, nested, bool(split))
        made = encoded_records(model, paths, strings, series) if raw else None
        if model.specification.reads_structures and not events:
            from structpr.cli import structures

            if split or scheduler:
                raise InputError(f"{chosen[0]} is for plain strings")
            made = structures.inputs(
                model, paths, strings, reading, series if raw else None, progress
            )
            job = structures.naming(job, bounded)
        inputs = Inputs([] if events else paths, strings, reading, made)
        for rows in run_job(job, inputs, progress, jobs, scheduler, splitter):
            writer.write(*rows.columns, index=rows.picks)
            statuses |= rows.statuses
            if splitter:
                splitter.write(rows.lines, rows.files)
    raise typer.Exit(3 if "unknown" in statuses else int(fail_on_reject and "rejected" in statuses))
