"""The model of a file about attributed strings, trees or graphs."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from structpr.core.alphabet import show
from structpr.core.arrays import Floats
from structpr.core.decisions import Decisions
from structpr.core.diagnostics import Diagnostic
from structpr.core.errors import GrammarError, InputError, LimitError
from structpr.core.parallel import map_chunks
from structpr.core.record_errors import renumbered
from structpr.core.symbols import quote
from structpr.grammar.definitions import DecisionRule, Etalons, Specification
from structpr.grammar.marks import skeleton
from structpr.model.check import Report
from structpr.model.cluster import or_lazily
from structpr.model.explanation import Explanation
from structpr.model.lint import lost_mass, rule_lint
from structpr.model.model import Answer, Model, _warn
from structpr.model.results import Result, Results
from structpr.model.rule import Decider
from structpr.model.structure_explanations import AttributedExplanation, MatchedExplanation
from structpr.model.structure_languages import (
    AttributedLanguage,
    GraphLanguage,
    StructureLanguage,
    TreeLanguage,
)
from structpr.model.voting import vote
from structpr.parsing.compiled import Compiled
from structpr.parsing.structures.attributed import AttributedScorer
from structpr.parsing.structures.matching import as_structures
from structpr.parsing.structures.scorers import GraphScorer, StructureScorer, TreeScorer

_CHUNK, _MOST_DISTANCES = 2048, 2**24
_MOST_EDITS = 6
_LANGUAGES: dict[str, Any] = {
    "strings": AttributedLanguage,
    "trees": TreeLanguage,
    "graphs": GraphLanguage,
}


@dataclass(frozen=True)
class _Report(Report):
    @cached_property
    def classes(self) -> dict[str, list[str]]:
        own = (each for each in self.languages if isinstance(each, StructureLanguage))
        return {each.name: list(each.describe()) for each in own}


class StructureModel(Model):
    """What `Model` makes of such a file. Its inputs are those that docs/structures.md lists."""

    _scorer: StructureScorer

    def __init__(self, specification: Specification) -> None:
        super().__init__(specification)
        skeletons = {each.name: skeleton(each, specification) for each in specification.classes}
        self._own = [
            _LANGUAGES[specification.objects](
                each,
                Compiled(skeletons[each.definition.name], specification, skeletons),
                specification,
            )
            for each in self._compiled
        ]
        self._languages = {each.name: each for each in self._own}
        parts = [each.part for each in self._own]
        if specification.objects == "strings":
            self._scorer = AttributedScorer(parts, specification)
        else:
            self._scorer = (TreeScorer if specification.objects == "trees" else GraphScorer)(parts)

    def _warn_of_lost_mass(self) -> None:
        while self._unweighed:
            self._unweighed.pop()
            for diagnostic in lost_mass(self._own[-1 - len(self._unweighed)].skeleton):
                _warn(diagnostic)

    def _map(
        self, work: Callable[[Any, int | None], Answer], strings: Iterable[Any], n_jobs: int | None
    ) -> list[Answer]:
        listed, bodies = as_structures(strings), (x.body for x in self.specification.classes)
        n_etalons = sum(len(each.strings) for each in bodies if isinstance(each, Etalons))
        size = min(_CHUNK, 1 + _MOST_DISTANCES // (1 + n_etalons))

        def chunk(first: int) -> Answer:
            with renumbered(first.__add__):
                return work(self._scorer.pack(listed[first : first + size]), n_jobs)

        return list(map_chunks(chunk, range(0, max(1, len(listed)), size), 1))

    @or_lazily  # type: ignore[arg-type]
    def classify(
        self,
        /,
        strings: Iterable[Any],
        *,
        decide: DecisionRule | None = None,
        max_distance: float | None = None,
        match_n: bool = False,
        n_jobs: int | None = None,
    ) -> Results:
        if match_n:
            raise InputError("match_n is for plain strings")
        decider, file = self.decider(decide, max_distance), self.specification
        if decider.rule != "nearest" or not (file.neighbours or file.linkage == "average"):
            return super().classify(
                strings, decide=decide, max_distance=max_distance, n_jobs=n_jobs
            )
        sizes = [len(each.body.strings) for each in file.classes if isinstance(each.body, Etalons)]
        labels = np.repeat(np.arange(len(sizes)), sizes)

        def work(batch: Any, jobs: int | None) -> Decisions:
            return vote(self._to_each_etalon(batch, jobs), labels, decider.limits, file.neighbours)

        return Results(Decisions.join(self._map(work, strings, n_jobs)), self.classes, "nearest")

    def _to_each_etalon(self, batch: Any, n_jobs: int | None) -> Floats:
        if self.specification.objects == "strings":
            return self._singles._scorer.distances(batch, n_jobs)
        return np.concatenate([each.part.each_distance(batch, n_jobs) for each in self._own]).T

    @cached_property
    def _singles(self) -> StructureModel:
        """A class for each etalon."""
        file = self.specification
        singles = (
            replace(each, name=f"{number} {at}", body=Etalons((text,), file.alphabet))
            for number, each in enumerate(file.classes)
            for at, text in enumerate(each.body.strings if isinstance(each.body, Etalons) else ())
        )
        return StructureModel(replace(file, classes=tuple(singles)))

    def reasons(self, given: Any, names: Iterable[str]) -> Iterator[str]:
        """For a report, a line on how an input differs from each of some classes."""
        most = "at most " * (self.specification.matching == "bound")
        for name in names:
            found = self._explanation(given, Result(None, "rejected", np.nan, ()), name)
            edits = list(map(str, found.edits))
            shown = "; ".join(edits[:_MOST_EDITS] + ["..."] * (len(edits) > _MOST_EDITS))
            if np.isnan(found.cost):
                yield f"no parse as {name} meets its guards and conditions"
            else:
                yield f"distance {most}{found.cost:.6g} from {name}" + f": {shown}" * bool(edits)

    def _explanation(self, given: Any, result: Result, name: str) -> Explanation:
        kind = (
            AttributedExplanation if self.specification.objects == "strings" else MatchedExplanation
        )
        return kind(given, result, self[name])

    def explain(self, string: Any, against: str | None = None, **settings: Any) -> Explanation:
        results = self.classify([string], **settings)
        if against is not None:
            return self._explanation(string, results[0], against)
        return next(self.explain_all([string], results))

    def explain_all(
        self, strings: Iterable[Any], results: Results | None = None, *, n_jobs: int | None = None
    ) -> Iterator[Explanation]:
        listed = as_structures(strings)
        results = self.classify(listed, n_jobs=n_jobs) if results is None else results
        for index, (given, result) in enumerate(zip(listed, results, strict=True)):
            names = self.classes if result.label is None else [result.label]
            options = [self._explanation(given, result, name) for name in names]
            with renumbered(index.__add__):
                nearest = np.argsort([each.cost for each in options], kind="stable")[0]
            yield options[nearest]

    def conformance(self, traces: Iterable[Any], **settings: Any) -> list[Any]:
        for each in self.specification.classes:
            each.require_strings()
        return super().conformance(traces, **settings)

    def check(self) -> Report:
        """Overlaps are not looked for: they would depend on the attributes."""
        decider, rule = Decider(self.specification, self._compiled), None
        skeletons = [each.skeleton for each in self._own]
        diagnostics = [fault for each in skeletons for fault in rule_lint(each)]
        diagnostics += self.specification.warnings
        try:
            rule = decider.rule
            diagnostics += decider.ignored()
            with warnings.catch_warnings(action="ignore"):
                self.classify([])
            weighed = (
                x for x in skeletons if rule == "bayes" or x.compiled.weighting == "stochastic"
            )
            diagnostics += [fault for each in weighed for fault in lost_mass(each)]
        except GrammarError as error:
            diagnostics += error.diagnostics
        diagnostics += (fault for each in self._own for fault in _failed_examples(each))
        n_examples = sum(len(each.examples) for each in self.specification.classes)
        return _Report(self._own, diagnostics, rule, n_examples)


def _failed_examples(language: StructureLanguage) -> Iterator[Diagnostic]:
    for example in language.compiled.definition.examples:
        try:
            if (verdict := example.string in language) != example.accepted:
                verb, shown = "accepts" if verdict else "rejects", show(example.string)
                message = f"the class {quote(language.name)} {verb} {shown:.200}"
                yield Diagnostic("example", message, example.span)
        except (InputError, TypeError) as error:
            yield Diagnostic("example", getattr(error, "cause", str(error)), example.span)
        except LimitError as error:
            yield Diagnostic("example", str(error), example.span, severity="warning")
