"""The symbols of a batch as bytes, from which stretches can be cut without making a `str`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from structpr.core.arrays import Array, offsets_of, ragged_range
from structpr.core.batch import ASCII, Batch

# A `str` may hold half of a surrogate pair, which has to come back as it went in.
ERRORS = "surrogatepass"


class Utf8(NamedTuple):
    """Symbol i is `text[places[i]:places[i + 1]]`. Without any places, each is one byte."""

    text: Array  # read-only
    places: Array
    separator: str = ""  # which follows each symbol

    @staticmethod
    def listing(symbols: Sequence[str], separator: str) -> Utf8:
        spelt = [(symbol + separator).encode(errors=ERRORS) for symbol in symbols]
        places = offsets_of(np.array(list(map(len, spelt)), np.int64))
        return Utf8(np.frombuffer(b"".join(spelt), np.uint8), places, separator)

    @staticmethod
    def of(batch: Batch, words: bool) -> Utf8:
        if batch.vocabulary is ASCII and not words:
            return Utf8(batch.codes, np.zeros(0, np.int64))
        vocabulary = Utf8.listing(batch.vocabulary, " " if words else "")
        if len(vocabulary.text) == len(batch.vocabulary):
            text = vocabulary.text[batch.codes]
            places = np.zeros(0, np.int64)
        else:
            sizes = np.diff(vocabulary.places)[batch.codes]
            text = vocabulary.text[ragged_range(vocabulary.places[batch.codes], sizes)]
            places = offsets_of(sizes)
        text.flags.writeable = False
        return Utf8(text, places, vocabulary.separator)
