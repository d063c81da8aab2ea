"""An array with its repairs marked, beside the blocks of its parse."""

from itertools import product

from structpr.core.limits import check_limit
from structpr.draw.diagram import (
    CLASS_FILLS,
    FAINT,
    INK,
    PAPER,
    REPAIR,
    REPAIR_FILL,
    RULE,
    Diagram,
    Node,
)
from structpr.relational.arrays.array_engine import ArrayMatching
from structpr.relational.arrays.array_parser import Area, Block

_CELL = 22
_GAP = 30
_MOST_LEVELS = 3


def _levels(root: Block) -> list[list[Block]]:
    """The blocks at each depth below the root, with those that end higher up."""
    levels: list[list[Block]] = []
    blocks = [root]
    while len(levels) < _MOST_LEVELS and any(each.children for each in blocks):
        below = (child for each in blocks for child in each.children or [each])
        blocks = [each for each in below if isinstance(each, Block)]
        levels.append(blocks)
    return levels or [blocks]


def _box(name: str, area: Area, left: float, fill: str | None, colour: str) -> Node:
    size = complex(area.width, area.height) * _CELL
    corner = complex(left + area.left * _CELL, area.top * _CELL)
    return Node(name, [], "box", fill, colour, at=corner + size / 2, size=size)


def array_diagram(matching: ArrayMatching, font: str) -> Diagram:
    """A panel for the input, and one of the corrected array for each of the first levels."""
    height, width = matching.observed.shape
    levels = _levels(matching.parse)
    what = f"a picture of an array of {height} by {width} cells"
    check_limit("drawn_boxes", height * width * (1 + len(levels)), what)
    diagram = Diagram(font=font, is_graph=False)
    names = dict.fromkeys(block.name for level in levels for block in level)
    fills = {name: CLASS_FILLS[number % len(CLASS_FILLS)] for number, name in enumerate(names)}
    diagram.legend = [(fill, "", name) for name, fill in fills.items()]
    changed = {(edit.row, edit.column) for edit in matching.edits}
    if changed:
        diagram.captions.append("red: a substituted cell")
    for panel, blocks in enumerate([[], *levels]):
        left = panel * (max(width, 3) * _CELL + _GAP)
        diagram.write(f"level {panel}" if panel else "input", complex(left, -_CELL * 0.7), FAINT)
        array = matching.ideal if panel else matching.observed
        cells = {}
        for row, column in product(range(height), range(width)):
            cell = _box(f"cell-{panel}-{row}-{column}", Area(row, column, 1, 1), left, PAPER, RULE)
            cell.lines = [array.rows[row][column]]
            cells[row, column] = cell
        outlines = []
        for number, block in enumerate(blocks):
            top, first, rows, columns = block.area
            for place in product(range(top, top + rows), range(first, first + columns)):
                cells[place].fill = cells[place].colour = fills[block.name]
            outlines.append(_box(f"block-{panel}-{number}", block.area, left, None, INK))
        for place in () if panel else changed:
            cells[place].fill = REPAIR_FILL
            cells[place].colour = REPAIR
            cells[place].bold = True
        diagram.nodes += sorted(cells.values(), key=lambda cell: cell.bold) + outlines
    return diagram
