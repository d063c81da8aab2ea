"""Context-free grammars over numbered symbols, with groups and repeats written out as helpers."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from structpr.core.alphabet import Alphabet
from structpr.core.collector import without_cycles
from structpr.core.symbols import SymbolSet
from structpr.grammar.analysis import breadth_first
from structpr.grammar.expressions import Nonterminal, Symbol, Terminal, concatenate
from structpr.grammar.lowering import Lowering, flattened
from structpr.grammar.positions import Position
from structpr.grammar.rules import HELPER_MARK, Grammar, Rule, Weighting, claim_name
from structpr.grammar.weights import weigh


class Production(NamedTuple):
    head: int
    body: tuple[int, ...]
    weight: float
    rule: Rule | None = None  # the user's, unless the head is a helper


@dataclass(frozen=True)
class PlainGrammar:
    """The first symbols are the *leaves*: one for each position, then one for an extra symbol."""

    positions: list[Position]
    names: list[str | None]  # of every symbol; None for leaves and helpers
    productions: list[Production]
    start: int
    alphabet: Alphabet

    @staticmethod
    @without_cycles()
    def of(grammar: Grammar, weighting: Weighting) -> PlainGrammar:
        """Derivations and their weights correspond one to one. Useless rules are left out."""
        return PlainGrammar.untrimmed(grammar, weighting).trimmed()

    @staticmethod
    def untrimmed(grammar: Grammar, weighting: Weighting) -> PlainGrammar:
        """With every rule. A left side of several symbols is left in its production's `rule`."""
        made = Lowering(weigh(grammar, weighting))
        names = [None if name and name.startswith(HELPER_MARK) else name for name in made.names]
        productions = [
            Production(head, tuple(flattened(row)), weight, rule if names[head] else None)
            for head, row, weight, rule in made.options
        ]
        return PlainGrammar(made.positions, names, productions, made.start, grammar.alphabet)

    @cached_property
    def labels(self) -> list[SymbolSet]:
        """The symbols of each position."""
        return [position.symbols for position in self.positions]

    @property
    def n_leaves(self) -> int:
        return len(self.positions) + 1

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

    def taken_names(self) -> set[str]:
        return {name for name in self.names if name}

    def productions_of(self, heads: Iterable[int]) -> list[Production]:
        return [self.productions[index] for head in heads for index in self.by_head[head]]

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

    @cached_property
    def nullable(self) -> set[int]:
        """The symbols that derive the empty string."""
        return {production.head for production in self.deriving(())}

    def trimmed(self) -> PlainGrammar:
        """Only the productions that some derivation of a string uses."""
        readable = (leaf for leaf, label in enumerate([*self.labels, True]) if label)
        fertile = self.having(self.deriving(readable))

        def used_by(head: int) -> list[int]:
            return [x for index in fertile.by_head[head] for x in fertile.productions[index].body]

        reached = breadth_first(self.start, used_by)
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
        taken = self.taken_names()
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
            for head, body, weight, _ in self.productions_of(heads)
        ]
        rules = rules or [Rule((symbols[self.start],), concatenate([symbols[self.start]] * 2))]
        return Grammar(tuple(rules), rules[0].head, self.alphabet, weighting)
