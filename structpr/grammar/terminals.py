"""Terminals checked against the alphabet, for every notation that has them."""

from structpr.core.alphabet import Alphabet
from structpr.core.errors import InputError
from structpr.core.symbols import SymbolSet, quote


class PatternError(InputError):
    """A fault at an offset within one terminal or pattern."""

    def __init__(self, message: str, offset: int = 0, mend: str | None = None) -> None:
        super().__init__(message)
        self.offset = offset
        self.mend = mend


def within(symbols: SymbolSet, alphabet: Alphabet, *, partly: bool = False) -> SymbolSet:
    """The canonical spellings of symbols that the alphabet must hold: all, or `partly` some."""
    symbols = alphabet.terminal(symbols)
    declared = alphabet.symbols
    if declared is None:
        return symbols
    if partly and (common := symbols & declared):
        return common
    outsider = next((symbol for symbol in symbols if symbol not in declared), None)
    if outsider is None:
        return symbols
    if alphabet.name:
        shown, mend = alphabet.name, f"its symbols are {' '.join(declared)}"
        outsider = outsider.upper()
    else:
        shown, mend = f"{declared!s:.60}", "add it to the alphabet, or take it out here"
    if alphabet.name == "dna" and outsider in "RYSWKMBDHVN":
        mend = 'for ambiguity codes write a set, or a class such as `= iupac "TATAWR"`'
    raise PatternError(f"{quote(outsider)} is not in the alphabet {shown}", mend=mend)
