"""Distances between two sets of vectors, and the vectors that stand for a set."""

from typing import Any

import numpy as np

from structpr.core import neighbours
from structpr.core.arrays import Floats
from structpr.core.errors import InputError
from structpr.features.inputs import canonical_order, one_of, whole
from structpr.features.measures.index import Index
from structpr.features.measures.measure import Measure
from structpr.features.measures.vectors import prepare
from structpr.features.moments import centre

CENTRES = ("mean", "median", "medoid")


def centre_of(rows: Floats, kind: str, measure: Measure) -> Floats:
    """The mean, the median of each feature, or the member closest to all the others."""
    if kind == "mean":
        return centre(rows.copy())
    if kind == "median":
        return np.asarray(np.median(rows, axis=0))
    rows = rows[canonical_order(rows)]
    return np.asarray(rows[neighbours.medoid(Index(measure, rows).chunks(rows))])


def set_distance(
    X: Any,
    Y: Any,
    method: str = "average",
    metric: Any = "euclidean",
    *,
    k: int = 1,
    centre: str = "mean",
    **options: Any,
) -> float:
    """The distance between the sets of rows X and Y, under any measure of `pairwise`.

    The methods are "nearest" and "farthest" (the sum over the `k` such pairs), "average",
    "centroid" (between each set's `centre`: "mean", "median" or "medoid") and "ward" (how much the
    Euclidean sum of squares grows when the sets are joined).

    >>> set_distance([[0], [1]], [[3], [7]], "nearest", k=2)
    5.0
    """
    one_of("method", method, ["nearest", "farthest", "average", "centroid", "ward"])
    one_of("centre", centre, CENTRES)
    rows, index = prepare(X, Y, metric, options)
    sizes = len(rows), len(index.vectors)
    pairs = sizes[0] * sizes[1]
    if method == "average":
        return float(sum(chunk.sum() for chunk in index.chunks(rows)) / pairs)
    if method in ("centroid", "ward"):
        if method == "ward" and (metric not in ("euclidean", "sqeuclidean") or centre != "mean"):
            raise InputError("Ward's distance is defined for means and the Euclidean distance only")
        first, second = (centre_of(x, centre, index.measure)[None] for x in (rows, index.vectors))
        gap = float(Index(index.measure, second).distances(first)[0, 0])
        if method == "centroid":
            return gap
        return (gap * gap if metric == "euclidean" else gap) * pairs / sum(sizes)
    if whole("k", k) > pairs:
        raise InputError(f"k is {k}, but the sets have only {pairs} pairs")
    sign, kept = 1 if method == "nearest" else -1, np.empty(0)
    for chunk in index.chunks(rows):
        kept = np.append(kept, sign * chunk)
        kept = np.partition(kept, min(k, len(kept)) - 1)[:k]
    return float(np.sort(sign * kept).sum())
