"""The exact part of a search: for each end, the cheapest match and where it starts."""

from typing import NamedTuple

import numpy as np

from structpr.kernels.context_free.chart import Chart, Tables
from structpr.kernels.finite.program import Program
from structpr.kernels.finite.sweep import accepting_weight, advance, clear, fill
from structpr.kernels.jit import Array, kernel, signed, unsigned
from structpr.kernels.lanes import Ring, splat, store
from structpr.kernels.semirings import plus, zero

_PROFILE_VALUES = 1 << 20


class Stretch(NamedTuple):
    """The text to scan. Position p reads `lookup[codes[first_code + step × p]]`."""

    codes: Array
    lookup: Array
    first_code: int
    step: int
    borders: Array  # rising positions at which a record ends; the last is beyond the stretch
    seeds: Array  # rising rows of begin and end: only there may a match start
    first_start: int  # the number that stands for a start at position 0
    origin: int  # the last position, up to 0, at which no match was under way


@kernel
def scan(
    ring: Ring,
    program: Program,
    opening: Array,
    bound: Array,
    text: Stretch,
    column: Array,
    found: Array,
) -> tuple[int, int]:
    """Write rows of end, value and origin into `found`. Return their number, and the last origin.

    The ring is min-plus on one uint64, with a weight in the high bits and a start in the low ones,
    so the least is also the longest. `opening` is the column before any symbol is read. `column`
    holds the matches that are under way, on entry and on return. Where none is, the scan jumps on
    to a new origin.
    """
    codes, lookup, first_code, step, borders, seeds, first_start, origin = text
    n_states = len(column)
    n_rows = len(program.rows)
    nothing = splat(ring, zero(ring))
    n_atoms = signed(lookup.max()) + 1
    kept = n_atoms * n_rows <= _PROFILE_VALUES
    profile = np.empty((n_atoms if kept else 1) * n_rows, np.uint64)
    ready = np.zeros(n_atoms, np.uint8)
    cells = np.empty(3 * n_states, np.uint64)
    total = np.empty(1, np.uint64)
    clear(ring, cells, n_states, 0, n_states)
    low, high = n_states, 0
    opened = 0
    for state in range(n_states):
        cells[state] = column[state]
        if column[state] < bound[0]:
            low, high = min(low, state), state + 1
        if opening[state] < bound[0]:
            opened = state + 1
    old = 0
    new = n_states
    stale = (0, 0)
    position = 0
    seed = 0
    border = 0
    count = 0
    while True:
        while seed < len(seeds) and seeds[seed, 1] <= position:
            seed += 1
        if low >= high:
            position = max(position, seeds[seed, 0]) if seed < len(seeds) else len(codes)
            origin = position
        if position == len(codes):
            break
        if seed < len(seeds) and seeds[seed, 0] <= position:
            for state in range(opened):
                if opening[state] < bound[0]:
                    start = opening[state] + unsigned(first_start + position)
                    cells[old + state] = plus(ring, cells[old + state], start)
            low, high = 0, max(high if low < high else 0, opened)
        code = codes[first_code + step * position]
        slot = signed(lookup[code]) * n_rows if kept else 0
        if not (kept and ready[lookup[code]]):
            fill(ring, program, -1, lookup[code:], profile, slot)
            ready[lookup[code]] = 1
        columns = old, new, 2 * n_states
        limit = splat(ring, bound[0])
        band = advance(
            ring, program, 0, cells, columns, (low, high), stale, profile, slot, nothing, limit
        )
        old, new = new, old
        stale = low, high
        low, high = band
        position += 1
        store(ring, total, 0, accepting_weight(ring, program, 0, cells, old))
        if total[0] < bound[0]:
            found[count, 0] = position
            found[count, 1] = total[0]
            found[count, 2] = origin
            count += 1
        while borders[border] < position:
            border += 1
        if borders[border] == position:
            clear(ring, cells, old, low, high)
            low, high = 0, 0
    for state in range(n_states):
        column[state] = cells[old + state]
    return count, origin


@kernel
def best_spans(
    tables: Tables, chart: Chart, earliest: Array, seeded: Array, sign: float
) -> tuple[Array, Array]:
    """For each end in a chart of one string, the least `sign × weight` and its span's length.

    The span that ends after symbol i starts at `earliest[i]` or later, and where `seeded` is
    true. Among equals the longest wins.
    """
    size = len(earliest)
    start = tables.symbols[tables.start]
    best = np.full(size, np.inf)
    lengths = np.zeros(size, np.int64)
    for length in range(start.shortest, min(start.longest, chart.offsets.shape[1] - 1) + 1):
        row = chart.cells[chart.offsets[tables.start, length] :]
        for begin in range(size - length + 1):
            last = unsigned(begin + length - 1)
            value = sign * row[begin]
            if value <= best[last] and begin >= earliest[last] and seeded[begin]:
                best[last] = value
                lengths[last] = length
    return best, lengths


@kernel
def fewest_symbols(n_states: int, sources: Array, targets: Array, reads: Array) -> Array:
    """The fewest reading arcs on a path from state 0 to each state, by Bellman and Ford."""
    fewest = np.full(n_states, n_states)
    fewest[:1] = 0
    changed = True
    while changed:
        changed = False
        for arc in range(len(sources)):
            count = fewest[sources[arc]] + reads[arc]
            if count < fewest[targets[arc]]:
                fewest[targets[arc]] = count
                changed = True
    return fewest
