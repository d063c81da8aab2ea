"""The lattice of one string against a finite automaton: its cheapest path, and its columns."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from structpr.automata.finite import EPSILON
from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
from structpr.core.costs import Costs
from structpr.core.edits import Edit
from structpr.engines.cost_table import CostTable, edit_surcharge
from structpr.engines.finite.layout import Layout
from structpr.engines.finite.sweeper import bound_in_units
from structpr.engines.setup import Setup

# The surcharges of this many edits come to half a unit.
_MOST_EDITS = 2**23

# A position, and its column's lowest state and values.
Checkpoint = tuple[int, int, Floats]


def surcharged_bound(costs: Costs, distance: float) -> float:
    """A bound, in units, that repairs of this distance stay under with their surcharges.

    Dearer repairs do not, unless rounding hides the difference.
    """
    beyond = bound_in_units(costs, distance)
    if costs.unit:
        return beyond - 0.5
    return beyond + edit_surcharge(costs) * _MOST_EDITS


class Tracer:
    """Sets strings against the first part of a layout."""

    def __init__(self, layout: Layout, setup: Setup, surcharge: float | None = None) -> None:
        from structpr.kernels.lanes import Ring

        self.layout = layout
        self.costs = setup.costs
        self.thresholds = setup.thresholds
        self.table = CostTable(self.costs, layout.positions, setup.reading)
        per_edit = edit_surcharge(self.costs) if surcharge is None else surcharge
        self.channel = self.table.channel(per_edit)
        self.ring = Ring.of("min_plus", np.float64, scalar=True)
        self.program = layout.program(self.channel, self.ring)

    def alignment(self, batch: Batch, distance: float) -> list[Edit]:
        """For a batch of one string, whose finite distance is known."""
        from structpr.kernels.finite.trace import EXTRA, SKIP, trace_back

        # The bound only prunes, so it can be wide enough for any rounding and all surcharges.
        surcharges = edit_surcharge(self.costs) * (2 * _MOST_EDITS + 16 * len(batch.codes))
        bound = bound_in_units(self.costs, distance * (1 + 1e-6)) + surcharges
        lattice = _Lattice(self, self.channel.lookup(batch)[batch.codes], bound)
        stretches = list(lattice.stretches())
        state, _ = lattice.best_final()
        path: list[tuple[int, int]] = []
        for checkpoint, end in reversed(stretches):
            if end < len(lattice.atoms):
                lattice.replay(checkpoint)
            ahead = lattice.atoms[checkpoint[0] : end]
            first = checkpoint[0] == 0
            state, taken = trace_back(self.ring, self.program, ahead, lattice.stretch, state, first)
            path += taken
        kinds, arcs = np.array(path[::-1], np.int64).reshape(-1, 2).T
        labels = np.append(self.layout.label, EPSILON)[np.where(kinds == EXTRA, -1, arcs)]
        shown = (kinds == EXTRA) | (labels != EPSILON)
        steps = zip(labels[shown].tolist(), (kinds[shown] != SKIP).tolist(), strict=True)
        return self.table.alignment(steps, batch.symbols(0))

    def remaining(self, batch: Batch) -> tuple[Floats, float]:
        """For a reversed automaton: the least cost of each suffix of a string, and of it all."""
        least = np.full(len(batch.codes) + 1, np.inf)
        if not self.layout.largest:
            return least, np.inf
        lattice = _Lattice(self, self.channel.lookup(batch)[batch.codes[::-1]], np.inf)
        for (begin, _, _), end in lattice.stretches():
            values = lattice.stretch.values
            offsets = lattice.stretch.offsets[: end - begin + 2]
            filled = np.flatnonzero(np.diff(offsets))
            least[begin + filled] = np.minimum.reduceat(values[: offsets[-1]], offsets[filled])
        return least[::-1].copy(), lattice.best_final()[1] if least[-1] < np.inf else np.inf


class _Lattice:
    def __init__(self, tracer: Tracer, atoms: Array, bound: float) -> None:
        from structpr.kernels.finite.trace import Stretch

        self.tracer = tracer
        self.atoms = atoms
        self.bound = bound
        n_states = tracer.layout.largest
        room = max(3 * n_states, min(tracer.thresholds.stretch_cells, (len(atoms) + 2) * n_states))
        self.stretch: Any = Stretch(
            np.empty(room), *np.zeros((2, min(len(atoms), room) + 2), np.int64)
        )
        self.last: Checkpoint = 0, 0, np.zeros(0)

    def replay(self, checkpoint: Checkpoint) -> None:
        """Record a stretch from a checkpoint, and note its last column."""
        from structpr.kernels.finite.trace import record

        position, low, values = checkpoint
        stretch = self.stretch
        stretch.values[: len(values)] = values
        stretch.offsets[1] = len(values)
        stretch.lows[0] = low
        ahead = self.atoms[position : position + len(stretch.lows) - 2]
        index = record(self.tracer.ring, self.tracer.program, ahead, self.bound, stretch) - 1
        values = stretch.values[stretch.offsets[index] : stretch.offsets[index + 1]]
        self.last = position + index, int(stretch.lows[index]), values.copy()

    def stretches(self) -> Iterator[tuple[Checkpoint, int]]:
        """Record each stretch in turn; give where it begins and ends."""
        while True:
            checkpoint = self.last
            self.replay(checkpoint)
            yield checkpoint, self.last[0]
            if self.last[0] == len(self.atoms) or not len(self.last[2]):
                return

    def best_final(self) -> tuple[int, float]:
        """The best final state of the last column, and its value."""
        _, low, values = self.last
        finals = self.tracer.layout.finals
        column = np.full(self.tracer.layout.largest, np.inf)
        column[low : low + len(values)] = values
        state = int(finals[column[finals].argmin()])
        return state, float(column[state])
