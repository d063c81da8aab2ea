"""Feature vectors beside SciPy and scikit-learn, on one core, with the answers compared.

Usage: python benchmarks/features.py [PART...], where the parts are those of `PARTS`.
ONLY=SVM in the environment picks the estimators with that in their names.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import resource
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from sklearn import decomposition, linear_model, naive_bayes, neighbors, svm, tree
from sklearn import discriminant_analysis as da
from sklearn.datasets import load_digits, load_iris, make_classification
from sklearn.feature_selection import SequentialFeatureSelector
from timing import best_of, compile_package, report

from structpr import features as ft


def classes(rows, size, count=3, seed=0, informative=None):
    informative = informative or max(3, size // 3)
    return make_classification(
        rows, size, n_informative=informative, n_redundant=0, n_classes=count, random_state=seed
    )


def measures():
    X, Y = np.random.default_rng(0).normal(size=(2, 2000, 60))
    jobs = [("canberra", {}, 2), ("mahalanobis", {}, 10), ("minkowski", {"p": 3}, 10)]
    jobs += [(name, {}, 2) for name in ("jaccard", "dice", "rogerstanimoto", "russellrao")]
    jobs += [(name, {}, 1) for name in ("hamming", "euclidean", "cityblock", "cosine")]
    for name, options, target in jobs:
        binary = name in ("jaccard", "dice", "rogerstanimoto", "russellrao", "hamming")
        pair = (X > 0, Y > 0) if binary else (X, Y)
        ours, found = best_of(partial(ft.pairwise, *pair, name, n_jobs=1, **options))
        theirs, wanted = best_of(
            partial(cdist, *pair, name, **options), 1 + 2 * (target < 10), False
        )
        np.testing.assert_allclose(found, wanted, atol=1e-12)
        report(f"{name} {options or ''}".strip(), ours, "SciPy", theirs, target)


def forward():
    X, y = classes(2000, 60)
    selector = ft.FeatureSelector(10, criterion="cross_validation")
    peer = SequentialFeatureSelector(da.LinearDiscriminantAnalysis(), n_features_to_select=10)
    ours, theirs = (
        best_of(lambda: selector.fit(X, y))[0],
        best_of(lambda: peer.fit(X, y), 1, False)[0],
    )
    assert (selector.get_support() == peer.get_support()).all()
    report("forward, 10 of 60", ours, "scikit-learn", theirs, 20)


def optimal(criterion, informative):
    X, y = classes(2000, 24, 2 if criterion == "bhattacharyya" else 3, informative=informative)
    quick, slow = (
        ft.FeatureSelector(10, criterion=criterion, search=search)
        for search in ("branch_and_bound", "exhaustive")
    )
    ours, theirs = best_of(lambda: quick.fit(X, y))[0], best_of(lambda: slow.fit(X, y), 1, False)[0]
    assert quick.selected_.tolist() == slow.selected_.tolist()
    work = f"branch and bound, 10 of 24, {criterion}, {informative} informative"
    report(work, ours, "exhaustive", theirs, 20)


def twins(rows, singular):
    """Name, our estimator, scikit-learn's, and the most rows to give them."""
    bayes, lda = partial(ft.BayesClassifier, ddof=0, n_jobs=1), da.LinearDiscriminantAnalysis
    shrunk = {"shrinkage": 0.1} if singular else {}
    qda = da.QuadraticDiscriminantAnalysis(solver="eigen" if singular else "svd", **shrunk)
    knn, steps = neighbors.KNeighborsClassifier, {"max_iter": 20, "tol": 0, "random_state": 0}
    perceptron = ft.PerceptronClassifier(max_iter=20, scheme="ovr", undecidable="resolve")
    peer = linear_model.Perceptron(max_iter=20, tol=None, shuffle=False)
    grower = tree.DecisionTreeClassifier(max_depth=8, random_state=0)
    return [
        ("Bayes, own", bayes(**shrunk), qda, rows),
        ("Bayes, pooled", bayes(covariance="pooled"), lda(), rows),
        ("Bayes, diagonal", bayes(covariance="diagonal"), naive_bayes.GaussianNB(), rows),
        ("Bayes, categorical", bayes("categorical"), naive_bayes.CategoricalNB(), rows),
        ("Fisher", ft.FisherClassifier(), lda(), rows),
        ("least squares", ft.LeastSquaresClassifier(), linear_model.RidgeClassifier(1e-9), rows),
        ("centroid", ft.CentroidClassifier(n_jobs=1), neighbors.NearestCentroid(), rows),
        ("5 nearest", ft.KNearestClassifier(n_jobs=1), knn(), 10_000),
        ("nearest", ft.NearestNeighbourClassifier(n_jobs=1), knn(1), 10_000),
        ("perceptron, 20 passes", perceptron, peer, rows),
        ("SVM, linear", ft.SVMClassifier(0.01), svm.SVC(C=0.01, kernel="linear"), 2000),
        ("SVM, rbf", ft.SVMClassifier(kernel="rbf"), svm.SVC(), 2000),
        ("tree", ft.TreeClassifier(8), grower, 10_000),
        ("PCA", ft.PCA(2), decomposition.PCA(2), rows),
        ("Fisher's projection", ft.FisherProjection(), lda(), rows),
        ("ICA, 20 steps", ft.ICA(3, **steps), decomposition.FastICA(3, **steps), rows),
    ]


def estimators(X, y):
    """Prints each method's speed-ups in fitting and in use, and the decisions that agree."""
    for name, ours, theirs, rows in twins(len(X), not np.ptp(X, axis=0).all()):
        if os.environ.get("ONLY", "") not in name:
            continue
        table = np.abs(X[:rows]).round() if "categorical" in name else X[:rows]
        use = "predict" if hasattr(ours, "predict") else "transform"
        repeats, cells, answers = 100 if table.size < 10_000 else 3, [], []
        for model in (ours, theirs):
            fit = best_of(partial(model.fit, table, y[:rows]), repeats, warm=model is ours)[0]
            apply, answer = best_of(partial(getattr(model, use), table), repeats, model is ours)
            cells.append((fit, apply))
            answers.append(answer)
        agreed = f"{(answers[0] == answers[1]).mean():.1%}" if use == "predict" else ""
        times = (f"{a * 1e3:,.2f} ms | {b / a:,.1f}×" for a, b in zip(*cells, strict=True))
        print(f"| {name} | {len(table):,} | {' | '.join(times)} | {agreed} |", flush=True)


def neighbours():
    """The k nearest where trees pay, and where many distances tie."""
    for size, decimals in ((3, 9), (6, 9), (10, 9), (3, 0), (5, 0), (5, 1), (20, 0)):
        X, y = classes(40_000, size, informative=3)
        X = X.round(decimals)
        pair = ft.KNearestClassifier(n_jobs=1), neighbors.KNeighborsClassifier()
        ours, theirs = (
            best_of(lambda m=m, X=X, y=y: m.fit(X[::2], y[::2]).predict(X[1::2]), 1, m is pair[0])[
                0
            ]
            for m in pair
        )
        work = f"5 nearest, 20,000 × 20,000 × {size}{f', {decimals} decimals' * (decimals < 9)}"
        report(work, ours, "scikit-learn", theirs, 0.91)


def components():
    """Ten components of a large, squarish table, which scikit-learn approximates by default."""
    for shape in (2000, 1000), (300, 10_000), (2500, 2500):
        X = np.random.default_rng(0).normal(size=shape) / np.arange(1, shape[1] + 1) ** 0.5
        theirs = best_of(partial(decomposition.PCA(10).fit, X), 2, False)[0]
        for solver in ("exact", "randomized"):
            ours = best_of(partial(ft.PCA(10, solver=solver).fit, X), 3, False)[0]
            report(
                f"PCA, {solver}, {shape[0]:,} × {shape[1]:,}", ours, "scikit-learn", theirs, 0.91
            )


def memory():
    """Run this part alone: it reports the peak of the whole process."""
    X, y = classes(200_000, 20)
    began = time.perf_counter()
    ft.KNearestClassifier(n_jobs=1).fit(X[::2], y[::2]).predict(X[1::2])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"5 nearest, 100,000 × 100,000 × 20: {time.perf_counter() - began:.1f} s, {peak:.0f} MB")


def rates():
    """The error rates of the sequential tests when asked for 5%, on independent Gaussian features
    in each of which one class lies 0.5 above the others."""

    def sample(count, n_classes, seed):
        y = np.arange(count) % n_classes
        noise = np.random.default_rng(seed).normal(size=(count, 300))
        return noise + 0.5 * (np.arange(300) % n_classes == y[:, None]), y

    for n_classes in (2, 3, 5):
        training, (X, y) = sample(30_000, n_classes, 0), sample(30_000, n_classes, 1)
        kind = ft.WaldClassifier if n_classes == 2 else ft.ReedClassifier
        for taper, most in (None, 300), (1, 100), (1, 40):
            model = kind(taper=taper, max_features=most, covariance="diagonal").fit(*training)
            results = model.classify(X)
            worst = max((results.labels != y)[y == code].mean() for code in range(n_classes))
            cells = kind.__name__, n_classes, taper, most, f"{worst:.1%}"
            print("", *cells, f"{results.features_used.mean():.1f}", "", sep=" | ")


def commands(sizes):
    """Whole processes, beside the script that a user of scikit-learn would write."""
    script = (
        "import sys, pandas, sklearn.discriminant_analysis as da; t = pandas.read_csv(sys.argv[1]);"
        "y = t.pop('class'); m = da.QuadraticDiscriminantAnalysis().fit(t, y);"
        "len(sys.argv) > 2 and pandas.DataFrame({'class': m.predict(t),"
        " 'score': m.predict_proba(t).max(1)}).to_csv(sys.stdout)"
    )
    compile_package()
    main = [sys.executable, "-m", "structpr", "features"]
    run = partial(subprocess.run, check=True, capture_output=True, text=True)
    with tempfile.TemporaryDirectory() as folder:
        table, model = Path(folder, "table.csv"), Path(folder, "model.json")
        for rows in sizes:
            header = ",".join(f"x{column}" for column in range(20)) + ",class"
            np.savetxt(
                table, np.column_stack(classes(rows, 20)), "%.6g", ",", header=header, comments=""
            )
            for ours, extra in (
                (["fit", table, "-o", model, "--set", "ddof=0"], []),
                (["predict", model, table, "--format", "csv"], ["1"]),
            ):
                mine, found = best_of(partial(run, main + ours), 2, rows == 150)
                peer, wanted = best_of(
                    partial(run, [sys.executable, "-c", script, table, *extra]), 2, False
                )
                found, wanted = (
                    [row.split(",")[1] for row in done.stdout.splitlines()]
                    for done in (found, wanted)
                )
                assert found == wanted
                report(f"`{ours[0]}`, {rows:,} rows", mine, "pandas and scikit-learn", peer, 1)


PARTS = {
    "measures": measures,
    "forward": forward,
    "optimal": lambda: [optimal("trace", informative) for informative in (8, 24)],
    "optimal-densities": partial(optimal, "bhattacharyya", 16),
    "iris": lambda: estimators(*load_iris(return_X_y=True)),
    "digits": lambda: estimators(*load_digits(return_X_y=True)),
    "tall": lambda: estimators(*classes(100_000, 20)),
    "wide": lambda: estimators(*classes(3000, 300, 5)),
    "neighbours": neighbours,
    "components": components,
    "rates": rates,
    "commands": partial(commands, [150, 100_000]),
    "commands-large": partial(commands, [500_000]),
    "memory": memory,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or list(PARTS)[:-1]:
        print(f"\n{part}")
        PARTS[part]()
