"""`structpr convert`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from structpr.cli import options as o
from structpr.cli.refusals import refuse, refuse_unused_encoding

Form = StrEnum(
    "Form", "grammar nfa dfa moore pda regex no-empty no-unit chomsky greibach no-left-recursion"
)
FileFormat = StrEnum("FileFormat", "spr jff cfg pcfg att graphml regex pnml ptml")


def convert(
    context: typer.Context,
    source: Annotated[Path, typer.Argument(metavar="IN", help="A grammar or an automaton.")],
    output: o.Output = "-",
    name: o.ClassName = None,
    form: Annotated[
        Form | None,
        typer.Option(
            "--as",
            metavar="FORM",
            help=f"{', '.join(Form)}. Default: the nearest to how it is written.",
            case_sensitive=False,
        ),
    ] = None,
    to: Annotated[
        FileFormat | None,
        typer.Option(help="Default: the output's extension, or spr.", case_sensitive=False),
    ] = None,
    symbols: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="An OpenFst input's symbol table. Default: its .syms."),
    ] = None,
    encoding: o.Encoding = "utf-8",
    limit: o.Limits = None,
) -> None:
    """Convert among .spr, JFLAP, NLTK, OpenFst, GraphML, PNML, PTML and regular expressions."""
    from structpr.model import conversion
    from structpr.model.loading import file_format

    refuse_unused_encoding(context, [source])
    if file_format(source) != "att":
        refuse(context, "--symbols", "is for an OpenFst input, whose name ends in .att")
    conversion.convert(
        source,
        output,
        name=name,
        form=form and form.value,
        to=to and to.value,
        encoding=encoding,
        symbols=symbols,
    )
