"""State diagrams of finite automata and of other machines."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from structpr.automata.finite import Automaton
from structpr.automata.move_machines import MoveMachine
from structpr.automata.runs import Run, best_run, neighbourhood
from structpr.automata.views import label_items
from structpr.core.alphabet import String, show
from structpr.core.arrays import Array
from structpr.core.errors import InputError, LimitError
from structpr.core.limits import check_limit, limit
from structpr.core.symbols import quote
from structpr.draw.diagram import (
    CLASS_FILLS,
    FAINT,
    FONT,
    INK,
    PAPER,
    PATH,
    PATH_FILL,
    REPAIR,
    RING,
    Diagram,
    Edge,
    Node,
    text_size,
    wrapped,
)
from structpr.draw.edge_routing import place
from structpr.draw.label_placement import free_labels
from structpr.draw.render import picture_format, svg_or_none, write_picture
from structpr.grammar.rules import neutral_weight

if TYPE_CHECKING:
    import networkx as nx

DIRECTIONS = ("LR", "TB", "RL", "BT")
READABLE = 20  # states of a part, unless another number is asked for
_SPECKS = frozenset("-_'`·")  # which alone on a line would pass for dirt, as a dot does anywhere
_WIDEST_CIRCLE, _WIDEST_FINAL = 52, 110  # A wider state is an oval.
_MOST_LINES = 40  # of one label
_KEYS = {
    "stochastic": "symbols / their total probability",
    "fuzzy": "symbol / grade",
    "cost": "dashed: an error, as symbol read / cost; ε is a missing symbol",
}


@dataclass(frozen=True)
class Options:
    """How to draw a machine: the keywords of every `draw` method."""

    direction: str = "LR"
    font: str = FONT
    dead: bool = False  # add the dead state
    trace: String | None = None  # whose path is marked
    part: int | None = None  # how many states to keep
    around: str | None = None  # the state in the middle of the part
    positions: Mapping[str, tuple[float, float]] | None = None  # of the states, by name
    spelt: bool = False  # unnamed states only spell out a label of several characters

    def __post_init__(self) -> None:
        if self.direction not in DIRECTIONS:
            raise InputError(f"direction is one of {', '.join(DIRECTIONS)}; not {self.direction!r}")
        if self.part is not None and self.part < 1:
            raise InputError(f"a part has at least one state, not {self.part}")


def draw_automaton(
    automaton: Automaton | MoveMachine, path: str | PathLike[str], **options: Any
) -> None:
    bounded = picture_format(path) != "dot"
    write_picture(machine_diagram(automaton, Options(**options), bounded), path)


def notebook_svg(machine: Automaton | MoveMachine) -> str | None:
    return svg_or_none(lambda: preview(machine))


def preview(machine: Automaton | MoveMachine, options: Options | None = None) -> Diagram:
    """The whole machine if it can be read, and otherwise the states nearest to its start."""
    options = options or Options()
    try:
        return machine_diagram(machine, options)
    except LimitError:
        diagram = machine_diagram(machine, replace(options, part=READABLE // 2))
        diagram.captions.append("draw(path, part=N, around=STATE) shows another part")
        return diagram


def machine_diagram(
    machine: Automaton | MoveMachine, options: Options, bounded: bool = True
) -> Diagram:
    """The diagram, in which state N has the id `state-N`.

    If it is `bounded`, one that is too large to be read raises `LimitError`.
    """
    if isinstance(machine, MoveMachine):
        graph, captions = _move_graph(machine, options)
    else:
        graph, captions = _finite_graph(machine, options, bounded)
    diagram = Diagram(direction=options.direction, font=options.font, captions=captions)
    ids = _add_states(diagram, graph)
    _add_arcs(diagram, graph, ids)
    if bounded:
        _check_size("drawn_states", len(graph), "states")
        _check_size("drawn_arcs", len(diagram.edges), "arrows")
    if options.positions is not None and graph:
        _check_size("drawn_arcs", len(diagram.edges), "arrows")
        place(diagram, _places(ids, options.positions))
        free_labels(diagram)
    return diagram


def _check_size(name: str, count: int, what: str) -> None:
    try:
        check_limit(name, count, f"a picture of {count:,} {what}")
    except LimitError as error:
        raise LimitError(
            f"{error}. To draw a part, add --part {READABLE // 2}, with --around STATE or "
            "--trace STRING to say which. A .dot file has no limit"
        ) from None


def _places(ids: dict[str, str], given: Mapping[str, tuple[float, float]]) -> dict[str, complex]:
    """A state without a place, or on top of another, goes below the rest."""
    places: dict[str, complex] = {}
    spare = complex(0, max((y for _, y in given.values()), default=0) + 120)
    for name, node in ids.items():
        at = complex(*given[name]) if name in given else None
        if at is None or any(abs(at - other) < 12 for other in places.values()):
            at, spare = spare, spare + 120
        places[node] = at
    return places


def _finite_graph(
    automaton: Automaton, options: Options, bounded: bool
) -> tuple[nx.MultiDiGraph, list[str]]:
    inner = [name is None for name in automaton.names or ()] if options.spelt else []
    live = automaton.n_states
    if options.dead:
        if not automaton.is_deterministic or automaton.weighting != "plain":
            raise InputError("only a deterministic machine has a dead state; add --as dfa")
        automaton = automaton.complete()
    partial = options.part is not None or options.around is not None
    if bounded and not partial:
        _check_size("drawn_states", automaton.n_states - sum(inner), "states")
    names = automaton.state_names()
    run = None if options.trace is None else best_run(automaton, options.trace)
    captions = [_KEYS[automaton.weighting]] if automaton.weighting in _KEYS else []
    if run is not None:
        captions.append(_verdict(options.trace or "", run))
    if not names:
        captions.append("the language is empty")
    passed = [0, *automaton.target[run.arcs].tolist()] if run and names else []
    kept = np.arange(len(names))
    if partial:
        kept = _part(names, automaton.source, automaton.target, passed, options, captions)
    graph = replace(automaton, names=names).select(kept).to_networkx()
    graph.graph["dead"] = names[-1] if len(names) > live else None
    cut = np.isin(automaton.source, kept) & ~np.isin(automaton.target, kept)
    for state in kept.tolist():
        graph.nodes[names[state]].update(number=state, start=state == 0)
    for state in set(automaton.source[cut].tolist()):
        graph.nodes[names[state]]["cut"] = True
    for name in {names[state] for state in passed} & set(graph):
        graph.nodes[name].update(passed=True, current=name == names[passed[-1]])
    steps = pairwise(names[state] for state in passed)
    for arc, symbol, step in zip(run.arcs, run.symbols, steps, strict=True) if run else ():
        weight = None if automaton.weight is None else automaton.weight[arc]
        for data in (graph.get_edge_data(*step) or {}).values():
            read = data["symbols"]
            fits = read is None if symbol is None else read is not None and symbol in read
            data["passed"] = data.get("passed") or (fits and data.get("weight") == weight)
    for state in np.flatnonzero(inner).tolist():
        _join(graph, names[state])
    return graph, captions


def _move_graph(machine: MoveMachine, options: Options) -> tuple[nx.MultiDiGraph, list[str]]:
    if options.dead:
        raise InputError(f"a {machine.noun} has no dead state to add")
    graph = machine.to_networkx()
    names = machine.states
    captions = [machine.caption]
    used: set[int] = set()
    passed: list[str] = []
    if options.trace is not None:
        run = machine.trace(options.trace)
        captions.append(run.verdict)
        used = set(run.moves)
        passed = [step.state for step in run.steps]
    number = {name: index for index, name in enumerate(names)}
    for name in names:
        graph.nodes[name].update(
            number=number[name], passed=name in passed, current=[name] == passed[-1:]
        )
    for _, _, move, data in graph.edges(keys=True, data=True):
        data["passed"] = move in used
        if "symbols" not in data:
            data["string"] = data["label"]
    if options.part is not None or options.around is not None:
        ends = np.array([[number[m.source], number[m.target]] for m in machine.moves], int)
        centre = [number[name] for name in passed]
        source, target = ends.reshape(-1, 2).T
        kept = _part(names, source, target, centre, options, captions)
        hidden = set(names) - {names[state] for state in kept}
        for name in names:
            graph.nodes[name]["cut"] = not hidden.isdisjoint(graph[name])
        graph.remove_nodes_from(hidden)
    for name in machine.spelling_states if options.spelt else ():
        _join(graph, name)
    return graph, captions


def _part(
    names: list[str],
    source: Array,
    target: Array,
    passed: list[int],
    options: Options,
    captions: list[str],
) -> Array:
    """The states of the part that is asked for. A caption is added if some are left out."""
    if options.around is not None and options.around not in names:
        raise InputError(
            f"there is no state {quote(options.around)}; the first are {', '.join(names[:8])}"
        )
    centre = (passed or [0]) if options.around is None else [names.index(options.around)]
    size = options.part or READABLE
    kept = neighbourhood(len(names), source, target, centre if names else [], size)
    if len(kept) < len(names):
        captions.append(f"{len(kept)} of {len(names):,} states; dotted arrows lead to the rest")
    return kept


def _verdict(string: String, run: Run) -> str:
    read = sum(symbol is not None for symbol in run.symbols)
    if run.accepted:
        weight = "" if run.weight is None else f", at {run.weight:.3g}"
        return f"bold: the path of {show(string):.80}{weight}"
    noun = "symbol" if read == 1 else "symbols"
    return f"bold: {show(string):.80} is rejected after {read} {noun}"


def _join(graph: nx.MultiDiGraph, name: str) -> None:
    """Replace a state in the middle of a label by one arc."""
    if name in graph and graph.in_degree(name) == graph.out_degree(name) == 1:
        ((source, _, before),) = graph.in_edges(name, data=True)
        ((_, target, after),) = graph.out_edges(name, data=True)
        text = "".join(each.get("string") or "".join(each["symbols"]) for each in (before, after))
        graph.remove_node(name)
        graph.add_edge(source, target, **before | {"string": text})


def _add_states(diagram: Diagram, graph: nx.MultiDiGraph) -> dict[str, str]:
    classes = graph.graph.get("classes", [])
    fills = {name: CLASS_FILLS[index % len(CLASS_FILLS)] for index, name in enumerate(classes)}
    outputs = {output for _, output in graph.nodes(data="output")}
    listed = [name for name in classes if len(classes) <= READABLE or name in outputs]
    diagram.legend = [(fills[name], "", name) for name in listed]
    certain = neutral_weight(graph.graph.get("weighting"))
    ids = {}
    for name, data in graph.nodes(data=True):
        node = Node(f"state-{data['number']}", [name], "round", PAPER, double=data["final"])
        if data.get("passed"):
            node.colour = PATH
            node.bold = True
            node.current = data["current"]
            node.fill = PAPER if classes else PATH_FILL
        if "output" in data:
            if len(classes) > 1:
                node.lines.append(data["output"])
            node.fill = fills[data["output"]]
        if data.get("final_weight", certain) != certain:
            node.lines.append(f"end {data['final_weight']:.3g}")
        node.small = len(node.lines) > 1
        node.size = _state_size(node, diagram.font)
        diagram.nodes.append(node)
        ids[name] = node.id
        if data["start"]:
            diagram.nodes.append(Node("start", [], size=1 + 1j))
            diagram.edges.append(Edge("start", node.id))
        if data.get("cut"):
            diagram.nodes.append(Node(f"more-{data['number']}", ["…"], colour=FAINT))
            diagram.edges.append(Edge(node.id, diagram.nodes[-1].id, [], FAINT, "dotted"))
    return ids


def _state_size(node: Node, font: str) -> complex:
    """A circle round the state's text, or an oval if that circle would be large."""
    text = text_size(node.lines, font, node.small)
    across = max(40.0, round(abs(text) + 7))
    if across <= (_WIDEST_FINAL if node.double else _WIDEST_CIRCLE):
        size = complex(across, across)
    elif node.small:
        size = complex(round(text.real * 1.3) + 16, 48)
    else:
        size = complex(round(text.real * 1.1) + 16, 40)
    return size + RING if node.double else size


def _add_arcs(diagram: Diagram, graph: nx.MultiDiGraph, ids: dict[str, str]) -> None:
    """Parallel arcs of one style share an arrow, with a line each."""
    costs = graph.graph.get("weighting") == "cost"
    alphabet = graph.graph["alphabet"]
    edges: dict[tuple[str, str, bool, bool], Edge] = {}
    for source, target, data in graph.edges(data=True):
        weight = data.get("weight")
        passed = bool(data.get("passed"))
        error = costs and bool(weight)
        items = [data["string"]] if "string" in data else label_items(data["symbols"], alphabet)
        lines = wrapped(quote(item) if item == "." else item for item in items)
        if lines[-1] in _SPECKS:
            lines[-1] = quote(lines[-1])
        if "pop" in data:
            lines[-1] += f", {data['action']}"
        elif weight is not None and (error or not costs):
            lines[-1] += f" / {weight:.3g}"
        colour = PATH if passed else REPAIR if error else INK
        new = Edge(ids[source], ids[target], [], colour, "dashed" if error else "solid", passed)
        if target == graph.graph.get("dead") and not passed:
            new.colour = FAINT
        edges.setdefault((source, target, error, passed), new).lines += lines
    most = max(_MOST_LINES, limit("drawn_arcs") // 8)
    for edge in edges.values():
        if len(edge.lines) > most:
            edge.lines[most - 1 :] = [f"… and {len(edge.lines) - most + 1:,} more lines"]
    diagram.edges += edges.values()
