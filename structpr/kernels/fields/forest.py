"""All cheapest paths of one string through a graph with calls, by Earley's algorithm.

An *item* is a node that is reached at a position, within a call that began at some earlier one.
Its cost and its tie are counted from the start of the string, by the best way into that call, so
the items of a position are settled in Dijkstra's order and those beyond the slack are dropped. Its
*edges* are all the ways to it at its cost. The time is cubic at worst, and linear for a graph
without calls or a deterministic grammar without edits.
"""

import heapq
from typing import Any, NamedTuple

import numpy as np

from structpr.kernels.fields.graph import CALL, MATCH, STOP, TEST, Graph, Strings, budget_for, reads
from structpr.kernels.jit import Array, borrowing, helper, signed
from structpr.kernels.lists.lookup import nearest
from structpr.kernels.lists.tables import Lists, Scratch, note_borders

NO_ITEM = -1
OVERFLOW = -2

_KEY = [("cost", np.int64), ("tie", np.int64)]


def _record(integers: str, others: list[tuple[str, Any]]) -> np.dtype[Any]:
    return np.dtype([*others, *((name, np.int32) for name in integers.split())], align=True)


# `edge` is the head of its list. `chosen` is at first the edge that gave it its cost and its tie.
# A call may end in several modes, and `ended` then leads from one of those items to the next.
_ITEM = _record("node call position edge chosen depth stage ended", _KEY)
# `right` is the last item of a call. An item that waits for a call has an edge without `item`.
# The cost, the tie and the answer are those of a TEST.
_EDGE = _record("item left right move next answer", _KEY)
_CALL = _record("callee origin waiting ended", _KEY)

SETTLED = 1  # the `stage` of an item whose moves have been tried
_ITEMS, _EDGES, _CALLS, _WORK = range(4)


class Forest(NamedTuple):
    items: Array
    edges: Array
    calls: Array
    slots: Array  # a hash table of the items at the current position
    latest: Array  # the last call of each node
    used: Array
    most_work: int


def new_forest(graph: Graph, size: int, most_work: int) -> Forest:
    """With room for `size` items, which is a power of two."""
    return Forest(
        np.empty(size, _ITEM),
        np.empty(3 * size, _EDGE),
        np.empty(size, _CALL),
        np.zeros(2 * size, np.int32),
        np.zeros(len(graph.first_move), np.int32),
        np.zeros(4, np.int64),
        most_work,
    )


@borrowing
def key_by(graph: Graph, forest: Forest, index: int) -> tuple[int, int]:
    """The cost and the tie that an edge leads to."""
    edge = forest.edges[index]
    cost = forest.items[edge.left].cost + graph.moves[edge.move].cost + edge.cost
    tie = forest.items[edge.left].tie + graph.moves[edge.move].tie + edge.tie
    if edge.right >= 0:
        last = forest.items[edge.right]
        cost += last.cost - forest.calls[last.call].cost
        tie += last.tie - forest.calls[last.call].tie
    return cost, tie


@borrowing
def _draft(forest: Forest, left: int, right: int, move: int) -> int:
    """An edge past those in use."""
    index = signed(forest.used[_EDGES])
    edge = forest.edges[index]
    edge.left = left
    edge.right = right
    edge.move = move
    edge.cost = 0
    edge.tie = 0
    return index


@borrowing
def _kept(forest: Forest, index: int, item: int, after: int) -> int:
    forest.used[_EDGES] += 1
    forest.edges[index].item = item
    forest.edges[index].next = after
    return index


@borrowing
def _item_at(forest: Forest, first: int, node: int, call: int, position: int) -> int:
    """A new item has no cost yet. `first` is the first item of the position.

    A slot that an earlier position or string has left behind counts as empty.
    """
    mask = len(forest.slots) - 1
    slot = (node + (call << 32)) * 0x2545F4914F6CDD1D >> 32 & mask
    while first <= forest.slots[slot] < forest.used[_ITEMS]:
        index = signed(forest.slots[slot])
        if forest.items[index].depth != slot:
            break
        if forest.items[index].node == node and forest.items[index].call == call:
            return index
        slot = slot + 1 & mask
    index = signed(forest.used[_ITEMS])
    forest.used[_ITEMS] += 1
    forest.slots[slot] = index
    item = forest.items[index]
    item.node = node
    item.call = call
    item.position = position
    item.cost = 1 << 62
    item.edge = -1
    item.chosen = -1
    item.depth = slot  # until a path is chosen
    item.stage = 0
    return index


@borrowing
def _begin(forest: Forest, first: int, callee: int, position: int, cost: int, tie: int) -> int:
    """A new call, and its first item."""
    index = signed(forest.used[_CALLS])
    forest.used[_CALLS] += 1
    forest.latest[callee] = index
    call = forest.calls[index]
    call.callee = callee
    call.origin = position
    call.waiting = -1
    call.ended = -1
    call.cost = cost
    call.tie = tie
    item = _item_at(forest, first, callee, index, position)
    forest.items[item].cost = cost
    forest.items[item].tie = tie
    return item


@borrowing
def _reach(graph: Graph, forest: Forest, first: int, position: int, slack: int, draft: int) -> int:
    """Keep an edge if it is among the cheapest. Give its item if that has become better."""
    left = forest.edges[draft].left
    right = forest.edges[draft].right
    move = graph.moves[forest.edges[draft].move]
    cost, tie = key_by(graph, forest, draft)
    if cost > slack or (right >= 0 and cost - forest.items[left].cost > move.limit):
        return NO_ITEM
    empty = right >= 0 and forest.items[left].position == position
    node = move.if_empty if empty else move.target
    if right >= 0 and graph.returns.shape[1]:
        mode = graph.moves[graph.first_move[forest.items[right].node]].row
        node = graph.returns[move.target, mode - 1] if mode else node
    found = _item_at(forest, first, signed(node), signed(forest.items[left].call), position)
    item = forest.items[found]
    if cost > item.cost:
        return NO_ITEM
    item.edge = _kept(forest, draft, found, item.edge if cost == item.cost else -1)
    if cost == item.cost and tie >= item.tie:
        return NO_ITEM
    item.cost = cost
    item.tie = tie
    item.chosen = item.edge
    return found


@borrowing
def _is_full(forest: Forest, more: int) -> bool:
    used = forest.used
    crowded = used[_ITEMS] + more > len(forest.items) or used[_EDGES] + more > len(forest.edges)
    return bool(crowded or used[_WORK] > forest.most_work)


def is_exhausted(forest: Forest) -> bool:
    """Whether the last string has overflowed by its work, so that more room would not help."""
    return bool(forest.used[_WORK] > forest.most_work)


@helper
def parse(
    graph: Graph, forest: Forest, lists: tuple[Lists, Scratch] | None, strings: Strings, string: int
) -> int:
    """The item in which the paths of a string end; or else `NO_ITEM` or `OVERFLOW`."""
    items = forest.items
    calls = forest.calls
    for index in range(len(forest.used)):
        forest.used[index] = 0
    slack = max(0, strings.slacks[string])
    agenda = [(0, 0, _begin(forest, 0, graph.start, 0, 0, 0))]
    ways = [(0, 0, 0)][:0]
    first = 0
    position = 0
    while True:
        while agenda or ways:
            if _is_full(forest, 1):
                return OVERFLOW
            if ways:
                forest.used[_WORK] += 1
                draft = _draft(forest, *ways.pop())
                edge = forest.edges[draft]
                if lists is not None and graph.moves[edge.move].kind == TEST:
                    test = graph.tests[graph.moves[edge.move].row]
                    spare = slack - items[edge.left].cost
                    budget = budget_for(graph, test, spare, strings.lengths[string] - position)
                    if budget < test.floor:
                        continue
                    begin = strings.starts[string] + position - test.length
                    middle = note_borders(
                        lists[0], lists[0].long, lists[1], test, strings.codes, begin
                    )
                    edge.cost, edge.tie, edge.answer = nearest(
                        lists[0], lists[0].uses[test.use], lists[1], strings.codes, *middle, budget
                    )
                    if edge.answer < 0:
                        continue
                better = _reach(graph, forest, first, position, slack, draft)
                if better >= 0:
                    heapq.heappush(agenda, (items[better].cost, items[better].tie, better))
                continue
            cost, tie, left = heapq.heappop(agenda)
            if items[left].stage == SETTLED:
                continue
            items[left].stage = SETTLED
            node = items[left].node
            for index in range(graph.first_move[node], graph.first_move[node + 1]):
                move = graph.moves[index]
                if move.kind == STOP:
                    call = calls[items[left].call]
                    items[left].ended = call.ended
                    call.ended = left
                    waiting = call.waiting
                    while waiting >= 0:
                        edge = forest.edges[waiting]
                        ways.append((signed(edge.left), left, signed(edge.move)))
                        waiting = edge.next
                elif move.kind == CALL:
                    latest = forest.latest[move.callee]
                    known = latest < forest.used[_CALLS] and calls[latest].callee == move.callee
                    if not known or calls[latest].origin != position:
                        begun = _begin(forest, first, signed(move.callee), position, cost, tie)
                        heapq.heappush(agenda, (cost, tie, begun))
                    call = calls[forest.latest[move.callee]]
                    draft = _draft(forest, left, NO_ITEM, index)
                    call.waiting = _kept(forest, draft, NO_ITEM, signed(call.waiting))
                    ended = signed(call.ended)
                    while ended >= 0:
                        ways.append((left, ended, index))
                        ended = signed(items[ended].ended)
                elif move.kind < MATCH:
                    ways.append((left, NO_ITEM, index))
        if position == strings.lengths[string]:
            return signed(calls[0].ended) if calls[0].ended >= first else NO_ITEM
        for left in range(first, forest.used[_ITEMS]):
            node = items[left].node
            for index in range(graph.first_move[node], graph.first_move[node + 1]):
                move = graph.moves[index]
                at = position + move.shift
                if move.kind >= MATCH and 0 <= at < strings.lengths[string]:
                    column = strings.lookup[strings.codes[strings.starts[string] + at]]
                    if reads(graph, move, column):
                        ways.append((left, NO_ITEM, index))
        first = signed(forest.used[_ITEMS])
        position += 1
