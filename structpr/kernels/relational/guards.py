"""Symbols told apart by guards, and the sweep for costs that differ at every position."""

import numpy as np

from structpr.kernels.finite.program import Program
from structpr.kernels.finite.sweep import accepting_weight, advance, clear
from structpr.kernels.jit import Array, kernel, signed, unsigned
from structpr.kernels.lanes import Ring, splat, store

_BLOCK = 1024


@kernel
def add_ranks(column: Array, bounds: Array, keys: Array) -> None:
    """Append a digit to each byte: how many bounds its number reaches. NaN reaches none."""
    base = np.uint8(len(bounds) + 1)
    for first in range(0, len(column), _BLOCK):
        values = column[first : first + _BLOCK]
        digits = keys[first : first + _BLOCK]
        for at in range(len(values)):
            digits[at] *= base
        for bound in bounds:
            for at in range(len(values)):
                digits[at] += np.uint8(values[at] >= bound)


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
