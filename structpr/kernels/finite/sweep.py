"""The sweep: the total weight of each string in weighted automata, one string a lane.

A column holds, for each state q, the weight of reaching it with the symbols read so far:

    new[q] = old[q] ⊗ extra(x)  ⊕  Σ old[p] ⊗ row(arc, x)  ⊕  Σ new[p] ⊗ weight(arc)

over the arcs p → q. One pass in the states' order settles the last sum but for arcs that lead
back, whose contribution is then carried forward in further rounds until it changes nothing.
Only the band of states that still beat `bound` in some lane is computed. A symbol costs one
step per arc in the band, and memory is three columns.
"""

import numpy as np

from structpr.kernels.finite.layers import LAYERS, Layers, advance_layers
from structpr.kernels.finite.program import EXTRA_ROW, Program
from structpr.kernels.jit import Array, borrowing, kernel, signed, unsigned
from structpr.kernels.lanes import (
    Lanes,
    Ring,
    allocate,
    differ,
    load,
    splat,
    store,
    where_between,
    where_equal,
    width,
)
from structpr.kernels.semirings import one, plus, times, zero

# The most bytes of row values that are kept, so that the parts of a program can share them.
_PROFILE_BYTES = 32 << 20


@borrowing
def read_row(ring: Ring, rows: Array, runs: Array, row: int, atoms: Lanes) -> Lanes:
    """A row's value for each lane's atom."""
    value = splat(ring, rows[row].weight)
    for index in range(rows[row].run, rows[row].end):
        run = runs[index]
        value = where_between(atoms, run.low, run.high, splat(ring, run.weight), value)
    return value


@borrowing
def clear(ring: Ring, cells: Array, column: int, low: int, high: int) -> None:
    """Set the states `low:high` of a column to zero."""
    for state in range(low, high):
        store(ring, cells, column + state * width(ring), splat(ring, zero(ring)))


@borrowing
def advance(
    ring: Ring,
    program: Program,
    part: int,
    cells: Array,
    columns: tuple[int, int, int],
    band: tuple[int, int],
    stale: tuple[int, int],
    profile: Array,
    slot: int,
    seed: Lanes,
    bound: Lanes,
) -> tuple[int, int]:
    """Compute one column, and return its band.

    `columns` are the offsets in `cells` of state 0 in the old, the new and a spare column. The old
    one is zero outside `band`, and the new one outside `stale`. The rows' values for this symbol
    begin at `profile[slot]`. `seed` enters at the band's first state, which is then the start.
    """
    states = program.states
    arcs = program.arcs
    lanes = width(ring)
    old, new, spare = columns
    low, high = signed(states[band[0]].lowest), signed(states[band[1] - 1].furthest)
    clear(ring, cells, new, stale[0], min(low, stale[1]))
    extra = load(ring, profile, slot + EXTRA_ROW * lanes)
    above_old = splat(ring, zero(ring))
    above_new = seed
    done = low
    while done < high:
        for target in range(unsigned(done), unsigned(high)):
            state = states[target]
            at = signed(target) * lanes
            here = load(ring, cells, old + at)
            read = times(ring, above_old, load(ring, profile, slot + state.row * lanes))
            value = plus(ring, times(ring, here, extra), read)
            for index in range(state.other_arc, state.end):
                arc = arcs[index]
                origin = arc.source * lanes
                read = load(ring, profile, slot + arc.row * lanes)
                value = plus(ring, value, times(ring, load(ring, cells, old + origin), read))
                if origin < at:
                    skipped = times(ring, load(ring, cells, new + origin), splat(ring, arc.weight))
                    value = plus(ring, value, skipped)
            above_new = plus(ring, value, times(ring, above_new, splat(ring, state.weight)))
            above_old = here
            store(ring, cells, new + at, above_new)
        last = _last_alive(ring, cells, new, done, high, bound)
        if last >= done:
            done = high
            high = max(high, signed(states[last].furthest))
        else:
            break
    clear(ring, cells, new, max(high, stale[0]), stale[1])
    carried = new
    while _back_arcs_matter(ring, program, part, cells, carried, new, low):
        high = signed(program.parts[part + 1].state)
        _carry(ring, program, cells, carried, new, spare, low, high)
        carried = spare
    first, last = low, _last_alive(ring, cells, new, low, high, bound)
    while first < last and not _alive(ring, load(ring, cells, new + first * lanes), bound):
        first += 1
    clear(ring, cells, new, low, first)
    clear(ring, cells, new, last + 1, high)
    return first, last + 1


@borrowing
def _alive(ring: Ring, value: Lanes, bound: Lanes) -> bool:
    return bool(differ(plus(ring, value, bound), bound))


@borrowing
def _last_alive(ring: Ring, cells: Array, column: int, low: int, high: int, bound: Lanes) -> int:
    last = high - 1
    while last >= low and not _alive(ring, load(ring, cells, column + last * width(ring)), bound):
        last -= 1
    return last


@borrowing
def _back_arcs_matter(
    ring: Ring, program: Program, part: int, cells: Array, carried: int, new: int, low: int
) -> bool:
    for index in range(program.parts[part].back_arc, program.parts[part + 1].back_arc):
        arc = program.back_arcs[index]
        if arc.source >= low:
            value = load(ring, cells, carried + arc.source * width(ring))
            value = times(ring, value, splat(ring, arc.weight))
            if _alive(ring, value, load(ring, cells, new + arc.target * width(ring))):
                return True
    return False


@borrowing
def _carry(
    ring: Ring,
    program: Program,
    cells: Array,
    carried: int,
    new: int,
    spare: int,
    low: int,
    high: int,
) -> None:
    """Take the values of `carried` over the back arcs and onward, into `spare` and onto `new`."""
    lanes = width(ring)
    nothing = splat(ring, zero(ring))
    above = nothing
    for target in range(low, high):
        state = program.states[unsigned(target)]
        current = load(ring, cells, new + target * lanes)
        gain = times(ring, above, splat(ring, state.weight))
        for index in range(state.other_arc, state.end):
            arc = program.arcs[index]
            weight = splat(ring, arc.weight)
            if arc.source >= target:
                value = times(ring, load(ring, cells, carried + arc.source * lanes), weight)
                # A lane that has converged must not change because its neighbours have not.
                value = where_equal(plus(ring, current, value), current, nothing, value)
                gain = plus(ring, gain, value)
            elif arc.source >= low:
                value = times(ring, load(ring, cells, spare + arc.source * lanes), weight)
                gain = plus(ring, gain, value)
        store(ring, cells, spare + target * lanes, gain)
        store(ring, cells, new + target * lanes, plus(ring, current, gain))
        above = gain


@borrowing
def accepting_weight(ring: Ring, program: Program, part: int, cells: Array, column: int) -> Lanes:
    """The sum of a column over the final states."""
    total = splat(ring, zero(ring))
    for index in range(program.parts[part].final, program.parts[part + 1].final):
        final = program.finals[index]
        value = load(ring, cells, column + final.state * width(ring))
        total = plus(ring, total, times(ring, value, splat(ring, final.weight)))
    return total


@kernel
def sweep(
    ring: Ring,
    program: Program,
    layers: Layers | None,
    parts: tuple[int, int],
    codes: Array,
    lookup: Array,
    starts: Array,
    lengths: Array,
    bound: Array,
    scores: Array,
) -> None:
    """Add to `scores[output, string]` each string's weight in each of a range of parts.

    Outputs must not decrease from part to part, and are counted from that of the first.
    String i is `lookup[codes[starts[i]:starts[i] + lengths[i]]]`, and lengths must not decrease.
    A score that does not beat `bound[0]` may be worse than the true one. With `layers`, the ring
    is min-plus and there are long edits.
    """
    lanes = width(ring)
    depth = 1
    n_columns = 3
    if layers is not None:
        depth = layers.depth
        n_columns = LAYERS + depth + 1
    n_rows = len(program.rows)
    n_states = 0
    n_atoms = 0
    for part in range(parts[0], parts[1]):
        n_states = max(n_states, signed(program.parts[part + 1].state - program.parts[part].state))
    for atom in lookup:
        n_atoms = max(n_atoms, signed(atom) + 1)
    # Slot 0 of the profile reads nothing. The others are kept by atom for one lane, else by
    # position.
    slots = 1 + (n_atoms if lanes == 1 else lengths[-1])
    kept = slots * n_rows * lanes * bound.itemsize <= _PROFILE_BYTES
    kept = kept and (lanes == 1 or parts[1] - parts[0] > 1)
    slots = slots if kept else 1 + depth
    profile = allocate(ring, slots * n_rows, bound)
    ready = np.zeros(slots, np.uint8)
    cells = allocate(ring, n_columns * n_states, bound)
    past = np.empty((2, depth + 1), np.intp)
    totals = allocate(ring, 1, bound)
    atoms = np.zeros(lanes, lookup.dtype)
    clear(ring, profile, 0, 0, n_rows)
    clear(ring, cells, 0, 0, 2 * n_states)
    for block in range(0, len(lengths), lanes):
        end = min(block + lanes, len(lengths))
        for index in range(slots if lanes > 1 else 0):
            ready[index] = 0
        for part in range(parts[0], parts[1]):
            start = signed(program.parts[part].state)
            output = program.parts[part].output - program.parts[parts[0]].output
            old = -start * lanes
            new = (n_states - start) * lanes
            spare = (2 * n_states - start) * lanes
            band = (start, start + 1)
            stale = (start, start)
            position = 0
            slot = 0
            seed = splat(ring, one(ring))
            waiting = block
            while True:
                columns = (old, new, spare)
                offset = slot * n_rows * lanes
                limit = splat(ring, bound[0])
                if layers is None:
                    stale, band = (
                        band,
                        advance(
                            ring,
                            program,
                            part,
                            cells,
                            columns,
                            band,
                            stale,
                            profile,
                            offset,
                            seed,
                            limit,
                        ),
                    )
                else:
                    new, band = advance_layers(
                        ring,
                        program,
                        layers,
                        part,
                        cells,
                        n_states * lanes,
                        past,
                        band,
                        profile,
                        offset,
                        limit,
                    )
                if lengths[waiting] == position:
                    store(ring, totals, 0, accepting_weight(ring, program, part, cells, new))
                    while waiting < end and lengths[waiting] == position:
                        total = totals[unsigned(waiting - block)]
                        scores[output, waiting] = plus(ring, scores[output, waiting], total)
                        waiting += 1
                if waiting == end or band[0] >= band[1]:
                    break
                slot = 1 + signed(
                    lookup[codes[starts[block] + position]] if lanes == 1 else position
                )
                slot = slot if kept else 1 + position % depth
                if not (kept and ready[slot]):
                    for string in range(unsigned(waiting), unsigned(end)):
                        code = codes[unsigned(starts[string] + position)]
                        atoms[string - unsigned(block)] = lookup[code]
                    fill(ring, program, -1 if kept else part, atoms, profile, slot * n_rows * lanes)
                    ready[slot] = 1
                old, new, position, seed = new, old, position + 1, splat(ring, zero(ring))
            if layers is None:
                clear(ring, cells, old, stale[0], stale[1])
                clear(ring, cells, new, band[0], band[1])


@borrowing
def fill(ring: Ring, program: Program, part: int, atoms: Array, profile: Array, slot: int) -> None:
    """Write the values, for the lanes' atoms, of the rows that a part uses; of all rows for -1."""
    keys = load(ring, atoms, 0)
    first = 0
    end = len(program.rows)
    if part >= 0:
        first = signed(program.parts[part].used_row)
        end = signed(program.parts[part + 1].used_row)
    for index in range(first, end):
        row = index if part < 0 else signed(program.used_rows[index])
        value = read_row(ring, program.rows, program.runs, row, keys)
        store(ring, profile, slot + row * width(ring), value)
