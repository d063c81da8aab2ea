"""Places for the states and arcs of a machine."""

import json
from dataclasses import replace

from structpr.draw.diagram import FAINT, Diagram, Node, text_size
from structpr.draw.dot import LEGEND_COLUMNS, to_dot
from structpr.draw.engine import run_graphviz
from structpr.draw.placing import free_loops, points_on

_MARGIN = 10


def laid_out(diagram: Diagram) -> Diagram:
    """The diagram with a place for everything, its legend and captions included."""
    return _with_footer(diagram if diagram.is_placed else _by_graphviz(diagram))


def _by_graphviz(diagram: Diagram) -> Diagram:
    def point(text: str) -> complex:
        x, y = text.split(",")[-2:]
        return complex(float(x), -float(y))

    dot = to_dot(replace(diagram, legend=[], captions=[]))
    layout = json.loads(run_graphviz(dot, "json0", {}), strict=False)
    places = {each["name"]: point(each["pos"]) for each in layout.get("objects", ())}
    edges = list(diagram.edges)
    for each in layout.get("edges", ()):
        number, points = int(each["id"].removeprefix("edge-")), each["pos"].split()
        tip = point(points.pop(0)) if points[0].startswith("e,") else None
        label_at = point(each["lp"]) if "lp" in each else None
        curve = list(map(point, points))
        edges[number] = replace(edges[number], curve=curve, tip=tip, label_at=label_at)
    nodes = [replace(node, at=places[node.id]) for node in diagram.nodes]
    made = replace(diagram, nodes=nodes, edges=edges)
    free_loops(made)
    return made


def bounds(diagram: Diagram) -> tuple[complex, complex]:
    """The top left and the bottom right corner, with a margin."""
    boxes = [(node.at or 0j, node.size or text_size(node.lines)) for node in diagram.nodes]
    for edge in diagram.edges:
        boxes += ((point, 0j) for point in points_on(edge.curve, 20))
        boxes += [] if edge.label_at is None else [(edge.label_at, text_size(edge.lines))]
    corners = [at + side * size / 2 for at, size in boxes for side in (-1, 1)] or [0j]
    xs, ys = [each.real for each in corners], [each.imag for each in corners]
    margin = _MARGIN * (1 + 1j)
    return complex(min(xs), min(ys)) - margin, complex(max(xs), max(ys)) + margin


def _with_footer(diagram: Diagram) -> Diagram:
    if not diagram.legend and not diagram.captions:
        return diagram
    low, high = bounds(diagram)
    made = replace(diagram, nodes=list(diagram.nodes), legend=[], captions=[])
    middle, y = (low + high).real / 2, high.imag
    for first in range(0, len(diagram.legend), LEGEND_COLUMNS):
        row, y = diagram.legend[first : first + LEGEND_COLUMNS], y + 28
        keys = [[key] * (key != name) for _, key, name in row]
        swatches = [max(20, text_size(key, made.font, small=True).real + 10) for key in keys]
        names = [text_size([name], made.font).real + 26 for _, _, name in row]
        x = middle - (sum(swatches) + sum(names) - 20) / 2
        for (fill, _, name), key, swatch, width in zip(row, keys, swatches, names, strict=True):
            at, size = complex(x + swatch / 2, y - 10), complex(swatch, 20)
            made.nodes.append(
                Node(f"key-{len(made.nodes)}", key, "box", fill, small=True, at=at, size=size)
            )
            made.write(name, complex(x + swatch + 6, y - 10))
            x += swatch + width
    for line, caption in enumerate(diagram.captions):
        made.put(caption, complex(middle, y + 16 * (line + 1)), FAINT, small=True)
    return made
