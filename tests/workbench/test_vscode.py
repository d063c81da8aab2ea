"""The colours that the VS Code extension gives without the server, against the parser's."""

import json
import re
from pathlib import Path

import pytest

from structpr.dsl.colours import stretches
from structpr.dsl.names import Outline
from structpr.dsl.syntax import make_source

ROOT = Path(__file__).parents[2]
EXTENSION = ROOT / "editors" / "vscode"
ROLES = {
    "comment.": "comment",
    "string.quoted": "terminal",
    "string.regexp": "pattern",
    "keyword.other": "keyword",
    "entity.name": "class",
}


def scoped(text):
    """As TextMate does it: in each line the leftmost match, and of those the first pattern's."""
    manifest = json.loads((EXTENSION / "package.json").read_text("utf-8"))
    (grammar,) = manifest["contributes"]["grammars"]
    patterns = json.loads((EXTENSION / grammar["path"]).read_text("utf-8"))["patterns"]
    for line in re.finditer(".+", text):
        at = 0
        while found := [
            (m, x) for x in patterns if (m := re.compile(x["match"]).search(line[0], at))
        ]:
            match, pattern = min(found, key=lambda pair: pair[0].start())
            for group, scope in pattern.get("captures", {"0": pattern}).items():
                start, end = (line.start() + each for each in match.span(int(group)))
                yield from ((start, end, ROLES[x]) for x in ROLES if scope["name"].startswith(x))
            at = match.end()


@pytest.mark.parametrize("path", sorted((ROOT / "grammars").glob("*.spr")), ids=lambda x: x.stem)
def test_no_colour_is_wrong_and_no_comment_or_string_is_missed(path):
    text = path.read_text("utf-8")
    outline = Outline.of(make_source(path.name, text))
    exact = set(stretches(outline))
    found = set(scoped(text))
    assert [text[start:end] for start, end, _ in found - exact] == []
    assert [text[start:end] for start, end, _ in exact - found if text[start] in '#"'] == []
