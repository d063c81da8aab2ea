"""The texts of a search as one row of symbols, read a chunk at a time on either strand."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from structpr.core.alphabet import Alphabet, String, nfc
from structpr.core.arrays import Array, Bools, offsets_of, ragged_range
from structpr.core.batch import ASCII, Batch, ascii_codes
from structpr.core.longtext import LongText
from structpr.grammar.expressions import Anchor

_COMPLEMENTS = dict(zip("ACGTURYKMBVDHacgturykmbvdh", "TGCAAYRMKVBHDtgcaayrmkvbhd", strict=True))
_COMPLEMENTED_ASCII = tuple(_COMPLEMENTS.get(symbol, symbol) for symbol in ASCII)
_TRANSLATION = str.maketrans(_COMPLEMENTS)
# Scattered symbols of a text on disk are fetched from blocks of this size.
_BLOCK = 1 << 16


@dataclass(frozen=True)
class Texts:
    """Records in a row. Positions count along the strand, so from the far end if `backward`."""

    content: LongText | Array  # ASCII text, or codes
    vocabulary: Sequence[str]
    offsets: Array
    longest: int  # no match is longer than this
    period: int = 0  # the length of the one record if it is a circle, round which positions wrap
    backward: bool = False
    seeds: Array | None = None  # rising rows of begin and end: only there may a match start

    @staticmethod
    def of(texts: Sequence[Any], alphabet: Alphabet, circular: bool) -> Texts:
        """Only a single text can be circular."""
        first = texts[0] if len(texts) == 1 and not alphabet.words else None
        if isinstance(first, LongText):
            size = len(first) - (first[len(first) - 1 :] == alphabet.stop)
            made = Texts(first, ASCII, np.array([0, size]), size)
        else:
            held = [text[:] if isinstance(text, LongText) else text for text in texts]
            batch = Batch.read(held, alphabet)
            longest = int(batch.lengths.max(initial=0))
            made = Texts(batch.codes, batch.vocabulary, batch.offsets, longest)
        return replace(made, period=len(made)) if circular else made

    def __len__(self) -> int:
        return int(self.offsets[-1])

    def mirrored(self) -> Texts:
        """The same symbols, read from the other end."""
        return replace(self, offsets=len(self) - self.offsets[::-1], backward=not self.backward)

    def on_minus_strand(self) -> Texts:
        return replace(self.mirrored(), vocabulary=complemented(self.vocabulary))

    def records(self, first: int, stop: int) -> Texts:
        """Some of the records, as texts of their own."""
        if stop - first == len(self.offsets) - 1:
            return self
        offsets = self.offsets[first : stop + 1]
        codes = self._slice(offsets[0], offsets[-1])
        return replace(self, content=codes, offsets=offsets - offsets[0])

    def excerpts(self, begins: Array, ends: Array, stops: Array | None = None) -> Excerpts:
        """Some ranges as records of their own, in which matches start before `stops`."""
        offsets = offsets_of(ends - begins)
        seeds = None
        if stops is not None:
            seeds = np.column_stack([offsets[:-1], offsets[:-1] + stops - begins])
        shared = self.content, self.vocabulary, offsets, self.longest
        return Excerpts(*shared, backward=self.backward, seeds=seeds, source=self, begins=begins)

    def as_stored(self, begin: int, end: int) -> Array:
        """The codes of a range, in the order in which they are stored."""
        if self.backward:
            begin, end = len(self) - end, len(self) - begin
        if not self.period:
            return self._slice(begin, end)
        parts = [
            self._slice(max(0, begin - turn), min(self.period, end - turn))
            for turn in range(begin - begin % self.period, end, self.period)
        ]
        return read_only(np.concatenate(parts))

    def _slice(self, begin: int, end: int) -> Array:
        part = self.content[begin:end]
        return ascii_codes(part) if isinstance(part, str) else part

    def batch(self, begin: int, end: int) -> Batch:
        """A range as one string."""
        codes = self.as_stored(begin, end)
        ordered = codes[::-1].copy() if self.backward else codes
        return Batch(ordered, np.array([0, end - begin]), self.vocabulary)

    def codes_at(self, positions: Array) -> Array:
        stored = (len(self) - 1 - positions if self.backward else positions) % len(self)
        if not isinstance(self.content, LongText):
            picked: Array = self.content[stored]
            return picked
        codes = np.empty(len(stored), np.uint8)
        blocks = stored // _BLOCK
        firsts = np.flatnonzero(np.diff(blocks, prepend=-1))
        for first, stop in zip(firsts, np.append(firsts[1:], len(stored)), strict=False):
            begin = int(blocks[first]) * _BLOCK
            codes[first:stop] = self._slice(begin, begin + _BLOCK)[stored[first:stop] - begin]
        return codes

    def holds(self, anchor: Anchor, positions: Array) -> Bools:
        """Whether an anchor holds for matches that start, or `at_end` end, at some positions."""
        at_edge: Bools = self.offsets[np.searchsorted(self.offsets[:-1], positions)] == positions
        if self.period:
            at_edge[:] = False
        if anchor.word is None:
            return at_edge
        in_word = np.array([symbol in anchor.word for symbol in self.vocabulary])
        before = in_word[self.codes_at(positions - 1)]
        after = in_word[self.codes_at(positions)]
        inner, outer = (before, after) if anchor.at_end else (after, before)
        bounded: Bools = inner != (outer & ~at_edge)
        return bounded

    def held(self, anchors: Sequence[Anchor], positions: Array, at_end: bool) -> Array:
        """For each start, or each end, a number whose bit i says that anchor i holds there."""
        bits = np.zeros(len(positions), np.int64)
        for index, anchor in enumerate(anchors):
            if anchor.at_end == at_end:
                bits[self.holds(anchor, positions)] += 1 << index
        return bits

    def record_at(self, positions: Array) -> Array:
        """The record of the symbol at each position."""
        records: Array = np.searchsorted(self.offsets, positions, "right") - 1
        return records

    def room_after(self, starts: Array) -> Array:
        """The greatest length of a match from each start."""
        if self.period:
            return np.full(len(starts), self.period)
        room: Array = self.offsets[self.record_at(starts) + 1] - starts
        return room

    def seeds_within(self, begin: int, end: int) -> Array:
        """The seeds of a range, counted from its beginning."""
        if self.seeds is None:
            return np.array([[0, end - begin]])
        first = np.searchsorted(self.seeds[:, 1], begin, "right")
        stop = np.searchsorted(self.seeds[:, 0], end)
        seeds: Array = self.seeds[first:stop].clip(begin, end) - begin
        return seeds

    def chunks(self, size: int) -> Iterator[tuple[int, int]]:
        return ((begin, min(begin + size, len(self))) for begin in range(0, len(self), size))


@dataclass(frozen=True, kw_only=True)
class Excerpts(Texts):
    """Ranges of other texts, which may overlap. Anchors hold where they hold in the source."""

    source: Texts
    begins: Array  # of each record, in the source

    def in_source(self, positions: Array) -> Array:
        """Where the symbols at some positions lie in the source."""
        records = self.record_at(positions)
        moved: Array = positions - self.offsets[records] + self.begins[records]
        return moved

    def mirrored(self) -> Texts:
        return self._within(self.source.mirrored())

    def on_minus_strand(self) -> Texts:
        return self._within(self.source.on_minus_strand())

    def _within(self, mirror: Texts) -> Texts:
        """The same ranges, in the source as it is read from its other end."""
        ends = len(mirror) - self.begins[::-1]
        return mirror.excerpts(ends - np.diff(self.offsets)[::-1], ends)

    def as_stored(self, begin: int, end: int) -> Array:
        first, last = self.record_at(np.array([begin, end - 1])).tolist()
        if first == last:
            shift = int(self.begins[first] - self.offsets[first])
            return self.source.as_stored(begin + shift, end + shift)
        codes = self.codes_at(np.arange(begin, end))
        return read_only(codes[::-1].copy() if self.backward else codes)

    def codes_at(self, positions: Array) -> Array:
        return self.source.codes_at(self.in_source(positions))

    def holds(self, anchor: Anchor, positions: Array) -> Bools:
        if anchor.at_end:
            return self.source.holds(anchor, self.in_source(positions - 1) + 1)
        return self.source.holds(anchor, self.in_source(positions))


def read_only(codes: Array) -> Array:
    """A writable array is another type to a kernel, which would be compiled again for it."""
    codes.flags.writeable = False
    return codes


def merged_spans(begins: Array, ends: Array) -> Array:
    """Rising, disjoint rows of begin and end that cover the same as some ranges."""
    order = np.argsort(begins, kind="stable")
    begins = begins[order]
    ends = np.maximum.accumulate(ends[order])
    apart = np.flatnonzero(begins[1:] > ends[:-1])
    return np.column_stack(
        [np.append(begins[:1], begins[apart + 1]), np.append(ends[apart], ends[-1:])]
    )


def positions_in(spans: Array) -> Array:
    return ragged_range(spans[:, 0], spans[:, 1] - spans[:, 0])


def spans_at(positions: Array) -> Array:
    return positions[:, None] + np.arange(2)


def complemented(vocabulary: Sequence[str]) -> Sequence[str]:
    """What each code stands for on the minus strand."""
    if vocabulary is ASCII:
        return _COMPLEMENTED_ASCII
    return [_COMPLEMENTS.get(symbol, symbol) for symbol in vocabulary]


def reverse_complement(text: str) -> str:
    return text[::-1].translate(_TRANSLATION)


def positions_as_given(text: String, alphabet: Alphabet) -> tuple[Array, Array] | None:
    """If NFC changes a text: for each of its symbols, where that begins and ends in the text."""
    if alphabet.words or not isinstance(text, str) or unicodedata.is_normalized("NFC", text):
        return None
    spans = []
    begin = 0
    for end in range(1, len(text) + 1):
        cluster = text[begin:end]
        following = text[end : end + 1]
        apart = not following or not unicodedata.combining(nfc(following)[0])
        if apart and nfc(cluster + following) == nfc(cluster) + nfc(following):
            spans += [(begin, end)] * len(nfc(cluster))
            begin = end
    begins, ends = np.array(spans).T
    return begins, ends
