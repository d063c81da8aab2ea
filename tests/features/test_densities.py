import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.stats import gaussian_kde, multivariate_normal

from structpr.core.errors import InputError
from structpr.features import ClassDensities

MEANS = np.array([[0, 0], [1.5, 0.5], [-1, 2]])
SHAPES = np.array([[[1, 0.3], [0.3, 1]], [[2, -0.5], [-0.5, 0.8]], [[0.5, 0], [0, 1.5]]])
TICKS = np.linspace(-11, 11, 441)
GRID, CELL = np.dstack(np.meshgrid(TICKS, TICKS)).reshape(-1, 2), (TICKS[1] - TICKS[0]) ** 2
ON_GRID = np.array([multivariate_normal(*p).pdf(GRID) for p in zip(MEANS, SHAPES, strict=True)])


def integrals(p, q, cell):
    return {
        "bhattacharyya": -np.log(np.sqrt(p * q).sum() * cell),
        "chernoff": -np.log((p**0.3 * q**0.7).sum() * cell),
        "divergence": ((p - q) * np.log(p / q)).sum() * cell,
        "patrick_fisher": np.sqrt(((p - q) ** 2).sum() * cell),
    }


def assert_matches(densities, p, q, cell, rel):
    for weighted, (first, second) in (False, (1, 1)), (True, densities.priors):
        for name, wanted in integrals(first * p, second * q, cell).items():
            assert densities.distance(name, s=0.3, weighted=weighted) == approx(wanted, rel=rel)
    error = np.minimum(first * p, second * q).sum() * cell
    assert densities.distance("kolmogorov") == approx(1 - 2 * error, abs=2e-3)
    assert densities.bayes_error() == approx(error, abs=1e-3)


def test_checked_values(iris):
    pair = ClassDensities.fit(iris[0][50:], iris[1][50:])
    assert pair.distance("bhattacharyya") == approx(1.96432, abs=5e-6)
    assert pair.distance("divergence") == approx(17.92276, abs=5e-6)
    assert pair.error_bound("bhattacharyya") == approx(0.07013, abs=5e-6)
    named = ClassDensities.fit(*iris).distance("bhattacharyya", "versicolor", "virginica")
    assert named == approx(1.96432, abs=5e-6)


def test_closed_forms_match_integration():
    assert_matches(
        ClassDensities.gaussian(MEANS[:2], SHAPES[:2], [0.3, 0.7]), *ON_GRID[:2], CELL, 1e-6
    )
    shared = ClassDensities.gaussian(MEANS[:2], SHAPES[[0, 0]], [0.3, 0.7])
    moved = multivariate_normal(MEANS[1], SHAPES[0]).pdf(GRID)
    assert shared.bayes_error() == approx(
        np.minimum(0.3 * ON_GRID[0], 0.7 * moved).sum() * CELL, 1e-4
    )


def test_kernel_estimates_match_integration():
    rng = np.random.default_rng(0)
    samples = rng.normal(size=40), rng.normal(1, 1.2, size=60)
    densities = ClassDensities.fit(np.hstack(samples)[:, None], [0] * 40 + [1] * 60, "kernel")
    assert_matches(densities, *(gaussian_kde(s)(TICKS) for s in samples), 0.05, 0.02)


@pytest.mark.parametrize(("size", "rel"), [(3, 1e-12), (17, 0.03)], ids=["summed", "estimated"])
def test_categories(size, rel):
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], [80, 120])
    X = rng.random((200, size)) < 0.4 + 0.1 * y[:, None]
    cells = np.arange(2**size)[:, None] >> np.arange(size) & 1
    rates = [(X[y == c].sum(axis=0) + 1) / ((y == c).sum() + 2) for c in (0, 1)]
    p, q = (np.where(cells, rate, 1 - rate).prod(axis=1) for rate in rates)
    assert_matches(ClassDensities.fit(X, y, "categorical"), p, q, 1, rel)


@pytest.mark.parametrize("priors", [[0.2, 0.8], [0.5, 0.3, 0.2]])
def test_bounds_and_sums_over_classes(priors):
    count = len(priors)
    densities = ClassDensities.gaussian(MEANS[:count], SHAPES[:count], priors)
    joint = ON_GRID[:count] * np.array(priors)[:, None]
    error = 1 - joint.max(axis=0).sum() * CELL
    assert densities.bayes_error() == approx(error, abs=1e-3)
    bayesian = ((joint**2).sum(axis=0) / joint.sum(axis=0)).sum() * CELL
    assert densities.bayesian_distance() == approx(bayesian, abs=1e-3)
    assert error < densities.error_bound("bayesian") == approx(1 - bayesian, abs=1e-3)
    pairs = [(a, b) for b in range(count) for a in range(b)]
    best = sum(
        min((joint[a] ** s * joint[b] ** (1 - s)).sum() for s in np.linspace(0, 1, 41)) * CELL
        for a, b in pairs
    )
    assert error < densities.error_bound("chernoff") == approx(best, rel=1e-3)
    assert densities.error_bound("chernoff") < densities.error_bound("bhattacharyya")
    parts = (
        priors[a] * priors[b] * integrals(*ON_GRID[[a, b]], CELL)["divergence"] for a, b in pairs
    )
    assert densities.overall("divergence") == approx(sum(parts))


def test_redundant_columns_change_nothing(iris):
    X, y = iris
    wider = np.column_stack([X, X[:, 0] - X[:, 1], np.full(150, 0.1)])
    for name in ("bhattacharyya", "divergence", "patrick_fisher", "kolmogorov"):
        wanted = ClassDensities.fit(X, y).overall(name)
        assert ClassDensities.fit(wider, y).overall(name) == approx(wanted)


def test_disjoint_categories_are_infinitely_far():
    apart = ClassDensities.fit([[0], [0], [1], [1]], list("aabb"), "categorical", smoothing=0)
    assert apart.distance("bhattacharyya") == apart.distance("divergence") == np.inf
    assert apart.bayes_error() == apart.error_bound() == 0


def test_bad_input_is_named(iris):
    with pytest.raises(InputError, match="name two of the classes"):
        ClassDensities.fit(*iris).distance("divergence")
    with pytest.raises(InputError, match="covariance of 'b' is not"):
        ClassDensities.gaussian([[0], [1]], [[[1]], [[0]]], classes=["a", "b"])
