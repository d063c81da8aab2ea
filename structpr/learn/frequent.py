"""The stretches that occur often in some strings."""

import numpy as np

from structpr.core.batch import Batch
from structpr.core.stretches import Edge, Item, Stretch

_MOST_STRETCHES = 20_000
_MOST_SYMBOLS = 2_000_000  # Of more, an even share of the strings is searched.


def frequent_stretches(batch: Batch, longest: int) -> list[Stretch]:
    """Those of up to `longest` symbols and edges that occur twice, or the most frequent of them.

    >>> frequent_stretches(Batch.pack(["ab", "cab"]), 3)
    [('a',), ('b',), ('a', 'b'), ('b', <Edge.END: '$'>), ('a', 'b', <Edge.END: '$'>)]
    """
    batch = batch.take(np.arange(0, len(batch), 1 + len(batch.codes) // _MOST_SYMBOLS))
    items: list[Item] = [*batch.vocabulary, Edge.START, Edge.END]
    start, end = len(items) - 2, len(items) - 1
    borders = np.column_stack([batch.offsets[:-1], batch.offsets[1:]]).ravel()
    codes = np.insert(batch.codes.astype(np.int64), borders, np.tile([start, end], len(batch)))
    lasts = np.arange(len(codes))  # where the stretches that may still grow end
    prefixes = np.zeros(len(codes), np.int64)
    shorter: list[Stretch] = [()]
    found: dict[Stretch, int] = {}
    for _ in range(longest):
        keys = prefixes * len(items) + codes[lasts]
        keys, indices, counts = np.unique(keys, return_inverse=True, return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[:_MOST_STRETCHES])
        kept = kept[counts[kept] > 1]
        pairs = (divmod(key, len(items)) for key in keys[kept].tolist())
        shorter = [(*shorter[prefix], items[code]) for prefix, code in pairs]
        found.update(zip(shorter, counts[kept].tolist(), strict=True))
        numbers = np.full(len(keys), -1)
        numbers[kept] = np.arange(len(kept))
        growing = (numbers[indices] >= 0) & (codes[lasts] != end)
        prefixes = numbers[indices[growing]]
        lasts = lasts[growing] + 1
    for edge in Edge:  # Every string has these.
        found.pop((edge,), None)
    frequent = set(sorted(found, key=lambda stretch: -found[stretch])[:_MOST_STRETCHES])
    return [stretch for stretch in found if stretch in frequent]
