"""Graphs from GraphML, read by networkx. A file may hold many."""

import io
from collections.abc import Iterator
from typing import Any

from structpr.core.errors import InputError
from structpr.core.labelled_graphs import LabelledGraph
from structpr.formats.layout import ID_HEADERS, LABEL_HEADERS, header_key

_NAMESPACE = "{http://graphml.graphdrawing.org/xmlns}"


def read_graphs(
    text: str, name: str, label: str | None = None, id: str | None = None
) -> Iterator[tuple[str, str | None, LabelledGraph]]:
    """Each graph's name, its class if it has one, and the graph.

    The class is the graph's own attribute `label` or `class`, unless `label` names another.
    """
    from xml.etree import ElementTree

    import networkx as nx

    reader = nx.readwrite.graphml.GraphMLReader()
    # Entities can blow a small file up, and GraphML has no use for them.
    if "<!ENTITY" in text:
        raise InputError(f"{name}: the file declares XML entities, which GraphML does not need")
    try:
        root = ElementTree.parse(io.StringIO(text.lstrip())).getroot()
        for element in root.iter() if root.tag == "graphml" else ():
            element.tag = element.tag if "}" in element.tag else _NAMESPACE + element.tag
        keys, defaults = reader.find_graphml_keys(root)
    except (ElementTree.ParseError, nx.NetworkXError, ValueError, KeyError) as error:
        raise InputError(f"{name}: this is not GraphML: {error}") from None
    if not (elements := root.findall(f"{_NAMESPACE}graph")):
        raise InputError(f"{name}: there is no <graph> in it")
    for number, element in enumerate(elements, 1):
        own = element.get("id") or f"{name}#{number}"
        try:
            reader.multigraph = False
            graph = _with_defaults(reader.make_graph(element, keys, defaults))
            made = LabelledGraph.of(graph)
        except (nx.NetworkXError, ValueError, KeyError, RecursionError) as error:
            raise InputError(f"{name}: graph {own}: {error}") from None
        data = {header_key(key): str(value) for key, value in graph.graph.items()}
        yield _first(data, id, ID_HEADERS) or own, _first(data, label, LABEL_HEADERS), made


def _first(data: dict[str, str], given: str | None, usual: tuple[str, ...]) -> str | None:
    return next(filter(None, map(data.get, [header_key(given)] if given else usual)), None)


def _with_defaults(graph: Any) -> Any:
    """networkx leaves the keys' defaults aside. Labels may be spelt `Label` or `LABEL` too."""
    for kind, parts in ("node", graph.nodes(data=True)), ("edge", graph.edges(data=True)):
        for *_, data in parts:
            data.update(graph.graph.get(f"{kind}_default", {}) | data)
            for key in [key for key in data if key.lower() == "label"]:
                data.setdefault("label", data[key])
    return graph


def labelled_graphs(text: str, name: str) -> Iterator[tuple[str, LabelledGraph]]:
    """Each graph after its class, which it must have."""
    for own, label, graph in read_graphs(text, name):
        yield require_label(label, own, name), graph


def require_label(label: str | None, own: str, name: str) -> str:
    if label is None:
        raise InputError(f"{name}: graph {own} has no attribute `label` or `class` of its own")
    return label
