"""Which decision rule a file means, and with what parameters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from structpr.core import decisions
from structpr.core.arrays import Floats
from structpr.core.batch import Batch
from structpr.core.diagnostics import Diagnostic, Span
from structpr.core.errors import GrammarError
from structpr.grammar.definitions import DecisionRule, Specification
from structpr.grammar.weights import share
from structpr.model.voting import Voters
from structpr.parsing.compiled import Compiled
from structpr.parsing.scoring import Scorer
from structpr.parsing.uncertain import holding_unnamed, is_only_for_outsiders


@dataclass(frozen=True)
class Hint:
    """Something in a file that only one rule has a use for."""

    rule: DecisionRule
    what: str
    span: Span | None


class Decider:
    """`decide` and `max_distance`, where given, replace the file's and its classes' own."""

    def __init__(
        self,
        specification: Specification,
        classes: Sequence[Compiled],
        decide: DecisionRule | None = None,
        max_distance: float | None = None,
    ) -> None:
        self.specification, self.classes = specification, classes
        self.chosen, self.max_distance = decide or specification.decide, max_distance

    @cached_property
    def hints(self) -> list[Hint]:
        """The first of each sort."""
        return list({hint.what: hint for hint in reversed(list(self._hints()))}.values())[::-1]

    def _hints(self) -> Iterator[Hint]:
        file = self.specification
        settings: dict[str, DecisionRule] = {"costs": "nearest", "max-distance": "nearest"}
        settings |= {"neighbours": "nearest", "linkage": "nearest"}
        settings |= dict.fromkeys(("attribute-costs", "edge-costs", "matching"), "nearest")
        settings |= {"noise": "bayes", "prior": "bayes", "loss": "bayes", "min-posterior": "bayes"}
        for keyword, rule in settings.items():
            owners = [(file, file.spans.get(keyword)), *((own, own.span) for own in file.classes)]
            for owner, span in owners:
                if getattr(owner, keyword.replace("-", "_"), None) is not None:
                    yield Hint(rule, f"`{keyword}`", span)
        if self.max_distance is not None:
            yield Hint("nearest", "the maximum distance", None)
        for each in self.classes:
            if each.weighting == "stochastic":
                yield Hint("bayes", "probabilities", each.definition.span)
            elif each.weighting == "fuzzy":
                yield Hint("fuzzy", "fuzzy grades", each.definition.span)

    @cached_property
    def rule(self) -> DecisionRule:
        """Raises `GrammarError` if the file's hints conflict."""
        if self.chosen:
            return self.chosen
        hints = list(self.hints)
        if all(each.definition.form == "etalons" for each in self.classes):
            hints.append(Hint("nearest", "a file of only etalons", None))
        firsts = list({hint.rule: hint for hint in reversed(hints)}.values())[::-1]
        if len(firsts) < 2:
            return firsts[0].rule if firsts else "exact"
        message = "the decision rule is unclear: " + ", but ".join(
            f"{h.what} suggests `{h.rule}`" for h in firsts
        )
        mend = "add " + " or ".join(f"`decide {hint.rule}`" for hint in firsts)
        raise GrammarError([Diagnostic("decide", message, firsts[1].span or firsts[0].span, mend)])

    def ignored(self) -> list[Diagnostic]:
        """A warning for each setting that the rule has no use for."""
        return [
            Diagnostic(
                "ignored",
                f"`decide {self.rule}` ignores {hint.what}",
                hint.span,
                severity="warning",
            )
            for hint in self.hints
            if hint.rule != self.rule and not (self._fills_in and hint.what == "`noise`")
        ]

    @cached_property
    def limits(self) -> Floats:
        """The maximum distance of each class."""
        file = self.specification
        options = (
            (self.max_distance, own.max_distance, file.max_distance, np.inf) for own in file.classes
        )
        return np.array([next(x for x in each if x is not None) for each in options], float)

    @cached_property
    def priors(self) -> Floats:
        return np.array(share([each.prior for each in self.specification.classes]))

    @cached_property
    def loss(self) -> Floats | None:
        if not self.specification.loss:
            return None
        number = {each.name: index for index, each in enumerate(self.specification.classes)}
        loss = 1 - np.eye(len(number))
        for (truth, decided), value in self.specification.loss.items():
            loss[number[truth], number[decided]] = value
        return loss

    @cached_property
    def _voters(self) -> Voters | None:
        file = self.specification
        wanted = (file.neighbours or 1) > 1 or file.linkage == "average"
        return Voters(file, self.classes, self.limits) if wanted else None

    @cached_property
    def _fills_in(self) -> bool:
        """Whether exact matching lets a symbol outside the alphabet stand for those within it."""
        file = self.specification
        plain = self.rule == "exact" and file.is_plain
        return plain and is_only_for_outsiders(file.noise, file.alphabet)

    def _filled_in(
        self, made: decisions.Decisions, scorer: Scorer, batch: Batch, n_jobs: int | None
    ) -> decisions.Decisions:
        """Give each rejected string with unknown symbols to the only class that it may be of."""
        rows = np.flatnonzero(made.status == decisions.REJECTED)
        if len(rows):
            rows = rows[holding_unnamed(batch.take(rows), self.specification.alphabet)]
        if len(rows):
            scores = scorer.log_probabilities(batch.take(rows), n_jobs)
            possible = np.isfinite(scores)
            sure = (possible.sum(axis=1) == 1) & ~np.isnan(scores).any(axis=1)
            made.winner[rows[sure]] = possible[sure].argmax(axis=1)
            made.status[rows[sure]] = decisions.OK
            made.score[rows[sure]] = 1
        return made

    def decide(self, scorer: Scorer, batch: Batch, n_jobs: int | None) -> decisions.Decisions:
        if self.rule == "exact":
            made = scorer.exact(batch, n_jobs)
            return self._filled_in(made, scorer, batch, n_jobs) if self._fills_in else made
        if self.rule == "nearest" and self._voters:
            return self._voters.decide(batch, n_jobs)
        if self.rule == "nearest":
            return decisions.nearest(scorer.distances(batch, n_jobs, self.limits), self.limits)
        if self.rule == "fuzzy":
            return decisions.fuzzy(scorer.memberships(batch, n_jobs))
        least = float(self.specification.min_posterior or 0)
        return decisions.bayes(
            scorer.log_probabilities(batch, n_jobs), self.priors, self.loss, least
        )
