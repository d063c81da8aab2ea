"""Exact edit distances to a context-free language, and the repairs behind them.

Short strings take the dense chart, on the grammar extended with weighted error productions (Aho and
Peterson). A long one first tries the search over stacks, which is about linear. Where that gives
up, as it may on an ambiguous grammar, the sparse parser tries the extended grammar. It is pruned by
what is spent plus a lower bound on what is to come: the distance to a regular superset.
"""

from __future__ import annotations

from collections import deque
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from structpr.automata.epsilon import contract_epsilon
from structpr.automata.finite import ArcList
from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
from structpr.core.edits import Edit
from structpr.core.symbols import EVERYTHING
from structpr.engines.context_free.modal_network import Factors, ModalNetwork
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

if TYPE_CHECKING:
    from structpr.engines.context_free.stack_search import Search
    from structpr.engines.context_free.stack_tables import StackTables

_MOST_ATTEMPTS = 40
# The search for the most natural repair takes at least so many steps a symbol.
_LATE_STEPS = 500
_MOST_KEPT_BYTES = 40_000_000
# Costs without a unit are summed with rounding: two sums this close, relatively, count as equal.
_ROUNDING = 1e-11


class Repairer:
    def __init__(self, plain: PlainGrammar, setup: Setup, factors: Factors | None = None) -> None:
        self.factors = factors
        self.plain = plain.reweighed(lambda _: 0.0)
        self.setup = setup
        self.costs = costs = setup.costs
        self.thresholds = setup.thresholds
        self.table = CostTable(costs, plain.positions, setup.reading)
        positive = [float(value / self.table.unit) for value in costs.values if 0 < value < np.inf]
        self.cheapest = min(positive, default=1.0)
        # The last search for a distance, since the repair is often asked for next.
        self._recent: deque[Search] = deque(maxlen=1)

    @cached_property
    def _parser(self) -> Parser:
        return Parser(self.plain, self.table.channel(), self.thresholds)

    @cached_property
    def explainer(self) -> Parser:
        """Its surcharge on each edit favours the repair with the fewest."""
        return Parser(self.plain, self.table.channel(edit_surcharge(self.costs)), self.thresholds)

    @cached_property
    def _lanes(self) -> int:
        from structpr.kernels.lanes import Ring

        return Ring.of("min_plus", narrowest(self.costs, 255)).width

    def dear_strings(self, batch: Batch) -> Array:
        """Those that would take the dense chart, and far longer there than to be recognised."""
        steps = self._parser.dense.steps(batch.lengths, self._lanes)
        is_dear = steps / batch.lengths.clip(1) > self.thresholds.least_sorted_steps
        return np.flatnonzero(is_dear & (steps <= self.thresholds.least_dense_steps))

    def distances(self, batch: Batch, limit: float, n_jobs: int | None) -> Floats:
        """A distance beyond the limit is `inf`, and one past the limit `chart` is NaN."""
        from structpr.kernels.lanes import Ring

        parser = self._parser
        last = bound_in_units(self.costs, limit)
        units = np.where(batch.lengths == 0, parser.empty, np.nan)
        lanes = self._lanes
        long = parser.dense.steps(batch.lengths, lanes) > self.thresholds.least_dense_steps
        for index in np.flatnonzero(long).tolist():
            one = _alone(batch, index)
            if search := self._search(one, 0, last, lanes):
                units[index] = search.units
                if search.best and search.n_bytes <= _MOST_KEPT_BYTES:
                    self._recent.append(search)
            elif (parsed := self._sparsely(parser, one, last, lanes)) is not None:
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
        """For a batch of one string, whose finite distance is known. It may be `Changes`."""
        parser = self.explainer
        length = len(batch.codes)
        last = surcharged_bound(self.costs, distance)
        is_short = 0 < length * _LATE_STEPS <= self.thresholds.most_late_steps
        parsed = self._late_repair(batch, last) if is_short else None
        long = parser.dense.steps(length, FLOAT_LANES) > self.thresholds.least_dense_steps
        if parsed is None and long:
            first = round(distance / self.table.unit)
            search = self._recalled(batch) or self._search(batch, first, last, FLOAT_LANES)
            if search and (changes := search.changes()) is not None:
                return changes
            parsed = None if is_short else self._late_repair(batch, last)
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

    @cached_property
    def _stacks(self) -> StackTables | None:
        """It needs costs that sum exactly, and none that is 0, since calls would have no end."""
        from structpr.engines.context_free.stack_tables import StackTables

        if not self.costs.unit or 0 in self.costs.values or not self.plain.productions:
            return None
        network = ModalNetwork.of(self.plain, self.factors, self.thresholds.most_network_arcs)
        return StackTables(network, self.plain, self.table) if network else None

    def _search(self, one: Batch, first: int, last: float, lanes: int) -> Search | None:
        """None if a parser is the cheaper way."""
        from structpr.engines.context_free.stack_search import searched

        if self._stacks is None:
            return None
        return searched(
            self._stacks, one, first, last, self._steps(self._parser, len(one.codes), lanes)
        )

    def _recalled(self, one: Batch) -> Search | None:
        """The recent search is taken out, so that no two threads can share it."""
        with suppress(IndexError):
            search = self._recent.pop()
            if search.is_for(one):
                return search
        return None

    def _steps(self, parser: Parser, length: int, lanes: int) -> int:
        """What an attempt may spend before the dense chart takes over."""
        share = self.thresholds.repair_share * parser.dense.steps(length, lanes)
        return length * len(parser.sparse.order) + int(min(most_steps(), share))

    def _sparsely(
        self, parser: Parser, batch: Batch, last: float, lanes: int, optimal: float = 0
    ) -> Parsed | None:
        """One string's best parse below a bound, or None if the dense chart is the cheaper way.

        A parse that costs less than `optimal` is known to be the best.
        """
        from structpr.kernels.lanes import Ring

        ring = Ring.of("min_plus", np.float64, scalar=True)
        length = len(batch.codes)
        steps = np.array([self._steps(parser, length, lanes)])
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


def _alone(batch: Batch, index: int) -> Batch:
    """One string of a batch, which is not copied."""
    codes = batch.codes[batch.offsets[index] : batch.offsets[index + 1]]
    return Batch(codes, np.array([0, len(codes)]), batch.vocabulary)


def _unshifted(position: Position) -> Position:
    """An automaton cannot test a neighbour, so its superset takes that test as passed."""
    way = position.ways[0] if position.ways else None
    if way is None or not way.shift or way.kind == "missing":
        return position
    return replace(position, ways=(way._replace(observed=EVERYTHING, shift=0),))
