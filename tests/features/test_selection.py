from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector

from structpr.core.errors import InputError, LimitError
from structpr.features import CentroidClassifier, ClassDensities, FeatureSelector, separability
from structpr.features.selection.criteria import CRITERIA
from structpr.features.selection.selector import SEARCHES

MONOTONE = "trace", "determinant", "log_determinant", "bhattacharyya", "chernoff", "divergence"


def table(seed=0, size=8, rows=120):
    return make_classification(
        rows, size, n_informative=4, n_redundant=0, n_classes=3, random_state=seed
    )


def scatter(X, y):
    within = sum((y == c).mean() * np.atleast_2d(np.cov(X[y == c].T, bias=True)) for c in set(y))
    return within, np.cov(X.T, bias=True) - within


def trace(X, y):
    return np.trace(np.linalg.solve(*scatter(X, y)))


def chosen(X, y, size, **parameters):
    return FeatureSelector(size, **parameters).fit(X, y).selected_.tolist()


def test_criteria_follow_their_definitions(blobs):
    X, y, _ = blobs
    within, between = scatter(X, y)
    ratio = np.linalg.det(within + between) / np.linalg.det(within)
    assert np.linalg.det(between) == approx(0)
    assert separability(X, y, "trace") == approx(trace(X, y))
    assert separability(X, y, "trace_ratio") == approx(np.trace(between) / np.trace(within))
    assert separability(X, y, "determinant") == approx(ratio)
    assert separability(X, y, "log_determinant") == approx(np.log(ratio))
    densities = ClassDensities.fit(X, y)
    for name in ("bhattacharyya", "chernoff", "divergence", "patrick_fisher", "kolmogorov"):
        assert separability(X, y, name, s=0.2) == approx(densities.overall(name, s=0.2))
    assert separability(X, y, "bayesian") == approx(densities.bayesian_distance())
    weighted = ClassDensities.fit(X, y, covariance="pooled").overall("divergence", weighted=True)
    assert separability(X, y, "divergence", covariance="pooled", weighted=True) == approx(weighted)


@pytest.mark.parametrize(("plus", "minus"), [(1, 0), (0, 1), (2, 1), (3, 1), (1, 2), (2, 3)])
@pytest.mark.parametrize("seed", range(3))
def test_sequential_searches_follow_their_definition(plus, minus, seed):
    X, y = table(seed)
    held = set() if plus > minus else set(range(8))
    while len(held) != 4:
        moves = ["+"] * plus + ["-"] * minus
        for move in moves if plus > minus else moves[::-1]:
            options = [held ^ {c} for c in range(8) if (c in held) == (move == "-")]
            held = max(options, key=lambda subset: trace(X[:, sorted(subset)], y))
    search = {(1, 0): "forward", (0, 1): "backward"}.get((plus, minus), "plus_minus")
    assert set(chosen(X, y, 4, search=search, plus=plus, minus=minus)) == held


def test_min_max_follows_its_definition():
    X, y = table()
    alone = [trace(X[:, [c]], y) for c in range(8)]
    held = [int(np.argmax(alone))]
    while len(held) < 5:
        left = [c for c in range(8) if c not in held]
        held.append(max(left, key=lambda c: min(trace(X[:, [x, c]], y) - alone[x] for x in held)))
    assert chosen(X, y, 5, search="min_max") == held


def test_the_optimal_searches_match_brute_force():
    X, y = table(3, 9)
    best = max(combinations(range(9), 3), key=lambda subset: trace(X[:, subset], y))
    assert chosen(X, y, 3, search="exhaustive") == list(best)
    own = {"criterion": trace, "criterion_params": {"monotone": True}}
    assert chosen(X, y, 3, search="branch_and_bound", **own) == list(best)


@settings(max_examples=80)
@given(st.integers(0, 999), st.integers(1, 11), st.sampled_from(MONOTONE), st.booleans())
def test_branch_and_bound_finds_the_exhaustive_answer(seed, size, criterion, singular):
    X, y = table(seed, 11)
    if singular:
        X[:, 3], X[:, 7] = X[:, 0], 0.1
    found = chosen(X, y, size, criterion=criterion, search="branch_and_bound")
    assert found == chosen(X, y, size, criterion=criterion, search="exhaustive")


def test_branch_and_bound_at_full_size_tries_few_subsets():
    X, y = table(0, 24, 500)
    optimal = FeatureSelector(10, search="branch_and_bound", max_subsets=100_000).fit(X, y)
    assert optimal.score_ >= FeatureSelector(10, search="plus_minus").fit(X, y).score_ - 1e-12


@pytest.mark.parametrize("criterion", sorted({*CRITERIA} - {*MONOTONE}))
def test_branch_and_bound_refuses_what_is_not_monotone(criterion):
    with pytest.raises(InputError, match="monotone"):
        chosen(*table(), 3, criterion=criterion, search="branch_and_bound")


@pytest.mark.parametrize(
    ("direction", "estimator"),
    [("forward", None), ("backward", None), ("forward", CentroidClassifier())],
)
def test_cross_validation_agrees_with_scikit_learn(direction, estimator):
    X, y = table(1, rows=150)
    twin = SequentialFeatureSelector(
        estimator or LinearDiscriminantAnalysis(), n_features_to_select=4, direction=direction
    )
    options = {"criterion": "cross_validation", "criterion_params": {"estimator": estimator}}
    found = FeatureSelector(4, search=direction, **options).fit(X, y)
    assert found.get_support().tolist() == twin.fit(X, y).get_support().tolist()


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("criterion", [*MONOTONE[::2], "divergence"])
def test_redundant_columns_are_passed_over(iris, search, criterion):
    X = np.column_stack([np.full(150, 0.1), iris[0], iris[0][:, 2]])
    selector = FeatureSelector(4, search=search, criterion=criterion).fit(X, iris[1])
    assert selector.score_ == approx(separability(*iris, criterion), rel=1e-5)


@pytest.mark.parametrize("criterion", ["trace", "trace_ratio", "bhattacharyya", "cross_validation"])
def test_more_features_than_samples(criterion):
    X, y = np.random.default_rng(0).normal(size=(30, 1500)), np.arange(30) % 2
    X[:, 1234] += 6 * y
    assert chosen(X, y, 2, criterion=criterion)[0] == 1234


def test_a_perfect_column_comes_first(iris):
    X = np.column_stack([iris[0], np.repeat([1, 2, 3], 50)])
    for criterion in (*MONOTONE, "trace_ratio", "cross_validation"):
        assert chosen(X, iris[1], 2, criterion=criterion)[0] == 4


def test_bad_input_is_named(iris):
    X, y = table(0, 40, 30)
    with pytest.raises(InputError, match="too few samples to judge 40 features"):
        chosen(X, y, 5, search="backward")
    with pytest.raises(InputError, match="class 'virginica' has too few samples"):
        chosen(iris[0][:101], iris[1][:101], 1, criterion="divergence")
    with pytest.raises(InputError, match="cannot keep 5 features of 4"):
        chosen(*iris, 5)
    with pytest.raises(InputError, match="plus and minus must differ"):
        chosen(*iris, 2, search="plus_minus", plus=1)
    with pytest.raises(InputError, match="does not take 'cv'"):
        chosen(*iris, 2, criterion_params={"cv": 3})
    for search in ("exhaustive", "branch_and_bound"):
        with pytest.raises(LimitError, match="max_subsets"):
            chosen(*iris, 2, search=search, max_subsets=3)
