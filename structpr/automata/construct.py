"""Finite automata from grammars without self-embedding, and from lists of strings.

A row of symbols is laid between two states. A nonterminal gets one state for each state that can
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
from structpr.grammar.expressions import expanded_size
from structpr.grammar.lowering import Lowering, Option, Row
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
    return _Builder(Lowering(usable), leftward).build()


def from_strings(batch: Batch, alphabet: Alphabet) -> Automaton:
    """A chain of states for each string, all from one start. The batch is canonical."""
    filled = batch.lengths > 0
    target = np.arange(1, len(batch.codes) + 1)
    source = target - 1
    source[batch.offsets[:-1][filled]] = 0
    output = np.full(len(target) + 1 if len(batch) else 0, -1)
    output[np.where(filled, batch.offsets[1:], 0)] = 0
    labels = [SymbolSet.of(symbol) for symbol in batch.vocabulary]
    return Automaton(source, target, batch.codes, labels, output, alphabet)


class _Builder:
    def __init__(self, lowering: Lowering, leftward: set[str]) -> None:
        self.lowering = lowering
        names = lowering.names
        self.leftward = {symbol for symbol, name in enumerate(names) if name in leftward}
        self.rightward = {symbol for symbol, name in enumerate(names) if name} - self.leftward
        self.options: list[list[Option]] = [[] for _ in names]
        for option in lowering.options:
            self.options[option.head].append(option)
        self.arcs = ArcList()
        self.state_names: list[str | None] = []
        self.finals: dict[int, float] = {}
        self.states: dict[tuple[int, int], int] = {}  # by a nonterminal and its neighbour
        self.pending: list[tuple[int, int, int]] = []  # nonterminals to lay between two states
        self.end = -1
        what = "the finite automaton of the grammar"
        self.state_budget = Budget("expansion", what, share=2)
        self.copy_budget = Budget("expansion", what, free=_FREE_COPIES)
        # The size of each nonterminal that has been laid, or None until it is laid a second time.
        self.sizes: dict[int, int | None] = {}

    def build(self) -> Automaton:
        start = self.lowering.start
        grammar = self.lowering.grammar
        first = self.new_state()
        if start in self.leftward:
            self.finals[self.state_of(start, first)] = self.lowering.certain
        else:
            self.end = self.new_state()
            self.finals[self.end] = self.lowering.certain
            self.state_names[first] = grammar.start
            self.states[start, self.end] = first
            self.pending.append((start, first, self.end))
        for symbol, source, target in self.pending:  # The list grows while it is read.
            self.count_copy(symbol)
            for option in self.options[symbol]:
                self.lay(option.row, source, target, option.weight)
        made = self.arcs.automaton(
            self.finals, self.state_names, grammar.alphabet, grammar.weighting
        )
        order = np.argsort(np.arange(made.n_states) == self.end, kind="stable")
        return contract_epsilon(made.select(order).trim())

    def count_copy(self, symbol: int) -> None:
        """The first copy of a nonterminal's rules was counted when the grammar was read."""
        if symbol not in self.sizes:
            self.sizes[symbol] = None
            return
        rights = (option.rule.right for option in self.options[symbol] if option.rule)
        size = self.sizes[symbol] or sum(1 + expanded_size(right) for right in rights)
        self.sizes[symbol] = size
        self.copy_budget.spend(size)

    def new_state(self, name: str | None = None) -> int:
        self.state_budget.spend(1)
        self.state_names.append(name)
        return len(self.state_names) - 1

    def state_of(self, symbol: int, neighbour: int) -> int:
        """The state before a nonterminal that `neighbour` follows; if leftward, the reverse."""
        if (symbol, neighbour) not in self.states:
            state = self.states[symbol, neighbour] = self.new_state(self.lowering.names[symbol])
            ends = (neighbour, state) if symbol in self.leftward else (state, neighbour)
            self.pending.append((symbol, *ends))
        return self.states[symbol, neighbour]

    def times(self, weight: float, option: Option) -> float:
        """The weight of going on by a helper's option, which matters only as a probability."""
        return weight * option.weight if self.lowering.grammar.weighting == "stochastic" else weight

    def empty(self, source: int, target: int, weight: float) -> None:
        if target == self.end and source not in self.finals:
            self.finals[source] = weight
        else:
            self.arcs.add(source, target, None, weight)

    def spliced(self, row: Row) -> list[int | Row]:
        """A row, with the helpers that have only one option written out."""
        items: list[int | Row] = []
        for item in row:
            unnamed = isinstance(item, int) and not self.lowering.names[item]
            if isinstance(item, int) and unnamed and len(self.options[item]) == 1:
                items += self.spliced(self.options[item][0].row)
            else:
                items.append(item)
        return items

    def loop_body(self, item: int | Row) -> Row | None:
        """What a helper repeats, if it is that of `*` or `+`."""
        if isinstance(item, int) and self.options[item] and not self.lowering.names[item]:
            row = self.options[item][0].row
            return row[1:] if row[:1] == (item,) else None
        return None

    def lay(self, row: Row, source: int, target: int, weight: float) -> None:
        """Add the arcs that read a row between two states.

        The last item is laid by the loop and not by recursion, since `{0,n}` nests n deep.
        """
        while items := self.spliced(row):
            if len(items) > 1 and isinstance(items[0], int) and items[0] in self.leftward:
                source = self.state_of(items[0], source)
                del items[0]
            if len(items) > 1 and isinstance(items[-1], int) and items[-1] in self.rightward:
                target = self.state_of(items[-1], target)
                del items[-1]
            last = items.pop()
            body = self.loop_body(last)
            # The last required copy can be the loop itself. For one symbol, a copy runs faster.
            required = body is not None and tuple(items[-1:]) == body and not self.is_leaf(body)
            for item in items[:-1] if required else items:
                middle = self.new_state()
                self.lay((item,), source, middle, weight)
                source, weight = middle, self.lowering.certain
            if not isinstance(last, int):
                row = last
            elif body is not None:
                return self.lay_loop(last, required, source, target, weight)
            elif last < len(self.lowering.positions):
                return self.arcs.add(source, target, self.lowering.positions[last], weight)
            elif last in self.leftward:
                return self.empty(self.state_of(last, source), target, weight)
            elif last in self.rightward:
                return self.empty(source, self.state_of(last, target), weight)
            else:
                *others, final = self.options[last]
                for option in others:
                    self.lay(option.row, source, target, self.times(weight, option))
                row, weight = final.row, self.times(weight, final)
        return self.empty(source, target, weight)

    def is_leaf(self, item: int | Row) -> bool:
        if isinstance(item, int):
            return item < len(self.lowering.positions)
        return len(item) == 1 and self.is_leaf(item[0])

    def lay_loop(self, loop: int, required: bool, source: int, target: int, weight: float) -> None:
        again, done = self.options[loop]
        certain = self.lowering.certain
        before = self.new_state()
        after = self.new_state() if required else before
        self.empty(source, before, weight)
        self.lay(again.row[1:], before, after, certain if required else self.times(certain, again))
        if required:
            self.empty(after, before, self.times(certain, again))
        self.empty(after, target, self.times(certain, done))
