"""Weighted automata followed state by state, against brute force and against the sweep."""

import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from structpr import Model
from structpr.engines.engine import Task
from structpr.engines.setup import Thresholds
from structpr.learn import Alergia, KTestable
from tests import reference
from tests.engines.tuning import tuned
from tests.reference import spr
from tests.strategies import inputs, regular_grammars

pytestmark = pytest.mark.filterwarnings("ignore:.*inconsistent")

FOLLOWED = {"least_followed_arcs": 0, "followed_share": 1e6}
SWEPT = {"least_followed_arcs": math.inf}
PATHS = st.sampled_from(
    [
        FOLLOWED,
        FOLLOWED | {"least_bundled_targets": 1},
        FOLLOWED | {"least_bundled_targets": 2},
        FOLLOWED | {"followed_share": 0.3},
        FOLLOWED | {"most_followed_moves": 0},
    ]
)
UNSEEN = "noise { substitute: 0.01; substitute . -> .: 0 }"


def engines(model, task):
    return {type(group.engine).__name__ for group in model.scorer.groups(task)}


def classes(grammars, kind):
    rules = (spr(grammar, weights=True) for grammar in grammars)
    return "\n".join(f"class c{n}: {kind} {{\n{each}\n}}" for n, each in enumerate(rules))


@given(st.lists(regular_grammars, min_size=1, max_size=2), inputs(longest=4, most=3), PATHS)
def test_probabilities_and_grades(grammars, strings, path):
    found = tuned(classes(grammars, "stochastic"), **path).log_probabilities(strings)
    expected = [[float(reference.probability(g, s, None)) for g in grammars] for s in strings]
    np.testing.assert_allclose(np.exp(found), expected, 1e-9)
    found = tuned(classes(grammars, "fuzzy"), **path).memberships(strings)
    assert found.tolist() == [[float(reference.grade(g, s)) for g in grammars] for s in strings]


@pytest.mark.parametrize("alphabet", ["a c g t", "dna", "protein"])
def test_unseen_and_uncertain_symbols_weigh_as_under_any_other_noise(alphabet):
    rules = 'S -> "a" S @ 0.3 | [cg] T @ 0.3 | T; T -> [^a] S @ 0.2 | . T @ 0.1 | ε'
    strings = ["", "acgt", "a?c", "??", "anxc", "cuub"]
    found = tuned(f"alphabet {alphabet}; {UNSEEN}; {rules}", **FOLLOWED)
    assert engines(found, Task.PROBABILITY) == {"FrontierEngine"}
    general = UNSEEN.replace("}", "; missing: 1e-30 }")
    expected = tuned(f"alphabet {alphabet}; {general}; {rules}", **FOLLOWED)
    assert engines(expected, Task.PROBABILITY) == {"FiniteEngine"}
    np.testing.assert_allclose(
        found.log_probabilities(strings), expected.log_probabilities(strings), 1e-9
    )


@pytest.mark.parametrize("small", [0.25, 0.4999, 1e-100, 1e-200])
def test_no_probability_underflows(small):
    text = f'S -> A | B; A -> "a" A @ 0.5 | [bd]; B -> "a" B @ {small} | [cd]'
    lengths = np.array([*range(390, 410), 5000])
    first = (lengths + 3) * math.log(0.5)
    second = lengths * math.log(small) + math.log((1 - small) / 4)
    model = tuned(text, **FOLLOWED)
    for last, expected in {"b": first, "c": second, "d": np.logaddexp(first, second)}.items():
        found = model.log_probabilities(["a" * n + last for n in lengths])[:, 0]
        np.testing.assert_allclose(found, expected, 1e-12)


@pytest.mark.parametrize("learner", [KTestable(2, smoothing=0), KTestable(3), Alergia()])
def test_learnt_models_over_many_words_are_followed(learner):
    rng = random.Random(0)
    words = [f"w{n}" for n in range(300)]
    train = [rng.choices(words, k=rng.randrange(20)) for _ in range(80)]
    model = learner.fit(train, ["x", "y"] * 40).model_
    assert engines(model, Task.PROBABILITY) == {"FrontierEngine"}
    strings = [*train[:6], *(rng.choices([*words[:5], "new"], k=n) for n in range(8))]
    found = model.log_probabilities(strings)
    swept = Model(model.specification, Thresholds(**SWEPT))
    np.testing.assert_allclose(found, swept.log_probabilities(strings), 1e-12)
    alone = np.vstack([model.log_probabilities([each]) for each in strings])
    np.testing.assert_array_equal(alone, found)
