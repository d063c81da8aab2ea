"""Parse trees, with the string along the bottom and its repairs marked."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from structpr.automata.views import symbol_text
from structpr.core.edits import Edit, columns_of
from structpr.core.limits import check_limit
from structpr.draw.diagram import (
    FAINT,
    FONT,
    REPAIR,
    REPAIR_FILL,
    TERMINAL_FILL,
    Diagram,
    Edge,
    Node,
    straight,
    text_size,
)
from structpr.grammar.trees import Tree

_LEVEL = 50
_GAP = 10


@dataclass
class _Place:
    node: Node
    depth: int
    note: list[str] = field(default_factory=list)
    joined: bool = True  # whether it hangs from its parent, which an extra symbol does not
    children: list["_Place"] = field(default_factory=list)
    width: float = 0
    left: float = 0


def tree_diagram(tree: Tree, alignment: Sequence[Edit] | None = None, font: str = FONT) -> Diagram:
    """`alignment` sets the tree's own string beside the input."""
    places = _places(tree, alignment, font)
    for place in reversed(places):
        own = max((place.node.size or 0j).real, text_size(place.note, font, small=True).real)
        place.width = max(own + _GAP, sum(child.width for child in place.children))
    for place in places:
        left = place.left + (place.width - sum(child.width for child in place.children)) / 2
        for child in place.children:
            child.left, left = left, left + child.width
    bottom = max(place.depth for place in places) * _LEVEL
    diagram = Diagram([place.node for place in places], direction="TB", font=font)
    for place in reversed(places):
        xs = [(child.node.at or 0j).real for child in place.children if child.joined]
        x = (xs[0] + xs[-1]) / 2 if xs else place.left + place.width / 2
        half = (place.node.size or 0j).real / 2
        x = min(max(x, place.left + half), place.left + place.width - half)
        place.node.at = complex(x, bottom if place.node.shape == "pill" else place.depth * _LEVEL)
        for line, text in enumerate(place.note):
            diagram.put(text, complex(x, bottom + 25 + 14 * line), REPAIR, small=True)
        place.node.remark = ", ".join(place.note)
    for place in places:
        for child in place.children:
            end = (child.node.at or 0j) - 13j
            knee = complex(end.real, child.depth * _LEVEL - 13)
            curve = straight((place.node.at or 0j) + 11j, *dict.fromkeys([knee, end]))
            edge = Edge(place.node.id, child.node.id, arrow=False, curve=curve)
            edge.colour = REPAIR if child.note else FAINT
            edge.stroke = child.node.stroke if child.joined else "dotted"
            diagram.edges.append(edge)
    return diagram


def _places(tree: Tree, alignment: Sequence[Edit] | None, font: str) -> list[_Place]:
    """Parents come before their children."""
    places: list[_Place] = []
    path: list[_Place] = []
    edits = columns_of(alignment or ())[::-1]

    def add(text: str, depth: int, leaf: bool = False) -> _Place:
        check_limit("drawn_boxes", len(places) + 1, "the picture of the tree")
        size = complex(max(28, text_size([text], font).real + 14), 26 if leaf else 20)
        node = Node(f"node-{len(places)}", [text], size=size)
        node.shape, node.fill = ("pill", TERMINAL_FILL) if leaf else ("text", None)
        places.append(_Place(node, depth))
        if depth:
            path[depth - 1].children.append(places[-1])
        path[depth:] = [places[-1]]
        return places[-1]

    def add_symbol(symbol: str, depth: int, edit: Edit | None) -> None:
        place = add(symbol_text(symbol), depth, leaf=True)
        if edit and edit.kind != "match":
            what = f"read {symbol_text(edit.observed or '?')}" if edit.kind == "substitute" else ""
            place.note = [what or edit.kind, f"cost {edit.cost:.3g}"]
            place.node.fill, place.node.colour = REPAIR_FILL, REPAIR
            place.node.stroke = "dashed" if edit.kind == "missing" else "solid"
            place.joined = edit.kind != "extra"

    def add_extras(depth: int) -> None:
        while edits and edits[-1].kind == "extra":
            add_symbol(edits[-1].observed or "", depth, edits.pop())

    for depth, item in tree.walk():
        if isinstance(item, str):
            add_extras(depth)
            add_symbol(item, depth, edits.pop() if edits else None)
        else:
            add(item.name, depth)
            if not item.children:
                add("ε", depth + 1).node.colour = FAINT
    add_extras(1)
    return places
