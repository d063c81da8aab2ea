"""Finite automata as frozen arrays. Each algorithm lives in a module of its own."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from structpr.core.alphabet import Alphabet, String
from structpr.core.arrays import Array, Floats, offsets_of
from structpr.core.symbols import SymbolSet
from structpr.grammar.positions import Position
from structpr.grammar.rules import Grammar, Weighting

if TYPE_CHECKING:
    import networkx as nx

    from structpr.automata.steps import Table

EPSILON = -1


@dataclass(frozen=True, eq=False, repr=False)
class Automaton:
    """A finite automaton, deterministic or not. State 0 is the start.

    The empty language has no states. Operations on the language ignore weights.

    >>> import structpr
    >>> nfa = structpr.loads('S -> ("a" | "b")* "abb"')["main"].automaton()
    >>> dfa = nfa.determinize().minimize()
    >>> dfa.n_states, dfa.accepts("babb"), (~dfa).accepts("babb"), dfa.equivalent(nfa)
    (4, True, False, True)
    """

    source: Array  # of each arc
    target: Array
    label: Array  # index into `labels`, or EPSILON
    labels: Sequence[SymbolSet]
    output: Array  # of each state: -1 if it is not final, else 0, or the class in a Moore machine
    alphabet: Alphabet = field(default_factory=Alphabet)
    names: Sequence[str | None] | None = None  # of the states that have one
    weighting: Weighting = "plain"
    weight: Floats | None = None  # of each arc; a probability is shared among the arc's symbols
    final_weight: Floats | None = None  # of each state
    positions: Sequence[Position] | None = None  # one for each label, where a grammar gave them

    def __post_init__(self) -> None:
        for name in ("source", "target", "label", "output"):
            array = np.ascontiguousarray(getattr(self, name), np.int64).view()
            array.flags.writeable = False
            object.__setattr__(self, name, array)

    def __setstate__(self, state: dict[str, object]) -> None:
        self.__dict__.update(state)
        self.__post_init__()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.n_states} states and {self.n_arcs} arcs>"

    @property
    def n_states(self) -> int:
        return len(self.output)

    @property
    def n_arcs(self) -> int:
        return len(self.source)

    @property
    def label_positions(self) -> Sequence[Position]:
        """The position that each label stands for."""
        return list(map(Position, self.labels)) if self.positions is None else self.positions

    @cached_property
    def is_deterministic(self) -> bool:
        """Whether it has no empty arc, and no state has two arcs for one symbol."""
        from structpr.automata.determinize import atom_arcs

        if (self.label == EPSILON).any():
            return False
        partition, arcs, atoms = atom_arcs(self)
        keys = np.sort(self.source[arcs] * partition.size + atoms)
        return not (keys[1:] == keys[:-1]).any()

    def arcs_by_source(self) -> tuple[Array, Array]:
        """`order` and `first`, such that `order[first[s]:first[s + 1]]` are the arcs out of s."""
        order = np.argsort(self.source, kind="stable")
        return order, offsets_of(np.bincount(self.source, minlength=self.n_states))

    def state_names(self) -> list[str]:
        """A distinct name for each state: the user's own where there is one."""
        given = self.names or [None] * self.n_states
        reserved = set(given)
        names = dict[str, None]()
        for state, name in enumerate(given):
            wanted = name or f"q{state}"
            while wanted in names or (wanted != name and wanted in reserved):
                wanted += "'"
            names[wanted] = None
        return list(names)

    def unweighted(self) -> Self:
        """The same arcs without their weights."""
        return replace(self, weighting="plain", weight=None, final_weight=None)

    def select(self, states: Array) -> Self:
        """The given states, in that order, with the arcs among them."""
        number = np.full(self.n_states, -1)
        number[states] = np.arange(len(states))
        arcs = (number[self.source] >= 0) & (number[self.target] >= 0)
        return replace(
            self,
            source=number[self.source[arcs]],
            target=number[self.target[arcs]],
            label=self.label[arcs],
            output=self.output[states],
            names=self.names and [self.names[state] for state in states.tolist()],
            weight=None if self.weight is None else self.weight[arcs],
            final_weight=None if self.final_weight is None else self.final_weight[states],
        )

    def trim(self) -> Self:
        """Only the live states: those on a path from the start to a final state."""
        from structpr.kernels.depth_first import finishing_order

        if self.__dict__.get("is_trim"):  # The algorithm that made it has said so.
            return self
        starts, finals = np.arange(min(1, self.n_states)), np.flatnonzero(self.output >= 0)
        votes = np.zeros(self.n_states, np.int8)
        votes[finishing_order(self.n_states, self.source, self.target, starts)] += 1
        votes[finishing_order(self.n_states, self.target, self.source, finals)] += 1
        return self if (votes == 2).all() else self.select(np.flatnonzero(votes == 2))

    def remove_epsilon(self) -> Self:
        """The same language and weights, without empty arcs."""
        from structpr.automata.epsilon import remove_epsilon

        return remove_epsilon(self)

    def determinize(self) -> Self:
        """The subset construction. Raises `LimitError` past the limits `states` and `arcs`."""
        from structpr.automata.determinize import determinize

        return determinize(self)

    def minimize(self) -> Self:
        """The deterministic automaton with the fewest states, of which none is dead."""
        from structpr.automata.minimize import minimize

        return minimize(self)

    def complete(self) -> Self:
        """A deterministic automaton with an arc for every symbol, to a dead state if need be."""
        from structpr.automata.operations import complete

        return complete(self)

    def union(self, other: Automaton) -> Automaton:
        from structpr.automata.operations import disjoint_union

        joined = disjoint_union([self, other])
        return replace(joined, output=np.minimum(joined.output, 0))

    def intersection(self, other: Automaton) -> Automaton:
        from structpr.automata.operations import product

        return product(self, other, lambda first, second: first & second)

    def difference(self, other: Automaton) -> Automaton:
        from structpr.automata.operations import product

        return product(self, other, lambda first, second: first & ~second)

    def complement(self) -> Automaton:
        """The strings over the alphabet that this one rejects."""
        loop = np.zeros(1)
        everything = Automaton(loop, loop, loop, [self.alphabet.universe], loop, self.alphabet)
        return everything.difference(self)

    __or__, __and__, __sub__, __invert__ = union, intersection, difference, complement

    def shortest_string(self) -> String | None:
        """A shortest accepted string, or None if the language is empty."""
        from structpr.automata.operations import shortest_string

        return shortest_string(self)

    def counterexample(self, other: Automaton) -> String | None:
        """A shortest string that just one of the two accepts, or None if they are equivalent."""
        from structpr.automata.operations import product

        return product(self, other, lambda first, second: first ^ second).shortest_string()

    def equivalent(self, other: Automaton) -> bool:
        return self.counterexample(other) is None

    def accepts(self, string: String) -> bool:
        """Whether one string is accepted. `Model.accepts` is for many."""
        from structpr.engines.finite.acceptors import automaton_output

        return automaton_output(self, string) >= 0

    def to_grammar(self) -> Grammar:
        """The right-linear grammar with a rule for each arc and for each final state."""
        from structpr.automata.views import to_grammar

        return to_grammar(self)

    def to_regex(self) -> str:
        """A pattern for `re.fullmatch` with the same strings."""
        from structpr.automata.elimination import to_expression
        from structpr.exchange.patterns import python_pattern

        return python_pattern(to_expression(self), self.alphabet)

    def table(self, kind: str = "transitions") -> Table:
        """Its `transitions`, the steps that find its `subsets`, or those that `minimize` it."""
        from structpr.automata.steps import make_table

        return make_table(self, kind)

    def to_networkx(self) -> nx.MultiDiGraph:
        """The automaton as a graph.

        Nodes are the states' names, with `start` and `final`, and in a Moore machine `output`.
        Edges have `symbols` (a `SymbolSet`, or None if empty) and `label` (its text).
        Weights are in `weight` and `final_weight`.
        """
        from structpr.automata.views import to_networkx

        return to_networkx(self)

    @staticmethod
    def from_networkx(graph: nx.DiGraph) -> Automaton:
        """The reverse of `to_networkx`. Without `symbols`, an edge's `label` is its one symbol."""
        from structpr.automata.views import from_networkx

        return from_networkx(graph)

    def draw(self, path: str | PathLike[str], **options: Any) -> None:
        """Write a picture, in the format that the file's extension names."""
        from structpr.draw.automata import draw_automaton

        draw_automaton(self, path, **options)

    def _repr_svg_(self) -> str | None:
        from structpr.draw.automata import notebook_svg

        return notebook_svg(self)


@dataclass(frozen=True, eq=False, repr=False)
class MooreMachine(Automaton):
    """A deterministic automaton whose final states each output a class."""

    classes: Sequence[str] = ()

    @staticmethod
    def of(automaton: Automaton, classes: Sequence[str]) -> MooreMachine:
        """An automaton whose outputs are positions among the classes."""
        arrays = {each.name: getattr(automaton, each.name) for each in fields(Automaton)}
        return MooreMachine(**arrays, classes=tuple(classes))

    def classify(self, string: String) -> str | None:
        """The output after one string. `Model.predict` is for many."""
        from structpr.engines.finite.acceptors import automaton_output

        output = automaton_output(self, string)
        return self.classes[output] if output >= 0 else None


class ArcList:
    """Arcs collected one by one, with equal labels shared."""

    def __init__(self) -> None:
        self.rows: list[tuple[int, int, int]] = []
        self.weights: list[float] = []
        self._labels: dict[SymbolSet | Position, int] = {}

    def add(
        self, source: int, target: int, read: SymbolSet | Position | None, weight: float = 1
    ) -> None:
        """An arc that reads nothing, or one symbol. One with an empty set is left out."""
        if read is None or (read.symbols if isinstance(read, Position) else read):
            labels = self._labels
            label = EPSILON if read is None else labels.setdefault(read, len(labels))
            self.rows.append((source, target, label))
            self.weights.append(weight)

    def automaton(
        self,
        finals: dict[int, float],
        names: Iterable[str | None],
        alphabet: Alphabet,
        weighting: Weighting = "plain",
    ) -> Automaton:
        """The automaton with a state for each name. `finals` gives the final weights."""
        names = list(names)
        output = np.full(len(names), -1)
        final_weight = np.zeros(len(names))
        output[list(finals)] = 0
        final_weight[list(finals)] = list(finals.values())
        source, target, label = np.array(self.rows, np.int64).reshape(-1, 3).T
        positions = [x if isinstance(x, Position) else Position(x) for x in self._labels]
        labels = [position.symbols for position in positions]
        plain = Automaton(source, target, label, labels, output, alphabet, names)
        plain = replace(plain, positions=positions)
        if weighting == "plain":
            return plain
        weight = np.array(self.weights)
        return replace(plain, weighting=weighting, weight=weight, final_weight=final_weight)
