"""Best paths through a graph without calls, by a deterministic transducer that is built on demand.

A *state* is what the symbols so far have led to: the threads that are within the slack, in order
of preference, each a node with its cost and its tie relative to the best. A transition is worked
out once, by one column of the lattice, and is a single lookup from then on. It *links* each new
thread to its parent, through the steps between them. The walk notes the transitions that change
any link, and the path is read back from those.

A string takes one step a symbol where its transitions are known. A new one costs a step for each
move of the nodes that its threads reach.
"""

from typing import NamedTuple

import numpy as np

from structpr.kernels.fields.graph import (
    DONE,
    DOUBTFUL,
    EXACT,
    FOUND,
    LOW,
    MATCH,
    NO_PATH,
    OUT_OF_ROOM,
    OUT_OF_STEPS,
    UNBOUNDED,
    Graph,
    Paths,
    Strings,
    is_step,
    reads,
)
from structpr.kernels.jit import Array, borrowing, kernel, signed, unsigned

# A step waits for the load of the one before it, so several strings take turns.
_TOGETHER = 4
# Where the last column leads.
_ACCEPTED, _REJECTED = 1, 2
# In place of a move: another way to the same node costs as much.
_TIED = -1

_NODE, _COST, _TIE = range(3)  # of a thread
_FIRST, _COUNT, _SLACK = range(3)  # of a state
_WAYS, _MARK = 0, 3  # of a cell, beside its cost and its tie
_STATES, _THREADS, _LINKS, _CHAIN = range(4)  # what is counted in `used`
_NONE = UNBOUNDED + 1

_Walk = tuple[int, int]  # a state, and the end of its trail


class Memo(NamedTuple):
    """The part of the transducer that is known. State 0 stands for an unknown one."""

    # For a state's offset plus a column: the offset of the next state, and in the high half where
    # its links begin. That is 0 if each thread just goes on from the one of the same number.
    table: Array
    slots: Array  # a hash table of the states
    states: Array
    threads: Array
    links: Array  # each an index into `chain`, or else ~parent
    chain: Array  # a move, and the link before it
    used: Array
    # For one column: the cells of the nodes before a symbol and after it, and lists of nodes.
    cells: Array
    lists: Array
    stack: Array
    precise: int  # A slack up to this shrinks as it is spent. A larger one stays, to spare states.


def new_memo(graph: Graph, size: int, precise: int) -> Memo:
    """With room for about `size` entries in the table, and as many threads."""
    n_nodes = len(graph.first_move) - 1
    n_states = max(4, size // max(16, graph.n_columns))
    room = size + 2 * len(graph.moves) + 2 * n_nodes
    cells = np.zeros((2, n_nodes, 4), np.int64)
    cells[:, :, _COST] = _NONE
    return Memo(
        np.zeros(n_states * graph.n_columns, np.int64),
        np.zeros(1 << (2 * n_states).bit_length(), np.int32),
        np.empty((n_states, 3), np.int64),
        np.empty((room, 3), np.int64),
        np.empty(room, np.int32),
        np.empty((room, 2), np.int32),
        np.array([1, 0, 1, 0]),
        cells,
        np.empty((3, n_nodes), np.int32),
        np.empty((n_nodes, 3), np.int32),
        precise,
    )


@borrowing
def _has_room(graph: Graph, memo: Memo) -> bool:
    used = memo.used
    wanted = max(used[_THREADS], used[_LINKS], used[_CHAIN]) + len(graph.moves)
    wanted += 2 * len(memo.stack)
    return bool(used[_STATES] < len(memo.states) and wanted <= len(memo.links))


@borrowing
def _interned(memo: Memo, count: int, slack: int) -> int:
    """The number of the state whose threads have been written past those in use."""
    threads = memo.threads
    first = memo.used[_THREADS]
    key = slack
    for at in range(first, first + count):
        key = (key ^ threads[at, _NODE]) * 0x2545F4914F6CDD1D + threads[at, _COST]
        key = (key ^ key >> 29) + threads[at, _TIE]
    slot = key * 0x2545F4914F6CDD1D >> 32 & len(memo.slots) - 1
    while memo.slots[slot]:
        state = signed(memo.slots[slot])
        other = memo.states[state, _FIRST]
        same = memo.states[state, _COUNT] == count and memo.states[state, _SLACK] == slack
        for at in range(count if same else 0):
            for part in range(3):
                same &= threads[first + at, part] == threads[other + at, part]
        if same:
            return state
        slot = slot + 1 & len(memo.slots) - 1
    state = signed(memo.used[_STATES])
    memo.slots[slot] = state
    memo.states[state, _FIRST] = first
    memo.states[state, _COUNT] = count
    memo.states[state, _SLACK] = slack
    memo.used[_STATES] += 1
    memo.used[_THREADS] += count
    return state


@borrowing
def _improves(cells: Array, side: int, node: int, cost: int, tie: int) -> bool:
    old = cells[side, node, _COST]
    if cost > old or (cost == old and tie >= cells[side, node, _TIE]):
        return False
    cells[side, node, _COST] = cost
    cells[side, node, _TIE] = tie
    return True


@borrowing
def _relax(graph: Graph, memo: Memo, state: int, column: int) -> tuple[int, int]:
    """Fill the cells with each node's best cost and tie, and its ways at that cost.

    The answer is how many nodes are listed before the symbol, and how many after it.
    """
    cells = memo.cells
    lists = memo.lists
    first = memo.states[state, _FIRST]
    n_threads = memo.states[state, _COUNT]
    slack = max(0, memo.states[state, _SLACK])
    for index in range(n_threads):
        node = memo.threads[first + index, _NODE]
        _improves(cells, 0, node, *_key(memo, first + index))
        cells[0, node, _MARK] = 1
        lists[0, index] = node
        lists[2, index] = node
    n_before = n_threads
    n_after = 0
    head = 0
    tail = n_threads
    while head < tail:  # The third list is a ring of the marked nodes.
        node = lists[2, head % lists.shape[1]]
        head += 1
        cells[0, node, _MARK] = 0
        for index in range(graph.first_move[node], graph.first_move[node + 1]):
            move = graph.moves[index]
            cost = cells[0, node, _COST] + move.cost
            side = signed(move.kind >= MATCH)
            if cost > slack or (side and not reads(graph, move, column)):
                continue
            if cells[side, move.target, _COST] == _NONE:
                lists[side, n_after if side else n_before] = move.target
                n_before += 1 - side
                n_after += side
            better = _improves(cells, side, move.target, cost, cells[0, node, _TIE] + move.tie)
            if better and not side and not cells[0, move.target, _MARK]:
                cells[0, move.target, _MARK] = 1
                lists[2, tail % lists.shape[1]] = move.target
                tail += 1
    for at in range(0 if memo.states[state, _SLACK] == EXACT else n_before):
        node = lists[0, at]
        if at < n_threads and memo.threads[first + at, _COST] == cells[0, node, _COST]:
            cells[0, node, _WAYS] += 1
        for index in range(graph.first_move[node], graph.first_move[node + 1]):
            move = graph.moves[index]
            side = signed(move.kind >= MATCH)
            tight = cells[0, node, _COST] + move.cost == cells[side, move.target, _COST]
            if tight and (not side or reads(graph, move, column)):
                cells[side, move.target, _WAYS] += 1
    return n_before, n_after


@borrowing
def _key(memo: Memo, thread: int) -> tuple[int, int]:
    return memo.threads[thread, _COST], memo.threads[thread, _TIE]


@borrowing
def _chained(memo: Memo, move: int, link: int) -> int:
    at = signed(memo.used[_CHAIN])
    memo.chain[at, 0] = move
    memo.chain[at, 1] = link
    memo.used[_CHAIN] += 1
    return at


@borrowing
def _arrives(cells: Array, side: int, node: int, cost: int, tie: int) -> bool:
    """Whether this is the first of the best ways to a node, which is then marked."""
    best = cells[side, node, _COST] == cost and cells[side, node, _TIE] == tie
    if not best or cells[side, node, _MARK]:
        return False
    cells[side, node, _MARK] = 1
    return True


@borrowing
def _order(graph: Graph, memo: Memo, state: int, column: int) -> int:
    """Write the next threads and their links past those in use, depth first. Count them."""
    cells = memo.cells
    stack = memo.stack
    first = memo.states[state, _FIRST]
    count = 0
    for parent in range(memo.states[state, _COUNT]):
        target = memo.threads[first + parent, _NODE]
        cost, tie = _key(memo, first + parent)
        side = 0
        link = ~parent
        taken = -1
        depth = 0
        while True:
            if target >= 0 and _arrives(cells, side, target, cost, tie):
                if taken >= 0 and is_step(graph, graph.moves[taken], column):
                    link = _chained(memo, taken, link)
                if cells[side, target, _WAYS] > 1:
                    link = _chained(memo, _TIED, link)
                if side:
                    at = memo.used[_THREADS] + count
                    memo.threads[at, _NODE] = target
                    memo.threads[at, _COST] = cost
                    memo.threads[at, _TIE] = tie
                    memo.links[memo.used[_LINKS] + count] = link
                    count += 1
                else:
                    stack[depth, 0] = target
                    stack[depth, 1] = graph.first_move[target]
                    stack[depth, 2] = link
                    depth += 1
            while depth and stack[depth - 1, 1] == graph.first_move[stack[depth - 1, 0] + 1]:
                depth -= 1
            if not depth:
                break
            taken = signed(stack[depth - 1, 1])
            stack[depth - 1, 1] += 1
            link = signed(stack[depth - 1, 2])
            move = graph.moves[taken]
            side = signed(move.kind >= MATCH)
            target = -1 if side and not reads(graph, move, column) else move.target
            cost = cells[0, stack[depth - 1, 0], _COST] + move.cost
            tie = cells[0, stack[depth - 1, 0], _TIE] + move.tie
    return count


@borrowing
def _transition(graph: Graph, memo: Memo, state: int, column: int) -> int:
    """Work out an entry of the table."""
    n_chained = memo.used[_CHAIN]
    sizes = _relax(graph, memo, state, column)
    count = _order(graph, memo, state, column)
    for side in range(2):
        for at in range(sizes[side]):
            node = memo.lists[side, at]
            memo.cells[side, node, _COST] = _NONE
            memo.cells[side, node, _WAYS] = 0
            memo.cells[side, node, _MARK] = 0
    threads = memo.threads
    first = memo.used[_THREADS]
    least_cost = UNBOUNDED
    least_tie = UNBOUNDED
    links = 0
    for index in range(count):
        least_cost = min(least_cost, threads[first + index, _COST])
        least_tie = min(least_tie, threads[first + index, _TIE])
        if memo.links[memo.used[_LINKS] + index] != ~index:
            links = memo.used[_LINKS]
    if links:
        memo.used[_LINKS] += count
    else:
        memo.used[_CHAIN] = n_chained
    if column == graph.n_columns - 1:
        return links << 32 | (_ACCEPTED if count else _REJECTED)
    for at in range(first, first + count):
        threads[at, _COST] -= least_cost
        threads[at, _TIE] -= least_tie
    slack = memo.states[state, _SLACK] if count else EXACT
    if count and slack <= memo.precise:
        slack -= least_cost
    return links << 32 | _interned(memo, count, slack) * graph.n_columns


@borrowing
def _note(table: Array, trail: Array, walk: _Walk, at: int, column: int) -> _Walk:
    entry = table[unsigned(walk[0] + column)]
    trail[unsigned(walk[1])] = entry & ~LOW | at
    return entry & LOW, walk[1] + signed(entry > LOW)


@borrowing
def _read_back(
    graph: Graph, memo: Memo, trail: Array, begin: int, end: int, paths: Paths, string: int
) -> bool:
    """Write the steps of a string that is accepted, unless there is no room for them."""
    steps = paths.steps
    first = paths.ends[string]
    count = first
    thread = 0
    tied = False
    doubtful = graph.free_edits
    for at in range(end - 1, begin - 1, -1):
        event = trail[unsigned(at)]
        link = memo.links[unsigned((event >> 32) + thread)]
        while link >= 0:
            move = memo.chain[unsigned(link), 0]
            link = memo.chain[unsigned(link), 1]
            if move == _TIED:
                tied = True
            elif count == len(steps):
                return False
            else:
                steps[unsigned(count)] = event << 32 | move
                count += 1
        thread = ~link
    for index in range((count - first) >> 1):
        early = unsigned(first + index)
        late = unsigned(count - 1 - index)
        steps[early], steps[late] = steps[late], steps[early]
    for at in range(first, count if tied else first):
        doubtful = doubtful or graph.moves[steps[at] & LOW].doubtful
    paths.ends[string + 1] = count
    paths.verdicts[string] = DOUBTFUL if tied and doubtful else FOUND
    return True


@kernel
def walked_paths(
    graph: Graph, memo: Memo, strings: Strings, paths: Paths, trail: Array, begin: int
) -> tuple[int, int]:
    """Find the paths of the strings from `begin` on. Say at which it has stopped, and why.

    `trail` has room for four times the longest string and its end.
    """
    codes, lookup, starts, lengths, slacks = strings
    table = memo.table
    room = len(trail) // _TOGETHER
    origins = np.zeros(_TOGETHER, np.int64)
    slack = EXACT - 1
    origin = 0
    for first in range(begin, len(starts), _TOGETHER):
        size = min(_TOGETHER, len(starts) - first)
        shared = room if size == _TOGETHER else 0
        for index in range(size):
            if slacks[first + index] != slack:
                if not _has_room(graph, memo):
                    return first, OUT_OF_ROOM
                slack = slacks[first + index]
                memo.threads[memo.used[_THREADS], _NODE] = graph.start
                memo.threads[memo.used[_THREADS], _COST] = 0
                memo.threads[memo.used[_THREADS], _TIE] = 0
                origin = _interned(memo, 1, slack) * graph.n_columns
            origins[index] = origin
            shared = min(shared, lengths[first + index])
        a = origins[0], 0
        b = origins[1], room
        c = origins[2], 2 * room
        d = origins[3], 3 * room
        if shared:
            from_a = starts[first]
            from_b = starts[first + 1]
            from_c = starts[first + 2]
            from_d = starts[first + 3]
            for at in range(shared):
                a = _note(table, trail, a, at, lookup[codes[unsigned(from_a + at)]])
                b = _note(table, trail, b, at, lookup[codes[unsigned(from_b + at)]])
                c = _note(table, trail, c, at, lookup[codes[unsigned(from_c + at)]])
                d = _note(table, trail, d, at, lookup[codes[unsigned(from_d + at)]])
        for index in range(size):
            string = first + index
            walk = (a, b, c, d)[index]
            done = shared
            if not walk[0]:
                walk = origins[index], index * room
                done = 0
            for at in range(done, lengths[string] + 1):
                column = graph.n_columns - 1
                if at < lengths[string]:
                    column = lookup[codes[unsigned(starts[string] + at)]]
                if not table[unsigned(walk[0] + column)]:
                    if not _has_room(graph, memo):
                        return string, OUT_OF_ROOM
                    state = walk[0] // graph.n_columns
                    table[walk[0] + column] = _transition(graph, memo, state, column)
                walk = _note(table, trail, walk, at, column)
            if walk[0] == _REJECTED:
                paths.ends[string + 1] = paths.ends[string]
                paths.verdicts[string] = NO_PATH
            elif not _read_back(graph, memo, trail, index * room, walk[1], paths, string):
                return string, OUT_OF_STEPS
    return len(starts), DONE
