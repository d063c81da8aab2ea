"""Everything that the parsers can say about one context-free class."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.batch import Batch
from structpr.core.costs import Costs
from structpr.core.limits import Budget
from structpr.core.semirings import MAX_MIN, MIN_PLUS
from structpr.core.symbols import SymbolSet
from structpr.grammar.plain import PlainGrammar
from structpr.grammar.rules import Grammar
from structpr.grammar.trees import Derivation, Tree
from structpr.parsing.alignment import Edit
from structpr.parsing.channels import exact_channel, probability_channel
from structpr.parsing.context_free import Parser, too_long
from structpr.parsing.counting import Counter
from structpr.parsing.ranking import Ranking
from structpr.parsing.repairing import Repairer
from structpr.parsing.unfolding import Unfolder

# Added to each production's -ln p, so that no cycle is free, whatever the rounding.
_SIZE_COST = 2.0**-44
# In steps of the limit `search`: what ranking may spend on each symbol of a string besides, and the
# price of a parser for one more grade, to begin with and for each production.
_FREE_A_SYMBOL = 50
_GRADE, _GRADE_A_PRODUCTION = 200, 4


class DeadEnd(NamedTuple):
    """The first position at which a string cannot go on to become one of the language."""

    position: int  # the string's length if it is a valid beginning that stops too soon
    expected: SymbolSet
    may_end: bool  # whether the string could have ended there


class ContextFree:
    """Scores are NaN for a string that would pass the limit `chart`."""

    def __init__(self, grammar: Grammar, costs: Costs, noise: Costs | None) -> None:
        self.grammar, self.costs, self.noise = grammar, costs, noise
        self._rankers: dict[float, tuple[Parser, Unfolder]] = {}

    @cached_property
    def plain(self) -> PlainGrammar:
        """With the grammar's own kind of weights."""
        return PlainGrammar.of(self.grammar, self.grammar.weighting)

    @cached_property
    def _recogniser(self) -> Parser:
        channel = exact_channel(self.plain.labels, self.plain.alphabet, MIN_PLUS)
        return Parser(self.plain.reweighed(lambda _: 0.0), channel)

    def accepts(self, batch: Batch, n_jobs: int | None) -> Floats:
        weights = self._recogniser.weights(batch, n_jobs, np.uint8)
        return np.where(np.isnan(weights), np.nan, weights == 0)

    @cached_property
    def _repairer(self) -> Repairer:
        return Repairer(self.plain, self.costs)

    def distances(self, batch: Batch, limit: float, n_jobs: int | None) -> Floats:
        return self._repairer.distances(batch, limit, n_jobs)

    def alignment(self, batch: Batch, distance: float) -> list[Edit]:
        return self._repairer.alignment(batch, distance)

    @cached_property
    def stochastic(self) -> PlainGrammar:
        own = self.grammar.weighting == "stochastic"
        return self.plain if own else PlainGrammar.of(self.grammar, "stochastic")

    @cached_property
    def _summer(self) -> Parser:
        plain = self.stochastic
        return Parser(plain, probability_channel(plain.labels, plain.alphabet, self.noise))

    def log_probabilities(self, batch: Batch, n_jobs: int | None) -> Floats:
        return self._summer.log_probabilities(batch, n_jobs)

    @cached_property
    def _grader(self) -> Parser:
        return Parser(self.plain, exact_channel(self.plain.labels, self.plain.alphabet, MAX_MIN))

    def memberships(self, batch: Batch, n_jobs: int | None) -> Floats:
        fuzzy = self.grammar.weighting == "fuzzy"
        return self._grader.weights(batch, n_jobs) if fuzzy else self.accepts(batch, n_jobs)

    @cached_property
    def counter(self) -> Counter:
        return Counter(self.plain)

    def ranker(self, grade: float = 0) -> tuple[Parser, Unfolder]:
        """The parser of the likeliest derivations, or else of the smallest of at least a grade."""
        if grade not in self._rankers:
            plain, stochastic = self.plain, self.grammar.weighting == "stochastic"
            if stochastic:
                weighted = plain.reweighed(lambda weight: max(0, -math.log(weight)) + _SIZE_COST)
            else:
                usable = (each for each in plain.productions if each.weight >= grade)
                weighted = plain.having(
                    p._replace(weight=1 if p.rule else 2**-10) for p in usable
                ).trimmed()
            sizes = [math.log(max(1, label.size)) if stochastic else 0.0 for label in plain.labels]
            parser = Parser(weighted, exact_channel(plain.labels, plain.alphabet, MIN_PLUS, sizes))
            self._rankers[grade] = parser, Unfolder(parser.proper, trees=True)
        return self._rankers[grade]

    def derivations(self, batch: Batch, count: int) -> list[Derivation]:
        """The best derivations of one string, no two of which have the same tree."""
        budget = Budget("search", "ranking the parses", free=_FREE_A_SYMBOL * len(batch.codes))
        if count > 1 and not self.counter.is_ambiguous(batch):
            count = 1
        found: list[Derivation] = []
        better: set[Tree] = set()  # the trees of higher grades
        for grade in self._grades(batch, budget):
            better.update(each.tree for each in found[len(better) :] if each.tree)
            for weight, tree in self._ranked(batch, grade, budget if count > 1 else None):
                if not better or tree not in better:
                    score = {"stochastic": -weight, "fuzzy": grade}.get(self.grammar.weighting)
                    found.append(Derivation(self.grammar.alphabet, score, tree))
                    if len(found) == count:
                        return found
        return found

    def _grades(self, batch: Batch, budget: Budget) -> Iterator[float]:
        """The grades that a derivation of one string may have, from the highest. 0 if not fuzzy."""
        if self.grammar.weighting != "fuzzy":
            yield 0
            return
        (best,) = self.memberships(batch, 1)
        if math.isnan(best):
            raise too_long()
        productions = self.plain.productions
        for grade in sorted({p.weight for p in productions if p.weight <= best}, reverse=True):
            yield grade
            budget.spend(_GRADE + len(productions) * _GRADE_A_PRODUCTION)

    def _ranked(
        self, batch: Batch, grade: float, budget: Budget | None
    ) -> Iterator[tuple[float, Tree]]:
        """The trees of at least a grade with their weights; without a budget, only the best."""
        parser, unfolder = self.ranker(grade)
        if budget is not None:
            yield from Ranking(parser, batch, budget).trees()
            return
        weight, steps = parser.best_steps(batch)
        if weight < np.inf:
            yield weight, unfolder.unfold(steps, batch.symbols(0))[0]

    def dead_end(self, batch: Batch) -> DeadEnd | None:
        """None if the one string is in the language."""
        from structpr.kernels.lanes import Ring

        parser, ring = self._recogniser, Ring.of("min_plus", np.float64, scalar=True)
        weight, position = parser.empty, 0
        if len(batch.codes):
            (weight,), (position,), _ = parser.sparse.parse(ring, batch, np.arange(1))
        if position < 0:
            raise too_long()
        if weight == 0:
            return None
        labels, ends = parser.sparse.expected(ring, batch, int(position))
        expected = SymbolSet.union(self.plain.labels[label] for label in labels)
        return DeadEnd(int(position), expected, ends if position else parser.empty == 0)
