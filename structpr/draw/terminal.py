"""An alignment for the terminal."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.text import Text

from structpr.automata.views import symbol_text
from structpr.core.edits import Edit
from structpr.draw.diagram import printable

# Each kind of edit has a mark as well as a style, since a terminal may have no colours.
_LOOKS = {
    "match": ("|", ""),
    "substitute": ("x", "bold black on yellow"),
    "missing": ("-", "bold white on blue"),
    "extra": ("+", "bold white on red"),
}
_TITLES = ("  input  ", "         ", "  ideal  ")


def alignment_lines(alignment: Sequence[Edit], words: bool, width: int) -> Iterator[Text]:
    """The input above the corrected string, in blocks that fit a width."""
    rows = list(map(Text, _TITLES))
    shown = symbol_text if words else printable
    gap = "  " if words else ""
    for edit in alignment:
        mark, style = _LOOKS[edit.kind]
        cells = [shown(edit.observed) if edit.observed else "", mark]
        cells.append(shown(edit.ideal) if edit.ideal else "")
        size = max(map(cell_len, cells))
        if len(_TITLES[0]) < rows[0].cell_len > width - size - len(gap):
            yield from (*rows, Text())
            rows = list(map(Text, _TITLES))
        for row, cell in zip(rows, cells, strict=True):
            row.append(cell + " " * (size - cell_len(cell)), style)
            row.append(gap)
    yield from rows
