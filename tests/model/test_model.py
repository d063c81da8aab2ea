import math
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import structpr

MODEL = structpr.loads('max-distance 1; class x = etalons "aa"; class y = etalons "ab" "bbb"')
STRINGS = ["aa", "ac", "bb", "cccc"]
LABELS = ["x", "x", "y", None]


@pytest.mark.parametrize(
    "column",
    [
        tuple,
        iter,
        np.array,
        pd.Series,
        pl.Series,
        pa.array,
        lambda s: pa.chunked_array([s]),
        lambda s: map(list, s),
    ],
)
def test_any_column_is_taken(column):
    assert MODEL.predict(column(STRINGS)).tolist() == LABELS


@pytest.mark.parametrize(
    ("strings", "words"),
    [
        ("aa", "one bare str"),
        ([b"aa"], "not b'aa'"),
        ([[1, 2]], "a symbol must be a str"),
        (pd.DataFrame({"s": STRINGS}), "one column"),
    ],
)
def test_what_is_no_column_of_strings(strings, words):
    with pytest.raises(TypeError, match=words):
        MODEL.predict(strings)


def test_results():
    results = MODEL.classify(STRINGS)
    assert results[1] == ("x", "tie", 1, ("x", "y"))
    assert [r.status for r in results] == ["ok", "tie", "ok", "rejected"]
    assert math.isnan(results[-1].score)
    assert results.to_pandas()["tied"].tolist() == [(), ("x", "y"), (), ()]


def test_no_strings():
    assert len(MODEL.classify([])) == 0
    assert MODEL.distances([]).shape == MODEL.accepts([]).shape == (0, 2)


def test_many_chunks_on_threads_keep_their_order():
    strings = random.Random(0).choices(STRINGS, k=100_000)
    results = MODEL.classify(strings, n_jobs=2)
    assert results.labels.tolist() == [LABELS[STRINGS.index(s)] for s in strings]
    assert results.tied == [("x", "y") if s == "ac" else () for s in strings]


def test_a_model_is_pickled_and_shared():
    copy = pickle.loads(pickle.dumps(MODEL))
    with ThreadPoolExecutor(4) as pool:
        assert [labels.tolist() for labels in pool.map(copy.predict, [STRINGS] * 8)] == [LABELS] * 8


def test_a_class_has_its_own_costs_and_limit():
    model = structpr.loads(
        """costs { extra: 2; missing "a": 5 }; max-distance 2
        class near = /ab/ { costs { extra: 3 }; max-distance 0 }
        class far = /abcd/"""
    )
    assert model.distances(["abc", "bcd"]).tolist() == [[3, 1], [5, 2]]
    assert model.predict(["ab", "ax", "abx"]).tolist() == ["near", None, "far"]
    assert model.predict(["ax"], max_distance=1).tolist() == ["near"]


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ('S -> "a"', "exact"),
        ('class x = etalons "a"', "nearest"),
        ('class x = etalons "a"; class y = /b/', "exact"),
        ("class x = /a/ { max-distance 1 }", "nearest"),
        ('costs {}; S -> "a"', "nearest"),
        ('S -> "a" @ 1', "bayes"),
        ("class x = /a/ { prior 1 }", "bayes"),
        ('class x: fuzzy { S -> "a" }', "fuzzy"),
    ],
)
def test_the_rule_follows_from_the_file(text, rule):
    assert structpr.loads(text).decider().rule == rule


def test_conflicting_hints_ask_for_decide_once_a_decision_is_wanted():
    model = structpr.loads('max-distance 1\nS -> "a" @ 0.5 | "b"')
    assert model.distances(["c"]).tolist() == [[1]]
    with pytest.raises(structpr.GrammarError, match="add `decide nearest` or `decide bayes`"):
        model.predict(["a"])
    with pytest.warns(structpr.StructprWarning, match="1:1: `decide bayes` ignores `max-distance`"):
        assert model.predict(["a", "c"], decide="bayes").tolist() == ["main", None]


def test_bayes_by_hand():
    model = structpr.loads(
        'min-posterior 0.6; class x { prior 0.25; S -> "a" @ '
        '0.9 | "b" }; class y { S -> "a" @ 0.3 | "b" }'
    )
    results = model.classify(["a", "b"])
    assert [(r.label, r.status) for r in results] == [(None, "rejected"), ("y", "ok")]
    assert results[1].score == pytest.approx(0.525 / 0.55)


def test_a_rejected_string_is_explained_against_the_nearest_class():
    explanation = MODEL.explain("bbbcc")
    assert (explanation.label, explanation.language.name) == (None, "y")
    assert (explanation.cost, explanation.corrected) == (2, "bbb")
    assert MODEL.explain(["a", "b"], "x").corrected == ["a", "a"]


def test_a_repair_is_spelt_as_the_grammar_is():
    assert structpr.loads('alphabet dna; S -> "ACGT" .').explain("acNuc").corrected == "ACGTc"


def test_an_unknown_class():
    with pytest.raises(KeyError, match="the classes are x, y"):
        MODEL["nothing"]


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ('S -> "a"; T -> "b"', "unreachable", "`T` cannot be reached"),
        ('S -> "a" | T; T -> "b" T', "unproductive", "`T` derives no string"),
        ('S -> "a" S', "empty", "has no strings"),
        ("alphabet a; S -> a | [^a]", "empty", "holds no symbol"),
        ('class x = automaton { start p; final p; p -> pp: "a" }', "unproductive", "`pp`"),
        (
            "class x = /a+b/; class y = /b/; class z = /a{3,}.+/",
            "overlap",
            '"x" and "z" both accept "aaab"',
        ),
        ("class x = /(a|b)*a(a|b){9}/; class y = /(a|b)*b(a|b){9}b{9}/", "overlap", "both accept"),
        ('decide exact; costs {}; S -> "a"', "ignored", "ignores `costs`"),
        ('S -> "a"; accepts "b"', "example", 'rejects "b"'),
        ('S -> "a"; rejects "a"', "example", 'accepts "a"'),
    ],
)
def test_check(text, code, words):
    report = structpr.loads(text).check()
    assert [d.code for d in report.diagnostics if words in d.message] == [code]
    assert report.passed == (code != "example")


def test_overlaps_among_classes_too_many_for_one_machine():
    model = structpr.loads("\n".join(f"class c{n} = /.*{n:05b}x.*/" for n in range(20)))
    assert len(model.check().diagnostics) == 19
