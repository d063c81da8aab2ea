"""A symbol that no example had says nothing, and the other symbols decide."""

import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp

import structpr
from structpr.learn import METHODS, Alergia, KTestable, LeftToRight, Reestimation, StateMerging

RNG = random.Random(0)
WEIGHTS = {"at": (9, 1, 1, 9), "gc": (1, 9, 9, 1)}
LABELS = ["at", "gc"] * 30
READS = ["".join(RNG.choices("ACGT", WEIGHTS[label], k=20)) for label in LABELS]


def damaged(symbol):
    return [read[: at % 20] + symbol + read[at % 20 + 1 :] for at, read in enumerate(READS)]


@pytest.mark.parametrize("alphabet", [None, "dna"])
@pytest.mark.parametrize("name", sorted({*METHODS} - {"reestimate", "edsm", "rpni", "process"}))
def test_each_method_decides_by_the_other_symbols(name, alphabet, tmp_path):
    learner = METHODS[name](alphabet=alphabet).fit(READS, LABELS)
    learner.save(tmp_path / "model.spr")
    loaded = structpr.load(tmp_path / "model.spr")
    assert not loaded.check().diagnostics
    for symbol in "N?":
        assert learner.predict(damaged(symbol)).tolist() == LABELS
        assert loaded.predict(damaged(symbol)).tolist() == LABELS


def test_an_unseen_word():
    learner = KTestable(2).fit([["log in", "pay"], ["log in", "quit"]], ["buyer", "visitor"])
    assert learner.predict([["register", "pay"]]).tolist() == ["buyer"]


@pytest.mark.parametrize("rules", ["S -> [AT] S | [CG] S | ε", "S -> [AT] S S | [CG] S | ε"])
def test_a_re_estimated_grammar_does_too(rules):
    grammar = structpr.loads(f"alphabet [ACGT]; class at {{ {rules} }}; class gc {{ {rules} }}")
    assert np.isneginf(grammar.log_probabilities(damaged("N"))).all()
    model = structpr.loads(Reestimation(grammar).fit(READS, LABELS).model_.dumps())
    assert model.predict(damaged("N")).tolist() == LABELS


@pytest.mark.parametrize("learner", [KTestable(), Alergia(), LeftToRight(5)], ids=repr)
def test_it_counts_as_every_symbol_and_leaves_other_strings_alone(learner):
    model = learner.fit(READS, LABELS).model_
    plain = structpr.Model(replace(model.specification, noise=None))
    assert model.log_probabilities(READS) == pytest.approx(plain.log_probabilities(READS))
    summed = logsumexp([plain.log_probabilities(damaged(base)) for base in "ACGT"], axis=0)
    assert model.log_probabilities(damaged("?")) == pytest.approx(summed + np.log(0.01 / 3))


def test_a_machine_reads_n_where_every_base_leads_the_same_way():
    reads = ["".join(bases) for size in (1, 2, 3) for bases in product("ACGT", repeat=size)]
    learner = StateMerging(alphabet="dna").fit(reads, [read[0] for read in reads])
    assert learner.predict(["ANTT", "NTTT"]).tolist() == ["A", None]


def test_the_final_star_of_a_protein_is_no_residue():
    plain = KTestable(alphabet="protein").fit(["MKV", "MLL"], ["x", "y"])
    starred = KTestable(alphabet="protein").fit(["MKV*", "MLL"], ["x", "y"])
    assert starred.model_.dumps() == plain.model_.dumps()


@pytest.mark.parametrize("alphabet", [None, "dna"])
def test_a_machine_decides_where_the_unseen_symbol_cannot_matter(alphabet):
    reads = ["".join(bases) for size in range(6) for bases in product("ACGT", repeat=size)]
    learner = StateMerging(alphabet=alphabet).fit(reads, ["GA" in read for read in reads])
    loaded = structpr.loads(learner.model_.dumps())
    assert not loaded.check().diagnostics
    for model in (learner.model_, loaded):
        decided = model.predict(["TNTGAT", "TT?TCC", "TGNT"]).tolist()
        assert decided == ["True", "False", None]
