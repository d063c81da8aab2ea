import math
from dataclasses import replace

import numpy as np
import pytest

import structpr
from structpr.bodies.rules import Rules
from structpr.core.batch import Batch
from structpr.learn import Reestimation
from structpr.learn.expected import expected_counts

NOISE = "alphabet a b; noise { missing: .1; extra: .05; substitute: .2 }\n"
GRAMMARS = [
    'S -> "a" S @ .3 | [ab] T @ .5 | ε @ .2; T -> S @ .4 | "b"+ T @ .1 | "ab" @ .5',
    'S -> S "a" @ .3 | S [ab] "b"? @ .3 | ε @ .4',
    'S -> S S @ .2 | "a" S "b" @ .2 | [ab] @ .3 | ε @ .3',
    'S -> A B @ .6 | S @ .1 | "a" S "a" @ .3; A -> "a"* @ .5 | B B @ .5; B -> "b" @ .7 | A @ .3',
]
STRINGS = ["", "ab", "aabb", "abbab"]


@pytest.mark.parametrize("noise", ["", NOISE], ids=["exact", "noise"])
@pytest.mark.parametrize("rules", GRAMMARS)
@pytest.mark.filterwarnings("ignore::structpr.StructprWarning")
def test_expected_counts_are_the_slopes_of_the_likelihood(rules, noise):
    """The count of a rule is d ln P / d ln weight, here taken numerically from the parsers."""
    model = structpr.loads(noise + rules)
    (definition,) = model.specification.classes
    scores = model.log_probabilities(STRINGS)[:, 0]
    strings = [s for s, score in zip(STRINGS, scores, strict=True) if score > -math.inf]

    def likelihood(index, factor):
        own = list(definition.rules.rules)
        own[index] = replace(own[index], weight=float(own[index].weight) * factor)
        changed = replace(definition, body=Rules(replace(definition.rules, rules=tuple(own))))
        nudged = structpr.Model(replace(model.specification, classes=(changed,)))
        return nudged.log_probabilities(strings).sum()

    count = len(definition.rules.rules)
    slopes = [(likelihood(i, 1 + 1e-5) - likelihood(i, 1 - 1e-5)) / 2e-5 for i in range(count)]
    batch, scores = Batch.pack(strings).canonical(model.alphabet), scores[scores > -math.inf]
    counts = expected_counts(model["main"].compiled, {"main": definition}, batch, scores)
    assert counts == pytest.approx(slopes, rel=1e-4, abs=1e-6)


def test_weights_are_recovered_and_the_likelihood_only_rises():
    source = structpr.loads('S -> "a" S "b" @ .5 | "a" S @ .1 | "c" @ .4')["main"]
    strings = [s for s, _ in zip(source.sample(0), range(500), strict=False)]
    start = structpr.loads('S -> "a" S "b" | "a" S | "c"')
    learner = Reestimation(start).fit(strings, ["main"] * 500)
    weights = [rule.weight for rule in learner.model_["main"].grammar.rules]
    assert weights == pytest.approx([0.5, 0.1, 0.4], abs=0.04)
    assert (np.diff(learner.history_["main"]) > -1e-9).all()


def test_long_strings_do_not_underflow():
    for rules, string in (
        ('S -> [a-z] S | "b"', "b" * 1001),
        ('S -> [a-z] S [a-z] | "b"', "b" * 241),
    ):
        learner = Reestimation(structpr.loads(rules), 2, smoothing=0).fit([string], ["main"])
        steps = 1000 if len(string) > 1000 else 120
        assert learner.model_["main"].grammar.rules[1].weight == pytest.approx(
            1 / (steps + 1), 1e-3
        )


def test_named_classes_file_order_and_saving():
    start = structpr.loads(
        'class z { S -> a "!" | "!" }; class a { S -> "x" | "y" }; class r = /q+/'
    )
    learner = Reestimation(start, smoothing=0).fit(["x!", "x", "x", "y", "qq"], list("zaaar"))
    assert learner.classes_.tolist() == ["a", "r", "z"]
    assert learner.predict_proba(["y!", "x"]).tolist() == [[0, 0, 1], [1, 0, 0]]
    again = structpr.loads(learner.model_.dumps())
    assert np.exp(again.log_probabilities(["y!"])[0, 0]) == pytest.approx(1 / 3, 1e-3)


def test_examples_that_do_not_fit_are_shown():
    start = structpr.loads('class a { S -> "a" S | ε }; class b = /b/')
    with pytest.raises(structpr.InputError, match=r'only the classes a, b.*\n  row 2: c "c"'):
        Reestimation(start).fit(["a", "c"], ["a", "c"])
    with pytest.raises(structpr.InputError, match="produces none"):
        Reestimation(start).fit(["b", "b"], ["a", "b"])
    with pytest.warns(structpr.StructprWarning) as caught:
        Reestimation(start).fit(["a", "ab"], ["a", "a"])
    assert 'row 2: a "ab"' in str(caught[0].message)
    assert '"b" has no examples' in str(caught[1].message)
    with pytest.raises(structpr.InputError, match="cannot be re-estimated"):
        Reestimation(structpr.loads('S -> "a" B; "a" B -> "ab"')).fit(["ab"], ["main"])
