"""The arrays that describe a class, with every edit written out, as a graph of ordered moves.

A path is better if it costs less, then if its `tie` is less, and then if it takes the earlier move
at the first node where it differs. A kernel gives the best path as *steps*: the moves that matter,
each as `position << 32 | move`, where the position counts the symbols that were read before it.
"""

from typing import Any, NamedTuple

import numpy as np

from structpr.kernels.jit import Array, borrowing
from structpr.kernels.lists.tables import BORDERS

# The kinds of move. Those from MATCH on read a symbol, or in the case of STOP the end. A stretch
# that is to be an entry of a list is passed by SKIP, and then looked up by a TEST.
GO, OPEN, CLOSE, UNSURE, CALL, TEST, MISSING, MATCH, SUBSTITUTE, EXTRA, SKIP, STOP = range(12)

# When a MATCH puts the grammar's spelling in place of the input's.
NEVER, IF_UNUSUAL, ALWAYS = range(3)

# The `piece` of a swap or a rewrite that a move is. An OPEN or a CLOSE within one is MORE too.
WHOLE, FIRST, MORE = range(3)
# The `ideal` of a move that puts a symbol of the input into the text: the one at its `shift`.
OBSERVED = -2
# The `row` of a SKIP that reads any symbol.
ANY_ROW = -1

# Move 0 is of the kind UNSURE. As a step it says that the field which closes next has two values.
UNSURE_MOVE = 0

LOW = 0xFFFFFFFF
UNBOUNDED = 1 << 61
# The slack of a string that has no edit, and for which no edit is free.
EXACT = -1

MOVE: np.dtype[Any] = np.dtype(
    [
        ("cost", np.int64),
        ("tie", np.int64),
        ("limit", np.int64),  # of what the callee costs
        ("target", np.int32),
        ("if_empty", np.int32),  # the target of a call that has read nothing
        ("callee", np.int32),
        # The atoms that it reads, its test, the length of its `entry`, or the mode of a STOP.
        ("row", np.int32),
        ("ideal", np.int32),  # the symbol that it puts into the corrected text, or -1
        ("field", np.int32),
        ("place", np.int32),  # its row of `inside`
        ("kind", np.uint8),
        ("piece", np.uint8),
        ("shift", np.int8),  # of the symbol that it tests or writes, or of the edge that it marks
        ("entry", np.int32),  # of a list, if this move begins to miss all of it; else -1
        ("respells", np.uint8),
        ("unsure", np.bool_),  # whether another ideal symbol would cost as much
        ("doubtful", np.bool_),  # whether a path with it and with a tie has to be judged
    ],
    align=True,
)


# The stretch has `length` symbols, which alone costs `floor`. Without edits, the rest of a string
# has from `fewest` to `most`.
LOOKUP: np.dtype[Any] = np.dtype(
    [(name, np.int64) for name in ("use", "length", "floor", "limit", "fewest", "most", *BORDERS)]
)


class Graph(NamedTuple):
    first_move: Array  # of each node, and then the number of moves
    moves: Array
    first_bound: Array  # of each row
    bounds: Array  # the atoms at which membership in a row flips
    inside: Array  # (places, fields)
    tests: Array
    # By the target of a call and a mode from 1 on: where to go on if the callee ends in that mode.
    returns: Array
    least_missing: int  # the least cost of a missing symbol
    least_extra: int
    start: int
    # A symbol's *column* is its atom. With a shift of 1 that is doubled, and 1 is added for a
    # spelling that is not the canonical one. The last column is for the end of the string,
    # and the two before it for a test that fails and one that finds its stretch in the list.
    shift: int
    n_columns: int
    free_edits: bool  # whether a field without edits may be ambiguous
    repeats: bool  # whether a field can occur twice, so that one occurrence bears on another


class Strings(NamedTuple):
    """String i has the columns `lookup[codes[starts[i]:starts[i] + lengths[i]]]`.

    The lookup has one more entry, for the end.
    """

    codes: Array
    lookup: Array
    starts: Array
    lengths: Array
    slacks: Array  # no less than the cost of its best path


class Paths(NamedTuple):
    """The steps fill their array from its end, and are counted from there, so that it can grow."""

    steps: Array
    begins: Array
    ends: Array
    verdicts: Array
    used: Array  # how many steps there are
    # With lists: the cost of each path; and beside each step of a TEST, its answer and its cost.
    costs: Array
    answers: Array


NO_PATH, FOUND, DOUBTFUL, TOO_LARGE = range(4)
# Why a kernel has stopped.
DONE, OUT_OF_STEPS, OUT_OF_ROOM = range(3)


@borrowing
def reads(graph: Graph, move: Any, column: int) -> bool:
    """Whether a move of a kind that reads can read a column."""
    if move.kind == STOP or column == graph.n_columns - 1:
        return bool(move.kind == STOP and column == graph.n_columns - 1)
    if move.row == ANY_ROW:
        return True
    first = graph.first_bound[move.row]
    low = first
    high = graph.first_bound[move.row + 1]
    while low < high:
        middle = (low + high) >> 1
        if graph.bounds[middle] <= column >> graph.shift:
            low = middle + 1
        else:
            high = middle
    return bool((low - first) & 1)


@borrowing
def is_step(graph: Graph, move: Any, column: int) -> bool:
    """Whether a move marks a field or changes the text."""
    if move.kind == MATCH:
        unusual = column & graph.shift != 0
        return bool(move.respells == ALWAYS or (move.respells == IF_UNUSUAL and unusual))
    return bool(move.kind != GO and move.kind != CALL and move.kind < SKIP)


@borrowing
def budget_for(graph: Graph, test: Any, slack: int, left: int) -> int:
    """What an entry may cost, if `slack` is for it and for the `left` symbols that follow."""
    missing = min(max(0, test.fewest - left), UNBOUNDED // max(1, graph.least_missing))
    extra = min(max(0, left - test.most), UNBOUNDED // max(1, graph.least_extra))
    return int(min(test.limit, slack - missing * graph.least_missing - extra * graph.least_extra))
