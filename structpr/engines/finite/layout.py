"""Automata arranged for the sweep: states in order, arcs by target, weights in a ring."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from structpr.automata.finite import EPSILON, Automaton
from structpr.core.arrays import Array, Floats, offsets_of
from structpr.core.batch import Batch
from structpr.core.symbols import SymbolSet
from structpr.engines.channel import POSITION_ROWS, Channel, in_ring
from structpr.grammar.positions import Position


@dataclass(frozen=True)
class Layout:
    """Several automata, the *parts*, with their states numbered on from one part to the next."""

    first_state: Array  # of each part, and then the number of states
    outputs: Array  # the score that each part adds to
    n_outputs: int
    source: Array  # arcs are sorted by target, any arc from the state just before coming first
    target: Array
    label: Array
    positions: Sequence[Position]  # into which `label` is the index
    finals: Array
    weight: Floats | None = None
    final_weight: Floats | None = None

    @staticmethod
    def of_automata(automata: Sequence[Automaton]) -> Layout:
        """A part and an output for each automaton. All are weighted, or none is."""
        from structpr.kernels.depth_first import finishing_order

        positions: dict[Position, int] = {}
        outputs = [index for index, automaton in enumerate(automata) if automaton.n_states]
        arcs = [np.zeros((3, 0), np.int64)]
        finals = [np.zeros(0, np.int64)]
        weights = [np.zeros(0)]
        final_weights = [np.zeros(0)]
        sizes = [0]
        for given in (automata[index] for index in outputs):
            order = finishing_order(given.n_states, given.source, given.target, np.arange(1))
            part = given.select(order[::-1])
            first = sizes[-1]
            own = (positions.setdefault(x, len(positions)) for x in part.label_positions)
            recode = np.array([*own, EPSILON])
            arcs.append(np.array([part.source + first, part.target + first, recode[part.label]]))
            finals.append(np.flatnonzero(part.output >= 0) + first)
            sizes.append(first + part.n_states)
            if part.weight is not None and part.final_weight is not None:
                weights.append(part.weight)
                final_weights.append(part.final_weight[part.output >= 0])
        source, target, label = np.hstack(arcs)
        order = np.argsort(2 * target + (source != target - 1), kind="stable")
        weighted = (np.hstack(weights)[order], np.hstack(final_weights)) if weights[1:] else ()
        head = np.array(sizes), np.array(outputs, np.int64), len(automata)
        return Layout(
            *head,
            source[order],
            target[order],
            label[order],
            list(positions),
            np.hstack(finals),
            *weighted,
        )

    @staticmethod
    def of_strings(batch: Batch, outputs: Array, n_outputs: int) -> Layout:
        """A chain of states for each string of a canonical batch."""
        first_state = batch.offsets + np.arange(len(batch) + 1)
        target = np.arange(len(batch.codes)) + np.repeat(
            np.arange(1, len(batch) + 1), batch.lengths
        )
        positions = [Position(SymbolSet.of(symbol)) for symbol in batch.vocabulary]
        arcs = target - 1, target, batch.codes.astype(np.int64)
        return Layout(first_state, outputs, n_outputs, *arcs, positions, first_state[1:] - 1)

    def automaton(self) -> Automaton:
        """That of a layout of one part, without any weights."""
        output = np.full(self.largest, -1)
        output[self.finals] = 0
        labels = [position.symbols for position in self.positions]
        return Automaton(self.source, self.target, self.label, labels, output)

    @cached_property
    def work(self) -> Array:
        """The running total of steps that a symbol takes, part by part."""
        arcs: Array = np.searchsorted(self.target, self.first_state)
        return arcs + 8 * np.arange(len(arcs))

    @cached_property
    def largest(self) -> int:
        """The most states that a part has."""
        return int(np.diff(self.first_state).max(initial=0))

    @cached_property
    def reach(self) -> tuple[Array, Array]:
        """`lowest` and `furthest` of each state."""
        states = np.arange(self.first_state[-1])
        furthest = states + 1
        np.maximum.at(furthest, self.source, self.target + 1)
        lowest = states.copy()
        back = self.source > self.target
        if back.any():
            np.minimum.at(lowest, self.source[back], self.target[back])
            lowest = np.minimum.accumulate(lowest[::-1])[::-1]
            # Loops that overlap lead back to where the first of them begins.
            lowest = np.maximum.accumulate(np.where(lowest == states, states, 0))
        return lowest, np.maximum.accumulate(furthest)

    def program(self, channel: Channel, ring: Any, twin: int = 0, shared: range = range(0)) -> Any:
        """The arrays for the sweep's kernels.

        A part also needs the `shared` rows, and the row that lies `twin` after each of its own.
        """
        from structpr.kernels.finite.program import NEVER_ROW, Program, records

        semiring = channel.semiring
        dtype = ring.dtype
        n_states = self.first_state[-1]
        row = np.where(self.label == EPSILON, NEVER_ROW, self.label + POSITION_ROWS)
        skip = np.append(channel.missing, semiring.one)[self.label]
        final_weight = np.full(len(self.finals), channel.ending)
        rows = np.arange(len(channel.defaults))
        factors = np.full(len(rows), semiring.one)
        if self.weight is not None:  # a row for each distinct pair of label and weight
            pairs, row = np.unique(row + 1j * self.weight, return_inverse=True)
            row = row + POSITION_ROWS
            rows = np.append(rows[:POSITION_ROWS], pairs.real.astype(np.int64))
            factors = np.append(factors[:POSITION_ROWS], pairs.imag)
            skip = semiring.array_times(skip, self.weight)
            final_weight = semiring.array_times(final_weight, self.final_weight)
        # A loop on one state never improves on its best path, but does add to a sum.
        back = (self.source >= self.target + semiring.selective) & (skip != semiring.zero)
        skip = in_ring(np.append(skip, [semiring.zero, semiring.one]), ring)

        first_arc = offsets_of(np.bincount(self.target, minlength=n_states))
        chained = np.append(self.source, -2)[first_arc[:-1]] == np.arange(n_states) - 1
        chained &= first_arc[1:] > first_arc[:-1]
        chain = np.where(chained, first_arc[:-1], -2)
        chain[self.first_state[:-1]] = -1  # the seed enters a part's start as if by an empty arc
        used, first_used = self._used_rows(row, len(rows), twin, shared)
        return Program(
            records(
                "parts",
                dtype,
                state=self.first_state,
                back_arc=np.searchsorted(self.target[back], self.first_state),
                final=np.searchsorted(self.finals, self.first_state),
                used_row=first_used,
                output=np.append(self.outputs, 0),
            ),
            records(
                "states",
                dtype,
                row=np.append(row, [NEVER_ROW, NEVER_ROW])[chain],
                weight=skip[chain],
                arc=first_arc[:-1],
                other_arc=first_arc[:-1] + chained,
                end=first_arc[1:],
                lowest=self.reach[0],
                furthest=self.reach[1],
            ),
            records("arcs", dtype, source=self.source, row=row, weight=skip[:-2]),
            records(
                "back_arcs",
                dtype,
                source=self.source[back],
                target=self.target[back],
                weight=skip[:-2][back],
            ),
            records("finals", dtype, state=self.finals, weight=in_ring(final_weight, ring)),
            used,
            *channel.tables(ring, rows, factors),
        )

    def _used_rows(self, row: Array, n_rows: int, twin: int, shared: range) -> tuple[Array, Array]:
        """The rows that each part reads, and where each part's begin among them."""
        bases = np.arange(len(self.first_state)) * n_rows
        counts = np.diff(np.searchsorted(self.target, self.first_state))
        keys = np.repeat(bases[:-1], counts) + row
        always = np.add.outer(bases[:-1], [*range(POSITION_ROWS), *shared]).ravel()
        keys = np.hstack([keys, keys + twin, always] if twin else [keys, always])
        dense = bases[-1] <= 8 * len(keys)
        keys = np.flatnonzero(np.bincount(keys)) if dense else np.unique(keys)
        return keys % n_rows, np.searchsorted(keys, bases)
