"""The Bayes classifier."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from structpr.core import decisions
from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError
from structpr.core.neighbours import level
from structpr.features.classifiers.base import Classifier
from structpr.features.classifiers.boundaries import (
    Boundary,
    Discriminant,
    boundaries_between,
    discriminants_of,
)
from structpr.features.densities.empirical import Parzen
from structpr.features.densities.gaussian import Gaussians
from structpr.features.densities.model import density_settings, fit_density
from structpr.features.inputs import Labelled, column_names, one_of, prior_vector, query_rows


@dataclass(eq=False, repr=False)
class BayesClassifier(Classifier):
    """Decide the class with the least expected loss. The score is its posterior.

    Parameters
    ----------
    density : "gaussian", "kernel" or "categorical".
    covariance : "own", "pooled" or "diagonal", for Gaussians.
    criterion : "risk" uses the losses and the priors. "error" and "posterior", which decide
        alike, use the priors only. "likelihood" uses neither.
    priors : None for the classes' shares of the training set, "equal", a sequence or a mapping.
    shrinkage : the weight, from 0 to 1, of the pooled variances in each covariance. None shrinks
        only a singular covariance, and warns.
    ddof : a covariance divides by the class's size less this.
    bandwidth : "scott", "silverman" or a number, for kernels.
    smoothing : added to the count of each category.
    loss, min_posterior, reject_label : see `Classifier`.

    >>> X, y = [[0], [1], [2], [4], [5], [6]], ["well"] * 3 + ["sick"] * 3
    >>> BayesClassifier().fit(X, y).predict([[2.8]]).tolist()
    ['well']
    >>> BayesClassifier(loss={("sick", "well"): 10}).fit(X, y).predict([[2.8]]).tolist()
    ['sick']
    """

    density: str = "gaussian"
    _: KW_ONLY
    covariance: str = "own"
    criterion: str = "risk"
    priors: Any = None
    shrinkage: float | None = None
    ddof: int = 1
    bandwidth: float | str = "scott"
    smoothing: float = 1.0
    n_jobs: int | None = None

    def _fit(self, data: Labelled) -> None:
        one_of("criterion", self.criterion, ["risk", "error", "posterior", "likelihood"])
        if self.criterion != "risk" and self.loss is not None:
            raise InputError(f"the criterion {self.criterion!r} would ignore loss; use 'risk'")
        if self.criterion == "likelihood" and self.priors is not None:
            raise InputError("the criterion 'likelihood' would ignore priors; use 'posterior'")
        priors = "equal" if self.criterion == "likelihood" else self.priors
        self.priors_ = prior_vector(priors, data.classes, data.counts)
        self.density_ = fit_density(data, **density_settings(self))

    def log_likelihoods(self, X: Any) -> Floats:
        """ln p(row | class)."""
        rows = query_rows(self, X)
        return np.concatenate(self._map(self.density_.log_likelihoods, rows))

    def predict_proba(self, X: Any) -> Floats:
        """P(class | row), or zeros for a row that no class can produce."""

        def posteriors(rows: Floats) -> Floats:
            scores = np.add(*self.density_.scores(rows), order="F")
            return decisions.posteriors(scores, self.priors_)

        return np.concatenate(self._map(posteriors, query_rows(self, X)))

    def risks(self, X: Any) -> Floats:
        """The expected loss of deciding each class."""
        return np.asarray(self.predict_proba(X) @ self._losses())

    def log_likelihood_ratio(self, X: Any) -> Floats:
        """ln p(row | first class) / p(row | second), to compare with ln `ratio_threshold()`."""
        self.ratio_threshold()
        first, second = self.log_likelihoods(X).T
        return np.asarray(np.subtract(first, second, np.zeros(len(first)), where=first != second))

    def ratio_threshold(self) -> float:
        """The likelihood ratio above which the first of two classes is decided."""
        check_is_fitted(self)
        if len(self.classes_) != 2:
            raise InputError(f"a likelihood ratio needs two classes, not {len(self.classes_)}")
        first, second = self._stakes()
        return float(second / first) if first else np.inf

    def discriminants(self) -> list[Discriminant]:
        """The linear function of each class, under a pooled Gaussian covariance."""
        check_is_fitted(self)
        if not (isinstance(self.density_, Gaussians) and self.density_.is_pooled):
            raise InputError(
                "the boundaries are linear only for Gaussians with covariance='pooled'"
            )
        weights, intercepts = self.density_.linear
        with np.errstate(divide="ignore"):
            intercepts = intercepts + np.log(self._stakes())
        return discriminants_of(self.classes_.tolist(), weights, intercepts, column_names(self))

    def boundaries(self) -> list[Boundary]:
        """The plane between each two classes, under a pooled Gaussian covariance."""
        return boundaries_between(self.discriminants())

    def _losses(self) -> Floats:
        return 1 - np.eye(len(self.classes_)) if self.loss_ is None else self.loss_

    def _stakes(self) -> Floats:
        """Each class's prior times what it costs to miss it."""
        losses = self._losses()
        missed = (losses - np.diag(losses)[:, None])[~np.eye(len(losses), dtype=bool)]
        missed = missed.reshape(len(losses), -1)
        if np.ptp(missed, axis=1).any() or missed.min() < 0:
            raise InputError("the boundaries are linear only if a class's errors all cost alike")
        return np.asarray(self.priors_ * missed[:, 0])

    def _cells_per_row(self) -> int:
        return 512 if isinstance(self.density_, Parzen) else super()._cells_per_row()

    def _rejects_nan(self) -> bool:
        return isinstance(self.density_, Gaussians) and self.density_.is_pooled

    def _decide(self, rows: Floats) -> decisions.Decisions:
        scores = np.add(*self.density_.scores(rows), order="F")
        # Large logarithms carry more rounding error than the posteriors' own tolerance allows.
        top = scores.max(axis=1, keepdims=True)
        return self._bayes(np.where(level(scores, top), top, scores), self.priors_)

    def _winners(self, rows: Floats) -> Array:
        if self._weighs_risks or not self.priors_.all():
            return super()._winners(rows)
        scores, offsets = self.density_.scores(rows)
        return self._greatest(rows, scores, offsets + np.log(self.priors_))
