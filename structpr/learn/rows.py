"""The samples that a learner is given, as rows: strings, or raw series and shapes."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from structpr.core.alphabet import nfc
from structpr.core.arrays import Array
from structpr.core.batch import as_list
from structpr.core.folds import numbered


def rows_of(X: Any) -> list[Any]:
    """The samples of a column, or the rows of a table of series. A list is kept as it is."""
    if isinstance(X, list):
        return X
    return list(np.asarray(X) if getattr(X, "ndim", 1) > 1 or hasattr(X, "columns") else as_list(X))


def subset(X: Any, rows: Array) -> list[Any]:
    """Some samples of a list. An encoder's output keeps what it knows of the encoder."""
    return X.taken(rows) if hasattr(X, "taken") else [X[row] for row in rows.tolist()]


def group_names(groups: Any) -> Array | None:
    """The `groups` that a user gave, as an array of text."""
    return None if groups is None else np.array([str(name) for name in as_list(groups)])


def raw_copies(samples: Iterable[Any]) -> Array:
    """A number for each sample that awaits an encoder, which equal samples share."""
    return numbered(map(_content, samples))


def _content(sample: Any) -> Hashable:
    if isinstance(sample, str):
        return nfc(sample)
    try:
        values = np.asarray(sample, float) + 0.0  # adding 0 turns -0.0 into 0.0
    except (TypeError, ValueError):  # a list of words, or what only the encoder can judge
        return repr(sample)
    return values.shape, values.tobytes()
