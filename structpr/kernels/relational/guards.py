"""Symbols told apart by guards, and the sweep for costs that differ at every position."""

import numpy as np

from structpr.kernels.finite.program import Program
from structpr.kernels.finite.sweep import accepting_weight, advance, clear
from structpr.kernels.jit import Array, kernel, signed, unsigned
from structpr.kernels.lanes import (
    Ring,
    load,
    splat,
    store,
    where_at_most,
    where_between,
    where_equal,
)

_WIDTH = 64
NUMBERS = Ring("min_plus", np.dtype(np.float64), _WIDTH)
BYTES = Ring("min_plus", np.dtype(np.uint8), _WIDTH)
# A symbol of this group whose number reaches the bound has its key raised by the stride.
STEP = np.dtype([("bound", "f8"), ("group", "u1"), ("stride", "u1")], align=True)


@kernel
def group_codes(ring: Ring, codes: Array, runs: Array, groups: Array) -> None:
    """Set each code's group, given runs of codes as rows of their first, their last and a group."""
    whole = len(codes) // _WIDTH * _WIDTH
    for first in range(0, whole, _WIDTH):
        own = found = load(ring, codes, first)
        for run in range(len(runs)):
            found = where_between(own, runs[run, 0], runs[run, 1], splat(ring, runs[run, 2]), found)
        store(ring, groups, first, found)
    for at in range(whole, len(codes)):
        for run in range(len(runs)):
            if runs[run, 0] <= codes[at] <= runs[run, 1]:
                groups[at] = runs[run, 2]


@kernel
def add_steps(
    numbers: Ring, small: Ring, column: Array, groups: Array, steps: Array, keys: Array
) -> None:
    """Raise each symbol's key by the steps that it takes. NaN reaches no bound."""
    whole = len(column) // _WIDTH * _WIDTH
    zero = splat(small, 0)
    for first in range(0, whole, _WIDTH):
        values = load(numbers, column, first)
        own = load(small, groups, first)
        total = load(small, keys, first)
        for index in range(len(steps)):
            step = steps[index]
            stride = where_equal(
                own, splat(small, step["group"]), splat(small, step["stride"]), zero
            )
            total = where_at_most(splat(numbers, step["bound"]), values, total + stride, total)
        store(small, keys, first, total)
    for at in range(whole, len(column)):
        for index in range(len(steps)):
            if groups[at] == steps[index]["group"] and column[at] >= steps[index]["bound"]:
                keys[at] += steps[index]["stride"]


@kernel
def refine(codes: Array, keys: Array, n_codes: int, refined: Array) -> Array:
    """Number the distinct pairs of a code and a byte, and return where each first stands."""
    numbers = np.zeros(n_codes * 256, np.uint32)
    firsts = np.empty(min(len(codes), len(numbers)), np.int64)
    count = 0
    for position in range(unsigned(len(codes))):
        pair = unsigned(codes[position]) * unsigned(256) + unsigned(keys[position])
        number = numbers[pair]
        if not number:
            firsts[count] = position
            count = count + 1
            number = numbers[pair] = np.uint32(count)
        refined[position] = number - 1
    return firsts[:count]


@kernel
def sweep_table(ring: Ring, program: Program, table: Array, offsets: Array, scores: Array) -> None:
    """Lower `scores[string, output]` to each string's least cost in each part, on one lane.

    String i is the positions `offsets[i]:offsets[i + 1]`. The flat `table` has the values of the
    program's rows for reading nothing, and then for each position in turn.
    """
    n_rows = len(program.rows)
    n_states = len(program.states)
    cells = np.empty(3 * n_states)
    total = np.empty(1)
    never = splat(ring, np.inf)
    clear(ring, cells, 0, 0, 2 * n_states)
    for string in range(len(offsets) - 1):
        for part in range(len(program.parts) - 1):
            start = signed(program.parts[part].state)
            output = program.parts[part].output
            old = 0
            new = n_states
            band = (start, start + 1)
            stale = (start, start)
            position = offsets[string]
            slot = 0
            seed = splat(ring, 0.0)
            while True:
                columns = old, new, 2 * n_states
                found = advance(
                    ring, program, part, cells, columns, band, stale, table, slot, seed, never
                )
                stale = band
                band = found
                if position == offsets[string + 1] or band[0] >= band[1]:
                    break
                old, new, position, seed = new, old, position + 1, never
                slot = position * n_rows
            store(ring, total, 0, accepting_weight(ring, program, part, cells, new))
            scores[string, output] = min(scores[string, output], total[0])
            clear(ring, cells, old, stale[0], stale[1])
            clear(ring, cells, new, band[0], band[1])
