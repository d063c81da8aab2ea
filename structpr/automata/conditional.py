"""Conditional grammars: a rule applies only if the whole form fits a regular condition."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from structpr.automata.construct import from_grammar
from structpr.core.alphabet import Alphabet
from structpr.core.limits import Budget
from structpr.core.symbols import SymbolSet
from structpr.grammar.controlled import (
    FORM_SYMBOL,
    ControlledGrammar,
    ControlledRewriting,
    Rewrite,
    Stage,
    Stepper,
    respelt,
)
from structpr.grammar.expressions import Expression, Nonterminal, Terminal, leaves, replace_leaves
from structpr.grammar.notation import expression_text, rule_text
from structpr.grammar.rules import Grammar, Rule

# In a condition, `.` stands for any terminal or nonterminal.
ANY_SYMBOL = Nonterminal(".")


class Condition(NamedTuple):
    pattern: Expression  # over the terminals and the nonterminals of a form
    must_fit: bool


@dataclass(frozen=True)
class ConditionalGrammar(ControlledGrammar):
    conditions: tuple[tuple[Condition, ...], ...]  # of each rule of the core; all must hold

    keyword = "conditional"

    def stepper(self, system: ControlledRewriting, longest: int, budget: Budget) -> Stepper:
        return _Conditions(self, system, budget)

    def tested_sets(self) -> list[SymbolSet]:
        used = (x for own in self.conditions for each in own for x in leaves(each.pattern))
        return [self.core.alphabet.covered(x.symbols) for x in used if isinstance(x, Terminal)]

    def under(self, alphabet: Alphabet) -> ControlledGrammar:
        def moved(condition: Condition) -> Condition:
            pattern = replace_leaves(condition.pattern, lambda leaf: respelt(leaf, alphabet))
            return Condition(pattern, condition.must_fit)

        conditions = (tuple(map(moved, own)) for own in self.conditions)
        return replace(self, core=self._core_under(alphabet), conditions=tuple(conditions))

    def rule_lines(self) -> Iterator[str]:
        alphabet = self.core.alphabet
        for rule, conditions in zip(self.core.rules, self.conditions, strict=True):
            clauses = (
                f" {'if' if must_fit else 'unless'} {_pattern_text(pattern, alphabet)}"
                for pattern, must_fit in conditions
            )
            yield rule_text(rule, alphabet) + ",".join(clauses)


def _pattern_text(pattern: Expression, alphabet: Alphabet) -> str:
    """The set of all terminals is listed, since `.` would take in the nonterminals too."""
    return expression_text(pattern, Alphabet(words=alphabet.words))


class _Acceptor(NamedTuple):
    """A deterministic automaton over the codes of a form."""

    targets: list[dict[str, int]]
    finals: list[bool]

    def accepts(self, form: str) -> bool:
        state = 0 if self.targets else -1
        for code in form:
            if state < 0:
                break
            state = self.targets[state].get(code, -1)
        return state >= 0 and self.finals[state]


@lru_cache(maxsize=1024)
def _acceptor(pattern: Expression) -> _Acceptor:
    start = Nonterminal("S")
    dfa = from_grammar(Grammar((Rule((start,), pattern),), start.name), "plain").minimize()
    targets: list[dict[str, int]] = [{} for _ in range(dfa.n_states)]
    for source, label, target in zip(dfa.source, dfa.label, dfa.target.tolist(), strict=True):
        targets[source] |= dict.fromkeys(dfa.labels[label], target)
    return _Acceptor(targets, (dfa.output >= 0).tolist())


class _Conditions(Stepper):
    def __init__(
        self, grammar: ConditionalGrammar, system: ControlledRewriting, budget: Budget
    ) -> None:
        super().__init__(system, budget)
        self.tests = [
            [(_acceptor(replace_leaves(pattern, self._codes)), fit) for pattern, fit in own]
            for own in grammar.conditions
        ]

    def _codes(self, leaf: Expression) -> Expression:
        system = self.system
        if isinstance(leaf, Terminal):
            atoms = system.partition.atoms_of(system.grammar.alphabet.covered(leaf.symbols))
            return Terminal(SymbolSet.listing(map(chr, atoms)))
        if leaf == ANY_SYMBOL:
            return Terminal(SymbolSet.span("\0", max(system.codes.values())))
        assert isinstance(leaf, Nonterminal)
        return Terminal(SymbolSet.of(system.codes[leaf.name]))

    def steps(self, stage: Stage) -> Iterator[Rewrite]:
        form = stage.form
        for rule, tests in enumerate(self.tests):
            self.budget.spend(FORM_SYMBOL)
            if self.lefts[rule] not in form:
                continue
            self.budget.spend(len(tests) * len(form) * FORM_SYMBOL)
            if all(acceptor.accepts(form) == must_fit for acceptor, must_fit in tests):
                yield from (Rewrite(Stage(made), rule) for made in self.anywhere(form, rule))
