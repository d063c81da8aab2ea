"""The occurrences of fields that steps mark, and the texts of those that steps change."""

from typing import NamedTuple

import numpy as np

from structpr.kernels.fields.graph import (
    CLOSE,
    FIRST,
    LOW,
    MATCH,
    MISSING,
    MORE,
    OBSERVED,
    OPEN,
    TEST,
    UNSURE,
    Graph,
)
from structpr.kernels.jit import Array, borrowing, kernel, signed, unsigned
from structpr.kernels.lists.tables import CHANGED, FLAG_BITS, RESPELT
from structpr.kernels.lists.tables import UNSURE as UNSURE_ENTRY
from structpr.kernels.text import copy_items

AS_OBSERVED = 0
AMBIGUOUS = -1


class Steps(NamedTuple):
    """String i, which is in the row `rows[i]`, has the steps `steps[begins[i]:ends[i]]`."""

    steps: Array
    begins: Array
    ends: Array
    rows: Array
    answers: Array  # as in `graph.Paths`


class Occurrences(NamedTuple):
    """Those of field f are `first[f]:first[f + 1]`, by their rows and then as they begin."""

    first: Array
    rows: Array
    starts: Array
    ends: Array
    costs: Array
    patches: Array  # `AS_OBSERVED`, `AMBIGUOUS`, or the number of its text, from 1 on


@kernel
def occurrences(
    moves: Array, costs: Array, unit: float, paths: Steps, n_fields: int
) -> tuple[Occurrences, Array]:
    """Also, for each patch in turn: its occurrence, and the range of the steps within it.

    `costs` are those of the moves, and `unit` is that in which tests count theirs.
    """
    steps = paths.steps
    first = np.zeros(n_fields + 1, np.int64)
    deepest = 0
    for string in range(len(paths.rows)):
        deepest = max(deepest, paths.ends[string] - paths.begins[string])
        for at in range(unsigned(paths.begins[string]), unsigned(paths.ends[string])):
            move = moves[unsigned(steps[at] & LOW)]
            if move.kind == OPEN:
                first[unsigned(move.field + 1)] += 1
    for field in range(n_fields):
        first[field + 1] += first[field]
    size = first[n_fields]
    rows = np.empty(size, np.int32)
    starts = np.empty(size, np.int32)
    ends = np.empty(size, np.int32)
    spent = np.zeros(size, np.float64)
    patches = np.zeros(size, np.int32)
    changed = np.empty((size, 3), np.int64)
    following = first.copy()
    opened = np.empty((deepest, 2), np.int64)  # an occurrence, and its first step
    n_changed = 0
    for string in range(len(paths.rows)):
        depth = 0
        last_change = -1
        for at in range(paths.begins[string], paths.ends[string]):
            step = steps[unsigned(at)]
            move = moves[unsigned(step & LOW)]
            if move.kind == OPEN:
                index = unsigned(following[unsigned(move.field)])
                following[unsigned(move.field)] += 1
                rows[index] = paths.rows[string]
                starts[index] = (step >> 32) + move.shift
                opened[unsigned(depth), 0] = index
                opened[unsigned(depth), 1] = at
                depth += 1
            elif move.kind != CLOSE:
                if move.kind != TEST or paths.answers[at, 0] & (CHANGED | RESPELT | UNSURE_ENTRY):
                    last_change = at
            else:
                depth -= 1
                index = unsigned(opened[unsigned(depth), 0])
                begin = opened[unsigned(depth), 1]
                ends[index] = (step >> 32) + move.shift
                if last_change < begin:
                    continue
                unsure = moves[steps[at - 1] & LOW].kind == UNSURE
                if moves[steps[begin] & LOW].piece == MORE:  # That edit counts here too.
                    earlier = begin
                    while moves[steps[earlier] & LOW].piece != FIRST:
                        earlier -= 1
                    spent[index] += costs[steps[earlier] & LOW]
                for inner in range(begin, at):
                    spent[index] += costs[steps[inner] & LOW]
                    unsure = unsure or moves[steps[inner] & LOW].unsure
                    if moves[steps[inner] & LOW].kind == TEST:
                        spent[index] += paths.answers[inner, 1] * unit
                        unsure = unsure or paths.answers[inner, 0] & UNSURE_ENTRY != 0
                patches[index] = AMBIGUOUS if unsure else n_changed + 1
                if not unsure:
                    changed[n_changed, 0] = signed(index)
                    changed[n_changed, 1] = begin
                    changed[n_changed, 2] = at + 1
                    n_changed += 1
    return Occurrences(first, rows, starts, ends, spent, patches), changed[:n_changed]


class Spelt(NamedTuple):
    """Item i is the UTF-8 in `text[places[i]:places[i + 1]]`; without places, it is the byte i."""

    text: Array
    places: Array


@borrowing
def _copy(source: Spelt, first: int, end: int, target: Array, at: int) -> int:
    """Copy some items, and give the place after them."""
    if len(source.places):
        first, end = source.places[first], source.places[end]
    copy_items(source.text, first, target, at, end - first)
    return at + end - first


@kernel
def patched(
    graph: Graph,
    paths: Steps,
    changed: Array,
    bases: Array,
    sources: tuple[Spelt, Spelt, Spelt],
    patches: Array,
) -> Array:
    """Write the UTF-8 of each changed occurrence into `patches`, and give the offsets there.

    The sources are the symbols of the batch, the ideal symbols, and the entries of the lists.
    `bases` says where the string of each change begins among the symbols.
    """
    text, ideals, entries = sources
    steps = paths.steps
    offsets = np.zeros(len(changed) + 1, np.int64)
    size = 0
    for index in range(len(changed)):
        done = bases[index] + (steps[changed[index, 1]] >> 32)
        for at in range(changed[index, 1], changed[index, 2]):
            move = graph.moves[steps[at] & LOW]
            position = bases[index] + (steps[at] >> 32)
            if move.kind == TEST:
                size = _copy(text, done, position - graph.tests[move.row].length, patches, size)
                entry = paths.answers[at, 0] >> FLAG_BITS
                size = _copy(entries, entry, entry + 1, patches, size)
            else:
                size = _copy(text, done, position, patches, size)
            done = position + signed(move.kind >= MATCH)
            if move.kind >= MISSING and move.ideal >= 0:
                size = _copy(ideals, signed(move.ideal), move.ideal + 1, patches, size)
            elif move.ideal == OBSERVED:
                source = position + move.shift
                size = _copy(text, source, source + 1, patches, size)
        offsets[index + 1] = size
    return offsets
