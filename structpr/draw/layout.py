"""Places for the states and arcs of a machine."""

import json
from dataclasses import replace

from structpr.draw.diagram import Diagram
from structpr.draw.dot import to_dot
from structpr.draw.engine import run_graphviz
from structpr.draw.placing import free_loops


def laid_out(diagram: Diagram) -> Diagram:
    """The diagram with a place for everything."""

    def point(text: str) -> complex:
        x, y = text.split(",")[-2:]
        return complex(float(x), -float(y))

    if diagram.is_placed:
        return diagram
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
