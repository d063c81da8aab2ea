"""Places for the states and arcs of a machine."""

import json
from dataclasses import replace
from typing import Any

from structpr.draw.diagram import FAINT, Diagram, Edge, Node, extent, text_size
from structpr.draw.dot import LEGEND_COLUMNS, separations, to_dot
from structpr.draw.edge_routing import free_loops, place, points_on
from structpr.draw.graphviz_process import run_graphviz
from structpr.draw.label_placement import free_labels

_MARGIN = 10
_SWATCH = 20
_LIFT = 2j  # Graphviz sets a label so low that its commas and brackets touch the line.
_ROW = 900  # the width of a row of a machine that is folded, as one of over two rows is
_FLATTEST = 10  # a machine's width over its height, beyond which it counts as a strip
_MOST_CROSSED = 500  # layers that the arcs cross in all; the time for them grows quadratically
_ROOMS = (1, 1.5, 2.2, 3.2)  # by which the gaps between states grow, until all labels fit
_MOST_RETRIED = 150  # arcs; more take too long to be laid out several times


def laid_out(diagram: Diagram) -> Diagram:
    """The diagram with a place for everything, its legend and captions included."""
    if not diagram.is_placed:
        diagram = _with_room(diagram)
    return _with_footer(diagram)


def _with_room(diagram: Diagram) -> Diagram:
    """The tightest layout in which every label is free, or else the one with the fewest stuck."""
    lay = _by_springs if _is_tangled(diagram) else _in_layers
    tried = []
    for room in _ROOMS if len(diagram.edges) <= _MOST_RETRIED else _ROOMS[:1]:
        made = lay(diagram, room)
        stuck = free_labels(made)
        if not stuck:
            return made
        tried.append((stuck, made))
    return min(tried, key=lambda each: each[0])[1]


def _is_tangled(diagram: Diagram) -> bool:
    """Whether so many arcs would cross so many layers that the layers are slow and no help.

    The layers are found roughly as Graphviz does, by turning round the arcs that close cycles.
    """
    import networkx as nx

    graph = nx.DiGraph((edge.source, edge.target) for edge in diagram.edges)
    order = list(nx.dfs_postorder_nodes(graph))[::-1]
    layer: dict[str, int] = {}
    for node in order:
        layer[node] = 1 + max((layer.get(x, 0) for x in nx.all_neighbors(graph, node)), default=0)
    spans = (abs(layer[edge.source or ""] - layer[edge.target or ""]) for edge in diagram.edges)
    return sum(max(0, span - 1) for span in spans) > _MOST_CROSSED


def _point(text: str) -> complex:
    x, y = text.split(",")[-2:]
    return complex(float(x), -float(y))


def _graphviz(diagram: Diagram, settings: dict[str, str]) -> tuple[dict[str, complex], list[Any]]:
    """The place of each node, and the edges as Graphviz describes them."""
    dot = to_dot(replace(diagram, legend=[], captions=[]))
    layout = json.loads(run_graphviz(dot, "json0", settings), strict=False)
    return {x["name"]: _point(x["pos"]) for x in layout.get("objects", ())}, layout.get("edges", [])


def _in_layers(diagram: Diagram, room: float) -> Diagram:
    gaps = {name: f"{gap * room:.2f}" for name, gap in separations(diagram).items()}
    places, routed = _graphviz(diagram, gaps)
    edges = list(diagram.edges)
    for each in routed:
        if "pos" not in each:  # Graphviz gave up on this one
            return _by_springs(diagram, room)
        number = int(each["id"].removeprefix("edge-"))
        points = each["pos"].split()
        tip = _point(points.pop(0)) if points[0].startswith("e,") else None
        label_at = _point(each["lp"]) - _LIFT if "lp" in each else None
        curve = list(map(_point, points))
        edges[number] = replace(edges[number], curve=curve, tip=tip, label_at=label_at)
    nodes = [replace(node, at=places[node.id]) for node in diagram.nodes]
    made = replace(diagram, nodes=nodes, edges=edges)
    free_loops(made)
    low, high = bounds(made)
    size = high - low
    is_strip = diagram.direction == "LR" and size.real > max(2 * _ROW, _FLATTEST * size.imag)
    is_machine = "start" in places and {node.shape for node in nodes} == {"round", "text"}
    if is_strip and is_machine:
        return _folded(diagram, places, size.imag)
    return made


def _folded(diagram: Diagram, places: dict[str, complex], height: float) -> Diagram:
    """A strip in rows that run to the right and to the left in turn."""
    states = sorted(
        (n.id for n in diagram.nodes if n.shape == "round"), key=lambda n: places[n].real
    )
    folded: dict[str, complex] = {}
    corner = places[states[0]].real  # where the present row begins in the strip
    origin = 0j  # and where it begins in the picture
    heading = 1
    for state in states:
        along = places[state].real - corner
        if along > _ROW:
            origin = complex(folded[next(reversed(folded))].real, origin.imag + height + 50)
            corner = places[state].real
            heading = -heading
            along = 0
        folded[state] = origin + complex(heading * along, places[state].imag)
    made = replace(diagram, nodes=list(map(replace, diagram.nodes)), edges=list(diagram.edges))
    place(made, folded, least_scale=1)
    return made


def _by_springs(diagram: Diagram, room: float) -> Diagram:
    """Graphviz places just the states, with room round each that grows with the arcs to fit."""
    states = [node for node in diagram.nodes if node.shape == "round"]
    names = {node.id for node in states}
    arcs = [Edge(e.source, e.target) for e in diagram.edges if {e.source, e.target} <= names]
    margin = min(24 + 10 * len(arcs) / len(states), 120)
    settings = {"layout": "neato", "overlap": "vpsc", "sep": f"+{margin:.0f}", "splines": "line"}
    places, _ = _graphviz(replace(diagram, nodes=states, edges=arcs), settings)
    made = replace(diagram, nodes=list(map(replace, diagram.nodes)), edges=list(diagram.edges))
    place(made, places, least_scale=1, room=room)
    return made


def bounds(diagram: Diagram) -> tuple[complex, complex]:
    """The top left and the bottom right corner, with a margin."""
    boxes = [(node.at or 0j, extent(node)) for node in diagram.nodes]
    for edge in diagram.edges:
        boxes += ((point, 0j) for point in points_on(edge.curve, 20))
        if edge.label_at is not None:
            boxes.append((edge.label_at, text_size(edge.lines)))
    corners = [at + side * size / 2 for at, size in boxes for side in (-1, 1)] or [0j]
    xs, ys = [each.real for each in corners], [each.imag for each in corners]
    margin = _MARGIN * (1 + 1j)
    return complex(min(xs), min(ys)) - margin, complex(max(xs), max(ys)) + margin


def _with_footer(diagram: Diagram) -> Diagram:
    if not diagram.legend and not diagram.captions:
        return diagram
    low, high = bounds(diagram)
    made = replace(diagram, nodes=list(diagram.nodes), legend=[], captions=[])
    middle = (low + high).real / 2
    y = high.imag
    for first in range(0, len(diagram.legend), LEGEND_COLUMNS):
        row = diagram.legend[first : first + LEGEND_COLUMNS]
        y = y + 28
        names = [text_size([name], made.font).real + 26 for _, _, name in row]
        x = middle - (_SWATCH * len(row) + sum(names) - 20) / 2
        for (fill, _, name), width in zip(row, names, strict=True):
            at, size = complex(x + _SWATCH / 2, y - 10), complex(_SWATCH, _SWATCH)
            made.nodes.append(Node(f"key-{len(made.nodes)}", [], "box", fill, at=at, size=size))
            made.write(name, complex(x + _SWATCH + 6, y - 10))
            x += _SWATCH + width
    for line, caption in enumerate(diagram.captions):
        made.put(caption, complex(middle, y + 16 * (line + 1)), FAINT, small=True)
    return made
