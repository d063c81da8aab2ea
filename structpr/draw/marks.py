"""The way of a string through a diagram, up to some step."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from structpr.draw.diagram import INK, PAPER, PATH, PATH_FILL, REPAIR, Diagram, Edge, Node


class Step(NamedTuple):
    """The start, or one position of an alignment. An extra symbol enters no state."""

    entered: list[str]  # the ids of nodes
    repair: bool = False


def marked(diagram: Diagram, steps: Sequence[Step]) -> Diagram:
    """A tree, or a machine that is drawn with a whole trace, with just these steps marked.

    Nothing moves, so one layout serves for every step. A repair stays red when it is passed again.
    """
    states: dict[str, str] = {}
    arcs: dict[tuple[str | None, str | None], str] = {}
    at = None
    for entered, repair in steps:
        if repair and at and not entered:
            states[at] = REPAIR
        for number, node in enumerate(entered):
            states.setdefault(node, PATH)
            arcs.setdefault((at, node), PATH)
            if repair and number == 0:  # Any later arc of the step reads nothing.
                arcs[at, node] = REPAIR
            at = node

    def mark_node(node: Node) -> Node:
        colour = states.get(node.id)
        if colour is None and node.bold:
            fill = PAPER if node.fill == PATH_FILL else node.fill
            return replace(node, colour=INK, fill=fill, bold=False, current=False)
        if colour is None:
            return node
        if node.colour == REPAIR:
            colour = REPAIR
        return replace(node, colour=colour, bold=True, current=node.id == at)

    def mark_edge(edge: Edge) -> Edge:
        if not edge.bold:
            return edge
        colour = arcs.get((edge.source, edge.target))
        return replace(edge, colour=colour or INK, bold=colour is not None)

    nodes = list(map(mark_node, diagram.nodes))
    return replace(diagram, nodes=nodes, edges=list(map(mark_edge, diagram.edges)))
