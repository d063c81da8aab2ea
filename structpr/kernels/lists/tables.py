"""The lists of a class as arrays, the room that a lookup works in, and its answers."""

from typing import Any, NamedTuple

import numpy as np

from structpr.kernels.jit import Array, borrowing, unsigned

NEVER = 1 << 61  # the cost of an edit that is forbidden
NO_ENTRY = -1
# An answer is an entry's number above these flags: the entry differs from the stretch; another is
# as cheap; another also has as few gaps; and the entry may be spelt in another letter case.
CHANGED, UNSURE, UNSURE_BY_GAPS, RESPELT = 1, 2, 4, 8
FLAG_BITS = 4
REMEMBERED = 32
# Entries lie all over the memory, so this many are asked for before any is read.
AHEAD = 256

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
        np.empty(AHEAD, np.int64),
        np.zeros(len(lists.uses), np.int64),
        np.empty(REMEMBERED, np.int64),
        np.empty((longest_entry + 1, longest_stretch + 2, 2), np.int64),
        np.empty(4, np.int64),
    )


@borrowing
def span_of(lists: Lists, use: Any, entry: int) -> tuple[int, int]:
    """Where an entry's symbols begin and end. One width for all spares a load."""
    if use.width:
        begin = lists.offsets[unsigned(use.first_entry)] + (entry - use.first_entry) * use.width
        return begin, begin + use.width
    return lists.offsets[unsigned(entry)], lists.offsets[unsigned(entry + 1)]


@borrowing
def note_symbols(lists: Lists, scratch: Scratch, codes: Array, begin: int, size: int) -> int:
    """Note a stretch's symbols, and give `RESPELT` if any code has that."""
    respelt = 0
    scratch.stretch[0, 0] = 0
    for at in range(unsigned(size)):
        scratch.stretch[0, at] = lists.symbol_of[codes[unsigned(begin) + at]]
        respelt |= lists.respelt[codes[unsigned(begin) + at]]
    return respelt


@borrowing
def note_groups(lists: Lists, scratch: Scratch, codes: Array, begin: int, size: int) -> None:
    scratch.stretch[1, 0] = 0
    for at in range(unsigned(size)):
        scratch.stretch[1, at] = lists.group_of[codes[unsigned(begin) + at]]
