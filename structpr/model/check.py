"""What can be said about a model that loads: its types, its lint and its examples."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from structpr.core.alphabet import show
from structpr.core.diagnostics import Diagnostic
from structpr.core.errors import GrammarError
from structpr.core.symbols import quote
from structpr.grammar.chomsky import TEXTBOOK_FORMS, outside_textbook_form
from structpr.grammar.notation import rule_text
from structpr.model.language import Language
from structpr.model.lint import overlaps, rule_lint
from structpr.model.rule import Decider

if TYPE_CHECKING:
    from structpr.model.model import Model


@dataclass(frozen=True)
class Report:
    """For each class some lines about it, the first its type; and what is wrong or doubtful."""

    classes: dict[str, list[str]]
    diagnostics: list[Diagnostic]
    rule: str | None  # None if the file's hints conflict
    n_examples: int

    @property
    def passed(self) -> bool:
        """Whether there is nothing worse than warnings."""
        return all(each.severity == "warning" for each in self.diagnostics)


def check(model: Model, decider: Decider) -> Report:
    languages = [model[name] for name in model.classes]
    diagnostics = [each for language in languages for each in rule_lint(language)]
    rule: str | None
    try:
        rule = decider.rule
        diagnostics += decider.ignored()
    except GrammarError as error:
        rule = None
        diagnostics += error.diagnostics
    if rule in ("exact", "nearest"):
        diagnostics += overlaps(languages, rule)
    diagnostics += (each for language in languages for each in _failed_examples(language))
    diagnostics.sort(
        key=lambda each: (each.span.source.name, each.span.start) if each.span else ("", 0)
    )
    n_examples = sum(len(each.examples) for each in model.specification.classes)
    return Report(
        {each.name: list(_describe(each)) for each in languages}, diagnostics, rule, n_examples
    )


def _describe(language: Language) -> Iterator[str]:
    compiled = language.compiled
    kind, definition = compiled.type, compiled.definition
    yield str(kind) + ("" if compiled.weighting == "plain" else f", {compiled.weighting}")
    if kind.rule:
        line = (
            f" (line {kind.rule.span.source.position(kind.rule.span.start)[0]})"
            if kind.rule.span
            else ""
        )
        yield f"not type {kind.number + 1}: {kind.reason}{line}"
    if kind.number == 2 and compiled.engine == "finite":
        yield "not self-embedding, so its language is regular"
    if definition.form == "rules" and kind.number:
        rule = outside_textbook_form(definition.grammar, kind.number)
        verdict = f"no, because of `{rule_text(rule, language.alphabet):.200}`" if rule else "yes"
        yield f"textbook form ({TEXTBOOK_FORMS[kind.number]}): {verdict}"


def _failed_examples(language: Language) -> Iterator[Diagnostic]:
    for example in language.compiled.definition.examples:
        if (example.string in language) != example.accepted:
            verb = "rejects" if example.accepted else "accepts"
            message = f"the class {quote(language.name)} {verb} {show(example.string):.200}"
            yield Diagnostic("example", message, example.span)
