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
    return partition, *_with_atoms(automaton.label, first, atoms, "the automaton")


def _with_atoms(labels: Array, first: Array, atoms: Array, what: str) -> tuple[Array, Array]:
    """For each atom of each of some labels, the label's place among those, and the atom."""
    sizes = np.diff(first)
    if (sizes == 1).all():
        check_limit("arcs", len(labels), what)
        return np.arange(len(labels)), atoms[labels]
    counts = sizes[labels]
    check_limit("arcs", counts.sum(), what)
    return np.repeat(np.arange(len(labels)), counts), atoms[ragged_range(first[labels], counts)]


def determinize(automaton: Machine) -> Machine:
    automaton = automaton.trim()
    subsets = find_subsets(automaton)
    subsets.automaton.__dict__["is_trim"] = all(automaton.labels)  # An empty set leads nowhere.
    if subsets.automaton.n_states <= _NAMED_STATES and automaton.names and any(automaton.names):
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
    what = "the deterministic automaton"
    order = np.argsort(automaton.source, kind="stable")
    silent, reading = order[empty[order]], order[~empty[order]]
    places, atoms = _with_atoms(automaton.label[reading], first_atom, atoms, what)
    moves = reading[places]
    n_moves = len(moves)
    degree = np.bincount(automaton.source[moves], minlength=n_states)
    needed = (automaton.output >= 0) | (degree > 0)
    indices = (
        offsets_of(np.bincount(automaton.source[silent], minlength=n_states)),
        automaton.target[silent],
        offsets_of(degree),
        atoms,
        automaton.target[moves],
    )
    source = Source._make(
        [
            *(each.astype(np.uint32) for each in indices),
            offsets_of(np.bincount(atoms, minlength=partition.size)),
            np.where(needed, _random_keys(n_states), 0),
            np.full(n_states, n_states) if outranks is None else outranks,
        ]
    )
    is_plain = outranks is None and not len(silent) and bool(needed.all())
    # The kernel does not grow its arrays: it starts again with much more room.
    states, arcs = n_states + 4096, 2 * n_moves + n_states + (1 << 20)
    while True:
        states, arcs = min(states, limit("states")), min(arcs, limit("arcs"))
        room = Room(
            np.zeros(states + 1, np.int64), np.empty(arcs, np.int32), np.empty((3, arcs), np.int32)
        )
        n_subsets, n_arcs = subsets(source, is_plain, room)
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
    outputs = automaton.output.astype(np.uint32).take(members)
    made = replace(
        automaton.unweighted(),
        source=room.arcs[0, :n_arcs],
        label=room.arcs[1, :n_arcs],
        target=room.arcs[2, :n_arcs],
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
