"""What the linear extractors share."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin

from structpr.core.arrays import Floats
from structpr.core.errors import InputError
from structpr.features.inputs import as_rows, query_rows, whole


def signs_of(axes: Floats) -> Floats:
    """The factor ±1 that makes each row's largest entry positive; of equal ones, the first."""
    sizes = np.abs(axes)
    largest = (sizes >= sizes.max(axis=1, keepdims=True) * (1 - 1e-9)).argmax(axis=1)
    return np.where(axes[np.arange(len(axes)), largest] < 0, -1.0, 1.0)[:, None]


def component_count(asked: int | None, most: int, why: str) -> int:
    """`asked`, or `most` if that is None."""
    if asked is not None and whole("n_components", asked) > most:
        raise InputError(f"cannot find {asked} components: {why} {most}")
    return most if asked is None else int(asked)


class Projection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The base of the extractors, which map x to `filters_ @ (x - mean_)`."""

    mean_: Floats
    filters_: Floats

    def transform(self, X: Any) -> Floats:
        """The new features of each row."""
        projected = query_rows(self, X) @ self.filters_.T
        projected -= self.filters_ @ self.mean_
        return projected

    @property
    def _n_features_out(self) -> int:
        return len(self.filters_)

    def _restore(self, X: Any, patterns: Floats) -> Floats:
        rows = as_rows(X)
        if rows.shape[1] != len(patterns):
            raise InputError(f"there are {len(patterns)} components, not {rows.shape[1]}")
        return np.asarray(rows @ patterns + self.mean_)
