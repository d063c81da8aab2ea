"""The subset construction."""

from dataclasses import dataclass, replace
from typing import Generic

import numpy as np

from structpr.automata.epsilon import Machine
from structpr.automata.finite import EPSILON, Automaton
from structpr.core.arrays import Array, offsets_of, ragged_range
from structpr.core.limits import check_limit, limit, limit_error
from structpr.core.partition import Partition

_GROWTH = 16
_NAMED_STATES = 64  # up to this many, subsets are named after their members


@dataclass(frozen=True)
class Subsets(Generic[Machine]):
    """A deterministic automaton, and the states of its origin that each of its own stands for."""

    automaton: Machine  # each state outputs the least output of its members
    first_member: Array
    members: Array

    def reduce(self, operation: np.ufunc, values: Array) -> Array:
        """A value for each subset from the values of the origin's states."""
        if not len(self.members):
            return values[:0]
        reduced: Array = operation.reduceat(values[self.members], self.first_member[:-1])
        return reduced


def label_atoms(automaton: Automaton) -> tuple[Partition, Array, Array]:
    """The partition by the labels, and each label's atoms: `atoms[first[l]:first[l + 1]]`."""
    partition = Partition(automaton.labels)
    lists = [partition.atoms_of(label) for label in automaton.labels]
    first = offsets_of(np.array([len(atoms) for atoms in lists], np.int64))
    return partition, first, np.array([atom for atoms in lists for atom in atoms], np.int64)


def atom_arcs(automaton: Automaton) -> tuple[Partition, Array, Array]:
    """The arcs of an automaton without empty arcs, one for each atom: which arc, and which atom."""
    partition, first, atoms = label_atoms(automaton)
    counts = np.diff(first)[automaton.label]
    check_limit("arcs", counts.sum(), "the automaton")
    arcs = np.repeat(np.arange(automaton.n_arcs), counts)
    return partition, arcs, atoms[ragged_range(first[automaton.label], counts)]


def determinize(automaton: Machine) -> Machine:
    automaton = automaton.trim()
    subsets = find_subsets(automaton)
    if automaton.names and any(automaton.names) and subsets.automaton.n_states <= _NAMED_STATES:
        own = automaton.state_names()
        groups = np.split(subsets.members, subsets.first_member[1:-1])
        listed = (",".join(own[state] for state in sorted(group)) for group in groups)
        names = [f"{{{each}}}" if "," in each else each for each in listed]
        if max(map(len, names)) <= 20:
            return replace(subsets.automaton, names=names)
    return subsets.automaton


def find_subsets(automaton: Machine, outranks: Array | None = None) -> Subsets[Machine]:
    """Determinise an automaton whose states are all live. For `outranks` see the kernel."""
    from structpr.kernels.finite.subsets import FULL, Room, Source, subsets

    n_states = automaton.n_states
    empty = automaton.label == EPSILON
    if not n_states:
        return Subsets(automaton.unweighted(), np.zeros(1, np.int64), np.zeros(0, np.int64))
    partition, first_atom, atoms = label_atoms(automaton)
    order = np.argsort(2 * automaton.source + ~empty, kind="stable")
    needed = automaton.output >= 0
    needed[automaton.source[~empty]] = True
    source = Source(
        offsets_of(np.bincount(automaton.source, minlength=n_states)),
        automaton.target[order],
        automaton.label[order],
        first_atom,
        atoms,
        np.where(needed, _random_keys(n_states), 0),
        np.full(n_states, n_states) if outranks is None else outranks,
    )
    n_moves = int(np.diff(first_atom)[automaton.label[~empty]].sum())
    what = "the deterministic automaton"
    check_limit("arcs", n_moves, what)
    # The kernel does not grow its arrays: it starts again with much more room.
    states, arcs = n_states + 4096, 2 * n_moves + n_states + (1 << 20)
    while True:
        states, arcs = min(states, limit("states")), min(arcs, limit("arcs"))
        room = Room(
            np.zeros(states + 1, np.int64), np.empty(arcs, np.int32), np.empty((arcs, 3), np.int32)
        )
        n_subsets, n_arcs = subsets(source, partition.size, n_moves, room)
        if FULL not in (n_subsets, n_arcs):
            break
        name, used = ("states", states) if n_subsets == FULL else ("arcs", arcs)
        if used == limit(name):
            raise limit_error(name, what)
        if name == "states":
            states *= _GROWTH
        else:
            arcs *= _GROWTH
    first_member = room.first_member[: n_subsets + 1]
    members = room.members[: first_member[-1]]
    # As unsigned numbers, the -1 of states that are not final is the greatest output.
    outputs = automaton.output.astype(np.uint32)[members]
    made = replace(
        automaton.unweighted(),
        source=room.arcs[:n_arcs, 0],
        label=room.arcs[:n_arcs, 1],
        target=room.arcs[:n_arcs, 2],
        labels=partition.atoms,
        positions=None,
        output=np.minimum.reduceat(outputs, first_member[:-1]).astype(np.int32),
        names=None,
    )
    made.__dict__["is_deterministic"] = True
    return Subsets(made, first_member, members)


def _random_keys(count: int) -> Array:
    """Odd numbers with well-mixed bits (SplitMix64), without the cost of importing numpy.random."""
    keys = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    keys ^= keys >> np.uint64(31)
    return (keys | np.uint64(1)).view(np.int64)
