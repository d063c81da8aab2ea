"""The engine for the distances to lists of strings."""

from collections.abc import Hashable
from functools import cached_property

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.batch import Batch
from structpr.core.edits import Edit
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Task
from structpr.engines.etalons.edit_distance import EtalonDistances
from structpr.engines.finite.lattice import Tracer
from structpr.engines.finite.layout import Layout
from structpr.engines.string_engine import StringEngine


class EtalonEngine(StringEngine):
    tasks = frozenset([Task.DISTANCE, Task.ETALON_DISTANCE, Task.ALIGN])

    @classmethod
    def group(cls, compiled: Compiled, task: Task) -> Hashable:
        return compiled.setup.costs

    @cached_property
    def _etalons(self) -> Batch:
        alphabet = self.setup.reading.alphabet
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

    def repair(self, one: Batch, distance: float) -> list[Edit]:
        nearest = self._etalons.take(self.etalon_distances(one, distance, 1).argmin(axis=0))
        chain = Layout.of_strings(nearest.canonical(self.setup.reading.alphabet), np.arange(1), 1)
        return Tracer(chain, self.setup).alignment(one, distance)
