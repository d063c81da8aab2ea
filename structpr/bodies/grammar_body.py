"""What all bodies share that stand for a grammar of strings."""

from __future__ import annotations

from abc import ABC
from collections.abc import Iterator, Sequence
from typing import Any

from structpr.automata.parse_tables import determinism
from structpr.classes.body import Body
from structpr.core.diagnostics import Diagnostic, warning
from structpr.core.symbols import quote
from structpr.engines.compiled import Compiled
from structpr.engines.context_free.context_free_engine import ContextFreeEngine
from structpr.engines.edits.explicit_engine import ExplicitEngine
from structpr.engines.engine import Engine
from structpr.engines.fields.field_engine import FieldEngine
from structpr.engines.finite.finite_engine import FiniteEngine
from structpr.engines.finite.frontier_engine import FrontierEngine
from structpr.engines.lists.template_engine import TemplateEngine
from structpr.engines.rewriting.rewriting_engine import RewritingEngine
from structpr.engines.search.factor_engine import FactorEngine
from structpr.grammar.analysis import productive, reachable
from structpr.grammar.expressions import Terminal, leaves


class GrammarBody(Body, ABC):
    beyond = ""
    has_rules = True

    @property
    def engines(self) -> Sequence[type[Engine[Any]]]:
        return (
            TemplateEngine,
            FieldEngine,
            FactorEngine,
            FrontierEngine,
            FiniteEngine,
            ExplicitEngine,
            ContextFreeEngine,
            RewritingEngine,
        )

    def title(self, compiled: Compiled) -> str:
        if compiled.weighting == "plain":
            return str(compiled.type)
        return f"{compiled.type}, {compiled.weighting}"

    def details(self, compiled: Compiled) -> Iterator[str]:
        if compiled.weighting == "stochastic" and compiled.type.number > 1:
            found = compiled.consistency
            verdict = "consistent" if found.consistent else "inconsistent"
            length = f"expected length {found.expected_length:.6g}"
            yield f"{verdict}: total mass {found.mass:.6g}, {length}"
        if compiled.type.number == 2 and (verdict := determinism(compiled.plain("plain"))):
            yield verdict

    def lint(self, compiled: Compiled) -> Iterator[Diagnostic]:
        grammar = compiled.skeleton
        reached = reachable(grammar)
        fertile = productive(grammar) if grammar.is_context_free else set(grammar.nonterminals)
        if grammar.start not in fertile:
            yield no_strings(compiled)
        for name, rules in compiled.definition.rules.by_head.items():
            if name not in reached:
                message = f"{self.called(name)} cannot be reached from the start, `{grammar.start}`"
                yield warning("unreachable", message, rules[0].span)
            elif name not in fertile:
                yield from self.barren(name, compiled)
            for rule in rules:
                if any(isinstance(x, Terminal) and not x.symbols for x in leaves(rule.right)):
                    yield warning("empty", "a set here holds no symbol", rule.span)

    def called(self, name: str) -> str:
        """How a message speaks of one of its nonterminals."""
        return f"`{name}`"

    def barren(self, name: str, compiled: Compiled) -> Iterator[Diagnostic]:
        """What is to be said of a nonterminal that derives no string."""
        yield from ()

    def lost_mass(self, compiled: Compiled) -> Iterator[Diagnostic]:
        if compiled.type.number < 2:
            return
        # A finite automaton loses mass only to states from which nothing is accepted.
        if compiled.is_finite_state and self.is_productive(compiled):
            return
        if not compiled.consistency.consistent:
            message = (
                f"the class {quote(compiled.name)} is inconsistent: "
                f"its strings' probabilities sum to {compiled.consistency.mass:.6g}"
            )
            mend = "the rest goes to derivations that never end"
            yield warning("inconsistent", message, compiled.definition.span, mend)

    def is_productive(self, compiled: Compiled) -> bool:
        """Whether each of its nonterminals is known to derive a string."""
        return productive(compiled.skeleton) >= set(compiled.skeleton.nonterminals)


def no_strings(compiled: Compiled) -> Diagnostic:
    message = f"the class {quote(compiled.name)} has no strings"
    return warning("empty", message, compiled.definition.span)
