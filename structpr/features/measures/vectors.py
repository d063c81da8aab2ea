"""Distances and similarities of all pairs of vectors."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.errors import InputError
from structpr.core.parallel import map_chunks
from structpr.features.inputs import as_vectors, number, one_of, slices
from structpr.features.measures.counts import BINARY
from structpr.features.measures.index import Index
from structpr.features.measures.measure import settle
from structpr.features.panels import Panels

# The similarity is 1 - factor × distance.
_FACTORS = {
    "cosine": 1,
    "correlation": 1,
    "pearson": 2,
    "tanimoto": 1,
    "relative_euclidean": 1,
    "hamming": 1,
    "categorical_tanimoto": 1,
    "categorical_jaccard": 1,
    "categorical_russellrao": 1,
}


def prepare(X: Any, Y: Any, metric: Any, options: Mapping[str, Any]) -> tuple[Floats, Index]:
    """Checked rows of X, and Y under the measure, whose defaults come from both together."""
    first = as_vectors(X)
    second = first if Y is None else as_vectors(Y)
    if first.shape[1] != second.shape[1]:
        raise InputError(f"X has {first.shape[1]} features, but Y has {second.shape[1]}")
    return first, Index(settle(metric, options, second, None if Y is None else first), second)


def pairwise(
    X: Any, Y: Any = None, metric: Any = "euclidean", *, n_jobs: int | None = None, **options: Any
) -> Floats:
    """The distance of each row of X from each row of Y, which defaults to X.

    `metric` is a name from docs/features.md, SciPy's where it has one, or a function of two
    vectors. A covariance, range or length that is not among the `options` comes from X and Y.

    >>> pairwise([[0, 1, 2]], [[4, 3, 2], [0, 1, 3]], "manhattan")
    array([[6., 1.]])
    """
    rows, index = prepare(X, Y, metric, options)
    return _fill(index.distances, rows, len(index.vectors), n_jobs)


def similarity(
    X: Any, Y: Any = None, metric: str = "cosine", *, n_jobs: int | None = None, **options: Any
) -> Floats:
    """Like `pairwise`, for the measures that are defined as similarities.

    >>> similarity([1, 1, 0, 0], [1, 0, 1, 0], "dice")
    array([[0.5]])
    """
    one_of("a similarity", metric, ["dot", *_FACTORS, *BINARY])
    rows, index = prepare(X, Y, metric, options)
    if metric in _FACTORS:
        return 1 - _FACTORS[metric] * _fill(index.distances, rows, len(index.vectors), n_jobs)
    work = Panels(index.vectors, "product").sums if metric == "dot" else index.binary_similarities
    return _fill(work, rows, len(index.vectors), n_jobs)


def _fill(work: Callable[[Floats], Floats], rows: Floats, width: int, n_jobs: int | None) -> Floats:
    result = np.empty((len(rows), width))

    def fill(part: slice) -> None:
        result[part] = work(rows[part])

    # Chunks that stay in the cache, yet have rows enough to be worth a pass over the other side.
    list(map_chunks(fill, slices(len(rows), min(width * 32, 2**16)), n_jobs))
    return result


def to_similarity(distances: Any, form: str = "1/(1+d)", c: float | None = None) -> Floats:
    """Similarities by one of the forms "1/d", "1/(1+d)" and "c-d".

    `c` defaults to the greatest distance.

    >>> to_similarity([0, 1, 3]).tolist()
    [1.0, 0.5, 0.25]
    """
    one_of("form", form, ["1/d", "1/(1+d)", "c-d"])
    values = np.asarray(distances, np.float64)
    if not (values >= 0).all():
        raise InputError("distances must not be negative or NaN")
    if form == "c-d":
        return number("c", values.max(initial=0) if c is None else c, 0, ends="[)") - values
    with np.errstate(divide="ignore"):
        return 1 / (values + (form == "1/(1+d)"))
