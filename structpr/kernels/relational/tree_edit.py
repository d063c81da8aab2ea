"""The edit distance of ordered trees, by Zhang and Shasha's recurrence.

With nodes in postorder and l(i) the leftmost leaf under i, the distance of two forests that end
at i and j is the least of

    forest[i - 1, j] + missing(i),   forest[i, j - 1] + extra(j),
    forest[l(i) - 1, l(j) - 1] + tree[i, j],

where tree[i, j] is that of the two subtrees, found as forest[i - 1, j - 1] + substitute(i, j) when
the forests are these subtrees. Each *keyroot*, a node that is no first child, begins a family of
forests. The tables of many keyroots of the second tree lie side by side, so that rows are long.
A pair is mirrored if that gives fewer forests. Time is the product of the two numbers of forests,
and memory two tables of nodes × nodes. `heavy_paths.py` is for shapes with many forests both ways.
"""

from typing import NamedTuple

import numpy as np

from structpr.kernels.jit import Array, borrowing, helper, kernel

# Tables lie side by side up to this many columns, which keeps the rows in use within the cache.
_COLUMNS = 1024


class Trees(NamedTuple):
    """Nodes of many trees. Row 0 has each tree in postorder, and row 1 its mirror image."""

    offsets: Array
    origin: Array  # (2, nodes): the node's number in its tree's preorder
    code: Array  # (2, nodes)
    leftmost: Array  # (2, nodes), within the tree
    keyroot: Array  # (2, nodes)
    forests: Array  # (2, trees)


class Prices(NamedTuple):
    """By the code of a label. Equal codes cost nothing to substitute."""

    missing: Array
    extra: Array
    group: Array
    substitute: Array  # by the groups of the ideal and the observed label


@kernel
def arrange(codes: Array, depths: Array, offsets: Array) -> tuple[Array, ...]:
    """The fields of `Trees`, from the codes and depths in preorder."""
    origin = np.empty((2, len(codes)), np.int64)
    code = np.empty((2, len(codes)), np.int64)
    leftmost = np.empty((2, len(codes)), np.int64)
    keyroot = np.empty((2, len(codes)), np.int64)
    forests = np.empty((2, len(offsets) - 1), np.int64)
    ends = np.empty(len(codes), np.int64)
    for tree in range(len(offsets) - 1):
        first, stop = offsets[tree], offsets[tree + 1]
        forests[0, tree] = forests[1, tree] = 0
        for node in range(stop - 1, first - 1, -1):
            end = node + 1
            while end < stop and depths[end] > depths[node]:
                end = ends[end]
            ends[node] = end
            for side in range(2):
                if side:
                    at = first + stop - 1 - node
                    key = end < stop and depths[end] == depths[node]
                else:
                    at = end - 1 - depths[node]
                    key = node > first and depths[node - 1] >= depths[node]
                key = key or node == first
                origin[side, at] = node - first
                code[side, at] = codes[node]
                keyroot[side, at] = key
                leftmost[side, at] = at - first - (end - node) + 1
                forests[side, tree] += key * (end - node)
    return offsets, origin, code, leftmost, keyroot, forests


@borrowing
def _substitute(prices: Prices, ideal: int, observed: int) -> float:
    cost: float = prices.substitute[prices.group[ideal], prices.group[observed]]
    return 0.0 if ideal == observed else cost


@borrowing
def _lay(
    codes: Array, leftmost: Array, root: int, prices: Prices, at: int, links: Array, sums: Array
) -> int:
    """Add the columns of a subtree of the second tree from `at` on, and return where they end.

    `links` has each column's node and the column before that node's subtree. `sums` has the cost
    of its node as an extra one, and the table's first row. The empty forest comes first.
    """
    first = leftmost[root]
    links[0, at] = len(codes)
    links[1, at] = at
    links[2, at] = 0
    sums[0, at] = np.inf
    sums[1, at] = 0
    for node in range(first, root + 1):
        column = at + 1 + node - first
        links[0, column] = node
        links[1, column] = at + leftmost[node] - first
        links[2, column] = leftmost[node] == first
        sums[0, column] = prices.extra[codes[node]]
        sums[1, column] = sums[1, column - 1] + sums[0, column]
    return int(at + 2 + root - first)


@borrowing
def _fill(
    codes: Array,
    leftmost: Array,
    root: int,
    others: Array,
    prices: Prices,
    width: int,
    links: Array,
    sums: Array,
    forest: Array,
    tree: Array,
) -> None:
    """The forests under a node of the first tree against the columns that are laid."""
    first = leftmost[root]
    nodes = links[0]
    backs = links[1]
    whole = links[2]
    extra = sums[0]
    for column in range(width):
        forest[column] = sums[1, column]
    for node in range(first, root + 1):
        above = forest[(node - first) * width :]
        row = forest[(node - first + 1) * width :]
        before = forest[(leftmost[node] - first) * width :]
        subtrees = tree[node]
        missing = prices.missing[codes[node]]
        left = 0.0
        diagonal = 0.0
        if leftmost[node] == first:
            for column in range(np.uintp(width)):
                other = nodes[column]
                up = above[column]
                if whole[column]:
                    best = diagonal + _substitute(prices, codes[node], others[other])
                    left = _least(_least(best, up + missing), left + extra[column])
                    subtrees[other] = left
                else:
                    best = before[backs[column]] + subtrees[other]
                    left = _least(_least(best, up + missing), left + extra[column])
                row[column] = left
                diagonal = up
        else:
            for column in range(np.uintp(width)):
                best = before[backs[column]] + subtrees[nodes[column]]
                left = _least(_least(best, above[column] + missing), left + extra[column])
                row[column] = left


@borrowing
def _least(first: float, second: float) -> float:
    return first if first < second else second


@kernel
def tree_distances(
    trees: Trees, prices: Prices, ideals: Array, observed: Array, distances: Array
) -> Array:
    """Set the distance of each pair of trees, given by their numbers.

    The last pair's table of subtrees is returned, in the order of that pair's `side_of`.
    """
    rows = columns = 0
    for pair in range(len(ideals)):
        rows = max(rows, trees.offsets[ideals[pair] + 1] - trees.offsets[ideals[pair]])
        columns = max(columns, trees.offsets[observed[pair] + 1] - trees.offsets[observed[pair]])
    room = max(columns + 1, min(_COLUMNS, 8 * columns))
    links = np.empty((3, room), np.uint32)
    sums = np.empty((2, room))
    forest = np.empty((rows + 1) * room)
    tree = np.empty((rows, columns + 1))
    for pair in range(len(ideals)):
        a = ideals[pair]
        b = observed[pair]
        side = side_of(trees, a, b)
        codes, leftmost, keyroot, _ = _nodes(trees, side, a)
        others, other_leftmost, other_keyroot, _ = _nodes(trees, side, b)
        for node in range(len(codes)):
            tree[node, len(others)] = np.inf
        other = 0
        while other < len(others):
            width = 0
            while other < len(others) and width + other - other_leftmost[other] + 2 <= room:
                if other_keyroot[other]:
                    width = _lay(others, other_leftmost, other, prices, width, links, sums)
                other += 1
            for root in range(len(codes)):
                if keyroot[root]:
                    _fill(codes, leftmost, root, others, prices, width, links, sums, forest, tree)
        distances[pair] = tree[len(codes) - 1, len(others) - 1]
    return tree


@kernel
def trace_mapping(
    trees: Trees, prices: Prices, side: int, a: int, b: int, tree: Array, images: Array
) -> None:
    """Give each ideal node that is kept the observed node that it becomes, both by preorder.

    The distance must be finite. An entry of `tree` may also be the cost of keeping both roots.
    """
    codes, leftmost, _, origin = _nodes(trees, side, a)
    others, other_leftmost, _, other_origin = _nodes(trees, side, b)
    links = np.empty((3, len(others) + 1), np.uint32)
    sums = np.empty((2, len(others) + 1))
    forest = np.empty((len(codes) + 1) * (len(others) + 1))
    for node in range(len(codes)):
        tree[node, len(others)] = np.inf
    pending = np.empty((len(codes), 2), np.int64)
    waiting = 1
    pending[0, 0] = len(codes) - 1
    pending[0, 1] = len(others) - 1
    while waiting:
        waiting -= 1
        node = pending[waiting, 0]
        other = pending[waiting, 1]
        first = leftmost[node]
        other_first = other_leftmost[other]
        width = _lay(others, other_leftmost, other, prices, 0, links, sums)
        _fill(codes, leftmost, node, others, prices, width, links, sums, forest, tree)
        while node >= first and other >= other_first:
            at = (node - first + 1) * width + other - other_first + 1
            row, column = leftmost[node] - first, other_leftmost[other] - other_first
            if row + column == 0:
                cost = _substitute(prices, codes[node], others[other])
                if forest[at] == forest[at - width - 1] + cost:
                    images[origin[node]] = other_origin[other]
                    node = node - 1
                    other = other - 1
                    continue
            elif forest[at] == forest[row * width + column] + tree[node, other]:
                pending[waiting, 0] = node
                pending[waiting, 1] = other
                node = leftmost[node] - 1
                other = other_leftmost[other] - 1
                waiting = waiting + 1
                continue
            if forest[at] == forest[at - width] + prices.missing[codes[node]]:
                node -= 1
            else:
                other -= 1


@borrowing
def side_of(trees: Trees, a: int, b: int) -> int:
    """1 if two trees have fewer pairs of forests when they are mirrored, and otherwise 0."""
    work = trees.forests
    return int(float(work[1, a]) * work[1, b] < float(work[0, a]) * work[0, b])


@helper
def _nodes(trees: Trees, side: int, tree: int) -> tuple[Array, Array, Array, Array]:
    first, stop = trees.offsets[tree], trees.offsets[tree + 1]
    return (
        trees.code[side][first:stop],
        trees.leftmost[side][first:stop],
        trees.keyroot[side][first:stop],
        trees.origin[side][first:stop],
    )
