"""What `structpr explain` says about learnt models, and about raw samples."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from structpr.cli.encode import with_places
from structpr.cli.refusals import given, refuse
from structpr.core.errors import InputError
from structpr.core.symbols import escape

if TYPE_CHECKING:
    from structpr.formats.series import Series
    from structpr.model.evidence import Evidence
    from structpr.model.model import Model

Row = Annotated[
    str | None,
    typer.Option(metavar="ID", help="STRING is a file of raw samples; explain this one of them."),
]
Wanted = Annotated[
    bool, typer.Option("--evidence", help="Show only the stretches that decided, and draw those.")
]


def is_all_to_show(context: typer.Context, model: Model) -> bool:
    """Whether the evidence takes the place of the repair and the parse."""
    from structpr.bodies.tables import are_tables

    string = context.params["string"]
    if context.params["row"] is None:
        refuse(context, "--label --id", "is for a file of raw samples, and so goes with --row")
        if model.specification.encode and os.path.isfile(string):  # noqa: PTH113 (it never raises)
            raise InputError(f"{escape(string)} is a file; say which of its samples, as in --row 1")
    return bool(given(context, "--row --evidence")) or are_tables(model.specification.classes)


def show_evidence(context: typer.Context, model: Model) -> None:
    """The whole of the command, once the model is loaded."""
    from structpr.formats import guard

    options = context.params
    unused = "--picture --parses --derivation --decide --max-distance"
    refuse(context, unused, "does not apply to evidence, which is all that is shown here")
    output = options["output"]
    raw = options["row"] is not None
    reads = [*model.specification.files, options["string"]] if raw else model.specification.files
    printed = guard.Output(None if output == "-" else "-")
    guard.guard_outputs(reads, printed, guard.Output(output, guard.PICTURE))
    if raw:
        from structpr.primitives import encoder_of, evidence_of

        encoder = encoder_of(model)
        row = _row(context)
        with_places(encoder.transform, [row])
        evidence = evidence_of(model, row.values, options["name"])
    else:
        evidence = _evidence_for_string(context, model)
    if output != "-":
        print(*_decision_lines(evidence), *evidence.lines(), sep="\n")
    if output is not None:
        evidence.draw(output, options["font"])


def added_lines(context: typer.Context, model: Model) -> Iterator[str]:
    """The evidence of a learnt model that has repairs and parses too, under its own rule."""
    from structpr.model.evidence import looks_learnt

    name = context.params["name"]
    plain = not given(context, "--decide --max-distance") and name in (None, *model.classes)
    if plain and looks_learnt(model):
        yield from _evidence_for_string(context, model).lines()


def _evidence_for_string(context: typer.Context, model: Model) -> Evidence:
    from structpr.dsl.typed import typed_string
    from structpr.model.evidence import evidence_for

    string = typed_string(context.params["string"], model.alphabet)
    return evidence_for(model, string, context.params["name"])


def _row(context: typer.Context) -> Series:
    from structpr.formats.files import name_of
    from structpr.formats.series import SeriesOptions, read_series

    options = context.params
    reading = SeriesOptions(options["label"], options["id"], None, options["encoding"])
    ids: list[str] = []
    for rows in read_series(options["string"], reading):
        for row in rows:
            if row.id == options["row"]:
                return row
            ids.append(row.id)
    known = f"its ids run from {ids[0]!r} to {ids[-1]!r}" if ids else "it has none at all"
    raise InputError(
        f"{name_of(options['string'])}: there is no sample {options['row']!r}; {known}"
    )


def _decision_lines(evidence: Evidence) -> Iterator[str]:
    result = evidence.result
    tied = f" of {', '.join(map(escape, result.tied))}" if result.tied else ""
    yield f"class:     {escape(result.label or '-')}"
    yield f"status:    {result.status}{tied}"
    if result.label is not None or evidence.rival is None:
        yield f"score:     {result.score:.12g}"
