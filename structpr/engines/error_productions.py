"""The textbook's extended automaton and grammar, in which each edit is a weighted arc or rule.

The engines never build these; they are for reading. The least weight of a path or a derivation of
a string over the alphabet is that string's distance.
"""

from collections.abc import Sequence

import numpy as np

from structpr.automata.finite import ArcList, Automaton
from structpr.automata.views import merged_arcs
from structpr.core.alphabet import Alphabet
from structpr.core.costs import Costs
from structpr.core.symbols import SymbolSet
from structpr.engines.channel import POSITION_ROWS
from structpr.engines.cost_table import CostTable
from structpr.engines.edits.writing import AutomatonWriting
from structpr.engines.reading import Reading
from structpr.engines.setup import Setup
from structpr.grammar.analysis import useful
from structpr.grammar.expressions import (
    EMPTY,
    Nonterminal,
    Symbol,
    Terminal,
    concatenate,
    leaves,
)
from structpr.grammar.positions import Position
from structpr.grammar.rules import Grammar, Rule, claim_name, is_free_name
from structpr.grammar.weights import weigh

# The symbols that are read (None: none), and at what cost.
Options = list[tuple[SymbolSet | None, float]]


def _options(
    labels: Sequence[SymbolSet], costs: Costs, alphabet: Alphabet
) -> tuple[Options, dict[SymbolSet, Options]]:
    """The ways to read an extra symbol, and to read each label."""
    table = CostTable(costs, list(map(Position, labels)), Reading(alphabet))
    channel = table.channel()

    def by_cost(row: int) -> Options:
        values = channel.values(row)
        atoms = channel.partition.atoms
        levels = np.unique(values[values < np.inf])
        sets = (
            SymbolSet.union(atoms[a] for a in np.flatnonzero(values == level)) for level in levels
        )
        priced = zip(
            (each & alphabet.universe for each in sets), table.cost(levels).tolist(), strict=True
        )
        return [(symbols, cost) for symbols, cost in priced if symbols]

    readings = {label: by_cost(index + POSITION_ROWS) for index, label in enumerate(labels)}
    for label, cost in zip(labels, table.cost(channel.missing).tolist(), strict=True):
        readings[label] += [(None, cost)] if cost < np.inf else []
    return by_cost(POSITION_ROWS - 1), readings


def correcting_automaton(automaton: Automaton, costs: Costs) -> Automaton:
    """The arcs at cost 0, with substitutions and misses beside them, and extras as loops."""
    if costs.long_edit:
        writing = AutomatonWriting(Setup(costs, Reading(automaton.alphabet)))
        return _weighted_automaton(writing.automaton(automaton))
    own = list(merged_arcs(automaton.unweighted()))
    labels = list({symbols: None for _, _, symbols, _ in own if symbols is not None})
    extras, readings = _options(labels, costs, automaton.alphabet)
    arcs = ArcList()
    for source, target, symbols, _ in own:
        for read, cost in [(None, 0.0)] if symbols is None else readings[symbols]:
            if read is not None or source != target:
                arcs.add(source, target, read, cost)
    for state in range(automaton.n_states):
        for read, cost in extras:
            arcs.add(state, state, read, cost)
    finals = dict.fromkeys(np.flatnonzero(automaton.output >= 0).tolist(), 0.0)
    names = automaton.names or [None] * automaton.n_states
    return arcs.automaton(finals, names, automaton.alphabet, "cost")


def _priced(position: Position, alphabet: Alphabet) -> Options:
    """The ways of a position that lists them."""
    ways = position.ways or ()
    reads = (None if way.kind == "missing" else way.observed & alphabet.universe for way in ways)
    pairs = zip(reads, ways, strict=True)
    return [(read, float(way.price)) for read, way in pairs if read is None or read]


def _weighted_automaton(written: Automaton) -> Automaton:
    """A state without a name may lie within a run, a swap or a rewrite."""
    readings = [_priced(each, written.alphabet) for each in written.label_positions]
    readings.append([(None, 0.0)])  # of an empty arc
    arcs = ArcList()
    for source, target, label in zip(written.source, written.target, written.label, strict=True):
        for read, cost in readings[label]:
            if read is not None or source != target:
                arcs.add(source, target, read, cost)
    finals = dict.fromkeys(np.flatnonzero(written.output >= 0).tolist(), 0.0)
    return arcs.automaton(finals, written.names or (), written.alphabet, "cost").trim()


def weighted_grammar(written: Grammar) -> Grammar:
    """For one whose positions list their ways. Each of those becomes a nonterminal."""
    names: dict[Terminal, Nonterminal] = {}

    def named(symbol: Symbol) -> Symbol:
        if isinstance(symbol, Nonterminal):
            return symbol
        return names.setdefault(symbol, Nonterminal(f"E{len(names) + 1}"))

    rules = sorted(useful(written).map_symbols(named).rules, key=lambda x: x.head != written.start)
    for terminal, name in names.items():
        rules += _listing(name, _priced(terminal, written.alphabet))
    return Grammar(tuple(rules), written.start, written.alphabet, "cost")


def _listing(left: Nonterminal, options: Options) -> list[Rule]:
    return [
        Rule((left,), Terminal(read) if read else EMPTY, cost or None) for read, cost in options
    ]


def correcting_grammar(grammar: Grammar, costs: Costs) -> Grammar:
    """Each terminal becomes a nonterminal: any extras, and then it, a substitute or nothing."""
    alphabet = grammar.alphabet
    own = weigh(grammar, "cost")
    used = (leaf for rule in own.rules for leaf in (*rule.left, *leaves(rule.right)))
    labels = list({leaf.symbols: None for leaf in used if isinstance(leaf, Terminal)})
    extras, readings = _options(labels, costs, alphabet)
    taken = set(grammar.nonterminals)

    def new(wanted: str) -> Nonterminal:
        return Nonterminal(claim_name(wanted, taken))

    start = new(grammar.start)
    extra = new("Extra")
    stand_in = {}
    for number, label in enumerate(labels, 1):
        readable = label.size == 1 and is_free_name(f"E_{label.example()}", alphabet)
        stand_in[label] = new(f"E_{label.example()}" if readable else f"E{number}")

    def swap(symbol: Symbol) -> Symbol:
        return stand_in[symbol.symbols] if isinstance(symbol, Terminal) else symbol

    rules = [Rule((start,), Nonterminal(grammar.start))]
    rules += [Rule((start,), concatenate([start, extra]))] if extras else []
    rules += (
        Rule(rule.left, rule.right, rule.weight or None) for rule in own.map_symbols(swap).rules
    )
    for label, name in stand_in.items():
        rules += _listing(name, readings[label])
        rules += [Rule((name,), concatenate([extra, name]))] if extras else []
    return Grammar((*rules, *_listing(extra, extras)), start.name, alphabet, "cost")
