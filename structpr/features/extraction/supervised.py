"""Projections that separate classes: Fisher's, and Fukunaga and Koontz's."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np

from structpr.core.errors import InputError
from structpr.features.extraction import spectrum
from structpr.features.extraction.projection import Projection, component_count, signs_of
from structpr.features.inputs import prior_vector, training_set, whole
from structpr.features.moments import INDEPENDENT, Moments, between_factor, whitener


class _Supervised(Projection):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


@dataclass(eq=False, repr=False)
class FisherProjection(_Supervised):
    """The axes with the greatest ratio of scatter between the classes to scatter within them.

    `filters_` holds the axes, scaled to a pooled variance of 1. `eigenvalues_` are those of D⁻¹B,
    and `explained_variance_ratio_` their shares.

    Parameters
    ----------
    n_components : by default all, which is at most one fewer than there are classes.
    priors, shrinkage : as for `BayesClassifier`.
    """

    n_components: int | None = None
    _: KW_ONLY
    priors: Any = None
    shrinkage: float | None = None

    def fit(self, X: Any, y: Any) -> Self:
        """Find the axes for the rows X and their classes y."""
        data = training_set(self, X, y)
        priors = prior_vector(self.priors, data.classes, data.counts)
        moments = Moments.of(data)
        root = whitener(moments.pooled(0, self.shrinkage, priors))
        between = moments.reduce(between_factor(moments.means, priors)) @ root.T
        _, singular, axes = np.linalg.svd(between, full_matrices=False)
        values = singular[: len(priors) - 1] ** 2
        rank = int((values > INDEPENDENT * values[0]).sum())
        if not rank:
            raise InputError("the classes have the same mean, so no axis separates them")
        count = component_count(self.n_components, rank, "the rank of the classes' means is")
        filters = moments.expand(axes[:count] @ root)
        self.filters_ = filters * signs_of(filters)
        self.mean_ = priors @ moments.means
        self.eigenvalues_ = values[:count]
        self.explained_variance_ratio_ = self.eigenvalues_ / values.sum()
        return self


@dataclass(eq=False, repr=False)
class FukunagaKoontz(_Supervised):
    """The axes that carry much of one class's energy and little of the other's.

    With P₁K₁ + P₂K₂ whitened, the classes' autocorrelations share their eigenvectors, with the
    eigenvalues λ and 1 - λ. Both ends are kept. More classes go each against the rest.
    `filters_` holds the axes, `eigenvalues_` their λ, and `owners_` the class whose λ it is.

    Parameters
    ----------
    n_each_end : how many axes to keep from each end. Where the ends meet, all are kept once.
    priors : as for `BayesClassifier`.
    """

    n_each_end: int = 1
    _: KW_ONLY
    priors: Any = None

    def fit(self, X: Any, y: Any) -> Self:
        """Find the axes for the rows X and their classes y."""
        data = training_set(self, X, y)
        count = whole("n_each_end", self.n_each_end)
        priors = prior_vector(self.priors, data.classes, data.counts)
        factor = data.rows * np.sqrt(priors / data.counts)[data.codes, None]
        scale = np.sqrt((factor**2).sum(axis=0))
        scale[scale == 0] = 1
        whole_set = spectrum.of_factor(factor / scale, None)
        rank = len(whole_set.values)
        if count > rank:
            raise InputError(f"cannot keep {count} axes from each end: the data's rank is {rank}")
        root = whole_set.axes / np.sqrt(whole_set.values)[:, None] / scale
        ends = np.union1d(range(count), range(rank - count, rank))[::-1]
        owners = range(len(priors) if len(priors) > 2 else 1)
        values, axes = [], []
        for code in owners:
            white = factor[data.codes == code] @ root.T
            shares, vectors = np.linalg.eigh(white.T @ white)
            values.append(shares[ends].clip(0, 1))
            axes.append(vectors.T[ends] @ root)
        filters = np.vstack(axes)
        self.filters_ = filters * signs_of(filters)
        self.mean_ = np.zeros(len(scale))
        self.eigenvalues_ = np.concatenate(values)
        self.owners_ = data.classes[np.repeat(owners, len(ends))]
        return self
