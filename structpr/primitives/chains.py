"""Freeman chain codes: 0 is east, 2 north, 4 west and 6 south, with the diagonals between."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from structpr.core.alphabet import String
from structpr.core.arrays import Array, Floats
from structpr.core.costs import Costs
from structpr.core.errors import InputError
from structpr.core.limits import check_limit
from structpr.engines.etalons.edit_distance import cdist
from structpr.primitives.base import Cut, Encoder, numbers, spelt

_STEPS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))
_CODES = np.array([[5, 4, 3], [6, -1, 2], [7, 0, 1]])  # by (dx + 1, dy + 1)


def trace_contour(image: Any) -> Array:
    """The outline of the largest object of a binary image, as (x, y) points with y upward.

    It runs clockwise from the leftmost pixel of the object's top row, and ends there again.
    Pixels that touch at a corner are connected. A blank image has no points.

    >>> trace_contour([[1, 1], [0, 1]]).tolist()
    [[0, 1], [1, 1], [1, 0], [0, 1]]
    """
    from scipy.ndimage import label

    objects, count = label(np.asarray(image, bool), np.ones((3, 3)))
    if not count:
        return np.zeros((0, 2), int)
    height = objects.shape[0]
    width = objects.shape[1] + 2
    inside = np.zeros((height + 2, width), bool)
    inside[1:-1, 1:-1] = objects == np.bincount(objects.ravel())[1:].argmax() + 1
    cells = inside.tobytes()
    moves = [dx - dy * width for dx, dy in _STEPS]
    path = [int(inside.argmax())]
    heading = 0
    while True:
        # Keep the background on the left: try the sharpest left turn first.
        turns = ((heading + 2 - turn) % 8 for turn in range(8))
        heading = next((way for way in turns if cells[path[-1] + moves[way]]), -1)
        if heading < 0 or (len(path) > 1 and [path[-1], path[-1] + moves[heading]] == path[:2]):
            break
        path.append(path[-1] + moves[heading])
    rows, columns = np.divmod(path, width)
    return np.column_stack([columns - 1, height - rows])


@dataclass(eq=False, repr=False)
class ChainCode(Encoder):
    """The steps round the largest object of an image, or along a contour.

    contour : the samples are (x, y) points, y upward, joined by straight lines on the unit grid.
        A contour is closed only if it ends on its first point.
    width : of an image that comes as one flat row; by default it is square.
    threshold : pixels above it are the object. By default, midway through the training images.
    differences : give the turn to the left before each step, in eighths, which rotating by a
        right angle does not change. The first step of an open contour has no turn, and is 0.

    The samples of `describe` are the contour's points. Its attributes are `x` and `y` of the first
    point, `dx` and `dy` to the last, `length` along the way and `duration` in points.

    >>> ChainCode().fit_transform([[[1, 1, 1], [1, 1, 1], [0, 0, 0]]])
    ['006442']
    """

    kind = "chain"

    contour: bool = False
    width: int | None = None
    threshold: float | None = None
    differences: bool = False

    @property
    def alphabet(self) -> list[str]:
        return list("01234567")

    def _fit(self, samples: list[Floats]) -> dict[str, Any]:
        samples = self._each(samples, self._raw)
        if self.threshold is not None:
            return {}
        if self.contour or not samples:
            return {"threshold": 0.0}
        low = min(each.min() for each in samples)
        high = max(each.max() for each in samples)
        return {"threshold": float(low + high) / 2 if low < high else 0.0}

    def _raw(self, raw: Any) -> Floats:
        values = numbers(raw)
        if self.contour:
            if values.shape[1:] != (2,) and (values.ndim != 1 or values.size % 2):
                raise InputError("a contour must be (x, y) points, or x and y in turn")
            return values.reshape(-1, 2)
        if values.ndim == 1:
            width = math.isqrt(values.size) if self.width is None else self._checked("width")
            if values.size % width or (self.width is None and width**2 != values.size):
                shape = "a square" if self.width is None else f"rows of {width}"
                raise InputError(f"{values.size} pixels do not make {shape}; set `width`")
            return values.reshape(-1, width)
        if values.ndim != 2:
            raise InputError("an image must have rows of single numbers; for one write [image]")
        return values

    def _samples(self, raw: Any) -> Floats:
        values = self._raw(raw)
        if not self.contour:
            return trace_contour(values > self.settings_["threshold"]).astype(float)
        corners = np.floor(values + 0.5)
        steps = np.abs(np.diff(corners, axis=0)).max(axis=1, initial=0)
        check_limit("expansion", steps.sum(), "the length of a contour")
        corners = corners[np.append(True, steps > 0)]
        along = np.append(0, steps[steps > 0].cumsum())
        lines = [np.interp(np.arange(along[-1] + 1), along, axis) for axis in corners.T]
        return np.asarray(np.floor(np.column_stack(lines) + 0.5))

    def _cut(self, samples: Floats) -> Cut:
        dx, dy = np.diff(samples, axis=0).astype(int).T
        codes = _CODES[dx + 1, dy + 1]
        starts = np.arange(len(dx))
        if self.settings_["differences"] and len(codes):
            closed = (samples[0] == samples[-1]).all()
            codes = np.diff(codes, prepend=codes[-1 if closed else 0]) % 8
        return spelt(codes, "01234567"), starts, starts + 2

    def _measure(self, samples: Floats, starts: Array, stops: Array) -> dict[str, Floats]:
        x, y = samples[starts].T
        dx, dy = (samples[stops - 1] - samples[starts]).T
        along = np.append(0, np.hypot(*np.diff(samples, axis=0).T).cumsum())
        sizes = {"duration": (stops - starts).astype(float)}
        sizes["length"] = along[stops - 1] - along[starts]
        return sizes | {"x": x, "y": y, "dx": dx, "dy": dy}


def cyclic_distance(ideal: String, observed: String, costs: Costs | None = None) -> float:
    """The least `structpr.distance` over all starting points of two closed contours.

    >>> cyclic_distance("006442", "442006"), cyclic_distance("006442", "44206")
    (0.0, 1.0)
    """
    # A cyclic alignment can be cut where the ideal string begins, unless a long edit lies there.
    blocks = (
        _turns(ideal) if costs and costs.for_strings([ideal], [observed]).long_edit else [[ideal]]
    )
    return min(float(cdist(x, y, costs).min()) for x in blocks for y in _turns(observed))


def _turns(contour: String) -> Iterator[list[String]]:
    """The contour from each of its starting points, some at a time."""
    symbols: Any = contour if isinstance(contour, str) else list(contour)
    count = max(1, len(symbols))
    for first in range(0, count, 1024):
        yield [symbols[at:] + symbols[:at] for at in range(first, min(count, first + 1024))]
