"""Classes that are given by a position matrix."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from structpr.automata.finite import Automaton
from structpr.bodies.grammar_body import GrammarBody
from structpr.bodies.rules import Rules
from structpr.classes.body import Body
from structpr.classes.definitions import ClassDefinition
from structpr.core.alphabet import Alphabet
from structpr.core.diagnostics import Diagnostic, Span
from structpr.core.symbols import SymbolSet
from structpr.engines.compiled import Compiled
from structpr.grammar.expressions import Expression, Nonterminal, Terminal, concatenate
from structpr.grammar.rules import Grammar, Rule, Weighting


@dataclass(frozen=True)
class Matrix(GrammarBody):
    """A stochastic class of one length, with a distribution of its own at each place."""

    symbols: str
    probabilities: tuple[tuple[float, ...], ...]  # by place and symbol; none is 0
    alphabet: Alphabet
    description: str = field(default="", compare=False)
    # What its file says about searching. That is for the options of a search to set.
    background: tuple[tuple[str, float], ...] | None = field(default=None, compare=False)
    is_for_one_strand: bool = field(default=False, compare=False)

    @property
    def weighting(self) -> Weighting:
        return "stochastic"

    def as_rules(self, definition: ClassDefinition) -> Grammar:
        return self._grammar(definition.span)

    def _grammar(self, span: Span | None) -> Grammar:
        names = [Nonterminal(f"P{place + 1}") for place in range(len(self.probabilities))]
        rules = []
        for place, probabilities in enumerate(self.probabilities):
            rest: list[Expression] = [*names[place + 1 : place + 2]]
            for symbol, probability in zip(self.symbols, probabilities, strict=True):
                right = concatenate([Terminal(SymbolSet.of(symbol)), *rest])
                rules.append(Rule((names[place],), right, probability, span))
        return Grammar(tuple(rules), names[0].name, self.alphabet, "stochastic")

    def lines(self, head: str, settings: list[str], classes: set[str]) -> list[str]:
        return Rules(self._grammar(None)).lines(head, settings, classes)

    def automaton(self, compiled: Compiled, weighting: Weighting) -> Automaton:
        """A collection has thousands of matrices, so their rules are not made for this."""
        if weighting != "stochastic":
            return super().automaton(compiled, weighting)
        length = len(self.probabilities)
        places, labels = np.divmod(np.arange(length * len(self.symbols)), len(self.symbols))
        is_final = np.arange(length + 1) == length
        return Automaton(
            source=places,
            target=places + 1,
            label=labels,
            labels=list(map(SymbolSet.of, self.symbols)),
            output=np.where(is_final, 0, -1),
            alphabet=self.alphabet,
            names=[*(f"P{place + 1}" for place in range(length)), None],
            weighting="stochastic",
            weight=np.ravel(self.probabilities),
            final_weight=is_final.astype(float),
        )

    def under(self, alphabet: Alphabet) -> Body:
        return replace(self, alphabet=alphabet)

    def lint(self, compiled: Compiled) -> Iterator[Diagnostic]:
        yield from ()

    def lost_mass(self, compiled: Compiled) -> Iterator[Diagnostic]:
        yield from ()

    def details(self, compiled: Compiled) -> Iterator[str]:
        consensus = "".join(self.symbols[best] for best in np.argmax(self.probabilities, axis=1))
        named = f" ({self.description})" if self.description else ""
        yield f"a matrix{named}, whose likeliest string is {consensus}"
