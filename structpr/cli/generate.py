"""`structpr generate`."""

import sys
from itertools import islice
from typing import Annotated

import typer

from structpr.cli import options as o
from structpr.cli.refusals import refuse_unused_encoding


def generate(
    context: typer.Context,
    grammar: o.GrammarFile,
    name: o.ClassName = None,
    count: Annotated[int, typer.Option("-n", min=0, help="How many strings, for each class.")] = 20,
    random: Annotated[
        bool, typer.Option("--random", help="Draw them, by the probabilities.")
    ] = False,
    seed: Annotated[
        int | None, typer.Option(metavar="K", help="Draw the same strings each time.")
    ] = None,
    format: Annotated[
        o.OutputFormat | None,
        typer.Option(help="Rows of class and string. Default: for one class, a string a line."),
    ] = None,
    encoding: o.Encoding = "utf-8",
    limit: o.Limits = None,
) -> None:
    """List a class's strings, shortest first, or draw random ones."""
    from structpr.core.alphabet import show
    from structpr.formats.guard import PRINTED, guard_outputs
    from structpr.formats.rows import RowWriter
    from structpr.model.model import load

    refuse_unused_encoding(context, [grammar])
    model = load(grammar, encoding)
    guard_outputs(model.specification.files, PRINTED)
    languages = [model[each] for each in (model.classes if name is None else [name])]
    drawn = random or seed is not None
    streams = [islice(each.sample(seed) if drawn else each.generate(), count) for each in languages]
    if len(languages) == 1 and format is None:
        for string in streams[0]:
            # What would not read back as one line is written as in a grammar file.
            print(string if isinstance(string, str) and string.isprintable() else show(string))
        return
    with RowWriter(sys.stdout, ["class", "string"], format) as writer:
        for language, strings in zip(languages, streams, strict=True):
            while chunk := list(islice(strings, 256)):
                writer.write([language.name] * len(chunk), chunk)
