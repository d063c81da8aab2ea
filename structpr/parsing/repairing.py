"""Exact edit distances to a context-free language, and the repairs behind them.

The grammar is extended with weighted error productions (Aho and Peterson), and parsed. Short
strings take the dense chart. A long one first tries the sparse parser, pruned by what is spent
plus a lower bound on what is still to come: the distance to a regular superset of the language.
That is linear where errors show locally, and quadratic for a few that do not, like a lost bracket.
"""

from functools import cached_property

import numpy as np

from structpr.automata.epsilon import contract_epsilon
from structpr.automata.finite import ArcList
from structpr.core.arrays import Floats
from structpr.core.batch import Batch
from structpr.core.costs import Costs
from structpr.grammar.plain import PlainGrammar
from structpr.parsing.alignment import Edit, align, edit_surcharge
from structpr.parsing.channels import CostTable
from structpr.parsing.context_free import FLOAT_LANES, Parser, with_warning
from structpr.parsing.layout import Layout
from structpr.parsing.sparse import Parsed, most_steps
from structpr.parsing.sweeping import bound_in_units, narrowest, rising_bounds, widening
from structpr.parsing.tracing import Tracer, surcharged_bound
from structpr.parsing.unfolding import Unfolder

# A string whose dense chart takes fewer vector steps than this is not worth a sparse attempt.
LEAST_DENSE_STEPS = 300_000
# The sparse parser gets this many steps for each of those.
SPARSE_SHARE = 1
_MOST_ATTEMPTS = 40
# The search for the most natural of equally cheap repairs is given up after this many steps.
_MOST_LATE_STEPS = 500_000
# Costs without a unit are summed with rounding: two sums this close, relatively, count as equal.
_ROUNDING = 1e-11


class Repairer:
    def __init__(self, plain: PlainGrammar, costs: Costs) -> None:
        self.plain, self.costs = plain.reweighed(lambda _: 0.0), costs
        self.table = CostTable(costs, plain.labels)
        positive = [float(value / self.table.unit) for value in costs.values if 0 < value < np.inf]
        self.cheapest = min(positive, default=1.0)

    @cached_property
    def _parser(self) -> Parser:
        return Parser(self.plain, self.table.channel(self.plain.alphabet))

    @cached_property
    def _explainer(self) -> Parser:
        """Its surcharge on each edit favours the repair with the fewest."""
        return Parser(
            self.plain, self.table.channel(self.plain.alphabet, edit_surcharge(self.costs))
        )

    def distances(self, batch: Batch, limit: float, n_jobs: int | None) -> Floats:
        """A distance beyond the limit is `inf`, and one past the limit `chart` is NaN."""
        from structpr.kernels.lanes import Ring

        parser, last = self._parser, bound_in_units(self.costs, limit)
        units = np.where(batch.lengths == 0, parser.empty, np.nan)
        lanes = Ring.of("min_plus", narrowest(self.costs, 255)).width
        for index in np.flatnonzero(parser.dense.steps(batch.lengths, lanes) > LEAST_DENSE_STEPS):
            if (
                parsed := self._sparsely(parser, batch.take(np.array([index])), last, lanes)
            ) is not None:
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
        parser, length = self._explainer, len(batch.codes)
        last = surcharged_bound(self.costs, distance)
        parsed = self._late_repair(batch, last) if length else None
        if parsed is None and parser.dense.steps(length, FLOAT_LANES) > LEAST_DENSE_STEPS:
            parsed = self._sparsely(parser, batch, last, FLOAT_LANES, optimal=last)
        if parsed is not None and parsed.weights[0] < np.inf:
            steps = parser.sparse.best_steps(parsed)
        else:
            steps = parser.dense_steps(batch)[1] if length else []
        extra = len(self.plain.labels)
        read = [(-1 if ~step == extra else ~step, True) for step in steps if step < 0]
        leaves = self._unfolder.unfold(steps, read)
        return align(leaves, batch.symbols(0), self.table, self.plain.alphabet)

    def _late_repair(self, batch: Batch, last: float) -> Parsed | None:
        """A repair below a bound that leaves alone what a parser accepts before it gets stuck.

        Of equally cheap repairs, that is the one which people expect.
        """
        from structpr.kernels.lanes import Ring

        ring, parser = Ring.of("min_plus", np.float64, scalar=True), self._explainer
        steps = np.array([_MOST_LATE_STEPS])
        bounds = np.full(len(batch.codes) + 1, edit_surcharge(self.costs) / 2)
        stuck = parser.sparse.parse(ring, batch, np.arange(1), steps, bounds).reached[0]
        bounds[max(0, stuck) :] = last
        parsed = parser.sparse.parse(ring, batch, np.arange(1), steps, bounds)
        return parsed if parsed.weights[0] < last else None

    @cached_property
    def _unfolder(self) -> Unfolder:
        return Unfolder(self._explainer.proper, trees=False)

    def _sparsely(
        self, parser: Parser, batch: Batch, last: float, lanes: int, optimal: float = 0
    ) -> Parsed | None:
        """One string's best parse below a bound, or None if the dense chart is the cheaper way.

        A parse that costs less than `optimal` is known to be the best.
        """
        from structpr.kernels.lanes import Ring

        ring, length = Ring.of("min_plus", np.float64, scalar=True), len(batch.codes)
        linear = length * len(parser.sparse.order)
        steps = np.array(
            [linear + int(min(most_steps(), SPARSE_SHARE * parser.dense.steps(length, lanes)))]
        )
        to_come, least = self._superset.remaining(batch)

        def attempt(bounds: Floats) -> Parsed:
            return parser.sparse.parse(ring, batch, np.arange(1), steps, bounds)

        # First find some repair quickly, allowing more only from where the parse gets stuck.
        margin = 0.5 if self.costs.unit else max(least, self.cheapest) * _ROUNDING
        allowed, stuck, step = np.full(length + 1, least + margin), -1, self.cheapest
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
        plain, arcs = self.plain, ArcList()
        # State 0 is the start; a symbol s is entered at 2s + 1, from its right, and left at 2s + 2.
        arcs.add(0, 2 * plain.start + 1, None)
        for leaf, label in enumerate(plain.labels):
            arcs.add(2 * leaf + 1, 2 * leaf + 2, label)
        links = set()
        for head, body, _, _ in plain.productions:
            exits, entries = (
                [2 * s + 2 for s in reversed(body)],
                [2 * s + 1 for s in reversed(body)],
            )
            links |= set(zip([2 * head + 1, *exits], [*entries, 2 * head + 2], strict=True))
        for source, target in sorted(links):
            arcs.add(source, target, None)
        automaton = arcs.automaton(
            {2 * plain.start + 2: 1}, [None] * (2 * len(plain.names) + 1), plain.alphabet
        )
        return Tracer(
            Layout.of_automata([contract_epsilon(automaton.trim())]), self.costs, plain.alphabet, 0
        )
