"""How each case of an event log keeps to the classes."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from structpr.classes.domain import Packed
from structpr.core.alphabet import String
from structpr.core.arrays import Array
from structpr.core.batch import as_list
from structpr.core.edits import Edit
from structpr.core.errors import InputError
from structpr.core.symbols import SymbolSet
from structpr.engines.engine import DeadEnd, Task
from structpr.formats.frames import Frame, is_frame
from structpr.formats.records import Records
from structpr.model.explanation import Explanation
from structpr.model.results import Result, Results

if TYPE_CHECKING:
    from structpr.model.language import Language
    from structpr.model.model import Model


class Conformance(NamedTuple):
    """`verdict` is "conforms", "unfinished" (valid so far) or "deviant"."""

    result: Result
    verdict: str
    nearest: str  # the decided class, or for a rejected case the nearest
    cost: float  # the distance to that class
    position: int | None = None  # of the first event that no class allows, or of the missing one
    found: str | None = None  # that event
    expected: SymbolSet = SymbolSet()  # what any class would allow there
    may_end: bool = False  # whether the case could have ended there
    fitness: float = 1.0  # from 0 to 1, or NaN if forbidden edits leave it without a scale


@dataclass
class Summary:
    """Of a whole log.

    `missing` and `extra` count the moves of each activity, and `deviations` the cases of each
    alignment that has such a move.
    """

    cases: int = 0
    conforming: int = 0
    total_cost: float = 0.0
    total_fitness: float = 0.0
    missing: Counter[str] = field(default_factory=Counter)
    extra: Counter[str] = field(default_factory=Counter)
    deviations: Counter[tuple[Edit, ...]] = field(default_factory=Counter, repr=False)

    @property
    def mean_fitness(self) -> float:
        return self.total_fitness / self.cases if self.cases else math.nan

    @property
    def share_conforming(self) -> float:
        return self.conforming / self.cases if self.cases else math.nan

    def add(self, case: Conformance, moves: Sequence[Edit], count: int = 1) -> None:
        """Count some equal cases. A substitution has some activities missing and others extra."""
        self.cases += count
        if case.verdict == "conforms":
            self.conforming += count
        self.total_cost += count * case.cost
        self.total_fitness += count * case.fitness
        edits = [move for move in moves if move.kind != "match"]
        if edits:
            self.deviations[tuple(moves)] += count
        for move in (each for each in edits if each.kind != "swap"):
            for activity in move.ideal_symbols:
                self.missing[activity] += count
            for activity in move.observed_symbols:
                self.extra[activity] += count

    def __add__(self, other: Summary) -> Summary:
        return Summary(**{name: own + vars(other)[name] for name, own in vars(self).items()})


class Variants(dict[Sequence[str], Conformance]):
    """The outcomes of distinct traces."""

    def __init__(self, results: Results) -> None:
        self.results = results

    def explained(self, model: Model) -> Iterator[Explanation]:
        """Each trace, set against its nearest class."""
        return model.explain_all(list(self), self.results, n_jobs=1)


class Cases(list[Conformance]):
    """The outcome of each case of a log. `ids` are their names, if the log has any."""

    def __init__(
        self,
        model: Model,
        cases: Variants,
        picks: Array,
        ids: list[str] | None,
    ) -> None:
        self._model = model
        self._distinct = list(cases.values())
        self._variants = cases
        self._picks: list[int] = picks.tolist()
        self.ids = ids
        super().__init__(self._distinct[pick] for pick in self._picks)

    @cached_property
    def _distinct_moves(self) -> list[list[Edit]]:
        return [each.alignment or [] for each in self._variants.explained(self._model)]

    @cached_property
    def moves(self) -> list[list[Edit]]:
        """The cheapest alignment of each case with its nearest class."""
        return [self._distinct_moves[pick] for pick in self._picks]

    def summary(self) -> Summary:
        """The mean fitness, the share that conforms, and the activities missing or extra."""
        summary = Summary()
        for pick, count in Counter(self._picks).items():
            summary.add(self._distinct[pick], self._distinct_moves[pick], count)
        return summary

    def report(self, path: str | PathLike[str], title: str = "Conformance") -> None:
        """Write the `summary` as an HTML page, with the deviations marked on the process."""
        from structpr.formats.guard import REPORT, Output, guard_outputs
        from structpr.model.process_report import write_report

        guard_outputs(self._model.specification.files, Output(path, REPORT))
        write_report(self._model, self.summary(), path, title)


class _Fitness:
    """A cost, set against that of all events being extra and the cheapest string missing."""

    def __init__(self, language: Language) -> None:
        alphabet = language.alphabet
        costs = language.costs
        scorer = language.scorer
        self._alphabet = alphabet
        self._gap = float(costs.gap)
        self._extra = cache(lambda event: costs.cost("extra", observed=alphabet.canonical(event)))
        self._cheapest = cache(lambda: float(scorer.known_distances(scorer.pack([()]), 1)[0, 0]))

    def of(self, trace: Sequence[str], cost: float) -> float:
        if cost == 0:
            return 1.0
        worst: float = sum(map(self._extra, self._alphabet.split(trace))) + self._cheapest()
        if len(trace):
            worst += self._gap
        if not (0 < worst < math.inf and cost < math.inf):
            return math.nan
        return 0.0 if math.isclose(cost, worst, rel_tol=1e-12) else 1 - cost / worst


def require_words(model: Model, traces: Iterable[Sequence[str]]) -> None:
    """Refuse a grammar of characters for a log whose activities are words."""
    events = (event for trace in traces for event in trace)
    if not model.alphabet.words and any(len(event) > 1 for event in events):
        raise InputError("activities are whole words, so the grammar file must say `symbols words`")


def conformance(
    model: Model, traces: Iterable[String] | Frame | Records, n_jobs: int | None, **settings: Any
) -> Cases:
    if is_frame(traces):
        from structpr.formats.events import read_events

        traces = read_events(traces)
    ids = None
    if isinstance(traces, Records):
        ids = traces.ids
        traces = traces.strings
        require_words(model, traces)
    _, cases, picks = distinct_conformance(model, cast(Iterable[String], traces), n_jobs, settings)
    return Cases(model, cases, picks, ids)


def distinct_conformance(
    model: Model, traces: Iterable[String], n_jobs: int | None, settings: dict[str, Any]
) -> tuple[Results, Variants, Array]:
    """The results and the outcomes of the distinct traces, and each trace's index among those."""
    for compiled in model.scorer.classes:
        compiled.require_grammar()
    indices: dict[Sequence[str], int] = {}
    keys = (each if isinstance(each, str) else tuple(each) for each in as_list(traces))
    picks = np.array([indices.setdefault(key, len(indices)) for key in keys], np.intp)
    distinct = list(indices)
    results = model.classify(distinct, n_jobs=n_jobs, **settings)
    scales = {name: _Fitness(model[name]) for name in model}
    known = Variants(results)
    explanations = model.explain_all(distinct, results, n_jobs=n_jobs)
    ends = _dead_ends(model, distinct, n_jobs)
    for trace, result, explanation, end in zip(distinct, results, explanations, ends, strict=True):
        nearest = explanation.language.name
        cost = explanation.cost
        fitness = scales[nearest].of(trace, cost)
        if end is None:
            known[trace] = Conformance(result, "conforms", nearest, cost, fitness=fitness)
            continue
        found = next(iter(model.alphabet.split(trace)[end.position :]), None)
        verdict = "unfinished" if found is None else "deviant"
        place = end.position, found, end.expected, end.may_end
        known[trace] = Conformance(result, verdict, nearest, cost, *place, fitness)
    return results, known, picks


def _dead_ends(
    model: Model, traces: list[Sequence[str]], n_jobs: int | None
) -> list[DeadEnd | None]:
    """Where each trace leaves the last of the classes. None if one of them accepts it."""
    rejected = np.flatnonzero(~model.accepts(traces, n_jobs=n_jobs).any(axis=1)).tolist()

    def work(batch: Packed, jobs: int | None) -> list[DeadEnd]:
        if not len(batch):
            return []
        engines = (each.engine_for(Task.DEAD_END) for each in model.scorer.classes)
        ends = zip(*(engine.dead_ends(batch, jobs) for engine in engines), strict=True)
        return [_furthest(list(filter(None, each))) for each in ends]

    parts = model.map_packed(work, [traces[row] for row in rejected], n_jobs)
    found = dict(zip(rejected, chain.from_iterable(parts), strict=True))
    return list(map(found.get, range(len(traces))))


def _furthest(ends: list[DeadEnd]) -> DeadEnd:
    if len(ends) == 1:
        return ends[0]
    position = max(end.position for end in ends)
    furthest = [end for end in ends if end.position == position]
    expected = SymbolSet.union(end.expected for end in furthest)
    return DeadEnd(position, expected, any(end.may_end for end in furthest))
