"""Arcs that keep off states, labels and one another.

Graphviz lets other arcs run through a loop and its label, and between states whose places are
given it does not place labels at all.
"""

import cmath
import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import combinations, pairwise, product

from structpr.core.limits import limit
from structpr.draw.diagram import Diagram, Edge, Node, extent, text_size
from structpr.draw.graphviz_process import too_slow

_ARROW = 8
_CELL = 5
_SOLID = 12  # how much worse it is to touch a label or a state than to cross a line
_SLIGHT = 2
_BENDS = (0, 14, -14, 28, -28, 50, -50, 85, -85, 130, -130)
# Up, down, to the sides, and then between.
_HEADINGS = [cmath.rect(1, math.pi * (step / 4 - 0.5)) for step in (0, 4, 2, -2, 1, -1, 3, -3)]

Cells = dict[tuple[int, int], int]


def place(
    diagram: Diagram, places: Mapping[str, complex], least_scale: float = 0.7, room: float = 1
) -> None:
    """Put nodes at their places, spread out until labels fit, and route each edge where it is free.

    The nodes without a place are the loose ends of arrows. `room` spreads the others further.
    """
    nodes = {node.id: node for node in diagram.nodes if node.id in places}
    loose = {node.id: node for node in diagram.nodes if node.id not in places}
    scale = room * max(least_scale, _spread(diagram, nodes, places))
    for name, node in nodes.items():
        node.at = places[name] * scale
    page = _Page(nodes.values(), diagram.font)
    pairs = Counter(frozenset([edge.source, edge.target]) for edge in diagram.edges)
    order = sorted(
        enumerate(diagram.edges), key=lambda e: (e[1].source == e[1].target, not e[1].lines)
    )
    for index, edge in order:
        first, last = nodes.get(edge.source or ""), nodes.get(edge.target or "")
        if first and last:
            shared = pairs[frozenset([edge.source, edge.target])] > 1
            curves = _loops(first, _HEADINGS) if first is last else _arcs(first, last, shared)
            diagram.edges[index] = page.route(edge, list(curves))
        elif own := first or last:
            stubs = [_stub(own, heading * -1j, own is last) for heading in _HEADINGS]
            made = diagram.edges[index] = page.route(edge, stubs)
            outward = made.curve[-1] - made.curve[0]
            end = made.curve[-1] + outward / abs(outward) * 20 if first else made.curve[0]
            loose[(edge.target if first else edge.source) or ""].at = end


def free_loops(diagram: Diagram) -> None:
    """Turn each loop of a laid-out diagram to the side of its state where there is room."""
    nodes = {node.id: node for node in diagram.nodes}
    loops = [index for index, edge in enumerate(diagram.edges) if edge.source == edge.target]
    if not loops:
        return
    page = _Page(diagram.nodes, diagram.font)
    for edge in diagram.edges:
        if edge.source != edge.target:
            page.taken.update(page.cells(edge))
    headings = [each * (1 if diagram.direction in ("LR", "RL") else 1j) for each in _HEADINGS]
    for index in loops:
        edge = diagram.edges[index]
        diagram.edges[index] = page.route(edge, list(_loops(nodes[edge.source or ""], headings)))


def _spread(diagram: Diagram, nodes: dict[str, Node], places: Mapping[str, complex]) -> float:
    room = {(e.source, e.target): text_size(e.lines, diagram.font).real for e in diagram.edges}
    wanted = [0.0]
    for a, b in combinations(nodes, 2):
        gap = max(44, room.get((a, b), 0) + 24, room.get((b, a), 0) + 24)
        radii = (extent(nodes[a], diagram.font) + extent(nodes[b], diagram.font)).real / 2
        wanted.append((radii + gap) / abs(places[a] - places[b]))
    return min(max(wanted), 6)


def _rim(node: Node, heading: complex) -> complex:
    half = extent(node) / 2
    return (node.at or 0) + heading / math.hypot(heading.real / half.real, heading.imag / half.imag)


def _arcs(first: Node, last: Node, shared: bool) -> Iterator[list[complex]]:
    a, b = first.at or 0j, last.at or 0j
    left = (b - a) / abs(b - a) * -1j
    # Two arcs between the same states cannot both be straight.
    for bend in _BENDS[1:] if shared else _BENDS:
        apex = (a + b) / 2 + left * bend * 1.6
        start, end = _rim(first, apex - a), _rim(last, apex - b)
        yield [start, start + (apex - start) * 2 / 3, end + (apex - end) * 2 / 3, end]


def _loops(node: Node, headings: list[complex]) -> Iterator[list[complex]]:
    for (length, angle), heading in product([(38, 0.36), (64, 0.25)], headings):
        turn = cmath.rect(1, angle)
        start, end = _rim(node, heading / turn), _rim(node, heading * turn)
        yield [start, start + heading / turn * length, end + heading * turn * length, end]


def _stub(node: Node, heading: complex, inward: bool) -> list[complex]:
    points = [_rim(node, heading) + heading * distance for distance in (0, 14, 20, 32)]
    return points[::-1] if inward else points


def _on(curve: list[complex], t: float) -> complex:
    u = 1 - t
    return u**3 * curve[0] + 3 * u * t * (u * curve[1] + t * curve[2]) + t**3 * curve[3]


def points_on(curve: list[complex], apart: float) -> Iterator[complex]:
    """Points of a curve, about this far apart, but no more than 200 for a piece."""
    for at in range(0, len(curve) - 1, 3):
        piece = curve[at : at + 4]
        steps = min(200, int(sum(abs(b - a) for a, b in pairwise(piece)) / apart) + 2)
        yield from (_on(piece, step / steps) for step in range(steps + 1))


def beside(side: complex, half: complex) -> complex:
    """From a point of a line to the middle of a box whose edge, or at a slant corner, is there."""
    across, down = (min(max(3 * part, -1), 1) for part in (side.real, side.imag))
    return complex(across * half.real, down * half.imag)


def _cell(point: complex) -> tuple[int, int]:
    return round(point.real / _CELL), round(point.imag / _CELL)


def _box(centre: complex, size: complex) -> Iterable[tuple[int, int]]:
    (left, top), (right, bottom) = _cell(centre - size / 2), _cell(centre + size / 2)
    return product(range(left, right + 1), range(top, bottom + 1))


class _Page:
    """A grid that counts what lies in each cell."""

    def __init__(self, nodes: Iterable[Node], font: str) -> None:
        self.font = font
        self.taken = Counter[tuple[int, int]]()
        self.deadline = time.monotonic() + limit("drawn_seconds")
        self.states: dict[tuple[int, int], str] = {}
        for node in nodes:
            at, size = node.at or 0j, extent(node, font)
            for x, y in _box(at, size * 1.1):
                away = complex(x, y) * _CELL - at
                if math.hypot(away.real / size.real, away.imag / size.imag) < 0.55:
                    self.states[x, y] = node.id

    def cells(self, edge: Edge) -> Cells:
        found = dict.fromkeys(map(_cell, points_on(edge.curve, _CELL)), 1)
        if edge.source == edge.target:  # nothing belongs inside a loop
            inside = (_on(edge.curve, 0.25) + _on(edge.curve, 0.75)) / 2
            found |= dict.fromkeys(_box(inside, 6 + 6j), 3)
        if edge.tip is not None:
            found |= dict.fromkeys(_box((edge.tip + edge.curve[-1]) / 2, 3 + 3j), 2)
        if edge.label_at is not None:
            size = text_size(edge.lines, self.font) - 3j  # a line's leading is blank
            found |= dict.fromkeys(_box(edge.label_at, size), _SOLID)
        return found

    def route(self, edge: Edge, curves: list[list[complex]]) -> Edge:
        """The edge on the first curve that is free, or else on the least crowded one."""
        best: tuple[float, Edge, Cells] = math.inf, edge, {}
        spots = (0.5,) if edge.source == edge.target or not edge.lines else (0.5, 0.33, 0.67)
        for along, curve in product(spots, curves):
            if time.monotonic() > self.deadline:
                raise too_slow()
            made = self.along(edge, curve, along)
            cells = self.cells(made)
            crowding = sum(own * self.taken.get(cell, 0) for cell, own in cells.items())
            crowding += sum(
                own * _SOLID
                for cell, own in cells.items()
                if cell in self.states
                and (own == _SOLID or self.states[cell] not in (edge.source, edge.target))
            )
            if crowding < best[0] - _SLIGHT:
                best = crowding, made, cells
            if crowding <= _SLIGHT:
                break
        self.taken.update(best[2])
        return best[1]

    def along(self, edge: Edge, curve: list[complex], along: float) -> Edge:
        tangent = _on(curve, along + 0.01) - _on(curve, along - 0.01)
        side = tangent / abs(tangent) * -1j
        size = text_size(edge.lines, self.font)
        # The label goes outside a bend, and above a straight line.
        outward = _on(curve, 0.5) - (curve[0] + curve[3]) / 2
        side *= -1 if ((outward if abs(outward) > 1 else -1j) / side).real < 0 else 1
        inward = curve[3] - curve[2]
        return replace(
            edge,
            curve=[*curve[:3], curve[3] - inward / abs(inward) * min(_ARROW, abs(inward) * 0.9)],
            tip=curve[3],
            label_at=_on(curve, along) + beside(side, size / 2) + side * 4 if edge.lines else None,
        )
