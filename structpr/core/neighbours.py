"""The nearest-neighbour rules, over distances of shape (samples, etalons) of any origin.

`labels` holds the class index of each etalon: one row for all samples, or a row for each when
the columns are only each sample's closest candidates. Samples are independent, so a large job
goes through in chunks of rows. No result depends on the order of the etalons or the classes.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from structpr.core import decisions
from structpr.core.arrays import Array, Bools, Floats
from structpr.core.decisions import TIE, TOLERANCE, Decisions


@dataclass(frozen=True)
class Votes:
    """How the nearest etalons of each sample voted; both arrays are (samples, classes)."""

    shares: Floats  # each row sums to 1, or to 0 if no etalon is within the limit
    nearest: Floats  # the distance of each class's nearest voter, or inf

    @staticmethod
    def join(parts: Sequence[Votes]) -> Votes:
        """The votes of consecutive chunks as one."""
        shares = np.concatenate([part.shares for part in parts])
        return Votes(shares, np.concatenate([part.nearest for part in parts]))

    def take(self, rows: Array) -> Votes:
        return Votes(self.shares[rows], self.nearest[rows])


def level(first: Array, second: Array) -> Bools:
    """Where two finite distances differ by rounding alone."""
    with np.errstate(invalid="ignore"):
        return np.asarray((abs(first - second) <= abs(second) * TOLERANCE) & np.isfinite(second))


def vote(distances: Floats, labels: Array, n_classes: int, k: int, limit: float = np.inf) -> Votes:
    """The vote of the `k` nearest etalons that lie within `limit`.

    Etalons as far as the k-th share the remaining votes equally.

    >>> vote(np.array([[1.0, 2.0, 2.0]]), np.array([0, 0, 1]), 2, k=2).shares
    array([[0.75, 0.25]])
    """
    n_samples = len(distances)
    k = min(k, distances.shape[1])
    last = np.partition(distances, k - 1, axis=1)[:, k - 1]
    reach = np.minimum(last + np.abs(last) * TOLERANCE, limit * (1 + TOLERANCE))
    rows, columns = np.nonzero(distances <= np.minimum(reach, np.finfo(float).max)[:, None])
    near = distances[rows, columns]
    cells = rows * n_classes + np.broadcast_to(labels, distances.shape)[rows, columns]
    last_place = level(near, last[rows])
    # Whole counts first, so that the sums do not depend on the order of the etalons.
    sure, sharing = (
        np.bincount(cells[part], minlength=n_samples * n_classes).reshape(-1, n_classes)
        for part in (~last_place, last_place)
    )
    left = k - sure.sum(axis=1)
    n_sharing = sharing.sum(axis=1)
    counts = sure + sharing * (left / np.maximum(n_sharing, 1))[:, None]
    cast = np.maximum(np.where(n_sharing > 0, k, k - left), 1)
    nearest = np.full(n_samples * n_classes, np.inf)
    np.minimum.at(nearest, cells, near)
    return Votes(counts / cast[:, None], nearest.reshape(-1, n_classes))


def decide(
    votes: Votes, loss: Floats | None = None, min_share: float = 0, riskier: bool = False
) -> Decisions:
    """The class of least expected loss, with the shares of the vote as posteriors.

    A tied vote goes to the class with the nearest voter. With `riskier` it first goes to the
    class that costs most to miss. What is still level after that has the status `tie`.
    """
    n_classes = votes.shares.shape[1]
    with np.errstate(divide="ignore"):
        first = decisions.bayes(np.log(np.asfortranarray(votes.shares)), np.ones(n_classes), loss)
    rows = np.flatnonzero(first.status == TIE)
    tied = first.tied
    if riskier and loss is not None:
        stakes = np.where(tied, loss.sum(axis=1), -1)
        tied = tied & level(stakes, stakes.max(axis=1, keepdims=True))
    second = decisions.nearest(np.where(tied, votes.nearest[rows], np.inf))
    first.winner[rows] = second.winner
    first.status[rows] = second.status
    share = votes.shares[np.arange(len(first.winner)), first.winner]
    merged = Decisions(first.winner, first.status, share, second.tied)
    return reject(merged, (first.winner < 0) | (share < min_share * (1 - TOLERANCE)))


def by_etalons(distances: Floats, labels: Array, limits: Floats, k: int | None) -> Decisions:
    """The class of the `k` nearest etalons, or without `k` that of the least mean distance.

    `limits` has each class's maximum distance. The score is a distance, as under `nearest`.
    """
    if not k:
        return decisions.nearest(class_means(distances, labels, len(limits)), limits)
    distances[distances > limits[labels] * (1 + TOLERANCE)] = np.inf
    return at_distance(vote(distances, labels, len(limits), k))


def at_distance(votes: Votes) -> Decisions:
    """The decisions of a vote, each scored by the distance of its class's nearest voter."""
    made = decide(votes)
    nearest = votes.nearest[np.arange(len(made.winner)), made.winner]
    return replace(made, score=np.where(made.winner < 0, np.nan, nearest))


def reject(made: Decisions, unwanted: Bools) -> Decisions:
    """The same decisions, except that the `unwanted` samples are rejected."""
    return Decisions(
        np.where(unwanted, -1, made.winner),
        np.where(unwanted, np.uint8(decisions.REJECTED), made.status),
        np.where(unwanted, np.nan, made.score),
        made.tied[~unwanted[made.status == TIE]],
    )


def choose_k(errors: Iterable[float], candidates: Sequence[int]) -> int:
    """The greatest of the candidates with the least error: it gives the smoothest boundary."""
    return -min((round(error, 9), -k) for error, k in zip(errors, candidates, strict=True))[1]


def vote_errors(votes: Votes, truth: Array, loss: Floats | None = None) -> float:
    """The total loss of held-out votes. A tie or a rejection costs the truth's worst error."""
    made = decide(votes, loss)
    loss = 1 - np.eye(votes.shares.shape[1]) if loss is None else loss
    sure = made.status == decisions.OK
    return float(np.where(sure, loss[truth, made.winner], loss.max(axis=1)[truth]).sum())


def class_minima(distances: Floats, labels: Array, n_classes: int) -> Floats:
    """The distance to each class's nearest etalon. Every class must have one."""
    return _by_class(np.minimum, distances, labels, n_classes)


def class_means(distances: Floats, labels: Array, n_classes: int) -> Floats:
    """Average linkage: the mean distance to each class's etalons. Every class must have one."""
    return _by_class(np.add, distances, labels, n_classes) / np.bincount(labels)


def _by_class(reduction: np.ufunc, distances: Floats, labels: Array, n_classes: int) -> Floats:
    if (np.diff(labels) < 0).any():
        order = np.argsort(labels, kind="stable")
        distances = distances[:, order]
        labels = labels[order]
    return reduction.reduceat(distances, np.searchsorted(labels, np.arange(n_classes)), axis=1)


def medoid(chunks: Iterable[Floats]) -> int:
    """The member with the least total distance, from chunks of rows of a square matrix.

    Row i holds the distances with member i as the etalon. Among equals the first is taken, so
    sort the members to be free of their order.
    """
    return _first_least(np.concatenate([chunk.sum(axis=1) for chunk in chunks]))


def medoids(distances: Floats, count: int) -> Array:
    """At most `count` members that lie closest to the rest, by a greedy start and then swaps.

    The matrix and the ties are as for `medoid`. Like any k-medoids, this finds a local optimum.
    """
    # A member out of reach must cost more than any other change, and yet add up.
    finite = np.isfinite(distances)
    if not finite.all():
        far = (np.abs(distances[finite]).max(initial=0) + 1) * len(distances)
        distances = np.where(finite, distances, far)

    def totals_with(others: list[int]) -> Floats:
        covered = distances[others].min(axis=0, initial=np.inf)
        chunks = np.array_split(distances, 1 + distances.size // 2**17)
        return np.concatenate([np.minimum(chunk, covered).sum(axis=1) for chunk in chunks])

    chosen: list[int] = []
    while len(chosen) < count and (best := _first_least(totals_with(chosen))) not in chosen:
        chosen.append(best)
    settled = 0
    while settled < len(chosen):
        leaving, *chosen = chosen
        totals = totals_with(chosen)
        best = _first_least(totals)
        better = not level(totals[leaving], totals[best])
        chosen.append(best if better else leaving)
        settled = 1 if better else settled + 1
    return np.unique(chosen)


def _first_least(totals: Floats) -> int:
    return int(level(totals, totals.min()).argmax())
