import itertools
import pickle
import re

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import structpr
from structpr import Automaton
from structpr.grammar.expressions import Nonterminal, leaves
from tests import reference
from tests.strategies import inputs, patterns, prices, regular_grammars

SHORT = reference.strings("abc", 4)


def automaton(regex):
    return structpr.loads(f"alphabet a b c; class x = /{regex}/")["x"].automaton()


def walk(graph, string):
    """The nodes that a string leads to, by networkx alone."""
    empty = nx.DiGraph((a, b) for a, b, symbols in graph.edges(data="symbols") if symbols is None)
    empty.add_nodes_from(graph)
    nodes = {node for node, start in graph.nodes(data="start") if start}
    for symbol in (None, *string):
        if symbol:
            nodes = {b for _, b, s in graph.edges(nodes, data="symbols") if s and symbol in s}
        nodes = nodes.union(*(nx.descendants(empty, node) for node in nodes))
    return nodes


def language(machine):
    graph = machine.to_networkx()
    return {s for s in SHORT if any(graph.nodes[node]["final"] for node in walk(graph, s))}


def matching(regex):
    return {s for s in SHORT if re.fullmatch(regex, s)}


@given(patterns)
def test_each_form_keeps_the_language(regex):
    nfa = automaton(regex)
    forms = [
        nfa,
        nfa.remove_epsilon(),
        nfa.minimize(),
        nfa.complete(),
        Automaton.from_networkx(nfa.to_networkx()),
        structpr.loads(f"alphabet a b c\n{nfa.to_grammar()}")["main"].automaton(),
    ]
    assert [language(form) for form in forms] == [matching(regex)] * len(forms)
    assert Automaton.from_networkx(nfa.determinize().to_networkx()).is_deterministic
    assert {s for s in SHORT[:13] if nfa.accepts(s)} == matching(regex) & {*SHORT[:13]}


@given(patterns)
def test_no_two_states_of_a_minimal_automaton_are_equivalent(regex):
    dfa = automaton(regex).minimize().complete()
    graph = dfa.to_networkx()
    step = {(a, x): b for a, b, symbols in graph.edges(data="symbols") for x in symbols}
    colour = dict(graph.nodes(data="final"))
    for _ in graph:
        colour = {q: hash((colour[q], *(colour[step[q, x]] for x in "abc"))) for q in graph}
    assert len(set(colour.values())) == dfa.n_states


@given(patterns, patterns)
def test_boolean_operations(first, second):
    a, b, in_a, in_b = automaton(first), automaton(second), matching(first), matching(second)
    assert language(a | b) == in_a | in_b
    assert language(a & b) == in_a & in_b
    assert language(a - b) == in_a - in_b
    assert language(~a) == set(SHORT) - in_a
    found = a.counterexample(b)
    if in_a != in_b:
        assert found == min(in_a ^ in_b, key=lambda s: (len(s), s))
    else:
        assert found is None or bool(re.fullmatch(first, found)) != bool(
            re.fullmatch(second, found)
        )


@given(st.lists(patterns, min_size=1, max_size=4))
def test_the_moore_machine_names_the_first_class(regexes):
    classes = "\n".join(f"class c{i} = /{r}/" for i, r in enumerate(regexes))
    machine = structpr.loads(f"alphabet a b c\n{classes}").moore()
    copy = Automaton.from_networkx(machine.to_networkx())
    for string in SHORT[:40]:
        names = (f"c{i}" for i, r in enumerate(regexes) if re.fullmatch(r, string))
        assert machine.classify(string) == next(names, None)
    assert copy.to_networkx().nodes(data=True) == machine.to_networkx().nodes(data=True)


def test_contains_patterns_do_not_multiply():
    motifs = ["".join(m) for m in itertools.product("ACGT", repeat=3)][:30]
    model = structpr.loads("\n".join(f"class {m} = /.*{m}T{m}.*/" for m in motifs))
    assert model.moore().n_states < 5000


def test_the_textbook_construction_keeps_names():
    graph = structpr.loads('A -> "x" B | "y"; B -> "x" A | ε')["main"].automaton().to_networkx()
    assert dict(graph.nodes(data="final")) == {"A": False, "B": True, "q2": True}
    assert sorted(graph.edges(data="label")) == [("A", "B", "x"), ("A", "q2", "y"), ("B", "A", "x")]


def test_the_empty_language_has_no_states():
    nothing = automaton("a") & automaton("b")
    assert (nothing.n_states, nothing.minimize().n_states, nothing.complete().n_states) == (0, 0, 1)
    assert nothing.shortest_string() is None
    assert not nothing.accepts("")
    assert (~nothing).equivalent(automaton(".*"))
    assert (nothing | nothing).equivalent(pickle.loads(pickle.dumps(nothing)))


def test_a_complement_without_an_alphabet_takes_any_symbol():
    words = ~structpr.loads('symbols words; S -> "go"')["main"].automaton()
    assert [words.accepts(s) for s in ("go", "stop", "go go", "")] == [False, True, True, True]


def test_a_graph_made_by_hand():
    graph = nx.MultiDiGraph(
        [(1, 2, {"label": "a"}), (2, 3, {"label": "ε"}), (4, 3, {"symbols": ["b", "c"]})]
    )
    with pytest.raises(structpr.InputError, match="start=True"):
        Automaton.from_networkx(graph)
    nx.set_node_attributes(graph, {1: {"start": True}, 4: {"start": True}, 3: {"final": True}})
    assert language(Automaton.from_networkx(graph)) == {"a", "b", "c"}


def test_self_embedding_has_no_automaton():
    with pytest.raises(structpr.InputError, match="self-embedding"):
        structpr.loads('S -> "a" S "b" | ε')["main"].automaton()


@given(regular_grammars, prices(), inputs(longest=3, most=3))
def test_the_extended_automaton_and_grammar_weigh_the_distance(grammar, table, strings):
    own = structpr.loads(f"costs {table}\n{reference.spr(grammar)}")["main"]
    graph = own.correcting_automaton().to_networkx()
    for string in strings:
        lattice = nx.MultiDiGraph()
        lattice.add_nodes_from(["in", "out"])
        for node, data in graph.nodes(data=True):
            lattice.add_edges_from([("in", (node, 0))] * data["start"], weight=0)
            lattice.add_edges_from([((node, len(string)), "out")] * data["final"], weight=0)
        for (a, b, data), at in itertools.product(graph.edges(data=True), range(len(string) + 1)):
            if data["symbols"] is None or (string[at:] and string[at] in data["symbols"]):
                lattice.add_edge((a, at), (b, at + bool(data["symbols"])), weight=data["weight"])
        expected = pytest.approx(float(reference.distance(grammar, string, table)))
        assert (
            nx.single_source_dijkstra_path_length(lattice, "in").get("out", float("inf"))
            == expected
        )
        assert least_derivation(own.correcting_grammar(), string) == expected


def least_derivation(grammar, string):
    names = {
        name: "S" if name == grammar.start else f"N{i}"
        for i, name in enumerate(grammar.nonterminals)
    }
    plain = {name: [] for name in names.values()}
    for rule in grammar.rules:
        side = [
            names[x.name]
            if isinstance(x, Nonterminal)
            else "".join(c for c in "abcx" if c in x.symbols)
            for x in leaves(rule.right)
        ]
        plain[names[rule.head]].append((tuple(side), rule.weight or 0))
    inf = float("inf")
    table = reference.inside(
        plain,
        string,
        lambda t, s: 0 if reference.matches(t, s) else inf,
        min,
        lambda a, b: a + b,
        inf,
        0,
    )
    return table["S", 0, len(string)]
