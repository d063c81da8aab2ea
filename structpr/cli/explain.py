"""`structpr explain`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from structpr.cli import options as o
from structpr.core.symbols import escape

if TYPE_CHECKING:
    from structpr.model.explanation import Explanation


def explain(
    grammar: o.GrammarFile,
    string: Annotated[str, typer.Argument(metavar="STRING", help="The string to explain.")],
    name: Annotated[
        str | None,
        typer.Option("--class", metavar="NAME", help="Set the string against this class."),
    ] = None,
    decide: o.Decide = None,
    max_distance: o.MaxDistance = None,
    limit: o.Limits = None,
) -> None:
    """Show why a string gets its class, and how it is repaired."""
    from structpr.model.model import load

    settings: dict[str, Any] = {"decide": decide and decide.value, "max_distance": max_distance}
    explanation = load(grammar).explain(string, name, **settings)
    print(*_lines(explanation), sep="\n")
    raise typer.Exit(3 if explanation.status == "unknown" else 0)


def _lines(explanation: Explanation) -> Iterator[str]:
    from structpr.core.alphabet import show

    tied = f" of {', '.join(map(escape, explanation.tied))}" if explanation.tied else ""
    yield f"class:     {escape(explanation.label or '-')}"
    yield f"status:    {explanation.status}{tied}"
    if explanation.language.name != explanation.label:
        yield f"against:   {escape(explanation.language.name)}"
    yield f"cost:      {explanation.cost:.12g}"
    if explanation.corrected is not None:
        yield f"corrected: {show(explanation.corrected)}"
    for edit in explanation.edits:
        yield f"  {edit}, cost {edit.cost:.12g}"
