import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid

from structpr.core.errors import InputError
from structpr.features import (
    AverageLinkageClassifier,
    CentroidClassifier,
    FisherClassifier,
    KNearestClassifier,
    NearestNeighbourClassifier,
    pairwise,
)
from structpr.features.measures.measure import MEASURES

PEOPLE = [(2, 12), (4, 10), (3, 8), (5, 7), (3, 9), (4, 5)], ["patient"] * 3 + ["control"] * 3
SUBJECT = [(3.5, 9)]
BY_DISTANCE = NearestNeighbourClassifier, CentroidClassifier, AverageLinkageClassifier


def slow_shares(distances, y, k):
    """Etalons level with the k-th share the votes that the nearer ones leave."""
    shares = np.zeros((len(distances), y.max() + 1))
    for row, out in zip(distances, shares, strict=True):
        last = np.sort(row)[k - 1]
        level = np.isclose(row, last, rtol=1e-12, atol=0)
        nearer = (row < last) & ~level
        np.add.at(out, y, (nearer + level * (k - nearer.sum()) / level.sum()) / k)
    return shares


def test_checked_values():
    result = NearestNeighbourClassifier().fit(*PEOPLE).classify(SUBJECT)[0]
    assert (result.label, result.status, result.score) == ("control", "ok", 0.5)
    assert KNearestClassifier(3).fit(*PEOPLE).predict(SUBJECT).tolist() == ["patient"]
    for kind, wanted in (
        (CentroidClassifier, [2.0616, 1.1180]),
        (AverageLinkageClassifier, [2.3437, 1.8634]),
    ):
        model = kind().fit(*PEOPLE)
        assert model.predict(SUBJECT).tolist() == ["patient"]
        assert_allclose(model.distances(SUBJECT), [wanted], atol=5e-5)


def test_agrees_with_scikit_learn(blobs):
    X, y, queries = blobs
    for metric in ("euclidean", "manhattan", "chebyshev", "cosine", "canberra"):
        wanted = KNeighborsClassifier(7, metric=metric).fit(X, y).predict_proba(queries)
        assert_allclose(
            KNearestClassifier(7, metric=metric).fit(X, y).predict_proba(queries), wanted
        )
    twins = [
        (NearestNeighbourClassifier(), KNeighborsClassifier(1)),
        (CentroidClassifier(), NearestCentroid()),
        (CentroidClassifier("manhattan", centre="median"), NearestCentroid(metric="manhattan")),
    ]
    for ours, theirs in twins:
        assert_array_equal(ours.fit(X, y).predict(queries), theirs.fit(X, y).predict(queries))


@pytest.mark.parametrize("metric", MEASURES)
def test_every_measure_serves_every_classifier(blobs, metric):
    X, y = blobs[0].round(), blobs[1]
    options = {"VI": np.diag([1, 2, 3, 4, 5])} if metric == "mahalanobis" else {}
    table, settings = (
        pairwise(X, metric=metric, **options),
        {"metric": metric, "metric_params": options},
    )
    shares = KNearestClassifier(4, **settings).fit(X, y).predict_proba(X)
    assert_allclose(shares, slow_shares(table, y, 4), atol=1e-12)
    for kind, reduce in (NearestNeighbourClassifier, np.min), (AverageLinkageClassifier, np.mean):
        wanted = np.column_stack([reduce(table[:, y == c], axis=1) for c in range(3)])
        model = kind(**settings).fit(X, y)
        assert_allclose(model.distances(X), wanted)
        assert_allclose(model.classify(X).scores, wanted.min(axis=1))
    model = CentroidClassifier(centre="medoid", **settings).fit(X, y)
    for code, medoid in enumerate(model.etalons_):
        totals = table[:, y == code].sum(axis=1)
        assert totals[(medoid == X).all(axis=1)][0] == pytest.approx(totals[y == code].min())
    assert CentroidClassifier(metric, n_etalons=2).fit(X, y).distances(X).shape == (len(X), 3)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev"])
@pytest.mark.parametrize(("decimals", "k"), [(9, 5), (1, 5), (0, 5), (-1, 5), (9, 300)])
@pytest.mark.parametrize("size", [2, 5], ids=["tree", "scan"])
def test_large_sets_and_long_ties(metric, decimals, k, size):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3000, size)).round(decimals), rng.integers(3, size=3000)
    shares = KNearestClassifier(k, metric=metric).fit(X[400:], y[400:]).predict_proba(X[:400])
    wanted = slow_shares(cdist(X[:400:5], X[400:], metric), y[400:], k)
    assert_allclose(shares[::5], wanted, atol=1e-12)


@pytest.mark.parametrize(("near", "far"), ["ab", "ba"])
def test_a_tied_vote_never_goes_by_name(near, far):
    X, y = [[1], [-2]], [near, far]
    results = KNearestClassifier(2).fit(X, y).classify([[0], [-0.5]])
    assert (results[0].label, results[0].status) == (near, "ok")
    assert (results[1].status, results[1].tied) == ("tie", ("a", "b"))
    # The far class has one vote of three and costs double to miss, which levels the risks.
    X, y, loss = [[1], [1.5], [-2]], [near, near, far], {(far, near): 2}
    for ties, wanted in ("nearer", near), ("riskier", far):
        assert KNearestClassifier(3, loss=loss, ties=ties).fit(X, y).predict([[0]]) == [wanted]


def test_k_is_chosen_by_leaving_one_out(blobs):
    X, y = blobs[0][:60], blobs[1][:60] == 0
    model = KNearestClassifier([1, 3, 9]).fit(X, y)
    errors = {
        k: 1 - cross_val_score(KNeighborsClassifier(k), X, y, cv=LeaveOneOut()).mean()
        for k in (1, 3, 9)
    }
    assert model.cv_losses_ == pytest.approx(errors)
    assert errors[model.n_neighbors_] == min(errors.values())
    assert KNearestClassifier("auto").fit(*PEOPLE).cv_losses_.keys() == {1, 3, 5}


@pytest.mark.parametrize("kind", [*BY_DISTANCE, KNearestClassifier])
@pytest.mark.parametrize("loss", [None, {("patient", "control"): 3}])
def test_rejection_beyond_a_distance(kind, loss):
    results = kind(max_distance=3, loss=loss).fit(*PEOPLE).classify([(3, 11), (30, 30)])
    assert results.statuses.tolist() == ["ok", "rejected"]
    assert results.labels.tolist() == ["patient", None]


@pytest.mark.parametrize("centre", ["mean", "median", "medoid"])
def test_several_etalons_solve_exclusive_or(centre):
    corners = np.repeat([(0, 0), (9, 9), (0, 9), (9, 0)], 10, axis=0)
    X, y = corners + np.random.default_rng(0).normal(size=(40, 2)), np.repeat([0, 1], 20)
    model = CentroidClassifier(centre=centre, n_etalons=2).fit(X, y)
    assert (model.score(X, y), len(model.etalons_), len(model.boundaries())) == (1, 4, 4)


@pytest.mark.parametrize("metric", ["euclidean", "seuclidean", "mahalanobis"])
@pytest.mark.parametrize("kind", BY_DISTANCE[:2])
def test_equal_to_a_piecewise_linear_discriminant(blobs, kind, metric):
    X, y, queries = blobs
    model = kind(metric).fit(X, y)
    functions = model.discriminants()
    greatest = np.argmax([queries @ g.weights + g.intercept for g in functions], axis=0)
    assert [functions[at].label for at in greatest] == model.predict(queries).tolist()


def test_mahalanobis_pools_within_the_classes(blobs):
    X, y, queries = blobs
    wanted = FisherClassifier().fit(X, y).predict(queries)
    assert_array_equal(CentroidClassifier("mahalanobis").fit(X, y).predict(queries), wanted)


def test_bad_parameters_are_named():
    with pytest.raises(InputError, match="n_neighbors is 7, but n_samples=6"):
        KNearestClassifier(7).fit(*PEOPLE)
    with pytest.raises(InputError, match="needs a loss"):
        KNearestClassifier(ties="riskier").fit(*PEOPLE)
    with pytest.raises(InputError, match="use the medoid"):
        CentroidClassifier("jaccard", centre="mean").fit(*PEOPLE)
    with pytest.raises(InputError, match="not linear"):
        CentroidClassifier("canberra").fit(*PEOPLE).boundaries()
