"""Moves the labels of arcs off lines, states and one another, once everything has its place."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from structpr.draw.diagram import Diagram, Edge, extent, text_size
from structpr.draw.edge_routing import beside, points_on

Points = NDArray[np.complex128]

_APART = 2  # the distance between the points that stand for a line
_SLACK = 2 - 2j  # A label needs a little more than its text's width, and less than its leading.
_GAPS = (3, 9)  # between a label and its own arc, the better first
_ROOMS = (16 + 16j, 5 + 5j)  # With less round it, a label might be taken for another arc's.
_FURTHEST = 14 + 14j  # from its own arc
_MOST_SPOTS = 40  # along one arc
_ROUNDS = 3


def free_labels(diagram: Diagram) -> int:
    """Slide each label that is stray or touches something along its arc. Gives how many cannot."""
    labelled = [at for at, edge in enumerate(diagram.edges) if edge.label_at is not None]
    if not labelled:
        return 0
    sheet = _Sheet(diagram, labelled)
    stuck = list(range(len(labelled)))
    for _ in range(_ROUNDS):
        before = len(stuck)
        stuck = [label for label in stuck if not sheet.settle(label)]
        if len(stuck) in (0, before):
            break
    for at, centre in zip(labelled, sheet.centres.tolist(), strict=True):
        diagram.edges[at] = replace(diagram.edges[at], label_at=centre)
    return len(stuck)


def _inside(away: Points, half: Points | complex) -> NDArray[np.bool_]:
    return (abs(away.real) < half.real) & (abs(away.imag) < half.imag)


def _ink(edge: Edge) -> list[complex]:
    """Points of an edge's line, and the corners of its arrowhead."""
    points = list(points_on(edge.curve, _APART))
    if edge.tip is not None:
        base = edge.curve[-1]
        wing = (edge.tip - base) * 0.4j
        points += edge.tip, (base + edge.tip) / 2, base + wing, base - wing
    return points


class _Sheet:
    """Lines as points, states as ellipses or boxes, and labels as boxes that go by number."""

    def __init__(self, diagram: Diagram, labelled: list[int]) -> None:
        self.labelled = labelled
        self.edges = diagram.edges
        self.inks = [np.array(_ink(edge), complex) for edge in diagram.edges]
        ink = np.concatenate(self.inks)
        order = np.argsort(ink)  # from left to right
        self.ink = ink[order]
        self.owners = np.repeat(np.arange(len(self.inks)), list(map(len, self.inks)))[order]
        nodes = [node for node in diagram.nodes if node.lines]
        self.states = np.array([node.at or 0j for node in nodes], complex)
        self.radii = np.array([extent(node, diagram.font) for node in nodes], complex) / 2 + 1 + 1j
        self.is_round = np.array([node.shape == "round" for node in nodes], bool)
        edges = [diagram.edges[at] for at in labelled]
        self.centres = np.array([edge.label_at for edge in edges], complex)
        self.halves = np.array([text_size(x.lines, diagram.font) + _SLACK for x in edges]) / 2

    def settle(self, label: int) -> bool:
        """Give a label the best of its spots unless it lies well, and say whether it is free."""
        present = self.centres[label : label + 1]
        own = self.inks[self.labelled[label]] - present
        half = self.halves[label]
        is_by_its_arc = _inside(own, half + _FURTHEST).any() and not _inside(own, half).any()
        if is_by_its_arc and not self.touches(label, present)[0]:
            return True
        others = self.spots(label)
        spots = np.append(present, others) if is_by_its_arc else np.append(others, present)
        touches = self.touches(label, spots)
        crowded = [self.touches(label, spots, room) > 0 for room in _ROOMS]
        best = np.lexsort((*crowded, touches))[0]
        self.centres[label] = spots[best]
        is_stray = not is_by_its_arc and best == len(others)
        return not (touches[best] or is_stray)

    def spots(self, label: int) -> Points:
        """Places on both sides of its arc, from the middle outward."""
        line = np.array(list(points_on(self.edges[self.labelled[label]].curve, _APART)))
        steps = np.diff(line)
        moves = np.flatnonzero(steps)
        moves = moves[:: 1 + len(moves) // _MOST_SPOTS]
        moves = moves[np.argsort(abs(moves - len(steps) / 2), kind="stable")]
        normals = steps[moves] / abs(steps[moves]) * -1j
        sides = np.column_stack([normals, -normals]).ravel()
        half = complex(self.halves[label])
        touching = line[moves].repeat(2) + [beside(side, half) for side in sides.tolist()]
        return np.concatenate([touching + sides * gap for gap in _GAPS])

    def touches(self, label: int, spots: Points, room: complex = 0) -> NDArray[np.int64]:
        """How much the label would cover at each spot. Its own arc needs no `room`."""
        half = self.halves[label] + room
        low = complex(spots.real.min(), spots.imag.min())
        high = complex(spots.real.max(), spots.imag.max())
        strip = slice(*np.searchsorted(self.ink, [low - half, high + half]))
        near = _inside(self.ink[strip] - (low + high) / 2, (high - low) / 2 + half)
        if room:
            near &= self.owners[strip] != self.labelled[label]
        spots = spots[:, None]
        lines = _inside(self.ink[strip][near] - spots, half).sum(axis=1)
        labels = _inside(self.centres - spots, self.halves + half)
        labels[:, label] = False
        away = self.states - spots
        across = np.maximum(abs(away.real) - half.real, 0) / self.radii.real
        down = np.maximum(abs(away.imag) - half.imag, 0) / self.radii.imag
        states = np.where(self.is_round, np.hypot(across, down), np.maximum(across, down)) < 1
        solids = labels.sum(axis=1) + states.sum(axis=1)
        counts: NDArray[np.int64] = lines + len(self.ink) * solids
        return counts
