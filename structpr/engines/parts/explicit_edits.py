"""A class with its parts, as a grammar in which every edit is written out.

The engines allow each edit everywhere, at one table's costs. Here instead each position lists its
own `ways`, under the costs of the part that it lies in, and extra symbols have positions of their
own. A part is copied for each set of costs that it is used under.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from structpr.automata.forks import multiplied_out
from structpr.classes.definitions import ClassDefinition
from structpr.core.costs import KINDS, Costs, Entry, Kind, Number
from structpr.core.limits import Budget
from structpr.core.symbols import EVERYTHING, SymbolSet
from structpr.engines.parts.bounding import bounded
from structpr.engines.parts.pricing import Pricers, Pricing, within
from structpr.grammar.expressions import (
    EMPTY,
    Anchor,
    Expression,
    Nonterminal,
    Repeat,
    Symbol,
    Terminal,
    concatenate,
    expanded_size,
    replace_leaves,
)
from structpr.grammar.positions import Way
from structpr.grammar.rules import Grammar, Rule
from structpr.grammar.weights import weigh

if TYPE_CHECKING:
    from structpr.engines.compiled import Compiled


def with_explicit_edits(compiled: Compiled) -> Compiled:
    """The same class, for the engines that know only one table of costs."""
    writer = _Writer(compiled)
    grammar = writer.grammar(compiled.definition, _Scope((), frozenset()))
    return compiled.with_edits(grammar, writer.tariff.costs())


class _Scope(NamedTuple):
    """The parts around a place that bear on it."""

    pricing: Pricing
    limiting: frozenset[str]  # those whose limits are being kept


class _Tariff:
    """Numbers the prices that occur."""

    def __init__(self) -> None:
        self.numbers: dict[tuple[Kind, Number], int] = {}

    def numbered(self, ways: tuple[Way, ...]) -> tuple[Way, ...]:
        """With the entry of each edit."""
        return tuple(map(self._numbered, ways))

    def _numbered(self, way: Way) -> Way:
        if way.kind == "match":
            return way
        return way._replace(entry=self.numbers.setdefault((way.kind, way.price), len(self.numbers)))

    def costs(self) -> Costs:
        """A table that allows no edit itself, but has an entry of no symbols for each price."""
        entries = []
        for kind, price in self.numbers:
            ideal = None if kind == "extra" else SymbolSet()
            observed = None if kind == "missing" else SymbolSet()
            entries.append(Entry(kind, price, ideal, observed))
        return Costs.of([*entries, *(Entry(kind, math.inf) for kind in KINDS)])


class _Writer:
    def __init__(self, compiled: Compiled) -> None:
        self.compiled = compiled
        self.parts = compiled.file.by_name
        self.tariff = _Tariff()
        self.budget = Budget("expansion", "the class with the costs and limits of its parts")
        self.pricers = compiled.derived(Pricers)
        self.priced = cache(self._priced)
        self.n_names = 0

    def new_name(self) -> str:
        self.n_names += 1
        return f"N{self.n_names}"

    def extras(self, scope: _Scope) -> Expression:
        ways = self.tariff.numbered(self.pricers[scope.pricing].extras)
        return Repeat(Terminal(EVERYTHING, ways=ways), 0, None) if ways else EMPTY

    def _priced(self, terminal: Terminal, scope: _Scope) -> Expression:
        """A terminal with its ways, after the extra symbols that may stand before it."""
        if terminal.symbols:
            ways = self.tariff.numbered(self.pricers[scope.pricing].ways(terminal.symbols))
            terminal = replace(terminal, ways=ways)
        return concatenate([self.extras(scope), terminal])

    def grammar(self, part: ClassDefinition, scope: _Scope) -> Grammar:
        """A grammar of one part that stands alone, with no regard for the part's own limit."""
        rules: list[Rule] = []
        starts: dict[tuple[str, _Scope], Nonterminal] = {}
        pending: list[tuple[ClassDefinition, _Scope, Nonterminal]] = []

        def use(used: ClassDefinition, inner: _Scope, limited: bool) -> Nonterminal:
            if (used.name, inner) not in starts:
                if limited:
                    whole = multiplied_out(self.grammar(used, inner))
                    kept = bounded(whole, used.limit, self.new_name, self.budget, self.compiled)
                    rules.extend(kept.rules)
                    starts[used.name, inner] = Nonterminal(kept.start)
                else:
                    starts[used.name, inner] = Nonterminal(self.new_name())
                    pending.append((used, inner, starts[used.name, inner]))
            return starts[used.name, inner]

        def named(name: str, outer: _Scope) -> Expression:
            """Extra symbols at the edges of a part may be charged to either side."""
            used = self.parts[name]
            inner = outer._replace(pricing=within(outer.pricing, used))
            # The limit of an outer use of the part already bounds this one.
            limited = used.limit < math.inf and name not in outer.limiting
            if limited:
                inner = inner._replace(limiting=inner.limiting | {name})
            start = use(used, inner, limited)
            if inner == outer:
                return start
            after = EMPTY if limited else self.extras(inner)
            return concatenate([self.extras(outer), start, after])

        root = Nonterminal(self.new_name())
        top = concatenate([use(part, scope, False), self.extras(scope)])
        rules.append(Rule((root,), top))
        for used, inner, start in pending:  # The list grows while it is read.
            rules.extend(self._copy(used, inner, start, named))
        return Grammar(tuple(rules), root.name, self.compiled.alphabet)

    def _copy(
        self,
        part: ClassDefinition,
        scope: _Scope,
        start: Nonterminal,
        named: Callable[[str, _Scope], Expression],
    ) -> Iterator[Rule]:
        """A part's own rules under new names, with `named` in place of the parts that it names."""
        grammar = part.rules
        names = {name: Nonterminal(self.new_name()) for name in grammar.defined}
        if grammar.start in names:
            names[grammar.start] = start
        else:  # `start` names another class.
            yield Rule((start,), named(grammar.start, scope) if grammar.rules else start)

        def edited(leaf: Symbol | Anchor) -> Expression:
            if isinstance(leaf, Terminal):
                return self.priced(leaf, scope)
            if isinstance(leaf, Anchor):
                return EMPTY
            return names.get(leaf.name) or named(leaf.name, scope)

        for rule in weigh(grammar, "plain").rules:
            self.budget.spend(1 + expanded_size(rule.right))
            yield Rule((names[rule.head],), replace_leaves(rule.right, edited))
