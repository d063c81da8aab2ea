"""A* over the markings of an automaton with forks, each of which is made when it is first needed.

A node is a place in the string, and a slot for each machine: _IDLE, a state, or the number of
states plus the forking arc that it waits on. Steps that read nothing are taken only on the way to
the next symbol, and in one machine at a time, which the node's focus names. So the orders in which
branches could skip their arcs are not told apart.

The estimate lets each machine pass over any symbol for nothing, and adds the machines up. To that
comes the least that each remaining symbol must cost.
"""

import heapq
from typing import NamedTuple

import numpy as np

from structpr.kernels.interleaving.net import Answers, Net, Prices, Strings
from structpr.kernels.jit import Array, borrowing, kernel, signed, unsigned

_IDLE = -1
_NO_FOCUS = -1
_PLACE, _FOCUS, _SLOTS = range(3)  # the columns of a node's key
# How a node was reached, if not by an arc.
_EXTRA = -1
_JOIN = -2
_MIX = np.uint64(0x9E3779B97F4A7C15)
# Each string may take this many steps for each of its symbols, beside those that all may.
STEPS_A_SYMBOL = 64


class Nodes(NamedTuple):
    """Room for the nodes of one string at a time. The last key is that of the next node."""

    keys: Array  # int32, (nodes + 1, _SLOTS + machines)
    costs: Array
    parents: Array
    moves: Array
    homes: Array  # each node's index in `buckets`
    buckets: Array  # zeros, a power of two of them; a node's number plus one


class DeadEnds(NamedTuple):
    """How far each string can be read, and what could follow. Empty if that is not wanted."""

    places: Array
    expected: Array  # (strings, atoms)
    may_end: Array


@borrowing
def _state(net: Net, slot: int) -> int:
    """The state that a machine is in, or will be in once its branches have ended."""
    return slot if slot < len(net.final) else int(net.target[slot - len(net.final)])


@borrowing
def _total(net: Net, keys: Array, node: int, low: int, high: int, table: Array, row: int) -> float:
    """The sum of a table's values for the states of some machines."""
    total = 0.0
    for machine in range(low, high):
        if keys[node, _SLOTS + machine] != _IDLE:
            total += table[row, _state(net, keys[node, _SLOTS + machine])]
    return total


@borrowing
def _estimate(net: Net, prices: Prices, least: Array, atom: int, ahead: Array, place: int) -> None:
    """A row of the estimates of each state, from the row of the next place."""
    for machine in range(len(net.parent) - 1, -1, -1):
        low = net.first_state[machine]
        high = net.first_state[machine + 1]
        for state in range(low, high):
            ahead[place, state] = ahead[place + 1, state]
        again = True
        while again:
            again = False
            for arc in range(net.first_arc[high] - 1, net.first_arc[low] - 1, -1):
                label = net.label[arc]
                cost = ahead[place, net.target[arc]]
                if label >= 0:
                    read = prices.read[label, atom] - least[atom]
                    cost = min(cost + prices.skip[arc], read + ahead[place + 1, net.target[arc]])
                else:
                    for index in range(net.first_branch[~label], net.first_branch[~label + 1]):
                        cost += ahead[place, net.first_state[net.branches[index]]]
                if cost < ahead[place, net.source[arc]]:
                    ahead[place, net.source[arc]] = cost
                    again = True


@borrowing
def _find(nodes: Nodes) -> int:
    """The bucket of the last key, which is empty if no node has that key."""
    keys = nodes.keys
    new = len(keys) - 1
    mixed = np.uint64(0)
    for column in range(keys.shape[1]):
        mixed = (mixed + np.uint64(keys[new, column] + 2)) * _MIX
    home = signed(mixed >> unsigned(33)) & (len(nodes.buckets) - 1)
    while nodes.buckets[home]:
        node = nodes.buckets[home] - 1
        column = 0
        while column < keys.shape[1] and keys[node, column] == keys[new, column]:
            column += 1
        if column == keys.shape[1]:
            break
        home = (home + 1) & (len(nodes.buckets) - 1)
    return home


@borrowing
def _enters(net: Net, prices: Prices, fork: int, atom: int) -> bool:
    """Whether some branch of a fork can read an atom first."""
    found = False
    for index in range(net.first_branch[fork], net.first_branch[fork + 1]):
        found |= prices.leads[net.first_state[net.branches[index]], atom]
    return found


@borrowing
def _apply(net: Net, keys: Array, node: int, machine: int, move: int, reads: bool) -> None:
    """Make the last key that of a node after a move."""
    new = len(keys) - 1
    for column in range(keys.shape[1]):
        keys[new, column] = keys[node, column]
    keys[new, _FOCUS] = _NO_FOCUS if reads else machine
    if reads:
        keys[new, _PLACE] += 1
    if move == _JOIN:
        keys[new, _SLOTS + machine] = _state(net, keys[node, _SLOTS + machine])
        for inner in range(machine + 1, net.beyond[machine]):
            keys[new, _SLOTS + inner] = _IDLE
    elif move != _EXTRA and net.label[move] >= 0:
        keys[new, _SLOTS + machine] = net.target[move]
    elif move != _EXTRA:
        keys[new, _SLOTS + machine] = len(net.final) + move
        fork = ~net.label[move]
        for index in range(net.first_branch[fork], net.first_branch[fork + 1]):
            keys[new, _SLOTS + net.branches[index]] = net.first_state[net.branches[index]]


@borrowing
def _note_dead_end(
    net: Net, prices: Prices, keys: Array, count: int, ahead: Array, ends: DeadEnds, row: int
) -> None:
    """From the nodes that have read the most. The last row of `ahead` is the cost of finishing."""
    last = len(ahead) - 1
    furthest = 0
    for node in range(count):
        furthest = max(furthest, keys[node, _PLACE])
    ends.places[row] = furthest
    for node in range(count):
        if keys[node, _PLACE] != furthest or keys[node, _FOCUS] != _NO_FOCUS:
            continue
        ends.may_end[row] |= _total(net, keys, node, 0, len(net.parent), ahead, last) == 0
        for machine in range(len(net.parent)):
            slot = keys[node, _SLOTS + machine]
            if slot == _IDLE:
                continue
            if _total(net, keys, node, machine + 1, net.beyond[machine], ahead, last) == 0:
                for atom in range(len(prices.extra)):
                    ends.expected[row, atom] |= prices.leads[_state(net, slot), atom]


@kernel
def explore(
    net: Net,
    prices: Prices,
    strings: Strings,
    least: Array,
    bound: float,
    most_steps: float,
    most_cells: float,
    nodes: Nodes,
    answers: Answers,
    ends: DeadEnds,
) -> list[tuple[int, int, int]]:
    """Fill in the answers; a cost of `bound` or more is given as `inf`.

    `least` is what each atom costs at the least, and is finite. A string that takes more steps or
    nodes than there are is given up. One whose estimates would take more cells has none.
    The list has the row, the place in `atoms` and the arc of each missing symbol and of each fork
    that was entered, in order.
    """
    atoms, offsets, rows = strings
    keys = nodes.keys
    new = len(keys) - 1
    n_machines = len(net.parent)
    n_states = len(net.final)
    skipped = [(0, 0, 0)][:0]
    pending = [0][:0]
    options = [(0, 0, 0.0, False)][:0]  # a machine, its move, the cost, and whether it reads
    for row in rows:
        begin = offsets[row]
        length = offsets[row + 1] - begin
        guided = (length + 1.0) * n_states <= most_cells
        last = length if guided else 1
        ahead = np.zeros((last + 1, n_states), np.float64)
        unavoidable = np.zeros(length + 1, np.float64)
        for state in range(n_states):
            ahead[last, state] = prices.finish[state]
        for place in range(length - 1, -1, -1):
            unavoidable[place] = unavoidable[place + 1] + least[atoms[begin + place]]
            if guided:
                _estimate(net, prices, least, atoms[begin + place], ahead, place)
        for column in range(keys.shape[1]):
            keys[new, column] = _IDLE
        keys[new, _PLACE] = 0
        keys[new, _SLOTS] = 0
        steps = most_steps + STEPS_A_SYMBOL * length
        heap = [(0.0, 0, 0, 0.0)][:0]  # the estimate, less the place, less the node, and the cost
        options.clear()
        options.append((0, _EXTRA, 0.0, False))
        count = 0
        node = -1
        total = np.nan
        while count + len(options) <= new and steps > 0:
            steps -= len(options)
            for machine, move, cost, reads in options:
                if node >= 0:
                    _apply(net, keys, node, machine, move, reads)
                    cost += nodes.costs[node]
                home = _find(nodes)
                found = nodes.buckets[home] - 1
                if found < 0:
                    found = count
                    count += 1
                    nodes.buckets[home] = count
                    nodes.homes[found] = home
                    for column in range(keys.shape[1]):
                        keys[found, column] = keys[new, column]
                elif nodes.costs[found] <= cost:
                    continue
                nodes.costs[found] = cost
                nodes.parents[found] = node
                nodes.moves[found] = move
                place = signed(keys[found, _PLACE])
                level = last if place == length else place if guided else 0
                rest = unavoidable[place] + _total(net, keys, found, 0, n_machines, ahead, level)
                if cost + rest < bound:
                    heapq.heappush(heap, (cost + rest, -place, -found, cost))
            options.clear()
            if len(heap) == 0:
                total = np.inf
                break
            _, _, node, cost = heapq.heappop(heap)
            node = -node
            if cost > nodes.costs[node]:
                continue
            if keys[node, _PLACE] == length:
                total = cost + _total(net, keys, node, 0, n_machines, ahead, last)
                break
            atom = atoms[begin + keys[node, _PLACE]]
            focus = signed(keys[node, _FOCUS])
            if focus == _NO_FOCUS and prices.extra[atom] < np.inf:
                options.append((0, _EXTRA, prices.extra[atom], True))
            for machine in range(max(focus, 0), net.beyond[max(focus, 0)]):
                slot = signed(keys[node, _SLOTS + machine])
                if slot == _IDLE or not prices.leads[_state(net, slot), atom]:
                    continue
                if slot >= n_states:
                    cost = _total(net, keys, node, machine + 1, net.beyond[machine], ahead, last)
                    if cost < np.inf:
                        options.append((machine, _JOIN, cost, False))
                    continue
                for arc in range(net.first_arc[slot], net.first_arc[slot + 1]):
                    label = net.label[arc]
                    passes = prices.skip[arc] < np.inf and prices.leads[net.target[arc], atom]
                    if passes or (label < 0 and _enters(net, prices, ~label, atom)):
                        cost = prices.skip[arc] if label >= 0 else 0.0
                        options.append((machine, arc, cost, False))
                    if label >= 0 and prices.read[label, atom] < np.inf:
                        options.append((machine, arc, prices.read[label, atom], True))
        for index in range(count):
            nodes.buckets[nodes.homes[index]] = 0
        answers.costs[row] = total
        if len(ends.places) and total == np.inf:
            _note_dead_end(net, prices, keys, count, ahead, ends, row)
        if not answers.tracing or not total < np.inf:
            continue
        # The parents are turned round, so that the path can be followed from its beginning.
        child = -1
        while node >= 0:
            parent = nodes.parents[node]
            nodes.parents[node] = child
            child = node
            node = parent
        while child >= 0:
            node = child
            child = nodes.parents[node]
            place = begin + keys[node, _PLACE]
            move = nodes.moves[child] if child >= 0 else _JOIN
            if move >= 0 and keys[child, _FOCUS] == _NO_FOCUS:
                answers.readers[place] = move
            elif move >= 0:
                skipped.append((row, place, move))
            elif move == _JOIN:
                focus = signed(keys[child, _FOCUS]) if child >= 0 else -1
                for machine in range(focus + 1, net.beyond[max(focus, 0)]):
                    if keys[node, _SLOTS + machine] != _IDLE:
                        pending.append(_state(net, signed(keys[node, _SLOTS + machine])))
                while len(pending):
                    arc = prices.onward[pending.pop()]
                    if arc < 0:
                        continue
                    skipped.append((row, place, arc))
                    pending.append(net.target[arc])
                    if net.label[arc] < 0:
                        fork = ~net.label[arc]
                        for index in range(net.first_branch[fork], net.first_branch[fork + 1]):
                            pending.append(net.first_state[net.branches[index]])
    return skipped
