"""Best paths by the transducer: one step a symbol where its transitions are known.

The walk notes, as its *trail*, the transitions that change any link. The path is read back from it.
"""

import numpy as np

from structpr.kernels.fields.graph import (
    DONE,
    DOUBTFUL,
    FOUND,
    LOW,
    NO_PATH,
    OUT_OF_ROOM,
    OUT_OF_STEPS,
    TEST,
    Graph,
    Paths,
    Strings,
    budget_for,
)
from structpr.kernels.fields.transducer import (
    REJECTED,
    TIED,
    Memo,
    after_test,
    has_room,
    pending_test,
    start_state,
    transition,
)
from structpr.kernels.jit import Array, borrowing, kernel, signed, unsigned
from structpr.kernels.lists.lookup import anticipate, nearest
from structpr.kernels.lists.tables import UNSURE_BY_GAPS, Lists, Scratch
from structpr.kernels.text import copy_items

# A step waits for the load of the one before it, so several streams of strings take turns. The end
# of a string leads back to the start, which spares a branch for each.
_STREAMS = 4
_STRIDE = 4096
_TRAIL = _STRIDE + 2
_NO_LINK = -1

_Walk = tuple[int, int]  # a state, and the end of its trail


@borrowing
def _note(table: Array, trail: Array, walk: _Walk, at: int, column: int) -> _Walk:
    entry = table[unsigned(walk[0] + column)]
    trail[unsigned(walk[1])] = entry & ~LOW | at
    return entry & LOW, walk[1] + signed(entry > LOW)


@borrowing
def _fill(strings: Strings, text: Array, begin: int, cuts: Array) -> None:
    """Copy the next strings of one slack into the streams, each with an end after it.

    `cuts` gets the first string of each stream, and the size of each.
    """
    string = begin
    for stream in range(_STREAMS):
        cuts[stream, 0] = string
        size = 0
        while string < len(strings.starts) and strings.slacks[string] == strings.slacks[begin]:
            length = strings.lengths[string]
            # A string that is longer than a stream has all of them to itself.
            if (size + length >= _STRIDE or cuts[0, 1] > _STRIDE) and string > begin:
                break
            at = stream * _STRIDE + size
            copy_items(strings.codes, strings.starts[string], text, at, length)
            text[unsigned(at + length)] = len(strings.lookup) - 1
            size += length + 1
            string += 1
        cuts[stream, 1] = size
    cuts[_STREAMS, 0] = string


@borrowing
def _tested(
    graph: Graph,
    memo: Memo,
    lists: tuple[Lists, Scratch],
    streams: tuple[Array, Array, Array],
    walk: _Walk,
    places: tuple[int, int, int, int],
) -> _Walk:
    """Make the tests that a state waits for. The state is 0 if there is no room.

    `places` are those of the next symbol in the stream, in the text and in its string, and the
    number of symbols left.
    """
    text, trail, answers = streams
    at, place, within, left = places
    while True:
        state = walk[0] // graph.n_columns
        number, slack = pending_test(graph, memo, state)
        if number < 0:
            return walk
        test = graph.tests[number]
        budget = budget_for(graph, test, slack, left)
        cost, tie, answer = 0, 0, -1
        if budget >= test.floor:
            use = lists[0].uses[test.use]
            stretch = text, place - test.length, test.length
            cost, tie, answer = nearest(lists[0], use, lists[1], *stretch, budget)
        if answer >= 0 and not cost:
            lists[1].places_found[test.use] = within - test.length
        is_usual = answer < 0 or not (cost or tie)
        slot = walk[0] + graph.n_columns - (3 if answer < 0 else 2)
        entry = memo.table[slot] if is_usual else 0
        if not entry:
            if not has_room(graph, memo):
                return 0, 0
            entry = after_test(graph, memo, state, cost, tie, answer >= 0)
            if is_usual:
                memo.table[slot] = entry
        trail[walk[1]] = entry & ~LOW | at
        answers[walk[1], 0] = answer
        answers[walk[1], 1] = cost
        walk = entry & LOW, walk[1] + signed(entry > LOW)


@borrowing
def _read_back(
    graph: Graph,
    memo: Memo,
    lists: tuple[Lists, Scratch] | None,
    streams: tuple[Array, Array, Array],
    last: int,
    origin: int,
    paths: Paths,
    string: int,
) -> int:
    """Write a string's steps before those in use. Give the end of the trail before its own.

    `last` is the end of its trail, and `origin` its first place in its stream. The answer is -1 if
    there is no room.
    """
    _, trail, answers = streams
    steps = paths.steps
    cost = 0
    top = len(steps) - paths.used[0]
    first = top
    accepted = trail[unsigned(last - 1)] >> 32 != REJECTED
    thread = 0
    tied = False
    while signed(np.int32(trail[unsigned(last - 1)])) >= origin:
        last -= 1
        event = trail[unsigned(last)]
        link = memo.links[unsigned((event >> 32) + thread)] if accepted else _NO_LINK
        while True:
            move = signed(np.int32(link))
            if move >= 0:
                if not first:
                    return -1
                first -= 1
                steps[unsigned(first)] = event - origin << 32 | move
                if lists is not None:
                    cost += graph.moves[move].cost
                    if graph.moves[move].kind == TEST:
                        paths.answers[first, 0] = answers[last, 0]
                        paths.answers[first, 1] = answers[last, 1]
                        cost += answers[last, 1]
                        tied |= graph.repeats and answers[last, 0] & UNSURE_BY_GAPS != 0
            tied |= move == TIED
            if link < 0:
                break
            link = memo.chain[unsigned(link >> 32)]
        thread = ~(link >> 32)
    doubtful = graph.free_edits
    for at in range(first, top if tied else first):
        doubtful = doubtful or graph.moves[steps[at] & LOW].doubtful
    if lists is not None:
        paths.costs[string] = cost
    paths.used[0] = len(steps) - first
    paths.begins[string] = first - len(steps)
    paths.ends[string] = top - len(steps)
    paths.verdicts[string] = NO_PATH if not accepted else DOUBTFUL if tied and doubtful else FOUND
    return last


def new_streams(graph: Graph, strings: Strings) -> tuple[Array, Array, Array]:
    """Room for the text, for the trails, and for the answers of their tests."""
    size = max(_STREAMS * _STRIDE, int(strings.lengths.max(initial=0)) + 1)
    n_events = (size + 2 * _STREAMS) * (1 + len(graph.tests))
    answers = np.empty((n_events if len(graph.tests) else 0, 2), np.int64)
    return np.empty(size, strings.codes.dtype), np.empty(n_events, np.int64), answers


@kernel
def walked_paths(
    graph: Graph,
    memo: Memo,
    strings: Strings,
    paths: Paths,
    lists: tuple[Lists, Scratch] | None,
    streams: tuple[Array, Array, Array],
    begin: int,
) -> tuple[int, int]:
    """Find the paths of the strings from `begin` on. Say at which it has stopped, and why."""
    text, trail, _ = streams
    table = memo.table
    lookup = strings.lookup
    cuts = np.zeros((_STREAMS + 1, 2), np.int64)
    while begin < len(strings.starts):
        if not has_room(graph, memo):
            return begin, OUT_OF_ROOM
        start = start_state(graph, memo, strings.slacks[begin])
        cuts[0, 1] = 0
        _fill(strings, text, begin, cuts)
        shared = min(cuts[0, 1], cuts[1, 1], cuts[2, 1], cuts[3, 1])
        if lists is not None:  # Tests would stop every stream at its first string.
            shared = 0
        a = start, 1
        b = start, 1 + _TRAIL
        c = start, 1 + 2 * _TRAIL
        d = start, 1 + 3 * _TRAIL
        for at in range(shared):
            a = _note(table, trail, a, at, lookup[text[unsigned(at)]])
            b = _note(table, trail, b, at, lookup[text[unsigned(at + _STRIDE)]])
            c = _note(table, trail, c, at, lookup[text[unsigned(at + 2 * _STRIDE)]])
            d = _note(table, trail, d, at, lookup[text[unsigned(at + 3 * _STRIDE)]])
        for stream in range(_STREAMS):
            if not cuts[stream, 1]:
                break
            walk = (a, b, c, d)[stream]
            trail[stream * _TRAIL] = -1  # which lies before every string
            done = shared
            if not walk[0]:
                walk = start, 1 + stream * _TRAIL
                done = 0
            current = cuts[stream, 0]
            ending = strings.lengths[current]
            if lists is not None:
                lengths = strings.lengths[current : cuts[stream + 1, 0]]
                anticipate(lists[0], lists[1], text, stream * _STRIDE, lengths)
            for at in range(done, cuts[stream, 1]):
                column = lookup[text[unsigned(stream * _STRIDE + at)]]
                entry = table[unsigned(walk[0] + column)]
                if 0 < entry <= LOW:  # Alone, a stream does better with a branch than with a store.
                    walk = entry, walk[1]
                    continue
                if lists is not None and not entry:
                    while ending < at:
                        current += 1
                        ending += strings.lengths[current] + 1
                    within = at - ending + strings.lengths[current]
                    places = at, stream * _STRIDE + at, within, ending - at
                    walk = _tested(graph, memo, lists, streams, walk, places)
                if not table[unsigned(walk[0] + column)]:
                    if not walk[0] or not has_room(graph, memo):
                        return cuts[stream, 0], OUT_OF_ROOM
                    state = walk[0] // graph.n_columns
                    table[walk[0] + column] = transition(graph, memo, state, column)
                walk = _note(table, trail, walk, at, column)
            last = walk[1]
            origin = cuts[stream, 1]
            for string in range(cuts[stream + 1, 0] - 1, cuts[stream, 0] - 1, -1):
                origin -= strings.lengths[string] + 1
                last = _read_back(graph, memo, lists, streams, last, origin, paths, string)
                if last < 0:
                    return cuts[stream, 0], OUT_OF_STEPS
        begin = cuts[_STREAMS, 0]
    return len(strings.starts), DONE
