"""The edit distance of ordered trees in cubic time, by Demaine, Mozes, Rossman and Weimann's rule.

Each tree is cut into *heavy paths*, which always go on to the largest child. Of two subtrees at the
tops of such paths, the larger is built up along its path, and set against every forest of the
smaller. Forest (c, d) holds the nodes that are among the first c in postorder and among the first
d in the postorder of the mirror image. Nodes that are added on one side leave the other count as
it is, so its values lie in lanes. With x and y the last nodes on that side,

    row[x][y] = min(row[x - 1][y] + price(x),   row[x][y - 1] + price(y),
                    row[before x's subtree][before y's subtree] + kept[x, y]),

where kept[x, y] is the cost of substituting one for the other plus the distance of their children.
A pair of subtrees of n >= m nodes takes n m² cells, and two tables of m² hold the rows' ends.
"""

from typing import NamedTuple

import numpy as np

from structpr.kernels.jit import Array, borrowing, kernel, unsigned
from structpr.kernels.lanes import Ring, load, splat, store, where_less

LANES = 8
RING = Ring("min_plus", np.dtype(np.float64), LANES)

NODE = np.dtype(
    [
        ("size", "i8"),  # of its subtree
        ("mirrored", "i8"),  # its number on the other side
        ("offset", "i8"),  # those of two nodes add up to their place in `kept`
        ("price", "f8"),  # as a missing node, or in the second tree as an extra one
    ]
)
# Nodes that are added to a forest from one side. If the stage `closes`, the last is their parent.
STAGE = np.dtype([("side", "i8"), ("first", "i8"), ("stop", "i8"), ("closes", "i8")])
# `above` is the size under the top of the path from which this one hangs.
PATH = np.dtype([("top", "i8"), ("size", "i8"), ("above", "i8"), ("stage", "i8"), ("end", "i8")])


class Decomposition(NamedTuple):
    """Two trees, with their nodes numbered on from the first to the second."""

    nodes: Array  # (2, nodes): in postorder, and in that of the mirror image
    stages: Array  # those of each path lead from its leaf to its top
    ideal_paths: Array  # each comes after those that hang from it
    observed_paths: Array


@borrowing
def _add_node(
    ring: Ring,
    node: Array,
    others: Array,
    counts: Array,
    kept: Array,
    cells: Array,
    rows: tuple[int, int, int],
) -> None:
    """Fill a row from the one above it and the one before the node's subtree."""
    row, above, before = rows
    offset = node["offset"]
    price = splat(ring, node["price"])
    left = load(ring, cells, above) + price
    store(ring, cells, row, left)
    for index in range(len(others)):
        other = others[unsigned(index)]
        column = (index + 1) * LANES
        up = load(ring, cells, above + column) + price
        best = load(ring, cells, before + column - other["size"] * LANES)
        best = best + splat(ring, kept[unsigned(offset + other["offset"])])
        best = where_less(up, best, up, best)
        longer = left + splat(ring, other["price"])
        best = where_less(longer, best, longer, best)
        left = where_less(splat(ring, other["mirrored"]), counts, best, left)
        store(ring, cells, row + column, left)


@borrowing
def _climb(
    ring: Ring, trees: Decomposition, path: Array, against: Array, kept: Array, cells: Array
) -> float:
    """Complete `kept` for a path and the subtree at the top of another; return their distance.

    `cells` holds the numbers of the lanes, two tables in blocks of lanes, and the rows of a block.
    """
    nodes = trees.nodes
    size = against["size"]
    n_blocks = size // LANES + 1
    length = n_blocks * LANES * LANES  # of a row
    old = LANES
    new = old + n_blocks * length
    empty = new + n_blocks * length  # the row of the empty forest
    row = empty
    for number in range(path["stage"], path["end"]):
        stage = trees.stages[number]
        side = stage["side"]
        first = against["top"] + 1 - size
        first_mirrored = nodes[0, against["top"]]["mirrored"] + 1 - size
        if side:
            first, first_mirrored = first_mirrored, first
        others = nodes[side][first : first + size]
        for block in range(n_blocks):
            counts = load(ring, cells, 0) + splat(ring, first_mirrored + block * LANES)
            total = splat(ring, 0.0)
            store(ring, cells, empty, total)
            for index in range(size):
                other = others[unsigned(index)]
                more = total + splat(ring, other["price"])
                total = where_less(splat(ring, other["mirrored"]), counts, more, total)
                store(ring, cells, empty + (index + 1) * LANES, total)
            given = empty if number == path["stage"] else old + block * length
            row = given
            for added in range(stage["stop"] - stage["first"]):
                node = nodes[side, stage["first"] + added]
                above = row
                row = empty + (added + 1) * length
                before = row - node["size"] * length if node["size"] <= added else given
                if stage["closes"] and stage["first"] + added + 1 == stage["stop"]:
                    before = empty
                    for lane in range(min(LANES, size - block * LANES)):
                        other = nodes[1 - side, first_mirrored + block * LANES + lane]
                        children = cells[above + (other["mirrored"] - first) * LANES + lane]
                        kept[node["offset"] + other["offset"]] += children
                _add_node(ring, node, others, counts, kept, cells, (row, above, before))
            if number + 1 == path["end"]:
                continue
            if trees.stages[number + 1]["side"] == side:
                for column in range(0, length, LANES):
                    store(
                        ring, cells, new + block * length + column, load(ring, cells, row + column)
                    )
                continue
            for tile in range(n_blocks):
                source = row + tile * LANES * LANES
                target = new + tile * length + block * LANES * LANES
                for lane in range(LANES):
                    for column in range(LANES):
                        value = cells[unsigned(source + column * LANES + lane)]
                        cells[unsigned(target + lane * LANES + column)] = value
        old, new = new, old
    return float(cells[row + size * LANES + size % LANES])


@kernel
def heavy_distance(ring: Ring, trees: Decomposition, kept: Array, cells: Array) -> float:
    """The distance of two trees. The flat `kept` is given with the costs of substitution alone."""
    for lane in range(LANES):
        cells[lane] = lane
    distance = 0.0
    for ideal in trees.ideal_paths:
        for observed in trees.observed_paths:
            # Only these pairs are reached by always stepping down in the larger subtree.
            if ideal["above"] >= observed["size"] and observed["above"] > ideal["size"]:
                path, against = ideal, observed
                if ideal["size"] < observed["size"]:
                    path, against = observed, ideal
                distance = _climb(ring, trees, path, against, kept, cells)
    return distance
