"""Lists that are looked up, against brute force and against the same lists laid out."""

import math
import random
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from structpr.engines.engine import Task
from tests.engines import fields_reference as reference
from tests.engines.fields_reference import Part
from tests.engines.test_fields import BOUND, occurrences, sets, tables
from tests.engines.tuning import tuned
from tests.reference import Prices, pair_distance

pytestmark = pytest.mark.filterwarnings("ignore::structpr.StructprWarning")

LAID_OUT = {"least_listed": math.inf, "least_alike_classes": math.inf}
LOOKED_UP = {"least_listed": 2, "least_listed_alone": 2, "most_unlisted_symbols": 0}
PATHS = [
    LOOKED_UP | {"list_shape": (3, False)},
    LOOKED_UP | {"list_shape": (2, True), "transducers": False},
    LOOKED_UP | {"most_list_keys": 0},
]


def alternatives(entries):
    return "any", tuple(("row", tuple(("set", x) for x in entry)) for entry in entries)


@st.composite
def classes(draw):
    """Two lists, a part that may hold one, and a class round them."""
    entries = st.lists(st.text("abc", max_size=3), min_size=2, max_size=4)
    limits = st.sampled_from([None, 0, 1, 1, 1.5])
    parts = [
        Part(alternatives(draw(entries)), draw(st.none() | tables), draw(limits)) for _ in "01"
    ]
    parts.append(Part(("row", (draw(sets), ("use", 0))), draw(st.none() | tables), draw(limits)))
    inline = entries.map(lambda each: ("field", "x", alternatives(each)))
    uses = st.sampled_from([("use", 0), ("use", 0), ("use", 1), ("use", 2)])
    others = sets | st.just(("repeat", ("set", "ab"), 0, None, False)) | uses | inline
    row = draw(st.permutations([draw(uses), *draw(st.lists(others, max_size=2))]))
    return [*parts, Part(("row", tuple(row)), draw(st.none() | tables), BOUND)]


def engines(model, task=Task.DISTANCE):
    return {type(group.engine).__name__ for group in model.scorer.groups(task)}


@settings(max_examples=50)
@given(classes(), st.lists(st.text("aabbcx", max_size=5), min_size=6, max_size=6))
def test_lists_in_rules(parts, strings):
    expected = [reference.fields(parts, string, BOUND) for string in strings]
    text = reference.grammar_text(parts)
    distances = tuned(text, **LAID_OUT).distances(strings).tolist()
    for path in PATHS:
        model = tuned(text, **path)
        assert engines(model) == {"ListEngine"}
        assert model.distances(strings).tolist() == distances
        assert model.accepts(strings).tolist() == tuned(text, **LAID_OUT).accepts(strings).tolist()
        fields = model.extract(strings)
        for row, (each, (distance, found, cheapest)) in enumerate(
            zip(model.explain_all(strings), expected, strict=True)
        ):
            assert occurrences(fields, row) == found
            if cheapest:
                assert fields["score"][row] == sum(x.cost for x in each.edits) == distance
                assert each.corrected in cheapest
                assert "".join(x.observed or "" for x in each.alignment) == each.string
                assert each.ambiguous == (len(cheapest) > 1)


@pytest.mark.parametrize(("entries", "value"), [('"a" ""', "a"), ('"" "a"', "")])
def test_an_empty_entry_keeps_its_place_in_the_order(entries, value):
    model = tuned(f"part p = etalons {entries}; S -> p [ab]*", **LOOKED_UP)
    assert list(model.extract(["a"])["p"]) == [value]


@pytest.mark.parametrize(("entries", "end"), [('"b" "aa"', 0), ('"aa" "b"', 1)])
def test_so_does_an_entry_that_is_missing_as_a_whole(entries, end):
    text = f"costs {{ substitute: 2 }}; part p = etalons {entries}; S -> p [ab]*"
    assert list(tuned(text, **LOOKED_UP).extract(["a"])["p_end"]) == [end]


@pytest.mark.parametrize("path", [LAID_OUT, LOOKED_UP])
def test_a_doubtful_entry_bears_on_the_other_occurrences_of_its_field(path):
    model = tuned('decide nearest; S -> x:("caa" | "bbc") x:("bb" | "ac")', **path)
    assert list(model.extract(["cacbc"])["x"]) == [[None, None]]


def test_a_symbol_of_no_list_may_stand_for_one_that_the_index_drops():
    text = 'costs { missing: inf; extra: 2 }; part p = etalons "a" "aa" { max-distance 1 }; S -> p'
    assert tuned(text, **PATHS[1]).distances(["c", "ca"]).tolist() == [[1], [1]]


def damaged(rng, entry, symbols):
    made = list(entry)
    for _ in range(rng.choice([0, 1, 1, 2, 2, 3, 6])):
        at = rng.randrange(len(made) + 1)
        made[at : at + rng.randrange(2)] = rng.choices(symbols, k=rng.randrange(2))
    return "".join(made)


COSTS = [
    Prices(),
    Prices((math.inf, math.inf, 1)),
    Prices((2, Fraction(3, 2), 1)),
    Prices(named={("substitute", "a", "e"): Fraction(1, 4), ("substitute", "o", "0"): 0}),
    Prices(named={("missing", "h"): Fraction(1, 10), ("extra", "-"): Fraction(1, 5)}),
    Prices((1 / 3, 0.7071067811865476, 0.5772156649015329)),
]


@pytest.mark.parametrize("shape", [None, (5, False), (4, True)])
@pytest.mark.parametrize("prices", COSTS)
def test_the_index_loses_no_entry(prices, shape):
    rng = random.Random(0)
    entries = ["".join(rng.choices("aehoxyzw", k=rng.randrange(1, 12))) for _ in range(150)]
    strings = [damaged(rng, rng.choice(entries), "aehoxy0-") for _ in range(60)]
    listed = " ".join(f'"{each}"' for each in entries)
    table = [[float(pair_distance(x, y, prices)) for x in entries] for y in strings]
    for text in f"class c = etalons {listed}", f"part p = etalons {listed}; S -> p":
        model = tuned(f"costs {prices}; {text}", list_shape=shape, **LOOKED_UP)
        assert model.distances(strings)[:, 0].tolist() == pytest.approx(list(map(min, table)))
    alone = tuned(f"costs {prices}; class c = etalons {listed}", list_shape=shape, **LOOKED_UP)
    for each, row in zip(alone.explain_all(strings), table, strict=True):
        first = next(x for x, y in zip(entries, row, strict=True) if y <= min(row) * (1 + 1e-9))
        assert each.corrected == (first if min(row) < math.inf else None)


@pytest.mark.parametrize("way", [{"list_shape": (3, False)}, {"most_list_keys": 0}])
def test_more_candidates_than_are_fetched_at_a_time(way):
    rng = random.Random(3)
    entries = list({"ab" + "".join(rng.choices("abcd", k=8)): 0 for _ in range(1500)})
    strings = [damaged(rng, each, "abcd") for each in entries[::5]]
    listed = " ".join(f'"{each}"' for each in entries)
    model = tuned(f"max-distance 2; part p = etalons {listed}; S -> p", **LOOKED_UP, **way)
    table = structpr.cdist(entries, strings).T.tolist()
    for value, row in zip(model.extract(strings)["p"], table, strict=True):
        is_clear = min(row) <= 2 and row.count(min(row)) == 1
        assert value in [x for x, cost in zip(entries, row, strict=True) if cost == min(row)] or (
            value is None and not is_clear
        )


@pytest.mark.parametrize("match_n", [False, True])
@pytest.mark.parametrize("costs", ["", 'costs { substitute [ACGT] -> "N": 0.25 }'])
def test_uncertain_symbols_and_letter_case(costs, match_n):
    rng = random.Random(1)
    codes = ["".join(rng.choices("ACGT", k=10)) for _ in range(80)]
    listed = " ".join(f'"{each}"' for each in codes)
    text = f"alphabet dna; {costs}\npart p = etalons {listed} {{ max-distance 1 }}; S -> p u:.{{2}}"
    strings = [damaged(rng, rng.choice(codes), "ACGTNNRa") + "GT" for _ in range(200)]
    strings += [each.lower() for each in strings[:20]]
    looked_up = tuned(text, list_shape=(5, True))
    laid_out = tuned(text, **LAID_OUT)
    assert engines(looked_up) == {"ListEngine"} != engines(laid_out)
    found, expected = (x.extract(strings, match_n=match_n) for x in (looked_up, laid_out))
    assert found["score"].tolist() == pytest.approx(expected["score"].tolist(), nan_ok=True)
    assert set(found["p"]) <= {None, *codes}
    if not match_n:
        assert found.to_pandas(details=True).equals(expected.to_pandas(details=True))


@pytest.mark.parametrize(
    "form", ["/{}.*/", "/.{{1,3}}{}[AC]{{2}}TT.*/", 'etalons "{}"', "/{}/ {{ max-distance 2 }}"]
)
def test_classes_that_differ_in_a_literal(form):
    rng = random.Random(2)
    codes = list({"".join(rng.choices("ACGT", k=rng.choice([5, 6, 6]))): 0 for _ in range(90)})
    lines = [f"class c{n} = {form.format(code)}" for n, code in enumerate(codes)]
    lines.insert(40, "class other = /A+C+G*/")
    text = "\n".join(["alphabet dna; max-distance 1", *lines])
    edges = ("G", "ACTTG") if "TT" in form else ("", "T" if ".*" in form else "")
    strings = [damaged(rng, rng.choice(codes).join(edges), "ACGTN") for _ in range(500)]
    model = tuned(text)
    assert sum(each.offers(Task.CLOSEST) for each in model.scorer.classes) == len(codes)
    for limit in None, 0, math.inf:
        found = model.classify(strings, max_distance=limit)
        expected = tuned(text, **LAID_OUT).classify(strings, max_distance=limit)
        assert found.to_pandas().equals(expected.to_pandas())
    assert {"ok", "tie"} <= set(found.statuses)
