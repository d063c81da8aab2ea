"""`structpr compare`."""

from pathlib import Path
from typing import Annotated

import typer

from structpr.cli import options as o


def compare(
    first: o.GrammarFile,
    second: Annotated[Path, typer.Argument(metavar="GRAMMAR", help="Another grammar file.")],
    name: o.ClassName = None,
    length: Annotated[
        int, typer.Option(min=0, help="For classes that are not regular, the longest string tried.")
    ] = 12,
    encoding: o.Encoding = "utf-8",
    limit: o.Limits = None,
) -> None:
    """Say that two grammars are equal, or give a shortest string on which they differ."""
    from structpr.core.alphabet import show
    from structpr.core.symbols import quote
    from structpr.model import comparison
    from structpr.model.model import load

    models = load(first, encoding), load(second, encoding)
    sides = [each if name is None or len(each) == 1 else each[name] for each in models]
    outcome = comparison.compare(sides[0], sides[1], length)
    if outcome.accepted_by is None or outcome.string is None:
        print("equal" if outcome.up_to is None else f"equal up to length {outcome.up_to}")
        return
    where = f" in the class {quote(outcome.name or '')}" if len(models[0]) > 1 else ""
    print(
        f"different{where}: only {(first, second)[outcome.accepted_by]} "
        f"accepts {show(outcome.string)}"
    )
    raise typer.Exit(1)
