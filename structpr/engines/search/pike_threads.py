"""Follows the priorities of a finite-state class from each start, by Pike's ordered threads.

A list of threads, with a mark where the match so far of each cost stands in their order, is a
state of a deterministic machine that is built as it is needed. Runs from different starts that
meet in one state share the rest of the way, so the time is linear in the text.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from structpr.core.arrays import Array
from structpr.core.limits import check_limit
from structpr.engines.search.priorities import Priorities
from structpr.engines.search.selection import check_circling
from structpr.engines.search.texts import Texts
from structpr.kernels.search.preferred import END, MISS, READ, TEST

_BLOCK_STRIDES = 64


class Weights(NamedTuple):
    reading: Array  # by row and atom
    missing: Array  # by label
    per_unit: int
    bound: int


class _Thread(NamedTuple):
    """Waits to read a symbol."""

    row: int
    target: int
    needs: int  # the bits of the anchors that must hold at its end


class _Mark(NamedTuple):
    """Stands for the match so far of a cost."""

    units: int


_ARRIVED = _Mark(-1)  # a match that ends here, and is yet to be compared with that of its cost
_Entry = _Thread | _Mark


@dataclass(eq=False, slots=True)
class _State:
    entries: dict[_Entry, int]  # in order, with their weights
    matched: int | None  # the weight of a match that ends here and replaces that of its cost
    settled: bool  # nothing that follows could change a hit
    following: dict[int, _State] = field(default_factory=dict)


class Simulation:
    """With `every`, it goes on for matches that contain a cheaper one, which are never hits."""

    def __init__(
        self,
        graph: Priorities,
        weights: Weights,
        texts: Texts,
        atoms: Array,
        every: bool,
        stride: int,
    ) -> None:
        self.graph = graph
        self.weights = weights
        self.texts = texts
        self.atoms = atoms
        self.every = every
        self.stride = stride  # runs can meet at each multiple of this many symbols
        self._states: dict[tuple[object, ...], _State] = {}
        # By position and state, the matches of the run that was there: end and weight by cost.
        self._met: dict[tuple[int, _State], dict[int, tuple[int, int]]] = {}
        self._circled = 0
        self._block = lru_cache(maxsize=16)(self._read_block)

    def matches(self, starts: Array, stops: Array) -> Array:
        """Rows of start, end and weight, for rising starts whose matches end by `stops`."""
        held = self.texts.held(self.graph.anchors, starts, at_end=False).tolist()
        opening = {bits: self._opening(bits) for bits in set(held)}
        rows: list[int] = []
        for start, stop, bits in zip(starts.tolist(), stops.tolist(), held, strict=True):
            for end, weight in self._run(opening[bits], start, stop).values():
                rows += start, end, weight
        return np.array(rows, np.int64).reshape(-1, 3)

    def _run(self, state: _State, position: int, stop: int) -> dict[int, tuple[int, int]]:
        found: dict[int, tuple[int, int]] = {}
        passed = []
        per_unit = self.weights.per_unit
        whole_turn = stop - position == self.texts.period
        while position < stop and not state.settled:
            if position % self.stride == 0:
                if (earlier := self._met.get((position, state))) is not None:
                    found |= {cost: x for cost, x in earlier.items() if x[0] > position}
                    break
                passed.append((position, state))
            block, at = divmod(position, self.stride * _BLOCK_STRIDES)
            count = min(self.stride - position % self.stride, stop - position)
            for symbol in self._block(block)[at : at + count]:
                state = state.following.get(symbol) or self._follow(state, symbol)
                position += 1
                if state.matched is not None:
                    found[state.matched // per_unit] = position, state.matched
                if state.settled:
                    break
        if whole_turn and position == stop and not state.settled:
            # A run from a later start may go further, and so cannot take over this one's end.
            self._circled += 1
            check_circling(self._circled, self.texts)
        elif passed:
            self._met |= dict.fromkeys(passed, found)
        return found

    def _read_block(self, block: int) -> list[int]:
        """For each symbol its atom, above the bits of the anchors that hold after it."""
        size = self.stride * _BLOCK_STRIDES
        end = 2 * self.texts.period or len(self.texts)
        positions = np.arange(block * size, min((block + 1) * size, end))
        atoms = self.atoms[self.texts.codes_at(positions)].astype(np.int64)
        held = self.texts.held(self.graph.anchors, positions + 1, at_end=True)
        symbols: list[int] = (atoms << len(self.graph.anchors) | held).tolist()
        return symbols

    def _opening(self, held: int) -> _State:
        entries: dict[_Entry, int] = {}
        self._spread(self.graph.start, 0, 0, held, entries, {})
        entries.pop(_ARRIVED, None)  # a match is not empty
        return self._state(entries, None)

    def _follow(self, state: _State, symbol: int) -> _State:
        atom, held = divmod(symbol, 1 << len(self.graph.anchors))
        reading = self.weights.reading[:, atom].tolist()
        entries: dict[_Entry, int] = {}
        seen: dict[tuple[int, int], int] = {}
        for entry, weight in state.entries.items():
            if isinstance(entry, _Mark):
                entries[entry] = weight
            else:
                total = weight + reading[entry.row]
                self._spread(entry.target, entry.needs, total, held, entries, seen)
        matched = entries.get(_ARRIVED)
        if matched is not None:
            mark = _Mark(matched // self.weights.per_unit)
            if next(entry for entry in entries if entry in (mark, _ARRIVED)) == mark:
                del entries[_ARRIVED]
                matched = None
            else:
                entries = {mark if x == _ARRIVED else x: w for x, w in entries.items() if x != mark}
                entries[mark] = mark.units * self.weights.per_unit
        state.following[symbol] = self._state(entries, matched)
        return state.following[symbol]

    def _spread(
        self,
        node: int,
        needs: int,
        weight: int,
        held: int,
        entries: dict[_Entry, int],
        seen: dict[tuple[int, int], int],
    ) -> None:
        """Add to the entries what a node leads to without reading, depth first."""
        bound = self.weights.bound
        pending: list[tuple[int | _Entry, int, int]] = [(node, needs, weight)]
        while pending:
            place, needs, weight = pending.pop()
            if not isinstance(place, int):
                known = entries.get(place, bound)
                if weight // self.weights.per_unit < known // self.weights.per_unit:
                    entries.pop(place, None)  # its turn is that of its first cheapest path
                entries[place] = min(weight, known)
            elif weight < seen.get((place, needs), bound):
                seen[place, needs] = weight
                if place == END and not needs & ~held:
                    pending.append((_ARRIVED, needs, weight))
                for kind, argument, target, _ in reversed(self.graph.moves[place]):
                    if kind == READ:
                        pending.append((_Thread(argument, target, needs), needs, weight))
                    elif kind == MISS:
                        pending.append(
                            (target, needs, weight + int(self.weights.missing[argument]))
                        )
                    elif kind == TEST and self.graph.anchors[argument].at_end:
                        pending.append((target, needs | 1 << argument, weight))
                    elif kind != TEST or held >> argument & 1:
                        pending.append((target, needs, weight))

    def _state(self, entries: dict[_Entry, int], matched: int | None) -> _State:
        key = matched, *entries.items()
        if key not in self._states:
            check_limit("states", len(self._states), "following the lazy repeats")
            self._states[key] = _State(entries, matched, self._is_settled(entries))
        return self._states[key]

    def _is_settled(self, entries: dict[_Entry, int]) -> bool:
        beyond = self.weights.bound // self.weights.per_unit
        cheapest_thread = beyond
        cheapest_match = beyond
        for entry, weight in entries.items():
            if isinstance(entry, _Thread):
                cheapest_thread = min(cheapest_thread, weight // self.weights.per_unit)
            elif cheapest_thread <= entry.units:
                return False  # a thread comes before this match, and may yet replace it
            else:
                cheapest_match = min(cheapest_match, entry.units)
        if cheapest_thread == beyond:
            return True
        dearer_wanted = self.every and cheapest_match < beyond - 1
        return cheapest_match <= cheapest_thread and not dearer_wanted
