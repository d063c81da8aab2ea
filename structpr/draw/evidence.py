"""An input with the stretches that decided it: a string, a signal or an outline.

`signs` say for each place whether it speaks for the class (1), for its rival (-1), or hardly.
`names` are the meanings of 1 and of -1.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from structpr.automata.views import symbol_text
from structpr.core.arrays import Array, Floats
from structpr.core.limits import check_limit
from structpr.draw.diagram import (
    FAINT,
    FONT,
    PAPER,
    PATH,
    PATH_FILL,
    REPAIR,
    REPAIR_FILL,
    RULE,
    Diagram,
    Edge,
    Node,
    straight,
    text_size,
)

_WIDTH = 640
_CURVE, _BARS, _GAP = 130, 22, 14  # the heights of a signal, of its greatest weight, and between
_OUTLINE = 320
_MOST_POINTS = 600  # of one curve
_MOST_CHANNELS = 12


def _begun(names: Sequence[str], font: str | None) -> tuple[Diagram, dict[int, str]]:
    """A picture with its legend, and the colour of each sign. A surprise has that of a fault."""
    colours = {1: PATH, -1: REPAIR, 0: FAINT} if len(names) > 1 else {1: REPAIR, 0: FAINT}
    legend = [(colours[sign], "", name) for sign, name in zip((1, -1), names, strict=False)]
    return Diagram(legend=legend, font=font or FONT, is_graph=False), colours


def _line(diagram: Diagram, points: Sequence[complex], colour: str, bold: bool = False) -> None:
    if len(points) > 1:
        diagram.edges.append(Edge(colour=colour, bold=bold, arrow=False, curve=straight(*points)))


def _curve(diagram: Diagram, points: Array, signs: Array, colours: dict[int, str]) -> None:
    """A line through complex points. Each piece has the colour of the point that it leaves."""
    borders = [0, *(np.flatnonzero(np.diff(signs)) + 1).tolist(), len(signs)]
    for start, stop in pairwise(borders):
        sign = int(signs[start])
        _line(diagram, points[start : stop + 1].tolist(), colours[sign], bold=sign != 0)


def _scaled(values: Floats) -> Floats:
    """From 0 to 1."""
    return (values - values.min()) / np.ptp(values) if np.ptp(values) else np.full(len(values), 0.5)


def _extremes(values: Floats) -> Array:
    """The samples to draw: all, or the lowest and the highest of each short stretch."""
    if len(values) <= _MOST_POINTS:
        return np.arange(len(values))
    parts = np.array_split(np.arange(len(values)), _MOST_POINTS // 2)
    return np.unique([(x[values[x].argmin()], x[values[x].argmax()]) for x in parts])


def signal_diagram(
    samples: Floats, weights: Floats, signs: Array, names: Sequence[str], font: str | None
) -> Diagram:
    """Each channel, and below it the weight of each sample. Of many channels, the weightiest."""
    diagram, colours = _begun(names, font)
    length = samples.shape[1]
    across = _WIDTH / max(1, length - 1)
    peak = np.abs(weights).max() or 1
    shown = np.sort(np.argsort(-np.abs(weights).sum(axis=1), kind="stable")[:_MOST_CHANNELS])
    height = _CURVE if len(shown) < 3 else _CURVE / 2
    top = 0.0
    for channel in shown.tolist():
        values = samples[channel]
        if len(samples) > 1:
            diagram.write(f"channel {channel + 1}", complex(0, top - _GAP), small=True)
        for value, down in (values.max(), top), (values.min(), top + height):
            diagram.write(f"{value:.3g}", complex(_WIDTH + 8, down), FAINT, small=True)
        at = _extremes(values)
        points = at * across + 1j * (top + height * (1 - _scaled(values)[at]))
        _curve(diagram, points, signs[channel, at], colours)
        base = top + height + _GAP + _BARS
        _line(diagram, [complex(0, base), complex(_WIDTH, base)], RULE)
        diagram.write("weight", complex(_WIDTH + 8, base), FAINT, small=True)
        points = at * across + 1j * (base - _BARS * weights[channel, at] / peak)
        _curve(diagram, points, signs[channel, at], colours)
        top = base + _BARS + 2.5 * _GAP
    for tick in np.unique(np.linspace(0, length - 1, 6).round().astype(int)).tolist():
        diagram.put(str(tick), complex(tick * across, top - 1.5 * _GAP), FAINT, small=True)
    if len(shown) < len(samples):
        diagram.captions.append(f"the {len(shown)} weightiest of {len(samples):,} channels")
    return diagram


def outline_diagram(
    samples: Floats, signs: Array, names: Sequence[str], font: str | None
) -> Diagram:
    """`samples` are a row of x and a row of y, which runs up."""
    diagram, colours = _begun(names, font)
    samples = samples * [[1], [-1]]
    corner = samples.min(axis=1, keepdims=True)
    x, y = (samples - corner) * _OUTLINE / (np.ptp(samples, axis=1).max() or 1)
    at = np.unique(np.linspace(0, len(x) - 1, 2 * _MOST_POINTS).astype(int))
    _curve(diagram, (x + 1j * y)[at], signs[at], colours)
    diagram.nodes.append(Node("first", [""], "round", PAPER, at=complex(x[0], y[0]), size=7 + 7j))
    diagram.put("0", complex(x[0] - 10, y[0] - 12), small=True)
    # The picture's size comes from its texts, so these two corners have one each.
    diagram.put(" ", complex(-_GAP, -_GAP))
    diagram.put(" ", complex(x.max() + _GAP, y.max() + _GAP))
    return diagram


def string_diagram(
    symbols: Sequence[str], weights: Floats, signs: Array, names: Sequence[str], font: str | None
) -> Diagram:
    """The symbols in rows of boxes, each with a bar for its weight."""
    check_limit("drawn_boxes", len(symbols), "the picture of the evidence")
    diagram, colours = _begun(names, font)
    fills = {PATH: PATH_FILL, REPAIR: REPAIR_FILL, FAINT: PAPER}
    peak = np.abs(weights).max(initial=0) or 1
    corner = 0j
    diagram.put("0", complex(-20, 0), FAINT, small=True)
    for at, symbol in enumerate(symbols):
        text = symbol_text(symbol)
        size = complex(max(20, text_size([text], diagram.font).real + 8), 22)
        if corner.real and corner.real + size.real > _WIDTH:
            corner = complex(0, corner.imag + 2 * _BARS + 30)
            diagram.put(str(at), corner - 20, FAINT, small=True)
        centre = corner + size.real / 2
        colour = colours[int(signs[at])]
        node = Node(f"symbol-{at}", [text], "box", fills[colour], RULE, at=centre, size=size)
        diagram.nodes.append(node)
        if weights[at]:
            foot = centre - 1j * np.sign(weights[at]) * size.imag / 2
            _line(diagram, [foot, foot - 1j * _BARS * weights[at] / peak], colour, bold=True)
        corner += size.real
    return diagram
