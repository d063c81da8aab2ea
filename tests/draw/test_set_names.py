import re

import pytest

import structpr


@pytest.mark.parametrize(
    ("pattern", "label"),
    [
        *((each, each) for each in (r"\w", r"\W", r"\d", r"\D", r"\s", r"\S", r"[^\W\d]")),
        (r"[\w@]", r"\w, @"),
        (r"[^\W_]", r"\w but _"),
        (r"[^\Wa-f]|@", r"@, \w but [a-f]"),
        ("[acegikmo€]", "a, c, e, g, i, k, m, o, €"),
    ],
)
def test_a_large_set_is_named_as_it_was_written(pattern, label):
    machine = structpr.loads(f"class c = /{pattern}/")["c"].automaton().minimize()
    (drawn,) = (text for _, _, text in machine.to_networkx().edges(data="label"))
    assert drawn == label


def test_the_name_stands_on_arcs_and_in_railroad_boxes():
    language = structpr.loads(r"ignore-case; S -> /\w/ [\d]")["main"]
    for each in (language.automaton(), language.grammar):
        assert {r"\w", r"\d"} <= set(re.findall(r"\\[a-z]", each._repr_svg_()))
