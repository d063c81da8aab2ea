"""A batch against many parts, cut into calls of a lane kernel for the threads."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from structpr.core.arrays import Array
from structpr.core.parallel import map_chunks, thread_count

# In vector steps, each some nanoseconds. A task must outweigh a thread's start, and let Ctrl-C in.
_LEAST_TASK = 200_000
_MOST_TASK = 20_000_000
# A vector step costs about this many scalar ones.
_VECTOR_PRICE = 3


class LaneTask(NamedTuple):
    strings: Array  # indices, by rising number of steps
    parts: tuple[int, int]
    scalar: bool  # too few of its strings are this long to fill lanes


def lane_tasks(
    lengths: Array, lanes: int, work: Array, n_jobs: int | None, symbols_per_step: int = 1
) -> Iterator[LaneTask]:
    """Tasks that cover each string against each part. `work` totals the parts' steps a symbol."""
    steps = lengths + 1 if symbols_per_step == 1 else (lengths - 1).clip(0) // symbols_per_step + 1
    order = np.argsort(
        steps.astype(np.uint16) if steps.max(initial=0) < 2**16 else steps, kind="stable"
    )
    steps = steps[order]
    total = int(work[-1])
    end = len(order) if lanes > 1 else 0
    while end and steps[end - 1] * total > _LEAST_TASK // 4:
        if steps[max(0, end - lanes) : end].sum() >= _VECTOR_PRICE * steps[end - 1]:
            break
        end -= 1
    groups = [(order[:end], steps[:end], lanes), (order[end:], steps[end:], 1)]
    # Each block of lanes takes as many steps as its last string.
    costs = [
        np.cumsum(np.append(own[width - 1 : -1 : width], own[-1:])) for _, own, width in groups
    ]
    everything = sum(int(cost[-1]) for cost in costs if len(cost)) * total
    threads = thread_count(n_jobs)
    size = min(
        _MOST_TASK, max(_LEAST_TASK, everything // (8 * threads) if threads > 1 else everything)
    )
    for (strings, _, width), cost in zip(groups, costs, strict=True):
        if not len(strings) or len(work) == 1:
            continue
        for first, stop in _cuts(cost * total, size):
            block_steps = int(cost[stop - 1] - (cost[first - 1] if first else 0))
            for parts in _cuts(work[1:] * block_steps, 2 * size):
                yield LaneTask(strings[first * width : stop * width], parts, width == 1)


def _cuts(totals: Array, size: int) -> Iterator[tuple[int, int]]:
    """Ranges of items that each add about `size` to the running totals."""
    if totals[-1] <= size:
        return iter([(0, len(totals))])
    return pairwise([0, *(np.flatnonzero(np.diff(totals // size)) + 1).tolist(), len(totals)])


def gather(
    tasks: Iterator[LaneTask],
    run: Callable[[LaneTask], tuple[int, Array]],
    scores: Array,
    plus: np.ufunc,
    n_jobs: int | None,
) -> Array:
    """Add the tasks' answers to `scores`, of shape (outputs, strings).

    `run` gives the first of the consecutive outputs that a task touches, and their scores.
    """
    for task, (first, found) in map_chunks(lambda task: (task, run(task)), tasks, n_jobs):
        strings = task.strings
        consecutive = strings[-1] - strings[0] + 1 == len(strings) and (np.diff(strings) == 1).all()
        if consecutive:
            block = scores[first : first + len(found), strings[0] : strings[-1] + 1]
            plus(block, found, out=block)
        else:
            block = scores[first : first + len(found)]
            block[:, strings] = plus(block[:, strings], found)
    return scores
