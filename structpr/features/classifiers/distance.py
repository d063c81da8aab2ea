"""Minimum-distance classifiers: centroids, the nearest neighbour and average linkage."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from structpr.core import decisions, neighbours
from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError, LimitError
from structpr.features.classifiers.base import ScoringClassifier
from structpr.features.classifiers.boundaries import (
    Boundary,
    Discriminant,
    boundaries_between,
    discriminants_of,
)
from structpr.features.classifiers.voting import votes_of
from structpr.features.inputs import (
    Labelled,
    canonical_order,
    column_names,
    number,
    one_of,
    query_rows,
    slices,
    whole,
)
from structpr.features.measures.index import Index
from structpr.features.measures.measure import Measure, settle
from structpr.features.measures.sets import CENTRES, centre_of

_MOST_MEDOID_MEMBERS = 20_000  # their distances fill 3.2 GB


@dataclass(eq=False, repr=False)
class DistanceClassifier(ScoringClassifier):
    """The base of the classifiers that decide the class at the least distance, which is the score.

    metric, metric_params : a measure of `pairwise`, and its options. What is left out comes from
        the training set; the Mahalanobis distance uses the covariance pooled within the classes.
    max_distance : a class farther than this drops out, and with none left the row is rejected.
    loss, min_posterior, reject_label : see `Classifier`. With either of the first two the score
        is the posterior.
    """

    metric: str | Callable[..., float] = "euclidean"
    _: KW_ONLY
    metric_params: dict[str, Any] | None = None
    max_distance: float | None = None
    n_jobs: int | None = None

    @property
    def etalons_(self) -> Floats:
        """The vectors that stand for the classes `classes_[etalon_codes_]`."""
        return self.index_.vectors

    def distances(self, X: Any) -> Floats:
        """Each row's distance from each class."""
        return -np.concatenate(self._map(self._scores, query_rows(self, X)))

    def _fit(self, data: Labelled) -> None:
        limit = np.inf if self.max_distance is None else self.max_distance
        self.limit_ = number("max_distance", limit, 0)
        measure = settle(self.metric, self.metric_params, data)
        etalons, self.etalon_codes_ = self._choose_etalons(data, measure)
        self.index_ = Index(measure, etalons)
        if self._weighs_risks:
            self._calibrate(self._training_scores(data), data.codes)

    def _choose_etalons(self, data: Labelled, measure: Measure) -> tuple[Floats, Array]:
        order = np.argsort(data.codes.astype(np.min_scalar_type(len(data.classes))), kind="stable")
        return data.rows.take(order, axis=0), data.codes[order]

    def _by_class(self, distances: Floats) -> Floats:
        if distances.shape[1] == len(self.classes_):
            return distances
        return neighbours.class_minima(distances, self.etalon_codes_, len(self.classes_))

    def _scores(self, rows: Floats) -> Floats:
        return -np.concatenate([self._by_class(chunk) for chunk in self.index_.chunks(rows)])

    def _training_scores(self, data: Labelled) -> Floats:
        return np.concatenate(self._map(self._scores, data.rows))

    def _cells_per_row(self) -> int:
        return max(super()._cells_per_row(), min(128, len(self.etalon_codes_)))

    def _decide(self, rows: Floats) -> decisions.Decisions:
        distances = np.negative(self._scores(rows), order="F")
        if not self._weighs_risks:
            return decisions.nearest(distances, self.limit_)
        beyond = distances > self.limit_ * (1 + decisions.TOLERANCE)
        return self._bayes(np.where(beyond, -np.inf, distances * -self.sharpness_))

    def _winners(self, rows: Floats) -> Array:
        if self._weighs_risks or self.limit_ < np.inf:
            return super()._winners(rows)
        return self._greatest(rows, self._scores(rows))


class _NearestEtalon(DistanceClassifier):
    def discriminants(self) -> list[Discriminant]:
        """A linear function for each etalon, of which the greatest marks the nearest.

        These exist under the Euclidean distance and any one quadratic form.
        """
        check_is_fitted(self)
        measure = self.index_.measure
        if measure.matrix is not None:
            weights = self.etalons_ @ measure.matrix.T @ measure.matrix
        elif measure.name in ("euclidean", "sqeuclidean", "seuclidean"):
            weights = self.etalons_ * (1 if measure.weights is None else measure.weights)
        else:
            raise InputError(f"the boundaries are not linear under the measure {measure.name!r}")
        if self.loss is not None:
            raise InputError("the boundaries are not linear under a loss")
        intercepts = (weights * self.etalons_).sum(axis=1) / -2
        labels = self.classes_[self.etalon_codes_].tolist()
        return discriminants_of(labels, weights, intercepts, column_names(self))


class NearestNeighbourClassifier(_NearestEtalon):
    """Decide the class of the nearest training sample. See `DistanceClassifier`."""

    def _decide(self, rows: Floats) -> decisions.Decisions:
        if self._weighs_risks:
            return super()._decide(rows)
        votes = votes_of(self.index_, self.etalon_codes_, len(self.classes_), rows, 1)
        return decisions.nearest(np.asfortranarray(votes.nearest), self.limit_)

    def _winners(self, rows: Floats) -> Array:
        return self._decide(rows).winner

    def _training_scores(self, data: Labelled) -> Floats:
        """Each sample is left out in turn, or it would be its own neighbour."""
        scores = np.empty((len(data.rows), len(data.classes)))
        origins = np.argsort(data.codes, kind="stable")
        for part in slices(len(scores), len(scores)):
            distances = self.index_.distances(self.etalons_[part])
            np.fill_diagonal(distances[:, part], np.inf)
            scores[origins[part]] = -self._by_class(distances)
        return scores


class AverageLinkageClassifier(DistanceClassifier):
    """Decide the class whose training samples are nearest on average. See `DistanceClassifier`."""

    def _by_class(self, distances: Floats) -> Floats:
        return neighbours.class_means(distances, self.etalon_codes_, len(self.classes_))


@dataclass(eq=False, repr=False, kw_only=True)
class CentroidClassifier(_NearestEtalon):
    """Decide the class with the nearest centre.

    Parameters
    ----------
    centre : "mean", "median" or "medoid". Binary and categorical measures need the medoid, which
        is the default (None) for them; otherwise it is the mean.
    n_etalons : how many centres each class gets, by k-means, or by k-medoids under the measure.
    metric, metric_params, max_distance, loss, min_posterior, reject_label : see
        `DistanceClassifier`.

    >>> X, y = [[2, 12], [4, 10], [3, 8], [5, 7], [3, 9], [4, 5]], ["sick"] * 3 + ["well"] * 3
    >>> CentroidClassifier().fit(X, y).boundaries()
    [sick | well: -22 - 1 x0 + 3 x1 = 0]
    """

    centre: str | None = None
    n_etalons: int = 1

    def boundaries(self) -> list[Boundary]:
        """The plane between each two etalons of different classes. See `discriminants`."""
        return boundaries_between(self.discriminants())

    def _choose_etalons(self, data: Labelled, measure: Measure) -> tuple[Floats, Array]:
        kind = self.centre or ("medoid" if measure.is_discrete else "mean")
        one_of("centre", kind, CENTRES)
        if kind == "mean" and measure.is_discrete:
            raise InputError(f"the mean has no meaning under {measure.name!r}; use the medoid")
        count = whole("n_etalons", self.n_etalons)
        found = [_centres(rows, kind, count, measure) for rows in data.members()]
        return np.vstack(found), np.repeat(np.arange(len(found)), list(map(len, found)))


def _centres(rows: Floats, kind: str, count: int, measure: Measure) -> Floats:
    if count == 1:
        return centre_of(rows, kind, measure)[None]
    rows = rows[canonical_order(rows)]
    distinct = rows[np.append(True, (rows[1:] != rows[:-1]).any(axis=1))]
    if len(distinct) <= count:
        return np.asarray(distinct)
    if kind == "medoid":
        if len(rows) > _MOST_MEDOID_MEMBERS:
            raise LimitError(
                f"several medoids are found for classes of up to {_MOST_MEDOID_MEMBERS:,} samples, "
                f"not {len(rows):,}; use means, or a sample"
            )
        return np.asarray(rows[neighbours.medoids(Index(measure, rows).distances(rows), count)])
    from sklearn.cluster import KMeans

    space = measure.embed(rows) * (1 if measure.weights is None else np.sqrt(measure.weights))
    clusters = KMeans(count, n_init=4, random_state=0).fit(space).labels_
    return np.array([centre_of(rows[clusters == c], kind, measure) for c in np.unique(clusters)])
