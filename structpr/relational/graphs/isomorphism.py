"""Exact matching of graphs, by networkx's VF2."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from structpr.core.decisions import TOLERANCE
from structpr.core.errors import InputError
from structpr.core.limits import Budget
from structpr.relational.graphs.labelled_graph import LabelledGraph, Part

# Prices in steps of the limit `search`: of trying a pair of nodes or of edges, and of each node or
# neighbour that VF2 looks at meanwhile.
_PAIR = 1 / 2
_LOOK = 1 / 32


def isomorphisms(
    pattern: LabelledGraph, graph: LabelledGraph, part: bool, tolerances: Mapping[str, float]
) -> Iterator[dict[Any, Any]]:
    """Mappings of the pattern's nodes under which labels are equal and some attributes close."""
    import networkx as nx
    from networkx.algorithms import isomorphism

    if pattern.edges and graph.edges and pattern.directed != graph.directed:
        raise InputError("a directed graph and an undirected one cannot be compared")
    for wanted, given in (pattern.nodes, graph.nodes), (pattern.edges, graph.edges):
        needs, has = (Counter(each.label for each in side.values()) for side in (wanted, given))
        if not (needs <= has if part else needs == has):
            return
    budget = Budget("search", "matching the graphs")

    def alike(seen: dict[str, Any], ideal: dict[str, Any]) -> bool:
        budget.spend(_PAIR + len(tolerances) * _LOOK)
        if seen["label"] != ideal["label"]:
            return False
        for name in (each for each in tolerances if each in ideal):
            if name not in seen:
                raise InputError(f"a part with the label {seen['label']!r} has no `{name}`")
            if abs(seen[name] - ideal[name]) > tolerances[name] + abs(ideal[name]) * TOLERANCE:
                return False
        return True

    def bundles_alike(seen: dict[int, Any], ideal: dict[int, Any]) -> bool:
        """Whether each of the pattern's parallel edges can have one of the graph's to itself."""
        from scipy.optimize import linear_sum_assignment

        fits = np.array([[alike(x, y) for x in seen.values()] for y in ideal.values()])
        return bool(fits[linear_sum_assignment(fits, maximize=True)].sum() == len(ideal))

    directed = pattern.directed or graph.directed
    parallel = pattern.has_parallel_edges or graph.has_parallel_edges
    sides = [each.to_networkx() for each in (graph, pattern)]
    if parallel:
        kind = isomorphism.MultiDiGraphMatcher if directed else isomorphism.MultiGraphMatcher
        sides = list(map(nx.MultiDiGraph if directed else nx.MultiGraph, sides))
    else:
        kind = isomorphism.DiGraphMatcher if directed else isomorphism.GraphMatcher
    whole, wanted = (each.to_directed() if directed else each for each in sides)
    degrees = dict(whole.degree), dict(wanted.degree)

    class Matcher(kind):  # type: ignore[misc, valid-type]
        def candidate_pairs_iter(self) -> Iterator[tuple[Any, Any]]:
            # Each new state goes over the neighbours of all the nodes that are matched so far.
            near = sum(degrees[0][node] + degrees[1][own] for node, own in self.core_1.items())
            budget.spend(_PAIR + (2 * near + len(wanted)) * _LOOK)
            for node, own in super().candidate_pairs_iter():
                budget.spend(_PAIR + (degrees[0][node] + degrees[1][own]) * _LOOK)
                yield node, own

    matcher = Matcher(whole, wanted, alike, bundles_alike if parallel else alike)
    for found in matcher.subgraph_monomorphisms_iter() if part else matcher.isomorphisms_iter():
        budget.spent = 0
        yield {node: image for image, node in found.items()}


def invariant(graph: LabelledGraph, attributes: Sequence[str]) -> str:
    """Weisfeiler and Leman's hash of the labels and some attributes. Isomorphic graphs share it."""
    import networkx as nx

    def content(part: Part) -> str:
        given = (name for name in attributes if name in part.attributes)
        return ascii((part.label, [(name, part.attributes[name] + 0.0) for name in given]))

    # Each edge becomes a path through a node for either end, so that the hash sees its direction.
    ends = ("tail", "head") if graph.directed else ("end", "end")
    plain: Any = nx.Graph()
    for node, part in graph.nodes.items():
        plain.add_node(("node", node), content=content(part))
    for edge, part in graph.edges.items():
        for side, end in enumerate(ends):
            plain.add_node((side, edge), content=end + content(part))
            plain.add_edge((side, edge), ("node", edge[side]))
        plain.add_edge((0, edge), (1, edge))
    key: str = nx.weisfeiler_lehman_graph_hash(plain, node_attr="content", iterations=12)
    return key
