"""The criteria of feature selection, by name."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv, cross_val_score

from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError
from structpr.core.folds import deal, numbered
from structpr.features.densities import formulas
from structpr.features.densities.distances import DISTANCES, ClassDensities
from structpr.features.densities.formulas import WHOLE, WITHOUT_EACH, Algebra
from structpr.features.inputs import Labelled, as_rows, number, one_of, row_copies, slices
from structpr.features.measures.counts import ratio
from structpr.features.selection.criterion import Criterion, Gram, Scatter

_OF_SCATTER = ("trace", "trace_ratio", "determinant", "log_determinant")
_MEANINGS = {
    "trace": "tr(inv(within) between)",
    "trace_ratio": "tr(between) / tr(within)",
    "determinant": "det(within + between) / det(within)",
    "log_determinant": "ln(det(within + between) / det(within))",
    "bhattacharyya": "Bhattacharyya distance",
    "chernoff": "Chernoff distance",
    "divergence": "divergence",
    "patrick_fisher": "Patrick-Fisher distance",
    "kolmogorov": "Kolmogorov distance",
    "bayesian": "Bayesian distance: the mean sum of squared posteriors",
    "cross_validation": "accuracy on the folds that chose the features",
}
CRITERIA = tuple(_MEANINGS)


def describe(name: str, options: Mapping[str, Any]) -> str:
    """What the value of a criterion is, in a few words.

    >>> describe("divergence", {})
    'divergence times both priors, summed over pairs of classes'
    """
    meaning = _MEANINGS[name]
    if name not in DISTANCES:
        return meaning
    if options.get("weighted"):
        meaning = f"weighted {meaning}"
    return f"{meaning} times both priors, summed over pairs of classes"


def separability(X: Any, y: Any, criterion: Any = "trace", **options: Any) -> float:
    """A criterion of `FeatureSelector` on all the columns of X.

    >>> round(separability([[0], [2], [4], [6]], list("aabb"), "determinant"), 9)
    5.0
    """
    data = Labelled.of(as_rows(X), y)
    everything = np.arange(data.rows.shape[1])[None]
    return float(make_criterion(criterion, data, options).values(everything)[0])


def make_criterion(name: Any, data: Labelled, options: Mapping[str, Any]) -> Criterion:
    """A criterion from its name, or from a function of some columns and the labels."""
    if callable(name):
        rest = {key: value for key, value in options.items() if key != "monotone"}
        each = _one_by_one(data, partial(name, **rest))
        return Criterion(each, bool(options.get("monotone")), 1e-12)
    one_of("criterion", name, CRITERIA)
    allowed = {"estimator", "cv"} if name == "cross_validation" else set()
    if name in (*DISTANCES, "bayesian"):
        allowed = {"density", "covariance", "priors", "shrinkage", "bandwidth", "smoothing"}
        allowed |= {"s", "weighted"} if name in DISTANCES else set()
    for option in sorted(options.keys() - allowed):
        raise InputError(f"the criterion {name!r} does not take {option!r}")
    if name == "cross_validation":
        return _cross_validation(data, **options)
    if name in _OF_SCATTER:
        return _of_scatter(name, Scatter(data))
    if name in ("kolmogorov", "bayesian") or options.keys() - {"s"}:
        each = _one_by_one(data, partial(_of_densities, name, **options))
        return Criterion(each, tolerance=1e-9)
    exponent = number("s", options.get("s", 0.5), 0, 1, ends="()") if name == "chernoff" else 0.5
    return _of_gaussians(name, Scatter(data), exponent)


def _monotone(formula: Callable[[Algebra, Array], Floats], grams: Sequence[Gram]) -> Criterion:
    tolerance = 1e-6 if any(gram.ridge is not None for gram in grams) else 1e-10
    whole, shortcut = partial(formula, WHOLE), partial(formula, WITHOUT_EACH)
    return Criterion(whole, True, tolerance, shortcut, len(grams))


def _of_scatter(name: str, scatter: Scatter) -> Criterion:
    if name == "trace_ratio":

        def trace_ratio(subsets: Array) -> Floats:
            above, below = scatter.between_variances[subsets], scatter.within_variances[subsets]
            return ratio(above.sum(axis=1), np.maximum(below, above * 1e-9).sum(axis=1), 0)

        return Criterion(trace_ratio, tolerance=1e-10)
    within, between = scatter.within(), scatter.between()

    def formula(algebra: Algebra, subsets: Array) -> Floats:
        d, b = within.blocks(subsets), between.blocks(subsets)
        if name == "trace":
            return algebra.trace(d, b)
        logarithm = algebra.log_det(d + b) - algebra.log_det(d)
        return np.exp(logarithm) if name == "determinant" else logarithm

    return _monotone(formula, [within])


def _of_gaussians(name: str, scatter: Scatter, s: float) -> Criterion:
    grams, shares = scatter.covariances(), scatter.shares

    def formula(algebra: Algebra, subsets: Array) -> Floats:
        blocks, means = [gram.blocks(subsets) for gram in grams], scatter.means[:, subsets]
        total: Any = 0
        for a, b in combinations(range(len(grams)), 2):
            pair = formulas.Pair(means[a] - means[b], blocks[a], blocks[b])
            if name == "patrick_fisher":
                distance = formulas.patrick_fisher(pair)
            elif name == "divergence":
                distance = formulas.divergence(pair, algebra)
            else:
                distance = formulas.chernoff(pair, s, algebra)
            total = total + shares[a] * shares[b] * distance
        return np.asarray(total)

    if name == "patrick_fisher":
        return Criterion(partial(formula, WHOLE), tolerance=1e-10, depth=len(grams))
    return _monotone(formula, grams)


def _of_densities(
    name: str, X: Floats, y: Array, s: float = 0.5, weighted: bool = False, **settings: Any
) -> float:
    if not np.ptp(X, axis=0).any():
        return 0.0
    densities = ClassDensities.fit(X, y, **settings)
    if name == "bayesian":
        return densities.bayesian_distance()
    return densities.overall(name, s=s, weighted=weighted)


def _one_by_one(
    data: Labelled, merit: Callable[[Floats, Array], float]
) -> Callable[[Array], Floats]:
    labels = data.classes[data.codes]

    def values(subsets: Array) -> Floats:
        found = np.array([merit(data.rows[:, np.sort(s)], labels) for s in subsets], np.float64)
        if np.isnan(found).any():
            columns = sorted(subsets[np.isnan(found).argmax()].tolist())
            raise InputError(f"the criterion is NaN for the columns {columns}")
        return found

    return values


def _cross_validation(data: Labelled, estimator: Any = None, cv: Any = 5) -> Criterion:
    """The mean accuracy over the folds. Without an estimator it is that of linear discriminant
    analysis, for which each fold's covariance is found once and serves every subset."""
    try:
        splitter = check_cv(cv, data.codes, classifier=True)
        folds = list(splitter.split(data.rows, data.codes))
    except ValueError as error:
        raise InputError(f"cannot cross-validate: {error}") from None
    if cv is None or isinstance(cv, Integral):  # the same folds, but with equal rows together
        codes = numbered(data.codes.tolist())
        folds = deal(codes, row_copies(data.rows), len(folds), None).splits()
    if estimator is not None:

        def accuracy(X: Floats, y: Array) -> float:
            return float(cross_val_score(estimator, X, y, cv=folds, error_score="raise").mean())

        return Criterion(_one_by_one(data, accuracy))
    judges = [_held_out_accuracy(data.take(train), data.take(test)) for train, test in folds]
    return Criterion(lambda subsets: np.mean([judge(subsets) for judge in judges], axis=0))


def _held_out_accuracy(train: Labelled, test: Labelled) -> Callable[[Array], Floats]:
    present, codes = np.unique(train.codes, return_inverse=True)
    scatter = Scatter(Labelled(train.rows, codes, train.classes[present], train.counts[present]))
    within, origin = scatter.within(), scatter.shares @ scatter.means
    gaps, columns = (scatter.means - origin).T, np.ascontiguousarray((test.rows - origin).T)

    def accuracies(subsets: Array) -> Floats:
        means = gaps[subsets]
        weights = np.linalg.solve(within.blocks(subsets), means)
        intercepts = np.log(scatter.shares) - (weights * means).sum(axis=1) / 2
        right = np.empty(len(subsets))
        for part in slices(len(subsets), 8 * len(test.rows) * max(means.shape[1:])):
            scores = columns[subsets[part]].mT @ weights[part] + intercepts[part, None]
            right[part] = (present[scores.argmax(axis=2)] == test.codes).sum(axis=1)
        return right / len(test.rows)

    return accuracies
