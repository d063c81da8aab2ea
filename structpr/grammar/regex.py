"""The regular part of Python's regular expressions.

`re` checks the syntax and says which characters each set holds. The structure is parsed here,
because `re`'s parser is private and merges alternatives, which would change counts and weights.
"""

import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, lru_cache

import numpy as np

from structpr.core.alphabet import Alphabet, capitals
from structpr.core.limits import check_limit, limit_error
from structpr.core.symbols import SymbolSet
from structpr.grammar.anchors import anchors_of, as_whole_text, placed
from structpr.grammar.expressions import (
    REPEAT_SIGNS,
    Anchor,
    Expression,
    Repeat,
    Terminal,
    choose,
    concatenate,
    labelled,
)
from structpr.grammar.terminals import PatternError, within

# `re` reads these as plain characters. The `regex` package and other tools give them a meaning.
_ERROR_LIMIT = r"(?:[0-9]+<=?)?(?:e|[0-9]*[dis](?:\+[0-9]*[dis])*)(?:<=?[0-9]+)?"
_ERROR_LIMITS = re.compile(rf"\{{ *{_ERROR_LIMIT}(?: *, *{_ERROR_LIMIT})*(?::[^}}]+)? *\}}")
_SET_OPERATION = re.compile(
    r"""\[\^?(?:\[(?:\\.|[^\]\\])+\]|(?:\\.|[^\]\\])+?)
        (?:&&|\|\||~~|--(?=\[|\\[dDsSwW]))(?:\[|\\[dDsSwW]|\w-\w)""",
    re.VERBOSE,
)
_TOKEN = re.compile(
    r"""(?P<comment>\(\?\#[^)]*\))
      | (?P<refused>\(\?(?:<?[=!]|P=|>|\()|\\B|\\(?![0-7]{3})[1-9])
      | \(\?(?P<flags>[a-zL]*(?:-[a-z]+)?)(?P<scope>[:)])
      | (?P<open>\((?:\?P<(?P<name>[^>]+)>)?)
      | (?P<repeat>[*+?]|\{(?:[0-9]+|[0-9]*,[0-9]*)\})(?P<greed>[?+]?)
      | (?P<anchor>[$^]|\\[AZz])
      | (?P<boundary>\\b)
      | (?P<set>\[\^?\]?(?:\\.|[^\]\\])*\]|\\[dDsSwW])
      | (?P<escape>\\(?:x..|u.{4}|U.{8}|N\{[^}]*\}|[0-7]{3}|0[0-7]?|.))
      | .""",
    re.VERBOSE | re.DOTALL,
)
# Long lists of patterns mostly consist of such items, each of which is then parsed only once.
_SIMPLE_ITEM = re.compile(r"(?:[\w .]|\[\w+\])[*+?]?")
_SIMPLE = re.compile(f"(?:{_SIMPLE_ITEM.pattern})++")
_REFUSED = {
    "(?=": "a lookahead",
    "(?!": "a lookahead",
    "(?<=": "a lookbehind",
    "(?<!": "a lookbehind",
    "(?>": "an atomic group",
    "(?(": "a conditional",
    "\\B": "the lack of a word boundary",
}


def parse_regex(pattern: str, alphabet: Alphabet, in_rule: bool = False) -> Expression:
    """The strings that match a pattern as a whole. Raises `PatternError`."""
    expression = parse_search_regex(pattern, alphabet)
    if in_rule and any(anchor.word for anchor in anchors_of(expression)):
        mend = "it can stand at the edges of a whole class, as in `class x = /\\bword\\b/`"
        raise PatternError("a word boundary (`\\b`) inside a rule is not supported", mend=mend)
    return as_whole_text(expression) if "\\b" in pattern else expression


def parse_search_regex(pattern: str, alphabet: Alphabet) -> Expression:
    """The expression of a pattern, whose anchors are yet to be tested. Raises `PatternError`."""
    if alphabet.words:
        raise PatternError(
            "a regular expression describes characters, but the symbols here are words",
            mend='write a rule instead, as in `S -> "open" ("read" | "write")*`',
        )
    if _SIMPLE.fullmatch(pattern):
        with suppress(PatternError):  # The parser will say where the fault lies.
            return concatenate(map(_simple_items(alphabet), _SIMPLE_ITEM.findall(pattern)))
    _compile(pattern)
    expression = _Parser(pattern, alphabet).alternatives(re.NOFLAG, depth=0)
    return placed(expression) if anchors_of(expression) else expression


@lru_cache(maxsize=8)
def _simple_items(alphabet: Alphabet) -> Callable[[str], Expression]:
    return cache(lambda item: _Parser(item, alphabet).alternatives(re.NOFLAG, depth=0))


def repeat_counts(sign: str) -> tuple[int, int | None]:
    """The least and the most copies that `*`, `+`, `?` or `{m,n}` allows."""
    if sign in REPEAT_SIGNS:
        return REPEAT_SIGNS[sign]
    # Thirty digits are past every limit, and `int` refuses very long numbers.
    counts = [part.strip().lstrip("0")[:30] or part.strip()[:1] for part in sign[1:-1].split(",")]
    return int(counts[0] or 0), int(counts[-1]) if counts[-1] else None


def character_set(text: str, alphabet: Alphabet, flags: re.RegexFlag = re.NOFLAG) -> SymbolSet:
    """The symbols of `[...]`, or of one character or escape."""
    if text.startswith("[^"):
        body = "\\" + text[2:] if text[2] == "^" else text[2:]
        return alphabet.all_but(_named("[" + body, alphabet, flags))
    listed = not flags & re.IGNORECASE and not re.search(r"\\[dDsSwW]|[^\[\\]-[^\]]", text)
    return within(_named(text, alphabet, flags), alphabet, partly=not listed)


def _named(text: str, alphabet: Alphabet, flags: re.RegexFlag) -> SymbolSet:
    """`\\W` holds a few signs that fold to letters, and must not bring those letters with it."""
    members = _members(text, flags)
    if alphabet.ignore_case and "W" in re.findall(r"\\(.)", text):
        return members - (_members(r"\W", flags) & capitals())
    return members


def _compile(pattern: str, flags: re.RegexFlag = re.NOFLAG) -> re.Pattern[str]:
    if posix := re.search(r"(?<!\\)\[:\^?[a-z]+:\](?=.*\])", pattern):
        message = f"the POSIX class {posix[0]} is not Python's syntax"
        raise PatternError(message, posix.start(), r"write a range such as a-z, or \d, \s or \w")
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(pattern, flags)
    except re.error as error:
        raise PatternError(error.msg, error.pos or 0) from None
    except RecursionError:
        raise limit_error("nesting", "the regular expression") from None
    except (OverflowError, ValueError) as error:
        if "flag" in str(error):
            raise PatternError(str(error)) from None
        raise limit_error("expansion", "the regular expression") from None


@lru_cache(maxsize=1024)
def _members(text: str, flags: re.RegexFlag) -> SymbolSet:
    _compile(text)
    narrow = text.isascii() and not flags & re.IGNORECASE and not re.search(r"\\[dDsSwWuUN]", text)
    characters = "".join(map(chr, range(256))) if narrow else _all_characters()
    runs = _compile(f"{text}+", flags & ~re.VERBOSE).finditer(characters)
    return SymbolSet(tuple(bound for run in runs for bound in run.span()))


@cache
def _all_characters() -> str:
    points = np.arange(sys.maxunicode + 1, dtype="<u4")
    return points.tobytes().decode("utf-32-le", "surrogatepass")


class _Parser:
    """Recursive descent over a pattern that `re` has accepted."""

    def __init__(self, pattern: str, alphabet: Alphabet) -> None:
        self.pattern = pattern
        self.alphabet = alphabet
        self.at = 0

    def _tokens(self) -> Iterator[re.Match[str]]:
        while (token := _TOKEN.match(self.pattern, self.at)) is not None:
            self.at = token.end()
            yield token

    def alternatives(self, flags: re.RegexFlag, depth: int) -> Expression:
        check_limit("nesting", depth, "the regular expression")
        options: list[list[Expression]] = [[]]
        for token in self._tokens():
            text = token[0]
            items = options[-1]
            if text == ")":
                break
            if text == "|":
                options.append([])
            elif flags & re.VERBOSE and text == "#":
                self.at = len(self.pattern)
            elif token["comment"] or (flags & re.VERBOSE and text in " \t\n\r\v\f"):
                continue
            elif token["refused"] or token["greed"] == "+":
                what = "a possessive repeat" if token["greed"] else "a backreference"
                message = f"{_REFUSED.get(text, what)} (`{text}`) is not supported"
                raise PatternError(message, token.start(), "only the regular part of the syntax is")
            elif token["scope"] == ")":
                flags = _with_flags(flags, token)
            elif token["scope"] or token["open"]:
                group = self.alternatives(_with_flags(flags, token), depth + 1)
                items.append(labelled(group, token["name"] or ""))
            elif token["repeat"]:
                least, most = repeat_counts(token["repeat"])
                items.append(Repeat(items.pop(), least, most, lazy=token["greed"] == "?"))
            elif token["boundary"]:
                items.append(Anchor(at_end=False, word=_members(r"\w", flags & re.ASCII)))
            elif token["anchor"]:
                items.append(Anchor(at_end=text not in ("^", "\\A")))
            else:
                self._refuse_other_dialects(token.start())
                items.append(Terminal(self._symbols(token, flags)))
        return choose(map(concatenate, options))

    def _refuse_other_dialects(self, at: int) -> None:
        if errors := _ERROR_LIMITS.match(self.pattern, at):
            message = f"a limit on errors within a pattern (`{errors[0]}`) is not supported"
            mend = "give a maximum distance and costs; for the braces themselves write `\\{`"
            raise PatternError(message, at, mend)
        if _SET_OPERATION.match(self.pattern, at):
            mend = "list the set's members; for the signs themselves put `\\` before them"
            raise PatternError("an operation on sets is not Python's syntax", at, mend)

    def _symbols(self, token: re.Match[str], flags: re.RegexFlag) -> SymbolSet:
        text = token[0]
        try:
            if text == ".":
                return self.alphabet.universe
            if token["set"] or token["escape"]:
                return character_set(text, self.alphabet, flags)
            if flags & re.IGNORECASE:
                return character_set(re.escape(text), self.alphabet, flags)
            return within(SymbolSet.of(text), self.alphabet)
        except PatternError as error:
            error.offset = token.start()
            raise


def _with_flags(flags: re.RegexFlag, token: re.Match[str]) -> re.RegexFlag:
    added, _, removed = (token["flags"] or "").partition("-")
    if set(added) - set("aisux") or "s" in removed:
        message = f"the flags of `{token[0]}` are not supported"
        raise PatternError(message, token.start(), "a line end is a symbol like any other")
    for letter, flag in {"i": re.IGNORECASE, "x": re.VERBOSE, "a": re.ASCII}.items():
        if letter in added:
            flags |= flag
        elif letter in removed:
            flags &= ~flag
    return flags & ~re.ASCII if "u" in added else flags
