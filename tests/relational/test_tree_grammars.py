import math
from functools import cache
from itertools import islice

import pytest
from hypothesis import given, settings

import structpr
from structpr.relational import NearestEtalonClassifier
from tests.relational.slow import LABELS, brackets, forest_distance, prices, trees

RULES = """objects trees; alphabet a b c
    S -> a<(B | c<B>)* c?> | B
    B -> [b c] | b<B B>
"""
AUTOMATON = """objects trees; alphabet a b c
    class main = automaton {
      final s, pair
      [b c] -> pair; "b"<pair pair> -> pair; "c"<pair> -> over; "c" -> end
      "a"<(pair | over)* end?> -> s
    }
"""


MODELS = structpr.loads(RULES), structpr.loads(AUTOMATON)


def is_b(tree):
    label, below = tree
    return (
        label in "bc" if not below else label == "b" and len(below) == 2 and all(map(is_b, below))
    )


def is_s(tree):
    fits = (is_b(x) or (x[0] == "c" and len(x[1]) == 1 and is_b(x[1][0])) for x in tree[1])
    return is_b(tree) or (tree[0] == "a" and all(fits))


@cache
def forests(size):
    if not size:
        return [()]
    cuts = ((x, below) for n in range(size) for below in forests(n) for x in LABELS)
    return [(tree, *rest) for tree in cuts for rest in forests(size - count(tree))]


def count(tree):
    return 1 + sum(map(count, tree[1]))


MEMBERS = [f[0] for size in range(1, 7) for f in forests(size) if len(f) == 1 and is_s(f[0])]


@given(trees)
def test_rules_and_automaton_accept_by_the_definition(tree):
    for model in MODELS:
        assert (brackets(tree) in model["main"]) == is_s(tree)


@settings(max_examples=25)
@given(trees.filter(lambda tree: count(tree) <= 4), prices())
def test_distance_is_that_of_the_nearest_member(tree, priced):
    (missing, extra, substitute), _ = priced
    entries = [f"missing {x}: {missing[x]}; extra {x}: {extra[x]}" for x in LABELS]
    entries += [f"substitute {x} -> {y}: {cost}" for (x, y), cost in substitute.items()]
    model = structpr.loads(f"{RULES}\ncosts {{ {'; '.join(entries)} }}")
    expected = min(forest_distance(each, tree, priced[0], whole_subtrees=True) for each in MEMBERS)
    found = model.distances(["{a{b}}", brackets(tree), "{c}"])[1, 0]
    assert found == pytest.approx(expected)
    explanation = model.explain(brackets(tree))
    if expected < math.inf:
        assert explanation.corrected in model["main"]
        assert sum(edit.cost for edit in explanation.edits) == pytest.approx(expected)


def test_generation_saving_and_the_run():
    for model in MODELS:
        assert structpr.loads(model.dumps()).specification == model.specification
        assert set(islice(model["main"].generate(), len(MEMBERS))) == set(map(brackets, MEMBERS))
    automaton = structpr.loads(RULES)["main"].tree_automaton()
    assert automaton.run("{a{b}{c{c}}}") == [["S"], ["S", "B"], [], ["S", "B"]]


def test_probabilities_of_trees():
    model = structpr.loads('objects trees; T -> "f"<T T> @ 0.25 | "x"')
    assert math.exp(model.log_probabilities(["{f{x}{x}}"])[0, 0]) == pytest.approx(0.25 * 0.75**2)


def test_etalons_allow_every_edit_and_may_be_named():
    model = structpr.loads("""objects trees; ignore-case; decide nearest
        class pair = etalons "{p{a}{b}}" "{}"
        class rule { S -> "p"<"a" "b"> }
        class list { S -> .<pair*> }""")
    inputs = ["{P{x{a}{b}}}", "{any{p{a}{b}}{}}"]
    assert model.distances(inputs).tolist() == [[1, 4, 1], [2, 5, 0]]
    assert model.accepts(["{}", "{p{A}{b}}"]).tolist() == [[True, False, True], [True, True, False]]
    with pytest.raises(structpr.InputError, match='"rule" is one of trees'):
        model["rule"].automaton()


def test_what_is_no_tree_gets_a_message():
    model = structpr.loads('objects trees; T -> "a"; accepts ("a", "b") "{a" "{b}"')
    first, second, third = (each.message for each in model.check().diagnostics)
    assert ("bracket text" in first, "0 `}`" in second, "rejects" in third) == (True, True, True)
    with pytest.raises(structpr.InputError, match="is one of trees"):
        model.conformance([["a"]])


def test_deep_trees():
    model = structpr.loads('objects trees; max-distance 5; T -> "a"<T?>')
    deep = "{a" * 1500 + "{b}" + "}" * 1500
    assert (model.explain(deep).cost, len(model.explain(deep).edits)) == (1, 1)
    assert deep.replace("b", "a") in model["main"]


def test_neighbours_vote():
    etalons, labels = ["{a{b}}", "{a{c}{c}}", "{a{c}{d}}"], ["one", "two", "two"]
    text = (
        'objects trees; class one = etalons "{a{b}}"; class two = etalons "{a{c}{c}}" "{a{c}{d}}"'
    )
    for k, expected in (1, "one"), (3, "two"):
        assert structpr.loads(f"{text}; neighbours {k}").predict(["{a{b}}"]) == [expected]
        fitted = NearestEtalonClassifier("trees", k=k, max_distance=3).fit(etalons, labels)
        assert fitted.predict(["{a{b}}", "{x" * 9 + "}" * 9]).tolist() == [expected, None]
