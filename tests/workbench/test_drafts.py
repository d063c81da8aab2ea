"""What is kept from one edit to the next changes no answer."""

from pathlib import Path

import pytest

import structpr
from structpr.workbench.drafts import Draft, diagnose

TEXT = """max-distance 2
class a { S -> "x" S | "y"; accepts "xy" }
class b { S -> "z" c; accepts "zq" }
class c = /q/
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("max-distance 2", "max-distance 2\ncosts { missing: 0.5 }"),
        ("max-distance 2", "max-distance 2\nignore-case"),
        ("max-distance 2", "\n\n\nmax-distance 2; class first = /xy/"),
        ('"y";', '"w";'),
        ("/q/", "/r/"),
        ('"xy" }', '"xy"; costs { extra: 0.25 } }'),
    ],
)
def test_an_edited_draft_answers_as_a_new_model_does(old, new):
    path = Path("g.spr").absolute()

    def answers(model):
        found = [(x.message, x.span.start, x.span.source.text) for x in model.check().diagnostics]
        repairs = [model.explain(each) for each in ("x", "XY", "zq", "xyy")]
        return found, [(each.label, each.cost, each.corrected) for each in repairs]

    answers(Draft(path, TEXT).model())
    text = TEXT.replace(old, new)
    assert answers(Draft(path, text).model()) == answers(structpr.loads(text))


def test_a_new_spelling_under_ignore_case_is_a_change():
    for word in ("Ab", "aB"):
        model = Draft(Path("g.spr").absolute(), f'ignore-case; S -> "{word}"').model()
        assert model.explain("a").corrected[1] == word[1]


def test_an_unchanged_class_keeps_its_automaton():
    def automaton(text):
        draft = Draft(Path("g.spr").absolute(), text)
        assert diagnose(draft).loads
        return draft.model()["a"].compiled.automaton("plain")

    assert automaton(TEXT) is automaton(f"# a note\n{TEXT}")
