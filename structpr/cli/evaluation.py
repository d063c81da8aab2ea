"""Showing an evaluation, for strings and feature vectors alike."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import IO, TYPE_CHECKING, Any

from structpr.cli.refusals import refuse
from structpr.formats.rows import RowWriter

if TYPE_CHECKING:
    import typer

    from structpr.formats.files import FilePath
    from structpr.model.evaluation import Evaluation


def write_report(evaluation: Evaluation, path: FilePath, title: str) -> None:
    """Write the HTML report."""
    from structpr.draw.report import html_report
    from structpr.formats.outputs import write_atomically

    with write_atomically(path) as file:
        file.write(html_report(evaluation.to_dict(curves=True), title))


def refuse_unseen_errors(context: typer.Context) -> None:
    """Refuse `--worst` if nothing that is written has a place for the errors."""
    format = RowWriter(sys.stdout, [], context.params["format"]).format
    if format in ("tsv", "csv") and context.params["worst"] and not context.params["report"]:
        mend = "add --format table, --format jsonl or --report"
        refuse(context, "--worst", f"lists errors, for which {format.upper()} has no place; {mend}")


def print_evaluation(
    evaluation: Evaluation, format: str | None = None, stream: IO[str] | None = None
) -> None:
    """Print several tables for people, one object as JSON Lines, or one table as TSV or CSV.

    That table has a row for all samples, whose class is empty, and then one for each class, which
    ends with its row of the confusion matrix.
    """
    stream = stream or sys.stdout
    data = evaluation.to_dict()
    format = RowWriter(stream, [], format).format
    if format == "table":
        _for_people(data, stream)
    elif format == "jsonl":
        _rows(stream, format, list(data), [list(data.values())])
    else:
        _as_one_table(data, stream, format)


def _as_one_table(data: dict[str, Any], stream: IO[str], format: str) -> None:
    overall: dict[str, Any] = {key: data[key] for key in ("accuracy", "mean_loss") if key in data}
    keys = list(dict.fromkeys(["class", *overall, *data["classes"][0]]))
    overall |= {"samples": data["samples"], "correct": data["correct"]}
    overall["undecided"] = data["rejected"] + data["unknown"]
    totals = map(sum, zip(*data["confusion"], strict=True))
    pairs = zip([overall, *data["classes"]], [totals, *data["confusion"]], strict=True)
    rows = [[*map(entry.get, keys), *counts] for entry, counts in pairs]
    _rows(stream, format, [*keys, *(f"as {entry['class']}" for entry in data["classes"])], rows)


def _rows(stream: IO[str], format: str, head: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    with RowWriter(stream, head, format) as writer:
        writer.write(*zip(*rows, strict=True))


def _for_people(data: dict[str, Any], stream: IO[str]) -> None:
    notes = "".join(f", {data[key]} {key}" for key in ("rejected", "unknown", "ties") if data[key])
    stream.write(
        f"accuracy {data['accuracy']:.4f}: {data['correct']} of {data['samples']}{notes}\n"
    )
    if "mean_loss" in data:
        stream.write(f"mean loss {data['mean_loss']:.4g}\n")
    if folds := data["folds"]:
        stream.write(f"{len(folds)} folds, from {min(folds):.4f} to {max(folds):.4f}\n")
    classes = data["classes"]
    stream.write("\n")
    _rows(stream, "table", list(classes[0]), [list(map(_rounded, c.values())) for c in classes])
    head = ["truth \\ decided", *(str(entry["class"]) for entry in classes), "(none)"]
    pairs = zip(classes, data["confusion"], strict=True)
    matrix = [[entry["class"], *counts, entry["undecided"]] for entry, counts in pairs]
    width = len(head) if data["rejected"] or data["unknown"] else len(head) - 1
    stream.write("\n")
    _rows(stream, "table", head[:width], [row[:width] for row in matrix])
    rows = []
    for mistake in data["worst"]:
        first, *more = mistake["explanation"].split("\n")
        decided = "(none)" if mistake["decided"] is None else mistake["decided"]
        rows.append([mistake["id"], mistake["truth"], decided, first])
        rows += (["", "", "", line] for line in more)
    if rows:
        stream.write("\n")
        _rows(stream, "table", ["worst errors", "truth", "decided", "why"], rows)


def _rounded(value: Any) -> Any:
    if value is None:
        return "-"
    return f"{value:.4f}" if isinstance(value, float) else value
