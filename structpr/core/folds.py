"""Which samples a cross-validation holds out together.

A model that has seen a copy of a sample can answer from memory, so no sample is ever tested on a
model that was trained on its equal.
"""

import warnings
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from structpr.core.arrays import Array
from structpr.core.errors import InputError


@dataclass(frozen=True)
class Folds:
    """For each sample, its fold and a number that it shares with its copies."""

    numbers: Array
    copies: Array

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        """For each fold, the rows to train on, of which there may be none, and the rows to test."""
        for fold in np.unique(self.numbers):
            test = np.flatnonzero(self.numbers == fold)
            yield np.flatnonzero(~np.isin(self.copies, self.copies[test])), test

    def splits(self) -> list[tuple[Array, Array]]:
        """The rows of each fold, for a caller that must test every sample."""
        splits = list(self)
        if not all(len(train) for train, _ in splits):
            raise InputError(
                "cross-validation needs at least two samples that differ, and lie in different "
                "groups if there are any; equal samples are held out together, and here that "
                "leaves none to learn from"
            )
        return splits


def numbered(keys: Iterable[Hashable]) -> Array:
    """A number for each key, counted in order of appearance, which equal keys share.

    >>> numbered(["b", "a", "b"]).tolist()
    [0, 1, 0]
    """
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def deal(
    codes: Array, copies: Array, count: int, seed: int | None, groups: Array | None = None
) -> Folds:
    """Spread the classes `codes` evenly over folds, keeping whole each group and set of copies.

    Without a seed, each fold takes a stretch of each class, since rows that lie together are often
    related. There are fewer folds than `count` if there are fewer distinct samples or groups.

    Groups that share a sample are joined, unless that makes one too large for a fold. Then they
    stay apart, and the copies of a fold's samples are left out of its training rows.
    """
    if groups is None:
        # Any one copy stands for the rest. Taking the first would bunch the frequent samples.
        shuffled = np.random.default_rng(0).permutation(len(copies))
        chosen = np.sort(shuffled[np.unique(copies[shuffled], return_index=True)[1]])
        numbers = np.empty(copies.max() + 1, np.int64)
        numbers[copies[chosen]] = stratified(codes[chosen], count, seed)
        return Folds(numbers[copies], copies)
    if len(groups) != len(codes):
        raise InputError(f"there are {len(codes)} labels, but {len(groups)} names of groups")
    groups = np.unique(groups, return_inverse=True)[1]
    joined = _joined(groups, copies)
    if np.bincount(joined).max() <= max(np.bincount(groups).max(), len(codes) / count):
        groups = joined
    return Folds(_by_group(codes, groups, count, seed or 0), copies)


def stratified(codes: Array, count: int, seed: int | None) -> Array:
    """Each sample's part among `count`, with no regard for copies."""
    parts = np.zeros(len(codes), np.int64)
    turns = np.arange(len(codes)) % count
    if seed is None:
        order = np.argsort(codes, kind="stable")
        parts[order] = turns[np.lexsort((turns, codes[order]))]
    else:
        shuffled = np.random.default_rng(seed).permutation(len(codes))
        parts[shuffled[np.argsort(codes[shuffled], kind="stable")]] = turns
    return parts


def _joined(groups: Array, copies: Array) -> Array:
    """Each sample's component, in the graph that links each group to the samples that it holds."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n_groups = groups.max() + 1
    size = n_groups + copies.max() + 1
    links = coo_array((np.ones(len(groups)), (groups, n_groups + copies)), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][groups])


def _by_group(codes: Array, groups: Array, count: int, seed: int) -> Array:
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

    if groups.max() < count:
        return groups
    numbers = np.zeros(len(codes), np.int64)
    kind = StratifiedGroupKFold if np.bincount(codes).max() >= count else GroupKFold
    with warnings.catch_warnings(action="ignore"):  # about a class with fewer samples than folds
        splits = kind(count, shuffle=True, random_state=seed).split(codes, codes, groups)
        for fold, test in enumerate(test for _, test in splits if len(test)):
            numbers[test] = fold
    return numbers
