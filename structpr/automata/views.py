"""An automaton as a networkx graph and as a grammar, with parallel arcs merged."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from structpr.automata.finite import EPSILON, ArcList, Automaton, MooreMachine
from structpr.core.alphabet import Alphabet, nfc
from structpr.core.errors import InputError
from structpr.core.symbols import SymbolSet, quote
from structpr.grammar.expressions import (
    EMPTY,
    EMPTY_NAMES,
    Expression,
    Nonterminal,
    Terminal,
    concatenate,
)
from structpr.grammar.rules import Grammar, Rule, is_free_name, neutral_weight
from structpr.grammar.set_names import nearest_named

if TYPE_CHECKING:
    import networkx as nx

_MOST_ITEMS = 40  # of one label
_MISREAD = re.compile(r'^(?:ε|λ|,|any|any but .*|".*"|\[.+-.+\])$|, ')


def merged_arcs(automaton: Automaton) -> Iterator[tuple[int, int, SymbolSet | None, float | None]]:
    """Source, target, symbols and weight. Probabilities stay apart, as merging would share them."""
    weights = [None] * automaton.n_arcs if automaton.weight is None else automaton.weight.tolist()
    arcs = zip(automaton.source.tolist(), automaton.target.tolist(), weights, strict=True)
    groups: dict[tuple[int, int, float | None, int], list[int]] = {}
    for arc, (key, label) in enumerate(zip(arcs, automaton.label.tolist(), strict=True)):
        apart = label == EPSILON or automaton.weighting == "stochastic"
        groups.setdefault((*key, arc if apart else -1), []).append(label)
    for (source, target, weight, _), labels in groups.items():
        sets = (automaton.labels[label] for label in labels)
        yield source, target, None if labels == [EPSILON] else SymbolSet.union(sets), weight


def to_grammar(automaton: Automaton) -> Grammar:
    alphabet = automaton.alphabet
    usable = [
        name if name and is_free_name(name, alphabet) else None
        for name in automaton.names or [None] * automaton.n_states
    ]
    names = replace(automaton, names=usable).state_names()
    symbols = [Nonterminal(name if is_free_name(name, alphabet) else f"{name}_'") for name in names]
    options: list[list[tuple[Expression, float | None]]] = [[] for _ in names]
    for source, target, read, weight in merged_arcs(automaton):
        right = symbols[target] if read is None else concatenate([Terminal(read), symbols[target]])
        options[source].append((right, weight))
    for state in np.flatnonzero(automaton.output >= 0).tolist():
        final_weight = automaton.final_weight
        options[state].append((EMPTY, None if final_weight is None else float(final_weight[state])))
    for state in {0, *automaton.target.tolist()} if options else ():
        # Every name needs a rule, and this one derives nothing.
        options[state] = options[state] or [(symbols[state], None)]
    rules = [
        Rule((left,), *each) for left, own in zip(symbols, options, strict=True) for each in own
    ]
    if not rules:
        symbols = [Nonterminal("q0")]
        rules = [Rule((symbols[0],), symbols[0])]
    return Grammar(tuple(rules), symbols[0].name, alphabet, automaton.weighting)


def to_networkx(automaton: Automaton) -> nx.MultiDiGraph:
    import networkx as nx

    graph = nx.MultiDiGraph(alphabet=automaton.alphabet, weighting=automaton.weighting)
    names = automaton.state_names()
    for state, (name, output) in enumerate(zip(names, automaton.output.tolist(), strict=True)):
        graph.add_node(name, start=state == 0, final=output >= 0)
        if output >= 0 and automaton.final_weight is not None:
            graph.nodes[name]["final_weight"] = float(automaton.final_weight[state])
        if output >= 0 and isinstance(automaton, MooreMachine):
            graph.nodes[name]["output"] = automaton.classes[output]
    if isinstance(automaton, MooreMachine):
        graph.graph["classes"] = list(automaton.classes)
    for source, target, symbols, weight in merged_arcs(automaton):
        label = label_text(symbols, automaton.alphabet)
        extra = {} if weight is None else {"weight": weight}
        graph.add_edge(names[source], names[target], symbols=symbols, label=label, **extra)
    return graph


def label_text(symbols: SymbolSet | None, alphabet: Alphabet) -> str:
    """A short text for an arc's symbols.

    >>> label_text(SymbolSet.listing("0123456789,e"), Alphabet())
    '[0-9], ",", e'
    """
    return ", ".join(label_items(symbols, alphabet))


def symbol_text(symbol: str) -> str:
    """The symbol itself, in quotes only where it could be misread."""
    odd = not symbol.isprintable() or symbol.strip() != symbol or unicodedata.combining(symbol[0])
    return quote(symbol) if odd or _MISREAD.search(symbol) else symbol


def label_items(symbols: SymbolSet | None, alphabet: Alphabet) -> list[str]:
    """The ranges of letters and digits, and then each other symbol."""
    if symbols is None:
        return ["ε"]
    if symbols.size > 4 and symbols == alphabet.universe:
        return ["any"]
    if named := nearest_named(symbols, alphabet):
        return _named_items(symbols, alphabet, *named)
    if symbols.size > 1000 and (rest := alphabet.universe - symbols).size < symbols.size:
        first, *others = label_items(rest, alphabet)
        return [f"any but {first}", *others]
    ranges, singles = [], []
    for start, stop in islice(symbols.ranges(), _MOST_ITEMS):
        if stop - start > 128:
            ranges.append(SymbolSet((start, stop)))
            continue
        for kind, run in groupby(map(chr, range(start, stop)), key=unicodedata.category):
            chars = list(run)
            if len(chars) > 3 and kind[0] in "LNC":
                ranges.append(SymbolSet.span(chars[0], chars[-1]))
            else:
                singles += chars
    singles += sorted(symbols.words)
    if len(ranges) + len(singles) > _MOST_ITEMS or len(symbols.bounds) > 2 * _MOST_ITEMS:
        known = SymbolSet.union(ranges[:3])
        shown = _items(known, singles[: 1 if known else 5])
        return [*shown, f"… ({symbols.size:,} in all)"]
    return _items(SymbolSet.union(ranges), singles)


def _named_items(
    symbols: SymbolSet, alphabet: Alphabet, name: str, members: SymbolSet
) -> list[str]:
    """What a set lacks of the named one comes last, so that "but" covers nothing else."""
    added = label_items(symbols - members, alphabet)
    if lacking := members - symbols:
        return [*added, f"{name} but {label_text(lacking, alphabet)}"]
    return [name, *added]


def _items(ranges: SymbolSet, singles: list[str]) -> list[str]:
    texts = list(map(symbol_text, singles))
    return [str(ranges), *texts] if ranges else texts


def from_networkx(graph: nx.DiGraph) -> Automaton:
    starts = [node for node, start in graph.nodes(data="start") if start]
    if len(graph) and not starts:
        raise InputError("no node of the graph has the attribute start=True")
    if not graph.is_directed():
        raise InputError("the graph of an automaton must be directed")
    first = set(starts)
    order = [*starts, *(node for node in graph if node not in first)]
    # Several starts get one new state before them, which has no name.
    added = [None] if len(starts) > 1 else []
    number = {node: state for state, node in enumerate(order, len(added))}
    weighting = graph.graph.get("weighting", "plain")
    certain = neutral_weight(weighting)
    arcs = ArcList()
    if added:
        share = 1 / len(starts) if weighting == "stochastic" else certain
        for node in starts:
            arcs.add(0, number[node], None, share)
    for source, target, data in graph.edges(data=True):
        symbols = edge_symbols(data, source, target)
        arcs.add(number[source], number[target], symbols, data.get("weight", certain))
    ends = {
        number[n]: data
        for n, data in graph.nodes(data=True)
        if data.get("final") or "output" in data
    }
    finals = {state: data.get("final_weight", certain) for state, data in ends.items()}
    made = arcs.automaton(finals, [*added, *map(str, order)], Alphabet(), weighting)
    words = any(label.words or label.other_words for label in made.labels)
    made = replace(made, alphabet=graph.graph.get("alphabet", Alphabet(words=words)))
    outputs = {state: data["output"] for state, data in ends.items() if "output" in data}
    if not outputs:
        return made
    classes = list(dict.fromkeys([*graph.graph.get("classes", ()), *outputs.values()]))
    output = np.full(made.n_states, -1)
    output[list(outputs)] = [classes.index(name) for name in outputs.values()]
    return MooreMachine.of(replace(made, output=output), classes)


def edge_symbols(data: dict[str, Any], source: object, target: object) -> SymbolSet | None:
    if "symbols" not in data and "label" not in data:
        raise InputError(
            f"the edge from {source!r} to {target!r} has neither `symbols` nor `label`"
        )
    symbols = data.get("symbols", data.get("label"))
    if symbols is None or isinstance(symbols, SymbolSet):
        return symbols
    if isinstance(symbols, str | int):
        return None if symbols in ("", *EMPTY_NAMES) else SymbolSet.of(nfc(str(symbols)))
    return SymbolSet.listing(nfc(str(symbol)) for symbol in symbols)
