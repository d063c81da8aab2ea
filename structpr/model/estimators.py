"""The bases of the scikit-learn estimators whose samples are strings or structures."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from structpr.classes.domain import Value
from structpr.core.batch import as_list
from structpr.core.errors import InputError


class StructuralEstimator(BaseEstimator):  # type: ignore[misc]
    """Its X is one column of strings or structures, and not a table of numbers."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


class StructuralClassifier(ClassifierMixin, StructuralEstimator):  # type: ignore[misc]
    """Its `predict` gives None for a sample that it rejects."""

    def score(self, X: Iterable[Value], y: Iterable[Any], sample_weight: Any = None) -> float:
        """The accuracy, with a rejection counted as an error."""
        decided = self.predict(X).tolist()
        truth = as_list(y)
        if len(decided) != len(truth):
            raise InputError(f"there are {len(decided)} samples, but {len(truth)} labels")
        right = [first == second for first, second in zip(decided, truth, strict=True)]
        return float(np.average(right, weights=sample_weight))
