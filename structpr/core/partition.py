"""Symbols that no set of a given family tells apart, numbered, so that tables stay small."""

from __future__ import annotations

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array
from structpr.core.batch import code_dtype
from structpr.core.symbols import SymbolSet

_KEPT_LOOKUPS = 4


class Partition:
    """The coarsest cut of all symbols into *atoms* of which each given set is a union.

    >>> partition = Partition([SymbolSet.span("a", "f"), SymbolSet.of("c")])
    >>> [partition.atom_of(symbol) for symbol in "acdx"]
    [1, 2, 1, 0]
    """

    def __init__(self, sets: Iterable[SymbolSet]) -> None:
        sets = list(dict.fromkeys(sets))
        # Pieces: the ranges between neighbouring bounds, each named word, and all other words.
        self._bounds = sorted({0, sys.maxunicode + 1}.union(*(each.bounds for each in sets)))
        words = sorted(frozenset[str]().union(*(each.words for each in sets)))
        self._words = {word: piece for piece, word in enumerate(words, len(self._bounds) - 1)}
        holders: list[list[int]] = [[] for _ in range(len(self._bounds) + len(words))]
        for number, each in enumerate(sets):
            for piece in self._pieces(each):
                holders[piece].append(number)
        atoms: dict[tuple[int, ...], int] = {}
        self._atom_of_piece = [atoms.setdefault(tuple(held), len(atoms)) for held in holders]
        self.size = len(atoms)
        self._lookups: dict[int, tuple[Sequence[str], Alphabet, Array]] = {}

    def _pieces(self, symbols: SymbolSet) -> list[int]:
        pieces: list[int] = []
        for start, stop in symbols.ranges():
            pieces += range(bisect_left(self._bounds, start), bisect_left(self._bounds, stop))
        if not symbols.other_words:
            return pieces + [self._words[word] for word in symbols.words]
        return pieces + [piece for word, piece in self._words.items() if word in symbols] + [-1]

    def atom_of(self, symbol: str) -> int:
        if len(symbol) == 1:
            return self._atom_of_piece[bisect_right(self._bounds, ord(symbol)) - 1]
        return self._atom_of_piece[self._words.get(symbol, -1)]

    def atoms_of(self, symbols: SymbolSet) -> list[int]:
        """The atoms, in order, of one of the given sets."""
        return sorted({self._atom_of_piece[piece] for piece in self._pieces(symbols)})

    def within(self, coarser: Partition) -> Array:
        """For each atom, the atom that holds it in a partition by some of the same sets."""
        outer = np.empty(self.size, np.intp)
        # No symbol is empty, so "" stands for the words that no set names.
        members = [*map(chr, self._bounds[:-1]), *self._words, ""]
        outer[self._atom_of_piece] = [coarser.atom_of(member) for member in members]
        return outer

    @cached_property
    def atoms(self) -> tuple[SymbolSet, ...]:
        """The symbols of each atom."""
        pieces = [
            *(SymbolSet(pair) for pair in zip(self._bounds, self._bounds[1:], strict=False)),
            *map(SymbolSet.of, self._words),
            SymbolSet(words=frozenset(self._words), other_words=True),
        ]
        members: list[list[SymbolSet]] = [[] for _ in range(self.size)]
        for atom, piece in zip(self._atom_of_piece, pieces, strict=True):
            members[atom].append(piece)
        return tuple(map(SymbolSet.union, members))

    def lookup(self, vocabulary: Sequence[str], alphabet: Alphabet) -> Array:
        """The atom of each code of a batch."""
        known = self._lookups.get(id(vocabulary))
        if known and known[1] is alphabet:
            return known[2]
        atoms = [self.atom_of(alphabet.canonical(symbol)) for symbol in vocabulary]
        lookup = np.array(atoms, code_dtype(self.size))
        # The chunks of a batch share its vocabulary, and batch after batch has ASCII.
        recent = list(self._lookups.items())[-_KEPT_LOOKUPS:]
        self._lookups = dict([*recent, (id(vocabulary), (vocabulary, alphabet, lookup))])
        return lookup
