"""`structpr classify`."""

from __future__ import annotations

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from structpr.cli import options as o
from structpr.cli.encode import Encoded, encoded_records
from structpr.cli.refusals import given, refuse, refuse_for_model, refuse_unused_encoding

if TYPE_CHECKING:
    from structpr.model.model import Model

_FOR_EVENTS = "--events --case --activity --time --time-format --lifecycle"


def _event_column(what: str) -> Any:
    return typer.Option(metavar="NAME", help=f"An event log's column of {what}.")


def classify(
    context: typer.Context,
    grammar: o.GrammarFile,
    files: o.Files = None,
    strings: o.Strings = None,
    decide: o.Decide = None,
    max_distance: o.MaxDistance = None,
    match_n: o.MatchN = False,
    explain: Annotated[bool, typer.Option("--explain", help="Add each string's repair.")] = False,
    fail_on_reject: Annotated[
        bool, typer.Option("--fail-on-reject", help="Exit with 1 if a string is rejected.")
    ] = False,
    output: o.Output = "-",
    split: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Also copy each class's records to a file here."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Let --split write into a folder that is in use.")
    ] = False,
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
        typer.Option(
            metavar="FORMAT", help="day-first, month-first, number or a strptime pattern."
        ),
    ] = None,
    lifecycle: Annotated[
        str,
        typer.Option(metavar="A,B|all", help="The lifecycle transitions of the events to keep."),
    ] = "complete",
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
    from structpr.cli.streams import Progress, files_read, input_paths, output_rows
    from structpr.formats.events import read_events
    from structpr.formats.guard import ROWS, Output, guard_outputs
    from structpr.formats.records import ReadOptions
    from structpr.formats.series import SeriesOptions
    from structpr.formats.splitting import Splitter, guard_folder, split_files
    from structpr.model.model import load

    model = load(grammar, encoding)
    if match_n:
        model = model.matching_n
    paths = input_paths(files, strings)
    events = bool(given(context, _FOR_EVENTS))
    raw = model.specification.encode is not None and not (encoded or events)
    _refuse_unused(context, model, paths, events=events, raw=raw)
    reads = files_read(model, paths)
    targets = split_files(split, model.classes, paths) if split else []
    guard_outputs(reads, Output(output, ROWS), *map(Output, targets), folder=split)
    if split:
        guard_folder(targets, [*reads, output], force)
    settings: dict[str, Any] = {"decide": decide and decide.value, "max_distance": max_distance}
    rule = model.decider(**settings).rule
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
        packed=not model.specification.domain.is_structured,
        padding=model.specification.padding,
    )
    bounded = model.domain.bounds_distances and rule == "nearest"
    header = logs.header(explain) if events else _header(bool(label), explain, bounded)
    statuses: set[str] = set()
    outsiders = 0
    with ExitStack() as stack:
        # The splitter comes first, because it makes the folder in which the rows may lie.
        splitter = stack.enter_context(Splitter(targets, encoding)) if split else None
        writer = stack.enter_context(output_rows(output, header, format))
        progress = stack.enter_context(Progress(paths, writer.stream))
        nested = writer.format == "jsonl"
        for path in paths if events else ():
            cases = read_events(path, case, activity, time, encoding, time_format, lifecycle)
            statuses |= logs.write_cases(writer, model, cases, jobs, settings, explain)
        job: Any = ClassifyJob(model, settings, bool(label), explain, nested, bool(split))
        made = encoded_records(model, paths, strings, series) if raw else None
        if model.specification.domain.is_structured and not events:
            from structpr.cli import structures

            made = structures.inputs(
                model, paths, strings, reading, series if raw else None, progress
            )
            job = structures.naming(job, bounded)
        inputs = Inputs([] if events else paths, strings, reading, made)
        for rows in run_job(job, inputs, progress, jobs, scheduler, splitter):
            writer.write(*rows.columns, index=rows.picks)
            statuses |= rows.statuses
            outsiders += rows.outsiders
            if splitter:
                splitter.write(rows.lines, rows.files)
    if outsiders:
        strings_held = "1 rejected string" if outsiders == 1 else f"{outsiders:,} rejected strings"
        print(f"structpr: {strings_held} held a symbol outside the alphabet", file=sys.stderr)
    if "unknown" in statuses:
        raise typer.Exit(3)
    if fail_on_reject and "rejected" in statuses:
        raise typer.Exit(1)


def _refuse_unused(
    context: typer.Context, model: Model, paths: list[str], *, events: bool, raw: bool
) -> None:
    refuse_for_model(context, model)
    if given(context, "--split"):
        refuse(context, f"-s --scheduler {_FOR_EVENTS}", "and --split do not go together")
    else:
        refuse(context, "--force", "is for --split")
    if events:
        unused = "-s --scheduler --input-format --column --label --id --keep-empty"
        refuse(context, unused, "does not apply to an event log")
    if not paths:
        unused = "--scheduler --input-format --column --label --id --keep-empty"
        refuse(context, unused, "is for files, and here only -s gives strings")
        refuse_unused_encoding(context, [context.params["grammar"]])
    if raw:
        unused = "--split --scheduler --input-format --column --keep-empty"
        refuse(context, unused, "is for strings, and the model takes numbers; add --encoded")
    if model.specification.domain.is_structured:
        refuse(context, "--split --scheduler", "is for plain strings")


def _header(labelled: bool, explain: bool, bounded: bool) -> list[str]:
    header = ["id", "class", "status", "score", "tied"]
    if labelled:
        header.append("label")
    if explain:
        header += ["nearest", "cost", "corrected", "edits"]
    if bounded:
        header.append("measure")
    return header
