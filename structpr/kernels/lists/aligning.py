"""One entry against one stretch: quick counts of edits, and the alignment under the true costs."""

from typing import Any

import numpy as np

from structpr.kernels.jit import Array, borrowing, kernel, signed, unsigned
from structpr.kernels.lists.keys import DROPPED
from structpr.kernels.lists.long_edits import note_long_edits, spells
from structpr.kernels.lists.tables import (
    BARE,
    CONTINUES,
    ENDING,
    HEAD,
    IN_RUN,
    N_LONG,
    NEIGHBOUR,
    NEVER,
    TAIL,
    Lists,
    Long,
    Scratch,
    meets,
    note_borders,
    note_groups,
    note_symbols,
    span_of,
)

# The layers of a cell: its best way, and those that end in a missing and in an extra symbol.
_BEST, _MISSED, _ADDED = range(3)
# The kinds of step in a script.
KEPT, CHANGED_SYMBOLS, SWAPPED = range(3)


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
def _middle(
    lists: Lists, long: Long | None, use: Any, scratch: Scratch, entry: int
) -> tuple[int, int]:
    """The begin and the length of an entry without its borders. It is negative if they differ."""
    begin, end = span_of(lists, use, entry)
    if long is None:
        return begin, end - begin
    head = scratch.counts[HEAD]
    length = end - begin - head - scratch.counts[TAIL]
    if length < 0 or (length and scratch.counts[ENDING] == BARE):
        return 0, -1
    for at in range(head + scratch.counts[TAIL]):
        symbol = lists.symbols[begin + at + (0 if at < head else length)]
        if not meets(lists, long, symbol, scratch.pins[0, at], scratch.pins[1, at]):
            return 0, -1
    return begin + head, length


@borrowing
def _onward(long: Long | None, use: Any, cell: Array, layer: int) -> tuple[int, int]:
    """The cost and the tie from which a run goes on after a cell, or begins."""
    if long is None:
        return cell[_BEST, 0], cell[_BEST, 1]
    return _better(cell[layer, 0], cell[layer, 1], cell[_BEST, 0] + use.gap, cell[_BEST, 1])


@borrowing
def _jumped(
    lists: Lists,
    long: Long,
    scratch: Scratch,
    begin: int,
    place: tuple[int, int],
    band: tuple[int, int],
    first: int,
) -> tuple[int, int, int]:
    """The best cost and tie of the long edits into a cell, and the first edit that ends later."""
    row, column = place
    best = NEVER, 0
    while first < scratch.counts[N_LONG] and scratch.long_edits[first].stop <= column:
        edit = scratch.long_edits[first]
        first += 1
        origin = row - edit.count
        is_filled = origin >= 0 and -band[0] <= edit.start - origin <= band[1]
        if edit.stop == column and is_filled and spells(lists, long, scratch, edit, begin + row):
            source = scratch.cells[origin, edit.start, _BEST]
            best = _better(best[0], best[1], source[0] + edit.price, source[1])
    return best[0], best[1], first


@borrowing
def aligned(
    lists: Lists, long: Long | None, use: Any, scratch: Scratch, entry: int, size: int, budget: int
) -> tuple[int, int]:
    """Fill the cells, and give the best cost and its tie. Past the budget they mean nothing."""
    cells = scratch.cells
    begin, length = _middle(lists, long, use, scratch, entry)
    behind = min(length, budget // max(1, use.least_missing)) if use.least_missing else length
    ahead = min(size, budget // max(1, use.least_extra)) if use.least_extra else size
    if length < 0 or length - size > behind or size - length > ahead:
        return NEVER, 0
    alive = 0  # the last row that has a cell within the budget
    for row in range(length + 1):
        symbol = lists.symbols[unsigned(begin + max(0, row - 1))]
        above = cells[unsigned(max(0, row - 1))]
        adding = NEVER, 0
        least = NEVER
        jump = 0
        for column in range(max(0, row - behind), min(size, row + ahead) + 1):
            before = unsigned(max(0, column - 1))
            read, missing, extra = _prices(lists, use, scratch, symbol, before)
            added = _better(NEVER, 0, adding[0] + extra, adding[1] + use.extra_tie)
            best = added if row or column else (0, 0)
            missed = (NEVER if row or column or not scratch.counts[CONTINUES] else 0), 0
            if row and column:
                diagonal = above[before, _BEST]
                best = _better(best[0], best[1], diagonal[0] + read, diagonal[1])
            if row and column < row + ahead:
                cost, tie = _onward(long, use, above[unsigned(column)], _MISSED)
                missed = min(NEVER, cost + missing), tie + use.gap_tie
                best = _better(best[0], best[1], missed[0], missed[1])
            if long is not None:
                place = row, column
                cost, tie, jump = _jumped(lists, long, scratch, begin, place, (behind, ahead), jump)
                best = _better(best[0], best[1], cost, tie)
            cell = cells[unsigned(row), unsigned(column)]
            cell[_BEST, 0], cell[_BEST, 1] = best
            adding = best
            if long is not None:
                cell[_MISSED, 0], cell[_MISSED, 1] = missed
                cell[_ADDED, 0], cell[_ADDED, 1] = added
                adding = _onward(long, use, cell, _ADDED)
            least = min(least, best[0])
        alive = row if least <= budget else alive
        if row - alive >= use.widest:
            return NEVER, 0
    last = cells[length, size, _MISSED if scratch.counts[ENDING] == IN_RUN else _BEST]
    return last[0], last[1]


@borrowing
def folded_edits(
    lists: Lists, long: Long | None, use: Any, scratch: Scratch, entry: int, size: int
) -> int:
    """The unit distance of an entry from 1 to 63 folded symbols, with swaps if there are any."""
    fold = lists.fold[unsigned(use.table)]
    rising = -1
    falling = 0
    same = 0
    earlier = 0
    swaps = -1 if long is not None and use.least_swap < NEVER else 0
    edits = size
    begin, end = span_of(lists, use, entry)
    for at in range(unsigned(begin), unsigned(end)):
        symbol = fold[lists.symbols[at]]
        if symbol == DROPPED:
            continue
        places = scratch.places[unsigned(symbol)]
        swapped = (places & ~same) << 1 & earlier
        earlier = places & swaps
        equal = places | falling
        same = ((equal & rising) + rising ^ rising) | equal | swapped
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
        read = scratch.variant[0, unsigned(at)]
        count += signed(fold[lists.symbols[unsigned(begin + at)]] != fold[unsigned(read)])
    return count


@borrowing
def _last_step(
    lists: Lists,
    long: Long | None,
    use: Any,
    scratch: Scratch,
    begin: int,
    place: tuple[int, int, int],
) -> tuple[int, int, int, int, int]:
    """The step into a row, a column and a layer: its kind, its symbols of the entry and of the
    stretch, its cost, and the layer before it.
    """
    cells = scratch.cells
    row, column, layer = place
    here = cells[row, column, layer, 0], cells[row, column, layer, 1]
    symbol = lists.symbols[begin + max(0, row - 1)]
    read, missing, extra = _prices(lists, use, scratch, symbol, max(0, column - 1))
    if layer == _BEST:
        diagonal = cells[max(0, row - 1), max(0, column - 1), _BEST]
        is_read = row > 0 and column > 0 and (diagonal[0] + read, diagonal[1]) == here
        if is_read and scratch.stretch[0, column - 1] == symbol:
            return KEPT, 1, 1, 0, _BEST
        if long is not None:
            for edit in scratch.long_edits[: scratch.counts[N_LONG]]:
                fits = edit.stop == column and edit.count <= row
                if fits and spells(lists, long, scratch, edit, begin + row):
                    source = cells[row - edit.count, edit.start, _BEST]
                    if (source[0] + edit.price, source[1]) == here:
                        kind = SWAPPED if edit.first == NEIGHBOUR else CHANGED_SYMBOLS
                        return kind, edit.count, column - edit.start, edit.price, _BEST
        if is_read:
            return CHANGED_SYMBOLS, 1, 1, read, _BEST
        cost, tie = _onward(long, use, cells[max(0, row - 1), column], _MISSED)
        layer = _MISSED if row and (cost + missing, tie + use.gap_tie) == here else _ADDED
    down, price, tie = (1, missing, use.gap_tie) if layer == _MISSED else (0, extra, use.extra_tie)
    before = cells[row - down, column - 1 + down, _BEST]
    if (before[0] + use.gap + price, before[1] + tie) == here:
        return CHANGED_SYMBOLS, down, 1 - down, price + use.gap, _BEST
    return CHANGED_SYMBOLS, down, 1 - down, price, layer


@kernel
def edit_scripts(lists: Lists, scratch: Scratch, codes: Array, tests: Array, pairs: Array) -> Array:
    """For some tests, and rows (entry, cost, begin): the edits of a best alignment, test by test.

    Each is a row (the test, its kind, the places in the stretch and in the entry, the symbols of
    each, and the cost). Those of one test come last first, and their places leave out the head.
    """
    found = [(0, 0, 0, 0, 0, 0, 0)][:0]
    for pair in range(len(pairs)):
        use = lists.uses[tests[pair].use]
        entry, cost = pairs[pair, 0], pairs[pair, 1]
        first, column = note_borders(lists, lists.long, scratch, tests[pair], codes, pairs[pair, 2])
        note_symbols(lists, scratch, codes, first, column)
        note_groups(lists, scratch, codes, first, column)
        note_long_edits(lists.long, use, scratch, column, cost)
        begin, row = _middle(lists, lists.long, use, scratch, entry)
        for at in range(row + 1):
            for place in range(column + 1):
                for layer in range(scratch.cells.shape[2]):
                    scratch.cells[at, place, layer, 0] = NEVER
        aligned(lists, lists.long, use, scratch, entry, column, cost)
        layer = _MISSED if tests[pair].ending == IN_RUN else _BEST
        while row or column:
            step = _last_step(lists, lists.long, use, scratch, begin, (row, column, layer))
            kind, down, across, price, layer = step
            row -= down
            column -= across
            if kind != KEPT:
                found.append((pair, kind, column, row, across, down, price))
    rows = np.empty((len(found), 7), np.int64)
    for index in range(len(found)):
        for part in range(7):
            rows[index, part] = found[index][part]
    return rows
