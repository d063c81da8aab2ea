"""`structpr serve`."""

from typing import Annotated

import typer

from structpr.cli import options as o
from structpr.cli.examples import shipped_grammars
from structpr.cli.lsp import Timeout, editor_extra


def serve(
    grammar: o.GrammarFile,
    port: Annotated[
        int,
        typer.Option(
            metavar="N", min=0, max=65535, help="Default: any that is free.", show_default=False
        ),
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    timeout: Timeout = 5,
    limit: o.Limits = None,
) -> None:
    """Edit a grammar in a browser, with its diagnostics, its diagram and trial strings."""
    with editor_extra():
        from structpr.workbench.launch import launch

    launch(grammar, port, browser, timeout, shipped_grammars())
