"""A filter for search: where an acyclic automaton may match with at most k edits.

A vector of bytes covers eight segments of the text: each lane is a position, and each bit a
segment. The text becomes one such *plane* per label. A bit of `reach[q, d]` says that state q is
reached just before that position with at most d edits. With `>>` for a move by one lane:

    reach[q, d] = reach[q, d-1] | reach[q, d-1] >> 1
                | Σ over arcs p → q:  (reach[p, d] & plane | reach[p, d-1]) >> 1 | reach[p, d-1]

Segments overlap by the longest match, so that no bit has to cross from one to the next. Each state
and level costs a few operations per thousand symbols.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from structpr.kernels.jit import Array, borrowing, helper, kernel, unsigned
from structpr.kernels.lanes import (
    Lanes,
    Ring,
    allocate,
    differ,
    load,
    primitive,
    splat,
    store,
    where_between,
    where_equal,
    width,
)

SPAN = 32  # the most symbols of a match
_SEGMENTS = 8


class Pattern(NamedTuple):
    """States are in topological order. State q's arcs are `first_arc[q]:first_arc[q + 1]`."""

    first_arc: Array
    sources: Array
    labels: Array
    finals: Array
    furthest: Array  # no arc leads this far from a state, or from one before it
    first_range: Array  # label l matches the ranges `members[first_range[l]:first_range[l + 1]]`
    members: Array
    ranges: Array  # the lowest code and the highest
    fold: int  # bits that are set in each code first, which merges letter cases
    span: int  # the most symbols of its own matches


@primitive
def _moved(_: Any, lanes: Any) -> Any:
    """Each lane's value in the next lane, and 0 in the first."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        picks = ir.VectorType(ir.IntType(32), lanes.width)([lanes.width, *range(lanes.width - 1)])
        return builder.shuffle_vector(values[0], values[0].type(None), picks)

    return lanes(lanes), generate


@borrowing
def _fill_planes(
    ring: Ring, pattern: Pattern, codes: Array, at: int, step: int, planes: Array
) -> None:
    """Those of the labels, and after them those of the ranges."""
    lanes = width(ring)
    n_labels = len(pattern.first_range) - 1
    none = splat(ring, 0)
    fold = splat(ring, pattern.fold)
    for index in range(len(pattern.ranges)):
        low, high = pattern.ranges[index, 0], pattern.ranges[index, 1]
        plane = none
        if low == high:
            for segment in range(_SEGMENTS):
                own = load(ring, codes, at + segment * step) | fold
                plane = plane | where_equal(own, splat(ring, low), splat(ring, 1 << segment), none)
        else:
            for segment in range(_SEGMENTS):
                own = load(ring, codes, at + segment * step) | fold
                plane = plane | where_between(own, low, high, splat(ring, 1 << segment), none)
        store(ring, planes, (n_labels + index) * lanes, plane)
    for label in range(n_labels):
        plane = none
        for index in range(pattern.first_range[label], pattern.first_range[label + 1]):
            plane = plane | load(ring, planes, (n_labels + pattern.members[index]) * lanes)
        store(ring, planes, label * lanes, plane)


@borrowing
def _matched(ring: Ring, pattern: Pattern, levels: int, planes: Array, reach: Array) -> Lanes:
    """Where a final state is reached. States are left out once all before them have died out."""
    lanes = width(ring)
    none = splat(ring, 0)
    state = 1
    frontier = pattern.furthest[0]
    while state < frontier:
        first = pattern.first_arc[unsigned(state)]
        row = state * levels * lanes
        own = none
        for arc in range(unsigned(first), unsigned(pattern.first_arc[unsigned(state + 1)])):
            plane = load(ring, planes, pattern.labels[arc] * lanes)
            origin = pattern.sources[arc] * levels * lanes
            cheaper = none
            own = none
            for level in range(0, levels * lanes, lanes):
                before = load(ring, reach, origin + level)
                own = own | cheaper
                own = own | _moved(before & plane | own)
                if arc > first:
                    own = own | load(ring, reach, row + level)
                store(ring, reach, row + level, own)
                cheaper = before
        if differ(own, none):
            frontier = pattern.furthest[unsigned(state)]
        state += 1
    matched = none
    for state in pattern.finals:
        if state < frontier:
            matched = matched | load(ring, reach, ((state + 1) * levels - 1) * lanes)
    return matched


@helper
def _note(ends: Array, first: int, step: int, span: int, found: list[int]) -> None:
    """Add the stretches in which the matches of a vector lie."""
    for segment in range(_SEGMENTS):
        for lane in range(len(ends)):
            if ends[lane] >> segment & 1:
                end = first + segment * step + lane
                if found and found[-2] <= end - span <= found[-1]:
                    found[-1] = max(found[-1], end + 1)
                else:
                    found.append(end - span)
                    found.append(end + 1)


@kernel
def match_spans(ring: Ring, pattern: Pattern, levels: int, codes: Array) -> Array:
    """Rows of a begin and an end, which cover every match. The ring has lanes of uint8."""
    lanes = width(ring)
    step = lanes - 1 - pattern.span
    size = (_SEGMENTS - 1) * step + lanes
    planes = allocate(ring, len(pattern.first_range) + len(pattern.ranges), codes)
    reach = allocate(ring, len(pattern.first_arc) * levels, codes)
    ends = np.empty(lanes, np.uint8)
    padded = np.zeros(size, np.uint8)
    found = [0][:0]
    for level in range(levels):
        store(ring, reach, level * lanes, ~splat(ring, 0))
    for begin in range(0, len(codes), _SEGMENTS * step):
        if begin + size <= len(codes):
            _fill_planes(ring, pattern, codes, begin, step, planes)
        else:
            for index in range(len(codes) - begin):
                padded[index] = codes[begin + index]
            _fill_planes(ring, pattern, padded, 0, step, planes)
        matched = _matched(ring, pattern, levels, planes, reach)
        if differ(matched, splat(ring, 0)):
            store(ring, ends, 0, matched)
            _note(ends, begin, step, pattern.span, found)
    return np.array(found).reshape(-1, 2)
