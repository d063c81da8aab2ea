"""Linear functions of the features, as equations to read and to measure from."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.errors import InputError
from structpr.features.inputs import as_vectors


@dataclass(frozen=True, eq=False, repr=False)
class Discriminant:
    """g(x) = intercept + weights·x, which speaks for the class `label`."""

    label: Any
    intercept: float
    weights: Floats
    names: Sequence[str]

    @property
    def coefficients(self) -> Floats:
        """The intercept, then the weights."""
        return np.append(self.intercept, self.weights)

    @property
    def formula(self) -> str:
        """g(x) as text."""
        terms = (
            f" {'-' if weight < 0 else '+'} {abs(weight):.6g} {name}"
            for weight, name in zip(self.weights, self.names, strict=True)
            if weight
        )
        return f"{self.intercept + 0:.6g}{''.join(terms)}"

    def __repr__(self) -> str:
        return f"{self.label}: {self.formula}"


@dataclass(frozen=True, eq=False, repr=False)
class Boundary(Discriminant):
    """The plane g(x) = 0, with `label` on its positive side and `rival` on the other.

    A rival of None stands for all other classes.

    >>> Boundary("a", 1.0, np.array([3.0, -4.0]), ["x", "y"], "b")
    a | b: 1 + 3 x - 4 y = 0
    """

    rival: Any = None

    @property
    def margin(self) -> float:
        """The width of the band -1 < g(x) < 1, which is a support vector machine's margin."""
        return 2 / float(np.linalg.norm(self.weights)) if self.weights.any() else np.inf

    def signed_distance(self, X: Any) -> Floats:
        """Each row's distance from the plane, positive on the side of `label`."""
        rows = as_vectors(X)
        if rows.shape[1] != len(self.weights):
            raise InputError(f"the boundary has {len(self.weights)} features, not {rows.shape[1]}")
        if not self.weights.any():
            raise InputError(f"there is no plane to measure from: all weights of {self} are 0")
        return np.asarray((rows @ self.weights + self.intercept) * self.margin / 2)

    def __repr__(self) -> str:
        return f"{self.label} | {'rest' if self.rival is None else self.rival}: {self.formula} = 0"


def discriminants_of(
    labels: Sequence[Any], weights: Floats, intercepts: Floats, names: Sequence[str]
) -> list[Discriminant]:
    """One discriminant for each label and row of weights."""
    parts = zip(labels, intercepts.tolist(), weights, strict=True)
    return [Discriminant(*part, names) for part in parts]


def boundaries_between(discriminants: Sequence[Discriminant]) -> list[Boundary]:
    """The planes on which the discriminants of two different classes are equal."""
    return [
        Boundary(a.label, a.intercept - b.intercept, a.weights - b.weights, a.names, b.label)
        for a, b in combinations(discriminants, 2)
        if a.label != b.label
    ]
