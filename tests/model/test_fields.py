"""Fields as users meet them: under each rule, in columns of each library, and in a search."""

import math
import random
import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import structpr
from tests.engines.tuning import tuned

DATES = structpr.loads(
    'max-distance 1; costs { substitute "0" -> "O": 0.25 }\n'
    'S -> year:/20[0-9]{2}/ "-" month:/0[1-9]|1[0-2]/ ("," note:[^,]+)*'
)
ROWS = ["2O21-O3", None, "2021-13,née,a longer note than twelve", "x", "2020-11,"]


def values(grammar, string, **options):
    (row,) = structpr.loads(grammar).extract([string], **options).to_dicts()
    return {name: row[name] for name in list(row)[3:-1]}


def test_the_columns():
    fields = DATES.extract(ROWS)
    assert DATES.fields == ["year", "month", "note"]
    assert {name: list(fields[name]) for name in fields.columns() if name != "score"} == {
        "class": ["main", None, "main", None, "main"],
        "status": ["ok", "absent", "ok", "rejected", "ok"],
        "year": ["2021", None, "2021", None, "2020"],
        "month": ["03", None, None, None, "11"],
        "note": [None, None, ["née", "a longer note than twelve"], None, [None]],
        "ambiguous": [[], [], ["month"], [], ["note"]],
    }
    assert list(fields["month_observed"]) == ["O3", None, "13", None, "11"]
    assert list(fields["month_cost"]) == [0.25, None, 1, None, 0]
    assert (fields["note_start"][2], fields["note_end"][2]) == ([8, 12], [11, 37])
    with pytest.raises(KeyError, match="did you mean `month`"):
        fields["mnoth"]


@pytest.mark.parametrize("rows", [ROWS, [], ["x"], [None], ROWS * 4000, ["2021-01"] * 1500])
@pytest.mark.parametrize(
    "column",
    [
        list,
        lambda rows: pl.Series(rows, dtype=pl.String),
        lambda rows: pa.array(["pad", *rows], pa.string())[1:],
        lambda rows: pa.chunked_array([rows[:7], rows[7:]], pa.large_string()),
        lambda rows: pd.Series(rows, dtype="string[pyarrow]"),
        lambda rows: pd.Series(rows, dtype=object),
    ],
)
def test_every_library_gives_the_same_cells(column, rows):
    def plain(cells):
        return [None if x is pd.NA or x != x else x for x in cells]

    fields = DATES.extract(column(rows))
    distinct = list(dict.fromkeys(rows))
    expected = DATES.extract(distinct)
    table = fields.to_arrow(details=True)
    table.validate(full=True)
    frames = fields.to_polars(details=True), fields.to_pandas(details=True)
    assert table.column_names == frames[0].columns == list(frames[1].columns)
    for name in table.column_names:
        cells = plain(expected[name][[distinct.index(row) for row in rows]].tolist())
        assert plain(fields[name].tolist()) == cells
        assert [plain(frame[name].to_list()) for frame in frames] == [cells, cells]


def test_polars_without_pyarrow(monkeypatch):
    expected = DATES.extract(ROWS).to_polars(details=True)
    monkeypatch.setattr("structpr.model.fields.has_arrow", lambda: False)
    assert DATES.extract(ROWS).to_polars(details=True).to_dicts() == expected.to_dicts()


def test_the_index_of_pandas_is_kept():
    column = pd.Series(ROWS, index=list("vwxyz"))
    assert list(DATES.extract(column).to_pandas().index) == list("vwxyz")
    assert DATES.classify(column).to_pandas()["status"]["w"] == "absent"


@pytest.mark.parametrize("null", [None, math.nan, pd.NA])
@pytest.mark.parametrize(
    ("grammar", "member"),
    [
        ('alphabet a; S -> "a"+', "a"),
        ('symbols words; S -> "go"', "go"),
        ('objects trees; class x = etalons "{a}"', "{a}"),
        ('objects graphs; class x = etalons "n:a"', "n:a"),
        ('attributes h; S -> "P"{h < 1}', "P{h=0}"),
    ],
)
def test_a_null_is_absent_in_every_batch_call(grammar, member, null):
    model = structpr.loads(grammar)
    inputs = [null, member]
    assert model.classify(inputs).statuses.tolist() == ["absent", "ok"]
    assert model.extract(inputs)["status"].tolist() == ["absent", "ok"]
    assert model.predict(inputs)[0] is None
    assert model.accepts(inputs).tolist() == [[False], [True]]
    assert np.isnan(model.distances(inputs)).tolist() == [[True], [False]]
    absent, present = model.explain_all(inputs)
    assert (absent.corrected, absent.edits, absent.dead_end, absent.tree) == (None, [], None, None)
    assert present.cost == 0


def test_nulls_in_probabilities_and_searches():
    model = structpr.loads('S -> "a"+')
    assert np.isnan(model.log_probabilities([None, "a"])).tolist() == [[True], [False]]
    assert model.search_many([None, "xa"]).records.tolist() == [1]


@pytest.mark.parametrize(
    ("grammar", "string", "expected"),
    [
        ('ignore-case; max-distance 1; S -> x:("Exe" [a-z]+)', "eYETer", {"x": "ExeTer"}),
        ('ignore-case; part p = etalons "McKay"; S -> p', "mckay", {"p": "McKay"}),
        ('alphabet dna; S -> x:("AT" ..)', "aunc", {"x": "ATnc"}),
        ('symbols words; max-distance 1; S -> "a" x:("né" "to")', "a  né", {"x": "né to"}),
        ('symbols words; S -> x:"log in"? y:.', ["log in", "b"], {"x": "log in", "y": "b"}),
        ("class c = /(?P<x>.*)/", "a\0\ud800b", {"x": "a\0\ud800b"}),
        (r"class c = /\b(?P<sign>-?)(?P<n>\d+)\b/", "12", {"sign": "", "n": "12"}),
        ("part p = /a/; class q = /b/; S -> x:p q p", "aba", {"x": "a", "p": "a"}),
        ('part p = /(?P<x>a)b/; class c { start p; T -> "z" }', "ab", {"p": "ab", "x": "a"}),
        ('S -> x:"a" "b" | "c" x:"d"', "cd", {"x": "d"}),
        ('S -> "(" x:S ")" | "a"', "((a))", {"x": ["(a)", "a"]}),
        ("S -> S x:[ab] | ε", "abb", {"x": ["a", "b", "b"]}),
        ('S -> A | x:"a"; A -> S | y:"b"', "b", {"x": None, "y": "b"}),
        ('S -> x:("ab" || "c") "d"', "acbd", {"x": "acb"}),
        ('S -> x:"a" @ 0.4 | y:"a"', "a", {"x": None, "y": "a"}),
        ('S -> x:[ab] @ 0.6 | y:"a"', "a", {"x": None, "y": "a"}),
        ('alphabet a b; noise { substitute: 0.1 }; S -> x:"ab"', "bb", {"x": "ab"}),
        ('alphabet dna; S -> x:"A" @ 0.9 | y:"G"', "R", {"x": "R", "y": None}),
        ('class c: fuzzy { S -> x:"a" @ 0.4 | y:"a" @ 0.7 }', "a", {"x": None, "y": "a"}),
        ('costs { substitute "a" -> "b": 0 }; S -> x:("a" | "b")', "b", {"x": None}),
        ('costs { substitute: 1/3; extra: 1e-13 }; S -> x:"ab"', "aXYZb", {"x": "ab"}),
    ],
)
@pytest.mark.filterwarnings("ignore::structpr.StructprWarning")
def test_values(grammar, string, expected):
    assert values(grammar, string) == expected
    assert values(structpr.loads(grammar).dumps(), string) == expected


def test_an_exact_decision_makes_no_free_edit():
    grammar = 'decide exact; costs { substitute "a" -> "b": 0 }; S -> x:("a" | "b")'
    with pytest.warns(structpr.StructprWarning, match="ignores"):
        assert values(grammar, "b") == {"x": "b"}


def test_a_tie_of_classes_invents_nothing():
    grammar = "max-distance 1; class a = /(?P<x>AA)(?P<y>z)/; class b = /(?P<x>AC)(?P<y>z)/"
    fields = structpr.loads(grammar).extract(["AGz", "ACq", "AAz"])
    assert fields["status"].tolist() == ["tie", "ok", "ok"]
    assert (list(fields["x"]), list(fields["y"])) == ([None, "AC", "AA"], ["z", "z", "z"])


def test_places_count_in_the_text_as_it_was_given():
    text = unicodedata.normalize("NFD", "é=ü;")
    fields = structpr.loads("class c = /.=(?P<x>.);/").extract([text])
    assert text[fields["x_start"][0] : fields["x_end"][0]] == unicodedata.normalize("NFD", "ü")


def test_a_field_named_like_a_column_is_refused_only_where_it_matters():
    model = structpr.loads("\nclass c = /(?P<status>[0-9]+)(?P<a>x)(?P<a_end>y)/")
    assert model.predict(["1xy"]).tolist() == ["c"]
    assert model.check().passed
    assert [each.code for each in model.check().diagnostics] == ["field", "field"]
    with pytest.raises(structpr.GrammarError, match=r'(?s):2:.*"status".*status_field.*"a_end"'):
        model.extract([])


@pytest.mark.parametrize(
    ("grammar", "words"),
    [
        ('S -> x:"a" B; "a" B -> "ab"', "only types 2 and 3 have fields"),
        ('attributes h; S -> x:"a"{h < 1}', "plain strings"),
        ('part p = /a/; S -> p || "b"', "a part within `..`"),
    ],
)
def test_classes_without_a_way_to_their_fields_are_refused(grammar, words):
    with pytest.raises(structpr.StructprError, match=words):
        structpr.loads(grammar).extract([])


def test_a_string_past_the_limit_is_unknown():
    model = structpr.loads('S -> x:S y:S | "a"')
    with structpr.limits(chart=200_000), pytest.warns(structpr.StructprWarning, match="fields"):
        fields = model.extract(["a" * 60, "aa"])
    assert (list(fields["status"]), list(fields["x"])) == (["unknown", "ok"], [None, ["a"]])


def test_long_strings_and_threads():
    rng = random.Random(0)
    pattern = r"(?P<a>[ab]*)a(?P<b>[ab]{12})(?P<c>c*)"
    strings = ["".join(rng.choices("ab", k=size)) + "a" * 13 for size in [20_000, *range(300)]]
    model = tuned(f"class c = /{pattern}/", most_transducer_entries=9000)
    with ThreadPoolExecutor(3) as pool:
        for fields in pool.map(model.extract, [strings] * 3):
            assert list(fields["a"]) == [re.fullmatch(pattern, each)["a"] for each in strings]


def test_the_fields_of_hits():
    model = structpr.loads('alphabet dna; max-distance 1; S -> left:"GATTC" gap:.{2} "AAC"')
    fields = model.search("TTGAGTCGGAACTTGTTAGGAATCT").fields()
    assert list(fields["left"]) == ["GATTC", "GATTC"]
    assert list(fields["left_observed"]) == ["GAGTC", "GATTC"]
    assert list(fields["gap"]) == ["GG", "CT"]
    assert (list(fields["gap_start"]), list(fields["gap_end"])) == ([7, 17], [9, 19])
    hits = structpr.loads(r"class c = /\b(?P<x>-+)/").search("a-- --")
    assert list(hits.fields()["x"]) == ["--"]
    assert list(model.search("").fields()["left"]) == []


def test_nearest():
    words = structpr.loads('ignore-case; class w = etalons "The" "ten" "the" "a"')["w"]
    assert words.nearest("teh", 9) == [("ten", 1), ("The", 2), ("a", 3)]
    assert structpr.loads('S -> "(" S ")" | ε')["main"].nearest(["(", "(", ")"], 2) == [
        (["(", ")"], 1),
        (["(", "(", ")", ")"], 1),
    ]
    assert structpr.loads('costs { missing: inf }; S -> "ab"')["main"].nearest("a", 2) == []


def test_an_explanation_says_whether_it_is_one_of_several():
    assert [DATES.explain(x).ambiguous for x in ("2021-13", "2O21-12")] == [True, False]
    words = structpr.loads('class w = etalons "cat" "cot" "dog"')
    assert [words.explain(x).ambiguous for x in ("cut", "dug", "cat")] == [True, False, False]


@pytest.mark.parametrize("thresholds", [{}, {"stretch_cells": 40}])
@pytest.mark.parametrize("head", ["", "ignore-case", 'costs { extra "x": 0 }', "decide bayes"])
@pytest.mark.filterwarnings("ignore::structpr.StructprWarning")
def test_explanations_of_a_batch_are_those_of_each_string(head, thresholds):
    model = tuned(f"{head}\nclass p = /(Ab|c)+d/; class q = /x[yz]*/", **thresholds)
    rng = random.Random(1)
    strings = ["".join(rng.choices("Aabcdxy", k=rng.randrange(12))) for _ in range(60)]
    strings += ["Abd", "xyz"]
    for each in model.explain_all(strings):
        alone = model.explain(each.string)
        assert (each.corrected, each.alignment) == (alone.corrected, alone.alignment)
        assert (each.cost, each.edits) == (alone.cost, alone.edits)
