"""The values of tokens: strings, numbers and sets of symbols. Faults are collected, not raised."""

import codecs
import math
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

from lark import Token, Tree

from structpr.core.alphabet import Alphabet, String, nfc
from structpr.core.costs import Number
from structpr.core.diagnostics import Diagnostic, Source, Span
from structpr.core.errors import LimitError
from structpr.core.symbols import SymbolSet, quote
from structpr.dsl.dialects import Dialect
from structpr.dsl.syntax import Node
from structpr.dsl.textbook_layout import STRING
from structpr.grammar.expressions import EMPTY_NAMES, OTHER_EMPTY_NAMES
from structpr.grammar.regex import character_set
from structpr.grammar.terminals import PatternError, within

_PRIMES = str.maketrans("′’", "''")
_QUOTED_ITEMS = re.compile(rf"\[\^?(?:[\s,]*+{STRING})++[\s,]*+\]")
_RANGE_END = r"(?:\\u\w{4}|\\U\w{8}|.)"
_RANGES = re.compile(rf"\[\^?(?:{_RANGE_END}-{_RANGE_END})+\]")
_ESCAPE = re.compile(r"\\(x.{0,2}|u.{0,4}|U.{0,8}|N\{[^}]*\}|.)")
_DECIMAL = r"(?:[0-9]{1,400}\.?[0-9]{0,400}|\.[0-9]{1,400})(?:[eE][-+]?[0-9]{1,3})?"
_NUMBER = re.compile(rf"\+?({_DECIMAL})(?:\s*/\s*({_DECIMAL}))?")


def tokens(node: Node) -> list[Token]:
    return [child for child in node.children if isinstance(child, Token)]


def subtrees(node: Node, kind: str | None = None) -> list[Node]:
    return [c for c in node.children if isinstance(c, Tree) and kind in (None, c.data)]


@lru_cache(maxsize=4096)  # The weights of a learnt model repeat.
def _fraction(text: str) -> tuple[Fraction | None, bool]:
    """The value of a number, if it is one, and whether a float can hold it."""
    parts = _NUMBER.fullmatch(text)
    if not parts or not (divisor := Fraction(parts[2] or 1)):
        return None, False
    value = Fraction(parts[1]) / divisor
    return value, value <= sys.float_info.max and bool(float(value) or not value)


@dataclass
class Reader:
    """Reads the tokens of one source under one alphabet."""

    source: Source
    faults: list[Diagnostic]
    lost: str = ""  # the statements that did not parse
    alphabet: Alphabet = field(default_factory=Alphabet)
    dialect: Dialect = field(default_factory=Dialect)
    attributes: tuple[str, ...] = ()
    attributed: bool = False  # whether it declares attributes, or some rule tests or computes one
    textbook: bool = False
    # Gives the path of a file that the source names, once that may be read.
    locate: Callable[[str], Path] = Path
    empty_names: frozenset[str] = OTHER_EMPTY_NAMES  # without those that a rule defines

    def span(self, item: Node | Token) -> Span:
        place = item if isinstance(item, Token) else item.meta
        return Span(self.source, place.start_pos or 0, place.end_pos or 0)

    def fault(
        self, code: str, message: str, place: Node | Token | Span, mend: str | None = None
    ) -> None:
        span = place if isinstance(place, Span) else self.span(place)
        self.faults.append(Diagnostic(code, message, span, mend))

    @contextmanager
    def inside(self, token: Node | Token, exact: bool = False) -> Iterator[None]:
        """Place the faults of a terminal or a pattern: at the token, or `exact`ly within it."""
        try:
            yield
        except PatternError as error:
            span = self.span(token)
            if exact:
                start = min(span.start + 1 + error.offset, span.end - 1)
                span = Span(self.source, start, start + 1)
            self.fault("terminal", str(error), span, error.mend)
        except LimitError as error:
            raise LimitError(f"{self.span(token)}: {error}") from None

    def text(self, token: Token) -> str:
        """A name without its brackets, or a string without its quotes and escapes."""
        if token.type == "NAME" and self.textbook:
            return nfc(token.strip("<>").translate(_PRIMES))
        if token.type != "STRING":
            return nfc(str(token))
        if "\\" in token:
            with self.inside(token, exact=True):
                return _unquote(token)
        return nfc(token[1:-1])

    def is_empty(self, token: Token) -> bool:
        """Whether a token is a name of the empty string."""
        if token in self.empty_names:
            return token.type == "NAME" and not self.alphabet.lists(token)
        return token in EMPTY_NAMES and token.type == "NAME"

    def number(
        self, token: Token, what: str, most: float = math.inf, endless: bool = False
    ) -> Number:
        """A number from 0 to `most`; with `endless`, `inf` too."""
        if endless and token.lower() in ("inf", "infinity"):
            return math.inf
        value, fits_a_float = _fraction(str(token))
        if value is not None and (most == math.inf or value <= most):
            if fits_a_float:
                return value
            self.fault("number", f"`{token:.30}` is beyond the range of a float", token)
            return Fraction(0)
        allowed = "of 0 or more" if most == math.inf else f"from 0 to {most}"
        mend = "numbers look like 2, .4, 1e-3 or 3/10" + ("; `inf` is allowed" if endless else "")
        self.fault("number", f"{what} must be a number {allowed}, not `{token:.30}`", token, mend)
        return Fraction(0)

    def strings(self, node: Node) -> Iterator[tuple[String, Node | Token]]:
        """The strings of `accepts`, `rejects` or `etalons`."""
        for child in node.children:
            if isinstance(child, Tree):
                symbols = tuple(self.text(token) for token in tokens(child))
                if "" in symbols or not (self.alphabet.words or {*map(len, symbols)} <= {1}):
                    mend = "say `symbols words` if a symbol may have several characters"
                    self.fault("terminal", "each item of a list must be one symbol", child, mend)
                else:
                    yield symbols, child
            elif child.type == "STRING" or self.is_empty(child):
                yield self.text(child) if child.type == "STRING" else "", child
            else:
                self.fault("syntax", "a string here needs quotes", child, f"write {quote(child)}")

    def row(self, token: Token) -> list[SymbolSet]:
        """The terminals in a row that a string, a set, `.` or a bare symbol stands for."""
        with self.inside(token):
            if token.type == "ANY":
                return [self.alphabet.universe]
            if token.type == "SET":
                return [self.set_of(token)]
            text = "" if token.type == "NAME" and self.is_empty(token) else self.text(token)
            if token.type == "NAME" and text and not self.alphabet.lists(text):
                raise PatternError(f"`{text}` is not a listed symbol", mend=f"write {quote(text)}")
            symbols = [text] if self.alphabet.words and text else text
            return [within(SymbolSet.of(symbol), self.alphabet) for symbol in symbols]
        return [self.alphabet.universe if self.alphabet.symbols else SymbolSet.of("?")]

    def one_of(self, token: Token) -> SymbolSet:
        """The symbols of a token that must stand for a single position."""
        row = self.row(token)
        if len(row) != 1:
            mend = f"write [{token[1:-1]}] for any one of them" if row else None
            self.fault("terminal", f"{token} is not one symbol", token, mend)
        return row[0] if row else SymbolSet()

    def set_of(self, token: Token) -> SymbolSet:
        """The symbols of `[...]`. Raises `PatternError`."""
        negated = token.startswith("[^")
        if _QUOTED_ITEMS.fullmatch(token):
            items = [_unquote(item) for item in re.findall(STRING, token)]
            if "" in items or not (self.alphabet.words or {*map(len, items)} == {1}):
                mend = 'write a group, as in ("ab" | "c"), or say `symbols words`'
                raise PatternError("each item of a set must be one symbol", mend=mend)
        else:
            items = re.findall(r"[^\s,]+", nfc(token[2:-1] if negated else token[1:-1]))
            spaced = self.alphabet.words or (" " in token and not self.alphabet.lists(" "))
            if not (spaced and items and all(map(self.alphabet.lists, items))):
                universe = self.alphabet.universe
                longer = self.alphabet.words and (universe.words or universe.other_words)
                if longer and not _RANGES.fullmatch(token):
                    mend = 'write ["open" "close"]'
                    raise PatternError("the words of a set need quotes", mend=mend)
                return character_set(nfc(token), self.alphabet)
        if negated:
            return self.alphabet.all_but(SymbolSet.listing(items))
        return within(SymbolSet.listing(items), self.alphabet)


def _unquote(string: str) -> str:
    def unescape(escape: re.Match[str]) -> str:
        if escape[1][0] in "\\\"'0abfnrtvxuUN":
            try:
                return codecs.decode(escape[0].encode("ascii"), "unicode_escape")
            except UnicodeError:
                pass
        mend = r"the escapes are \" \\ \n \t \r \xHH \uHHHH and \UHHHHHHHH"
        raise PatternError(f"`{escape[0]}` is not an escape", escape.start(), mend)

    return nfc(_ESCAPE.sub(unescape, string[1:-1]))
