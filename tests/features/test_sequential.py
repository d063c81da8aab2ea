import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import multivariate_normal

from structpr.core.errors import InputError, LimitError
from structpr.features import BayesClassifier, ReedClassifier, WaldClassifier


def sample(count, n_classes, size, seed, correlation=0.5):
    """Correlated features, in each of which one class stands a little above the others."""
    rng, y = np.random.default_rng(seed), np.arange(count) % n_classes
    noise = rng.normal(size=(count, size))
    for column in range(1, size):
        noise[:, column] += correlation * noise[:, column - 1]
    return noise + 0.6 * (np.arange(size) % n_classes == y[:, None]), y


def prefix_likelihoods(X, y, queries):
    """[row, features - 1, class], from the marginal density of each leading set of columns."""
    fitted = [(X[y == c].mean(axis=0), np.cov(X[y == c].T)) for c in np.unique(y)]
    sizes = range(1, X.shape[1] + 1)
    table = [
        [multivariate_normal(m[:n], s[:n, :n]).pdf(queries[:, :n]) for m, s in fitted]
        for n in sizes
    ]
    return np.transpose(table, (2, 0, 1))


def slow_wald(likelihoods, alpha, beta, tapers):
    for step, (first, second) in enumerate(likelihoods, 1):
        upper, lower = ((1 - step / len(likelihoods)) ** q for q in tapers)
        if first / second >= ((1 - alpha) / beta) ** upper:
            return 0, step
        if first / second <= (alpha / (1 - beta)) ** lower:
            return 1, step
    return int(second > first), step


def slow_reed(likelihoods, rates, taper):
    left = list(range(len(rates)))
    for step, of in enumerate(likelihoods, 1):
        while len(left) > 1:
            mean, room = math.prod(of[left]) ** (1 / len(left)), {}
            for r in left:
                bound = (1 - rates[r, r]) / math.prod(1 - rates[left, r]) ** (1 / len(left))
                room[r] = of[r] / mean / bound ** (1 - step / len(likelihoods)) ** taper
            if min(room.values()) > 1:
                break
            left.remove(min(room, key=room.get))
        if len(left) == 1:
            break
    return max(left, key=of.__getitem__), step


def outcomes(model, queries):
    return [(result.label, result.features_used) for result in model.classify(queries)]


@pytest.mark.parametrize("tapers", [None, (1, 1), (0.5, 2)])
def test_wald_follows_its_definition(tapers):
    (X, y), (queries, _) = sample(400, 2, 12, 0), sample(150, 2, 12, 1)
    wanted = [
        slow_wald(of, 0.2, 0.05, tapers or (0, 0)) for of in prefix_likelihoods(X, y, queries)
    ]
    assert outcomes(WaldClassifier(0.2, 0.05, taper=tapers).fit(X, y), queries) == wanted
    if tapers != (0.5, 2):
        reed = ReedClassifier([0.2, 0.05], taper=tapers and 1).fit(X, y)
        assert outcomes(reed, queries) == wanted


@pytest.mark.parametrize("taper", [None, 1.5])
def test_reed_follows_its_definition(taper):
    (X, y), (queries, _) = sample(600, 3, 15, 0), sample(150, 3, 15, 1)
    rates = np.array([[0.8, 0.15, 0.05], [0.1, 0.7, 0.2], [0.02, 0.08, 0.9]])
    wanted = [slow_reed(of, rates, taper or 0) for of in prefix_likelihoods(X, y, queries)]
    model = ReedClassifier(rates, taper=taper, exhausted="reject" if taper else "decide").fit(X, y)
    assert outcomes(model, queries) == wanted


@pytest.mark.parametrize(
    "model", [WaldClassifier(0.1, 0.02), ReedClassifier([0.1, 0.02])], ids=repr
)
def test_asked_error_rates_hold(model):
    model.set_params(covariance="pooled").fit(*sample(20_000, 2, 100, 0))
    X, y = sample(10_000, 2, 100, 1)
    results = model.classify(X)
    wrong = results.labels != y
    assert 0.03 < wrong[y == 0].mean() <= 0.1
    assert 0.005 < wrong[y == 1].mean() <= 0.02
    assert results.features_used.mean() < 15


@pytest.mark.parametrize(
    "settings",
    [{"covariance": kind} for kind in ("own", "pooled", "diagonal")]
    + [{"density": kind} for kind in ("kernel", "categorical")],
    ids=str,
)
def test_feeding_matches_the_batch_and_all_features_match_bayes(blobs, settings):
    X, y, queries = blobs[0].round(), blobs[1], blobs[2][:25].round()
    model = ReedClassifier(0.2, order=[3, 0, 4, 1, 2], **settings).fit(X, y)
    for row, wanted in zip(queries, model.classify(queries), strict=True):
        test = model.start()
        while (column := test.next_feature) is not None:
            result = test.feed(row[column])
        assert (result.label, result.status) == (wanted.label, wanted.status)
        assert result.score == pytest.approx(wanted.score)
        assert test.values == row[[3, 0, 4, 1, 2]][: wanted.features_used].tolist()
        assert result.label in test.remaining
    patient = ReedClassifier(1e-15, order="best", **settings).fit(X, y)
    bayes = BayesClassifier(priors="equal", **settings).fit(X, y)
    assert_allclose(patient.stopped_posteriors(queries), bayes.predict_proba(queries), atol=1e-9)


def test_running_out_of_features():
    X, y = sample(400, 2, 12, 0)
    undecided = WaldClassifier().fit(X, y).classify(X).features_used > 3
    results = WaldClassifier(max_features=3, exhausted="reject").fit(X, y).classify(X)
    assert 0 < undecided.sum() < len(X)
    assert_array_equal(results.statuses == "rejected", undecided)


def test_the_best_feature_comes_first(iris):
    assert ReedClassifier(order="best").fit(*iris).order_.tolist() == [2, 3, 0, 1]


def test_misuse_is_named(iris):
    with pytest.raises(LimitError, match="set max_features"):
        WaldClassifier().fit(np.eye(4, 50_000), [0, 0, 1, 1])
    model = ReedClassifier().fit(*iris)
    with pytest.raises(InputError, match="column 0 must be a number"):
        model.start().feed(np.nan)
    with pytest.raises(InputError, match="has stopped"):
        model.trace(iris[0][0]).feed(1)
    for settings in {"error_rates": 0}, {"error_rates": 0.7}, {"order": [0, 0]}, {"order": [9]}:
        with pytest.raises(InputError, match=next(iter(settings))):
            ReedClassifier(**settings).fit(*iris)
    with pytest.raises(InputError, match=r"alpha \+ beta"):
        WaldClassifier(0.6, 0.5).fit(iris[0][:100], iris[1][:100])
