"""What can be said about a model that loads: its types, its lint and its examples."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from structpr.core.alphabet import show
from structpr.core.batch import Batch
from structpr.core.diagnostics import Diagnostic
from structpr.core.errors import GrammarError
from structpr.core.symbols import SymbolSet, quote
from structpr.grammar.chomsky import TEXTBOOK_FORMS, outside_textbook_form
from structpr.grammar.expressions import BARE_NAME, Terminal, leaves
from structpr.grammar.notation import rule_text
from structpr.grammar.rules import Grammar
from structpr.model.language import Language
from structpr.model.lint import lost_mass, overlaps, rule_lint, short_strings
from structpr.model.rule import Decider
from structpr.parsing.deriving import ContextFree

if TYPE_CHECKING:
    from structpr.model.model import Model


@dataclass(frozen=True)
class Report:
    """What the classes are, and what is wrong or doubtful in them."""

    languages: list[Language]
    diagnostics: list[Diagnostic]
    rule: str | None  # None if the file's hints conflict
    n_examples: int

    @cached_property
    def classes(self) -> dict[str, list[str]]:
        """For each class some lines about it, the first its type."""
        return {each.name: list(_describe(each)) for each in self.languages}

    @property
    def passed(self) -> bool:
        """Whether there is nothing worse than warnings."""
        return all(each.severity == "warning" for each in self.diagnostics)


def check(model: Model, decider: Decider) -> Report:
    languages = [model[name] for name in model.classes]
    diagnostics = [each for language in languages for each in rule_lint(language)]
    diagnostics += model.specification.warnings
    rule: str | None
    try:
        rule = decider.rule
        diagnostics += decider.ignored()
    except GrammarError as error:
        rule = None
        diagnostics += error.diagnostics
    weighed = (
        each for each in languages if rule == "bayes" or each.compiled.weighting == "stochastic"
    )
    try:
        diagnostics += [each for language in weighed for each in lost_mass(language)]
        for language in languages if rule == "bayes" else ():
            language.scorer.log_probabilities(Batch.pack([]), 1)
    except GrammarError as error:
        diagnostics += error.diagnostics
    if rule in ("exact", "nearest"):
        diagnostics += overlaps(languages, rule)
    diagnostics += (each for language in languages for each in _failed_examples(language))
    diagnostics.sort(
        key=lambda each: (each.span.source.name, each.span.start) if each.span else ("", 0)
    )
    n_examples = sum(len(each.examples) for each in model.specification.classes)
    return Report(languages, diagnostics, rule, n_examples)


def _describe(language: Language) -> Iterator[str]:
    compiled = language.compiled
    kind, definition = compiled.type, compiled.definition
    yield str(kind) + ("" if compiled.weighting == "plain" else f", {compiled.weighting}")
    if definition.textbook:
        yield from _symbol_lines(definition.grammar)
    if kind.rule:
        line = (
            f" (line {kind.rule.span.source.position(kind.rule.span.start)[0]})"
            if kind.rule.span
            else ""
        )
        yield f"not type {kind.number + 1}: {kind.reason}{line}"
    if kind.number == 2 and compiled.is_finite_state:
        yield "not self-embedding, so its language is regular"
    if definition.form == "rules" and kind.number:
        rule = outside_textbook_form(definition.grammar, kind.number)
        verdict = f"no, because of `{rule_text(rule, language.alphabet):.200}`" if rule else "yes"
        yield f"textbook form ({TEXTBOOK_FORMS[kind.number]}): {verdict}"
    if compiled.weighting == "stochastic" and kind.number > 1:
        mass, length = found = language.consistency()
        verdict = "consistent" if found.consistent else "inconsistent"
        yield f"{verdict}: total mass {mass:.6g}, expected length {length:.6g}"
    if definition.form == "rules" and isinstance(compiled.parser, ContextFree):
        strings = short_strings(language)
        counts = compiled.parser.counter.counts(Batch.pack(strings, language.alphabet.words), 1)
        for string, count in [pair for pair in zip(strings, counts, strict=True) if pair[1] > 1][
            :1
        ]:
            yield (
                f"ambiguous: {show(string)} has "
                f"{'infinitely many' if count == math.inf else count} parses"
            )


def _symbol_lines(grammar: Grammar) -> Iterator[str]:
    """How the signs of rules in textbook notation were taken."""
    used = (leaf for rule in grammar.rules for leaf in (*rule.left, *leaves(rule.right)))
    terminals = SymbolSet.union(leaf.symbols for leaf in used if isinstance(leaf, Terminal))
    names = (name if BARE_NAME.fullmatch(name) else f"<{name}>" for name in grammar.nonterminals)
    yield f"nonterminals: {' '.join(names)}"
    yield f"terminals: {' '.join(map(quote, terminals)) or 'none'}"


def _failed_examples(language: Language) -> Iterator[Diagnostic]:
    examples, name = language.compiled.definition.examples, quote(language.name)
    batch = Batch.pack([each.string for each in examples], language.alphabet.words)
    verdicts = language.scorer.accepts(batch, 1)[:, 0].tolist() if examples else []
    for example, verdict in zip(examples, verdicts, strict=True):
        shown = f"{show(example.string):.200}"
        if math.isnan(verdict):
            message = f"a limit was reached before the class {name} accepted or rejected {shown}"
            yield Diagnostic("example", message, example.span, severity="warning")
        elif verdict != example.accepted:
            verb = "accepts" if verdict else "rejects"
            yield Diagnostic("example", f"the class {name} {verb} {shown}", example.span)
