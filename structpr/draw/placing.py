"""Arcs for states whose places are given. Graphviz would put their labels on top of one another."""

import cmath
import math
from collections.abc import Iterator, Mapping
from itertools import combinations

from structpr.draw.diagram import Diagram, Edge, Node, text_size

_ARROW = 8
_BENDS = (0, 24, -24, 50, -50, 85, -85, 130, -130)
# From straight up, round both ways.
_HEADINGS = [cmath.rect(1, math.pi * (step / 4 - 0.5)) for step in (0, 4, 1, -1, 3, -3, 2, -2)]


def place(diagram: Diagram, places: Mapping[str, complex]) -> None:
    """Put nodes at their places, spread out until labels fit, and route each edge where it is free.

    The nodes without a place are the loose ends of arrows.
    """
    nodes = {node.id: node for node in diagram.nodes if node.id in places}
    scale = _spread(diagram, nodes, places)
    for name, node in nodes.items():
        node.at = places[name] * scale
    taken = [(node.at or 0, _radius(node)) for node in nodes.values()]
    pairs = [{edge.source, edge.target} for edge in diagram.edges]
    for edge in sorted(diagram.edges, key=lambda e: (e.source == e.target, not e.lines)):
        first, last = nodes.get(edge.source or ""), nodes.get(edge.target or "")
        if first and last and first is not last:
            shared = pairs.count({edge.source, edge.target}) > 1
            options = list(_arcs(first, last, shared))
        elif first and last:
            options = [_loop(first, heading) for heading in _HEADINGS]
        else:
            own = first or last
            assert own is not None
            options = [_stub(own, heading * -1j, own is last) for heading in _HEADINGS]
        routes = [
            _Route(curve, edge, diagram.font, along)
            for along in (0.5, 0.33, 0.67)
            for curve in options
        ]
        best = min(routes, key=lambda route: route.crowding(taken))
        taken += best.discs
        edge.tip = best.curve[-1]
        inward = edge.tip - best.curve[-2]
        edge.curve = [*best.curve[:-1], edge.tip - inward / abs(inward) * _ARROW]
        edge.label_at = best.label_at if edge.lines else None
        for node in diagram.nodes:
            if node.id not in nodes and node.id in (edge.source, edge.target):
                node.at = edge.tip + inward / abs(inward) * 10 if first else edge.curve[0]


def _radius(node: Node) -> float:
    return (node.size or 0j).real / 2


def _spread(diagram: Diagram, nodes: dict[str, Node], places: Mapping[str, complex]) -> float:
    room = {(e.source, e.target): text_size(e.lines, diagram.font).real for e in diagram.edges}
    wanted = [0.7]
    for a, b in combinations(nodes, 2):
        gap = max(44, room.get((a, b), 0) + 24, room.get((b, a), 0) + 24)
        wanted.append((_radius(nodes[a]) + _radius(nodes[b]) + gap) / abs(places[a] - places[b]))
    return min(max(wanted), 6)


def _rim(node: Node, heading: complex) -> complex:
    half = (node.size or 0j) / 2
    return (node.at or 0) + heading / abs(
        complex(heading.real / half.real, heading.imag / half.imag)
    )


def _arcs(first: Node, last: Node, shared: bool) -> Iterator[list[complex]]:
    a, b = first.at or 0j, last.at or 0j
    left = (b - a) / abs(b - a) * -1j
    for bend in _BENDS[shared:]:
        apex = (a + b) / 2 + left * bend * 1.6
        start, end = _rim(first, apex - a), _rim(last, apex - b)
        yield [start, start + (apex - start) * 2 / 3, end + (apex - end) * 2 / 3, end]


def _loop(node: Node, heading: complex) -> list[complex]:
    turn = cmath.rect(1, 0.42)
    start, end = _rim(node, heading / turn), _rim(node, heading * turn)
    return [start, start + heading / turn * 44, end + heading * turn * 44, end]


def _stub(node: Node, heading: complex, inward: bool) -> list[complex]:
    points = [_rim(node, heading) + heading * distance for distance in (0, 14, 20, 32)]
    return points[::-1] if inward else points


class _Route:
    """A curve with its label, as discs that others should keep off."""

    def __init__(self, curve: list[complex], edge: Edge, font: str, along: float) -> None:
        def point(t: float) -> complex:
            return sum(math.comb(3, k) * t**k * (1 - t) ** (3 - k) * curve[k] for k in range(4))

        self.curve, size = curve, text_size(edge.lines, font)
        tangent = point(along + 0.01) - point(along - 0.01)
        side = tangent / abs(tangent) * -1j
        outward = point(0.5) - (curve[0] + curve[3]) / 2
        side *= -1 if (outward / side if abs(outward) > 1 else -side * -1j).real < 0 else 1
        reach = (abs(side.real) * size.real + abs(side.imag) * size.imag) / 2 + 4
        self.label_at = point(along) + side * reach
        steps = min(40, max(6, int(abs(curve[3] - curve[0]) / 10)))
        self.discs = [(point(step / steps), 3.0) for step in range(1, steps)]
        for row, line in enumerate(edge.lines):
            width = text_size([line], font).real
            left = self.label_at + complex(-width / 2, 17 * (row - (len(edge.lines) - 1) / 2))
            self.discs += ((left + x, 9.0) for x in range(4, int(width) + 4, 14))

    def crowding(self, taken: list[tuple[complex, float]]) -> float:
        """Lines may cross lines, at a small price, but nothing may touch a label or a state."""
        centre = self.discs[0][0]
        reach = max(abs(at - centre) for at, _ in self.discs) + 9
        near = [(at, radius) for at, radius in taken if abs(at - centre) < reach + radius]
        return sum(
            (own * radius - 8.9) * (abs(at - other) < own + radius - 1)
            for at, own in self.discs
            for other, radius in near
        )
