"""`structpr search`."""

from __future__ import annotations

import re
from enum import StrEnum
from typing import IO, TYPE_CHECKING, Annotated, Any

import typer

from structpr.cli import options as o
from structpr.core.errors import InputError
from structpr.core.symbols import quote

if TYPE_CHECKING:
    from structpr.model.model import Model

Format = StrEnum("Format", ["table", "tsv", "csv", "jsonl", "bed"])


def _pattern_option(notation: str) -> Any:
    return typer.Option(metavar="[NAME=]PATTERN", help=f"Search for {notation}, with no GRAMMAR.")


def search(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="GRAMMAR [FILE]...", help="A grammar file, and the texts.", show_default=False
        ),
    ] = None,
    strings: o.Strings = None,
    motif: Annotated[list[str] | None, _pattern_option("an IUPAC motif in DNA")] = None,
    prosite: Annotated[list[str] | None, _pattern_option("a PROSITE pattern in proteins")] = None,
    regex: Annotated[list[str] | None, _pattern_option("a regular expression")] = None,
    names: Annotated[
        list[str] | None, typer.Option("--class", metavar="NAME", help="Just this class.")
    ] = None,
    max_distance: o.MaxDistance = None,
    strand: Annotated[
        str | None, typer.Option(metavar="both|+|-", help="Default: both in DNA.")
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Keep every candidate.")] = False,
    circular: Annotated[bool, typer.Option("--circular", help="Each record is a circle.")] = False,
    match_n: Annotated[
        bool, typer.Option("--match-n", help="N in the text (in proteins, X) matches anything.")
    ] = False,
    window: Annotated[
        int | None,
        typer.Option(metavar="N", help="The longest match of a context-free or stochastic class."),
    ] = None,
    min_score: Annotated[
        float, typer.Option(metavar="BITS", help="The least log-odds of a stochastic class.")
    ] = 0,
    background: Annotated[
        str | None,
        typer.Option(
            metavar="A=0.3,C=0.2,...", help="Frequencies for the log-odds. Default: even."
        ),
    ] = None,
    output: o.Output = "-",
    format: Annotated[
        Format | None,
        typer.Option(help="Default: a table on a terminal, else TSV.", case_sensitive=False),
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
    from structpr.cli.running import Inputs, run_job
    from structpr.cli.search_job import SearchJob
    from structpr.cli.streams import Progress, input_paths, output_stream
    from structpr.formats.records import ReadOptions
    from structpr.formats.rows import RowWriter
    from structpr.model.model import load

    files, patterns = list(arguments or ()), {"iupac": motif, "prosite": prosite, "regex": regex}
    if not files and not any(patterns.values()):
        raise InputError("name a grammar file, or give --motif, --prosite or --regex")
    grammar = [] if any(patterns.values()) else [files.pop(0)]
    model = load(grammar[0], encoding) if grammar else _pattern_model(patterns)
    settings: dict[str, Any] = {"max_distance": max_distance, "strand": strand, "all": every}
    settings |= {"circular": circular, "match_n": match_n, "window": window, "min_score": min_score}
    settings |= {"background": background and _frequencies(background), "classes": names or None}
    model.search_many([], **settings)
    paths, reading = (
        input_paths(files, strings),
        ReadOptions(input_format, column, None, id, encoding, spool=True, packed=True),
    )
    bed, seen = format == "bed" or (format is None and output.lower().endswith(".bed")), 0
    header = ["id", "start", "end", "class", "cost", "strand", "matched", "cigar", "edits"]
    with (
        output_stream(output, [*grammar, *paths]) as stream,
        RowWriter(stream, header, "jsonl" if bed else format) as writer,
        Progress(paths, stream) as progress,
    ):
        job = SearchJob(model, settings, not bed, writer.format == "jsonl")
        for found in run_job(job, Inputs(paths, strings, reading), progress, jobs, scheduler):
            for ids, *columns in found.columns(seen):
                if bed:
                    _write_bed(stream, ids, columns)
                else:
                    writer.write(ids, *columns)
            seen += found.n_records


def _pattern_model(patterns: dict[str, list[str] | None]) -> Model:
    from structpr.grammar.notation import regex_text
    from structpr.model.model import loads

    if patterns["iupac"] and patterns["prosite"]:
        raise InputError("--motif is for DNA and --prosite for proteins; give one kind")
    lines = [
        "alphabet dna" if patterns["iupac"] else "alphabet protein" if patterns["prosite"] else ""
    ]
    for form, given in patterns.items():
        for each in dict.fromkeys(given or ()):
            named = re.fullmatch(
                r"([\w.-]+)=(.+)" if form != "regex" else r"(\w+)=(.+)", each, re.DOTALL
            )
            name, pattern = named.groups() if named else (each, each)
            body = regex_text(pattern) if form == "regex" else f"{form} {quote(pattern)}"
            lines.append(f"class {quote(name)} = {body}")
    return loads("\n".join(lines))


def _frequencies(text: str) -> dict[str, float]:
    try:
        return {
            each.rpartition("=")[0].strip(): float(each.rpartition("=")[2])
            for each in text.split(",")
        }
    except ValueError:
        raise InputError(
            f"--background takes frequencies, as in A=0.3,C=0.2,G=0.2,T=0.3; not {text!r}"
        ) from None


def _write_bed(stream: IO[str], ids: list[str], columns: list[Any]) -> None:
    """BED has no header and no quoting, so white space in names becomes `_`."""
    plain = {name: re.sub(r"\s|^#", "_", name) for name in {*ids, *columns[2]}}
    stream.writelines(
        f"{plain[name]}\t{start}\t{end}\t{plain[label]}\t{cost:.12g}\t{strand}\n"
        for name, start, end, label, cost, strand in zip(
            ids, *(x.tolist() for x in columns), strict=True
        )
    )
