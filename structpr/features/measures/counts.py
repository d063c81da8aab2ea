"""Similarities of binary and categorical vectors. In both, 0 means absent."""

from collections.abc import Callable
from typing import Any

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError
from structpr.features.inputs import as_vectors

# Each takes the count of features that agree and are present, the counts present in x and in y,
# and the number of features.
Formula = Callable[[Floats, Floats, Floats, float], Floats]


def ratio(above: Floats, below: Floats, undefined: float) -> Floats:
    """`above / below`, with a set value for 0/0."""
    with np.errstate(invalid="ignore"):
        result = above / below
    result[np.isnan(result)] = undefined
    return result


def _phi(both: Floats, x: Floats, y: Floats, n: float) -> Floats:
    """As Pearson's r here: a constant vector is like other constant vectors, and no others."""
    phi = ratio(n * both - x * y, np.sqrt(x * (n - x) * (y * (n - y))), 0)
    phi[(x * (n - x) == 0) & (y * (n - y) == 0)] = 1
    return phi


def _rogers_tanimoto(both: Floats, x: Floats, y: Floats, n: float) -> Floats:
    one = x + y - 2 * both
    return (n - one) / (n + one)


BINARY: dict[str, Formula] = {
    "jaccard": lambda both, x, y, n: ratio(both, x + y - both, 1),
    "russellrao": lambda both, x, y, n: both / n,
    "sokalmichener": lambda both, x, y, n: (n - x - y + 2 * both) / n,
    "dice": lambda both, x, y, n: ratio(2 * both, x + y, 1),
    "rogerstanimoto": _rogers_tanimoto,
    "hamann": lambda both, x, y, n: (n - 2 * x - 2 * y + 4 * both) / n,
    "phi": _phi,
}


def presence(rows: Floats) -> Array:
    """Ones and zeros, in the narrowest type whose matrix product counts exactly."""
    return np.asarray(rows != 0, np.float32 if rows.shape[1] < 2**24 else np.float64)


def overlaps(first: Array, second: Array) -> tuple[Floats, Floats, Floats]:
    """From two `presence` tables: the counts present in both, in the first and in the second."""
    both = (first @ second.T).astype(np.float64)
    return both, first.sum(axis=1, dtype=float)[:, None], second.sum(axis=1, dtype=float)


def contingency(x: Any, y: Any, n_categories: int | None = None) -> Array:
    """How often category i of `x` meets category j of `y`, for categories 0, 1, 2 and so on.

    >>> contingency([0, 1, 2, 1, 2, 1], [1, 0, 2, 1, 0, 1]).tolist()
    [[0, 1, 0], [1, 2, 0], [1, 0, 1]]
    """
    if np.shape(x) != np.shape(y) or np.ndim(x) != 1:
        raise InputError(f"two vectors of one length are needed, not {np.shape(x)}, {np.shape(y)}")
    pair = as_vectors([x, y])
    size = int(pair.max()) + 1 if n_categories is None else n_categories
    if (pair != np.floor(pair)).any() or pair.min() < 0 or not pair.max() < size <= 10_000:
        raise InputError("categories must be numbered from 0, below n_categories and 10,000")
    first, second = pair.astype(np.intp)
    return np.bincount(first * size + second, minlength=size * size).reshape(size, size)
