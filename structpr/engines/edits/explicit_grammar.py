"""A class with its parts, as a grammar in which every edit is written out.

The engines allow each edit everywhere, at one table's costs. Here instead each position lists its
own `ways`, under the costs of the part that it lies in, and extra symbols have positions of their
own. A part is copied for each set of costs that it is used under. With long edits, that grammar has
slots in place of positions, and is then multiplied by the modes of the edit model.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from structpr.automata.construct import from_grammar
from structpr.automata.forks import multiplied_out
from structpr.classes.definitions import ClassDefinition
from structpr.core.limits import Budget
from structpr.core.symbols import EVERYTHING
from structpr.engines.context_free.context_free_engine import ContextFreeEngine
from structpr.engines.context_free.modal_network import Factors
from structpr.engines.edits.bounding import bounded, runs_as_automaton
from structpr.engines.edits.model import FREE, EditModels, Pricing, within
from structpr.engines.edits.products import automaton_product, grammar_product, linear_rules
from structpr.engines.edits.writing import EDGE, Slot, Writing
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
from structpr.grammar.rules import Grammar, Rule
from structpr.grammar.weights import weigh

if TYPE_CHECKING:
    from structpr.engines.compiled import Compiled


def with_explicit_edits(compiled: Compiled) -> Compiled:
    """The same class, for the engines that know only short edits at one table's costs."""
    writer = GrammarWriter(compiled)
    grammar = writer.whole()
    is_linear = writer.is_linear and runs_as_automaton(grammar, compiled)
    edited = compiled.with_edits(grammar, writer.writing.costs(), is_linear)
    if not is_linear:
        edited.engine(ContextFreeEngine).factors = writer.factors
    return edited


class _Scope(NamedTuple):
    """The parts around a place that bear on it."""

    pricing: Pricing
    limiting: frozenset[str]  # those whose limits are being kept


class GrammarWriter:
    """`looks` says whether swaps may test a neighbour, where no automaton is needed."""

    def __init__(self, compiled: Compiled, looks: bool = True) -> None:
        self.compiled = compiled
        self.looks = looks
        self.parts = compiled.file.by_name
        self.models = compiled.derived(EditModels)
        self.writing = Writing(self.models.__getitem__)
        self.budget = Budget("expansion", "the class with its edits written out")
        self.has_modes = bool(compiled.long_edit)
        self.is_linear = compiled.is_finite_state  # until some part has had to be parsed
        self.n_names = 0
        self.factors: Factors | None = None  # of the last grammar that was multiplied by the modes

    def whole(self) -> Grammar:
        return self.grammar(self.compiled.definition, _Scope((), frozenset()))

    def new_name(self) -> str:
        self.n_names += 1
        return f"N{self.n_names}"

    def _leaf(self, slot: Slot) -> Terminal | None:
        """With one mode, a slot is written out at once. It may then have no way at all."""
        options = self.writing.options(False, slot, FREE)
        if not options:
            return None
        return slot if self.has_modes else options[0][0][0]

    def extras(self, scope: _Scope) -> Expression:
        leaf = self._leaf(Slot(EVERYTHING, role="extra", pricing=scope.pricing))
        return Repeat(leaf, 0, None) if leaf else EMPTY

    def _with_modes(self, grammar: Grammar) -> Grammar:
        grammar = multiplied_out(grammar)
        if self.is_linear and runs_as_automaton(grammar, self.compiled):
            rewriter = self.writing.rewriter(looks=False)
            made = automaton_product(from_grammar(grammar, "plain"), rewriter, self.budget)
            return linear_rules(made, self.new_name)
        self.is_linear = False
        rewriter = self.writing.rewriter(self.looks)
        self.factors = Factors(grammar, rewriter)
        return grammar_product(grammar, rewriter, self.new_name, self.budget)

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
            edge = EDGE if self.has_modes and used.is_priced else EMPTY
            if inner == outer and edge is EMPTY:
                return start
            after = EMPTY if limited else self.extras(inner)
            return concatenate([self.extras(outer), edge, start, after, edge])

        @cache
        def priced(terminal: Terminal, inner: _Scope) -> Expression:
            """A terminal, after the extra symbols that may stand before it."""
            slot = Slot(terminal.symbols, pricing=inner.pricing)
            row = concatenate([self.extras(inner), (slot.symbols and self._leaf(slot)) or terminal])
            if not self.has_modes or self.is_linear:
                return row
            # Under a name of its own, the modes of extra symbols stay out of the other rules.
            rules.append(Rule((Nonterminal(self.new_name()),), row))
            return rules[-1].left[0]

        root = Nonterminal(self.new_name())
        top = concatenate([use(part, scope, False), self.extras(scope)])
        rules.append(Rule((root,), top))
        for used, inner, start in pending:  # The list grows while it is read.
            rules.extend(list(self._copy(used, inner, start, named, priced)))
        grammar = Grammar(tuple(rules), root.name, self.compiled.alphabet)
        return self._with_modes(grammar) if self.has_modes else grammar

    def _copy(
        self,
        part: ClassDefinition,
        scope: _Scope,
        start: Nonterminal,
        named: Callable[[str, _Scope], Expression],
        priced: Callable[[Terminal, _Scope], Expression],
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
                return priced(leaf, scope)
            if isinstance(leaf, Anchor):
                return EMPTY
            return names.get(leaf.name) or named(leaf.name, scope)

        for rule in weigh(grammar, "plain").rules:
            self.budget.spend(1 + expanded_size(rule.right))
            yield Rule((names[rule.head],), replace_leaves(rule.right, edited))
