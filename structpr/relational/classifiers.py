"""Classifiers of structures, as scikit-learn estimators."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from structpr.core import neighbours
from structpr.core.arrays import Array, Floats
from structpr.core.costs import Costs
from structpr.core.errors import InputError
from structpr.core.record_errors import each_record, renumbered
from structpr.core.results import labels_of
from structpr.model.estimators import StructuralClassifier
from structpr.model.model import Model
from structpr.model.results import Results
from structpr.relational.attributes.attributed_classes import attribute_table
from structpr.relational.distances import graph_cdist, tree_cdist
from structpr.relational.graphs.graph_costs import GraphCosts
from structpr.relational.graphs.graph_pairs import Method
from structpr.relational.graphs.labelled_graph import LabelledGraph
from structpr.relational.matching import as_costs, as_structures
from structpr.relational.trees.labelled_tree import LabelledTree

_MOST_PAIRS = 2_000_000  # whose distances are held at a time


class _Classifier(StructuralClassifier):
    def _labelled(self, X: Iterable[Any], y: Any) -> tuple[list[Any], Array]:
        given = as_structures(X)
        labels = np.asarray(y)
        if labels.shape != (len(given),) or not given:
            raise InputError(f"there are {len(given)} samples, but {labels.size} labels")
        self.classes_, codes = np.unique(labels, return_inverse=True)
        return given, codes


@dataclass(eq=False, repr=False)
class NearestEtalonClassifier(_Classifier):
    """Decide by the vote of the `k` training trees or graphs at the least edit distance.

    objects : "trees" or "graphs".
    costs : a `Costs`, or for graphs also a `GraphCosts`.
    method : for graphs, "exact", or "bound" for the upper bound.
    max_distance : farther etalons have no vote. With none left, the answer is None.

    >>> learnt = NearestEtalonClassifier("trees").fit(["{a{b}{c}}", "{x{y{z}}}"], ["fork", "chain"])
    >>> learnt.predict(["{a{b}}", "{x{y{w}}}"]).tolist()
    ['fork', 'chain']
    """

    objects: str = "graphs"
    _: KW_ONLY
    k: int = 1
    costs: Costs | GraphCosts | None = None
    method: Method = "exact"
    max_distance: float | None = None
    n_jobs: int | None = None

    def fit(self, X: Iterable[Any], y: Any) -> Self:
        if self.objects not in ("trees", "graphs"):
            raise InputError(f'objects is "trees" or "graphs", not {self.objects!r}')
        if not isinstance(self.k, Integral) or self.k < 1:
            raise InputError(f"k must be a whole number of 1 or more, not {self.k!r}")
        given, codes = self._labelled(X, y)
        self.codes_: Array = codes
        kind = LabelledTree if self.objects == "trees" else LabelledGraph
        self.etalons_: list[Any] = each_record(kind.of, given)
        return self

    def distances(self, X: Iterable[Any]) -> Floats:
        """Shape (samples, etalons)."""
        check_is_fitted(self)
        if self.objects == "trees":
            return tree_cdist(self.etalons_, X, as_costs(self.costs), n_jobs=self.n_jobs).T
        return graph_cdist(self.etalons_, X, self.costs, method=self.method, n_jobs=self.n_jobs).T

    def _votes(self, X: Iterable[Any]) -> neighbours.Votes:
        check_is_fitted(self)
        given = as_structures(X)
        step = 1 + _MOST_PAIRS // len(self.etalons_)
        parts = []
        most = np.inf if self.max_distance is None else self.max_distance
        for first in range(0, max(1, len(given)), step):
            with renumbered(first.__add__):
                distances = self.distances(given[first : first + step])
            parts.append(neighbours.vote(distances, self.codes_, len(self.classes_), self.k, most))
        return neighbours.Votes.join(parts)

    def classify(self, X: Iterable[Any]) -> Results:
        """Each sample's label and status. As in a `Model`, the score is the winner's distance."""
        votes = self._votes(X)
        return Results(neighbours.at_distance(votes), self.classes_.tolist(), "nearest")

    def predict(self, X: Iterable[Any]) -> Array:
        return labels_of(self.classify(X).decisions.winner, self.classes_)

    def predict_proba(self, X: Iterable[Any]) -> Floats:
        """The shares of the vote."""
        return self._votes(X).shares


@dataclass(eq=False, repr=False)
class CombinedClassifier(_Classifier):
    """Parse first, and then tell objects of one structure apart by the attributes of their parse.

    The classes of `model` are the structures. Each that has training samples of several labels
    gets its own copy of `classifier`, by default a Gaussian Bayes classifier. The answer is None
    for a sample that has no parse, or whose structure had no training sample.

    >>> import structpr
    >>> from structpr.features import CentroidClassifier
    >>> model = structpr.loads('class box { Box -> w:"-"+ h:"|"+ { ratio = count(w) / count(h) } }')
    >>> combined = CombinedClassifier(model, CentroidClassifier())
    >>> combined.fit(["----|", "-|||"], ["wide", "tall"]).predict(["--|||", "|-"]).tolist()
    ['tall', None]
    """

    model: Model
    classifier: Any = None

    def features(self, X: Iterable[Any]) -> dict[str, tuple[Array, Floats]]:
        """By structure, its samples' numbers and a row of its attributes for each."""
        given = as_structures(X)
        found = {}
        structures = self.model.predict(given)
        for name in self.model.classes:
            rows = np.flatnonzero(structures == name)
            with renumbered(rows.__getitem__):
                names, table = attribute_table(self.model[name], [given[row] for row in rows])
            for row, column in np.argwhere(~np.isfinite(table)).tolist():
                what = f"`{names[column]}` = {table[row, column]}"
                raise InputError(f"record {rows[row] + 1}: its parse as `{name}` gives {what}")
            found[name] = rows, table
        return found

    def fit(self, X: Iterable[Any], y: Any) -> Self:
        from structpr.features import BayesClassifier

        given, codes = self._labelled(X, y)
        template = BayesClassifier() if self.classifier is None else self.classifier
        self.classifiers_: dict[str, Any] = {}
        for name, (rows, table) in self.features(given).items():
            if len(own := np.unique(codes[rows])) == 1:
                self.classifiers_[name] = int(own[0])
            elif len(own) and not table.shape[1]:
                raise InputError(
                    f"the structure `{name}` has samples of several labels, "
                    "but its start symbol computes no attribute to tell them apart"
                )
            elif len(own):
                self.classifiers_[name] = clone(template).fit(table, self.classes_[codes[rows]])
        if not self.classifiers_:
            raise InputError("no training sample has a parse")
        return self

    def predict(self, X: Iterable[Any]) -> Array:
        check_is_fitted(self)
        given = as_structures(X)
        number = {label: code for code, label in enumerate(self.classes_.tolist())}
        winners = np.full(len(given), -1)
        for name, (rows, table) in self.features(given).items():
            fitted = self.classifiers_.get(name, -1)
            if isinstance(fitted, int):
                winners[rows] = fitted
            elif len(rows):
                winners[rows] = [number.get(label, -1) for label in fitted.predict(table).tolist()]
        return labels_of(winners, self.classes_)
