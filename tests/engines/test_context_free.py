"""Both parsers, on random grammars with empty rules and cycles, against brute force."""

import itertools
import math
import pickle
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import structpr
from structpr.grammar.expressions import Nonterminal, leaves
from tests import reference
from tests.engines.test_finite import assert_repairs
from tests.engines.tuning import tuned
from tests.reference import spr
from tests.strategies import grammars, inputs, noises, prices

pytestmark = pytest.mark.filterwarnings("ignore:.*inconsistent")

SHORT = reference.strings("ab", 3)
EXPRESSIONS = 'E -> E "+" T | T; T -> T "*" F | F; F -> "(" E ")" | [0-9]'
both_parsers = pytest.mark.parametrize("parser", ["sparse", "dense"])


SPARSE = {
    "sparse_steps": 2**60,
    "least_dense_steps": 0,
    "repair_share": 10**9,
    "most_late_steps": 0,
    "most_network_arcs": 0,
}
PARSERS = {
    "sparse": SPARSE,
    "dense": {"sparse_steps": 0, "least_sorted_steps": math.inf},
    "either": {"sparse_steps": 2**60, "least_sorted_steps": 0},
}


def parsed(text, parser, **thresholds):
    """A model whose classes are all parsed, by one parser."""
    return tuned(text, automata=False, **PARSERS[parser], **thresholds)


@both_parsers
@given(grammars(), inputs())
def test_membership_and_grades(parser, grammar, strings):
    model = parsed(f"class c: fuzzy {{\n{spr(grammar, weights=True)}\n}}", parser)
    grades = [float(reference.grade(grammar, s)) for s in strings + SHORT]
    assert model.memberships(strings + SHORT)[:, 0].tolist() == grades
    assert model.accepts(strings + SHORT)[:, 0].tolist() == [grade > 0 for grade in grades]
    found = [model["c"].derivation(s) for s in SHORT]
    assert [each.score if each else 0 for each in found] == grades[len(strings) :]


@pytest.mark.parametrize("small", [2**24, 1e-9], ids=["logarithms", "remainders"])
@given(grammars())
def test_counts(small, grammar):
    language = tuned(spr(grammar), small_count=small)["main"]
    assert [language.count_parses(s) for s in SHORT] == [reference.count(grammar, s) for s in SHORT]


@pytest.mark.parametrize("parser", ["sparse", "dense", "either"])
@given(grammars(), prices(), inputs(longest=4, most=3))
def test_distances_and_repairs(parser, grammar, table, strings):
    model = parsed(f"costs {table}\n{spr(grammar)}", parser)
    for explanation in model.explain_all(strings):
        assert_repairs(explanation, grammar, table)
        if explanation.cost < math.inf:
            assert model.classify([explanation.string], max_distance=explanation.cost)[0].label
            assert "".join(explanation.tree.leaves()) == explanation.corrected


@pytest.mark.parametrize(("parser", "safe"), [("sparse", 1e-280), ("dense", 1e-280), ("dense", 2)])
@given(grammars(), st.none() | noises(), inputs(longest=3, most=2))
def test_probabilities(parser, safe, grammar, noise, strings):
    text = "alphabet a b c\n" + (f"noise {noise}\n" if noise else "") + spr(grammar, weights=True)
    found = np.exp(parsed(text, parser, safe_probability=safe).log_probabilities(strings)[:, 0])
    expected = [reference.probability(grammar, s, noise) for s in strings]
    assert found.tolist() == pytest.approx(expected, rel=2e-3 if max(expected) > 0.95 else 1e-7)


def log_probability_of(tree):
    """Also checks that each node is an instance of its rule."""
    total = 0
    for node in tree.subtrees():
        total += math.log(node.rule.weight)
        assert node.rule.head == node.name
        for symbol, child in zip(leaves(node.rule.right), node.children, strict=True):
            if isinstance(symbol, Nonterminal):
                assert child.name == symbol.name
            else:
                assert child in symbol.symbols
                total -= math.log(symbol.symbols.size)
    return total


@both_parsers
@given(grammars())
def test_best_derivations(parser, grammar):
    language = parsed(spr(grammar, weights=True), parser)["main"]
    for string in SHORT[:9]:
        best, found = (
            reference.probability(grammar, string, plus=max),
            language.derivations(string, 12),
        )
        assert len({each.tree for each in found}) == len(found)
        count = reference.count(grammar, string)
        assert len(found) <= count
        assert bool(found) == bool(count)
        for each in [*found, *language.derivations(string)]:
            assert "".join(each.tree.leaves()) == string
            assert each.score == pytest.approx(log_probability_of(each.tree), abs=1e-9)
        scores = [each.score for each in found]
        assert scores == sorted(scores, reverse=True)
        assert not found or [
            math.exp(scores[0]),
            math.exp(language.derivation(string).score),
        ] == pytest.approx([best] * 2)
        if len(found) == count:
            assert np.exp(scores).sum() == pytest.approx(reference.probability(grammar, string))


@given(grammars(), inputs(longest=3, most=3))
def test_dead_ends(grammar, strings):
    language = structpr.loads(spr(grammar))["main"]
    members = ["".join(s) for s in itertools.islice(language.generate(), 300)]
    for string in strings:
        stuck = language.dead_end(string)
        assert (stuck is None) == reference.accepts(grammar, string)
        if stuck:
            prefix = string[: stuck.position]
            assert stuck.may_end == reference.accepts(grammar, prefix)
            seen = {m[len(prefix)] for m in members if m.startswith(prefix) and m != prefix}
            assert seen <= set(stuck.expected)
            assert len(members) == 300 or seen == set(stuck.expected)
            assert prefix == string or string[stuck.position] not in stuck.expected


@pytest.mark.parametrize("rules", ["S -> a S b @ 0.2 | a", "S -> a S @ 0.2 | b | ε"])
def test_noise_sums_to_one(rules):
    noise = "noise { missing: 0.1; extra: 0.02; substitute: 0.1; substitute a -> b: 0.3 }"
    model = structpr.loads(f"alphabet a b; {noise}; {rules}")
    assert np.exp(model.log_probabilities(reference.strings("ab", 15))).sum() == pytest.approx(
        1, abs=2e-5
    )


def test_expected_symbols():
    language = structpr.loads(EXPRESSIONS)["main"]
    found = [language.dead_end(s) for s in ("1+*2", "(1", "1)", "")]
    assert [(x.position, str(x.expected), x.may_end) for x in found] == [
        (2, "[(0-9]", False),
        (2, "[)*+]", False),
        (1, "[*+]", True),
        (0, "[(0-9]", False),
    ]


def test_helpers_never_show_and_choices_are_parses():
    language = structpr.loads('S -> ("a" | A)+ "b"{0,2} A?; A -> "a" | "b"')["main"]
    assert str(language.parse("aa")) == '(S "a" "a")'
    assert (language.count_parses("a"), language.count_parses("ab")) == (2, 6)
    assert str(structpr.loads(EXPRESSIONS)["main"].derivation("1*2")).split("\n=> ") == [
        "E", "T", 'T "*" F', 'F "*" F', '"1*" F', '"1*2"'
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("rules", "string"),
    [
        ('S -> "a" S | "a" | "(" S ")" S', "a" * 50_000),
        ('S -> "(" S ")" | ε', "(" * 25_000 + ")" * 25_000),
        ('S -> "a" T N | "(" S ")"; T -> S | ε; N -> ε', "a" * 50_000),
    ],
    ids=["right recursion", "nesting", "behind unit and empty rules"],
)
def test_deep_trees_in_linear_memory(rules, string):
    with structpr.limits(chart=1500 * len(string)):
        language = structpr.loads(rules)["main"]
        tree = language.parse(string)
        assert language.count_parses(string) == 1
    assert "".join(tree.leaves()) == string
    assert pickle.loads(pickle.dumps(tree)) == tree


def expression(rng, size):
    if size < 3:
        return str(rng.randrange(10))
    cut = rng.randrange(1, size - 1)
    text = expression(rng, cut) + rng.choice("+*") + expression(rng, size - cut - 1)
    return f"({text})" if rng.random() < 0.2 else text


def test_a_long_string_with_few_errors_needs_no_dense_chart():
    good = expression(random.Random(0), 20_000)
    damaged = [
        good[:500] + "x" + good[500:9000] + "++" + good[9000:15_000] + "?" + good[15_000:],
        good + ")",
        "(" + good,
    ]
    model = structpr.loads(f"costs {{}}; {EXPRESSIONS}")
    with structpr.limits(chart=200_000_000):
        explanations = list(model.explain_all(damaged))
        assert [each.cost for each in explanations] == [len(each.edits) for each in explanations]
        assert all(each.corrected in model["main"] for each in explanations)
    assert [each.cost for each in explanations] == [3, 1, 1]


def test_both_parsers_agree_on_longer_damaged_strings():
    rng = random.Random(1)
    strings = [list(expression(rng, 60)) for _ in range(30)]
    for string in strings:
        for _ in range(rng.randrange(5)):
            at = rng.randrange(len(string))
            string[at : at + rng.randrange(2)] = rng.choice(["", "(", ")", "+", "1"])
    found = []
    for parser in ("sparse", "dense"):
        found.append(
            parsed(f"costs {{ missing: 0.7; extra: 1.5 }}; {EXPRESSIONS}", parser).distances(
                strings
            )
        )
    np.testing.assert_array_equal(*found)


def test_a_string_too_long_is_unknown_and_the_rest_get_their_rows():
    model = structpr.loads('S -> S S | "a"')
    with (
        structpr.limits(chart=300_000),
        pytest.warns(structpr.StructprWarning, match="--limit chart"),
    ):
        assert model.classify(["aa", "a" * 3000, "b"]).statuses.tolist() == [
            "ok",
            "unknown",
            "rejected",
        ]


def test_a_long_probability_does_not_underflow():
    size, model = 700, structpr.loads('S -> S S @ 0.1 | "a"')
    catalan = math.comb(2 * size - 2, size - 1) // size
    expected = math.log(catalan) + (size - 1) * math.log(0.1) + size * math.log(0.9)
    assert model.log_probabilities(["a" * size])[0, 0] == pytest.approx(expected, rel=1e-12)


def test_the_n_best_of_a_fuzzy_class():
    language = structpr.loads('class x: fuzzy { S -> "a" S @ 0.7 | "b" @ 0.9 | "ab" @ 0.8 }')["x"]
    assert [each.score for each in language.derivations("ab", 5)] == [0.8, 0.7]


def test_of_equal_repairs_the_one_that_keeps_the_valid_beginning_is_shown():
    model = structpr.loads(EXPRESSIONS)
    assert [model.explain(s).corrected for s in ("(1+2*3", "((1)+2")] == ["(1+2*3)", "((1)+2)"]


def test_a_repair_is_found_when_the_choice_among_equal_ones_is_given_up():
    string = "?".join(["1+2*(3+4)+" * 100 + "5"] * 6)
    for model in structpr.loads(EXPRESSIONS), tuned(EXPRESSIONS, most_late_steps=10):
        explanation = model.explain(string)
        assert len(explanation.edits) == 5
        assert explanation.corrected in model["main"]


@pytest.mark.parametrize(
    ("rules", "tens"),
    [
        ('S -> A @ 1e-200 | "x"; A -> B @ 1e-200 | "y"; B -> "z"', -400),
        ('S -> A A A "z" @ 0.1 | "(" S ")"; A -> ε @ 1e-200 | "y"', -601),
        ('S -> A "z" @ 0.1 | "(" S ")"; A -> A @ 0.9 | B B; B -> ε @ 1e-200 | "y"', -401),
        ('S -> A @ 1e-200 | "x"; A -> B @ 1e-200 | "y"; B -> "z" @ 0.1 | S | "(" S ")"', -401),
    ],
)
def test_empty_derivations_do_not_underflow(rules, tens):
    assert structpr.loads(rules).log_probabilities(["z"])[0, 0] == pytest.approx(
        tens * math.log(10)
    )
