"""A diagram as a file, in the format that its extension names."""

import re
from collections.abc import Callable
from os import PathLike
from pathlib import Path

from structpr.core.errors import InputError, StructprError
from structpr.draw.diagram import Diagram
from structpr.draw.dot import to_dot
from structpr.draw.graphviz_process import run_graphviz
from structpr.draw.layout import laid_out
from structpr.draw.mermaid import to_mermaid
from structpr.draw.tikz import to_tikz
from structpr.formats.outputs import write_atomically

FORMATS = ("svg", "png", "pdf", "dot", "mmd", "tex", "tikz")
_ALIASES = {"gv": "dot", "mermaid": "mmd"}
# Sharp on a slide. A picture of more than 20 inches is scaled down, which bounds its memory.
_PNG = {"dpi": "144", "size": "20,20"}


def picture_format(path: str | PathLike[str]) -> str:
    """The format that a file's extension names. Standard output, `-`, takes DOT."""
    extension = "dot" if str(path) == "-" else Path(path).suffix[1:].lower()
    if (extension := _ALIASES.get(extension, extension)) not in FORMATS:
        raise InputError(f"{path}: a picture's name must end in .{', .'.join(FORMATS)}")
    return extension


def render(dot: str, format: str) -> bytes:
    """DOT as `svg`, `png`, `pdf` or `dot`."""
    if format == "dot":
        return dot.encode()
    picture = run_graphviz(dot, format, _PNG if format == "png" else {})
    if format == "pdf":  # the same bytes each time; blanks keep the file's offsets right
        return re.sub(rb"/CreationDate \([^)]*\)", lambda date: b" " * len(date[0]), picture)
    if format == "svg":  # hyphens are escaped only for the sake of the comments
        return re.sub(rb"(?s)<!--.*?-->\n", b"", picture).replace(b"&#45;", b"-")
    return picture


def picture_bytes(diagram: Diagram, format: str) -> bytes:
    if format == "mmd":
        return to_mermaid(diagram).encode()
    if format in ("tex", "tikz"):
        return to_tikz(diagram, document=format == "tex").encode()
    return render(to_dot(diagram if format == "dot" else laid_out(diagram)), format)


def write_picture(diagram: Diagram, path: str | PathLike[str]) -> None:
    picture = picture_bytes(diagram, picture_format(path))
    with write_atomically(path, "wb") as file:
        file.write(picture)


def svg_or_none(make: Callable[[], Diagram]) -> str | None:
    """For `_repr_svg_`. None, for what cannot be drawn, makes a notebook show the text instead."""
    try:
        return picture_bytes(make(), "svg").decode()
    except StructprError:
        return None
