"""What may be typed at a place. The parser knows the tokens, and the outlines know the names."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Literal, NamedTuple

from lark import Token, UnexpectedInput

from structpr.classes.definitions import DECISION_RULES
from structpr.core.alphabet import BUILT_IN
from structpr.core.symbols import quote
from structpr.dsl.class_reader import KINDS
from structpr.dsl.colours import stretches
from structpr.dsl.names import Outline
from structpr.dsl.notations import NOTATIONS
from structpr.dsl.syntax import BODY_KEYWORDS, STATEMENT_ENDS, keywords, masked, parser
from structpr.grammar.expressions import BARE_NAME
from structpr.grammar.notation import name_text

_OPTIONS = {
    "_DECIDE": DECISION_RULES,
    "_SYMBOLS": ("characters", "words"),
    "_NOTATION": NOTATIONS,
    "_LINKAGE": ("average",),
    "_ALPHABET": tuple(BUILT_IN),
}
_NO_NAMES_AFTER = {"_CLASS", "_PART", "_ACCEPTS", "_REJECTS", "_ETALONS", *_OPTIONS}
_MACHINES = {"_AUTOMATON", "_PUSHDOWN", "_TURING", "_LINEAR_BOUNDED", "_MEALY", "_MOORE"}
_MOST_SYMBOLS = 100


class Choice(NamedTuple):
    text: str
    kind: Literal["keyword", "option", "class", "nonterminal", "state", "terminal", "file"]


def completions(files: list[Outline], offset: int) -> tuple[int, list[Choice]]:
    """Where the word before the cursor starts in the first file, and what may replace it."""
    outline = files[0]
    text = files[0].source.text
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    if path := re.fullmatch(r'\s*import\s+"(?:([^"]*/))?([^"/]*)', line):
        folder = outline.path.parent / (path[1] or "")
        others = sorted(each.name for each in folder.glob("*.spr") if each != outline.path)
        return offset - len(path[2]), [Choice(name, "file") for name in others]
    for start, end, role in stretches(outline):
        quoted = role == "pattern" or text[start] == '"'
        if (role == "comment" and start < offset <= end) or (quoted and start < offset < end):
            return offset, []
    for rule in outline.syntax.printed:
        if rule.start < offset and not text[rule.end : offset].strip(" \t"):
            return _printed_names(files, offset)
    if re.fullmatch(r"\s*notation[ \t]+", line):  # which is a keyword only before a word
        return offset, [Choice(option, "option") for option in NOTATIONS]
    word = re.match(r"(?:'*\w[\w-]*(?<=\w))?", line[::-1])  # backwards, to take linear time
    start = offset - (word.end() if word else 0)
    return start, list(dict.fromkeys(_choices(files, start)))


def _printed_names(files: list[Outline], offset: int) -> tuple[int, list[Choice]]:
    """Within a rule in textbook notation: the names as that notation spells them, and ε."""
    text = files[0].source.text
    scope = files[0].scope_at(offset)
    own = (each for each in files[0].mentions if each.defines and each.scope == scope)
    choices = [Choice(text[each.start : each.end], "nonterminal") for each in own]
    classes = (each.name for file in files for each, _ in file.classes if each.name != scope)
    choices += (Choice(f"<{name}>", "class") for name in classes)
    choices = list(dict.fromkeys([*choices, Choice("ε", "terminal")]))
    # Symbols run together, so only what begins a name is replaced.
    starts = range(max(0, offset - max(len(each.text) for each in choices)), offset)
    begun = (at for at in starts if any(each.text.startswith(text[at:offset]) for each in choices))
    return next(begun, offset), choices


def _state_at(outline: Outline, offset: int) -> tuple[list[Token], set[str]]:
    """The tokens before a place, and the kinds that may come next. Earlier faults are skipped."""
    text = masked(outline.source.text, outline.syntax.printed)[:offset]
    for span in outline.syntax.left_out:
        if span.end < offset:
            text = text[: span.start] + " " * (span.end - span.start) + text[span.end :]
    # A label is none until something follows it, and it changes nothing about what may.
    label = re.match(r"(?::\w+)?", text[::-1])
    for before in dict.fromkeys([text, text[: len(text) - (label.end() if label else 0)]]):
        run = parser().parse_interactive(before)
        with suppress(UnexpectedInput):
            return list(run.exhaust_lexer()), run.accepts()
    return [], set()


def _choices(files: list[Outline], offset: int) -> Iterator[Choice]:
    outline = files[0]
    taken, expected = _state_at(outline, offset)
    ends = [at for at, token in enumerate(taken) if token.type in STATEMENT_ENDS]
    statement = [token.type for token in taken[ends[-1] + 1 if ends else 0 :]]
    opened = (taken[at - 1].type for at in reversed(ends) if taken[at].type in ("LBRACE", "RBRACE"))
    block = next(opened, "")
    classes = [each.name for file in files for each, _ in file.classes]
    if "_ETALONS" in expected:
        yield from (Choice(word, "keyword") for word in BODY_KEYWORDS)
    if "KIND" in expected and {"_CLASS", "_PART"}.intersection(statement):
        yield from (Choice(kind, "option") for kind in KINDS)
    if statement:
        yield from (Choice(option, "option") for option in _OPTIONS.get(statement[-1], ()))
    if "NAME" in expected and block == "_LOSS":
        yield from (Choice(name_text(name), "class") for name in classes)
    elif "NAME" in expected and not _NO_NAMES_AFTER & {*statement}:
        scope = outline.scope_at(offset)
        only_symbols = "EDIT" in statement or "COLON" in statement
        if not only_symbols:
            own = (m for m in outline.mentions if m.scope == scope and m.kind != "class")
            yield from (Choice(each.name, each.kind) for each in own if each.start != offset)
        if only_symbols or ("ARROW" in statement and block not in _MACHINES):
            yield from _terminals(outline)
            named = (name for name in classes if BARE_NAME.fullmatch(name) and name != scope)
            yield from (Choice(name, "class") for name in named if not only_symbols)
    for kind, words in keywords().items():
        yield from (Choice(word, "keyword") for word in words if kind in expected)


def _terminals(outline: Outline) -> Iterator[Choice]:
    alphabet = outline.alphabet
    for symbol in islice(alphabet.symbols or (), _MOST_SYMBOLS):
        bare = alphabet.lists(symbol) and BARE_NAME.fullmatch(symbol)
        yield Choice(symbol if bare else quote(symbol), "terminal")
    yield Choice("ε", "terminal")
