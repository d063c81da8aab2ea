"""How text is cut into symbols, and which symbols there are."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import TypeAlias

from structpr.core.symbols import CHARACTERS, EVERYTHING, SymbolSet, quote

# Text, or its symbols one by one.
String: TypeAlias = str | Sequence[str]

_LAST_CASED = 0x1E943
_MOST_SPELT = 1000

# What each IUPAC code for an uncertain symbol may stand for.
NUCLEOTIDE_CODES = {
    "R": "AG",
    "Y": "CT",
    "S": "CG",
    "W": "AT",
    "K": "GT",
    "M": "AC",
    "B": "CGT",
    "D": "AGT",
    "H": "ACT",
    "V": "ACG",
    "N": "ACGT",
}
_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
_CODES = {"dna": NUCLEOTIDE_CODES, "protein": {"B": "DN", "Z": "EQ", "J": "IL", "X": _AMINO_ACIDS}}
# Selenocysteine and pyrrolysine are residues, but none of the twenty.
_RARE_RESIDUES = "UO"


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


@dataclass(frozen=True)
class Alphabet:
    """The symbols of a grammar file. Where case is ignored, each has one canonical spelling."""

    symbols: SymbolSet | None = None  # None where none is declared
    words: bool = False
    ignore_case: bool = False
    name: str | None = None  # of a built-in alphabet
    match_n: bool = False  # whether an uncertain symbol matches where some of its meanings would

    @cached_property
    def universe(self) -> SymbolSet:
        """What `.` ranges over."""
        if self.symbols is not None:
            return self.symbols
        everything = EVERYTHING if self.words else CHARACTERS
        return everything - capitals() if self.ignore_case else everything

    @cached_property
    def _spellings(self) -> dict[str, str]:
        known = (*(self.symbols or ()), *self._beyond)
        spellings = {fold_case(symbol): symbol for symbol in known}
        return spellings | {"u": "T"} if self.name == "dna" else spellings

    @cached_property
    def _beyond(self) -> str:
        """What a built-in alphabet knows in the input, although no terminal can name it."""
        rare = _RARE_RESIDUES if self.name == "protein" else ""
        return "".join(_CODES.get(self.name or "", ())) + rare

    @cached_property
    def observable(self) -> SymbolSet:
        """The symbols of the input that are not outside the alphabet."""
        return self.universe | SymbolSet.listing({*self._beyond, *self.codes})

    @cached_property
    def codes(self) -> dict[str, SymbolSet]:
        """The uncertain symbols of the input, each with the symbols that it may stand for."""
        if self.name is None:
            return {self.canonical("N"): self.universe} if self.match_n else {}
        return {code: SymbolSet.listing(meant) for code, meant in _CODES[self.name].items()}

    @property
    def stop(self) -> str | None:
        """The sign that is no symbol at the end of a string."""
        return "*" if self.name == "protein" else None

    def covered(self, symbols: SymbolSet) -> SymbolSet:
        """A set, with the uncertain symbols all of whose meanings it holds."""
        if not self.codes:
            return symbols
        more = [code for code, meant in self.codes.items() if not meant - symbols]
        return self.with_rare(symbols) | SymbolSet.listing(more)

    def with_rare(self, symbols: SymbolSet) -> SymbolSet:
        """A set, with the rare residues if it is `.` or negated in a protein."""
        if self.name == "protein" and (symbols.negated or symbols == self.universe):
            return symbols | SymbolSet.listing(_RARE_RESIDUES)
        return symbols

    def matching(self, terminal: SymbolSet) -> SymbolSet:
        """The symbols of the input that match a terminal.

        >>> print(BUILT_IN["dna"].matching(SymbolSet.listing("ACG")))
        [ACGMRSV]
        """
        if not self.codes:
            return terminal
        if terminal not in self._matching:
            loose = [
                code for code, meant in self.codes.items() if self.match_n and meant & terminal
            ]
            self._matching[terminal] = self.covered(terminal) | SymbolSet.listing(loose)
        return self._matching[terminal]

    @cached_property
    def _matching(self) -> dict[SymbolSet, SymbolSet]:
        return {}

    def all_but(self, symbols: SymbolSet) -> SymbolSet:
        """The set that `[^...]` stands for."""
        rest = self.universe - self.canonical_set(symbols)
        marked = self.name == "protein" and rest != self.universe
        return replace(rest, negated=True) if marked else rest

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

    def terminal(self, symbols: SymbolSet) -> SymbolSet:
        """`canonical_set`, which remembers the grammar's spelling if no alphabet gives one."""
        symbols = symbols.written or symbols
        canonical = self.canonical_set(symbols)
        if canonical == symbols or self.symbols is not None:
            return canonical
        one_each = canonical.size == symbols.size < _MOST_SPELT
        return replace(canonical, written=symbols) if one_each else canonical

    def spelt(self, symbols: SymbolSet, terminal: SymbolSet) -> SymbolSet:
        """Some members of a terminal, with their spellings in the grammar."""
        if terminal.written is None:
            return symbols
        written = (each for each in terminal.written if self.canonical(each) in symbols)
        return replace(symbols, written=SymbolSet.listing(written))

    def corrected(self, observed: str, terminal: SymbolSet) -> str:
        """What stands in a corrected string for a symbol that matches a terminal."""
        is_literal = self.ignore_case and terminal.size == 1
        return (
            terminal.example() if is_literal and self.canonical(observed) in terminal else observed
        )

    def lists(self, name: str) -> bool:
        """Whether a bare name is a terminal: the file's own alphabet has it in this spelling."""
        return self.name is None and self.symbols is not None and name in self.symbols

    def split(self, string: String) -> list[str]:
        """The symbols of a string, in NFC but as spelt."""
        if isinstance(string, str):
            symbols = nfc(string).split() if self.words else list(nfc(string))
        else:
            symbols = list(map(partial(unicodedata.normalize, "NFC"), string))
        return symbols[:-1] if symbols[-1:] == [self.stop] else symbols

    def join(self, symbols: Iterable[str]) -> str | list[str]:
        """Symbols as text, or as a list if the text would not split back into them."""
        if isinstance(symbols, str) and symbols.isascii() and not (self.words or self.stop):
            return symbols
        symbols = list(symbols)
        text = (" " if self.words else "").join(symbols)
        return text if self.split(text) == symbols else symbols


BUILT_IN = {
    name: Alphabet(SymbolSet.listing(letters), ignore_case=True, name=name)
    for name, letters in {"dna": "ACGT", "protein": _AMINO_ACIDS}.items()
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
def capitals() -> SymbolSet:
    """The characters that `fold_case` changes."""
    changed = (char for char in map(chr, range(_LAST_CASED)) if char.casefold() != char)
    return SymbolSet.listing(char for char in changed if fold_case(char) != char)


@cache
def _cased() -> SymbolSet:
    return capitals() | SymbolSet.listing(map(fold_case, capitals()))
