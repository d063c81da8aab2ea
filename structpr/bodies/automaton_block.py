"""Classes that are given as a finite automaton."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

from structpr.automata.epsilon import contract_epsilon
from structpr.automata.finite import ArcList, Automaton
from structpr.bodies.grammar_body import GrammarBody
from structpr.classes.body import Body
from structpr.classes.definitions import ClassDefinition
from structpr.core.alphabet import Alphabet
from structpr.core.diagnostics import Diagnostic, Span, suggest, warning
from structpr.core.errors import GrammarError
from structpr.core.symbols import SymbolSet
from structpr.engines.compiled import Compiled
from structpr.grammar.expressions import BARE_NAME, Nonterminal, Terminal, concatenate, leaves
from structpr.grammar.notation import block, expression_text, weight_text, with_settings
from structpr.grammar.rules import Grammar, Rule, Weighting, neutral_weight
from structpr.grammar.weights import group_faults, open_set_faults, weights_of


@dataclass(frozen=True, slots=True)
class Arc:
    """An arc as it is written. One without a target says that its source is final."""

    source: str
    target: str | None = None
    reads: tuple[SymbolSet, ...] = ()
    weight: Fraction | float | None = None
    span: Span | None = field(default=None, compare=False)
    target_span: Span | None = field(default=None, compare=False)

    def rule(self) -> Rule:
        """The right-linear rule that says the same."""
        onward = [] if self.target is None else [Nonterminal(self.target, self.target_span)]
        right = concatenate([*map(Terminal, self.reads), *onward])
        return Rule((Nonterminal(self.source),), right, self.weight, self.span)

    def text(self, alphabet: Alphabet) -> str:
        """Its statement."""
        if self.target is None:
            return f"final {self.source}{weight_text(self.weight)}"
        label = expression_text(concatenate(map(Terminal, self.reads)), alphabet)
        return f"{self.source} -> {self.target}: {label}{weight_text(self.weight)}"

    def under(self, alphabet: Alphabet) -> Arc:
        return replace(self, reads=tuple(map(alphabet.terminal, self.reads)))


@dataclass(frozen=True)
class AutomatonBlock(GrammarBody):
    arcs: tuple[Arc, ...]
    start: str
    alphabet: Alphabet
    weights: Weighting = "plain"
    normalize: bool = False

    names_its_parts = True

    @staticmethod
    def of(automaton: Automaton) -> AutomatonBlock:
        """A machine under names that a file can hold."""
        grammar = automaton.to_grammar()
        arcs = []
        for rule in grammar.rules:
            reads = tuple(x.symbols for x in leaves(rule.right) if isinstance(x, Terminal))
            target = next((each.name for each in rule.uses()), None)
            arcs.append(Arc(rule.head, target, reads, rule.weight))
        return AutomatonBlock(tuple(arcs), grammar.start, grammar.alphabet, grammar.weighting)

    @property
    def weighting(self) -> Weighting:
        return self.weights

    @cached_property
    def _leaving(self) -> dict[str, list[Arc]]:
        groups: dict[str, list[Arc]] = {}
        for arc in self.arcs:
            groups.setdefault(arc.source, []).append(arc)
        return groups

    def automaton(self, compiled: Compiled, weighting: Weighting) -> Automaton:
        """Its states are numbered as they are reached from the start."""
        if weighting == "stochastic" and (faults := self._open_sets()):
            raise GrammarError(faults)
        made = ArcList()
        finals = {}
        names: list[str | None] = [self.start]
        numbers = {self.start: 0}
        for state, name in enumerate(names):  # The list grows while it is read.
            group = self._leaving.get(name or "", [])
            weights = weights_of(group, self.weights, weighting, self.normalize)
            for arc, weight in zip(group, weights, strict=True):
                if weight is None:
                    continue
                if arc.target is None:
                    finals[state] = weight
                    continue
                if numbers.setdefault(arc.target, len(names)) == len(names):
                    names.append(arc.target)
                source = state
                for symbols in arc.reads[:-1]:
                    made.add(source, len(names), symbols, weight)
                    source = len(names)
                    weight = neutral_weight(weighting)
                    names.append(None)
                made.add(source, numbers[arc.target], arc.reads[-1] if arc.reads else None, weight)
        return contract_epsilon(made.automaton(finals, names, self.alphabet, weighting).trim())

    def as_rules(self, definition: ClassDefinition) -> Grammar:
        rules = tuple(arc.rule() for arc in self.arcs)
        return Grammar(rules, self.start, self.alphabet, self.weights, self.normalize)

    def reweighed(self, weights: Sequence[float]) -> Body:
        """With a probability for each arc, in any proportion."""
        arcs = (replace(arc, weight=each) for arc, each in zip(self.arcs, weights, strict=True))
        return replace(self, arcs=tuple(arcs), weights="stochastic", normalize=True)

    def lines(self, head: str, settings: list[str], classes: set[str]) -> list[str]:
        inside = [f"start {self.start}"]
        if self.normalize:
            inside.append("normalize")
        inside += (arc.text(self.alphabet) for arc in self.arcs)
        return with_settings(block(f"{head} = automaton", inside), settings)

    def has_symbol(self, symbol: str) -> bool:
        return any(symbol in symbols for arc in self.arcs for symbols in arc.reads)

    def under(self, alphabet: Alphabet) -> Body:
        arcs = (arc.under(alphabet) for arc in self.arcs)
        return replace(self, arcs=tuple(arcs), alphabet=alphabet)

    def faults(
        self, definition: ClassDefinition, classes: Mapping[str, ClassDefinition], lost: str
    ) -> Iterator[Diagnostic]:
        known = self.start in self._leaving or any(arc.target == self.start for arc in self.arcs)
        if self.arcs and not known and not lost:
            message = f"the start state `{self.start}` is in no arc, and is not final"
            mend = suggest(self.start, list(self._leaving))
            yield Diagnostic("undefined", message, definition.span, mend)
        if set(BARE_NAME.findall(lost)) & self._leaving.keys():
            return
        if self.weights == "stochastic":
            yield from self._open_sets()
        for name, group in self._leaving.items():
            yield from group_faults(name, group, self.weights, self.normalize)

    def _open_sets(self) -> list[Diagnostic]:
        return open_set_faults((arc.span, arc.reads) for arc in self.arcs)

    def lint(self, compiled: Compiled) -> Iterator[Diagnostic]:
        yield from super().lint(compiled)
        # A trap state that loops is meant. One without any arc out is probably misspelt.
        for arc in self.arcs:
            if arc.target is not None and arc.target not in self._leaving:
                message = f"the state `{arc.target}` is not final and has no arc out"
                yield warning("unproductive", message, arc.target_span)

    def called(self, name: str) -> str:
        return f"the state `{name}`"

    def is_productive(self, compiled: Compiled) -> bool:
        live = set(compiled.automaton("stochastic").names or ())
        return all(arc.target in live for arc in self.arcs if arc.target is not None)
