"""What to say about a syntax error."""

import re
from dataclasses import dataclass
from difflib import get_close_matches

from lark import Token

from structpr.core.diagnostics import Diagnostic, Source, Span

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
    "EDIT": "`missing`, `extra` or `substitute`",
    "_ETALONS": "/regex/, `etalons`, `prosite`, `iupac` or `automaton`",
    "_NEWLINE": "the end of the statement",
}

# The statement up to the error, the text from there on, the cause (if better known) and the mend.
_KNOWN = [
    (
        r"",
        r'"(?:[^"\\\n]|\\.)*+(?!")',
        "this string is not closed",
        'end it with `"` on the same line',
    ),
    (r"", r"['‘’“”„`]", "terminals take straight double quotes", 'write "a"'),
    (
        r"",
        r"\[(?!.*\])",
        "this set is not closed",
        "end it with `]` on the same line, or say `notation textbook`",
    ),
    (r"^\s*$", r"/\*|%|--", None, "a comment starts with `#`"),
    (r"^\s*//", r"", "`//` does not start a comment", "a comment starts with `#`"),
    (r"", r"/(?!.*/)", "this regular expression is not closed", "end it with `/` on the same line"),
    (r"=\s*/.*/$", r"[a-z]+", None, "flags go inside the pattern, as in /(?i)abc/"),
    (r"\d$", r",\d", None, "write a decimal point, as in 0.5"),
    (
        r"(?:\||->|→|::=|\()(?:\s|#.*)*$",
        r"[|;}\n)@]|$",
        "an alternative is empty",
        'write ε or "" for the empty string',
    ),
    (
        r"\|\s*(?:#.*)?\n.*$",
        r"->|→|::=",
        "the line above ends with `|`",
        "write ε after it, or take it out",
    ),
    (r"->|→|::=", r"->|→|::=", None, "start each rule on a new line, or after `;`"),
    (
        r"\([^)]*$",
        r"@",
        None,
        "a weight belongs to a whole alternative; give the group a rule of its own",
    ),
    (
        r"^\s*class\b.*$",
        r"[-.\w]",
        None,
        'quote a class name that is not one word: class "my name"',
    ),
    (
        r"^\s*(?:max-distance|min-posterior|prior|decide|start|symbols|alphabet|accepts|rejects|costs)\s*$",
        r"[:=]",
        None,
        "leave this sign out",
    ),
    (
        r"^\s*(?:missing|extra|substitute)\b[^:]*$",
        r"",
        None,
        'write `missing: 2`, `extra "a": 2` or `substitute "a" -> "b": 2`',
    ),
    (
        r"(?:->|→)\s*\w+'*\s*:\s*\S+\s*$",
        r"[\w\",|]",
        "an arc has one label",
        "write a set, as in [ab], or an arc for each",
    ),
    (r":\s*[\w./]+$", r",", None, "separate entries with `;` or a new line"),
    (
        r"^\s*$",
        r"<\w",
        None,
        "a name has angle brackets only in `notation textbook`, without quotes",
    ),
    (r"^\s*\w+'*\s*$", r":|=|-+>|⇒|⟶", None, "the arrow of a rule is `->`, `→` or `::=`"),
    (r"->|→|::=", r"\{", None, "a repeat is {m}, {m,n} or {m,}"),
    (
        r"->|→|::=|^\s*alphabet",
        r"[^\w\s]",
        None,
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


def describe(stop: Stop, source: Source, keywords: list[str]) -> Diagnostic:
    before, after = stop.text[max(stop.statement, stop.at - 500) : stop.at], stop.text[stop.at :]
    if stop.open:
        start, bracket = stop.open[-1].start_pos or 0, stop.open[-1] == "("
        ran_on = not after.strip() or (
            bracket and "\n" in stop.text[start : stop.at] and re.match("[-→:}]", after)
        )
        if (ran_on and (bracket or not before.strip())) or (
            bracket and after.startswith((";", "}"))
        ):
            mend = f"add `{')' if bracket else '}'}` where it ends"
            return Diagnostic(
                "syntax",
                f"this `{stop.open[-1]}` is not closed",
                Span(source, start, start + 1),
                mend,
            )
    found = re.match(r'->|::=|\w+|"[^"\n]*"|[^\n]', after)
    shown = f"`{found[0]:.30}`" if found and found[0].isprintable() else f"{after[:1]!r}"
    what = shown if found else "end of the line" if after else "end of the file"
    wanted = [text for kind, text in _EXPECTED.items() if kind in stop.expected]
    wanted = ["`->`"] if "ARROW" in stop.expected and "COLON" not in stop.expected else wanted
    message = f"unexpected {what}" + (
        f"; expected {' or '.join(wanted)}" if 0 < len(wanted) < 4 and before.strip() else ""
    )
    at = min(stop.at, len(source.text.rstrip()))
    span = Span(source, at, at + (found.end() if found else 0))
    first_word = re.match(r"\s*([\w-]+)", before + after[:30])
    if first_word and first_word[1] not in keywords and not re.search("->|→|::=", before):
        for keyword in get_close_matches(first_word[1].lower(), keywords, 1, 0.75):
            begin = stop.at - len(before) + first_word.start(1)
            span = Span(source, begin, begin + len(first_word[1]))
            return Diagnostic(
                "syntax", f"`{first_word[1]}` is not a keyword", span, f"did you mean `{keyword}`?"
            )
    for so_far, next_up, cause, mend in _KNOWN:
        if re.search(so_far, before) and re.match(next_up, after):
            return Diagnostic("syntax", cause or message, span, mend)
    return Diagnostic("syntax", message, span)
