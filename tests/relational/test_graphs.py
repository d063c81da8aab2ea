import math
from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from structpr import relational
from structpr.relational import GraphCosts, LabelledGraph
from tests.relational.slow import LABELS, prices

parts = st.fixed_dictionaries({"label": st.sampled_from(LABELS), "x": st.sampled_from([0, 0.3, 2])})


@st.composite
def graphs(draw, directed, most=5, loops=True, multi=False):
    graph, size = nx.MultiDiGraph() if directed else nx.MultiGraph(), draw(st.integers(1, most))
    graph.add_nodes_from((node, draw(parts)) for node in range(size))
    ends = st.tuples(st.integers(0, size - 1), st.integers(0, size - 1))
    pairs = draw(st.lists(ends, max_size=6 if multi else 12))
    graph.add_edges_from((a, b, draw(parts)) for a, b in pairs if loops or a != b)
    return graph if multi else (nx.DiGraph if directed else nx.Graph)(graph)


def pairs_of(**options):
    return st.booleans().flatmap(lambda d: st.tuples(graphs(d, **options), graphs(d, **options)))


def mapping_cost(ideal, observed, image, nodes, edges, per_x):
    def change(tables, a, b):
        return tables[2].get((a["label"], b["label"]), 0) + per_x * abs(a["x"] - b["x"])

    total = 0
    for node, data in ideal.nodes(data=True):
        kept = node in image
        total += (
            change(nodes, data, observed.nodes[image[node]]) if kept else nodes[0][data["label"]]
        )
    total += sum(nodes[1][x] for n, x in observed.nodes(data="label") if n not in image.values())

    def ends(a, b):
        return (a, b) if ideal.is_directed() else {a, b}

    def least(own, theirs):
        if not own:
            return sum(edges[1][seen["label"]] for *_, seen in theirs)
        (a, b, data), *rest = own
        options = [edges[0][data["label"]] + least(rest, theirs)]
        for at, (x, y, seen) in enumerate(theirs):
            if ends(image.get(a), image.get(b)) == ends(x, y):
                others = theirs[:at] + theirs[at + 1 :]
                options.append(change(edges, data, seen) + least(rest, others))
        return min(options)

    return total + least(list(ideal.edges(data=True)), list(observed.edges(data=True)))


@settings(max_examples=150)
@given(
    pairs_of(most=4) | pairs_of(most=3, multi=True), prices(), prices(), st.sampled_from([0, 0.7])
)
def test_distance_is_the_least_over_all_mappings(pair, nodes, edges, per_x):
    ideal, observed = pair
    costs, tables = GraphCosts(nodes[1], edges[1], {"x": per_x}), (nodes[0], edges[0], per_x)
    images = set(permutations([*observed, *[None] * len(ideal)], len(ideal)))
    mappings = ({n: x for n, x in enumerate(each) if x is not None} for each in images)
    expected = min(mapping_cost(ideal, observed, each, *tables) for each in mappings)
    exact = relational.graph_matching(ideal, observed, costs)
    bound = relational.graph_matching(ideal, observed, costs, method="bound")
    assert exact.exact
    assert exact.cost == pytest.approx(expected, abs=1e-9)
    assert bound.lower - 1e-9 <= expected <= bound.cost + 1e-9
    for each in (each for each in (exact, bound) if each.cost < math.inf):
        cost = pytest.approx(each.cost, abs=1e-9)
        assert mapping_cost(ideal, observed, each.mapping, *tables) == cost
        assert sum(edit.cost for edit in each.edits) == cost


@settings(max_examples=40)
@given(pairs_of(most=6, loops=False))
def test_agrees_with_networkx(pair):
    def same(a, b):
        return a["label"] == b["label"]

    expected = nx.graph_edit_distance(*pair, node_match=same, edge_match=same)
    assert relational.graph_distance(*pair) == expected
    assert relational.graph_cdist(pair[:1], pair).tolist() == [[0, expected]]
    assert any(relational.exact_matches(*pair)) == (expected == 0)


def test_graphml_that_networkx_wrote(tmp_path):
    graph = LabelledGraph.of("a:C{x=1.5} b:O a->b:bond{length=2}").to_networkx()
    graph.graph["class"] = "acid"
    nx.write_graphml(graph, tmp_path / "g.graphml.gz")
    (found,) = relational.read_graphml(tmp_path / "g.graphml.gz")
    assert (LabelledGraph.of(found), found.graph["label"]) == (LabelledGraph.of(graph), "acid")


def test_the_nearest_etalon_is_exact_within_its_limit():
    some = [str(LabelledGraph.of(nx.gnp_random_graph(7, 0.5, seed))) for seed in range(14)]
    listed = " ".join(f'"{each}"' for each in some[:6])
    model = structpr.loads(f"objects graphs; class known = etalons {listed}")
    expected = relational.graph_cdist(some[:6], some[6:]).min(axis=0)
    assert model.distances(some[6:])[:, 0].tolist() == expected.tolist()
    for most in np.unique(expected):
        within = model.predict(some[6:], max_distance=most) == "known"
        assert within.tolist() == (expected <= most).tolist()


def test_an_empty_graph():
    assert relational.graph_cdist(["", "a b a-b"], ["", "a"]).tolist() == [[0, 1], [3, 2]]


def test_a_large_graph_gets_a_bound_or_a_message():
    first, second = (nx.random_regular_graph(3, 30, seed) for seed in (1, 2))
    with pytest.raises(structpr.LimitError, match=r"record 2: .*30 nodes.*exact_nodes.*bound"):
        relational.graph_cdist([first], [first, second])
    matching = relational.graph_matching(first, second, method="bound")
    assert not matching.exact
    assert "between" in repr(matching)
    assert relational.graph_bounds(first, second) == (matching.lower, matching.cost)
    with (
        structpr.limits(exact_nodes=30, search=50),
        pytest.raises(structpr.LimitError, match="search"),
    ):
        relational.graph_distance(first, second)


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        ("a:C b:C{x=1}", "the node 'a' has no finite `x`"),
        ("a:C{x=1} a-b", "no such node"),
        ("a a", "twice"),
        ("a b a-b b-a", "several edges"),
        ("a b a->b", "directed"),
        ("a b a-b b->b", "both"),
        ("a:C{x=one}", "cannot read `x=one`"),
        ("a -- b", "cannot read `-- b`"),
    ],
)
def test_a_bad_graph_is_named(graph, cause):
    good = "a:C{x=1} b:C{x=2} a-b"
    with pytest.raises(structpr.InputError, match=f"record 2: .*{cause}"):
        relational.graph_cdist([good], [good, graph], GraphCosts(attributes={"x": 1}))


def test_text_reads_back():
    graph = nx.DiGraph()
    graph.add_edge("a b", 'c"', label="is {on}", gap=-1e-9)
    graph.add_node("a b", label="é:-", note="not a number")
    assert LabelledGraph.of(str(LabelledGraph.of(graph))) == LabelledGraph.of(graph)


def test_relations_of_three_keep_their_order():
    things = {"a": "box", "b": "disc", "c": "cone"}
    first, same, other = (
        relational.structure(things, [("between", *order), ("on", "a", "b"), ("near", "a", "b")])
        for order in ("abc", "abc", "bac")
    )
    assert relational.graph_distance(first, same) == 0
    assert relational.graph_distance(first, other) == 2
    with pytest.raises(structpr.InputError, match="no primitive"):
        relational.structure(things, [("on", "a", "z")])


def test_tolerances_of_exact_matches():
    pattern, graph = "p:C{x=1}", "a:C{x=1.1} b:C{x=3} c:O"
    found = relational.exact_matches(pattern, graph, part=True, tolerances={"x": 0.1})
    assert list(found) == [{"p": "a"}]
    assert len(list(relational.exact_matches(pattern, graph, part=True))) == 2
    assert not list(relational.exact_matches(pattern, graph))


@settings(max_examples=60)
@given(pairs_of(most=3, multi=True))
def test_multigraphs_match_exactly_where_no_edit_is_needed(pair):
    ideal, observed = pair
    free_extras = structpr.Costs(extra=0)
    within = relational.graph_distance(ideal, observed, GraphCosts(free_extras, free_extras)) == 0
    assert any(relational.exact_matches(ideal, observed, part=True)) == within
    assert any(relational.exact_matches(*pair)) == (relational.graph_distance(*pair) == 0)
    text = str(LabelledGraph.of(ideal))
    assert any(relational.exact_matches(ideal, text, tolerances={"x": 0}))


def test_one_node_with_two_loops(tmp_path):
    loops = nx.MultiGraph([(0, 0), (0, 0)], label="knot")
    assert relational.graph_distance(loops, nx.Graph()) == 3
    nx.write_graphml(loops, tmp_path / "g.graphml")
    assert relational.graph_cdist([""], relational.read_graphml(tmp_path / "g.graphml")) == 3
    (tmp_path / "g.spr").write_text('objects graphs; import "g.graphml"')
    assert structpr.load(tmp_path / "g.spr").distances(["", loops]).tolist() == [[3], [0]]
    matching = relational.graph_matching("a b a-b:x a-b:y a-a", "p q q-p:x q-q")
    assert list(map(str, matching.edits)) == ['missing edge "y" at a-b #2']
    matching.draw(tmp_path / "m.svg")
    assert (tmp_path / "m.svg").read_text().count("stroke-dasharray") == 1
