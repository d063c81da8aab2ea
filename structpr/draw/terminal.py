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
    "swap": ("~", "bold black on cyan"),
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
        sides = edit.observed_symbols, edit.ideal_symbols
        observed, ideal = (gap.join(map(shown, side)) for side in sides)
        size = max(1, cell_len(observed), cell_len(ideal))
        cells = [observed, mark * size if max(map(len, sides)) > 1 else mark, ideal]
        if len(_TITLES[0]) < rows[0].cell_len > width - size - len(gap):
            yield from (*rows, Text())
            rows = list(map(Text, _TITLES))
        for row, cell in zip(rows, cells, strict=True):
            row.append(cell + " " * (size - cell_len(cell)), style)
            row.append(gap)
    yield from rows
