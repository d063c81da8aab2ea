"""Classes as lists of etalons, and the edit costs that suit them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np

from structpr.bodies.etalons import Etalons
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.classes.encoding import Setting
from structpr.core import neighbours
from structpr.core.arrays import Array, Floats
from structpr.core.batch import as_list
from structpr.core.costs import Costs, Entry, exact_number
from structpr.core.errors import InputError
from structpr.core.limits import check_limit
from structpr.core.symbols import SymbolSet
from structpr.engines.etalons.edit_distance import EtalonDistances
from structpr.engines.reading import Reading
from structpr.engines.setup import Setup
from structpr.learn.base import Learner
from structpr.learn.edit_counts import LongEdits, Odds, aligned_columns
from structpr.learn.sample import AlphabetLike, Sample
from structpr.model.estimators import StructuralEstimator

# Larger sets are represented by this many strings, evenly spaced, where all pairs are wanted.
_MOST_COMPARED = 2000
_PARTNERS = 3


def _spaced(rows: Array, most: int = _MOST_COMPARED) -> Array:
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]


def _distances(
    sample: Sample, ideals: Array, observed: Array, costs: Costs, n_jobs: int | None
) -> Iterator[tuple[Array, Floats]]:
    """Chunks of the observed strings, each with its distances of shape (chunk, ideals)."""
    etalons = sample.batch.take(ideals).canonical(sample.alphabet)
    scorer = EtalonDistances.to_each(etalons, Setup(costs, Reading(sample.alphabet)))
    for part in np.array_split(observed, 1 + len(ideals) * len(observed) // 2**24):
        yield part, scorer.distances(sample.batch.take(part), np.inf, n_jobs).T


@dataclass(eq=False, repr=False)
class EditCosts(StructuralEstimator):
    """Edit costs under which strings lie close to their nearest neighbours of the same class.

    Pairs are aligned, their edits counted, and each cost set by how much rarer the edit is than
    leaving its symbols alone; this is repeated `iterations` times. `costs_` are in tenths, scaled
    so that the mean edit costs about 1. With `long_edits` it also prices swaps, substitutions of
    several symbols and `gap`, each only if it is much more frequent than short edits would make it.
    """

    iterations: int = 3
    alphabet: AlphabetLike = None
    n_jobs: int | None = None
    long_edits: bool = False

    def fit(self, X: Any, y: Any) -> Self:
        """Learn symmetric costs from labelled strings."""
        return self._fit(Sample.of(X, y, self.alphabet))

    def fit_pairs(self, ideals: Any, observed: Any) -> Self:
        """Learn from each ideal string and how it was observed. These costs have a direction."""
        ideals, observed = as_list(ideals), as_list(observed)
        if len(ideals) != len(observed):
            raise InputError(f"there are {len(ideals)} ideal strings, but {len(observed)} observed")
        sample = Sample.of(ideals + observed, [0] * 2 * len(ideals), self.alphabet)
        return self._estimate(sample, np.arange(len(sample)).reshape(2, -1).T, False)

    def _fit(self, sample: Sample) -> Self:
        pairs = [np.zeros((0, 2), int)]
        for members in sample.members:
            rows = _spaced(members, max(2, _MOST_COMPARED // len(sample.members)))
            count = min(_PARTNERS, len(rows) - 1)
            for part, found in _distances(sample, rows, rows, Costs(), self.n_jobs):
                found = np.where(part[:, None] == rows, np.inf, found)
                nearest = np.argsort(found, axis=1, kind="stable")[:, :count]
                pairs.append(np.column_stack([rows[nearest].ravel(), part.repeat(count)]))
        return self._estimate(sample, np.concatenate(pairs), True)

    def _estimate(self, sample: Sample, pairs: Array, symmetric: bool) -> Self:
        vocabulary = sample.batch.vocabulary
        size = len(vocabulary)
        check_limit("expansion", (size + 1) ** 2, "the table of learnt costs")
        costs = 1 - np.eye(size + 1)
        for _ in range(Setting(int, 1).checked("iterations", self.iterations)):
            columns = aligned_columns(sample.batch, pairs, costs)
            if symmetric:
                columns = np.vstack([columns, columns[:, ::-1]])
            odds = Odds(columns, size, 0.5 if symmetric else 1)
            costs = odds.in_tenths(odds.costs)
        long: list[Entry] = []
        if self.long_edits:
            found = LongEdits(columns, odds, vocabulary)
            costs, long = found.short_costs, found.entries
        self.costs_ = Costs.of([*_entries(costs, vocabulary), *long])
        return self


def _entries(costs: Floats, vocabulary: Sequence[str]) -> Iterator[Entry]:
    """Symbols of one cost share a line. An unseen symbol gets the highest cost of its kind."""

    def by_cost(row: Floats) -> Iterator[tuple[Fraction, SymbolSet]]:
        for cost in np.unique(row[row > 0]).tolist():
            symbols = (vocabulary[code] for code in np.flatnonzero(row == cost).tolist())
            yield Fraction(round(cost * 10), 10), SymbolSet.listing(symbols)

    def highest(part: Floats) -> Fraction:
        return Fraction(round(part.max(initial=0) * 10) or 10, 10)

    yield Entry("missing", highest(costs[:, -1]))
    yield Entry("extra", highest(costs[-1]))
    yield Entry("substitute", highest(costs[:-1, :-1]))
    yield from (Entry("missing", cost, symbols) for cost, symbols in by_cost(costs[:-1, -1]))
    yield from (Entry("extra", cost, None, symbols) for cost, symbols in by_cost(costs[-1, :-1]))
    for ideal, row in zip(map(SymbolSet.of, vocabulary), costs[:-1, :-1], strict=True):
        yield from (Entry("substitute", cost, ideal, symbols) for cost, symbols in by_cost(row))


@dataclass(eq=False, repr=False)
class NearestEtalons(Learner):
    """The training strings as etalons, under the weighted edit distance.

    k : how many of the nearest etalons vote; "auto" chooses by leaving each string out in turn,
        together with its copies.
    medoids : keep only this many central strings of each class.
    linkage : "nearest", or "average" for the least mean distance to a class's etalons.
    costs : a `structpr.Costs`, "learn" for those of `EditCosts`, "learn-long" for those with its
        `long_edits`, or "levels" where the symbols are ordered, as those of SAX are: a substitution
        then costs the gap. By default edits cost 1.
    max_distance : reject a string that is farther than this from every class.

    >>> NearestEtalons().fit(["aaab", "bbba"], [1, 2]).predict(["aab", "bbb"]).tolist()
    [1, 2]
    """

    k: int | str = 1
    medoids: int | None = None
    linkage: str = "nearest"
    costs: Costs | str | None = None
    max_distance: float | None = None
    alphabet: AlphabetLike = None
    n_jobs: int | None = None

    def _learn(self, sample: Sample) -> Specification:
        average = self._choice("linkage", "nearest", "average") == "average"
        if average and self.k != 1:
            raise InputError("average linkage takes all etalons of a class; leave `k` out")
        costs = self._costs(sample)
        kept = [self._etalons(sample, rows, costs or Costs()) for rows in sample.members]
        if self.k == "auto":
            self.k_ = self._best_k(sample, np.concatenate(kept), costs or Costs())
        else:
            self.k_ = self._number("k", 1, kind=int)
        classes = (
            ClassDefinition(name, Etalons(tuple(sample.strings(rows)), sample.alphabet))
            for name, rows in zip(sample.names, kept, strict=True)
        )
        limit = self.max_distance
        return Specification(
            tuple(classes),
            sample.alphabet,
            costs,
            None if limit is None else exact_number(limit, "`max_distance`"),
            decide="nearest",
            neighbours=self.k_ if self.k_ > 1 else None,
            linkage="average" if average else None,
        )

    def _costs(self, sample: Sample) -> Costs | None:
        if self.costs is None:
            return None
        if isinstance(self.costs, Costs):
            symbols = sample.batch.vocabulary
            return self.costs if sample.alphabet.words else self.costs.for_strings(symbols, symbols)
        source = self._choice("costs", "learn", "learn-long", "levels")
        if source != "levels":
            learner = EditCosts(n_jobs=self.n_jobs, long_edits=source == "learn-long")
            return learner._fit(sample).costs_
        levels = np.arange(sample.n_symbols + 1.0)
        check_limit("expansion", len(levels) ** 2, "the table of costs")
        table = np.abs(levels[:, None] - levels)
        table[-1, :-1] = table[:-1, -1] = round(0.75 * sample.n_symbols)
        return Costs.of(_entries(table, sample.batch.vocabulary))

    def _etalons(self, sample: Sample, rows: Array, costs: Costs) -> Array:
        if self.medoids is None:
            return rows
        rows = _spaced(np.array(sorted(rows, key=sample.batch.symbols)))
        parts = [found for _, found in _distances(sample, rows, rows, costs, self.n_jobs)]
        count = self._number("medoids", 1, kind=int)
        return np.asarray(rows[neighbours.medoids(np.concatenate(parts).T, count)])

    def _best_k(self, sample: Sample, etalons: Array, costs: Costs) -> int:
        choices = [k for k in (1, 3, 5, 7, 9, 13, 17, 25) if k == 1 or k * k <= len(etalons)]
        errors = np.zeros(len(choices))
        labels = sample.codes[etalons]
        tried = _spaced(np.arange(len(sample)), _MOST_COMPARED // 2)
        for part, found in _distances(sample, etalons, tried, costs, self.n_jobs):
            found = np.where(sample.copies[part, None] == sample.copies[etalons], np.inf, found)
            votes = (neighbours.vote(found, labels, len(sample.classes), k) for k in choices)
            errors += [neighbours.vote_errors(each, sample.codes[part]) for each in votes]
        return neighbours.choose_k(errors, choices)
