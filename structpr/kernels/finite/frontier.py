"""Weighted automata run by their *frontier*: the few states that a beginning of the string reaches.

A step takes each state of the frontier along its empty paths, and then looks up the arcs of the
symbol in a hash table. Its time depends on the arcs taken, and not on the size of the automaton or
of the alphabet. Each probability carries an exponent of its own, so that none underflows.
"""

import math
from typing import NamedTuple

import numpy as np

from structpr.kernels.jit import Array, borrowing, kernel, unsigned

# A weight is `value * _SMALL**scale`. No arc and no empty path may weigh less than this.
LEAST_WEIGHT = _SMALL = 2.0**-400
_LARGE = 1 / _SMALL
_LOG_SMALL = math.log(_SMALL)
SPREAD = np.uint64(0x9E3779B97F4A7C15)
# A string may use the work of so many symbols in advance.
_CREDIT = 8

# `after` is the first move with another key.
MOVE = np.dtype([("key", "u8"), ("weight", "f8"), ("target", "u4"), ("after", "u4")])
PATH = np.dtype([("weight", "f8"), ("target", "u8")])
_MEMBER = np.dtype([("value", "f8"), ("scale", "i4"), ("state", "u4")])


class Tables(NamedTuple):
    """Several automata, with their states numbered on from one to the next."""

    starts: Array
    allowances: Array  # for each automaton, the paths and moves that a symbol may take on average
    final_weights: Array
    first_path: Array  # of each state; its empty paths include the one of no arcs
    paths: Array
    first_move: Array  # of each bucket
    moves: Array  # the key `state * n_atoms + atom` lies in the bucket `key * SPREAD >> shift`
    n_atoms: np.uint64
    shift: np.uint64


@borrowing
def _add(
    members: Array, size: int, places: Array, origin: Array, step: Array, is_fuzzy: bool
) -> int:
    """Take a member of one frontier along a path or a move into another; return its new size."""
    value = origin["value"]
    scale = origin["scale"]
    if is_fuzzy:
        value = min(value, step["weight"])
    else:
        value *= step["weight"]
        if value < _SMALL:
            value *= _LARGE
            scale += 1
    place = places[step["target"]]
    if place >= size or members[place]["state"] != step["target"]:
        places[step["target"]] = size
        member = members[unsigned(size)]
        member["value"] = value
        member["scale"] = scale
        member["state"] = step["target"]
        return size + 1
    member = members[place]
    if is_fuzzy:
        member["value"] = max(member["value"], value)
    elif scale == member["scale"]:
        member["value"] += value
    elif scale > member["scale"]:
        member["value"] += value * _SMALL if scale == member["scale"] + 1 else 0.0
    else:
        value += member["value"] * _SMALL if scale == member["scale"] - 1 else 0.0
        member["value"] = value
        member["scale"] = scale
    return size


@kernel
def follow(
    tables: Tables,
    is_fuzzy: bool,
    codes: Array,
    lookup: Array,
    begins: Array,
    lengths: Array,
    scores: Array,
) -> None:
    """Set `scores[automaton, string]` to a grade or a log probability; NaN past the allowance."""
    starts, allowances, final_weights, first_path, paths, first_move, moves, n_atoms, shift = tables
    n_states = len(final_weights)
    # A place counts only if the member there names the state, so places are never cleared.
    places = np.empty(n_states, np.uint32)
    reached = np.empty(n_states, _MEMBER)
    closed = np.empty(n_states, _MEMBER)
    ending = np.empty(1, PATH)[0]
    ending["target"] = 0
    for part in range(len(starts)):
        for string in range(len(begins)):
            reached[0]["value"] = 1.0
            reached[0]["scale"] = 0
            reached[0]["state"] = starts[part]
            size = 1
            left = _CREDIT * allowances[part]
            position = begins[string]
            end = position + lengths[string]
            while True:
                n_closed = 0
                for index in range(size):
                    member = reached[unsigned(index)]
                    state = member["state"]
                    for path in range(first_path[state], first_path[state + np.uint32(1)]):
                        n_closed = _add(closed, n_closed, places, member, paths[path], is_fuzzy)
                        left -= 1
                if position == end or not n_closed or left < 0:
                    break
                atom = lookup[codes[unsigned(position)]]
                position += 1
                left += allowances[part]
                size = 0
                for index in range(n_closed):
                    member = closed[unsigned(index)]
                    key = member["state"] * n_atoms + atom
                    bucket = key * SPREAD >> shift
                    move = first_move[bucket]
                    stop = first_move[bucket + np.uint64(1)]
                    while move < stop and moves[move]["key"] != key:
                        move = moves[move]["after"]
                    if move < stop:
                        for own in range(move, moves[move]["after"]):
                            size = _add(reached, size, places, member, moves[own], is_fuzzy)
                            left -= 1
            size = 0
            for index in range(n_closed):
                ending["weight"] = final_weights[closed[index]["state"]]
                if ending["weight"]:
                    size = _add(reached, size, places, closed[index], ending, is_fuzzy)
            score = reached[0]["value"] if size else 0.0
            if not is_fuzzy:
                score = np.log(score) + reached[0]["scale"] * _LOG_SMALL
            scores[part, string] = np.nan if n_closed and position < end else score
