"""`neighbours` and `linkage`: the nearest class by more than its one nearest etalon."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from structpr.core import decisions, neighbours
from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
from structpr.grammar.definitions import Etalons, Specification
from structpr.parsing.compiled import Compiled
from structpr.parsing.pairs import EtalonDistances

_MOST_DISTANCES = 2**24  # held at a time


class Voters:
    """All etalons of a file, each by itself."""

    def __init__(self, file: Specification, classes: Sequence[Compiled], limits: Floats) -> None:
        self.k, self.limits = file.neighbours, limits
        bodies = [each.body.strings for each in file.classes if isinstance(each.body, Etalons)]
        self.labels = np.repeat(np.arange(len(bodies)), list(map(len, bodies)))
        # Neighbouring classes with the same costs are swept together.
        runs = np.cumsum(
            [at and each.costs != classes[at - 1].costs for at, each in enumerate(classes)]
        )
        self.scorers = []
        for run in range(runs[-1] + 1):
            own = np.flatnonzero(runs == run).tolist()
            strings = [string for at in own for string in bodies[at]]
            etalons, each = Batch.pack(strings, file.alphabet.words), np.arange(len(strings))
            etalons, costs = etalons.canonical(file.alphabet), classes[own[0]].costs
            self.scorers.append(EtalonDistances(etalons, each, len(each), costs, file.alphabet))

    def decide(self, batch: Batch, n_jobs: int | None) -> decisions.Decisions:
        parts = np.array_split(
            np.arange(len(batch)), 1 + len(batch) * len(self.labels) // _MOST_DISTANCES
        )
        return decisions.Decisions.join([self._decide(batch.take(part), n_jobs) for part in parts])

    def _decide(self, batch: Batch, n_jobs: int | None) -> decisions.Decisions:
        limit = float(self.limits.max()) if self.k else np.inf
        distances = np.concatenate([each.distances(batch, limit, n_jobs) for each in self.scorers])
        return vote(distances.T, self.labels, self.limits, self.k)


def vote(distances: Floats, labels: Array, limits: Floats, k: int | None) -> decisions.Decisions:
    """By the `k` nearest of the etalons (columns), or without `k` by the mean distance."""
    if not k:
        return decisions.nearest(neighbours.class_means(distances, labels, len(limits)), limits)
    distances[distances > limits[labels] * (1 + decisions.TOLERANCE)] = np.inf
    votes = neighbours.vote(distances, labels, len(limits), k)
    made = neighbours.decide(votes)
    nearest = votes.nearest[np.arange(len(distances)), made.winner]
    return replace(made, score=np.where(made.winner < 0, np.nan, nearest))
