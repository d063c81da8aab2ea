"""Scores of a batch against all classes, each by the engine that suits it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from structpr.core import decisions
from structpr.core.arrays import Floats
from structpr.core.batch import Batch
from structpr.core.costs import Costs
from structpr.core.semirings import MAX_MIN
from structpr.grammar.definitions import Etalons
from structpr.parsing.acceptors import Acceptors
from structpr.parsing.channels import exact_channel, probability_channel
from structpr.parsing.compiled import Compiled
from structpr.parsing.layout import Layout
from structpr.parsing.pairs import EtalonDistances
from structpr.parsing.sweeping import DistanceSweeper, Sweeper

# Some classes, and what gives their scores in the shape (classes, strings).
Group = tuple[list[int], Callable[..., Any]]


class Scorer:
    """Scores have the shape (strings, classes), and are NaN where a budget ran out."""

    def __init__(
        self, classes: Sequence[Compiled], costs: Sequence[Costs], noise: Costs | None
    ) -> None:
        self.classes, self.costs, self.noise = classes, costs, noise
        self.alphabet = classes[0].alphabet

    @cached_property
    def _finite(self) -> list[int]:
        return [index for index, each in enumerate(self.classes) if each.engine == "finite"]

    @cached_property
    def _acceptors(self) -> Acceptors:
        return Acceptors([self.classes[index].automaton("plain") for index in self._finite])

    def _collect(
        self, groups: list[Group], batch: Batch, n_jobs: int | None, limits: Floats | None = None
    ) -> Floats:
        scores = np.empty((len(self.classes), len(batch)))
        for indices, score in groups:
            limit = () if limits is None else (limits[indices].max(),)
            scores[indices] = score(batch, *limit, n_jobs)
        return scores.T

    def exact(self, batch: Batch, n_jobs: int | None) -> decisions.Decisions:
        """The first class that accepts, in one pass if all classes are regular."""
        if len(self._finite) == len(self.classes):
            return decisions.matched(self._acceptors.first(batch, n_jobs), len(self.classes))
        return decisions.exact(self.accepts(batch, n_jobs))

    def accepts(self, batch: Batch, n_jobs: int | None) -> Floats:
        return self._collect([(self._finite, self._acceptors.accepts)], batch, n_jobs)

    def distances(self, batch: Batch, n_jobs: int | None, limits: Floats | None = None) -> Floats:
        """A distance beyond its class's limit may be given as `inf`."""
        limits = np.full(len(self.classes), np.inf) if limits is None else limits
        return self._collect(self._distance_groups, batch, n_jobs, limits)

    def log_probabilities(self, batch: Batch, n_jobs: int | None) -> Floats:
        return self._collect(self._probability_groups, batch, n_jobs)

    def memberships(self, batch: Batch, n_jobs: int | None) -> Floats:
        return self._collect(self._membership_groups, batch, n_jobs)

    @cached_property
    def _distance_groups(self) -> list[Group]:
        alike: dict[tuple[Costs, bool], list[int]] = {}
        for index in self._finite:
            listed = self.classes[index].etalons is not None
            alike.setdefault((self.costs[index], listed), []).append(index)
        return [
            (
                indices,
                (self._etalon_distances if listed else self._automaton_distances)(indices, costs),
            )
            for (costs, listed), indices in alike.items()
        ]

    def _automaton_distances(self, indices: list[int], costs: Costs) -> Callable[..., Floats]:
        layout = Layout.of_automata([self.classes[index].automaton("plain") for index in indices])
        return DistanceSweeper(layout, costs, self.alphabet).distances

    def _etalon_distances(self, indices: list[int], costs: Costs) -> Callable[..., Floats]:
        bodies = (self.classes[index].definition.body for index in indices)
        lists = [body.strings for body in bodies if isinstance(body, Etalons)]
        etalons = Batch.pack(list(chain(*lists)), self.alphabet.words).canonical(self.alphabet)
        outputs = np.repeat(np.arange(len(lists)), [len(strings) for strings in lists])
        return EtalonDistances(etalons, outputs, len(lists), costs, self.alphabet).distances

    @cached_property
    def _probability_groups(self) -> list[Group]:
        # Extra symbols come before ideal ones, so they must not be counted again on empty arcs.
        automata = [
            self.classes[index].automaton("stochastic").remove_epsilon() for index in self._finite
        ]
        layout = Layout.of_automata(automata)
        sweeper = Sweeper(layout, probability_channel(layout.labels, self.alphabet, self.noise))
        return [(self._finite, sweeper.log_probabilities)]

    @cached_property
    def _membership_groups(self) -> list[Group]:
        layout = Layout.of_automata(
            [self.classes[index].automaton("fuzzy") for index in self._finite]
        )
        return [
            (
                self._finite,
                Sweeper(layout, exact_channel(layout.labels, self.alphabet, MAX_MIN)).scores,
            )
        ]
