"""The p-values of matrices, against a list of all strings and against other tools."""

import itertools
import math
import random
from pathlib import Path

import numpy as np
import pytest

import structpr
from structpr import InputError, StructprWarning
from tests.engines.tuning import tuned

SEQUENCES = Path(__file__).parents[2] / "examples" / "sequences"


def grammar_of(weights):
    columns = (
        f"C{n} -> " + " | ".join(map('"{}" @ {}'.format, "ACGT", column))
        for n, column in enumerate(weights)
    )
    start = " ".join(f"C{n}" for n in range(len(weights)))
    return f"alphabet dna; normalize; S -> {start}; {'; '.join(columns)}"


def every_string(weights, shares):
    """The score of each string in alphabetical order, and its p-value."""
    with np.errstate(divide="ignore"):
        places = np.log2(weights / np.sum(weights, axis=1, keepdims=True) / shares)
    scores = np.zeros(1)
    chances = np.ones(1)
    for place in places:
        scores = np.add.outer(scores, place).ravel()
        chances = np.multiply.outer(chances, shares).ravel()
    order = np.argsort(-scores)
    tail = np.cumsum(chances[order])
    return scores, tail[np.searchsorted(-scores[order], -scores + 1e-10, "right") - 1]


@pytest.mark.filterwarnings("ignore:no hit is possible")
@pytest.mark.parametrize("seed", range(10))
def test_the_hits_are_the_strings_that_are_rare_enough(seed):
    rng = random.Random(seed)
    length = rng.randrange(1, 6)
    weights = [[3, *rng.choices([0, 1, 1, 3, 8, 21], k=3)] for _ in range(length)]
    shares = np.array([0.25] * 4 if seed % 2 else [0.4, 0.1, 0.2, 0.3])
    strings = ["".join(each) for each in itertools.product("ACGT", repeat=length)]
    scores, p_values = every_string(np.array(weights), shares)
    options = {"strand": "+", "background": dict(zip("ACGT", shares, strict=True))}
    model = tuned(grammar_of(weights), most_trellis_arcs=0 if seed < 2 else 1000)
    for most in 1, 0.3, 0.02, rng.choice(p_values.clip(0, 1)):
        hits = model.search_many(strings, p_value=most, **options)
        expected = np.flatnonzero((p_values <= most + 1e-12) & (scores > -math.inf))
        assert hits.records.tolist() == expected.tolist()
        assert -hits.costs == pytest.approx(scores[expected], abs=1e-8)
        assert hits.p_values == pytest.approx(p_values[expected])


def test_a_tail_too_long_to_list_is_never_understated():
    rng = np.random.default_rng(0)
    weights = rng.integers(1, 1000, (10, 4))
    scores, p_values = every_string(weights, np.full(4, 0.25))
    chosen = np.append(rng.integers(0, len(scores), 3000), scores.argmax())
    strings = ["".join("ACGT"[n >> shift & 3] for shift in range(18, -2, -2)) for n in chosen]
    hits = structpr.loads(grammar_of(weights)).search_many(strings, p_value=0.2, strand="+")
    exact = p_values[chosen]
    assert {*np.flatnonzero(exact < 0.1995)} <= {*hits.records} <= {*np.flatnonzero(exact <= 0.2)}
    assert (hits.p_values >= exact[hits.records] * (1 - 1e-9)).all()
    assert hits.p_values == pytest.approx(exact[hits.records], rel=0.01, abs=2e-6)


def test_the_figures_of_other_tools():
    """The scores are Biopython's, and the p-values lightmotif's, with pseudocounts of 0.25."""
    genome = "".join((SEQUENCES / "lambda.fa").read_text().splitlines()[1:])
    hits = structpr.load(SEQUENCES / "operator.jaspar").search(genome, p_value=5e-5, strand="+")
    expected = [
        (1783, 11.1595, 4.62e-05),
        (5901, 13.1765, 1.215e-05),
        (18386, 12.365, 2.106e-05),
        (25563, 11.1158, 4.769e-05),
        (35590, 21.3352, 5.821e-09),
        (35614, 18.3473, 1.817e-07),
        (37950, 19.1827, 8.452e-08),
        (37973, 16.1208, 1.375e-06),
        (37997, 19.5697, 6.1e-08),
    ]
    starts, scores, p_values = zip(*expected, strict=True)
    assert hits.starts.tolist() == list(starts)
    assert -hits.costs == pytest.approx(scores, abs=1e-4)
    assert hits.to_pandas()["p_value"].tolist() == pytest.approx(p_values, rel=1e-3)


def test_both_limits_hold_and_other_classes_have_no_p_value():
    model = structpr.loads(grammar_of([[5, 3, 1, 1]]) + "; class t = /T/")
    hits = model.search("ACGT", p_value=0.5, strand="+")
    assert [hit.matched for hit in hits] == ["A", "C", "T"]
    assert hits.p_values == pytest.approx([0.25, 0.5, math.nan], nan_ok=True)
    assert len(model.search("ACGT", p_value=0.5, strand="+", min_score=0.5)) == 2


def test_a_matrix_too_short_for_the_p_value_is_named():
    with pytest.warns(StructprWarning, match='no hit is possible for "main"'):
        assert structpr.loads(grammar_of([[9, 1, 1, 1]] * 6)).search("A" * 9, p_value=1e-4) == []


@pytest.mark.parametrize(
    ("grammar", "p_value", "words"),
    [
        ("class m = /ab/", 0.1, "no class of the search is stochastic"),
        ("class m: stochastic = /ab?/", 0.1, '"m" is no matrix'),
        ("class m: stochastic = /aa|bb/", 0.1, '"m" is no matrix'),
        ("class m: stochastic = /a+/", 0.1, '"m" is no matrix'),
        ("alphabet a b; noise { missing: 0.1 }; class m: stochastic = /ab/", 0.1, "no matrix"),
        *(("class m: stochastic = /ab/", each, "above 0") for each in (0, 1.5, math.nan, "1")),
    ],
)
def test_refusals(grammar, p_value, words):
    with pytest.raises(InputError, match=words):
        structpr.loads(grammar).search("ab", p_value=p_value)
