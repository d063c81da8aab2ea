"""Strings with symbols that are uncertain, or outside the alphabet."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Bools
from structpr.core.batch import ASCII, Batch
from structpr.core.costs import KINDS, Costs, Entry

_Test = Callable[[str, Alphabet], bool]  # of a symbol in its canonical spelling


def holding_codes(batch: Batch, alphabet: Alphabet) -> Bools:
    """Which strings hold an uncertain symbol."""
    return _holding(batch, alphabet, _is_code)


def holding_outsiders(batch: Batch, alphabet: Alphabet) -> Bools:
    """Which strings hold a symbol outside a declared alphabet."""
    return _holding(batch, alphabet, _is_outsider)


def holding_unnamed(batch: Batch, alphabet: Alphabet) -> Bools:
    """Which strings hold a symbol that no terminal can name: an uncertain one, or an outsider."""
    return _holding(batch, alphabet, _is_unnamed)


def _is_code(symbol: str, alphabet: Alphabet) -> bool:
    return symbol in alphabet.codes


def _is_outsider(symbol: str, alphabet: Alphabet) -> bool:
    return alphabet.symbols is not None and symbol not in alphabet.observable


def _is_unnamed(symbol: str, alphabet: Alphabet) -> bool:
    return symbol in alphabet.codes or symbol not in alphabet.universe


def is_only_for_outsiders(noise: Costs | None, alphabet: Alphabet) -> bool:
    """Whether there is noise, but it allows no edit among the alphabet's own symbols."""
    if noise is None or noise.default("missing", 0) or noise.default("extra", 0):
        return False
    named = [entry for kind in KINDS for entry in noise.named(kind)]
    return named == [Entry("substitute", 0, alphabet.universe, alphabet.universe)]


def _flags(vocabulary: Sequence[str], alphabet: Alphabet, wanted: _Test) -> Bools:
    return np.array([wanted(alphabet.canonical(symbol), alphabet) for symbol in vocabulary], bool)


@lru_cache(maxsize=16)
def _ascii_flags(alphabet: Alphabet, wanted: _Test) -> Bools:
    return _flags(ASCII, alphabet, wanted)


def _holding(batch: Batch, alphabet: Alphabet, wanted: _Test) -> Bools:
    if batch.vocabulary is ASCII:
        flags = _ascii_flags(alphabet, wanted)
    else:
        flags = _flags(batch.vocabulary, alphabet, wanted)
    if not flags.any() or not len(batch.codes):
        return np.zeros(len(batch), bool)
    from structpr.kernels.presence import strings_holding

    return strings_holding(batch.codes, batch.offsets, flags)
