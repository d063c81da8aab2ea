"""The entry of a list that is nearest to a stretch of the input, if any is within a budget.

The candidates come from a table of whole entries, then from the level of the index that allows
enough edits, or without one from the whole list. Myers' bit vectors count the edits between folded
texts, and those that pass are aligned under the true costs, within the band that the budget allows.
"""

from typing import Any, NamedTuple

import numpy as np

from structpr.kernels.jit import Array, borrowing, kernel, prefetch, signed, unsigned
from structpr.kernels.lists.keys import (
    DROPPED,
    ENTRY_MASK,
    check_bits,
    is_equal,
    keys_of,
    whole_key,
)

NEVER = 1 << 61  # the cost of an edit that is forbidden
NO_ENTRY = -1
# An answer is an entry's number above these flags: the entry differs from the stretch; another is
# as cheap; another also has as few gaps; and the entry may be spelt in another letter case.
CHANGED, UNSURE, UNSURE_BY_GAPS, RESPELT = 1, 2, 4, 8
FLAG_BITS = 4
_REMEMBERED = 32
# Entries lie all over the memory, so this many are asked for before any is read.
_AHEAD = 256

# A list under one table of costs. Its tables begin at the offsets that are named after them.
USE: np.dtype[Any] = np.dtype(
    [
        (name, np.int64)
        for name in [
            "first_entry",
            "end_entry",
            "first_slot",
            "slot_mask",
            "first_level",
            "end_level",
            "table",
            "least_counted",
            "least_missing",
            "least_extra",
            "gap_tie",
            "extra_tie",
            "free_edits",
            "counted",
            "width",  # of the entries, if all have one; else 0
        ]
    ]
)


class Lists(NamedTuple):
    uses: Array
    symbols: Array  # of all entries of all lists
    offsets: Array
    counts: Array  # empty if no list has any
    whole: Array  # the tables of whole entries
    levels: Array
    masks: Array
    buckets: Array
    slots: Array
    # By table, and by *groups* of symbols that no cost tells apart.
    group: Array  # of each symbol
    fold: Array  # of each symbol
    substitute: Array
    missing: Array
    extra: Array
    wild: Array  # whether a symbol of no list is cheap to read for one of them, or as an extra one
    # For each code of the batch. A symbol of no list has the last number.
    symbol_of: Array
    group_of: Array
    respelt: Array  # `RESPELT`, or 0


class Scratch(NamedTuple):
    stretch: Array  # its symbols, its groups and its folded symbols
    places: Array  # of each folded symbol in the stretch, as bits; zero between calls
    keys: Array
    ahead: Array
    places_found: Array  # for each use: where in its string the last unchanged entry began
    seen: Array
    cells: Array  # the costs and the ties of an alignment
    best: Array  # its cost, its tie, its answer, and the entry's own tie


def new_scratch(lists: Lists, longest_entry: int, longest_stretch: int) -> Scratch:
    return Scratch(
        np.empty((3, longest_stretch + 1), np.int64),
        np.zeros(len(lists.group) + 1, np.int64),
        np.empty((2 * len(lists.masks) + 1) * (2 * lists.levels["edits"].max() + 1), np.int64),
        np.empty(_AHEAD, np.int64),
        np.zeros(len(lists.uses), np.int64),
        np.empty(_REMEMBERED, np.int64),
        np.empty((longest_entry + 1, longest_stretch + 2, 2), np.int64),
        np.empty(4, np.int64),
    )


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
def _aligned(lists: Lists, use: Any, scratch: Scratch, entry: int, size: int, budget: int) -> bool:
    """Fill the cells. Say whether the last, at (the entry's length, `size`), is within a budget."""
    cells = scratch.cells
    begin, end = _span(lists, use, entry)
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
def _folded_edits(lists: Lists, use: Any, scratch: Scratch, entry: int, size: int) -> int:
    """The unit distance of an entry from a stretch of 1 to 63 folded symbols."""
    fold = lists.fold[unsigned(use.table)]
    rising = -1
    falling = 0
    edits = size
    begin, end = _span(lists, use, entry)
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
def _folded_mismatches(lists: Lists, use: Any, scratch: Scratch, entry: int, size: int) -> int:
    """Where no gap is affordable, this stands in for `_folded_edits`."""
    fold = lists.fold[unsigned(use.table)]
    begin, end = _span(lists, use, entry)
    count = 0
    for at in range(min(size, end - begin)):
        read = scratch.stretch[0, unsigned(at)]
        count += signed(fold[lists.symbols[unsigned(begin + at)]] != fold[unsigned(read)])
    return count


@borrowing
def _rank(lists: Lists, use: Any, best: Array, entry: int, cost: int, tie: int) -> None:
    """Weigh an entry that costs no more than the best so far against it.

    The greater count wins, then the lesser tie, and then the earlier entry.
    """
    old = best[2] >> FLAG_BITS
    if cost < best[0] or old == NO_ENTRY:
        best[0], best[1], best[2], best[3] = cost, tie, entry << FLAG_BITS, tie
        return
    if old == entry:
        return
    best[1] = min(best[1], tie)
    if use.counted and lists.counts[entry] != lists.counts[old]:
        if lists.counts[entry] > lists.counts[old]:
            best[2], best[3] = entry << FLAG_BITS, tie
        return
    flags = best[2] & UNSURE_BY_GAPS if tie >> 32 > best[3] >> 32 else 0
    if tie >> 32 == best[3] >> 32 or use.counted:
        flags = UNSURE_BY_GAPS
    if tie < best[3] or (tie == best[3] and entry < old):
        old, best[3] = entry, tie
    best[2] = old << FLAG_BITS | UNSURE | flags


@borrowing
def _copy_of(lists: Lists, use: Any, scratch: Scratch, size: int) -> int:
    """The entry that is the stretch itself, if there is one."""
    key = whole_key(scratch.stretch[0], 0, size)
    slot = key & use.slot_mask
    while lists.whole[unsigned(use.first_slot + slot)]:
        held = lists.whole[unsigned(use.first_slot + slot)]
        if held & ~ENTRY_MASK == check_bits(key):
            entry = use.first_entry + (held & ENTRY_MASK) - 1
            begin, end = _span(lists, use, entry)
            if end - begin == size and is_equal(lists.symbols, begin, scratch.stretch[0], 0, size):
                return signed(entry)
        slot = slot + 1 & use.slot_mask
    return NO_ENTRY


@borrowing
def _read(lists: Lists, scratch: Scratch, codes: Array, begin: int, size: int) -> int:
    """Note a stretch's symbols, and give `RESPELT` if any code has that."""
    respelt = 0
    scratch.stretch[0, 0] = 0
    for at in range(unsigned(size)):
        scratch.stretch[0, at] = lists.symbol_of[codes[unsigned(begin) + at]]
        respelt |= lists.respelt[codes[unsigned(begin) + at]]
    return respelt


@borrowing
def _read_groups(lists: Lists, scratch: Scratch, codes: Array, begin: int, size: int) -> None:
    scratch.stretch[1, 0] = 0
    for at in range(unsigned(size)):
        scratch.stretch[1, at] = lists.group_of[codes[unsigned(begin) + at]]


@borrowing
def anticipate(lists: Lists, scratch: Scratch, codes: Array, begin: int, lengths: Array) -> None:
    """Ask for the entries that strings in a row hold, if they do so where the last string did.

    Each string is followed by one more code. This changes no answer.
    """
    ahead = scratch.ahead
    for number in range(len(lists.uses)):
        use = lists.uses[number]
        at = begin + scratch.places_found[number]
        size = 0
        for string in range(min(len(lengths), _AHEAD) if use.width else 0):
            if scratch.places_found[number] + use.width <= lengths[string]:
                _read(lists, scratch, codes, at, use.width)
                ahead[size] = whole_key(scratch.stretch[0], 0, use.width)
                prefetch(lists.whole, use.first_slot + (ahead[size] & use.slot_mask))
                size += 1
            at += lengths[string] + 1
        for index in range(size):
            for step in range(2):
                slot = use.first_slot + (ahead[index] + step & use.slot_mask)
                entry = (lists.whole[unsigned(slot)] ^ check_bits(ahead[index])) - 1
                if entry < ENTRY_MASK:
                    prefetch(lists.symbols, lists.offsets[use.first_entry] + entry * use.width)


@borrowing
def _span(lists: Lists, use: Any, entry: int) -> tuple[int, int]:
    """Where an entry's symbols begin and end. One width for all spares a load."""
    if use.width:
        begin = lists.offsets[unsigned(use.first_entry)] + (entry - use.first_entry) * use.width
        return begin, begin + use.width
    return lists.offsets[unsigned(entry)], lists.offsets[unsigned(entry + 1)]


@borrowing
def _bucket(level: Any, key: int) -> int:
    return unsigned(level["first_bucket"] + (key & level["bucket_mask"]))


@borrowing
def _candidates(
    lists: Lists, use: Any, scratch: Scratch, level: Any, n_keys: int, cursor: tuple[int, int]
) -> tuple[int, tuple[int, int]]:
    """Fill `ahead` with entries that are filed under the keys. Count them, and move the cursor.

    That is a key's number, and how many slots of its bucket are done.
    """
    size = 0
    done = cursor[1]
    for which in range(cursor[0], n_keys):
        bucket = _bucket(level, scratch.keys[which])
        first = signed(lists.buckets[bucket])
        check = check_bits(scratch.keys[which])
        for slot in range(first + done, signed(lists.buckets[bucket + unsigned(1)])):
            if size == _AHEAD:
                return size, (which, slot - first)
            own = lists.slots[unsigned(slot)] ^ check
            scratch.ahead[unsigned(size)] = use.first_entry + own
            size += signed(own <= ENTRY_MASK)
        done = 0
    return size, (n_keys, 0)


@borrowing
def _search(lists: Lists, use: Any, scratch: Scratch, size: int) -> None:
    """Rank every entry within the cost that `best` holds."""
    best = scratch.best
    folded = scratch.stretch[2]
    n_folded = 0
    n_wild = 0
    for at in range(size):
        symbol = scratch.stretch[0, at]
        if symbol == len(lists.group) - 1:
            n_wild += signed(lists.wild[use.table, scratch.stretch[1, at]])
        folded[n_folded] = lists.fold[use.table, symbol]
        n_folded += signed(folded[n_folded] != DROPPED)
    has_gaps = best[0] >= min(use.least_missing, use.least_extra)
    counts_edits = 0 < n_folded < 64 and has_gaps
    for at in range(n_folded if counts_edits else 0):
        scratch.places[folded[at]] |= 1 << at
    edits = best[0] // use.least_counted + n_wild
    index = use.first_level
    while index < use.end_level and lists.levels[index]["edits"] < edits:
        index += 1
    is_filed = index < use.end_level
    level = lists.levels[index if is_filed else 0]
    spread = edits if is_filed and level["both_ends"] and has_gaps else 0
    keys = scratch.keys
    n_keys = 0
    for length in range(max(0, n_folded - spread), n_folded + spread + 1):
        n_keys += keys_of(level, lists.masks, folded, n_folded, length, keys[n_keys:])
    for which in range(n_keys if is_filed else 0):
        prefetch(lists.buckets, _bucket(level, keys[which]))
    for which in range(n_keys if is_filed else 0):
        prefetch(lists.slots, lists.buckets[_bucket(level, keys[which])])
    cursor = 0, 0
    n_seen = 0
    n_ahead = _AHEAD
    while n_ahead == _AHEAD:
        if is_filed:
            n_ahead, cursor = _candidates(lists, use, scratch, level, n_keys, cursor)
        else:
            n_ahead = min(_AHEAD, use.end_entry - use.first_entry - cursor[1])
            for index in range(n_ahead):
                scratch.ahead[index] = use.first_entry + cursor[1] + index
            cursor = 0, cursor[1] + n_ahead
        for entry in scratch.ahead[:n_ahead]:
            prefetch(lists.symbols, _span(lists, use, entry)[0])
        for entry in scratch.ahead[:n_ahead]:
            found = 0
            if counts_edits:
                found = _folded_edits(lists, use, scratch, entry, n_folded)
            elif not has_gaps:
                found = _folded_mismatches(lists, use, scratch, entry, size)
            if min(max(0, found - n_wild), 64) * min(use.least_counted, NEVER >> 8) > best[0]:
                continue
            is_new = True
            for earlier in range(min(n_seen, _REMEMBERED)):
                is_new &= scratch.seen[earlier] != entry
            if not is_new:
                continue
            scratch.seen[n_seen % _REMEMBERED] = entry
            n_seen += 1
            if _aligned(lists, use, scratch, entry, size, best[0]):
                begin, end = _span(lists, use, entry)
                last = scratch.cells[end - begin, size]
                _rank(lists, use, best, entry, last[0], last[1])
    for at in range(n_folded if counts_edits else 0):
        scratch.places[folded[at]] = 0


@borrowing
def nearest(
    lists: Lists, use: Any, scratch: Scratch, codes: Array, begin: int, size: int, budget: int
) -> tuple[int, int, int]:
    """The cost, the tie and the answer for `codes[begin:begin + size]`. No answer is negative."""
    respelt = _read(lists, scratch, codes, begin, size)
    copy = _copy_of(lists, use, scratch, size)
    if not use.free_edits and (copy != NO_ENTRY or not budget):
        return 0, 0, copy << FLAG_BITS | respelt
    _read_groups(lists, scratch, codes, begin, size)
    best = scratch.best
    best[0] = min(budget, NEVER - 1)
    best[2] = NO_ENTRY << FLAG_BITS
    _search(lists, use, scratch, size)
    return best[0], best[1], best[2] | (CHANGED if best[2] >> FLAG_BITS != copy else respelt)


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
        _read(lists, scratch, codes, pairs[pair, 3], column)
        _read_groups(lists, scratch, codes, pairs[pair, 3], column)
        _aligned(lists, use, scratch, entry, column, pairs[pair, 2])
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
