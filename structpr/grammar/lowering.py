"""Rules with groups and repeats, as productions over numbered symbols.

This is the one place that says what a group or a repeat derives, and with which probabilities.
Parsers, automata and normal forms are all built from what it makes.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from structpr.core.errors import InputError
from structpr.grammar.expressions import (
    Choice,
    Concatenation,
    Expression,
    Interleaving,
    Nonterminal,
    Repeat,
    Terminal,
    leaves,
)
from structpr.grammar.positions import Position
from structpr.grammar.rules import Grammar, Rule, neutral_weight

# Symbols one after another. An inner row is a repeat or one copy in it, and only groups them.
Row: TypeAlias = tuple["int | Row", ...]

# More copies than this are built by doubling.
_MOST_COPIES = 8


class Option(NamedTuple):
    """One way to derive a symbol."""

    head: int
    row: Row
    weight: float
    rule: Rule | None = None  # the user's, unless the head is a helper


def flattened(row: Row) -> Iterator[int]:
    for item in row:
        if isinstance(item, int):
            yield item
        else:
            yield from flattened(item)


class Lowering:
    """The options of a grammar in which every rule has a weight.

    The first symbols are the *leaves*: one for each position, and then one for an extra symbol.
    The nonterminals follow, and then the helpers, which have no name. Derivations and their
    weights correspond one to one with the grammar's.
    """

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        found = [leaf for rule in grammar.rules for leaf in leaves(rule.right)]
        terminals = dict.fromkeys(leaf for leaf in found if isinstance(leaf, Terminal))
        used = (leaf.name for leaf in found if isinstance(leaf, Nonterminal))
        named = dict.fromkeys([grammar.start, *grammar.by_head, *used])
        self.positions: list[Position] = list(terminals)
        self.names: list[str | None] = [*[None] * (len(terminals) + 1), *named]
        self.options: list[Option] = []
        self.certain = neutral_weight(grammar.weighting)
        self._leaves = {terminal: number for number, terminal in enumerate(terminals)}
        self._numbers = {name: number for number, name in enumerate(named, len(terminals) + 1)}
        self.start = self._numbers[grammar.start]
        for name, rules in grammar.by_head.items():
            for rule in rules:
                row = self._row(rule.right)
                self.options.append(Option(self._numbers[name], row, float(rule.weight or 0), rule))

    def _row(self, expression: Expression) -> Row:
        match expression:
            case Nonterminal(name):
                return (self._numbers[name],)
            case Terminal():
                return (self._leaves[expression],)
            case Concatenation(items):
                return tuple([symbol for item in items for symbol in self._row(item)])
            case Choice(items):
                return (self._helper(*[(self._row(item), 1 / len(items)) for item in items]),)
            case Repeat():
                return (self._repeat(expression),)
            case Interleaving():
                raise InputError("this needs rules without `||`, such as a class's `grammar`")
        return ()

    def _repeat(self, repeat: Repeat) -> Row:
        """`*` and `+` go on with probability ½, and `{m,n}` chooses its count evenly."""
        once: Row = (self._row(repeat.item),)
        if repeat.most is None:
            required = self._copies(once, repeat.least)
            loop = len(self.names)
            return *required, self._helper(((loop, *once), 0.5), ((), 0.5))
        if repeat.most > 1 and len(list(flattened(once))) > 1:
            once = (self._helper((once, 1)),)
        optional: Row = ()
        for counts in range(2, repeat.most - repeat.least + 2):
            optional = (self._helper(((), 1 / counts), (once + optional, 1 - 1 / counts)),)
        return self._copies(once, repeat.least) + optional

    def _copies(self, row: Row, count: int) -> Row:
        if count <= _MOST_COPIES:
            return row * count
        return self._copies((self._helper((row * 2, 1)),), count // 2) + row * (count % 2)

    def _helper(self, *options: tuple[Row, float]) -> int:
        """A new symbol that derives these rows, each with its share of the probability."""
        symbol = len(self.names)
        self.names.append(None)
        stochastic = self.grammar.weighting == "stochastic"
        for row, share in options:
            self.options.append(Option(symbol, row, share if stochastic else self.certain))
        return symbol
