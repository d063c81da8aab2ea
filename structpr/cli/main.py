"""The `structpr` command. Each command imports its heavy libraries inside its body."""

import gc
import io
import os
import sys
import warnings
from typing import Annotated

import typer

from structpr.cli import features
from structpr.cli.check import check
from structpr.cli.classify import classify
from structpr.cli.compare import compare
from structpr.cli.convert import convert
from structpr.cli.draw import draw
from structpr.cli.encode import encode
from structpr.cli.estimators import EstimatorCommand
from structpr.cli.evaluate import evaluate
from structpr.cli.examples import examples
from structpr.cli.explain import explain
from structpr.cli.fmt import fmt
from structpr.cli.generate import generate
from structpr.cli.interrupts import watch_for_interrupts
from structpr.cli.learn import learn
from structpr.cli.lsp import lsp
from structpr.cli.notes import NOTES, listening, report_error
from structpr.cli.refusals import Command
from structpr.cli.search import search
from structpr.cli.serve import serve
from structpr.core.errors import LimitError, StructprError

app = typer.Typer(
    help="Classify symbol strings with grammars, damaged or not.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


for command in (
    check,
    classify,
    explain,
    search,
    draw,
    generate,
    compare,
    convert,
    fmt,
    learn,
    evaluate,
    encode,
    serve,
    lsp,
    examples,
):
    kind = EstimatorCommand if command in (learn, encode) else Command
    app.command(command.__name__, cls=kind)(command)
app.add_typer(features.app, name="features")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"structpr {version('structpr')}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    pass


def _say(line: str) -> None:
    print(f"structpr: {line}", file=sys.stderr)


def main() -> None:
    """The process's entry."""
    watch_for_interrupts()
    # Imports and large grammars make many objects and little garbage, so collect it seldom,
    # unless the command stays up.
    if sys.argv[1:2] not in (["serve"], ["lsp"]):
        gc.set_threshold(1_000_000)
    # Once the C library has freed a large block, it keeps smaller ones for reuse. Otherwise it
    # would ask the system for fresh pages for each chunk.
    bytes(30_000_000)
    # Typer prepares every command that it knows, but only the named one will run.
    if named := [each for each in app.registered_commands if [each.name] == sys.argv[1:2]]:
        app.registered_commands = named
        app.registered_groups = []
    try:
        run()
    finally:
        gc.freeze()  # nor is there need to look for any on the way out


def run() -> None:
    """Run a command, and turn what can go wrong into a message and an exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
    try:
        with listening(NOTES, _say), listening("structpr.compiling", _say):
            _run_and_flush()
    except BrokenPipeError:  # as after `| head`; a shell shows this code for that signal
        _fail(141)
    except (StructprError, OSError) as error:
        _fail(report_error(error))
    except MemoryError:
        _fail(report_error(LimitError("out of memory")))
    except RecursionError:
        _fail(report_error(LimitError("the input is nested too deeply")))


def _run_and_flush() -> None:
    try:
        app()
    except SystemExit as end:
        if isinstance(end.__context__, BrokenPipeError):  # for which Typer would give the code 1
            raise end.__context__ from None
        sys.stdout.flush()
        raise


def _fail(code: int) -> None:
    try:
        sys.stdout.flush()
    except OSError:  # a full disk: the flush at exit would fail again, with a traceback
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(code)
