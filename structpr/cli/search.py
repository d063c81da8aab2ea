"""`structpr search`."""

from __future__ import annotations

import re
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from structpr.cli import options as o
from structpr.cli.refusals import refuse, refuse_unused_encoding
from structpr.core.errors import InputError
from structpr.core.symbols import quote

if TYPE_CHECKING:
    from structpr.model.model import Model

Format = StrEnum("Format", ["table", "tsv", "csv", "jsonl", "bed"])

_NAMED = re.compile(r"([\w.-]+)=(.+)", re.DOTALL)
_ALPHABETS = {"iupac": "alphabet dna", "prosite": "alphabet protein"}


def _pattern_option(notation: str, metavar: str = "[NAME=]PATTERN") -> Any:
    return typer.Option(metavar=metavar, help=f"Search for {notation}, with no GRAMMAR.")


def search(
    context: typer.Context,
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="GRAMMAR [FILE]...", help="A grammar file, and the texts.", show_default=False
        ),
    ] = None,
    strings: o.Strings = None,
    motif: Annotated[list[str] | None, _pattern_option("an IUPAC motif in DNA")] = None,
    prosite: Annotated[list[str] | None, _pattern_option("a PROSITE pattern in proteins")] = None,
    regex: Annotated[list[str] | None, _pattern_option("a regular expression", "PATTERN")] = None,
    named_regex: Annotated[
        list[str] | None, _pattern_option("a regular expression with a name", "NAME=PATTERN")
    ] = None,
    names: Annotated[
        list[str] | None, typer.Option("--class", metavar="NAME", help="Just this class.")
    ] = None,
    max_distance: o.MaxDistance = None,
    strand: Annotated[
        str | None, typer.Option(metavar="both|+|-", help="Default: both in DNA.")
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Give the best match for each end.")] = False,
    circular: Annotated[bool, typer.Option("--circular", help="Each record is a circle.")] = False,
    match_n: o.MatchN = False,
    window: Annotated[
        int | None,
        typer.Option(metavar="N", help="The longest match of a context-free or stochastic class."),
    ] = None,
    min_score: Annotated[
        float | None,
        typer.Option(metavar="BITS", help="The least log-odds of a stochastic class. Default: 0."),
    ] = None,
    p_value: Annotated[
        float | None,
        typer.Option(metavar="P", help="The greatest p-value of a matrix's hit, such as 1e-4."),
    ] = None,
    background: Annotated[
        str | None,
        typer.Option(
            metavar="A=0.3,C=0.2,...", help="Frequencies for the log-odds. Default: even."
        ),
    ] = None,
    fields: o.WithFields = False,
    details: o.Details = False,
    output: o.Output = "-",
    format: Annotated[
        Format | None,
        typer.Option(help=o.FORMAT_HELP, case_sensitive=False),
    ] = None,
    input_format: o.ReadAs = None,
    column: o.Column = None,
    id: o.Id = None,
    encoding: o.Encoding = "utf-8",
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    limit: o.Limits = None,
) -> None:
    """Find every place where a class occurs, with errors allowed."""
    from structpr.cli.bed import write_bed
    from structpr.cli.readers import Reader
    from structpr.cli.running import Run
    from structpr.cli.search_job import SearchJob, header
    from structpr.cli.streams import Progress, files_read, input_paths, output_rows, typed_records
    from structpr.formats.files import extension
    from structpr.formats.guard import ROWS, Output, guard_outputs
    from structpr.formats.records import ReadOptions
    from structpr.model.model import load
    from structpr.model.search import Searcher, SearchOptions

    files = list(arguments or ())
    patterns = _patterns(motif or [], prosite or [], regex or [], named_regex or [])
    if not files and not patterns:
        raise InputError("name a grammar file, or give --motif, --prosite or --regex")
    grammar = [] if patterns else [files.pop(0)]
    model = load(grammar[0], encoding) if grammar else _pattern_model(patterns)
    settings: dict[str, Any] = {
        "max_distance": max_distance,
        "strand": strand,
        "all": every,
        "circular": circular,
        "match_n": match_n,
        "window": window,
        "min_score": min_score,
        "p_value": p_value,
        "background": None if background is None else _frequencies(background),
        "classes": names or None,
    }
    searcher = Searcher(model, SearchOptions.of(**settings))  # which refuses bad settings
    paths = input_paths(files, strings)
    typed = typed_records(strings, model)
    if not paths:
        unused = "--input-format --column --id --scheduler"
        refuse(context, unused, "is for files, and here only -s gives strings")
        refuse_unused_encoding(context, grammar)
    guard_outputs(files_read(model, paths), Output(output, ROWS))
    reading = ReadOptions(input_format, column, None, id, encoding, spool=True, packed=True)
    bed = format == "bed" or (format is None and extension(output) == "bed")
    if bed:
        refuse(context, "--fields --details", "adds columns, for which BED has no room")
    fields = fields or details
    columns_named = header(searcher, fields, details)
    seen = 0
    with (
        output_rows(output, columns_named, "jsonl" if bed else format) as writer,
        Progress(paths, writer.stream) as progress,
    ):
        job = SearchJob(searcher, bed, writer.format == "jsonl", scheduler is None, fields, details)
        for found in Run(Reader(reading), job, jobs).rows(typed, paths, progress, scheduler):
            for ids, *columns in found.columns(seen):
                if bed:
                    write_bed(writer.stream, ids, columns)
                else:
                    writer.write(ids, *columns)
            seen += found.n_records


class _Pattern(NamedTuple):
    form: str
    name: str
    text: str


def _patterns(
    motifs: list[str], prosites: list[str], regexes: list[str], named_regexes: list[str]
) -> list[_Pattern]:
    """The distinct patterns of the command line. One without a name goes by its own text."""
    if motifs and prosites:
        raise InputError("--motif is for DNA and --prosite for proteins; give one kind")
    patterns = []
    for given in motifs or prosites:
        named = _NAMED.fullmatch(given)
        name, text = named.groups() if named else (given, given)
        patterns.append(_Pattern("iupac" if motifs else "prosite", name, text))
    patterns += (_Pattern("regex", given, given) for given in regexes)
    for given in named_regexes:
        if not (named := _NAMED.fullmatch(given)):
            raise InputError(f"--named-regex takes NAME=PATTERN, not {quote(given)}")
        patterns.append(_Pattern("regex", *named.groups()))
    return list(dict.fromkeys(patterns))


def _pattern_model(patterns: list[_Pattern]) -> Model:
    from structpr.grammar.notation import regex_text
    from structpr.model.model import loads

    lines = [_ALPHABETS.get(patterns[0].form, "")]
    for form, name, text in patterns:
        body = regex_text(text) if form == "regex" else f"{form} {quote(text)}"
        lines.append(f"class {quote(name)} = {body}")
    return loads("\n".join(lines))


def _frequencies(text: str) -> dict[str, float]:
    frequencies = {}
    for entry in text.split(","):
        symbol, _, number = (part.strip() for part in entry.rpartition("="))
        if symbol in frequencies:
            raise InputError(f"--background gives {quote(symbol)} twice")
        try:
            frequencies[symbol] = float(number)
        except ValueError:
            raise InputError(
                f"--background takes frequencies, as in A=0.3,C=0.2,G=0.2,T=0.3; not {text!r}"
            ) from None
    return frequencies
