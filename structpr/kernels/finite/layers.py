"""One column of the sweep under long edits, by Gotoh's layers. The automata have no empty arcs.

Beside the least cost H of each state, there are the costs from which a run of extra symbols (E) or
of missing ones (M) may go on without a `gap`, and that of half a swap (S). After the symbol x[j],
over the arcs p → q,

    e = E[q] + extra(x[j])        m = min M[p] + missing(arc)
    S[q] = min H[j - 2][p] + match(arc, x[j]) + swap(x[j - 1], x[j])
    H[j][q] = min(e, m, H[j - 1][p] + row(arc, x[j]), S[p] + match(arc, x[j - 1]), jumps to q)
    E[q] = min(e, H[j][q] + gap)        M[q] = min(m, H[j][q] + gap)

A *jump* leads over the ideal side of a rewrite, from the column before its observed side. This
takes about twice the steps of `advance`, where the automaton with its edits written out takes ten
times as many.
"""

from typing import NamedTuple

import numpy as np

from structpr.kernels.finite.program import EXTRA_ROW, Program
from structpr.kernels.jit import Array, borrowing, signed, unsigned
from structpr.kernels.lanes import Lanes, Ring, any_less, load, splat, store, width
from structpr.kernels.semirings import one, plus, times, zero

# Its rows are `row:row + length`, from that of the last observed symbol back.
JUMP = np.dtype([(name, np.uint32) for name in ("source", "row", "length")])
LAYERS = 3
# A state's roles: an arc leaves it that is not kept in registers; such an arc or a jump enters it;
# and an arc leads back to it.
FORK, JOIN, LOOPED = 1, 2, 4
_COLUMNS, _SLOTS = range(2)


class Layers(NamedTuple):
    gap: Array
    depth: int  # the most symbols that an edit reads
    reach: Array  # no one edit leads from a state, or an earlier one, to this one or beyond
    twin: int  # added to an arc's row, this gives the row that allows only a match
    swaps: Array  # for each price: the row of the earlier symbol, and that of the later one
    first_jump: Array  # of those to each state
    jumps: Array
    roles: Array  # of each state
    first_turn: Array  # of each part
    turns: Array  # the states from which an arc leads back, or to itself


@borrowing
def _row(ring: Ring, profile: Array, slot: int, row: int) -> Lanes:
    return load(ring, profile, slot + row * width(ring))


@borrowing
def _begin(ring: Ring, cells: Array, past: Array, states: tuple[int, int], stride: int) -> None:
    """Empty the columns of a part, which lie `stride` cells apart."""
    for column in range(past.shape[1] + LAYERS):
        for state in range(states[1] - states[0]):
            store(ring, cells, column * stride + state * width(ring), splat(ring, zero(ring)))
    for lag in range(past.shape[1]):
        past[_COLUMNS, lag] = (LAYERS + lag) * stride - states[0] * width(ring)
        past[_SLOTS, lag] = 0


@borrowing
def _swap_price(ring: Ring, layers: Layers, past: Array, profile: Array) -> Lanes:
    price = splat(ring, zero(ring))
    for index in range(len(layers.swaps)):
        earlier = _row(ring, profile, past[_SLOTS, 1], layers.swaps[index, 0])
        later = _row(ring, profile, past[_SLOTS, 0], layers.swaps[index, 1])
        price = plus(ring, price, times(ring, earlier, later))
    return price


@borrowing
def _over_arcs(
    ring: Ring,
    arcs: Array,
    span: tuple[int, int],
    cells: Array,
    column: int,
    profile: Array,
    slot: int,
) -> Lanes:
    """The least cost of reading a slot's symbol on one of some arcs, from a column."""
    value = splat(ring, zero(ring))
    for index in range(span[0], span[1]):
        origin = load(ring, cells, column + arcs[index].source * width(ring))
        value = plus(ring, value, times(ring, origin, _row(ring, profile, slot, arcs[index].row)))
    return value


@borrowing
def _jumped(
    ring: Ring, layers: Layers, cells: Array, past: Array, profile: Array, at: int
) -> Lanes:
    jump = layers.jumps[at]
    value = load(ring, cells, past[_COLUMNS, jump.length] + jump.source * width(ring))
    for lag in range(jump.length):
        value = times(ring, value, _row(ring, profile, past[_SLOTS, lag], jump.row + lag))
    return value


@borrowing
def advance_layers(
    ring: Ring,
    program: Program,
    layers: Layers,
    part: int,
    cells: Array,
    stride: int,
    past: Array,
    band: tuple[int, int],
    profile: Array,
    slot: int,
    bound: Lanes,
) -> tuple[int, tuple[int, int]]:
    """Compute one column. Give its offset, and the band of the states that can still matter.

    Slot 0 begins a string. `past` keeps the offsets of the latest columns and of their slots.
    """
    states = program.states
    arcs = program.arcs
    lanes = width(ring)
    start = signed(program.parts[part].state)
    adding = -start * lanes
    missing = adding + stride
    halves = missing + stride
    extra = _row(ring, profile, slot, EXTRA_ROW)
    if not slot:  # The start is entered as if by an extra symbol that is free.
        _begin(ring, cells, past, (start, signed(program.parts[part + 1].state)), stride)
        extra = splat(ring, one(ring))
        store(ring, cells, 0, extra)
    new = past[_COLUMNS, layers.depth]
    for lag in range(layers.depth, 0, -1):
        past[_COLUMNS, lag] = past[_COLUMNS, lag - 1]
        past[_SLOTS, lag] = past[_SLOTS, lag - 1]
    past[_COLUMNS, 0] = new
    past[_SLOTS, 0] = slot
    old = past[_COLUMNS, 1]
    low, high = signed(states[band[0]].lowest), signed(layers.reach[band[1] - 1])
    has_swaps = len(layers.swaps) > 0
    older = past[_COLUMNS, min(2, layers.depth)]
    now = slot + layers.twin * lanes
    before = past[_SLOTS, 1] + layers.twin * lanes
    price = _swap_price(ring, layers, past, profile)
    for index in range(layers.first_turn[part], layers.first_turn[part + 1] if has_swaps else 0):
        turn = signed(layers.turns[index])
        span = states[turn].arc, states[turn].end
        half = _over_arcs(ring, arcs, span, cells, older, profile, now)
        store(ring, cells, halves + turn * lanes, half)
    gap = splat(ring, layers.gap[0])
    above_old = splat(ring, zero(ring))
    above_missing = above_old
    above_half = above_old
    last = band[1] - 1
    done = low
    while done < high:
        for target in range(unsigned(done), unsigned(high)):
            state = states[target]
            role = layers.roles[target]
            at = signed(target) * lanes
            value = times(ring, above_old, _row(ring, profile, slot, state.row))
            above_old = load(ring, cells, old + at)
            missed = times(ring, above_missing, splat(ring, state.weight))
            others = state.other_arc, state.end
            if has_swaps:
                swapped = splat(ring, zero(ring))
                half = swapped
                if state.row:
                    swapped = times(ring, above_half, _row(ring, profile, before, state.row))
                    half = load(ring, cells, older + at - lanes)
                    half = times(ring, half, _row(ring, profile, now, state.row))
                if role & JOIN:
                    more = _over_arcs(ring, arcs, others, cells, halves, profile, before)
                    swapped = plus(ring, swapped, more)
                    half = plus(
                        ring, half, _over_arcs(ring, arcs, others, cells, older, profile, now)
                    )
                if role & FORK:
                    store(ring, cells, halves + at, half)
                above_half = half
                value = plus(ring, value, times(ring, swapped, price))
            if role & JOIN:
                value = plus(ring, value, _over_arcs(ring, arcs, others, cells, old, profile, slot))
                for index in range(state.other_arc, state.end):
                    if arcs[index].source < target:
                        origin = load(ring, cells, missing + arcs[index].source * lanes)
                        missed = plus(
                            ring, missed, times(ring, origin, splat(ring, arcs[index].weight))
                        )
                for index in range(
                    layers.first_jump[target], layers.first_jump[signed(target) + 1]
                ):
                    value = plus(ring, value, _jumped(ring, layers, cells, past, profile, index))
            added = times(ring, load(ring, cells, adding + at), extra)
            value = plus(ring, plus(ring, value, added), missed)
            opened = times(ring, value, gap)
            above_missing = plus(ring, missed, opened)
            store(ring, cells, new + at, value)
            store(ring, cells, adding + at, plus(ring, added, opened))
            if role & (FORK | LOOPED):
                store(ring, cells, missing + at, above_missing)
        last = _last_alive(ring, cells, new, last, high, bound)
        done = high
        high = max(high, signed(states[last].furthest))
    if not slot:
        store(ring, cells, 0, gap)
    while _goes_back(ring, program, part, cells, missing, low, bound):
        high = signed(program.parts[part + 1].state)
        _miss_again(ring, program, layers.roles, cells, (new, adding, missing), gap, low, high)
        last = _last_alive(ring, cells, new, last, high, bound)
    while low <= last and not _was_alive(ring, cells, past, low, bound):
        low += 1
    return new, (low, last + 1)


@borrowing
def _last_alive(ring: Ring, cells: Array, column: int, least: int, end: int, bound: Lanes) -> int:
    last = end - 1
    while last > least and not any_less(load(ring, cells, column + last * width(ring)), bound):
        last -= 1
    return last


@borrowing
def _was_alive(ring: Ring, cells: Array, past: Array, state: int, bound: Lanes) -> bool:
    for lag in range(past.shape[1]):
        if any_less(load(ring, cells, past[_COLUMNS, lag] + state * width(ring)), bound):
            return True
    return False


@borrowing
def _goes_back(
    ring: Ring, program: Program, part: int, cells: Array, missing: int, low: int, bound: Lanes
) -> bool:
    """Whether missing a symbol on an arc that leads back improves anything."""
    for index in range(program.parts[part].back_arc, program.parts[part + 1].back_arc):
        arc = program.back_arcs[index]
        if arc.target >= low:
            value = load(ring, cells, missing + arc.source * width(ring))
            known = plus(ring, load(ring, cells, missing + arc.target * width(ring)), bound)
            if any_less(times(ring, value, splat(ring, arc.weight)), known):
                return True
    return False


@borrowing
def _miss_again(
    ring: Ring,
    program: Program,
    roles: Array,
    cells: Array,
    columns: tuple[int, int, int],
    gap: Lanes,
    low: int,
    high: int,
) -> None:
    """Carry on the runs that take any arc but from the state just before."""
    new, adding, missing = columns
    missed = splat(ring, zero(ring))
    for target in range(low, high):
        state = program.states[unsigned(target)]
        at = target * width(ring)
        missed = times(ring, missed, splat(ring, state.weight))
        for index in range(state.other_arc, state.end):
            arc = program.arcs[index]
            origin = load(ring, cells, missing + arc.source * width(ring))
            missed = plus(ring, missed, times(ring, origin, splat(ring, arc.weight)))
        if roles[unsigned(target)] & (FORK | LOOPED):
            store(ring, cells, missing + at, plus(ring, load(ring, cells, missing + at), missed))
        store(ring, cells, new + at, plus(ring, load(ring, cells, new + at), missed))
        added = plus(ring, load(ring, cells, adding + at), times(ring, missed, gap))
        store(ring, cells, adding + at, added)
