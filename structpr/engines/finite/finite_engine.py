"""The engine for classes that have finite automata. It runs all of a group's at once."""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from structpr.automata.epsilon import remove_epsilon
from structpr.automata.finite import Automaton
from structpr.core import decisions
from structpr.core.arrays import Bools, Floats
from structpr.core.batch import Batch
from structpr.core.edits import Changes, Edit
from structpr.core.errors import LimitError
from structpr.core.semirings import MAX_MIN
from structpr.engines.channel import exact_channel
from structpr.engines.compiled import Compiled
from structpr.engines.edits.writing import AutomatonWriting
from structpr.engines.engine import Task
from structpr.engines.finite.acceptors import Acceptors
from structpr.engines.finite.lattice import Tracer
from structpr.engines.finite.layout import Layout
from structpr.engines.finite.sweeper import DistanceSweeper, ProbabilitySweeper, Sweeper
from structpr.engines.string_engine import StringEngine
from structpr.grammar.rules import Weighting

if TYPE_CHECKING:
    from structpr.engines.search.matcher import Matcher
    from structpr.engines.search.sought import Sought


def _without_empty_arcs(compiled: Compiled) -> Automaton | None:
    """Extra symbols come before ideal ones, and must not count again on empty arcs.

    The answer is None if a weight would be too small for a float. The parsers can hold those.
    """
    try:
        with np.errstate(under="raise"):
            return compiled.automaton("stochastic").remove_epsilon()
    except FloatingPointError:
        return None


class FiniteEngine(StringEngine):
    aligns_batches = True
    keeps_long_edits = True
    tasks = frozenset(
        [Task.ACCEPT, Task.DISTANCE, Task.PROBABILITY, Task.GRADE, Task.ALIGN, Task.SEARCH]
    )

    @classmethod
    def serves(cls, compiled: Compiled, task: Task) -> bool:
        if task not in cls.tasks or not compiled.is_finite_state:
            return False
        return task is not Task.PROBABILITY or compiled.derived(_without_empty_arcs) is not None

    @classmethod
    def group(cls, compiled: Compiled, task: Task) -> Hashable:
        return compiled.setup.costs if task is Task.DISTANCE else None

    def _layout(self, weighting: Weighting) -> Layout:
        return Layout.of_automata([each.automaton(weighting) for each in self.classes])

    @cached_property
    def _acceptors(self) -> Acceptors:
        return Acceptors([each.automaton("plain") for each in self.classes], self.setup)

    def accepts(self, batch: Batch, n_jobs: int | None) -> Bools:
        return self._acceptors.accepts(batch, n_jobs)

    def first_accepting(self, batch: Batch, n_jobs: int | None) -> decisions.Decisions:
        return decisions.matched(self._acceptors.first(batch, n_jobs), len(self.classes))

    @cached_property
    def _distances(self) -> DistanceSweeper:
        if not self.setup.costs.long_edit:
            return DistanceSweeper(self._layout("plain"), self.setup)
        automata = [each.automaton("plain") for each in self.classes]
        growth = self.setup.thresholds.most_layered_growth
        with suppress(LimitError):
            direct = [remove_epsilon(each, growth * (each.n_arcs + 50)) for each in automata]
            if growth:
                return DistanceSweeper(Layout.of_automata(direct), self.setup)
        writing = AutomatonWriting.of(self.setup)
        written = [writing.automaton(each) for each in automata]
        return DistanceSweeper(Layout.of_automata(written), writing.setup)

    def distances(self, batch: Batch, limit: float, n_jobs: int | None) -> Floats:
        return self._distances.distances(batch, limit, n_jobs)

    @cached_property
    def _probabilities(self) -> ProbabilitySweeper:
        automata = (each.derived(_without_empty_arcs) for each in self.classes)
        return ProbabilitySweeper(Layout.of_automata(list(filter(None, automata))), self.setup)

    def log_probabilities(self, batch: Batch, n_jobs: int | None) -> Floats:
        return self._probabilities.log_probabilities(batch, n_jobs)

    @cached_property
    def _grades(self) -> Sweeper:
        layout = self._layout("fuzzy")
        channel = exact_channel(layout.positions, self.setup.reading, MAX_MIN)
        return Sweeper(layout, channel, self.setup.thresholds)

    def grades(self, batch: Batch, n_jobs: int | None) -> Floats:
        return self._grades.scores(batch, n_jobs)

    @cached_property
    def _tracer(self) -> Tracer:
        return Tracer(self._layout("plain"), self.setup)

    def repair(self, one: Batch, distance: float) -> list[Edit]:
        return self._tracer.changes(one, np.array([distance]))[0]

    def alignments(self, batch: Batch, distances: Floats, n_jobs: int | None) -> list[Changes]:
        return self._tracer.changes(batch, distances)

    def matcher(self, sought: Sought) -> Matcher:
        from structpr.engines.search.regular import RegularSearch

        return RegularSearch(sought)
