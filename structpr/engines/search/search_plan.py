"""Which classes of a search share a pass over the text, and which are searched for alone."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from structpr.core.batch import Batch
from structpr.core.edits import Edit
from structpr.core.errors import InputError
from structpr.core.symbols import quote
from structpr.engines.search.finder import ClassFinder, Finder, matcher_of
from structpr.engines.search.matcher import Matcher
from structpr.engines.search.motif_finder import motif_finders
from structpr.engines.search.odds_finder import Scored, odds_finders
from structpr.engines.search.p_values import Significance
from structpr.engines.search.regular import RegularSearch
from structpr.engines.search.sought import Sought
from structpr.engines.search.trellises import Unrolled, Unroller

# A matrix has p-values up to these sizes, even if it is too large for the joint pass.
_WIDEST = 1000
_MOST_ARCS = 100_000


class SearchPlan:
    def __init__(self, sought: Sequence[Sought], strands: Sequence[bool], every: bool) -> None:
        self.sought = list(sought)
        self.significance: dict[int, Significance] = {}  # by class, if p-values are asked for
        self._matchers: dict[int, Matcher] = {}
        setup = sought[0].compiled.setup
        indexed = list(motif_finders(sought, strands, every))
        joint = [*odds_finders(self._without_loops(), setup, strands, every), *indexed]
        self._long_lists = {
            index: finder
            for finder in indexed
            for index, n_rows in Counter(finder.owners.tolist()).items()
            if n_rows > setup.thresholds.most_traced_rows
        }
        served = {index for finder in joint for index in finder.classes}
        self.alone = [index for index in range(len(sought)) if index not in served]
        self.finders: list[Finder] = [*joint]
        for index in self.alone:
            each = self.sought[index]
            matcher = self.matcher(index)
            self.finders += (ClassFinder(index, each, matcher, minus, every) for minus in strands)

    def matcher(self, index: int) -> Matcher:
        """That of a class. One that shares a pass needs it only to align its hits."""
        if index not in self._matchers:
            self._matchers[index] = matcher_of(self.sought[index])
        return self._matchers[index]

    def alignment(self, index: int, match: Batch, cost: float, held: int) -> list[Edit]:
        """That of a hit. In a long list, only the entry that it is nearest to is laid out."""
        if finder := self._long_lists.get(index):
            one = replace(self.sought[index], row=finder.best_row(index, match))
            return RegularSearch(one).alignment(match, cost, held)
        return self.matcher(index).alignment(match, cost, held)

    def _without_loops(self) -> dict[int, Scored]:
        """The stochastic classes that can be unrolled. Each matrix gets its least score here."""
        unroll = Unroller()
        classes = {}
        for index, each in enumerate(self.sought):
            if each.compiled.weighting != "stochastic":
                continue
            thresholds = each.compiled.setup.thresholds
            unrolled = unroll(each, thresholds.most_trellis_arcs, thresholds.most_product_window)
            if each.p_value is not None:
                matrix = unrolled or unroll(replace(each, window=None), _MOST_ARCS, _WIDEST)
                self._set_least_score(index, matrix, each.p_value)
            if unrolled:
                classes[index] = Scored(unrolled, self.sought[index].min_score)
        return classes

    def _set_least_score(self, index: int, unrolled: Unrolled | None, p_value: float) -> None:
        sought = self.sought[index]
        if unrolled is None or not unrolled.is_matrix:
            raise InputError(
                f"--p-value (`p_value`) does not apply: the class {quote(sought.compiled.name)} "
                "is no matrix, which has one length and a distribution of its own at each place; "
                "give --min-score instead"
            )
        made = Significance(unrolled.scores, unrolled.background.chances, p_value)
        self.significance[index] = made
        self.sought[index] = replace(sought, min_score=max(sought.min_score, made.least_score))

    @property
    def hopeless(self) -> list[int]:
        """The matrices of which even the best string is likelier than the p-value allows."""
        return [n for n, each in self.significance.items() if each.least_score == math.inf]
