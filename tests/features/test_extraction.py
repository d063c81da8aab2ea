import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal
from sklearn import decomposition
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from structpr.core.errors import InputError, StructprWarning
from structpr.features import ICA, PCA, FisherProjection, FukunagaKoontz, separability
from structpr.features.extraction.ica import CONTRASTS
from structpr.features.extraction.pca import MATRICES

PRIORS = np.array([0.2, 0.3, 0.5])


def likeness(first, second):
    """The absolute correlation of each column of one table with each of another."""
    return abs(np.corrcoef(first.T, second.T)[: first.shape[1], first.shape[1] :])


def test_checked_values():
    pca = PCA(matrix="autocorrelation").fit([(1, 1, 1), (2, 2, 2)])
    assert_allclose(pca.spectrum_, [7.5, 0, 0])
    assert_allclose(pca.components_, np.ones((1, 3)) / np.sqrt(3))


@pytest.mark.parametrize("matrix", MATRICES)
@pytest.mark.parametrize("size", [5, 200], ids=["tall", "wide"])
def test_each_matrix_follows_its_definition(blobs, matrix, size):
    X, y = blobs[0] @ np.eye(5, size) + np.random.default_rng(0).random((145, size)), blobs[1]
    means = np.array([X[y == c].mean(axis=0) for c in range(3)])
    within = sum(PRIORS[c] * np.cov(X[y == c].T, bias=True) for c in range(3))
    wanted = {
        "covariance": np.cov(X.T, bias=True),
        "correlation": np.corrcoef(X.T),
        "autocorrelation": X.T @ X / len(X),
        "within": within,
        "total": within + np.cov(means.T, aweights=PRIORS, bias=True),
    }[matrix]
    priors = PRIORS if matrix in ("within", "total") else None
    values = np.linalg.eigvalsh(wanted)[::-1]
    pca = PCA(3, matrix=matrix, priors=priors).fit(X, y)
    assert_allclose(pca.eigenvalues_, values[:3])
    assert_allclose(pca.components_ @ wanted, values[:3, None] * pca.components_, atol=1e-10)
    assert_allclose(pca.components_ @ pca.components_.T, np.eye(3), atol=1e-12)
    assert pca.mean_squared_error_ == pytest.approx(values[3:].sum())
    rank = np.linalg.matrix_rank(wanted, hermitian=True)
    least = PCA(2, matrix=matrix, priors=priors, smallest=True).fit(X, y)
    assert_allclose(least.eigenvalues_, values[[rank - 1, rank - 2]], rtol=1e-6)


@pytest.mark.parametrize(
    "settings", [{}, {"matrix": "autocorrelation"}, {"whiten": True}, {"smallest": True}]
)
def test_the_error_is_the_sum_of_the_dropped_eigenvalues(blobs, settings):
    X = blobs[0]
    pca = PCA(2, **settings).fit(X)
    error = ((pca.inverse_transform(pca.transform(X)) - X) ** 2).sum(axis=1).mean()
    assert pca.mean_squared_error_ == pytest.approx(error)


@pytest.mark.parametrize("count", [None, 2, 0.8])
def test_pca_agrees_with_scikit_learn(blobs, count):
    X, _, queries = blobs
    ours, theirs = PCA(count).fit(X), decomposition.PCA(count).fit(X)
    assert_allclose(ours.transform(queries), theirs.transform(queries), atol=1e-10)
    assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_)
    assert_allclose(PCA(2, solver="randomized").fit(X).components_, ours.components_[:2], atol=1e-9)


def test_pca_keeps_its_precision(blobs):
    X = blobs[0]
    assert_allclose(PCA().fit(X + 1e9).eigenvalues_, PCA().fit(X).eigenvalues_, rtol=1e-6)
    white = PCA(whiten=True).fit_transform(X * [1e6, 1, 1, 1e-3, 1e-5])
    assert_allclose(np.cov(white.T, bias=True), np.eye(5), atol=1e-4)


@pytest.mark.parametrize("kind", [PCA, ICA])
@pytest.mark.filterwarnings("ignore")
def test_no_more_components_than_the_rank(iris, kind):
    X = np.column_stack([iris[0], iris[0][:, 0] * 2, np.full(150, 0.1)])
    model = kind().fit(X)
    assert model.transform(X).shape == (150, 4)
    assert_allclose(model.inverse_transform(model.transform(X)), X)
    with pytest.raises(InputError, match="cannot find 5 components: the rank of the data is 4"):
        kind(5).fit(X)
    with pytest.raises(InputError, match="cannot find 3 components: the rank of the data is 2"):
        kind(3).fit(X[[0, 60, 120]])
    with pytest.raises(InputError, match="columns are constant"):
        kind().fit(np.full((9, 3), 0.1))


def test_fishers_projection(blobs):
    X, y, queries = blobs
    ours, theirs = FisherProjection().fit(X, y), LinearDiscriminantAnalysis().fit(X, y)
    assert_allclose(np.diag(likeness(ours.transform(queries), theirs.transform(queries))), 1)
    assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_)
    assert ours.eigenvalues_.sum() == pytest.approx(separability(X, y, "trace"))
    wider = np.column_stack([X, X[:, 0], np.ones(len(X))])
    assert_allclose(FisherProjection().fit_transform(wider, y), ours.transform(X))
    with pytest.raises(InputError, match="cannot find 3 components"):
        FisherProjection(3).fit(X, y)


@pytest.mark.parametrize("count", [2, 3])
def test_fukunaga_koontz(blobs, count):
    X, y = np.column_stack([blobs[0], blobs[0][:, 0], np.zeros(145)]), blobs[1] % count
    model = FukunagaKoontz(2).fit(X, y)
    assert model.owners_.tolist() == np.repeat(range(1 if count == 2 else 3), 4).tolist()
    for owner in set(model.owners_):
        mine = model.owners_ == owner
        new = model.transform(X)[:, mine]
        own, rest = (new[side].T @ new[side] / len(X) for side in (y == owner, y != owner))
        assert_allclose(own, np.diag(model.eigenvalues_[mine]), atol=1e-10)
        assert_allclose(rest, np.diag(1 - model.eigenvalues_[mine]), atol=1e-10)
        rows, members = X[:, :5], X[y == owner, :5]
        every = np.sort(np.linalg.eigvals(np.linalg.solve(rows.T @ rows, members.T @ members)))
        assert_allclose(model.eigenvalues_[mine], every[[4, 3, 1, 0]])
    with pytest.raises(InputError, match="rank is 5"):
        FukunagaKoontz(6).fit(X, y)


@pytest.fixture(scope="module")
def mixed():
    rng, time = np.random.default_rng(0), np.linspace(0, 60, 3000)
    sources = np.column_stack(
        [np.sin(2 * time), signal.square(3 * time), rng.exponential(size=3000)]
    )
    return sources @ rng.normal(size=(3, 3)) + 5, sources


@pytest.mark.parametrize("contrast", CONTRASTS)
@pytest.mark.parametrize("algorithm", ["parallel", "deflation"])
def test_ica_recovers_sources_under_one_convention(mixed, contrast, algorithm):
    X, sources = mixed
    models = [ICA(contrast=contrast, algorithm=algorithm, random_state=s).fit(X) for s in (0, 1)]
    found = models[0].transform(X)
    assert (np.diag(likeness(found, sources[:, ::-1])) > 0.99).all()
    assert_allclose(np.cov(found.T, bias=True), np.eye(3), atol=1e-9)
    assert (np.diag(np.corrcoef(found.T, models[1].transform(X).T), 3) > 0.99).all()
    assert_allclose(models[0].inverse_transform(found), X)


@pytest.mark.parametrize(
    ("contrast", "name"), [("logcosh",) * 2, ("exp",) * 2, ("kurtosis", "cube")]
)
def test_ica_agrees_with_scikit_learn(mixed, contrast, name):
    twin = decomposition.FastICA(fun=name, fun_args={"alpha": 1.5}, tol=1e-12, random_state=0)
    found = ICA(contrast=contrast, a=1.5, tol=1e-12).fit_transform(mixed[0])
    assert_allclose(likeness(found, twin.fit_transform(mixed[0])).max(axis=1), 1, atol=1e-9)


@pytest.mark.parametrize("contrast", ["moments", "odd_even"])
def test_odd_contrasts_find_skewed_sources_without_kurtosis(contrast):
    rng = np.random.default_rng(0)
    sources = rng.random((5000, 3)) < 0.5 - np.sqrt(1 / 12)  # the chance at which it vanishes
    found = ICA(contrast=contrast).fit_transform(sources @ rng.normal(size=(3, 3)))
    assert (likeness(found, sources).max(axis=0) > 0.99).all()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_ica_warns_of_gaussian_sources(mixed):
    X = np.column_stack([mixed[1][:, 0], np.random.default_rng(0).normal(size=(3000, 2))])
    with pytest.warns(StructprWarning, match="last 2 sources look Gaussian"):
        ICA().fit(X)
    with pytest.raises(InputError, match=r"a must be a number in \[1, 2\]"):
        ICA(a=3).fit(X)


@pytest.mark.parametrize(
    "singular", [0.8 ** np.arange(40), [3] * 4 + [1] * 30, np.ones(500), [5, 4]]
)
def test_a_few_axes_of_a_large_table_are_exact(singular):
    left, right = np.linalg.qr(np.random.default_rng(0).normal(size=(2, 520, len(singular))))[0]
    X, pca = left * singular @ right.T, PCA(5, matrix="autocorrelation")
    if len(singular) < 5:
        with pytest.raises(InputError, match="rank of the data is 2"):
            pca.fit(X)
    else:
        assert_allclose(pca.fit(X).eigenvalues_, np.square(singular[:5]) / 520, rtol=1e-10)
        assert_allclose(
            pca.components_ @ X.T @ X / 520, pca.eigenvalues_[:, None] * pca.components_, atol=1e-9
        )
