"""The distinct parse trees of one string, best first.

A tree shows only the user's nonterminals and the symbols, so many derivations may give the same
one. A *row* is a sequence of children that a node may have. One search lists the distinct rows of a
node, and another chooses a row for every node, which gives each tree once. The chart holds the
exact best weight of every symbol over every span, so neither search strays, cycles or not.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple, TypeAlias

import numpy as np

from structpr.core.batch import Batch
from structpr.core.limits import Budget
from structpr.engines.context_free.parser import Parser, too_long
from structpr.grammar.rules import Rule
from structpr.grammar.trees import Tree

Item: TypeAlias = tuple[int, int, int]  # a symbol, and the start and end of its span
Items: TypeAlias = tuple[Item, "Items"] | None
Rows: TypeAlias = tuple["Row", "Rows"] | None

# In a row, this stands for whichever leaf reads a symbol.
_LEAF = -1
# Prices in steps of the limit `search`: of a span of the chart, of trying a split of a span, of a
# step towards a row, and of a node of a tree.
_SPAN = 1 / 3
_SPLIT = 1 / 8
_STEP = 1
_NODE = 1


class Row(NamedTuple):
    """A way to derive an item. Its weight includes the best weights of the children."""

    weight: float
    children: tuple[Item, ...]
    rule: Rule | None


class _Stacks:
    """Stacks of items as numbers, which are equal if the stacks are. 0 is the empty one."""

    def __init__(self) -> None:
        self.numbers: dict[tuple[Item, int], int] = {}
        self.cells: list[tuple[Item, int]] = []

    def push(self, item: Item, stack: int) -> int:
        if (item, stack) not in self.numbers:
            self.cells.append((item, stack))
            self.numbers[item, stack] = len(self.cells)
        return self.numbers[item, stack]

    def pop(self, stack: int) -> tuple[Item, int]:
        return self.cells[stack - 1]

    def items(self, stack: int) -> Iterator[Item]:
        while stack:
            item, stack = self.pop(stack)
            yield item


class Ranking:
    """For a parser in min-plus, and a batch of one string."""

    def __init__(self, parser: Parser, batch: Batch, budget: Budget) -> None:
        self.grammar = parser.proper.binary
        self.empty = parser.proper.empty
        self.symbols = batch.symbols(0)
        self.budget = budget
        # A symbol's best weights: from a start by each end, and up to an end by each start.
        self.ends: dict[tuple[int, int], dict[int, float]] = defaultdict(dict)
        self.starts: dict[tuple[int, int], dict[int, float]] = defaultdict(dict)
        for symbol, start, end, weight in _spans(parser, batch, budget):
            self.ends[symbol, start][end] = weight
            self.starts[symbol, end][start] = weight
        self.known_ways: dict[Item, list[Row]] = {}
        self.known_rows: dict[Item, tuple[list[Row], Iterator[Row]]] = {}

    def trees(self) -> Iterator[tuple[float, Tree]]:
        """Each tree with the weight of its best derivation."""
        root = self.grammar.start, 0, len(self.symbols)
        order = count(1)
        # An entry: the weight, the nodes that lack a row, the rank of the first one's row, and
        # the rows so far.
        heap: list[tuple[float, int, Items, int, Rows]] = []
        if (best := self.row(root, 0)) is not None:
            heap.append((best.weight, 0, (root, None), 0, None))
        while heap:
            weight, _, pending, rank, chosen = heapq.heappop(heap)
            while pending:
                row = self.row(pending[0], rank)
                assert row is not None
                self.budget.spend(_NODE + len(row.children) * _SPLIT)
                if (worse := self.row(pending[0], rank + 1)) is not None:
                    dearer = weight + (worse.weight - row.weight)
                    heapq.heappush(heap, (dearer, next(order), pending, rank + 1, chosen))
                pending = pending[1]
                for child in reversed(row.children):
                    if child[0] != _LEAF:
                        pending = child, pending
                chosen = row, chosen
                rank = 0
            yield weight, self.tree(chosen)

    def tree(self, chosen: Rows) -> Tree:
        """From the rows of its nodes, parents last. The last row holds just the tree."""
        made: list[Tree] = []
        while chosen and chosen[1]:
            row, chosen = chosen
            assert row.rule is not None
            children: list[Tree | str] = [
                self.symbols[start] if symbol == _LEAF else made.pop()
                for symbol, start, _ in row.children
            ]
            made.append(Tree(row.rule.head, children, row.rule))
        return made[0]

    def row(self, node: Item, rank: int) -> Row | None:
        if node not in self.known_rows:
            self.known_rows[node] = [], self.rows(node)
        found, rest = self.known_rows[node]
        if rank == len(found) and (row := next(rest, None)) is not None:
            found.append(row)
        return found[rank] if rank < len(found) else None

    def rows(self, node: Item) -> Iterator[Row]:
        """The distinct rows, by writing out helpers until only leaves and nonterminals are left.

        Repeats are left-recursive helpers. From the right, they leave finitely many stacks of
        pending items, so that a repeat of nothing comes back to a state that was seen.
        """
        stacks = _Stacks()
        seen: set[tuple[int, int]] = set()
        order = count(1)
        # An entry: the weight, an item, the rank of the way to derive it, the items before it,
        # the children after it, and the node's rule.
        heap: list[tuple[float, int, Item, int, int, int, Rule | None]] = []
        if self.ways(node):
            heap.append((self.ways(node)[0].weight, 0, node, 0, 0, 0, None))
        while heap:
            weight, _, item, rank, pending, children, rule = heapq.heappop(heap)
            while True:
                self.budget.spend(_STEP)
                ways = self.ways(item)
                if rank + 1 < len(ways):
                    dearer = weight + (ways[rank + 1].weight - ways[rank].weight)
                    entry = dearer, -next(order), item, rank + 1, pending, children, rule
                    heapq.heappush(heap, entry)
                rule = rule or ways[rank].rule
                for part in ways[rank].children:
                    pending = stacks.push(part, pending)
                pending, children = self.settled(stacks, pending, children)
                if (pending, children) in seen:
                    break
                seen.add((pending, children))
                if not pending:
                    yield Row(weight, tuple(stacks.items(children)), rule)
                    break
                item, pending = stacks.pop(pending)
                rank = 0

    def settled(self, stacks: _Stacks, pending: int, children: int) -> tuple[int, int]:
        """Both stacks, once the pending items down to the next helper have become children."""
        while pending:
            (symbol, start, end), rest = stacks.pop(pending)
            if symbol < self.grammar.n_leaves:
                symbol = _LEAF
            elif self.grammar.names[symbol] is None:
                break
            children = stacks.push((symbol, start, end), children)
            pending = rest
        return pending, children

    def ways(self, item: Item) -> list[Row]:
        """How one production of the binary grammar can derive an item, best first."""
        if item not in self.known_ways:
            symbol, start, end = item
            found = []
            for index in self.grammar.by_head[symbol]:
                _, body, weight, rule = self.grammar.productions[index]
                for parts in self.splits(body, start, end):
                    total = weight + sum(map(self.weight, parts))
                    if total < math.inf:
                        found.append(Row(total, parts, rule))
            self.known_ways[item] = sorted(found, key=lambda way: way.weight)
        return self.known_ways[item]

    def splits(self, body: tuple[int, ...], start: int, end: int) -> list[tuple[Item, ...]]:
        self.budget.spend(_SPLIT)
        if not body:
            return [()] if start == end else []
        if len(body) == 1:
            return [((body[0], start, end),)]
        left, right = body
        fewer = min(self.ends.get((left, start), ()), self.starts.get((right, end), ()), key=len)
        self.budget.spend(len(fewer) * _SPLIT)
        middles = sorted({start, end, *(at for at in fewer if start < at < end)})
        return [((left, start, at), (right, at, end)) for at in middles]

    def weight(self, item: Item) -> float:
        symbol, start, end = item
        if start == end:
            return float(self.empty[symbol])
        return self.ends.get((symbol, start), {}).get(end, math.inf)


def _spans(parser: Parser, batch: Batch, budget: Budget) -> Iterator[tuple[int, int, int, float]]:
    """Each symbol, start and end that the chart holds, with the best weight."""
    from structpr.kernels.lanes import Ring

    if not len(batch.codes):
        return
    ring = Ring.of("min_plus", np.float64, scalar=True)
    _, reached, room = parser.sparse.parse(ring, batch, np.arange(1), leo=False)
    if reached[0] < 0:
        raise too_long()
    done = room.completions[1 : room.used[2]]
    budget.spend(len(done) * _SPAN)
    goals = room.goals[done["goal"]]
    columns = goals["symbol"], goals["position"], done["end"], done["weight"]
    yield from zip(*(each.tolist() for each in columns), strict=True)
