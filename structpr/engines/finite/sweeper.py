"""Scores of strings in finite automata, by the sweep."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
from structpr.core.costs import Costs
from structpr.core.decisions import TOLERANCE
from structpr.engines.channel import Channel, in_ring
from structpr.engines.cost_table import CostTable
from structpr.engines.finite.layering import Layering
from structpr.engines.finite.layout import Layout
from structpr.engines.lane_tasks import LaneTask, gather, lane_tasks
from structpr.engines.probabilities import certain_probability_channel, probability_channel
from structpr.engines.setup import Setup, Thresholds
from structpr.engines.uncertain import holding_codes, holding_unnamed, is_only_for_outsiders


class Sweeper:
    """Some automata under one channel. Scores have the shape (outputs, strings)."""

    def __init__(
        self,
        layout: Layout,
        channel: Channel,
        thresholds: Thresholds,
        layering: Layering | None = None,
    ) -> None:
        self.layout = layout
        self.channel = channel
        self.layering = layering
        self.thresholds = thresholds
        self._programs: dict[Any, tuple[Any, Any]] = {}

    def program(self, ring: Any) -> tuple[Any, Any]:
        """With its layers, if there are long edits."""
        key = ring.name, ring.dtype
        if key not in self._programs and self.layering:
            self._programs[key] = self.layering.program(ring)
        elif key not in self._programs:
            self._programs[key] = self.layout.program(self.channel, ring), None
        return self._programs[key]

    def scores(
        self,
        batch: Batch,
        n_jobs: int | None,
        dtype: Any = np.float64,
        bound: float | None = None,
        logarithms: bool = False,
    ) -> Floats:
        """Each string's weight. One that does not beat `bound` may come out worse than it is."""
        from structpr.kernels.finite.sweep import sweep
        from structpr.kernels.lanes import Ring

        layout = self.layout
        semiring = self.channel.semiring
        lookup = self.channel.lookup(batch)
        name = "log" if logarithms else semiring.name
        rings = Ring.of(name, dtype), Ring.of(name, np.float64, scalar=True)
        weights = np.array([semiring.zero, semiring.zero if bound is None else bound])

        def run(task: LaneTask) -> tuple[int, Floats]:
            ring = rings[task.scalar]
            outputs = layout.outputs[slice(*task.parts)]
            zero, least = in_ring(weights, ring)
            found = np.full((outputs[-1] - outputs[0] + 1, len(task.strings)), zero)
            strings = batch.codes, lookup, batch.offsets[task.strings], batch.lengths[task.strings]
            sweep(ring, *self.program(ring), task.parts, *strings, np.array([least]), found)
            return int(outputs[0]), found

        lanes = rings[layout.largest > self.thresholds.most_vector_states].width
        scores = np.full((layout.n_outputs, len(batch)), -np.inf if logarithms else semiring.zero)
        plus = np.logaddexp if logarithms else semiring.array_plus
        tasks = lane_tasks(batch.lengths, lanes, layout.work, n_jobs)
        return gather(tasks, run, scores, plus, n_jobs)

    def log_probabilities(self, batch: Batch, n_jobs: int | None) -> Floats:
        def scores(part: Batch, logarithms: bool) -> Floats:
            return self.scores(part, n_jobs, logarithms=logarithms)

        return without_underflow(batch, scores, self.thresholds.safe_probability)


class ProbabilitySweeper:
    """Probabilities in some automata. Only strings with uncertain symbols pay for their rows."""

    def __init__(self, layout: Layout, setup: Setup) -> None:
        self.layout = layout
        self.setup = setup
        self.alphabet = setup.reading.alphabet
        self.labels = [position.symbols for position in layout.positions]
        # Learnt models have noise that changes nothing for most strings, which then go without it.
        spared = is_only_for_outsiders(setup.noise, self.alphabet)
        self._holding = holding_unnamed if spared else holding_codes
        noise = None if spared else setup.noise
        usual = certain_probability_channel(self.labels, self.alphabet, noise)
        self._certain = Sweeper(layout, usual, setup.thresholds)

    @cached_property
    def _uncertain(self) -> Sweeper:
        channel = probability_channel(self.labels, self.alphabet, self.setup.noise)
        return Sweeper(self.layout, channel, self.setup.thresholds)

    def log_probabilities(self, batch: Batch, n_jobs: int | None) -> Floats:
        """Shape (outputs, strings)."""
        uncertain = self._holding(batch, self.alphabet)
        if not uncertain.any():
            return self._certain.log_probabilities(batch, n_jobs)
        scores = np.empty((self.layout.n_outputs, len(batch)))
        for sweeper, chosen in (self._certain, ~uncertain), (self._uncertain, uncertain):
            scores[:, chosen] = sweeper.log_probabilities(
                batch.take(np.flatnonzero(chosen)), n_jobs
            )
        return scores


def without_underflow(batch: Batch, scores: Callable[[Batch, bool], Floats], safe: float) -> Floats:
    """Log probabilities from `scores(strings, logarithms)`: by plain products, where those fit."""
    products = scores(batch, False)
    doubtful = products < safe
    logarithms = np.log(np.where(doubtful, 1, products))
    again = np.flatnonzero(doubtful.any(axis=0))
    if len(again):
        exact = scores(batch.take(again), True)
        logarithms[:, again] = np.where(doubtful[:, again], exact, logarithms[:, again])
    return logarithms


def bound_in_units(costs: Costs, limit: float) -> float:
    """The least number of the costs' units that lies beyond a limit."""
    units = limit * (1 + TOLERANCE) / float(costs.unit or 1)
    return float(np.floor(units) + 1 if costs.unit else np.nextafter(units, np.inf))


def narrowest(costs: Costs, bound: float) -> Any:
    """The narrowest dtype that holds every sum of the costs' units below a bound."""
    fitting = (each for each in (np.uint8, np.uint16, np.uint32) if bound <= np.iinfo(each).max)
    return next(fitting, np.float64) if costs.unit else np.float64


def widening(
    batch: Batch, bounds: Iterator[float], scores: Callable[[Batch, float], Floats]
) -> Floats:
    """Distances from `scores(strings, bound)`; what reaches one bound is redone with the next."""
    bound = next(bounds)
    units = scores(batch, bound)
    units[units >= bound] = np.inf
    for bound in bounds:
        again = np.flatnonzero(np.isinf(units).any(axis=0))
        if not len(again):
            break
        found = scores(batch.take(again), bound)
        units[:, again] = np.where(found >= bound, np.inf, found)
    return units


def rising_bounds(
    costs: Costs, lengths: Array, most_edits: float, last: float, banded: bool
) -> Iterator[float]:
    """Bounds to try in turn, in units: what each dtype holds, or for `banded` work finer steps."""
    finite = [float(value / (costs.unit or 1)) for value in costs.values if value < np.inf] or [1.0]
    mean = sum(finite) / len(finite)
    last = min(last, max(*finite, 1) * most_edits * (1 + TOLERANCE) + 1)
    if banded:
        bounds = [float(np.ceil(mean * 8**power)) for power in range(2, 12) if mean]
    else:  # skip the dtypes that unrelated strings would overflow
        likely = 0.6 * mean * float(lengths.mean()) if len(lengths) else 0
        bounds = [cap for cap in (2**8 - 1, 2**16 - 1, 2**32 - 1) if cap > likely and costs.unit]
    return iter([*(bound for bound in bounds if bound < last), last])


class DistanceSweeper:
    """Edit distances to some automata, in the narrowest lanes that hold them.

    Under long edits they must have no empty arcs.
    """

    def __init__(self, layout: Layout, setup: Setup) -> None:
        self.costs = setup.costs
        self.table = CostTable(setup.costs, layout.positions, setup.reading)
        if setup.costs.long_edit:
            layering = Layering(layout, self.table)
            self.sweeper = Sweeper(layout, layering.channel, setup.thresholds, layering)
        else:
            self.sweeper = Sweeper(layout, self.table.channel(), setup.thresholds)

    def distances(self, batch: Batch, limit: float, n_jobs: int | None) -> Floats:
        """Shape (outputs, strings). A distance beyond the limit is `inf`."""
        longest = int(batch.lengths.max(initial=0))
        states = self.sweeper.layout.largest
        # At worst a path crosses all states between any two symbols.
        most_edits = (longest + 1) * (states + 1)
        last = bound_in_units(self.costs, limit)
        banded = min(longest, states) > self.sweeper.thresholds.most_unbanded
        bounds = rising_bounds(self.costs, batch.lengths, most_edits, last, banded)

        def scores(part: Batch, bound: float) -> Floats:
            return self.sweeper.scores(part, n_jobs, narrowest(self.costs, bound), bound)

        distances: Floats = self.table.cost(widening(batch, bounds, scores))
        return distances
