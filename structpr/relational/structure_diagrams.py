"""Pictures of trees, of graphs, and of the matchings between them."""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from typing import Any

from structpr.core.limits import check_limit
from structpr.draw.diagram import (
    FONT,
    INK,
    PAPER,
    PATH_FILL,
    REPAIR,
    REPAIR_FILL,
    TERMINAL_FILL,
    Diagram,
    Edge,
    Node,
    straight,
    text_size,
)
from structpr.draw.render import svg_or_none, write_picture
from structpr.grammar.trees import Tree
from structpr.relational.attributes.attributed_string import numbers_text
from structpr.relational.graphs.labelled_graph import EdgeKey, LabelledGraph, Part
from structpr.relational.matching import Matching
from structpr.relational.trees.labelled_tree import LabelledTree

_GAP = 22
_SWING = 36
_EXTRA = object()  # keeps an unmatched observed node apart from an ideal one of its name
_FILLS = {"substitute": TERMINAL_FILL, "missing": REPAIR_FILL, "extra": PATH_FILL}


def draw(subject: Any, path: str | PathLike[str], font: str | None = None) -> None:
    """Write a picture of a matching, a tree or a graph, in the format that the extension names.

    Text in braces is taken for a tree, and other text or a networkx graph for a graph.
    """
    write_picture(structure_diagram(subject, font or FONT), path)


def notebook_svg(subject: Any) -> str | None:
    return svg_or_none(lambda: structure_diagram(subject))


def structure_diagram(subject: Any, font: str = FONT) -> Diagram:
    diagram = Diagram(direction="TB", font=font)
    if isinstance(subject, Matching):
        return _matching(diagram, subject)
    is_tree = isinstance(subject, LabelledTree | Tree) or (
        isinstance(subject, str) and subject.lstrip().startswith("{")
    )
    side = _Side(LabelledTree.of(subject) if is_tree else LabelledGraph.of(subject), font)
    if isinstance(subject, Tree):
        for key, (_, node) in enumerate(subject.walk()):
            side.lines[key] += _number_lines(getattr(node, "attributes", {}))
    side.add(diagram, "n", side.tree_places() if is_tree else _graph_places([side], {}), 0)
    return diagram


def _number_lines(numbers: Mapping[str, float]) -> list[str]:
    return [numbers_text({name: float(f"{x:.4g}")})[1:-1] for name, x in numbers.items() if x == x]


class _Side:
    """One structure: the lines of its nodes, its edges, and which of them are edited."""

    def __init__(self, structure: LabelledTree | LabelledGraph, font: str) -> None:
        bound = "drawn_boxes" if isinstance(structure, LabelledTree) else "drawn_states"
        check_limit(bound, len(structure), f"a picture of {len(structure)} nodes")
        self.structure = structure
        self.font = font
        self.edited: dict[tuple[str, Any], str] = {}
        if isinstance(structure, LabelledGraph):
            nodes = structure.nodes.items()
            self.lines = {k: [p.label or str(k), *_number_lines(p.attributes)] for k, p in nodes}
            self.edges = structure.edges
            self.arrows = structure.directed
        else:
            self.lines = {structure.key(n): [label] for n, label in enumerate(structure.labels)}
            pairs = ((parent, node) for node, parent in enumerate(structure.parents()) if node)
            self.edges = {(structure.key(a), structure.key(b)): Part("", {}) for a, b in pairs}
            self.arrows = False

    def size(self, key: Any) -> complex:
        text = text_size(self.lines[key], self.font) + 14 + 8j
        return complex(max(text.real, 28), text.imag)

    def tree_places(self) -> dict[Any, complex]:
        """Each subtree has a strip of its own, with its root in the middle."""
        tree = LabelledTree.of(self.structure)
        parents = tree.parents()
        sizes = list(map(self.size, self.lines))
        widths = [size.real + _GAP / 2 for size in sizes]
        below = [0.0] * (len(tree) + 1)
        for node in reversed(range(len(tree))):
            widths[node] = max(widths[node], below[node])
            below[parents[node]] += widths[node]
        step = max(size.imag for size in sizes) + _GAP
        free = [0.0] * (len(tree) + 1)
        places = {}
        for node, parent in enumerate(parents):
            middle = free[parent] + widths[node] / 2
            free[parent] = free[parent] + widths[node]
            free[node] = middle - below[node] / 2
            places[tree.key(node)] = complex(middle, tree.depths[node] * step)
        return places

    def add(self, diagram: Diagram, prefix: str, places: dict[Any, complex], left: float) -> float:
        """Draw it with its left edge at `left`, and return its right edge."""
        shift = left - min(((places[k] - self.size(k) / 2).real for k in self.lines), default=0)
        ids = {k: f"{prefix}{n}" for n, k in enumerate(self.lines)}
        at = places.__getitem__
        for key, lines in self.lines.items():
            fill = _FILLS.get(self.edited.get(("node", key), ""), PAPER)
            diagram.nodes.append(
                Node(ids[key], lines, "pill", fill, at=at(key) + shift, size=self.size(key))
            )
        for key, part in self.edges.items():
            source, target = key[:2]
            kind = self.edited.get(("edge", key))
            lines = _number_lines(part.attributes)
            if part.label:
                lines.insert(0, part.label)
            edge = Edge(ids[source], ids[target], lines)
            edge.colour = REPAIR if kind else INK
            edge.bold = bool(kind)
            edge.arrow = self.arrows
            edge.stroke = "dashed" if kind in ("missing", "extra") else "solid"
            self._route(edge, at(source) + shift, at(target) + shift, key)
            diagram.edges.append(edge)
        return max(((at(k) + self.size(k) / 2).real + shift for k in self.lines), default=left)

    def _route(self, edge: Edge, start: complex, end: complex, key: EdgeKey) -> None:
        """Each parallel edge swings further out than the one before it."""
        source, target = key[:2]
        swing = _SWING * (key[2] - 1) if len(key) > 2 else 0
        size = self.size(target)
        text = text_size(edge.lines, self.font)
        if source == target:
            top = end - size.imag / 2 * 1j
            left = top - 24 - 36j - swing * (1 + 1j)
            right = top + 24 - 36j + swing * (1 - 1j)
            edge.curve = [top - 6, left, right, top + 9 - 7j if edge.arrow else top + 6]
            edge.tip = top + 6 if edge.arrow else None
            edge.label_at = top - (30 + 0.75 * swing + text.imag / 2) * 1j
            return
        way = (end - start) / abs(end - start)
        aside = 5j * way * (self.arrows and (target, source) in self.edges)
        edge.label_at = (start + end) / 2 + aside + 1j * way * (5 + _reach(text, 1j * way))
        if edge.arrow:
            edge.tip = end - way * _reach(size, way) + aside
        edge.curve = straight(start + aside, end if edge.tip is None else edge.tip - 8 * way)
        edge.curve[1:3] = (point + swing * 1j * way for point in edge.curve[1:3])
        edge.label_at += 0.75 * swing * 1j * way


def _reach(size: complex, way: complex) -> float:
    """From the centre of a box to its outline, in a direction."""
    return min(size.real / max(abs(way.real), 1e-9), size.imag / max(abs(way.imag), 1e-9)) / 2


def _graph_places(sides: list[_Side], sources: Mapping[Any, Any]) -> dict[Any, complex]:
    """One layout for both sides, so that matched nodes lie alike."""
    import networkx as nx

    def shared(number: int, node: Any) -> Any:
        return sources.get(node, (_EXTRA, node)) if number else node

    union = nx.Graph()
    for number, side in enumerate(sides):
        union.add_nodes_from(shared(number, node) for node in side.lines)
        union.add_edges_from((shared(number, a), shared(number, b)) for a, b, *_ in side.edges)
    near = dict(nx.all_pairs_shortest_path_length(union))
    apart = 1 + max((max(row.values()) for row in near.values()), default=0)
    lengths = {a: {b: near[a].get(b, apart) for b in union} for a in union}
    found = (
        nx.kamada_kawai_layout(union, lengths) if len(union) > 1 else dict.fromkeys(union, (0, 0))
    )
    points = {node: complex(*place) for node, place in found.items()}
    boxes = [abs(side.size(node)) for side in sides for node in side.lines]
    labels = [text_size([p.label]).real for side in sides for p in side.edges.values()]
    spans = [abs(points[a] - points[b]) for a in union for b in union if lengths[a][b] == 1]
    wanted = max(boxes, default=0) + _GAP + max(labels, default=0)
    scale = wanted * len(spans) / sum(spans) if spans else wanted
    # Twins may land on one point, so each node is nudged a little differently.
    return {node: point * scale + n / 100 for n, (node, point) in enumerate(points.items())}


def _matching(diagram: Diagram, matching: Matching) -> Diagram:
    ideal, observed = (_Side(each, diagram.font) for each in (matching.ideal, matching.observed))
    for edit in matching.edits:
        ideal.edited[edit.part, edit.source] = observed.edited[edit.part, edit.target] = edit.kind
    for number, (source, target) in enumerate(matching.mapping.items(), 1):
        ideal.lines[source][0] += f" ·{number}"
        observed.lines[target][0] += f" ·{number}"
    if isinstance(matching.ideal, LabelledTree):
        first, second = ideal.tree_places(), observed.tree_places()
    else:
        sources = {target: source for source, target in matching.mapping.items()}
        first = _graph_places([ideal, observed], sources)
        second = {n: first[sources.get(n, (_EXTRA, n))] for n in observed.lines}
    observed.add(diagram, "o", second, ideal.add(diagram, "i", first, 0) + 3 * _GAP)
    kinds = {edit.kind for edit in matching.edits if edit.part == "node"}
    diagram.legend = [(fill, "", kind) for kind, fill in _FILLS.items() if kind in kinds]
    cost = f"{matching.cost:.6g}" if matching.exact else f"at most {matching.cost:.6g}"
    diagram.captions = [f"ideal on the left, observed on the right; distance {cost}"]
    return diagram
