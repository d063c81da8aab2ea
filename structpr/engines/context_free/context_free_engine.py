"""The engine for one class of type 2 or 3, which has all that the parsers can say about it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.batch import Batch
from structpr.core.edits import Edit
from structpr.core.limits import Budget
from structpr.core.semirings import MAX_MIN, MIN_PLUS, Semiring
from structpr.core.symbols import SymbolSet
from structpr.engines.channel import exact_channel
from structpr.engines.compiled import Compiled
from structpr.engines.context_free.error_correction import Repairer
from structpr.engines.context_free.k_best import Ranking
from structpr.engines.context_free.modal_network import Factors
from structpr.engines.context_free.parse_counts import Counter
from structpr.engines.context_free.parser import Parser, too_long, with_warning
from structpr.engines.context_free.table_parser import TableSeeker
from structpr.engines.context_free.tree_building import Unfolder
from structpr.engines.engine import DeadEnd, Task
from structpr.engines.probabilities import probability_channel
from structpr.engines.string_engine import StringEngine
from structpr.grammar.plain import PlainGrammar
from structpr.grammar.trees import Derivation, Tree

if TYPE_CHECKING:
    from structpr.engines.search.matcher import Matcher
    from structpr.engines.search.sought import Sought

# Added to each production's -ln p, so that no cycle is free, whatever the rounding.
_SIZE_COST = 2.0**-44
# In steps of the limit `search`: what ranking may spend on each symbol of a string besides, and the
# price of a parser for one more grade, to begin with and for each production.
_FREE_A_SYMBOL = 50
_GRADE = 200
_GRADE_A_PRODUCTION = 4


class ContextFreeEngine(StringEngine):
    """Scores are NaN for a string that would pass the limit `chart`."""

    tasks = frozenset(Task) - {Task.CLOSEST, Task.ETALON_DISTANCE, Task.FIELDS, Task.NEAREST}

    def __init__(self, classes: Sequence[Compiled]) -> None:
        super().__init__(classes)
        (self.compiled,) = classes
        self.weighting = self.compiled.weighting
        self.factors: Factors | None = None  # if its rules are a product with the edit model
        self._rankers: dict[float, tuple[Parser, Unfolder]] = {}

    @classmethod
    def serves(cls, compiled: Compiled, task: Task) -> bool:
        return task in cls.tasks and compiled.type.number >= 2

    @property
    def plain(self) -> PlainGrammar:
        """With the grammar's own kind of weights."""
        return self.compiled.plain(self.weighting)

    def _exact_parser(
        self, plain: PlainGrammar, semiring: Semiring, weights: list[float] | None = None
    ) -> Parser:
        channel = exact_channel(plain.positions, self.setup.reading, semiring, weights)
        return Parser(plain, channel, self.setup.thresholds)

    @cached_property
    def _recogniser(self) -> Parser:
        return self._exact_parser(self.plain.reweighed(lambda _: 0.0), MIN_PLUS)

    @cached_property
    def _tables(self) -> TableSeeker:
        return TableSeeker(self.plain, self.setup)

    def accepts(self, batch: Batch, n_jobs: int | None) -> Floats:
        if table := self._tables.parser_for(batch):
            return with_warning(table.accepts(batch))[None]
        weights = self._recogniser.weights(batch, n_jobs, np.uint8)
        return np.where(np.isnan(weights), np.nan, weights == 0)[None]

    @cached_property
    def _repairer(self) -> Repairer:
        return Repairer(self.plain, self.setup, self.factors)

    def distances(self, batch: Batch, limit: float, n_jobs: int | None) -> Floats:
        return self.distances_beside(self.compiled, batch, limit, n_jobs)

    def distances_beside(
        self, written: Compiled, batch: Batch, limit: float, n_jobs: int | None
    ) -> Floats:
        """The members of a class with the same strings are first sorted out, where that pays."""
        recogniser = written.engine(ContextFreeEngine)
        is_member = np.zeros(len(batch), bool)
        if table := recogniser._tables.parser_for(batch):
            is_member = table.accepts(batch) == 1
        elif len(dear := self._repairer.dear_strings(batch)):
            is_member[recogniser._recogniser.plain_members(batch, dear)] = True
        distances = np.zeros((1, len(batch)))
        damaged = np.flatnonzero(~is_member)
        if len(damaged):
            rest = batch if len(damaged) == len(batch) else batch.take(damaged)
            distances[0, damaged] = self._repairer.distances(rest, limit, n_jobs)
        return distances

    def repair(self, one: Batch, distance: float) -> list[Edit]:
        return self._repairer.alignment(one, distance)

    @cached_property
    def _summer(self) -> Parser:
        plain = self.compiled.plain("stochastic")
        channel = probability_channel(plain.labels, plain.alphabet, self.setup.noise)
        return Parser(plain, channel, self.setup.thresholds)

    def log_probabilities(self, batch: Batch, n_jobs: int | None) -> Floats:
        return self._summer.log_probabilities(batch, n_jobs)[None]

    @cached_property
    def _grader(self) -> Parser:
        return self._exact_parser(self.plain, MAX_MIN)

    def grades(self, batch: Batch, n_jobs: int | None) -> Floats:
        if self.weighting != "fuzzy":
            return self.accepts(batch, n_jobs)
        return self._grader.weights(batch, n_jobs)[None]

    @cached_property
    def _counter(self) -> Counter:
        return Counter(self.plain, self.setup)

    def counts(self, batch: Batch) -> list[int | float]:
        return self._counter.counts(batch, 1)

    def matcher(self, sought: Sought) -> Matcher:
        from structpr.engines.search.windowed import DistanceSearch, OddsSearch

        kind = OddsSearch if self.weighting == "stochastic" else DistanceSearch
        return kind(sought, self.plain)

    def _ranker(self, grade: float = 0) -> tuple[Parser, Unfolder]:
        """The parser of the likeliest derivations, or else of the smallest of at least a grade."""
        if grade not in self._rankers:
            plain = self.plain
            stochastic = self.weighting == "stochastic"
            if stochastic:
                weighted = plain.reweighed(lambda weight: max(0, -math.log(weight)) + _SIZE_COST)
            else:
                usable = (each for each in plain.productions if each.weight >= grade)
                weighted = plain.having(
                    p._replace(weight=1 if p.rule else 2**-10) for p in usable
                ).trimmed()
            sizes = [math.log(max(1, label.size)) if stochastic else 0.0 for label in plain.labels]
            parser = self._exact_parser(weighted, MIN_PLUS, sizes)
            self._rankers[grade] = parser, Unfolder(parser.proper, trees=True)
        return self._rankers[grade]

    def derivations(self, batch: Batch, count: int) -> list[Derivation]:
        """The best derivations of one string, no two of which have the same tree."""
        budget = Budget("search", "ranking the parses", free=_FREE_A_SYMBOL * len(batch.codes))
        if count > 1 and not self._counter.is_ambiguous(batch):
            count = 1
        found: list[Derivation] = []
        better: set[Tree] = set()  # the trees of higher grades
        for grade in self._grades(batch, budget):
            better.update(each.tree for each in found[len(better) :] if each.tree)
            for weight, tree in self._ranked(batch, grade, budget if count > 1 else None):
                if not better or tree not in better:
                    score = {"stochastic": -weight, "fuzzy": grade}.get(self.weighting)
                    found.append(Derivation(self.compiled.alphabet, score, tree))
                    if len(found) == count:
                        return found
        return found

    def _grades(self, batch: Batch, budget: Budget) -> Iterator[float]:
        """The grades that a derivation of one string may have, from the highest. 0 if not fuzzy."""
        if self.weighting != "fuzzy":
            yield 0
            return
        best = self.grades(batch, 1)[0, 0]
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
        parser, unfolder = self._ranker(grade)
        if budget is not None:
            yield from Ranking(parser, batch, budget).trees()
            return
        weight, steps = parser.best_steps(batch)
        if weight < np.inf:
            yield weight, unfolder.unfold(steps, batch.symbols(0))[0]

    def dead_end(self, batch: Batch) -> DeadEnd | None:
        """None if the one string is in the language."""
        from structpr.kernels.lanes import Ring

        parser = self._recogniser
        ring = Ring.of("min_plus", np.float64, scalar=True)
        weight = parser.empty
        position = 0
        if len(batch.codes):
            (weight,), (position,), _ = parser.sparse.parse(ring, batch, np.arange(1))
        if position < 0:
            raise too_long()
        if weight == 0:
            return None
        labels, ends = parser.sparse.expected(ring, batch, int(position))
        expected = SymbolSet.union(self.plain.labels[label] for label in labels)
        return DeadEnd(int(position), expected, ends if position else parser.empty == 0)
