"""What can be said about a model that loads: its classes, its lint and its examples."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from structpr.classes.body import Body
from structpr.classes.definitions import Example
from structpr.core.alphabet import show
from structpr.core.diagnostics import Diagnostic, warning
from structpr.core.errors import GrammarError, InputError, LimitError
from structpr.core.record_errors import RecordError
from structpr.core.symbols import quote
from structpr.model.decider import Decider
from structpr.model.language import Language
from structpr.model.overlaps import overlaps

if TYPE_CHECKING:
    from structpr.model.model import Model

_MOST_CHECKED = 2000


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
        return {
            each.name: [each.body.title(each.compiled), *each.body.details(each.compiled)]
            for each in self.languages
        }

    @property
    def passed(self) -> bool:
        """Whether there is nothing worse than warnings."""
        return all(each.severity == "warning" for each in self.diagnostics)


def check(model: Model) -> Report:
    file = model.specification
    classes = model.scorer.classes
    abridged = _abridged(model)
    languages = [abridged[name] for name in model.classes]
    linted = (abridged[name].compiled for name in file.by_name)
    diagnostics = [fault for each in linted for fault in each.body.lint(each)]
    diagnostics += file.warnings
    diagnostics += (replace(each, severity="warning") for each in model.extractor.clashes())
    decider = Decider(file, model.scorer)
    rule = None
    try:
        rule = decider.rule
        diagnostics += decider.ignored()
    except GrammarError as error:
        diagnostics += error.diagnostics
    try:
        for each in classes:
            if rule == "bayes" or each.weighting == "stochastic":
                diagnostics += each.body.lost_mass(each)
        if rule:
            decider.require_engines()
    except GrammarError as error:
        diagnostics += error.diagnostics
    if rule in ("exact", "nearest"):
        diagnostics += overlaps([each for each in languages if not each.body.beyond], rule)
    for language in map(model.__getitem__, file.by_name):
        for example in language.compiled.definition.examples:
            diagnostics += _failure(example, language)
    diagnostics.sort(key=lambda x: (x.span.source.name, x.span.start) if x.span else ("", 0))
    n_examples = sum(len(each.examples) for each in file.by_name.values())
    return Report(languages, diagnostics, rule, n_examples)


def _abridged(model: Model) -> Model:
    """With only the first entries of each long list, which are enough for all but the examples."""

    def short(body: Body) -> Body:
        is_long = len(body.etalons) > _MOST_CHECKED and not body.beyond
        return body.listing(list(islice(body.etalons, _MOST_CHECKED // 10))) if is_long else body

    file = model.specification
    if all(short(each.body) is each.body for each in file.by_name.values()):
        return model
    return type(model)(file.with_bodies(short), model.thresholds)


def _failure(example: Example, language: Language) -> Iterator[Diagnostic]:
    name = quote(language.name)
    shown = f"{show(example.string):.200}"
    try:
        verdict = language.scorer.accepts(language.scorer.pack([example.string]), 1)[0, 0]
    except LimitError as error:
        yield warning("example", str(error), example.span)
    except (InputError, TypeError) as error:
        cause = error.cause if isinstance(error, RecordError) else str(error)
        yield Diagnostic("example", cause, example.span)
    else:
        if math.isnan(verdict):
            message = f"a limit was reached before the class {name} accepted or rejected {shown}"
            yield warning("example", message, example.span)
        elif verdict != example.accepted:
            verb = "accepts" if verdict else "rejects"
            yield Diagnostic("example", f"the class {name} {verb} {shown}", example.span)
