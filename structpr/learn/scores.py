"""Strings to feature vectors, by their scores against the classes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from structpr.classes.encoding import Setting
from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError
from structpr.core.folds import deal
from structpr.learn.base import Learner
from structpr.learn.etalons import NearestEtalons
from structpr.learn.rows import rows_of, subset
from structpr.learn.sample import read_labels
from structpr.model.estimators import StructuralEstimator
from structpr.model.model import Model

_SCORES: dict[str, Callable[[Model, Any], Floats]] = {
    "distances": Model.distances,
    "log_probabilities": Model.log_probabilities,
    "memberships": Model.memberships,
}
_OF_RULE = {"bayes": "log_probabilities", "fuzzy": "memberships"}


@dataclass(eq=False, repr=False)
class ClassScores(TransformerMixin, StructuralEstimator):  # type: ignore[misc]
    """A column for each class: the string's distance from it, its log probability, or its grade.

    source : a `Model`, or a learner to fit; by default `NearestEtalons()`.
    scores : "distances", "log_probabilities" or "memberships"; by default the model's own kind.
    folds : `fit_transform` scores each training string with a learner fitted to the other folds,
        since a string is always close to a model that has seen it, or a copy of it.

    An infinite or unknown score becomes one well beyond all finite ones of the training strings.

    >>> import structpr
    >>> model = structpr.loads("class wave = /(ud)+/; class flat = /f+/")
    >>> ClassScores(model).fit_transform(["udu", "ff"]).tolist()
    [[1.0, 3.0], [2.0, 0.0]]
    """

    source: Model | Learner | None = None
    scores: str | None = None
    folds: int = 5
    random_state: int = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        if self.scores not in (None, *_SCORES):
            raise InputError(f"`scores` is one of {', '.join(_SCORES)}; not {self.scores!r}")
        X = rows_of(X)
        source = self.source or NearestEtalons()
        self.source_: Any = source if isinstance(source, Model) else clone(source).fit(X, y)
        self.model_: Model = getattr(self.source_, "model_", self.source_)
        self.scores_ = self.scores or _OF_RULE.get(self.model_.decider().rule, "distances")
        found = self._scores(self.source_, X) if isinstance(source, Model) else self._held_out(X, y)
        finite = np.abs(found[np.isfinite(found)])
        beyond = 2 * finite.max(initial=0) + 1
        self.worst_ = beyond if self.scores_ == "distances" else -beyond
        return np.where(np.isfinite(found), found, self.worst_)

    def _held_out(self, X: list[Any], y: Any) -> Floats:
        classes, codes = read_labels(y)
        copies = self.source_._copies(X, y)
        folds = deal(codes, copies, Setting(int, 2).checked("folds", self.folds), self.random_state)
        # The choice that `Auto` made on all strings stands, or the columns would change their kind.
        learner = getattr(self.source_, "best_", self.source_)
        strings = self.source_.encoded(X)
        found = np.empty((len(X), len(self.model_)))
        for others, test in folds:
            # A class that lies wholly in this fold stays in training, or it would have no column.
            train = np.union1d(others, np.flatnonzero(~np.isin(codes, codes[others])))
            fitted = clone(learner)
            if "alphabet" in fitted.get_params():
                fitted.set_params(alphabet=self.model_.alphabet)
            fitted.fit(subset(strings, train), classes[codes[train]])
            found[test] = self._scores(fitted, subset(strings, test))
        return found

    def _scores(self, source: Model | Learner, X: Any) -> Floats:
        if isinstance(source, Model):
            return _SCORES[self.scores_](source, X)
        return _SCORES[self.scores_](source.model_, source.encoded(X))

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        found = self._scores(self.source_, X)
        return np.where(np.isfinite(found), found, self.worst_)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The classes' names."""
        check_is_fitted(self)
        return np.array(self.model_.classes, object)
