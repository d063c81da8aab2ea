"""Tables as pictures."""

from itertools import accumulate

from structpr.automata.steps import Table
from structpr.core.limits import check_limit
from structpr.draw.diagram import FONT, HEAD_FILL, PAPER, RULE, Diagram, Node, text_size

_ROW = 28


def table_diagram(table: Table, font: str | None = None) -> Diagram:
    font = font or FONT
    rows = [table.header, *table.rows]
    what = f"a table of {len(table.rows):,} rows (as text it has no limit)"
    check_limit("drawn_boxes", len(rows) * len(table.header), what)
    widths = [max(40, text_size(each, font).real + 20) for each in zip(*rows, strict=True)]
    rights = list(accumulate(widths))
    diagram = Diagram(font=font, captions=[table.caption], is_graph=False)
    for y, row in enumerate(rows):
        for x, (text, width, right) in enumerate(zip(row, widths, rights, strict=True)):
            cell = Node(f"cell-{y}-{x}", [text], "box", PAPER if x and y else HEAD_FILL, RULE)
            cell.at, cell.size = complex(right - width / 2, y * _ROW), complex(width, _ROW)
            diagram.nodes.append(cell)
    return diagram
