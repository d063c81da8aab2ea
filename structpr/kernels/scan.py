"""The exact part of a search: for each end, the cheapest match and where it starts."""

from typing import NamedTuple

import numpy as np

from structpr.kernels.chart import Chart, Tables
from structpr.kernels.jit import Array, kernel, signed, unsigned
from structpr.kernels.lanes import Ring, splat, store
from structpr.kernels.program import Program
from structpr.kernels.semirings import plus, zero
from structpr.kernels.sweep import accepting_weight, advance, clear, fill

# A value is a cost above these bits and a start within them, so the least is also the longest.
START_BITS = 23
_PROFILE_VALUES = 1 << 20


class Stretch(NamedTuple):
    """The text to scan. Position p reads `lookup[codes[origin + step × p]]`."""

    codes: Array
    lookup: Array
    origin: int
    step: int
    borders: Array  # rising positions at which a record ends; the last is beyond the stretch
    seeds: Array  # rising rows of begin and end: only there may a match start
    first_start: int  # the number that stands for a start at position 0


@kernel
def scan(
    ring: Ring,
    program: Program,
    opening: Array,
    bound: Array,
    text: Stretch,
    column: Array,
    found: Array,
) -> int:
    """Write rows of end and value into `found`, and return their number.

    The ring is min-plus on one uint64. `opening` is the column before any symbol is read. `column`
    holds the matches that are under way, on entry and on return. Where none is, the scan jumps on.
    """
    codes, lookup, origin, step, borders, seeds, first_start = text
    n_states, n_rows, nothing = len(column), len(program.rows), splat(ring, zero(ring))
    n_atoms = signed(lookup.max()) + 1
    kept = n_atoms * n_rows <= _PROFILE_VALUES
    profile, ready = (
        np.empty((n_atoms if kept else 1) * n_rows, np.uint64),
        np.zeros(n_atoms, np.uint8),
    )
    cells, total = np.empty(3 * n_states, np.uint64), np.empty(1, np.uint64)
    clear(ring, cells, n_states, 0, n_states)
    low, high, opened = n_states, 0, 0
    for state in range(n_states):
        cells[state] = column[state]
        if column[state] < bound[0]:
            low, high = min(low, state), state + 1
        if opening[state] < bound[0]:
            opened = state + 1
    old, new, stale, position, seed, border, count = 0, n_states, (0, 0), 0, 0, 0, 0
    while True:
        while seed < len(seeds) and seeds[seed, 1] <= position:
            seed += 1
        if low >= high:
            position = max(position, seeds[seed, 0]) if seed < len(seeds) else len(codes)
        if position == len(codes):
            break
        if seed < len(seeds) and seeds[seed, 0] <= position:
            for state in range(opened):
                if opening[state] < bound[0]:
                    start = opening[state] + unsigned(first_start + position)
                    cells[old + state] = plus(ring, cells[old + state], start)
            low, high = 0, max(high if low < high else 0, opened)
        code = codes[origin + step * position]
        slot = signed(lookup[code]) * n_rows if kept else 0
        if not (kept and ready[lookup[code]]):
            fill(ring, program, -1, lookup[code:], profile, slot)
            ready[lookup[code]] = 1
        columns, limit = (old, new, 2 * n_states), splat(ring, bound[0])
        band = advance(
            ring, program, 0, cells, columns, (low, high), stale, profile, slot, nothing, limit
        )
        old, new, stale, (low, high), position = new, old, (low, high), band, position + 1
        store(ring, total, 0, accepting_weight(ring, program, 0, cells, old))
        if total[0] < bound[0]:
            found[count, 0], found[count, 1] = position, total[0]
            count += 1
        while borders[border] < position:
            border += 1
        if borders[border] == position:
            clear(ring, cells, old, low, high)
            low, high = 0, 0
    for state in range(n_states):
        column[state] = cells[old + state]
    return count


@kernel
def best_spans(tables: Tables, chart: Chart, earliest: Array, sign: float) -> tuple[Array, Array]:
    """For each end in a chart of one string, the least `sign × weight` and its span's length.

    The span that ends after symbol i starts at `earliest[i]` or later. Among equals the longest
    wins.
    """
    size, start = len(earliest), tables.symbols[tables.start]
    best, lengths = np.full(size, np.inf), np.zeros(size, np.int64)
    for length in range(start.shortest, min(start.longest, chart.offsets.shape[1] - 1) + 1):
        row = chart.cells[chart.offsets[tables.start, length] :]
        for begin in range(size - length + 1):
            last, value = unsigned(begin + length - 1), sign * row[begin]
            if value <= best[last] and begin >= earliest[last]:
                best[last], lengths[last] = value, length
    return best, lengths


@kernel
def keep_best(
    levels: Array, starts: Array, ends: Array, sorted_starts: Array, period: int
) -> Array:
    """Which candidates stay, taken in their order, which is by rising level.

    One goes if it overlaps a kept one of a lower level, or shares its start with a kept one. A
    Fenwick tree over `sorted_starts` holds the furthest kept end. Spans wrap round a `period`.
    """
    keep, furthest = np.zeros(len(starts), np.bool_), np.zeros(len(sorted_starts) + 1, np.int64)
    taken, entered, wrapped, first = np.zeros(len(sorted_starts), np.bool_), 0, 0, 2**62
    for index in range(len(starts)):
        while levels[entered] < levels[index]:
            if keep[entered]:
                at = np.searchsorted(sorted_starts, starts[entered]) + 1
                while at < len(furthest):
                    furthest[at], at = max(furthest[at], ends[entered]), at + (at & -at)
                if period:
                    wrapped, first = (
                        max(wrapped, ends[entered] - period),
                        min(first, starts[entered]),
                    )
            entered += 1
        reach, at = wrapped, np.searchsorted(sorted_starts, ends[index])
        while at:
            reach, at = max(reach, furthest[at]), at - (at & -at)
        place = np.searchsorted(sorted_starts, starts[index])
        if (
            reach <= starts[index]
            and not taken[place]
            and not (period and ends[index] - period > first)
        ):
            keep[index] = taken[place] = True
    return keep
