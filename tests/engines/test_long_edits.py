"""Swaps, substitutions of several symbols and `gap` on every engine, against brute force."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest
import rapidfuzz
from Bio.Align import PairwiseAligner
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import structpr
from structpr import Costs
from tests.engines import hits_reference as rule
from tests.engines import long_edits_reference as reference
from tests.engines.fields_reference import Part, grammar_text
from tests.engines.long_edits_reference import LongPrices, pair_distance
from tests.engines.test_fields import classes as plain_classes
from tests.engines.test_fields import occurrences, sets
from tests.engines.test_lists import LAID_OUT, LOOKED_UP, alternatives, engines
from tests.engines.test_lists import PATHS as LIST_PATHS
from tests.engines.test_search import search, spans
from tests.engines.tuning import tuned
from tests.reference import spr
from tests.strategies import grammars, inputs, prices

pytestmark = pytest.mark.filterwarnings("ignore::structpr.StructprWarning")

BOUND = 2
HALF = Fraction(1, 2)
SIDES = [("a", "bb"), ("ab", "c"), ("ab", "xa"), ("aab", "bx"), ("ba", "aab"), ("b", "ba")]
PAIRS = st.sampled_from(["ab", "ba", "bc"])
DEAR = st.sampled_from([1, 1, 1, 2, math.inf])
CHEAP = st.sampled_from([HALF, HALF, 1, 1, math.inf])
# No edit makes a string shorter by more than two symbols for each 1 that it costs.
tables = st.builds(
    LongPrices,
    st.tuples(st.sampled_from([1, 1, HALF]), st.sampled_from([1, HALF, math.inf]), DEAR),
    st.dictionaries(st.just(("substitute", "a", "c")), st.sampled_from([0, HALF, 2])),
    CHEAP,
    st.sampled_from([0, 0, HALF, 1]),
    st.dictionaries(PAIRS, CHEAP | st.just(0), max_size=1),
    st.dictionaries(st.sampled_from(SIDES), CHEAP, max_size=3),
)
PATHS = [
    {},
    {"most_layered_growth": 0, "transducers": False},
    {"automata": False, "least_dense_steps": 0},
    {"automata": False, "sparse_steps": 0, "most_late_steps": 0},
]


@st.composite
def any_tables(draw):
    """With free and forbidden edits, and for every dtype."""
    short = draw(prices())
    values = st.sampled_from([*short.defaults.values(), *short.named.values()])
    swaps = draw(st.dictionaries(PAIRS, values, max_size=2))
    rewrites = draw(st.dictionaries(st.sampled_from([*SIDES, ("abc", "x")]), values, max_size=3))
    long = draw(values | st.just(math.inf)), draw(values | st.just(0)), swaps, rewrites
    return LongPrices(short.defaults.values(), short.named, *long)


@st.composite
def classes(draw):
    """Those of the tests of fields, under other costs."""
    parts = draw(plain_classes())
    priced = [each._replace(costs=each.costs and draw(tables)) for each in parts[:-1]]
    return [*priced, Part(parts[-1].item, draw(tables), BOUND)]


@st.composite
def classes_with_lists(draw):
    entries = st.lists(st.text("aabbc", max_size=3), min_size=2, max_size=4)
    limits = st.sampled_from([None, None, None, 1, 1.5])
    own = st.none() | st.none() | tables
    parts = [Part(alternatives(draw(entries)), draw(own), draw(limits)) for _ in "01"]
    uses = st.sampled_from([("use", 0), ("use", 1)])
    others = sets | uses | st.just(("repeat", ("use", 1), 0, 2, False))
    row = draw(st.permutations([draw(uses), *draw(st.lists(others, max_size=2))]))
    return [*parts, Part(("row", tuple(row)), draw(tables), BOUND)]


def damaged(rng, text, symbols="abcx"):
    for _ in range(rng.choice([0, 1, 1, 1, 2, 2])):
        at = rng.randrange(len(text) + 1)
        fitting = [each for each in SIDES if each[0] in text]
        text = rng.choice(
            [
                text[:at] + text[at : at + 2][::-1] + text[at + 2 :],
                text[:at] + text[at + rng.randrange(3) :],
                text[:at] + "".join(rng.choices(symbols, k=2)) + text[at + rng.randrange(2) :],
                text.replace(*rng.choice(fitting or SIDES), 1),
            ]
        )
    return text


def near_members(parts, seed, longest=4):
    """The members that may matter, and some strings that lie near them."""
    members = reference.members(parts, longest + 2 * BOUND)
    assume(0 < len(members) < 200)
    rng = random.Random(seed)
    texts = sorted(set(map(reference.letters, members)), key=lambda each: (len(each), each))[:20]
    return members, [damaged(rng, rng.choice(texts))[:longest] for _ in range(4)]


def check_alignment(explanation, distance):
    alignment = explanation.alignment
    assert sum(edit.cost for edit in explanation.edits) == pytest.approx(distance)
    assert "".join(edit.observed or "" for edit in alignment) == explanation.string
    assert "".join(edit.ideal or "" for edit in alignment) == explanation.corrected
    for edit in alignment:
        assert explanation.string.startswith(edit.observed or "", edit.position)
        assert edit.kind != "swap" or edit.ideal == edit.observed[::-1]


def check_classes(parts, seed, paths):
    members, strings = near_members(parts, seed)
    expected = [reference.best(parts, members, string, BOUND) for string in strings]
    text = grammar_text(parts)
    assert structpr.loads(tuned(text).dumps()).specification == tuned(text).specification
    for path in paths:
        model = tuned(text, **path, most_uncompiled_steps=0 if path else 20_000)
        scores = np.nan_to_num(model.classify(strings).scores, nan=np.inf, posinf=np.inf)
        assert scores.tolist() == [best.cost for best in expected]
        fields = model.extract(strings)
        for row, (each, best) in enumerate(zip(model.explain_all(strings), expected, strict=True)):
            if best.cost == math.inf:
                continue
            check_alignment(each, best.cost)
            assert each.corrected in best.texts
            assert each.ambiguous == (len(best.texts) > 1)
            for name, found in occurrences(fields, row).items():
                possible = {reference.values(member, name) for member in best.members}
                own = tuple(value for value, *_ in found)
                assert own in possible or None in own
                is_repaired = all(cost for *_, cost in found)
                assert None in own or len(possible) == 1 or not is_repaired
                if None in own and len(best.texts) == 1 and len(possible) == 1:
                    pytest.fail(f"{name} is not ambiguous")
    nearest = tuned(text)[f"p{len(parts) - 1}"].nearest(strings[0], 3)
    if expected[0].cost < math.inf:
        assert {x for x, cost in nearest if cost == expected[0].cost} <= expected[0].texts
        assert sum(cost == expected[0].cost for _, cost in nearest) == min(
            3, len(expected[0].texts)
        )


@settings(max_examples=40)
@given(classes(), st.integers(0, 999))
def test_classes_with_parts_and_fields(parts, seed):
    check_classes(parts, seed, PATHS)


@settings(max_examples=40)
@given(classes_with_lists(), st.integers(0, 999))
def test_edits_across_the_edges_of_lists(parts, seed):
    assume(engines(tuned(grammar_text(parts), **LOOKED_UP)) == {"ListEngine"})
    check_classes(parts, seed, LIST_PATHS)


@given(any_tables(), inputs(6, 5), inputs(6, 5))
def test_etalons(table, ideals, strings):
    expected = [[float(pair_distance(x, y, table)) for x in ideals] for y in strings]
    listed = " ".join(f'"{each}"' for each in ideals)
    text = f"costs {table}; class c = etalons {listed}"
    costs = structpr.loads(text)["c"].costs
    assert pytest.approx(np.array(expected)) == structpr.cdist(ideals, strings, costs).T
    assert structpr.cdist(ideals * 20, strings[:1], costs)[0] == pytest.approx(expected[0][0])
    for path in {}, {"most_unbanded": 0}, *LIST_PATHS:
        model = tuned(text, **path)
        assert model.distances(strings)[:, 0] == pytest.approx(list(map(min, expected)))
        for each, row in zip(model.explain_all(strings), expected, strict=True):
            if min(row) < math.inf:
                check_alignment(each, min(row))
                assert row[ideals.index(each.corrected)] == pytest.approx(min(row))


@settings(max_examples=40)
@given(grammars("right") | grammars(), any_tables(), inputs(5, 4))
def test_engines_agree_under_any_costs(grammar, table, strings):
    text = f"costs {table}\n{spr(grammar)}"
    expected = tuned(text).distances(strings)[:, 0]
    for path in PATHS:
        model = tuned(text, **path)
        assert model.distances(strings)[:, 0] == pytest.approx(expected)
        for each, distance in zip(model.explain_all(strings), expected, strict=True):
            if distance < math.inf:
                check_alignment(each, distance)
                assert each.corrected in each.language
                assert pair_distance(each.corrected, each.string, table) == pytest.approx(distance)


@settings(max_examples=40)
@given(classes(), st.integers(0, 999), st.sampled_from(["scan", "bits", "sweep"]), st.booleans())
def test_search(parts, seed, path, circular):
    source = grammar_text(parts).replace("}?", "}")
    members, strings = near_members(parts, seed)
    text = strings[0]
    stretches = rule.stretches(text, circular)
    found = {(a, b): reference.best(parts, members, part, BOUND)[:2] for a, b, part in stretches}
    matches = {span: each for span, each in found.items() if each[0] <= BOUND}
    for every, choose in (True, rule.first_for_each_end), (False, rule.hits):
        hits = search(source, path, 3, ["ba", text, "a"], BOUND, all=every, circular=circular)
        assert spans(hits, 1) == [(*span, matches[span][0]) for span in choose(matches, len(text))]
        for hit in (hit for hit in hits if hit.record == 1):
            gaps = sum(edit.kind in ("missing", "extra") for edit in hit.edits)
            assert (sum(edit.cost for edit in hit.edits), gaps) == matches[hit.start, hit.end]


INDEXED = [
    LongPrices(swap=1),
    LongPrices((math.inf, math.inf, 1), swap=1),
    LongPrices(swap=HALF, gap=1),
    LongPrices(swap=2, swaps={"ab": Fraction(1, 4)}, rewrites=dict.fromkeys(SIDES, HALF)),
    LongPrices(named={("missing", "c"): Fraction(1, 10)}, swap=1, rewrites={("abc", "x"): 0}),
    LongPrices(swap=0),
]


@pytest.mark.parametrize("shape", [None, (5, False), (4, True)])
@pytest.mark.parametrize("table", INDEXED)
def test_the_index_loses_no_entry(table, shape):
    rng = random.Random(0)
    entries = ["".join(rng.choices("aabbcdef", k=rng.randrange(1, 12))) for _ in range(300)]
    strings = [damaged(rng, rng.choice(entries)) for _ in range(300)] + ["abcdef" * 4]
    listed = " ".join(f'"{each}"' for each in entries)
    for rules in f"class c = etalons {listed}", f'part p = etalons {listed}; S -> p "a"?':
        text = f"costs {table}; max-distance 3; {rules}"
        found = tuned(text, list_shape=shape, **LOOKED_UP).classify(strings).scores
        assert np.array_equal(found, tuned(text, **LAID_OUT).classify(strings).scores, True)


@pytest.mark.parametrize("length", [5, 64, 150])
def test_bit_vectors_count_swaps(length):
    rng = random.Random(length)
    ideals = ["".join(rng.choices("abc", k=rng.randrange(length + 1))) for _ in range(6)]
    ideals.append("ab" * 31 + "cab" + "c" * 70)
    strings = [*(damaged(rng, each) for each in ideals), "ab" * 31 + "cba" + "c" * 70]
    expected = [[pair_distance(x, y, LongPrices(swap=1)) for y in strings] for x in ideals]
    assert structpr.cdist(ideals, strings, Costs(swap=1)).tolist() == expected


@given(inputs(70), inputs(70))
def test_swaps_as_rapidfuzz_counts_them(ideals, strings):
    expected = rapidfuzz.process.cdist(ideals, strings, scorer=rapidfuzz.distance.OSA.distance)
    assert (structpr.cdist(ideals, strings, Costs(swap=1)) == expected).all()
    # With one dear swap that never occurs, the sweep does the work of the bit vectors.
    assert (structpr.cdist(ideals, strings, Costs(swap={...: 1, "yz": 2})) == expected).all()


@given(*[st.text("abc", min_size=1, max_size=40)] * 2, *[st.sampled_from([0.5, 1, 4, 300])] * 4)
def test_gaps_as_biopython_scores_them(ideal, observed, missing, extra, substitute, gap):
    aligner = PairwiseAligner(
        match_score=0,
        mismatch_score=-substitute,
        open_deletion_score=-gap - missing,
        extend_deletion_score=-missing,
        open_insertion_score=-gap - extra,
        extend_insertion_score=-extra,
    )
    costs = Costs(missing, extra, substitute, gap=gap)
    assert structpr.distance(ideal, observed, costs) == -aligner.score(ideal, observed)
