import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx  # noqa: PT013
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist

from structpr.core.errors import InputError
from structpr.features import contingency, pairwise, set_distance, similarity, to_similarity
from structpr.features.measures.measure import MEASURES

rng = np.random.default_rng(0)
X, Y = rng.normal(size=(70, 7)), rng.normal(size=(37, 7))
W = np.append(rng.random(6), 0)


def one(function, x, y, metric, **options):
    return function(x, y, metric, **options).item()


def test_checked_values():
    x, y = (0, 1, 2), (4, 3, 2)
    assert one(pairwise, x, y, "manhattan") == 6
    assert one(pairwise, x, y, "euclidean") == approx(4.4721, abs=5e-5)
    assert one(pairwise, x, y, "chebyshev") == 4
    for ranges, wanted in ((10, 11.5, 12), 0.09221), ((30, 31.5, 32), 0.02947):
        assert one(pairwise, x, y, "log_range_manhattan", ranges=ranges) == approx(wanted, abs=5e-6)
    assert one(pairwise, (0.002, 0.001), (0.01, 0.01), "canberra") == approx(1.48485, abs=5e-6)
    x, y = (0, 1, 2, 1, 2, 1), (1, 0, 2, 1, 0, 1)
    assert contingency(x, y).tolist() == [[0, 1, 0], [1, 2, 0], [1, 0, 1]]
    assert one(pairwise, x, y, "hamming_count") == 3
    assert one(similarity, x, y, "categorical_tanimoto") == 0.5
    assert one(similarity, (1, -2), (-1, 2), "relative_euclidean") == approx(0)


@pytest.mark.parametrize(
    ("metric", "options"),
    [(name, {}) for name in ("cosine", "correlation", "mahalanobis", "seuclidean")]
    + [
        (name, weights)
        for name in ("euclidean", "sqeuclidean", "cityblock", "chebyshev", "canberra", "hamming")
        for weights in ({}, {"w": W})
    ]
    + [
        ("minkowski", {"p": p, "w": w})
        for p in (0.5, 1, 2, 2.5, 3, 8, 9, np.inf)
        for w in (None, W)
    ]
    + [("mahalanobis", {"VI": np.cov(X.T)}), ("seuclidean", {"V": W + 1})],
)
def test_agrees_with_scipy(metric, options):
    first, second = (X.round(), Y.round()) if metric in ("hamming", "canberra") else (X, Y)
    wanted = cdist(first, second, metric, **options)
    assert_allclose(pairwise(first, second, metric, **options), wanted, rtol=1e-11, atol=1e-14)


@pytest.mark.parametrize("metric", ["jaccard", "dice", "russellrao", "rogerstanimoto"])
def test_binary_agrees_with_scipy(metric):
    first, second = X > -0.5, Y > -0.5
    assert_allclose(pairwise(first, second, metric), cdist(first, second, metric), atol=1e-15)


@given(st.integers(1, 70), st.integers(1, 35), st.integers(1, 9))
def test_every_shape_of_block(rows, others, size):
    first, second = np.random.default_rng(rows).normal(size=(2, 70, size))
    assert_allclose(pairwise(first[:rows], second[:others]), cdist(first[:rows], second[:others]))


@given(arrays(int, (2, 6), elements=st.integers(0, 3)))
def test_counting_similarities_follow_their_definitions(pair):
    x, y = pair.tolist()
    cells = list(zip(x, y, strict=True))
    a, d = sum(bool(p and q) for p, q in cells), cells.count((0, 0))
    b, c = sum(bool(p and not q) for p, q in cells), sum(bool(q and not p) for p, q in cells)
    same = sum(p == q != 0 for p, q in cells)
    wanted = {
        "jaccard": a / (a + b + c) if d < 6 else 1,
        "dice": 2 * a / (2 * a + b + c) if d < 6 else 1,
        "russellrao": a / 6,
        "sokalmichener": (a + d) / 6,
        "rogerstanimoto": (a + d) / (a + d + 2 * (b + c)),
        "hamann": (a + d - b - c) / 6,
        "categorical_tanimoto": same / ((a + b) + (a + c) - a) if d < 6 else 1,
        "categorical_jaccard": same / (6 - d) if d < 6 else 1,
        "categorical_russellrao": same / 6,
        "hamming": (same + d) / 6,
    }
    if margins := (a + b) * (c + d) * (a + c) * (b + d):
        wanted["phi"] = (a * d - b * c) / math.sqrt(margins)
    assert {name: one(similarity, x, y, name) for name in wanted} == approx(wanted)
    assert one(similarity, x, y, "phi") == approx(one(similarity, *(pair > 0), "pearson"))


def test_other_measures_follow_their_definitions():
    norm, ranges, form = np.linalg.norm, np.ptp(np.vstack([X, Y]), axis=0), np.cov(Y.T)
    distances = [
        ("weighted_chebyshev", {"w": W}, lambda x, y: max(W * abs(x - y))),
        ("quadratic", {"Q": form}, lambda x, y: math.sqrt((x - y) @ form @ (x - y))),
        ("range_manhattan", {}, lambda x, y: np.mean(abs(x - y) / ranges)),
        ("threshold", {"threshold": 3, "height": 7}, lambda x, y: 0 if norm(x - y) < 3 else 7),
        ("dot", {"length": 5}, lambda x, y: 25 - x @ y),
        ("pearson", {}, lambda x, y: (1 - np.corrcoef(x, y)[0, 1]) / 2),
    ]
    for name, options, formula in distances:
        assert_allclose(pairwise(X, Y, name, **options), cdist(X, Y, formula), err_msg=name)
    similarities = {
        "dot": np.dot,
        "cosine": lambda x, y: x @ y / norm(x) / norm(y),
        "pearson": lambda x, y: np.corrcoef(x, y)[0, 1],
        "tanimoto": lambda x, y: x @ y / (x @ x + y @ y - x @ y),
        "relative_euclidean": lambda x, y: 1 - norm(x - y) / (norm(x) + norm(y)),
    }
    for name, formula in similarities.items():
        assert_allclose(similarity(X, Y, name), cdist(X, Y, formula), atol=1e-13, err_msg=name)
    assert_allclose(pairwise(X, Y, lambda x, y, by: by * norm(x - y), by=2), 2 * cdist(X, Y))


@pytest.mark.parametrize("metric", MEASURES)
def test_zero_constant_and_duplicate_data_give_no_nan(metric):
    rows = np.array([[0, 0, 0, 0]] * 2 + [[0.1] * 4, [1, 1, 0, 0], [-2, -2, 3, 0], [5, 5, 1, 0]])
    distances = pairwise(rows, metric=metric)
    assert not np.isnan(distances).any()
    assert_allclose(distances, distances.T)
    if metric not in ("dot", "russellrao", "categorical_russellrao"):
        assert_array_equal(np.diag(distances), 0)


@pytest.mark.parametrize("metric", ["euclidean", "mahalanobis", "cosine", "dice"])
def test_same_bits_in_any_batch_or_thread(metric):
    rows, options = rng.normal(size=(2100, 7)), {"VI": np.cov(X.T)} if metric[0] == "m" else {}
    whole = pairwise(rows, Y, metric, n_jobs=2, **options)
    assert_array_equal(whole, pairwise(rows, Y, metric, n_jobs=1, **options))
    assert_array_equal(whole[5:6], pairwise(rows[5], Y, metric, **options))


def test_far_from_the_origin_and_high_powers():
    assert one(pairwise, [1e9, 1e9], [1e9 + 3, 1e9 + 4], "euclidean") == 5
    assert one(pairwise, [0, 0], [1000, 10], "minkowski", p=500) == approx(1000)
    widened = (np.column_stack([rows, rows[:, 0], np.ones(len(rows))]) for rows in (X, Y))
    assert_allclose(pairwise(*widened, "mahalanobis"), pairwise(X, Y, "mahalanobis"))


def test_conversions():
    assert to_similarity([0, 2], "1/d").tolist() == [np.inf, 0.5]
    assert to_similarity([0, 3], "1/(1+d)").tolist() == [1, 0.25]
    assert to_similarity([1, 3], "c-d", 10).tolist() == [9, 7]
    assert to_similarity([1, 3], "c-d").tolist() == [2, 0]


def test_distances_between_sets():
    table = cdist(X, Y, "cityblock")
    ordered = np.sort(table, axis=None)
    for k in (1, 4):
        assert set_distance(X, Y, "nearest", "cityblock", k=k) == approx(ordered[:k].sum())
        assert set_distance(X, Y, "farthest", "cityblock", k=k) == approx(ordered[-k:].sum())
    assert set_distance(X, Y, "average", "cityblock") == approx(table.mean())
    centres = {
        "mean": lambda rows: rows.mean(axis=0),
        "median": lambda rows: np.median(rows, axis=0),
        "medoid": lambda rows: rows[cdist(rows, rows).sum(axis=1).argmin()],
    }
    for name, centre in centres.items():
        assert set_distance(X, Y, "centroid", centre=name) == approx(
            math.dist(centre(X), centre(Y))
        )
    squares = [len(rows) * rows.var(axis=0).sum() for rows in (np.vstack([X, Y]), X, Y)]
    assert set_distance(X, Y, "ward") == approx(squares[0] - squares[1] - squares[2])
    height = linkage(np.vstack([X, Y + 100]), "ward")[-1, 2]
    assert set_distance(X, Y + 100, "ward") == approx(height**2 / 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pairwise(X, Y, "canbera"), "did you mean 'canberra'"),
        (lambda: pairwise(X, Y[:, :3]), "7 features, but Y has 3"),
        (lambda: pairwise(X, Y, "cosine", p=3), "takes no options, not 'p'"),
        (lambda: pairwise(X, Y, w=[1, 2]), r"w must have the shape \(7,\)"),
        (lambda: pairwise(X, Y, w=-W), "at least 0"),
        (lambda: pairwise(X, Y, "minkowski", p=0), "p must be"),
        (lambda: pairwise(X, Y, "quadratic", Q=-np.eye(7)), "positive semidefinite"),
        (lambda: pairwise(X[:2], Y[:2], "mahalanobis"), "4 vectors are too few"),
        (lambda: pairwise([[1, 2], [3, np.nan]]), "column 1 has a missing value .* row 1"),
        (lambda: pairwise([[1, 1e200]]), "column 1 holds 1e.200"),
        (lambda: similarity(X, Y, "euclidean"), "a similarity must be one of"),
        (lambda: set_distance(X[:1], Y[:2], "nearest", k=3), "only 2 pairs"),
        (lambda: set_distance(X, Y, "ward", "cosine"), "Euclidean"),
        (lambda: contingency([0.5], [1]), "numbered from 0"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
