"""Tables as pictures."""

from itertools import accumulate
from os import PathLike

from structpr.automata.steps import Table
from structpr.core.limits import check_limit
from structpr.draw.diagram import FONT, HEAD_FILL, PAPER, RULE, Diagram, Node, text_size
from structpr.draw.render import svg_or_none, write_picture

_ROW = 28


def table_diagram(table: Table, font: str = FONT) -> Diagram:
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


def draw_table(table: Table, path: str | PathLike[str], font: str | None) -> None:
    write_picture(table_diagram(table, font or FONT), path)


def notebook_svg(table: Table) -> str | None:
    return svg_or_none(lambda: table_diagram(table))
