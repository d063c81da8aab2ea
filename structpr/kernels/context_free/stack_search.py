"""The cheapest path of one string through a network of calls, by a lazily built automaton.

`estimate` reads the string backwards without a stack. That gives each state at each position a
lower bound on the cost of the rest. `advance` reads it forwards. Its *column* holds the weighted
set of stacks of each state, where a weight is what is spent plus that bound, less the column's
least such sum. Only weights below a width are kept. `retrace` follows one stack back.

All three remember each step in the pool, so a symbol in a situation that has occurred before
costs one lookup. Each stops where the pool is full, and goes on from its `cursor` in a larger one.
Step i + 1 reads the symbol i. The steps 0 and n + 1 read the *edge*, which only an extra symbol
matches, and for nothing.
"""

from typing import NamedTuple

import numpy as np

from structpr.kernels.context_free.stack_sets import (
    BELOW,
    EMPTY,
    ENTRY,
    FIRST,
    FULL,
    ITEMS,
    NEVER,
    SECOND,
    SYMBOL,
    WEIGHT,
    Pool,
    end_of,
    entry_of,
    intern,
    is_full,
    keyed,
    pushed,
    relink,
    union,
)
from structpr.kernels.jit import Array, borrowing, kernel, signed, unsigned

# More kinds of record. A column has the entries of a node, with states for symbols.
#   record    items                                 first result          second result
#   BOUNDS    a lower bound for each state
#   ESTIMATE  later bounds, three atoms, settings   earlier bounds        what those leave out
#   ADVANCE   column, ESTIMATE, width, room         next column           the rise of its least sum
#   RETRACE   ADVANCE, state, stack                 a PASSED of the step
#   PASSED    state, stack, arc, the next PASSED
BOUNDS, COLUMN, ESTIMATE, ADVANCE, RETRACE, PASSED = range(2, 8)

ARC = np.dtype([(x, np.int64) for x in ("source", "target", "leaf", "track", "call", "weight")])


class Network(NamedTuple):
    """One step, over n states. Those below n stand before its symbol, and the next n after it.

    So the arcs up to `first[n]` read, at `prices[leaf, atoms[track]]`. The others have a `weight`.
    An arc pushes the state `call - 1` if that is not negative, and pops `~call` if that is not.
    """

    arcs: Array  # sorted by their sources
    first: Array
    prices: Array  # its last column is for the edge, and its last row for an extra symbol
    is_reversed: bool


# A cursor holds the first cell whose record is in no bucket; the next step; the bounds, the column
# or the stack; the sum of the second results so far, or the state; and how many more arcs may be
# followed. A kernel also stops where that falls below 0.
LINKED, STEP, RECORD, VALUE, EFFORT = range(5)


@borrowing
def _price(network: Network, cells: Array, estimated: int, index: int) -> int:
    arc = network.arcs[unsigned(index)]
    if arc.track < 0:
        return signed(arc.weight)
    return signed(network.prices[arc.leaf, cells[unsigned(estimated + ITEMS + 1 + arc.track)]])


@borrowing
def _reduced(network: Network, cells: Array, estimated: int, index: int) -> int:
    """By how much an arc raises the sum of what is spent and the bound. It never lowers it."""
    arc = network.arcs[unsigned(index)]
    n_states = len(network.first) // 2
    later = cells[unsigned(estimated + ITEMS)] + ITEMS - n_states
    weight = _price(network, cells, estimated, index) + cells[unsigned(later + arc.target)]
    if weight >= NEVER:
        return NEVER
    if arc.track < 0:
        return signed(weight - cells[unsigned(later + arc.source)])
    earlier = cells[unsigned(estimated + FIRST)] + ITEMS
    before = cells[unsigned(earlier + arc.source)] + cells[unsigned(estimated + SECOND)]
    return signed(weight - before)


@kernel
def estimate(
    network: Network,
    pool: Pool,
    cursor: Array,
    codes: Array,
    lookup: Array,
    cap: int,
    estimates: Array,
) -> bool:
    """Give each step its ESTIMATE, from the last. False if the pool is full.

    The bounds of a position are cut down to a `cap` above their least, so that they recur. A step
    may come with a mask in place of 0: bounds that are NEVER for the states which cannot occur.
    """
    cells, _, draft = pool
    arcs, first, prices, _ = network
    relink(pool, cursor[LINKED])
    n_states = len(first) // 2
    edge = prices.shape[1] - 1
    looks = False
    for index in range(first[n_states]):
        looks |= arcs[index].track > 0
    while cursor[STEP] >= 0:
        if is_full(pool) or cursor[EFFORT] < 0:
            return False
        at = cursor[STEP] - 1
        own = after = before = edge
        if 0 <= at < len(codes):
            own = signed(lookup[codes[at]])
            if looks and at + 1 < len(codes):
                after = signed(lookup[codes[at + 1]])
            if looks and at:
                before = signed(lookup[codes[at - 1]])
        later = cursor[RECORD]
        mask = signed(estimates[cursor[STEP]])
        draft[0], draft[1], draft[2], draft[3] = later, own, after, before
        draft[4], draft[5], draft[6] = mask, cap, network.is_reversed
        record = intern(pool, signed(ESTIMATE), signed(0), signed(7))
        if not cells[record + FIRST]:
            cursor[EFFORT] -= len(arcs)
            for state in range(n_states):
                bound = NEVER
                for index in range(first[state], first[state + 1]):
                    rest = cells[later + ITEMS + arcs[index].target - n_states]
                    bound = min(bound, _price(network, cells, record, index) + rest)
                draft[state] = bound
            changed = True
            while changed:
                changed = False
                for index in range(len(arcs) - 1, first[n_states] - 1, -1):
                    arc = arcs[unsigned(index)]
                    bound = arc.weight + draft[unsigned(arc.target - n_states)]
                    if bound < draft[unsigned(arc.source - n_states)]:
                        draft[unsigned(arc.source - n_states)] = bound
                        changed = True
            least = NEVER
            for state in range(n_states):
                if mask and cells[mask + ITEMS + state] == NEVER:
                    draft[state] = NEVER
                least = min(least, draft[state])
            for state in range(n_states):
                if draft[state] < NEVER:
                    draft[state] = min(cap, draft[state] - least)
            cells[record + FIRST] = intern(pool, signed(BOUNDS), signed(0), n_states)
            cells[record + SECOND] = least
        estimates[cursor[STEP]] = record
        cursor[RECORD] = cells[record + FIRST]
        cursor[VALUE] = min(NEVER, cursor[VALUE] + cells[record + SECOND])
        cursor[STEP] -= 1
    return True


@kernel
def advance(
    network: Network,
    pool: Pool,
    cursor: Array,
    estimates: Array,
    width: int,
    room: int,
    work: Array,
    advances: Array,
) -> bool:
    """Give each step its ADVANCE, until a column is empty. The least sum may rise by under `room`.

    `work` has three rows, for each state's least weight, its node, and whether that has changed.
    """
    cells, _, draft = pool
    arcs, first, _, _ = network
    relink(pool, cursor[LINKED])
    n_states = len(first) // 2
    while cursor[STEP] < len(advances):
        if is_full(pool):
            return False
        column = cursor[RECORD]
        if end_of(cells, column) == column + ITEMS:
            break
        estimated = signed(estimates[cursor[STEP]])
        record = keyed(pool, signed(ADVANCE), (column, estimated, width, room - cursor[VALUE]))
        if not cells[record + FIRST]:
            for state in range(2 * n_states):
                work[0, state] = NEVER
                work[2, state] = 0
            rise = NEVER
            for at in range(column + ITEMS, end_of(cells, column), ENTRY):
                state = cells[at + SYMBOL]
                work[0, state] = cells[at + WEIGHT]
                work[1, state] = cells[at + BELOW]
                work[2, state] = 1
                for index in range(first[state], first[state + 1]):
                    rise = min(rise, work[0, state] + _reduced(network, cells, estimated, index))
            bound = min(rise + width, room - cursor[VALUE])
            again = 0
            while again < 2 * n_states:
                begin = again
                again = 2 * n_states
                for state in range(begin, 2 * n_states):
                    if not work[2, state]:
                        continue
                    work[2, state] = 0
                    cursor[EFFORT] -= first[state + 1] - first[state]
                    if cursor[EFFORT] < 0:
                        return False
                    for index in range(first[state], first[state + 1]):
                        arc = arcs[unsigned(index)]
                        weight = work[0, state] + _reduced(network, cells, estimated, index)
                        if weight >= bound:
                            continue
                        node = work[1, state]
                        if arc.call > 0:
                            node = pushed(pool, arc.call - 1, node)
                        elif arc.call < 0:
                            at = entry_of(cells, node, ~arc.call)
                            if not at or weight + cells[at + WEIGHT] >= bound:
                                continue
                            weight += cells[at + WEIGHT]
                            node = cells[at + BELOW]
                        target = unsigned(arc.target)
                        old = (work[0, target], work[1, target])
                        new = (weight, node)
                        low, high = (new, old) if weight < old[0] else (old, new)
                        node = union(pool, low[1], high[1], high[0] - low[0], bound - low[0])
                        if node == FULL or is_full(pool):
                            return False
                        if low[0] != old[0] or node != old[1]:
                            work[0, target] = low[0]
                            work[1, target] = node
                            work[2, target] = 1
                            if arc.target <= state:
                                again = min(again, arc.target)
            end = 0
            for state in range(n_states):
                if work[0, n_states + state] < NEVER:
                    draft[end + SYMBOL] = state
                    draft[end + WEIGHT] = work[0, n_states + state] - rise
                    draft[end + BELOW] = work[1, n_states + state]
                    end += ENTRY
            cells[record + FIRST] = intern(pool, signed(COLUMN), signed(0), end)
            cells[record + SECOND] = rise
        advances[cursor[STEP]] = record
        cursor[RECORD] = cells[record + FIRST]
        cursor[VALUE] += cells[record + SECOND]
        cursor[STEP] += 1
    return True


@borrowing
def _weight(cells: Array, node: int, symbol: int, stack: int) -> int:
    """The weight in a node or a column of a symbol on top of a stack, which is a node of one."""
    weight = 0
    while True:
        at = entry_of(cells, node, symbol)
        if not at:
            return NEVER
        weight += cells[at + WEIGHT]
        node = cells[at + BELOW]
        if node == stack:
            return signed(weight)
        if node == EMPTY or stack == EMPTY:
            return NEVER
        symbol = cells[stack + ITEMS + SYMBOL]
        stack = cells[stack + ITEMS + BELOW]


@kernel
def retrace(network: Network, pool: Pool, cursor: Array, advances: Array) -> bool:
    """Replace each step's ADVANCE, from the last, by the first PASSED of a cheapest path.

    The ways into a state are searched breadth first, since empty arcs may form cycles. The queue
    is the list of PASSED records that their first results link. Of equal ways, the one that spends
    most in this step is taken, which puts each edit as late as it can be.
    """
    cells = pool.cells
    arcs, first, _, _ = network
    relink(pool, cursor[LINKED])
    n_states = len(first) // 2
    while cursor[STEP] >= 0:
        if is_full(pool):
            return False
        advanced = signed(advances[cursor[STEP]])
        record = keyed(pool, signed(RETRACE), (advanced, cursor[VALUE], cursor[RECORD], 0))
        if not cells[record + FIRST]:
            estimated = cells[advanced + ITEMS + 1]
            queue = keyed(pool, signed(PASSED), (n_states + cursor[VALUE], cursor[RECORD], -1, 0))
            head = tail = queue
            cells[tail + FIRST] = 0
            best = 0
            while head:
                state = cells[head + ITEMS]
                stack = cells[head + ITEMS + 1]
                due = _weight(cells, cells[advanced + FIRST], state - n_states, stack)
                for index in range(len(arcs)):
                    arc = arcs[unsigned(index)]
                    if arc.target != state:
                        continue
                    if is_full(pool):
                        return False
                    before = stack
                    if arc.call < 0:
                        before = pushed(pool, ~arc.call, stack)
                    elif arc.call > 0:
                        if stack == EMPTY or cells[stack + ITEMS + SYMBOL] != arc.call - 1:
                            continue
                        before = cells[stack + ITEMS + BELOW]
                    reads = arc.source < n_states
                    column = cells[advanced + (ITEMS if reads else FIRST)]
                    weight = _weight(cells, column, arc.source % n_states, before)
                    if weight == NEVER:
                        continue
                    weight += _reduced(network, cells, estimated, index)
                    if weight != due + reads * cells[advanced + SECOND]:
                        continue
                    seen = queue
                    while seen:
                        if cells[seen + ITEMS] == arc.source and cells[seen + ITEMS + 1] == before:
                            break
                        seen = cells[seen + FIRST]
                    if seen:
                        continue
                    way = keyed(pool, signed(PASSED), (arc.source, before, index, head))
                    spent = cells[head + SECOND] + _price(network, cells, estimated, index)
                    cells[way + SECOND] = spent
                    if not reads:
                        cells[way + FIRST] = 0
                        cells[tail + FIRST] = way
                        tail = way
                    elif not best or spent > cells[best + SECOND]:
                        best = way
                head = cells[head + FIRST]
            assert best
            cells[record + FIRST] = best
        way = cells[record + FIRST]
        advances[cursor[STEP]] = way
        cursor[VALUE] = cells[way + ITEMS]
        cursor[RECORD] = cells[way + ITEMS + 1]
        cursor[STEP] -= 1
    return True
