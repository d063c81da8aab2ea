"""`structpr fmt`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from structpr.cli import options as o
from structpr.cli.notes import report_error
from structpr.core.errors import InputError, StructprError


def fmt(
    grammars: Annotated[
        list[str],
        typer.Argument(metavar="GRAMMAR...", help="Grammar files; - filters standard input."),
    ],
    check: Annotated[
        bool, typer.Option("--check", help="Change nothing, and fail if a file would change.")
    ] = False,
    diff: Annotated[bool, typer.Option("--diff", help="As --check, and show the changes.")] = False,
    limit: o.Limits = None,
) -> None:
    """Put grammar files in the canonical layout."""
    from structpr.formats.guard import PRINTED, guard_outputs

    # Replacing the files that it reads is this command's job, but printing into them is not.
    guard_outputs(grammars, PRINTED)
    codes = []
    for name in grammars:
        try:
            codes.append(_format_file(name, check or diff, diff))
        except StructprError as error:
            codes.append(report_error(error))
    raise typer.Exit(max(codes))


def _format_file(name: str, check: bool, diff: bool) -> int:
    from structpr.dsl.formatter import format_text
    from structpr.dsl.grammar_files import read_exactly, replace_text
    from structpr.dsl.lexer import print_grammar
    from structpr.model.loading import file_format

    piped = name == "-"
    if not piped and Path(name).is_dir():
        raise InputError(f"{name}: this is a folder; name its files, as in {Path(name, '*.spr')}")
    if (format := file_format(Path(name))) not in ("spr", None):
        raise InputError(f"{name}: only .spr files are formatted, and this is a .{format} file")
    text = read_exactly(name)
    name = "<stdin>" if piped else name
    formatted = format_text(text, name)
    if check:
        if diff:
            _show_changes(name, text, formatted)
        if formatted != text:
            print(f"{name}: would be reformatted", file=sys.stderr)
        return int(formatted != text)
    if piped:
        print_grammar(formatted)
    elif formatted != text:
        replace_text(Path(name), text, formatted)
        print(f"{name}: reformatted", file=sys.stderr)
    return 0


def _show_changes(name: str, old: str, new: str) -> None:
    from difflib import unified_diff
    from io import StringIO

    old_lines, new_lines = (StringIO(text, newline="").readlines() for text in (old, new))
    for line in unified_diff(old_lines, new_lines, name, name):
        print(line, end="" if line.endswith(("\n", "\r")) else "\n\\ No newline at end of file\n")
