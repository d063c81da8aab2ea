"""Which notation a file's rules are in, and the warnings about signs that suggest the other."""

import re
import warnings
from collections.abc import Iterable, Iterator

from lark import Token

from structpr.core.diagnostics import Diagnostic, Source, Span
from structpr.core.errors import StructprWarning
from structpr.dsl.textbook import WEIGHT
from structpr.dsl.textbook_layout import ARROW, REGEX, SET, STRING, Scope, find_rules
from structpr.grammar.expressions import EMPTY_NAMES

NOTATIONS = ("usual", "textbook")

_DECLARATION = re.compile(
    rf"(?:^|;)[ \t]*notation[ \t]+(?P<name>\w+)[ \t]*(?=[;#]|$)|{STRING}|{SET}|{REGEX}|#.*",
    re.MULTILINE,
)
# The quotes and the points of examples, costs, names and numbers are no terminals of rules.
_USUAL_TERMINAL = re.compile(
    rf"""(?P<found>(?:^|;)[ \t]*(?:alphabet|objects|attributes)(?![\w']|[ \t]*{ARROW})
            | \b(?:accepts|rejects|class)[ \t]*{ARROW}
            | \bclass\s*(?:{STRING}|\w+'*)[\w\t :,-]{{0,200}}+=)
      | \#.*
      | \b(?:accepts|rejects)(?:{STRING}|\#.*|[ \t,()\w]|\n(?=(?:\s|\#.*)*+["()]))*+
      | \b(?:costs|noise|loss|encode[ \t]+\w+)(?:\s|\#.*)*+\{{(?:{STRING}|{SET}|\#.*|[^{{}}])*+\}}
      | \bclass\s*{STRING}
      | (?:@|\bmax-distance|\bmin-posterior|\bprior)[ \t]*[-+]?[0-9.][-+0-9.eE/ \t]*+
      | (?P<terminal>["“”„‘\[.]|(?<![\w'\u0300-\u036f])'|{REGEX})""",
    re.MULTILINE | re.VERBOSE,
)
_QUOTED = re.compile(r"""(["'])[^\s"']+\1""")


class NotationWarning(StructprWarning):
    """A sign that is read in another way than its author may think. `check` reports it as well."""


def textbook_scopes(source: Source, keywords: Iterable[str]) -> list[Scope] | None:
    """The rules of a file that is in textbook notation; None if it is in the usual one."""
    declared = _declared(source.text)
    if declared == "textbook":
        return find_rules(source, keywords)
    found = _USUAL_TERMINAL.finditer(source.text)
    if declared == "usual" or any(each["found"] or each["terminal"] for each in found):
        return None
    scopes = find_rules(source, keywords)
    classes = {scope.name for scope in scopes}
    return None if all(_has_only_names(scope, classes) for scope in scopes) else scopes


def _declared(text: str) -> str:
    names = (each["name"] for each in _DECLARATION.finditer(text)) if "notation" in text else ()
    return next(filter(None, names), "").lower()


def _has_only_names(scope: Scope, classes: set[str]) -> bool:
    """Whether the rules hold nothing but names that the usual notation would find defined."""
    lefts = {word for rule in scope.rules for word in rule.left.text.split()}
    rights = (WEIGHT.sub("", each.text) for rule in scope.rules for each in rule.alternatives)
    used = {word for right in rights for word in right.split()}
    are_names = all(re.fullmatch(r"\w+'*", word) for word in lefts)
    return are_names and used <= {*lefts, *classes, *EMPTY_NAMES}


def is_set_apart(text: str, token: Token) -> bool:
    """Whether a token is a repeat sign with a blank on both sides, as in `E + T`."""
    if token.type != "REPEAT" or len(token) > 1:
        return False
    return bool(re.compile(r"(?<=[ \t]).[ \t]+[^\s#]").match(text, token.start_pos or 0))


def repeat_warnings(source: Source, tokens: Iterable[Token]) -> Iterator[Diagnostic]:
    for token in tokens:
        if token.type == "REPEAT" and is_set_apart(source.text, token):
            span = Span(source, token.start_pos or 0, token.end_pos or 0)
            message = f"this `{token}` repeats what stands before it, and is no terminal"
            mend = f'write "{token}" for the terminal, or take out the blank before it'
            yield Diagnostic("repeat", message, span, mend, "warning")


def quote_warnings(scopes: list[Scope]) -> Iterator[Diagnostic]:
    """A warning at the first quoted terminal. A file that quotes one quotes them all."""
    for side in (each for scope in scopes for rule in scope.rules for each in rule.alternatives):
        for found in _QUOTED.finditer(side.text):
            if found[1] == '"' or not side.text[: found.start()][-1:].strip():
                span = Span(side.source, side.start + found.start(), side.start + found.end())
                message = "in textbook notation these quotes are terminals too"
                mend = "take them out, or put blanks inside them"
                yield Diagnostic("quotes", message, span, mend, "warning")
                return


def warn(diagnostics: Iterable[Diagnostic]) -> None:
    for each in diagnostics:
        warnings.warn(f"{each.span}: {each.message}; {each.mend}", NotationWarning, stacklevel=3)
