"""A deterministic LR parser run over a batch, in linear time, with nothing but its stack."""

from typing import NamedTuple

import numpy as np

from structpr.kernels.jit import Array, borrowing, kernel, unsigned

# The actions. A greater number is a reduction of that many symbols.
ACCEPT = -2
REJECT = -1
SHIFT = 0
EMPTY = 1  # the reduction of an empty rule, which pushes a state without reading
# The verdict on a string whose stack would be too deep.
TOO_DEEP = -3
_FIRST_DEPTH = 256


class Actions(NamedTuple):
    """A row for each pair of a state and the one below it, with an entry for each token.

    Knowing both, the table has made all reductions of one symbol beforehand. The stack holds the
    states below the top, each as the offset of its row in `gotos`.
    """

    actions: Array
    kept: Array  # the top state as the stack gets it, after those reductions
    onward: Array  # the offset of the next row; for a reduction, the nonterminal's column
    gotos: Array  # the offset of the next row, by the uncovered state and the nonterminal
    end: int  # the token after a string


@borrowing
def _parse(
    table: Actions,
    codes: Array,
    lookup: Array,
    stop: int,
    stack: Array,
    at: int,
    row: int,
    depth: int,
) -> tuple[int, int, int, int]:
    """Until the verdict, or until the stack is full. Answers that, and `at`, `row` and `depth`."""
    actions, kept, onward, gotos, end = table
    while depth < len(stack):
        token = lookup[codes[unsigned(at)]] if at < stop else end
        entry = unsigned(row + token)
        action = actions[entry]
        while action > EMPTY:
            depth -= action - 1
            row = gotos[unsigned(stack[unsigned(depth - 1)] + onward[entry])]
            entry = unsigned(row + token)
            action = actions[entry]
        if action < SHIFT:
            return action, at, row, depth
        stack[unsigned(depth)] = kept[entry]
        depth += 1
        row = onward[entry]
        if action == SHIFT:
            at += 1
    return TOO_DEEP, at, row, depth


@kernel
def recognise(table: Actions, codes: Array, offsets: Array, lookup: Array, deepest: int) -> Array:
    """1 for each string that is accepted, 0 if it is not, and NaN if its stack passes `deepest`."""
    verdicts = np.empty(len(offsets) - 1)
    stack = np.empty(min(_FIRST_DEPTH, deepest), np.int32)
    for string in range(len(verdicts)):
        stop = offsets[string + 1]
        at = offsets[string]
        row = 0
        depth = 0
        while True:
            verdict, at, row, depth = _parse(table, codes, lookup, stop, stack, at, row, depth)
            if verdict != TOO_DEEP or depth >= deepest:
                break
            deeper = np.empty(min(2 * depth, deepest), np.int32)
            for index in range(depth):
                deeper[index] = stack[index]
            stack = deeper
        verdicts[string] = 1 if verdict == ACCEPT else 0
        if verdict == TOO_DEEP:
            verdicts[string] = np.nan
    return verdicts
