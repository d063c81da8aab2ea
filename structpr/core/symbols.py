"""Sets of symbols. A symbol is a non-empty string: one character, or a word."""

from __future__ import annotations

import heapq
import math
import sys
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, count, groupby

_ESCAPES = {"\n": "\\n", "\t": "\\t", "\r": "\\r", "\\": "\\\\"}
# The letters that NFC joins to the one before: Hangul's vowels and finals, and Kirat Rai's vowels.
_JOINING_LETTERS = frozenset([*range(0x1161, 0x1176), *range(0x11A8, 0x11C3), 0x16D67, 0x16D68])


@dataclass(frozen=True, slots=True)
class SymbolSet:
    """Any set of characters, together with a finite or co-finite set of longer words.

    >>> print(SymbolSet.span("a", "f") - SymbolSet.of("e"))
    [a-df]
    """

    # Code points at which membership flips: [bounds[0], bounds[1]) is the first range.
    bounds: tuple[int, ...] = ()
    words: frozenset[str] = frozenset()
    other_words: bool = False  # if set, it holds every longer word except `words`
    negated: bool = False  # whether it was written as `[^...]`, where that lets more symbols match
    written: SymbolSet | None = None  # its members as a grammar that ignores case spells them

    @staticmethod
    @lru_cache(maxsize=4096)
    def of(symbol: str) -> SymbolSet:
        """The set of one symbol."""
        if len(symbol) == 1:
            return SymbolSet.span(symbol, symbol)
        return SymbolSet(words=frozenset([symbol]))

    @staticmethod
    def span(first: str, last: str) -> SymbolSet:
        """The characters from `first` to `last`."""
        return SymbolSet((ord(first), ord(last) + 1))

    @staticmethod
    def listing(symbols: Iterable[str]) -> SymbolSet:
        """The set of these symbols."""
        return SymbolSet.union(map(SymbolSet.of, symbols))

    @staticmethod
    def union(sets: Iterable[SymbolSet]) -> SymbolSet:
        """The symbols that any of the sets holds."""
        sets = list(sets)
        if len(sets) == 1:
            return sets[0]
        bounds: list[int] = []
        for start, stop in sorted(chain.from_iterable(each.ranges() for each in sets)):
            if bounds and start <= bounds[-1]:
                bounds[-1] = max(bounds[-1], stop)
            else:
                bounds += start, stop
        listed = frozenset(word for each in sets if not each.other_words for word in each.words)
        excluded = [each.words for each in sets if each.other_words]
        words = frozenset.intersection(*excluded) - listed if excluded else listed
        return SymbolSet(tuple(bounds), words, bool(excluded))

    def ranges(self) -> Iterator[tuple[int, int]]:
        """The half-open ranges of code points."""
        return zip(self.bounds[::2], self.bounds[1::2], strict=True)

    def __invert__(self) -> SymbolSet:
        bounds = sorted({0, sys.maxunicode + 1}.symmetric_difference(self.bounds))
        return SymbolSet(tuple(bounds), self.words, not self.other_words)

    def __or__(self, other: SymbolSet) -> SymbolSet:
        return SymbolSet.union((self, other))

    def __and__(self, other: SymbolSet) -> SymbolSet:
        return ~(~self | ~other)

    def __sub__(self, other: SymbolSet) -> SymbolSet:
        return ~(~self | other)

    def __bool__(self) -> bool:
        return bool(self.bounds or self.words or self.other_words)

    def __contains__(self, symbol: str) -> bool:
        if len(symbol) == 1:
            return bisect_right(self.bounds, ord(symbol)) % 2 == 1
        return (symbol in self.words) != self.other_words

    def __iter__(self) -> Iterator[str]:
        """The characters and the listed words, in code-point order."""
        characters = (chr(point) for start, stop in self.ranges() for point in range(start, stop))
        return heapq.merge(characters, () if self.other_words else sorted(self.words))

    @property
    def size(self) -> float:
        """How many symbols it holds, which may be `inf`."""
        characters = sum(self.bounds[1::2]) - sum(self.bounds[::2])
        return math.inf if self.other_words else characters + len(self.words)

    def example(self) -> str:
        """The least member that can be read on a page, or failing that the least of all."""
        if self.written:
            return self.written.example()
        if self.size > 1000 and "a" in self:
            return "a"
        others = (f"word{n or ''}" for n in count()) if self.other_words else ()
        members = chain((word for word in others if word in self), self)
        readable = (symbol for symbol in members if symbol.isprintable() and symbol != " ")
        return next(readable, None) or next(iter(self))

    def __str__(self) -> str:
        return self.notation(EVERYTHING if self.other_words else CHARACTERS)

    def notation(self, universe: SymbolSet) -> str:
        """The set as the grammar language writes it, where `.` stands for `universe`."""
        if self.written:
            return self.written.notation(universe)
        if self.size == 1 and not self.negated and is_normal(only := next(iter(self))):
            return quote(only)
        if self == universe:
            return "."
        shorter = self.other_words or (self.size > 1000 and (universe - self).size < self.size)
        listed = universe - self if self.negated or shorter or not self else self
        if universe.words or universe.other_words or listed.words:
            body = _word_set_text(listed)
        else:
            body = "".join(_range_text(start, stop) for start, stop in listed.ranges())
        return f"[{'' if listed is self else '^'}{body}]"


CHARACTERS = SymbolSet((0, sys.maxunicode + 1))
EVERYTHING = ~SymbolSet()


def is_normal(symbol: str) -> bool:
    """Whether NFC leaves a symbol as it is. No input holds any other, since it is read in NFC."""
    return unicodedata.is_normalized("NFC", symbol)


def is_fragile(char: str) -> bool:
    """Whether NFC would change a character, or might join it to the one before or move it."""
    if char < "\u0300":
        return False
    joins = unicodedata.category(char).startswith("M") or ord(char) in _JOINING_LETTERS
    return joins or not is_normal(char)


def code_point(char: str) -> str:
    """The escape that both the grammar language and `re` read as this character."""
    return f"\\u{ord(char):04x}" if ord(char) < 0x10000 else f"\\U{ord(char):08x}"


def escape(text: str, special: str = "") -> str:
    """Text with backslash escapes for what cannot be printed, and for `special` characters."""
    return "".join(_escaped(char, special) for char in text)


def quote(text: str) -> str:
    r"""Text as a string of the grammar language.

    >>> print(quote('say "é"\n'))
    "say \"é\"\n"
    """
    plain = text.isprintable() and '"' not in text and "\\" not in text
    quoted = '"' + (text if plain else escape(text, '"')) + '"'
    # A mark would sit on the quote, or on the last letter of an escape.
    if not text.isascii() and (is_fragile(text[0]) or not is_normal(quoted)):
        return "".join(code_point(char) if is_fragile(char) else char for char in quoted)
    return quoted


def _escaped(char: str, special: str) -> str:
    if char in special:
        return "\\" + char
    if char.isprintable() or char in _ESCAPES:
        return _ESCAPES.get(char, char)
    return code_point(char)


def _word_set_text(symbols: SymbolSet) -> str:
    """What stands between the brackets where symbols are words."""
    if not symbols.words and (symbols.size > 1000 or not all(map(is_normal, symbols))):
        ends = ((chr(start), chr(stop - 1)) for start, stop in symbols.ranges())
        return "".join(f"{code_point(first)}-{code_point(last)}" for first, last in ends)
    return " ".join(map(quote, filter(is_normal, symbols)))


def _range_text(start: int, stop: int) -> str:
    def end(point: int) -> str:
        char = chr(point)
        if is_fragile(char) or (point >= 0x300 and not char.isalpha()):
            return code_point(char)
        return _escaped(char, '[]^-"&|~')

    # A short range that runs from signs into digits or letters is easier to read in pieces.
    runs = [
        list(run)
        for _, run in groupby(range(start, min(stop, start + 40)), lambda x: chr(x).isalnum())
    ]
    if stop - start < 40 and len(runs) > 1:
        return "".join(_range_text(run[0], run[-1] + 1) for run in runs)
    if stop - start <= 3 or (stop - start <= 8 and start > 32 and not chr(start).isalnum()):
        return "".join(map(end, range(start, stop)))
    return f"{end(start)}-{end(stop - 1)}"
