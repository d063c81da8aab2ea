"""A context-free grammar as finite automata that call each other: a recursive transition network.

Symbols are written out in place wherever that is possible, and left and right recursion become
loops. So the stack of calls grows only where the strings themselves nest.
"""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from structpr.grammar.analysis import breadth_first, cycles_of
from structpr.grammar.plain import PlainGrammar

NONE = -1
# How often a symbol may be written out before it is called instead, in each try at a network.
_COPIES = (math.inf, 8, 1)


class Arc(NamedTuple):
    """It reads a leaf, calls an automaton and goes on when that has ended, or does neither."""

    source: int
    target: int
    leaf: int = NONE
    callee: int = NONE  # the state at which that automaton begins


@dataclass(frozen=True)
class CallNetwork:
    """The strings of the grammar lead from the state 0 to `exits[0]`."""

    n_states: int
    arcs: list[Arc]
    exits: dict[int, int]  # the last state of each automaton, by its first

    @staticmethod
    def of(plain: PlainGrammar, most_arcs: float) -> CallNetwork | None:
        """None if writing out the grammar takes more arcs, or if it has no string."""
        for most_copies in _COPIES if plain.productions else ():
            writer = _Writer(plain, most_copies)
            if writer.finishes_within(most_arcs):
                network = CallNetwork(writer.n_states, writer.arcs, writer.exits)
                return network._contracted()._merged()
        return None

    def leaving(self) -> list[list[Arc]]:
        leaving: list[list[Arc]] = [[] for _ in range(self.n_states)]
        for arc in self.arcs:
            leaving[arc.source].append(arc)
        return leaving

    def _renamed(self, names: list[int]) -> CallNetwork:
        """States of one name become one. Those that cannot be reached are dropped."""
        following: dict[int, list[int]] = {}
        for source, target, _, callee in self.arcs:
            reached = [target] if callee == NONE else [callee, target]
            following.setdefault(names[source], []).extend(names[each] for each in reached)
        order = breadth_first(names[0], lambda name: following.get(name, ()))
        numbers = {name: number for number, name in enumerate(order)}
        new = [*(numbers.get(name, NONE) for name in names), NONE]
        arcs = {Arc(new[x.source], new[x.target], x.leaf, new[x.callee]) for x in self.arcs}
        kept = [x for x in sorted(arcs) if x.source != NONE and x != Arc(x.source, x.source)]
        exits = {new[first]: new[last] for first, last in self.exits.items() if new[first] != NONE}
        return CallNetwork(len(order), kept, exits)

    def _contracted(self) -> CallNetwork:
        """Without the empty arcs that are a state's only way out, or its only way in."""
        network = self
        for forward in (True, False):
            ends = [(x.source, x.target) if forward else (x.target, x.source) for x in network.arcs]
            degrees = Counter(state for state, _ in ends)
            if not forward:
                degrees.update([*network.exits, *network.exits.values()])
            names = list(range(network.n_states))
            for arc, (state, other) in zip(network.arcs, ends, strict=True):
                if arc.leaf == arc.callee == NONE and degrees[state] == 1:
                    names[state] = _root(names, other)
            network = network._renamed([_root(names, state) for state in range(len(names))])
        return network

    def _merged(self) -> CallNetwork:
        """With bisimilar states as one."""
        leaving = self.leaving()
        lasts = set(self.exits.values())
        blocks = [state if state in lasts else NONE for state in range(self.n_states)]
        while True:
            numbers: dict[object, int] = {}
            finer = []
            for block, arcs in zip(blocks, leaving, strict=True):
                moves = frozenset((x.leaf, x.callee, blocks[x.target]) for x in arcs)
                finer.append(numbers.setdefault((block, moves), len(numbers)))
            if len(numbers) == len(set(blocks)):
                return self._renamed(finer)
            blocks = finer


def _root(names: list[int], state: int) -> int:
    while names[state] != state:
        names[state] = names[names[state]]
        state = names[state]
    return state


class _Writer:
    """Writes each symbol out backwards from the state that follows it."""

    def __init__(self, plain: PlainGrammar, most_copies: float) -> None:
        self.plain = plain
        self.most_copies = most_copies
        corners = [(each.head, each.body[0]) for each in plain.productions if each.body]
        cycles = cycles_of(len(plain.names), corners)
        self.left_recursive = {symbol: members for members in cycles for symbol in members}
        firsts: dict[object, int] = {}
        self.leaves = [firsts.setdefault(each, leaf) for leaf, each in enumerate(plain.positions)]
        self.n_states = 1
        self.arcs: list[Arc] = []
        self.exits: dict[int, int] = {}
        self.lasts: set[int] = set()
        self.automata: dict[int, int] = {}  # the first state of each symbol that is called
        self.copies: Counter[int] = Counter()
        self.entries: dict[tuple[int, int], int] = {}  # by a symbol and the state that follows it
        # A symbol, its two ends, and the symbols around it that have more to read after it.
        self.pending: list[tuple[int, int, int, frozenset[int]]] = []

    def finishes_within(self, most_arcs: float) -> bool:
        self.exits[0] = self._last()
        self.arcs.append(Arc(0, self._copy(self.plain.start, self.exits[0], frozenset())))
        while self.pending and len(self.arcs) <= most_arcs:
            self._write(*self.pending.pop())
        return len(self.arcs) <= most_arcs

    def _state(self) -> int:
        self.n_states += 1
        return self.n_states - 1

    def _last(self) -> int:
        self.lasts.add(self.n_states)
        return self._state()

    def _copy(self, symbol: int, after: int, around: frozenset[int]) -> int:
        self.copies[symbol] += 1
        entry = self.entries[symbol, after] = self._state()
        self.pending.append((symbol, entry, after, around))
        return entry

    def _entry(self, symbol: int, after: int, around: frozenset[int]) -> int:
        """The state from which a symbol leads to `after`."""
        if (symbol, after) in self.entries:
            return self.entries[symbol, after]
        if symbol < len(self.leaves):
            arc = Arc(self._state(), after, leaf=self.leaves[symbol])
        elif after in self.lasts or not self._is_called(symbol, around):
            return self._copy(symbol, after, around)
        else:
            if symbol not in self.automata:
                last = self._last()
                self.automata[symbol] = self._copy(symbol, last, frozenset())
                self.exits[self.automata[symbol]] = last
            arc = Arc(self._state(), after, callee=self.automata[symbol])
        self.arcs.append(arc)
        self.entries[symbol, after] = arc.source
        return arc.source

    def _is_called(self, symbol: int, around: frozenset[int]) -> bool:
        is_copied_enough = self.copies[symbol] >= self.most_copies
        return symbol in around or symbol in self.automata or is_copied_enough

    def _write(self, symbol: int, entry: int, after: int, around: frozenset[int]) -> None:
        """Left recursion gets a state after each of its symbols, from which their uses go on."""
        inner = around | {symbol}
        members = self.left_recursive.get(symbol, [])
        ends = {member: self._state() for member in members}
        if members:
            self.arcs.append(Arc(ends[symbol], after))
        if len(members) == 1:
            # With A -> A x, a rule A -> y A may begin A again: x* x* is the same as x*.
            self.entries[symbol, ends[symbol]] = entry
        for head, body, _, _ in self.plain.productions_of(members or [symbol]):
            source = entry
            if body and body[0] in ends:
                source = ends[body[0]]
                body = body[1:]
            state = ends.get(head, after)
            for each in reversed(body):
                state = self._entry(each, state, around if state == after else inner)
            self.arcs.append(Arc(source, state))
