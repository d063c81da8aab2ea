"""Automata without empty arcs and a table with long edits, as the sweep's layers read them."""

from typing import Any

import numpy as np

from structpr.core.arrays import Array, offsets_of, ragged_range
from structpr.core.costs import Word
from structpr.core.limits import check_limit
from structpr.core.symbols import SymbolSet
from structpr.engines.channel import POSITION_ROWS, ChannelRow, in_ring, runs_of
from structpr.engines.cost_table import CostTable
from structpr.engines.edits.model import EditModel
from structpr.engines.finite.layout import Layout


class Layering:
    """Its `channel` has the rows of short edits, their twins, and those of swaps and rewrites."""

    def __init__(self, layout: Layout, table: CostTable) -> None:
        self.layout = layout
        self.table = table
        self._short = table.short_channel()
        self._rows: list[ChannelRow] = []
        self._twin = 0
        swaps = EditModel(table.costs, table.reading).swaps
        if swaps:
            self._twin = len(self._short.defaults) - POSITION_ROWS
            for position in layout.positions:
                self._add_row(table.reading.matching(position))
        self._first_shared = self._next_row
        pairs = [(self._add_row(second), self._add_row(first, x)) for first, second, x in swaps]
        self._swaps = np.array(pairs, np.int64).reshape(-1, 2)
        self._jumps = np.hstack([np.zeros((4, 0), np.int64), *self._all_jumps()])
        self.channel = self._short.with_rows(self._rows)

    @property
    def _next_row(self) -> int:
        return len(self._short.defaults) + len(self._rows)

    def _add_row(self, symbols: SymbolSet, price: Any = 0) -> int:
        """A row that allows only some symbols."""
        atoms = self._short.partition.atoms_of(symbols)
        self._rows.append((np.inf, runs_of(atoms, float(price / self.table.unit))))
        return self._next_row - 1

    def _all_jumps(self) -> list[Array]:
        """For each rewrite that fits anywhere: its targets, sources, first row and length."""
        partition = self._short.partition
        found = []
        for (ideal, observed), price in self.table.costs.rewrites.items():
            sources, targets = self._paths(ideal)
            if len(sources):
                last, *earlier = (partition.atoms[partition.atom_of(x)] for x in reversed(observed))
                first_row = self._add_row(last, price)
                for symbols in earlier:
                    self._add_row(symbols)
                rest = np.full((len(sources), 2), [first_row, len(observed)]).T
                found.append(np.vstack([targets, sources, rest]))
                check_limit("arcs", sum(each.size for each in found), "the class with its rewrites")
        return found

    def _paths(self, word: Word) -> Array:
        """The sources and the targets of the paths that spell a word."""
        layout = self.layout
        pairs = np.zeros((2, 0), np.int64)
        for at, symbol in enumerate(reversed(word)):
            holds = np.array([symbol in each.symbols for each in layout.positions], bool)
            arcs = np.flatnonzero(holds[layout.label])
            sources, targets = layout.source[arcs], layout.target[arcs]
            if at:  # Arcs are sorted by their targets.
                first, end = (
                    np.searchsorted(targets, pairs[0], side) for side in ("left", "right")
                )
                check_limit("arcs", (end - first).sum(), "the class with its rewrites")
                sources = sources[ragged_range(first, end - first)]
                targets = np.repeat(pairs[1], end - first)
            pairs = np.array(np.divmod(np.unique(sources << 32 | targets), 1 << 32))
        return pairs

    def program(self, ring: Any) -> tuple[Any, Any]:
        from structpr.kernels.finite.layers import FORK, JOIN, JUMP, LOOPED, Layers

        layout = self.layout
        costs = self.table.costs
        targets, *columns = self._jumps[:, np.argsort(self._jumps[0], kind="stable")]
        jumps = np.rec.fromarrays(columns, JUMP).view(JUMP, np.ndarray)
        least = 2 if len(self._swaps) else 1
        reach = furthest = layout.reach[1]
        for _ in range(1, max([least, *(len(ideal) for ideal, _ in costs.rewrites)])):
            reach = furthest[reach - 1]
        program = layout.program(
            self.channel, ring, self._twin, range(self._first_shared, self._next_row)
        )
        is_other = np.arange(len(layout.target)) >= program.states["other_arc"][layout.target]
        is_back = layout.source >= layout.target
        roles = np.zeros(layout.first_state[-1], np.uint8)
        roles[layout.source[is_other]] |= FORK
        roles[np.append(layout.target[is_other], targets)] |= JOIN
        roles[layout.target[is_back]] |= LOOPED
        turns = np.unique(layout.source[is_back])
        return program, Layers(
            in_ring([float(costs.gap / self.table.unit)], ring),
            int(jumps["length"].max(initial=least)),
            reach,
            self._twin,
            self._swaps,
            offsets_of(np.bincount(targets, minlength=len(roles))),
            jumps,
            roles,
            np.searchsorted(turns, layout.first_state),
            turns,
        )
