"""What every classifier promises, whatever its method."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from structpr import features as ft
from structpr.core.errors import InputError

MODELS = [
    *(ft.BayesClassifier(covariance=kind) for kind in ("own", "pooled", "diagonal")),
    ft.BayesClassifier("kernel"),
    ft.NearestNeighbourClassifier(),
    ft.KNearestClassifier(4),
    ft.KNearestClassifier("auto", metric="manhattan"),
    ft.CentroidClassifier("mahalanobis"),
    ft.CentroidClassifier(centre="medoid", n_etalons=2),
    ft.CentroidClassifier(n_etalons=2),
    ft.AverageLinkageClassifier(),
    ft.LeastSquaresClassifier(),
    ft.FisherClassifier(),
    ft.FisherClassifier("ovr", undecidable="resolve"),
    ft.PerceptronClassifier(max_iter=100),
    ft.PerceptronClassifier("batch", max_iter=100),
    ft.SVMClassifier(),
    ft.SVMClassifier(kernel="rbf", scheme="discriminants"),
    ft.ReedClassifier(),
    ft.ReedClassifier(taper=1, order="best", covariance="pooled"),
    ft.TreeClassifier(3),
]

pytestmark = pytest.mark.filterwarnings(
    "error",
    "ignore::structpr.core.errors.StructprWarning",
    "ignore::sklearn.exceptions.ConvergenceWarning",
)


@pytest.fixture(params=MODELS, ids=lambda model: "".join(repr(model).split()))
def model(request):
    return clone(request.param)


def verdicts(results, rename=lambda label: label):
    return [{*map(rename, result.tied or [result.label])} for result in results]


@pytest.mark.parametrize("decimals", [0, 9])
def test_names_and_order_change_no_decision(model, blobs, decimals):
    X, y, queries = blobs[0].round(decimals), blobs[1], blobs[2].round(decimals)
    names, order = np.array(["c", "a", "b"]), np.random.default_rng(0).permutation(len(y))
    if getattr(model, "mode", "") == "online":
        order.sort()
    wanted = verdicts(model.fit(X, y).classify(queries), names.__getitem__)
    results = model.fit(X[order], names[y[order]]).classify(queries)
    assert verdicts(results) == wanted
    assert_array_equal(model.predict(queries), results.labels)


def test_losses_move_decisions_and_unit_losses_do_not(model, blobs):
    X, y, queries = blobs
    plain = model.fit(X, y).classify(queries)
    unit = model.set_params(loss=1 - np.eye(3)).fit(X, y).classify(queries)
    if not isinstance(model, ft.ReedClassifier):  # where a dropped class may have caught up
        assert verdicts(unit) == verdicts(plain)
    wary = model.set_params(loss={(2, 0): 30, (2, 1): 30}).fit(X, y).predict(queries)
    assert (wary == 2).sum() > (plain.labels == 2).sum()


def test_unsure_rows_are_rejected(model, blobs):
    X, y, queries = blobs
    sure = model.set_params(min_posterior=1e-9).fit(X, y).classify(queries)
    bar = np.quantile(sure.scores[sure.scores < 1], 0.5) + 1e-6
    results = model.set_params(min_posterior=bar).fit(X, y).classify(queries)
    assert_array_equal(results.statuses == "rejected", sure.scores < bar)
    assert (
        model.predict(queries).tolist() == np.where(sure.scores < bar, None, sure.labels).tolist()
    )
    assert model.score(queries, sure.labels) == pytest.approx((sure.scores >= bar).mean())
    marked = model.set_params(reject_label=-1).predict(queries)
    assert (marked.dtype, (marked == -1).sum()) == (y.dtype, (sure.scores < bar).sum())


def clusters(counts, size, seed=0):
    y = np.repeat(np.arange(len(counts)), counts)
    centres = np.random.default_rng(9).choice([-5, 5], size=(len(counts), size))
    centres[:, :3] = 10 * np.eye(3)[: len(counts)]
    return centres[y] + np.random.default_rng(seed).normal(0, 0.5, size=(len(y), size)), y


HARD = {
    "constant columns": lambda X, y: np.column_stack([np.full(len(X), 0.1), X, 0 * y]),
    "duplicate columns": lambda X, y: np.column_stack([X[:, 0], X, X[:, 0] + X[:, 1]]),
    "a column constant in one class": lambda X, y: np.column_stack([X, X[:, 0] * (y == 0)]),
    "a column constant in every class": lambda X, y: np.column_stack([y, X]),
    "one point a class": lambda X, y: 5 * np.eye(3)[y],
}


@pytest.mark.parametrize("spoil", HARD.values(), ids=HARD)
def test_singular_data(model, spoil):
    (X, y), (queries, truth) = clusters([20, 20, 20], 3), clusters([9, 9, 9], 3, 1)
    results = model.fit(spoil(X, y), y).classify(spoil(queries, truth))
    assert_array_equal(results.labels, truth)
    assert np.isfinite(results.scores).all()


@pytest.mark.parametrize(("counts", "size"), [([5, 6, 7], 60), ([5, 6, 7], 17), ([20, 20, 1], 3)])
def test_few_samples(model, counts, size):
    (X, y), (queries, truth) = clusters(counts, size), clusters([9, 9, 9], size, 1)
    results = model.fit(X, y).classify(queries)
    assert np.isfinite(results.scores).all()
    outvoted = isinstance(model, ft.KNearestClassifier) and min(counts) == 1
    # Least squares interpolates noise when it has as many weights as samples.
    fragile = isinstance(model, ft.LeastSquaresClassifier | ft.TreeClassifier) and size > 3
    assert (results.labels == truth).mean() >= (0.6 if outvoted or fragile else 0.95)


def test_missing_values_name_their_column(model, blobs):
    X, y = pd.DataFrame(blobs[0], columns=list("abcde")), blobs[1]
    holed = X.mask((X.index == 7)[:, None] & (X.columns == "d"))
    with pytest.raises(InputError, match=r"column 'd' has a missing value \(NaN\) in row 7"):
        model.fit(holed, y)
    for value, message in (np.nan, "has a missing"), (np.inf, "holds inf"), (-np.inf, "holds -inf"):
        with pytest.raises(InputError, match=f"column 3 {message}"):
            model.fit(X.to_numpy(), y).predict(holed.fillna(value).to_numpy())
    with pytest.raises(InputError, match="label y of row 2 is missing"):
        model.fit(X[:4], ["a", "b", None, "a"])
    with pytest.raises(InputError, match="only one class, 'a'"):
        model.fit(X[:4], ["a"] * 4)


def test_saved_models_decide_alike(model, iris):
    X, y = iris
    model.set_params(loss={("virginica", "versicolor"): 3}, min_posterior=0.6).fit(X, y)
    loaded = ft.loads(text := ft.dumps(model))
    assert_array_equal(loaded.classify(X).scores, model.classify(X).scores)
    assert_array_equal(loaded.predict(X), model.predict(X))
    assert ft.dumps(loaded) == ft.dumps(clone(model).fit(X, y)) == text


def test_a_row_gets_the_same_bits_in_a_table_of_any_length(model, blobs):
    X, y, queries = blobs
    short = model.fit(X, y).classify(queries)
    assert [*model.classify(queries[:7]), *model.classify(queries[7:])] == list(short)
    repeats = 250  # enough rows for every classifier to cut them into chunks
    long = model.classify(np.tile(queries, (repeats, 1)))
    for whole, part in zip(long.columns(), short.columns(), strict=True):
        assert list(whole) == list(part) * repeats


def test_grid_search_through_a_pipeline(iris):
    steps = make_pipeline(ft.FeatureSelector(3), ft.PCA(2), ft.BayesClassifier())
    search = GridSearchCV(steps, {"bayesclassifier__min_posterior": [0.9, 0]}).fit(*iris)
    assert search.best_params_ == {"bayesclassifier__min_posterior": 0}
    frame = search.best_estimator_[-1].classify([[0, 0]]).to_pandas()
    assert frame[["label", "status"]].to_numpy().tolist() == [["versicolor", "ok"]]


@pytest.mark.parametrize("seed", [12, 92, 232])
def test_equal_rows_of_different_classes_in_any_order(model, seed):
    rng = np.random.default_rng(seed)
    X, y, order = rng.integers(2, size=(16, 3)), np.arange(16) % 4, rng.permutation(16)
    if getattr(model, "mode", "") == "online":
        order.sort()
    wanted = verdicts(model.fit(X, y).classify(X), lambda label: 3 - label)
    assert verdicts(model.fit(X[order], 3 - y[order]).classify(X)) == wanted
