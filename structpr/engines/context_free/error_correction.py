"""Exact edit distances to a context-free language, and the repairs behind them.

The grammar is extended with weighted error productions (Aho and Peterson), and parsed. Short
strings take the dense chart. A long one first tries the sparse parser, pruned by what is spent
plus a lower bound on what is still to come: the distance to a regular superset of the language.
That is linear where errors show locally, and quadratic for a few that do not, like a lost bracket.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from structpr.automata.epsilon import contract_epsilon
from structpr.automata.finite import ArcList
from structpr.core.arrays import Floats
from structpr.core.batch import Batch
from structpr.core.edits import Edit
from structpr.core.symbols import EVERYTHING
from structpr.engines.context_free.parser import FLOAT_LANES, Parser, with_warning
from structpr.engines.context_free.sparse_parser import Parsed, most_steps
from structpr.engines.context_free.tree_building import Unfolder
from structpr.engines.cost_table import EXTRA, CostTable, edit_surcharge
from structpr.engines.finite.lattice import Tracer, surcharged_bound
from structpr.engines.finite.layout import Layout
from structpr.engines.finite.sweeper import bound_in_units, narrowest, rising_bounds, widening
from structpr.engines.setup import Setup
from structpr.grammar.plain import PlainGrammar
from structpr.grammar.positions import Position

_MOST_ATTEMPTS = 40
# Costs without a unit are summed with rounding: two sums this close, relatively, count as equal.
_ROUNDING = 1e-11


class Repairer:
    def __init__(self, plain: PlainGrammar, setup: Setup) -> None:
        self.plain = plain.reweighed(lambda _: 0.0)
        self.setup = setup
        self.costs = costs = setup.costs
        self.thresholds = setup.thresholds
        self.table = CostTable(costs, plain.positions, setup.reading)
        positive = [float(value / self.table.unit) for value in costs.values if 0 < value < np.inf]
        self.cheapest = min(positive, default=1.0)

    @cached_property
    def _parser(self) -> Parser:
        return Parser(self.plain, self.table.channel(), self.thresholds)

    @cached_property
    def explainer(self) -> Parser:
        """Its surcharge on each edit favours the repair with the fewest."""
        return Parser(self.plain, self.table.channel(edit_surcharge(self.costs)), self.thresholds)

    def distances(self, batch: Batch, limit: float, n_jobs: int | None) -> Floats:
        """A distance beyond the limit is `inf`, and one past the limit `chart` is NaN."""
        from structpr.kernels.lanes import Ring

        parser = self._parser
        last = bound_in_units(self.costs, limit)
        units = np.where(batch.lengths == 0, parser.empty, np.nan)
        lanes = Ring.of("min_plus", narrowest(self.costs, 255)).width
        long = parser.dense.steps(batch.lengths, lanes) > self.thresholds.least_dense_steps
        for index in np.flatnonzero(long):
            parsed = self._sparsely(parser, batch.take(np.array([index])), last, lanes)
            if parsed is not None:
                units[index] = parsed.weights[0]
        rest = np.flatnonzero(np.isnan(units))

        def dense(part: Batch, bound: float) -> Floats:
            ring = Ring.of("min_plus", narrowest(self.costs, bound))
            return parser.dense.weights(ring, part, np.arange(len(part)), n_jobs)[None]

        if len(rest):
            bounds = rising_bounds(self.costs, batch.lengths[rest] / 2, np.inf, last, banded=False)
            units[rest] = widening(batch.take(rest), bounds, dense)[0]
        units[units >= last] = np.inf
        return with_warning(self.table.cost(units))

    def alignment(self, batch: Batch, distance: float) -> list[Edit]:
        """For a batch of one string, whose finite distance is known."""
        parser = self.explainer
        length = len(batch.codes)
        last = surcharged_bound(self.costs, distance)
        parsed = self._late_repair(batch, last) if length else None
        long = parser.dense.steps(length, FLOAT_LANES) > self.thresholds.least_dense_steps
        if parsed is None and long:
            parsed = self._sparsely(parser, batch, last, FLOAT_LANES, optimal=last)
        if parsed is not None and parsed.weights[0] < np.inf:
            steps = parser.sparse.best_steps(parsed)
        else:
            steps = parser.dense_steps(batch)[1] if length else []
        return self.edits(steps, batch)

    def edits(self, steps: list[int], batch: Batch) -> list[Edit]:
        """The alignment that a derivation by the `explainer` stands for."""
        extra = len(self.plain.positions)
        read = [(EXTRA if ~step == extra else ~step, True) for step in steps if step < 0]
        return self.table.alignment(self._unfolder.unfold(steps, read), batch.symbols(0))

    def _late_repair(self, batch: Batch, last: float) -> Parsed | None:
        """A repair below a bound that leaves alone what a parser accepts before it gets stuck.

        Of equally cheap repairs, that is the one which people expect.
        """
        from structpr.kernels.lanes import Ring

        ring = Ring.of("min_plus", np.float64, scalar=True)
        parser = self.explainer
        steps = np.array([self.thresholds.most_late_steps])
        bounds = np.full(len(batch.codes) + 1, edit_surcharge(self.costs) / 2)
        stuck = parser.sparse.parse(ring, batch, np.arange(1), steps, bounds).reached[0]
        bounds[max(0, stuck) :] = last
        parsed = parser.sparse.parse(ring, batch, np.arange(1), steps, bounds)
        return parsed if parsed.weights[0] < last else None

    @cached_property
    def _unfolder(self) -> Unfolder:
        return Unfolder(self.explainer.proper, trees=False)

    def _sparsely(
        self, parser: Parser, batch: Batch, last: float, lanes: int, optimal: float = 0
    ) -> Parsed | None:
        """One string's best parse below a bound, or None if the dense chart is the cheaper way.

        A parse that costs less than `optimal` is known to be the best.
        """
        from structpr.kernels.lanes import Ring

        ring = Ring.of("min_plus", np.float64, scalar=True)
        length = len(batch.codes)
        linear = length * len(parser.sparse.order)
        share = self.thresholds.repair_share * parser.dense.steps(length, lanes)
        steps = np.array([linear + int(min(most_steps(), share))])
        to_come, least = self._superset.remaining(batch)

        def attempt(bounds: Floats) -> Parsed:
            return parser.sparse.parse(ring, batch, np.arange(1), steps, bounds)

        # First find some repair quickly, allowing more only from where the parse gets stuck.
        margin = 0.5 if self.costs.unit else max(least, self.cheapest) * _ROUNDING
        allowed = np.full(length + 1, least + margin)
        stuck = -1
        step = self.cheapest
        for _ in range(_MOST_ATTEMPTS):
            found = attempt(np.minimum(allowed, last) - to_come) if least < last else None
            if (
                found is None
                or found.reached[0] < 0
                or found.weights[0] < np.inf
                or allowed[-1] >= last
            ):
                break
            step = 2 * step if found.reached[0] <= stuck else self.cheapest
            stuck = int(found.reached[0])
            allowed[max(0, stuck - 2 * int(step / self.cheapest)) :] += step
        if found is None:
            return Parsed(np.array([np.inf]), np.zeros(1), None)
        weight = found.weights[0] if found.reached[0] >= 0 else np.inf
        if weight < max(least + margin, optimal):
            return found
        # Then show that nothing is cheaper, or find it.
        better = attempt(min(last, weight - margin) - to_come)
        if better.reached[0] < 0:
            return None
        return better if better.weights[0] < weight or weight == np.inf else found

    @cached_property
    def _superset(self) -> Tracer:
        """The reversed automaton that follows the rules but forgets where each call came from."""
        plain = self.plain
        arcs = ArcList()
        # State 0 is the start; a symbol s is entered at 2s + 1, from its right, and left at 2s + 2.
        arcs.add(0, 2 * plain.start + 1, None)
        for leaf, position in enumerate(plain.positions):
            arcs.add(2 * leaf + 1, 2 * leaf + 2, _unshifted(position))
        links = set()
        for head, body, _, _ in plain.productions:
            exits = [2 * symbol + 2 for symbol in reversed(body)]
            entries = [2 * symbol + 1 for symbol in reversed(body)]
            links |= set(zip([2 * head + 1, *exits], [*entries, 2 * head + 2], strict=True))
        for source, target in sorted(links):
            arcs.add(source, target, None)
        automaton = arcs.automaton(
            {2 * plain.start + 2: 1}, [None] * (2 * len(plain.names) + 1), plain.alphabet
        )
        return Tracer(Layout.of_automata([contract_epsilon(automaton.trim())]), self.setup, 0)


def _unshifted(position: Position) -> Position:
    """An automaton cannot test a neighbour, so its superset takes that test as passed."""
    way = position.ways[0] if position.ways else None
    if way is None or not way.shift or way.kind == "missing":
        return position
    return replace(position, ways=(way._replace(observed=EVERYTHING, shift=0),))
