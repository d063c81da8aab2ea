"""Tree grammars, drawn as rules."""

import re

import pytest

import structpr


@pytest.mark.parametrize(
    ("text", "name", "shown"),
    [
        ('L -> "list"<("item" | L)*>', None, "L list ⟨ item L ⟩"),
        ('S -> .<"a"<"b"> .>', None, "S any ⟨ a ⟨ b ⟩ any ⟩"),
        ('class x = etalons "{f{a}{b}}"', None, "x f ⟨ a b ⟩"),
        ('class x { A -> "f"<y> }; class y { B -> "g"<"h"> }', "x", "f ⟨ ⟩ g ⟨ h ⟩"),
        ('class x { A -> "f"<y> }; class y { B -> "g" }', None, "A f ⟨ y ⟩ B g"),
    ],
)
def test_children_stand_between_brackets(tmp_path, text, name, shown):
    structpr.loads(f"objects trees; {text}").draw(tmp_path / "rules.svg", name=name)
    texts = re.findall(r">([^<>]+)</text>", (tmp_path / "rules.svg").read_text("utf-8"))
    assert [each for each in texts if each in shown.split()] == shown.split()
    assert (texts.count("⟨"), texts.count("⟩")) == (shown.count("⟨"), shown.count("⟩"))
