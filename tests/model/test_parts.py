"""What becomes of the costs and limits of parts in other forms and in pictures."""

import math

import pytest

import structpr

TEXT = """
part digit = /[0-9]/
class prefix = /ID/ { max-distance 0 }
class code { S -> prefix digit+ }
"""


def test_one_class_is_written_with_all_that_it_uses_as_parts(tmp_path):
    assert structpr.convert(structpr.loads(TEXT), tmp_path / "c.spr", name="code") == []
    model = structpr.load(tmp_path / "c.spr")
    assert model.classes == ["code"]
    assert model.distances(["ID1x", "XD12"])[:, 0].tolist() == [1, math.inf]


@pytest.mark.parametrize(
    ("name", "form"), [("c.spr", "dfa"), ("c.spr", "grammar"), ("c.cfg", None)]
)
def test_a_form_without_parts_says_what_it_leaves_out(tmp_path, name, form):
    with pytest.warns(structpr.StructprWarning) as caught:
        structpr.convert(structpr.loads(TEXT), tmp_path / name, name="code", form=form)
    assert any("the costs and limits of parts" in str(each.message) for each in caught)
    assert structpr.load(tmp_path / name).specification.parts == ()


def test_what_shows_one_table_of_costs_is_refused(tmp_path):
    model = structpr.loads(TEXT)
    code = model["code"]

    def lattice():
        model.explain("ID1x").draw(tmp_path / "l.dot", "lattice")

    for attempt in code.correcting_automaton, code.correcting_grammar, lattice:
        with pytest.raises(structpr.InputError, match='uses "prefix", which has costs or a limit'):
            attempt()


def test_a_railroad_diagram_of_all_classes_has_the_parts_too(tmp_path):
    structpr.loads(TEXT).draw(tmp_path / "r.svg", form="railroad")
    assert "0-9" in (tmp_path / "r.svg").read_text("utf-8")
