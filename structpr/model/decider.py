"""Which decision rule a file means, and with what parameters."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from structpr.bodies.tables import Table, Usual
from structpr.classes.definitions import DecisionRule, Specification
from structpr.classes.domain import Packed
from structpr.core import decisions, neighbours
from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
from structpr.core.diagnostics import Diagnostic, Span, warning
from structpr.core.errors import GrammarError, LimitError
from structpr.engines.engine import Task
from structpr.engines.scorer import Scorer
from structpr.engines.uncertain import holding_unnamed, is_only_for_outsiders
from structpr.grammar.weights import share

_TASKS = {
    "exact": Task.ACCEPT,
    "nearest": Task.DISTANCE,
    "bayes": Task.PROBABILITY,
    "fuzzy": Task.GRADE,
}


@dataclass(frozen=True)
class Hint:
    """Something in a file that only one rule has a use for."""

    rule: DecisionRule
    what: str
    span: Span | None


class Scored(NamedTuple):
    """Decisions, and the score of every class that they were made from."""

    made: decisions.Decisions
    scores: Floats  # (inputs, classes): distances, log probabilities, grades, or 1 for a member


class Decider:
    """`decide` and `max_distance`, where given, replace the file's and its classes' own."""

    def __init__(
        self,
        file: Specification,
        scorer: Scorer,
        decide: DecisionRule | None = None,
        max_distance: float | None = None,
    ) -> None:
        self.file = file
        self.scorer = scorer
        self.chosen = decide or file.decide
        self.max_distance = max_distance

    @cached_property
    def hints(self) -> list[Hint]:
        """The first of each sort."""
        firsts: dict[str, Hint] = {}
        for hint in self._hints():
            firsts.setdefault(hint.what, hint)
        return list(firsts.values())

    def _hints(self) -> Iterator[Hint]:
        file = self.file
        classes = file.by_name.values()

        def setting(rule: DecisionRule, keyword: str, value: object) -> Iterator[Hint]:
            if value is not None:
                yield Hint(rule, f"`{keyword}`", file.spans.get(keyword))

        yield from setting("nearest", "costs", file.costs)
        yield from (Hint("nearest", "`costs`", x.span) for x in classes if x.costs is not None)
        yield from setting("nearest", "max-distance", file.max_distance)
        limited = (each for each in classes if each.max_distance is not None)
        yield from (Hint("nearest", "`max-distance`", each.span) for each in limited)
        yield from setting("nearest", "neighbours", file.neighbours)
        yield from setting("nearest", "linkage", file.linkage)
        for keyword in file.domain.distance_settings:
            yield from setting("nearest", keyword, True)
        yield from setting("bayes", "noise", file.noise)
        yield from (Hint("bayes", "`prior`", x.span) for x in classes if x.prior is not None)
        yield from setting("bayes", "loss", file.loss)
        yield from setting("bayes", "min-posterior", file.min_posterior)
        if self.max_distance is not None:
            yield Hint("nearest", "the maximum distance", None)
        for each in self.scorer.classes:
            if isinstance(each.body, Table):
                yield Hint(each.body.rule, f"`{each.body.keyword}`", each.definition.span)
            elif each.weighting == "stochastic":
                yield Hint("bayes", "probabilities", each.definition.span)
            elif each.weighting == "fuzzy":
                yield Hint("fuzzy", "fuzzy grades", each.definition.span)

    @cached_property
    def rule(self) -> DecisionRule:
        """Raises `GrammarError` if the file's hints conflict."""
        if self.chosen:
            return self.chosen
        by_rule: dict[DecisionRule, Hint] = {}
        for hint in self.hints:
            by_rule.setdefault(hint.rule, hint)
        if all(each.body.etalons for each in self.file.classes):
            by_rule.setdefault("nearest", Hint("nearest", "a file of only etalons", None))
        if len(by_rule) < 2:
            return next(iter(by_rule), "exact")
        hints = list(by_rule.values())
        first, second = hints[:2]
        reasons = ", but ".join(f"`{hint.rule}` suits {hint.what}" for hint in hints)
        mend = "add " + " or ".join(f"`decide {rule}`" for rule in by_rule)
        message = f"the decision rule is unclear: {reasons}"
        raise GrammarError([Diagnostic("decide", message, second.span or first.span, mend)])

    def ignored(self) -> list[Diagnostic]:
        """A warning for each setting that the rule has no use for."""
        return [
            warning("ignored", f"`decide {self.rule}` ignores {hint.what}", hint.span)
            for hint in self.hints
            if hint.rule != self.rule and not (self.fills_in and hint.what == "`noise`")
        ]

    @cached_property
    def limits(self) -> Floats:
        """The maximum distance of each class."""
        file = self.file
        usual = 1 if self._by_surprise else np.inf
        options = (
            (self.max_distance, own.max_distance, file.max_distance, usual) for own in file.classes
        )
        return np.array([next(x for x in each if x is not None) for each in options], float)

    @cached_property
    def _by_surprise(self) -> bool:
        return any(isinstance(each.body, Usual) for each in self.file.classes)

    def _nearest(self, distances: Floats) -> decisions.Decisions:
        """An anomaly keeps its score, by which it can be ranked."""
        made = decisions.nearest(distances, self.limits)
        return replace(made, score=distances.min(axis=1)) if self._by_surprise else made

    @cached_property
    def priors(self) -> Floats:
        return np.array(share([each.prior for each in self.file.classes]))

    @cached_property
    def loss(self) -> Floats | None:
        if not self.file.loss:
            return None
        number = {each.name: index for index, each in enumerate(self.file.classes)}
        loss = 1 - np.eye(len(number))
        for (truth, decided), value in self.file.loss.items():
            if truth in number and decided in number:  # A fold may have left a class out.
                loss[number[truth], number[decided]] = value
        return loss

    @cached_property
    def _voters(self) -> Array:
        """The class of each etalon, if more than a class's nearest one has a say."""
        wanted = (self.file.neighbours or 1) > 1 or self.file.linkage == "average"
        if not wanted or self.rule != "nearest":
            return np.zeros(0, int)
        sizes = [len(each.body.etalons) for each in self.file.classes]
        return np.repeat(np.arange(len(sizes)), sizes)

    @property
    def n_voters(self) -> int:
        return len(self._voters)

    @cached_property
    def fills_in(self) -> bool:
        """Whether exact matching lets a symbol outside the alphabet stand for those within it."""
        if self.rule != "exact" or not is_only_for_outsiders(self.file.noise, self.file.alphabet):
            return False
        return all(x.type.number > 1 and not x.body.beyond for x in self.scorer.classes)

    def _filled_in(
        self, made: decisions.Decisions, packed: Packed, n_jobs: int | None
    ) -> decisions.Decisions:
        """Give each rejected string with unknown symbols to the only class that it may be of."""
        if not self.fills_in:
            return made
        batch = cast(Batch, packed)
        rows = np.flatnonzero(made.status == decisions.REJECTED)
        if len(rows):
            rows = rows[holding_unnamed(batch, self.file.alphabet)[rows]]
        if len(rows):
            scores = self.scorer.log_probabilities(batch.take(rows), n_jobs)
            possible = np.isfinite(scores)
            sure = (possible.sum(axis=1) == 1) & ~np.isnan(scores).any(axis=1)
            made.winner[rows[sure]] = possible[sure].argmax(axis=1)
            made.status[rows[sure]] = decisions.OK
            made.score[rows[sure]] = 1
        return made

    def decide(self, batch: Packed, n_jobs: int | None) -> decisions.Decisions:
        """The decisions alone, for which a class that cannot win need not be scored in full."""
        if self.rule == "exact":
            return self._filled_in(self.scorer.first_accepting(batch, n_jobs), batch, n_jobs)
        if self.n_voters:
            limit = float(self.limits.max()) if self.file.neighbours else np.inf
            return self._by_etalons(self.scorer.etalon_distances(batch, limit, n_jobs))
        if self.rule == "nearest" and not self._by_surprise:
            return self.scorer.nearest(batch, n_jobs, self.limits)
        return self.score(batch, n_jobs).made

    def score(self, batch: Packed, n_jobs: int | None) -> Scored:
        """The decisions of `decide`, from scores that no limit cuts short."""
        if self.rule == "bayes":
            scores = self.scorer.log_probabilities(batch, n_jobs)
            least = float(self.file.min_posterior or 0)
            return Scored(decisions.bayes(scores, self.priors, self.loss, least), scores)
        if self.rule == "fuzzy":
            scores = self.scorer.grades(batch, n_jobs)
            return Scored(decisions.fuzzy(scores), scores)
        if self.rule == "exact":
            try:
                scores = self.scorer.accepts(batch, n_jobs)
            except LimitError:
                scores = np.full((len(batch), len(self.file.classes)), np.nan)
            made = self._filled_in(decisions.exact(scores), batch, n_jobs)
        elif self.n_voters:
            distances = self.scorer.etalon_distances(batch, np.inf, n_jobs)
            scores = neighbours.class_minima(distances, self._voters, len(self.limits))
            made = self._by_etalons(distances)
        else:
            scores = self.scorer.distances(batch, n_jobs)
            made = self._nearest(scores)
        if np.isnan(scores).any():  # A budget ran out, but the decisions alone may need less.
            made = self.decide(batch, n_jobs)
        return Scored(made, scores)

    def _by_etalons(self, distances: Floats) -> decisions.Decisions:
        return neighbours.by_etalons(distances, self._voters, self.limits, self.file.neighbours)

    def require_engines(self) -> None:
        """Raises the plan's refusal if some class cannot be scored as the rule needs."""
        self.scorer.groups(_TASKS[self.rule])
