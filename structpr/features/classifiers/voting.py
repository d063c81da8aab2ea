"""The vote of the k nearest neighbours."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from structpr.core import neighbours
from structpr.core.arrays import Array, Floats, offsets_of, ragged_range
from structpr.core.decisions import Decisions
from structpr.core.errors import InputError
from structpr.core.parallel import map_chunks
from structpr.features.classifiers.base import Classifier
from structpr.features.inputs import (
    Labelled,
    number,
    one_of,
    query_rows,
    row_copies,
    row_keys,
    slices,
    whole,
)
from structpr.features.measures.index import Index
from structpr.features.measures.measure import settle

_CANDIDATES = (1, 3, 5, 7, 9, 11, 15, 21, 31, 45, 65)


def votes_of(
    index: Index, codes: Array, n_classes: int, rows: Floats, k: int, limit: float = np.inf
) -> neighbours.Votes:
    """The vote on each row, among etalons of the classes `codes`."""
    back = None
    # Coarse features give many equal rows, each with long lists of ties.
    if len(rows) > 256 and len(np.unique(rows[:256] @ np.cos(np.arange(rows.shape[1])))) < 256:
        _, distinct, back = np.unique(row_keys(rows), return_index=True, return_inverse=True)
        rows = rows[distinct]
    shares, nearest = np.empty((2, len(rows), n_classes))
    for which, distances, places in index.shortlists(rows, k):
        votes = neighbours.vote(distances, codes[places], n_classes, k, limit)
        shares[which], nearest[which] = votes.shares, votes.nearest
    votes = neighbours.Votes(shares, nearest)
    return votes if back is None else votes.take(back)


@dataclass(eq=False, repr=False)
class KNearestClassifier(Classifier):
    """Decide by the vote of the nearest training samples. The score is the winner's share.

    Samples as far as the k-th share the remaining votes, so their order does not matter.

    Parameters
    ----------
    n_neighbors : k, or a list of values, or "auto" for some odd ones up to 65. From several, the
        one with the least loss is taken, and kept as `n_neighbors_`. For this each row is left
        out in turn, together with its copies.
    ties : a tied vote goes to the class of the "nearer" voter, or first to the "riskier" class,
        the one that costs most to miss. What is still level has the status "tie".
    metric, metric_params : see `DistanceClassifier`.
    max_distance : samples farther than this do not vote, and with no vote the row is rejected.
    loss, min_posterior, reject_label : see `Classifier`. The shares are the posteriors.
    """

    n_neighbors: Any = 5
    _: KW_ONLY
    metric: str | Callable[..., float] = "euclidean"
    metric_params: dict[str, Any] | None = None
    ties: str = "nearer"
    max_distance: float | None = None
    n_jobs: int | None = None

    def _fit(self, data: Labelled) -> None:
        one_of("ties", self.ties, ["nearer", "riskier"])
        if self.ties == "riskier" and self.loss is None:
            raise InputError("ties='riskier' needs a loss that says which class is the riskier")
        limit = np.inf if self.max_distance is None else self.max_distance
        self.limit_ = number("max_distance", limit, 0)
        self.index_ = Index(settle(self.metric, self.metric_params, data), data.rows.copy())
        self.etalon_codes_ = data.codes
        asked = self.n_neighbors
        if isinstance(asked, str):
            one_of("n_neighbors, if not a number,", asked, ["auto"])
            asked = [k for k in _CANDIDATES if k < len(data.rows)]
        candidates = [whole("n_neighbors", k) for k in np.ravel(asked).tolist() or [asked]]
        if max(candidates) > len(data.rows):
            raise InputError(f"n_neighbors is {max(candidates)}, but n_samples={len(data.rows)}")
        self.n_neighbors_ = candidates[0]
        if len(candidates) > 1:
            losses = self._held_out_losses(data, candidates) / len(data.rows)
            self.n_neighbors_ = neighbours.choose_k(losses, candidates)
            self.cv_losses_ = dict(zip(candidates, losses.tolist(), strict=True))

    def _held_out_losses(self, data: Labelled, candidates: list[int]) -> Floats:
        """Each distinct row is voted on once, and that vote is scored for each of its copies."""
        copies = row_copies(data.rows)
        counts = np.bincount(copies)
        by_copy = np.argsort(copies, kind="stable")
        starts = offsets_of(counts)

        def losses_of(distinct: Array) -> Floats:
            losses = np.zeros(len(candidates))
            rows = data.rows[by_copy[starts[distinct]]]
            lists = self.index_.shortlists(rows, max(candidates) + int(counts[distinct].max()))
            for which, distances, places in lists:
                own = distinct[which]
                distances[copies[places] == own[:, None]] = np.inf
                codes = data.codes[places]
                truth = data.codes[by_copy[ragged_range(starts[own], counts[own])]]
                each = np.repeat(np.arange(len(own)), counts[own])
                for at, k in enumerate(candidates):
                    votes = neighbours.vote(distances, codes, len(data.classes), k, self.limit_)
                    losses[at] += neighbours.vote_errors(votes.take(each), truth, self.loss_)
            return losses

        # Rows with many copies need long lists of neighbours, so they go apart from the others.
        magnitudes = np.log2(counts).astype(int)
        parts = []
        for magnitude in np.unique(magnitudes):
            alike = np.flatnonzero(magnitudes == magnitude)
            parts += [alike[part] for part in slices(len(alike), self._cells_per_row())]
        return np.asarray(sum(map_chunks(losses_of, parts, self.n_jobs)))

    def predict_proba(self, X: Any) -> Floats:
        """Each class's share of the vote. The winner of a tied vote leads by the last bit."""
        votes = neighbours.Votes.join(self._map(self._votes, query_rows(self, X)))
        shares = votes.shares
        winners = neighbours.decide(votes).winner
        rows = np.flatnonzero((winners >= 0) & (winners != shares.argmax(axis=1)))
        shares[rows, winners[rows]] = np.nextafter(shares[rows].max(axis=1), 1)
        return shares

    def _votes(self, rows: Floats) -> neighbours.Votes:
        k = self.n_neighbors_
        return votes_of(self.index_, self.etalon_codes_, len(self.classes_), rows, k, self.limit_)

    def _cells_per_row(self) -> int:
        return max(super()._cells_per_row(), 128)

    def _decide(self, rows: Floats) -> Decisions:
        riskier = self.ties == "riskier"
        return neighbours.decide(self._votes(rows), self.loss_, self.min_posterior, riskier)
