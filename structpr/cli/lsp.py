"""`structpr lsp`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from structpr.cli import options as o
from structpr.core.errors import StructprError

Timeout = Annotated[
    float, typer.Option(metavar="SECONDS", min=0.1, help="Cancel work that takes longer.")
]


@contextmanager
def editor_extra() -> Iterator[None]:
    """Turn the failed import of an optional library into advice."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise StructprError(
            f"this command needs {error.name}; install structpr with its `editor` extra, "
            'as with pip install ".[editor]"'
        ) from None


def lsp(
    timeout: Timeout = 5,
    # Some editors add this to every server's command line.
    stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = True,
    limit: o.Limits = None,
) -> None:
    """Run the language server for an editor, on standard input and output."""
    import asyncio

    with editor_extra():
        from structpr.workbench.lsp import language_server

    raise typer.Exit(asyncio.run(language_server(timeout).serve()))
