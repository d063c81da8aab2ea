"""`structpr check`."""

import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

from structpr.cli import options as o
from structpr.cli.notes import report_error
from structpr.cli.refusals import refuse_unused_encoding
from structpr.core.errors import StructprError
from structpr.core.symbols import escape


def check(
    context: typer.Context,
    grammars: Annotated[list[Path], typer.Argument(metavar="GRAMMAR...", help="Grammar files.")],
    encoding: o.Encoding = "utf-8",
    limit: o.Limits = None,
) -> None:
    """Give each class's type, warn of what looks wrong, and run the examples."""
    from structpr.formats.guard import PRINTED, guard_outputs

    refuse_unused_encoding(context, grammars)
    guard_outputs(grammars, PRINTED)
    raise typer.Exit(max([_check_file(path, encoding) for path in grammars]))


def _check_file(path: Path, encoding: str) -> int:
    from structpr.dsl.notations import NotationWarning
    from structpr.formats.guard import PRINTED, guard_outputs
    from structpr.model.model import load

    try:
        with warnings.catch_warnings(action="ignore", category=NotationWarning):
            model = load(path, encoding)  # The report holds those warnings.
        guard_outputs(model.specification.files, PRINTED)
        report = model.check()
        described = report.classes
    except (StructprError, OSError) as error:
        return report_error(error)
    for name, (kind, *notes) in described.items():
        print(f"class {escape(name)}: {kind}", *(f"  {note}" for note in notes), sep="\n")
    sys.stdout.flush()
    for diagnostic in report.diagnostics:
        print(diagnostic, file=sys.stderr)
    errors = sum(each.severity == "error" for each in report.diagnostics)
    counts = {
        "example": report.n_examples,
        "warning": len(report.diagnostics) - errors,
        "error": errors,
    }
    summary = [f"decide {report.rule}"] if report.rule else []
    for what, count in counts.items():
        if count:
            summary.append(f"1 {what}" if count == 1 else f"{count} {what}s")
    print(f"{path}: {'ok' if report.passed else 'failed'} ({', '.join(summary)})", flush=True)
    return int(not report.passed)
