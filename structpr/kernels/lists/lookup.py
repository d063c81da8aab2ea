"""The entry of a list that is nearest to a stretch of the input, if any is within a budget.

The candidates come from a table of whole entries, then from the level of the index that allows
enough edits, or without one from the whole list. Myers' bit vectors count the edits between folded
texts, and those that pass are aligned under the true costs, within the band that the budget allows.
"""

from typing import Any

from structpr.kernels.jit import Array, borrowing, prefetch, signed, unsigned
from structpr.kernels.lists.aligning import aligned, folded_edits, folded_mismatches
from structpr.kernels.lists.keys import (
    DROPPED,
    ENTRY_MASK,
    check_bits,
    is_equal,
    keys_of,
    whole_key,
)
from structpr.kernels.lists.long_edits import next_variant, note_long_edits, note_variant
from structpr.kernels.lists.tables import (
    AHEAD,
    CERTAIN,
    CHANGED,
    ENDING,
    FLAG_BITS,
    HEAD,
    NEVER,
    NO_ENTRY,
    REMEMBERED,
    TAIL,
    UNSURE,
    UNSURE_BY_GAPS,
    Lists,
    Scratch,
    note_groups,
    note_symbols,
    span_of,
)

_MOST_VARIANTS = 2000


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
            begin, end = span_of(lists, use, entry)
            if end - begin == size and is_equal(lists.symbols, begin, scratch.stretch[0], 0, size):
                return signed(entry)
        slot = slot + 1 & use.slot_mask
    return NO_ENTRY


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
        for string in range(min(len(lengths), AHEAD) if use.width else 0):
            if scratch.places_found[number] + use.width <= lengths[string]:
                note_symbols(lists, scratch, codes, at, use.width)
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
            if size == AHEAD:
                return size, (which, slot - first)
            own = lists.slots[unsigned(slot)] ^ check
            scratch.ahead[unsigned(size)] = use.first_entry + own
            size += signed(own <= ENTRY_MASK)
        done = 0
    return size, (n_keys, 0)


@borrowing
def _search(
    lists: Lists, use: Any, scratch: Scratch, sizes: tuple[int, int], paid: int, n_seen: int
) -> int:
    """Rank every entry within the cost that `best` holds, of which the variant has `paid` some.

    `sizes` are those of the stretch and of the variant. The answer counts the entries tried.
    """
    best = scratch.best
    folded = scratch.variant[2]
    n_folded = 0
    n_wild = 0
    for at in range(sizes[1]):
        symbol = scratch.variant[0, at]
        if symbol == len(lists.group) - 1 and scratch.variant[1, at] != CERTAIN:
            n_wild += signed(lists.wild[use.table, scratch.variant[1, at]])
        folded[n_folded] = lists.fold[use.table, symbol]
        n_folded += signed(folded[n_folded] != DROPPED)
    has_gaps = best[0] - paid >= use.least_gap
    is_in_place = not has_gaps and best[0] - paid < use.least_swap
    counts_edits = 0 < n_folded < 64 and not is_in_place
    for at in range(n_folded if counts_edits else 0):
        scratch.places[folded[at]] |= 1 << at
    edits = (best[0] - paid) // use.least_counted + n_wild if paid >= 0 else NEVER
    index = use.first_level
    while index < use.end_level and lists.levels[index]["edits"] < edits:
        index += 1
    is_filed = index < use.end_level
    level = lists.levels[index if is_filed else 0]
    # A wild symbol may stand for one that the fold drops.
    spread = edits if is_filed and level["both_ends"] and (has_gaps or n_wild) else 0
    keys = scratch.keys
    n_keys = 0
    for length in range(max(0, n_folded - spread), n_folded + spread + 1):
        n_keys += keys_of(level, lists.masks, folded, n_folded, length, keys[n_keys:])
    for which in range(n_keys if is_filed else 0):
        prefetch(lists.buckets, _bucket(level, keys[which]))
    for which in range(n_keys if is_filed else 0):
        prefetch(lists.slots, lists.buckets[_bucket(level, keys[which])])
    cursor = 0, 0
    n_ahead = AHEAD
    while n_ahead == AHEAD:
        if is_filed:
            n_ahead, cursor = _candidates(lists, use, scratch, level, n_keys, cursor)
        else:
            n_ahead = min(AHEAD, use.end_entry - use.first_entry - cursor[1])
            for index in range(n_ahead):
                scratch.ahead[index] = use.first_entry + cursor[1] + index
            cursor = 0, cursor[1] + n_ahead
        for entry in scratch.ahead[:n_ahead]:
            prefetch(lists.symbols, span_of(lists, use, entry)[0])
        for entry in scratch.ahead[:n_ahead]:
            found = 0
            if counts_edits:
                found = folded_edits(lists, lists.long, use, scratch, entry, n_folded)
            elif is_in_place:
                found = folded_mismatches(lists, use, scratch, entry, sizes[1])
            if (
                min(max(0, found - n_wild), 64) * min(use.least_counted, NEVER >> 8)
                > best[0] - paid
            ):
                continue
            is_new = True
            for earlier in range(min(n_seen, REMEMBERED)):
                is_new &= scratch.seen[earlier] != entry
            if not is_new:
                continue
            scratch.seen[n_seen % REMEMBERED] = entry
            n_seen += 1
            cost, tie = aligned(lists, lists.long, use, scratch, entry, sizes[0], best[0])
            if cost <= best[0]:
                _rank(lists, use, best, entry, cost, tie)
    for at in range(n_folded if counts_edits else 0):
        scratch.places[folded[at]] = 0
    return n_seen


@borrowing
def nearest(
    lists: Lists, use: Any, scratch: Scratch, codes: Array, begin: int, size: int, budget: int
) -> tuple[int, int, int]:
    """The cost, the tie and the answer for `codes[begin:begin + size]`. No answer is negative."""
    respelt = note_symbols(lists, scratch, codes, begin, size)
    counts = scratch.counts
    is_plain = not (counts[HEAD] or counts[TAIL] or counts[ENDING])
    copy = _copy_of(lists, use, scratch, size) if is_plain else NO_ENTRY
    if is_plain and not use.free_edits and (copy != NO_ENTRY or not budget):
        return 0, 0, copy << FLAG_BITS | respelt
    note_groups(lists, scratch, codes, begin, size)
    best = scratch.best
    best[0] = min(budget, NEVER - 1)
    best[2] = NO_ENTRY << FLAG_BITS
    note_long_edits(lists.long, use, scratch, size, best[0])
    depth = 0
    paid = 0
    n_seen = 0
    for tried in range(_MOST_VARIANTS + 1):
        if tried == _MOST_VARIANTS:  # With no bound on the edits, every entry is tried.
            paid = -NEVER
        sizes = size, note_variant(lists.long, scratch, depth, size)
        n_seen = _search(lists, use, scratch, sizes, paid, n_seen)
        depth, paid = next_variant(lists.long, use, scratch, depth, paid, best[0])
        if not depth:
            break
    return best[0], best[1], best[2] | (CHANGED if best[2] >> FLAG_BITS != copy else respelt)
