"""Strings with symbols that are uncertain, or outside the alphabet."""

from collections.abc import Callable

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Bools
from structpr.core.batch import Batch


def holding_codes(batch: Batch, alphabet: Alphabet) -> Bools:
    """Which strings hold an uncertain symbol."""
    return _holding(batch, lambda symbol: alphabet.canonical(symbol) in alphabet.codes)


def holding_outsiders(batch: Batch, alphabet: Alphabet) -> Bools:
    """Which strings hold a symbol outside a declared alphabet."""
    if alphabet.symbols is None:
        return np.zeros(len(batch), bool)
    return _holding(batch, lambda symbol: alphabet.canonical(symbol) not in alphabet.observable)


def _holding(batch: Batch, wanted: Callable[[str], bool]) -> Bools:
    flags = np.fromiter(map(wanted, batch.vocabulary), bool, len(batch.vocabulary))
    if not flags.any() or not len(batch.codes):
        return np.zeros(len(batch), bool)
    from structpr.kernels.presence import strings_holding

    return strings_holding(batch.codes, batch.offsets, flags)
