"""Relational structures: graphs whose nodes and edges have a label and named numbers."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

from structpr.core.alphabet import nfc
from structpr.core.errors import InputError
from structpr.relational.attributes.attributed_string import numbers_text, read_numbers

_NAME = r"[\w.]+"
_LABEL = r'[^\s"{}]+'
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_ITEM = re.compile(
    rf"\s*({_NAME}|{_QUOTED})(?:(->|-)({_NAME}|{_QUOTED}))?"
    rf"(?::({_LABEL}|{_QUOTED}))?(?:\{{([^{{}}]*)\}})?(?:\s+|$)"
)

EdgeKey: TypeAlias = tuple[Any, ...]


class Part(NamedTuple):
    """What a node or an edge carries. Without a label, that is the empty text."""

    label: str
    attributes: Mapping[str, float]

    def __str__(self) -> str:
        label = self.label and f":{_spelt(self.label, _LABEL)}"
        return label + numbers_text(self.attributes)


@dataclass(frozen=True)
class LabelledGraph:
    """A graph or a multigraph. `str` gives the text that `of` reads.

    An edge's key is its two ends. Parallel edges follow it directly, with the same ends in the same
    order and then a number from 2. Together they are a *bundle*.

    >>> print(LabelledGraph.of("a:C  b:O{charge=-1}  a-b:double"))
    a:C b:O{charge=-1} a-b:double
    """

    nodes: Mapping[Any, Part]
    edges: Mapping[EdgeKey, Part]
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
        bundles: dict[EdgeKey, list[Part]] = {}
        for source, target, data in graph.edges(data=True):  # a bundle's ends come in one order
            bundles.setdefault((source, target), []).append(_part(data))
        nodes = {node: _part(data) for node, data in graph.nodes(data=True)}
        return LabelledGraph(nodes, _keyed(bundles), graph.is_directed())

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def has_parallel_edges(self) -> bool:
        return max(map(len, self.edges), default=2) > 2

    def bundle(self, source: Any, target: Any) -> list[EdgeKey]:
        """The keys of the edges from one node to another, or if undirected between them."""
        if not self.directed and (source, target) not in self.edges:
            source, target = target, source
        keys: list[EdgeKey] = []
        key: EdgeKey = source, target
        while key in self.edges:
            keys.append(key)
            key = source, target, len(keys) + 1
        return keys

    def __str__(self) -> str:
        names = {node: _spelt(str(node), _NAME) for node in self.nodes}
        if len({*names.values()}) < len(names):
            names = {node: str(number) for number, node in enumerate(self.nodes)}
        sign = "->" if self.directed else "-"
        edges = (f"{names[a]}{sign}{names[b]}{part}" for (a, b, *_), part in self.edges.items())
        return " ".join([*(f"{names[node]}{part}" for node, part in self.nodes.items()), *edges])

    def __repr__(self) -> str:
        return f"<LabelledGraph {self!s:.200}>"

    def to_networkx(self) -> Any:
        """A networkx graph, whose nodes and edges have a `label` and their numbers.

        It is a multigraph only if it has parallel edges.
        """
        import networkx as nx

        if self.has_parallel_edges:
            graph = nx.MultiDiGraph() if self.directed else nx.MultiGraph()
        else:
            graph = nx.DiGraph() if self.directed else nx.Graph()
        graph.add_nodes_from((n, {**p.attributes, "label": p.label}) for n, p in self.nodes.items())
        graph.add_edges_from(
            (*key[:2], {**p.attributes, "label": p.label}) for key, p in self.edges.items()
        )
        return graph


def _part(data: Mapping[str, Any]) -> Part:
    label = nfc(str(data.get("label", "")))
    if len(data) == ("label" in data):
        return Part(label, {})
    numeric = ((k, v) for k, v in data.items() if k != "label" and isinstance(v, Real))
    return Part(label, {key: float(value) for key, value in numeric if value == value})


def _keyed(bundles: Mapping[EdgeKey, list[Part]]) -> dict[EdgeKey, Part]:
    edges = {}
    for ends, parts in bundles.items():
        edges[ends] = parts[0]
        for index in range(1, len(parts)):
            edges[*ends, index + 1] = parts[index]
    return edges


def _spelt(text: str, bare: str) -> str:
    return text if re.fullmatch(bare, text) else json.dumps(text, ensure_ascii=False)


def _from_text(text: str) -> LabelledGraph:
    nodes: dict[Any, Part] = {}
    bundles: dict[EdgeKey, list[Part]] = {}
    signs = set()
    at = 0
    text = text.strip()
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
        part = Part(label or "", read_numbers(item[5] or ""))
        at = item.end()
        if item[2]:
            signs.add(item[2])
            if item[2] == "-" and source != target and (target, source) in bundles:
                raise InputError(
                    f"the graph joins {source!r} and {target!r} in both orders; write an "
                    "undirected edge once, or several edges with their ends in the same order"
                )
            bundles.setdefault((source, target), []).append(part)
        elif nodes.setdefault(source, part) is not part:
            raise InputError(f"the graph has the node {source!r} twice")
    if len(signs) > 1:
        raise InputError("the graph has both `-` and `->`; it is directed or it is not")
    for node in (end for ends in bundles for end in ends if end not in nodes):
        raise InputError(f"the graph has an edge at {node!r}, but no such node")
    return LabelledGraph(nodes, _keyed(bundles), "->" in signs)
