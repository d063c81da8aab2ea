"""The arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from structpr.core.errors import InputError
from structpr.core.limits import DEFAULTS, limits

Rule = StrEnum("Rule", ["exact", "nearest", "bayes", "fuzzy"])
OutputFormat = StrEnum("OutputFormat", ["table", "tsv", "csv", "jsonl"])
InputFormat = StrEnum("InputFormat", ["lines", "fasta", "fastq", "csv", "tsv", "jsonl"])


def _raise_limits(context: typer.Context, settings: list[str] | None) -> None:
    for setting in settings or ():
        name, _, value = setting.partition("=")
        try:
            number = int(float(value))
        except (ValueError, OverflowError):
            raise InputError(
                f"--limit takes NAME=NUMBER, as in states=5e6; not {setting!r}"
            ) from None
        context.with_resource(limits(**{name.replace("-", "_"): number}))


GrammarFile = Annotated[Path, typer.Argument(metavar="GRAMMAR", help="A grammar file.")]
Files = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[FILE]...",
        help="Lines, FASTA, FASTQ or tables, compressed or not. Default: standard input.",
        show_default=False,
    ),
]
Strings = Annotated[
    list[str] | None,
    typer.Option("--string", "-s", metavar="STRING", help="A string to use as input."),
]
ClassName = Annotated[str | None, typer.Option("--class", metavar="NAME", help="Just this class.")]
Decide = Annotated[
    Rule | None,
    typer.Option(help="The decision rule, instead of the file's.", case_sensitive=False),
]
MatchN = Annotated[
    bool, typer.Option("--match-n", help="Let N and other codes match where some base would.")
]
WithFields = Annotated[bool, typer.Option("--fields", help="Add a column for each field.")]
Details = Annotated[
    bool, typer.Option("--details", help="Add the fields, each with its text, place and cost.")
]
MaxDistance = Annotated[
    float | None, typer.Option(metavar="D", help="The greatest distance, instead of the file's.")
]
FORMAT_HELP = "Default: by the output's extension; else a table on a terminal, or TSV."
Format = Annotated[OutputFormat | None, typer.Option(help=FORMAT_HELP, case_sensitive=False)]
Output = Annotated[
    str, typer.Option("--output", "-o", metavar="FILE", help="Write here; - is standard output.")
]
ReadAs = Annotated[
    InputFormat | None,
    typer.Option(
        "--input-format", help="Default: by the name or the content.", case_sensitive=False
    ),
]
Column = Annotated[
    str | None, typer.Option(metavar="NAME", help="A table's column of strings, by name or number.")
]
Label = Annotated[
    str | None, typer.Option(metavar="NAME", help="A table's column of true classes.")
]
Id = Annotated[str | None, typer.Option("--id", metavar="NAME", help="A table's column of names.")]
Encoding = Annotated[str, typer.Option(metavar="NAME", help="The encoding of the input.")]
KeepEmpty = Annotated[
    bool, typer.Option("--keep-empty", help="Take a blank line for the empty string.")
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", metavar="N", help="The most threads. Default: one a core."),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
]
Limits = Annotated[
    list[str] | None,
    typer.Option(
        "--limit",
        metavar="NAME=N",
        help=f"Change a limit: {', '.join(DEFAULTS)}.",
        callback=_raise_limits,
    ),
]
