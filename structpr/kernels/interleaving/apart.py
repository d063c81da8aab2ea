"""Alignments with an automaton whose forks have branches that read no symbol in common.

A machine sees only the symbols that it can read. With x its symbols and D[s, j] the cost of
reaching the state s from the start at i, having passed j symbols,

    D[t, j] = min(D[t, j - 1] + extra(x_j),
                  D[s, j - 1] + read(a, x_j) or D[s, j] + skip(a), for an arc a from s to t,
                  D[s, k] + T_a[k, j] for k < j, if a forks).

T_a[k, j] is the sum of what each branch pays for its own among these symbols, and of the others as
extra. Branches come first, each from every start. A machine of m arcs that sees n symbols takes
m n² steps, or m n³ / 6 if it has forks itself; the outermost has only one start.
"""

from typing import NamedTuple

import numpy as np

from structpr.kernels.interleaving.net import Answers, Net, Prices, Strings
from structpr.kernels.jit import Array, borrowing, kernel

_START = -2
_EXTRA = -1
_STEP = -1  # in place of a machine, for a task that only notes a skipped arc


class _View(NamedTuple):
    """What the machines see of one string, and the tables of its forks."""

    atoms: Array
    seen: Array  # (machines, symbols): the places of each machine's symbols in `atoms`
    n_seen: Array
    first_cell: Array  # of each fork's table, whose cell T[k, j] lies at j * (n + 1) + k
    tables: Array


class _Lattice(NamedTuple):
    """For one machine and one start. The cell of a state and a column is state * (n + 1) + j."""

    costs: Array
    arcs: Array  # the last of the best way there, or _START or _EXTRA
    origins: Array  # the column in which that arc began


@borrowing
def _sweep(
    net: Net, prices: Prices, view: _View, lattice: _Lattice, machine: int, start: int, stop: int
) -> None:
    costs, arcs, origins = lattice
    low = net.first_state[machine]
    high = net.first_state[machine + 1]
    width = view.n_seen[machine] + 1
    for column in range(start, stop + 1):
        atom = view.atoms[view.seen[machine, column - 1]] if column > start else 0
        for state in range(high - low):
            cell = state * width + column
            costs[cell] = costs[cell - 1] + prices.extra[atom] if column > start else np.inf
            arcs[cell] = _EXTRA
        if column == start:
            costs[column] = 0.0
            arcs[column] = _START
        reading = column > start
        again = True
        while again:
            again = False
            for arc in range(net.first_arc[low], net.first_arc[high]):
                label = net.label[arc]
                before = (net.source[arc] - low) * width
                cell = (net.target[arc] - low) * width + column
                best = costs[cell]
                origin = -1
                if reading and label >= 0:
                    cost = costs[before + column - 1] + prices.read[label, atom]
                    if cost < best:
                        best = cost
                        origin = column - 1
                elif reading:
                    table = view.first_cell[~label] + column * width
                    for earlier in range(start, column):
                        cost = costs[before + earlier] + view.tables[table + earlier]
                        if cost < best:
                            best = cost
                            origin = earlier
                cost = costs[before + column] + prices.skip[arc]
                if cost < best:
                    best = cost
                    origin = column
                if origin >= 0:
                    costs[cell] = best
                    arcs[cell] = arc
                    origins[cell] = origin
                    again |= net.target[arc] <= net.source[arc]
            reading = False


@borrowing
def _best_final(net: Net, view: _View, costs: Array, machine: int, column: int) -> int:
    """The cell of the cheapest final state in a column."""
    low = net.first_state[machine]
    best = -1
    for state in range(low, net.first_state[machine + 1]):
        cell = (state - low) * (view.n_seen[machine] + 1) + column
        if net.final[state] and (best < 0 or costs[cell] < costs[best]):
            best = cell
    return best


@borrowing
def _project(net: Net, prices: Prices, atoms: Array, seen: Array, n_seen: Array) -> None:
    """Each branch's symbols, from among those of the machine round it."""
    for machine in range(1, len(n_seen)):
        outer = net.owner[net.parent[machine]]
        count = 0
        for index in range(n_seen[outer]):
            if prices.machine_reads[machine, atoms[seen[outer, index]]]:
                seen[machine, count] = seen[outer, index]
                count += 1
        n_seen[machine] = count


@borrowing
def _steps(net: Net, n_seen: Array) -> float:
    """About how many `_sweep` and the tables will take."""
    steps = 0.0
    for machine in range(len(n_seen)):
        width = n_seen[machine] + 1.0
        low = net.first_state[machine]
        high = net.first_state[machine + 1]
        column = float(high - low)
        for arc in range(net.first_arc[low], net.first_arc[high]):
            column += 1.0 if net.label[arc] >= 0 else width / 3
        steps += column * width * (width / 2 if machine else 1.0)
        if machine:
            steps += (n_seen[net.owner[net.parent[machine]]] + 1.0) ** 2 / 2
    return steps


@borrowing
def _charge_strangers(net: Net, prices: Prices, view: _View) -> None:
    """Begin each fork's table with the cost of the symbols that none of its branches can read."""
    for fork in range(len(net.owner)):
        machine = net.owner[fork]
        width = view.n_seen[machine] + 1
        for column in range(width):
            cell = view.first_cell[fork] + column * width
            view.tables[cell + column] = 0.0
            if column:
                atom = view.atoms[view.seen[machine, column - 1]]
                cost = 0.0 if prices.fork_reads[fork, atom] else prices.extra[atom]
                for earlier in range(column):
                    view.tables[cell + earlier] = view.tables[cell - width + earlier] + cost


@borrowing
def _add_branch(net: Net, view: _View, machine: int, spans: Array, counts: Array) -> None:
    """Add a branch's costs to its fork's. That from i to j is `spans[j * (n + 1) + i]`."""
    fork = net.parent[machine]
    outer = net.owner[fork]
    width = view.n_seen[outer] + 1
    count = 0
    for column in range(width):
        counts[column] = count
        cell = view.first_cell[fork] + column * width
        own = count * (view.n_seen[machine] + 1)
        for earlier in range(column):
            view.tables[cell + earlier] += spans[own + counts[earlier]]
        if count < view.n_seen[machine] and view.seen[machine, count] == view.seen[outer, column]:
            count += 1


@borrowing
def _seen_before(view: _View, machine: int, place: int) -> int:
    count = 0
    while count < view.n_seen[machine] and view.seen[machine, count] < place:
        count += 1
    return count


@kernel
def solve_apart(
    net: Net,
    prices: Prices,
    strings: Strings,
    most_steps: float,
    most_cells: float,
    answers: Answers,
) -> list[tuple[int, int, int]]:
    """Fill in the answers. A string that would take more steps or cells is given up.

    The list has the row, the place in `atoms` and the arc of each missing symbol, in order.
    """
    atoms, offsets, rows = strings
    n_machines = len(net.parent)
    n_forks = len(net.owner)
    most_states = 1
    for machine in range(n_machines):
        most_states = max(most_states, net.first_state[machine + 1] - net.first_state[machine])
    n_seen = np.empty(n_machines, np.int64)
    first_cell = np.empty(n_forks, np.int64)
    skipped = [(0, 0, 0)][:0]
    tasks = [(0, 0, 0, 0)][:0]
    for row in rows:
        length = offsets[row + 1] - offsets[row]
        if (length + 1.0) * (length + n_machines + 3 * most_states) > most_cells:
            continue
        seen = np.empty((n_machines, length + 1), np.int64)
        for index in range(length):
            seen[0, index] = offsets[row] + index
        n_seen[0] = length
        _project(net, prices, atoms, seen, n_seen)
        n_cells = 0
        for fork in range(n_forks):
            first_cell[fork] = n_cells
            n_cells += (n_seen[net.owner[fork]] + 1) ** 2
        if n_cells + length**2 > most_cells or _steps(net, n_seen) > most_steps:
            continue
        view = _View(atoms, seen, n_seen, first_cell, np.empty(n_cells, np.float64))
        size = most_states * (length + 1)
        costs = np.empty(size, np.float64)
        lattice = _Lattice(costs, np.empty(size, np.int64), np.empty(size, np.int64))
        spans = np.empty((length + 1) ** 2, np.float64)
        counts = np.empty(length + 1, np.int64)
        _charge_strangers(net, prices, view)
        for machine in range(n_machines - 1, 0, -1):
            width = n_seen[machine] + 1
            for start in range(width - 1):
                _sweep(net, prices, view, lattice, machine, start, width - 1)
                for column in range(start, width):
                    best = _best_final(net, view, costs, machine, column)
                    spans[column * width + start] = costs[best]
            spans[width * width - 1] = prices.finish[net.first_state[machine]]
            _add_branch(net, view, machine, spans, counts)
        # A task is a machine, two columns, and the place in `atoms` at which it has to be over.
        tasks.append((0, 0, length, offsets[row + 1]))
        while len(tasks):
            machine, start, stop, end = tasks.pop()
            if machine == _STEP:
                skipped.append((row, end, start))
                continue
            if start == stop and prices.finish[net.first_state[machine]] == 0 and machine:
                continue
            _sweep(net, prices, view, lattice, machine, start, stop)
            cell = _best_final(net, view, costs, machine, stop)
            if machine == 0:
                answers.costs[row] = costs[cell]
                if not answers.tracing or costs[cell] == np.inf:
                    break
            width = n_seen[machine] + 1
            column = stop
            while lattice.arcs[cell] != _START:
                arc = lattice.arcs[cell]
                if arc == _EXTRA:
                    cell -= 1
                    column -= 1
                    continue
                origin = lattice.origins[cell]
                # A missing symbol stands as late as it can.
                place = seen[machine, column] if column < stop else end
                if net.label[arc] < 0:
                    fork = ~net.label[arc]
                    begin = seen[machine, origin] if origin < stop else end
                    for index in range(net.first_branch[fork + 1], net.first_branch[fork], -1):
                        branch = net.branches[index - 1]
                        first = _seen_before(view, branch, begin)
                        tasks.append((branch, first, _seen_before(view, branch, place), place))
                elif origin == column:
                    tasks.append((_STEP, arc, 0, place))
                else:
                    answers.readers[seen[machine, origin]] = arc
                column = origin
                cell = (net.source[arc] - net.first_state[machine]) * width + column
    return skipped
