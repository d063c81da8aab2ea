"""Context-free grammars over numbered symbols, with groups and repeats written out as helpers."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from structpr.core.alphabet import Alphabet
from structpr.core.symbols import SymbolSet
from structpr.grammar.expressions import (
    Choice,
    Concatenation,
    Expression,
    Nonterminal,
    Repeat,
    Symbol,
    Terminal,
    concatenate,
    leaves,
)
from structpr.grammar.rules import Grammar, Rule, Weighting, claim_name
from structpr.grammar.weights import weigh

# More copies than this are built by doubling.
_MOST_COPIES = 8


class Production(NamedTuple):
    head: int
    body: tuple[int, ...]
    weight: float
    rule: Rule | None = None  # the user's, unless the head is a helper


@dataclass(frozen=True)
class PlainGrammar:
    """The first symbols are the *leaves*: one for each label, and then one for an extra symbol."""

    labels: list[SymbolSet]
    names: list[str | None]  # of every symbol; None for leaves and helpers
    productions: list[Production]
    start: int
    alphabet: Alphabet

    @staticmethod
    def of(grammar: Grammar, weighting: Weighting) -> PlainGrammar:
        """Derivations and their weights correspond one to one. Useless rules are left out."""
        return PlainGrammar.untrimmed(grammar, weighting).trimmed()

    @staticmethod
    def untrimmed(grammar: Grammar, weighting: Weighting) -> PlainGrammar:
        """With every rule. A left side of several symbols is left in its production's `rule`."""
        return _Lowering(weigh(grammar, weighting)).grammar()

    @property
    def n_leaves(self) -> int:
        return len(self.labels) + 1

    @cached_property
    def by_head(self) -> list[list[int]]:
        """The indices of each symbol's productions."""
        groups: list[list[int]] = [[] for _ in self.names]
        for index, production in enumerate(self.productions):
            groups[production.head].append(index)
        return groups

    @cached_property
    def users(self) -> list[list[int]]:
        """The indices of the productions in whose body each symbol stands, once a place."""
        groups: list[list[int]] = [[] for _ in self.names]
        for index, production in enumerate(self.productions):
            for symbol in production.body:
                groups[symbol].append(index)
        return groups

    def having(self, productions: Iterable[Production], new_symbols: int = 0) -> PlainGrammar:
        """Other productions, over these symbols and some more helpers."""
        return replace(self, productions=list(productions), names=self.names + [None] * new_symbols)

    def reweighed(self, weight: Callable[[float], float]) -> PlainGrammar:
        return self.having(
            Production(h, body, weight(w), rule) for h, body, w, rule in self.productions
        )

    def deriving(self, given: Iterable[int]) -> list[Production]:
        """The productions that derive a string made only of the given symbols."""
        lacking = [len(production.body) for production in self.productions]
        found = {
            *given,
            *(production.head for production in self.productions if not production.body),
        }
        pending = list(found)
        while pending:
            for index in self.users[pending.pop()]:
                lacking[index] -= 1
                if not lacking[index] and (head := self.productions[index].head) not in found:
                    found.add(head)
                    pending.append(head)
        return [each for each, count in zip(self.productions, lacking, strict=True) if not count]

    def trimmed(self) -> PlainGrammar:
        """Only the productions that some derivation of a string uses."""
        readable = (leaf for leaf, label in enumerate([*self.labels, True]) if label)
        fertile = self.having(self.deriving(readable))
        reached, pending = {self.start}, [self.start]
        while pending:
            for index in fertile.by_head[pending.pop()]:
                for symbol in fertile.productions[index].body:
                    if symbol not in reached:
                        reached.add(symbol)
                        pending.append(symbol)
        return self.having(each for each in fertile.productions if each.head in reached)

    def binarized(self, one: float) -> PlainGrammar:
        """No body longer than two. Bodies that begin alike share their first helpers."""
        prefixes: dict[tuple[int, int], int] = {}
        productions = []
        for production in self.productions:
            head, body, weight, rule = production
            if len(body) > 2:
                first = body[0]
                for symbol in body[1:-1]:
                    first = prefixes.setdefault((first, symbol), len(self.names) + len(prefixes))
                production = Production(head, (first, body[-1]), weight, rule)
            productions.append(production)
        productions += (Production(helper, pair, one) for pair, helper in prefixes.items())
        return self.having(productions, len(prefixes))

    def to_grammar(self, weighting: Weighting) -> Grammar:
        """With a name for each helper, and the start's rules first."""
        taken = {name for name in self.names if name}
        symbols: dict[int, Symbol] = dict(enumerate(map(Terminal, self.labels)))
        heads = list(dict.fromkeys([self.start, *(each.head for each in self.productions)]))
        unnamed = (f"X{number}" for number in range(1, 2 * len(self.names) + 2))
        for head in heads:
            name = self.names[head] or claim_name(
                next(x for x in unnamed if not self.alphabet.lists(x)), taken
            )
            symbols[head] = Nonterminal(name)
        rules = [
            Rule(
                (symbols[head],),
                concatenate(symbols[s] for s in body),
                None if weighting == "plain" else weight,
            )
            for symbol in heads
            for head, body, weight, _ in (self.productions[index] for index in self.by_head[symbol])
        ]
        rules = rules or [Rule((symbols[self.start],), concatenate([symbols[self.start]] * 2))]
        return Grammar(tuple(rules), rules[0].head, self.alphabet, weighting)


class _Lowering:
    def __init__(self, source: Grammar) -> None:
        self.source = source
        found = [leaf for rule in source.rules for leaf in leaves(rule.right)]
        sets = dict.fromkeys(leaf.symbols for leaf in found if isinstance(leaf, Terminal))
        used = (leaf.name for leaf in found if isinstance(leaf, Nonterminal))
        named = dict.fromkeys([source.start, *source.by_head, *used])
        self.labels = {symbols: number for number, symbols in enumerate(sets)}
        self.names: list[str | None] = [*[None] * (len(sets) + 1), *named]
        self.numbers = {name: number for number, name in enumerate(named, len(sets) + 1)}
        self.productions: list[Production] = []
        self.certain = float(source.weighting != "cost")

    def grammar(self) -> PlainGrammar:
        for name, rules in self.source.by_head.items():
            for rule in rules:
                body = tuple(self.body(rule.right))
                self.productions.append(
                    Production(self.numbers[name], body, float(rule.weight or 0), rule)
                )
        start = self.numbers[self.source.start]
        return PlainGrammar(
            list(self.labels), self.names, self.productions, start, self.source.alphabet
        )

    def helper(self, *options: tuple[list[int], float]) -> int:
        """A new symbol with bodies and their shares. In a body, -1 is the symbol itself."""
        self.names.append(None)
        symbol, stochastic = len(self.names) - 1, self.source.weighting == "stochastic"
        for body, share in options:
            closed = tuple(symbol if each < 0 else each for each in body)
            self.productions.append(
                Production(symbol, closed, share if stochastic else self.certain)
            )
        return symbol

    def body(self, expression: Expression) -> list[int]:
        match expression:
            case Nonterminal(name):
                return [self.numbers[name]]
            case Terminal(symbols):
                return [self.labels[symbols]]
            case Concatenation(items):
                return [symbol for item in items for symbol in self.body(item)]
            case Choice(items):
                return [self.helper(*[(self.body(item), 1 / len(items)) for item in items])]
            case Repeat(item, least, most):
                once = self.body(item)
                if most is None:
                    return [*self.copies(once, least), self.helper(([-1, *once], 0.5), ([], 0.5))]
                once = once if len(once) < 2 or most < 2 else [self.helper((once, 1))]
                optional: list[int] = []
                for options in range(2, most - least + 2):
                    optional = [self.helper(([], 1 / options), (once + optional, 1 - 1 / options))]
                return self.copies(once, least) + optional
        return []

    def copies(self, body: list[int], count: int) -> list[int]:
        if count <= _MOST_COPIES:
            return body * count
        return self.copies([self.helper((body * 2, 1))], count // 2) + body * (count % 2)
