"""The graph of which activity directly follows which, and the cuts of the inductive miner.

A cut numbers the activities by their parts, from 0. It is None unless there are two parts or more.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from structpr.core.arrays import Array, Bools, Floats


class Graph(NamedTuple):
    follows: Bools  # whether the column's activity directly follows the row's
    starts: Bools
    ends: Bools

    @staticmethod
    def of(counts: Floats, noise: float = 0) -> Graph:
        """From the counts of pairs, in which the last activity stands for the edges of traces.

        A pair is left out if it is rarer than a share `noise` of the commonest in its row.
        """
        kept = (counts > 0) & (counts >= noise * counts.max(axis=1, keepdims=True))
        return Graph(kept[:-1, :-1], kept[-1, :-1], kept[:-1, -1])


def _closure(edges: Bools) -> Bools:
    """Whether a path, perhaps an empty one, leads from each node to each."""
    reach = edges | np.eye(len(edges), dtype=bool)
    while True:
        numbers = reach.astype(np.float32)
        longer: Bools = numbers @ numbers > 0
        if np.array_equal(longer, reach):
            return reach
        reach = longer


def _components(edges: Bools) -> Array:
    """The part of each node, if edges count in both directions."""
    firsts = _closure(edges | edges.T).argmax(axis=1)
    return np.asarray(np.cumsum(firsts == np.arange(len(edges)))[firsts] - 1)


def _proper(parts: Array) -> Array | None:
    return parts if parts.any() else None


def choice_cut(graph: Graph) -> Array | None:
    """No activity of one part follows one of another."""
    return _proper(_components(graph.follows))


def sequence_cut(graph: Graph) -> Array | None:
    """Each activity of a part leads to each of the later parts, and none leads back."""
    reach = _closure(graph.follows)
    parts = _components(reach == reach.T)
    firsts = np.unique(parts, return_index=True)[1]
    return _proper(reach[np.ix_(firsts, firsts)].sum(axis=0)[parts] - 1)


def parallel_cut(graph: Graph, bound: Bools | None = None) -> Array | None:
    """Activities of different parts follow each other both ways, and each part can start and end.

    Those that are `bound` to each other stay in one part.
    """
    apart = graph.follows & graph.follows.T
    parts = _components(~apart if bound is None else ~apart | bound)
    starts, ends = (np.bincount(parts, each) > 0 for each in (graph.starts, graph.ends))
    # A part that cannot end joins one that cannot start, and what is left joins the first.
    owners = np.arange(len(starts))
    lacking = np.flatnonzero(starts & ~ends), np.flatnonzero(ends & ~starts)
    for first, second in zip(*lacking, strict=False):
        owners[second] = first
        ends[first] = True
    whole = starts & ends
    numbers = np.where(whole, np.cumsum(whole) - 1, 0)
    return _proper(numbers[owners][parts])


def loop_cut(graph: Graph) -> Array | None:
    """Part 0 is the body. Part 1 has the ways back, each from all its ends to all its starts."""
    follows, starts, ends = graph
    body = starts | ends
    if body.all() or not starts.any() or not ends.any():
        return None
    rest = np.flatnonzero(~body)
    parts = _components(follows[np.ix_(rest, rest)])
    from_ends = follows[np.ix_(ends, rest)]
    to_starts = follows[np.ix_(rest, starts)]
    within = follows[np.ix_(starts & ~ends, rest)].any(axis=0)
    within |= follows[np.ix_(rest, ends & ~starts)].any(axis=1)
    within |= from_ends.any(axis=0) != from_ends.all(axis=0)
    within |= to_starts.any(axis=1) != to_starts.all(axis=1)
    cut = np.zeros(len(body), np.int64)
    cut[rest] = np.bincount(parts, within)[parts] == 0
    return _proper(cut)


def has_cut(graph: Graph) -> bool:
    return any(cut(graph) is not None for cut in (sequence_cut, choice_cut, parallel_cut, loop_cut))
