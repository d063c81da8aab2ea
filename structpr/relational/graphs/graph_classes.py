"""The domain of graphs, the body of its classes, and their engine."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from structpr.bodies.etalons import Etalons
from structpr.classes.body import Objection
from structpr.classes.domain import Value
from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Floats
from structpr.core.costs import Costs, Number
from structpr.core.errors import InputError
from structpr.core.record_errors import RecordError, each_record
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Engine, Task
from structpr.engines.plan import objected
from structpr.formats.headers import STRING_HEADERS
from structpr.formats.records import ReadOptions, Records
from structpr.formats.sources import Source
from structpr.relational.attributes.attribute_costs import attribute_cost_lines
from structpr.relational.graphs.graph_costs import GraphCosts
from structpr.relational.graphs.graph_pairs import GraphPairs, Method
from structpr.relational.graphs.graphml_graphs import graphs_excerpt, read_graphs, require_label
from structpr.relational.graphs.isomorphism import invariant, isomorphisms
from structpr.relational.graphs.labelled_graph import LabelledGraph
from structpr.relational.matching import Matching
from structpr.relational.structures import Items, Structures, counted, explanation_diagram

if TYPE_CHECKING:
    from structpr.draw.diagram import Diagram
    from structpr.model.explanation import Explanation

GraphBatch: TypeAlias = Items[LabelledGraph]


def _canonical(given: Any, alphabet: Alphabet) -> LabelledGraph:
    graph = LabelledGraph.of(given)
    if not alphabet.ignore_case:
        return graph
    nodes, edges = (
        {key: part._replace(label=alphabet.canonical(part.label)) for key, part in parts.items()}
        for parts in (graph.nodes, graph.edges)
    )
    return LabelledGraph(nodes, edges, graph.directed)


@dataclass(frozen=True)
class Graphs(Structures):
    """A file's `costs` are for nodes, and for edges too unless there are `edge_costs`."""

    edge_costs: Costs | None = None
    attribute_costs: Mapping[str, Number] | None = None  # of a difference of 1
    matching: Method | None = None

    noun = "graphs"
    headers = ("graph", *STRING_HEADERS)
    implies_words = True

    def packer(self, classes: Sequence[Compiled]) -> Callable[[Sequence[Value]], GraphBatch]:
        alphabet = classes[0].alphabet
        return lambda values: Items(each_record(lambda x: _canonical(x, alphabet), values))

    def symbols(self, value: Value, alphabet: Alphabet) -> list[str]:
        return [part.label for part in LabelledGraph.of(value).nodes.values() if part.label]

    def key(self, value: Value, alphabet: Alphabet) -> Hashable:
        """A few unequal graphs share it too, which only keeps them in one fold."""
        return invariant(_canonical(value, alphabet), list(self.attribute_costs or ()))

    def graphml_records(self, source: Source, options: ReadOptions) -> Records:
        source.refuse("graphml", column=options.column, keep_empty=options.keep_empty)
        text = "".join(text for _, text in source.blocks)
        found = list(read_graphs(text, source.name, options.label, options.id, may_be_empty=True))
        labels = None
        if options.wants_labels:
            labels = [require_label(label, own, source.name) for own, label, _ in found]
        graphs = [graph for _, _, graph in found]
        excerpt = graphs_excerpt(text) if options.copied else None
        return Records([own for own, _, _ in found], graphs, labels, excerpt=excerpt)

    @property
    def bounds_distances(self) -> bool:
        return self.matching == "bound"

    @property
    def distance_settings(self) -> list[str]:
        given = {
            "attribute-costs": self.attribute_costs,
            "edge-costs": self.edge_costs,
            "matching": self.matching,
        }
        return [keyword for keyword, value in given.items() if value is not None]

    @property
    def cost_blocks(self) -> Mapping[str, Costs | None]:
        return {"edge-costs": self.edge_costs}

    def lines(self) -> Iterator[str]:
        yield "objects graphs"
        if self.matching:
            yield f"matching {self.matching}"
        yield from attribute_cost_lines(self.attribute_costs)


class GraphEngine(Engine[GraphBatch]):
    tasks = frozenset([Task.ACCEPT, Task.GRADE, Task.DISTANCE, Task.ETALON_DISTANCE, Task.ALIGN])

    def __init__(self, classes: Sequence[Compiled]) -> None:
        super().__init__(classes)
        (compiled,) = classes
        domain = compiled.file.domain
        nodes = self.setup.costs
        assert isinstance(domain, Graphs)
        self.etalons = [_canonical(text, compiled.alphabet) for text in compiled.body.etalons]
        self.method = domain.matching or "exact"
        self.costs = GraphCosts(nodes, domain.edge_costs or nodes, domain.attribute_costs or {})

    def _pairs(self, graphs: GraphBatch) -> GraphPairs:
        try:
            return GraphPairs(self.etalons, graphs, self.costs, self.method)
        except RecordError:
            raise
        except InputError as error:
            raise objected(self.classes[0], Objection(f"cannot be compared: {error}")) from None

    def accepts(self, batch: GraphBatch, n_jobs: int | None) -> Floats:
        equal = dict.fromkeys((name for name, cost in self.costs.attributes.items() if cost), 0.0)

        def is_etalon(graph: LabelledGraph) -> bool:
            return any(True for x in self.etalons for _ in isomorphisms(x, graph, False, equal))

        return np.array([each_record(is_etalon, batch)], float)

    def etalon_distances(self, batch: GraphBatch, limit: float, n_jobs: int | None) -> Floats:
        return self._pairs(batch).distances(n_jobs)

    def distances(self, batch: GraphBatch, limit: float, n_jobs: int | None) -> Floats:
        return self._pairs(batch).nearest(limit, n_jobs)[1][None]

    def align(self, one: GraphBatch, distance: float) -> Matching:
        pairs = self._pairs(one)
        (row,), _ = pairs.nearest(np.inf, 1)
        return pairs.matching(int(row), 0)


@dataclass(frozen=True)
class GraphEtalons(Etalons):
    beyond = "is one of graphs"

    @property
    def engines(self) -> Sequence[type[Engine[Any]]]:
        return (GraphEngine,)

    @property
    def width(self) -> int:
        return len(self.strings)

    def objection(self, compiled: Compiled, task: Task) -> Objection | None:
        if task is Task.PROBABILITY:
            return Objection("is one of graphs, so it has no probabilities")
        return None

    def title(self, compiled: Compiled) -> str:
        return counted(len(self.strings), "graph")

    def details(self, compiled: Compiled) -> Iterator[str]:
        if compiled.file.domain.bounds_distances:
            yield "distances are upper bounds"

    def diagram(self, explanation: Explanation, picture: str | None, font: str) -> Diagram:
        return explanation_diagram(explanation, explanation.matching, picture, font)
