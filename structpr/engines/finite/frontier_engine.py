"""The engine for large weighted automata in which a string reaches few states at a time.

Those are the deterministic ones, and those that back off along empty arcs, as smoothed n-grams do.
The sweep would pass every arc at every symbol. A string that reaches many states is left to it.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from structpr.automata.epsilon import SEMIRINGS
from structpr.automata.finite import EPSILON, Automaton
from structpr.core.arrays import Array, Floats, offsets_of, ragged_range
from structpr.core.batch import Batch
from structpr.core.parallel import map_chunks
from structpr.core.semirings import MAX_MIN
from structpr.engines.channel import POSITION_ROWS, Channel, exact_channel
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Engine, Task
from structpr.engines.finite.frontier_tables import Machine, Steps
from structpr.engines.plan import choice
from structpr.engines.probabilities import probability_channel
from structpr.engines.uncertain import is_only_for_outsiders
from structpr.grammar.positions import Position

# With so many labels, a symbol meets few arcs even if the automaton is not deterministic.
_MANY_LABELS = 50
# The empty paths that are listed for each state and arc, and the most arcs of one.
_PATHS_EACH = 8
_LONGEST_PATH = 200
# The symbols times classes of one call of the kernel.
_TASK_STEPS = 500_000


class _Closed(NamedTuple):
    """A weighted automaton with all its paths of empty arcs."""

    automaton: Automaton
    weight: Floats
    final_weight: Floats
    paths: Steps
    swept_arcs: int  # about how many arcs it has once the empty ones are removed


def _closed(automaton: Automaton) -> _Closed | None:
    """None if empty arcs form a cycle, or too many paths."""
    if automaton.weight is None or automaton.final_weight is None:
        return None
    n_states = automaton.n_states
    times = SEMIRINGS[automaton.weighting].array_times
    is_empty = automaton.label == EPSILON
    empty = np.flatnonzero(is_empty)
    empty = empty[np.argsort(automaton.source[empty], kind="stable")]
    degree = np.bincount(automaton.source[empty], minlength=n_states)
    first = offsets_of(degree)
    rounds = [Steps(automaton.source[empty], automaton.target[empty], automaton.weight[empty])]
    left = _PATHS_EACH * (n_states + automaton.n_arcs)
    while len(rounds[-1].key):
        source, target, weight = rounds[-1]
        counts = degree[target]
        left -= counts.sum()
        if left < 0 or len(rounds) > _LONGEST_PATH:
            return None
        arcs = empty[ragged_range(first[target], counts)]
        longer = times(weight.repeat(counts), automaton.weight[arcs])
        rounds.append(Steps(source.repeat(counts), automaton.target[arcs], longer))
    paths = Steps.joined(*rounds)
    reading = np.bincount(automaton.source[~is_empty], minlength=n_states)
    final_weight = np.where(automaton.output >= 0, automaton.final_weight, 0)
    swept_arcs = int(reading.sum() + reading[paths.target].sum())
    return _Closed(automaton, automaton.weight, final_weight, paths, swept_arcs)


def _suited(compiled: Compiled, automaton: Automaton) -> _Closed | None:
    """The automaton with its paths, if following it promises to be quicker than the sweep."""
    thresholds = compiled.setup.thresholds
    closed = _closed(automaton) if automaton.n_states else None
    if closed is None or closed.swept_arcs < thresholds.least_followed_arcs:
        return None
    if len(automaton.labels) >= _MANY_LABELS or not thresholds.least_followed_arcs:
        return closed
    reading = automaton.label != EPSILON
    keys = np.sort(automaton.source[reading] * len(automaton.labels) + automaton.label[reading])
    return None if (keys[1:] == keys[:-1]).any() else closed


def _stochastic(compiled: Compiled) -> _Closed | None:
    noise = compiled.setup.noise
    if noise is not None and not is_only_for_outsiders(noise, compiled.setup.reading.alphabet):
        return None
    return _suited(compiled, compiled.automaton("stochastic"))


def _fuzzy(compiled: Compiled) -> _Closed | None:
    return _suited(compiled, compiled.automaton("fuzzy"))


_FORMS = {Task.PROBABILITY: _stochastic, Task.GRADE: _fuzzy}


class _Follower:
    """The kernel's tables for some classes. It has none if they cannot hold the automata."""

    def __init__(self, classes: Sequence[Compiled], task: Task) -> None:
        self.setup = classes[0].setup
        self.is_fuzzy = task is Task.GRADE
        self.parts = [part for each in classes if (part := each.derived(_FORMS[task]))]
        self.first_state = offsets_of(np.array([part.automaton.n_states for part in self.parts]))
        numbers: dict[Position, int] = {}
        arcs = []
        labels = []
        paths = []
        for part, first in zip(self.parts, self.first_state, strict=False):
            own = part.automaton
            reading = own.label != EPSILON
            recode = [numbers.setdefault(each, len(numbers)) for each in own.label_positions]
            labels.append(np.array(recode, int)[own.label[reading]])
            arcs.append(Steps(own.source + first, own.target + first, part.weight).take(reading))
            paths.append(
                Steps(part.paths.key + first, part.paths.target + first, part.paths.weight)
            )
        self.channel = self._channel(list(numbers))
        moves = self._moves(Steps.joined(*arcs), np.concatenate(labels))
        self.tables = None if moves is None else self._tables(moves, Steps.joined(*paths))

    def _channel(self, positions: list[Position]) -> Channel:
        if self.is_fuzzy:
            return exact_channel(positions, self.setup.reading, MAX_MIN)
        labels = [position.symbols for position in positions]
        return probability_channel(labels, self.setup.reading.alphabet, self.setup.noise)

    def _moves(self, arcs: Steps, label: Array) -> Steps | None:
        """Each arc with each atom that it reads."""
        rows = range(POSITION_ROWS, len(self.channel.defaults))
        supports = list(map(self.channel.support, rows))
        first = offsets_of(np.array([len(atoms) for atoms, _ in supports], int))
        counts = np.diff(first)[label]
        if counts.sum() > self.setup.thresholds.most_followed_moves:
            return None
        atoms = np.concatenate([np.zeros(0, int), *(atoms for atoms, _ in supports)])
        values = np.concatenate([np.zeros(0), *(values for _, values in supports)])
        read = ragged_range(first[label], counts)
        source, target, weight = (each.repeat(counts) for each in arcs)
        weight = self.channel.semiring.array_times(weight, values[read])
        return Steps(source * self.channel.partition.size + atoms[read], target, weight)

    def _tables(self, moves: Steps, paths: Steps) -> Any:
        from structpr.kernels.finite.frontier import LEAST_WEIGHT

        thresholds = self.setup.thresholds
        semiring = self.channel.semiring
        finals = np.concatenate([part.final_weight for part in self.parts])
        steps = moves.merged(semiring), paths.merged(semiring)
        given = Machine(semiring, self.channel.partition.size, *steps, finals)
        # The second round is for two unseen symbols in a row.
        least = thresholds.least_bundled_targets
        bundled = given.bundled(least).bundled(least)
        if not self.is_fuzzy and min(given.least_weight, bundled.least_weight) < LEAST_WEIGHT:
            return None
        swept = np.array([part.swept_arcs for part in self.parts])
        return bundled.tables(
            self.first_state[:-1], (swept * thresholds.followed_share).astype(int)
        )

    def scores(self, batch: Batch, n_jobs: int | None) -> Floats:
        """Shape (classes, strings), with NaN where a string was given up."""
        from structpr.kernels.finite.frontier import follow

        tables = self.tables
        if tables is None or not len(batch):
            return np.full((len(self.parts), len(batch)), np.nan)
        lookup = self.channel.lookup(batch).astype(np.uint32)

        def run(bounds: tuple[int, int]) -> Floats:
            own = slice(*bounds)
            found = np.empty((len(self.parts), own.stop - own.start))
            strings = batch.codes, lookup, batch.offsets[own].copy(), batch.lengths[own]
            follow(tables, self.is_fuzzy, *strings, found)
            return found

        tasks = np.cumsum(batch.lengths + 1) * len(self.parts) // _TASK_STEPS
        cuts = [0, *(np.flatnonzero(np.diff(tasks)) + 1).tolist(), len(batch)]
        return np.hstack(list(map_chunks(run, pairwise(cuts), n_jobs)))


class FrontierEngine(Engine[Batch]):
    tasks = frozenset(_FORMS)

    @classmethod
    def serves(cls, compiled: Compiled, task: Task) -> bool:
        if task not in cls.tasks or not compiled.is_finite_state:
            return False
        return compiled.derived(_FORMS[task]) is not None

    @classmethod
    def group(cls, compiled: Compiled, task: Task) -> Hashable:
        return None

    @cached_property
    def _probabilities(self) -> _Follower:
        return _Follower(self.classes, Task.PROBABILITY)

    @cached_property
    def _grades(self) -> _Follower:
        return _Follower(self.classes, Task.GRADE)

    def log_probabilities(self, batch: Batch, n_jobs: int | None) -> Floats:
        return self._completed(self._probabilities, Task.PROBABILITY, batch, n_jobs)

    def grades(self, batch: Batch, n_jobs: int | None) -> Floats:
        return self._completed(self._grades, Task.GRADE, batch, n_jobs)

    def _completed(
        self, follower: _Follower, task: Task, batch: Batch, n_jobs: int | None
    ) -> Floats:
        """The follower's scores, and those of the plan's next choice for what it gives up."""
        scores = follower.scores(batch, n_jobs)
        given_up = np.isnan(scores)
        for index in np.flatnonzero(given_up.any(axis=1)).tolist():
            compiled = self.classes[index]
            kind = choice(compiled, task, but=FrontierEngine)
            assert kind is not None, "a class with a finite automaton can be swept or parsed"
            engine = compiled.engine(kind)
            score = engine.grades if task is Task.GRADE else engine.log_probabilities
            rows = np.flatnonzero(given_up[index])
            own = batch if len(rows) == len(batch) else batch.take(rows)
            scores[index, rows] = score(own, n_jobs)[0]
        return scores
