"""The cheapest alignment of one string with a finite automaton."""

from typing import Any

import numpy as np

from structpr.automata.finite import EPSILON
from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array
from structpr.core.batch import Batch
from structpr.core.costs import Costs
from structpr.parsing.alignment import Edit, align, edit_surcharge
from structpr.parsing.channels import CostTable
from structpr.parsing.layout import Layout
from structpr.parsing.sweeping import bound_in_units

# The values of the lattice that are held at a time, at eight bytes each.
STRETCH_CELLS = 32_000_000


class Tracer:
    """Aligns strings with the first part of a layout."""

    def __init__(self, layout: Layout, costs: Costs, alphabet: Alphabet) -> None:
        from structpr.kernels.lanes import Ring

        self.layout, self.costs, self.table = layout, costs, CostTable(costs, layout.labels)
        self.channel = self.table.channel(alphabet, edit_surcharge(costs))
        self.ring = Ring.of("min_plus", np.float64, scalar=True)
        self.program = layout.program(self.channel, self.ring)

    def alignment(self, batch: Batch, distance: float) -> list[Edit]:
        """For a batch of one string, whose finite distance is known."""
        from structpr.kernels.trace import EXTRA, SKIP

        # The margin is for the surcharges.
        bound = bound_in_units(self.costs, distance * (1 + 1e-6)) + len(batch.codes) * 2.0**-20 + 1
        atoms = self.channel.lookup(batch)[batch.codes]
        labels = (
            self.layout.label.tolist() if len(self.layout.label) < len(atoms) else self.layout.label
        )
        steps = (
            (-1, True) if kind == EXTRA else (int(labels[arc]), kind != SKIP)
            for kind, arc in reversed(self._steps(atoms, bound))
            if kind == EXTRA or labels[arc] != EPSILON
        )
        return align(steps, batch.symbols(0), self.table, self.channel.alphabet)

    def _steps(self, atoms: Array, bound: float) -> list[tuple[int, int]]:
        from structpr.kernels.trace import Stretch, record, trace_back

        n_states = self.layout.largest
        room = max(3 * n_states, min(STRETCH_CELLS, (len(atoms) + 2) * n_states))
        stretch = Stretch(np.empty(room), *np.zeros((2, min(len(atoms), room) + 2), np.int64))

        def replay(position: int, low: int, values: Array) -> int:
            stretch.values[: len(values)], stretch.offsets[1], stretch.lows[0] = (
                values,
                len(values),
                low,
            )
            ahead = atoms[position : position + len(stretch.lows) - 2]
            return position + record(self.ring, self.program, ahead, bound, stretch) - 1

        def column(index: int) -> tuple[int, Any]:
            values = stretch.values[stretch.offsets[index] : stretch.offsets[index + 1]]
            return int(stretch.lows[index]), values.copy()

        checkpoints = [(0, 0, np.zeros(0))]
        while (end := replay(*checkpoints[-1])) < len(atoms):
            checkpoints.append((end, *column(end - checkpoints[-1][0])))
        low, values = column(end - checkpoints[-1][0])
        finals = self.layout.finals[
            (self.layout.finals >= low) & (self.layout.finals < low + len(values))
        ]
        state, steps = int(finals[values[finals - low].argmin()]), []
        for checkpoint in reversed(checkpoints):
            if checkpoint is not checkpoints[-1]:
                replay(*checkpoint)
            ahead, end = atoms[checkpoint[0] : end], checkpoint[0]
            state, taken = trace_back(self.ring, self.program, ahead, stretch, state, end == 0)
            steps += taken
        return steps
