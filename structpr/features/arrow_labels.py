"""Arrows from the origin of a plot, each with a label by its tip that covers no other."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from structpr.core.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Annotation
    from matplotlib.transforms import Bbox

_Offset = tuple[float, float]  # from a tip, in points

_GAPS = (3, 12, 22, 34, 48, 64, 82)  # from a tip to its label, likewise
_TURNS = np.radians([0, 25, -25, 50, -50, 80, -80, 110, -110])  # from the arrow's own direction
_ROUNDS = 3  # Making room for the labels shrinks the arrows, so they are placed again.
_LEADER = {"arrowstyle": "-", "color": "0.45", "linewidth": 0.6, "shrinkA": 0, "shrinkB": 1}
_PAPER = {"facecolor": "white", "alpha": 0.75, "pad": 0.5, "linewidth": 0}


def draw_arrows(ax: Axes, tips: Floats, names: Sequence[str]) -> None:
    """The first names get the best places. One that cannot be at its tip has a line to it."""
    labels = []
    for tip, name in zip(map(tuple, tips), names, strict=True):
        style = {"arrowstyle": "->", "color": "0.25", "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", tip, (0, 0), arrowprops=style)
        label = ax.annotate(name, tip, (0, 0), textcoords="offset points", bbox=_PAPER)
        label.set(size="small", ha="center", va="center", in_layout=False)
        labels.append(label)
    ax.update_datalim(tips)
    for turn in range(_ROUNDS):
        ax.autoscale_view()
        ax.figure.draw_without_rendering()  # type: ignore[union-attr]
        boxes, leaders = _place(ax, labels)
        corners = np.concatenate([box.get_points() for box in boxes])
        if turn == _ROUNDS - 1 or all(ax.bbox.contains(*corner) for corner in corners):
            break
        ax.update_datalim(ax.transData.inverted().transform(corners))
    for label, leader in zip(labels, leaders, strict=True):
        if leader is not None:
            ax.annotate("", label.xy, leader, textcoords="offset points", arrowprops=_LEADER)


def _place(ax: Axes, labels: list[Annotation]) -> tuple[list[Bbox], list[_Offset | None]]:
    """Each label takes the nearest spot that is free, or else the least crowded.

    Gives their boxes in pixels, and for each that needs a line from its tip where that ends.
    """
    from matplotlib.path import Path
    from matplotlib.transforms import Bbox

    point = ax.figure.dpi / 72
    origin = ax.transData.transform((0, 0))
    tips = ax.transData.transform([label.xy for label in labels])
    lines = [Path([origin, tip]) for tip in tips]
    boxes: list[Bbox] = []
    leaders: list[_Offset | None] = []
    for label, tip in zip(labels, tips, strict=True):
        label.set_annotation_clip(False)  # or it has no extent while its tip is out of view
        half = np.divide(label.get_window_extent().size, 2) + point
        angles = np.arctan2(*(tip - origin)[::-1]) + _TURNS
        sides = np.column_stack([np.cos(angles), np.sin(angles)])
        tried = []
        for gap in _GAPS:
            for side in sides:
                anchor = tip + side * gap * point
                centre = anchor + np.clip(3 * side, -1, 1) * half
                box = Bbox([centre - half, centre + half])
                leader = Path([tip, anchor])
                covered = sum(line.intersects_bbox(box) for line in lines)
                covered += sum(leader.intersects_bbox(each) for each in boxes)
                tried.append((box.count_overlaps(boxes), covered, gap, box, anchor))
            if min(each[:2] for each in tried) == (0, 0):
                break
        _, _, gap, box, anchor = min(tried, key=lambda each: each[:2])
        boxes.append(box)
        lines.append(Path([tip, anchor]))
        label.xyann = tuple((box.get_points().mean(axis=0) - tip) / point)
        leaders.append(tuple((anchor - tip) / point) if gap > _GAPS[0] else None)
    return boxes, leaders
