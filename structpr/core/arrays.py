"""Array type aliases, and a few idioms of indexing."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Bools: TypeAlias = NDArray[np.bool_]


def offsets_of(lengths: Array) -> Array:
    """Where each of consecutive runs begins, followed by their total length."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ragged_range(starts: Array, lengths: Array) -> Array:
    """`range(start, start + length)` for each pair, joined.

    >>> ragged_range(np.array([5, 0]), np.array([2, 3])).tolist()
    [5, 6, 0, 1, 2]
    """
    offsets = offsets_of(lengths)
    indices: Array = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
    return indices


def spread(rows: Array, present: Bools, filler: object) -> Array:
    """The rows at the places that are present, and a filler at the others.

    >>> spread(np.array([1, 2]), np.array([True, False, True]), 0).tolist()
    [1, 0, 2]
    """
    whole = np.full((len(present), *rows.shape[1:]), filler, rows.dtype)
    whole[present] = rows
    return whole


def distinct(keys: Array) -> tuple[Array, Array]:
    """`np.unique` with its inverse, for whole numbers from 0 on. Small ones need no sorting."""
    if keys.max(initial=0) > 8 * len(keys):
        return np.unique(keys, return_inverse=True)
    used = np.bincount(keys) > 0
    return np.flatnonzero(used), (np.cumsum(used) - 1)[keys]
