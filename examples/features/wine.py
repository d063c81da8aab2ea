"""Wine: how far apart the cultivars are, which three measurements tell them apart, and PCA.

Usage: python wine.py [FOLDER], which gets the pictures and wine.csv, for the command line.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline

from structpr import features as ft
from structpr.features import plots

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
data = load_wine()
X, y, names = data.data, data.target_names[data.target], np.array(data.feature_names)

densities = ft.ClassDensities.fit(X, y)
print(f"Bayes error {densities.bayes_error():.4f}, at most {densities.error_bound():.4f}")

for search in ("forward", "backward", "min_max", "branch_and_bound"):
    selector = ft.FeatureSelector(3, criterion="bhattacharyya", search=search)
    # Selecting inside each fold keeps the test rows out of the choice.
    accuracy = cross_val_score(make_pipeline(selector, ft.BayesClassifier()), X, y).mean()
    chosen = ", ".join(names[selector.fit(X, y).selected_])
    print(f"{search:16}  criterion {selector.score_:.3f}  accuracy {accuracy:.3f}  {chosen}")

# The columns have different units, so the correlation matrix is the one to use.
pca = ft.PCA(matrix="correlation").fit(X)
plots.plot_scree(pca).savefig(folder / "scree.png")
plots.plot_biplot(pca, X, y, names=names).savefig(folder / "biplot.png")

train, test, train_y, test_y = train_test_split(X[:, :2], y, stratify=y, random_state=0)
plots.plot_roc(ft.BayesClassifier().fit(train, train_y), test, test_y).savefig(folder / "roc.png")

table = np.vstack([[*names, "class"], np.column_stack([X, y])])
np.savetxt(folder / "wine.csv", table, "%s", ",")
