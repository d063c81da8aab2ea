"""Edit distances, their bounds, and mappings between graphs."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain
from typing import Any, Literal, TypeAlias

import numpy as np

from structpr.core.arrays import Array, Floats, offsets_of
from structpr.core.costs import Costs, Entry
from structpr.core.decisions import TOLERANCE
from structpr.core.errors import InputError
from structpr.core.limits import limit, limit_error
from structpr.core.parallel import map_chunks
from structpr.core.record_errors import BadRecordError, LargeRecordError, RecordError
from structpr.core.symbols import EVERYTHING
from structpr.engines.cost_table import EditTable
from structpr.relational.graphs.graph_costs import GraphCosts
from structpr.relational.graphs.labelled_graph import EdgeKey, LabelledGraph, Part
from structpr.relational.matching import Matching, PartEdit, label_prices

Method: TypeAlias = Literal["exact", "bound"]

_TASK_STEPS = 4_000_000
_USE_BOUND = ', or settle for a bound: method="bound", or `matching bound` in a grammar file'


class GraphPairs:
    """Ideal graphs against observed ones. Errors count the observed ones."""

    def __init__(
        self,
        ideals: Sequence[LabelledGraph],
        observed: Sequence[LabelledGraph],
        costs: GraphCosts,
        method: Method,
    ) -> None:
        from structpr.kernels.relational.graph_edit import Graphs

        if method not in ("exact", "bound"):
            raise InputError(f'method is "exact" or "bound", not {method!r}')
        self.all = [*ideals, *observed]
        self.n_ideals = len(ideals)
        self.costs = costs
        self.exact = method == "exact"
        self.sizes = np.array([(len(g.nodes), len(g.edges)) for g in self.all], int).reshape(-1, 2)
        self.first_part = offsets_of(self.sizes.sum(axis=1))
        self._check()
        parts = [p for g in self.all for p in chain(g.nodes.values(), g.edges.values())]
        is_edge = np.repeat(np.arange(self.sizes.size) % 2, self.sizes.ravel())
        labels: dict[str, int] = {}
        codes = np.array([labels.setdefault(part.label, len(labels)) for part in parts], int)
        codes += is_edge * len(labels)
        missing, extra, group, substitute = self._prices(list(labels))
        numbers = self._numbers(parts, codes) / float(self.unit)
        # The kernel subtracts, so a forbidden edit gets a price above any sum of the others.
        finite = (x[np.isfinite(x)].max(initial=0) for x in (missing, extra, substitute))
        dearest = max(finite) + 2 * np.nansum(abs(numbers), axis=1).max(initial=0) or 1
        self.forbidden = 2.0 ** np.ceil(
            np.log2(4 * dearest * (self.sizes.sum(1).max(initial=0) + 1))
        )
        missing, extra, substitute = (
            np.minimum(x, self.forbidden) for x in (missing[codes], extra[codes], substitute)
        )
        first_link, links, bundle = self._links()
        head = self.first_part, self.sizes[:, 0].copy(), first_link, links, bundle
        prices = missing, extra, substitute, numbers
        self.graphs = Graphs(*head, codes, group[codes], *prices, bool((bundle > 1).any()))

    def _fault(self, graph: int, cause: str) -> RecordError | InputError:
        if graph < self.n_ideals:
            return InputError(f"ideal graph {graph + 1}: {cause}")
        return BadRecordError(graph - self.n_ideals, cause)

    def _check(self) -> None:
        joined = [index for index, graph in enumerate(self.all) if graph.edges]
        for index in joined:
            if self.all[index].directed != self.all[joined[0]].directed:
                raise self._fault(
                    index, "a directed graph and an undirected one cannot be compared"
                )
        nodes, edges = self.sizes[: self.n_ideals].max(axis=0, initial=0)
        others, other_edges = self.sizes[self.n_ideals :].T
        needed = 8 * (6 * nodes * others + 2 * others**2 + edges * other_edges)
        for index in np.flatnonzero(needed > limit("chart")).tolist():
            what = f"comparing graphs of {nodes} and {others[index]} nodes"
            raise LargeRecordError(index, str(limit_error("chart", what)))

    def _prices(self, labels: list[str]) -> tuple[Floats, Floats, Array, Floats]:
        """By the code of a label: first for nodes, and then for edges."""
        both = self.costs.nodes, self.costs.edges
        values = (Entry("extra", x, None, EVERYTHING) for each in both for x in each.values)
        self.unit = Costs.of(values).unit or Fraction(1)
        tables = (EditTable(each, [], self.unit) for each in both)
        nodes, edges = (label_prices(table, labels) for table in tables)
        size = len(nodes[3])
        substitute = np.zeros((size + len(edges[3]),) * 2)
        substitute[:size, :size] = nodes[3]
        substitute[size:, size:] = edges[3]
        group = np.append(nodes[2], edges[2] + size)
        return np.append(nodes[0], edges[0]), np.append(nodes[1], edges[1]), group, substitute

    def _numbers(self, parts: list[Part], codes: Array) -> Floats:
        numbers = np.empty((len(parts), len(self.costs.attributes)))
        for column, (name, cost) in zip(numbers.T, self.costs.attributes.items(), strict=True):
            column[:] = [part.attributes.get(name, np.nan) for part in parts]
            lacking = np.isnan(column)
            if lacking.all() and parts:
                raise InputError(f"no node and no edge has the attribute `{name}`")
            wrong = np.isinf(column) | (lacking & np.isin(codes, codes[~lacking]))
            for at in np.flatnonzero(wrong).tolist():
                index = int(np.searchsorted(self.first_part, at, "right")) - 1
                graph = self.all[index]
                place = at - self.first_part[index]
                key = [*graph.nodes, *graph.edges][place]
                kind = "node" if place < len(graph) else "edge"
                cause = f"the {kind} {key!r} has no finite `{name}`, though others of its label do"
                raise self._fault(index, cause)
            column *= float(cost)
        return numbers

    def _links(self) -> tuple[Array, Array, Array]:
        """The kernel's `first_link`, `links` and `bundle`."""
        bundle = np.zeros(self.first_part[-1], np.int64)
        links: list[tuple[int, int, int, int]] = []
        for graph, first in zip(self.all, self.first_part.tolist(), strict=False):
            number = {node: index for index, node in enumerate(graph.nodes)}
            first_edge = first + len(number)
            bundle[first_edge : first_edge + len(graph.edges)] = 1
            for edge, key in enumerate(graph.edges):
                if len(key) > 2:
                    bundle[first_edge + edge] = 0
                    bundle[first_edge + edge + 1 - key[2]] += 1
                    continue
                source, target = key
                links.append((first + number[source], number[target], edge, 0))
                if source != target:
                    links.append((first + number[target], number[source], edge, graph.directed))
        table = np.array(links, np.int64).reshape(-1, 4)
        first_link = offsets_of(np.bincount(table[:, 0], minlength=self.first_part[-1]))
        by_node = np.ascontiguousarray(table[np.argsort(table[:, 0], kind="stable"), 1:])
        return first_link, by_node, bundle

    def _run(self, row: int, columns: Array, budget: int, enough: float) -> tuple[Floats, Array]:
        from structpr.kernels.relational.graph_edit import graph_bounds

        images = np.empty((len(columns), len(self.all[row])), np.int64)
        enough = enough * (1 + TOLERANCE) / float(self.unit)
        units = graph_bounds(self.graphs, row, columns + self.n_ideals, budget, enough, images)
        units[units >= self.forbidden * 0.75] = np.inf
        # Gains are subtracted from a total, which leaves that total's rounding behind.
        units[units < self.forbidden * 1e-15] = 0
        return units * float(self.unit.numerator) / self.unit.denominator, images

    def _searched(self, row: int, column: int, enough: float) -> tuple[Floats, Array]:
        """The exact distance of a pair whose bounds differ, unless it is beyond `enough`."""
        sizes = len(self.all[row]), len(self.all[self.n_ideals + column])
        name = "exact_nodes"
        if max(sizes) <= limit(name):
            name = "search"
            bounds, images = self._run(row, np.array([column]), limit(name), enough)
            if bounds[0, 0] >= min(bounds[0, 1], enough):
                return bounds[0], images[0]
        what = f"the exact distance of graphs of {sizes[0]} and {sizes[1]} nodes"
        raise LargeRecordError(column, f"{limit_error(name, what)}{_USE_BOUND}")

    def bounds(self, n_jobs: int | None) -> Floats:
        """Shape (ideals, observed, 2): the lower and the upper bound."""
        n_observed = len(self.all) - self.n_ideals
        step = max(1, _TASK_STEPS // int(self.sizes[:, 0].max(initial=0) + 4) ** 3)
        tasks = (
            (row, np.arange(first, min(first + step, n_observed)))
            for row in range(self.n_ideals)
            for first in range(0, n_observed, step)
        )
        parts = map_chunks(lambda task: self._run(*task, 0, np.inf)[0], tasks, n_jobs)
        return np.concatenate([np.zeros((0, 2)), *parts]).reshape(self.n_ideals, n_observed, 2)

    def distances(self, n_jobs: int | None) -> Floats:
        """Shape (ideals, observed), by the method."""
        lower, upper = np.moveaxis(self.bounds(n_jobs), 2, 0).copy()
        if self.exact:
            pairs = np.argwhere(lower < upper).tolist()
            found = map_chunks(
                lambda pair: self._searched(pair[0], pair[1], np.inf)[0][1], pairs, n_jobs
            )
            upper[lower < upper] = list(found)
        return np.asarray(upper)

    def nearest(self, most: float, n_jobs: int | None) -> tuple[Array, Floats]:
        """Each observed graph's nearest ideal and its distance, which beyond `most` may be more."""
        lower, upper = np.moveaxis(self.bounds(n_jobs), 2, 0)

        def settle(column: int) -> None:
            for row in np.argsort(lower[:, column], kind="stable").tolist():
                best = upper[:, column].min()
                if lower[row, column] >= best or lower[row, column] > most * (1 + TOLERANCE):
                    break
                upper[row, column] = self._searched(row, column, min(best, most))[0][1]

        list(map_chunks(settle, range(upper.shape[1] * self.exact), n_jobs))
        return upper.argmin(axis=0), upper.min(axis=0)

    def matching(self, row: int, column: int) -> Matching:
        (bounds,), (images,) = self._run(row, np.array([column]), 0, np.inf)
        if self.exact and bounds[0] < bounds[1]:
            bounds, images = self._searched(row, column, np.inf)
        ideal, observed = self.all[row], self.all[self.n_ideals + column]
        lower, cost = bounds.tolist()
        if cost == np.inf:
            return Matching(ideal, observed, {}, [], cost, lower)
        keys = list(observed.nodes)
        mapping = {
            n: keys[at] for n, at in zip(ideal.nodes, images.tolist(), strict=True) if at >= 0
        }
        edges = dict(self._kept_edges(ideal, observed, mapping))
        edits = chain(
            self._edits("node", ideal.nodes, observed.nodes, mapping),
            self._edits("edge", ideal.edges, observed.edges, edges),
        )
        return Matching(ideal, observed, mapping, list(edits), cost, lower)

    def _kept_edges(
        self, ideal: LabelledGraph, observed: LabelledGraph, mapping: dict[Any, Any]
    ) -> Iterator[tuple[EdgeKey, EdgeKey]]:
        """The edges that a mapping of the nodes sets on each other."""
        for ends in ideal.edges:
            if len(ends) > 2 or ends[0] not in mapping or ends[1] not in mapping:
                continue
            own = ideal.bundle(*ends)
            theirs = observed.bundle(mapping[ends[0]], mapping[ends[1]])
            if len(own) * len(theirs) <= 1:
                yield from zip(own, theirs, strict=False)
                continue
            from scipy.optimize import linear_sum_assignment

            gains = [[self._gain(ideal.edges[a], observed.edges[b]) for b in theirs] for a in own]
            rows, columns = linear_sum_assignment(gains, maximize=True)
            yield from ((own[r], theirs[c]) for r, c in zip(rows, columns, strict=True))

    def _gain(self, ideal: Part, observed: Part) -> float:
        """What keeping two edges saves against losing one and adding the other."""
        costs = self.costs.edges
        prices = (
            costs.cost("missing", ideal.label),
            costs.cost("extra", observed=observed.label),
            self._change(costs, ideal, observed),
        )
        missing, extra, change = (min(x, self.forbidden * float(self.unit)) for x in prices)
        return float(max(0, missing + extra - change))

    def _change(self, costs: Costs, ideal: Part, observed: Part) -> float:
        return costs.cost("substitute", ideal.label, observed.label) + sum(
            float(cost) * abs(ideal.attributes[name] - observed.attributes[name])
            for name, cost in self.costs.attributes.items()
            if name in ideal.attributes and name in observed.attributes
        )

    def _edits(
        self, kind: Literal["node", "edge"], ideal: Any, observed: Any, mapping: dict[Any, Any]
    ) -> Iterator[PartEdit]:
        costs = self.costs.nodes if kind == "node" else self.costs.edges
        left = dict(observed)
        for key, part in ideal.items():
            label = part.label
            missing = costs.cost("missing", label)
            if key in mapping:
                seen = observed[mapping[key]].label
                price = self._change(costs, part, observed[mapping[key]])
                if kind == "node" or price <= missing + costs.cost("extra", observed=seen):
                    del left[mapping[key]]
                    if price or label != seen:
                        yield PartEdit("substitute", kind, key, mapping[key], label, seen, price)
                    continue
            yield PartEdit("missing", kind, key, None, label, None, missing)
        for key, (seen, _) in left.items():
            yield PartEdit("extra", kind, None, key, None, seen, costs.cost("extra", observed=seen))
