"""Few weights that tell classes apart: ridge regression, thinned by dropping the weakest."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from structpr.core.arrays import Array, Bools, Floats
from structpr.core.folds import stratified

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Features: TypeAlias = "Floats | csr_array"

_PENALTIES = np.array([0.03, 0.1, 0.3, 1, 3, 10, 30])
# A few features that were picked from thousands fit the training strings better than new ones.
_FEW, _LEAST_PENALTY_OF_FEW = 200, 0.3
_MOST_DENSE = 1500  # rows; more are solved by iteration, and only so many choose the penalty
_MOST_ITERATIONS = 200
_VIEW_SHARE = 0.25  # of the lines, at most
# A round keeps this share of the weights. Thousands share their work, so more of those can go.
_KEPT, _KEPT_OF_MANY, _MANY = 0.6, 0.25, 5000
_VIEWS_KEPT = 0.77


class Budget(NamedTuple):
    """Each weight takes a line, and so does each view that some weight belongs to."""

    lines: int
    views: Array | None = None  # that of each feature


def fit_weights(
    sparse: csr_array, codes: Array, given: float | None, budget: Budget
) -> tuple[Floats, Floats]:
    """Weights of shape (features, classes), most of them 0, and biases, in units of log odds.

    `given` is the penalty, unless that is to be found.
    """
    targets = np.eye(codes.max() + 1)[codes]
    features = sparse.toarray() if len(codes) <= _MOST_DENSE else sparse
    means = np.asarray(features.mean(axis=0))
    spreads = np.asarray((features * features).mean(axis=0)) - means**2
    varying = spreads > 1e-9
    if not varying.any():
        return np.zeros((len(means), targets.shape[1])), np.log(targets.mean(axis=0))
    penalty, scale = _left_out(features, codes, spreads.sum(), given)
    # With two classes, one's weights are the other's negated.
    fitted = targets[:, :1] if targets.shape[1] == 2 else targets
    emphasis = np.ones(len(means))
    if given is None and budget.lines <= _FEW * fitted.shape[1]:
        penalty = max(penalty, _LEAST_PENALTY_OF_FEW)
        emphasis = _emphasis(features, targets, means, spreads)
        features = features * emphasis
    if not isinstance(features, np.ndarray):
        features = features.tocsr()
    spreads = np.where(varying, spreads, 0) * emphasis**2
    weights = _pruned(features, fitted, penalty * spreads, budget) * emphasis[:, None]
    if targets.shape[1] == 2:  # Each pattern is listed once, in the class that it speaks for.
        lead = 2 * (targets[:, 0].mean() - means @ weights[:, 0]) - 1
        weights = 2 * np.maximum(np.hstack([weights, -weights]), 0)
        return scale * weights, scale * np.array([lead, -lead]) / 2
    return scale * weights, scale * (targets.mean(axis=0) - means @ weights)


def _emphasis(features: Features, targets: Floats, means: Floats, spreads: Floats) -> Floats:
    """Greater for a feature that is steady within the classes, and for one that is not rare."""
    sizes = targets.sum(axis=0)
    between = ((features.T @ targets / sizes - means[:, None]) ** 2) @ sizes / sizes.sum()
    within = np.maximum(spreads - between, 0)
    return np.asarray(np.sqrt(means / (means + 1) / (within + within.mean() + 1e-9)))


def _pruned(features: Features, targets: Floats, alphas: Floats, budget: Budget) -> Floats:
    """`alphas` are what each feature adds to the penalty. One that adds nothing gets no weight."""
    relevance = np.sqrt(np.abs(features.T @ (targets - targets.mean(axis=0))))
    kept = np.repeat(alphas[:, None] > 0, targets.shape[1], axis=1)
    weights: Floats = _solved(features, targets, alphas.sum()) * kept
    while (fewer := _thinned(kept, np.abs(weights) * relevance, budget)) is not None:
        kept = fewer
        weights = np.zeros_like(weights)
        for code in np.flatnonzero(kept.any(axis=0)).tolist():
            own = np.flatnonzero(kept[:, code])
            found = _solved(features[:, own], targets[:, [code]], alphas[own].sum())
            weights[own, code] = found[:, 0]
    return weights


def _solved(features: Features, targets: Floats, alpha: float) -> Floats:
    from sklearn.linear_model import Ridge

    if isinstance(features, np.ndarray):
        ridge = Ridge(alpha, solver="cholesky")
    else:
        ridge = Ridge(alpha, solver="lsqr", max_iter=_MOST_ITERATIONS)
    return np.asarray(ridge.fit(features, targets).coef_).reshape(targets.shape[1], -1).T


def _left_out(
    features: Features, codes: Array, spread: float, penalty: float | None
) -> tuple[float, float]:
    """The penalty that best predicts each row from the others, and the scale for log odds."""
    from sklearn.linear_model import RidgeCV

    n_classes = codes.max() + 1
    if not isinstance(features, np.ndarray):
        rows = np.flatnonzero(stratified(codes, -(-len(codes) // _MOST_DENSE), 0) == 0)
        features = features[rows].toarray()
        codes = codes[rows]
    targets = np.eye(n_classes)[codes]
    penalties = _PENALTIES if penalty is None else np.array([penalty])
    search = RidgeCV(penalties * spread, scoring="neg_mean_squared_error", store_cv_results=True)
    search.fit(features, targets)
    best = int(np.abs(penalties * spread - search.alpha_).argmin())
    outputs = search.cv_results_[:, :, best]
    # As in Platt's method, the truths are softened, or separable classes would get endless odds.
    soft = (len(codes) * targets + 1) / (len(codes) + n_classes)

    def loss(scale: float) -> float:
        return float(-(soft * log_softmax(scale * outputs, axis=1)).sum())

    found = minimize_scalar(loss, bounds=(1, 100), method="bounded")
    return float(penalties[best]), round(float(found.x), 1)


def _thinned(kept: Bools, merits: Floats, budget: Budget) -> Bools | None:
    """Which weights survive one more round, or None if those that are kept fit the budget."""
    count = int(kept.sum())
    room = budget.lines
    fewer = kept
    if budget.views is not None:
        most = max(1, int(budget.lines * _VIEW_SHARE))
        used = np.unique(budget.views[kept.any(axis=1)])
        room -= min(most, len(used))
        if len(used) > most:
            worth = np.bincount(budget.views, (merits**2).sum(axis=1))[used]
            best = np.argsort(-worth, kind="stable")[: max(most, int(len(used) * _VIEWS_KEPT))]
            fewer = kept & np.isin(budget.views, used[best])[:, None]
    if fewer is kept and count <= room:
        return None
    wanted = max(room, int(count * (_KEPT_OF_MANY if count > _MANY else _KEPT)))
    candidates = np.flatnonzero(fewer)
    # Features that always go together have equal merits but for rounding, which must not choose.
    ranks = np.argsort(-merits.flat[candidates].astype(np.float32), kind="stable")
    survivors = np.zeros_like(kept)
    survivors.flat[candidates[ranks[:wanted]]] = True
    return survivors
