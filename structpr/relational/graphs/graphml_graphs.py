"""Graphs from GraphML, read by networkx. A file may hold many."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from structpr.core.errors import InputError
from structpr.formats.graphml import NAMESPACE, attributes_by_owner, parse_graphml
from structpr.formats.headers import ID_HEADERS, LABEL_HEADERS, header_key
from structpr.formats.markup import cut_at_children
from structpr.formats.records import Excerpt
from structpr.relational.graphs.labelled_graph import LabelledGraph


def read_graphs(
    text: str,
    name: str,
    label: str | None = None,
    id: str | None = None,
    may_be_empty: bool = False,
) -> Iterator[tuple[str, str | None, LabelledGraph]]:
    """Each graph's name, its class if it has one, and the graph.

    The class is the graph's own attribute `label` or `class`, unless `label` names another.
    """
    import networkx as nx

    reader = nx.readwrite.graphml.GraphMLReader()
    faults = (nx.NetworkXError, ValueError, KeyError, TypeError, AttributeError)
    try:
        root = _completed(parse_graphml(text.lstrip()))
        keys, defaults = reader.find_graphml_keys(root)
    except faults as error:
        raise InputError(f"{name}: this is not GraphML that can be read: {error}") from None
    elements = root.findall(f"{NAMESPACE}graph")
    if not elements and not (may_be_empty and root.tag == f"{NAMESPACE}graphml"):
        raise InputError(f"{name}: there is no <graph> in it")
    for number, element in enumerate(elements, 1):
        own = element.get("id") or f"{name}#{number}"
        try:
            if element.find(f".//{NAMESPACE}graph") is not None:
                raise InputError("it has a nested <graph>, which is not supported; flatten it")
            reader.multigraph = False
            graph = reader.make_graph(element, keys, {})
            _add_defaults(graph, keys, defaults)
            made = LabelledGraph.of(graph)
        except faults as error:
            raise InputError(f"{name}: graph {own}: {error}") from None
        data = {header_key(key): str(value) for key, value in graph.graph.items()}
        for option, given in ("--label", label), ("--id", id):
            if given and header_key(given) not in data:
                raise InputError(f"{name}: graph {own} has no attribute {given!r} for {option}")
        yield _first(data, id, ID_HEADERS) or own, _first(data, label, LABEL_HEADERS), made


def graphs_excerpt(text: str) -> Excerpt:
    """The graphs of a document that has been read. All else in it goes into the head."""
    head, *children, tail = cut_at_children(text.lstrip())
    graphs = []
    for child in children:
        if re.match(r"<([^\s:>]+:)?graph[\s/>]", child):
            graphs.append(child)
        else:
            head += child
    return Excerpt(head, head.split(), list(enumerate(graphs)), tail)


def _completed(root: Element) -> Element:
    """The document with what a writer may leave out, and without the indents around values."""
    for element in root.iter():
        if element.tag == f"{NAMESPACE}key":
            usual = {"for": "all", "attr.type": "string", "attr.name": element.get("id", "")}
            element.attrib = usual | element.attrib
        if element.text and "\n" in element.text:
            element.text = element.text.strip()
    return root


def _first(data: dict[str, str], given: str | None, usual: tuple[str, ...]) -> str | None:
    return next(filter(None, map(data.get, [header_key(given)] if given else usual)), None)


def _add_defaults(graph: Any, keys: dict[str, dict[str, str]], defaults: dict[str, object]) -> None:
    """networkx leaves the keys' defaults aside. Labels may be spelt `Label` or `LABEL` too."""
    for kind, listed in attributes_by_owner(graph).items():
        own = {keys[k]["name"]: v for k, v in defaults.items() if keys[k]["for"] in (kind, "all")}
        for data in listed:
            data.update(own | data)
            for key in [key for key in data if key.lower() == "label"]:
                data.setdefault("label", data[key])


def labelled_graphs(text: str, name: str) -> Iterator[tuple[str, LabelledGraph]]:
    """Each graph after its class, which it must have."""
    for own, label, graph in read_graphs(text, name):
        yield require_label(label, own, name), graph


def require_label(label: str | None, own: str, name: str) -> str:
    if label is None:
        raise InputError(f"{name}: graph {own} has no attribute `label` or `class` of its own")
    return label
