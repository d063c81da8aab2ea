"""Independent components, by scikit-learn's FastICA iteration with any of five contrasts."""

import warnings
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.utils.validation import check_is_fitted

from structpr.core.arrays import Floats
from structpr.core.errors import StructprWarning
from structpr.features.extraction.pca import PCA
from structpr.features.extraction.projection import Projection, signs_of
from structpr.features.inputs import number, one_of, training_rows, whole

CONTRASTS = ("logcosh", "exp", "kurtosis", "moments", "odd_even")

# Hyvärinen's weights for s·exp(-s²/2) and exp(-s²/2).
_ODD, _EVEN = 36 / (8 * np.sqrt(3) - 9), 24 / (16 * np.sqrt(3) - 27)
# 2n × the negentropy by moments is Jarque and Bera's statistic. A Gaussian direction passes this
# once in a thousand times.
_GAUSSIAN_BELOW = 13.8


def _mean(values: Floats) -> Floats:
    return np.asarray(values.mean(axis=-1, keepdims=True))


# Each contrast gives the derivative g(s) of its measure, and the mean of g'(s).
def _logcosh(s: Floats, a: float) -> tuple[Floats, Floats]:
    g = np.tanh(np.multiply(s, a, out=s), out=s)
    return g, a * (1 - np.vecdot(g, g) / s.shape[-1])


def _kurtosis(s: Floats) -> tuple[Floats, Floats]:
    square = s * s
    return square * s, 3 * square.mean(axis=-1)


def _moments(s: Floats) -> tuple[Floats, Floats]:
    """Of E[s³]²/12 + kurt²/48."""
    square = s * s
    skew = _mean(square * s)
    kurtosis = _mean(square * square) - 3
    slope = skew * _mean(s) + kurtosis / 2 * _mean(square)
    return square * (skew / 2 + kurtosis / 6 * s), slope[..., 0]


def _odd_even(s: Floats) -> tuple[Floats, Floats]:
    """Of k₁ E[s exp(-s²/2)]² + k₂ (E[exp(-s²/2)] - √½)²."""
    square = s * s
    bell = np.exp(square / -2)
    odd = _ODD * _mean(s * bell)
    even = _EVEN * (_mean(bell) - np.sqrt(0.5))
    slope = (odd * s * (square - 3) + even * (square - 1)) * bell
    return (odd * (1 - square) - even * s) * bell, slope.mean(axis=-1)


@dataclass(eq=False, repr=False)
class ICA(Projection):
    """Find the independent sources s of x = As + mean, by making them least Gaussian.

    `filters_` unmixes and `mixing_` is A. Sources have variance 1, come in falling order of
    `negentropy_` (by moments), and have the sign that makes the largest entry of their column of
    A positive. This warns if more than one looks Gaussian, since those cannot be told apart.

    Parameters
    ----------
    n_components : how many sources; by default the rank of the data, which is also the most.
    contrast : "logcosh", "exp" or "kurtosis"; or, to use skewness too, "moments" or "odd_even".
    a : the a of (1/a) log cosh(as), from 1 to 2.
    algorithm, max_iter, tol, random_state : as for scikit-learn's `FastICA`.
    """

    n_components: int | None = None
    _: KW_ONLY
    contrast: str = "logcosh"
    a: float = 1.0
    algorithm: str = "parallel"
    max_iter: int = 200
    tol: float = 1e-4
    random_state: Any = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the sources of the mixtures in the columns of X."""
        from sklearn.decomposition import FastICA

        one_of("contrast", self.contrast, CONTRASTS)
        one_of("algorithm", self.algorithm, ["parallel", "deflation"])
        functions = {"kurtosis": _kurtosis, "moments": _moments, "odd_even": _odd_even}
        functions["logcosh"] = partial(_logcosh, a=number("a", self.a, 1, 2))
        iteration = FastICA(
            algorithm=self.algorithm,
            whiten=False,
            fun=functions.get(self.contrast, self.contrast),
            max_iter=whole("max_iter", self.max_iter),
            tol=number("tol", self.tol, 0),
            random_state=self.random_state,
        )
        rows = training_rows(self, X)
        count = None if self.n_components is None else whole("n_components", self.n_components)
        pca = PCA(count, whiten=True).fit(rows)
        white = pca.filters_ @ (rows - pca.mean_).T
        rotation = np.ones((1, 1))
        self.n_iter_ = 1
        if len(white) > 1:
            with config_context(assume_finite=True, skip_parameter_validation=True):
                rotation = iteration.fit(white.T).components_
                self.n_iter_ = iteration.n_iter_
        sources = rotation @ white
        squares = sources * sources
        skew, fourth = (np.vecdot(squares, power) / len(rows) for power in (sources, squares))
        negentropy = skew**2 / 12 + (fourth - 3) ** 2 / 48
        order = np.argsort(-negentropy, kind="stable")
        patterns = rotation[order] * np.sqrt(pca.eigenvalues_) @ pca.components_
        signs = signs_of(patterns)
        self.filters_ = signs * rotation[order] @ pca.filters_
        self.mixing_ = (signs * patterns).T
        self.mean_ = pca.mean_
        self.negentropy_ = negentropy[order]
        if (doubtful := (2 * len(rows) * negentropy < _GAUSSIAN_BELOW).sum()) > 1:
            warnings.warn(
                f"the last {doubtful} sources look Gaussian, so they cannot be told apart",
                StructprWarning,
                stacklevel=2,
            )
        return self

    def inverse_transform(self, X: Any) -> Floats:
        """The mixtures of these sources."""
        check_is_fitted(self)
        return self._restore(X, self.mixing_.T)
