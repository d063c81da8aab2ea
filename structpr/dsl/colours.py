"""The role of each stretch of `.spr` text, from the tokens of the one parser."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, TypeAlias

from structpr.dsl.names import Outline
from structpr.dsl.syntax import LINE_BREAKS, keywords, parser, token_end
from structpr.grammar.expressions import ALL_EMPTY_NAMES

Role: TypeAlias = Literal[
    "comment", "keyword", "option", "class", "name", "terminal", "pattern", "number", "operator"
]
Stretch: TypeAlias = tuple[int, int, Role]

_ROLES: dict[str, Role] = {
    "COMMENT": "comment",
    "STRING": "terminal",
    "SIGN": "terminal",
    "TAPE_SIGN": "terminal",
    "SET": "pattern",
    "REGEX": "pattern",
    "ANY": "pattern",
    "NUMBER": "number",
    "FIGURE": "number",
    "KIND": "option",
    "INDICES": "option",
    "LABEL": "option",
    "ATTRIBUTE": "option",
    "NAME": "name",
    "keyword": "keyword",
    "unclosed": "terminal",
}
# The terminals that can be told apart without the parser's state, in the order to try them.
_UNMISTAKABLE = ("COMMENT", "STRING", "ARROW", "BOTH_WAYS", "SET", "NAME")


@cache
def _loose_tokens() -> re.Pattern[str]:
    def group(name: str) -> str:
        return f"(?P<{name}>{parser().get_terminal(name).pattern.to_regexp()})"

    words = "|".join(word for each in keywords().values() for word in each)
    keyword = rf"(?P<keyword>(?:{words})\b)"
    unclosed = r'(?P<unclosed>["\[].*)'
    return re.compile("|".join([keyword, *map(group, _UNMISTAKABLE), unclosed]))


def stretches(outline: Outline) -> Iterator[Stretch]:
    """The start, end and role of all but white space, in order. The text may have faults."""
    text = outline.source.text
    fixed = keywords()
    roles: dict[str, Role] = _ROLES | dict.fromkeys(fixed, "keyword")
    classes = {mention.name for mention, _ in outline.classes}
    names: dict[int, Role] = {
        each.start: "class"
        if each.kind == "class" and (each.name in classes or outline.imports)
        else "name"
        for each in outline.mentions
        if each.start < each.end
    }
    end, before = 0, ""
    for token in outline.syntax.tokens:
        start = token.start_pos or 0
        kind = token.type
        if kind in LINE_BREAKS or start >= len(text):
            continue
        if text[end:start].strip():
            yield from _unparsed(text, end, start)
        role = names.get(start) or roles.get(kind, "operator")
        if kind == "NAME" and start not in names:
            if before == "EQUAL":  # The name is that of a registered kind of class.
                role = "keyword"
            elif token in ALL_EMPTY_NAMES or outline.alphabet.lists(str(token)):
                role = "terminal"
            elif before in fixed:
                role = "option"
        end, before = token_end(token), kind
        yield start, end, role
    yield from _unparsed(text, end, len(text))


def _unparsed(text: str, start: int, end: int) -> Iterator[Stretch]:
    """Comments, and the statements that have faults."""
    for found in _loose_tokens().finditer(text, start, end):
        yield *found.span(), _ROLES.get(found.lastgroup or "", "operator")
