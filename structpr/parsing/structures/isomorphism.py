"""Exact matching of graphs, by networkx's VF2."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from structpr.core.decisions import TOLERANCE
from structpr.core.errors import InputError
from structpr.core.labelled_graphs import LabelledGraph
from structpr.core.limits import check_limit


def isomorphisms(
    pattern: LabelledGraph, graph: LabelledGraph, part: bool, tolerances: Mapping[str, float]
) -> Iterator[dict[Any, Any]]:
    """Mappings of the pattern's nodes under which labels are equal and some attributes close."""
    from networkx.algorithms import isomorphism

    if pattern.edges and graph.edges and pattern.directed != graph.directed:
        raise InputError("a directed graph and an undirected one cannot be compared")
    for wanted, given in (pattern.nodes, graph.nodes), (pattern.edges, graph.edges):
        needs, has = (Counter(each.label for each in side.values()) for side in (wanted, given))
        if not (needs <= has if part else needs == has):
            return
    steps = 0

    def alike(seen: dict[str, Any], ideal: dict[str, Any]) -> bool:
        nonlocal steps
        check_limit("search", steps := steps + 1, "matching the graphs")
        if seen["label"] != ideal["label"]:
            return False
        for name in (each for each in tolerances if each in ideal):
            if name not in seen:
                raise InputError(f"a part with the label {seen['label']!r} has no `{name}`")
            if abs(seen[name] - ideal[name]) > tolerances[name] + abs(ideal[name]) * TOLERANCE:
                return False
        return True

    directed = pattern.directed or graph.directed
    sides = [each.to_networkx() for each in (graph, pattern)]
    kind = isomorphism.DiGraphMatcher if directed else isomorphism.GraphMatcher
    matcher = kind(*(each.to_directed() if directed else each for each in sides), alike, alike)
    for found in matcher.subgraph_monomorphisms_iter() if part else matcher.isomorphisms_iter():
        steps = 0
        yield {node: image for image, node in found.items()}
