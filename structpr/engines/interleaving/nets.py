"""Automata with forks, laid out and priced for the kernels."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from structpr.automata.forks import Fork, Forking, product_size, shuffle
from structpr.core.arrays import Array, Bools, offsets_of
from structpr.core.limits import Budget, check_limit
from structpr.core.semirings import components
from structpr.engines.channel import POSITION_ROWS, Channel
from structpr.grammar.positions import Position
from structpr.kernels.depth_first import finishing_order
from structpr.kernels.interleaving.net import Net, Prices

_WHAT = "the table of the branches of `||`"
# In symbols of the limit `expansion`: the price of laying out one branch.
_BRANCH = 50


class Tariff:
    """A channel as dense tables. An edit that costs no less than two others is left out."""

    def __init__(self, channel: Channel, positions: Sequence[Position]) -> None:
        check_limit("arcs", len(positions) * channel.partition.size, _WHAT)
        self.numbers = {position: number for number, position in enumerate(positions)}
        self.extra = channel.values(POSITION_ROWS - 1)
        self.missing = channel.missing
        rows = [channel.values(POSITION_ROWS + number) for number in range(len(positions))]
        read = np.array(rows).reshape(len(positions), len(self.extra))
        needless = (read > 0) & (read >= self.missing[:, None] + self.extra)
        self.read = np.where(needless, np.inf, read)

    def readable(self, forking: Forking) -> Bools:
        """Whether some position within it can read each atom."""
        rows = [self.numbers[position] for position in forking.terminals]
        return np.array((self.read[rows] < np.inf).any(axis=0))


class _TooEntangledError(Exception):
    pass


def separated(forking: Forking, tariff: Tariff, most_arcs: int) -> Forking | None:
    """With the branches that can read the same symbol multiplied out, if that stays small."""

    @cache
    def separate(machine: Forking) -> Forking:
        branches = {
            label: tuple(map(joined, _entangled(fork.branches, tariff.readable)))
            for label, fork in machine.forks.items()
        }
        return machine.with_branches(branches) if branches else machine

    def joined(group: list[Forking]) -> Forking:
        if len(group) == 1:
            return separate(group[0])
        if product_size(group).arcs > most_arcs:
            raise _TooEntangledError
        return Forking(shuffle(group))

    try:
        return separate(forking)
    except _TooEntangledError:
        return None


def _entangled(
    branches: Sequence[Forking], readable: Callable[[Forking], Bools]
) -> list[list[Forking]]:
    """The branches in the most groups of which no two read the same atom."""
    firsts: dict[int, int] = {}  # the first branch that reads each atom
    pairs = [
        (number, firsts.setdefault(atom, number))
        for number, branch in enumerate(branches)
        for atom in np.flatnonzero(readable(branch)).tolist()
    ]
    groups = components(len(branches), {*pairs, *(pair[::-1] for pair in pairs)})
    return [[branches[number] for number in group] for group in sorted(map(sorted, groups))]


class Layout:
    """The kernels' `net` and `prices`, in which each use of a branch is a machine of its own."""

    def __init__(self, forking: Forking, tariff: Tariff) -> None:
        self._tariff = tariff
        self._budget = Budget("expansion", _WHAT)
        self._machines: list[Forking] = []
        self._beyond: list[int] = []
        self._parents: list[int] = []
        self._owners: list[int] = []
        self._branches: list[list[int]] = []
        self._arcs: list[Array] = []
        self._finals: list[Bools] = []
        self._n_states = 0
        self.forks: list[Fork] = []
        self._add(forking, -1)
        self.net = self._net()
        check_limit("arcs", self._n_states * len(tariff.extra), _WHAT)
        self.prices = self._prices()

    def _add(self, machine: Forking, parent: int) -> int:
        automaton = machine.automaton
        self._budget.spend(_BRANCH + automaton.n_arcs)
        number = len(self._machines)
        self._machines.append(machine)
        self._parents.append(parent)
        self._beyond.append(0)
        forks = {label: len(self.forks) + index for index, label in enumerate(machine.forks)}
        self.forks += machine.forks.values()
        self._owners += [number] * len(forks)
        self._branches += ([] for _ in forks)
        # With most arcs pointing forward, one pass over them settles a column.
        roots = np.zeros(1, np.int64)
        order = finishing_order(automaton.n_states, automaton.source, automaton.target, roots)[::-1]
        states = np.argsort(order) + self._n_states
        labels = [
            ~forks[label] if label in forks else self._tariff.numbers.get(position, 0)
            for label, position in enumerate(machine.positions)
        ]
        ends = states[automaton.source], states[automaton.target]
        self._arcs.append(np.array([*ends, np.array(labels, np.int64)[automaton.label]]))
        self._finals.append(automaton.output[order] >= 0)
        self._n_states += automaton.n_states
        for label, fork in forks.items():
            self._branches[fork] = [self._add(x, fork) for x in machine.forks[label].branches]
        self._beyond[number] = len(self._machines)
        return number

    def _net(self) -> Net:
        def integers(values: Sequence[int]) -> Array:
            return np.array(values, np.int64)

        arcs = np.hstack(self._arcs)
        source, target, label = np.ascontiguousarray(arcs[:, np.argsort(arcs[0], kind="stable")])
        return Net(
            first_state=offsets_of(integers([len(each) for each in self._finals])),
            beyond=integers(self._beyond),
            parent=integers(self._parents),
            first_branch=offsets_of(integers([len(each) for each in self._branches])),
            branches=integers([branch for each in self._branches for branch in each]),
            owner=integers(self._owners),
            first_arc=offsets_of(np.bincount(source, minlength=self._n_states)),
            final=np.concatenate(self._finals),
            source=source,
            target=target,
            label=label,
        )

    def _prices(self) -> Prices:
        """Branches are settled before the machines round them. A set of atoms is an integer."""
        net = self.net
        tariff = self._tariff
        n_atoms = len(tariff.extra)
        packed = np.packbits(tariff.read < np.inf, axis=1, bitorder="little")
        readable = [int.from_bytes(row.tobytes(), "little") for row in packed]
        source, target, label = (each.tolist() for each in (net.source, net.target, net.label))
        starts = net.first_state.tolist()
        finish = np.where(net.final, 0.0, np.inf).tolist()
        onward = [-1] * self._n_states
        leads = [0] * self._n_states
        skip = [0.0] * len(label)
        machine_reads = [0] * len(self._machines)
        fork_reads = [0] * len(self.forks)
        for machine in reversed(range(len(self._machines))):
            arcs = range(net.first_arc[starts[machine]], net.first_arc[starts[machine + 1]])
            for arc in arcs:
                if label[arc] >= 0:
                    skip[arc] = float(tariff.missing[label[arc]])
                    leads[source[arc]] |= readable[label[arc]]
                    machine_reads[machine] |= readable[label[arc]]
                    continue
                for branch in self._branches[~label[arc]]:
                    skip[arc] += finish[starts[branch]]
                    leads[source[arc]] |= leads[starts[branch]]
                    fork_reads[~label[arc]] |= machine_reads[branch]
                    machine_reads[machine] |= machine_reads[branch]
            passable = [arc for arc in reversed(arcs) if skip[arc] < math.inf]
            changed = True
            while changed:
                changed = False
                for arc in passable:
                    state = source[arc]
                    if skip[arc] + finish[target[arc]] < finish[state]:
                        finish[state] = skip[arc] + finish[target[arc]]
                        onward[state] = arc
                        changed = True
                    if leads[target[arc]] & ~leads[state]:
                        leads[state] |= leads[target[arc]]
                        changed = True
        return Prices(
            tariff.read,
            tariff.extra,
            np.array(skip, float),
            np.array(finish, float),
            np.array(onward, np.int64),
            *(_unpacked(each, n_atoms) for each in (machine_reads, fork_reads, leads)),
        )


def _unpacked(sets: list[int], n_atoms: int) -> Bools:
    size = -(-n_atoms // 8)
    packed = np.frombuffer(b"".join(each.to_bytes(size, "little") for each in sets), np.uint8)
    bits = np.unpackbits(packed.reshape(len(sets), size), axis=1, count=n_atoms, bitorder="little")
    return bits.view(bool)
