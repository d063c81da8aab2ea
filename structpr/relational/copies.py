"""Which trees, graphs or attributed strings a model cannot tell apart."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

from structpr.core.alphabet import Alphabet, String
from structpr.core.arrays import Array
from structpr.core.attributes import AttributedString
from structpr.core.folds import numbered
from structpr.core.labelled_graphs import LabelledGraph, Part
from structpr.core.labelled_trees import LabelledTree
from structpr.grammar.definitions import Specification


def structure_copies(texts: Iterable[String], file: Specification) -> Array:
    """A number for each input of a file's model, which equal inputs share."""
    if file.objects == "graphs":
        return numbered(_graph_key(LabelledGraph.of(text), file) for text in texts)
    key = _tree_key if file.objects == "trees" else _string_key
    return numbered(key(text, file.alphabet) for text in texts)


def _tree_key(text: String, alphabet: Alphabet) -> Hashable:
    tree = LabelledTree.of(text)
    return tuple(map(alphabet.canonical, tree.labels)), tree.depths


def _string_key(text: String, alphabet: Alphabet) -> Hashable:
    string = AttributedString.of(text, alphabet.words)
    symbols = tuple(map(alphabet.canonical, alphabet.split(string.symbols)))
    columns = string.attributes.items()
    return symbols, frozenset((name, (values + 0.0).tobytes()) for name, values in columns)


def _graph_key(graph: LabelledGraph, file: Specification) -> Hashable:
    """Weisfeiler and Leman's hash, which ignores the names and the order of the nodes.

    A few unequal graphs share it too. That only keeps them in one fold, which flatters no model.
    """
    import networkx as nx

    def content(part: Part) -> str:
        priced = (name for name in file.attribute_costs or () if name in part.attributes)
        numbers = [(name, part.attributes[name] + 0.0) for name in priced]
        return ascii((file.alphabet.canonical(part.label), numbers))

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
