"""Exact repairs of long strings, in about linear time if few of their errors are hard to place.

The grammar runs as a network of calls, on all stacks whose cost, with a lower bound on what is to
come, lies within a width of the least. A narrow pass finds some repair. Wider ones look for a
cheaper repair, until the width covers all that lies between the lower bound and the best one.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from structpr.core.arrays import Array, Bools
from structpr.core.batch import Batch
from structpr.core.edits import Changes
from structpr.core.limits import limit
from structpr.engines.context_free.call_network import NONE
from structpr.engines.context_free.modal_network import FINAL
from structpr.engines.context_free.stack_tables import StackTables
from structpr.engines.cost_table import EXTRA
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
# Places, which are otherwise a state and a node, before and after the search for an ending.
_NOWHERE = (NONE, 0)
_ENDED = (NONE, EMPTY)


class GivenUpError(Exception):
    """The search would take more than its share, and a parser must take over."""


class _Path(NamedTuple):
    """A repair that a pass has found, and the state and the stack in which its last step ends."""

    weight: int
    advances: Array
    state: int
    stack: list[int]  # from its top
    endings: list[int]  # that are missed after it


def searched(
    tables: StackTables, one: Batch, first: int, last: float, effort: int
) -> Search | None:
    """The best repair of one string below `last` units, given that none is below `first`.

    None if that would take more arcs than the `effort`, or pass the limit `chart`.
    """
    longest = max((each for each in tables.endings if each < NEVER), default=0)
    if max(longest, tables.dearest) >= 2**53:  # These were made as floats, and must be exact.
        return None
    floor = first * tables.scale + math.ceil(first / (tables.dearest // tables.scale))
    try:
        search = Search(tables, one, floor, int(min(last * tables.scale, _HEAVIEST)), effort)
    except GivenUpError:
        return None
    greatest = (len(one.codes) + 1) * (tables.network.n_states * tables.dearest + longest)
    may_be_heavier = min(greatest, last * tables.scale) > _HEAVIEST
    return None if search.best is None and may_be_heavier else search


class Search:
    """That for one string. `units` is its distance, or `inf` if that is not below the bound."""

    def __init__(
        self, tables: StackTables, one: Batch, floor: int, bound: int, effort: int
    ) -> None:
        self.tables = tables
        self.batch = one
        self.floor = floor  # No repair weighs less.
        self.effort = effort
        draft = np.empty(ENTRY * tables.network.n_states + 4 * ITEMS, np.int64)
        self.pool = Pool(np.ones(1, np.int64), np.zeros(1, np.int32), draft)
        self.linked = EMPTY
        self._record(NODE, [])
        self.estimates = np.empty(len(one.codes) + 2, np.int32)
        # A member needs no bounds, and under a cap of 0 they cost next to nothing.
        self.least = self._estimate_rest(0, 0)
        self.best = self._cheapest(min(bound, tables.grain))
        if self.best is None:
            self.least = self._lower_bound()
            self.best = self._cheapest(bound)
        self.units = np.inf if self.best is None else float(self.best.weight // tables.scale)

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
        bounds = [NEVER] * self.tables.network.n_states
        bounds[last] = 0
        start = [len(self.estimates) - 1, self._record(kernels.BOUNDS, bounds), 0]
        lookup = self.tables.channel.lookup(self.batch)
        record, dropped = self._run(
            kernels.estimate, step, start, codes, lookup, cap, self.estimates
        )
        return dropped + int(self.pool.cells[record + ITEMS])

    def _estimate_rest(self, masks: Array | int, cap: int) -> int:
        self.estimates[:] = masks
        return self._estimate(self.tables.step, FINAL, self.batch.codes, cap)

    def _lower_bound(self) -> int:
        """The least weight of a path that may return from a call to any of its callers.

        A state that is far the cheapest to go on from, but cannot be got to, makes the cap cut all
        other bounds. So such states are masked, and the cap is raised until it makes no difference.
        """
        tables = self.tables
        codes = self.batch.codes
        estimate = self._estimate_rest
        cap = max(_CAP_CHEAPEST * tables.cheapest, _CAP_DEAREST * tables.dearest)
        least = estimate(0, cap)
        if not cap <= least < NEVER:
            return least
        self.estimates[:] = 0
        self._estimate(
            tables.backward_step, 0, np.frombuffer(codes[::-1].tobytes(), codes.dtype), 0
        )
        reached = self.pool.cells[FIRST:].take(self.estimates[:0:-1])
        masks = np.insert(reached.astype(np.int32), 0, 0)
        while (least := estimate(masks, cap)) < min(NEVER, estimate(masks, cap + 1)):
            cap *= _CAP_GROWTH
        return least

    def _cheapest(self, bound: int) -> _Path | None:
        """A pass drops only what weighs at least the lower bound and its width together."""
        tables = self.tables
        best = None
        width = tables.grain
        widening = tables.cheapest
        covered = 0
        spent = 0
        first = [0, self._record(kernels.COLUMN, [0, 0, EMPTY]), 0]
        work = np.empty((3, 2 * tables.network.n_states), np.int64)
        while covered < (room := bound - self.least) and self.floor < bound:
            covered = min(width, room)
            effort = self.effort
            advances = np.empty(len(self.estimates) - 1, np.int32)
            arguments = self.estimates, covered, room, work, advances
            column, risen = self._run(kernels.advance, tables.step, first, *arguments)
            found = self._ending(column, self.least + risen, advances)
            if found and found.weight < bound:
                best = found
                bound = found.weight
            # The passes together should cost little more than the last.
            if effort - self.effort < _PASS_GROWTH * spent:
                widening = min(2 * widening, max(tables.dearest, width // 4))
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
        network = self.tables.network
        cells = self.pool.cells
        bounds = cells[self.estimates[-1] + FIRST] + ITEMS
        # Dijkstra's search. An entry names the place before it, and the ending and pop between.
        heap = [
            (least + weight - int(cells[bounds + state]), (state, node), _NOWHERE, NONE, NONE)
            for state, weight, node in self._entries(column)
        ]
        heapq.heapify(heap)
        came = {}
        while heap and heap[0][0] < NEVER and _ENDED not in came:
            weight, place, before, ending, top = heapq.heappop(heap)
            if place in came:
                continue
            came[place] = weight, before, ending, top
            state, node = place
            for last, ending in network.endings[state].items() if place != _ENDED else ():
                spent = weight + self.tables.endings[ending]
                if last == FINAL:
                    heapq.heappush(heap, (spent, _ENDED, place, ending, NONE))
                    continue
                for top, more, below in self._entries(node):
                    if (onward := network.returns[last].get(top)) is not None:
                        heapq.heappush(heap, (spent + more, (onward, below), place, ending, top))
        if _ENDED not in came:
            return None
        place = _ENDED
        stack = []
        endings = []
        while came[place][1] != _NOWHERE:
            _, place, ending, top = came[place]
            stack.append(top)
            endings.append(ending)
        return _Path(came[_ENDED][0], advances, place[0], stack[:0:-1], endings[::-1])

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
        _, ways, state, stack, endings = self.best
        self.best = None
        del self.estimates
        try:
            node = EMPTY
            for symbol in reversed(stack):
                node = self._record(NODE, [symbol, 0, node])
            self._run(kernels.retrace, self.tables.step, [len(ways) - 1, node, state], ways)
        except GivenUpError:
            return None
        leaves = self.tables.step.arcs["leaf"].astype(
            np.min_scalar_type(-len(self.tables.step.prices))
        )
        leaves[leaves == len(self.tables.table.positions)] = EXTRA
        pieces = [
            self._steps(each, leaves) for each in np.array_split(ways, 1 + len(ways) // _PIECE)
        ]
        del self.pool, ways
        pieces.append(self.tables.missed(endings))
        # The first step reads only the edge.
        positions, reads = (np.concatenate(each)[1:] for each in zip(*pieces, strict=True))
        strings = np.broadcast_to(0, len(reads))
        return self.tables.table.changes(self.batch, strings, positions, reads)[0]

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
