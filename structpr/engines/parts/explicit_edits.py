"""A class with its parts, as a grammar in which every edit is written out.

The engines allow each edit everywhere, at one table's costs. Here instead each position lists its
own `ways`, under the costs of the part that it lies in, and extra symbols have positions of their
own. A part is copied for each set of costs that it is used under.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from structpr.classes.definitions import ClassDefinition
from structpr.core.costs import KINDS, Costs, Entry, Kind, Number
from structpr.core.limits import Budget
from structpr.core.partition import Partition
from structpr.core.symbols import EVERYTHING, SymbolSet
from structpr.engines.cost_table import CostTable, named_sets
from structpr.engines.parts.bounding import bounded
from structpr.engines.reading import Reading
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
from structpr.grammar.positions import Position, Way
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

    pricing: tuple[str, ...]  # those that have costs, the innermost last
    limiting: frozenset[str]  # those whose limits are being kept

    def entering(self, part: ClassDefinition) -> _Scope:
        """Costs that are laid over others hide their own earlier copy, so scopes are finite."""
        if part.costs is None:
            return self
        outer = (name for name in self.pricing if name != part.name)
        return self._replace(pricing=(*outer, part.name))


class _Tariff:
    """Numbers the prices that occur."""

    def __init__(self) -> None:
        self.numbers: dict[tuple[Kind, Number], int] = {}

    def way(self, kind: Kind, price: Number, observed: SymbolSet, ideal: str | None) -> Way:
        number = self.numbers.setdefault((kind, price), len(self.numbers))
        return Way(kind, observed, ideal, price, number)

    def costs(self) -> Costs:
        """A table that allows no edit itself, but has an entry of no symbols for each price."""
        entries = []
        for kind, price in self.numbers:
            ideal = None if kind == "extra" else SymbolSet()
            observed = None if kind == "missing" else SymbolSet()
            entries.append(Entry(kind, price, ideal, observed))
        return Costs.of([*entries, *(Entry(kind, math.inf) for kind in KINDS)])


class _Pricer:
    """The ways to pass terminals under one table of costs."""

    def __init__(self, costs: Costs, sets: list[SymbolSet], reading: Reading, tariff: _Tariff):
        self.reading = reading
        self.tariff = tariff
        self.table = CostTable(costs, list(map(Position, sets)), reading)
        self.numbers = {symbols: number for number, symbols in enumerate(sets)}
        self.exact = {float(value): value for value in costs.values}
        # No entry tells two observed symbols of one group apart.
        self.groups = Partition(named_sets(costs.entries)).atoms
        self.known: dict[SymbolSet, tuple[Way, ...]] = {}
        prices = ((group, costs.cost("extra", observed=group.example())) for group in self.groups)
        ways = self._ways("extra", [(group, None, price) for group, price in prices])
        self.extras = Repeat(Terminal(EVERYTHING, ways=ways), 0, None) if ways else EMPTY

    def _ways(
        self, kind: Kind, edits: list[tuple[SymbolSet, str | None, float]]
    ) -> tuple[Way, ...]:
        alike: dict[tuple[str | None, float], list[SymbolSet]] = {}
        for observed, ideal, price in edits:
            if price < math.inf:
                alike.setdefault((ideal, price), []).append(observed)
        return tuple(
            self.tariff.way(kind, self.exact[price], SymbolSet.union(sets), ideal)
            for (ideal, price), sets in alike.items()
        )

    def priced(self, terminal: Terminal) -> Terminal:
        symbols = terminal.symbols
        if not symbols:
            return terminal
        if symbols not in self.known:
            number = self.numbers[symbols]
            wrong = [(each, *self.table.ideal(number, each.example())) for each in self.groups]
            self.known[symbols] = (
                *self._ways("missing", [(SymbolSet(), *self.table.ideal(number, None))]),
                *self._ways("substitute", list(wrong)),
                Way("match", self.reading.matching(terminal)),
            )
        return replace(terminal, ways=self.known[symbols])


class _Writer:
    def __init__(self, compiled: Compiled) -> None:
        self.compiled = compiled
        self.parts = compiled.file.by_name
        self.tariff = _Tariff()
        self.budget = Budget("expansion", "the class with the costs and limits of its parts")
        self.sets = [each for each in dict.fromkeys(compiled.skeleton.terminal_sets()) if each]
        self.pricers: dict[tuple[str, ...], _Pricer] = {}
        self.n_names = 0

    def new_name(self) -> str:
        self.n_names += 1
        return f"N{self.n_names}"

    def pricer(self, scope: _Scope) -> _Pricer:
        if scope.pricing not in self.pricers:
            setup = self.compiled.setup
            costs = setup.costs
            for name in scope.pricing:
                own = self.parts[name].costs or Costs()
                costs = own.observed_in(self.compiled.alphabet).over(costs)
            self.pricers[scope.pricing] = _Pricer(costs, self.sets, setup.reading, self.tariff)
        return self.pricers[scope.pricing]

    def grammar(self, part: ClassDefinition, scope: _Scope) -> Grammar:
        """A grammar of one part that stands alone, with no regard for the part's own limit."""
        rules: list[Rule] = []
        starts: dict[tuple[str, _Scope], Nonterminal] = {}
        pending: list[tuple[ClassDefinition, _Scope, Nonterminal]] = []

        def use(used: ClassDefinition, inner: _Scope, limited: bool) -> Nonterminal:
            if (used.name, inner) not in starts:
                if limited:
                    whole = self.grammar(used, inner)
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
            inner = outer.entering(used)
            # The limit of an outer use of the part already bounds this one.
            limited = used.limit < math.inf and name not in outer.limiting
            if limited:
                inner = inner._replace(limiting=inner.limiting | {name})
            start = use(used, inner, limited)
            if inner == outer:
                return start
            after = EMPTY if limited else self.pricer(inner).extras
            return concatenate([self.pricer(outer).extras, start, after])

        root = Nonterminal(self.new_name())
        top = concatenate([use(part, scope, False), self.pricer(scope).extras])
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
        pricer = self.pricer(scope)
        grammar = part.rules
        names = {name: Nonterminal(self.new_name()) for name in grammar.defined}
        if grammar.start in names:
            names[grammar.start] = start
        else:  # `start` names another class.
            yield Rule((start,), named(grammar.start, scope) if grammar.rules else start)

        def edited(leaf: Symbol | Anchor) -> Expression:
            if isinstance(leaf, Terminal):
                return concatenate([pricer.extras, pricer.priced(leaf)])
            if isinstance(leaf, Anchor):
                return EMPTY
            return names.get(leaf.name) or named(leaf.name, scope)

        for rule in weigh(grammar, "plain").rules:
            self.budget.spend(1 + expanded_size(rule.right))
            yield Rule((names[rule.head],), replace_leaves(rule.right, edited))
