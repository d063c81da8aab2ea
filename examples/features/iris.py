"""Iris: compare classifiers, read a boundary, weigh a costly error, and stop measuring early.

Usage: python iris.py [FOLDER], which gets the pictures.
"""

import sys
from pathlib import Path

from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score

from structpr import features as ft
from structpr.features import plots

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
data = load_iris()
X, y = data.data, data.target_names[data.target]

for model in (
    ft.BayesClassifier(),
    ft.KNearestClassifier("auto"),
    ft.CentroidClassifier("mahalanobis"),
    ft.LeastSquaresClassifier(),
    ft.SVMClassifier(),
    ft.ReedClassifier(order="best"),
):
    print(f"{cross_val_score(model, X, y).mean():.3f}  {model}")

print(*ft.FisherClassifier().fit(X, y).boundaries(), sep="\n")

# Missing a virginica costs five times as much as any other error, and doubt is rejected.
wary = ft.BayesClassifier(loss={("virginica", "versicolor"): 5}, min_posterior=0.7).fit(X, y)
print(wary.classify(X))

# The test asks for one measurement at a time, and stops when it is sure.
sequential = ft.ReedClassifier(0.01, order="best").fit(X, y)
test = sequential.start()
while (column := test.next_feature) is not None:
    test.feed(X[134, column])
    print(f"{data.feature_names[column]} = {X[134, column]} leaves {test.remaining}")
print(f"on average {sequential.classify(X).features_used.mean():.2f} features of 4")

plots.plot_regions(wary, X, y, (2, 3), names=data.feature_names).savefig(folder / "regions.png")
plots.plot_path(sequential, X[134]).savefig(folder / "path.png")
