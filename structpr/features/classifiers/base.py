"""What all classifiers share: losses, rejection, ties and results."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_consistent_length, column_or_1d

from structpr.core import decisions
from structpr.core.arrays import Array, Floats
from structpr.core.decisions import Decisions
from structpr.core.errors import InputError
from structpr.core.parallel import map_chunks, thread_count
from structpr.core.results import labels_of
from structpr.features.classifiers.results import Results
from structpr.features.inputs import (
    Labelled,
    frozen,
    is_ready,
    loss_matrix,
    number,
    query_rows,
    slices,
    training_set,
    whole,
)

Part = TypeVar("Part")


@dataclass(eq=False, repr=False, kw_only=True)
class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The base of the classifiers, all of which take these parameters.

    loss : the cost of each decision, as `loss[truth, decided]` in the order of `classes_`, or as
        a mapping such as `{("sick", "well"): 10}` in which other errors cost 1.
    min_posterior : reject a sample whose winner has a lower posterior.
    reject_label : what `predict` gives for a rejected sample.
    """

    loss: Any = None
    min_posterior: float = 0.0
    reject_label: Any = None

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows X and their classes y."""
        data = training_set(self, X, y)
        number("min_posterior", self.min_posterior, 0, 1)
        if (jobs := getattr(self, "n_jobs", None)) is not None:
            thread_count(whole("n_jobs", jobs, -1024))
        if self.reject_label is not None and self.reject_label in data.classes.tolist():
            raise InputError(f"reject_label {self.reject_label!r} is the name of a class")
        self.loss_ = loss_matrix(self.loss, data.classes)
        self.classes_ = data.classes
        self._fit(data)
        return self

    def classify(self, X: Any) -> Results:
        """Each row's label, status, score and tied classes."""
        rows = query_rows(self, X)
        made = Decisions.join(self._map(self._decide, rows))
        return Results(made, self.classes_, self._features_used(rows))

    def predict(self, X: Any) -> Array:
        """Each row's class, or `reject_label`."""
        unchecked = is_ready(self, X) and self._rejects_nan()
        with np.errstate(invalid="ignore", over="ignore"):
            rows = X if unchecked else query_rows(self, X)
            winners = np.concatenate(self._map(self._winners, rows))
        if unchecked and winners.min() < 0:
            query_rows(self, X)
        return labels_of(winners, self.classes_, self.reject_label)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy, with a rejection counted as an error."""
        decided = self.predict(X)
        truth = column_or_1d(y)
        check_consistent_length(decided, truth)
        return float(np.average(decided == truth, weights=sample_weight))

    @property
    def _weighs_risks(self) -> bool:
        return self.loss is not None or self.min_posterior != 0

    def _fit(self, data: Labelled) -> None:
        raise NotImplementedError

    def _decide(self, rows: Floats) -> Decisions:
        raise NotImplementedError

    def _winners(self, rows: Floats) -> Array:
        return self._decide(rows).winner

    def _rejects_nan(self) -> bool:
        """Whether a row that is not finite never has a winner. If so, `predict` need not read the
        table a second time unless some row has none."""
        return False

    def _features_used(self, rows: Floats) -> Array | int:
        return int(rows.shape[1])

    def _cells_per_row(self) -> int:
        """Sets the size of the chunks."""
        return int(max(self.n_features_in_ // 2, 8 * len(self.classes_)))

    def _map(self, work: Callable[[Floats], Part], rows: Floats) -> list[Part]:
        chunks = [rows[part] for part in slices(len(rows), self._cells_per_row())]
        return list(map_chunks(work, chunks, getattr(self, "n_jobs", 1)))

    def _bayes(self, log_likelihoods: Floats, priors: Floats | None = None) -> Decisions:
        priors = np.ones(len(self.classes_)) if priors is None else priors
        by_columns = np.asfortranarray(log_likelihoods)  # NumPy is slow along short rows
        return decisions.bayes(by_columns, priors, self.loss_, self.min_posterior)

    def _greatest(self, rows: Floats, scores: Floats, offsets: Floats | float = 0) -> Array:
        """The winners where the rule is the greatest score. Only near-ties need `_decide`."""
        from structpr.kernels.features.vector_scores import clear_winners

        winners = np.empty(len(scores), np.intp)
        shifts = frozen(offsets + np.zeros(scores.shape[1]))
        if clear_winners(frozen(scores), shifts, 1e-9, winners):
            doubtful = np.flatnonzero(winners < 0)
            winners[doubtful] = self._decide(rows[doubtful]).winner
        return winners


class ScoringClassifier(Classifier):
    """A classifier whose scores are not probabilities.

    A loss or a least posterior needs posteriors. They are softmax(sharpness × score), with the
    sharpness fitted to the training set, so that unit losses change no decision.
    """

    def decision_function(self, X: Any) -> Floats:
        """A score for each class, or for two classes the second's lead over the first."""
        scores = np.concatenate(self._map(self._scores, query_rows(self, X)))
        if scores.shape[1] > 2:
            return scores
        first, second = scores.T
        return np.asarray(np.subtract(second, first, np.zeros(len(first)), where=first != second))

    @available_if(lambda self: self._weighs_risks)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """The posteriors, which are fitted only if there is a `loss` or a `min_posterior`."""
        scores = np.concatenate(self._map(self._scores, query_rows(self, X)))
        return decisions.posteriors(scores * self.sharpness_, np.ones(scores.shape[1]))

    def _scores(self, rows: Floats) -> Floats:
        raise NotImplementedError

    def _calibrate(self, scores: Floats, codes: Array) -> None:
        """Maximise the likelihood. Platt's soft targets keep separable data from certainty."""
        usable = np.isfinite(scores).all(axis=1)
        gaps = scores[usable] - scores[usable].max(axis=1, keepdims=True)
        self.sharpness_ = 1.0
        if not gaps.any():
            return
        gaps /= (unit := -gaps.mean())
        own = gaps[np.arange(len(gaps)), codes[usable]]
        doubt = 1 / (np.bincount(codes)[codes[usable]] + 2)
        rivals = (gaps.sum(axis=1) - own) / (gaps.shape[1] - 1)
        target = ((1 - doubt) * own + doubt * rivals).mean()

        def surprise(log_sharpness: float) -> float:
            sharpness = np.exp(log_sharpness)
            return float(np.log(np.exp(gaps * sharpness).sum(axis=1)).mean() - sharpness * target)

        self.sharpness_ = float(np.exp(minimize_scalar(surprise, bounds=(-5, 15)).x) / unit)
