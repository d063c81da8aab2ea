"""The texts of a search as one row of symbols, read a chunk at a time on either strand."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from structpr.core.alphabet import Alphabet, String, nfc
from structpr.core.arrays import Array, offsets_of
from structpr.core.batch import ASCII, Batch, ascii_codes
from structpr.core.longtext import LongText

_COMPLEMENTS = dict(zip("ACGTUacgtu", "TGCAAtgcaa", strict=True))
_COMPLEMENTED_ASCII = tuple(_COMPLEMENTS.get(symbol, symbol) for symbol in ASCII)


class Candidates(NamedTuple):
    """Matches in the coordinates of a strand, in which the minus strand counts from the far end."""

    starts: Array
    ends: Array
    costs: Array

    @staticmethod
    def join(parts: Sequence[Candidates]) -> Candidates:
        empty = Candidates(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))
        return Candidates(*map(np.concatenate, zip(empty, *parts, strict=True)))

    def take(self, rows: Array) -> Candidates:
        return Candidates(self.starts[rows], self.ends[rows], self.costs[rows])


@dataclass(frozen=True)
class Texts:
    """Records in a row. With `turn`, the one record is a circle, and is read round twice."""

    content: LongText | Array  # ASCII text, or codes
    vocabulary: Sequence[str]
    offsets: Array
    minus: bool = False
    turn: int = 0

    @staticmethod
    def of(texts: Sequence[Any], alphabet: Alphabet) -> Texts:
        first = texts[0] if len(texts) == 1 and not alphabet.words else None
        if isinstance(first, LongText):
            return Texts(first, ASCII, np.array([0, len(first)]))
        batch = Batch.pack([x[:] if isinstance(x, LongText) else x for x in texts], alphabet.words)
        return Texts(batch.codes, batch.vocabulary, batch.offsets)

    def __len__(self) -> int:
        return int(self.offsets[-1])

    def on_minus_strand(self) -> Texts:
        ascii = self.vocabulary is ASCII
        vocabulary = (
            _COMPLEMENTED_ASCII if ascii else [_COMPLEMENTS.get(x, x) for x in self.vocabulary]
        )
        return Texts(self.content, vocabulary, len(self) - self.offsets[::-1], True, self.turn)

    def round_the_circle(self, lead: int) -> Texts:
        """The one record with `lead` more symbols, from its far end, before it."""
        return Texts(
            self.content,
            self.vocabulary,
            offsets_of(np.array([len(self) + lead])),
            self.minus,
            len(self),
        )

    def forward(self, begin: int, end: int) -> Array:
        """The codes of a range of this strand, in the order in which they are stored."""
        begin, end = (len(self) - end, len(self) - begin) if self.minus else (begin, end)
        if not self.turn:
            return self._stored(begin, end)
        lead = 0 if self.minus else len(self) - self.turn
        begin, size = (begin - lead) % self.turn, end - begin
        parts = (
            self._stored(begin, min(self.turn, begin + size)),
            self._stored(0, max(0, begin + size - self.turn)),
        )
        return Batch(np.concatenate(parts), self.offsets, ()).codes

    def _stored(self, begin: int, end: int) -> Array:
        part = self.content[begin:end]
        return ascii_codes(part) if isinstance(part, str) else part

    def batch(self, begin: int, end: int) -> Batch:
        """A range of this strand as one string."""
        codes = self.forward(begin, end)
        return Batch(
            codes[::-1].copy() if self.minus else codes, np.array([0, end - begin]), self.vocabulary
        )

    def chunks(self, size: int) -> Iterator[tuple[int, int]]:
        return ((begin, min(begin + size, len(self))) for begin in range(0, len(self), size))


def reverse_complement(text: str) -> str:
    return text[::-1].translate(_TRANSLATION)


_TRANSLATION = str.maketrans(_COMPLEMENTS)


def positions_as_given(text: String, alphabet: Alphabet) -> tuple[Array, Array] | None:
    """If NFC changes a text: for each of its symbols, where that begins and ends in the text."""
    if alphabet.words or not isinstance(text, str) or unicodedata.is_normalized("NFC", text):
        return None
    spans, begin = [], 0
    for end in range(1, len(text) + 1):
        cluster, following = text[begin:end], text[end : end + 1]
        apart = not following or not unicodedata.combining(nfc(following)[0])
        if apart and nfc(cluster + following) == nfc(cluster) + nfc(following):
            spans += [(begin, end)] * len(nfc(cluster))
            begin = end
    begins, ends = np.array(spans).T
    return begins, ends
