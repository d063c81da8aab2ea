"""Which samples are held out together."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from structpr.core.arrays import Array
from structpr.core.batch import as_list
from structpr.core.errors import InputError


def rows_of(X: Any) -> list[Any]:
    """The samples of a column, or the rows of a table of series."""
    return list(np.asarray(X) if getattr(X, "ndim", 1) > 1 or hasattr(X, "columns") else as_list(X))


def subset(X: Any, rows: Array) -> list[Any]:
    """Some samples of a list. An encoder's output keeps what it knows of the encoder."""
    return X.taken(rows) if hasattr(X, "taken") else [X[row] for row in rows.tolist()]


def deal(codes: Array, count: int, seed: int | None, groups: Any = None) -> Array:
    """Each sample's fold, with the classes spread evenly and each group kept whole.

    Without a seed, each fold takes a stretch of each class, since rows that lie together are often
    related. There are fewer folds than `count` if there are fewer samples or groups.
    """
    folds = np.zeros(len(codes), np.int64)
    if groups is None and seed is None:
        order = np.argsort(codes, kind="stable")
        turns = np.arange(len(codes)) % count
        folds[order] = turns[np.lexsort((turns, codes[order]))]
        return folds
    if groups is None:
        shuffled = np.random.default_rng(seed).permutation(len(codes))
        folds[shuffled[np.argsort(codes[shuffled], kind="stable")]] = np.arange(len(codes)) % count
        return folds
    names, groups = np.unique(list(map(str, as_list(groups))), return_inverse=True)
    if len(groups) != len(codes):
        raise InputError(f"there are {len(codes)} labels, but {len(groups)} names of groups")
    if len(names) <= count:
        return np.asarray(groups)
    kind = StratifiedGroupKFold if np.bincount(codes).max() >= count else GroupKFold
    with warnings.catch_warnings(action="ignore"):  # about a class with fewer samples than folds
        splits = kind(count, shuffle=True, random_state=seed or 0).split(codes, codes, groups)
        for fold, test in enumerate(test for _, test in splits if len(test)):
            folds[test] = fold
    return folds
