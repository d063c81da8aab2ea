"""Two trees cut into heavy paths, for shapes that are slow from the left and from the right."""

from functools import cached_property
from typing import Any

import numpy as np

from structpr.core.arrays import Array, Floats

# The time of a cell of this kernel, in pairs of forests of Zhang and Shasha's.
CELL_PRICE = 0.45
_ALIGNMENT = 64


class HeavyPair:
    """The ideal and the observed tree of these numbers among the kernels' `Trees`."""

    def __init__(self, trees: Any, prices: Any, ideal: int, observed: int) -> None:
        from structpr.kernels.relational.heavy_paths import NODE, PATH, STAGE, Decomposition

        self.prices = prices
        spans = [slice(*trees.offsets[tree : tree + 2]) for tree in (ideal, observed)]
        self.codes = [trees.code[0, span] for span in spans]
        rows, columns = map(len, self.codes)
        nodes = np.empty((2, rows + columns), NODE)
        stages: list[tuple[int, int, int, bool]] = []
        paths = []
        terms = (0, columns + 1, prices.missing), (rows, 1, prices.extra)
        for span, (first, stride, price) in zip(spans, terms, strict=True):
            origin = trees.origin[:, span]
            size = origin.shape[1]
            own = nodes[:, first : first + size]
            mirrored = np.take_along_axis(np.argsort(origin)[::-1], origin, axis=1)
            own["size"] = np.arange(1, size + 1) - trees.leftmost[:, span]
            own["mirrored"] = mirrored + first
            own["offset"] = np.array([np.arange(size), mirrored[1]]) * stride
            own["price"] = price[trees.code[:, span]]
            paths.append(np.array(_paths(nodes[0], first + size - 1, stages), PATH))
        self.parts = Decomposition(nodes, np.array(stages, STAGE), *paths)

    @cached_property
    def steps(self) -> float:
        """The work, counted as the limit `tree_steps` is."""
        from structpr.kernels.relational.heavy_paths import LANES

        (ideal, first), (observed, second) = (
            np.unique(paths[["size", "above"]], return_counts=True) for paths in self.parts[2:]
        )
        ideal = ideal[:, None]
        met = (ideal["above"] >= observed["size"]) & (observed["above"] > ideal["size"])
        larger = np.maximum(ideal["size"], observed["size"]).astype(float)
        smaller = np.minimum(ideal["size"], observed["size"])
        cells = np.where(met, larger * (smaller + LANES) ** 2, 0)
        return CELL_PRICE * float(first @ cells @ second)

    @property
    def _n_cells(self) -> int:
        from structpr.kernels.relational.heavy_paths import LANES

        side = min(map(len, self.codes)) + LANES
        rows = int((self.parts.stages["stop"] - self.parts.stages["first"]).max()) + 1
        return LANES + side * (2 * side + rows * LANES)

    @property
    def n_bytes(self) -> int:
        """Those of its tables, and of the one that finding a mapping adds."""
        rows, columns = map(len, self.codes)
        return 8 * (self._n_cells + 2 * rows * columns)

    def solve(self) -> tuple[float, Floats]:
        """The distance in units, and the table of subtrees from which a mapping can be traced."""
        from structpr.kernels.relational.heavy_paths import RING, heavy_distance

        ideal, observed = self.codes
        observed = np.append(observed, 0)  # The tracing wants one column more.
        group = self.prices.group
        kept = self.prices.substitute[np.ix_(group[ideal], group[observed])]
        kept[ideal[:, None] == observed] = 0
        room = np.zeros(self._n_cells + _ALIGNMENT)
        cells = room[-room.ctypes.data % _ALIGNMENT // room.itemsize :]
        return heavy_distance(RING, self.parts, kept.ravel(), cells), kept


def _paths(
    nodes: Array, root: int, stages: list[tuple[int, int, int, bool]]
) -> list[tuple[int, int, int, int, int]]:
    """The heavy paths under a root, as the kernel's records. Their stages are appended."""
    sizes = nodes["size"].tolist()
    mirrored = nodes["mirrored"].tolist()
    paths = []
    tops = [(root, len(nodes))]
    for top, above in tops:  # The list grows while it is read.
        path = [top]
        while sizes[path[-1]] > 1:
            children = [path[-1] - 1]
            while children[-1] - sizes[children[-1]] > path[-1] - sizes[path[-1]]:
                children.append(children[-1] - sizes[children[-1]])
            path.append(max(children, key=sizes.__getitem__))
            tops += ((child, sizes[top]) for child in children if child != path[-1])
        first = len(stages)
        child = path.pop()
        side = 0
        stages.append((side, child, child + 1, True))
        for parent in reversed(path):
            siblings = (child + 1, parent), (mirrored[child] + 1, mirrored[parent])
            # A change of side transposes a table, so the side of the last stage goes first.
            sides = [each for each in (side, 1 - side) if range(*siblings[each])] or [side]
            for side in sides:
                closes = side == sides[-1]
                stages.append((side, siblings[side][0], siblings[side][1] + closes, closes))
            child = parent
        paths.append((top, sizes[top], above, first, len(stages)))
    return paths[::-1]
