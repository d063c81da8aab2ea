"""`structpr compare`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from structpr.cli import options as o
from structpr.core.errors import GrammarError, LimitError, StructprError

if TYPE_CHECKING:
    from structpr.model.comparison import Comparison

_HEADER = ["file", "verdict", "counterexample", "accepted_by", "class", "note"]


def compare(
    reference: o.GrammarFile,
    others: Annotated[
        list[Path],
        typer.Argument(metavar="GRAMMAR...", help="Another file, or many submissions to mark."),
    ],
    name: o.ClassName = None,
    length: Annotated[
        int, typer.Option(min=0, help="For classes that are not regular, the longest string tried.")
    ] = 12,
    output: o.Output = "-",
    format: o.Format = None,
    encoding: o.Encoding = "utf-8",
    limit: o.Limits = None,
) -> None:
    """Say that grammars are equal, or give a shortest string on which they differ.

    With several files after the first, or with --format or -o, there is a row for each.
    """
    from structpr.cli.streams import output_stream
    from structpr.formats.rows import RowWriter
    from structpr.model.comparison import mark
    from structpr.model.model import load

    model = load(reference, encoding)
    outcomes = mark(model, others, length, name=name, encoding=encoding)
    if len(others) == 1 and format is None and output == "-":
        outcome = next(outcomes)
        if isinstance(outcome, StructprError):
            raise outcome
        print(_sentence(outcome, (reference, others[0]), len(model) > 1))
        raise typer.Exit(int(not outcome.equal))
    codes = []
    kind = format or ("csv" if output.lower().endswith(".csv") else None)
    with (
        output_stream(output, [reference, *others]) as stream,
        RowWriter(stream, _HEADER, kind) as writer,
    ):
        rows = []
        for path, each in zip(others, outcomes, strict=True):
            code, row = _row(each, writer.format == "jsonl")
            codes.append(code)
            rows.append([str(path), *row])
        writer.write(*zip(*rows, strict=True))
    raise typer.Exit(max(codes))


def _sentence(outcome: Comparison, files: tuple[Path, Path], several: bool) -> str:
    from structpr.core.alphabet import show
    from structpr.core.symbols import quote

    if outcome.accepted_by is None or outcome.string is None:
        return "equal" if outcome.up_to is None else f"equal up to length {outcome.up_to}"
    where = f" in the class {quote(outcome.name or '')}" if several else ""
    return f"different{where}: only {files[outcome.accepted_by]} accepts {show(outcome.string)}"


def _row(outcome: Comparison | StructprError, nested: bool) -> tuple[int, list[Any]]:
    """The exit code, and the cells after the file's name."""
    if isinstance(outcome, StructprError):
        note = str(outcome)
        if isinstance(outcome, GrammarError):
            first = outcome.diagnostics[0]
            note = f"{first.span}: {first.message}" if first.span else first.message
        limited = isinstance(outcome, LimitError)
        return 2 + limited, ["unknown" if limited else "error", None, None, None, note]
    if outcome.accepted_by is None:
        bound = None if outcome.up_to is None else f"up to length {outcome.up_to}"
        return 0, ["equal", None, None, None, bound]
    side = ("reference", "submission")[outcome.accepted_by]
    empty = None if outcome.string else "the empty string"
    string = outcome.string if outcome.string or nested else "ε"
    return 1, ["different", string, side, outcome.name, empty]
