"""Uncertain symbols in DNA and proteins, against the certain strings that they stand for."""

import itertools
import math
import operator
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from structpr.core.alphabet import BUILT_IN
from structpr.core.batch import Batch
from structpr.engines.uncertain import holding_codes, holding_outsiders
from tests import reference
from tests.strategies import grammars, noises, regular_grammars

# The strategies' letters a, b and c stand for the bases A, G and C.
MEANINGS = {"a": "a", "g": "g", "c": "c", "r": "ag", "s": "cg", "v": "acg", "n": "acgt"}
READS = st.lists(st.text("aagcrsvn", max_size=4), min_size=1, max_size=4)
ANY_GRAMMAR = regular_grammars | grammars()
quiet = pytest.mark.filterwarnings("ignore::structpr.StructprWarning")


def in_dna(grammar):
    return {
        name: [(tuple(s if s.isupper() else s.replace("b", "g") for s in row), w) for row, w in own]
        for name, own in grammar.items()
    }


def slow_distance(grammar, read, fits):
    def leaf(terminal, text):
        """The terminal is missing, or it is read once among extra symbols."""
        once = (len(text) - fits(base in terminal for base in MEANINGS[x]) for x in text)
        return min([len(text) + 1, *once])

    table = reference.inside(
        reference.reweigh(grammar, 0), read, leaf, min, operator.add, math.inf, 0
    )
    return min(table["S", 0, k] + len(read) - k for k in range(len(read) + 1))


@quiet
@pytest.mark.parametrize("match_n", [False, True])
@given(grammar=ANY_GRAMMAR.map(in_dna), reads=READS)
@settings(max_examples=40)
def test_a_code_matches_where_all_or_some_of_its_bases_do(match_n, grammar, reads):
    model = structpr.loads("alphabet dna\n" + reference.spr(grammar))
    expected = [slow_distance(grammar, read, any if match_n else all) for read in reads]
    exact = model.classify(reads, match_n=match_n)
    assert [each.status == "ok" for each in exact] == [each == 0 for each in expected]
    nearest = model.classify(reads, decide="nearest", match_n=match_n)
    assert np.nan_to_num(nearest.scores, nan=math.inf, posinf=math.inf).tolist() == expected
    for read, distance in zip(reads, expected, strict=True):
        explanation = model.explain(read, decide="nearest", match_n=match_n)
        if distance < math.inf:
            assert sum(edit.cost for edit in explanation.edits) == distance
            assert explanation.tree.leaves() == list(explanation.corrected)


@quiet
@given(ANY_GRAMMAR.map(in_dna), READS, st.none() | noises())
@settings(max_examples=30)
def test_the_probability_of_a_code_is_a_sum(grammar, reads, noise):
    head = "" if noise is None else f"noise {noise}".replace('"b"', '"g"')
    model = structpr.loads(f"alphabet dna\n{head}\n" + reference.spr(grammar, weights=True))
    found = np.exp(model.log_probabilities(reads)[:, 0])
    for read, probability in zip(reads, found, strict=True):
        meant = list(map("".join, itertools.product(*(MEANINGS[x] for x in read))))
        assert probability == pytest.approx(np.exp(model.log_probabilities(meant)).sum())


def test_one_n_does_not_shift_a_repair():
    model = structpr.loads('alphabet dna; max-distance 1; R -> "GAGTGATT" .{6} "TTT" .*')
    explanation = model.explain("GAGTGATTGANGACTTTTTT")
    assert (explanation.cost, explanation.corrected) == (0, "GAGTGATTGANGACTTTTTT")


def test_a_set_in_costs_takes_in_the_codes_that_it_covers():
    model = structpr.loads(
        'alphabet dna; costs { extra .: 0.5; substitute "A" -> [CT]: 0.25; extra "r": 0.75 }\n'
        'class one = etalons "GAG"; class two = /GAG/'
    )
    found = model.distances(["GAGN", "GYG", "GBG", "RGAG", "GAG-"])
    assert found.T.tolist() == [[0.5, 0.25, 1, 0.75, 1]] * 2


def test_a_code_is_no_ideal_symbol():
    for entry in ('missing "N"', 'substitute "N" -> "A"', 'substitute "A" <-> "N"'):
        with pytest.raises(structpr.GrammarError, match="not in the alphabet dna"):
            structpr.loads(f'alphabet dna; costs {{ {entry}: 2 }}; S -> "A"')


@pytest.mark.parametrize("count", [1, 200])
def test_etalons_under_match_n(count):
    listed = " ".join(['"GATC"', *['"TTTTTTTT"'] * count])
    model = structpr.loads(f"alphabet dna; class one = etalons {listed}")
    assert model.classify(["GNTC", "GYTC"]).scores.tolist() == [1, 1]
    assert model.classify(["GNTC", "GYTC"], match_n=True).scores.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("/./", "BZJXUO"),
        ("/[^P]/", "BZJUO"),
        ('prosite "{PD}"', "ZJUO"),
        ('prosite "x"', "BZJXUO"),
        ("/[ACDEFGHIKLMNQRSTVWY]/", "BZJ"),
        ("/[DNI]/", "B"),
    ],
)
def test_codes_and_rare_residues_in_proteins(pattern, matches):
    model = structpr.loads(f"alphabet protein; class one = {pattern}")
    as_rules = structpr.loads(f"alphabet protein\n{model['one'].grammar}")
    for each in (model, as_rules):
        assert "".join(x for x in "BZJXUO" if each.accepts([x.lower()])[0, 0]) == matches
        assert "".join(x for x in "BZJXUO" if each.distances([x])[0, 0] == 0) == matches


def test_a_final_stop_is_no_residue():
    model = structpr.loads('alphabet protein; class one = etalons "MK"')
    strings = ["MK*", "M*K", "*", "", "MK**", ["M", "K", "*"]]
    assert model.distances(strings)[:, 0].tolist() == [0, 1, 2, 2, 1, 0]
    assert model.explain("MK*").corrected == "MK"


def test_under_noise_a_strange_symbol_leaves_the_decision_to_the_others():
    model = structpr.loads(
        "alphabet a b; noise { substitute: 0.1 }; class one = /a+/; class two = /b+/"
    )
    with_it, without = model.classify(["aa?", "aa"])
    assert (with_it.label, with_it.score) == ("one", pytest.approx(without.score))


@given(st.lists(st.text("ACGTacgun-!é", max_size=9), max_size=9), st.integers(0, 5000))
def test_which_strings_hold_codes_and_outsiders(strings, padding):
    strings = ["ACGT" * (padding // 4), *strings]
    batch, dna = Batch.pack(strings), BUILT_IN["dna"]
    assert holding_codes(batch, dna).tolist() == ["n" in each for each in strings]
    assert holding_outsiders(batch, dna).tolist() == [bool({*"-!é"} & {*x}) for x in strings]


@pytest.mark.parametrize("match_n", [False, True])
@pytest.mark.parametrize("pattern", ["GAT.{2,4}[AG]CCGTAGC", "(GAT|.CA)+G[AG]TTACGGA"])
def test_the_filter_of_a_long_search_loses_no_hit_with_codes(pattern, match_n):
    model = structpr.loads(f"alphabet dna; max-distance 1; class one = /{pattern}/")
    copies = ["GATNNNRCCGTAGC", "GNTAAGCCGTAGC", "GATNCAGRTTACGGA", "NCANCAGATTNCGGA"]
    filler = "T" * 3000
    whole = model.search(filler.join(copies), match_n=match_n)
    apart = [model.search(f"TT{each}TT", match_n=match_n) for each in copies]
    assert len(whole) >= 2
    assert [(x.matched, x.cost) for x in whole] == [(x.matched, x.cost) for h in apart for x in h]


def test_no_shared_read_is_rejected_for_its_n(shared):
    import dnaio

    with dnaio.open(shared / "data" / "reads" / "ERR127302_1_subset.fastq.gz") as file:
        reads = [each.sequence for each in file]
    with_n = [each for each in reads if "N" in each]
    results = structpr.load(Path(__file__).parents[2] / "grammars" / "hairpin.spr").classify(with_n)
    assert (len(with_n), set(results.statuses)) == (529, {"ok"})


@pytest.mark.parametrize(
    ("string", "strictly", "loosely"),
    [("AACNCGG", 0, 0), ("AACRCGG", 0, 0), ("ANCACGG", 1, 0), ("AYCACGG", 1, 1)],
)
def test_codes_in_a_context_sensitive_class(string, strictly, loosely):
    model = structpr.loads(
        'alphabet dna; S -> "A" S B | "AC" . "CG"; "G" B -> "GG"; class other = /A/'
    )
    for match_n, distance in (False, strictly), (True, loosely):
        assert (model.predict([string], match_n=match_n)[0] == "main") == (distance == 0)
        explanation = model.explain(string, "main", decide="nearest", match_n=match_n)
        assert explanation.cost == distance
        assert "".join(list(explanation.derivation.forms())[-1]) == explanation.corrected
