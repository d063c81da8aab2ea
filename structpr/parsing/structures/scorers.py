"""Scores of trees and of graphs against all classes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from structpr.core import decisions
from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Floats
from structpr.core.batch import Batch
from structpr.core.diagnostics import Diagnostic
from structpr.core.errors import GrammarError, InputError
from structpr.core.graph_costs import GraphCosts
from structpr.core.labelled_graphs import LabelledGraph
from structpr.core.labelled_trees import LabelledTree
from structpr.core.record_errors import RecordError, each_record
from structpr.core.symbols import quote
from structpr.grammar.definitions import ClassDefinition, Etalons, Specification
from structpr.grammar.marks import END_OF_NODE, NO_LABEL
from structpr.parsing.compiled import Compiled
from structpr.parsing.scoring import Scorer
from structpr.parsing.structures.graph_pairs import GraphPairs
from structpr.parsing.structures.isomorphism import isomorphisms
from structpr.parsing.structures.matching import Matching
from structpr.parsing.structures.tree_automata import TreeAutomaton, TreeCorrector
from structpr.parsing.structures.tree_pairs import TreePairs


def refusal(compiled: Compiled, what: str, mend: str | None = None) -> GrammarError:
    message = f"the class {quote(compiled.definition.name)} {what}"
    return GrammarError([Diagnostic("structure", message, compiled.definition.span, mend)])


class StructureScorer(Scorer):
    """A scorer whose batches are whatever its `pack` makes. `classes` are the skeletons."""

    def pack(self, given: Sequence[Any]) -> Any:
        raise NotImplementedError


def _tree(given: Any, alphabet: Alphabet) -> LabelledTree:
    tree = LabelledTree.of(given)
    if alphabet.ignore_case:
        return replace(tree, labels=tuple(map(alphabet.canonical, tree.labels)))
    return tree


def _graph(given: Any, alphabet: Alphabet) -> LabelledGraph:
    graph = LabelledGraph.of(given)
    if not alphabet.ignore_case:
        return graph
    nodes, edges = (
        {key: part._replace(label=alphabet.canonical(part.label)) for key, part in parts.items()}
        for parts in (graph.nodes, graph.edges)
    )
    return LabelledGraph(nodes, edges, graph.directed)


class TreeClass:
    """Etalons allow every edit of a node. A grammar allows those of `tree_automata`."""

    def __init__(self, skeleton: Compiled, definition: ClassDefinition) -> None:
        self.skeleton, body = skeleton, definition.body
        texts = body.strings if isinstance(body, Etalons) else ()
        self.etalons = [_tree(text, skeleton.alphabet) for text in texts]

    @cached_property
    def automaton(self) -> TreeAutomaton:
        return TreeAutomaton(self.skeleton.grammar)

    @cached_property
    def _corrector(self) -> TreeCorrector:
        return TreeCorrector(self.automaton, self.skeleton.costs)

    def each_distance(self, trees: list[LabelledTree], n_jobs: int | None) -> Floats:
        return TreePairs(self.etalons, trees, self.skeleton.costs).distances(n_jobs)

    def distances(self, trees: list[LabelledTree], n_jobs: int | None) -> Floats:
        if not self.etalons:
            return self._corrector.distances(trees)
        return np.asarray(self.each_distance(trees, n_jobs).min(axis=0))

    def matching(self, tree: LabelledTree) -> Matching | None:
        if not self.etalons:
            return self._corrector.matching(tree)
        pairs = TreePairs(self.etalons, [tree], self.skeleton.costs)
        distances = pairs.distances(1)
        return pairs.matching(int(distances.argmin()), 0) if distances.min() < np.inf else None


class TreeScorer(StructureScorer):
    """All but distances are scores of the trees written out as strings."""

    def __init__(self, classes: Sequence[TreeClass]) -> None:
        super().__init__([each.skeleton for each in classes])
        self.parts = classes

    def pack(self, given: Sequence[Any]) -> list[LabelledTree]:
        return each_record(lambda each: _tree(each, self.alphabet), given)

    @staticmethod
    def _strings(trees: list[LabelledTree]) -> Batch:
        strings: list[list[str]] = [[] for _ in trees]
        for string, tree in zip(strings, trees, strict=True):
            for label, closed in tree.closings():
                string.append(label or NO_LABEL)
                string += [END_OF_NODE] * closed
        return Batch.pack(strings, words=True)

    def exact(self, batch: Any, n_jobs: int | None) -> decisions.Decisions:
        return super().exact(self._strings(batch), n_jobs)

    def accepts(self, batch: Any, n_jobs: int | None) -> Floats:
        return super().accepts(self._strings(batch), n_jobs)

    def memberships(self, batch: Any, n_jobs: int | None) -> Floats:
        return super().memberships(self._strings(batch), n_jobs)

    def log_probabilities(self, batch: Any, n_jobs: int | None) -> Floats:
        return super().log_probabilities(self._strings(batch), n_jobs)

    def distances(self, batch: Any, n_jobs: int | None, limits: Floats | None = None) -> Floats:
        return np.column_stack([each.distances(batch, n_jobs) for each in self.parts])


class GraphClass:
    """Etalons. `costs` are for nodes, and for edges too unless there are `edge-costs`."""

    def __init__(self, skeleton: Compiled, file: Specification) -> None:
        self.skeleton, body, self.method = skeleton, skeleton.definition.body, file.matching
        texts = body.strings if isinstance(body, Etalons) else ()
        self.etalons = [_graph(text, skeleton.alphabet) for text in texts]
        edges = skeleton.costs if file.edge_costs is None else file.edge_costs
        self.costs = GraphCosts(skeleton.costs, edges, file.attribute_costs or {})

    def _pairs(self, graphs: list[LabelledGraph]) -> GraphPairs:
        try:
            return GraphPairs(self.etalons, graphs, self.costs, self.method or "exact")
        except RecordError:
            raise
        except InputError as error:
            raise refusal(self.skeleton, f"cannot be compared: {error}") from None

    def accepts(self, graph: LabelledGraph) -> bool:
        equal = dict.fromkeys((name for name, x in self.costs.attributes.items() if x), 0.0)
        return any(True for x in self.etalons for _ in isomorphisms(x, graph, False, equal))

    def each_distance(self, graphs: list[LabelledGraph], n_jobs: int | None) -> Floats:
        return self._pairs(graphs).distances(n_jobs)

    def distances(self, graphs: list[LabelledGraph], most: float, n_jobs: int | None) -> Floats:
        return self._pairs(graphs).nearest(most, n_jobs)[1]

    def matching(self, graph: LabelledGraph) -> Matching | None:
        pairs = self._pairs([graph])
        (row,), (distance,) = pairs.nearest(np.inf, 1)
        return pairs.matching(int(row), 0) if distance < np.inf else None


class GraphScorer(StructureScorer):
    def __init__(self, classes: Sequence[GraphClass]) -> None:
        super().__init__([each.skeleton for each in classes])
        self.parts = classes

    def pack(self, given: Sequence[Any]) -> list[LabelledGraph]:
        return each_record(lambda each: _graph(each, self.alphabet), given)

    def exact(self, batch: Any, n_jobs: int | None) -> decisions.Decisions:
        return decisions.exact(self.accepts(batch, n_jobs))

    def accepts(self, batch: Any, n_jobs: int | None) -> Floats:
        return np.array([each_record(each.accepts, batch) for each in self.parts], float).T

    def memberships(self, batch: Any, n_jobs: int | None) -> Floats:
        return self.accepts(batch, n_jobs)

    def log_probabilities(self, batch: Any, n_jobs: int | None) -> Floats:
        raise refusal(self.classes[0], "is one of graphs, so it has no probabilities")

    def distances(self, batch: Any, n_jobs: int | None, limits: Floats | None = None) -> Floats:
        limits = np.full(len(self.parts), np.inf) if limits is None else limits
        pairs = zip(self.parts, limits.tolist(), strict=True)
        return np.column_stack([each.distances(batch, most, n_jobs) for each, most in pairs])
