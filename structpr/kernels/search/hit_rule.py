"""Which candidates of a search are hits, which are none, and which ends need another candidate."""

from typing import NamedTuple

import numpy as np

from structpr.kernels.jit import Array, borrowing, kernel

OPEN, KEPT, DROPPED, AGAIN = range(4)
FAR = 2**61

# Fenwick trees of maxima over the ends. All but the first count from the last end, and hold
# negated starts, so that they give the least start among the later ends.
_BEFORE, _AROUND, _CHEAPER, _UNDECIDED = range(4)


class Ranked(NamedTuple):
    """Candidates in the order of the rule. `ranges` and `fates` are updated."""

    starts: Array
    ends: Array
    costs: Array
    gaps: Array
    earliest: Array  # no match with the same end starts before this
    ranges: Array  # two rows: the first start that the hits leave to an end, and one past the last
    fates: Array


@borrowing
def _enter(trees: Array, tree: int, place: int, value: int, size: int, period: int) -> None:
    """Note a position for the end at a place. On a circle, also a turn before and a turn after."""
    for turn in range(3 if period else 1):
        at = place + turn * size + 1
        moved = value + (turn - 1) * period
        if tree != _BEFORE:
            at = trees.shape[1] - at
            moved = -moved
        while at < trees.shape[1] and trees[tree, at] < moved:
            trees[tree, at] = moved
            at += at & -at


@borrowing
def _greatest(trees: Array, tree: int, count: int) -> int:
    greatest = -FAR
    while count:
        greatest = max(greatest, trees[tree, count])
        count -= count & -count
    return greatest


@borrowing
def _least_from(trees: Array, tree: int, place: int) -> int:
    return -_greatest(trees, tree, trees.shape[1] - 1 - place)


@kernel
def judge(ranked: Ranked, sorted_ends: Array, period: int, shortest: int) -> None:
    """Decide each candidate, in O(n log n), as far as the others are known.

    One that a hit rules out is DROPPED, or AGAIN if its range still allows a match of the
    `shortest` length; 0 allows none. The match that will replace it may rule out whatever comes
    later and overlaps that range, which therefore stays OPEN.
    """
    starts, ends, costs, gaps, earliest, ranges, fates = ranked
    size = len(ends)
    ladder = sorted_ends
    if period:
        ladder = np.concatenate((sorted_ends - period, sorted_ends, sorted_ends + period))
    middle = size if period else 0
    places = np.searchsorted(sorted_ends, ends)
    trees = np.full((4, len(ladder) + 1), -FAR, np.int64)
    longest = period if period else FAR  # that a match may be
    cheaper = 0  # the candidates before this one cost less than the present one
    better = 0  # and those before this one cost less or have fewer gaps
    undecided = False
    for index in range(size):
        while costs[cheaper] < costs[index]:
            if fates[cheaper] == KEPT:
                _enter(trees, _BEFORE, places[cheaper], ends[cheaper], size, period)
                _enter(trees, _CHEAPER, places[cheaper], starts[cheaper], size, period)
            cheaper += 1
        while better < cheaper or gaps[better] < gaps[index]:
            if fates[better] == AGAIN:
                begin = max(ranges[0, better], earliest[better])
                _enter(trees, _UNDECIDED, places[better], begin, size, period)
                undecided = True
            better += 1
        start, end = starts[index], ends[index]
        place = places[index]
        if fates[index] != KEPT:
            low = max(ranges[0, index], _greatest(trees, _BEFORE, middle + place + 1))
            high = min(ranges[1, index], _least_from(trees, _AROUND, middle + place))
            if end - start > longest:
                low = max(low, end - longest)
            if _least_from(trees, _CHEAPER, middle + place) < end:
                high = low
            ranges[0, index] = low
            ranges[1, index] = high
            begin = max(low, earliest[index])
            if low <= start < high:
                after = np.searchsorted(ladder, start + 1) if undecided else len(ladder)
                fates[index] = OPEN if _least_from(trees, _UNDECIDED, after) < end else KEPT
            elif shortest and begin < high and begin + shortest <= end:
                fates[index] = AGAIN
            else:
                fates[index] = DROPPED
            # What replaces a candidate inside a hit is longer, and so costs more or has more
            # gaps. It cannot disturb that candidate's equals, and is entered after them.
            if fates[index] == OPEN or (fates[index] == AGAIN and start < high):
                _enter(trees, _UNDECIDED, place, begin, size, period)
                undecided = True
        if fates[index] == KEPT:
            _enter(trees, _BEFORE, place, start + 1, size, period)
            _enter(trees, _AROUND, place, start, size, period)
            if period:  # the whole circle contains every other match
                longest = 0 if end - start == period else min(longest, period - 1)
