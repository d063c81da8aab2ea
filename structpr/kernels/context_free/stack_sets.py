"""Weighted sets of stacks, as shared tries in a pool that holds each record only once.

A *node* lists, for each symbol that can be on top, the least weight of a stack that has it and the
node of what lies below. Its own least weight is 0, so equal sets have one node. The pool also
remembers the result of every operation, which makes a repeated one a single lookup.
"""

from typing import NamedTuple

from structpr.kernels.jit import Array, borrowing, signed, unsigned

NEVER = 1 << 61  # the weight of what is impossible

# The cells of a record: its kind and size, its successor in a bucket, two results, and its items.
HEAD, NEXT, FIRST, SECOND, ITEMS = range(5)
KINDS = 8
# An entry of a node is three items. Its first result is the greatest weight of its stacks.
NODE, UNION = range(2)
SYMBOL, WEIGHT, BELOW, ENTRY = range(4)
# Cell 0 counts the cells in use, and the first record is the node of the empty stack.
EMPTY = 1
FULL = -1


class Pool(NamedTuple):
    cells: Array
    buckets: Array  # as many as a power of two
    draft: Array  # the items of a record that is being looked up, after four for short ones


@borrowing
def end_of(cells: Array, record: int) -> int:
    return signed(record + ITEMS + (cells[unsigned(record)] >> 3))


@borrowing
def bucket_of(pool: Pool, items: Array, begin: int, end: int) -> int:
    mixed = unsigned(end - begin)
    for at in range(unsigned(begin), unsigned(end)):
        mixed = (mixed ^ unsigned(items[at])) * unsigned(0x5851F42D4C957F2D)
        mixed ^= mixed >> unsigned(29)
    return signed(mixed & unsigned(len(pool.buckets) - 1))


@borrowing
def relink(pool: Pool, linked: int) -> None:
    """Put the records from the cell `linked` on into their buckets."""
    cells = pool.cells
    while linked < cells[0]:
        end = end_of(cells, linked)
        bucket = bucket_of(pool, cells, linked + ITEMS, end)
        cells[linked + NEXT] = pool.buckets[bucket]
        pool.buckets[bucket] = linked
        linked = end


@borrowing
def intern(pool: Pool, kind: int, begin: int, end: int) -> int:
    """The record whose items are `draft[begin:end]`. The results of a new one are 0."""
    cells, buckets, draft = pool
    size = end - begin
    bucket = unsigned(bucket_of(pool, draft, begin, end))
    record = signed(buckets[bucket])
    while record:
        if cells[unsigned(record)] == size * KINDS + kind:
            at = 0
            while at < size and cells[unsigned(record + ITEMS + at)] == draft[unsigned(begin + at)]:
                at += 1
            if at == size:
                return record
        record = signed(cells[unsigned(record + NEXT)])
    record = signed(cells[0])
    cells[0] = record + ITEMS + size
    cells[unsigned(record)] = size * KINDS + kind
    cells[unsigned(record + NEXT)] = buckets[bucket]
    cells[unsigned(record + FIRST)] = cells[unsigned(record + SECOND)] = 0
    for at in range(size):
        cells[unsigned(record + ITEMS + at)] = draft[unsigned(begin + at)]
    buckets[bucket] = record
    return record


@borrowing
def keyed(pool: Pool, kind: int, key: tuple[int, int, int, int]) -> int:
    """The record of four items."""
    draft = pool.draft
    draft[0], draft[1], draft[2], draft[3] = key
    return intern(pool, kind, 0, 4)


@borrowing
def is_full(pool: Pool) -> bool:
    """Whether less room is left than is used between two such checks."""
    return bool(pool.cells[0] + 4 * len(pool.draft) > len(pool.cells))


@borrowing
def pushed(pool: Pool, symbol: int, node: int) -> int:
    draft = pool.draft
    draft[SYMBOL] = symbol
    draft[WEIGHT] = 0
    draft[BELOW] = node
    record = intern(pool, signed(NODE), signed(0), signed(ENTRY))
    pool.cells[unsigned(record + FIRST)] = pool.cells[unsigned(node + FIRST)]
    return record


@borrowing
def entry_of(cells: Array, node: int, symbol: int) -> int:
    """The first cell of a symbol's entry, or 0."""
    for at in range(node + ITEMS, end_of(cells, node), ENTRY):
        if cells[unsigned(at)] == symbol:
            return at
    return 0


@borrowing
def _request(pool: Pool, light: int, heavy: int, surplus: int, bound: int) -> int:
    """The node of a union if it is known, or else minus the record that is to get it."""
    cells = pool.cells
    greatest = cells[unsigned(light + FIRST)]
    if surplus >= bound or heavy == light:
        if greatest < bound:
            return light
        heavy = light
        surplus = bound
    else:
        bound = min(bound, 1 + max(greatest, surplus + cells[unsigned(heavy + FIRST)]))
    record = keyed(pool, signed(UNION), (light, heavy, surplus, bound))
    known = signed(cells[unsigned(record + FIRST)])
    return known if known else -record


@borrowing
def union(pool: Pool, light: int, heavy: int, surplus: int, bound: int) -> int:
    """The stacks of two nodes that weigh less than a bound, each at its least weight; or FULL.

    Those of `heavy` weigh a surplus more than it says. A union that needs another waits for it.
    """
    cells, _, draft = pool
    node = _request(pool, light, heavy, surplus, bound)
    record = max(0, -node)
    if record:
        cells[record + SECOND] = 0
    while record:
        if is_full(pool):
            return FULL
        light = cells[record + ITEMS]
        heavy = cells[record + ITEMS + 1]
        surplus = cells[record + ITEMS + 2]
        bound = cells[record + ITEMS + 3]
        left = light + ITEMS
        right = heavy + ITEMS
        end = 4
        greatest = 0
        node = 0
        while node >= 0:
            one = cells[left] if left < end_of(cells, light) else NEVER
            other = cells[right] if right < end_of(cells, heavy) else NEVER
            symbol = min(one, other)
            if symbol == NEVER:
                break
            low = high = (NEVER, 0)
            if one == symbol:
                low = (cells[left + WEIGHT], cells[left + BELOW])
                left += ENTRY
            if other == symbol:
                high = (cells[right + WEIGHT] + surplus, cells[right + BELOW])
                right += ENTRY
            if high[0] < low[0]:
                low, high = high, low
            if low[0] < bound:
                node = _request(pool, low[1], high[1], high[0] - low[0], bound - low[0])
                draft[end + SYMBOL] = symbol
                draft[end + WEIGHT] = low[0]
                draft[end + BELOW] = node
                end += ENTRY
                greatest = max(greatest, low[0] + cells[abs(node) + FIRST])
        if node < 0:
            cells[SECOND - node] = record
            record = -node
        else:
            node = intern(pool, signed(NODE), signed(4), end)
            cells[node + FIRST] = greatest
            cells[record + FIRST] = node
            record = cells[record + SECOND]
    return node
