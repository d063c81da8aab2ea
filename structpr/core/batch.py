"""Many strings packed into two arrays, which is how kernels take them."""

from __future__ import annotations

import ctypes
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, pairwise
from typing import Any, cast

import numpy as np

from structpr.core.alphabet import Alphabet, String, nfc
from structpr.core.arrays import Array, offsets_of, ragged_range
from structpr.core.coded import shared_vocabulary
from structpr.core.columns import ArrowStrings
from structpr.core.errors import InputError

ASCII = tuple(map(chr, range(128)))
_utf8_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)(
    ("PyUnicode_AsUTF8", ctypes.pythonapi)
)


@dataclass(frozen=True, eq=False)
class Batch:
    """String `i` is `vocabulary[code] for code in codes[offsets[i]:offsets[i + 1]]`."""

    codes: Array  # read-only; see `code_dtype`
    offsets: Array
    vocabulary: Sequence[str]

    def __post_init__(self) -> None:
        self.codes.flags.writeable = False

    @staticmethod
    def pack(strings: Sequence[Any], words: bool = False) -> Batch:
        """Pack texts or lists of symbols. Text splits at white space if `words` is set."""
        if isinstance(strings, PackedStrings) and not words:
            return strings.batch
        if isinstance(strings, ArrowStrings) and not words:
            return _pack_utf8(strings)
        if words and (vocabulary := shared_vocabulary(strings)) is not None:
            parts = [string.codes for string in strings]
            codes = np.concatenate(parts, dtype=code_dtype(len(vocabulary)))
            return Batch(codes, _offsets(strings), vocabulary)
        if not words:
            try:
                text = "".join(strings)
            except TypeError:
                pass
            else:
                return _pack_characters(strings, text)
        return _pack_symbols(strings, words)

    @staticmethod
    def read(strings: Sequence[Any], alphabet: Alphabet) -> Batch:
        """Pack strings as an alphabet splits them."""
        batch = Batch.pack(strings, alphabet.words)
        if alphabet.stop is None or alphabet.stop not in batch.vocabulary:
            return batch
        filled = np.flatnonzero(batch.lengths)
        lasts = batch.offsets[filled + 1] - 1
        stopped = batch.codes[lasts] == batch.vocabulary.index(alphabet.stop)
        if not stopped.any():
            return batch
        lengths = batch.lengths.copy()
        lengths[filled[stopped]] -= 1
        return Batch(np.delete(batch.codes, lasts[stopped]), offsets_of(lengths), batch.vocabulary)

    def __reduce__(self) -> tuple[Any, ...]:
        ascii = self.vocabulary is ASCII  # which must stay the very same object
        return _unpickled, (self.codes, self.offsets, None if ascii else self.vocabulary)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> Array:
        return self.offsets[1:] - self.offsets[:-1]

    def symbols(self, index: int) -> list[str]:
        """One string, unpacked."""
        codes = self.codes[self.offsets[index] : self.offsets[index + 1]]
        return [self.vocabulary[code] for code in codes.tolist()]

    def take(self, indices: Array) -> Batch:
        """The batch of some of the strings."""
        lengths = self.lengths[indices]
        codes = self.codes[ragged_range(self.offsets[indices], lengths)]
        return Batch(codes, offsets_of(lengths), self.vocabulary)

    def windows(self, begins: Array, ends: Array) -> Batch:
        """Ranges of the codes, which may overlap, as strings for the sweep. Nothing is copied."""
        made = Batch(self.codes, np.append(begins, 0), self.vocabulary)
        made.__dict__["lengths"] = ends - begins
        return made

    def canonical(self, alphabet: Alphabet) -> Batch:
        """The same strings over a vocabulary of just their symbols, in canonical spelling."""
        used = np.zeros(len(self.vocabulary), bool)
        used[self.codes] = True
        spelt = [
            alphabet.canonical(self.vocabulary[code]) for code in np.flatnonzero(used).tolist()
        ]
        numbers = {symbol: number for number, symbol in enumerate(sorted(set(spelt)))}
        recode = np.zeros(len(used), code_dtype(len(numbers)))
        recode[used] = [numbers[symbol] for symbol in spelt]
        return Batch(recode[self.codes], self.offsets, list(numbers))


@dataclass(frozen=True)
class PackedStrings(Sequence[str]):
    """An ASCII batch that serves as a list of `str`, which are made only if they are needed."""

    batch: Batch

    def __len__(self) -> int:
        return len(self.batch)

    def __getitem__(self, index: Any) -> Any:
        rows = range(len(self))[index]
        offsets = self.batch.offsets
        if isinstance(rows, int):
            return self.batch.codes[offsets[rows] : offsets[rows + 1]].tobytes().decode()
        own = offsets[rows.start : max(rows.start, rows.stop) + 1]
        return PackedStrings(Batch(self.batch.codes[own[0] : own[-1]], own - own[0], ASCII))

    def __iter__(self) -> Iterator[str]:
        text = self.batch.codes.tobytes().decode()
        return (text[begin:end] for begin, end in pairwise(self.batch.offsets.tolist()))


def code_dtype(n_codes: int) -> type[np.unsignedinteger[Any]]:
    """One of only two dtypes, because each one costs a compilation."""
    return np.uint8 if n_codes <= 256 else np.uint32


def as_list(strings: Iterable[String]) -> list[Any]:
    """The strings of any iterable, or of a NumPy, pandas, Polars or Arrow column."""
    if isinstance(strings, str | bytes):
        raise TypeError("expected several strings, not one bare str; write [string] for one")
    if isinstance(strings, PackedStrings | ArrowStrings):
        return cast(list[Any], strings)
    if hasattr(strings, "columns"):
        raise TypeError("expected one column of strings, not a whole table")
    for method in ("to_pylist", "tolist", "to_list"):
        if hasattr(strings, method):
            return as_list(getattr(strings, method)())
    return strings if isinstance(strings, list) else list(strings)


def ascii_codes(text: str) -> Array:
    """The bytes of an ASCII text, read-only. A long one is not copied: CPython stores it so."""
    if len(text) < 100_000:
        return np.frombuffer(text.encode(), np.uint8)
    buffer: Any = (ctypes.c_ubyte * len(text)).from_address(_utf8_address(text))
    buffer.owner = text
    return np.frombuffer(memoryview(buffer).toreadonly(), np.uint8)


def _unpickled(codes: Array, offsets: Array, vocabulary: Sequence[str] | None) -> Batch:
    return Batch(codes, offsets.copy(), ASCII if vocabulary is None else vocabulary)


def _offsets(strings: Sequence[Any]) -> Array:
    return offsets_of(np.fromiter(map(len, strings), np.int64, len(strings)))


def _pack_characters(strings: Sequence[str], text: str) -> Batch:
    if text.isascii():
        return Batch(ascii_codes(text), _offsets(strings), ASCII)
    if not unicodedata.is_normalized("NFC", text):
        strings = [nfc(string) for string in strings]
        text = "".join(strings)
    return _pack_points(text, _offsets(strings))


def _pack_utf8(strings: ArrowStrings) -> Batch:
    codes, offsets = strings.utf8()
    if codes.max(initial=0) < len(ASCII):
        return Batch(codes, offsets, ASCII)
    text = str(codes.data, "utf-8")
    if not unicodedata.is_normalized("NFC", text):
        return _pack_characters(list(strings), text)
    continuing = np.flatnonzero(codes >> 6 == 2)
    return _pack_points(text, offsets - np.searchsorted(continuing, offsets))


def _pack_points(text: str, offsets: Array) -> Batch:
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    present = np.zeros(int(points.max()) + 1, bool)
    present[points] = True
    used = np.flatnonzero(present)
    recode = np.empty(len(present), code_dtype(len(used)))
    recode[used] = np.arange(len(used))
    return Batch(recode[points], offsets, [chr(point) for point in used.tolist()])


def _pack_symbols(strings: Sequence[Any], words: bool) -> Batch:
    lists = [
        (string.split() if words else nfc(string)) if isinstance(string, str) else _listed(string)
        for string in strings
    ]
    offsets = _offsets(lists)
    numbers: defaultdict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(
        map(numbers.__getitem__, chain.from_iterable(lists)), np.uint32, offsets[-1]
    )
    for symbol in numbers:
        if not isinstance(symbol, str):
            raise TypeError(f"a symbol must be a str, not {symbol!r}")
    if "" in numbers:
        raise InputError("a symbol must not be the empty str")
    return Batch(codes.astype(code_dtype(len(numbers))), offsets, list(map(nfc, numbers)))


def _listed(string: Any) -> Sequence[Any]:
    if isinstance(string, list | tuple):
        return string
    if isinstance(string, bytes) or not isinstance(string, Iterable):
        raise TypeError(f"a string must be a str or a list of symbols, not {string!r:.40}")
    return as_list(string)
