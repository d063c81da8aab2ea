"""`structpr explain`."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from structpr.cli import evidence
from structpr.cli import options as o
from structpr.cli.draw import PICTURE, Font
from structpr.cli.field_lines import field_lines
from structpr.cli.notes import NOTES
from structpr.cli.refusals import given, refuse, refuse_for_model, refuse_unused_encoding
from structpr.core.errors import LimitError
from structpr.core.limits import limit, limits
from structpr.core.symbols import escape

if TYPE_CHECKING:
    from structpr.model.explanation import Explanation
    from structpr.model.language import Language

Picture = StrEnum("Picture", ["tree", "lattice", "cyk", "run"])
_MOST_STEPS = 60


def explain(
    context: typer.Context,
    grammar: o.GrammarFile,
    string: Annotated[str, typer.Argument(metavar="STRING", help="The string to explain.")],
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="PICTURE", help=PICTURE)
    ] = None,
    picture: Annotated[
        Picture | None,
        typer.Option(
            help="Default: the tree, a pattern's lattice, a machine's run.", case_sensitive=False
        ),
    ] = None,
    font: Font = "Helvetica",
    name: Annotated[
        str | None,
        typer.Option("--class", metavar="NAME", help="Set the string against this class."),
    ] = None,
    decide: o.Decide = None,
    max_distance: o.MaxDistance = None,
    parses: Annotated[int, typer.Option(metavar="N", min=0, help="Show the N best parses.")] = 1,
    steps: Annotated[
        bool, typer.Option("--derivation", help="Show derivations, not trees.")
    ] = False,
    only_evidence: evidence.Wanted = False,
    row: evidence.Row = None,
    label: o.Label = None,
    id: o.Id = None,
    encoding: o.Encoding = "utf-8",
    limit: o.Limits = None,
) -> None:
    """Show why a string gets its class, and how it is repaired."""
    from structpr.dsl.typed import typed_string
    from structpr.formats import guard
    from structpr.model.machines import chosen
    from structpr.model.model import load

    if row is None:
        refuse_unused_encoding(context, [grammar])
    if output is None:
        refuse(context, "--picture --font", "is for a picture; name one with -o, as in -o why.svg")
    else:
        from structpr.draw.render import picture_format

        picture_format(output)
    model = load(grammar, encoding)
    refuse_for_model(context, model)
    if evidence.is_all_to_show(context, model):
        evidence.show_evidence(context, model)
        return
    if not parses:
        refuse(context, "--derivation", "shows nothing with --parses 0")
    elif output == "-":
        refuse(context, "--parses --derivation", "is for the text, and -o - prints only a picture")
    elif not any(map(_has_parses, chosen(model, name))):
        refuse(context, "--parses --derivation", "is for a class with rules or an automaton")
    printed = guard.Output(None if output == "-" else "-")
    guard.guard_outputs(model.specification.files, printed, guard.Output(output, guard.PICTURE))
    settings: dict[str, Any] = {"decide": decide and decide.value, "max_distance": max_distance}
    explanation = model.explain(typed_string(string, model.alphabet), name, **settings)
    if parses and given(context, "--parses --derivation") and not _has_parses(explanation.language):
        against = escape(explanation.language.name)
        logging.getLogger(NOTES).info(f"the class {against} has no rules, and so no parse to show")
    if output != "-":
        print(*_lines(explanation), *evidence.added_lines(context, model), sep="\n")
        _print_alignment(explanation)
        run = list(_run(explanation)) if parses else []
        for line in run:
            print(line)
        if not run or given(context, "--parses --derivation"):
            for line in _parses(explanation, parses, steps):
                print(line)
    if output is not None:
        explanation.draw(output, picture and picture.value, font=font)
    raise typer.Exit(3 if explanation.status == "unknown" else 0)


def _lines(explanation: Explanation) -> Iterator[str]:
    from structpr.core.alphabet import show
    from structpr.engines.engine import Task

    tied = f" of {', '.join(map(escape, explanation.tied))}" if explanation.tied else ""
    yield f"class:     {escape(explanation.label or '-')}"
    yield f"status:    {explanation.status}{tied}"
    if explanation.label is not None:
        yield f"score:     {explanation.score:.12g}"
    if explanation.language.name != explanation.label:
        yield f"against:   {escape(explanation.language.name)}"
    if stuck := explanation.dead_end:
        options = []
        if stuck.expected:
            options.append(stuck.expected.notation(explanation.language.alphabet.universe))
        if stuck.may_end:
            options.append("the end")
        expected = " or ".join(options) or "nothing"
        yield f"stuck at:  {stuck.position}, expecting {expected:.300}"
    for condition in explanation.unmet:
        yield f"fails:     {condition}"
    bound = "at most " if explanation.repair and not explanation.repair.exact else ""
    if explanation.language.compiled.offers(Task.DISTANCE) or explanation.run is None:
        yield f"cost:      {bound}{explanation.cost:.12g}".replace("nan", "unknown")
    if explanation.corrected is not None:
        others = " (one of several that cost as much)" if _is_one_of_several(explanation) else ""
        yield f"corrected: {show(explanation.corrected)}{others}"
    for edit in explanation.edits:
        yield f"  {edit}, cost {edit.cost:.12g}"
    yield from field_lines(explanation)


def _is_one_of_several(explanation: Explanation) -> bool:
    """A remark is not worth a long wait, so it gets a tenth of the limit."""
    with suppress(LimitError), limits(chart=1 + limit("chart") // 10):
        return bool(explanation.edits and explanation.ambiguous)
    return False


def _print_alignment(explanation: Explanation) -> None:
    if explanation.alignment and explanation.edits:
        from rich.console import Console

        from structpr.draw.terminal import alignment_lines

        console = Console()
        words = explanation.language.alphabet.words
        print("alignment:")
        for line in alignment_lines(explanation.alignment, words, console.width):
            line.rstrip()
            console.print(line, soft_wrap=True)


def _run(explanation: Explanation) -> Iterator[str]:
    from structpr.core.alphabet import show

    try:
        run = explanation.run
    except LimitError as error:  # The decision stands without its steps.
        yield f"run:       not shown, since {error}"
        return
    if run is None:
        return
    if run.output is not None:
        yield f"output:    {show(run.output)}"
    yield "run:"
    yield from (f"  {line}" for line in str(run.table(_MOST_STEPS)).splitlines())
    if len(run.steps) > _MOST_STEPS:
        yield f"  `draw --table run --trace STRING` prints all {len(run.steps) - 1:,} steps"


def _has_parses(language: Language) -> bool:
    return language.body.names_its_parts


def _parses(explanation: Explanation, count: int, steps: bool) -> Iterator[str]:
    language = explanation.language
    if not count or not _has_parses(language):
        return
    for number, derivation in enumerate(explanation.derivations(count), 1):
        measure = "grade" if language.compiled.weighting == "fuzzy" else "ln p"
        score = "" if derivation.score is None else f" ({measure} = {derivation.score:.6g})"
        tree = None if steps else derivation.tree
        title = "derivation" if tree is None else "parse"
        yield f"{title} {number}{score}:" if count > 1 else f"{title}{score}:"
        lines = derivation.lines() if tree is None else tree.pretty().splitlines()
        yield from (f"  {line}" for line in lines)
