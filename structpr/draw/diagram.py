"""What every picture is made of, whatever its format. Lengths are in points, and y runs down."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

from structpr.core.symbols import escape

Shape: TypeAlias = Literal["round", "box", "pill", "text"]
Stroke: TypeAlias = Literal["solid", "dashed", "dotted"]

FONT = "Helvetica"
SIZE = 14
SMALL = 11
INK = "#1a1a1a"
FAINT = "#666666"
RULE = "#bbbbbb"
PAPER = "#ffffff"
PATH, PATH_FILL = "#0b5cad", "#d6e8fa"
REPAIR, REPAIR_FILL = "#b8390e", "#fde3d6"
TERMINAL_FILL = "#fdf3cf"
HEAD_FILL = "#efefef"
RING = 8 + 8j  # what the outer ring of a double outline adds to a node's size
_LONGEST_LINE = 400
_LEAST_SHAPE = 54 + 36j
# Neighbours differ in lightness too, and black text can be read on each.
CLASS_FILLS = (
    "#6fb1e0", "#fbe88a", "#e58a5c", "#bfe6cf", "#b591cf",
    "#f9d2e1", "#6dbb8f", "#dcdcdc", "#c9a85a", "#c9e9f7",
)  # fmt: skip


class Mark(NamedTuple):
    """A second line in a symbol's box, and the box's colour."""

    note: str
    fill: str


@dataclass
class Node:
    """`at` is its centre and `size` its width and height, both as complex numbers."""

    id: str
    lines: list[str]
    shape: Shape = "text"
    fill: str | None = None
    colour: str = INK  # of the outline, or of the text if there is no outline
    stroke: Stroke = "solid"
    bold: bool = False
    current: bool = False  # the last that a trace has reached
    double: bool = False
    small: bool = False
    flush: bool = False  # its text begins at its left edge
    at: complex | None = None
    size: complex | None = None
    remark: str = ""  # the text beside it, for a format that cannot place text freely


@dataclass
class Edge:
    """`curve` is a point, and then three for each cubic piece. A bare line has no ends."""

    source: str | None = None
    target: str | None = None
    lines: list[str] = field(default_factory=list)
    colour: str = INK
    stroke: Stroke = "solid"
    bold: bool = False
    arrow: bool = True
    curve: list[complex] = field(default_factory=list)
    tip: complex | None = None  # of the arrow, past the curve's end
    label_at: complex | None = None


@dataclass
class Diagram:
    """Either every node and edge has its place, or Graphviz finds them all."""

    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    legend: list[tuple[str, str, str]] = field(default_factory=list)  # fill, "" and name
    captions: list[str] = field(default_factory=list)
    direction: str = "LR"
    font: str = FONT
    is_graph: bool = True  # whether it still makes sense without its places

    @property
    def is_placed(self) -> bool:
        return all(node.at is not None for node in self.nodes)

    def write(self, text: str, left: complex, colour: str = INK, small: bool = False) -> None:
        """Add text that begins at a point."""
        width = text_size([text], self.font, small).real
        self.put(text, left + width / 2, colour=colour, small=small)
        self.nodes[-1].flush = True

    def put(self, text: str, at: complex, colour: str = INK, small: bool = False) -> None:
        """Add text centred on a point."""
        size = text_size([text], self.font, small)
        name = f"text-{len(self.nodes)}"
        self.nodes.append(Node(name, [text], colour=colour, small=small, at=at, size=size))


def printable(text: str) -> str:
    """The text itself, with escapes for just the characters that have no glyph, cut if endless."""
    text = text if len(text) <= _LONGEST_LINE else f"{text[: _LONGEST_LINE - 1]}…"
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else escape(char) for char in text)


def text_size(lines: Iterable[str], font: str = FONT, small: bool = False) -> complex:
    """An estimate with room for DejaVu Sans, the widest font that stands in for Helvetica."""

    def ems(char: str) -> float:
        if unicodedata.east_asian_width(char) in "WF" or char in "mMW@%…→":
            return 1.0
        if char in "w&#+<=>^~∅" or char.isupper():
            return 0.82 if not char.isupper() else 0.72
        return 0.36 if font == FONT and char in " ijltfr.,:;!|'/\\()[]-" else 0.63

    widths = [sum(map(ems, printable(line))) for line in lines]
    return complex(max(widths, default=0), 1.2 * len(widths)) * (SMALL if small else SIZE)


def extent(node: Node, font: str = FONT) -> complex:
    """A node's size. Graphviz fits one that has none to its text, with a least size for a shape."""
    if node.size is not None:
        return node.size
    text = text_size(node.lines, font, node.small)
    least = 1 + 1j if node.shape == "text" else _LEAST_SHAPE
    return complex(max(text.real, least.real), max(text.imag, least.imag))


def straight(*points: complex) -> list[complex]:
    """The curve of straight lines through the points."""
    pieces = ((a + (b - a) / 3, b + (a - b) / 3, b) for a, b in pairwise(points))
    return [points[0], *(point for piece in pieces for point in piece)]


def wrapped(items: Iterable[str], width: int = 24) -> list[str]:
    """A list with commas, on lines of about this many characters."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) <= width:
            lines[-1] += f", {item}"
        else:
            lines[-1:] = [*(f"{line}," for line in lines[-1:]), item]
    return lines
