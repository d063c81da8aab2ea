"""The lattice of one string against a finite automaton: its cheapest path, and its columns."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from structpr.automata.finite import EPSILON
from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
from structpr.core.costs import Costs
from structpr.core.edits import Changes, Edit
from structpr.engines.cost_table import EXTRA, CostTable, edit_surcharge
from structpr.engines.edits.writing import AutomatonWriting
from structpr.engines.finite.layout import Layout
from structpr.engines.finite.sweeper import bound_in_units
from structpr.engines.setup import Setup

# The surcharges of this many edits come to half a unit.
_MOST_EDITS = 2**23

# The most columns of a stretch, which bounds the steps that are held as Python objects.
_MOST_COLUMNS = 1 << 17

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

        if setup.costs.long_edit:
            writing = AutomatonWriting.of(setup)
            layout = Layout.of_automata([writing.automaton(layout.automaton())])
            setup = writing.setup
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
        return self.changes(batch, np.array([distance]))[0].alignment(batch.symbols(0))

    def changes(self, batch: Batch, distances: Floats) -> list[Changes]:
        """The cheapest repair of each string, whose finite distance is known."""
        from structpr.kernels.finite.trace import trace_all

        # A bound only prunes, so it can be wide enough for any rounding and all surcharges.
        surcharges = edit_surcharge(self.costs) * (2 * _MOST_EDITS + 16 * batch.lengths)
        levels, level = np.unique(distances, return_inverse=True)
        bounds = np.array([bound_in_units(self.costs, x * (1 + 1e-6)) for x in levels.tolist()])
        bounds = bounds[level] + surcharges
        atoms = self.channel.lookup(batch)[batch.codes]
        stretch = self.stretch(int(batch.lengths.max(initial=0)))
        steps, counts = trace_all(self.ring, self.program, atoms, batch.offsets, bounds, stretch)
        del stretch
        if counts.min(initial=0) < 0:
            paths = np.split(steps.astype(np.int32), np.cumsum(counts.clip(0))[:-1])
            for long in np.flatnonzero(counts < 0).tolist():
                own = atoms[batch.offsets[long] : batch.offsets[long + 1]]
                paths[long] = self._long_path(own, float(bounds[long]))
            steps = np.concatenate(paths)
            counts = np.array(list(map(len, paths)))
        return self._changes(batch, steps, counts)

    def stretch(self, length: int) -> Any:
        """Room for the lattice of a string, or for as much as is held at a time."""
        from structpr.kernels.finite.trace import Stretch

        n_states = self.layout.largest
        length = min(length, _MOST_COLUMNS)
        room = max(3 * n_states, min(self.thresholds.stretch_cells, (length + 2) * n_states))
        return Stretch(np.empty(room), *np.zeros((2, min(length, room) + 2), np.int64))

    def _long_path(self, atoms: Array, bound: float) -> Array:
        from structpr.kernels.finite.trace import trace_back

        lattice = _Lattice(self, atoms, bound)
        stretches = list(lattice.stretches())
        state, _ = lattice.best_final()
        paths = []
        for checkpoint, end in reversed(stretches):
            if end < len(atoms):
                lattice.replay(checkpoint)
            ahead = atoms[checkpoint[0] : end]
            first = checkpoint[0] == 0
            state, taken = trace_back(self.ring, self.program, ahead, lattice.stretch, state, first)
            kinds, arcs = np.array(taken[::-1], np.int32).reshape(-1, 2).T
            paths.append(4 * arcs + kinds)
        return np.concatenate(paths[::-1])

    def _changes(self, batch: Batch, steps: Array, counts: Array) -> list[Changes]:
        from structpr.kernels.finite import trace

        kinds = steps.astype(np.int8) & 3
        steps >>= 2
        steps[kinds == trace.EXTRA] = -1
        labels = np.append(self.layout.label, EXTRA).astype(np.int32)[steps]
        shown = (kinds == trace.EXTRA) | (labels != EPSILON)
        strings = np.repeat(np.arange(len(batch), dtype=np.int32), counts)[shown]
        return self.table.changes(batch, strings, labels[shown], kinds[shown] != trace.SKIP)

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
        self.tracer = tracer
        self.atoms = atoms
        self.bound = bound
        self.stretch = tracer.stretch(len(atoms))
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
