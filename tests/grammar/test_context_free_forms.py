"""Generation, sampling and pushdown automata."""

import math
import re
from collections import Counter
from itertools import islice, takewhile

import numpy as np
import pytest
from hypothesis import given

import structpr
from tests import reference
from tests.reference import spr
from tests.strategies import grammars, patterns

pytestmark = pytest.mark.filterwarnings("ignore:.*inconsistent")

SHORT = reference.strings("abc", 3)


def language(text):
    return structpr.loads(text)["main"]


def up_to_three(strings):
    return list(takewhile(lambda string: len(string) <= 3, strings))


@given(grammars())
def test_generation(grammar):
    assert up_to_three(language(spr(grammar)).generate()) == [
        s for s in SHORT if reference.accepts(grammar, s)
    ]


@given(patterns)
def test_generation_and_parsing_of_repeats(regex):
    own = language(f"alphabet a b c; class main = /{regex}/")
    expected = [s for s in SHORT if re.fullmatch(regex, s)]
    assert up_to_three(own.generate()) == [s for s in SHORT if own.parse(s)] == expected


def test_generation_is_lazy_and_does_not_recurse():
    assert next(language('S -> "a"{5000} . .').generate()) == "a" * 5000 + "\0\0"
    assert (
        next(islice(language('S -> "(" S ")" | ε').generate(), 600, None)) == "(" * 600 + ")" * 600
    )
    assert list(language('symbols words; S -> "b" | "a" "z" | "ab" | "x y"').generate()) == [
        "ab",
        "b",
        ["x y"],
        "a z",
    ]
    assert list(language('class main = etalons "b" "aa" "a" "b"').generate()) == ["a", "b", "aa"]


@given(grammars())
def test_the_pushdown_automaton(grammar):
    normal = language(str(language(spr(grammar)).chomsky_normal_form()))
    machine = normal.pushdown()
    for string in SHORT[:13]:
        seen, pending = set(), [(machine.start, string, (machine.bottom,))]
        while pending:
            state, rest, stack = now = pending.pop()
            if now not in seen and len(stack) <= len(rest) + 2:
                seen.add(now)
                pending += [
                    (m.target, rest[bool(m.read) :], m.push + stack[len(m.pop) :])
                    for m in machine.moves
                    if (m.source, m.pop) == (state, stack[: len(m.pop)])
                    and (m.read is None or (rest and rest[0] in m.read))
                ]
        assert any(s in machine.finals and not r for s, r, _ in seen) == reference.accepts(
            grammar, string
        )


@given(grammars())
def test_automata_of_grammars_without_self_embedding(grammar):
    try:
        automaton = language(spr(grammar)).automaton()
    except structpr.InputError:
        assert language(spr(grammar)).chomsky_type == 2
    else:
        assert [automaton.accepts(s) for s in SHORT] == [
            reference.accepts(grammar, s) for s in SHORT
        ]


@pytest.mark.parametrize(
    ("rules", "mass", "length"),
    [
        ('S -> S S @ 0.25 | "a"', 1, 1.5),
        ('S -> S S @ 0.5 | "a"', 1, math.inf),
        ('S -> S S @ 0.5 | T; T -> T T @ 0.5 | "a"', 1, math.inf),
        ('S -> S S @ 0.6 | "a"', 2 / 3, 3),
        ('S -> "a" @ 0.9 | T; T -> "b" T', 0.9, 1),
        ('S -> "1" A; A -> "0" B @ 0.8 | "1"; B -> "0" @ 0.3 | "1" S', 1, 2.8 / 0.44),
        ('S -> "a"{2,4} "b"+ @ 1', 1, 5),
    ],
)
def test_consistency(rules, mass, length):
    assert language(rules).consistency() == pytest.approx((mass, length), rel=1e-9)


@pytest.mark.filterwarnings("error")
def test_an_inconsistent_grammar_is_warned_of_once():
    model = structpr.loads('S -> S S @ 0.6 | "a"')
    with pytest.warns(structpr.StructprWarning, match="sum to 0.666667"):
        model.predict(["a"])
    assert model.log_probabilities(["a"])[0, 0] == math.log(0.4)


@pytest.mark.parametrize("ending", ["", ' | "x" S "y" @ 0.1'], ids=["swept", "parsed"])
def test_samples_follow_the_probabilities(ending):
    model = structpr.loads(f'S -> [ab] ("c" | "d"+){{0,2}} @ 0.6 | ("ef")+ "g"? {ending}')
    drawn = list(islice(model["main"].sample(seed=1), 6000))
    assert drawn[:50] == list(islice(model["main"].sample(seed=1), 50))
    strings, counts = zip(*Counter(drawn).most_common(12), strict=True)
    expected = np.exp(model.log_probabilities(strings)[:, 0]) * len(drawn)
    assert (np.abs(counts - expected) < 4 * np.sqrt(expected)).all()


def test_sampling_a_grammar_that_seldom_ends():
    own = language('S -> S S S | S S | "a"')
    assert all(string in own for string in islice(own.sample(seed=0), 20))
    # Of the derivations that end, the share of the shortest is a third over their mass, √2 - 1.
    with structpr.limits(search=50_000):
        drawn = list(islice(own.sample(seed=0), 2000))
    assert drawn.count("a") / len(drawn) == pytest.approx(1 / 3 / (2**0.5 - 1), abs=0.03)
    with pytest.raises(structpr.InputError, match="no strings"):
        language("S -> S").sample()
