"""Checks of data and parameters, with messages that name the column, class or parameter."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError

_CELLS_IN_A_CHUNK = 2**20


@dataclass(frozen=True)
class Labelled:
    """Checked training data."""

    rows: Floats
    codes: Array  # each row's index into `classes`
    classes: Array
    counts: Array
    columns: Sequence[Any] | None = None  # their names or numbers, unless they are derived

    @staticmethod
    def of(rows: Floats, y: Any, X: Any = None) -> Labelled:
        """Checked rows with their unchecked labels, and the table X that they came from."""
        labels = y
        if not (type(y) is np.ndarray and y.shape == (len(rows),) and y.dtype.kind in "biuU"):
            labels = column_or_1d(y, warn=True)
            check_consistent_length(rows, labels)
        if labels.dtype.kind in "fO":
            _refuse_missing_labels(labels)
            check_classification_targets(labels)
        classes = np.unique(labels)
        codes = np.searchsorted(classes, labels)
        if len(classes) < 2:
            raise InputError(f"there is only one class, {classes.tolist()[0]!r}; two are needed")
        columns = list(X.columns) if hasattr(X, "columns") else range(rows.shape[1])
        return Labelled(rows, codes, classes, np.bincount(codes), columns)

    def members(self) -> Iterator[Floats]:
        """A copy of the rows of each class in turn."""
        for code in range(len(self.classes)):
            yield self.rows.take(np.flatnonzero(self.codes == code), axis=0)

    def take(self, which: Array) -> Labelled:
        """Some rows, with the same classes."""
        codes = self.codes[which]
        counts = np.bincount(codes, minlength=len(self.classes))
        return Labelled(self.rows[which], codes, self.classes, counts, self.columns)

    def with_rows(self, rows: Floats) -> Labelled:
        """The same samples, described by derived features."""
        return self if rows is self.rows else replace(self, rows=rows, columns=None)

    def with_columns(self, which: Array) -> Labelled:
        """The same samples, with some of the columns."""
        names = self.columns and [self.columns[column] for column in which]
        return replace(self, rows=self.rows.take(which, axis=1), columns=names)

    def column(self, at: int) -> str:
        """A column as messages show it."""
        return f"column {self.columns[at]!r}" if self.columns else f"derived feature {at}"

    def name(self, code: int) -> str:
        """A class as messages show it."""
        return repr(self.classes.tolist()[code])


def _refuse_missing_labels(labels: Array) -> None:
    if labels.dtype.kind == "f":
        missing = ~np.isfinite(labels)
    else:
        missing = np.array(
            [not isinstance(x, str) and str(x) in ("None", "nan", "<NA>") for x in labels.tolist()]
        )
    if missing.any():
        raise InputError(f"the label y of row {missing.argmax()} is missing (NaN) or infinity")


def as_rows(X: Any, estimator: Any = None) -> Floats:
    """A table of finite numbers as a contiguous array."""
    rows = X
    if not (type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiub"):
        rows = check_array(X, ensure_all_finite=False, input_name="X", estimator=estimator)
    rows = np.ascontiguousarray(rows, np.float64)
    with np.errstate(all="ignore"):
        if np.vdot(rows, rows) < 1e300:
            return rows
    row, column = np.unravel_index(np.abs(rows).argmax(), rows.shape)  # NaN counts as greatest
    name = repr(list(X.columns)[column]) if hasattr(X, "columns") else column
    if np.isnan(rows[row, column]):
        raise InputError(
            f"column {name} has a missing value (NaN) in row {row}; fill such values first, "
            "for example with scikit-learn's SimpleImputer"
        )
    raise InputError(f"column {name} holds {rows[row, column]} in row {row}, too large to square")


def as_vectors(X: Any) -> Floats:
    """Like `as_rows`, but one vector alone is also a table."""
    return as_rows([X] if np.ndim(X) == 1 else X)


def training_rows(estimator: Any, X: Any) -> Floats:
    """Check the data of `fit`, and record its columns in the estimator."""
    rows = as_rows(X, estimator)
    if type(X) is np.ndarray and not hasattr(estimator, "feature_names_in_"):
        estimator.n_features_in_ = rows.shape[1]
    else:
        validate_data(estimator, X, "no_validation", skip_check_array=True)
    return rows


def training_set(estimator: Any, X: Any, y: Any) -> Labelled:
    """`training_rows` with labels."""
    if y is None:
        name = type(estimator).__name__
        raise InputError(f"{name} requires y to be passed, but the target y is None")
    return Labelled.of(training_rows(estimator, X), y, X)


def is_ready(estimator: Any, X: Any) -> bool:
    """Whether X is an array that fits a fitted estimator as it is, if its values are finite."""
    plain = type(X) is np.ndarray and X.dtype == np.float64 and X.size > 0
    shape = (getattr(estimator, "n_features_in_", None),)
    return plain and X.shape[1:] == shape and not hasattr(estimator, "feature_names_in_")


def query_rows(estimator: Any, X: Any) -> Floats:
    """Check data against the columns that a fitted estimator was trained on."""
    if is_ready(estimator, X):
        return as_rows(X)
    check_is_fitted(estimator)
    if hasattr(X, "columns"):  # wrong names say more than the NaN that they cause
        validate_data(estimator, X, reset=False, skip_check_array=True)
        return as_rows(X, estimator)
    rows = as_rows(X, estimator)
    validate_data(estimator, rows, reset=False, skip_check_array=True)
    return rows


def column_names(estimator: Any) -> list[str]:
    """The names of the features that an estimator was trained on, or x0, x1 and so on."""
    numbered = (f"x{column}" for column in range(estimator.n_features_in_))
    return list(getattr(estimator, "feature_names_in_", numbered))


def one_of(name: str, value: Any, options: Collection[Any]) -> None:
    """Refuse a parameter that is not among the options."""
    if not (isinstance(value, str) and value in options):
        close = get_close_matches(str(value).lower(), list(options), n=1)
        hint = f"; did you mean {close[0]!r}?" if close else ""
        raise InputError(f"{name} must be one of {', '.join(options)}, not {value!r}{hint}")


def number(name: str, value: Any, low: float, high: float = np.inf, *, ends: str = "[]") -> float:
    """A parameter within an interval, whose `ends` are written as in mathematics."""
    if isinstance(value, Real) and low <= (real := float(value)) <= high:
        excluded = (ends[0] == "(" and real == low) or (ends[1] == ")" and real == high)
        if not excluded:
            return real
    raise InputError(f"{name} must be a number in {ends[0]}{low}, {high}{ends[1]}, not {value!r}")


def whole(name: str, value: Any, low: int = 1) -> int:
    """A parameter that counts something."""
    if isinstance(value, Integral) and int(value) >= low:
        return int(value)
    raise InputError(f"{name} must be a whole number of at least {low}, not {value!r}")


def numbers(name: str, values: Any, shape: tuple[int, ...], low: float = 0) -> Floats:
    """An array parameter of a given shape, finite and not below `low`."""
    try:
        array = np.array(values, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers in the shape {shape}, not {values!r}") from None
    if array.shape != shape:
        raise InputError(f"{name} must have the shape {shape}, not {array.shape}")
    if not (np.isfinite(array) & (array >= low)).all():
        bound = f" and at least {low}" if low > -np.inf else ""
        raise InputError(f"{name} must be finite{bound}")
    return array


def mapping(name: str, value: Any) -> Mapping[str, Any]:
    """A parameter that holds named options, or None."""
    if value is not None and not isinstance(value, Mapping):
        raise InputError(f"{name} must map names to values, not {value!r}")
    return value or {}


def class_index(classes: Array, label: Any, where: str) -> int:
    """The place of a class that the parameter `where` names."""
    names = classes.tolist()
    if label not in names:
        raise InputError(f"{where} names the class {label!r}, but the classes are {names}")
    return int(names.index(label))


def prior_vector(priors: Any, classes: Array, counts: Array) -> Floats:
    """Priors from None (the classes' shares), "equal", a sequence, or a mapping in which the
    classes left out share the rest equally."""
    if priors is None or isinstance(priors, str):
        one_of("priors", priors or "equal", ["equal"])
        shares = counts if priors is None else np.ones(len(classes))
        return np.asarray(shares / shares.sum())
    if isinstance(priors, Mapping):
        given = numbers("priors", list(priors.values()), (len(priors),))
        rest = max(0, 1 - given.sum()) / max(1, len(classes) - len(given))
        vector = np.full(len(classes), rest)
        vector[[class_index(classes, label, "priors") for label in priors]] = given
    else:
        vector = numbers("priors", priors, (len(classes),))
    if abs(vector.sum() - 1) > 1e-6:
        raise InputError(f"priors must sum to 1, not {vector.sum():g}")
    return np.asarray(vector / vector.sum())


def loss_matrix(loss: Any, classes: Array) -> Floats | None:
    """loss[truth, decided] from a matrix, or a mapping from such pairs in which other errors
    cost 1."""
    if isinstance(loss, Mapping):
        entries = loss
        loss = (1 - np.eye(len(classes))).tolist()
        for pair, cost in entries.items():
            if not (isinstance(pair, tuple) and len(pair) == 2):
                raise InputError(f"the keys of loss are pairs (truth, decided), not {pair!r}")
            truth, decided = (class_index(classes, label, "loss") for label in pair)
            loss[truth][decided] = cost
    return None if loss is None else numbers("loss", loss, (len(classes), len(classes)))


def row_keys(rows: Floats) -> Array:
    """Each row's bytes as one item that can be sorted."""
    return np.ascontiguousarray(rows).view(f"V{rows.shape[1] * 8}").ravel()


def row_copies(rows: Floats) -> Array:
    """A number for each row, which equal rows share."""
    unsigned_zeros = rows + 0.0
    return np.unique(row_keys(unsigned_zeros), return_inverse=True)[1]


def canonical_order(rows: Floats, codes: Array | None = None) -> Array:
    """An order of the rows that depends on their values alone, for order-sensitive solvers.

    Equal rows of different classes are ordered by a digest of what those classes hold.
    """
    order = row_keys(rows).argsort(kind="stable")
    if codes is None or (fresh := np.diff(rows[order].view(np.int64), axis=0).any(axis=1)).all():
        return order
    places = np.append(0, fresh.cumsum())
    digests = np.bincount(codes[order], np.sin(places + 1.0))
    return order[np.lexsort((digests[codes[order]], places))]


def slices(count: int, cells_each: int) -> Sequence[slice]:
    """Cut `count` items into chunks whose temporary arrays stay small."""
    size = max(1, _CELLS_IN_A_CHUNK // max(1, cells_each))
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def frozen(array: Array, dtype: Any = np.float64) -> Array:
    """A contiguous read-only view, so that a kernel compiles once for any input."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view
