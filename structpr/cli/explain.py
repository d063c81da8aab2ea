"""`structpr explain`."""

from __future__ import annotations

from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from structpr.cli import options as o
from structpr.cli.draw import PICTURE, Font
from structpr.core.errors import InputError
from structpr.core.symbols import escape

if TYPE_CHECKING:
    from structpr.model.explanation import Explanation

Picture = StrEnum("Picture", ["tree", "lattice", "cyk"])


def explain(
    grammar: o.GrammarFile,
    string: Annotated[str, typer.Argument(metavar="STRING", help="The string to explain.")],
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="PICTURE", help=PICTURE)
    ] = None,
    picture: Annotated[
        Picture | None,
        typer.Option(help="Default: the tree, or for a pattern the lattice.", case_sensitive=False),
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
    encoding: o.Encoding = "utf-8",
    limit: o.Limits = None,
) -> None:
    """Show why a string gets its class, and how it is repaired."""
    from structpr.model.model import load

    if output is not None:
        from structpr.draw.render import picture_format
        from structpr.formats.outputs import refuse_to_clobber

        picture_format(output)
        refuse_to_clobber(output, [grammar])
    elif picture is not None:
        raise InputError(f"name the picture with -o, as in -o {picture}.svg")
    settings: dict[str, Any] = {"decide": decide and decide.value, "max_distance": max_distance}
    explanation = load(grammar, encoding).explain(string, name, **settings)
    if output != "-":
        print(*_lines(explanation), sep="\n")
        _print_alignment(explanation)
        for line in _parses(explanation, parses, steps):
            print(line)
    if output is not None:
        explanation.draw(output, picture and picture.value, font=font)
    raise typer.Exit(3 if explanation.status == "unknown" else 0)


def _lines(explanation: Explanation) -> Iterator[str]:
    from structpr.core.alphabet import show

    tied = f" of {', '.join(map(escape, explanation.tied))}" if explanation.tied else ""
    yield f"class:     {escape(explanation.label or '-')}"
    yield f"status:    {explanation.status}{tied}"
    if explanation.label is not None:
        yield f"score:     {explanation.score:.12g}"
    if explanation.language.name != explanation.label:
        yield f"against:   {escape(explanation.language.name)}"
    if stuck := explanation.dead_end:
        options = [stuck.expected.notation(explanation.language.alphabet.universe)] * bool(
            stuck.expected
        )
        expected = " or ".join(options + ["the end"] * stuck.may_end) or "nothing"
        yield f"stuck at:  {stuck.position}, expecting {expected:.300}"
    matching = getattr(explanation, "matching", None)  # of graphs, which may give only a bound
    bound = "at most " if matching is not None and not matching.exact else ""
    yield f"cost:      {bound}{explanation.cost:.12g}".replace("nan", "unknown")
    if explanation.corrected is not None:
        yield f"corrected: {show(explanation.corrected)}"
    for edit in explanation.edits:
        yield f"  {edit}, cost {edit.cost:.12g}"


def _print_alignment(explanation: Explanation) -> None:
    if explanation.alignment and explanation.edits:
        from rich.console import Console

        from structpr.draw.terminal import alignment_lines

        console, words = Console(), explanation.language.alphabet.words
        print("alignment:")
        for line in alignment_lines(explanation.alignment, words, console.width):
            line.rstrip()
            console.print(line, soft_wrap=True)


def _parses(explanation: Explanation, count: int, steps: bool) -> Iterator[str]:
    language, string = explanation.language, explanation.corrected
    if (
        string is None
        or not count
        or language.compiled.definition.form not in ("rules", "automaton")
    ):
        return
    for number, derivation in enumerate(language.derivations(string, count), 1):
        measure = "grade" if language.compiled.weighting == "fuzzy" else "ln p"
        score = "" if derivation.score is None else f" ({measure} = {derivation.score:.6g})"
        as_tree = derivation.tree is not None and not steps
        yield f"{'parse' if as_tree else 'derivation'}{f' {number}' * (count > 1)}{score}:"
        lines = (
            derivation.tree.pretty().splitlines()
            if derivation.tree and as_tree
            else derivation.lines()
        )
        yield from (f"  {line}" for line in lines)
