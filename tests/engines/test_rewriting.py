"""Types 1 and 0."""

import math
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given, settings

import structpr
from structpr.core.batch import Batch
from structpr.engines.rewriting.rewriting_engine import RewritingEngine
from tests import reference
from tests.strategies import grammars, inputs, prices

GRAMMARS = Path(__file__).parents[2] / "grammars"
ABC = "alphabet a b c; S -> a S B c | a b c; c B -> B c; b B -> b b"


def test_type_1_is_decided():
    strings = reference.strings("abc", 6)
    accepted = structpr.loads(ABC).accepts([*strings, "a" * 15 + "b" * 15 + "c" * 15])[:, 0]
    assert [s for s, yes in zip(strings, accepted, strict=False) if yes] == ["abc", "aabbcc"]
    assert accepted[-1]
    assert "a" * 20 + "b" * 19 + "c" * 20 not in structpr.loads(ABC)["main"]


def test_a_derivation_applies_one_rule_a_step():
    assert list(structpr.loads(ABC).explain("aabbcc").derivation.lines()) == [
        "S", '=> "a" S B "c"', '=> "aabc" B "c"', '=> "aab" B "cc"', '=> "aabbcc"'
    ]  # fmt: skip


@settings(max_examples=25)
@given(prices(), inputs(most=3))
@pytest.mark.filterwarnings("ignore:.*limit search")
def test_type_1_distances(table, strings):
    members = ["a" * n + "b" * n + "c" * n for n in range(1, 12)]
    with structpr.limits(search=20_000):
        explanations = list(structpr.loads(f"costs {table}; {ABC}").explain_all(strings))
        for each in (each for each in explanations if not math.isnan(each.cost)):
            assert each.cost == pytest.approx(
                float(min(reference.pair_distance(m, each.string, table) for m in members))
            )
            assert each.corrected in [*members, None]


@given(grammars(), inputs(longest=3, most=3))
@pytest.mark.filterwarnings("ignore:.*limit search")
def test_the_search_never_contradicts_a_context_free_grammar(grammar, strings):
    own = structpr.loads(reference.spr(grammar))["main"]
    with structpr.limits(search=300):
        found = RewritingEngine([own.compiled]).accepts(Batch.pack(strings), 1)[0]
    assert all(
        math.isnan(x) or x == reference.accepts(grammar, s)
        for s, x in zip(strings, found, strict=True)
    )


def test_type_0_has_a_third_answer():
    model = structpr.load(GRAMMARS / "powers.spr")
    with structpr.limits(search=5000):
        with pytest.warns(structpr.StructprWarning, match="--limit search"):
            assert model.classify(["aaaa", "aaa"]).statuses.tolist() == ["ok", "unknown"]
        with pytest.warns(structpr.StructprWarning), pytest.raises(structpr.LimitError):
            model.accepts(["aaa"])
    assert list(islice(model["power"].generate(), 4)) == ["a", "aa", "aaaa", "a" * 8]


def test_type_0_rejects_what_it_can_rule_out():
    model = structpr.loads("alphabet 0 1; costs {}; A -> 0 B 1; 0 B -> 0 0 B 1; B -> ε")
    assert model.accepts(["001", "0011", "10"])[:, 0].tolist() == [False, True, False]
    assert model.distances(["001", "110"])[:, 0].tolist() == [1, 2]
    assert list(islice(model["main"].generate(), 3)) == ["01", "0011", "000111"]


def test_a_finite_type_0_language_is_listed_though_its_rules_erase_terminals():
    model = structpr.loads('costs {}; S -> A "x" "bb"; A "x" -> "a"')
    assert list(model["main"].generate()) == ["abb"]
    erasing = structpr.loads('costs {}; S -> "x" A "bb"; "x" A -> ε')
    assert list(erasing["main"].generate()) == ["bb"]
    assert erasing.distances(["b"]).tolist() == [[1]]


def test_a_long_repeat_in_a_type_1_grammar_is_written_out_only_as_far_as_the_string():
    own = structpr.loads('S -> A [xy]+; A "x" -> "b" "x"')["main"]
    assert "bx" + "xy" * 5 in own


@pytest.mark.filterwarnings("ignore:.*limit search")
@pytest.mark.parametrize("steps", [200, 400, 800, 1600, 3200])
def test_a_distance_does_not_depend_on_the_strings_before_it(steps):
    model = structpr.loads(f"costs {{}}; {ABC}")
    with structpr.limits(search=steps):
        alone = model.distances(["aaaabbbcccc"]).tolist()
    assert model.distances(["aaaabbbcccc"]).tolist() == [[1]]
    with structpr.limits(search=steps):
        assert repr(model.distances(["aaaabbbcccc"]).tolist()) == repr(alone)


def test_repeats_and_sets_in_a_type_1_grammar():
    own = structpr.loads('S -> A [xy]+; A "x" -> "b" "x"')["main"]
    assert list(islice(own.generate(), 3)) == ["bx", "bxx", "bxy"]
    assert ["bxyyx" in own, "byx" in own] == [True, False]


def test_weights_give_best_derivations_and_samples_but_no_probability():
    model = structpr.loads(ABC.replace("B c |", "B c @ 0.25 |"))
    assert model["main"].derivation("aabbcc").score == pytest.approx(math.log(0.25 * 0.75))
    assert all(string in model["main"] for string in islice(model["main"].sample(seed=3), 20))
    with pytest.raises(structpr.GrammarError, match="probability of a string cannot be computed"):
        model.predict(["abc"])
    fuzzy = structpr.loads(
        'class x: fuzzy { S -> A "b" @ 0.8; A "b" -> "ab" @ 0.3 | B "b" @ 0.6; B -> "a" }'
    )
    assert fuzzy.memberships(["ab", "b"]).tolist() == [[0.6], [0]]
