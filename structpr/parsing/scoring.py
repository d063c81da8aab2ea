"""Scores of a batch against all classes. Finite-state ones are swept together, the rest parsed."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from structpr.automata.finite import Automaton
from structpr.core import decisions
from structpr.core.arrays import Floats
from structpr.core.batch import Batch
from structpr.core.costs import Costs
from structpr.core.semirings import MAX_MIN
from structpr.grammar.definitions import Etalons
from structpr.grammar.rules import Weighting
from structpr.parsing.acceptors import Acceptors
from structpr.parsing.channels import exact_channel
from structpr.parsing.compiled import Compiled
from structpr.parsing.layout import Layout
from structpr.parsing.pairs import EtalonDistances
from structpr.parsing.sweeping import DistanceSweeper, ProbabilitySweeper, Sweeper

# Some classes, and what gives their scores in the shape (classes, strings).
Group = tuple[list[int], Callable[..., Any]]


class Scorer:
    """Scores have the shape (strings, classes), and are NaN where a budget ran out."""

    def __init__(self, classes: Sequence[Compiled]) -> None:
        self.classes, self.alphabet = classes, classes[0].alphabet

    def exact(self, batch: Batch, n_jobs: int | None) -> decisions.Decisions:
        """The first class that accepts. A string is not parsed for a class that comes too late."""
        first = np.full(len(batch), -1)
        if self._finite:
            first = self._acceptors.first(batch, n_jobs)
        if not self._parsed:
            return decisions.matched(first, len(self.classes))
        accepted = np.take([*self._finite, -1], first)[:, None] == np.arange(len(self.classes))
        scores = accepted.astype(float)
        for index in self._parsed:
            rows = np.flatnonzero(~scores[:, :index].any(axis=1))
            open_strings = batch if len(rows) == len(batch) else batch.take(rows)
            scores[rows, index] = self.classes[index].parser.accepts(open_strings, n_jobs)
        return decisions.exact(scores)

    def accepts(self, batch: Batch, n_jobs: int | None) -> Floats:
        groups: list[Group] = [(self._finite, self._acceptors.accepts)] if self._finite else []
        return self._collect(groups, "accepts", batch, n_jobs)

    def distances(self, batch: Batch, n_jobs: int | None, limits: Floats | None = None) -> Floats:
        """A distance beyond its class's limit may be given as `inf`."""
        limits = np.full(len(self.classes), np.inf) if limits is None else limits
        return self._collect(self._distance_groups, "distances", batch, n_jobs, limits)

    def log_probabilities(self, batch: Batch, n_jobs: int | None) -> Floats:
        return self._collect(self._probability_groups, "log_probabilities", batch, n_jobs)

    def memberships(self, batch: Batch, n_jobs: int | None) -> Floats:
        return self._collect(self._membership_groups, "memberships", batch, n_jobs)

    def _collect(
        self,
        finite: list[Group],
        method: str,
        batch: Batch,
        n_jobs: int | None,
        limits: Floats | None = None,
    ) -> Floats:
        """The scores of the finite-state groups, and for each other class its parser's `method`."""
        scores = np.empty((len(self.classes), len(batch)))
        parsed = [([index], getattr(self.classes[index].parser, method)) for index in self._parsed]
        for indices, score in (*finite, *parsed):
            limit = () if limits is None else (limits[indices].max(),)
            scores[indices] = score(batch, *limit, n_jobs)
        return scores.T

    @cached_property
    def _finite(self) -> list[int]:
        return [index for index, each in enumerate(self.classes) if each.is_finite_state]

    @cached_property
    def _parsed(self) -> list[int]:
        return [index for index, each in enumerate(self.classes) if not each.is_finite_state]

    def _automata(self, weighting: Weighting) -> list[Automaton]:
        return [self.classes[index].automaton(weighting) for index in self._finite]

    @cached_property
    def _acceptors(self) -> Acceptors:
        return Acceptors(self._automata("plain"))

    @cached_property
    def _distance_groups(self) -> list[Group]:
        alike: dict[tuple[Costs, bool], list[int]] = {}
        for index in self._finite:
            each = self.classes[index]
            alike.setdefault((each.costs, each.definition.form == "etalons"), []).append(index)
        return [
            (indices, (self._to_etalons if listed else self._to_automata)(indices, costs))
            for (costs, listed), indices in alike.items()
        ]

    def _to_automata(self, indices: list[int], costs: Costs) -> Callable[..., Floats]:
        layout = Layout.of_automata([self.classes[index].automaton("plain") for index in indices])
        return DistanceSweeper(layout, costs, self.alphabet).distances

    def _to_etalons(self, indices: list[int], costs: Costs) -> Callable[..., Floats]:
        bodies = (self.classes[index].definition.body for index in indices)
        lists = [body.strings for body in bodies if isinstance(body, Etalons)]
        etalons = Batch.pack(list(chain(*lists)), self.alphabet.words).canonical(self.alphabet)
        outputs = np.repeat(np.arange(len(lists)), [len(strings) for strings in lists])
        return EtalonDistances(etalons, outputs, len(lists), costs, self.alphabet).distances

    @cached_property
    def _probability_groups(self) -> list[Group]:
        groups: list[Group] = []
        swept: dict[int, Automaton] = {}
        for index, automaton in zip(self._finite, self._automata("stochastic"), strict=True):
            try:
                # Extra symbols come before ideal ones, and must not count again on empty arcs.
                with np.errstate(under="raise"):
                    swept[index] = automaton.remove_epsilon()
            except FloatingPointError:  # the parsers can hold weights that no float can
                groups.append(([index], self.classes[index].parser.log_probabilities))
        if swept:
            layout = Layout.of_automata(list(swept.values()))
            sweeper = ProbabilitySweeper(layout, self.alphabet, self.classes[0].noise)
            groups.append((list(swept), sweeper.log_probabilities))
        return groups

    @cached_property
    def _membership_groups(self) -> list[Group]:
        if not self._finite:
            return []
        layout = Layout.of_automata(self._automata("fuzzy"))
        channel = exact_channel(layout.labels, self.alphabet, MAX_MIN)
        return [(self._finite, Sweeper(layout, channel).scores)]
