"""Programmed, indexed and conditional grammars, against generators that try every step."""

import re
from itertools import islice, pairwise, takewhile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from structpr import GrammarError, StructprWarning
from structpr.dsl.formatter import format_text
from tests.cli.conftest import cli  # noqa: F401
from tests.reference import strings

GRAMMARS = Path(__file__).parents[2] / "grammars"
LONGEST = 4
STRINGS = ["".join(each) for each in strings("ab", LONGEST)]
NAMES = st.sampled_from("SA")
RIGHTS = st.sampled_from(["a", "b", "a", "A", "aS", "Ab", "AA", "SA", "aAb"])


def spelt(row):
    return " ".join(f'"{x}"' if x in "ab" else x for x in row)


def reached(starts, steps):
    seen = list(starts)
    known = set(seen)
    for each in seen:
        fresh = set(steps(each)) - known
        known |= fresh
        seen += fresh
    return seen


def rewritten(form, left, right):
    made = (form[:at] + right + form[at + 1 :] for at, x in enumerate(form) if x == left)
    return [each for each in made if len(each) <= LONGEST]


def edit_distance(one, other):
    if not one or not other:
        return len(one + other)
    kept = edit_distance(one[1:], other[1:]) + (one[0] != other[0])
    return min(kept, 1 + edit_distance(one[1:], other), 1 + edit_distance(one, other[1:]))


def agree(text, forms):
    """The class has just the terminal ones of these forms, up to the length `LONGEST`."""
    expected = [string for string in STRINGS if string in forms]
    model = structpr.loads(text)
    assert structpr.loads(format_text(model.dumps())).specification == model.specification
    assert [
        x for x, ok in zip(STRINGS, model.accepts(STRINGS)[:, 0], strict=True) if ok
    ] == expected
    listed = structpr.loads(
        f'class m = etalons "aaaaaaa" {" ".join(map(repr, expected))}'.replace("'", '"')
    )
    assert structpr.compare(model, listed, LONGEST).equal
    assert list(islice(model["m"].generate(), len(expected))) == expected
    nearest = min((edit_distance("ba", each) for each in expected), default=9)
    if nearest <= LONGEST + 1 - 2:
        assert model["m"].distance("ba") == nearest
    return model["m"], expected


def text_of(form):
    return "".join(x if isinstance(x, str) else x.name for x in form)


LABELS = st.sets(st.integers(0, 3), max_size=3)


@settings(max_examples=25)
@given(st.lists(st.tuples(NAMES, RIGHTS, LABELS, LABELS), min_size=2, max_size=3))
def test_programmed_grammars(more):
    rules = [("S", "AA", {1, 2}, set()), ("A", "a", {0, 1, 2, 3}, {2}), *more]

    def steps(stage):
        form, number = stage
        left, right, success, failure = rules[number]
        if left not in form:
            return [(form, onward) for onward in failure]
        made = rewritten(form, left, right)
        return [(x, n) for x in made for n in (success if x != x.lower() else [0])]

    lines = (
        f"{n}: {left} -> {spelt(right)} success {' '.join(map(str, success))} "
        f"failure {' '.join(map(str, failure))}"
        for n, (left, right, success, failure) in enumerate(rules)
    )
    starts = [("S", n) for n, rule in enumerate(rules) if rule[0] == "S"]
    forms = {form for form, _ in reached(starts, steps)}
    agree(f"class m = programmed {{ {'; '.join(lines)} }}", forms)


CONDITIONS = st.sampled_from([".*", ".*A.*", "a*A+.*", "(a|A)*S?", "[ab]*.", ".*b"])


@settings(max_examples=25)
@given(st.lists(st.tuples(NAMES, RIGHTS, CONDITIONS, st.booleans()), min_size=2, max_size=5))
def test_conditional_grammars(more):
    rules = [("S", "AA", ".*", True), ("A", "a", ".*A.*A.*", False), *more]

    def steps(form):
        allowed = (x for x in rules if bool(re.fullmatch(x[2], form)) == x[3])
        return [made for left, right, _, _ in allowed for made in rewritten(form, left, right)]

    def written(condition):
        return re.sub(
            r"\[ab\]|[ab]|[AS]", lambda x: f' "{x[0]}"' if x[0] in "ab" else f" {x[0]}", condition
        )

    lines = (
        f"{left} -> {spelt(right)} {'if' if fits else 'unless'} {written(condition)}"
        for left, right, condition, fits in rules
    )
    text = f"alphabet [ab]; class m = conditional {{ {'; '.join(lines)} }}"
    language, expected = agree(text, set(reached(["S"], steps)))
    for string in expected:
        forms = list(map(text_of, language.derivation(string).forms()))
        assert (forms[0], forms[-1]) == ("S", string)
        assert all(after in steps(before) for before, after in pairwise(forms))


# A rule that pushes also writes a terminal, so that the stacks of short strings are low.
INDEXED_RIGHTS = st.sampled_from(
    ["a", "b", "A", "A A", "S A", "a S[f]", "A[g] b", "b A[f g] S", "a A[f]", "A b"]
)


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(NAMES, st.sampled_from(["", "f", "g"]), INDEXED_RIGHTS), min_size=2, max_size=5
    )
)
def test_indexed_grammars(more):
    rules = [("S", "", "a A[f]"), ("A", "f", "b"), *more]

    def steps(form):
        for at, (name, stack) in enumerate(form):
            for left, pop, right in rules:
                if name == left and stack.startswith(pop):
                    items = re.findall(r"(\w)(?:\[(.*?)\])?", right)
                    rest = stack[len(pop) :]
                    row = [
                        (x, "" if x in "ab" else push.replace(" ", "") + rest) for x, push in items
                    ]
                    if len(form) + len(row) - 1 <= LONGEST:
                        yield (*form[:at], *row, *form[at + 1 :])

    lines = (
        f"{left}[{pop}] -> ".replace("[]", "") + re.sub("([ab])", r'"\1"', right)
        for left, pop, right in rules
    )
    forms = {"".join(name for name, _ in form) for form in reached([(("S", ""),)], steps)}
    agree(f"class m = indexed {{ {'; '.join(lines)} }}", forms)


def test_the_shipped_grammars():
    given = ["".join(each) for each in strings("ab", 6)]
    copies = structpr.load(GRAMMARS / "copies.spr")
    assert copies.accepts(given)[:, 0].tolist() == [x == x[: len(x) // 2] * 2 for x in given]
    half = "abbabaab" * 25
    assert copies.predict([half * 2, half + half[::-1]]).tolist() == ["copies", None]
    programmed = structpr.load(GRAMMARS / "programmed.spr")
    short = takewhile(lambda x: len(x) < 20, programmed["anbncn"].generate())
    assert list(short) == ["a" * n + "b" * n + "c" * n for n in range(1, 7)]
    assert programmed.explain("aabcc").corrected == "aabbcc"


def test_a_stack_that_grows_without_writing_is_bounded_by_what_it_derives():
    model = structpr.loads("""class m = indexed {
        Start -> S[end]; S -> S[f] | T; T[f] -> T T; T[end] -> "a" }""")
    given = ["a" * n for n in range(20)]
    assert [len(x) for x in given if x in model["m"]] == [1, 2, 4, 8, 16]


def test_a_search_without_end_is_unknown():
    model = structpr.loads('class m = conditional { S -> S S | ε; S -> "a" if "b" .* }')
    with structpr.limits(search=500), pytest.warns(StructprWarning, match="search=500"):
        assert model.classify(["", "a"]).statuses.tolist() == ["ok", "unknown"]


def test_words_sets_and_imports(tmp_path):
    (tmp_path / "lib.spr").write_text(
        'symbols words; class m = conditional { S -> A A; A -> ["Go" "stop"] unless "Go" . }'
    )
    (tmp_path / "top.spr").write_text('symbols words; ignore-case; import "lib.spr"')
    model = structpr.load(tmp_path / "top.spr")
    assert list(model["m"].generate()) == ["go go", "go stop", "stop go", "stop stop"]
    assert model.predict(["GO Stop", "go"]).tolist() == ["m", None]


def test_check_names_idle_rules(cli):  # noqa: F811
    text = """class p = programmed { 1: S -> A; 2: A -> "a" }
        class i = indexed { S -> "a"; S[f] -> "b"; T -> "c" }"""
    said = cli("check", "g.spr", files={"g.spr": text}).err
    for warning in "no field leads to the rule `2`", "`f` is popped but", "`T` cannot be reached":
        assert warning in said


def test_the_keywords_of_these_rules_are_names_in_others():
    text = (
        'S -> success failure unless if; success -> "a"; failure -> ε; unless -> ε; if -> S[b] | ε'
    )
    assert structpr.loads(text).predict(["aab"]).tolist() == ["main"]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("programmed { }", "no rules"),
        ('programmed { 1: S -> "a" success 2 }', "no rule has the label `2`"),
        ('programmed { 1: S -> "a"; 1: S -> "b" }', "another rule has the label"),
        ('programmed { 1: S -> "a"+ }', "without groups or repeats"),
        ("programmed { 1: S -> a }", "`a` has no rule"),
        ('indexed { start T; S -> "a" }', "`T` has no rule"),
        ('indexed { S[f g] -> "a" }', "pops one index"),
        ('indexed { S[] -> "a" }', "brackets are empty"),
        ("indexed { S -> ε[f] }", "only a nonterminal"),
        ('conditional { S -> "a" if .* T }', "`T` has no rule"),
        ('conditional { S -> "a" if /a/ }', "only symbols, sets, groups and repeats"),
    ],
)
def test_faults(body, said):
    with pytest.raises(GrammarError, match=said):
        structpr.loads(f"class m = {body}")
