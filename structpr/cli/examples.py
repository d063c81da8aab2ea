"""`structpr examples`."""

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
    from structpr.formats.outputs import write_atomically

    texts = {path.name: path.read_bytes() for path in shipped_grammars()}
    if folder is not None:
        for name, text in texts.items():
            if (folder / name).exists() and (folder / name).read_bytes() != text:
                raise InputError(f"{folder / name} exists and differs; choose another folder")
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            with write_atomically(folder / name, "wb") as file:
                file.write(text)
    for name, text in texts.items():
        print(f"{name:<20}", text.decode().partition("\n")[0].lstrip("# "))
