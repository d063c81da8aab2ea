r"""Short names, such as `\w`, for the sets of all Unicode that patterns can write."""

from functools import lru_cache
from itertools import compress

from structpr.core.alphabet import Alphabet
from structpr.core.symbols import SymbolSet
from structpr.grammar.regex import character_set

# These four share no character and leave none out: digits, letters, blanks and all else.
_PIECES = (r"\d", r"[^\W\d]", r"\s", r"[^\w\s]")
# Each union of them, by the initials of its pieces.
_NAMES = {
    "d": r"\d", "l": r"[^\W\d]", "b": r"\s", "e": r"[^\w\s]",
    "dl": r"\w", "db": r"[\d\s]", "de": r"\d, [^\w\s]",
    "lb": r"[^\W\d], \s", "le": r"[^\d\s]", "be": r"\W",
    "dlb": r"[\w\s]", "dle": r"\S", "dbe": r"[\d\W]", "lbe": r"\D",
}  # fmt: skip
_FEWEST_RANGES = 8  # of a set that is worth a name
_BEYOND_LATIN = 0x2000  # Each piece has members from here on.


@lru_cache(maxsize=256)
def nearest_named(symbols: SymbolSet, alphabet: Alphabet) -> tuple[str, SymbolSet] | None:
    r"""The name and the members of a set from which this one differs in fewer ranges than it has.

    >>> nearest_named(character_set(r"[\w-]", Alphabet()), Alphabet())[0]
    '\\w'
    """
    if alphabet.words or alphabet.symbols is not None:
        return None
    if len(symbols.bounds) < 2 * _FEWEST_RANGES or symbols.bounds[-1] < _BEYOND_LATIN:
        return None
    pieces = (character_set(text, alphabet) for text in _PIECES)
    held = [2 * (piece & symbols).size > piece.size for piece in pieces]
    name = _NAMES.get("".join(compress("dlbe", held)))
    if name is None:
        return None
    members = SymbolSet.union(character_set(text, alphabet) for text in name.split(", "))
    differing = (symbols - members) | (members - symbols)
    return (name, members) if 2 * len(differing.bounds) < len(symbols.bounds) else None
