"""Strings with symbols that are uncertain, or outside the alphabet."""

from collections.abc import Callable

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Bools
from structpr.core.batch import Batch
from structpr.core.costs import KINDS, Costs, Entry


def holding_codes(batch: Batch, alphabet: Alphabet) -> Bools:
    """Which strings hold an uncertain symbol."""
    return _holding(batch, lambda symbol: alphabet.canonical(symbol) in alphabet.codes)


def holding_outsiders(batch: Batch, alphabet: Alphabet) -> Bools:
    """Which strings hold a symbol outside a declared alphabet."""
    if alphabet.symbols is None:
        return np.zeros(len(batch), bool)
    return _holding(batch, lambda symbol: alphabet.canonical(symbol) not in alphabet.observable)


def holding_unnamed(batch: Batch, alphabet: Alphabet) -> Bools:
    """Which strings hold a symbol that no terminal can name: an uncertain one, or an outsider."""

    def unnamed(symbol: str) -> bool:
        spelt = alphabet.canonical(symbol)
        return spelt in alphabet.codes or spelt not in alphabet.universe

    return _holding(batch, unnamed)


def is_only_for_outsiders(noise: Costs | None, alphabet: Alphabet) -> bool:
    """Whether there is noise, but it allows no edit among the alphabet's own symbols."""
    if noise is None or noise.default("missing", 0) or noise.default("extra", 0):
        return False
    named = [entry for kind in KINDS for entry in noise.named(kind)]
    return named == [Entry("substitute", 0, alphabet.universe, alphabet.universe)]


def _holding(batch: Batch, wanted: Callable[[str], bool]) -> Bools:
    flags = np.fromiter(map(wanted, batch.vocabulary), bool, len(batch.vocabulary))
    if not flags.any() or not len(batch.codes):
        return np.zeros(len(batch), bool)
    from structpr.kernels.presence import strings_holding

    return strings_holding(batch.codes, batch.offsets, flags)
