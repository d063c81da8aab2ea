"""The LR(0) automaton of a grammar, with the lookaheads of LALR(1)."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

from structpr.grammar.lookahead import STEP, Link, Sample, TokenGrammar, Ways, members


class Item(NamedTuple):
    production: int
    dot: int


class State(NamedTuple):
    items: list[Item]  # the kernel, and then the rest of its closure
    shifts: dict[int, int]  # the next state by token
    gotos: dict[int, int]  # the next state by nonterminal


class LRAutomaton:
    """States are numbered breadth first, with the moves on nonterminals before those on tokens."""

    def __init__(self, grammar: TokenGrammar) -> None:
        self.grammar = grammar
        self.states: list[State] = []
        kernels = [[Item(0, 0)]]
        numbers: dict[frozenset[Item], int] = {}

        def number(kernel: list[Item]) -> int:
            found = numbers.setdefault(frozenset(kernel), len(kernels))
            if found == len(kernels):
                kernels.append(kernel)
            return found

        for kernel in kernels:  # The list grows while it is read.
            items = list(kernel)
            by_token: dict[int, list[Item]] = {}
            by_nonterminal: dict[int, list[Item]] = {}
            for item in items:  # So does this one.
                symbol = self.next_symbol(item)
                if symbol is None:
                    continue
                moved = Item(item.production, item.dot + 1)
                tokens = grammar.of_leaf.get(symbol, 0)
                grammar.budget.spend((1 + tokens.bit_count()) * STEP)
                for token in members(tokens):
                    by_token.setdefault(token, []).append(moved)
                if not tokens:
                    if symbol not in by_nonterminal:
                        items += (Item(index, 0) for index in grammar.plain.by_head[symbol])
                    by_nonterminal.setdefault(symbol, []).append(moved)
            gotos = {symbol: number(own) for symbol, own in by_nonterminal.items()}
            shifts = {token: number(own) for token, own in by_token.items()}
            self.states.append(State(items, shifts, gotos))

    def next_symbol(self, item: Item) -> int | None:
        body = self.grammar.productions[item.production].body
        return body[item.dot] if item.dot < len(body) else None

    @cached_property
    def ways(self) -> Ways:
        """A place is a state's number with one of its items, or a nonterminal that it awaits."""
        grammar = self.grammar
        links: dict[Hashable, list[Link]] = {}
        for number, state in enumerate(self.states):
            for symbol in state.gotos:
                starts = (Item(index, 0) for index in grammar.plain.by_head[symbol])
                links[number, symbol] = [Link((number, item), Sample()) for item in starts]
            for item in state.items:
                links[number, item] = list(self._links(number, item))
        return Ways((0, Item(0, 0)), links, grammar.end, grammar.budget)

    def _links(self, number: int, item: Item) -> Iterator[Link]:
        grammar = self.grammar
        state = self.states[number]
        symbol = self.next_symbol(item)
        moved = Item(item.production, item.dot + 1)
        if symbol in grammar.of_leaf:
            for token in members(grammar.of_leaf[symbol]):
                yield Link((state.shifts[token], moved), Sample(1, (token,)))
        elif symbol is not None:
            yield Link((state.gotos[symbol], moved), grammar.samples[symbol])
            yield Link((number, symbol), Sample(), *grammar.rests[item.production][moved.dot])

    def reductions(self, number: int, simple: bool = False) -> dict[Item, int]:
        """Each complete item of a state with its tokens in LALR(1), or if `simple` in SLR(1)."""
        complete = (item for item in self.states[number].items if self.next_symbol(item) is None)
        if simple:
            follow = self.grammar.descents.following
            return {x: follow[self.grammar.productions[x.production].head] for x in complete}
        return {item: self.ways.following[number, item] for item in complete}
