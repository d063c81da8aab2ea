"""An evaluation decides as `classify` does, though from scores that no limit cuts short."""

import itertools
from collections import Counter

import pytest

import structpr
from structpr.learn import evaluate

STRINGS = ["".join(each) for size in range(5) for each in itertools.product("abz", repeat=size)]
ETALONS = 'class x = etalons "aa" "aab" "bbbb"; class y = etalons "bb" "ab" "abab"'
WEIGHTED = 'class x { S -> "a" S @ 0.6 | "b" @ 0.4 }; class y { S -> "b" S @ 0.3 | "b" @ 0.7 }'


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ('class x = /a+b*/; class y { S -> "a" S "b" | "b" }', {}),
        ("class x = /a+/; class y = /(ab)+/", {"max_distance": 1}),
        (ETALONS, {}),
        (f"neighbours 3; max-distance 1; {ETALONS}", {}),
        (f"linkage average; max-distance 2; {ETALONS}", {}),
        (f"min-posterior 0.7; {WEIGHTED}", {}),
        (WEIGHTED, {"decide": "fuzzy"}),
    ],
)
@pytest.mark.filterwarnings("ignore::structpr.core.errors.StructprWarning")
def test_the_decisions_are_those_of_classify(text, settings):
    model = structpr.loads(text)
    truth = ["x" if len(string) % 2 else "y" for string in STRINGS]
    results = model.classify(STRINGS, **settings)
    found = evaluate(model, STRINGS, truth, n_worst=len(STRINGS), **settings)
    rows = enumerate(zip(truth, results.labels, strict=True), 1)
    wrong = {str(row): decided for row, (label, decided) in rows if decided != label}
    assert {mistake.id: mistake.decided for mistake in found.worst} == wrong
    statuses = Counter(results.statuses)
    assert (found.ties, found.rejected) == (statuses["tie"], statuses["rejected"])


def test_match_n_holds_for_the_curves_too():
    model = structpr.loads('alphabet dna; class x { S -> "AA" }; class y { S -> "CC" }')
    found = evaluate(model, ["AN", "CN"], ["x", "y"], match_n=True)
    assert [found.accuracy, *(curve.area for curve in found.curves)] == [1, 1, 1]


def test_an_error_keeps_its_string_whatever_its_id():
    model = structpr.loads("class x = /a+/")
    found = evaluate(model, ["b" * 50, ["b"]], ["x", "x"], ids=["p", "q"])
    assert {each.id: each.string for each in found.worst} == {"p": "b" * 50, "q": '("b")'}
