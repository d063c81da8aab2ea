"""Relational structures: graphs whose nodes and edges have a label and named numbers."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

from structpr.core.alphabet import nfc
from structpr.core.attributes import numbers_text, read_numbers
from structpr.core.errors import InputError

_NAME, _LABEL, _QUOTED = r"[\w.]+", r'[^\s"{}]+', r'"(?:[^"\\]|\\.)*+"'
_ITEM = re.compile(
    rf"\s*({_NAME}|{_QUOTED})(?:(->|-)({_NAME}|{_QUOTED}))?"
    rf"(?::({_LABEL}|{_QUOTED}))?(?:\{{([^{{}}]*)\}})?(?:\s+|$)"
)


class Part(NamedTuple):
    """What a node or an edge carries. Without a label, that is the empty text."""

    label: str
    attributes: Mapping[str, float]

    def __str__(self) -> str:
        label = self.label and f":{_spelt(self.label, _LABEL)}"
        return label + numbers_text(self.attributes)


@dataclass(frozen=True)
class LabelledGraph:
    """A graph with at most one edge from a node to another. `str` gives the text that `of` reads.

    >>> print(LabelledGraph.of("a:C  b:O{charge=-1}  a-b:double"))
    a:C b:O{charge=-1} a-b:double
    """

    nodes: Mapping[Any, Part]
    edges: Mapping[tuple[Any, Any], Part]
    directed: bool = False

    @staticmethod
    def of(graph: Any) -> LabelledGraph:
        """From text, or from a networkx graph: its attribute `label`, and all numeric ones."""
        if isinstance(graph, LabelledGraph):
            return graph
        if isinstance(graph, str):
            return _from_text(nfc(graph))
        if not hasattr(graph, "is_directed"):
            raise TypeError(f"a graph is a networkx graph or text, not {graph!r:.40}")
        edges: dict[tuple[Any, Any], Part] = {}
        for source, target, data in graph.edges(data=True):
            _add_edge(edges, source, target, _part(data), graph.is_directed())
        nodes = {node: _part(data) for node, data in graph.nodes(data=True)}
        return LabelledGraph(nodes, edges, graph.is_directed())

    def __len__(self) -> int:
        return len(self.nodes)

    def edge(self, source: Any, target: Any) -> tuple[Any, Any] | None:
        """The key of the edge between two nodes, if there is one."""
        keys = [(source, target), (target, source)][: 2 - self.directed]
        return next((key for key in keys if key in self.edges), None)

    def __str__(self) -> str:
        names = {node: _spelt(str(node), _NAME) for node in self.nodes}
        if len({*names.values()}) < len(names):
            names = {node: str(number) for number, node in enumerate(self.nodes)}
        sign = "->" if self.directed else "-"
        edges = (f"{names[a]}{sign}{names[b]}{part}" for (a, b), part in self.edges.items())
        return " ".join([*(f"{names[node]}{part}" for node, part in self.nodes.items()), *edges])

    def __repr__(self) -> str:
        return f"<LabelledGraph {self!s:.200}>"

    def to_networkx(self) -> Any:
        """A `Graph` or a `DiGraph`, whose nodes and edges have a `label` and their numbers."""
        import networkx as nx

        graph = nx.DiGraph() if self.directed else nx.Graph()
        graph.add_nodes_from((n, {**p.attributes, "label": p.label}) for n, p in self.nodes.items())
        graph.add_edges_from(
            (*ends, {**p.attributes, "label": p.label}) for ends, p in self.edges.items()
        )
        return graph


def _part(data: Mapping[str, Any]) -> Part:
    label = nfc(str(data.get("label", "")))
    if len(data) == ("label" in data):
        return Part(label, {})
    numeric = ((k, v) for k, v in data.items() if k != "label" and isinstance(v, Real))
    return Part(label, {key: float(value) for key, value in numeric if value == value})


def _add_edge(
    edges: dict[tuple[Any, Any], Part], source: Any, target: Any, part: Part, directed: bool
) -> None:
    if (source, target) in edges or (not directed and (target, source) in edges):
        raise InputError(
            f"the graph has several edges between {source!r} and {target!r}; "
            "make each a node of its own, as `relational.structure` does"
        )
    edges[source, target] = part


def _spelt(text: str, bare: str) -> str:
    return text if re.fullmatch(bare, text) else json.dumps(text, ensure_ascii=False)


def _from_text(text: str) -> LabelledGraph:
    nodes: dict[Any, Part] = {}
    edges: dict[tuple[Any, Any], Part] = {}
    signs, at, text = set(), 0, text.strip()
    while at < len(text):
        item = _ITEM.match(text, at)
        try:
            words = item.group(1, 3, 4) if item else ()
            source, target, label = (w and (json.loads(w) if w[0] == '"' else w) for w in words)
        except ValueError:
            item = None
        if not item:
            raise InputError(
                f"cannot read `{text[at:]:.30}` in the graph; "
                "a graph is written as in `a:C b:O{charge=1} a-b:double`"
            )
        part, at = Part(label or "", read_numbers(item[5] or "")), item.end()
        if item[2]:
            signs.add(item[2])
            _add_edge(edges, source, target, part, item[2] == "->")
        elif nodes.setdefault(source, part) is not part:
            raise InputError(f"the graph has the node {source!r} twice")
    if len(signs) > 1:
        raise InputError("the graph has both `-` and `->`; it is directed or it is not")
    for node in (end for ends in edges for end in ends if end not in nodes):
        raise InputError(f"the graph has an edge at {node!r}, but no such node")
    return LabelledGraph(nodes, edges, "->" in signs)
