"""Labelled strings, checked and packed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from structpr.classes.encoding import Encoding
from structpr.core.alphabet import BUILT_IN, Alphabet, String, nfc, show
from structpr.core.arrays import Array
from structpr.core.batch import Batch, as_list, code_dtype
from structpr.core.errors import InputError
from structpr.core.folds import numbered
from structpr.core.symbols import SymbolSet, quote

# "dna", "protein", "words", or symbols to allow beside those of the training strings.
AlphabetLike = Alphabet | Iterable[str] | None

_MOST_SHOWN = 5


@dataclass(frozen=True, eq=False)
class Sample:
    """The batch's vocabulary is the whole alphabet, and every class has a string."""

    batch: Batch
    codes: Array  # each string's index into `classes`
    classes: Array  # the labels as they were given, sorted
    alphabet: Alphabet
    rows: Array  # where each string stood in the input
    places: Sequence[str] | None = None  # of the input's rows, for messages
    encode: Encoding | None = None  # what made the strings

    @staticmethod
    def of(
        X: Any, y: Any, alphabet: AlphabetLike = None, places: Sequence[str] | None = None
    ) -> Sample:
        """`alphabet` is as the learners take it. An encoder's output brings its own."""
        strings = as_list(X)
        classes, codes = read_labels(y, places)
        if len(strings) != len(codes):
            raise InputError(f"there are {len(strings)} strings, but {len(codes)} labels")
        chosen = read_alphabet(getattr(X, "alphabet", None) if alphabet is None else alphabet)
        try:
            batch = Batch.read(strings, chosen)
        except TypeError as error:
            raise InputError(f"{error}; numbers need an encoder, such as SAX") from None
        if not chosen.words and any(len(symbol) > 1 for symbol in batch.vocabulary):
            chosen = replace(chosen, words=True)
            batch = Batch.pack(strings, True)
        batch = batch.canonical(chosen)
        if not chosen.name and not isinstance(alphabet, Alphabet):
            seen = SymbolSet.listing(batch.vocabulary) | (chosen.symbols or SymbolSet())
            chosen = replace(chosen, symbols=seen or None)
        vocabulary = sorted({*(chosen.symbols or ()), *batch.vocabulary})
        number = {symbol: code for code, symbol in enumerate(vocabulary)}
        recode = np.array([number[s] for s in batch.vocabulary], code_dtype(len(vocabulary)))
        batch = Batch(recode[batch.codes], batch.offsets, vocabulary)
        encode = getattr(X, "encoding", None)
        sample = Sample(batch, codes, classes, chosen, np.arange(len(codes)), places, encode)
        if chosen.name:
            sample._refuse_outsiders()
        return sample

    def _refuse_outsiders(self) -> None:
        outside = np.array([s not in self.alphabet.universe for s in self.batch.vocabulary])
        if outside.any():
            at = np.flatnonzero(outside[self.batch.codes])
            strings = np.unique(np.searchsorted(self.batch.offsets, at, "right") - 1)
            symbol = quote(self.batch.vocabulary[self.batch.codes[at[0]]])
            raise InputError(
                f"{symbol} is not in the alphabet {self.alphabet.name}; leave the alphabet out, "
                f"or these strings:{self.listing(strings)}"
            )

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def names(self) -> list[str]:
        """The classes' names in the model."""
        return [nfc(str(label)) for label in self.classes.tolist()]

    @cached_property
    def members(self) -> list[Array]:
        """The strings of each class."""
        order = np.argsort(self.codes, kind="stable")
        return np.split(order, np.bincount(self.codes).cumsum()[:-1])

    @cached_property
    def copies(self) -> Array:
        """A number for each string, which it shares with those that the model reads alike."""
        codes = self.batch.codes
        bounds = pairwise(self.batch.offsets.tolist())
        return numbered(codes[begin:end].tobytes() for begin, end in bounds)

    @property
    def n_distinct(self) -> int:
        return int(self.copies.max(initial=-1)) + 1

    @property
    def n_symbols(self) -> int:
        return len(self.batch.vocabulary)

    def take(self, strings: Array) -> Sample:
        """Some of the strings, and just their classes."""
        present, codes = np.unique(self.codes[strings], return_inverse=True)
        batch, classes = self.batch.take(strings), self.classes[present]
        return replace(self, batch=batch, codes=codes, classes=classes, rows=self.rows[strings])

    def string(self, index: int) -> String:
        return self.alphabet.join(self.batch.symbols(index))

    def strings(self, indices: Iterable[int] | None = None) -> list[String]:
        return list(map(self.string, range(len(self)) if indices is None else indices))

    def listing(self, strings: Array) -> str:
        """A line for each of the first few strings: its place, its label and itself."""
        lines = [
            f"{place(self.places, self.rows[at])}: {self.names[self.codes[at]]} "
            f"{show(self.string(at)):.70}"
            for at in strings[: 2 * _MOST_SHOWN].tolist()
        ]
        if len(strings) > len(lines):
            lines.append(f"and {len(strings) - len(lines)} more")
        return "".join(f"\n  {line}" for line in lines)


def place(places: Sequence[str] | None, row: int) -> str:
    return f"row {row + 1}" if places is None else places[row]


def read_labels(y: Any, places: Sequence[str] | None = None) -> tuple[Array, Array]:
    """The sorted classes, and each row's index among them."""
    if y is None or isinstance(y, str):
        raise InputError("learning needs a label for each string, as in fit(strings, labels)")
    labels = as_list(y)
    if not labels:
        raise InputError("there are no strings to learn from")
    try:
        distinct = dict.fromkeys(labels)
    except TypeError:
        raise InputError("each label must be one name or number, not a list") from None
    blank = {x for x in distinct if x is None or str(x).strip() in ("", "<NA>") or x != x}
    if blank:
        rows = [row for row, label in enumerate(labels) if label in blank]
        listed = ", ".join(place(places, row) for row in rows[:_MOST_SHOWN])
        if len(rows) > _MOST_SHOWN:
            listed += " and more"
        raise InputError(f"there is no label in {listed}")
    if len({isinstance(label, str) for label in distinct}) > 1:
        raise InputError("the labels mix text and numbers; make them all one or the other")
    classes = sorted(distinct)
    if len({nfc(str(label)) for label in classes}) < len(classes):
        raise InputError(
            "two labels look the same, but are spelt with different Unicode characters"
        )
    number = {label: code for code, label in enumerate(classes)}
    return np.array(classes), np.fromiter(map(number.__getitem__, labels), np.int64, len(labels))


def read_alphabet(given: AlphabetLike) -> Alphabet:
    if given is None or isinstance(given, Alphabet):
        return given or Alphabet()
    if isinstance(given, str) and given.lower() in (*BUILT_IN, "words"):
        return BUILT_IN.get(given.lower(), Alphabet(words=True))
    symbols = list(nfc(given)) if isinstance(given, str) else list(given)
    if not all(isinstance(symbol, str) and symbol for symbol in symbols):
        raise InputError(
            f"an alphabet is dna, protein, words or a list of symbols, not {given!r:.40}"
        )
    words = any(len(nfc(symbol)) > 1 for symbol in symbols)
    return Alphabet(SymbolSet.listing(map(nfc, symbols)) or None, words)
