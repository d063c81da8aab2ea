"""The match that a backtracking parser would find first, for each start and each cost.

A cell lists the ways from a node at a position to the end of its rule: each length once, with its
least weight, in the order in which its cheapest path would be found. For the moves in their order,

    cell[node, p] = [(k + l, v + w) for (k, v) of the move, for (l, w) in cell[target, p + k]]

where a move offers one pair (k, v), or for a call the cell of the rule. A position is repeated
until nothing changes, for left recursion. It takes O(moves × window²) at worst.
"""

from typing import NamedTuple

import numpy as np

from structpr.kernels.jit import Array, helper, kernel

# The kinds of move. Their argument is: none, a channel's row, a label, a node, an anchor.
GO, READ, MISS, CALL, TEST = range(5)
END = 0  # the node without moves, at which a match or a call ends


class Graph(NamedTuple):
    first_move: Array
    moves: Array  # rows of kind, argument, target, and a call's target if it has read nothing
    order: Array  # the nodes, each after those that it reaches without reading, but for cycles
    start: int
    reading: Array  # weights by row and atom
    missing: Array  # weights by label
    per_unit: int  # a weight divided by this is a cost
    bound: int


@helper
def _cell(
    graph: Graph, cells: list[Array], node: int, position: int, atom: int, room: int
) -> Array:
    """Rows of length and weight, for lengths up to `room`."""
    n_nodes = len(graph.order)
    weights = np.full(room + 1, graph.bound)
    turns = np.zeros(room + 1, np.int64)
    turn = 0
    single = np.empty((1, 2), np.int64)
    for move in range(graph.first_move[node], graph.first_move[node + 1]):
        kind, argument, target, if_empty = graph.moves[move]
        single[0] = 0
        if kind == READ:
            single[0, 0] = 1
            single[0, 1] = graph.reading[argument, atom]
        elif kind == MISS:
            single[0, 1] = graph.missing[argument]
        heads = cells[(position * n_nodes + argument) % len(cells)] if kind == CALL else single
        for head in range(len(heads)):
            if heads[head, 0] > room or heads[head, 1] >= graph.bound:
                continue
            onward = if_empty if kind == CALL and heads[head, 0] == 0 else target
            tails = cells[((position + heads[head, 0]) * n_nodes + onward) % len(cells)]
            for tail in range(len(tails)):
                length = heads[head, 0] + tails[tail, 0]
                weight = heads[head, 1] + tails[tail, 1]
                if length <= room and weight < weights[length]:
                    if weight // graph.per_unit < weights[length] // graph.per_unit:
                        turn += 1
                        turns[length] = turn
                    weights[length] = weight
    lengths = np.flatnonzero(turns)
    lengths = lengths[np.argsort(turns[lengths])]
    return np.column_stack((lengths, weights[lengths]))


@kernel
def preferred_matches(graph: Graph, atoms: Array, longest: Array, window: int) -> Array:
    """Rows of start, length and weight. A match from position p is at most `longest[p]` long."""
    n_nodes = len(graph.order)
    nothing = np.zeros((0, 2), np.int64)
    cells = [nothing for _ in range((window + 1) * n_nodes)]
    found = [0][:0]
    for position in range(len(atoms), -1, -1):
        base = position * n_nodes % len(cells)
        for node in range(n_nodes):
            cells[base + node] = nothing
        cells[base + END] = np.zeros((1, 2), np.int64)
        room = min(window, len(atoms) - position)
        atom = atoms[position] if room else 0
        # This many rounds settle every weight. The order need not settle round a free cycle.
        for _ in range((room + 1) * n_nodes):
            changed = False
            for node in graph.order:
                if node != END:
                    cell = _cell(graph, cells, node, position, atom, room)
                    changed = changed or not np.array_equal(cell, cells[base + node])
                    cells[base + node] = cell
            if not changed:
                break
        costs = [0][:0]
        for length, weight in cells[base + graph.start]:
            if 0 < length <= longest[position] and weight // graph.per_unit not in costs:
                costs.append(weight // graph.per_unit)
                found.extend([position, length, weight])
    return np.array(found).reshape(-1, 3)
