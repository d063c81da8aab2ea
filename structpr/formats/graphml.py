"""What the readers of GraphML share, for machines and for labelled graphs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Element

from structpr.formats.markup import parse_xml

if TYPE_CHECKING:
    import networkx as nx

NAMESPACE = "{http://graphml.graphdrawing.org/xmlns}"


def parse_graphml(document: bytes | str) -> Element:
    """The root as networkx needs it: every tag has a namespace, and every default a text."""
    root = parse_xml(document, namespaces=True)
    for element in root.iter():
        if not element.tag.startswith("{"):
            element.tag = NAMESPACE + element.tag
        if element.tag == f"{NAMESPACE}default":
            element.text = element.text or ""
    return root


def attributes_by_owner(graph: nx.Graph) -> dict[str, list[dict[str, Any]]]:
    """The graph's own dictionaries of attributes, under the names that a key's `for` has."""
    return {
        "graph": [graph.graph],
        "node": [data for _, data in graph.nodes(data=True)],
        "edge": [data for _, _, data in graph.edges(data=True)],
    }
