"""A network of calls under a table of costs, as the search over stacks takes it."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from structpr.core.arrays import Array, Bools, Floats, offsets_of
from structpr.core.limits import Budget
from structpr.core.semirings import MIN_PLUS
from structpr.engines.context_free.call_network import NONE
from structpr.engines.context_free.modal_network import ModalNetwork
from structpr.engines.context_free.tree_building import Unfolder
from structpr.engines.cost_table import CostTable, edit_surcharge
from structpr.grammar.plain import PlainGrammar
from structpr.grammar.proper import ProperGrammar
from structpr.kernels.context_free import stack_search as kernels
from structpr.kernels.context_free.stack_sets import (
    NEVER,
)

# What is missed at the end is free of the limit `expansion` up to this many symbols a call.
_FREE_A_STATE = 20


class StackTables:
    """Its weights are whole numbers: `scale` for each unit of cost, and one more for each edit."""

    def __init__(self, network: ModalNetwork, plain: PlainGrammar, table: CostTable) -> None:
        """The costs must have a unit, and none may be 0."""
        self.network = network
        self.table = table
        surcharge = edit_surcharge(table.costs)
        self.scale = round(1 / surcharge)
        self.channel = table.channel(surcharge)
        self.grammar = ProperGrammar.of(
            network.as_grammar(plain), MIN_PLUS, self.channel.missing.tolist()
        )
        # What it weighs to miss all of each ending.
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
        for last, onward in self.network.returns.items():
            rows += ((size + last, size + x, NONE, NONE, ~top, 0) for top, x in onward.items())
        for source, target, leaf, callee in self.network.arcs:
            if callee != NONE:
                rows.append((size + source, size + callee, NONE, NONE, target + 1, 0))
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

    def missed(self, endings: list[int]) -> tuple[Array, Bools]:
        """The leaves of some endings, none of which reads a symbol."""
        budget = Budget("expansion", "the derivation", share=2, free=_FREE_A_STATE * len(endings))
        first = self.grammar.binary.n_leaves
        items = (x for each in endings for x in self._unfolder.vanished(first + each, budget))
        leaves = np.array([leaf for leaf, _ in items], np.int32)
        return leaves, np.zeros(len(leaves), bool)
