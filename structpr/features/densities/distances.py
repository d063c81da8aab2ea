"""Distances between the densities of classes, and the bounds that they put on the Bayes error."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp, ndtr

from structpr.core import decisions
from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError
from structpr.features.densities import formulas
from structpr.features.densities.empirical import Categories
from structpr.features.densities.gaussian import Gaussians, estimate
from structpr.features.densities.model import Density, fit_density
from structpr.features.inputs import (
    Labelled,
    as_rows,
    class_index,
    number,
    numbers,
    one_of,
    prior_vector,
)
from structpr.features.moments import cholesky

DISTANCES = ("bhattacharyya", "chernoff", "divergence", "patrick_fisher", "kolmogorov")
_DRAWS = 2**14  # from each class


@dataclass(frozen=True)
class ClassDensities:
    """The densities and priors of several classes.

    Gaussians use closed forms where there are any, and categorical densities of few cells are
    summed exactly. Other integrals are estimated on fixed quasi-random draws from the densities.

    >>> pair = ClassDensities.gaussian([[0], [2]], [[[1]], [[1]]])
    >>> pair.distance("bhattacharyya"), round(pair.bayes_error(), 4)
    (0.5, 0.1587)
    """

    classes: Array
    priors: Floats
    density: Density = field(repr=False)
    covariances: Floats | None = field(default=None, repr=False)
    _draws: dict[tuple[int, ...], Any] = field(default_factory=dict, repr=False)

    @staticmethod
    def fit(
        X: Any, y: Any, density: str = "gaussian", *, priors: Any = None, **settings: Any
    ) -> ClassDensities:
        """Estimate the densities as `BayesClassifier` does, with the same settings."""
        data = Labelled.of(as_rows(X), y, X)
        priors = prior_vector(priors, data.classes, data.counts)
        if density != "gaussian":
            return ClassDensities(data.classes, priors, fit_density(data, density, **settings))
        means, covariances = _gaussian_estimates(data, **settings)
        return ClassDensities.gaussian(means, covariances, priors, data.classes)

    @staticmethod
    def gaussian(
        means: Any, covariances: Any, priors: Any = None, classes: Any = None
    ) -> ClassDensities:
        """Known Gaussians. The priors default to equal, and the classes to 0, 1 and so on."""
        means = as_rows(means)
        classes = np.arange(len(means)) if classes is None else np.asarray(classes)
        if not len(classes) == len(means) >= 2:
            raise InputError("two or more classes are needed, each with one mean")
        covariances = numbers("covariances", covariances, (*means.shape, means.shape[1]), -np.inf)
        for label, matrix in zip(classes.tolist(), covariances, strict=True):
            if cholesky(matrix) is None or not np.allclose(matrix, matrix.T):
                raise InputError(f"the covariance of {label!r} is not symmetric positive definite")
        priors = prior_vector(priors, classes, np.ones(len(means)))
        return ClassDensities(classes, priors, Gaussians.of(means, covariances), covariances)

    def distance(
        self, measure: str, first: Any = None, second: Any = None, *, s: float = 0.5,
        weighted: bool = False,
    ) -> float:  # fmt: skip
        """The distance between two classes, which need no naming if there are no others.

        `s` is Chernoff's exponent. `weighted` multiplies the densities by the two priors, scaled
        to sum to 1, as the Kolmogorov distance always does.
        """
        if first is None and second is None and len(self.classes) == 2:
            return self._distance(measure, 0, 1, s, weighted)
        if first is None or second is None:
            raise InputError(f"name two of the classes {self.classes.tolist()}, or use `overall`")
        one, other = (class_index(self.classes, label, "distance") for label in (first, second))
        return self._distance(measure, one, other, s, weighted)

    def overall(self, measure: str, *, s: float = 0.5, weighted: bool = False) -> float:
        """Σ P_r P_s J(r, s) over all pairs of classes."""
        return float(
            sum(
                self.priors[a] * self.priors[b] * self._distance(measure, a, b, s, weighted)
                for a, b in self._pairs()
            )
        )

    def bayesian_distance(self) -> float:
        """E[Σ P(class | x)²]."""
        posteriors, shares = self._posteriors()
        return float(shares @ (posteriors**2).sum(axis=1))

    def bayes_error(self) -> float:
        """The least error that any classifier can have on these densities."""
        if len(self.classes) == 2:
            return (1 - self.distance("kolmogorov")) / 2
        posteriors, shares = self._posteriors()
        return float(shares @ (1 - posteriors.max(axis=1)))

    def error_bound(self, measure: str = "chernoff") -> float:
        """An upper bound on `bayes_error`: "bhattacharyya", "chernoff" (at its best exponent) or
        "bayesian". For more than two classes the first two add up the bounds of all pairs."""
        one_of("measure", measure, ["bhattacharyya", "chernoff", "bayesian"])
        if measure == "bayesian":
            return 1 - self.bayesian_distance()
        total = 0.0
        for a, b in self._pairs():

            def log_bound(s: float, a: int = a, b: int = b) -> float:
                priors = s * np.log(self.priors[a]) + (1 - s) * np.log(self.priors[b])
                return float(priors - self._distance("chernoff", a, b, s, False))

            least = log_bound(0.5)
            if measure == "chernoff" and least > -np.inf:
                found = minimize_scalar(log_bound, bounds=(0, 1), options={"xatol": 1e-9})
                least = min(least, found.fun)
            total += np.exp(least)
        return float(total)

    def _pairs(self) -> list[tuple[int, int]]:
        return list(combinations(np.flatnonzero(self.priors).tolist(), 2))

    def _distance(self, measure: str, a: int, b: int, s: float, weighted: bool) -> float:
        one_of("measure", measure, DISTANCES)
        s = 0.5 if measure == "bhattacharyya" else number("s", s, 0, 1, ends="()")
        weights = np.ones(2)
        if weighted or measure == "kolmogorov":
            if not self.priors[[a, b]].all():
                raise InputError("a distance that is weighted by the priors needs both above 0")
            weights = self.priors[[a, b]] / self.priors[[a, b]].sum()
        if self.covariances is not None and isinstance(self.density, Gaussians):
            gap = self.density.means[a] - self.density.means[b]
            pair = formulas.Pair(gap, self.covariances[a], self.covariances[b])
            if measure != "kolmogorov" or (pair.first == pair.second).all():
                return float(_closed_form(measure, pair, s, weights))
        logs, log_cells = self._quadrature(a, b)
        return float(_integral(measure, logs + np.log(weights), log_cells, s))

    def _quadrature(self, *codes: int) -> tuple[Floats, Floats]:
        """The classes' log densities at some points, and the log volume that each stands for."""
        if codes not in self._draws:
            density = self.density
            sizes = [len(v) for v in density.values] if isinstance(density, Categories) else [0]
            if isinstance(density, Categories) and np.log2(sizes).sum() <= 16:
                places = np.unravel_index(np.arange(np.prod(sizes)), sizes)
                cells = np.column_stack(list(map(np.take, density.values, places)))
                logs = density.log_likelihoods(cells)[:, codes]
                logs = logs[np.isfinite(logs).any(axis=1)]
                self._draws[codes] = logs, np.zeros(len(logs))
            else:
                draws = (density.draw(code, _DRAWS) for code in codes)
                logs = np.vstack([density.log_likelihoods(rows)[:, codes] for rows in draws])
                self._draws[codes] = logs, -np.log(_DRAWS) - logsumexp(logs, axis=1)
        logs, log_cells = self._draws[codes]
        return logs, log_cells

    def _posteriors(self) -> tuple[Floats, Floats]:
        """The posteriors at some points, and the probability that each point stands for."""
        logs, log_cells = self._quadrature(*range(len(self.classes)))
        shares = np.exp(logs + log_cells[:, None]) @ self.priors
        return decisions.posteriors(logs, self.priors), shares / shares.sum()


def _gaussian_estimates(
    data: Labelled, covariance: str = "own", shrinkage: float | None = None, ddof: int = 1
) -> tuple[Floats, Floats]:
    moments, matrices = estimate(data, covariance, ddof, shrinkage)
    if matrices.ndim == 2:
        matrices = matrices[:, :, None] * np.eye(matrices.shape[1])
    shape = len(data.classes), *matrices.shape[1:]
    return moments.reduce(moments.means), np.broadcast_to(matrices, shape)


def _closed_form(measure: str, pair: formulas.Pair, s: float, weights: Floats) -> Any:
    one, other = weights
    odds = np.log(one / other)
    if measure in ("bhattacharyya", "chernoff"):
        return formulas.chernoff(pair, s) - s * np.log(one) - (1 - s) * np.log(other)
    if measure == "patrick_fisher":
        return formulas.patrick_fisher(pair, one, other)
    if measure == "divergence":
        back = formulas.kullback_leibler(formulas.Pair(pair.gap, pair.second, pair.first))
        return one * (formulas.kullback_leibler(pair) + odds) + other * (back - odds)
    gap = np.sqrt(formulas.WHOLE.trace(pair.first, pair.spread))
    if gap == 0:
        return abs(one - other)
    return 1 - 2 * (one * ndtr(-gap / 2 - odds / gap) + other * ndtr(-gap / 2 + odds / gap))


def _integral(measure: str, logs: Floats, log_cells: Floats, s: float) -> Any:
    one, other = logs.T
    if measure in ("bhattacharyya", "chernoff"):
        return -logsumexp(s * one + (1 - s) * other + log_cells)
    masses = np.exp(one + log_cells), np.exp(other + log_cells)
    if measure == "divergence":
        return (masses[0] - masses[1]) @ (one - other)
    if measure == "kolmogorov":
        return np.abs(masses[0] - masses[1]).sum() / (masses[0] + masses[1]).sum()
    return np.exp(logsumexp(-log_cells, b=(masses[0] - masses[1]) ** 2) / 2)
