"""`structpr classify`."""

from __future__ import annotations

import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from structpr.cli import event_options as logs
from structpr.cli import options as o
from structpr.cli.encode import Encoded
from structpr.cli.estimators import import_sklearn
from structpr.cli.refusals import given, refuse, refuse_for_model, refuse_unused_encoding
from structpr.core.errors import InputError

if TYPE_CHECKING:
    from structpr.model.model import Model


def classify(
    context: typer.Context,
    grammar: o.GrammarFile,
    files: o.Files = None,
    strings: o.Strings = None,
    decide: o.Decide = None,
    max_distance: o.MaxDistance = None,
    match_n: o.MatchN = False,
    explain: Annotated[bool, typer.Option("--explain", help="Add each string's repair.")] = False,
    fields: o.WithFields = False,
    details: o.Details = False,
    keep_columns: Annotated[
        bool, typer.Option("--keep-columns", help="Carry a table's other columns through.")
    ] = False,
    summary: Annotated[
        bool, typer.Option("--summary", help="Rows about a whole event log, and not its cases.")
    ] = False,
    report: Annotated[
        Path | None,
        typer.Option(metavar="OUT.html", help="Also write a page on an event log's deviations."),
    ] = None,
    fail_on_reject: Annotated[
        bool, typer.Option("--fail-on-reject", help="Exit with 1 if a string is rejected.")
    ] = False,
    output: o.Output = "-",
    split: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Also copy each class's records to a file here."),
    ] = None,
    split_by: Annotated[
        str | None, typer.Option(metavar="FIELD", help="Split by this field's value, not by class.")
    ] = None,
    mate: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="The second reads, which follow the first in a split."),
    ] = None,
    tag: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD", help="In a split, append _VALUE to the names of reads."),
    ] = None,
    trim_to: Annotated[
        str | None, typer.Option(metavar="FIELD", help="In a split, write only this stretch.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Let --split write into a folder that is in use.")
    ] = False,
    format: o.Format = None,
    input_format: o.ReadAs = None,
    column: o.Column = None,
    label: o.Label = None,
    id: o.Id = None,
    case: logs.Case = None,
    activity: logs.Activity = None,
    classifier: logs.Classifier = None,
    time: logs.Time = None,
    time_format: logs.TimeFormat = None,
    lifecycle: logs.Lifecycle = "complete",
    events: logs.Events = False,
    encoded: Encoded = False,
    encoding: o.Encoding = "utf-8",
    keep_empty: o.KeepEmpty = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    limit: o.Limits = None,
) -> None:
    """Give each string its class."""
    from structpr.bodies.tables import are_tables
    from structpr.cli.jobs import SUMMARY_HEADER, ClassifyJob, ConformanceJob, summary_rows
    from structpr.cli.readers import DomainReader, EventReader, Reader, SeriesReader
    from structpr.cli.running import Run
    from structpr.cli.split import Routing, Split
    from structpr.cli.streams import Progress, files_read, input_paths, output_rows, typed_records
    from structpr.formats.files import name_of
    from structpr.formats.guard import REPORT, ROWS, Output, guard_outputs
    from structpr.formats.records import ReadOptions
    from structpr.model.conformance import Summary
    from structpr.model.model import load

    model = load(grammar, encoding)
    if match_n:
        model = model.matching_n
    paths = input_paths(files, strings)
    typed = typed_records(strings, model)
    events = logs.reads_events(context, paths)
    raw = model.specification.encode is not None and not (encoded or events)
    _refuse_unused(context, model, paths, events=events, raw=raw)
    if raw:
        import_sklearn()
    sides = [paths, _mates(mate, paths)] if mate else [paths]
    reads = files_read(model, [path for side in sides for path in side])
    routing = Routing(bool(mate), tuple(tag or ()), trim_to, split_by) if split else None
    splitter = Split(split, routing, model.classes, sides) if split and routing else None
    outputs = Output(output, ROWS), Output(report, REPORT)
    if splitter:
        splitter.guard(reads, outputs, force)
    else:
        guard_outputs(reads, *outputs)
    settings: dict[str, Any] = {"decide": decide and decide.value, "max_distance": max_distance}
    model.decider(**settings)  # which refuses bad settings before anything is read
    reading = ReadOptions(input_format, column, label, id, encoding, keep_empty, packed=True)
    reading = replace(reading, numbered=bool(split), copied=bool(split), keep_columns=keep_columns)
    reader: Reader = SeriesReader(reading, model) if raw else DomainReader(reading, model)
    labelled = bool(label) and not (raw and label == "none")
    job = ClassifyJob(model, settings, labelled, explain, routing)
    job = replace(job, fields=fields or details, details=details)
    job.require_fields()
    if events:
        reader = EventReader(reading, logs.event_options(context))
    if events and are_tables(model.specification.classes):
        why = "is for a process model, with which cases can be aligned"
        refuse(context, "--summary --report", why)
    elif events:
        summed = summary or report is not None
        job = ConformanceJob(model, settings, labelled, explain, routing, summarised=summed)
    statuses: set[str] = set()
    outsiders = 0
    total = Summary()
    header = SUMMARY_HEADER if summary else job.header()
    with ExitStack() as stack:
        # The splitter comes first, because it makes the folder in which the rows may lie.
        if splitter:
            stack.enter_context(splitter).open(reading)
        writer = stack.enter_context(output_rows(output, header, format))
        progress = stack.enter_context(Progress(paths, writer.stream))
        run = Run(reader, replace(job, nested=writer.format == "jsonl"), jobs)
        for rows in run.rows(typed, paths, progress, scheduler):
            if rows.kept is not None:
                writer.widen(rows.kept)
            if not summary and len(rows.columns[0]):
                writer.write(*rows.columns, index=rows.picks)
            if rows.summary:
                total += rows.summary
            statuses |= rows.statuses
            outsiders += rows.outsiders
            if splitter:
                splitter.write(rows.routes, rows.excerpt)
        if splitter:
            splitter.finish()
        if summary:
            writer.write(*zip(*summary_rows(total), strict=True))
        if report:
            from structpr.model.process_report import write_report

            logs_named = ", ".join(Path(name_of(path)).name for path in paths)
            write_report(model, total, report, f"{logs_named} against {grammar.name}")
    if outsiders:
        noun = model.domain.noun.removesuffix("s") if outsiders == 1 else model.domain.noun
        held = f"{outsiders:,} rejected {noun} held a symbol outside the alphabet"
        print(f"structpr: {held}", file=sys.stderr)
    if "unknown" in statuses:
        raise typer.Exit(3)
    if fail_on_reject and "rejected" in statuses:
        raise typer.Exit(1)


def _mates(names: list[str], paths: list[str]) -> list[str]:
    if len(names) != len(paths):
        raise InputError("give one --mate for each file of first reads, in the same order")
    for name in names:
        if not Path(name).exists():
            raise InputError(f"{name}: there is no such file")
    return names


def _refuse_unused(
    context: typer.Context, model: Model, paths: list[str], *, events: bool, raw: bool
) -> None:
    refuse_for_model(context, model)
    if given(context, "--split"):
        refuse(context, "-s", "and --split do not go together")
    else:
        refuse(context, "--force --split-by --mate --tag --trim-to", "is for --split")
    if given(context, "--keep-columns"):
        refuse(context, "-s", "and --keep-columns do not go together")
    if events:
        unused = "-s --input-format --column --label --id --keep-empty --keep-columns"
        refuse(context, unused, "does not apply to an event log")
        unused = "--fields --details --split-by --mate --tag --trim-to"
        refuse(context, unused, "does not apply to an event log")
    else:
        refuse(
            context, "--summary --report", "is for event logs; for a table of events add --events"
        )
    if given(context, "--summary"):
        refuse(context, "--explain", "adds to the rows of cases, which --summary replaces")
    if not paths:
        unused = "--scheduler --input-format --column --label --id --keep-empty"
        refuse(context, unused, "is for files, and here only -s gives strings")
        refuse_unused_encoding(context, [context.params["grammar"]])
    if raw:
        unused = "--input-format --column --keep-empty --keep-columns"
        refuse(context, unused, "is for strings, and the model takes numbers; add --encoded")
