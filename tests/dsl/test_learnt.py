import pytest

import structpr
from structpr.dsl.formatter import format_text

CLASSES = '\nclass a = etalons "aaaa" "bbbb" "bbba"\nclass b = etalons "aaab" "aabb"'


def test_neighbours_and_linkage_change_the_decision():
    def decision(settings, string="aaaa"):
        return structpr.loads(settings + CLASSES).classify([string])[0][:3]

    assert decision("") == decision("neighbours 1; linkage nearest") == ("a", "ok", 0)
    assert decision("neighbours 3") == ("b", "ok", 1)
    assert decision("neighbours 3; max-distance 1") == ("a", "ok", 0)
    assert decision("linkage average") == ("b", "ok", 1.5)
    assert decision("linkage average; max-distance 1")[:2] == (None, "rejected")
    assert structpr.loads("neighbours 3" + CLASSES).predict([]).tolist() == []


def test_voters_keep_their_classes_own_costs():
    model = structpr.loads("neighbours 2" + CLASSES + " { costs { substitute: 9; extra: 9 } }")
    assert model.predict(["aaaa"]).tolist() == ["a"]
    assert model.classify(["aaab"])[0][:3] == ("b", "ok", 0)


@pytest.mark.parametrize(
    "settings",
    [
        "neighbours 3",
        "linkage average",
        "encode sax",
        "encode SAX { windows: 8 4; Repeats: true; runs: 1 2 }",
        "encode slope { dead-band: 1/4 }",
        "encode cluster {\n centre: -1 0.5\n centre: 1e-3 -2 }",
    ],
)
def test_they_are_written_back(settings):
    model = structpr.loads(settings + CLASSES)
    assert structpr.loads(model.dumps()).specification == model.specification
    assert structpr.loads(format_text(settings + CLASSES)).specification == model.specification


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("neighbours 0", "1:12.*whole number"),
        ("neighbors 3", "neighbours"),
        ("neighbours 3; linkage average", "takes all etalons"),
        ("neighbours 3; class r = /a/", '"r" is not one'),
        ("linkage avrage", "did you mean `average`"),
        ("encode saxx", "did you mean `sax`"),
        ("encode sax { segment: 3 }", "did you mean `segments`"),
        ("encode sax { symbols: 99 }", "from 2 to 26"),
        ("encode sax { symbols: 3 4 }", "takes one value"),
        ("encode sax { symbols: 3; symbols: 4 }", "set already"),
        ("encode sax { repeats: often }", "true or false"),
        ("encode slope", "needs `dead-band`"),
        ("encode slope { dead-band: nan }", "must be a number"),
        ("encode cluster { centre: 1 2; centre: 1 }", "all of one length"),
        ('class c = etalons "c" { encode sax }', "cannot stand inside a class"),
    ],
)
def test_mistakes(settings, message):
    with pytest.raises(structpr.GrammarError, match=message):
        structpr.loads(settings + CLASSES)


def test_the_keywords_are_still_names_before_an_arrow():
    assert structpr.loads('encode -> linkage; linkage -> "a"').accepts(["a"]).all()
