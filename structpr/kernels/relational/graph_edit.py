"""The edit distance of labelled graphs: bounds by assignment, and a search between them.

A *mapping* gives each node of the first graph a node of the second, or none, and so decides the
fate of every edge. Setting node i on node j is priced by the nodes' substitution, by the edges to
nodes that are placed already, and by half the cheapest assignment of their other edges to each
other. The cheapest assignment of nodes under these prices is a lower bound (Riesen and Bunke's
bipartite method, with the halves of Blumenthal and Gamper), in cubic time. Its own true cost,
lowered by swaps, is an upper bound. The exact search places one node after another, depth first,
and leaves a branch once the lower bound reaches the best mapping so far.

Costs are held as *gains*: what keeping a pair saves against losing one and adding the other.
Parallel edges count as one, whose gain is that of the best assignment between the two bundles.
"""

from typing import NamedTuple

import numpy as np

from structpr.kernels.jit import Array, borrowing, helper, kernel

NONE = -1  # the image of a node that is missing
OPEN = -2  # the image of one that is not placed yet
# One step of a budget pays for this much of the work that `_relaxing` counts.
_WORK_A_STEP = 6000


class Graphs(NamedTuple):
    """Nodes and edges of many graphs are *parts*: a graph's nodes, and then its edges."""

    first_part: Array
    n_nodes: Array
    first_link: Array  # of each part, though only nodes have any
    links: Array  # (links, 3): the other node, the edge within the graph, and 1 if it leads here
    bundle: Array  # of each part: for the first edge between two nodes their number, or else 0
    code: Array
    group: Array
    missing: Array
    extra: Array
    substitute: Array  # by groups
    numbers: Array  # (parts, attributes), each times its cost; NaN where there is none
    has_parallel_edges: bool


class _Pair(NamedTuple):
    first: int  # part of the ideal graph
    second: int
    n: int
    m: int
    gain: Array  # (ideal nodes, observed nodes)
    edge_gain: Array
    joining: Array  # (2, m, m): the observed edge between two nodes in each direction, or -1
    image: Array
    owner: Array  # the reverse of `image`
    prices: Array  # flat room for the assignment of nodes
    edge_prices: Array
    integers: Array
    floats: Array


@borrowing
def _gain(graphs: Graphs, ideal: int, observed: int) -> float:
    cost = 0.0
    if graphs.code[ideal] != graphs.code[observed]:
        cost = graphs.substitute[graphs.group[ideal], graphs.group[observed]]
    for column in range(graphs.numbers.shape[1]):
        difference = abs(graphs.numbers[ideal, column] - graphs.numbers[observed, column])
        cost += difference if difference > 0 else 0.0
    return float(graphs.missing[ideal] + graphs.extra[observed] - cost)


@borrowing
def _assign(gains: Array, n: int, m: int, integers: Array, floats: Array) -> float:
    """The greatest sum of gains, none negative, with each of n rows and m columns used once.

    `integers[0, j + 1] - 1` is then the row of column j, or if n > m the reverse. These are
    shortest augmenting paths with potentials, in n²m steps at worst.
    """
    row_step, column_step = (m, 1) if n <= m else (1, m)
    n, m = min(n, m), max(n, m)
    for column in range(m + 1):
        integers[0, column] = 0
        floats[0, column] = floats[1, column] = 0.0
    for row in range(1, n + 1):
        integers[0, 0] = row
        last = 0
        for column in range(m + 1):
            floats[2, column] = np.inf
            integers[2, column] = 0
        while integers[0, last]:
            integers[2, last], held, step, nearest = 1, integers[0, last], np.inf, 0
            at = (held - 1) * row_step - column_step
            potential = floats[0, held]
            for column in range(1, m + 1):
                if not integers[2, column]:
                    slack = -gains[at + column * column_step] - potential - floats[1, column]
                    if slack < floats[2, column]:
                        floats[2, column] = slack
                        integers[1, column] = last
                    slack = floats[2, column]
                    if slack < step or (slack == step and integers[0, nearest]):
                        step = slack
                        nearest = column
            for column in range(m + 1):
                if integers[2, column]:
                    floats[0, integers[0, column]] += step
                    floats[1, column] -= step
                else:
                    floats[2, column] -= step
            last = nearest
        while last:
            integers[0, last] = integers[0, integers[1, last]]
            last = integers[1, last]
    total = 0.0
    for column in range(m):
        if integers[0, column + 1]:
            total += gains[(integers[0, column + 1] - 1) * row_step + column * column_step]
    return total


@borrowing
def _placed(graphs: Graphs, pair: _Pair, node: int, other: int) -> float:
    """The gain of setting a node on another, with its loop and its edges to placed nodes."""
    if other < 0:
        return 0.0
    total = pair.gain[node, other]
    links = graphs.links
    for link in range(
        graphs.first_link[pair.first + node], graphs.first_link[pair.first + node + 1]
    ):
        image = other if links[link, 0] == node else pair.image[links[link, 0]]
        if image >= 0 and pair.joining[links[link, 2], other, image] >= 0:
            total += pair.edge_gain[links[link, 1], pair.joining[links[link, 2], other, image]]
    return float(total)


@borrowing
def _open_edges(graphs: Graphs, pair: _Pair, node: int, other: int) -> float:
    """The most that two nodes' edges to open nodes can gain."""
    links = graphs.links
    first = graphs.first_link
    gains = pair.edge_prices
    n = at = 0
    for link in range(first[pair.first + node], first[pair.first + node + 1]):
        if pair.image[links[link, 0]] == OPEN and links[link, 0] != node:
            n += 1
            for rival in range(first[pair.second + other], first[pair.second + other + 1]):
                if pair.owner[links[rival, 0]] < 0 and links[rival, 0] != other:
                    alike = links[link, 2] == links[rival, 2]
                    gains[at] = pair.edge_gain[links[link, 1], links[rival, 1]] if alike else 0.0
                    at += 1
    m = at // max(n, 1)
    best = 0.0
    if n > 3 or m > 3:
        return _assign(gains, n, m, pair.integers, pair.floats)
    if n < 2 or m < 2:
        for index in range(at):
            best = max(best, gains[index])
        return best
    for x in range(3):
        for y in range(3):
            if x != y:
                z = 3 - x - y
                total = (gains[x] if x < m else 0.0) + (gains[m + y] if y < m else 0.0)
                best = max(best, total + (gains[2 * m + z] if z < m and n > 2 else 0.0))
    return best


@borrowing
def _relax(graphs: Graphs, pair: _Pair, rows: Array, columns: Array, advice: Array) -> float:
    """The most that the open nodes can gain. `advice` gets the images that promise it."""
    n = m = 0
    for node in range(pair.n):
        advice[node] = NONE if pair.image[node] == OPEN else pair.image[node]
        rows[n] = node
        n = n + (pair.image[node] == OPEN)
    for other in range(pair.m):
        columns[m] = other
        m = m + (pair.owner[other] < 0)
    for row in range(n):
        for column in range(m):
            gain = _placed(graphs, pair, rows[row], columns[column])
            gain += 0.5 * _open_edges(graphs, pair, rows[row], columns[column])
            pair.prices[row * m + column] = max(gain, 0.0)
    total = _assign(pair.prices, n, m, pair.integers, pair.floats)
    for index in range(max(n, m)):
        held = pair.integers[0, index + 1] - 1
        row, column = (held, index) if n <= m else (index, held)
        if held >= 0 and pair.prices[row * m + column] > 0:
            advice[rows[row]] = columns[column]
    return total


@borrowing
def _relaxing(pair: _Pair, placed: int) -> float:
    """About how many entries `_relax` goes over once so many nodes are placed, in steps."""
    rows, columns = pair.n - placed, max(1, pair.m - placed)
    edges, others = pair.edge_gain.shape
    degree = 2 * edges / max(1, pair.n)
    other_degree = 2 * others / max(1, pair.m)
    # A pair of nodes scans its edges, and assigns those that lead to open nodes.
    own = degree * rows / max(1, pair.n)
    rivals = other_degree * columns / max(1, pair.m)
    each = 4 + degree + own * other_degree + own * rivals * min(own, rivals) + min(rows, columns)
    return float((rows * columns * each + 4 * (pair.n + pair.m + edges)) / _WORK_A_STEP)


@borrowing
def _put(pair: _Pair, node: int, other: int) -> None:
    if pair.image[node] >= 0:
        pair.owner[pair.image[node]] = NONE
    pair.image[node] = other
    if other >= 0:
        pair.owner[other] = node


@borrowing
def _exchange(graphs: Graphs, pair: _Pair, node: int, other: int, rival: int, second: int) -> float:
    """Set one or two nodes, which are taken off, on others; return what that gains."""
    total = 0.0
    for index in range(1 + (rival >= 0)):
        placed, image = (rival, second) if index else (node, other)
        total += _placed(graphs, pair, placed, image)
        _put(pair, placed, image)
    return total


@borrowing
def _improve(graphs: Graphs, pair: _Pair, advice: Array, most: float, slack: float) -> float:
    """Follow the advice, swap images while that gains anything, and return the whole gain."""
    total = 0.0
    for node in range(pair.n):
        total += _exchange(graphs, pair, node, advice[node], NONE, NONE)
    node = settled = 0
    while settled < pair.n and total < most - slack:
        settled += 1
        for other in range(NONE, pair.m):
            own = pair.image[node]
            rival = pair.owner[other] if other >= 0 else NONE
            if other == own:
                continue
            change = 0.0
            for attempt in range(2):  # the swap, and then what was there before
                _put(pair, node, NONE)
                if rival >= 0:
                    _put(pair, rival, NONE)
                here, there = (own, other) if attempt else (other, own)
                change = _exchange(graphs, pair, node, here, rival, there) - change
            if change < -slack:
                _put(pair, node, NONE)
                if rival >= 0:
                    _put(pair, rival, own)
                _put(pair, node, other)
                total = total - change
                settled = 0
        node = (node + 1) % pair.n
    for node in range(pair.n):
        advice[node] = pair.image[node]
        _put(pair, node, OPEN)
    return total


@kernel
def graph_bounds(
    graphs: Graphs, ideal: int, observed: Array, budget: int, enough: float, images: Array
) -> Array:
    """(observed, 2): a lower bound and the cost of the mapping that is left in a row of `images`.

    With a `budget` of search steps the two meet, unless it runs out or the lower passes `enough`.
    """
    first = graphs.first_part[ideal]
    n = graphs.n_nodes[ideal]
    bounds = np.empty((len(observed), 2))
    edges = graphs.first_part[ideal + 1] - first - n
    for index in range(len(observed)):
        second = graphs.first_part[observed[index]]
        m = graphs.n_nodes[observed[index]]
        others = graphs.first_part[observed[index] + 1] - second - m
        size = 2 * max(n, m) + 2
        pair = _Pair(
            first,
            second,
            n,
            m,
            np.empty((n, m)),
            np.empty((edges, others)),
            np.empty((2, m, m), np.int64),
            np.empty(n, np.int64),
            np.empty(m, np.int64),
            np.empty(n * m),
            np.empty(4 * n * m),
            np.empty((3, size), np.int64),
            np.empty((3, size)),
        )
        worst = _prepare(graphs, pair)
        if graphs.has_parallel_edges:
            _join_bundles(graphs, pair)
        room = np.empty((6, size), np.int64)
        gains = np.empty(size)
        most, best = _search(graphs, pair, worst - enough, budget, images[index], room, gains)
        bounds[index, 0] = worst - most
        bounds[index, 1] = worst - best
    return bounds


@borrowing
def _prepare(graphs: Graphs, pair: _Pair) -> float:
    """Fill the tables of a pair, and return the cost of keeping nothing."""
    worst = 0.0
    edges, others = pair.edge_gain.shape
    for node in range(pair.n):
        pair.image[node] = OPEN
        for other in range(pair.m):
            pair.gain[node, other] = _gain(graphs, pair.first + node, pair.second + other)
    for edge in range(edges):
        for other in range(others):
            gain = _gain(graphs, pair.first + pair.n + edge, pair.second + pair.m + other)
            pair.edge_gain[edge, other] = max(gain, 0.0)
    for other in range(pair.m):
        pair.owner[other], at = NONE, pair.second + other
        for node in range(pair.m):
            pair.joining[0, other, node] = pair.joining[1, other, node] = -1
        for link in range(graphs.first_link[at], graphs.first_link[at + 1]):
            pair.joining[graphs.links[link, 2], other, graphs.links[link, 0]] = graphs.links[
                link, 1
            ]
    for part in range(pair.n + edges):
        worst += graphs.missing[pair.first + part]
    for part in range(pair.m + others):
        worst += graphs.extra[pair.second + part]
    return worst


@helper
def _join_bundles(graphs: Graphs, pair: _Pair) -> None:
    """Give the first edges of any two bundles, which alone have links, the gain of the whole."""
    edges, others = pair.edge_gain.shape
    room = max(edges, others) + 1
    gains = np.empty(edges * others)
    integers = np.empty((3, room), np.int64)
    floats = np.empty((3, room))
    for edge in range(edges):
        n = graphs.bundle[pair.first + pair.n + edge]
        for other in range(others):
            m = graphs.bundle[pair.second + pair.m + other]
            if n * m > 1:
                for at in range(n * m):
                    gains[at] = pair.edge_gain[edge + at // m, other + at % m]
                pair.edge_gain[edge, other] = _assign(gains, n, m, integers, floats)


@borrowing
def _search(
    graphs: Graphs, pair: _Pair, needed: float, budget: int, found: Array, room: Array, gains: Array
) -> tuple[float, float]:
    """The most that a mapping can gain, and what the one in `found` gains."""
    advice = room[2]
    order = room[3]
    tried = room[4]
    start = room[5]
    most = best = slack = gains[0] = 0.0
    depth = 0
    steps = 0.0
    while True:
        promise = gains[depth] + _relax(graphs, pair, room[0], room[1], advice)
        if not steps:
            most = promise
            slack = promise * 1e-14
            best = _improve(graphs, pair, advice, most, slack)
        if not steps or (depth == pair.n and promise > best):
            best = promise if steps else best
            for node in range(pair.n):
                found[node] = advice[node]
        if steps >= budget:
            return (best if most <= best + slack else most), best
        steps += max(1.0, _relaxing(pair, depth))
        if depth < pair.n and promise > best + slack and promise >= needed - slack:
            order[depth] = _most_bound(graphs, pair)
            tried[depth] = 0
            start[depth] = advice[order[depth]]
            depth = depth + 1
        while depth:  # on to the next free image, or else back up
            node = order[depth - 1]
            other = (start[depth - 1] + 1 + tried[depth - 1]) % (pair.m + 1) - 1
            _put(pair, node, OPEN)
            tried[depth - 1] += 1
            if tried[depth - 1] > pair.m + 1:
                depth -= 1
            elif other < 0 or pair.owner[other] < 0:
                gains[depth] = gains[depth - 1] + _exchange(graphs, pair, node, other, NONE, NONE)
                break
        if not depth:
            return max(best, min(most, needed - slack)), best


@borrowing
def _most_bound(graphs: Graphs, pair: _Pair) -> int:
    """The open node with the most edges to placed ones, and then with the most edges."""
    chosen = 0
    most = -1
    for node in range(pair.n):
        first, stop = graphs.first_link[pair.first + node], graphs.first_link[pair.first + node + 1]
        ties = stop - first
        for link in range(first, stop):
            ties += 2 * pair.n * (pair.image[graphs.links[link, 0]] != OPEN)
        if pair.image[node] == OPEN and ties > most:
            chosen = node
            most = ties
    return chosen
