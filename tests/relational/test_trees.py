import json
import math
import random
from itertools import pairwise

import networkx as nx
import pytest
from hypothesis import given

import structpr
from structpr.engines.setup import Thresholds
from structpr.relational import (
    LabelledTree,
    NearestEtalonClassifier,
    tree_cdist,
    tree_distance,
    tree_matching,
)
from structpr.relational.trees.tree_pairs import TreePairs
from tests.relational.slow import brackets, forest_distance, prices, trees


def ancestors(tree):
    parents, found = tree.parents(), []
    for parent in parents:
        found.append({parent, *found[parent]} if parent >= 0 else set())
    return found


HEAVY = Thresholds(least_heavy_steps=0, heavy_margin=0)
KEYROOTS = Thresholds(least_heavy_steps=math.inf)


def pairs(ideals, observed, costs, thresholds):
    sides = ([LabelledTree.of(each) for each in side] for side in (ideals, observed))
    return TreePairs(*sides, costs, thresholds)


def zigzag(levels, leaf):
    text = leaf
    for level in range(levels):
        text = f"{{a{text}{{b}}}}" if level % 2 else f"{{a{{b}}{text}}}"
    return text


@pytest.mark.parametrize("thresholds", [KEYROOTS, HEAVY], ids=["keyroots", "heavy paths"])
@given(trees, trees, prices())
def test_distance_and_mapping_agree_with_the_definition(thresholds, ideal, observed, priced):
    tables, costs = priced
    expected = forest_distance(ideal, observed, tables)
    both = pairs([brackets(ideal)], [brackets(observed)], costs, thresholds)
    assert both.distances(1)[0, 0] == pytest.approx(expected)
    assert_is_a_cheapest_mapping(both.matching(0, 0), expected)


def assert_is_a_cheapest_mapping(matching, expected):
    assert matching.cost == pytest.approx(expected)
    if expected < math.inf:
        assert sum(edit.cost for edit in matching.edits) == pytest.approx(expected)
    first, second = ancestors(matching.ideal), ancestors(matching.observed)
    for a, x in matching.mapping.items():
        for b, y in matching.mapping.items():
            assert (a < b, a in first[b]) == (x < y, x in second[y])


@pytest.mark.parametrize("seed", range(6))
def test_heavy_paths_agree_with_keyroots_on_larger_trees(seed):
    rng = random.Random(seed)

    def tree(size):
        cuts = sorted(rng.sample(range(1, size - 1), rng.randrange(min(4, max(1, size - 2)))))
        below = (tree(stop - first) for first, stop in pairwise([0, *cuts, size - 1]) if stop)
        return "{" + rng.choice("abc") + "".join(below) + "}"

    costs = structpr.Costs({"a": math.pi, "b": 0.3}, {"c": 2}, {("a", "b"): 0.1})
    some = [tree(rng.randint(1, 70)) for _ in range(4)] + [zigzag(20, tree(8))]
    expected = pairs(some, some[::-1], costs, KEYROOTS).distances(1)
    for thresholds in HEAVY, Thresholds(least_heavy_steps=20_000, heavy_margin=0):
        both = pairs(some, some[::-1], costs, thresholds)
        assert both.distances(2) == pytest.approx(expected)
        for row in range(len(some)):
            assert_is_a_cheapest_mapping(both.matching(row, 1), expected[row, 1])


def test_a_zigzag_takes_cubic_work():
    ideal, observed = zigzag(150, "{x}"), zigzag(150, "{y{z}}")
    with structpr.limits(tree_steps=302**3):
        assert tree_distance(ideal, observed) == 2
        assert [edit.cost for edit in tree_matching(ideal, observed).edits] == [1, 1]


def test_published_distances(shared):
    cases = json.loads((shared / "data/trees/correctness_test_cases.json").read_text())
    assert len(cases) == 77
    assert [tree_distance(each["t1"], each["t2"]) for each in cases] == [x["d"] for x in cases]


def test_all_pairs_whatever_the_threads_and_however_wide():
    wide = "{r" + "{a{b}{c{d}{e}}}" * 300 + "}"
    some = ["{a}", "{a{b}{c}}", wide, wide.replace("{d}", "", 7)]
    expected = [[tree_distance(a, b) for b in some[1:]] for a in some]
    assert expected[2][2] == 7
    for n_jobs in (1, 2):
        assert tree_cdist(some, some[1:], n_jobs=n_jobs).tolist() == expected
    assert tree_cdist([], some).shape == (0, 4)


def test_decimal_costs_add_exactly_and_depth_is_no_limit():
    assert tree_distance("{a}", "{a{b}{c}{d}}", structpr.Costs(extra=0.1)) == 0.3
    assert tree_distance("{a" * 3000 + "}" * 3000, "{a{a}}") == 2998


def test_networkx_trees_keep_their_nodes():
    ideal = nx.DiGraph([("r", "x"), ("r", "y")])
    observed = nx.Graph([(1, 2)])
    nx.set_node_attributes(observed, {1: "r", 2: "y"}, "label")
    assert tree_matching(ideal, observed).mapping == {"r": 1, "y": 2}
    assert str(LabelledTree.of(LabelledTree.of("{a{b}{c{d}}}").to_networkx())) == "{a{b}{c{d}}}"
    with pytest.raises(structpr.InputError, match="first argument: the graph is not a tree"):
        tree_distance(nx.cycle_graph(3), "{a}")


def test_spaces_and_escapes():
    assert LabelledTree.of(" { a b\r\n {c} }\n").labels == ("a b", "c")
    odd = LabelledTree(("{", "a\\", "", " } "), (0, 1, 1, 2))
    assert LabelledTree.of(str(odd)) == odd


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("{a{b}", "2 `{` but 1 `}`"),
        ("{a}}", "1 `{` but 2 `}`"),
        ("{a}{b}", "goes on after its root"),
        ("a{b}", "outside any label"),
        ("{a{b}c}", "outside any label"),
    ],
)
def test_a_malformed_tree_is_named(text, cause):
    with pytest.raises(structpr.InputError, match=f"record 2: .*{cause}"):
        tree_cdist(["{a}"], ["{a}", text])


def test_too_much_work_is_refused():
    with structpr.limits(tree_steps=10), pytest.raises(structpr.LimitError, match="record 2"):
        tree_cdist(["{a{b}{c}}"], ["{a}", "{a{b}{c}}"])


@pytest.mark.parametrize("k", [1, 3])
def test_the_classifier_scores_as_a_model_does(k):
    etalons = ["{a{b}{c}}", "{a{b}{d}}", "{x{y{z}}}"]
    model = structpr.loads(
        f'objects trees; max-distance 2; neighbours {k}; class fork = etalons "{etalons[0]}" '
        f'"{etalons[1]}"; class chain = etalons "{etalons[2]}"'
    )
    classifier = NearestEtalonClassifier("trees", k=k, max_distance=2)
    classifier.fit(etalons, ["fork", "fork", "chain"])
    seen = ["{a{b}{c}}", "{x{y}}", "{p{q}{r}{s}{t}}"]
    for results in (model.classify(seen), classifier.classify(seen)):
        assert results.labels.tolist() == ["fork", "chain", None]
        assert results.scores[:2].tolist() == [0, 1]
