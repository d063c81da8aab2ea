"""How text is cut into symbols, and which symbols there are."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TypeAlias

from structpr.core.symbols import CHARACTERS, EVERYTHING, SymbolSet, quote

# Text, or its symbols one by one.
String: TypeAlias = str | Sequence[str]

_LAST_CASED = 0x1E943


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


@dataclass(frozen=True)
class Alphabet:
    """The symbols of a grammar file. Where case is ignored, each has one canonical spelling."""

    symbols: SymbolSet | None = None  # None where none is declared
    words: bool = False
    ignore_case: bool = False
    name: str | None = None  # of a built-in alphabet

    @cached_property
    def universe(self) -> SymbolSet:
        """What `.` ranges over."""
        if self.symbols is not None:
            return self.symbols
        everything = EVERYTHING if self.words else CHARACTERS
        return everything - _capitals() if self.ignore_case else everything

    @cached_property
    def _spellings(self) -> dict[str, str]:
        spellings = {fold_case(symbol): symbol for symbol in self.symbols or ()}
        return spellings | {"u": "T"} if self.name == "dna" else spellings

    def canonical(self, symbol: str) -> str:
        """The spelling under which a symbol is compared."""
        if not self.ignore_case:
            return symbol
        folded = fold_case(symbol)
        return self._spellings.get(folded, folded)

    def canonical_set(self, symbols: SymbolSet) -> SymbolSet:
        """The canonical spellings of a finite set's members."""
        if not self.ignore_case:
            return symbols
        cased = symbols if symbols.size < 1000 else symbols & _cased()
        return (symbols - cased) | SymbolSet.listing(map(self.canonical, cased))

    def lists(self, name: str) -> bool:
        """Whether a bare name is a terminal: the file's own alphabet has it in this spelling."""
        return self.name is None and self.symbols is not None and name in self.symbols

    def split(self, string: String) -> list[str]:
        """The symbols of a string, in NFC but as spelt."""
        if isinstance(string, str):
            return nfc(string).split() if self.words else list(nfc(string))
        return [nfc(symbol) for symbol in string]

    def join(self, symbols: Iterable[str]) -> str | list[str]:
        """Symbols as text, or as a list if the text would not split back into them."""
        symbols = list(symbols)
        text = (" " if self.words else "").join(symbols)
        return text if self.split(text) == symbols else symbols


BUILT_IN = {
    name: Alphabet(SymbolSet.listing(letters), ignore_case=True, name=name)
    for name, letters in {"dna": "ACGT", "protein": "ACDEFGHIKLMNPQRSTVWY"}.items()
}


def show(string: String) -> str:
    """A string as the grammar language writes it among examples."""
    return quote(string) if isinstance(string, str) else f"({', '.join(map(quote, string))})"


def fold_case(symbol: str) -> str:
    """A symbol without its letter case. One character stays one character."""
    if len(symbol) != 1:
        return symbol.casefold()
    return next(each for each in (symbol.casefold(), symbol.lower(), symbol) if len(each) == 1)


@cache
def _capitals() -> SymbolSet:
    changed = (char for char in map(chr, range(_LAST_CASED)) if char.casefold() != char)
    return SymbolSet.listing(char for char in changed if fold_case(char) != char)


@cache
def _cased() -> SymbolSet:
    return _capitals() | SymbolSet.listing(map(fold_case, _capitals()))
