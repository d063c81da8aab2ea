"""The `part` statement."""

import pytest

import structpr
from structpr.dsl.formatter import format_text


def test_an_imported_file_may_offer_more_parts_than_are_used(tmp_path):
    (tmp_path / "lib.spr").write_text("part digit = /[0-9]/\npart letter = /[a-z]/")
    (tmp_path / "top.spr").write_text('import "lib.spr"\nclass number { S -> digit+ }')
    model = structpr.load(tmp_path / "top.spr")
    assert (model.classes, model.predict(["12", "a"]).tolist()) == (["number"], ["number", None])
    assert "1" in model["digit"]
    with pytest.raises(structpr.GrammarError, match="has parts, but no class"):
        structpr.load(tmp_path / "lib.spr")


def test_an_unused_part_is_named_with_its_place():
    with pytest.warns(
        structpr.StructprWarning, match='2:6: no class uses the part "spare"; name it'
    ):
        structpr.loads("class x = /a/\npart spare = /b/")


def test_the_examples_of_a_part_are_checked():
    report = structpr.loads('part p = /a/ { accepts "b" }; class x { S -> p }').check()
    assert (report.passed, report.n_examples, list(report.classes)) == (False, 1, ["x"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("part p = /a/ { prior 0.5 }; S -> p", "a part is never an answer"),
        ("part p = /a/; class p = /b/", "is defined already"),
        ('objects trees; part p { S -> "a" }; S -> p', "no use for this `part`"),
        ("part p = /a/; S -> p; loss { p -> main: 2 }", 'there is no class "p"'),
    ],
)
def test_faults(text, message):
    with pytest.raises(structpr.GrammarError, match=message):
        structpr.loads(text)


@pytest.mark.parametrize(
    ("text", "member"),
    [
        ('S -> part part; part -> "a"', "aa"),
        ('S -> part B; part B -> "ab"', "ab"),
        ('S -> part B; part B ::= "ab"', "ab"),
        ("part p { A -> aA | b }\nclass c { S -> <p>c }", "abc"),
    ],
)
def test_the_word_stays_free_as_a_name_and_works_in_textbook_notation(text, member):
    assert structpr.loads(text).accepts([member]).all()


def test_parts_are_laid_out_as_classes_are():
    text = "part  a=/x/\npart long=/y/ {max-distance 0}\nclass c {S->a long}\n"
    as_classes = format_text(text.replace("part", "class"))
    assert format_text(text).replace("part", "class") == as_classes


def test_a_part_may_have_guards():
    model = structpr.loads('attributes h; part peak { S -> "R"{h > 1} }; class c { S -> "P" peak }')
    assert model.predict(["PR{h=2}", "PR{h=0}"]).tolist() == ["c", None]


def test_reestimation_keeps_the_parts():
    from structpr.learn import Reestimation

    start = structpr.loads('part p = /a/; class c { S -> p S | "b" }')
    model = Reestimation(start).fit(["ab", "aab", "b"], ["c"] * 3).model_
    assert (structpr.loads(model.dumps()).classes, model.predict(["aaab"])[0]) == (["c"], "c")
