"""A regular tree grammar as a bottom-up automaton, and the distance of trees from its language.

The edits are top-down ones (Selkow's): any node is relabelled, and whole subtrees are missing or
extra, at the sum of their nodes' costs. So a node's cost as each *pattern*, a label with a regular
row of children, is an edit distance of its children, and a level of all trees is one sweep.
"""

import heapq
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from structpr.core.arrays import Array, Floats, offsets_of
from structpr.core.costs import Costs
from structpr.core.limits import check_limit
from structpr.core.symbols import SymbolSet
from structpr.engines.channel import POSITION_ROWS
from structpr.engines.cost_table import CostTable, edit_surcharge
from structpr.engines.reading import Reading
from structpr.grammar.expressions import (
    Choice,
    Concatenation,
    Expression,
    Nonterminal,
    Repeat,
    concatenate,
    leaves,
)
from structpr.grammar.positions import Position
from structpr.grammar.rules import Grammar
from structpr.grammar.weights import weigh
from structpr.relational.matching import Matching
from structpr.relational.row_automata import (
    TableSweeper,
    arcs_of,
    number_of,
    numbered,
    row_automaton,
)
from structpr.relational.trees.brackets import CLOSING, NO_LABEL, Opening
from structpr.relational.trees.labelled_tree import LabelledTree
from structpr.relational.trees.tree_pairs import tree_matching

_MOST_CELLS = 4_000_000


class TreeAutomaton:
    """A nondeterministic bottom-up automaton. Its states are the nonterminals and the patterns.

    >>> import structpr
    >>> model = structpr.loads('objects trees; Sum -> "+"<Sum Sum> | Name; Name -> "x"')
    >>> model["main"].tree_automaton().run("{+{x}{y}}")
    [[], ['Sum', 'Name'], []]
    """

    def __init__(self, skeleton: Grammar) -> None:
        grammar = weigh(skeleton, "plain")
        self.alphabet = grammar.alphabet
        self.names = grammar.nonterminals
        self._numbers = {name: number for number, name in enumerate(self.names)}
        self.labels: list[SymbolSet] = []  # of each pattern
        self._rows: list[Expression] = []
        options: list[list[int]] = [[] for _ in self.names]
        for rule in grammar.rules:
            found: Any = leaves(self._lowered(rule.right))
            options[self._numbers[rule.head]] += (number_of(leaf) for leaf in found)
        self.patterns = [self._reached(state, options) for state in range(len(self.names))]
        # One more row stands above the root, and holds the start.
        self.rows = list(map(row_automaton, [*self._rows, numbered(0)]))

    def __repr__(self) -> str:
        return f"<TreeAutomaton of {len(self.names)} nonterminals and {len(self.labels)} patterns>"

    def _lowered(self, expression: Expression) -> Expression:
        """With a state in place of each nonterminal and of each outermost pattern."""
        match expression:
            case Nonterminal(name):
                return numbered(self._numbers[name])
            case Choice(items):
                return Choice(tuple(map(self._lowered, items)))
            case Repeat(item, least, most):
                return Repeat(self._lowered(item), least, most)
        path: list[tuple[SymbolSet, list[Expression]]] = [(SymbolSet(), [])]
        for item in expression.items if isinstance(expression, Concatenation) else ():
            if isinstance(item, Opening):
                path.append((item.symbols, []))
            elif item == CLOSING:
                label, children = path.pop()
                path[-1][1].append(numbered(len(self.names) + len(self.labels)))
                self.labels.append(label)
                self._rows.append(concatenate(children))
            else:
                path[-1][1].append(self._lowered(item))
        return concatenate(path[0][1])

    def _reached(self, state: int, options: list[list[int]]) -> list[int]:
        """The patterns that a nonterminal stands for."""
        seen = {state}
        pending = [state]
        while pending:
            fresh = {*options[pending.pop()]} - seen
            seen |= fresh
            pending += (each for each in fresh if each < len(options))
        return sorted(each - len(options) for each in seen if each >= len(options))

    def by_state(self, by_pattern: Floats) -> Floats:
        """Costs with the states as their last axis, from those of the patterns."""
        least = [by_pattern[..., each].min(axis=-1, initial=np.inf) for each in self.patterns]
        return np.concatenate([np.stack(least, axis=-1), by_pattern], axis=-1)

    def run(self, tree: Any) -> list[list[str]]:
        """For each node in preorder, the nonterminals that derive its subtree."""
        tree = LabelledTree.of(tree)
        costs = self._exact.tables(tree)[0][:, : len(self.names)]
        return [[self.names[state] for state in np.flatnonzero(row == 0)] for row in costs]

    @cached_property
    def _exact(self) -> "TreeCorrector":
        return TreeCorrector(self, Costs())


class _Level(NamedTuple):
    nodes: Array
    read: Floats  # (nodes, states): the cost of the node's subtree as each state
    extra: Floats  # of the whole subtree


class TreeCorrector:
    """Distances to the trees of an automaton. `per_edit` is as for `CostTable.channel`."""

    def __init__(self, automaton: TreeAutomaton, costs: Costs, per_edit: float = 0) -> None:
        self.automaton = automaton
        self.costs = costs
        self.table = CostTable(
            costs, list(map(Position, automaton.labels)), Reading(automaton.alphabet)
        )
        self.channel = self.table.channel(per_edit)
        rows = range(POSITION_ROWS - 1, POSITION_ROWS + len(automaton.labels))
        self.by_atom = np.column_stack([self.channel.values(row) for row in rows])
        self.sweeper = TableSweeper(automaton.rows, number_of)
        # The cheapest tree of each pattern. Each round settles at least one more.
        least = np.full(len(automaton.labels), np.inf)
        nothing = np.zeros(2, np.int64)
        while True:
            self.missing = automaton.by_state(least)
            self.sweeper.price(self.missing)
            below = self.sweeper.distances(self.missing[None][:0], least[:0], nothing)[0, :-1]
            if (below + self.channel.missing == least).all():
                break
            least = below + self.channel.missing

    def _levels(self, trees: Sequence[LabelledTree]) -> Iterator[_Level]:
        """From the deepest level up. Within a level, children of one parent are neighbours."""
        labels = list(chain.from_iterable(tree.labels for tree in trees))
        atoms = {x: self.channel.partition.atom_of(x or NO_LABEL) for x in dict.fromkeys(labels)}
        atom = np.fromiter(map(atoms.__getitem__, labels), int, len(labels))
        depths = np.fromiter(chain.from_iterable(tree.depths for tree in trees), int, len(labels))
        order = np.argsort(depths, kind="stable")
        below = _Level(order[:0], self.missing[None][:0], np.zeros(0))
        for first, stop in reversed(list(pairwise(offsets_of(np.bincount(depths))))):
            nodes = order[first:stop]
            offsets = np.append(np.searchsorted(below.nodes, nodes), len(below.nodes))
            own = self.by_atom[atom[nodes]]
            read = own[:, 1:] + self.sweeper.distances(below.read, below.extra, offsets)[:, :-1]
            parents = np.repeat(np.arange(len(nodes)), np.diff(offsets))
            extra = own[:, 0] + np.bincount(parents, below.extra, len(nodes))
            yield (below := _Level(nodes, self.automaton.by_state(read), extra))

    def distances(self, trees: Sequence[LabelledTree]) -> Floats:
        if len(trees) > 1 and sum(map(len, trees)) * len(self.missing) > _MOST_CELLS:
            half = len(trees) // 2
            return np.append(self.distances(trees[:half]), self.distances(trees[half:]))
        roots = None
        for level in self._levels(trees):
            roots = level
        if roots is None:
            return np.zeros(0)
        units = np.minimum(roots.read[:, 0], roots.extra + self.missing[0])
        return np.asarray(self.table.cost(units))

    def tables(self, tree: LabelledTree) -> tuple[Floats, Floats]:
        """`read` and `extra` of every node, in preorder."""
        check_limit("chart", 8 * len(tree) * len(self.missing), "repairing the tree")
        read, extra = np.empty((len(tree), len(self.missing))), np.empty(len(tree))
        for level in self._levels([tree]):
            read[level.nodes] = level.read
            extra[level.nodes] = level.extra
        return read, extra

    @cached_property
    def _tracer(self) -> "TreeCorrector":
        """With a surcharge no edit is free, so that the cheapest missing tree is finite."""
        return TreeCorrector(self.automaton, self.costs, edit_surcharge(self.costs))

    def matching(self, tree: LabelledTree) -> Matching | None:
        """The nearest tree of the language, mapped to this one. None if the costs forbid all."""
        cost = float(self.distances([tree])[0])
        if cost == np.inf:
            return None
        labels, depths, images = zip(*self._tracer._nearest(tree), strict=True)
        return tree_matching(LabelledTree(labels, depths), tree, list(images), self.costs, cost)

    def _nearest(self, tree: LabelledTree) -> Iterator[tuple[str, int, int]]:
        """Each node's label and depth, and the observed node that it is, or -1."""
        automaton = self.automaton
        read, extra = self.tables(tree)
        children: list[list[int]] = [[] for _ in range(len(tree) + 1)]
        for node, parent in enumerate(tree.parents()):
            children[parent].append(node)
        n_names = len(automaton.names)
        count = 0
        pending = [(*step, 0) for step in self._align(-1, children[-1], read, extra)]
        while pending:
            state, node, depth = pending.pop()
            check_limit("expansion", count := count + 1, "the corrected tree")
            costs = (self.missing if node < 0 else read[node])[n_names:]
            options = automaton.patterns[state] if state < n_names else [state - n_names]
            pattern = min(options, key=costs.__getitem__)
            seen = None if node < 0 else tree.labels[node] or NO_LABEL
            if seen is not None and seen in automaton.labels[pattern]:
                yield tree.labels[node], depth, node
            else:
                yield self.table.ideal(pattern, seen)[0], depth, node
            steps = self._align(pattern, children[node] if node >= 0 else [], read, extra)
            pending += ((*step, depth + 1) for step in steps)

    def _align(
        self, pattern: int, nodes: list[int], read: Floats, extra: Floats
    ) -> Iterator[tuple[int, int]]:
        """From the last to the first, each ideal child's state and its node or -1, by Dijkstra."""
        row = self.automaton.rows[pattern]
        arcs = arcs_of(row)
        reached: set[tuple[int, int]] = set()
        heap: list[Any] = [(0.0, 0, 0, 0, None)]
        serial = 0
        while True:
            cost, _, at, state, trail = heapq.heappop(heap)
            if at == len(nodes) and row.output[state] >= 0:
                break
            if (at, state) in reached:
                continue
            reached.add((at, state))
            moves = [(self.missing[x], at, to, (x, -1, trail)) for x, to in arcs[state]]
            for node in nodes[at : at + 1]:
                moves += ((read[node, x], at + 1, to, (x, node, trail)) for x, to in arcs[state])
                moves.append((extra[node], at + 1, state, trail))
            for price, *move in moves:
                heapq.heappush(heap, (cost + price, serial := serial + 1, *move))
        while trail:
            yield trail[:2]
            trail = trail[2]
