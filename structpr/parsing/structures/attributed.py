"""Scores of attributed strings against all classes, each by the simplest engine that is exact."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from structpr.core import decisions
from structpr.core.arrays import Floats
from structpr.core.symbols import SymbolSet
from structpr.grammar.definitions import Specification
from structpr.grammar.expressions import Terminal, leaves
from structpr.grammar.formulas import variables
from structpr.grammar.marks import guard_of, has_conditions, label_of
from structpr.parsing.compiled import Compiled
from structpr.parsing.scoring import Scorer
from structpr.parsing.structures.attribute_parser import AttributeParser, Parse
from structpr.parsing.structures.guarded import GuardedClass, GuardedScorer
from structpr.parsing.structures.measured import Measured
from structpr.parsing.structures.scorers import StructureScorer, refusal


class AttributedClass:
    """One class: which attributes it reads, and what it takes to honour them."""

    def __init__(self, skeleton: Compiled, file: Specification, is_plain: bool) -> None:
        self.skeleton = skeleton
        self.needs = [] if is_plain else list(self._needs())
        self.conditional = not is_plain and has_conditions(skeleton.grammar)
        guarded = None if is_plain else GuardedClass(skeleton, file.attribute_costs or {})
        has_guards = guarded and any(each.guard is not None for each in guarded.terminals)
        self.guarded = guarded if has_guards else None

    def _needs(self) -> Iterator[tuple[str, SymbolSet]]:
        for rule in self.skeleton.grammar.rules:
            read = [each for _, formula in rule.action for each in variables(formula)]
            for leaf in (each for each in leaves(rule.right) if isinstance(each, Terminal)):
                own = (each for each in read if each.name and each.label == label_of(leaf) != "")
                yield from ((x.name, leaf.symbols) for x in (*own, *variables(guard_of(leaf))))

    @cached_property
    def parser(self) -> AttributeParser:
        return AttributeParser(self.skeleton.grammar)

    def grades(self, measured: Measured) -> Floats:
        """For strings whose guards hold, what the conditions leave: 1 or the grade, 0, or NaN."""
        fuzzy = self.skeleton.weighting == "fuzzy"
        return np.array(
            [
                (-each.cost if fuzzy else 1) if isinstance(each, Parse) else each and np.nan
                for each in self.parser.parses(measured)
            ],
            float,
        )


class AttributedScorer(StructureScorer):
    def __init__(self, classes: Sequence[AttributedClass], file: Specification) -> None:
        super().__init__([each.skeleton for each in classes])
        self.parts, self.names = classes, file.attributes
        needs: dict[str, dict[SymbolSet, None]] = {}
        for name, symbols in (need for each in classes for need in each.needs):
            needs.setdefault(name, {})[symbols] = None
        self.needs = {name: SymbolSet.union(sets) for name, sets in needs.items()}
        self.plain = [index for index, each in enumerate(classes) if not each.guarded]
        self.guarded = {index: each.guarded for index, each in enumerate(classes) if each.guarded}
        self.conditional = [index for index, each in enumerate(classes) if each.conditional]

    def pack(self, given: Sequence[Any]) -> Measured:
        measured = Measured.pack(given, self.alphabet.words, self.names)
        for name, symbols in self.needs.items():
            measured.require(name, symbols, self.alphabet)
        return measured

    @cached_property
    def _plain(self) -> Scorer:
        return Scorer([self.classes[index] for index in self.plain])

    @cached_property
    def _guarded(self) -> GuardedScorer:
        return GuardedScorer(list(self.guarded.values()))

    @cached_property
    def _unpriced(self) -> tuple[list[int], GuardedScorer | None]:
        chosen = {index: each for index, each in self.guarded.items() if not each.boxes}
        return list(chosen), GuardedScorer(list(chosen.values())) if chosen else None

    def _scores(
        self, method: Callable[..., Floats], measured: Measured, n_jobs: int | None, first: bool
    ) -> Floats:
        """With `first`, a string is not parsed for a class that comes after one that accepts it."""
        scores = np.empty((len(measured), len(self.parts)))
        if self.plain:
            scores[:, self.plain] = method(self._plain, measured.batch, n_jobs)
        if self.guarded:
            scores[:, list(self.guarded)] = method(*self._guarded.lower(measured), n_jobs)
        for index in self.conditional:
            settled = scores[:, : index * first].any(axis=1)
            rows = np.flatnonzero((scores[:, index] != 0) & ~settled)
            grades = self.parts[index].grades(measured.take(rows))
            scores[rows, index] = grades if method is Scorer.memberships else np.ceil(grades)
        return scores

    def exact(self, batch: Any, n_jobs: int | None) -> decisions.Decisions:
        if not self.plain and not self.conditional:
            return Scorer.exact(*self._guarded.lower(batch), n_jobs)
        return decisions.exact(self._scores(Scorer.accepts, batch, n_jobs, True))

    def accepts(self, batch: Any, n_jobs: int | None) -> Floats:
        return self._scores(Scorer.accepts, batch, n_jobs, False)

    def memberships(self, batch: Any, n_jobs: int | None) -> Floats:
        return self._scores(Scorer.memberships, batch, n_jobs, False)

    def distances(self, batch: Any, n_jobs: int | None, limits: Floats | None = None) -> Floats:
        for index in self.conditional:
            why = "a missing symbol has no attributes to test; guards on terminals do allow one"
            raise refusal(self.classes[index], "has conditions, so it has no distance", why)
        limits = np.full(len(self.parts), np.inf) if limits is None else limits
        scores, (indices, unpriced) = np.empty((len(batch), len(self.parts))), self._unpriced
        if self.plain:
            scores[:, self.plain] = self._plain.distances(batch.batch, n_jobs, limits[self.plain])
        if unpriced:
            scores[:, indices] = unpriced.distances(batch, n_jobs, limits[indices])
        for index, each in self.guarded.items():
            if each.boxes:
                scores[:, index] = each.priced_distances(batch)
        return scores

    def log_probabilities(self, batch: Any, n_jobs: int | None) -> Floats:
        for index in (*self.guarded, *self.conditional):
            why = "attributes have no distribution; give them to a classifier of feature vectors"
            raise refusal(self.classes[index], "tests attributes, so it has no probabilities", why)
        return self._plain.log_probabilities(batch.batch, n_jobs)
