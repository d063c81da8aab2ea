"""Finite automata from grammars without self-embedding, and from lists of strings.

An expression is laid between two states. A nonterminal gets one state for each state that can
follow it, so right-linear rules give the textbook's automaton with a state a nonterminal. Left
recursion is its mirror: one state for each state that can precede it.
"""

import numpy as np

from structpr.automata.epsilon import contract_epsilon
from structpr.automata.finite import ArcList, Automaton
from structpr.core.alphabet import Alphabet
from structpr.core.batch import Batch
from structpr.core.errors import InputError
from structpr.core.limits import Budget
from structpr.core.symbols import SymbolSet
from structpr.grammar.analysis import left_recursive_parts, useful
from structpr.grammar.expressions import (
    Choice,
    Concatenation,
    Expression,
    Nonterminal,
    Repeat,
    Terminal,
    expanded_size,
)
from structpr.grammar.rules import Grammar, Weighting
from structpr.grammar.weights import weigh

# The symbols in copies of rules that are free of the limit `expansion`.
_FREE_COPIES = 200_000


def from_grammar(grammar: Grammar, weighting: Weighting | None = None) -> Automaton:
    """The automaton of a grammar, weighted as the grammar is unless `weighting` says otherwise."""
    weighting = weighting or grammar.weighting
    usable = useful(weigh(grammar, weighting)) if grammar.is_context_free else None
    leftward = None if usable is None else left_recursive_parts(usable)
    if usable is None or leftward is None:
        why = "is self-embedding" if usable else "has rules with several symbols on the left"
        raise InputError(f"no finite automaton can be built, because the grammar {why}")
    return _Builder(usable, leftward).build()


def from_strings(batch: Batch, alphabet: Alphabet) -> Automaton:
    """A chain of states for each string, all from one start. The batch is canonical."""
    filled = batch.lengths > 0
    target = np.arange(1, len(batch.codes) + 1)
    source = target - 1
    source[batch.offsets[:-1][filled]] = 0
    output = np.full(len(target) + bool(len(batch)), -1)
    output[np.where(filled, batch.offsets[1:], 0)] = 0
    labels = [SymbolSet.of(symbol) for symbol in batch.vocabulary]
    return Automaton(source, target, batch.codes, labels, output, alphabet)


class _Builder:
    def __init__(self, grammar: Grammar, leftward: set[str]) -> None:
        self.grammar, self.leftward = grammar, leftward
        self.arcs = ArcList()
        self.names: list[str | None] = []
        self.finals: dict[int, float] = {}
        self.states: dict[tuple[str, int], int] = {}
        self.pending: list[tuple[str, int, int]] = []
        self.end = -1
        what = "the finite automaton of the grammar"
        self.state_budget = Budget("expansion", what, share=2)
        self.copy_budget = Budget("expansion", what, free=_FREE_COPIES)
        self.certain = float(grammar.weighting != "cost")  # the weight that changes nothing

    def build(self) -> Automaton:
        start = self.grammar.start
        first = self.new_state()
        if start in self.leftward:
            self.finals[self.state_of(start, first)] = self.certain
        else:
            self.end = self.new_state()
            self.finals[self.end] = self.certain
            self.names[first], self.states[start, self.end] = start, first
            self.pending.append((start, first, self.end))
        sizes: dict[str, int] = {}
        laid = set()
        for name, source, target in self.pending:  # which grows meanwhile
            rules = self.grammar.by_head.get(name, ())
            if name in laid:  # the first copy was counted when the grammar was read
                if name not in sizes:
                    sizes[name] = sum(1 + expanded_size(rule.right) for rule in rules)
                self.copy_budget.spend(sizes[name])
            laid.add(name)
            for rule in rules:
                self.lay(rule.right, source, target, float(rule.weight or 0))
        made = self.arcs.automaton(
            self.finals, self.names, self.grammar.alphabet, self.grammar.weighting
        )
        order = np.argsort(np.arange(made.n_states) == self.end, kind="stable")
        return contract_epsilon(made.select(order).trim())

    def new_state(self, name: str | None = None) -> int:
        self.state_budget.spend(1)
        self.names.append(name)
        return len(self.names) - 1

    def state_of(self, name: str, neighbour: int) -> int:
        """The state before a nonterminal that `neighbour` follows; if leftward, the reverse."""
        if (name, neighbour) not in self.states:
            state = self.states[name, neighbour] = self.new_state(name)
            ends = (neighbour, state) if name in self.leftward else (state, neighbour)
            self.pending.append((name, *ends))
        return self.states[name, neighbour]

    def part(self, weight: float, share: float) -> float:
        """The weight of an option that has a share of the probability."""
        return weight * share if self.grammar.weighting == "stochastic" else weight

    def empty(self, source: int, target: int, weight: float) -> None:
        if target == self.end and source not in self.finals:
            self.finals[source] = weight
        else:
            self.arcs.add(source, target, None, weight)

    def lay(self, expression: Expression, source: int, target: int, weight: float) -> None:
        match expression:
            case Terminal(symbols):
                self.arcs.add(source, target, symbols, weight)
            case Nonterminal(name) if name in self.leftward:
                self.empty(self.state_of(name, source), target, weight)
            case Nonterminal(name):
                self.empty(source, self.state_of(name, target), weight)
            case Choice(items):
                for item in items:
                    self.lay(item, source, target, self.part(weight, 1 / len(items)))
            case Concatenation(items) if items:
                self.lay_row(list(items), source, target, weight)
            case Repeat():
                self.lay_repeat(expression, source, target, weight)
            case _:
                self.empty(source, target, weight)

    def lay_row(self, items: list[Expression], source: int, target: int, weight: float) -> None:
        first, last = items[0], items[-1]
        if len(items) > 1 and isinstance(first, Nonterminal) and first.name in self.leftward:
            source, items = self.state_of(first.name, source), items[1:]
        if len(items) > 1 and isinstance(last, Nonterminal) and last.name not in self.leftward:
            target, items = self.state_of(last.name, target), items[:-1]
        for item in items[:-1]:
            middle = self.new_state()
            self.lay(item, source, middle, weight)
            source, weight = middle, self.certain
        self.lay(items[-1], source, target, weight)

    def lay_repeat(self, repeat: Repeat, source: int, target: int, weight: float) -> None:
        item, least, most = repeat.item, repeat.least, repeat.most
        # The last required copy can be the loop itself; for one symbol, a copy is cheaper to run.
        looped = most is None and least > 0 and not isinstance(item, Terminal)
        for done in range(least - looped if most is None else most):
            if most is not None and done >= least:
                options = most - done + 1
                self.empty(source, target, self.part(weight, 1 / options))
                weight = self.part(weight, 1 - 1 / options)
            middle = target if done + 1 == most else self.new_state()
            self.lay(item, source, middle, weight)
            source, weight = middle, self.certain
        if most == 0:
            self.empty(source, target, weight)
        elif most is None:
            before, half = self.new_state(), self.part(self.certain, 0.5)
            after = self.new_state() if looped else before
            self.empty(source, before, weight)
            self.lay(item, before, after, self.certain if looped else half)
            if looped:
                self.empty(after, before, half)
            self.empty(after, target, half)
