"""Every path through the regular engines, against brute force."""

import math
import random
import re
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import structpr
from tests import reference
from tests.engines.tuning import tuned
from tests.reference import Prices, spr
from tests.strategies import inputs, noises, patterns, prices, regular_grammars

pytestmark = pytest.mark.filterwarnings("ignore:.*inconsistent")

SHORT = reference.strings("abx", 4)

PATHS = {
    "lanes": {},
    "one lane": {"most_vector_states": -1},
    "narrow bands first": {"most_unbanded": -1},
}


@pytest.mark.parametrize("path", PATHS)
@given(regular_grammars, prices(), inputs())
def test_distances(path, grammar, table, strings):
    found = tuned(f"costs {table}\n{spr(grammar)}", **PATHS[path]).distances(strings)[:, 0]
    expected = [float(reference.distance(grammar, string, table)) for string in strings]
    exact = not any(
        isinstance(v, float) and v < math.inf
        for v in [*table.defaults.values(), *table.named.values()]
    )
    assert found.tolist() == (expected if exact else pytest.approx(expected, rel=1e-12))


@given(regular_grammars, prices(), inputs(), st.integers(0, 5))
def test_a_limit_changes_no_distance_within_it(grammar, table, strings, pick):
    model = structpr.loads(f"costs {table}\n{spr(grammar)}")
    distances = model.distances(strings)[:, 0]
    limit = distances[pick % len(strings)]
    within = (distances <= limit * (1 + 1e-12)) & (distances < math.inf)
    scores = model.classify(strings, max_distance=limit).scores
    np.testing.assert_array_equal(scores, np.where(within, distances, np.nan))


def assert_repairs(explanation, grammar, table):
    string = explanation.string
    assert explanation.cost == pytest.approx(float(reference.distance(grammar, string, table)))
    if explanation.cost == math.inf:
        assert explanation.corrected is None
        return
    assert explanation.corrected in explanation.language
    assert "".join(edit.observed or "" for edit in explanation.alignment) == string
    assert sum(edit.cost for edit in explanation.edits) == pytest.approx(explanation.cost)
    for edit in explanation.edits:
        assert edit.cost == pytest.approx(
            float(table(edit.kind, *filter(None, (edit.ideal, edit.observed))))
        )
    assert bool(explanation.edits) != reference.accepts(grammar, string)


@pytest.mark.parametrize("cells", [1, 10**6])
@given(regular_grammars, prices(), inputs(most=3))
def test_repairs(cells, grammar, table, strings):
    model = tuned(f"costs {table}\n{spr(grammar)}", stretch_cells=cells)
    for explanation in model.explain_all(strings):
        assert_repairs(explanation, grammar, table)


@pytest.mark.parametrize("path", ["table", "sparse", "simulation", "groups"])
@given(st.lists(patterns, min_size=1, max_size=4))
def test_exact_classification(path, regexes):
    expected = np.array([[bool(re.fullmatch(r, s)) for r in regexes] for s in SHORT])
    text = "\n".join(f"class c{i} = /{r}/" for i, r in enumerate(regexes))
    model = tuned(text, most_table_entries=0 if path == "sparse" else 10**6)
    states = {"simulation": 1, "groups": 4}.get(path, 10**6)
    with structpr.limits(states=states):
        np.testing.assert_array_equal(model.accepts(SHORT), expected)
        assert model.predict(SHORT).tolist() == [
            f"c{r.argmax()}" if r.any() else None for r in expected
        ]


@given(patterns, inputs(longest=4, most=3))
def test_distance_to_a_pattern(regex, strings):
    found = structpr.loads(f"class c = /{regex}/").distances(strings)[:, 0]
    members = [s for s in reference.strings("abcx", 5) if re.fullmatch(regex, s)]
    for string, distance in zip(strings, found, strict=True):
        nearby = (m for m in members if abs(len(m) - len(string)) <= distance)
        best = min((reference.pair_distance(m, string, Prices()) for m in nearby), default=math.inf)
        assert distance == best or (distance < best and len(string) + distance > 5)


@pytest.mark.parametrize("safe", [1e-280, 2], ids=["products", "logarithms"])
@given(regular_grammars, st.none() | noises(), inputs(longest=4, most=3))
def test_probabilities(safe, grammar, noise, strings):
    text = "alphabet a b c\n" + (f"noise {noise}\n" if noise else "") + spr(grammar, weights=True)
    found = np.exp(tuned(text, safe_probability=safe).log_probabilities(strings)[:, 0])
    assert found.tolist() == pytest.approx(
        [reference.probability(grammar, s, noise) for s in strings], rel=1e-9
    )


@given(regular_grammars, inputs())
def test_grades(grammar, strings):
    found = structpr.loads(f"class c: fuzzy {{\n{spr(grammar, weights=True)}\n}}").memberships(
        strings
    )
    assert found[:, 0].tolist() == [float(reference.grade(grammar, s)) for s in strings]


def test_a_probability_survives_beside_a_far_greater_one():
    model = structpr.loads('S -> A | B; A -> "a" A @ 0.5 | "b"; B -> "a" B @ 0.25 | "c"')
    expected = math.log(0.5) + 5000 * math.log(0.25) + math.log(0.75)
    assert model.log_probabilities(["a" * 5000 + "c"])[0, 0] == pytest.approx(expected, rel=1e-12)


def test_results_do_not_depend_on_the_batch_or_the_threads():
    rng = random.Random(1)
    strings = ["".join(rng.choices("abc", k=rng.choice([0, 3, 40, 41, 900]))) for _ in range(700)]
    model = structpr.loads(
        "alphabet a b c; noise { missing: .2; extra: .1; substitute: .1 }; costs { missing: 0.3 }\n"
        "class x = /(ab|ca+)*b/; class y = /(a|b)*c(ab)+/"
    )
    for method in (model.distances, model.log_probabilities):
        whole = method(strings, n_jobs=2)
        np.testing.assert_array_equal(method(strings, n_jobs=1), whole)
        np.testing.assert_array_equal(np.vstack([method([s]) for s in strings[:40]]), whole[:40])


def test_a_class_past_the_state_limit_still_classifies():
    model = structpr.loads("class far = /(a|b)*a(a|b){40}/; class rest = /[ab]*/")
    strings = ["b" * 1000 + "a" + "b" * 40, "a" * 1000 + "b" + "a" * 40, "c"]
    assert model.predict(strings).tolist() == ["far", "rest", None]
    with pytest.raises(structpr.LimitError, match="--limit states"), structpr.limits(states=5000):
        model.moore()


def test_long_strings_against_a_long_rule():
    rng = random.Random(2)
    ideal = "".join(rng.choices("ACGT", k=20_000))
    observed = ideal[:500] + ideal[501:9000] + "x" + ideal[9000:15_000] + "y" + ideal[15_001:]
    explanation = structpr.loads(f'costs {{ missing: 0.5 }}; S -> "{ideal}"').explain(observed)
    assert (explanation.cost, explanation.corrected) == (2.5, ideal)
    assert [edit.kind for edit in explanation.edits] == ["missing", "extra", "substitute"]


def test_a_large_alphabet_of_words():
    words = [f"w{i}" for i in range(6000)]
    listed = " ".join(f'"{a} {b}"' for a, b in pairwise(words))
    model = structpr.loads(
        f'symbols words\nclass pair = etalons {listed}\nclass any {{ S -> "w1" . "w9" }}'
    )
    strings = ["w4000 w4001", "w4000 w4002", "w1 new w9"]
    assert model.predict(strings).tolist() == ["pair", None, "any"]
    assert model.distances(strings).tolist() == [[0, 2], [1, 2], [2, 0]]
