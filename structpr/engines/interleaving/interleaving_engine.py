"""The engine for a class with `||`, which does not multiply its branches out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.batch import Batch
from structpr.core.edits import Changes, Edit
from structpr.core.errors import LimitError
from structpr.core.limits import limit_error
from structpr.core.semirings import MIN_PLUS
from structpr.core.symbols import SymbolSet
from structpr.engines.channel import Channel, exact_channel
from structpr.engines.compiled import Compiled
from structpr.engines.cost_table import CostTable, edit_surcharge
from structpr.engines.engine import DeadEnd, Task
from structpr.engines.finite.finite_engine import FiniteEngine
from structpr.engines.finite.sweeper import bound_in_units
from structpr.engines.string_engine import StringEngine
from structpr.grammar.expressions import (
    Expression,
    Interleaving,
    Terminal,
    choose,
    concatenate,
    replace_interleavings,
)
from structpr.grammar.trees import Derivation

if TYPE_CHECKING:
    from structpr.engines.interleaving.solver import Job, Solver

# The finite engine does these on vector lanes, so it wins on automata this many times larger.
_ON_LANES = (Task.ACCEPT, Task.GRADE, Task.DISTANCE)
_LANES_GAIN = 10


class InterleavingEngine(StringEngine):
    """Scores are NaN for a string that would pass the limits `search` and `chart`."""

    tasks = frozenset([*_ON_LANES, Task.ALIGN, Task.DEAD_END, Task.DERIVE, Task.PARSE])
    aligns_batches = True

    def __init__(self, classes: Sequence[Compiled]) -> None:
        super().__init__(classes)
        (self.compiled,) = classes
        assert self.compiled.forking is not None
        self.forking = self.compiled.forking

    @classmethod
    def serves(cls, compiled: Compiled, task: Task) -> bool:
        forking = compiled.forking
        if task not in cls.tasks or forking is None or not forking.automaton.n_states:
            return False
        if task is Task.DEAD_END or not compiled.is_finite_state:
            return True
        most = compiled.setup.thresholds.most_multiplied_arcs
        if forking.size.arcs <= (most * _LANES_GAIN if task in _ON_LANES else most):
            return False
        # If any symbol can stand for any other, no branch can be solved apart.
        return task not in (Task.DISTANCE, Task.ALIGN) or (
            compiled.setup.costs.default("substitute") == math.inf
        )

    def _solver(self, channel: Channel) -> Solver:
        from structpr.engines.interleaving.solver import Solver

        return Solver(self.forking, channel, self.setup.thresholds)

    @cached_property
    def _exact(self) -> Solver:
        return self._solver(exact_channel(self.forking.terminals, self.setup.reading, MIN_PLUS))

    @cached_property
    def _table(self) -> CostTable:
        return CostTable(self.setup.costs, self.forking.terminals, self.setup.reading)

    @cached_property
    def _measurer(self) -> Solver:
        return self._solver(self._table.channel())

    @cached_property
    def _aligner(self) -> Solver:
        return self._solver(self._table.channel(edit_surcharge(self.setup.costs)))

    def _solved(self, solver: Solver, job: Job, bound: float = math.inf) -> FiniteEngine | None:
        """Work on a job. The answer is the engine that takes the strings left, if there is one."""
        solver.solve_short(job)
        if len(job.open_rows) and self.compiled.is_finite_state:
            return self.compiled.engine(FiniteEngine)
        solver.solve_rest(job, bound)
        return None

    def accepts(self, batch: Batch, n_jobs: int | None) -> Floats:
        job = self._exact.job(batch, n_jobs)
        finite = self._solved(self._exact, job)
        accepted = np.where(np.isnan(job.costs), np.nan, job.costs == 0)
        if finite:
            accepted[job.open_rows] = finite.accepts(batch.take(job.open_rows), n_jobs)[0]
        return accepted[None]

    def distances(self, batch: Batch, limit: float, n_jobs: int | None) -> Floats:
        job = self._measurer.job(batch, n_jobs)
        finite = self._solved(self._measurer, job, bound_in_units(self.setup.costs, limit))
        distances: Floats = self._table.cost(job.costs.copy())
        if finite:
            distances[job.open_rows] = finite.distances(batch.take(job.open_rows), limit, n_jobs)[0]
        return distances[None]

    def repair(self, one: Batch, distance: float) -> list[Edit]:
        (changes,) = self.alignments(one, np.array([distance]), 1)
        if changes is not None:
            return changes.alignment(one.symbols(0))
        if not self.compiled.is_finite_state:
            raise _given_up("aligning a string")
        return self.compiled.engine(FiniteEngine).repair(one, distance)

    def alignments(
        self, batch: Batch, distances: Floats, n_jobs: int | None
    ) -> list[Changes | None]:
        """None for a string that is left to `repair`."""
        job = self._aligner.job(batch, n_jobs, tracing=True)
        self._solved(self._aligner, job)
        found = self._table.changes(batch, *job.steps())
        return [
            None if unknown else x for x, unknown in zip(found, np.isnan(job.costs), strict=True)
        ]

    def dead_end(self, one: Batch) -> DeadEnd | None:
        return self.dead_ends(one, 1)[0]

    def dead_ends(self, batch: Batch, n_jobs: int | None) -> list[DeadEnd | None]:
        job = self._exact.dead_ends(batch, n_jobs)
        if len(job.open_rows):
            raise _given_up("finding where a string goes wrong")
        atoms = self._exact.channel.partition.atoms
        # Atoms also hold what only meets a position, such as a code for an uncertain base.
        written = SymbolSet.union(each.symbols for each in self.forking.terminals)

        @cache
        def symbols(flags: bytes) -> SymbolSet:
            return SymbolSet.union(atoms[at] for at, flag in enumerate(flags) if flag) & written

        places, expected, may_end = job.ends
        rows = zip(job.costs.tolist(), places.tolist(), expected, may_end.tolist(), strict=True)
        return [
            DeadEnd(place, symbols(flags.tobytes()), ends) if cost else None
            for cost, place, flags, ends in rows
        ]

    def derivations(self, one: Batch, count: int) -> list[Derivation]:
        """Parse with rules in which each `||` gives only the stretches that it has in one run."""
        job = self._exact.job(one, 1, tracing=True)
        self._exact.search(job)
        if len(job.open_rows):
            raise _given_up("parsing a string")
        if job.costs[0]:
            return []
        positions = self.forking.terminals
        reads = [Terminal(positions[number].symbols) for number in job.readers]
        stretches: dict[Interleaving | None, dict[Expression, None]] = {}
        for fork, begin, end in self._exact.outer_stretches(job):
            stretches.setdefault(fork.written, {})[concatenate(reads[begin:end])] = None

        def restricted(interleaving: Interleaving) -> Expression:
            return choose(stretches.get(interleaving, [Terminal(SymbolSet())]))

        grammar = self.compiled.skeleton
        rules = (
            replace(x, right=replace_interleavings(x.right, restricted)) for x in grammar.rules
        )
        narrowed = self.compiled.with_skeleton(replace(grammar, rules=tuple(rules)))
        return narrowed.engine_for(Task.DERIVE).derivations(one, count)


def _given_up(work: str) -> LimitError:
    return limit_error("search", f"{work} among the branches of `||`")
