"""All the kinds that some guards can tell apart, where those are few enough to number beforehand.

The bounds that bear on an atom cut its attributes into a grid of cells, and each cell is a kind.
A symbol's kind then follows from comparisons alone, which run on vectors.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from structpr.core.arrays import Array
from structpr.core.batch import ASCII
from structpr.core.symbols import SymbolSet
from structpr.relational.attributes.attributed_batch import AttributedBatch
from structpr.relational.attributes.guards import Guards, bounds_of

# With more runs of codes of one atom, a table is quicker than comparing with each run.
_MOST_RUNS = 40


class KindGrid:
    """Kind k has the atom `atoms[k]`, of which `symbols[k]` is a member, and meets `fits[k]`."""

    def __init__(self, guards: Guards, grids: Sequence[dict[str, list[float]]]) -> None:
        from structpr.kernels.relational.guards import STEP

        self.guards = guards
        self.atoms: list[int] = []
        firsts = []
        steps: dict[str, list[tuple[float, int, int]]] = {
            name: [] for name in bounds_of(guards.tests)[0]
        }
        corners: list[dict[str, float]] = []
        for atom, grid in enumerate(grids):
            first = len(self.atoms)
            firsts.append(first)
            stride = 1
            for name, bounds in reversed(grid.items()):
                steps[name] += ((bound, first, stride) for bound in bounds)
                stride *= len(bounds) + 1
            self.atoms += [atom] * stride
            sides = ([_below(bounds), *bounds] for bounds in grid.values())
            corners += (dict(zip(grid, each, strict=True)) for each in product(*sides))
        self._firsts = np.array(firsts, np.uint8)
        self._steps = {name: np.array(own, STEP) for name, own in steps.items()}
        self.symbols = [_member(guards.partition.atoms[atom]) for atom in self.atoms]
        values = {name: np.array([each.get(name, 0.0) for each in corners]) for name in steps}
        self.fits = guards.fits(self.atoms, values)
        self._ascii_runs = _runs(self._first_kinds(ASCII))

    @staticmethod
    def of(guards: Guards, most_kinds: int) -> KindGrid | None:
        """None if the kinds are too many, or a guard does more than compare with numbers."""
        most_kinds = min(most_kinds, 256)
        if guards.partition.size > most_kinds or bounds_of(guards.tests)[1]:
            return None
        grids = []
        for row in guards.holds:
            held = (guards.positions[at].guard for at in np.flatnonzero(row).tolist())
            grid, _ = bounds_of(guard for guard in held if guard is not None)
            if guards.alphabet.codes:  # Only an uncertain symbol may lack what its guards read.
                grid = {name: [-math.inf, *bounds] for name, bounds in grid.items()}
            grids.append(grid)
        count = sum(math.prod(len(bounds) + 1 for bounds in grid.values()) for grid in grids)
        return KindGrid(guards, grids) if count <= most_kinds else None

    def _first_kinds(self, vocabulary: Sequence[str]) -> Array:
        return self._firsts[self.guards.partition.lookup(vocabulary, self.guards.alphabet)]

    def codes(self, batch: AttributedBatch) -> Array:
        """The kind at each place."""
        from structpr.kernels.relational.guards import BYTES, NUMBERS, add_steps, group_codes

        if batch.vocabulary is ASCII and len(self._ascii_runs) <= _MOST_RUNS:
            groups = np.empty(len(batch.codes), np.uint8)
            group_codes(BYTES, batch.codes, self._ascii_runs, groups)
        else:
            groups = self._first_kinds(batch.vocabulary).take(batch.codes)
        kinds = groups.copy()
        for name, steps in self._steps.items():
            add_steps(NUMBERS, BYTES, batch.columns[name], groups, steps, kinds)
        return kinds


def _below(bounds: list[float]) -> float:
    """A value that reaches none of some bounds."""
    return math.nan if -math.inf in bounds else -math.inf


def _member(symbols: SymbolSet) -> str:
    """No symbol is empty, so "" stands for the words that no set names."""
    if symbols.bounds:
        return chr(symbols.bounds[0])
    return "" if symbols.other_words else min(symbols.words)


def _runs(values: Array) -> Array:
    """Rows of the first index, the last index and the value of each run of equal values."""
    firsts = np.append(0, np.flatnonzero(values[1:] != values[:-1]) + 1)
    return np.column_stack([firsts, np.append(firsts[1:], len(values)) - 1, values[firsts]])
