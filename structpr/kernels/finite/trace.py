"""The best path of a string through the first part of a program, in bounded memory.

`record` runs the sweep and keeps each column's band until its room is full. `trace_back` walks
such a stretch backwards. A long string takes several stretches, each recorded again from the last
column of the one before it. `trace_all` does both for many strings that take one stretch each.
"""

from typing import NamedTuple

import numpy as np

from structpr.kernels.finite.program import EXTRA_ROW, Program
from structpr.kernels.finite.sweep import advance, clear, fill, read_row
from structpr.kernels.jit import Array, borrowing, helper, kernel, signed
from structpr.kernels.lanes import Ring, load, splat, store
from structpr.kernels.semirings import one, times, zero

READ, EXTRA, SKIP = range(3)


class Stretch(NamedTuple):
    """Column i holds the states from `lows[i]` on, in `values[offsets[i]:offsets[i + 1]]`."""

    values: Array
    offsets: Array
    lows: Array


@helper
def _record(ring: Ring, program: Program, atoms: Array, bound: float, stretch: Stretch) -> int:
    """Fill a stretch from its column 0, or from the start if that is empty; count its columns."""
    values, offsets, lows = stretch
    n_states = signed(program.parts[1].state)
    n_rows = len(program.rows)
    cells = np.empty(3 * n_states, values.dtype)
    profile = np.empty(n_rows, values.dtype)
    clear(ring, cells, 0, 0, 2 * n_states)
    clear(ring, profile, 0, 0, n_rows)
    old = 0
    new = n_states
    stale = (0, 0)
    column = 1 if offsets[1] else 0
    band = (lows[0], lows[0] + max(1, offsets[1]))
    for index in range(offsets[1]):
        cells[lows[0] + index] = values[index]
    while column <= len(atoms) and offsets[column] + n_states <= len(values) and band[0] < band[1]:
        if column:
            fill(ring, program, -1, atoms[column - 1 :], profile, 0)
        seed = splat(ring, zero(ring) if column else one(ring))
        columns = (old, new, 2 * n_states)
        stale, band = (
            band,
            advance(
                ring, program, 0, cells, columns, band, stale, profile, 0, seed, splat(ring, bound)
            ),
        )
        lows[column] = band[0]
        offsets[column + 1] = offsets[column] + band[1] - band[0]
        for index in range(band[1] - band[0]):
            values[offsets[column] + index] = cells[new + band[0] + index]
        old, new, column = new, old, column + 1
    return column


@borrowing
def _cell(ring: Ring, stretch: Stretch, column: int, state: int) -> float:
    index = stretch.offsets[column] + state - stretch.lows[column]
    inside = stretch.offsets[column] <= index < stretch.offsets[column + 1]
    return float(stretch.values[index] if inside else zero(ring))


@helper
def _trace_back(
    ring: Ring, program: Program, atoms: Array, stretch: Stretch, state: int, to_start: bool
) -> tuple[int, list[tuple[int, int]]]:
    """The steps (kind, arc), last first, that lead to a state in the stretch's last column.

    They begin in column 0, at the start state if `to_start`, and else at the state returned.
    """
    states = program.states
    arcs = program.arcs
    steps = [(0, 0)][:0]
    # Arcs that read nothing may form cycles of weight one, so each column is searched breadth
    # first.
    queue = np.empty(len(states), np.intp)
    seen = np.zeros(len(states), np.intp)
    onward = np.empty(len(states), np.intp)
    onward_arc = np.empty(len(states), np.intp)
    weight = np.empty(1, stretch.values.dtype)
    for column in range(len(atoms), -1 if to_start else 0, -1):
        queue[0] = state
        seen[state] = column + 1
        head = 0
        tail = 1
        kind = -1
        taken = 0
        origin = 0
        while True:
            target = queue[head]
            head += 1
            value = _cell(ring, stretch, column, target)
            if column == 0 and target == 0:
                break
            first = signed(states[target].arc)
            end = signed(states[target].end)
            for index in range(first, end + 1 if column else first):
                source = signed(arcs[index].source) if index < end else target
                row = signed(arcs[index].row) if index < end else EXTRA_ROW
                key = load(ring, atoms, column - 1)
                store(ring, weight, 0, read_row(ring, program.rows, program.runs, row, key))
                if times(ring, _cell(ring, stretch, column - 1, source), weight[0]) == value:
                    kind = READ if index < end else EXTRA
                    taken = index
                    origin = source
                    break
            if kind >= 0:
                break
            for index in range(first, end):
                source = signed(arcs[index].source)
                tight = (
                    times(ring, _cell(ring, stretch, column, source), arcs[index].weight) == value
                )
                if tight and seen[source] != column + 1:
                    seen[source] = column + 1
                    onward[source] = target
                    onward_arc[source] = index
                    queue[tail] = source
                    tail += 1
        skipped = 0
        while target != state:
            queue[skipped] = onward_arc[target]
            target = onward[target]
            skipped = skipped + 1
        for index in range(skipped - 1, -1, -1):
            steps.append((SKIP, queue[index]))
        if kind >= 0:
            steps.append((kind, taken))
        state = origin
    return state, steps


record = kernel(_record)
trace_back = kernel(_trace_back)


@kernel
def trace_all(
    ring: Ring, program: Program, atoms: Array, offsets: Array, bounds: Array, stretch: Stretch
) -> tuple[Array, Array]:
    """The steps of all strings in order, each as 4 * arc + kind, and the count of each string's.

    The count is -1 for a string that takes several stretches.
    """
    steps = [0][:0]
    counts = np.full(len(bounds), -1)
    for string in range(len(bounds)):
        own = atoms[offsets[string] : offsets[string + 1]]
        if len(own) + 2 > len(stretch.lows):
            continue
        stretch.offsets[1] = 0
        stretch.lows[0] = 0
        if _record(ring, program, own, bounds[string], stretch) <= len(own):
            continue
        state = 0
        least = np.inf
        for index in range(program.parts[1].final):
            final = signed(program.finals[index].state)
            if _cell(ring, stretch, len(own), final) < least:
                least = _cell(ring, stretch, len(own), final)
                state = final
        path = _trace_back(ring, program, own, stretch, state, True)[1]
        counts[string] = len(path)
        while path:
            kind, arc = path.pop()
            steps.append(4 * arc + kind)
    found = np.empty(len(steps), np.int64)
    for index in range(len(steps)):
        found[index] = steps[index]
    return found, counts
