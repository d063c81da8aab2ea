"""A grammar with explicit edits, cut down to the derivations that cost at most a limit.

Each nonterminal is copied for each amount that can have been spent. Those amounts are sums of the
prices, so there are few of them unless the limit allows many different edits.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, TypeAlias

from structpr.automata.construct import from_grammar
from structpr.core.costs import Number
from structpr.core.limits import Budget
from structpr.engines.edits.products import Rewriter, automaton_product, linear_rules
from structpr.grammar.analysis import left_recursive_parts, useful
from structpr.grammar.expressions import EMPTY, Expression, Nonterminal, Terminal, concatenate
from structpr.grammar.plain import PlainGrammar
from structpr.grammar.positions import Position, Way
from structpr.grammar.rules import Grammar, Rule

if TYPE_CHECKING:
    from structpr.engines.compiled import Compiled

# The nonterminal for a symbol, and an amount that is spent.
Names: TypeAlias = Callable[[int, Number], Nonterminal]

_NOTHING: Number = Fraction(0)
_ROOT = -1


def bounded(
    grammar: Grammar, limit: Number, new_name: Callable[[], str], budget: Budget, whole: Compiled
) -> Grammar:
    """If the class `whole` runs as an automaton, the answer adds no self-embedding to it."""

    def options(position: Position, spent: Number) -> Iterator[tuple[list[Terminal], Number]]:
        priced = _by_price(position).items()
        return (([terminal], spent + price) for price, terminal in priced if spent + price <= limit)

    if runs_as_automaton(grammar, whole):
        counter = Rewriter(_NOTHING, options, lambda _: True)
        counted = automaton_product(from_grammar(grammar, "plain"), counter, budget)
        return linear_rules(counted, new_name)

    @cache
    def name(number: int, spent: Number) -> Nonterminal:
        return Nonterminal(new_name())

    rules = []
    for head, right in _by_symbols(grammar, limit, name):
        budget.spend(1)
        rules.append(Rule((head,), right))
    return Grammar(tuple(rules), name(_ROOT, _NOTHING).name, grammar.alphabet)


def runs_as_automaton(grammar: Grammar, whole: Compiled) -> bool:
    """Whether the class `whole` does, and so far nothing in a part of it stands in the way."""
    return whole.is_finite_state and left_recursive_parts(useful(grammar)) is not None


def _by_price(position: Position) -> dict[Number, Terminal]:
    """A position, as one for each price of its ways."""
    groups: dict[Number, list[Way]] = {}
    for way in position.ways or ():
        groups.setdefault(way.price, []).append(way)
    whole = Terminal(position.symbols, position.field)
    return {price: replace(whole, ways=tuple(ways)) for price, ways in groups.items()}


def _by_symbols(
    grammar: Grammar, limit: Number, name: Names
) -> Iterator[tuple[Nonterminal, Expression]]:
    """Each symbol derives, for each amount, just what costs that amount."""
    plain = PlainGrammar.of(grammar, "plain").binarized(1.0)
    amounts: list[list[Number]] = [[] for _ in plain.names]  # of each symbol, found so far
    found: list[tuple[int, Number, Expression]] = [
        (leaf, price, terminal)
        for leaf, position in enumerate(plain.positions)
        for price, terminal in _by_price(position).items()
        if price <= limit
    ]
    found += ((each.head, _NOTHING, EMPTY) for each in plain.productions if not each.body)
    while found:
        symbol, spent, right = found.pop()
        yield name(symbol, spent), right
        if spent in amounts[symbol]:
            continue
        amounts[symbol].append(spent)
        if symbol == plain.start:
            yield name(_ROOT, _NOTHING), name(symbol, spent)
        for index in dict.fromkeys(plain.users[symbol]):
            head, body, _, _ = plain.productions[index]
            # Each choice of amounts is made once: when the last of them has been found.
            for shares in product(*(amounts[each] for each in body)):
                uses = list(zip(body, shares, strict=True))
                if (symbol, spent) in uses and sum(shares) <= limit:
                    found.append((head, sum(shares), concatenate(name(*use) for use in uses)))
