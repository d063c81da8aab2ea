"""The deterministic transducer of a graph without calls, which is built as it is needed.

A *state* is what the symbols so far have led to: the threads that are within the slack, in order
of preference, each a node with its cost and its tie relative to the best. A transition is worked
out once, by one column of the lattice, and is a single lookup from then on. It *links* each new
thread to its parent, through the steps between them. A new transition costs a step for each move of
the nodes that its threads reach.

Where a thread has passed a stretch that may be an entry of a list, the state waits for that test,
and reads its outcome as it would a symbol.
"""

from typing import NamedTuple

import numpy as np

from structpr.kernels.fields.graph import (
    EXACT,
    LOW,
    MATCH,
    TEST,
    UNBOUNDED,
    Graph,
    is_step,
    reads,
)
from structpr.kernels.jit import Array, borrowing, signed

# In place of a move: another way to the same node costs as much; or there is no step.
TIED, _NO_STEP = -2, -1
# The links at the end of a string that has no path.
REJECTED = 1

_NODE, _COST, _TIE = range(3)  # of a thread
# Of a state. `_TESTED` is the first thread whose test is still to be made, or else the count.
_FIRST, _COUNT, _SLACK, _FIRST_SLACK, _TESTED = range(5)
_WAYS, _MARK = 0, 3  # of a cell, beside its cost and its tie
_STATES, _THREADS, _LINKS, _CHAIN = range(4)  # what is counted in `used`
_NONE = UNBOUNDED + 1


class Memo(NamedTuple):
    """The part of the transducer that is known. State 0 stands for an unknown one."""

    # For a state's offset plus a column: the offset of the next state, and in the high half where
    # its links begin. That is 0 if each thread just goes on from the one of the same number.
    table: Array
    slots: Array  # a hash table of the states
    states: Array
    threads: Array
    # A link has a move in its low half. The high half is the link before it, as an index into
    # `chain`, or else ~parent.
    links: Array
    chain: Array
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
        np.empty((n_states, 5), np.int64),
        np.empty((room, 3), np.int64),
        np.empty(room, np.int64),
        np.empty(room, np.int64),
        np.array([1, 0, REJECTED + 1, 0]),
        cells,
        np.empty((3, n_nodes), np.int32),
        np.empty((n_nodes, 3), np.int32),
        precise,
    )


@borrowing
def has_room(graph: Graph, memo: Memo) -> bool:
    used = memo.used
    wanted = max(used[_THREADS], used[_LINKS], used[_CHAIN]) + len(graph.moves)
    wanted += 2 * len(memo.stack)
    return bool(used[_STATES] < len(memo.states) and wanted <= len(memo.links))


@borrowing
def _test_of(graph: Graph, node: int) -> int:
    """The last move of a node if that is a TEST, or else 0."""
    last = graph.first_move[node + 1] - 1
    return signed(last) if last >= graph.first_move[node] and graph.moves[last].kind == TEST else 0


@borrowing
def _interned(
    graph: Graph, memo: Memo, count: int, slack: int, first_slack: int, tested: int
) -> int:
    """The offset of the state whose threads have been written past those in use."""
    threads = memo.threads
    first = memo.used[_THREADS]
    while tested < count:
        test = _test_of(graph, threads[first + tested, _NODE])
        left = max(0, slack) - threads[first + tested, _COST]
        if test and graph.tests[graph.moves[test].row].floor <= left:
            break
        tested += 1
    key = slack + (first_slack << 20)
    for at in range(first, first + count):
        key = (key ^ threads[at, _NODE]) * 0x2545F4914F6CDD1D + threads[at, _COST]
        key = (key ^ key >> 29) + threads[at, _TIE]
    slot = key * 0x2545F4914F6CDD1D >> 32 & len(memo.slots) - 1
    while memo.slots[slot]:
        state = signed(memo.slots[slot])
        other = memo.states[state, _FIRST]
        same = memo.states[state, _COUNT] == count and memo.states[state, _SLACK] == slack
        same &= memo.states[state, _FIRST_SLACK] == first_slack
        same &= memo.states[state, _TESTED] == tested
        for at in range(count if same else 0):
            for part in range(3):
                same &= threads[first + at, part] == threads[other + at, part]
        if same:
            return state * graph.n_columns
        slot = slot + 1 & len(memo.slots) - 1
    state = signed(memo.used[_STATES])
    memo.slots[slot] = state
    memo.states[state, _FIRST] = first
    memo.states[state, _COUNT] = count
    memo.states[state, _SLACK] = slack
    memo.states[state, _FIRST_SLACK] = first_slack
    memo.states[state, _TESTED] = tested
    memo.used[_STATES] += 1
    memo.used[_THREADS] += count
    return state * graph.n_columns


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
            if cost > slack or move.kind == TEST or (side and not reads(graph, move, column)):
                continue
            if cells[side, move.target, _COST] == _NONE:
                lists[side, n_after if side else n_before] = move.target
                n_before += 1 - side
                n_after += side
            better = _improves(
                cells, side, signed(move.target), cost, cells[0, node, _TIE] + move.tie
            )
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
            if tight and move.kind != TEST and (not side or reads(graph, move, column)):
                cells[side, move.target, _WAYS] += 1
    return n_before, n_after


@borrowing
def _key(memo: Memo, thread: int) -> tuple[int, int]:
    return memo.threads[thread, _COST], memo.threads[thread, _TIE]


@borrowing
def _chained(memo: Memo, move: int, link: int) -> int:
    at = signed(memo.used[_CHAIN])
    memo.chain[at] = link << 32 | move & LOW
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
                    link = _chained(memo, TIED, link)
                if side:
                    at = memo.used[_THREADS] + count
                    memo.threads[at, _NODE] = target
                    memo.threads[at, _COST] = cost
                    memo.threads[at, _TIE] = tie
                    own = memo.chain[link] if link >= 0 else link << 32 | _NO_STEP & LOW
                    memo.links[memo.used[_LINKS] + count] = own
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
            barred = move.kind == TEST or (side and not reads(graph, move, column))
            target = -1 if barred else move.target
            cost = cells[0, stack[depth - 1, 0], _COST] + move.cost
            tie = cells[0, stack[depth - 1, 0], _TIE] + move.tie
    return count


@borrowing
def transition(graph: Graph, memo: Memo, state: int, column: int) -> int:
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
    is_end = column == graph.n_columns - 1
    links = REJECTED if is_end else 0
    for index in range(count):
        least_cost = min(least_cost, threads[first + index, _COST])
        least_tie = min(least_tie, threads[first + index, _TIE])
        if is_end or memo.links[memo.used[_LINKS] + index] != ~index << 32 | _NO_STEP & LOW:
            links = memo.used[_LINKS]
    if links:
        memo.used[_LINKS] += count
    else:
        memo.used[_CHAIN] = n_chained
    first_slack = memo.states[state, _FIRST_SLACK]
    if is_end:
        return links << 32 | start_state(graph, memo, first_slack)
    for at in range(first, first + count):
        threads[at, _COST] -= least_cost
        threads[at, _TIE] -= least_tie
    slack = memo.states[state, _SLACK] if count else EXACT
    if count and slack <= memo.precise:
        slack -= least_cost
    return links << 32 | _interned(graph, memo, count, slack, first_slack, 0)


@borrowing
def start_state(graph: Graph, memo: Memo, slack: int) -> int:
    """The offset of the state in which strings with a slack begin."""
    first = memo.used[_THREADS]
    memo.threads[first, _NODE] = graph.start
    memo.threads[first, _COST] = 0
    memo.threads[first, _TIE] = 0
    return _interned(graph, memo, 1, slack, slack, 0)


@borrowing
def after_test(graph: Graph, memo: Memo, state: int, cost: int, tie: int, found: bool) -> int:
    """The entry that a test leads to. What it finds goes on behind the thread that it tested."""
    tested = memo.states[state, _TESTED]
    count = memo.states[state, _COUNT] + found
    old = memo.states[state, _FIRST]
    new = memo.used[_THREADS]
    links = memo.used[_LINKS] if found else 0
    for index in range(count):
        parent = index - signed(found and index > tested)
        for part in range(3):
            memo.threads[new + index, part] = memo.threads[old + parent, part]
        memo.links[memo.used[_LINKS] + index] = ~parent << 32 | _NO_STEP & LOW
    if found:
        move = _test_of(graph, memo.threads[old + tested, _NODE])
        memo.threads[new + tested + 1, _NODE] = graph.moves[move].target
        memo.threads[new + tested + 1, _COST] += cost
        memo.threads[new + tested + 1, _TIE] += tie
        memo.links[links + tested + 1] = ~tested << 32 | move
        memo.used[_LINKS] += count
    slacks = memo.states[state, _SLACK], memo.states[state, _FIRST_SLACK]
    return links << 32 | _interned(graph, memo, count, *slacks, tested + 1)


@borrowing
def pending_test(graph: Graph, memo: Memo, state: int) -> tuple[int, int]:
    """The number of the test that a state waits for, or -1; and the slack that is left for it."""
    if memo.states[state, _TESTED] == memo.states[state, _COUNT]:
        return -1, 0
    thread = memo.states[state, _FIRST] + memo.states[state, _TESTED]
    test = graph.moves[_test_of(graph, memo.threads[thread, _NODE])].row
    return signed(test), max(0, memo.states[state, _SLACK]) - memo.threads[thread, _COST]
