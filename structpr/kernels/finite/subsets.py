"""The subset construction, with empty arcs and sparse alphabets.

Subsets are found breadth first and interned in a hash table. A subset's hash is a sum over its
members, and equality is checked against marks, so that none is ever sorted. The time is the total
number of (member, atom) moves.
"""

from typing import NamedTuple

import numpy as np

from structpr.kernels.jit import Array, kernel

FULL = -1
# The moves and empty arcs that may be followed for each arc that there is room for.
_WORK_AN_ARC = 12


class Source(NamedTuple):
    """The automaton to determinise. The arcs of state s are `first_arc[s]:first_arc[s + 1]`."""

    first_arc: Array  # empty arcs come first
    targets: Array
    labels: Array  # -1 for an empty arc
    first_atom: Array  # the atoms of label l are `atoms[first_atom[l]:first_atom[l + 1]]`
    atoms: Array
    # Of states: 0 to leave one out of subsets, as it has only empty arcs and is not final, and
    # otherwise a random odd number.
    keys: Array
    # A subset that holds a state s drops every other state whose number is `outranks[s]` or more.
    outranks: Array


class Room(NamedTuple):
    """What is found. Subset d is `members[first_member[d]:first_member[d + 1]]`."""

    first_member: Array
    members: Array
    arcs: Array  # rows of source, atom, target


@kernel
def subsets(source: Source, n_atoms: int, n_moves: int, room: Room) -> tuple[int, int]:
    """Fill the room; return the numbers of subsets and arcs, with FULL for the one that ran out.

    `n_moves` is the total number of atoms on all arcs.
    """
    first_arc, targets, labels, first_atom, atoms, keys, outranks = source
    first_member, members, arcs = room
    n_states = len(keys)
    capacity = len(first_member) - 1
    buckets = 4
    while buckets < 2 * capacity:
        buckets *= 2
    table = np.zeros(buckets, np.int64)
    hashes = np.zeros(capacity, np.int64)
    mark = np.zeros(n_states, np.int64)
    found = np.zeros(n_states, np.int64)
    # The targets of the current subset under each atom, as linked lists. Move 1 is the start.
    head = np.zeros(n_atoms + 1, np.int64)
    touched = np.zeros(n_atoms + 1, np.int64)
    following = np.zeros(n_moves + 2, np.int64)
    moved = np.zeros(n_moves + 2, np.int64)
    head[0] = 1
    n_touched = 1
    current = -1
    n_subsets = n_arcs = stamp = 0
    work = _WORK_AN_ARC * len(arcs)
    while True:
        for turn in range(n_touched):
            atom = touched[turn]
            size = 0
            scanned = 0
            cut = n_states
            winner = -1
            stamp += 1
            move = head[atom]
            head[atom] = 0
            while move:
                if mark[moved[move]] != stamp:
                    mark[moved[move]] = stamp
                    found[size] = moved[move]
                    size += 1
                move = following[move]
            while scanned < size:
                state = found[scanned]
                scanned += 1
                if outranks[state] < cut:
                    cut = outranks[state]
                    winner = state
                arc = first_arc[state]
                while arc < first_arc[state + 1] and labels[arc] < 0:
                    if mark[targets[arc]] != stamp:
                        mark[targets[arc]] = stamp
                        found[size] = targets[arc]
                        size += 1
                    arc += 1
                work -= 1 + arc - first_arc[state]
            if work < 0:
                return n_subsets, FULL
            size = digest = 0
            for index in range(scanned):
                state = found[index]
                if keys[state] and (state < cut or state == winner):
                    found[size] = state
                    digest = digest + keys[state]
                    size += 1
                else:
                    mark[state] = 0
            bucket = (digest >> 20) & (buckets - 1)
            while table[bucket]:
                known = table[bucket] - 1
                index = first_member[known]
                end = first_member[known + 1]
                if hashes[known] == digest and end - index == size:
                    while index < end and mark[members[index]] == stamp:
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
                    members[begin + index] = found[index]
                hashes[n_subsets] = digest
                first_member[n_subsets + 1] = begin + size
                n_subsets += 1
                table[bucket] = n_subsets
            if current >= 0:
                if n_arcs == len(arcs):
                    return n_subsets, FULL
                arcs[n_arcs, 0] = current
                arcs[n_arcs, 1] = atom
                arcs[n_arcs, 2] = table[bucket] - 1
                n_arcs += 1
        current += 1
        if current == n_subsets:
            return n_subsets, n_arcs
        move = n_touched = 0
        for index in range(first_member[current], first_member[current + 1]):
            for arc in range(first_arc[members[index]], first_arc[members[index] + 1]):
                if labels[arc] < 0:
                    continue
                for place in range(first_atom[labels[arc]], first_atom[labels[arc] + 1]):
                    atom = atoms[place]
                    if not head[atom]:
                        touched[n_touched] = atom
                        n_touched += 1
                    move += 1
                    following[move] = head[atom]
                    moved[move] = targets[arc]
                    head[atom] = move
        work -= move
