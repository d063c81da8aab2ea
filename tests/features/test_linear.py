import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LinearRegression, Perceptron
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from structpr.core.errors import InputError
from structpr.features import (
    FisherClassifier,
    LeastSquaresClassifier,
    PerceptronClassifier,
    SVMClassifier,
    TreeClassifier,
)

LINEAR = LeastSquaresClassifier, FisherClassifier, PerceptronClassifier, SVMClassifier
CROSS = [(-1, 0), (0, 1), (0, -1), (1, 0)], [1, 1, 2, 2]
EXCLUSIVE_OR = [(1, 1), (-1, -1), (1, -1), (-1, 1)], ["same", "same", "other", "other"]


def coefficients(functions):
    return [function.coefficients for function in functions]


def test_checked_least_squares(iris):
    model = LeastSquaresClassifier().fit(*iris)
    wanted = [
        (0.1182, 0.0660, 0.2428, -0.2247, -0.0575),
        (1.5771, -0.0202, -0.4456, 0.2207, -0.4943),
        (-0.6953, -0.0459, 0.2028, 0.0040, 0.5518),
    ]
    assert_allclose(coefficients(model.discriminants()), wanted, atol=5e-5)
    assert (model.predict(iris[0]) != iris[1]).sum() == 23


@pytest.mark.parametrize("scheme", ["discriminants", "ovo"])
def test_checked_fisher(iris, scheme):
    X, y = iris
    planes = FisherClassifier(scheme).fit(X[:, :2], y).boundaries()
    wanted = [(5.1528, -7.6574, 11.8557), (20.3612, -10.2194, 12.1465), (15.2084, -2.5621, 0.2908)]
    assert_allclose(coefficients(planes), wanted, atol=5e-5)
    assert str(planes[0]) == "setosa | versicolor: 5.15282 - 7.6574 x0 + 11.8557 x1 = 0"
    plane = FisherClassifier(scheme).fit(X, y).boundaries()[0]
    assert_allclose(plane.coefficients, (-13.4559, 7.8460, 16.5154, -21.6421, -23.8326), atol=5e-5)


@pytest.mark.parametrize(("mode", "size", "updates"), [("online", 1, 2), ("batch", 2, 1)])
def test_checked_perceptron(mode, size, updates):
    model = PerceptronClassifier(mode).fit(*CROSS)
    assert model.boundaries()[0].coefficients.tolist() == [0, -size, size]
    assert (model.n_updates_, model.converged_) == (updates, True)


@pytest.mark.parametrize("price", [1, np.inf])
def test_checked_support_vector_machine(price):
    model = SVMClassifier(price).fit([(1, 1), (1, -1), (-1, 1), (-1, -1)], [1, 1, 2, 2])
    assert_allclose(model.boundaries()[0].coefficients, [0, 1, 0], atol=1e-9)
    assert model.boundaries()[0].margin == pytest.approx(2)
    assert_allclose(model.signed_distances([(3, 5), (-0.5, 0)]), [[3], [-0.5]])
    assert model.classify([(0, 7)])[0].tied == (1, 2)


def test_least_squares_agrees_with_regression(blobs):
    X, y, queries = blobs
    wanted = LinearRegression().fit(X, np.eye(3)[y]).predict(queries)
    assert_allclose(LeastSquaresClassifier().fit(X, y).decision_function(queries), wanted)
    assert_allclose(
        LeastSquaresClassifier("ovr").fit(X, y).decision_function(queries), 2 * wanted - 1
    )


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@pytest.mark.parametrize("count", [2, 3, 4])
def test_support_vectors_agree_with_scikit_learn(blobs, kernel, count):
    X, y, queries = blobs
    y = np.minimum(y + 2 * (X[:, 0] > 0), count - 1)
    settings = {"kernel": kernel, "tol": 1e-7, "C": 0.5, "coef0": 1}
    for scheme, twin in ("ovo", SVC(**settings)), ("ovr", OneVsRestClassifier(SVC(**settings))):
        found = SVMClassifier(scheme=scheme, **settings).fit(X, y).decision_function(queries)
        assert_allclose(found, twin.fit(X, y).decision_function(queries), atol=2e-3)


def test_the_hard_margin_refuses_overlap(iris):
    with pytest.raises(InputError, match="'versicolor' and 'virginica' are not linearly separable"):
        SVMClassifier(np.inf).fit(*iris)
    with pytest.raises(InputError, match="no hard margin was found between 'a' and 'b'"):
        SVMClassifier(np.inf, kernel="rbf").fit([[0], [0], [1]], ["a", "b", "b"])
    X, y = iris[0][:100], iris[1][:100]
    for scale, shift in (1e-4, 0), (1, 1e6):
        margin = SVMClassifier(np.inf).fit(X * scale + shift, y).boundaries()[0].margin
        assert margin == pytest.approx(1.6351 * scale, rel=2e-3)


def test_the_perceptron_agrees_with_scikit_learn(blobs):
    X, y = blobs[0], blobs[0] @ [1, -2, 0, 1, 3] > 0.5
    model = PerceptronClassifier(step=0.5).fit(X, y)
    twin = Perceptron(eta0=0.5, shuffle=False, tol=None, max_iter=model.n_iter_).fit(X, y)
    assert_allclose(model.decision_function(X), twin.decision_function(X))


@pytest.mark.parametrize("mode", ["online", "batch"])
@pytest.mark.parametrize("schedule", ["constant", "inverse", "inverse_sqrt", lambda t: 0.999**t])
def test_the_perceptron_separates_many_classes(blobs, mode, schedule):
    scores = np.sort(blobs[0][:, :4], axis=1)
    X = blobs[0][scores[:, -1] - scores[:, -2] > 0.5]
    y = X[:, :4].argmax(axis=1)
    model = PerceptronClassifier(mode, schedule=schedule).fit(X, y)
    assert (model.converged_, model.score(X, y)) == (True, 1)


def test_the_schedule_scales_each_pass():
    X, y = [[2], [1]], [0, 1]
    weights, model = np.zeros(2), PerceptronClassifier(schedule="inverse").fit(X, y)
    for passes in range(1, model.n_iter_ + 1):
        for row, sign in ((2, 1), 1), ((1, 1), -1):
            weights += (sign * (weights @ row) <= 0) * sign * np.array(row) / passes
    assert model.n_iter_ > 2
    assert_allclose(model.boundaries()[0].coefficients, weights[::-1])


def test_the_perceptron_says_when_it_has_not_converged():
    with pytest.warns(ConvergenceWarning, match="'other' against 'same': after 1000 passes"):
        assert not PerceptronClassifier().fit(*EXCLUSIVE_OR).converged_
    with pytest.warns(ConvergenceWarning):
        assert PerceptronClassifier(patience=5).fit(*EXCLUSIVE_OR).n_iter_ < 12


@pytest.mark.parametrize("kind", LINEAR)
@pytest.mark.parametrize(
    "phi", [2, lambda X: X[:, :1] * X[:, 1:], Nystroem(n_components=8, random_state=0)]
)
def test_a_map_in_front_solves_exclusive_or(kind, phi):
    X = np.repeat(EXCLUSIVE_OR[0], 10, axis=0) + np.random.default_rng(0).normal(0, 0.1, (40, 2))
    y = np.repeat(EXCLUSIVE_OR[1], 10)
    model = kind(phi=phi).fit(X, y)
    assert model.score(X, y) == 1
    assert_array_equal(model.signed_distances(X)[:, 0] > 0, y == "other")
    assert ("x0 x1" in str(model.boundaries()[0])) == (phi == 2)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", LINEAR)
@pytest.mark.parametrize("scheme", ["ovr", "ovo", "discriminants"])
def test_undecidable_regions(blobs, kind, scheme):
    X, y, _ = blobs
    queries = np.random.default_rng(0).normal(0, 3, size=(2000, 5))
    model = kind(scheme=scheme, undecidable="reject").fit(X, y)
    wins = np.zeros((len(queries), 3))
    for plane in model.boundaries():
        side = plane.signed_distance(queries) > 0
        wins[:, plane.label] += side
        if plane.rival is not None:
            wins[:, plane.rival] += ~side
    undecidable = wins.sum(axis=1) != 1 if scheme == "ovr" else wins.max(axis=1) < 2
    assert undecidable.any() == (scheme == "ovr" or (scheme == "ovo" and kind != FisherClassifier))
    assert_array_equal(model.is_undecidable(queries), undecidable)
    wanted = np.where(undecidable, None, wins.argmax(axis=1)).tolist()
    assert model.predict(queries).tolist() == model.classify(queries).labels.tolist() == wanted
    resolved = model.set_params(undecidable="resolve").fit(X, y).predict(queries)
    assert_array_equal(resolved, model.decision_function(queries).argmax(axis=1))


def test_the_tree_agrees_with_scikit_learn_and_counts_its_features(blobs):
    X, y, queries = blobs
    model, twin = TreeClassifier(4).fit(X, y), DecisionTreeClassifier(max_depth=4, random_state=0)
    assert_allclose(model.predict_proba(queries), twin.fit(X, y).predict_proba(queries))
    paths = twin.decision_path(queries).toarray().astype(bool)
    asked = [len({*twin.tree_.feature[path]} - {-2}) for path in paths]
    assert model.classify(queries).features_used.tolist() == asked


def test_a_small_perceptron_is_not_all_ties():
    X = np.multiply(CROSS[0], 1e-8)
    assert PerceptronClassifier().fit(X, CROSS[1]).classify(X).statuses.tolist() == ["ok"] * 4
