"""The costs of a list's edits as arrays, and the choice of what an index need not tell apart."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from structpr.core.arrays import Array, Bools, Floats
from structpr.core.batch import Batch
from structpr.kernels.lists.keys import DROPPED, WIDEST_WINDOW
from structpr.kernels.lists.tables import NEVER

# A fold must keep this share of what a symbol says.
_LEAST_KEPT = 0.6
_MOST_TRIED = 12
_SAMPLE = 2000
# Neighbouring symbols say less than independent ones would.
_INDEPENDENCE = 0.8
# Rough times, in nanoseconds: of looking into a bucket, and of trying an entry.
_PROBE = 8
_TRIAL = 25


class Prices(NamedTuple):
    """In units, by the groups of the ideal and of the observed symbol."""

    substitute: Array
    missing: Array
    extra: Array


class Folding(NamedTuple):
    fold: Array  # of each symbol, and last of one that no list has
    wild: Bools  # of each group
    least_counted: int  # the least cost of an edit that the fold leaves
    bits: float  # what a folded symbol says


def best_folding(prices: Prices, group: Array, shares: Floats) -> Folding:
    """The one that leaves the dearest edits, of those under which symbols still say enough.

    `group` and `shares` are those of the symbols of the lists.
    """
    own = np.unique(group)
    values = np.unique(
        np.concatenate([prices.substitute[own].ravel(), prices.missing[own], prices.extra])
    )
    levels = values[values > 0]
    if len(levels) > _MOST_TRIED:
        levels = levels[np.linspace(0, len(levels) - 1, _MOST_TRIED).astype(int)]
    best = _folding(prices, group, shares, int(levels[0]) if len(levels) else NEVER)
    for least in levels[1:].tolist():
        folding = _folding(prices, group, shares, least)
        if folding.bits < _LEAST_KEPT * _bits(shares):
            break
        best = folding
    return best


def _bits(shares: Array) -> float:
    return -math.log2(float(shares @ shares) / shares.sum() ** 2) if shares.any() else 0


def _folding(prices: Prices, group: Array, shares: Floats, least: int) -> Folding:
    """Every edit that is cheaper than `least` is folded away."""
    is_own = np.isin(np.arange(len(prices.extra)), group)
    cheap = (prices.substitute < least) & is_own[:, None]
    joined = cheap & is_own
    fold = np.arange(len(group) + 1)
    if joined.any():
        from scipy.sparse.csgraph import connected_components

        component = connected_components(joined, directed=False)[1][group]
        is_joined = (joined.sum(axis=0) + joined.sum(axis=1) > 0)[group]
        _, firsts, inverse = np.unique(component, return_index=True, return_inverse=True)
        fold[:-1] = np.where(is_joined, firsts[inverse], fold[:-1])
    is_lost = (np.minimum(prices.missing, prices.extra) < least)[group]
    fold[np.isin(fold, fold[:-1][is_lost])] = DROPPED
    kept = fold[:-1] != DROPPED
    bits = _bits(np.bincount(fold[:-1][kept], shares[kept])) * float(shares[kept].sum())
    return Folding(fold, cheap.any(axis=0) | (prices.extra < least), least, bits)


class Shape(NamedTuple):
    """Of a level: see `kernels/lists/keys.py`."""

    window: int
    both_ends: bool
    depth: int
    n_keys: int  # of one entry, at most


def _agreement(sample: Batch, folding: Folding, back: bool) -> list[float]:
    """By a number of symbols: how often two entries begin, or end, with the same so many.

    Streets end in "Road", for example. Where a sample is too small to tell, the symbols' shares do.
    """
    size = len(sample)
    codes = np.append(folding.fold[sample.codes], DROPPED)
    kinds = np.zeros(size, np.int64)
    shares = [1.0]
    for at in range(WIDEST_WINDOW):
        places = sample.offsets[1:] - 1 - at if back else sample.offsets[:-1] + at
        symbols = codes[np.where(at < sample.lengths, places, -1)]
        _, kinds, counts = np.unique(
            (symbols + 1) * size + kinds, return_inverse=True, return_counts=True
        )
        seen = float(counts @ (counts - 1)) / size**2
        shares.append(max(seen, 2 ** (-_INDEPENDENCE * folding.bits * (at + 1))))
    return shares


def best_shape(edits: int, entries: Batch, folding: Folding, most_keys: int) -> Shape | None:
    """The quickest level for so many edits, if any is quicker than trying every entry."""
    size = len(entries)
    sample = entries.take(np.random.default_rng(0).choice(size, min(size, _SAMPLE), replace=False))
    typical, long = map(int, np.percentile(sample.lengths, [50, 85]))
    front = _agreement(sample, folding, back=False)
    back = _agreement(sample, folding, back=True)
    best = None
    least = float(size * _TRIAL)
    for both_ends in False, True:
        depth = edits // 2 if both_ends else edits
        widest = typical // 2 + 1 if both_ends else typical + 2
        for window in range(depth + 1, min(WIDEST_WINDOW, widest) + 1):
            per_end = sum(math.comb(window, deleted) for deleted in range(depth + 1))
            shape = Shape(window, both_ends, depth, per_end * (1 + both_ends))
            telling = min(window, typical // 2 if both_ends else long) - depth
            telling = max(0, telling)
            alike = (front[telling] + back[telling]) / 2 if both_ends else front[telling]
            bucket = size * per_end * alike
            time = shape.n_keys * (_PROBE * (1 + 2 * edits if both_ends else 1) + bucket * _TRIAL)
            if time < least and shape.n_keys * size <= most_keys:
                best, least = shape, time
    return best
