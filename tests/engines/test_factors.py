"""Many classes of the form `.*motif.*`, against `re` and against their automata."""

import math
import random
import re

import pytest

import structpr
from structpr.engines.engine import Task
from tests.engines.tuning import tuned


def engines(model):
    return {type(group.engine).__name__ for group in model.scorer.groups(Task.ACCEPT)}


def patterns(rng, symbols, count):
    motifs = ["".join(rng.choices(symbols, k=rng.randrange(4, 9))) for _ in range(count)]
    forms = [".*{}.*"] * 5 + [".*{}[AC].{{1,2}}G.*", ".*(?:{}|ACACAC).*", "{}.*", ".*A.*{}.*"]
    return motifs, [rng.choice(forms).format(motif) for motif in motifs]


def strings(rng, motifs, symbols):
    pieces = [*motifs, *(each[1:] for each in motifs), *symbols * 20]
    return ["".join(rng.choices(pieces, k=rng.randrange(7))) for _ in range(400)]


@pytest.mark.parametrize("symbols", ["ACGT", "ACGTabcdefghijklmnopqrstuvwxyz0123456789é"])
def test_members_are_those_of_re(symbols):
    rng = random.Random(0)
    motifs, regexes = patterns(rng, symbols, 120)
    model = structpr.loads("\n".join(f"class m{n} = /{each}/" for n, each in enumerate(regexes)))
    texts = strings(rng, motifs, symbols + "\n")
    expected = [[bool(re.fullmatch(each, text, re.S)) for each in regexes] for text in texts]
    assert engines(model) == {"FactorEngine", "FiniteEngine"}
    assert model.accepts(texts).tolist() == expected
    firsts = [f"m{row.index(True)}" if any(row) else None for row in expected]
    assert model.predict(texts).tolist() == firsts
    assert 50 < firsts.count(None) < 350
    assert model.predict([]).tolist() == []


@pytest.mark.parametrize("head", ["alphabet dna", "alphabet protein", "alphabet [ACGT]", ""])
@pytest.mark.parametrize("match_n", [False, True])
def test_codes_and_outsiders_count_as_for_an_automaton(head, match_n):
    rng = random.Random(1)
    motifs, regexes = patterns(rng, "ACGT", 8)
    grammar = "\n".join([head, *(f"class m{n} = /{each}/" for n, each in enumerate(regexes))])
    texts = strings(rng, motifs * 10, "ACGTNRaUX-*")
    texts += [[*motif, "AC"] for motif in motifs]
    indexed = tuned(grammar, least_factor_classes=1)
    walked = tuned(grammar, least_factor_classes=math.inf)
    assert "FactorEngine" in engines(indexed) - engines(walked)
    expected = walked.predict(texts, match_n=match_n).tolist()
    assert indexed.predict(texts, match_n=match_n).tolist() == expected
    assert len(set(expected)) > 4


def test_phrases_among_words():
    classes = (f'class c{n} {{ S -> .* "w{n}" "w{n + 1}"? "end" .* }}' for n in range(300))
    model = structpr.loads("symbols words\n" + "\n".join(classes))
    assert engines(model) == {"FactorEngine"}
    texts = ["a w7 w8 end w3", "w299 end", "w5 w7 x end", "w5", "end"]
    assert model.predict(texts).tolist() == ["c7", "c299", None, None, None]
    assert model.explain("w5 x end", against="c5").cost == 1
