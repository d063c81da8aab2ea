"""The keys under which an entry is filed, and the building of the tables of an index.

If two strings are within e edits, then deleting up to e symbols from the first w of each leaves the
same text. A *level* of the index files each entry under all those texts. It takes either one such
window at the front with all its edits, or a window at each end of the entry with half of them. A
swap takes one deletion too, and a `spare` symbol between two windows keeps it out of one of them.

Symbols are *folded* first: those that are cheap to confuse become one, and those that are cheap to
lose are dropped. Every edit that remains then costs at least a known amount.
"""

import numpy as np

from structpr.kernels.jit import Array, borrowing, kernel, signed, unsigned

DROPPED = -1
# A slot of a table holds an entry's number, and above that some bits of its key.
ENTRY_BITS = 25
ENTRY_MASK = (1 << ENTRY_BITS) - 1
WIDEST_WINDOW = 12
_SYMBOL_BITS = 5
_MIX = 0x2545F4914F6CDD1D

LEVEL = np.dtype(
    [
        (name, np.int64)
        for name in [
            "edits",
            "window",
            "both_ends",
            "spare",
            "first_mask",
            "end_mask",
            "first_bucket",
            "bucket_mask",
        ]
    ]
)


@borrowing
def mixed(key: int) -> int:
    key = (key ^ key >> 31) * _MIX
    return key ^ key >> 32


@borrowing
def check_bits(key: int) -> int:
    return (key >> 57 & 0x7F) << ENTRY_BITS


@borrowing
def whole_key(symbols: Array, begin: int, size: int) -> int:
    key = size
    for at in range(unsigned(begin), unsigned(begin + size)):
        key = (key << 5) + (key >> 29) + key + symbols[at]
    return mixed(key)


@borrowing
def is_equal(one: Array, begin: int, other: Array, start: int, size: int) -> bool:
    differing = 0
    for at in range(size):
        differing |= one[unsigned(begin + at)] ^ other[unsigned(start + at)]
    return not differing


@borrowing
def keys_of(
    level: np.void, masks: Array, folded: Array, size: int, length: int, keys: Array
) -> int:
    """Write the keys of `folded[:size]`, for entries of a length, and count them."""
    half = max(0, length - level["spare"]) >> 1
    width = min(level["window"], half if level["both_ends"] else size, size)
    count = 0
    for end in range(1 + level["both_ends"]):
        word = 0
        repeated = 0
        last = -1
        for at in range(width):
            symbol = folded[unsigned(size - 1 - at if end else at)] % 31 + 1
            word |= symbol << _SYMBOL_BITS * at
            repeated |= signed(symbol == last) << at
            last = symbol
        salt = (2 * length + end) * _MIX if level["both_ends"] else 0
        for index in range(level["first_mask"], level["end_mask"]):
            mask = signed(masks[unsigned(index), 0])
            if mask >> width:
                break
            kept = word
            for column in range(1, masks.shape[1]):
                below = masks[unsigned(index), column]
                kept = kept & below | kept >> _SYMBOL_BITS & ~below
            keys[unsigned(count)] = mixed(kept + salt)
            # Within a run of one symbol, only the first ones are deleted.
            count += signed(not mask & repeated & ~(mask << 1))
    return count


def deletion_masks(window: int, depth: int, columns: int) -> Array:
    """In rising order: the places to delete as bits; then, from the last of those places down, the
    bits of a word that lie below each.
    """
    rows = []
    for mask in (each for each in range(1 << window) if each.bit_count() <= depth):
        places = [at for at in reversed(range(window)) if mask >> at & 1]
        below = [(1 << _SYMBOL_BITS * at) - 1 for at in places]
        rows.append([mask, *below, *[-1] * (columns - len(places))])
    return np.array(rows, np.int64)


@borrowing
def fold_entry(symbols: Array, begin: int, end: int, fold: Array, folded: Array) -> int:
    size = 0
    for at in range(unsigned(begin), unsigned(end)):
        folded[unsigned(size)] = fold[symbols[at]]
        size += signed(fold[symbols[at]] != DROPPED)
    return size


@kernel
def filed(
    level: Array, masks: Array, symbols: Array, offsets: Array, fold: Array, longest: int
) -> tuple[Array, Array]:
    """Where each bucket of the one level begins, and the entries in them."""
    own = level[0]
    firsts = np.zeros(own["bucket_mask"] + 3, np.uint32)
    folded = np.empty(longest + 1, np.int64)
    keys = np.empty(2 * len(masks) + 1, np.int64)
    slots = np.empty(0, np.uint32)
    for filling in range(2):
        for entry in range(len(offsets) - 1):
            size = fold_entry(symbols, offsets[entry], offsets[entry + 1], fold, folded)
            for index in range(keys_of(own, masks, folded, size, size, keys)):
                bucket = unsigned((keys[index] & own["bucket_mask"]) + 2 - filling)
                if filling:
                    slots[firsts[bucket]] = entry | check_bits(keys[index])
                firsts[bucket] += 1
        if not filling:
            for index in range(1, len(firsts)):
                firsts[index] += firsts[index - 1]
            slots = np.empty(firsts[-1], np.uint32)
    return firsts[:-1], slots


@kernel
def hashed(symbols: Array, offsets: Array, slots: Array) -> Array:
    """Fill a table of whole entries, each as its number plus 1. Give each one's first copy."""
    firsts = np.empty(len(offsets) - 1, np.int32)
    for entry in range(len(firsts)):
        size = offsets[entry + 1] - offsets[entry]
        key = whole_key(symbols, offsets[entry], size)
        slot = key & len(slots) - 1
        firsts[entry] = entry
        while slots[slot] and firsts[entry] == entry:
            other = (slots[slot] & ENTRY_MASK) - 1
            alike = slots[slot] & ~ENTRY_MASK == check_bits(key)
            if alike and offsets[other + 1] - offsets[other] == size:  # noqa: SIM102
                if is_equal(symbols, offsets[entry], symbols, offsets[other], size):
                    firsts[entry] = other
            slot = slot + 1 & len(slots) - 1
        if firsts[entry] == entry:
            slots[slot] = entry + 1 | check_bits(key)
    return firsts
