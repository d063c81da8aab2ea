"""The sparse parser: Earley's algorithm with Leo's rule, generic over a semiring.

Rules have one or two symbols, none of which derives ε. A *goal* is a symbol predicted at a
position. It keeps the *waiters* that want it: each a rule, the goal that the rule serves, and the
weight so far. A *completion* is a goal's weight up to the current position. Completions are taken
latest start first, and then in the order of unit rules, so each is final when it is passed on, and
nothing needs hashing. Only rules that can begin with the next symbol are predicted.

Leo's rule: a goal whose one waiter it finishes passes its completions straight to the top of that
chain. So time is linear on LR grammars, quadratic on unambiguous ones and cubic at worst.

In min-plus, `bounds` prunes whatever has cost too much by each position.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from structpr.kernels.jit import Array, borrowing, kernel, signed, unsigned
from structpr.kernels.lanes import Ring
from structpr.kernels.semirings import one, plus, times, zero

# What `reached` holds for a string that was given up: for want of room, or of steps.
FULL = -1
SLOW = -2

_TABLES = {
    # Rules are sorted by `left`. `ahead` is the part of the weight that is due before `left`.
    "rules": (("head", "left", "right"), ("weight", "ahead")),
    # `uses:end` are the rules that begin with the symbol. The rest is working space.
    "symbols": (("uses", "end", "rank", "seen", "viable", "goal"), ()),
    "matches": (("leaf",), ("weight",)),
    # `reach` is the least cost of getting to a goal. A chain's `top` gets its weight times `lift`.
    "goals": (("symbol", "position", "waiter", "done", "queued", "top"), ("reach", "lift")),
    # `right` is the symbol still to come, or -1; `left` is the completion of the first one.
    "waiters": (("rule", "goal", "parent", "right", "left", "next"), ("weight", "reach")),
    "completions": (("goal", "end", "waiter", "child"), ("weight",)),
}


@cache
def table_dtype(table: str, weight: np.dtype[Any]) -> np.dtype[Any]:
    numbers, weights = _TABLES[table]
    return np.dtype([(x, np.int32) for x in numbers] + [(x, weight) for x in weights], align=True)


class Tables(NamedTuple):
    rules: Array
    symbols: Array
    # Atom a is read by `matches[first_match[t, a]:first_match[t, a + 1]]`. Those of the track t
    # weigh a symbol's own atom, and with three tracks, also the next one's and the last one's.
    first_match: Array
    matches: Array
    start: int
    n_leaves: int


class Room(NamedTuple):
    """The chart of the last string. Record 0 of each table stands for none."""

    goals: Array
    waiters: Array
    completions: Array
    keys: Array  # a heap, or a stack, of goals or waiters
    entries: Array
    used: Array  # the numbers of goals, waiters and completions


@borrowing
def _push(room: Room, size: int, key: float, entry: int) -> int:
    keys = room.keys
    entries = room.entries
    at = unsigned(size + 1)
    while at > 1 and keys[at >> unsigned(1)] < key:
        keys[at] = keys[at >> unsigned(1)]
        entries[at] = entries[at >> unsigned(1)]
        at >>= unsigned(1)
    keys[at] = key
    entries[at] = entry
    return size + 1


@borrowing
def _pop(room: Room, size: int) -> int:
    """The entry of the greatest key. The heap is then one smaller."""
    keys = room.keys
    entries = room.entries
    top = entries[1]
    at = 1
    while 2 * at < size:
        child = 2 * at + (2 * at + 1 < size and keys[2 * at + 1] > keys[2 * at])
        if keys[child] <= keys[size]:
            break
        keys[at] = keys[child]
        entries[at] = entries[child]
        at = child
    keys[at] = keys[size]
    entries[at] = entries[size]
    return signed(top)


@borrowing
def _offer(
    ring: Ring,
    symbols: Array,
    room: Room,
    size: int,
    index: int,
    end: int,
    weight: Any,
    by: tuple[int, int],
) -> int:
    """Add a derivation, `by` a waiter and its child, to a completion; give the heap's size."""
    goal = room.goals[unsigned(index)]
    done = room.completions[unsigned(goal.done)]
    if done.end != end:
        goal.done = room.used[2]
        room.used[2] += 1
        done = room.completions[unsigned(goal.done)]
        done.goal = index
        done.end = end
    else:
        weight = plus(ring, done.weight, weight)
        if weight == done.weight:
            return size
    done.weight = weight
    done.waiter = by[0]
    done.child = by[1]
    if goal.queued:
        return size
    goal.queued = 1
    return _push(room, size, goal.position * 2.0**26 - symbols[unsigned(goal.symbol)].rank, index)


@borrowing
def _goal(ring: Ring, symbols: Array, room: Room, symbol: int, position: int, first: int) -> int:
    """The goal of a symbol at the current position, whose goals are numbered from `first`."""
    known = symbols[unsigned(symbol)]
    if not (
        first <= known.goal < room.used[0] and room.goals[unsigned(known.goal)].symbol == symbol
    ):
        known.goal = room.used[0]
        room.used[0] += 1
        goal = room.goals[unsigned(known.goal)]
        goal.symbol = symbol
        goal.position = position
        goal.reach = zero(ring)
        goal.waiter = goal.done = goal.queued = goal.top = 0
    return signed(known.goal)


@borrowing
def _wait(room: Room, goal: int, rule: int, parent: int, right: int, left: int, weight: Any) -> int:
    index = signed(room.used[1])
    room.used[1] += 1
    waiter = room.waiters[unsigned(index)]
    wanted = room.goals[unsigned(goal)]
    waiter.rule = rule
    waiter.goal = goal
    waiter.parent = parent
    waiter.right = right
    waiter.left = left
    waiter.weight = weight
    waiter.next = wanted.waiter
    wanted.waiter = index
    return index


@borrowing
def _matches(tables: Tables, text: tuple[Array, Array], position: int, track: int) -> range:
    """The text is its codes and their atoms."""
    codes, lookup = text
    at = position + (track + 1) % 3 - 1
    if not 0 <= at < len(codes):
        return range(0)
    atom = signed(lookup[codes[unsigned(at)]])
    return range(tables.first_match[track, atom], tables.first_match[track, atom + 1])


@borrowing
def _mark_viable(
    tables: Tables,
    symbols: Array,
    links: Array,
    stack: Array,
    text: tuple[Array, Array],
    position: int,
    stamp: int,
) -> int:
    """Stamp the symbols that can begin at a position, and link each one's rules that can."""
    depth = steps = 0
    for track in range(len(tables.first_match)):
        for index in _matches(tables, text, position, track):
            leaf = tables.matches[index].leaf
            symbols[leaf].seen = stamp
            symbols[leaf].viable = -1
            stack[depth] = leaf
            depth += 1
    while depth:
        depth -= 1
        used = symbols[unsigned(stack[depth])]
        steps += used.end - used.uses
        for rule in range(unsigned(used.uses), unsigned(used.end)):
            head = symbols[unsigned(tables.rules[rule].head)]
            if head.seen != stamp:
                head.seen = stamp
                head.viable = -1
                stack[depth] = tables.rules[rule].head
                depth += 1
            links[rule] = head.viable
            head.viable = rule
    return steps


@borrowing
def _settle_reach(
    ring: Ring, tables: Tables, room: Room, first_waiter: int, first_predicted: int
) -> None:
    """Find the new goals' least costs, and sort their waiters so that pruning can stop early."""
    goals = room.goals
    waiters = room.waiters
    end = signed(room.used[1])
    changed = True
    while changed:
        changed = False
        for index in range(first_waiter, end):
            waiter = waiters[index]
            due = waiter.weight if index < first_predicted else tables.rules[waiter.rule].ahead
            waiter.reach = times(ring, goals[waiter.parent].reach, due)
            if waiter.reach < goals[waiter.goal].reach:
                goals[waiter.goal].reach = waiter.reach
                changed = True
    size = 0
    for index in range(first_waiter, end):
        goals[waiters[index].goal].waiter = 0
        size = _push(room, size, waiters[index].reach, index)
    for remaining in range(size, 0, -1):
        index = _pop(room, remaining)
        goal = goals[waiters[index].goal]
        waiters[index].next = goal.waiter
        goal.waiter = index


@borrowing
def _parse(
    ring: Ring,
    tables: Tables,
    symbols: Array,
    links: Array,
    stack: Array,
    codes: Array,
    lookup: Array,
    bounds: Array,
    steps: int,
    leo: bool,
    room: Room,
) -> int:
    """Fill the chart; return how many symbols can begin a string of the language, FULL or SLOW."""
    goals = room.goals
    waiters = room.waiters
    completions = room.completions
    used = room.used
    used[0] = used[1] = used[2] = 1
    completions[0].end = -1
    bounded = len(bounds) > 0
    size = 0
    margin = len(tables.rules) + len(symbols)
    for position in range(len(codes) + 1):
        first_goal = signed(used[0])
        first_waiter = signed(used[1])
        stamp = signed(stack[-1]) + 1
        stack[-1] = stamp
        if position < len(codes):
            steps -= _mark_viable(tables, symbols, links, stack, (codes, lookup), position, stamp)
        if position == 0:
            goals[_goal(ring, symbols, room, tables.start, 0, 1)].reach = one(ring)
        while size:
            goal = goals[unsigned(_pop(room, size))]
            size -= 1
            goal.queued, value, index = 0, completions[unsigned(goal.done)].weight, goal.waiter
            while index:
                waiter = waiters[unsigned(index)]
                if bounded and not times(ring, waiter.reach, value) < bounds[position]:
                    break
                steps -= 1
                if steps < 0 or max(used[0], used[1], used[2]) + margin >= len(goals):
                    return SLOW if steps < 0 else FULL
                if waiter.right < 0:
                    parent = goal.top if goal.top else waiter.parent
                    weight = times(ring, goal.lift if goal.top else waiter.weight, value)
                    if not bounded or times(ring, goals[parent].reach, weight) < bounds[position]:
                        size = _offer(
                            ring,
                            symbols,
                            room,
                            size,
                            parent,
                            position,
                            weight,
                            (signed(index), signed(goal.done)),
                        )
                elif symbols[unsigned(waiter.right)].seen == stamp:
                    wanted = _goal(ring, symbols, room, waiter.right, position, first_goal)
                    _wait(
                        room,
                        wanted,
                        waiter.rule,
                        waiter.parent,
                        -1,
                        goal.done,
                        times(ring, waiter.weight, value),
                    )
                index = waiter.next
        if position == len(codes):
            break
        if max(used[0], used[1], used[2]) + margin >= len(goals):
            return FULL
        parent = first_goal
        first_predicted = signed(used[1])
        while parent < used[0]:
            known = symbols[unsigned(goals[unsigned(parent)].symbol)]
            index = known.viable if known.seen == stamp else -1
            while index >= 0:
                rule = tables.rules[unsigned(index)]
                wanted = _goal(ring, symbols, room, rule.left, position, first_goal)
                _wait(room, wanted, index, parent, rule.right, 0, rule.weight)
                index = links[unsigned(index)]
            parent += 1
        if bounded:
            _settle_reach(ring, tables, room, first_waiter, first_predicted)
        for index in range(unsigned(first_goal), unsigned(used[0] if leo else 0)):
            goal = goals[index]
            waiter = waiters[unsigned(goal.waiter)]
            if goal.waiter and not waiter.next and waiter.right < 0:
                above = goals[unsigned(waiter.parent)]
                goal.top = above.top if above.top else waiter.parent
                goal.lift = times(ring, waiter.weight, above.lift) if above.top else waiter.weight
        for track in range(len(tables.first_match)):
            for index in _matches(tables, (codes, lookup), position, track):
                leaf, weight = tables.matches[index].leaf, tables.matches[index].weight
                wanted = signed(symbols[unsigned(leaf)].goal)
                if not first_goal <= wanted < used[0] or goals[unsigned(wanted)].symbol != leaf:
                    continue
                if not bounded or times(ring, goals[wanted].reach, weight) < bounds[position + 1]:
                    size = _offer(ring, symbols, room, size, wanted, position + 1, weight, (0, 0))
        if not size:
            return position
    return len(codes)


@kernel
def parse(
    ring: Ring,
    tables: Tables,
    codes: Array,
    lookup: Array,
    starts: Array,
    lengths: Array,
    bounds: Array,
    steps: Array,
    leo: bool,
    room: Room,
    weights: Array,
    reached: Array,
) -> None:
    """The weight of each string that is not empty, and how far it could be read.

    String i is `lookup[codes[starts[i]:starts[i] + lengths[i]]]`, and may take `steps[i]` steps.
    """
    symbols = tables.symbols.copy()
    links = np.empty(len(tables.rules), np.int32)
    stack = np.zeros(len(symbols) + 1, np.int32)  # its last element is the stamp
    for string in range(len(starts)):
        own = codes[starts[string] : starts[string] + lengths[string]]
        reached[string] = _parse(
            ring, tables, symbols, links, stack, own, lookup, bounds, steps[string], leo, room
        )
        done = room.completions[room.goals[1].done]
        weights[string] = done.weight if reached[string] == done.end == len(own) else zero(ring)


@kernel
def best_steps(room: Room) -> Array:
    """The last string's best derivation, parents first: rules, and ~symbol for each leaf read."""
    goals = room.goals
    waiters = room.waiters
    completions = room.completions
    steps, stack = [0][:0], [signed(goals[1].done)]  # on the stack are completions, and ~rules
    while stack:
        top = stack.pop()
        done = completions[max(0, top)]
        if top < 0 or not done.waiter:
            steps.append(~top if top < 0 else ~signed(goals[done.goal].symbol))
            continue
        stack.append(signed(done.child))
        index = done.waiter
        while index:  # up the chain that Leo's rule skipped
            waiter = waiters[index]
            if waiter.left:
                stack.append(signed(waiter.left))
            stack.append(~signed(waiter.rule))
            index = 0 if waiter.parent == done.goal else goals[waiter.parent].waiter
    return np.array(steps)
