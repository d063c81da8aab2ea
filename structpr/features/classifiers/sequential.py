"""Classifiers that measure one feature at a time, and stop when they are sure."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from structpr.core import decisions, neighbours
from structpr.core.arrays import Array, Bools, Floats
from structpr.core.errors import InputError
from structpr.features.classifiers.base import Classifier
from structpr.features.classifiers.results import Result, Results
from structpr.features.classifiers.stopping import SequentialTest
from structpr.features.densities.model import density_settings, fit_density
from structpr.features.inputs import (
    Labelled,
    column_names,
    number,
    numbers,
    one_of,
    prior_vector,
    query_rows,
    whole,
)
from structpr.features.moments import between_factor, class_scatter


@dataclass(eq=False, repr=False, kw_only=True)
class SequentialClassifier(Classifier):
    """The base of Wald's and Reed's tests. The score is the posterior at the stop, and
    `classify(X).features_used` tells how soon that came.

    taper : None for the plain test, whose bounds are fixed. In the modified test the log bounds
        shrink by (1 - i / max_features)^taper, which forces a decision but does not hold the
        asked error rates.
    max_features : the most features to measure; by default all.
    order : None takes the columns as they come, "best" by falling ratio of the variance between
        the classes to that within them; or a list of columns.
    exhausted : if the features run out first, "decide" among the classes left, or "reject".
    density, covariance, shrinkage, bandwidth, smoothing : see `BayesClassifier`. Each feature's
        likelihood is conditional on the earlier ones, so correlated features count only once.
    priors : for the posterior and for an exhausted test; the bounds do not use them.
    loss, min_posterior, reject_label : see `Classifier`. With a loss the test only says when to
        stop, and the class of least expected loss is decided.
    """

    taper: Any = None
    max_features: int | None = None
    order: Any = None
    exhausted: str = "decide"
    density: str = "gaussian"
    covariance: str = "own"
    shrinkage: float | None = None
    bandwidth: float | str = "scott"
    smoothing: float = 1.0
    priors: Any = "equal"

    def _confusions(self, n_classes: int) -> Floats:
        """The asked P(decided | truth), as [truth, decided]."""
        raise NotImplementedError

    def _tapers(self, n_classes: int) -> Floats:
        return np.full(n_classes, number("taper", self.taper, 0, ends="()"))

    def _fit(self, data: Labelled) -> None:
        one_of("exhausted", self.exhausted, ["decide", "reject"])
        log_spares = np.log1p(-self._confusions(len(data.classes)).T)
        order = self._order(data)
        most = len(order) if self.max_features is None else whole("max_features", self.max_features)
        self.order_ = order[:most]
        tapers = None if self.taper is None else self._tapers(len(data.classes))
        self.test_ = SequentialTest(log_spares, tapers, len(self.order_))
        self.priors_ = prior_vector(self.priors, data.classes, data.counts)
        ordered = data.with_columns(self.order_)
        self.density_ = fit_density(ordered, keep_columns=True, **density_settings(self))

    def _order(self, data: Labelled) -> Array:
        size = data.rows.shape[1]
        if self.order is None:
            return np.arange(size)
        if isinstance(self.order, str):
            one_of("order, if not a list of columns,", self.order, ["best"])
            means, within = class_scatter(data, diagonal=True)
            between = (between_factor(means, data.counts) ** 2).sum(axis=0)
            share = between / np.maximum(between + within.sum(axis=0), np.finfo(float).tiny)
            return np.argsort(-share.round(12), kind="stable")
        names = column_names(self)
        order = np.array([names.index(c) if c in names else c for c in self.order])
        known = order.dtype.kind in "iu" and np.isin(order, range(size)).all()
        if not known or len(set(order)) < len(order):
            raise InputError(f"order must list different columns of the {size}, not {self.order!r}")
        return order

    def classify(self, X: Any) -> Results:
        """Each row's label, status, score, tied classes and number of features used."""
        parts = self._map(self._run, query_rows(self, X))
        logs, alive, steps = map(np.concatenate, zip(*parts, strict=True))
        return Results(self._conclude(logs, alive), self.classes_, steps)

    def stopped_posteriors(self, X: Any) -> Floats:
        """P(class | the features that were measured)."""
        parts = self._map(self._run, query_rows(self, X))
        return decisions.posteriors(np.concatenate([part[0] for part in parts]), self.priors_)

    def start(self) -> Measurement:
        """Begin to classify one sample whose features are yet to be measured."""
        check_is_fitted(self)
        return Measurement(self)

    def trace(self, x: Any) -> Measurement:
        """The finished measurement of one row, with its path between the bounds."""
        measurement = self.start()
        row = np.ravel(x)
        if len(row) != self.n_features_in_:
            raise InputError(f"one row of {self.n_features_in_} features is needed, not {len(row)}")
        while (column := measurement.next_feature) is not None:
            measurement.feed(row[column])
        return measurement

    def _run(self, rows: Floats) -> tuple[Floats, Bools, Array]:
        ordered = rows.take(self.order_, axis=1)
        return self.test_.run(lambda at, n: self.density_.last_step(ordered[at, :n]), len(rows))

    def _cells_per_row(self) -> int:
        return len(self.classes_) * max(8, len(self.order_) // 4)

    def _decide(self, rows: Floats) -> decisions.Decisions:
        return self._conclude(*self._run(rows)[:2])

    def _conclude(self, logs: Floats, alive: Bools) -> decisions.Decisions:
        if self.loss_ is None:
            winners = decisions.bayes(np.where(alive, logs, -np.inf), self.priors_)
            posterior = decisions.posteriors(logs, self.priors_)[range(len(logs)), winners.winner]
            winners.score[:] = posterior
            unsure = posterior < self.min_posterior * (1 - decisions.TOLERANCE)
            made = neighbours.reject(winners, unsure | (winners.winner < 0))
        else:
            made = self._bayes(logs, self.priors_)
        return neighbours.reject(made, (alive.sum(axis=1) > 1) & (self.exhausted == "reject"))


class Measurement:
    """One sample's sequential test, fed a feature at a time.

    For each step so far, `ratios` and `bounds` hold every class's log ratio and log bound as last
    computed, with NaN for the classes that had been dropped before.
    """

    def __init__(self, classifier: SequentialClassifier) -> None:
        self.classifier = classifier
        self.values: list[float] = []
        self.ratios: list[Floats] = []
        self.bounds: list[Floats] = []
        self.result: Result | None = None
        self._logs = np.zeros((1, len(classifier.classes_)))
        self._alive = np.ones(self._logs.shape, bool)

    @property
    def next_feature(self) -> int | None:
        """The column to measure next, or None once there is a result."""
        return None if self.result else int(self.classifier.order_[len(self.values)])

    @property
    def remaining(self) -> list[Any]:
        """The classes that have not been dropped."""
        return list(self.classifier.classes_[self._alive[0]].tolist())

    def feed(self, value: float) -> Result | None:
        """Take the value of `next_feature`, and return the result if the test has stopped."""
        if self.result:
            raise InputError("the test has stopped; call start() for another sample")
        owner = self.classifier
        test = self.classifier.test_
        self.values.append(number(f"column {self.next_feature}", value, -1e150, 1e150))
        step = len(self.values)
        self._logs += owner.density_.last_step(np.array([self.values]))
        self._alive &= self._logs > -np.inf
        shown = np.full((2, *self._logs.shape), np.nan)
        before = ~self._alive
        while self._alive.sum() > 1 and not np.array_equal(self._alive, before):
            before = self._alive
            shown = np.where(before, test.ratios(self._logs, before, step), shown)
            self._alive = test.drop_worst(self._logs, before, step)
        self.ratios.append(shown[0, 0])
        self.bounds.append(shown[1, 0])
        if self._alive.sum() < 2 or step == test.n_steps:
            self.result = Results(owner._conclude(self._logs, self._alive), owner.classes_, step)[0]
        return self.result


@dataclass(eq=False, repr=False)
class WaldClassifier(SequentialClassifier):
    """Wald's test: decide the first class when the likelihood ratio reaches (1 - α) / β, and the
    second when it falls to α / (1 - β).

    Parameters
    ----------
    alpha, beta : P(decide the second | the first) and P(decide the first | the second), with the
        classes in sorted order.
    taper : one exponent, or a pair for the upper and the lower bound.
    The others : see `SequentialClassifier`.

    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(400, 20)) + np.repeat([0, 1], 200)[:, None]
    >>> test = WaldClassifier().fit(X, np.repeat(["low", "high"], 200)).start()
    >>> test.feed(1.5) is None
    True
    >>> test.feed(3.5).label
    'high'
    """

    alpha: float = 0.05
    beta: float = 0.05

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _confusions(self, n_classes: int) -> Floats:
        if n_classes > 2:
            raise InputError(
                f"Only binary classification is supported. For {n_classes} classes use Reed's test"
            )
        alpha = number("alpha", self.alpha, 1e-15, 1, ends="[)")
        beta = number("beta", self.beta, 1e-15, 1, ends="[)")
        number("alpha + beta", alpha + beta, 0, 1, ends="()")
        return np.array([[1 - alpha, alpha], [beta, 1 - beta]])

    def _tapers(self, n_classes: int) -> Floats:
        if np.shape(self.taper) != (2,):
            return super()._tapers(n_classes)
        # Reaching the upper bound drops the second class.
        return np.array([number("taper", q, 0, ends="()") for q in self.taper])[::-1].copy()


@dataclass(eq=False, repr=False)
class ReedClassifier(SequentialClassifier):
    """Reed's test: drop the classes that fall behind, until one is left.

    It holds the asked error rates for two classes, where it is Wald's test, but not for more.

    Parameters
    ----------
    error_rates : each class's chance to be missed, as one number or one a class, shared equally
        among its rivals; or the whole matrix P(decided | truth) as [truth, decided].
    The others : see `SequentialClassifier`.
    """

    error_rates: Any = 0.05

    def _confusions(self, n_classes: int) -> Floats:
        shape = (n_classes,) * min(2, np.ndim(self.error_rates))
        rates = numbers("error_rates", self.error_rates, shape)
        if rates.ndim < 2:
            missed = (rates + np.zeros(n_classes))[:, None]
            rates = np.where(np.eye(n_classes), 1 - missed, missed / (n_classes - 1))
        right = np.diag(rates)
        likeliest = ((rates >= right).sum(axis=0) == 1).all()
        if not (np.allclose(rates.sum(axis=1), 1) and (right < 1).all() and likeliest):
            raise InputError(
                "error_rates must be above 0 and better than guessing, and as a matrix "
                "P(decided | truth) its rows must sum to 1"
            )
        return rates
