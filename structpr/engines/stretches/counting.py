"""How often each of many stretches occurs in each string."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, offsets_of
from structpr.core.batch import Batch
from structpr.core.stretches import Edge, Item, Stretch

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from structpr.kernels.learning.stretches import Trie


class StretchCounter:
    """The stretches are distinct, not empty, and spelt canonically.

    >>> counter = StretchCounter([("a", "a"), ("b", Edge.END)], Alphabet())
    >>> counter.counts(Batch.pack(["aaab", "ba"])).toarray().tolist()
    [[2.0, 1.0], [0.0, 0.0]]
    """

    def __init__(self, stretches: Sequence[Stretch], alphabet: Alphabet) -> None:
        self.stretches = stretches
        self._alphabet = alphabet
        items = dict.fromkeys([*Edge, *(item for stretch in stretches for item in stretch)])
        self._letters: dict[Item, int] = {item: letter for letter, item in enumerate(items)}
        self._longest = max(map(len, stretches), default=0)

    @cached_property
    def _trie(self) -> Trie:
        from structpr.kernels.learning.stretches import Trie

        children: dict[tuple[int, int], int] = {}
        ends = []
        for stretch in self.stretches:
            node = 0
            for item in stretch:
                node = children.setdefault((node, self._letters[item]), len(children) + 1)
            ends.append(node)
        arcs = np.array(sorted((*key, child) for key, child in children.items()), np.int64)
        sources, letters, targets = (each.copy() for each in arcs.reshape(-1, 3).T)
        roots = np.zeros(len(self._letters) + 1, np.int64)
        roots[letters[sources == 0]] = targets[sources == 0]
        columns = np.full(len(children) + 1, -1)
        columns[ends] = np.arange(len(ends))
        firsts = offsets_of(np.bincount(sources, minlength=len(columns)))
        return Trie(roots, firsts, letters, targets, columns)

    def _letters_of(self, vocabulary: Sequence[str]) -> Array:
        """A symbol that no stretch has gets the letter after the last."""
        other = len(self._letters)
        spelt = map(self._alphabet.canonical, vocabulary)
        return np.array([self._letters.get(symbol, other) for symbol in spelt], np.int64)

    def counts(self, batch: Batch) -> csr_array:
        """Shape (strings, stretches). Occurrences may overlap."""
        from scipy.sparse import csr_array

        from structpr.kernels.learning.stretches import count_stretches

        size = len(self.stretches)
        room = int(np.minimum((batch.lengths + 2) * self._longest, size).sum())
        bounds = np.zeros(len(batch) + 1, np.int64)
        columns = np.empty(room, np.int32)
        counts = np.empty(room)
        letters = self._letters_of(batch.vocabulary)
        scratch = np.zeros(size, np.int64)
        count_stretches(
            batch.codes, batch.offsets, letters, self._trie, scratch, bounds, columns, counts
        )
        filled = bounds[-1]
        return csr_array((counts[:filled], columns[:filled], bounds), (len(batch), size))
