"""Rules with `||` as automata some of whose arcs fork into branches, and their product."""

from __future__ import annotations

from bisect import insort
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from math import prod
from typing import NamedTuple

import numpy as np

from structpr.automata.construct import from_grammar
from structpr.automata.epsilon import contract_epsilon
from structpr.automata.finite import EPSILON, Automaton
from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array
from structpr.core.errors import LimitError
from structpr.core.limits import check_limit, limit, limits
from structpr.core.symbols import EVERYTHING, SymbolSet
from structpr.grammar.analysis import breadth_first
from structpr.grammar.expressions import (
    EMPTY,
    Expression,
    Interleaving,
    Nonterminal,
    Terminal,
    concatenate,
    replace_interleavings,
)
from structpr.grammar.positions import Position
from structpr.grammar.rules import HELPER_MARK, Grammar, Rule

# Sizes stop here, since each `||` within another can square them.
COUNTLESS = 10**15
_PRODUCT = "multiplying out the branches of `||`"


@dataclass(frozen=True, slots=True, eq=False)
class Fork(Terminal):
    """A position that stands for an interleaving. Its one symbol is a name that no other has."""

    branches: tuple[Forking, ...] = ()
    written: Interleaving | None = None


class Size(NamedTuple):
    states: int
    arcs: int


@dataclass(frozen=True, eq=False)
class Forking:
    """An automaton without empty arcs or dead states, among whose positions are `Fork`s."""

    automaton: Automaton

    @staticmethod
    def of(grammar: Grammar) -> Forking:
        """Raises `InputError` if the rules are self-embedding."""
        return _Forker(grammar).forking(Nonterminal(grammar.start))

    @cached_property
    def positions(self) -> Sequence[Position]:
        return self.automaton.label_positions

    @cached_property
    def forks(self) -> dict[int, Fork]:
        """Those that some arc has, by their labels."""
        used = ((label, self.positions[label]) for label in np.unique(self.automaton.label))
        return {int(label): each for label, each in used if isinstance(each, Fork)}

    @cached_property
    def terminals(self) -> list[Position]:
        """The positions that read a symbol, here or in a branch."""
        labels = np.unique(self.automaton.label).tolist()
        found = [self.positions[label] for label in labels if label not in self.forks]
        for fork in self.forks.values():
            found += (each for branch in fork.branches for each in branch.terminals)
        return list(dict.fromkeys(found))

    @cached_property
    def size(self) -> Size:
        """About that of `product`, which is not built for this."""
        automaton = self.automaton
        states = automaton.n_states
        arcs = automaton.n_arcs
        for label, fork in self.forks.items():
            copies = len(np.unique(automaton.target[automaton.label == label]))
            inner = product_size(fork.branches)
            states += copies * inner.states
            arcs += copies * inner.arcs
        return Size(min(states, COUNTLESS), min(arcs, COUNTLESS))

    @cached_property
    def product(self) -> Automaton:
        """The automaton of the same strings that has no fork."""
        automaton = self.automaton
        if not self.forks:
            return automaton
        _check_size(self.size)
        pieces = _Pieces(automaton.alphabet)
        plain = ~np.isin(automaton.label, list(self.forks))
        labels = pieces.labels(automaton, plain)
        pieces.add(automaton.source[plain], automaton.target[plain], labels)
        n_states = automaton.n_states
        for label, fork in self.forks.items():
            inner = shuffle(fork.branches)
            labels = pieces.labels(inner)
            finals = np.flatnonzero(inner.output >= 0)
            arcs = automaton.label == label
            for target in np.unique(automaton.target[arcs]):
                sources = automaton.source[arcs & (automaton.target == target)]
                pieces.add(sources, n_states, EPSILON)
                pieces.add(inner.source + n_states, inner.target + n_states, labels)
                pieces.add(finals + n_states, target, EPSILON)
                n_states += inner.n_states
        added = n_states - automaton.n_states
        made = pieces.automaton(np.append(automaton.output, np.full(added, -1)))
        names = automaton.names and [*automaton.names, *[None] * added]
        return contract_epsilon(replace(made, names=names))

    @cached_property
    def shape(self) -> str:
        """A digest that only those with the same strings share, in whatever order they fork."""
        automaton = self.automaton
        keys = [each.symbols.notation(EVERYTHING) for each in self.positions]
        for label, fork in self.forks.items():
            keys[label] = " || ".join(sorted(branch.shape for branch in fork.branches))
        listed, numbers = np.unique(np.array(keys, object), return_inverse=True)
        minimal, labels = _minimal(automaton, numbers[automaton.label], len(listed))
        arcs: list[list[tuple[str, int]]] = [[] for _ in range(minimal.n_states)]
        for source, label, target in zip(minimal.source, labels, minimal.target, strict=True):
            insort(arcs[source], (listed[label], target))
        order = breadth_first(0, lambda state: [to for _, to in arcs[state]]) if arcs else {}
        places = {state: place for place, state in enumerate(order)}
        states = [
            (minimal.output[x] >= 0, [(key, places[to]) for key, to in arcs[x]]) for x in order
        ]
        return sha256(ascii(states).encode()).hexdigest()

    def with_branches(self, branches: dict[int, tuple[Forking, ...]]) -> Forking:
        """With other branches for its forks, by their labels."""
        positions = list(self.positions)
        for label, fork in self.forks.items():
            positions[label] = replace(fork, branches=branches[label])
        return Forking(replace(self.automaton, positions=positions))


def product_size(branches: Sequence[Forking]) -> Size:
    states = prod(each.size.states for each in branches)
    arcs = sum(states // each.size.states * each.size.arcs for each in branches)
    return Size(min(states, COUNTLESS), min(arcs, COUNTLESS))


def _check_size(size: Size) -> None:
    check_limit("states", size.states, _PRODUCT)
    check_limit("expansion", size.arcs, _PRODUCT)


def shuffle(branches: Sequence[Forking]) -> Automaton:
    """Every interleaving of a string of each branch. A state is a state of each."""
    _check_size(product_size(branches))
    factors = [_tidied(each.product) if each.forks else each.automaton for each in branches]
    n_states = prod(each.n_states for each in factors)
    pieces = _Pieces(factors[0].alphabet)
    final = np.ones(1, bool)
    for factor in factors:
        stride = n_states // (len(final) * factor.n_states)
        others = np.arange(n_states).reshape(len(final), factor.n_states, stride)[:, 0].ravel()
        source, target = (ends[:, None] * stride for ends in (factor.source, factor.target))
        pieces.add(source + others, target + others, pieces.labels(factor)[:, None])
        final = np.outer(final, factor.output >= 0).ravel()
    return pieces.automaton(np.where(final, 0, -1))


class _Pieces:
    """Arcs that are gathered from several automata, over one list of positions."""

    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet = alphabet
        self.numbers: dict[Position, int] = {}
        self.arcs = [np.zeros((3, 0), np.int64)]

    def labels(self, automaton: Automaton, arcs: Array | slice = slice(None)) -> Array:
        """The new labels of some of an automaton's arcs, none of which is empty."""
        used, places = np.unique(automaton.label[arcs], return_inverse=True)
        positions = automaton.label_positions
        numbers = [self.numbers.setdefault(positions[x], len(self.numbers)) for x in used]
        return np.array(numbers, np.int64)[places]

    def add(self, source: Array | int, target: Array | int, label: Array | int) -> None:
        self.arcs.append(np.array(np.broadcast_arrays(source, target, label)).reshape(3, -1))

    def automaton(self, output: Array) -> Automaton:
        source, target, label = np.hstack(self.arcs)
        positions = list(self.numbers)
        labels = [each.symbols for each in positions]
        return Automaton(source, target, label, labels, output, self.alphabet, positions=positions)


def _minimal(automaton: Automaton, labels: Array, count: int) -> tuple[Automaton, Array]:
    """The minimal automaton that takes each label for a symbol, and the labels of its arcs."""
    words = [SymbolSet.of(f"#{label}") for label in range(count)]
    opaque = replace(
        automaton, label=labels, labels=words, positions=None, alphabet=Alphabet(words=True)
    )
    made = opaque.minimize()
    used, places = np.unique(made.label, return_inverse=True)
    numbers = [int(made.labels[label].example()[1:]) for label in used]
    return made, np.array(numbers, np.int64)[places]


def _tidied(automaton: Automaton) -> Automaton:
    """Without empty arcs, and as small as is cheap to make it. The positions stay as they are."""
    automaton = automaton.remove_epsilon()
    if automaton.n_arcs < 2:
        return automaton
    with suppress(LimitError), limits(states=min(limit("states"), 2 * automaton.n_states + 16)):
        made, labels = _minimal(automaton, automaton.label, len(automaton.labels))
        return replace(
            made,
            label=labels,
            labels=automaton.labels,
            positions=automaton.positions,
            alphabet=automaton.alphabet,
        )
    return automaton


class _Forker:
    """Makes one `Fork` for each distinct interleaving of a grammar."""

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self.forks: dict[Interleaving, Fork] = {}
        self.depth = 0

    def fork(self, interleaving: Interleaving) -> Fork:
        if interleaving not in self.forks:
            self.depth += 1
            check_limit("nesting", self.depth, "`||` within `||`")
            branches = [inner for x in interleaving.items for inner in _spread(self.forking(x))]
            self.depth -= 1
            name = SymbolSet.of(f"{HELPER_MARK}{len(self.forks)}")
            if not all(branch.automaton.n_states for branch in branches):
                name = SymbolSet()  # An arc that can read nothing is left out.
            self.forks[interleaving] = Fork(name, branches=tuple(branches), written=interleaving)
        return self.forks[interleaving]

    def forking(self, expression: Expression) -> Forking:
        rules = [Rule((Nonterminal(HELPER_MARK),), replace_interleavings(expression, self.fork))]
        seen: set[str] = set()
        for rule in rules:  # The list grows while it is read.
            for name in dict.fromkeys(x.name for x in rule.uses() if x.name not in seen):
                seen.add(name)
                for each in self.grammar.by_head.get(name, ()):
                    rules.append(replace(each, right=replace_interleavings(each.right, self.fork)))
        start = expression.name if isinstance(expression, Nonterminal) else HELPER_MARK
        automaton = from_grammar(Grammar(tuple(rules), start, self.grammar.alphabet))
        return Forking(_tidied(automaton))


def _spread(branch: Forking) -> Sequence[Forking]:
    """The branches of one that is nothing but an interleaving, or else that one."""
    automaton = branch.automaton
    if branch.forks and automaton.n_arcs == 1 and automaton.output.tolist() == [-1, 0]:
        return next(iter(branch.forks.values())).branches
    return [branch]


def multiplied_out(grammar: Grammar) -> Grammar:
    """The same strings without `||`. Each state of a product is a helper with its own rules."""
    if not grammar.interleaves:
        return grammar
    forker = _Forker(grammar)
    starts: dict[Interleaving, Nonterminal] = {}
    helpers: list[Rule] = []

    def start_of(interleaving: Interleaving) -> Expression:
        if interleaving not in starts:
            prefix = f"{HELPER_MARK}{len(starts) + 1}_"
            starts[interleaving] = Nonterminal(f"{prefix}0")
            fork = forker.fork(interleaving)
            if fork.symbols:
                helpers.extend(_state_rules(_tidied(shuffle(fork.branches)), prefix))
            else:
                helpers.append(Rule((starts[interleaving],), starts[interleaving]))
            check_limit("expansion", 2 * len(helpers), _PRODUCT)
        return starts[interleaving]

    rules = [replace(x, right=replace_interleavings(x.right, start_of)) for x in grammar.rules]
    return replace(grammar, rules=(*rules, *helpers))


def _state_rules(automaton: Automaton, prefix: str) -> Iterator[Rule]:
    states = [Nonterminal(f"{prefix}{state}") for state in range(automaton.n_states)]
    reads = [Terminal(each.symbols, ways=each.ways) for each in automaton.label_positions]
    order, first = automaton.arcs_by_source()
    labels = automaton.label[order].tolist()
    targets = automaton.target[order].tolist()
    for number, state in enumerate(states):
        for arc in range(first[number], first[number + 1]):
            yield Rule((state,), concatenate([reads[labels[arc]], states[targets[arc]]]))
        if automaton.output[number] >= 0:
            yield Rule((state,), EMPTY)
