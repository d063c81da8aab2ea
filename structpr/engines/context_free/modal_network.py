"""A network of calls, run side by side with the modes of the edit model.

A mode is carried through calls and returns, and never enters the stack. So long edits multiply the
states by the number of modes, where in a grammar they multiply the symbols by its square.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from structpr.engines.context_free.call_network import NONE, Arc, CallNetwork
from structpr.grammar.plain import PlainGrammar, Production
from structpr.grammar.positions import Position
from structpr.grammar.rules import Grammar

if TYPE_CHECKING:
    from structpr.engines.edits.products import Rewriter

FINAL = 1


class Factors(NamedTuple):
    """A grammar and a machine whose product is a class with its edits written out."""

    grammar: Grammar
    machine: Rewriter[Any]


@dataclass(frozen=True)
class ModalNetwork:
    """Strings lead from the state 0 to `FINAL`. A call pushes its `target`, as a mere symbol."""

    n_states: int
    arcs: list[Arc]
    returns: dict[int, dict[int, int]]  # the next state, by an exit and the symbol that is popped

    @staticmethod
    def of(plain: PlainGrammar, factors: Factors | None, most_arcs: float) -> ModalNetwork | None:
        """Over the leaves of a grammar, which may be a product. None past a number of arcs."""
        if factors is None:
            calls = CallNetwork.of(plain, most_arcs)
            if calls is None:
                return None
            return _product(calls, 0, lambda leaf, _: iter([([leaf], 0)]), lambda _: True)
        slots = PlainGrammar.of(factors.grammar, "plain")
        machine = factors.machine
        leaves: dict[Position, int] = {each: leaf for leaf, each in enumerate(plain.positions)}

        def options(leaf: int, mode: Hashable) -> Iterator[tuple[list[int], Hashable]]:
            for row, after in machine.options(slots.positions[leaf], mode):
                if all(each in leaves for each in row):  # The product keeps all that can be used.
                    yield [leaves[each] for each in row], after

        calls = CallNetwork.of(slots, most_arcs)
        if calls is None:
            return None
        network = _product(calls, machine.start, options, machine.may_end)
        return network if len(network.arcs) <= most_arcs else None

    @cached_property
    def endings(self) -> list[dict[int, int]]:
        """For each state, the exits at which its call may end. Each such pair has a number."""
        exits = {FINAL, *self.returns}
        ends = [{state} & exits for state in range(self.n_states)]
        steps = [(source, onward) for source, _, onward, _ in self._steps()]
        n_pairs = 0
        while n_pairs < sum(map(len, ends)):
            n_pairs = sum(map(len, ends))
            for source, onward in reversed(steps):
                ends[source] |= ends[onward]
        numbers = iter(range(n_pairs))
        return [{last: next(numbers) for last in sorted(each)} for each in ends]

    def _steps(self) -> Iterator[tuple[int, Arc, int, int]]:
        """The source, the arc, the state at which it goes on, and for a call the callee's exit."""
        for arc in self.arcs:
            if arc.callee == NONE:
                yield arc.source, arc, arc.target, NONE
                continue
            for last, onward in self.returns.items():
                if arc.target in onward:
                    yield arc.source, arc, onward[arc.target], last

    def as_grammar(self, plain: PlainGrammar) -> PlainGrammar:
        """Over the same leaves. The symbol `n_leaves + n` derives the paths of the ending n."""
        first = plain.n_leaves
        symbols = [{last: first + n for last, n in each.items()} for each in self.endings]
        productions = [Production(symbols[x][x], (), 0.0) for x in (FINAL, *self.returns)]
        for source, arc, onward, inner in self._steps():
            before = [] if arc.leaf == NONE else [arc.leaf]
            if arc.callee != NONE:
                if inner not in symbols[arc.callee]:
                    continue
                before = [symbols[arc.callee][inner]]
            for last, rest in symbols[onward].items():
                productions.append(Production(symbols[source][last], (*before, rest), 0.0))
        names: list[str | None] = [None] * (first + sum(map(len, symbols)))
        return PlainGrammar(plain.positions, names, productions, first, plain.alphabet)


def _product(
    calls: CallNetwork,
    start: Hashable,
    options: Callable[[int, Hashable], Iterator[tuple[Sequence[int], Hashable]]],
    may_end: Callable[[Hashable], bool],
) -> ModalNetwork:
    leaving = calls.leaving()
    callers: dict[int, set[int]] = {}  # the states that follow the calls, by their callee's exit
    for arc in calls.arcs:
        if arc.callee != NONE:
            callers.setdefault(calls.exits[arc.callee], set()).add(arc.target)
    # A place is a state of the calls, a mode, and the leaves that are to be passed before those.
    places: list[tuple[int, Hashable, tuple[int, ...]]] = [(0, start, ()), (NONE, None, ())]
    numbers = {place: number for number, place in enumerate(places)}

    def number(state: int, mode: Hashable, row: Sequence[int] = ()) -> int:
        place = state, mode, tuple(row)
        if numbers.setdefault(place, len(places)) == len(places):
            places.append(place)
        return numbers[place]

    arcs = []
    returns = {}
    for source, (state, mode, due) in enumerate(places):  # The list grows while it is read.
        if due:
            arcs.append(Arc(source, number(state, mode, due[1:]), due[0]))
        if due or source == FINAL:
            continue
        if state == calls.exits[0] and may_end(mode):
            arcs.append(Arc(source, FINAL))
        if state in callers:
            returns[source] = {each: number(each, mode) for each in sorted(callers[state])}
        for _, target, leaf, callee in leaving[state]:
            if callee != NONE:
                arcs.append(Arc(source, target, callee=number(callee, mode)))
                continue
            for row, after in [((), mode)] if leaf == NONE else options(leaf, mode):
                arcs.append(Arc(source, number(target, after, row[1:]), row[0] if row else NONE))
    return ModalNetwork(len(places), arcs, returns)
