"""The strings of an automaton with forks, in order, from only the states that they pass."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from functools import cache
from itertools import count, repeat
from typing import NamedTuple

from structpr.automata.forks import Forking
from structpr.core.alphabet import String
from structpr.core.limits import Budget
from structpr.core.partition import Partition
from structpr.core.symbols import SymbolSet
from structpr.grammar.generation import SURROGATES

# In steps of the limit `search`: the price of looking at one state of one branch, and of making a
# marking in which one branch has moved.
_LOOK = 1 / 4
_MOVE = 1


class _Marking(NamedTuple):
    """A state that is reached once the branches, if there are any, have come to their ends."""

    machine: Forking
    state: int
    branches: tuple[_Marking, ...] = ()


class _Arc(NamedTuple):
    symbols: SymbolSet | None  # None if it forks
    after: _Marking


def generate(forking: Forking) -> Iterator[String]:
    """The distinct strings, by length and then in code-point order."""
    if not forking.automaton.n_states:
        return
    walker = _Walker(forking)
    # A longer string has a cycle of at most this length, so no wider gap lies between lengths.
    widest_gap = walker.simple_length(forking)
    latest = 0
    for length in count():
        if length > latest + widest_gap:
            return
        for symbols in walker.strings(length):
            latest = length
            yield forking.automaton.alphabet.join(symbols)


class _Walker:
    """A set of lengths is an integer with a bit for each length below the horizon."""

    def __init__(self, forking: Forking) -> None:
        self.start = _Marking(forking, 0)
        self.partition = Partition(each.symbols for each in forking.terminals)
        self.budget = Budget("search", "the search for the next string")
        self.horizon = 64
        self.arcs = cache(_arcs)
        self.simple_length = cache(self._simple_length)
        self.state_lengths = cache(self._state_lengths)
        self.atoms_of = cache(self.partition.atoms_of)

    def _simple_length(self, machine: Forking) -> int:
        """A bound on the length of a run that takes no arc twice."""
        markings = (arc.after for arcs in self.arcs(machine) for arc in arcs)
        return sum(1 + sum(self.simple_length(x.machine) for x in at.branches) for at in markings)

    def _state_lengths(self, machine: Forking) -> list[int]:
        """Those of the strings that lead from each state to the end."""
        lengths = [int(final) for final in machine.automaton.output >= 0]
        changed = True
        while changed:
            changed = False
            self.budget.spend(machine.automaton.n_arcs * _LOOK)
            for state, arcs in reversed(list(enumerate(self.arcs(machine)))):
                for symbols, after in arcs:
                    found = self._before(after.branches, lengths[after.state])
                    if symbols is not None:
                        found = (found << 1) % (1 << self.horizon)
                    changed |= bool(found & ~lengths[state])
                    lengths[state] |= found
        return lengths

    def _before(self, branches: tuple[_Marking, ...], lengths: int) -> int:
        """The sums of one of these lengths and one of each branch."""
        for branch in branches:
            own = self.lengths(branch)
            sums = 0
            while own:
                lowest = own & -own
                sums |= lengths * lowest
                own -= lowest
            lengths = sums % (1 << self.horizon)
        return lengths

    def lengths(self, marking: _Marking) -> int:
        self.budget.spend(_LOOK)
        return self._before(marking.branches, self.state_lengths(marking.machine)[marking.state])

    def steps(self, marking: _Marking) -> Iterator[tuple[SymbolSet, _Marking]]:
        """What can be read next, each with the marking after it."""
        pending = [marking]
        for at in pending:  # The list grows while it is read.
            self.budget.spend(_LOOK)
            branches = at.branches
            for index, branch in enumerate(branches):
                for symbols, after in self.steps(branch):
                    self.budget.spend(_MOVE)
                    moved = (*branches[:index], after, *branches[index + 1 :])
                    yield symbols, at._replace(branches=moved)
            if all(self.lengths(branch) & 1 for branch in branches):
                for read, after in self.arcs(at.machine)[at.state]:
                    if read is not None:
                        yield read, after
                    elif after not in pending:
                        pending.append(after)

    def choices(self, markings: set[_Marking], left: int) -> Iterator[tuple[str, set[_Marking]]]:
        """The next symbols, in order, after which exactly `left` more can lead to the end."""
        targets: dict[int, set[_Marking]] = {}
        for symbols, after in {step for marking in markings for step in self.steps(marking)}:
            if self.lengths(after) >> left & 1:
                for atom in self.atoms_of(symbols):
                    targets.setdefault(atom, set()).add(after)
        atoms = self.partition.atoms
        listed = (zip(atoms[atom] - SURROGATES, repeat(after)) for atom, after in targets.items())
        return heapq.merge(*listed, key=lambda choice: choice[0])

    def strings(self, length: int) -> Iterator[list[str]]:
        if length >= self.horizon:
            self.horizon *= 2
            self.state_lengths.cache_clear()
        if not self.lengths(self.start) >> length & 1:
            return
        if not length:
            yield []
            return
        symbols = [""] * length
        stack = [self.choices({self.start}, length - 1)]
        while stack:
            choice = next(stack[-1], None)
            if choice is None:
                stack.pop()
                continue
            symbols[len(stack) - 1], markings = choice
            if len(stack) < length:
                stack.append(self.choices(markings, length - len(stack) - 1))
            else:
                yield symbols
                self.budget.spent = 0


def _arcs(machine: Forking) -> list[list[_Arc]]:
    """Those that leave each state."""
    automaton = machine.automaton
    leaving: list[list[_Arc]] = [[] for _ in automaton.output]
    rows = automaton.source.tolist(), automaton.label.tolist(), automaton.target.tolist()
    for source, label, target in zip(*rows, strict=True):
        if fork := machine.forks.get(label):
            starts = tuple(_Marking(branch, 0) for branch in fork.branches)
            leaving[source].append(_Arc(None, _Marking(machine, target, starts)))
        else:
            leaving[source].append(_Arc(automaton.labels[label], _Marking(machine, target)))
    return leaving
