"""Principal components: the Karhunen-Loève expansion in all its forms."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from structpr.core.arrays import Floats
from structpr.core.errors import InputError
from structpr.features.extraction import spectrum
from structpr.features.extraction.projection import Projection, component_count, signs_of
from structpr.features.inputs import (
    Labelled,
    number,
    one_of,
    prior_vector,
    training_rows,
    whole,
)
from structpr.features.moments import centre

MATRICES = ("covariance", "correlation", "autocorrelation", "within", "total")


@dataclass(eq=False, repr=False)
class PCA(Projection):
    """Project on the eigenvectors of a matrix of second moments.

    `components_` holds the axes, each with its largest entry positive. `eigenvalues_` divide by
    the number of samples, so that `mean_squared_error_`, the sum of those dropped, is the error
    of `inverse_transform`. `explained_variance_ratio_` is each one's share of the trace.

    Parameters
    ----------
    n_components : how many to keep, or as a fraction the share of the trace to reach. By default
        as many as the rank.
    matrix : "covariance"; "correlation", for which the columns are standardised; the uncentred
        "autocorrelation"; or, with the classes y, the prior-weighted "within" or "total" scatter.
    priors : as for `BayesClassifier`. With y they can weight any of the matrices.
    smallest : keep the axes of least, but not zero, variance; the least comes first.
    whiten : scale the new features to a mean square of 1.
    solver : "exact", or "randomized" for a quick approximation to a few axes of a large table.

    >>> PCA(matrix="autocorrelation").fit([[1, 1, 1], [2, 2, 2]]).eigenvalues_.round(9).tolist()
    [7.5]
    """

    n_components: float | None = None
    _: KW_ONLY
    matrix: str = "covariance"
    priors: Any = None
    smallest: bool = False
    whiten: bool = False
    solver: str = "exact"

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the axes of the rows X."""
        one_of("matrix", self.matrix, MATRICES)
        one_of("solver", self.solver, ["exact", "randomized"])
        rows = training_rows(self, X)
        asked = self.n_components
        count = whole("n_components", asked) if isinstance(asked, Integral) else None
        found = self._spectrum(rows, y, None if self.smallest else count)
        values, axes = found.values, found.axes
        if not len(values):
            cause = "there is only one sample" if len(rows) == 1 else "the columns are constant"
            raise InputError(f"there are no components: {cause}")
        self.spectrum_ = values
        if len(values) < (count or np.inf) or self.smallest:  # the rest are known to be 0
            self.spectrum_ = np.pad(values, (0, rows.shape[1] - len(values)))
        if self.smallest:
            values, axes = values[::-1], axes[::-1]
        if count is None and asked is not None:
            share = number("n_components, if not a whole number,", asked, 0, 1, ends="()")
            count = int(np.searchsorted(values.cumsum()[:-1], share * found.trace)) + 1
        self.n_components_ = component_count(count, len(values), "the rank of the data is")
        self.eigenvalues_, axes = values[: self.n_components_], axes[: self.n_components_]
        self.components_ = axes * signs_of(axes)
        self.explained_variance_ratio_ = self.eigenvalues_ / found.trace
        self.mean_squared_error_ = max(0.0, found.trace - float(self.eigenvalues_.sum()))
        self.filters_ = self.components_ / self.scale_ / self._units()
        return self

    def inverse_transform(self, X: Any) -> Floats:
        """The rows that these components stand for."""
        check_is_fitted(self)
        return self._restore(X, self.components_ * self.scale_ * self._units())

    def _units(self) -> Floats | float:
        return np.sqrt(self.eigenvalues_)[:, None] if self.whiten else 1.0

    def _spectrum(self, rows: Floats, y: Any, wanted: int | None) -> spectrum.Spectrum:
        weighted = self.priors is not None or self.matrix in ("within", "total")
        if weighted and y is None:
            raise InputError("the matrices 'within' and 'total', and priors, need the classes y")
        if self.solver == "randomized":
            if wanted is None:
                raise InputError("the randomized solver needs a number of the greatest components")
            return spectrum.approximate(self._factor(rows, y if weighted else None), wanted)
        tall = len(rows) > rows.shape[1] * (1 if rows.shape[1] < 500 else 10)
        if weighted or self.matrix != "covariance" or not tall:
            return spectrum.of_factor(self._factor(rows, y if weighted else None), wanted)
        self.mean_, scatter = spectrum.mean_and_scatter(rows)
        self.scale_ = np.ones(rows.shape[1])
        return spectrum.of_square(scatter / len(rows), lambda: self._factor(rows, None), wanted)

    def _factor(self, rows: Floats, y: Any) -> Floats:
        """F such that FᵀF is the matrix. Also sets `mean_` and `scale_`."""
        factor = rows.copy()
        weights = np.full(len(rows), 1 / len(rows))
        self.mean_ = np.zeros(rows.shape[1])
        self.scale_ = np.ones(rows.shape[1])
        if y is not None:
            data = Labelled.of(rows, y)
            priors = prior_vector(self.priors, data.classes, data.counts)
            weights = (priors / data.counts)[data.codes]
        if self.matrix != "autocorrelation":
            self.mean_ = centre(factor, weights)
        if self.matrix == "within":
            factor = rows - np.array([centre(members) for members in data.members()])[data.codes]
        factor *= np.sqrt(weights)[:, None]
        if self.matrix == "correlation":
            spread = np.sqrt(np.einsum("ij,ij->j", factor, factor))
            self.scale_ = np.where(spread > 0, spread, 1)
            factor /= self.scale_
        return factor
