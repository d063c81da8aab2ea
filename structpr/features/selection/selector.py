"""The estimator that keeps the best columns."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from structpr.core.arrays import Bools
from structpr.core.errors import InputError
from structpr.features.inputs import mapping, one_of, training_set, whole
from structpr.features.selection import searches
from structpr.features.selection.criteria import make_criterion
from structpr.features.selection.criterion import Criterion

SEARCHES = ("forward", "backward", "plus_minus", "min_max", "branch_and_bound", "exhaustive")


@dataclass(eq=False, repr=False)
class FeatureSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keep the columns that together separate the classes best.

    After `fit`, `selected_` lists them in the order in which they came in, `score_` is the
    criterion's value on them, and `scores_` its value on the first one, two and so on.

    Parameters
    ----------
    n_features : how many to keep; by default half.
    criterion : from the scatter D within and B between the classes, "trace" tr(D⁻¹B),
        "trace_ratio" tr B / tr D, "determinant" det(D + B) / det D or "log_determinant"; a
        distance of `ClassDensities`, which is multiplied by the two priors and summed over the
        pairs of classes; "bayesian"; "cross_validation", which is 1 less the error; or a function
        of some columns and y, of which more is better.
    search : "forward", "backward", "plus_minus", "min_max", or the optimal "branch_and_bound"
        and "exhaustive".
    criterion_params : for "cross_validation", `estimator` (by default linear discriminant
        analysis) and `cv`, which is a number of folds (5) that keep equal rows together, or your
        own splits. For a distance, `s`, `weighted` and the settings of the densities.
        For a function, its own, and `monotone=True` to allow branch and bound.
    plus, minus : the steps forwards and backwards in each round of "plus_minus".
    max_subsets : the optimal searches give up past this many.

    >>> from sklearn.datasets import load_iris
    >>> FeatureSelector(2).fit(*load_iris(return_X_y=True)).selected_.tolist()
    [2, 0]
    """

    n_features: int | None = None
    _: KW_ONLY
    criterion: Any = "trace"
    search: str = "forward"
    criterion_params: dict[str, Any] | None = None
    plus: int = 2
    minus: int = 1
    max_subsets: int = 50_000_000

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the columns of X for the classes y."""
        one_of("search", self.search, SEARCHES)
        data = training_set(self, X, y)
        n = data.rows.shape[1]
        size = max(1, n // 2) if self.n_features is None else whole("n_features", self.n_features)
        if size > n:
            raise InputError(f"cannot keep {size} features of {n}")
        options = mapping("criterion_params", self.criterion_params)
        criterion = make_criterion(self.criterion, data, options)
        self.selected_ = np.array(self._search(criterion, n, size))
        leading = (self.selected_[None, :count] for count in range(1, size + 1))
        self.scores_ = np.concatenate([criterion.values(subset) for subset in leading])
        self.score_ = float(self.scores_[-1])
        return self

    def _search(self, criterion: Criterion, n: int, size: int) -> list[int]:
        most = whole("max_subsets", self.max_subsets)
        if self.search == "min_max":
            return searches.min_max(criterion, n, size)
        if self.search == "exhaustive":
            return searches.exhaustive(criterion, n, size, most)
        if self.search == "branch_and_bound":
            if not criterion.monotone:
                raise InputError(
                    "branch and bound needs a criterion that never falls when a feature is added, "
                    f"and {self.criterion!r} is not known to be monotone; use 'trace', a "
                    "determinant, or the plain Gaussian 'bhattacharyya', 'chernoff' or 'divergence'"
                )
            return searches.branch_and_bound(criterion, n, size, most)
        asked = whole("plus", self.plus, 0), whole("minus", self.minus, 0)
        steps = {"forward": (1, 0), "backward": (0, 1)}.get(self.search, asked)
        return searches.plus_minus(criterion, n, size, *steps)

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)
