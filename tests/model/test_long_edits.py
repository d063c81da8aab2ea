"""What users see of swaps, substitutions of several symbols and `gap`."""

import json
import math
import pickle
import random
from pathlib import Path

import networkx as nx
import pytest

import structpr
from structpr import Costs
from structpr.draw.charts import edit_lattice
from structpr.learn import EditCosts, NearestEtalons
from structpr.primitives import cyclic_distance
from structpr.relational import graph_distance, tree_distance
from tests.automata.test_finite import least_derivation
from tests.engines.long_edits_reference import LongPrices, pair_distance
from tests.engines.test_lists import LAID_OUT, LOOKED_UP
from tests.engines.tuning import tuned
from tests.reference import strings

ALL = 'costs { swap: 0.5; gap: 0.25; substitute "m" <-> "rn": 0.3 }\n'
GRAMMARS = Path(__file__).parents[2] / "grammars"


def test_each_long_edit_is_one_edit_of_an_explanation():
    explanation = structpr.loads(ALL + 'S -> "the modern mail"').explain("teh modem rnl")
    assert list(map(str, explanation.edits)) == [
        'swap "he" -> "eh" at 1',
        'substitute "rn" -> "m" at 8',
        'substitute "m" -> "rn" at 10',
        'missing "a" at 12',
        'missing "i" at 12',
    ]
    assert [edit.cost for edit in explanation.edits] == [0.5, 0.3, 0.3, 1.25, 1]
    assert pickle.loads(pickle.dumps(explanation.edits))[0].ideal_symbols == ("h", "e")


@pytest.mark.parametrize("path", [{}, {"automata": False}, LOOKED_UP])
def test_rows_of_words(path):
    text = """symbols words
    costs { substitute "new" "york" -> "nyc": 0.25; swap "pay" "ship": 0.5 }
    S -> ("new" "york" | "rome") "pay" "ship" """
    model = tuned(text, **path)
    explanation = model.explain(["nyc", "ship", "pay"])
    assert explanation.corrected == ["new", "york", "pay", "ship"]
    assert str(explanation.edits[0]) == 'substitute "new" "york" -> "nyc" at 0'
    assert model.distances(["pay rome ship"]).tolist() == [[2]]
    assert structpr.loads(model.dumps()).specification == model.specification


def test_a_key_is_a_word_among_words_and_a_row_in_text():
    costs = Costs(substitute={("m", "rn"): 0.25, (("a", "b"), "c"): 0.5})
    assert structpr.distance("mab", "rnc", costs) == 0.75
    assert structpr.distance(["m"], ["rn"], costs) == 0.25
    assert structpr.distance(["m"], ["r", "n"], costs) == 2
    with pytest.raises(structpr.InputError, match="give each string as a list"):
        structpr.distance("ab", "b", Costs(missing={"ab": 1}))
    with pytest.raises(TypeError, match="two symbols"):
        Costs(swap={"abc": 1})


@pytest.mark.parametrize("path", [{}, {"transducers": False}])
def test_a_swap_across_the_edge_of_a_field_counts_for_both(path):
    model = tuned('costs { swap: 0.5 }; S -> a:[0-9]{2} b:[a-z]{2} "-"', **path)
    (row,) = model.extract(["1q2x-"]).to_dicts(details=True)
    assert (row["a"], row["a_observed"], row["a_cost"]) == ("12", "1q", 0.5)
    assert (row["b"], row["b_start"], row["b_cost"]) == ("qx", 2, 0.5)


def test_a_swap_may_bring_a_wide_character_into_a_field():
    model = structpr.loads('costs { swap: 0.5 }; S -> a:[😀é] "x"')
    assert list(model.extract(["x😀", "xé"])["a"]) == ["😀", "é"]


def test_no_edit_crosses_the_edge_of_a_part_with_a_limit():
    for limit, distances in ("", [0.5, 2.25]), ("{ max-distance 9 }", [2, 2.5]):
        model = structpr.loads(f'{ALL}part p = /ab/ {limit}; S -> p "cd"')
        assert model.distances(["acbd", "ad"])[:, 0].tolist() == distances


@pytest.mark.parametrize("match_n", [False, True])
def test_uncertain_symbols_and_letter_case(match_n):
    rng = random.Random(0)
    codes = ["".join(rng.choices("ACGT", k=6)) for _ in range(40)]
    listed = " ".join(f'"{each}"' for each in codes)
    text = f"""alphabet dna; costs {{ swap: 0.5; swap "AC": 0.25; substitute "CG" -> "N": 0.3 }}
    part p = etalons {listed}; S -> [AG] p [ACGT]"""
    reads = []
    for code in codes * 3:
        read = [rng.choice("ARn"), *code.replace("CG", "N"), "N"]
        at = rng.randrange(len(read) - 1)
        read[at : at + 2] = read[at + 1].lower(), rng.choice([read[at], "N"])
        reads.append("".join(read))
    paths = LOOKED_UP, LAID_OUT, LAID_OUT | {"automata": False}
    first, *others = (tuned(text, **x).classify(reads, match_n=match_n).scores for x in paths)
    assert all(first.tolist() == each.tolist() for each in others)
    pair = structpr.loads("alphabet dna; costs { swap: 0.5 }; S -> [AG] [ACGT]")
    assert pair.distances(["nR"]).tolist() == [[0.5]]


def test_hits_on_both_strands_of_a_long_text():
    text = "A" * 3000 + "GATTCAAGGC" + "A" * 3000 + "GCCTAAAATC" + "A" * 9 + "GATTAGC"
    costs = 'costs { swap: 0.5; gap: 1; missing: 0.25; substitute "AC" -> "TTT": 0.75 }'
    model = structpr.loads(f"alphabet dna; {costs}; class c = /GATTACAGGC/")
    hits = model.search(text.replace("GCCTAAAATC", "GCCTAAAAATC"), 1.75)
    assert [(hit.start, hit.strand, hit.cost, hit.cigar) for hit in hits] == [
        (3000, "+", 0.5, "4=2X4="),
        (6010, "-", 0.75, "4=2X1I4="),
        (6030, "+", 1.75, "5=3D2="),
    ]


def test_a_lazy_repeat_and_an_anchor():
    lazy = structpr.loads("costs { swap: 0.5 }; class c = /<a.*?b>/")
    assert [(x.start, x.end, x.cost) for x in lazy.search("<a-->b-->b", 0.5)] == [(0, 6, 0.5)]
    anchored = structpr.loads("costs { swap: 0.5 }; class c = /^abc|xyz/")
    assert [x.start for x in anchored.search("bac-bac-xzy", 0.5)] == [0, 8]


def test_the_pictures_and_the_correcting_forms_agree_with_the_distance(tmp_path):
    table = LongPrices(swap=0.5, gap=0.25, rewrites={("ab", "c"): 0.5, ("b", "cc"): 0.75})
    model = structpr.loads(f'alphabet a b c; costs {table}; S -> "ab"+')
    language = model["main"]
    assert edit_lattice([*"abab"], [*"cba"], language.costs)[4, 3] == 1
    samples = strings("abc", 3)
    grammars = language.correcting_grammar(), language.correcting_automaton().to_grammar()
    for string, (distance,) in zip(samples, model.distances(samples), strict=True):
        assert distance == min(pair_distance("ab" * n, string, table) for n in (1, 2, 3))
        assert [least_derivation(each, string) for each in grammars] == [distance] * 2
    for picture in "lattice", "tree":
        model.explain("cbaacc").draw(tmp_path / "p.svg", picture)
        assert "cost 0.75" in (tmp_path / "p.svg").read_text()


def test_activities_in_the_wrong_order():
    model = structpr.loads('symbols words; costs { swap: 1; gap: 1 }; S -> "a" "b" ("c" || "d")')
    cases = model.conformance([["b", "a", "d", "c"], ["a", "b"]])
    assert [(case.cost, case.fitness) for case in cases] == [(1, 0.9), (3, 1 - 3 / 8)]
    assert (cases.summary().missing, cases.summary().extra) == ({"c": 1, "d": 1}, {})


def test_a_contour_may_be_cut_within_a_swap():
    assert cyclic_distance("0246", "6240", Costs(swap=0.5)) == 0.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("alphabet a; noise { swap: 0.1 }; S -> a", "`swap` has no meaning for `noise`"),
        ('objects trees; costs { gap: 1 }; class t = etalons "{a}"', "`gap` has no .* trees"),
        ("objects graphs; edge-costs { swap: 1 }", "`swap` has no meaning for graphs"),
        ('attributes h; costs { substitute "a" -> "bc": 1 }; S -> "a"', "several symbols has no"),
        ('costs { gap "a": 1 }; S -> "a"', "`gap` names no symbols"),
        ('costs { swap "abc": 1 }; S -> "a"', "`swap` names the two ideal symbols"),
        ('costs { swap "ab" -> "ba": 1 }; S -> "a"', 'write `swap "ab": 1`'),
        ('costs { substitute "" -> "ab": 1 }; S -> "a"', "symbols on both sides"),
        ('costs { substitute . -> "ab": 1 }; S -> "a"', "more than 1,000"),
        ('costs { missing "a" "b": 1 }; S -> "a"', "`missing` names one symbol"),
        ('costs { swap: 1 }; S -> "a" B; "a" B -> "ab"', "`swap` has no meaning for such a class"),
    ],
)
def test_refusals_name_the_edit(text, message):
    with pytest.raises(structpr.GrammarError, match=message):
        structpr.loads(text).classify(["ba"])


def test_so_do_those_of_the_distances_of_structures():
    with pytest.raises(structpr.InputError, match="`swap` has no meaning for trees"):
        tree_distance("{a}", "{b}", Costs(swap=1))
    with pytest.raises(structpr.InputError, match="`gap` has no meaning for graphs"):
        graph_distance(nx.path_graph(2), nx.path_graph(3), Costs(gap=1))


def misread(rng, word, long):
    if long and rng.random() < 0.5:
        word = word.replace("m", "rn", 1)
    at = rng.randrange(len(word))
    options = [word[:at] + rng.choice("abcdemnr") + word[at + 1 :], word[:at] + word[at + 1 :]]
    if long:
        options += word[:at] + word[at : at + 2][::-1] + word[at + 2 :], word[:at] + word[at + 4 :]
    return rng.choice([*options, word, word, word, word])


@pytest.mark.parametrize("long", [False, True])
def test_long_edits_are_learnt_only_where_they_happen(long):
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdemnrstuv", k=14)) for _ in range(1500)]
    costs = (
        EditCosts(long_edits=True).fit_pairs(words, [misread(rng, x, long) for x in words]).costs_
    )
    assert list(costs.rewrites) == ([(("m",), ("r", "n"))] if long else [])
    assert (costs.cost("swap", "ab") < math.inf, costs.gap > 0) == (long, long)


def test_a_learner_writes_them():
    rng = random.Random(1)
    words = ["".join(rng.choices("abcdemnrstuv", k=14)) for _ in range(30)]
    labels = [number for number in range(30) for _ in range(8)]
    sample = [misread(rng, words[label], True) for label in labels]
    learner = NearestEtalons(costs="learn-long").fit(sample, labels)
    assert 'substitute "m" -> "rn"' in learner.model_.dumps()
    assert structpr.loads(learner.model_.dumps()).specification == learner.model_.specification


@pytest.mark.parametrize(
    ("damaged", "meant"),
    [
        ('{name: "Ann", age: 3}', {"name": "Ann", "age": 3}),
        ("{'a': 'b, c', 'd': ['it\\'s', 'say \"x\"']}", {"a": "b, c", "d": ["it's", 'say "x"']}),
        ('{"a": [1, 2,], "b": 3,}', {"a": [1, 2], "b": 3}),
        ('[None, True, False, "None"]', [None, True, False, "None"]),
        ('{"a": [1, {"b": "tex', {"a": [1, {"b": "tex"}]}),
        ('{"a": tr', {"a": True}),
        ("{a: None, b: 'x', c: [True, 2,],", {"a": None, "b": "x", "c": [True, 2]}),
    ],
)
def test_damaged_json_gets_the_repair_that_was_meant(damaged, meant):
    model = structpr.load(GRAMMARS / "damaged_json.spr")
    assert json.loads(model.explain(damaged).corrected) == meant
