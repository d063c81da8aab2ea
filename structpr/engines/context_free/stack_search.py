"""Exact repairs of long strings, in about linear time if few of their errors are hard to place.

The grammar runs as a network of calls, on all stacks whose cost, with a lower bound on what is to
come, lies within a width of the least. A narrow pass finds some repair. Wider ones look for a
cheaper repair, until the width covers all that lies between the lower bound and the best one.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from structpr.core.arrays import Array, Bools, Floats, offsets_of
from structpr.core.batch import Batch
from structpr.core.edits import Changes
from structpr.core.limits import Budget, limit
from structpr.core.semirings import MIN_PLUS
from structpr.engines.context_free.call_network import NONE, CallNetwork
from structpr.engines.context_free.tree_building import Unfolder
from structpr.engines.cost_table import EXTRA, CostTable, edit_surcharge
from structpr.grammar.plain import PlainGrammar
from structpr.grammar.proper import ProperGrammar
from structpr.kernels.context_free import stack_search as kernels
from structpr.kernels.context_free.stack_sets import (
    EMPTY,
    ENTRY,
    FIRST,
    ITEMS,
    KINDS,
    NEVER,
    NODE,
    Pool,
)

# The lower bounds of one position may differ by so many of the cheapest edit, or of the dearest.
_CAP_CHEAPEST = 8
_CAP_DEAREST = 2
_CAP_GROWTH = 8
_HEAVIEST = NEVER // 2  # of the repairs that are looked for, so that no sum overflows
_FIRST_CELLS = 1 << 16
_GROWTH = 4
_MOST_COPIED_CELLS = 1 << 22
_CELLS_A_BUCKET = 16
_CELL_BYTES = 16  # with the buckets, and the smaller pool that is being copied
# A step that takes a pool of so many cells for each arc to itself is taken to have no end.
_MOST_STEP_CELLS = 1000
# The steps whose edits are read at a time.
_PIECE = 1 << 18
# The width grows faster while a pass takes less than this many times the effort of the last.
_PASS_GROWTH = 1.5
# What is missed at the end is free of the limit `expansion` up to this many symbols a call.
_FREE_A_STATE = 20


class GivenUpError(Exception):
    """The search would take more than its share, and a parser must take over."""


class _Path(NamedTuple):
    """A repair that a pass has found, and the state and the stack in which its last step ends."""

    weight: int
    advances: Array
    state: int
    stack: list[int]  # from its top


class StackSearch:
    """Its weights are whole numbers: `scale` for each unit of cost, and one more for each edit."""

    def __init__(self, network: CallNetwork, plain: PlainGrammar, table: CostTable) -> None:
        """The costs must have a unit, and none may be 0."""
        self.network = network
        self.table = table
        surcharge = edit_surcharge(table.costs)
        self.scale = round(1 / surcharge)
        self.channel = table.channel(surcharge)
        self.grammar = ProperGrammar.of(
            network.as_grammar(plain), MIN_PLUS, self.channel.missing.tolist()
        )
        # What it weighs to miss all that leads from each state to its exit.
        self.endings = self._whole(np.array(self.grammar.empty[plain.n_leaves :])).tolist()
        rows = self._whole(np.array([self.channel.values(row) for row in self.channel.leaf_rows]))
        prices = np.column_stack([rows, np.full(len(rows), NEVER)])
        prices[-1, -1] = 0
        missing = self._whole(self.channel.missing)
        weights = np.append(prices, missing)
        edits = weights[(weights > 0) & (weights < NEVER)].tolist() or [self.scale]
        self.cheapest: int = min(edits)
        self.dearest: int = max(edits)
        self.grain = math.gcd(*set(edits))  # of which all weights are multiples
        self.step = self._sorted(self._arcs(missing.tolist()), prices, is_reversed=False)

    def _sorted(self, arcs: Array, prices: Array, is_reversed: bool) -> kernels.Network:
        first = offsets_of(np.bincount(arcs["source"], minlength=2 * self.network.n_states))
        order = np.argsort(arcs["source"], kind="stable")
        return kernels.Network(arcs[order], first, prices, is_reversed)

    @cached_property
    def backward_step(self) -> kernels.Network:
        """The step for the reversed string, as far as `estimate` needs it."""
        arcs = self.step.arcs
        reads = arcs["track"] != NONE
        turned = arcs.copy()
        turned["source"] = arcs["target"] - self.network.n_states * reads
        turned["target"] = arcs["source"] + self.network.n_states * reads
        turned["track"][reads] = -arcs["track"][reads] % 3
        return self._sorted(turned, self.step.prices, is_reversed=True)

    def _whole(self, units: Floats) -> Array:
        weights: Array = np.minimum(units * self.scale, NEVER).astype(np.int64)
        return weights

    def _arcs(self, missing: list[int]) -> Array:
        size = self.network.n_states
        shifts = self.channel.shifts
        rows = [(state, size + state, len(missing), 0, 0, 0) for state in range(size)]
        for source, target, leaf, callee in self.network.arcs:
            if callee != NONE:
                last = self.network.exits[callee]
                rows.append((size + source, size + callee, NONE, NONE, target + 1, 0))
                rows.append((size + last, size + target, NONE, NONE, ~target, 0))
                continue
            if leaf != NONE:
                track = 0 if shifts is None else int(shifts[leaf]) % 3
                rows.append((source, size + target, leaf, track, 0, 0))
            weight = 0 if leaf == NONE else missing[leaf]
            if weight < NEVER and source != target:
                rows.append((size + source, size + target, leaf, NONE, 0, weight))
        return np.array(sorted(set(rows)), kernels.ARC)

    @cached_property
    def _unfolder(self) -> Unfolder:
        return Unfolder(self.grammar, trees=False)

    def ending(self, states: list[int]) -> tuple[Array, Bools]:
        """The leaves that are missed from each of some states to its exit, none of which reads."""
        budget = Budget("expansion", "the derivation", share=2, free=_FREE_A_STATE * len(states))
        first = self.grammar.binary.n_leaves
        items = (x for state in states for x in self._unfolder.vanished(first + state, budget))
        leaves = np.array([leaf for leaf, _ in items], np.int32)
        return leaves, np.zeros(len(leaves), bool)

    def search(self, one: Batch, first: int, last: float, effort: int) -> Search | None:
        """The best repair of one string below `last` units, given that none is below `first`.

        None if that would take more arcs than the `effort`, or pass the limit `chart`.
        """
        longest = max((each for each in self.endings if each < NEVER), default=0)
        if max(longest, self.dearest) >= 2**53:  # These were made as floats, and must be exact.
            return None
        floor = first * self.scale + math.ceil(first / (self.dearest // self.scale))
        try:
            search = Search(self, one, floor, int(min(last * self.scale, _HEAVIEST)), effort)
        except GivenUpError:
            return None
        greatest = (len(one.codes) + 1) * (self.network.n_states * self.dearest + longest)
        may_be_heavier = min(greatest, last * self.scale) > _HEAVIEST
        return None if search.best is None and may_be_heavier else search


class Search:
    """That for one string. `units` is its distance, or `inf` if that is not below the bound."""

    def __init__(self, owner: StackSearch, one: Batch, floor: int, bound: int, effort: int) -> None:
        self.owner = owner
        self.batch = one
        self.floor = floor  # No repair weighs less.
        self.effort = effort
        draft = np.empty(ENTRY * owner.network.n_states + 4 * ITEMS, np.int64)
        self.pool = Pool(np.ones(1, np.int64), np.zeros(1, np.int32), draft)
        self.linked = EMPTY
        self._record(NODE, [])
        self.estimates = np.empty(len(one.codes) + 2, np.int32)
        # A member needs no bounds, and under a cap of 0 they cost next to nothing.
        self.least = self._estimate_rest(0, 0)
        self.best = self._cheapest(min(bound, owner.grain))
        if self.best is None:
            self.least = self._lower_bound()
            self.best = self._cheapest(bound)
        self.units = np.inf if self.best is None else float(self.best.weight // owner.scale)

    def _grow(self) -> None:
        """A large pool gets room to grow in, whose pages cost nothing until they are used."""
        old = self.pool.cells
        most = min(limit("chart") // _CELL_BYTES, 2**31 - 1)
        size = min(max(_FIRST_CELLS, _GROWTH * len(old)), most)
        if size <= len(old):
            raise GivenUpError
        room = old.base
        if room is None or len(room) < size:
            room = np.empty(size if size <= _MOST_COPIED_CELLS else min(most, 16 * size), np.int64)
            room[: old[0]] = old[: old[0]]
        cells = room[:size]
        buckets = np.zeros(1 << (size // _CELLS_A_BUCKET).bit_length() >> 1 or 1, np.int32)
        self.pool = Pool(cells, buckets, self.pool.draft)
        self.linked = EMPTY

    def _record(self, kind: int, items: list[int]) -> int:
        """A new record, which the next kernel links. An equal one only costs some sharing."""
        while self.pool.cells[0] + ITEMS + len(items) > len(self.pool.cells):
            self._grow()
        cells = self.pool.cells
        record = int(cells[0])
        cells[0] += ITEMS + len(items)
        cells[record : cells[0]] = [len(items) * KINDS + kind, 0, 0, 0, *items]
        return record

    def _run(
        self,
        kernel: Callable[..., bool],
        step: kernels.Network,
        start: list[int],
        *arguments: object,
    ) -> tuple[int, int]:
        """From a kernel's first step, record and value to its last record and value."""
        cursor = np.array([0, *start, self.effort], np.int64)
        is_repeated = False
        while True:
            cursor[kernels.LINKED] = self.linked
            begun = cursor[kernels.STEP]
            is_done = kernel(step, self.pool, cursor, *arguments)
            self.linked = int(self.pool.cells[0])
            self.effort = int(cursor[kernels.EFFORT])
            if is_done:
                return int(cursor[kernels.RECORD]), int(cursor[kernels.VALUE])
            is_endless = self.linked > _MOST_STEP_CELLS * len(step.arcs)
            if self.effort < 0 or (is_endless and is_repeated and cursor[kernels.STEP] == begun):
                raise GivenUpError
            is_repeated = True
            self._grow()

    def _estimate(self, step: kernels.Network, last: int, codes: Array, cap: int) -> int:
        """Turn the masks in `estimates` into records. Gives the bound of the state 0."""
        bounds = [NEVER] * self.owner.network.n_states
        bounds[last] = 0
        start = [len(self.estimates) - 1, self._record(kernels.BOUNDS, bounds), 0]
        lookup = self.owner.channel.lookup(self.batch)
        record, dropped = self._run(
            kernels.estimate, step, start, codes, lookup, cap, self.estimates
        )
        return dropped + int(self.pool.cells[record + ITEMS])

    def _estimate_rest(self, masks: Array | int, cap: int) -> int:
        self.estimates[:] = masks
        return self._estimate(self.owner.step, self.owner.network.exits[0], self.batch.codes, cap)

    def _lower_bound(self) -> int:
        """The least weight of a path that may return from a call to any of its callers.

        A state that is far the cheapest to go on from, but cannot be got to, makes the cap cut all
        other bounds. So such states are masked, and the cap is raised until it makes no difference.
        """
        owner = self.owner
        codes = self.batch.codes
        estimate = self._estimate_rest
        cap = max(_CAP_CHEAPEST * owner.cheapest, _CAP_DEAREST * owner.dearest)
        least = estimate(0, cap)
        if not cap <= least < NEVER:
            return least
        self.estimates[:] = 0
        self._estimate(owner.backward_step, 0, np.frombuffer(codes[::-1].tobytes(), codes.dtype), 0)
        reached = self.pool.cells[FIRST:].take(self.estimates[:0:-1])
        masks = np.insert(reached.astype(np.int32), 0, 0)
        while (least := estimate(masks, cap)) < min(NEVER, estimate(masks, cap + 1)):
            cap *= _CAP_GROWTH
        return least

    def _cheapest(self, bound: int) -> _Path | None:
        """A pass drops only what weighs at least the lower bound and its width together."""
        owner = self.owner
        best = None
        width = owner.grain
        widening = owner.cheapest
        covered = 0
        spent = 0
        first = [0, self._record(kernels.COLUMN, [0, 0, EMPTY]), 0]
        work = np.empty((3, 2 * owner.network.n_states), np.int64)
        while covered < (room := bound - self.least) and self.floor < bound:
            covered = min(width, room)
            effort = self.effort
            advances = np.empty(len(self.estimates) - 1, np.int32)
            arguments = self.estimates, covered, room, work, advances
            column, risen = self._run(kernels.advance, owner.step, first, *arguments)
            found = self._ending(column, self.least + risen, advances)
            if found and found.weight < bound:
                best = found
                bound = found.weight
            # The passes together should cost little more than the last.
            if effort - self.effort < _PASS_GROWTH * spent:
                widening = min(2 * widening, max(owner.dearest, width // 4))
            spent = effort - self.effort + 1
            self.effort -= len(advances)
            width += widening
        return best

    def _entries(self, node: int) -> list[list[int]]:
        cells = self.pool.cells
        items = cells[node + ITEMS : node + ITEMS + cells[node] // KINDS]
        entries: list[list[int]] = items.reshape(-1, ENTRY).tolist()
        return entries

    def _ending(self, column: int, least: int, advances: Array) -> _Path | None:
        """The cheapest stack of the last column, with all that it still expects as missing."""
        endings = self.owner.endings
        cells = self.pool.cells
        bounds = cells[self.estimates[-1] + FIRST] + ITEMS
        entries = {column: self._entries(column)}
        for entry in entries[column]:
            entry[1] += least - int(cells[bounds + entry[0]])
        pending = [column]
        while pending:
            for _, _, node in entries[pending.pop()]:
                if node not in entries:
                    entries[node] = self._entries(node)
                    pending.append(node)
        # For each node the least weight, and the symbol and the node that give it.
        chosen = {EMPTY: (0, NONE, NONE)}
        for node in sorted(entries.keys() - {EMPTY}):  # A node is made after those below it.
            ways = (
                (w + endings[top] + chosen[below][0], top, below) for top, w, below in entries[node]
            )
            chosen[node] = min(ways, default=(NEVER, NONE, NONE))
        weight, state, node = chosen[column]
        if weight >= NEVER:
            return None
        stack = []
        while node != EMPTY:
            _, top, node = chosen[node]
            stack.append(top)
        return _Path(weight, advances, state, stack)

    def is_for(self, one: Batch) -> bool:
        own = self.batch
        return own.vocabulary == one.vocabulary and np.array_equal(own.codes, one.codes)

    @property
    def n_bytes(self) -> int:
        return self.pool.cells.nbytes + 2 * self.estimates.nbytes

    def changes(self) -> Changes | None:
        """The edits of the best repair. None if there is none, or no room to retrace it.

        This uses the search up, so that its memory is free before the edits are made.
        """
        if self.best is None:
            return None
        _, ways, state, stack = self.best
        self.best = None
        del self.estimates
        try:
            node = EMPTY
            for symbol in reversed(stack):
                node = self._record(NODE, [symbol, 0, node])
            self._run(kernels.retrace, self.owner.step, [len(ways) - 1, node, state], ways)
        except GivenUpError:
            return None
        leaves = self.owner.step.arcs["leaf"].astype(
            np.min_scalar_type(-len(self.owner.step.prices))
        )
        leaves[leaves == len(self.owner.table.positions)] = EXTRA
        pieces = [
            self._steps(each, leaves) for each in np.array_split(ways, 1 + len(ways) // _PIECE)
        ]
        del self.pool, ways
        pieces.append(self.owner.ending([state, *stack]))
        # The first step reads only the edge.
        positions, reads = (np.concatenate(each)[1:] for each in zip(*pieces, strict=True))
        strings = np.broadcast_to(0, len(reads))
        return self.owner.table.changes(self.batch, strings, positions, reads)[0]

    def _steps(self, ways: Array, leaves: Array) -> tuple[Array, Bools]:
        """The leaves that some steps pass, in order, and whether each reads a symbol."""
        cells = self.pool.cells
        read = leaves[cells[ways + ITEMS + 2]]
        after = np.arange(1, len(ways) + 1)
        places = []
        missed = []
        while len(ways):
            ways = cells[ways + ITEMS + 3]
            arcs = cells[ways + ITEMS + 2]
            is_arc = arcs >= 0
            ways = ways[is_arc]
            after = after[is_arc]
            passed = leaves[arcs[is_arc]]
            places.append(after[passed != NONE])
            missed.append(passed[passed != NONE])
        at = np.concatenate(places)
        reads = np.insert(np.ones(len(read), bool), at, False)
        return np.insert(read, at, np.concatenate(missed)), reads
