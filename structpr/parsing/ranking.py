"""All derivations of one string, best first.

The chart gives the exact best weight of every symbol over every span, so a best-first search over
partial derivations never strays: each costs time in proportion to its size, cycles or not.
"""

import heapq
from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import Any, TypeAlias

import numpy as np

from structpr.core.batch import Batch
from structpr.parsing.context_free import Parser, too_long

Item: TypeAlias = tuple[int, int, int]  # a symbol, and the start and end of its span
Chain: TypeAlias = tuple[Any, "Chain"] | None


def ranked_steps(parser: Parser, batch: Batch) -> Iterator[tuple[float, list[int]]]:
    """The weight and the steps, in the binary grammar, of each derivation in min-plus."""
    binary, ends = parser.proper.binary, _spans(parser, batch)

    def spans_from(symbol: int, start: int) -> dict[int, float]:
        return {start: parser.proper.empty[symbol], **ends.get((symbol, start), {})}

    @cache
    def options(symbol: int, start: int, end: int) -> list[tuple[float, int, tuple[Item, ...]]]:
        """The weight, the step and the children of each way to derive an item, best first."""
        if symbol < binary.n_leaves:
            return [(0.0, ~symbol, ())]
        found = []
        for index in binary.by_head[symbol]:
            _, body, weight, _ = binary.productions[index]
            partial: list[tuple[float, int, tuple[Item, ...]]] = [(weight, start, ())]
            for place, child in enumerate(body, 1 - len(body)):
                partial = [
                    (total + value, stop, (*children, (child, at, stop)))
                    for total, at, children in partial
                    for stop, value in (
                        spans_from(child, at).items()
                        if place
                        else [(end, weight_of(child, at, end))]
                    )
                    if stop <= end and value < np.inf
                ]
            found += [(total, index, children) for total, at, children in partial if at == end]
        return sorted(found)

    def weight_of(symbol: int, start: int, end: int) -> float:
        return (
            parser.proper.empty[symbol]
            if start == end
            else ends.get((symbol, start), {}).get(end, np.inf)
        )

    root, order = (binary.start, 0, len(batch.codes)), count()
    # An entry: the weight, the items still to derive, which option the first takes, and the steps.
    heap: list[tuple[float, int, Chain, int, Chain]] = [
        (weight_of(*root), 0, (root, None), 0, None)
    ]
    while heap and heap[0][0] < np.inf:
        weight, _, pending, choice, steps = heapq.heappop(heap)
        while pending:
            ways = options(*pending[0])
            if choice + 1 < len(ways):
                dearer = weight + (ways[choice + 1][0] - ways[choice][0])
                heapq.heappush(heap, (dearer, next(order), pending, choice + 1, steps))
            _, step, children = ways[choice]
            pending, steps, choice = pending[1], (step, steps), 0
            for child in reversed(children):
                pending = child, pending
        listed = []
        while steps:
            step, steps = steps
            listed.append(step)
        yield weight, listed[::-1]


def _spans(parser: Parser, batch: Batch) -> dict[tuple[int, int], dict[int, float]]:
    """By symbol and start, the best weight up to each end."""
    from structpr.kernels.lanes import Ring

    ends: dict[tuple[int, int], dict[int, float]] = {}
    if len(batch.codes):
        ring = Ring.of("min_plus", np.float64, scalar=True)
        _, reached, room = parser.sparse.parse(ring, batch, np.arange(1), leo=False)
        if reached[0] < 0:
            raise too_long()
        done = room.completions[1 : room.used[2]]
        goals = room.goals[done["goal"]]
        columns = goals["symbol"], goals["position"], done["end"], done["weight"]
        for symbol, start, end, weight in zip(*(each.tolist() for each in columns), strict=True):
            ends.setdefault((symbol, start), {})[end] = weight
    return ends
