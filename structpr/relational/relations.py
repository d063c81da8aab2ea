"""Relational structures as networkx graphs, and their exact matching."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from typing import Any

from structpr.core.errors import InputError
from structpr.formats.files import name_of, open_text
from structpr.relational.graphs.graphml_graphs import read_graphs
from structpr.relational.graphs.isomorphism import isomorphisms
from structpr.relational.graphs.labelled_graph import LabelledGraph


def structure(primitives: Mapping[Any, Any], relations: Iterable[tuple[Any, ...]]) -> Any:
    """A `DiGraph` of primitives, joined by relations among any number of them.

    A primitive is a label, or a label and a dict of its attributes. A relation is its label, its
    members in order, and perhaps a dict of attributes. The only one of two members is an edge.
    Any other becomes a node, with an edge labelled 1, 2, ... to each member.

    >>> graph = structure(
    ...     {"a": "box", "b": ("disc", {"size": 2}), "c": "box"},
    ...     [("above", "a", "b", {"gap": 0.5}), ("between", "b", "a", "c")],
    ... )
    >>> graph.number_of_nodes(), graph.edges["a", "b"]
    (4, {'gap': 0.5, 'label': 'above'})
    """
    import networkx as nx

    graph = nx.DiGraph()
    by_members: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    for node, given in primitives.items():
        label, attributes = given if isinstance(given, tuple) else (given, {})
        graph.add_nodes_from([(node, {**attributes, "label": label})])
    for label, *members in relations:
        attributes = members.pop() if members and isinstance(members[-1], Mapping) else {}
        for member in (each for each in members if each not in primitives):
            raise InputError(f"the relation {label!r} names {member!r}, which is no primitive")
        by_members.setdefault(tuple(members), []).append({**attributes, "label": label})
    for joined, listed in by_members.items():
        if len(joined) == 2 and len(listed) == 1:
            graph.add_edges_from([(*joined, listed[0])])
            continue
        for number, data in enumerate(listed):
            graph.add_nodes_from([(node := (data["label"], *joined, number), data)])
            for member in dict.fromkeys(joined):
                places = (str(place) for place, each in enumerate(joined, 1) if each == member)
                graph.add_edge(node, member, label=",".join(places))
    return graph


def exact_matches(
    pattern: Any, graph: Any, *, part: bool = False, tolerances: Mapping[str, float] | None = None
) -> Iterator[dict[Any, Any]]:
    """Each mapping of the pattern's nodes to the graph's that keeps all labels and edges.

    With `part`, the graph may have more nodes and edges. `tolerances` names the attributes that
    must agree, and by how much each may differ.

    >>> list(exact_matches("a:N b:O a-b", "x:C y:N z:O x-y y-z", part=True))
    [{'a': 'y', 'b': 'z'}]
    """
    return isomorphisms(LabelledGraph.of(pattern), LabelledGraph.of(graph), part, tolerances or {})


def read_graphml(path: str | PathLike[str], encoding: str = "utf-8") -> list[Any]:
    """Every graph of a file. Each has its `id`, and its class as `label`, in its `.graph`."""
    with open_text(path, encoding) as file:
        found = list(read_graphs(file.read(), name_of(path)))
    graphs = [graph.to_networkx() for _, _, graph in found]
    for graph, (name, label, _) in zip(graphs, found, strict=True):
        graph.graph.update(id=name, label=label)
    return graphs
