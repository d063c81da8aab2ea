"""The swaps and rewrites that fit a stretch, and its *variants*: what undoing some of them leaves.

They are the stretch's lattice. An alignment jumps over them. The index counts a swap as one edit
unless it is cheaper than any that it counts, and looks up a variant for each choice of the others.
"""

from typing import Any

from structpr.kernels.jit import Array, borrowing, signed
from structpr.kernels.lists.tables import (
    CERTAIN,
    HEAD,
    N_LONG,
    NEIGHBOUR,
    TAIL,
    Lists,
    Long,
    Scratch,
    meets,
)


@borrowing
def _note(scratch: Scratch, start: int, stop: int, price: int, first: int, count: int) -> None:
    edit = scratch.long_edits[scratch.counts[N_LONG]]
    scratch.counts[N_LONG] += 1
    edit.start = start
    edit.stop = stop
    edit.price = price
    edit.first = first
    edit.count = count


@borrowing
def note_long_edits(long: Long | None, use: Any, scratch: Scratch, size: int, budget: int) -> None:
    if long is None:
        return
    groups = scratch.stretch[1]
    scratch.counts[N_LONG] = 0
    has_swaps = use.least_swap <= budget
    for stop in range(1, size + 1 if has_swaps or use.first_rewrite < use.end_rewrite else 0):
        if has_swaps and stop > 1:
            price = long.swap[use.table, groups[stop - 1], groups[stop - 2]]
            if price <= budget:
                _note(scratch, stop - 2, stop, price, NEIGHBOUR, 2)
        for index in range(use.first_rewrite, use.end_rewrite):
            rewrite = long.rewrites[index]
            start = stop - rewrite[3]
            fits = start >= 0 and rewrite[4] <= budget
            for at in range(rewrite[3]):
                fits = fits and groups[start + at] == long.words[rewrite[2] + at]
            if fits:
                _note(scratch, start, stop, rewrite[4], rewrite[0], rewrite[1])


@borrowing
def _ideal(long: Long, scratch: Scratch, edit: Any, at: int) -> tuple[int, int]:
    """One symbol of an edit's ideal side, and its group if it was observed."""
    if edit.first == NEIGHBOUR:
        return scratch.stretch[0, edit.stop - 1 - at], scratch.stretch[1, edit.stop - 1 - at]
    return signed(long.words[edit.first + at]), CERTAIN


@borrowing
def spells(lists: Lists, long: Long, scratch: Scratch, edit: Any, end: int) -> bool:
    """Whether the symbols of the entries before a place are an edit's ideal side."""
    for at in range(edit.count):
        symbol, group = _ideal(long, scratch, edit, at)
        if not meets(lists, long, lists.symbols[end - edit.count + at], symbol, group):
            return False
    return True


@borrowing
def next_variant(
    long: Long | None, use: Any, scratch: Scratch, depth: int, paid: int, budget: int
) -> tuple[int, int]:
    """Go on to the next choice of `undone`. Give its size, 0 after the last, and its price."""
    if long is None:
        return 0, 0
    edits = scratch.long_edits
    index = scratch.undone[depth - 1] + 1 if depth else 0
    while True:
        free = edits[scratch.undone[depth - 1]].stop if depth else 0
        for later in range(index, scratch.counts[N_LONG]):
            edit = edits[later]
            is_counted = edit.first == NEIGHBOUR and edit.price >= use.least_counted
            if not is_counted and edit.start >= free and paid + edit.price <= budget:
                scratch.undone[depth] = later
                return depth + 1, paid + edit.price
        if not depth:
            return 0, 0
        depth -= 1
        index = scratch.undone[depth] + 1
        paid -= edits[index - 1].price


@borrowing
def _copied(source: Array, first: int, end: int, scratch: Scratch, size: int) -> int:
    for at in range(first, end):
        scratch.variant[0, size + at - first] = source[0, at]
        scratch.variant[1, size + at - first] = source[1, at]
    return size + end - first


@borrowing
def note_variant(long: Long | None, scratch: Scratch, depth: int, size: int) -> int:
    """Write the stretch between its borders, with some edits undone. Count the symbols."""
    if long is None:  # The two arrays are then one.
        return size
    head = scratch.counts[HEAD]
    length = _copied(scratch.pins, 0, head, scratch, 0)
    done = 0
    for index in range(depth):
        edit = scratch.long_edits[scratch.undone[index]]
        length = _copied(scratch.stretch, done, edit.start, scratch, length)
        for at in range(edit.count):
            scratch.variant[0, length], scratch.variant[1, length] = _ideal(long, scratch, edit, at)
            length += 1
        done = edit.stop
    length = _copied(scratch.stretch, done, size, scratch, length)
    return _copied(scratch.pins, head, head + scratch.counts[TAIL], scratch, length)
