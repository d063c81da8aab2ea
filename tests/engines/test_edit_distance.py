import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import structpr
from structpr import Costs, cdist, distance
from tests.engines.tuning import tuned
from tests.reference import Prices, pair_distance
from tests.strategies import inputs, prices


def as_costs(table):
    tables = {kind: {...: value} for kind, value in table.defaults.items()}
    for (kind, *letters), value in table.named.items():
        tables[kind][tuple(letters) if letters[1:] else letters[0]] = value
    return Costs(**tables)


def one_class_each(etalons):
    return "\n".join(f'class c{n} = etalons "{each}"' for n, each in enumerate(etalons))


def expected(ideals, observed, table):
    return [[float(pair_distance(a, b, table)) for b in observed] for a in ideals]


@given(inputs(8), inputs(8), prices(), st.booleans())
def test_any_costs(ideals, observed, table, many):
    ideals = ideals * 60 if many else ideals  # which swaps the sides
    found = cdist(ideals, observed, as_costs(table))
    np.testing.assert_allclose(found[:6], expected(ideals[:6], observed, table), rtol=1e-12)


@pytest.mark.parametrize("most_vectors", [400_000, 100], ids=["lanes", "one lane"])
def test_unit_costs_across_word_boundaries(most_vectors):
    rng = random.Random(0)
    strings = ["".join(rng.choices("abé", k=k)) for k in (0, 1, 63, 64, 65, 127, 128, 129, 200)]
    others = [s[::-1] + "x" for s in strings] + strings
    model = tuned(one_class_each(strings), most_bit_vectors=most_vectors)
    assert model.distances(others * 3)[:18].T.tolist() == expected(strings, others, Prices())


def test_narrow_lanes_widen():
    assert cdist(["a" * 100, "b"], ["b" * 100, "a" * 100], Costs(3, 4, 7)).tolist() == [
        [700, 0],
        [396, 403],
    ]


def test_very_long_strings_alike_or_not():
    model = tuned(one_class_each(["ab" * 700]), most_unbanded_pair=100)
    assert model.distances(["ab" * 300 + "c" + "ab" * 400]).item() == 1
    assert model.distances(["c" * 1300]).item() == 1400


def test_decimal_sums_are_exact():
    assert (
        distance("abc", "", Costs(missing=0.1)) == distance("abc", "", Costs(0.1, 0.1, 0.1)) == 0.3
    )


def test_many_distinct_symbols():
    words = [f"w{i}" for i in range(400)]
    assert distance(words, [*words[1:], "new"]) == 2
    assert distance(words, [*words[1:], "new"], Costs(extra={"new": 0.25})) == 1.25


def test_empty_sides():
    assert cdist([], ["a"]).shape == (0, 1)
    assert cdist(["a"], []).shape == (1, 0)
    assert distance("", "") == 0
    assert distance("a", "ab", Costs(extra=math.inf)) == math.inf


@pytest.mark.parametrize("value", [-1, math.nan, {"a": -0.5}])
def test_bad_costs(value):
    with pytest.raises(structpr.InputError, match="must be 0 or more"):
        Costs(missing=value)


def test_bad_arguments():
    with pytest.raises(TypeError, match="one bare str"):
        cdist("abc", ["a"])
    with pytest.raises(TypeError, match="must be a pair"):
        Costs(substitute={"ab": 1})


@pytest.mark.parametrize(
    "costs",
    [Costs(missing={"ie": 1}), Costs(extra={"ie": 1}), Costs(swap={("ie", "v"): 1})],
)
def test_costs_of_words_are_refused_for_characters(costs):
    with pytest.raises(structpr.InputError, match=r'name "ie".*single characters'):
        distance("receive", "recieve", costs)
    with pytest.raises(structpr.InputError, match='name "ie"'):
        cdist(["receive", ""], np.array(["recieve"]), costs)


def test_costs_of_words_hold_for_the_side_that_has_words():
    costs = Costs(missing={"ie": 0.25}, substitute={("ie", "x"): 0.5})
    assert cdist([["ie"]], ["x", ""], costs).tolist() == [[0.5, 0.25]]
    assert distance(["a"], ["b"], costs) == 1
    assert distance("é", "", Costs(missing={"e\u0301": 0.5})) == 0.5


def test_chromosomes(shared):
    def half(name):
        lines = (shared / "data" / "chromosomes" / name).read_text().splitlines()[1:]
        return [line.split("\t") for line in lines]

    train, test = half("a.tsv"), half("b.tsv")
    names = dict.fromkeys(label for label, _ in train)
    quoted = {name: " ".join(f'"{s}"' for label, s in train if label == name) for name in names}
    model = structpr.loads("\n".join(f"class {n} = etalons {q}" for n, q in quoted.items()))
    assert (model.predict([s for _, s in test]) != [label for label, _ in test]).sum() == 255
