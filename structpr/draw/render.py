"""DOT to a picture, through the Graphviz that pygraphviz's wheel carries."""

from os import PathLike
from pathlib import Path

from structpr.core.errors import InputError, StructprError
from structpr.formats.files import write_atomically

FORMATS = ("svg", "png", "pdf", "dot")


def picture_format(path: str | PathLike[str]) -> str:
    """The format that a file's extension names. Standard output, `-`, takes DOT."""
    extension = "dot" if str(path) == "-" else Path(path).suffix[1:].lower().replace("gv", "dot")
    if extension not in FORMATS:
        raise InputError(f"{path}: a picture's name must end in .{', .'.join(FORMATS)}")
    return extension


def render(dot: str, format: str) -> bytes:
    if format == "dot":
        return dot.encode()
    try:
        import pygraphviz
    except ImportError as error:
        raise StructprError(f"Graphviz did not load ({error}); .dot files still work") from None
    picture: bytes = pygraphviz.AGraph(string=dot).draw(format=format, prog="dot")
    return picture


def write_picture(dot: str, path: str | PathLike[str]) -> None:
    picture = render(dot, picture_format(path))
    with write_atomically(path, "wb") as file:
        file.write(picture)
