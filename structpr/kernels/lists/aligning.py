"""One entry against one stretch: quick counts of edits, and the alignment under the true costs."""

from typing import Any

import numpy as np

from structpr.kernels.jit import Array, borrowing, kernel, signed, unsigned
from structpr.kernels.lists.keys import DROPPED
from structpr.kernels.lists.tables import NEVER, Lists, Scratch, note_groups, note_symbols, span_of


@borrowing
def _better(cost: int, tie: int, other_cost: int, other_tie: int) -> tuple[int, int]:
    is_other = (other_cost < cost) | ((other_cost == cost) & (other_tie < tie))
    return (other_cost if is_other else cost), (other_tie if is_other else tie)


@borrowing
def _prices(lists: Lists, use: Any, scratch: Scratch, symbol: int, at: int) -> tuple[int, int, int]:
    """Of reading the stretch's symbol for an entry's, of missing the one, and of an extra other."""
    group = lists.group[symbol]
    seen = unsigned(scratch.stretch[1, unsigned(at)])
    table = unsigned(use.table)
    read = 0 if scratch.stretch[0, unsigned(at)] == symbol else lists.substitute[table, group, seen]
    return read, lists.missing[table, group], lists.extra[table, seen]


@borrowing
def aligned(lists: Lists, use: Any, scratch: Scratch, entry: int, size: int, budget: int) -> bool:
    """Fill the cells. Say whether the last, at (the entry's length, `size`), is within a budget."""
    cells = scratch.cells
    begin, end = span_of(lists, use, entry)
    length = end - begin
    behind = min(length, budget // max(1, use.least_missing)) if use.least_missing else length
    ahead = min(size, budget // max(1, use.least_extra)) if use.least_extra else size
    if length - size > behind or size - length > ahead:
        return False
    cells[0, 0, 0] = 0
    cells[0, 0, 1] = 0
    for column in range(ahead):
        extra = lists.extra[unsigned(use.table), unsigned(scratch.stretch[1, column])]
        cells[0, column + 1, 0] = min(NEVER, cells[0, column, 0] + extra)
        cells[0, column + 1, 1] = cells[0, column, 1] + use.extra_tie
    for row in range(1, length + 1):
        symbol = lists.symbols[unsigned(begin + row - 1)]
        above = cells[unsigned(row - 1)]
        least = NEVER
        cost = NEVER
        tie = 0
        for column in range(max(0, row - behind), min(size, row + ahead) + 1):
            before = unsigned(max(0, column - 1))
            read, missing, extra = _prices(lists, use, scratch, symbol, before)
            cost, tie = _better(NEVER, 0, cost + extra, tie + use.extra_tie)
            if column:
                cost, tie = _better(cost, tie, above[before, 0] + read, above[before, 1])
            if column < row + ahead:
                over = above[unsigned(column)]
                cost, tie = _better(cost, tie, over[0] + missing, over[1] + use.gap_tie)
            cells[unsigned(row), unsigned(column), 0] = cost
            cells[unsigned(row), unsigned(column), 1] = tie
            least = min(least, cost)
        if least > budget:
            return False
    return bool(cells[length, size, 0] <= budget)


@borrowing
def folded_edits(lists: Lists, use: Any, scratch: Scratch, entry: int, size: int) -> int:
    """The unit distance of an entry from a stretch of 1 to 63 folded symbols."""
    fold = lists.fold[unsigned(use.table)]
    rising = -1
    falling = 0
    edits = size
    begin, end = span_of(lists, use, entry)
    for at in range(unsigned(begin), unsigned(end)):
        symbol = fold[lists.symbols[at]]
        if symbol == DROPPED:
            continue
        equal = scratch.places[unsigned(symbol)] | falling
        same = ((equal & rising) + rising ^ rising) | equal
        up = falling | ~(same | rising)
        down = rising & same
        edits += (up >> size - 1 & 1) - (down >> size - 1 & 1)
        up = up << 1 | 1
        rising = down << 1 | ~(same | up)
        falling = up & same
    return edits


@borrowing
def folded_mismatches(lists: Lists, use: Any, scratch: Scratch, entry: int, size: int) -> int:
    """Where no gap is affordable, this stands in for `folded_edits`."""
    fold = lists.fold[unsigned(use.table)]
    begin, end = span_of(lists, use, entry)
    count = 0
    for at in range(min(size, end - begin)):
        read = scratch.stretch[0, unsigned(at)]
        count += signed(fold[lists.symbols[unsigned(begin + at)]] != fold[unsigned(read)])
    return count


@kernel
def edit_scripts(lists: Lists, scratch: Scratch, codes: Array, pairs: Array) -> Array:
    """For rows (use, entry, cost, begin, size): the edits of a best alignment, pair by pair.

    Each is a row (the pair, the place in the stretch, in the entry, whether each has a symbol, and
    the cost), and those of one pair come last first.
    """
    found = [(0, 0, 0, 0, 0, 0)][:0]
    cells = scratch.cells
    for pair in range(len(pairs)):
        use = lists.uses[pairs[pair, 0]]
        entry = pairs[pair, 1]
        column = pairs[pair, 4]
        row = lists.offsets[entry + 1] - lists.offsets[entry]
        for at in range(row + 1):
            for place in range(column + 1):
                cells[at, place, 0] = NEVER
        note_symbols(lists, scratch, codes, pairs[pair, 3], column)
        note_groups(lists, scratch, codes, pairs[pair, 3], column)
        aligned(lists, use, scratch, entry, column, pairs[pair, 2])
        while row or column:
            symbol = lists.symbols[lists.offsets[entry] + row - 1] if row else lists.symbols[0]
            read, missing, extra = _prices(lists, use, scratch, symbol, max(0, column - 1))
            here = cells[row, column, 0], cells[row, column, 1]
            ways = (1, 1, read, 0), (1, 0, missing, use.gap_tie), (0, 1, extra, use.extra_tie)
            for down, across, cost, tie in ways:
                if row >= down and column >= across:
                    before = cells[row - down, column - across]
                    if (before[0] + cost, before[1] + tie) == here:
                        row -= down
                        column -= across
                        if not (down and across and scratch.stretch[0, column] == symbol):
                            found.append((pair, column, row, across, down, cost))
                        break
    rows = np.empty((len(found), 6), np.int64)
    for index in range(len(found)):
        for part in range(6):
            rows[index, part] = found[index][part]
    return rows
