"""A named measure with its options settled, and how it is computed.

Most measures map the vectors, sum one term over their features, and apply an increasing function
to the sum. For those, the nearest vectors can be found from the sums alone.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.errors import InputError
from structpr.features.inputs import Labelled, mapping, number, numbers, one_of
from structpr.features.measures.counts import BINARY
from structpr.features.moments import Moments, centre, independent_columns, whitener
from structpr.features.panels import products

ALIASES = {"manhattan": "cityblock", "categorical_jaccard": "categorical_tanimoto"}

# Each measure's term of `kernels/features/vector_pairs.py`, if it has one, and its options.
MEASURES: dict[str, tuple[str, tuple[str, ...]]] = {
    "euclidean": ("square", ("w",)),
    "sqeuclidean": ("square", ("w",)),
    "seuclidean": ("power", ("V",)),
    "cityblock": ("power", ("w",)),
    "minkowski": ("power", ("p", "w")),
    "chebyshev": ("largest", ("w",)),
    "weighted_chebyshev": ("largest", ("w",)),
    "quadratic": ("square", ("Q",)),
    "mahalanobis": ("square", ("VI",)),
    "canberra": ("canberra", ("w",)),
    "range_manhattan": ("power", ("ranges",)),
    "log_range_manhattan": ("power", ("ranges",)),
    "threshold": ("square", ("threshold", "height")),
    "dot": ("product", ("length",)),
    "cosine": ("square", ()),
    "correlation": ("square", ()),
    "pearson": ("square", ()),
    "tanimoto": ("square", ()),
    "relative_euclidean": ("square", ()),
    "hamming": ("mismatch", ("w",)),
    "hamming_count": ("mismatch", ("w",)),
    "categorical_tanimoto": ("mismatch", ()),
    "categorical_russellrao": ("mismatch", ()),
} | dict.fromkeys(BINARY, ("", ()))

_ANGULAR = ("cosine", "correlation", "pearson")
_GREATEST_KERNEL_POWER = 8


@dataclass(frozen=True)
class Measure:
    """A distance between vectors of a known number of features."""

    name: str
    term: str = ""
    weights: Floats | None = None
    power: float = 1
    origin: Floats | None = None
    matrix: Floats | None = None  # vectors map to matrix @ (vector - origin)
    constants: tuple[float, ...] = ()
    function: Callable[..., float] | None = None

    @property
    def is_discrete(self) -> bool:
        """Whether the measure only asks which values are equal or present."""
        return self.name in BINARY or self.term == "mismatch"

    def embed(self, rows: Floats) -> Floats:
        """The vectors whose terms are summed."""
        if self.matrix is not None:
            return products(rows - np.asarray(self.origin), self.matrix)
        if self.name not in _ANGULAR:
            return rows
        if self.name != "cosine":
            rows = rows - rows[:, :1]
            rows -= rows.mean(axis=1, keepdims=True)
        # A zero vector gets an axis of its own, at right angles to every other vector.
        largest = np.abs(rows).max(axis=1, keepdims=True)
        rows = np.hstack([rows / np.where(largest == 0, 1, largest), largest == 0])
        return np.asarray(rows / np.sqrt((rows * rows).sum(axis=1, keepdims=True)))

    def finish(self, sums: Floats) -> Floats:
        """Distances from sums of terms, which are overwritten."""
        match self.name:
            case "euclidean" | "seuclidean" | "quadratic" | "mahalanobis":
                np.sqrt(sums, out=sums)
            case "minkowski" if self.power == 3:
                np.cbrt(sums, out=sums)
            case "minkowski":
                sums **= 1 / self.power
            case "cosine" | "correlation":
                sums /= 2
            case "pearson":
                sums /= 4
            case "hamming":
                sums /= self.constants[0]
            case "log_range_manhattan":
                with np.errstate(divide="ignore"):
                    return np.asarray(np.log1p(-np.minimum(sums, 1)) / -np.log(10))
            case "threshold":
                return np.where(np.sqrt(sums) < self.constants[0], 0.0, self.constants[1])
            case "dot":
                sums += self.constants[0]
        return sums


def settle(
    metric: Any,
    options: Mapping[str, Any] | None,
    data: Labelled | Floats,
    queries: Floats | None = None,
) -> Measure:
    """Check a measure's options, and take those left out from the data and the queries.

    For a training set, the Mahalanobis distance uses the covariance pooled within the classes.
    """
    options = mapping("metric_params", options)
    vectors = data.rows if isinstance(data, Labelled) else data

    def sample() -> Floats:
        return vectors if queries is None else np.vstack([queries, vectors])

    if callable(metric):
        return Measure("function", function=partial(metric, **options))
    one_of("metric", metric, [*MEASURES, *ALIASES])
    name = ALIASES.get(metric, metric)
    term, allowed = MEASURES[name]
    for option in sorted(options.keys() - {*allowed}):
        takes = f"only {', '.join(allowed)}" if allowed else "no options"
        raise InputError(f"the measure {metric!r} takes {takes}, not {option!r}")
    given = {key: value for key, value in options.items() if value is not None}
    size = vectors.shape[1]
    weights = numbers("w", given["w"], (size,)) if "w" in given else None
    measure = Measure(name, term, weights)
    match name:
        case "euclidean" | "sqeuclidean" if weights is not None:
            return replace(measure, term="power", power=2)
        case "minkowski":
            return _minkowski(number("p", given.get("p", 2), 0, ends="(]"), weights, vectors)
        case "chebyshev" if weights is not None:  # SciPy's meaning: the limit of Minkowski's
            return replace(measure, weights=np.sign(weights))
        case "seuclidean":
            variances = numbers("V", given["V"], (size,)) if given else _variances(sample())
            return replace(measure, weights=_inverse(variances), power=2)
        case "range_manhattan" | "log_range_manhattan":
            ranges = numbers("ranges", given["ranges"], (size,)) if given else np.ptp(sample(), 0)
            return replace(measure, weights=_inverse(ranges) / size)
        case "quadratic" | "mahalanobis":
            if given:
                matrix = _root(allowed[0], given[allowed[0]], size)
            else:
                matrix = np.eye(size) if name == "quadratic" else _whitening(sample(), data)
            middle = (vectors.min(axis=0) + vectors.max(axis=0)) / 2
            return replace(measure, matrix=matrix, origin=middle)
        case "threshold":
            pair = (number(key, given.get(key, 1), 0, ends="()") for key in allowed)
            return replace(measure, constants=tuple(pair))
        case "dot":
            if given:
                return replace(measure, constants=(number("length", given["length"], 0) ** 2,))
            return replace(measure, constants=(float((sample() ** 2).sum(axis=1).max()),))
        case "hamming":
            total = size if weights is None else weights.sum()
            return replace(measure, constants=(number("the sum of w", total, 0, ends="()"),))
    return measure


def _minkowski(power: float, weights: Floats | None, vectors: Floats) -> Measure:
    if power in (1, 2, np.inf):
        name = {1: "cityblock", 2: "euclidean", np.inf: "chebyshev"}[power]
        return settle(name, {"w": weights}, vectors)
    summed = power.is_integer() and power <= _GREATEST_KERNEL_POWER
    return Measure("minkowski", "power" if summed else "", weights, power)


def _variances(rows: Floats) -> Floats:
    rows = rows.copy()
    centre(rows)
    return np.asarray((rows**2).sum(axis=0) / max(1, len(rows) - 1))


def _inverse(spreads: Floats) -> Floats:
    """A column without spread gets no weight."""
    return np.asarray(np.divide(1, spreads, out=np.zeros(len(spreads)), where=spreads > 0))


def _root(name: str, matrix: Any, size: int) -> Floats:
    """W with WᵀW equal to the quadratic form."""
    form = numbers(name, matrix, (size, size), -np.inf)
    # With a unit diagonal, columns of very different scales keep their precision.
    scale = np.sqrt(np.where(np.diag(form) > 0, np.diag(form), 1))
    values, vectors = np.linalg.eigh((form + form.T) / 2 / np.outer(scale, scale))
    if values[0] < -1e-9 * abs(values[-1]):
        raise InputError(f"{name} must be positive semidefinite, or some distances are imaginary")
    return np.asarray((vectors * np.sqrt(np.maximum(values, 0))).T * scale)


def _whitening(sample: Floats, data: Labelled | Floats) -> Floats:
    if isinstance(data, Labelled):
        moments = Moments.of(data)
        return moments.expand(whitener(moments.pooled()))
    rows, size = sample.copy(), sample.shape[1]
    if len(rows) <= size:
        raise InputError(
            f"{len(rows)} vectors are too few to estimate the covariance of {size} features; "
            "pass its inverse as VI"
        )
    centre(rows)
    covariance = rows.T @ rows / (len(rows) - 1)
    kept = independent_columns(covariance)
    matrix = np.zeros((max(1, len(kept)), size))
    if len(kept):
        matrix[:, kept] = whitener(covariance[np.ix_(kept, kept)])
    return matrix
