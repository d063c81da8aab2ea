"""`structpr examples`."""

from itertools import takewhile
from pathlib import Path
from typing import Annotated

import typer

from structpr.core.errors import InputError


def shipped_grammars() -> list[Path]:
    """A wheel carries them inside the package; a checkout has them beside it."""
    package = Path(__file__).parents[1]
    return sorted((package / "grammars").glob("*.spr")) or sorted(
        package.with_name("grammars").glob("*.spr")
    )


def examples(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[FOLDER]", help="Copy them here.", show_default=False)
    ] = None,
) -> None:
    """List the grammars that come with structpr, or copy them to a folder."""
    from structpr.formats.guard import PRINTED, Output, guard_outputs
    from structpr.formats.outputs import write_atomically

    shipped = shipped_grammars()
    texts = {path.name: path.read_bytes() for path in shipped}
    copies = {folder / name: text for name, text in texts.items()} if folder else {}
    missing = [path for path in copies if not path.is_file()]
    guard_outputs(shipped, PRINTED, *map(Output, missing), folder=folder)
    for path, text in copies.items():
        if path not in missing and path.read_bytes() != text:
            raise InputError(f"{path} exists and differs; choose another folder")
    for path in missing:
        path.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(path, "wb") as file:
            file.write(copies[path])
    for name, text in texts.items():
        print(f"{name:<20}", _first_sentence(text.decode()))


def _first_sentence(grammar: str) -> str:
    """Of the comment that a grammar begins with."""
    comment = takewhile(lambda line: line.startswith("#"), grammar.splitlines())
    text = " ".join(line.lstrip("# ") for line in comment)
    return text.partition(". ")[0].removesuffix(".") + "."
