"""The regular part of Python's regular expressions.

`re` checks the syntax and says which characters each set holds. The structure is parsed here,
because `re`'s parser is private and merges alternatives, which would change counts and weights.
"""

import re
import sys
import warnings
from collections.abc import Iterator
from functools import cache, lru_cache

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.limits import check_limit, limit_error
from structpr.core.symbols import SymbolSet
from structpr.grammar.expressions import (
    Anchor,
    Choice,
    Concatenation,
    Expression,
    Repeat,
    Terminal,
    choose,
    concatenate,
    leaves,
)
from structpr.grammar.terminals import PatternError, within

_TOKEN = re.compile(
    r"""(?P<comment>\(\?\#[^)]*\))
      | (?P<refused>\(\?(?:<?[=!]|P=|>|\()|\\[bB]|\\(?![0-7]{3})[1-9])
      | \(\?(?P<flags>[a-zL]*(?:-[a-z]+)?)(?P<scope>[:)])
      | (?P<open>\((?:\?P<\w+>)?)
      | (?P<repeat>[*+?]|\{(?:[0-9]+|[0-9]*,[0-9]*)\})(?P<greed>[?+]?)
      | (?P<anchor>[$^]|\\[AZz])
      | (?P<set>\[\^?\]?(?:\\.|[^\]\\])*\]|\\[dDsSwW])
      | (?P<escape>\\(?:x..|u.{4}|U.{8}|N\{[^}]*\}|[0-7]{3}|0[0-7]?|.))
      | .""",
    re.VERBOSE | re.DOTALL,
)
_REFUSED = {
    "(?=": "a lookahead",
    "(?!": "a lookahead",
    "(?<=": "a lookbehind",
    "(?<!": "a lookbehind",
    "(?>": "an atomic group",
    "(?(": "a conditional",
    "\\b": "a word boundary",
    "\\B": "a word boundary",
}
_SIGNS = {"*": (0, None), "+": (1, None), "?": (0, 1)}


def parse_regex(pattern: str, alphabet: Alphabet) -> Expression:
    """The expression of a pattern. Raises `PatternError`."""
    if alphabet.words:
        raise PatternError(
            "a regular expression describes characters, but the symbols here are words",
            mend='write a rule instead, as in `S -> "open" ("read" | "write")*`',
        )
    _compile(pattern)
    expression = _Parser(pattern, alphabet).alternatives(re.NOFLAG, depth=0)
    _check_anchors(expression, first=True, last=True)
    return expression


def repeat_counts(sign: str) -> tuple[int, int | None]:
    """The least and the most copies that `*`, `+`, `?` or `{m,n}` allows."""
    if sign in _SIGNS:
        return _SIGNS[sign]
    # Thirty digits are past every limit, and `int` refuses very long numbers.
    counts = [part.strip().lstrip("0")[:30] or part.strip()[:1] for part in sign[1:-1].split(",")]
    return int(counts[0] or 0), int(counts[-1]) if counts[-1] else None


def character_set(text: str, alphabet: Alphabet, flags: re.RegexFlag = re.NOFLAG) -> SymbolSet:
    """The symbols of `[...]`, or of one character or escape."""
    if text.startswith("[^"):
        body = "\\" + text[2:] if text[2] == "^" else text[2:]
        return alphabet.all_but(_members("[" + body, flags))
    listed = not flags & re.IGNORECASE and not re.search(r"\\[dDsSwW]|[^\[\\]-[^\]]", text)
    return within(_members(text, flags), alphabet, partly=not listed)


def _compile(pattern: str, flags: re.RegexFlag = re.NOFLAG) -> re.Pattern[str]:
    if posix := re.search(r"(?<!\\)\[:[a-z]+:\](?=.*\])", pattern):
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
        self.pattern, self.alphabet, self.at = pattern, alphabet, 0

    def _tokens(self) -> Iterator[re.Match[str]]:
        while (token := _TOKEN.match(self.pattern, self.at)) is not None:
            self.at = token.end()
            yield token

    def alternatives(self, flags: re.RegexFlag, depth: int) -> Expression:
        check_limit("nesting", depth, "the regular expression")
        options: list[list[Expression]] = [[]]
        for token in self._tokens():
            text, items = token[0], options[-1]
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
                items.append(self.alternatives(_with_flags(flags, token), depth + 1))
            elif token["repeat"]:
                items.append(Repeat(items.pop(), *repeat_counts(token["repeat"])))
            elif token["anchor"]:
                items.append(Anchor(at_end=text not in ("^", "\\A")))
            else:
                items.append(Terminal(self._symbols(token, flags)))
        return choose(map(concatenate, options))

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
        flags = flags | flag if letter in added else flags & ~flag if letter in removed else flags
    return flags & ~re.ASCII if "u" in added else flags


def _check_anchors(expression: Expression, first: bool, last: bool) -> None:
    """Anchors may stand only where nothing is read before `^`, or after `$`."""
    match expression:
        case Anchor(at_end) if not (last if at_end else first):
            message = "an anchor (`^` or `$`) inside the pattern is not supported"
            raise PatternError(message, mend="move it to the pattern's edge, or escape it")
        case Choice(items):
            for item in items:
                _check_anchors(item, first, last)
        case Repeat(item, _, most):
            _check_anchors(item, first and most == 1, last and most == 1)
        case Concatenation(items):
            reading = [
                index
                for index, item in enumerate(items)
                if any(isinstance(leaf, Terminal) for leaf in leaves(item))
            ] or [len(items), -1]
            for index, item in enumerate(items):
                _check_anchors(item, first and index <= reading[0], last and index >= reading[-1])
