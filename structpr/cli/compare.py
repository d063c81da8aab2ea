"""`structpr compare`."""

from __future__ import annotations

import warnings
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from structpr.cli import options as o
from structpr.cli.refusals import refuse, refuse_unused_encoding
from structpr.core.errors import GrammarError, LimitError, StructprError
from structpr.core.symbols import quote

if TYPE_CHECKING:
    from structpr.classes.definitions import Specification
    from structpr.model.comparison import Comparison

_HEADER = ["file", "verdict", "counterexample", "accepted_by", "class", "note"]


def compare(
    context: typer.Context,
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
    from structpr.cli.streams import output_rows
    from structpr.core.alphabet import nfc
    from structpr.formats.guard import ROWS, Output, guard_outputs
    from structpr.model.comparison import mark
    from structpr.model.model import load

    refuse_unused_encoding(context, [reference, *others])
    model = load(reference, encoding)
    files = [model.specification, *_readable(others, encoding)]
    guard_outputs([*others, *(path for file in files for path in file.files)], Output(output, ROWS))
    names = {each.name for file in files for each in file.classes}
    if name is not None and len(model) == 1 and nfc(name) not in names:
        refuse(context, "--class", f"names {quote(name)}, and no file has such a class")
    outcomes = mark(model, others, length, name=name, encoding=encoding)
    if len(others) == 1 and format is None and output == "-":
        outcome = next(outcomes)
        if isinstance(outcome, StructprError):
            raise outcome
        print(_sentence(outcome, (reference, others[0]), len(model) > 1))
        raise typer.Exit(int(not outcome.equal))
    codes = []
    with output_rows(output, _HEADER, format) as writer:
        rows = []
        for path, each in zip(others, outcomes, strict=True):
            code, row = _row(each, writer.format == "jsonl")
            codes.append(code)
            rows.append([str(path), *row])
        writer.write(*zip(*rows, strict=True))
    raise typer.Exit(max(codes))


def _readable(paths: list[Path], encoding: str) -> list[Specification]:
    """A first look at the submissions, for their imports. Marking reports what is wrong in them."""
    from structpr.model.loading import read_file

    files = []
    with warnings.catch_warnings(action="ignore"):
        for path in paths:
            with suppress(StructprError, OSError):
                if path.is_file():  # a pipe can be read only once
                    files.append(read_file(path, encoding))
    return files


def _sentence(outcome: Comparison, files: tuple[Path, Path], several: bool) -> str:
    from structpr.core.alphabet import show

    if outcome.accepted_by is None or outcome.string is None:
        return "equal" if outcome.up_to is None else f"equal {_bound(outcome)}"
    where = f" in the class {quote(outcome.name or '')}" if several else ""
    if outcome.outputs:
        return f"different{where}: for {show(outcome.string)} {_outputs(outcome.outputs)}"
    return f"different{where}: only {files[outcome.accepted_by]} accepts {show(outcome.string)}"


def _bound(outcome: Comparison) -> str:
    over = f", over {outcome.over}" if outcome.over else ""
    return f"up to length {outcome.up_to}{over}"


def _outputs(outputs: tuple[str, str]) -> str:
    if outputs[0] == outputs[1]:
        return "one machine has a choice that gives an output which the other lacks"
    return f"the outputs are {quote(outputs[0])} and {quote(outputs[1])}"


def _row(outcome: Comparison | StructprError, nested: bool) -> tuple[int, list[object]]:
    """The exit code, and the cells after the file's name."""
    if isinstance(outcome, StructprError):
        note = str(outcome)
        if isinstance(outcome, GrammarError):
            first = outcome.diagnostics[0]
            note = f"{first.span}: {first.message}" if first.span else first.message
        if isinstance(outcome, LimitError):
            return 3, ["unknown", None, None, None, note]
        return 2, ["error", None, None, None, note]
    if outcome.accepted_by is None:
        bound = None if outcome.up_to is None else _bound(outcome)
        return 0, ["equal", None, None, None, bound]
    side = ("reference", "submission")[outcome.accepted_by]
    empty = None if outcome.string else "the empty string"
    string = outcome.string if outcome.string or nested else "ε"
    if outcome.outputs:
        return 1, ["different", string, "both", outcome.name, _outputs(outcome.outputs)]
    return 1, ["different", string, side, outcome.name, empty]
