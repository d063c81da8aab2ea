"""Gaussian densities with own, pooled or diagonal covariances."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError
from structpr.features.inputs import Labelled, frozen, one_of, whole
from structpr.features.moments import Moments, whitener
from structpr.features.panels import Panels

COVARIANCES = ("own", "pooled", "diagonal")


def estimate(
    data: Labelled, kind: str, ddof: int, shrinkage: float | None, *, keep_columns: bool = False
) -> tuple[Moments, Floats]:
    """The moments, and covariances in their coordinates: one a class, one in all, or diagonals."""
    one_of("covariance", kind, COVARIANCES)
    whole("ddof", ddof, 0)
    moments = Moments.of(data, diagonal=kind == "diagonal", keep_columns=keep_columns)
    if kind == "pooled":
        return moments, moments.pooled(ddof, shrinkage)[None]
    return moments, moments.own(ddof, shrinkage)


def normal_draws(count: int, size: int) -> Floats:
    """Standard normal rows from a fixed Sobol sequence, which is more even than chance."""
    from scipy.stats import qmc

    return np.asarray(ndtri(qmc.Sobol(size, seed=0).random(count) + 2.0**-32))


@dataclass(frozen=True)
class Gaussians:
    """ln p(x | r) = peaks[r] - ½ ‖factors[r] (x - means[r])‖²."""

    means: Floats  # (classes, features)
    factors: Floats  # (classes or 1, coordinates, features), or (classes, features) if diagonal
    peaks: Floats

    @staticmethod
    def of(means: Floats, covariances: Floats, moments: Moments | None = None) -> Gaussians:
        """From covariances of the features, or of the coordinates of `moments`."""
        if covariances.ndim == 2:
            factors = diagonals = covariances**-0.5
        else:
            factors = np.array([whitener(covariance) for covariance in covariances])
            diagonals = factors.diagonal(axis1=1, axis2=2)
        peaks = np.log(diagonals / np.sqrt(2 * np.pi)).sum(axis=1) + np.zeros(len(means))
        return Gaussians(means, moments.expand(factors) if moments else factors, peaks)

    def __reduce__(self) -> tuple[Any, ...]:
        return Gaussians, (self.means, self.factors, self.peaks)

    @property
    def is_pooled(self) -> bool:
        return len(self.factors) == 1

    def log_likelihoods(self, rows: Floats) -> Floats:
        """ln p(row | class)."""
        from structpr.kernels.features.vector_pairs import ring_of
        from structpr.kernels.features.vector_scores import gaussian_scores

        factors, ends = self._padded
        shape = len(self.peaks), rows.shape[1]
        if not self.means.shape == (len(factors), factors.shape[2]) == shape:
            raise InputError("the shapes of the data and the Gaussians do not match")
        scores = np.empty((len(rows), len(factors)))
        fixed = frozen(self.means), factors, ends, frozen(self.peaks)
        gaussian_scores(ring_of("product"), frozen(rows), *fixed, scores)
        return scores

    def scores(self, rows: Floats) -> tuple[Floats, Floats | float]:
        """Two terms whose sum is `log_likelihoods`, but for a part common to all classes."""
        if self.is_pooled:
            return self._panels.sums(rows), self.linear[1]
        return self.log_likelihoods(rows), 0.0

    @cached_property
    def linear(self) -> tuple[Floats, Floats]:
        """The weights and intercepts of the discriminants under a pooled covariance."""
        origin = self.means.mean(axis=0)
        whitened = (self.means - origin) @ self.factors[0].T
        weights = whitened @ self.factors[0]
        return weights, -(whitened**2).sum(axis=1) / 2 - weights @ origin

    def last_step(self, rows: Floats) -> Floats:
        """ln p(last column | earlier columns, class), for rows cut short after any column.

        Each row of a triangular factor is one such conditional.
        """
        seen = rows.shape[1]
        if self.factors.ndim == 2:
            start, weights = seen - 1, self.factors[:, seen - 1 : seen]
        else:
            start, weights = 0, self.factors[:, self._ends == seen, :seen].sum(axis=1)
        if not weights.any():  # a column that was left out
            return np.zeros((len(rows), len(self.means)))
        gaps = rows[:, None, start:] - self.means[:, start:seen]
        return np.asarray(np.log(weights[:, -1]) - (gaps * weights).sum(axis=2) ** 2 / 2)

    def draw(self, code: int, count: int) -> Floats:
        """Evenly spread rows of one class, whose factor must be square."""
        noise = normal_draws(count, self.means.shape[1])
        return np.asarray(self.means[code] + noise @ np.linalg.inv(self.factors[code]).T)

    @cached_property
    def _panels(self) -> Panels:
        return Panels(self.linear[0], "product")

    @cached_property
    def _ends(self) -> Array:
        """For each row of the factors, the column after its last entry."""
        used = np.asarray(self.factors.any(axis=0))
        return np.asarray(used.shape[1] - used[:, ::-1].argmax(axis=1))

    @cached_property
    def _padded(self) -> tuple[Floats, Array]:
        if self.factors.ndim == 2:
            return frozen(self.factors[:, None]), frozen(np.empty(0), np.intp)
        _, size, n_features = self.factors.shape
        factors = np.zeros((len(self.means), size + -size % 4, n_features))
        factors[:, :size] = self.factors
        return frozen(factors), frozen(np.maximum.reduceat(self._ends, range(0, size, 4)), np.intp)
