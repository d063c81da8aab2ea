"""What to say about a syntax error."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

from lark import Token

from structpr.core.diagnostics import Diagnostic, Source, Span, suggest

_EXPECTED = {
    "NAME": "a name",
    "STRING": "a quoted string",
    "NUMBER": "a number",
    "ARROW": "`->`",
    "COLON": "`:`",
    "EQUAL": "`=`",
    "LBRACE": "`{`",
    "RPAR": "`)`",
    "KIND": "a kind such as `regular`",
    "EDIT": "`missing`, `extra`, `substitute`, `swap` or `gap`",
    "_NEWLINE": "the end of the statement",
}


class _Mistake(NamedTuple):
    before: str  # a pattern that is found in the statement up to the error
    after: str  # a pattern that matches the text from the error on
    mend: str
    cause: str | None = None  # if there is a better message than "unexpected ..."


_TAPE_MOVE = 'a move is `p -> q: "a" -> "b", R`: it reads, writes, and goes L, R or S; `_` is blank'
_MOVES = {
    "pushdown": 'a move is `p -> q: "a", A -> B A`: it reads, pops and pushes; ε is nothing',
    "turing": _TAPE_MOVE,
    "linear-bounded": _TAPE_MOVE,
    "mealy": 'a move is `p -> q: "a" / "out"`: it reads, and outputs',
    "programmed": 'a rule is `1: A -> "a" B success 2 3 failure 4`, without groups or repeats',
    "indexed": 'a rule is `A[f] -> "a" B[g]`, without groups, repeats or a blank before `[`',
    "array": "blocks stand side by side, `/` sets one above another, and `/+` repeats downward",
    "conditional": 'a rule is `A -> "a" B if .* C .*`, with groups and repeats only after `if`',
}
_ARROW = r"->|→|::="
_KNOWN = [
    _Mistake(
        "",
        r'"(?:[^"\\\n]|\\.)*+(?!")',
        'end it with `"` on the same line',
        "this string is not closed",
    ),
    _Mistake("", r"['‘’“”„`]", 'write "a"', "terminals take straight double quotes"),
    _Mistake(
        "",
        r"\[(?!.*\])",
        "end it with `]` on the same line, or say `notation textbook`",
        "this set is not closed",
    ),
    _Mistake(r"^\s*$", r"/\*|%|--", "a comment starts with `#`"),
    _Mistake(r"^\s*//", "", "a comment starts with `#`", "`//` does not start a comment"),
    _Mistake(
        "", r"/(?!.*/)", "end it with `/` on the same line", "this regular expression is not closed"
    ),
    _Mistake(r"=\s*/.*/$", r"[a-z]+", "flags go inside the pattern, as in /(?i)abc/"),
    _Mistake(r"\d$", r",\d", "write a decimal point, as in 0.5"),
    _Mistake(
        r"(?:\||->|→|::=|\()(?:\s|#.*)*$",
        r"[|;}\n)@]|$",
        'write ε or "" for the empty string',
        "an alternative is empty",
    ),
    _Mistake(
        r"\|\s*(?:#.*)?\n.*$",
        _ARROW,
        "write ε after it, or take it out",
        "the line above ends with `|`",
    ),
    _Mistake(_ARROW, _ARROW, "start each rule on a new line, or after `;`"),
    _Mistake(
        r"\([^)]*$",
        "@",
        "a weight belongs to a whole alternative; give the group a rule of its own",
    ),
    _Mistake(
        r"^\s*class\b.*$", r"[-.\w]", 'quote a class name that is not one word: class "my name"'
    ),
    _Mistake(
        r"^\s*(?:max-distance|min-posterior|prior|decide|start|symbols|alphabet|accepts|rejects|costs)\s*$",
        r"[:=]",
        "leave this sign out",
    ),
    _Mistake(
        r"^\s*(?:missing|extra|substitute|swap|gap)\b[^:]*$",
        "",
        'write `missing: 2`, `extra "a": 2` or `substitute "a" -> "b": 2`',
    ),
    _Mistake(
        r"(?:->|→)\s*\w+'*\s*:\s*\S+\s*$",
        r"[\w\",|]",
        "write a set, as in [ab], or an arc for each",
        "an arc has one label",
    ),
    _Mistake(r":\s*[\w./]+$", ",", "separate entries with `;` or a new line"),
    _Mistake(
        r"^\s*$", r"<\w", "a name has angle brackets only in `notation textbook`, without quotes"
    ),
    _Mistake(r"^\s*\w+'*\s*$", r":|=|-+>|⇒|⟶", "the arrow of a rule is `->`, `→` or `::=`"),
    _Mistake(_ARROW, r"\{", "a repeat is {m}, {m,n} or {m,}"),
    _Mistake(
        rf"{_ARROW}|^\s*alphabet",
        r"[^\w\s]",
        "to use this sign as a symbol, put it in double quotes",
    ),
]


@dataclass(frozen=True)
class Stop:
    """The parser's state at an error."""

    text: str
    at: int
    statement: int  # where the statement begins
    open: list[Token]  # brackets and braces
    expected: frozenset[str]


def describe(stop: Stop, source: Source, keywords: list[str], kinds: list[str]) -> Diagnostic:
    """`kinds` are the words that may follow the `=` of a class."""
    before, after = stop.text[max(stop.statement, stop.at - 500) : stop.at], stop.text[stop.at :]
    if stop.open and _is_left_open(stop, before, after):
        opening = stop.open[-1]
        start = opening.start_pos or 0
        mend = f"add `{')' if opening == '(' else '}'}` where it ends"
        span = Span(source, start, start + 1)
        return Diagnostic("syntax", f"this `{opening}` is not closed", span, mend)
    found = re.match(r'->|::=|\w+|"[^"\n]*"|[^\n]', after)
    shown = f"`{found[0]:.30}`" if found and found[0].isprintable() else f"{after[:1]!r}"
    what = shown if found else "end of the line" if after else "end of the file"
    message = f"unexpected {what}"
    wanted = _wanted(stop.expected, kinds)
    if 0 < len(wanted) < 4 and before.strip():
        message += f"; expected {' or '.join(wanted)}"
    at = min(stop.at, len(source.text.rstrip()))
    span = Span(source, at, at + (found.end() if found else 0))
    if "_ETALONS" in stop.expected and (word := re.match(r"\w+", after)):
        mend = "put a regular expression between slashes, or rules in braces without `=`"
        return Diagnostic("syntax", message, span, suggest(word[0], kinds) or mend)
    first_word = re.match(r"\s*([\w-]+)", before + after[:30])
    if first_word and first_word[1] not in keywords and not re.search(_ARROW, before):
        for keyword in get_close_matches(first_word[1].lower(), keywords, 1, 0.75):
            begin = stop.at - len(before) + first_word.start(1)
            span = Span(source, begin, begin + len(first_word[1]))
            return Diagnostic(
                "syntax", f"`{first_word[1]}` is not a keyword", span, f"did you mean `{keyword}`?"
            )
    if move := _move_form(stop, before):
        return Diagnostic("syntax", message, span, move)
    for mistake in _KNOWN:
        if re.search(mistake.before, before) and re.match(mistake.after, after):
            return Diagnostic("syntax", mistake.cause or message, span, mistake.mend)
    return Diagnostic("syntax", message, span)


def _move_form(stop: Stop, before: str) -> str | None:
    """How a move is written, if the error lies in one."""
    if not stop.open or not re.search(_ARROW, before):
        return None
    brace = stop.open[-1].start_pos or 0
    keyword = re.search(r"=\s*([\w-]+)\s*$", stop.text[max(0, brace - 100) : brace])
    return _MOVES.get(keyword[1]) if keyword else None


def _is_left_open(stop: Stop, before: str, after: str) -> bool:
    """Whether the error comes from not closing the innermost bracket or brace."""
    opening = stop.open[-1]
    if opening != "(":
        return not after.strip() and not before.strip()
    ran_on = "\n" in stop.text[opening.start_pos : stop.at] and after.startswith(("-", "→", ":"))
    return ran_on or not after.strip() or after.startswith((";", "}"))


def _wanted(expected: frozenset[str], kinds: list[str]) -> list[str]:
    """What the parser would have taken, in words."""
    if "_ETALONS" in expected:
        *others, last = (f"`{kind}`" for kind in kinds)
        return [", ".join(["/regex/", *others]), last]
    if "ARROW" in expected and "COLON" not in expected:
        return ["`->`"]
    return [text for kind, text in _EXPECTED.items() if kind in expected]
