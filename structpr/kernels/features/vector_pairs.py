"""Sums over the features of every pair of vectors: distances, and products with a matrix.

One side comes as panels of shape (panels, features, lanes), so that a lane is one vector. Each
pair is added up feature by feature, which makes its result independent of the batch around it.
"""

from typing import Any

import numpy as np
from numba import types

from structpr.kernels.jit import Array, borrowing, helper, kernel
from structpr.kernels.lanes import (
    Lanes,
    Ring,
    absolute,
    any_less,
    call_llvm,
    load,
    primitive,
    splat,
    store,
    where_equal,
    where_less,
    width,
)

# Four rows against two AVX-512 registers keep both multipliers busy.
LANES = 16
_ROWS_IN_CACHE = 64
_TERMS = ("product", "square", "power", "largest", "canberra", "mismatch")


def ring_of(term: str) -> Ring:
    """The argument that compiles a kernel for one of the terms of `_add_term`."""
    return Ring(term, np.dtype(np.float64), LANES)


@primitive
def multiply_add(_: Any, left: Any, right: Any, total: Any) -> Any:
    """`left * right + total`, in one instruction where the processor has it."""
    return total(left, right, total), lambda _, builder, __, v: call_llvm(builder, "fmuladd", *v)


@primitive
def _term(_: Any, ring: Any) -> Any:
    """The ring's place in `_TERMS`, as a constant that removes the other branches."""
    place = _TERMS.index(ring.semiring)
    return types.intp(ring), lambda context, *_: context.get_constant(types.intp, place)


@helper
def _add_term(ring: Ring, total: Lanes, value: float, y: Lanes, weight: Lanes, power: int) -> Lanes:
    x = splat(ring, value)
    term = _term(ring)
    if term == 0:
        return multiply_add(x, y, total)
    if term == 1:
        return multiply_add(x - y, x - y, total)
    gap = absolute(x - y)
    if term == 2:
        for _ in range(power - 1):
            weight = weight * gap
        return multiply_add(weight, gap, total)
    if term == 3:
        return where_less(total, weight * gap, weight * gap, total)
    if term == 4:
        return where_equal(
            x, y, total, multiply_add(weight, gap / (absolute(x) + absolute(y)), total)
        )
    return where_equal(x, y, total, total + weight)


@kernel
def sum_pairs(
    ring: Ring,
    rows: Array,
    panels: Array,
    n_others: int,
    weights: Array,
    power: int,
    sums: Array,
    places: Array,
    k: int,
) -> None:
    """sums[i, j] = Σ_f term(rows[i, f], others[j, f]), in O(rows × others × features).

    If k > 0, a row of `sums` must start as inf. It gets the k least sums in order, and then those
    that nearly tie with the last as far as there is room; `places` gets their j.
    """
    n_rows, n_features = rows.shape
    lanes = width(ring)
    block = np.empty(4 * lanes)
    bars = np.empty(_ROWS_IN_CACHE)
    listed = np.empty(_ROWS_IN_CACHE, np.intp)
    for start in range(0, n_rows, _ROWS_IN_CACHE):
        stop = min(start + _ROWS_IN_CACHE, n_rows)
        for at in range(_ROWS_IN_CACHE):
            bars[at] = np.inf if start + at < stop else -np.inf
            listed[at] = 0
        for first in range(0, n_others, lanes):
            filled = min(lanes, n_others - first)
            for top in range(start, stop, 4):
                i1 = min(top + 1, stop - 1)
                i2 = min(top + 2, stop - 1)
                i3 = min(top + 3, stop - 1)
                x0 = rows[top]
                x1 = rows[i1]
                x2 = rows[i2]
                x3 = rows[i3]
                t0 = t1 = t2 = t3 = splat(ring, 0)
                for f in range(n_features):
                    y = load(ring, panels, first * n_features + f * lanes)
                    weight = splat(ring, weights[f])
                    t0 = _add_term(ring, t0, x0[f], y, weight, power)
                    t1 = _add_term(ring, t1, x1[f], y, weight, power)
                    t2 = _add_term(ring, t2, x2[f], y, weight, power)
                    t3 = _add_term(ring, t3, x3[f], y, weight, power)
                if k > 0:
                    at = top - start
                    b0 = _below(ring, t0, bars[at])
                    b1 = _below(ring, t1, bars[at + 1])
                    b2 = _below(ring, t2, bars[at + 2])
                    b3 = _below(ring, t3, bars[at + 3])
                    if not b0 | b1 | b2 | b3:
                        continue
                store(ring, block, 0, t0)
                store(ring, block, lanes, t1)
                store(ring, block, 2 * lanes, t2)
                store(ring, block, 3 * lanes, t3)
                for row in range(top, min(top + 4, stop)):
                    at = (row - top) * lanes
                    bar = row - start
                    total = load(ring, block, at)
                    if k > 0:
                        for lane in range(filled if _below(ring, total, bars[bar]) else 0):
                            if block[at + lane] < bars[bar]:
                                listed[bar], bars[bar] = _insert(
                                    sums,
                                    places,
                                    row,
                                    k,
                                    listed[bar],
                                    block[at + lane],
                                    first + lane,
                                )
                    elif row * n_others + lanes <= stop * n_others and n_others <= lanes:
                        # The excess lands in later rows, which are written afterwards.
                        store(ring, sums, row * n_others, total)
                    elif filled == lanes:
                        store(ring, sums, row * n_others + first, total)
                    else:
                        for lane in range(filled):
                            sums[row, first + lane] = block[at + lane]


@helper
def _below(ring: Ring, sums: Lanes, bar: float) -> bool:
    return bool(any_less(sums, splat(ring, bar)))


@borrowing
def _insert(
    sums: Array, places: Array, row: int, k: int, listed: int, total: float, place: int
) -> tuple[int, float]:
    """Add to a row's sorted list. Returns its length, and what the next sum must be below."""
    room = places.shape[1]
    slot = min(listed, room - 1)
    listed = min(listed + 1, room)
    while slot > 0 and total < sums[row, slot - 1]:
        sums[row, slot] = sums[row, slot - 1]
        places[row, slot] = places[row, slot - 1]
        slot -= 1
    sums[row, slot] = total
    places[row, slot] = place
    bar = sums[row, k - 1] + abs(sums[row, k - 1]) * 1e-10 + 1e-300
    while sums[row, listed - 1] > bar:
        listed -= 1
        sums[row, listed] = np.inf
    return listed, min(bar, sums[row, room - 1])
