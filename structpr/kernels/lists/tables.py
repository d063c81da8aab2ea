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

# Where a long edit crosses an edge of an entry. For its head and for its tail: the symbols that
# are read, and the first and the count of the entry's symbols among `words`. In a swap that first
# is `NEIGHBOUR`. A run of missing symbols may be under way before the entry, and go on after it.
BORDERS = (
    *(f"{edge}_{part}" for edge in ("head", "tail") for part in ("read", "first", "pinned")),
    "continues",
    "ending",
)
NEIGHBOUR = -1
CERTAIN = -1  # in place of the group of a symbol that was not observed
ANYHOW, IN_RUN, BARE = range(3)  # how an entry ends; a bare one has nothing but its head
# What `Scratch.counts` holds: the symbols of the head and the tail; the two last `BORDERS`; and
# the long edits that fit the stretch.
HEAD, TAIL, CONTINUES, ENDING, N_LONG = range(5)
# Of each of those: where it lies in the stretch, its price, and its ideal symbols among `words`.
LONG_EDIT = np.dtype([(name, np.int64) for name in ("start", "stop", "price", "first", "count")])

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
            "least_missing",  # for each symbol that an edit of any kind takes away
            "least_extra",
            "least_gap",  # of a missing or an extra symbol
            "least_swap",
            "gap",
            "first_rewrite",
            "end_rewrite",
            "widest",  # the most symbols of an entry in one edit
            "gap_tie",
            "extra_tie",
            "free_edits",
            "counted",
            "width",  # of the entries, if all have one; else 0
        ]
    ]
)


class Long(NamedTuple):
    """The long edits. A helper that is passed None for them is compiled without their code."""

    swap: Array  # by table, and by the groups of the ideal pair
    meets: Array  # whether an uncertain symbol of the second group matches one of the first
    # Rows of the first and the count of the ideal symbols, the same of the observed groups, and a
    # price. Those lie in `words`.
    rewrites: Array
    words: Array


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
    long: Long | None
    # For each code of the batch. A symbol of no list has the last number.
    symbol_of: Array
    group_of: Array
    respelt: Array  # `RESPELT`, or 0


class Scratch(NamedTuple):
    stretch: Array  # its symbols and its groups, without its borders
    counts: Array
    pins: Array  # the symbols and the groups of the head, and then of the tail
    long_edits: Array  # by their stops
    undone: Array  # the numbers of those that the variant is without
    variant: Array  # the symbols, the groups and the folded symbols of what is looked up
    places: Array  # of each folded symbol in the stretch, as bits; zero between calls
    keys: Array
    ahead: Array
    places_found: Array  # for each use: where in its string the last unchanged entry began
    seen: Array
    cells: Array  # by row, column and layer: the cost and the tie of an alignment
    best: Array  # its cost, its tie, its answer, and the entry's own tie


def new_scratch(lists: Lists, longest_entry: int, longest_stretch: int) -> Scratch:
    widest = int(lists.uses["widest"].max())
    n_edits = (longest_stretch + 1) * (len(lists.long.rewrites) + 1 if lists.long else 0)
    variant = np.empty((3, (longest_stretch + 2) * widest), np.int64)
    return Scratch(
        np.empty((2, longest_stretch + 1), np.int64) if lists.long else variant,
        np.zeros(N_LONG + 1, np.int64),
        np.empty((2, 2 * widest), np.int64),
        np.empty(n_edits, LONG_EDIT),
        np.empty(longest_stretch + 1, np.int64),
        variant,
        np.zeros(len(lists.group) + 1, np.int64),
        np.empty((2 * len(lists.masks) + 1) * (2 * lists.levels["edits"].max() + 1), np.int64),
        np.empty(AHEAD, np.int64),
        np.zeros(len(lists.uses), np.int64),
        np.empty(REMEMBERED, np.int64),
        np.empty((longest_entry + 1, longest_stretch + 2, 3 if lists.long else 1, 2), np.int64),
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


@borrowing
def note_borders(
    lists: Lists, long: Long | None, scratch: Scratch, test: Any, codes: Array, begin: int
) -> tuple[int, int]:
    """Note those of a test for the next lookup. Give the begin and the size of what they leave."""
    if long is None:
        return begin, test.length
    scratch.counts[HEAD] = test.head_pinned
    scratch.counts[TAIL] = test.tail_pinned
    scratch.counts[CONTINUES] = test.continues
    scratch.counts[ENDING] = test.ending
    for at in range(test.head_pinned + test.tail_pinned):
        in_head = at < test.head_pinned
        first = test.head_first if in_head else test.tail_first
        if first == NEIGHBOUR:
            code = codes[begin - 1 if in_head else begin + test.length]
            scratch.pins[0, at] = lists.symbol_of[code]
            scratch.pins[1, at] = lists.group_of[code]
        else:
            scratch.pins[0, at] = long.words[first + (at if in_head else at - test.head_pinned)]
            scratch.pins[1, at] = CERTAIN
    return begin + test.head_read, test.length - test.head_read - test.tail_read


@borrowing
def meets(lists: Lists, long: Long, symbol: int, seen: int, group: int) -> bool:
    """Whether a symbol of an entry is matched by one of the input, which has a group."""
    return bool(symbol == seen or (group != CERTAIN and long.meets[lists.group[symbol], group]))
