"""Scores of a batch against several classes, from the engines that the plan picks."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from structpr.classes.domain import Packed, Value
from structpr.core import decisions
from structpr.core.arrays import Array, Floats, offsets_of, ragged_range
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Engine, Task
from structpr.engines.plan import Group, plan


class Scorer:
    """Scores have the shape (inputs, classes), and are NaN where a budget ran out."""

    def __init__(self, classes: Sequence[Compiled]) -> None:
        self.classes = classes
        self._plans: dict[Task, list[Group]] = {}

    @cached_property
    def pack(self) -> Callable[[Sequence[Value]], Packed]:
        return self.classes[0].file.domain.packer(self.classes)

    def groups(self, task: Task) -> list[Group]:
        if task not in self._plans:
            self._plans[task] = plan(self.classes, task)
        return self._plans[task]

    def first_accepting(self, batch: Packed, n_jobs: int | None) -> decisions.Decisions:
        """An input is not tried on an engine all of whose classes come too late to matter."""
        groups = self.groups(Task.ACCEPT)
        if len(groups) == 1:
            return groups[0].engine.first_accepting(batch, n_jobs)
        first = np.full(len(batch), len(self.classes))
        unknown = np.zeros(len(batch), bool)
        for indices, engine in groups:
            rows = np.flatnonzero(first > indices[0])
            made = engine.first_accepting(
                batch if len(rows) == len(batch) else batch.take(rows), n_jobs
            )
            found = np.take([*indices, len(self.classes)], made.winner)
            undecided = made.status == decisions.UNKNOWN
            found[undecided] = indices[0]
            earlier = found < first[rows]
            first[rows[earlier]] = found[earlier]
            unknown[rows[earlier]] = undecided[earlier]
        first[unknown | (first == len(self.classes))] = -1
        made = decisions.matched(first, len(self.classes))
        made.status[unknown] = decisions.UNKNOWN
        return made

    def accepts(self, batch: Packed, n_jobs: int | None) -> Floats:
        return self._scores(Task.ACCEPT, batch, lambda engine, _: engine.accepts(batch, n_jobs))

    def distances(self, batch: Packed, n_jobs: int | None, limits: Floats | None = None) -> Floats:
        """A distance beyond its class's limit may be given as any larger one."""

        def score(engine: Engine[Any], indices: list[int]) -> Floats:
            limit = np.inf if limits is None else limits[indices].max()
            return engine.distances(batch, limit, n_jobs)

        return self._scores(Task.DISTANCE, batch, score)

    def nearest(self, batch: Packed, n_jobs: int | None, limits: Floats) -> decisions.Decisions:
        """A family of classes stands as its closest member, except where that may be a tie."""
        families, others, rest = self._families
        if not families:
            return decisions.nearest(self.distances(batch, n_jobs, limits), limits)
        columns = []
        members = []
        for indices, engine in families:
            closest, distances = engine.closest(batch, float(limits[indices[0]]))
            columns.append(distances[:, None])
            members.append(np.take(indices, closest)[:, None])
        if others:
            columns.append(rest.distances(batch, n_jobs, limits[others]))
            members.append(np.broadcast_to(others, columns[-1].shape))
        own = limits[[*(indices[0] for indices, _ in families), *others]]
        made = decisions.nearest(np.hstack(columns), own)
        chosen = np.take_along_axis(np.hstack(members), made.winner[:, None], axis=1)[:, 0]
        winner = np.where(made.winner < 0, -1, chosen)
        again = np.flatnonzero(np.isin(made.status, (decisions.TIE, decisions.UNKNOWN)))
        tied = np.zeros((0, len(limits)), bool)
        if len(again):
            full = decisions.nearest(self.distances(batch.take(again), n_jobs, limits), limits)
            winner[again] = full.winner
            made.status[again] = full.status
            made.score[again] = full.score
            tied = full.tied
        return decisions.Decisions(winner, made.status, made.score, tied)

    @cached_property
    def _families(self) -> "tuple[list[Group], list[int], Scorer]":
        """Those that an engine takes for one class; and the other classes, with their scorer."""
        is_member = [each.offers(Task.CLOSEST) for each in self.classes]
        members = [index for index, flag in enumerate(is_member) if flag]
        others = [index for index, flag in enumerate(is_member) if not flag]
        groups = plan([self.classes[index] for index in members], Task.CLOSEST)
        families = [Group([members[at] for at in indices], engine) for indices, engine in groups]
        return families, others, Scorer([self.classes[index] for index in others])

    def log_probabilities(self, batch: Packed, n_jobs: int | None) -> Floats:
        return self._scores(
            Task.PROBABILITY, batch, lambda engine, _: engine.log_probabilities(batch, n_jobs)
        )

    def grades(self, batch: Packed, n_jobs: int | None) -> Floats:
        return self._scores(Task.GRADE, batch, lambda engine, _: engine.grades(batch, n_jobs))

    def _scores(
        self, task: Task, batch: Packed, score: Callable[[Engine[Any], list[int]], Array]
    ) -> Floats:
        scores = np.empty((len(self.classes), len(batch)))
        for indices, engine in self.groups(task):
            scores[indices] = score(engine, indices)
        return scores.T

    def etalon_distances(self, batch: Packed, limit: float, n_jobs: int | None) -> Floats:
        """Shape (inputs, etalons), with the etalons of all classes in order."""
        groups = self.groups(Task.ETALON_DISTANCE)
        if len(groups) == 1:
            return groups[0].engine.etalon_distances(batch, limit, n_jobs).T
        sizes = np.array([len(each.body.etalons) for each in self.classes])
        distances = np.empty((sizes.sum(), len(batch)))
        for indices, engine in groups:
            rows = ragged_range(offsets_of(sizes)[indices], sizes[indices])
            distances[rows] = engine.etalon_distances(batch, limit, n_jobs)
        return distances.T

    def known_distances(self, batch: Packed, n_jobs: int | None) -> Floats:
        """As `distances`. A class that has none gives 0 for its members, and NaN for the rest."""
        measured, others = self._by_distance
        if not others.classes:
            return self.distances(batch, n_jobs)
        has_distance = np.array([each in measured.classes for each in self.classes])
        distances = np.empty((len(batch), len(self.classes)))
        distances[:, has_distance] = measured.distances(batch, n_jobs)
        distances[:, ~has_distance] = np.where(others.accepts(batch, n_jobs) == 1, 0, np.nan)
        return distances

    @cached_property
    def _by_distance(self) -> "tuple[Scorer, Scorer]":
        measured = [each for each in self.classes if each.offers(Task.DISTANCE)]
        others = [each for each in self.classes if not each.offers(Task.DISTANCE)]
        return Scorer(measured), Scorer(others)
