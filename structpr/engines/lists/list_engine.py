"""The engine for a class that is a large list, or holds some."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.batch import Batch
from structpr.core.edits import Changes, Edit
from structpr.core.limits import limit_error
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Engine, Task
from structpr.engines.fields.field_engine import FieldEngine
from structpr.engines.fields.styles import listed
from structpr.engines.plan import choice

if TYPE_CHECKING:
    from structpr.engines.fields.aligner import Aligner


class ListEngine(Engine[Batch]):
    """It finds paths as for fields, with ever more edits. What an index cannot settle is left to
    the engine that the class would have without it, if that can hold the lists.
    """

    tasks = frozenset([Task.ACCEPT, Task.GRADE, Task.DISTANCE, Task.ALIGN])
    keeps_parts = True
    keeps_long_edits = True
    aligns_batches = True

    def __init__(self, classes: Sequence[Compiled]) -> None:
        super().__init__(classes)
        (self.compiled,) = classes
        self._fields = self.compiled.engine(FieldEngine)

    @classmethod
    def serves(cls, compiled: Compiled, task: Task) -> bool:
        if task not in cls.tasks or compiled.body.beyond or compiled.type.number < 2:
            return False
        own = compiled.derived(listed)
        if task in (Task.ACCEPT, Task.GRADE):
            least = compiled.setup.thresholds.least_listed_alone
            return any(len(each) >= least for each in own.listings) or not own.can_be_laid_out
        return bool(own.listings)

    def accepts(self, batch: Batch, n_jobs: int | None) -> Floats:
        distances = _distances(self._fields.aligner("exact"), batch, 0, False)
        return np.where(np.isnan(distances), np.nan, distances == 0)[None]

    @cached_property
    def _other(self) -> Engine[Any]:
        kind = choice(self.compiled, Task.DISTANCE, but=ListEngine)
        assert kind is not None
        return self.compiled.engine(kind)

    def distances(self, batch: Batch, limit: float, n_jobs: int | None) -> Floats:
        has_other = self.compiled.derived(listed).has_other_engine
        distances = _distances(self._fields.aligner("nearest"), batch, limit, has_other)
        rest = np.flatnonzero(np.isnan(distances))
        if len(rest) and has_other:
            distances[rest] = self._other.distances(batch.take(rest), limit, n_jobs)[0]
        return distances[None]

    def align(self, one: Batch, distance: float) -> list[Edit]:
        return self.alignments(one, np.array([distance]), 1)[0].alignment(one.symbols(0))

    def alignments(self, batch: Batch, distances: Floats, n_jobs: int | None) -> list[Changes]:
        from structpr.engines.lists.edits import changes_of
        from structpr.kernels.fields.graph import TOO_LARGE

        aligned = self._fields.whole.align(batch, np.arange(len(batch)), distances, judged=False)
        if (aligned.verdicts == TOO_LARGE).any():
            raise limit_error("chart", "the repair of a string")
        return changes_of(aligned, batch)


def _distances(aligner: Aligner, batch: Batch, limit: float, indexed_only: bool) -> Floats:
    distances = np.full(len(batch), np.inf)
    for aligned in aligner.deepening(batch, limit, False, indexed_only):
        aligned.put_distances(distances)
    return distances
