"""Minimisation of a partial deterministic automaton, after Valmari and Lehtinen.

States and arcs are each partitioned. A group of arcs (one label, targets in one block) splits the
blocks of states by being its source or not, and a new block splits the groups of arcs into it.
The smaller half is always the new one, so the time is O(arcs × log states) for any alphabet.
"""

import numpy as np

from structpr.kernels.jit import Array, borrowing, kernel, signed, unsigned

# The rows of a partition. A set is `ELEMENT[FIRST[set]:END[set]]`, with its marked elements first.
_ELEMENT, _PLACE, _SET, _FIRST, _END, _MARKED, _TOUCHED = range(7)


def partition_by(keys: Array) -> tuple[Array, int]:
    """The partition of `range(len(keys))` into equal keys, and its number of sets."""
    table = np.zeros((7, len(keys) + 1), np.uint32)
    order = np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")
    return table, _lay(keys, order, table)


@kernel
def _lay(keys: Array, order: Array, table: Array) -> int:
    n_sets = 0
    for place in range(len(order)):
        element = order[place]
        if not place or keys[element] != keys[order[place - 1]]:
            table[_FIRST, n_sets] = place
            n_sets += 1
        table[_ELEMENT, place] = element
        table[_PLACE, element] = place
        table[_SET, element] = n_sets - 1
        table[_END, n_sets - 1] = place + 1
    return n_sets


@borrowing
def _mark(table: Array, element: int, n_touched: int) -> int:
    owner = table[_SET, element]
    if table[_END, owner] - table[_FIRST, owner] == 1:
        return n_touched
    place = table[_PLACE, element]
    front = table[_FIRST, owner] + table[_MARKED, owner]
    displaced = table[_ELEMENT, front]
    table[_ELEMENT, place] = displaced
    table[_PLACE, displaced] = place
    table[_ELEMENT, front] = element
    table[_PLACE, element] = front
    table[_TOUCHED, unsigned(n_touched)] = owner
    table[_MARKED, owner] += 1
    return n_touched + 1 if table[_MARKED, owner] == 1 else n_touched


@borrowing
def _split(table: Array, n_sets: int, n_touched: int) -> int:
    for turn in range(n_touched):
        owner = table[_TOUCHED, turn]
        first = signed(table[_FIRST, owner])
        end = signed(table[_END, owner])
        middle = first + table[_MARKED, owner]
        table[_MARKED, owner] = 0
        if middle == end:
            continue
        if middle - first <= end - middle:
            table[_FIRST, owner] = middle
            end = middle
        else:
            table[_END, owner] = middle
            first = middle
        table[_FIRST, n_sets] = first
        table[_END, n_sets] = end
        for place in range(first, end):
            table[_SET, table[_ELEMENT, unsigned(place)]] = n_sets
        n_sets += 1
    return n_sets


@kernel
def refine(
    blocks: Array, n_blocks: int, groups: Array, n_groups: int, sources: Array, targets: Array
) -> Array:
    """The block of each state, once the blocks (by output) and groups (by label) are stable."""
    n_states = blocks.shape[1] - 1
    first = np.zeros(n_states, np.uint32)
    following = np.zeros(len(targets) + 1, np.uint32)
    for arc in range(len(targets)):
        following[arc + 1] = first[targets[arc]]
        first[targets[arc]] = arc + 1
    block = 1
    group = 0
    while group < n_groups and n_blocks < n_states:
        touched = 0
        for place in range(groups[_FIRST, group], groups[_END, group]):
            touched = _mark(blocks, unsigned(sources[groups[_ELEMENT, place]]), touched)
        n_blocks = _split(blocks, n_blocks, touched)
        group += 1
        while block < n_blocks:
            touched = 0
            for place in range(blocks[_FIRST, block], blocks[_END, block]):
                arc = first[blocks[_ELEMENT, place]]
                while arc:
                    touched = _mark(groups, unsigned(arc - 1), touched)
                    arc = following[arc]
            n_groups = _split(groups, n_groups, touched)
            block += 1
    return blocks[_SET, :n_states]
