import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KernelDensity

from structpr.core.errors import InputError, StructprWarning
from structpr.features import BayesClassifier


def test_checked_risks():
    loss = [(0, 1, 1), (2, 0, 1), (10, 5, 0)]
    model = BayesClassifier("categorical", priors=[0.7, 0.2, 0.1], loss=loss)
    model.fit([[0], [0], [0]], [1, 2, 3])
    assert_allclose(model.predict_proba([[0]]), [[0.7, 0.2, 0.1]])
    assert_allclose(model.risks([[0]]), [[1.4, 1.2, 0.9]])
    assert model.predict([[0]]).tolist() == [3]


@pytest.mark.parametrize("kind", ["own", "pooled", "diagonal"])
@pytest.mark.parametrize("size", [1, 4, 5])
def test_gaussian_likelihoods(blobs, kind, size):
    X, y, queries = blobs[0][:, :size], blobs[1], blobs[2][:, :size]
    own = [np.atleast_2d(np.cov(X[y == c].T)) for c in range(3)]
    pooled = sum(own[c] * ((y == c).sum() - 1) for c in range(3)) / (len(y) - 3)
    shapes = {"own": own, "pooled": [pooled] * 3, "diagonal": [np.diag(np.diag(s)) for s in own]}
    logs = np.column_stack(
        [multivariate_normal(X[y == c].mean(0), shapes[kind][c]).logpdf(queries) for c in range(3)]
    )
    model = BayesClassifier(covariance=kind).fit(X, y)
    assert_allclose(model.log_likelihoods(queries), logs)
    posteriors = softmax(logs + np.log(np.bincount(y)), axis=1)
    assert_allclose(model.predict_proba(queries), posteriors, atol=1e-12)
    assert_array_equal(model.predict(queries), posteriors.argmax(axis=1))
    assert_allclose(model.classify(queries).scores, posteriors.max(axis=1))


@pytest.mark.parametrize(
    ("kind", "twin"),
    [
        ("own", QuadraticDiscriminantAnalysis()),
        ("pooled", LinearDiscriminantAnalysis()),
        ("diagonal", GaussianNB(var_smoothing=0)),
    ],
)
def test_agrees_with_scikit_learn(blobs, kind, twin):
    X, y, queries = blobs
    wanted = twin.fit(X, y).predict_proba(queries)
    # Its versions differ in the divisor of a covariance.
    found = (BayesClassifier(covariance=kind, ddof=ddof).fit(X, y) for ddof in (0, 1))
    assert min(abs(model.predict_proba(queries) - wanted).max() for model in found) < 1e-9


def test_kernel_and_categorical_agree_with_scikit_learn(blobs):
    X, y, queries = blobs
    wanted = [KernelDensity(bandwidth=2).fit(X[y == c]).score_samples(queries) for c in range(3)]
    model = BayesClassifier("kernel", bandwidth=2).fit(X, y)
    assert_allclose(model.log_likelihoods(queries).T, wanted, rtol=1e-6)
    assert model.classify(queries * 1e4)[0].status == "ok"
    codes = np.digitize(X, [-1, 0, 1])
    wanted = CategoricalNB(alpha=0.5).fit(codes, y).predict_proba(codes)
    for values in (codes, codes * 0.3 - 7):
        model = BayesClassifier("categorical", smoothing=0.5).fit(values, y)
        assert_allclose(model.predict_proba(values), wanted)
    assert_allclose(model.predict_proba(np.full((1, 5), 99)), [np.bincount(y) / len(y)])


def test_criteria(blobs):
    X, y, queries = blobs
    logs = BayesClassifier().fit(X, y).log_likelihoods(queries)
    weights = {"likelihood": np.ones(3)} | dict.fromkeys(
        ["error", "posterior", "risk"], np.bincount(y)
    )
    for criterion, priors in weights.items():
        decided = BayesClassifier(criterion=criterion).fit(X, y).predict(queries)
        assert_array_equal(decided, (logs + np.log(priors)).argmax(axis=1))


def test_two_classes_compare_a_ratio_and_show_a_boundary(blobs):
    X, y, queries = blobs
    model = BayesClassifier(covariance="pooled", priors={True: 0.2}, loss={(True, False): 10})
    decided = model.fit(X, y == 1).predict(queries)
    assert model.ratio_threshold() == pytest.approx(0.2 * 10 / 0.8)
    assert_array_equal(model.log_likelihood_ratio(queries) < np.log(2.5), decided)
    assert_array_equal(model.boundaries()[0].signed_distance(queries) < 0, decided)


def test_a_row_that_no_class_can_produce_is_rejected():
    model = BayesClassifier("categorical", smoothing=0).fit([[0, 0], [1, 1]], ["a", "b"])
    assert model.predict([[0, 1], [1, 1]]).tolist() == [None, "b"]


@pytest.mark.parametrize("kind", ["own", "diagonal"])
def test_a_singular_class_is_named_with_its_column(iris, kind):
    X, y = pd.DataFrame(iris[0], columns=list("abcd"), copy=True), iris[1]
    X.loc[y == "virginica", "c"] = 5.5
    with pytest.warns(StructprWarning, match="class 'virginica' is singular: column 'c'"):
        assert BayesClassifier(covariance=kind).fit(X, y).score(X, y) > 0.97
    with pytest.raises(InputError, match="class 'virginica' is singular: column 'c'"):
        BayesClassifier(covariance=kind, shrinkage=0).fit(X, y)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"criterion": "error", "loss": np.ones((3, 3))}, "would ignore loss"),
        ({"criterion": "likelihood", "priors": "equal"}, "would ignore priors"),
        ({"priors": [0.5, 0.6, 0.1]}, "sum to 1"),
        ({"priors": {"rose": 0.1}}, "names the class 'rose'"),
        ({"loss": {("setosa", "rose"): 2}}, "names the class 'rose'"),
        ({"loss": np.ones((2, 2))}, r"shape \(3, 3\)"),
        ({"min_posterior": 2}, "min_posterior must be"),
        ({"reject_label": "setosa"}, "name of a class"),
        ({"covariance": "full"}, "own, pooled, diagonal"),
    ],
)
def test_bad_parameters_are_named(iris, settings, message):
    with pytest.raises(InputError, match=message):
        BayesClassifier(**settings).fit(*iris)
