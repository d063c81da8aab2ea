"""Machines as GraphML, with the attributes of `to_networkx` in the plain types that it allows.

An edge's `label` is its one symbol, or ε. Where that cannot say it all, `symbols` does, in JSON.
"""

from __future__ import annotations

import json
import warnings
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Element

from structpr.automata.finite import Automaton, MooreMachine
from structpr.automata.pushdown import Move, PushdownAutomaton
from structpr.automata.views import edge_symbols, label_text
from structpr.core.alphabet import Alphabet, nfc
from structpr.core.errors import InputError, StructprError, StructprWarning
from structpr.core.symbols import SymbolSet, is_normal
from structpr.exchange.machines import Machine, MachineFile, Positions, machine_file
from structpr.exchange.openfst import as_probabilities
from structpr.formats.graphml import NAMESPACE, attributes_by_owner, parse_graphml
from structpr.formats.markup import xml_text
from structpr.grammar.expressions import EMPTY_NAMES

if TYPE_CHECKING:
    import networkx as nx

_MOST_EDGES = 64  # for one set of symbols; a larger one stays on one edge
_IN_JSON = ("classes", "inner", "pop", "push")
_TYPES: dict[type, str] = {bool: "boolean", float: "double"}
_TRUE = ("true", "1", "1.0", "yes")
_MISSHAPEN = (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError)


def write_graphml(machine: Machine, positions: Positions) -> str:
    """The file's text. Writing its lines here takes half as long as networkx's writer does."""
    keys: dict[tuple[str, str], str] = {}

    def content(owner: str, data: dict[str, Any]) -> str:
        parts = []
        for name, value in data.items():
            value = json.dumps(value) if name in _IN_JSON else value
            keys[owner, name] = kind = _TYPES.get(type(value), "string")
            text = xml_text(value) if kind == "string" else str(value).lower()
            parts.append(f'<data key="{owner}_{name}">{text}</data>')
        return "".join(parts)

    graph = machine.to_networkx()
    alphabet = graph.graph.pop("alphabet")
    if isinstance(machine, PushdownAutomaton):
        graph.graph["inner"] = machine.inner
    lines = [content("graph", graph.graph | {"words": alphabet.words})]
    ids = {name: xml_text(name) for name in graph}
    for name, data in graph.nodes(data=True):
        data |= dict(zip("xy", map(float, positions.get(name, ())), strict=False), label=name)
        lines.append(f'<node id="{ids[name]}">{content("node", data)}</node>')
    for source, target, data in graph.edges(data=True):
        symbols = data.pop("symbols")
        data.pop("action", None)
        few = symbols is not None and symbols.size <= _MOST_EDGES
        parts = list(map(SymbolSet.of, symbols)) if few else [symbols]
        if graph.graph.get("weighting") == "stochastic":
            data["weight"] /= len(parts)
        start = f'<edge source="{ids[source]}" target="{ids[target]}">'
        lines += (f"{start}{content('edge', data | _label(x, alphabet))}</edge>" for x in parts)
    head = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        *(
            f'  <key id="{owner}_{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>'
            for (owner, name), kind in keys.items()
        ),
        '  <graph edgedefault="directed">',
    ]
    return "\n".join([*head, *(f"    {line}" for line in lines), "  </graph>", "</graphml>", ""])


def _label(symbols: SymbolSet | None, alphabet: Alphabet) -> dict[str, str]:
    if symbols is None:
        return {"label": "ε"}
    one = next(iter(symbols)) if symbols.size == 1 else "ε"
    if one not in EMPTY_NAMES and one.isprintable() and one.strip() == one and is_normal(one):
        return {"label": one}
    exact = {
        "ranges": [[start, stop - 1] for start, stop in symbols.ranges()],
        "words": sorted(symbols.words),
        "other_words": symbols.other_words,
    }
    return {"label": label_text(symbols, alphabet), "symbols": json.dumps(exact)}


def read_graphml(data: bytes, name: str, file: str) -> MachineFile:
    import networkx as nx

    root = parse_graphml(data)
    try:
        graph = _graph(root)
        _decode(graph)
        nodes = graph.nodes(data=True)
        places = {n: (float(d["x"]), float(d["y"])) for n, d in nodes if {"x", "y"} <= d.keys()}
        machine = _pushdown(graph) if "bottom" in graph.graph else _finite(graph, file)
    except StructprError:
        raise
    except (nx.NetworkXError, SyntaxError, *_MISSHAPEN) as error:
        raise InputError(f"it is not the GraphML of an automaton ({error!s:.200})") from None
    return machine_file(machine, name, places)


def _graph(root: Element) -> nx.MultiDiGraph:
    """The file's one graph, with the defaults of its keys, which networkx leaves aside."""
    from networkx.readwrite.graphml import GraphMLReader

    elements = root.findall(f"{NAMESPACE}graph")
    if len(elements) > 1:
        raise InputError("it holds several graphs, and an automaton is one")
    if not elements:
        raise ValueError("it has no <graph>")
    if (nested := elements[0].find(f".//{NAMESPACE}graph")) is not None:
        raise InputError(f"line {nested.get('line')}: an automaton cannot have a nested <graph>")
    reader = GraphMLReader(force_multigraph=True)
    with warnings.catch_warnings(action="ignore"):
        keys, defaults = reader.find_graphml_keys(root)
    graph = reader.make_graph(elements[0], keys, {})
    owners = attributes_by_owner(graph)
    for key, value in defaults.items():
        for kind in owners:
            for data in owners[kind] if keys[key]["for"] in (kind, "all", None) else ():
                data.setdefault(keys[key]["name"], value)
    return graph


def _decode(graph: nx.MultiDiGraph) -> None:
    if not graph.is_directed():
        raise InputError("the graph of an automaton must be directed")
    nodes = [data for _, data in graph.nodes(data=True)]
    edges = [data for _, _, data in graph.edges(data=True)]
    for data in (*nodes, *edges, graph.graph):
        for key in data.keys() & _IN_JSON:
            data[key] = tuple(nfc(each) for each in json.loads(data[key]) if each)
        for key in data.keys() & {"start", "final", "words", "by_empty_stack"}:
            data[key] = str(data[key]).lower() in _TRUE
    for data in nodes:
        if (output := data.pop("output", "")) != "":
            data["output"] = nfc(str(output))
    for source, target, data in graph.edges(data=True):
        exact = "symbols" in data
        data["symbols"] = _exact(data["symbols"]) if exact else edge_symbols(data, source, target)
    sets = [data["symbols"] for data in edges if data["symbols"]]
    words = graph.graph.get("words") or any(each.words or each.other_words for each in sets)
    graph.graph["alphabet"] = Alphabet(words=words)


def _exact(text: str) -> SymbolSet:
    given = json.loads(text)
    spans = [SymbolSet.span(chr(a), chr(b)) for a, b in given["ranges"] if a <= b]
    words = frozenset(nfc(word) for word in given["words"] if len(word) > 1)
    return SymbolSet.union([*spans, SymbolSet((), words, bool(given["other_words"]))])


def _finite(graph: nx.MultiDiGraph, file: str) -> Automaton:
    weighting = graph.graph.get("weighting", "plain")
    weighted = weighting != "plain" or any("weight" in d for _, _, d in graph.edges(data=True))
    graph.graph["weighting"] = weighting if weighting in ("stochastic", "fuzzy") else "plain"
    made = Automaton.from_networkx(graph)
    if made.weight is not None and made.final_weight is not None:
        grades = [*made.weight.tolist(), *made.final_weight.tolist()]
        valid = all(0 <= each <= 1 for each in grades) and not isinstance(made, MooreMachine)
        scaled = as_probabilities(made) if weighting == "stochastic" else made
        if valid and scaled is not None:
            return scaled
    if weighted:
        message = f"{file}: the weights are left out, as they are neither probabilities nor grades"
        warnings.warn(message, StructprWarning, stacklevel=2)
    return made.unweighted()


def _pushdown(graph: nx.MultiDiGraph) -> PushdownAutomaton:
    starts = [node for node, start in graph.nodes(data="start") if start]
    if len(starts) != 1:
        raise InputError("just one node of a pushdown automaton must have start=True")
    moves = (
        Move(source, data["symbols"], data.get("pop", ()), target, data.get("push", ()))
        for source, target, data in graph.edges(data=True)
    )
    return PushdownAutomaton(
        tuple(moves),
        starts[0],
        frozenset(node for node, final in graph.nodes(data="final") if final),
        str(graph.graph["bottom"]) or "Z",
        graph.graph["alphabet"],
        graph.graph.get("by_empty_stack", False),
        graph.graph.get("inner", ()),
    )
