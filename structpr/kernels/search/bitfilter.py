"""A filter for search: where an acyclic automaton may match with at most k edits.

The text becomes one bit plane per label, and the edit lattice is computed for 64 positions a word.
Bit p of `reach[q, d]` says that state q is reached just before symbol p with at most d edits:

    reach[q, d] = reach[q, d-1] | reach[q, d-1] << 1
                | Σ over arcs p → q:  (reach[p, d] & plane | reach[p, d-1]) << 1 | reach[p, d-1]

Words overlap by half, so that no bit has to cross from one to the next; a match may therefore span
32 symbols. Each state and level costs a few operations per thousand symbols.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from structpr.kernels.jit import Array, kernel, signed, unsigned
from structpr.kernels.lanes import Ring, allocate, differ, load, primitive, splat, store, width

SPAN = 32
_TILE = 8192


class Pattern(NamedTuple):
    """States are in topological order. State q's arcs are `first_arc[q]:first_arc[q + 1]`."""

    first_arc: Array
    sources: Array
    labels: Array
    finals: Array
    furthest: Array  # no arc leads this far from a state, or from one before it
    first_range: Array  # label l matches the codes of `ranges[first_range[l]:first_range[l + 1]]`
    ranges: Array  # the lowest code, and how many follow it
    fold: int  # bits that are set in each code first, which merges letter cases


@primitive
def _within(_: Any, codes: Any, low: Any, extent: Any) -> Any:
    """A bit for each of 64 byte lanes: whether it lies from `low` to `low + extent`."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        inside = builder.icmp_unsigned("<=", builder.sub(values[0], values[1]), values[2])
        return builder.bitcast(inside, ir.IntType(64))

    return types.uint64(codes, low, extent), generate


@kernel
def match_ends(ring: Ring, bytewise: Ring, pattern: Pattern, levels: int, codes: Array) -> Array:
    """Rows of a position and a word, whose bit p marks a match that ends p symbols further on.

    `ring` has lanes of uint64, and `bytewise` has 64 lanes of uint8.
    """
    first_arc, sources, labels, finals, furthest, first_range, ranges, fold = pattern
    lanes = width(ring)
    n_states = len(first_arc) - 1
    stride = _TILE // 64 + 8
    like = np.empty(0, np.uint64)
    # Each plane is there twice: as it is, and from its 32nd bit on.
    planes = allocate(ring, 2 * len(first_range) * stride // lanes + 1, like)
    reach = allocate(ring, n_states * levels, like)
    ends = allocate(ring, 1, like)
    padded = np.zeros(_TILE + 64, np.uint8)
    found = [0][:0]
    none = splat(ring, 0)
    one = splat(ring, 1)
    for level in range(levels):
        store(ring, reach, level * lanes, ~none)
    for begin in range(0, len(codes), _TILE):
        source = codes
        at = begin
        size = min(_TILE, len(codes) - begin)
        if begin + _TILE + 64 > len(codes):
            for index in range(min(_TILE + 64, len(codes) - begin)):
                padded[index] = codes[begin + index]
            source = padded
            at = 0
        words = min(_TILE // 64, (size // 64 + lanes) // lanes * lanes)
        for label in range(len(first_range) - 1):
            plane = planes[2 * label * stride :]
            for word in range(words + 1):
                plane[word] = 0
            for index in range(first_range[label], first_range[label + 1]):
                low = splat(bytewise, ranges[index, 0])
                extent = splat(bytewise, ranges[index, 1])
                for word in range(words + 1):
                    folded = load(bytewise, source, at + 64 * word) | splat(bytewise, fold)
                    plane[word] |= _within(folded, low, extent)
            for word in range(0, words, lanes):
                half = splat(ring, 32)
                later = load(ring, plane, word) >> half | load(ring, plane, word + 1) << half
                store(ring, plane, stride + word, later)
        for turn in range(2 * (words // lanes)):
            word = (turn >> 1) * lanes
            odd = turn & 1
            state = 1
            frontier = furthest[0]
            while state < frontier:
                first = first_arc[state]
                stop = first_arc[state + 1]
                row = state * levels * lanes
                for arc in range(unsigned(first), unsigned(stop)):
                    plane_bits = load(ring, planes, (2 * labels[arc] + odd) * stride + word)
                    origin = sources[arc] * levels * lanes
                    cheaper = none
                    own = none
                    for level in range(0, levels * lanes, lanes):
                        before = load(ring, reach, origin + level)
                        own = own | cheaper | (before & plane_bits | cheaper | own) << one
                        if arc > first:
                            own = own | load(ring, reach, row + level)
                        store(ring, reach, row + level, own)
                        cheaper = before
                if differ(load(ring, reach, row + (levels - 1) * lanes), none):
                    frontier = furthest[state]
                state += 1
            matched = none
            for state in finals:
                if state < frontier:
                    matched = matched | load(ring, reach, ((state + 1) * levels - 1) * lanes)
            if differ(matched, none):
                store(ring, ends, 0, matched)
                for lane in range(lanes):
                    if ends[lane] and (word + lane) * 64 + 32 * odd < size:
                        found.append(begin + (word + lane) * 64 + 32 * odd)
                        found.append(signed(ends[lane]))
    return np.array(found).reshape(-1, 2)
