"""The distribution of a matrix's score for random strings of the background.

A string's *deficit* is how far its score lies below the best. Only the tail is needed, so the
distinct deficits are listed place by place, without those that are too great already. That is
exact. If they grow too many, each place's deficits are rounded down to a fine grid instead, which
can only overstate a p-value.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from structpr.core.arrays import Floats

_MOST_LISTED = 1 << 16
_COARSE_CELLS = 1 << 11
_FINE_CELLS = 1 << 17
# Of the fine grid, one cell in so many is kept for the p-values of hits.
_THINNING = 16
# Scores that differ by less are equal. Those of hits are rounded to nine decimals.
_SAME = 2e-9


class _Tail(NamedTuple):
    deficits: Floats  # rising from 0
    p_values: Floats  # the chance of each deficit or a smaller one
    is_exact: bool = False


class Significance:
    """For scores by place and atom, the atoms' chances, and the greatest p-value of a hit."""

    def __init__(self, scores: Floats, chances: Floats, most: float) -> None:
        scores = scores[:, chances > 0]
        self._chances = chances[chances > 0]
        self._most = most
        self._best = float(scores.max(axis=1).sum())
        deficits = scores.max(axis=1, keepdims=True) - scores
        # The places that lose most come first, which rules out most strings soonest.
        self._deficits = deficits[np.argsort(-deficits.sum(axis=1), kind="stable")]
        self.least_score = self._least_score()  # `inf` if even the best string is too likely

    def _least_score(self) -> float:
        whole = float(np.where(self._deficits < np.inf, self._deficits, 0).max(axis=1).sum())
        coarse = self._on_grid(whole, _COARSE_CELLS)
        cell = int(np.searchsorted(coarse.p_values, self._most, "right"))
        # Each place was rounded down by less than a cell.
        tail = self._tail(whole * min(1, (cell + len(self._deficits) + 1) / _COARSE_CELLS))
        count = np.searchsorted(tail.p_values, self._most * (1 + 1e-9), "right")
        return self._best - float(tail.deficits[count - 1]) - _SAME if count else math.inf

    def p_values(self, scores: Floats) -> Floats:
        """The chance of each of these scores or a higher one. None is below the least score."""
        tail = self._of_hits
        rows = np.searchsorted(tail.deficits, self._best - scores + _SAME, "right") - 1
        found: Floats = np.minimum(tail.p_values[rows.clip(0)], self._most)
        return found

    @cached_property
    def _of_hits(self) -> _Tail:
        tail = self._tail(self._best - self.least_score)
        if tail.is_exact:
            return tail
        firsts = np.arange(0, len(tail.deficits), _THINNING)
        return _Tail(tail.deficits[firsts], np.maximum.reduceat(tail.p_values, firsts))

    def _tail(self, depth: float) -> _Tail:
        return self._listed(depth) or self._on_grid(depth, _FINE_CELLS)

    def _listed(self, depth: float) -> _Tail | None:
        deficits = np.zeros(1)
        chances = np.ones(1)
        for place in self._deficits:
            sums = (place[:, None] + deficits).ravel()
            rows = np.flatnonzero(sums <= depth + _SAME)
            rows = rows[np.argsort(sums[rows], kind="stable")]  # which merges the sorted runs
            firsts = np.flatnonzero(np.diff(sums[rows], prepend=-1) > _SAME / 1000)
            if len(firsts) > _MOST_LISTED:
                return None
            deficits = sums[rows[firsts]]
            chances = np.add.reduceat((self._chances[:, None] * chances).ravel()[rows], firsts)
        # Of deficits that count as equal, only the last has the right p-value.
        lasts = np.diff(deficits, append=np.inf) > 2 * _SAME
        firsts = np.flatnonzero(np.append(True, lasts[:-1]))
        return _Tail(deficits[firsts], np.cumsum(chances)[lasts], is_exact=True)

    def _on_grid(self, depth: float, cells: int) -> _Tail:
        step = max(depth, _SAME) / cells
        chances = np.zeros(cells + 1)
        chances[0] = 1
        for place in np.floor(self._deficits / step).clip(0, cells + 1).astype(int).tolist():
            before = chances
            chances = np.zeros(cells + 1)
            for shift, chance in zip(place, self._chances.tolist(), strict=True):
                chances[shift:] += chance * before[: cells + 1 - shift]
        return _Tail(np.linspace(0, step * cells, cells + 1), np.cumsum(chances))
