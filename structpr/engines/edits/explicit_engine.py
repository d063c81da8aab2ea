"""The engine for long edits in any class of type 2 or 3, and for the costs and limits of parts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from structpr.core.arrays import Floats
from structpr.core.batch import Batch
from structpr.core.errors import InputError
from structpr.core.symbols import quote
from structpr.engines.compiled import Compiled
from structpr.engines.context_free.context_free_engine import ContextFreeEngine
from structpr.engines.engine import Engine, Task

if TYPE_CHECKING:
    from structpr.engines.search.matcher import Matcher
    from structpr.engines.search.sought import Sought


class ExplicitEngine(Engine[Batch]):
    """It writes out every edit, and hands that grammar to the finite or the context-free engine."""

    tasks = frozenset([Task.DISTANCE, Task.ALIGN, Task.SEARCH, Task.WINDOWED_SEARCH])
    keeps_parts = True
    keeps_long_edits = True

    def __init__(self, classes: Sequence[Compiled]) -> None:
        from structpr.engines.edits.explicit_grammar import with_explicit_edits

        super().__init__(classes)
        self.edited = with_explicit_edits(classes[0])
        self.aligns_batches = self.edited.engine_for(Task.ALIGN).aligns_batches

    @classmethod
    def serves(cls, compiled: Compiled, task: Task) -> bool:
        is_needed = compiled.parts_bear_on(task) or compiled.long_edits_bear_on(task)
        return task in cls.tasks and is_needed and compiled.type.number >= 2

    def distances(self, batch: Batch, limit: float, n_jobs: int | None) -> Floats:
        engine = self.edited.engine_for(Task.DISTANCE)
        if not isinstance(engine, ContextFreeEngine):
            return engine.distances(batch, limit, n_jobs)
        # The rules as they were written may have a table, which those with edits never have.
        return engine.distances_beside(self.classes[0], batch, limit, n_jobs)

    def align(self, one: Batch, distance: float) -> Any:
        return self.edited.engine_for(Task.ALIGN).align(one, distance)

    def changes(self, one: Batch, distance: float) -> Any:
        return self.edited.engine_for(Task.ALIGN).changes(one, distance)

    def alignments(self, batch: Batch, distances: Floats, n_jobs: int | None) -> Sequence[Any]:
        return self.edited.engine_for(Task.ALIGN).alignments(batch, distances, n_jobs)

    def matcher(self, sought: Sought) -> Matcher:
        if sought.is_lazy and not sought.compiled.pricing_parts:
            raise InputError(
                f"the class {quote(self.edited.name)} has a lazy repeat and is parsed; a search "
                f"for such a class cannot use {sought.compiled.long_edit}"
            )
        if sought.is_lazy:
            raise InputError(
                f"the class {quote(self.edited.name)} has a lazy repeat, and a part with costs or "
                "a limit; a search can keep to either, but not to both"
            )
        return self.edited.engine_for(sought.task).matcher(replace(sought, edited=self.edited))
