"""From linear functions to classes: the map Φ in front, and the multi-class schemes behind."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from itertools import combinations
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures
from sklearn.utils.validation import check_is_fitted

from structpr.core import decisions, neighbours
from structpr.core.arrays import Array, Bools, Floats
from structpr.core.errors import InputError
from structpr.features.classifiers.base import ScoringClassifier
from structpr.features.classifiers.boundaries import (
    Boundary,
    Discriminant,
    boundaries_between,
    discriminants_of,
)
from structpr.features.inputs import Labelled, as_rows, column_names, one_of, query_rows, whole
from structpr.features.panels import products

# A function this close to 0, in its own unit, is 0 but for rounding.
_ZERO = 1e-10


@dataclass(eq=False, repr=False)
class LinearClassifier(ScoringClassifier):
    """The base of the classifiers that learn functions g(x) = w·Φ(x) + w₀.

    Two classes share one function, positive for the first. The score is the winner's function,
    or under "ovo" its number of wins.

    scheme : for more classes. "discriminants" takes the greatest of one function a class. "ovr"
        sets each class against the rest, and "ovo" each against each other.
    undecidable : "ovr" and "ovo" leave regions in which no one class wins. These are "reject"ed,
        or "resolve"d by the greatest function or the most wins. `is_undecidable` finds them.
    phi : the map in front: a polynomial's degree, a function of a table, or a transformer.
    loss, min_posterior, reject_label : see `Classifier`. With either of the first two the score
        is the posterior.
    """

    scheme: str = "discriminants"
    _: KW_ONLY
    undecidable: str = "reject"
    phi: Any = None

    def _fit(self, data: Labelled) -> None:
        one_of("scheme", self.scheme, ["discriminants", "ovr", "ovo"])
        one_of("undecidable", self.undecidable, ["reject", "resolve"])
        self.scheme_ = "ovo" if len(data.classes) == 2 else self.scheme
        self.phi_ = None if self.phi is None else _transformer(self.phi).fit(data.rows, data.codes)
        self.weights_, self.intercepts_ = self._learn(data.with_rows(self._mapped(data.rows)))
        if self._weighs_risks:
            self._calibrate(np.concatenate(self._map(self._scores, data.rows)), data.codes)

    def _learn(self, data: Labelled) -> tuple[Floats, Floats]:
        """The weights and intercepts of all the scheme's functions."""
        if self.scheme_ == "discriminants":
            return self._learn_discriminants(data)
        return self._learn_duels(data)

    def _learn_discriminants(self, data: Labelled) -> tuple[Floats, Floats]:
        raise NotImplementedError

    def _learn_duel(self, data: Labelled) -> tuple[Floats, float]:
        """One function, positive for the first of two classes."""
        weights, intercepts = self._learn_discriminants(data)
        return weights[0] - weights[1], intercepts[0] - intercepts[1]

    def _learn_duels(self, data: Labelled) -> tuple[Floats, Floats]:
        weights, intercepts = zip(*map(self._learn_duel, self._duels(data)), strict=True)
        return np.array(weights), np.array(intercepts)

    def _sides(self) -> list[tuple[int, int | None]]:
        """The class on each function's positive side, and its rival, or None for the rest."""
        codes = range(len(self.classes_))
        return list(combinations(codes, 2)) if self.scheme_ == "ovo" else [(r, None) for r in codes]

    def _duels(self, data: Labelled) -> Iterator[Labelled]:
        names = data.classes.tolist()
        for first, second in self._sides():
            both = data
            if second is not None and len(names) > 2:
                both = data.take((data.codes == first) | (data.codes == second))
            codes = (both.codes != first).astype(np.intp)
            pair = np.array([names[first], "the rest" if second is None else names[second]], object)
            yield Labelled(both.rows, codes, pair, np.bincount(codes), data.columns)

    def discriminants(self) -> list[Discriminant]:
        """The function of each class, under the scheme "discriminants" or "ovr"."""
        names = self._mapped_names()
        labels = self.classes_.tolist()
        if len(labels) == 2:
            halves = np.array([0.5, -0.5])
            weights = halves[:, None] * self.weights_
            intercepts = halves * self.intercepts_
            return discriminants_of(labels, weights, intercepts, names)
        if self.scheme_ == "ovo":
            raise InputError("the scheme 'ovo' has no function for each class; see `boundaries`")
        return discriminants_of(labels, self.weights_, self.intercepts_, names)

    def boundaries(self) -> list[Boundary]:
        """The planes between the classes, in the space of Φ. A loss does not move them."""
        names = self._mapped_names()
        labels = self.classes_.tolist()
        if self.scheme_ == "discriminants":
            return boundaries_between(self.discriminants())
        planes = zip(self._sides(), self.intercepts_.tolist(), self.weights_, strict=True)
        return [
            Boundary(labels[a], intercept, weights, names, None if b is None else labels[b])
            for (a, b), intercept, weights in planes
        ]

    def signed_distances(self, X: Any) -> Floats:
        """Each row's signed distance from each of the `boundaries`."""
        mapped = self._mapped(query_rows(self, X))
        return np.column_stack([plane.signed_distance(mapped) for plane in self.boundaries()])

    def is_undecidable(self, X: Any) -> Bools:
        """Which rows lie where the scheme has no single winner."""
        found = self._map(lambda rows: self._judge(self._functions(rows))[1], query_rows(self, X))
        return np.concatenate(found)

    def _mapped(self, rows: Floats) -> Floats:
        return rows if self.phi_ is None else as_rows(self.phi_.transform(rows))

    def _mapped_names(self) -> list[str]:
        check_is_fitted(self)
        if self.phi_ is None:
            return column_names(self)
        if hasattr(self.phi_, "get_feature_names_out"):
            return list(self.phi_.get_feature_names_out(column_names(self)))
        return [f"phi{column}" for column in range(self.weights_.shape[1])]

    def _unit(self) -> float:
        """The natural size of the functions."""
        return 1.0

    def _cells_per_row(self) -> int:
        return int(max(super()._cells_per_row(), *self.weights_.shape))

    def _functions(self, rows: Floats) -> Floats:
        return np.add(products(self._mapped(rows), self.weights_), self.intercepts_, order="F")

    def _judge(self, functions: Floats) -> tuple[Floats, Bools]:
        """The classes' scores, and the undecidable rows."""
        n_classes = len(self.classes_)
        none = np.zeros(len(functions), bool)
        zero = _ZERO * self._unit()
        if n_classes == 2:
            return np.multiply(functions, [0.5, -0.5], order="F"), none
        if self.scheme_ == "discriminants":
            return functions, none
        if self.scheme_ == "ovr":
            return functions, np.asarray((functions > zero).sum(axis=1) != 1)
        wins, leads = np.zeros((2, n_classes, len(functions)))
        for (first, second), lead in zip(self._sides(), functions.T, strict=True):
            wins[first] += lead > zero
            wins[second] += lead < -zero
            leads[first] += lead
            leads[second] -= lead
        # The leads, squeezed below one win, only settle equal numbers of wins.
        return (wins + leads / (3 * (np.abs(leads) + 1))).T, wins.max(axis=0) < n_classes - 1

    def _scores(self, rows: Floats) -> Floats:
        return self._judge(self._functions(rows))[0]

    def _decide(self, rows: Floats) -> decisions.Decisions:
        scores, undecidable = self._judge(self._functions(rows))
        top = scores.max(axis=1, keepdims=True)
        behind = top - scores
        behind[behind <= _ZERO * (self._unit() + np.abs(top))] = 0
        if self._weighs_risks:
            made = self._bayes(behind * -self.sharpness_)
        else:
            made = decisions.nearest(behind)
            best = scores[np.arange(len(rows)), made.winner]
            if self.scheme_ == "ovo":
                best = 2 * best if len(self.classes_) == 2 else best.round()
            made.score[:] = best
        return neighbours.reject(made, undecidable) if self.undecidable == "reject" else made

    def _winners(self, rows: Floats) -> Array:
        if self._weighs_risks:
            return super()._winners(rows)
        scores, undecidable = self._judge(self._functions(rows))
        winners = self._greatest(rows, scores)
        if self.undecidable == "reject":
            winners[undecidable] = -1
        return winners


def _transformer(phi: Any) -> Any:
    if isinstance(phi, Integral):
        return PolynomialFeatures(whole("phi", phi), include_bias=False)
    if hasattr(phi, "transform"):
        return clone(phi)
    if callable(phi):
        return FunctionTransformer(phi)
    raise InputError(f"phi must be a degree, a function or a transformer, not {phi!r}")
