"""The subset construction, with empty arcs and sparse alphabets.

Subsets are found breadth first and interned in a hash table. A subset's hash is a sum over its
members, and equality is checked against marks, so that none is ever sorted. The time is the total
number of (member, atom) moves.
"""

from typing import NamedTuple

import numpy as np

from structpr.kernels.jit import Array, kernel, signed, unsigned

FULL = -1
# The moves and empty arcs that may be followed for each arc that there is room for.
_WORK_AN_ARC = 12
_ONE = np.uint32(1)


class Source(NamedTuple):
    """The automaton to determinise. A *move* is an arc with one of its atoms."""

    first_empty: (
        Array  # the empty arcs of state s lead to `empty[first_empty[s]:first_empty[s + 1]]`
    )
    empty: Array
    first_move: Array  # likewise
    atoms: Array
    targets: Array
    first_place: Array  # of each atom, if all moves were sorted by their atoms
    # Of states: 0 to leave one out of subsets, as it has only empty arcs and is not final, and
    # otherwise a random odd number.
    keys: Array
    # A subset that holds a state s drops every other state whose number is `outranks[s]` or more.
    outranks: Array


class Room(NamedTuple):
    """What is found. Subset d is `members[first_member[d]:first_member[d + 1]]`."""

    first_member: Array
    members: Array
    arcs: Array  # three rows as long as `members`: source, atom, target


@kernel
def subsets(source: Source, is_plain: bool, room: Room) -> tuple[int, int]:
    """Fill the room; return the numbers of subsets and arcs, with FULL for the one that ran out.

    A source `is_plain` if it has no empty arcs, and no state is left out or outranked.
    """
    first_empty, empty, first_move, atoms, targets, first_place, keys, outranks = source
    first_member, members, arcs = room
    n_states = len(keys)
    capacity = len(first_member) - 1
    buckets = 4
    while buckets < 2 * capacity:
        buckets *= 2
    table = np.zeros(buckets, np.uint32)
    hashes = np.empty(capacity, np.int64)
    mark = np.zeros(n_states, np.int64)
    found = np.empty(n_states + 1, np.uint32)
    # The targets of the current subset under an atom are `moved[first_place[atom]:ends[atom]]`.
    moved = np.zeros(len(targets) + 1, np.uint32)
    ends = np.empty(len(first_place), np.int64)
    touched = np.zeros(len(first_place), np.uint32)
    for atom in range(len(ends)):
        ends[atom] = first_place[atom]
    ends[0] += 1  # The first turn finds the start.
    n_touched = 1
    current = -1
    n_subsets = n_arcs = stamp = 0
    work = _WORK_AN_ARC * len(members)
    while True:
        for turn in range(n_touched):
            atom = touched[turn]
            size = digest = 0
            stamp += 1
            for place in range(ends[atom] - 1, first_place[atom] - 1, -1):
                state = moved[unsigned(place)]
                if mark[state] != stamp:
                    mark[state] = stamp
                    found[unsigned(size)] = state
                    digest += keys[state]
                    size += 1
            ends[atom] = first_place[atom]
            work -= size
            if not is_plain:
                scanned = 0
                cut = n_states
                winner = -1
                while scanned < size:
                    state = found[unsigned(scanned)]
                    scanned += 1
                    if outranks[state] < cut:
                        cut = outranks[state]
                        winner = signed(state)
                    for arc in range(first_empty[state], first_empty[state + _ONE]):
                        work -= 1
                        if mark[empty[arc]] != stamp:
                            mark[empty[arc]] = stamp
                            found[unsigned(size)] = empty[arc]
                            size += 1
                            work -= 1
                size = digest = 0
                for index in range(scanned):
                    state = found[unsigned(index)]
                    if keys[state] and (state < cut or state == winner):
                        found[unsigned(size)] = state
                        digest += keys[state]
                        size += 1
                    else:
                        mark[state] = 0
            if work < 0:
                return n_subsets, FULL
            bucket = (digest >> 20) & (buckets - 1)
            while table[bucket]:
                known = table[bucket] - 1
                index = first_member[known]
                end = first_member[known + 1]
                if hashes[known] == digest and end - index == size:
                    while index < end and mark[unsigned(members[unsigned(index)])] == stamp:
                        index += 1
                    if index == end:
                        break
                bucket = (bucket + 1) & (buckets - 1)
            if not table[bucket]:
                begin = first_member[n_subsets]
                if n_subsets == capacity:
                    return FULL, n_arcs
                if begin + size > len(members):
                    return n_subsets, FULL
                for index in range(size):
                    members[unsigned(begin + index)] = found[unsigned(index)]
                hashes[n_subsets] = digest
                first_member[n_subsets + 1] = begin + size
                n_subsets += 1
                table[bucket] = n_subsets
            if current >= 0:
                if n_arcs == len(members):
                    return n_subsets, FULL
                arcs[0, n_arcs] = current
                arcs[1, n_arcs] = atom
                arcs[2, n_arcs] = table[bucket] - 1
                n_arcs += 1
        current += 1
        if current == n_subsets:
            return n_subsets, n_arcs
        n_touched = 0
        for index in range(first_member[current], first_member[current + 1]):
            member = unsigned(members[unsigned(index)])
            for move in range(first_move[member], first_move[member + _ONE]):
                atom = atoms[move]
                end = ends[atom]
                touched[unsigned(n_touched)] = atom
                n_touched += end == first_place[atom]
                moved[unsigned(end)] = targets[move]
                ends[atom] = end + 1
                work -= 1
