"""Means and covariances of classes, made safe to invert.

A column that is constant, or a combination of earlier ones, says nothing about the class and is
left out. If a covariance is still singular, it is shrunk towards the diagonal of the pooled one.
"""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError, LimitError, StructprWarning
from structpr.features.inputs import Labelled, number

# The share of a column's variance that must be its own, rather than rounding error.
INDEPENDENT = 1e-11
# Stands in, as a share of the total, for the variance of a column that no class varies in.
_LEAST_VARIANCE = 1e-9
_MOST_COLUMNS = 4000


def centre(rows: Floats, shares: Floats | None = None) -> Floats:
    """Subtract the mean, or that weighted by `shares`, in place and return it.

    A constant column becomes exactly 0.
    """
    origin = rows[0].copy()
    rows -= origin
    shift = np.ones(len(rows)) @ rows / len(rows) if shares is None else shares @ rows
    rows -= shift
    return np.asarray(origin + shift)


def class_scatter(data: Labelled, diagonal: bool = False) -> tuple[Floats, Floats]:
    """Each class's mean, and its sums of squares and products (or only of squares) about it."""
    means, scatters = [], []
    for rows in data.members():
        means.append(centre(rows))
        scatters.append(np.einsum("ij,ij->j", rows, rows) if diagonal else rows.T @ rows)
    return np.array(means), np.array(scatters)


def between_factor(means: Floats, weights: Array) -> Floats:
    """F with FᵀF = Σ weight (mean - centre)(mean - centre)ᵀ, about the weighted centre."""
    gaps = means - means[0]
    return np.asarray(np.sqrt(weights)[:, None] * (gaps - weights @ gaps / weights.sum()))


def cholesky(matrix: Floats) -> Floats | None:
    """The lower factor, or None if the matrix is singular but for rounding."""
    factor, failed = lapack.dpotrf(matrix, lower=True)
    sound = not failed and (np.diag(factor) ** 2 > INDEPENDENT * np.diag(matrix)).all()
    return factor if sound else None


def whitener(covariance: Floats) -> Floats:
    """The lower triangle W with W Σ Wᵀ = I."""
    return np.asarray(lapack.dtrtri(np.linalg.cholesky(covariance), lower=True)[0])


def independent_columns(scatter: Floats) -> Array:
    """The columns that are not linear combinations of earlier ones."""
    if cholesky(scatter) is not None:
        return np.arange(len(scatter))
    factor, kept = np.zeros_like(scatter), list[int]()
    for column, variance in enumerate(np.diag(scatter)):
        done = factor[: len(kept)]
        own = scatter[column] - done[:, column] @ done
        if own[column] > INDEPENDENT * variance:
            factor[len(kept)] = own / np.sqrt(own[column])
            kept.append(column)
    return np.array(kept, np.intp)


def _require_variation(varying: Array) -> None:
    if not varying.any():
        raise InputError("every column is constant, so nothing tells the classes apart")


@dataclass(frozen=True)
class Moments:
    """The classes' moments, in coordinates in which the data as a whole has full rank."""

    data: Labelled
    means: Floats  # (classes, features)
    basis: Floats | None  # (coordinates, features), if the coordinates are not plain columns
    columns: Array
    scatters: Floats  # (classes, coordinates, coordinates), or only their diagonals

    @staticmethod
    def of(data: Labelled, *, diagonal: bool = False, keep_columns: bool = False) -> Moments:
        """With more features than samples the coordinates span the samples, which avoids a
        square matrix of all features, unless the columns must be kept."""
        n_samples, n_features = data.rows.shape
        wide = n_features >= n_samples
        if wide and keep_columns and not diagonal and n_features > _MOST_COLUMNS:
            raise LimitError(
                f"{n_samples:,} samples cannot support a full covariance of more than "
                f"{_MOST_COLUMNS:,} features; set max_features, or covariance='diagonal'"
            )
        means, scatters = class_scatter(data, diagonal or (wide and not keep_columns))
        between = between_factor(means, data.counts)
        if scatters.ndim == 3:
            total = scatters.sum(axis=0) + between.T @ between
            _require_variation(np.diag(total))
            kept = independent_columns(total)
            if len(kept) >= n_samples - 1:  # too few rows to tell which columns are redundant
                kept = np.flatnonzero(np.diag(total))
            return Moments(data, means, None, kept, scatters[:, kept[:, None], kept])
        total = scatters.sum(axis=0) + (between**2).sum(axis=0)
        _require_variation(total)
        kept = np.flatnonzero(total)
        if diagonal:
            return Moments(data, means, None, kept, scatters[:, kept])
        spread = np.maximum(scatters.sum(axis=0), total * 1e-4)
        scale = np.divide(1, np.sqrt(spread), out=np.zeros(n_features), where=total > 0)
        scaled = data.rows * scale
        centre(scaled)
        values, vectors = np.linalg.eigh(scaled @ scaled.T)
        real = values > values[-1] * INDEPENDENT
        values, vectors = np.sqrt(values[real]), vectors[:, real]
        scatters = class_scatter(data.with_rows(vectors * values))[1]
        return Moments(data, means, (vectors / values).T @ scaled * scale, kept, scatters)

    def reduce(self, vectors: Floats) -> Floats:
        """Vectors of features in these coordinates."""
        return vectors[..., self.columns] if self.basis is None else vectors @ self.basis.T

    def expand(self, weights: Floats) -> Floats:
        """Linear functions of these coordinates as functions of the features."""
        if self.basis is not None:
            return weights @ self.basis
        expanded = np.zeros((*weights.shape[:-1], self.means.shape[1]))
        expanded[..., self.columns] = weights
        return expanded

    def total(self) -> Floats:
        """The scatter of all samples about their mean."""
        between = self.reduce(between_factor(self.means, self.data.counts))
        square = between.T @ between if self.scatters.ndim == 3 else (between**2).sum(axis=0)
        return np.asarray(self.scatters.sum(axis=0) + square)

    def pooled(
        self, ddof: int = 1, shrinkage: float | None = None, priors: Floats | None = None
    ) -> Floats:
        """The covariance that all classes share, or with `priors` their weighted mean."""
        counts = self.data.counts
        weights = np.ones(len(counts)) if priors is None else priors * counts.sum() / counts
        scatter = np.tensordot(weights, self.scatters, 1)
        covariance = scatter / max(1, counts.sum() - ddof * len(counts))
        return self._mend(covariance, counts.sum() - len(counts), shrinkage, "within the classes")

    def own(self, ddof: int = 1, shrinkage: float | None = None) -> Floats:
        """The covariance of each class."""
        mended = [
            self._mend(
                scatter / max(1, n - ddof), n - 1, shrinkage, f"of class {self.data.name(r)}"
            )
            for r, (scatter, n) in enumerate(zip(self.scatters, self.data.counts, strict=True))
        ]
        return np.array(mended)

    def variances(self) -> Floats:
        """The pooled variance of each coordinate, kept above 0."""
        within, total = self.scatters.sum(axis=0), self.total()
        if within.ndim == 2:
            within, total = np.diag(within), np.diag(total)
        if self.basis is not None:  # the columns were scaled alike before they were rotated
            within = np.full(len(within), within.sum() / len(self.columns))
            total = np.full(len(total), total.sum() / len(self.columns))
        freedom = max(1, len(self.data.rows) - len(self.means))
        least = total * (_LEAST_VARIANCE if within.any() else 1e-3)  # each class is one point
        return np.asarray(np.maximum(within, least) / freedom)

    def _mend(self, covariance: Floats, freedom: int, share: float | None, whose: str) -> Floats:
        """Shrink by `share`, or if that is None, only where it is needed."""
        full = covariance.ndim == 2
        if share is not None:
            number("shrinkage", share, 0, 1)
        if share:
            target = np.diag(self.variances()) if full else self.variances()
            covariance = (1 - share) * covariance + share * target
        if cholesky(covariance) is not None if full else covariance.all():
            return covariance
        size = len(covariance) if full else 1
        if freedom < size:
            cause = "it has too few samples for the number of features"
        else:
            sound = independent_columns(covariance) if full else np.flatnonzero(covariance)
            flat = np.delete(self.columns[: len(covariance)], sound)
            which = self.data.column(flat[0]) if len(flat) and self.basis is None else "some column"
            cause = f"{which} has no variation of its own there"
        message = f"the covariance {whose} is singular: {cause}"
        if share is not None:
            raise InputError(f"{message}; raise shrinkage, or leave it out")
        # As if `size` further samples had been drawn with the pooled variances.
        share = size / (size + freedom)
        warnings.warn(f"{message}; it was shrunk by {share:.2g}", StructprWarning, stacklevel=2)
        if not full:
            return np.where(covariance > 0, covariance, share * self.variances())
        return self._mend(covariance, freedom, share, whose)
