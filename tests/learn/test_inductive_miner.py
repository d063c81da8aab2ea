import random
from itertools import islice

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import structpr
from structpr.formats.events import read_events
from structpr.learn.processes.inductive_miner import InductiveMiner
from structpr.model.comparison import compare
from tests import process_trees as slow


def mined(traces, **options):
    return InductiveMiner(**options).fit(traces, ["log"] * len(traces)).model_


@settings(max_examples=80)
@given(st.lists(st.text("abcde", max_size=7), min_size=1, max_size=7))
def test_without_noise_every_trace_fits(traces):
    model = structpr.loads(mined(traces).dumps())
    assert model.accepts(traces).all()


def edges(tree, last):
    """The activities with which it can begin, or end."""
    if isinstance(tree, str):
        return {tree}
    if tree[0] in ("xor", "and"):
        return edges(tree[1], last) | edges(tree[2], last)
    return edges(tree[2 if last and tree[0] == "seq" else 1], last)


def can_be_found(tree):
    """The trees that the directly-follows relation determines, by Leemans's theorem."""
    if isinstance(tree, str):
        return bool(tree)
    if tree[0] == "loop" and edges(tree[1], False) & edges(tree[1], True):
        return False
    return all(map(can_be_found, tree[1:]))


def random_tree(rng, size):
    if size == 1:
        return "a"
    cut = rng.randint(1, size - 1)
    operator = rng.choice(["seq", "seq", "xor", "and", "loop"])
    return operator, random_tree(rng, cut), random_tree(rng, size - cut)


def test_random_trees_are_found_again_from_complete_logs():
    rng = random.Random(0)
    trees = (random_tree(rng, rng.randint(2, 9)) for _ in range(10_000))
    named = (slow.relettered(tree, iter("abcdefghi")) for tree in trees)
    for tree in islice(filter(can_be_found, named), 40):
        model = structpr.loads(f"S -> {slow.spr(tree)}")
        traces = list(islice(model["main"].sample(seed=0), 400))
        assert compare(mined(traces), model) == (None, None, None, None), tree


@pytest.mark.parametrize(
    ("traces", "rule"),
    [
        ("c cab", '"c" ("ab")?'),
        ("a aa", '"a"+'),
        ("a aba", '"a" ("ba")*'),
        ("ac ca abac abca acba caba", '"a" ("ba")* || "c"'),
        ("ab abab", '("ab")+'),
        ("abc bca cab", '"a" || "b" || "c"'),
    ],
)
def test_forms(traces, rule):
    assert compare(mined(traces.split()), structpr.loads(f"S -> {rule}")).equal


@pytest.mark.parametrize("rare", ["ad", "abbcd", "", "dabcd", "abcdd"])
def test_rare_behaviour_is_left_out(rare):
    traces = ["abcd"] * 30 + ["acbd"] * 30 + [rare]
    assert rare in mined(traces)["log"]
    model = mined(traces, noise=0.2)
    assert compare(model, structpr.loads('S -> "a" ("b" || "c") "d"')).equal


@settings(max_examples=40)
@given(st.lists(st.text("abcde", max_size=7), min_size=1, max_size=9), st.floats(0, 1))
def test_any_threshold_gives_rules_of_the_logs_activities(traces, noise):
    assume(any(traces))
    shortest = next(mined(traces, noise=noise)["log"].generate())
    assert set(shortest) <= set("".join(traces))


def test_a_threshold_is_a_share():
    with pytest.raises(structpr.InputError, match="noise"):
        mined(["a"], noise=20)


@pytest.mark.filterwarnings("ignore:.*not in order of time")
@pytest.mark.parametrize("name", ["permits", "sepsis", "receipt", "a42"])
def test_public_logs_fit_what_is_learnt_from_them(shared, name):
    traces = read_events(shared / "data" / "processes" / f"{name}.xes.gz").strings
    assert structpr.loads(mined(traces).dumps()).accepts(traces).all()
