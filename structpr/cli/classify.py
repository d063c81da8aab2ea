"""`structpr classify`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

from structpr.cli import options as o

if TYPE_CHECKING:
    from structpr.model.explanation import Explanation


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
    format: o.Format = None,
    input_format: o.ReadAs = None,
    column: o.Column = None,
    label: o.Label = None,
    id: o.Id = None,
    encoding: o.Encoding = "utf-8",
    keep_empty: o.KeepEmpty = False,
    jobs: o.Jobs = None,
    limit: o.Limits = None,
) -> None:
    """Give each string its class."""
    from structpr.cli.streams import Progress, input_paths, output_stream, read_inputs
    from structpr.core.decisions import REJECTED, UNKNOWN
    from structpr.formats.records import ReadOptions
    from structpr.formats.rows import RowWriter
    from structpr.model.model import load

    model, paths = load(grammar, encoding), input_paths(files, strings)
    settings: dict[str, Any] = {"decide": decide and decide.value, "max_distance": max_distance}
    model.decider(**settings)
    reading = ReadOptions(input_format, column, label, id, encoding, keep_empty)
    header = ["id", "class", "status", "score", "tied", *["label"] * bool(label)]
    header += ["nearest", "cost", "corrected", "edits"] * explain
    statuses: set[int] = set()
    with (
        output_stream(output, [grammar, *paths]) as stream,
        RowWriter(stream, header, format) as writer,
        Progress(paths, stream) as progress,
    ):
        nested = writer.format == "jsonl"
        for records in read_inputs(paths, strings, reading, progress):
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
            statuses.update(s for s in (REJECTED, UNKNOWN) if s in results.decisions.status)
    raise typer.Exit(3 if UNKNOWN in statuses else int(fail_on_reject and REJECTED in statuses))


def _repair(explanation: Explanation, nested: bool) -> tuple[Any, ...]:
    edits = explanation.edits
    listed = [edit._asdict() for edit in edits] if nested else "; ".join(map(str, edits))
    return explanation.language.name, explanation.cost, explanation.corrected, listed
