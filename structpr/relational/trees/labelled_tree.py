"""Ordered trees with a label on each node, held flat so that nothing recurses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from structpr.core.alphabet import nfc
from structpr.core.errors import InputError

# While bracket text is split, lone surrogates stand in for its escaped characters.
_ESCAPED = {"\\\\": "\ud800", "\\{": "\ud801", "\\}": "\ud802", "\\ ": "\ud803"}
_RESTORED = str.maketrans({stand_in: escape[1] for escape, stand_in in _ESCAPED.items()})
_OUTSIDE = re.compile(r"(?:^|\})\s*+([^{}])")


@dataclass(frozen=True)
class LabelledTree:
    """The nodes in preorder. `str` gives bracket text.

    >>> tree = LabelledTree.of("{a {b{c}} {d}}")
    >>> tree.labels, tree.depths, str(tree)
    (('a', 'b', 'c', 'd'), (0, 1, 2, 1), '{a{b{c}}{d}}')
    """

    labels: tuple[str, ...]
    depths: tuple[int, ...]
    keys: tuple[Any, ...] | None = None  # the nodes of the networkx tree that it came from

    @staticmethod
    def of(tree: Any) -> LabelledTree:
        """From bracket text, a parse tree, or a networkx tree.

        In networkx a node's label is its attribute `label`, or else the node itself. Children
        are in the order of their edges. An undirected tree's root is its first node.
        """
        if isinstance(tree, LabelledTree):
            return tree
        if isinstance(tree, str):
            return _from_brackets(tree)
        if hasattr(tree, "is_directed"):
            return _from_networkx(tree)
        if hasattr(tree, "subtrees") and hasattr(tree, "walk"):
            depths, nodes = zip(*tree.walk(), strict=True)
            return LabelledTree(tuple(getattr(node, "name", node) for node in nodes), depths)
        raise TypeError(f"a tree is bracket text or a networkx tree, not {tree!r:.40}")

    def __len__(self) -> int:
        return len(self.labels)

    def key(self, node: int) -> Any:
        """What a node is called: as in networkx, or else by its number in preorder."""
        return node if self.keys is None else self.keys[node]

    def parents(self) -> list[int]:
        """Each node's parent; -1 for the root."""
        path = [-1]
        parents = []
        for node, depth in enumerate(self.depths):
            parents.append(path[depth])
            path[depth + 1 :] = [node]
        return parents

    def closings(self) -> Iterator[tuple[str, int]]:
        """Each label, with the number of nodes that end before the next one begins."""
        steps = zip(self.labels, self.depths, (*self.depths[1:], 0), strict=True)
        return ((label, depth + 1 - following) for label, depth, following in steps)

    def __str__(self) -> str:
        escaped = re.compile(r"[\\{}]|^ | $")
        return "".join(
            "{" + escaped.sub(r"\\\g<0>", label) + "}" * closed for label, closed in self.closings()
        )

    def __repr__(self) -> str:
        return f"<LabelledTree {self!s:.200}>"

    def to_networkx(self) -> Any:
        """A `DiGraph` from parents to children, whose nodes have a `label`."""
        import networkx as nx

        graph = nx.DiGraph()
        for node, parent in enumerate(self.parents()):
            graph.add_node(self.key(node), label=self.labels[node])
            if parent >= 0:
                graph.add_edge(self.key(parent), self.key(node))
        return graph


def _from_brackets(given: str) -> LabelledTree:
    text = nfc(given)
    escaped = "\\" in given
    if escaped:
        text = re.sub(r"\\[\\{} ]", lambda found: _ESCAPED[found[0]], text)
    before, *pieces = text.split("{")
    depths = []
    depth = 0
    for piece in pieces:
        depths.append(depth)
        depth += 1 - piece.count("}")
        if depth <= 0:
            break
    labels = [piece.rstrip("} \t\r\n") for piece in pieces]
    joined = "".join(labels)
    if depth or not pieces or len(depths) < len(pieces) or before.strip() or "}" in joined:
        raise InputError(f"{_fault(text)}; a tree is written as in {{a{{b}}{{c}}}}")
    if joined.split() != [joined]:
        labels = [label.strip() for label in labels]
    if escaped:
        labels = [label.translate(_RESTORED) for label in labels]
    return LabelledTree(tuple(labels), tuple(depths))


def _fault(text: str) -> str:
    if not text.strip():
        return "the tree is empty"
    if stray := _OUTSIDE.search(text):
        return f"the tree has {text[stray.start(1) :][:12]!r} outside any label"
    opened, closed = text.count("{"), text.count("}")
    if opened != closed:
        return f"the tree has {opened} `{{` but {closed} `}}`"
    return "the tree goes on after its root is closed"


def _from_networkx(graph: Any) -> LabelledTree:
    import networkx as nx

    if not len(graph) or not (nx.is_arborescence if graph.is_directed() else nx.is_tree)(graph):
        how = ", with every edge leading away from the root" * graph.is_directed()
        raise InputError(f"the graph is not a tree: it must be connected and have no cycle{how}")
    root = next(node for node in graph if not graph.is_directed() or not graph.in_degree(node))
    depths = {root: 0}
    for parent, child in nx.dfs_edges(graph, root):
        depths[child] = depths[parent] + 1
    labels = (nfc(str(graph.nodes[node].get("label", node))) for node in depths)
    return LabelledTree(tuple(labels), tuple(depths.values()), tuple(depths))
