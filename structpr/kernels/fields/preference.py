"""The preferred path of a forest: of the best ones, that which takes the earliest moves."""

from typing import Any

from structpr.kernels.fields.forest import SETTLED, Forest, key_by
from structpr.kernels.fields.graph import SKIP, TEST, Graph
from structpr.kernels.jit import borrowing, helper, signed
from structpr.kernels.lists.tables import FLAG_BITS

# An item is `_CIRCULAR` if its choice leans on one that is still open, which only a cycle of free
# moves allows. No other item then prefers a way through it, so that every path stays finite.
_OPEN, _CHOSEN, _CIRCULAR = range(SETTLED + 1, SETTLED + 4)


@helper
def edges_of(forest: Forest, last: int, stop: int) -> list[int]:
    """The chosen edges from the item `stop` up to an edge, backwards. A call precedes its own."""
    items = forest.items
    found = [0][:0]
    pending = [0][:0]  # an edge to open up, or ~edge for one whose callee is done
    while last >= 0:
        pending.append(last)
        while pending:
            index = pending.pop()
            if index >= 0 and forest.edges[index].right >= 0:
                pending.append(~index)
                index = signed(items[forest.edges[index].right].chosen)
                if index >= 0:
                    pending.append(index)
                continue
            index = max(index, ~index)
            found.append(index)
            before = signed(items[forest.edges[index].left].chosen)
            if pending and before >= 0:
                pending.append(before)
        left = forest.edges[last].left
        last = -1 if left == stop else signed(items[left].chosen)
    return found


@borrowing
def _taken(graph: Graph, edge: Any) -> tuple[int, int, int]:
    """The entry of a list that an edge takes, or -1; its gaps; and the length of its stretch."""
    move = graph.moves[edge.move]
    if move.kind == TEST:
        length = signed(graph.tests[move.row].length)
        return signed(edge.answer >> FLAG_BITS), signed(edge.tie >> 32), length
    return signed(move.entry), signed(move.row), 0


@helper
def _is_earlier(graph: Graph, forest: Forest, one: int, other: int) -> bool:
    """For two edges of one item. Only what follows the item at which they part is compared."""
    items = forest.items
    fork = forest.edges[one].left
    beside = forest.edges[other].left
    while fork != beside:
        if items[fork].depth < items[beside].depth:
            fork, beside = beside, fork
        fork = forest.edges[items[fork].chosen].left
    paths = edges_of(forest, one, signed(fork)), edges_of(forest, other, signed(fork))
    while paths[0] and paths[1]:
        for path in paths:  # The choice of an entry comes before that of its length.
            while len(path) > 1 and graph.moves[forest.edges[path[-1]].move].kind == SKIP:
                path.pop()
        own = forest.edges[paths[0].pop()]
        rival = forest.edges[paths[1].pop()]
        if own.move == rival.move:
            continue
        entry, gaps, reach = _taken(graph, own)
        other_entry, other_gaps, other_reach = _taken(graph, rival)
        if entry < 0 or other_entry < 0:
            return bool(own.move < rival.move)
        if not graph.moves[own.move].doubtful:  # The list has counts.
            return reach > other_reach
        return (entry, gaps, -reach) < (other_entry, other_gaps, -other_reach)
    return False


@borrowing
def _is_best(graph: Graph, forest: Forest, index: int) -> bool:
    return bool(key_by(graph, forest, index)[1] == forest.items[forest.edges[index].item].tie)


@borrowing
def _is_firm(forest: Forest, index: int) -> bool:
    edge = forest.edges[index]
    called = edge.right < 0 or forest.items[edge.right].stage == _CHOSEN
    return bool(called and forest.items[edge.left].stage == _CHOSEN)


@helper
def choose(graph: Graph, forest: Forest, final: int) -> None:
    """Set `chosen` in each item on a best path, after those that it depends on."""
    items = forest.items
    pending = [final]  # an item to open, or ~item for one whose inputs are done
    while pending:
        top = pending.pop()
        item = items[max(top, ~top)]
        if top >= 0 and item.stage != SETTLED:
            continue
        if item.chosen < 0:  # the first of its call
            item.stage = _CHOSEN
            item.depth = 0
            continue
        if top >= 0:
            item.stage = _OPEN
            pending.append(~top)
        index = signed(item.edge)
        while index >= 0:
            edge = forest.edges[index]
            if not _is_best(graph, forest, index):
                pass
            elif top >= 0:
                pending.append(signed(edge.left))
                if edge.right >= 0:
                    pending.append(signed(edge.right))
            elif index != item.chosen and _is_firm(forest, index):
                chosen = signed(item.chosen)
                if not _is_firm(forest, chosen) or _is_earlier(graph, forest, index, chosen):
                    item.chosen = index
            index = signed(edge.next)
        if top < 0:
            item.stage = _CHOSEN if _is_firm(forest, signed(item.chosen)) else _CIRCULAR
            item.depth = items[forest.edges[item.chosen].left].depth + 1
