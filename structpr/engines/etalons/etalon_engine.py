"""The engine for the distances to lists of strings."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property

import numpy as np

from structpr.classes.listing import first_copies
from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
from structpr.core.decisions import TOLERANCE
from structpr.core.edits import Edit
from structpr.core.symbols import SymbolSet
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Task
from structpr.engines.etalons.edit_distance import EtalonDistances
from structpr.engines.finite.lattice import Tracer
from structpr.engines.finite.layout import Layout
from structpr.engines.string_engine import StringEngine
from structpr.grammar.positions import Position


class EtalonEngine(StringEngine):
    tasks = frozenset([Task.DISTANCE, Task.ETALON_DISTANCE, Task.ALIGN, Task.NEAREST])
    keeps_long_edits = True

    @classmethod
    def group(cls, compiled: Compiled, task: Task) -> Hashable:
        return compiled.setup.costs

    @cached_property
    def _etalons(self) -> Batch:
        alphabet = self.setup.reading.alphabet
        strings = self.classes[0].body.etalons
        if len(self.classes) > 1:
            strings = [string for each in self.classes for string in each.body.etalons]
        return Batch.pack(strings, alphabet.words).canonical(alphabet)

    @cached_property
    def _to_classes(self) -> EtalonDistances:
        sizes = [len(each.body.etalons) for each in self.classes]
        outputs = np.repeat(np.arange(len(sizes)), sizes)
        return EtalonDistances(self._etalons, outputs, len(sizes), self.setup)

    @cached_property
    def _to_each(self) -> EtalonDistances:
        return EtalonDistances.to_each(self._etalons, self.setup)

    def distances(self, batch: Batch, limit: float, n_jobs: int | None) -> Floats:
        return self._to_classes.distances(batch, limit, n_jobs)

    def etalon_distances(self, batch: Batch, limit: float, n_jobs: int | None) -> Floats:
        return self._to_each.distances(batch, limit, n_jobs)

    def nearest(self, one: Batch, count: int) -> list[tuple[list[str], float]]:
        """Equally near ones come by falling count, and then in the order of the list."""
        alphabet = self.setup.reading.alphabet
        distances = self.etalon_distances(one, np.inf, 1)[:, 0]
        found: dict[tuple[str, ...], tuple[list[str], float]] = {}
        for index in np.lexsort((-self._counts, distances)):
            if len(found) == count or distances[index] == np.inf:
                break
            symbols = alphabet.split(self.classes[0].body.etalons[index])
            spelt = [alphabet.terminal(SymbolSet.of(symbol)).example() for symbol in symbols]
            found.setdefault(tuple(self._etalons.symbols(index)), (spelt, float(distances[index])))
        return list(found.values())

    @cached_property
    def _counts(self) -> Array:
        """Of each etalon: the sum over its copies, or 0 without any counts."""
        listed = self.classes[0].body.listed
        if listed is None or listed.counts is None:
            return np.zeros(len(self._etalons))
        firsts = first_copies(self._etalons)[0]
        return np.bincount(firsts, listed.counts)[firsts]

    def is_ambiguous(self, one: Batch, distance: float) -> bool:
        distances = self.etalon_distances(one, distance, 1)[:, 0]
        nearest = np.flatnonzero(distances <= distance * (1 + TOLERANCE))
        best = nearest[self._counts[nearest] == self._counts[nearest].max(initial=0)]
        return len({tuple(self._etalons.symbols(index)) for index in best.tolist()}) > 1

    def repair(self, one: Batch, distance: float) -> list[Edit]:
        alphabet = self.setup.reading.alphabet
        index = int(self.etalon_distances(one, distance, 1).argmin())
        nearest = self.classes[0].body.etalons[index]
        as_spelt = Batch.pack([nearest], alphabet.words).canonical(Alphabet())
        chain = Layout.of_strings(as_spelt, np.arange(1), 1)
        positions = [Position(alphabet.terminal(each.symbols)) for each in chain.positions]
        return Tracer(replace(chain, positions=positions), self.setup).alignment(one, distance)
