"""An automaton or a grammar, run side by side with a small machine that rewrites its positions.

The machine's state is a mode of the edit model, or what a part has spent.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import Generic, NamedTuple, TypeVar

from structpr.automata.finite import EPSILON, ArcList, Automaton
from structpr.core.limits import Budget
from structpr.grammar.expressions import EMPTY, Expression, Nonterminal, Terminal, concatenate
from structpr.grammar.plain import PlainGrammar
from structpr.grammar.positions import Position
from structpr.grammar.rules import Grammar, Rule

State = TypeVar("State", bound=Hashable)


class Rewriter(NamedTuple, Generic[State]):
    start: State
    # What may stand in place of a position in a state, and the state after that.
    options: Callable[[Position, State], Iterable[tuple[Sequence[Terminal], State]]]
    may_end: Callable[[State], bool]


def automaton_product(automaton: Automaton, machine: Rewriter[State], budget: Budget) -> Automaton:
    """A copy of a named state keeps the name, where the machine is in its first state."""
    if not automaton.n_states:
        return automaton
    positions = automaton.label_positions
    options = cache(lambda label, state: list(machine.options(positions[label], state)))
    order, first = (each.tolist() for each in automaton.arcs_by_source())
    targets = automaton.target.tolist()
    labels = automaton.label.tolist()
    outputs = automaton.output.tolist()
    given = automaton.names or [None] * automaton.n_states
    arcs = ArcList()
    finals = {}
    names = [given[0]]
    places = [(0, machine.start)]
    numbers = {places[0]: 0}
    for own, state in places:  # The list grows while it is read.
        if outputs[own] >= 0 and machine.may_end(state):
            finals[numbers[own, state]] = 1.0
        for arc in order[first[own] : first[own + 1]]:
            ways = [((), state)] if labels[arc] == EPSILON else options(labels[arc], state)
            for row, after in ways:
                budget.spend(1)
                place = targets[arc], after
                if numbers.setdefault(place, len(names)) == len(names):
                    names.append(given[targets[arc]] if after == machine.start else None)
                    places.append(place)
                source = numbers[own, state]
                for terminal in row[:-1]:
                    arcs.add(source, len(names), terminal)
                    source = len(names)
                    names.append(None)
                arcs.add(source, numbers[place], row[-1] if row else None)
    return arcs.automaton(finals, names, automaton.alphabet).trim()


def linear_rules(automaton: Automaton, new_name: Callable[[], str]) -> Grammar:
    """A nonterminal for each state of an automaton whose positions are terminals."""
    states = [Nonterminal(new_name()) for _ in range(max(1, automaton.n_states))]
    reads: list[Expression] = [x for x in automaton.label_positions if isinstance(x, Terminal)]
    reads.append(EMPTY)
    rules = [Rule((states[x],), EMPTY) for x, out in enumerate(automaton.output) if out >= 0]
    columns = (each.tolist() for each in (automaton.source, automaton.label, automaton.target))
    rules += (
        Rule((states[source],), concatenate([reads[label], states[target]]))
        for source, label, target in zip(*columns, strict=True)
    )
    return Grammar(tuple(rules), states[0].name, automaton.alphabet)


def grammar_product(
    grammar: Grammar, machine: Rewriter[State], new_name: Callable[[], str], budget: Budget
) -> Grammar:
    """A copy of each symbol for each pair of states that can lie before and after it."""
    triples = _Triples(PlainGrammar.of(grammar, "plain").binarized(1.0), machine, new_name)
    rules = []
    for rule in triples.rules():
        budget.spend(1)
        rules.append(rule)
    root = Nonterminal(new_name())
    ends = triples.copies[triples.plain.start, machine.start]
    rules += (Rule((root,), copy) for state, copy in ends.items() if machine.may_end(state))
    return Grammar(tuple(rules), root.name, grammar.alphabet)


class _Item(NamedTuple, Generic[State]):
    """A production that is copied as far as `done`."""

    head: int
    before: State
    done: tuple[Expression, ...]
    state: State
    rest: tuple[int, ...]


class _Triples(Generic[State]):
    """As Earley's algorithm, with the machine's states for the positions of a string."""

    def __init__(
        self, plain: PlainGrammar, machine: Rewriter[State], new_name: Callable[[], str]
    ) -> None:
        self.plain = plain
        self.machine = machine
        self.new_name = new_name
        # By a symbol and the state before it: its copy for each state after it, and who needs it.
        self.copies: dict[tuple[int, State], dict[State, Nonterminal]] = {}
        self.waiting: dict[tuple[int, State], list[_Item[State]]] = {}
        self.pending: list[_Item[State]] = []

    def rules(self) -> Iterator[Rule]:
        self._predict(self.plain.start, self.machine.start)
        while self.pending:
            item = self.pending.pop()
            if item.rest:
                key = item.rest[0], item.state
                self._predict(*key)
                self.waiting[key].append(item)
                self.pending += (_advanced(item, *each) for each in self.copies[key].items())
                continue
            copies = self.copies[item.head, item.before]
            if item.state not in copies:
                copy = copies[item.state] = Nonterminal(self.new_name())
                users = self.waiting[item.head, item.before]
                self.pending += (_advanced(user, item.state, copy) for user in users)
            yield Rule((copies[item.state],), concatenate(item.done))

    def _predict(self, symbol: int, state: State) -> None:
        if (symbol, state) in self.copies:
            return
        self.copies[symbol, state] = {}
        self.waiting[symbol, state] = []
        if symbol < len(self.plain.positions):
            options = self.machine.options(self.plain.positions[symbol], state)
            self.pending += (_Item(symbol, state, tuple(row), after, ()) for row, after in options)
        else:
            bodies = (each.body for each in self.plain.productions_of([symbol]))
            self.pending += (_Item(symbol, state, (), state, body) for body in bodies)


def _advanced(item: _Item[State], state: State, copy: Nonterminal) -> _Item[State]:
    return item._replace(done=(*item.done, copy), state=state, rest=item.rest[1:])
