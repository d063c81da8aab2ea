"""Rules with `||`, on every path, against brute force."""

import math
import pickle
from collections import Counter
from fractions import Fraction
from itertools import islice, takewhile
from string import ascii_lowercase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from structpr.dsl.formatter import format_text
from structpr.model.comparison import compare
from tests import process_trees as slow
from tests import strategies
from tests.engines.tuning import tuned
from tests.reference import Prices

PATHS = {
    "multiplied": {"most_multiplied_arcs": 10**9},
    "apart": {"automata": False},
    "searched": {"automata": False, "most_apart_steps": 0},
    "handed on": {"most_multiplied_arcs": 0, "most_apart_steps": 150},
}
TREES = slow.trees() | slow.distinct_trees()
STRINGS = st.lists(st.text("aabbccdex", max_size=7), min_size=1, max_size=5)
_PRICE = st.sampled_from([1, 1, 2, Fraction(1, 2), 0, math.inf])
PRICES = strategies.prices() | st.builds(Prices, st.tuples(_PRICE, _PRICE, st.just(math.inf)))
THIRTY = "S -> " + " || ".join(f'"{each}"' for each in ascii_lowercase + "0123")
BACKWARDS = "3210" + ascii_lowercase[::-1]


@pytest.mark.parametrize("path", PATHS)
@settings(max_examples=40)
@given(TREES, PRICES, STRINGS)
def test_distances_and_repairs_are_those_of_brute_force(path, tree, prices, strings):
    model = tuned(f"costs {prices}\nS -> {slow.spr(tree)}", **PATHS[path])
    assert model.accepts(strings)[:, 0].tolist() == [slow.accepts(tree, each) for each in strings]
    for string, explained in zip(strings, model.explain_all(strings), strict=True):
        cost, n_edits = slow.cheapest(tree, string, prices)
        assert explained.cost == pytest.approx(float(cost))
        if cost < math.inf:
            moves = explained.alignment
            assert "".join(move.observed or "" for move in moves) == string
            assert slow.accepts(tree, explained.corrected)
            assert sum(move.cost for move in moves) == pytest.approx(float(cost))
            if isinstance(cost, int | Fraction) and model["main"].costs.unit and cost < 2**20:
                assert len(explained.edits) == n_edits


@settings(max_examples=40)
@given(TREES, STRINGS)
def test_dead_ends_generation_and_trees_are_those_of_brute_force(tree, strings):
    language = tuned(f"S -> {slow.spr(tree)}", automata=False)["main"]
    for string in strings:
        end = language.dead_end(string)
        found = end and (end.position, list(end.expected), end.may_end)
        assert found == slow.dead_end(tree, string)
    members = slow.members(tree, 4)
    assert list(takewhile(lambda each: len(each) <= 4, language.generate())) == members
    for member in members[-3:]:
        assert "".join(language.parse(member).leaves()) == member
    assert all(slow.accepts(tree, each) for each in islice(language.sample(seed=1), 3))


@settings(max_examples=25)
@given(TREES, TREES)
def test_a_comparison_finds_a_shortest_difference(first, second):
    models = [structpr.loads(f"S -> {slow.spr(each)}") for each in (first, second)]
    found = compare(*models)
    length = 5 if found.equal else len(found.string)
    differing = set(slow.members(first, length)) ^ set(slow.members(second, length))
    assert found.up_to is None
    assert found.string == min(differing, key=lambda each: (len(each), each), default=None)
    assert compare(models[0], structpr.loads(models[0].dumps())).equal
    assert compare(
        models[0], structpr.loads(str(models[0]["main"].grammar).replace("‖", "X"))
    ).equal


def test_thirty_branches_are_never_multiplied_out():
    model = pickle.loads(pickle.dumps(structpr.loads(THIRTY)))
    language = model["main"]
    assert model.predict([BACKWARDS, BACKWARDS[1:]]).tolist() == ["main", None]
    explained = model.explain(BACKWARDS.replace("q", "!").replace("e", "")[:-1] + "z")
    assert Counter(edit.kind for edit in explained.edits) == {"substitute": 2, "missing": 1}
    assert "".join(explained.tree.leaves()) == explained.corrected
    first = "0123" + ascii_lowercase
    assert list(islice(language.generate(), 2)) == [first, first[:-2] + "zy"]
    assert sorted(next(language.sample(seed=0))) == sorted(BACKWARDS)
    assert language.dead_end(BACKWARDS[:-2] + "z").expected.size == 2
    turned = structpr.loads("S -> " + " || ".join(f'"{each}"' for each in BACKWARDS))
    assert compare(model, turned) == (None, None, None, None)
    assert "about 1,073,741,826 states" in model.check().classes["main"][-1]
    with pytest.raises(structpr.LimitError, match=r"multiplying out the branches of `\|\|`"):
        language.automaton()


def test_rules_that_double_at_each_level_are_refused_without_being_unfolded():
    text = "".join(f'A{at} -> A{at + 1} || "x" A{at + 1}\n' for at in range(40)) + 'A40 -> "a"'
    model = structpr.loads(text)
    assert "over 1,000,000,000,000,000 states" in model.check().classes["main"][-1]
    assert compare(model, structpr.loads(text)).equal
    with structpr.limits(expansion=20_000), pytest.raises(structpr.LimitError, match="branches"):
        model.accepts(["a"])


def test_a_search_past_its_budget_is_unknown_and_spares_the_other_strings():
    model = structpr.loads(f"decide nearest\n{THIRTY}")
    with structpr.limits(search=2000):
        results = model.classify(["a" * 8 + BACKWARDS, BACKWARDS[1:]])
    assert list(results.statuses) == ["unknown", "ok"]


def test_a_long_string_with_few_errors_is_searched():
    rounds = THIRTY.replace("S -> ", "costs { substitute: inf }\nS -> (") + ")+"
    explained = structpr.loads(rounds).explain(BACKWARDS * 50 + "!" + BACKWARDS[1:])
    assert [str(edit) for edit in explained.edits] == ['extra "!" at 1500', 'missing "3" at 1530']


def test_the_rules_round_it_may_be_self_embedding_and_keep_their_tree():
    language = structpr.loads('S -> "(" S ")" | A || "c"\nA -> A "a" | "b"')["main"]
    assert str(language.parse("(bca)")) == '(S "(" (S "b" "c" "a") ")")'
    assert language.count_parses("(cba)") == 1
    assert language.distance("((bac)") == 1
    assert list(islice(language.generate(), 3)) == ["bc", "cb", "bac"]


@pytest.mark.parametrize("path", PATHS)
def test_parts_keep_their_costs_and_limits_in_a_branch(path):
    text = """
    costs { substitute: inf }
    part pair { S -> "a" || "b"; max-distance 1; costs { missing: 0.25 } }
    class whole { S -> pair || "cd" }
    """
    distances = tuned(text, **PATHS[path]).distances(["cbda", "cbd", "ba", "cd"])
    assert distances[:, 0].tolist() == [0, 0.25, 2, 0.5]


def test_fields_may_lie_round_it_and_beside_it():
    model = structpr.loads('max-distance 1; S -> both:("ab" || "c") last:[de]')
    fields = model.extract(["acbd", "cabe", "cbd"])
    assert list(fields["both"]) == ["acb", "cab", None]
    assert list(fields["last"]) == ["d", "e", "d"]
    assert model.explain("cbd").ambiguous
    assert model["main"].nearest("abcx", 2) == [("abcd", 1), ("abce", 1)]


def test_a_part_beside_it_is_a_field_with_its_own_limit():
    text = """
    costs { missing: inf; extra: inf; substitute: inf }
    part code = /xyz/ { max-distance 1; costs { substitute: 0.75 } }
    S -> code both:("ab" || "c")
    """
    fields = structpr.loads(text).extract(["xyzacb", "x-zcab", "x--cab", "xyzbac"])
    assert list(fields["code"]) == ["xyz", "xyz", None, None]
    assert list(fields["both"]) == ["acb", "cab", None, None]
    assert list(fields["code_cost"][:2]) == [0, 0.75]


def test_a_search_finds_its_strings_in_a_text():
    hits = structpr.loads('S -> "ab" || "c"').search("..acb..bac..cab")
    assert [(hit.start, hit.end) for hit in hits] == [(2, 5), (12, 15)]


def test_overlaps_with_a_large_class_are_sampled():
    model = structpr.loads(f"class a {{ {THIRTY} }}\nclass b = /0.*/")
    assert [each.code for each in model.check().diagnostics] == ["overlap"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('S -> "a" || S | "b"', "leads back to its own rule, `S`"),
        ('class a { S -> "x" || b }\nclass b { T -> "y" a? }', "leads back"),
        ('S -> A || "c"\nA -> "a" A "b" | ε', "self-embedding"),
        ('S -> x:"a" || "b"', "has a label"),
        ('S -> ("a" || "b") T\nT -> U || "b"\nU -> x:"a"', "2:6: error: a branch of this"),
        ('S -> "a" || "b" @ 0.5 | "c"', "cannot have weights"),
        ('S -> A || "b"\nA "b" -> "c"', "several symbols on a left side"),
        ('attributes n\nS -> "a"{n > 1} || "b"', "guards or attribute rules"),
        ('objects trees\nS -> "f"<"a" || "b">', "rules about trees have no `||`"),
        ('S -> "a" ||', "an alternative is empty"),
    ],
)
def test_what_has_no_meaning_is_refused(text, words):
    with pytest.raises(structpr.GrammarError) as caught:
        structpr.loads(text)
    assert words in str(caught.value)


def test_its_orders_have_no_probabilities():
    with pytest.raises(structpr.InputError, match="no probabilities"):
        structpr.loads('S -> "a" || "b"').log_probabilities(["ab"])


def test_it_binds_between_a_sequence_and_a_choice_and_is_written_so():
    model = structpr.loads('S -> x:("a"||"b" "c")* ("d"|"e"||"f") | "g"||"h"')
    assert 'S -> x:("a" || "bc")* ("d" | "e" || "f") | "g" || "h"' in model.dumps()
    assert format_text(model.dumps()) == model.dumps()


def test_classes_too_large_to_multiply_out_differ_by_an_early_string():
    large, other = (structpr.loads(x) for x in (THIRTY, THIRTY.replace('"y" || "z"', '"yz"')))
    assert compare(large, other).string == "0123" + ascii_lowercase[:-2] + "zy"
