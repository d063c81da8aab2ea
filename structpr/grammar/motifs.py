"""The motif notations of sequence analysis: PROSITE patterns and IUPAC nucleotide codes."""

import re

from structpr.core.alphabet import BUILT_IN, NUCLEOTIDE_CODES, Alphabet
from structpr.core.symbols import SymbolSet, quote
from structpr.grammar.expressions import Anchor, Expression, Repeat, Terminal, choose, concatenate
from structpr.grammar.regex import repeat_counts
from structpr.grammar.terminals import PatternError, within

# Inosine, I, is no IUPAC code. It is usual in primers, where it pairs with any base.
_BASES = {"A": "A", "C": "C", "G": "G", "T": "T", "U": "T", **NUCLEOTIDE_CODES, "I": "ACGT"}

_ELEMENT = re.compile(
    r"""\s*(?P<start><)?\s*
        (?:(?P<residue>[A-Z])|\[(?P<or_start><)?(?P<any>[A-Z]+)(?P<or_end>>)?\]|\{(?P<none>[A-Z]+)\})
        (?P<count>\(\s*[0-9]+\s*(?:,\s*[0-9]+\s*)?\))?
        \s*(?P<end>>)?\s*(?:-(?=\s*[^\s.])|\.\s*\Z)?""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)


def parse_iupac(motif: str, alphabet: Alphabet) -> Expression:
    """The expression of a motif such as `TATAWR`. Raises `PatternError`."""
    items = []
    for offset, code in enumerate(motif):
        if code.upper() in _BASES:
            items.append(Terminal(within(SymbolSet.listing(_BASES[code.upper()]), alphabet)))
        elif not code.isspace():
            mend = f"the codes are {' '.join(_BASES)}"
            raise PatternError(f"{quote(code)} is not an IUPAC nucleotide code", offset, mend)
    if not items:
        raise PatternError("the motif is empty")
    return concatenate(items)


def parse_prosite(pattern: str, alphabet: Alphabet) -> Expression:
    """The expression of a pattern such as `<C-x(2,4)-{P}-[G>].` Raises `PatternError`."""
    items: list[Expression] = []
    at = 0
    while at < len(pattern) or not items:
        element = _ELEMENT.match(pattern, at)
        if element is None:
            mend = "elements are A, x, [AB] and {AB}, each with an optional (n) or (m,n)"
            raise PatternError("this is not an element of a PROSITE pattern", at, mend)
        early = (element["end"] or element["or_end"]) and element.end() < len(pattern)
        if early or (items and (element["start"] or element["or_start"])):
            raise PatternError("`<` belongs to the first element, and `>` to the last", at)
        try:
            items.append(_element(element, alphabet))
        except PatternError as error:
            error.offset = at
            raise
        at = element.end()
    return concatenate(items)


def _element(element: re.Match[str], alphabet: Alphabet) -> Expression:
    letters = (element["residue"] or element["any"] or element["none"]).upper()
    anything = alphabet.symbols or alphabet.canonical_set(BUILT_IN["protein"].universe)
    if element["none"]:
        others = alphabet.all_but(SymbolSet.listing(letters))
        symbols = others if alphabet.symbols else others & anything
    else:
        symbols = anything if letters == "X" else within(SymbolSet.listing(letters), alphabet)
    item: Expression = Terminal(symbols)
    if element["count"]:
        least, most = repeat_counts(element["count"])
        if most is not None and most < least:
            raise PatternError(f"the range {element['count']} runs backwards")
        item = Repeat(item, least, most)
    edges = [Anchor(edge == "or_end") for edge in ("or_start", "or_end") if element[edge]]
    before, after = ([Anchor(edge == "end")] if element[edge] else [] for edge in ("start", "end"))
    return concatenate([*before, choose([item, *edges]), *after])
