"""A quick start for the commands that use scikit-learn."""

from importlib import import_module
from typing import Any

from structpr.cli.refusals import Command
from structpr.core.lazy import defer, hidden


def import_sklearn() -> None:
    """Import it without two libraries that it loads and seldom uses, and that would take longer
    than all the rest of a small job. No command gives it a data frame."""
    defer("scipy.stats")
    with hidden("pandas"):
        import_module("sklearn")


class EstimatorCommand(Command):
    """A command that always needs scikit-learn."""

    def invoke(self, ctx: Any) -> Any:
        import_sklearn()
        return super().invoke(ctx)
