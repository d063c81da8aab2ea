"""The index of the seeds of many motifs. `kernels/search/seeds.py` describes the method."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, count
from typing import TYPE_CHECKING

import numpy as np

from structpr.core.arrays import Array, Floats, offsets_of, ragged_range
from structpr.core.batch import ASCII
from structpr.core.costs import Costs
from structpr.core.decisions import TOLERANCE
from structpr.core.symbols import SymbolSet
from structpr.engines.channel import POSITION_ROWS
from structpr.engines.search.rows import Row
from structpr.engines.search.scale import Scale, edits_within
from structpr.engines.search.scanning import capacity
from structpr.engines.search.texts import complemented
from structpr.engines.setup import Setup
from structpr.grammar.positions import Position

if TYPE_CHECKING:
    from structpr.kernels.search.seeds import Rows, Seeds, Weights

_MOST_DIGITS = 32
_MOST_KEY_BITS = 22
# A longer key is not worth its larger table if seeds are this rare, or would get hardly rarer.
_RARE_ENOUGH = 0.01
_LEAST_GAIN = 1.2
# The table may list each seed under this many keys, and have this many entries besides.
_KEYS_A_SEED = 16
_FREE_KEYS = 1 << 20
_FOUND_ROWS = 1 << 16
# A larger set, such as `.`, says nothing about which symbols the text is made of.
_LARGEST_TELLING = 1000


def most_edits(costs: Costs, limit: float) -> float:
    """The most edits that a limit allows, without those substitutions that are free."""
    if not (costs.least("missing") and costs.least("extra")):
        return math.inf
    cheapest = min(float(value) for value in costs.values if value)
    return float(np.floor(limit * (1 + 2 * TOLERANCE) / cheapest))


class SeedIndex:
    """Rows that share their costs and their limit. Each is longer than the limit allows edits.

    With n strands, row r on strand s has the number n × r + s.
    """

    def __init__(
        self, rows: Sequence[Row], strands: Sequence[bool], setup: Setup, limit: float
    ) -> None:
        self.setup = setup
        self.strands = strands
        self.edits = int(most_edits(setup.costs, limit))
        self.lengths = np.array([len(row) for row in rows])
        numbers: defaultdict[SymbolSet, int] = defaultdict(count().__next__)
        self._numbers = np.fromiter(map(numbers.__getitem__, chain.from_iterable(rows)), np.int64)
        self._sets = list(numbers)
        gaps = max(edits_within(setup.costs.least(kind), limit) for kind in ("missing", "extra"))
        self._most_gaps = int(min(gaps, self.edits))
        self.longest = int(self.lengths.max()) + self._most_gaps
        self.scale = Scale.of(setup.costs, limit, self.longest, self.longest, capacity(1))
        self._channel = self.scale.channel(list(map(Position, self._sets)), setup.reading)
        self._digits = self._digits_of_atoms()
        self._n_digits = int(self._digits.max()) + 1
        self._digit_bits = max(1, (self._n_digits - 1).bit_length())

    def _free(self, number: int) -> Array:
        """For each atom, whether a set reads it for nothing."""
        free: Array = self._channel.values(number + POSITION_ROWS) == 0
        return free

    def _atoms(self, vocabulary: Sequence[str], minus: bool) -> Array:
        symbols = complemented(vocabulary) if minus else vocabulary
        return self._channel.partition.lookup(symbols, self._channel.alphabet)

    def _digits_of_atoms(self) -> Array:
        """Any choice gives the same matches. A good one makes seeds rare.

        An uncertain symbol takes the digit of one of its meanings, which matches wherever it does.
        """
        partition = self._channel.partition
        alphabet = self._channel.alphabet
        telling = SymbolSet.union(each for each in self._sets if each.size <= _LARGEST_TELLING)
        named = sorted({partition.atom_of(symbol) for symbol in telling})
        # All other atoms share a digit, which is their own unless that would take one more bit.
        is_spare = len(named) < _MOST_DIGITS and (len(named) < 2 or len(named).bit_count() > 1)
        digits = np.full(partition.size, len(named) if is_spare else 0, np.uint8)
        for code, meant in alphabet.codes.items():
            meaning = partition.atom_of(meant.example())
            if meaning in named:
                digits[partition.atom_of(code)] = named.index(meaning) % _MOST_DIGITS
        digits[named] = np.arange(len(named)) % _MOST_DIGITS
        return digits

    def _masks(self, minus: bool) -> Array:
        """For each set, the digits of the stored symbols that it reads for nothing on a strand."""
        stored = read = np.arange(self._channel.partition.size)
        if minus:  # In DNA every atom has an ASCII symbol.
            stored = self._atoms(ASCII, False)
            read = self._atoms(ASCII, True)
        bits = 1 << self._digits[stored].astype(np.int64)
        masks = [np.bitwise_or.reduce(bits[self._free(n)[read]]) for n in range(len(self._sets))]
        return np.maximum(masks, 1)  # A set that reads nothing must still have a key.

    @cached_property
    def _rows(self) -> Rows:
        from structpr.kernels.search.seeds import Rows

        lengths = np.repeat(self.lengths, len(self.strands))
        strands = np.tile(np.arange(len(self.strands)), len(self.lengths))
        begins = np.repeat(offsets_of(self.lengths)[:-1], len(self.strands))
        places = ragged_range(begins, lengths)
        strand_of = np.repeat(strands, lengths)
        mirrored = np.repeat(2 * begins + lengths - 1, lengths) - places
        positions = self._numbers[np.where(np.take(self.strands, strand_of), mirrored, places)]
        masks = np.array([self._masks(minus) for minus in self.strands])[strand_of, positions]
        return Rows(offsets_of(lengths), positions, masks, strands, self.edits)

    def _chosen(self, length: int) -> tuple[Array, Floats]:
        from structpr.kernels.search.seeds import choose_seeds

        shares = np.bitwise_count(self._rows.masks) / self._n_digits
        return choose_seeds(self._rows, shares, length)

    def rates(self) -> Floats:
        """For each row, the share of the places in a random text at which a seed would occur."""
        _, rates = self._chosen(_MOST_KEY_BITS // self._digit_bits)
        worst: Floats = rates.reshape(len(self.lengths), -1).max(axis=1)
        return worst

    def _key_length(self) -> tuple[int, Array, int]:
        """The digits of a key, the seeds for that length, and how many keys they have."""
        length = 1
        places, rates = self._chosen(length)
        while (length + 1) * self._digit_bits <= _MOST_KEY_BITS and rates.sum() > _RARE_ENOUGH:
            longer, lower = self._chosen(length + 1)
            n_keys = lower.sum() * self._n_digits ** (length + 1)
            too_many = n_keys > _FREE_KEYS + _KEYS_A_SEED * len(places)
            if too_many or lower.sum() * _LEAST_GAIN > rates.sum():
                break
            length += 1
            places, rates = longer, lower
        return length, places, round(rates.sum() * self._n_digits**length)

    @cached_property
    def _seeds(self) -> Seeds:
        from structpr.kernels.search.seeds import LONGEST_FLANK, Seeds, describe_seeds

        length, places, n_keys = self._key_length()
        keys = np.empty(n_keys, np.int64)
        # A random text passes a flank of this length at about one place in some hundreds.
        flank = min(LONGEST_FLANK, 4 + 3 * self.edits) if self.setup.thresholds.seed_flanks else 0
        counts, flanks = describe_seeds(
            self._rows, places, self._n_digits, self._digit_bits, length, keys, flank
        )
        listed = np.repeat(np.arange(len(places), dtype=np.int32), counts)[np.argsort(keys)]
        sizes = np.bincount(keys, minlength=1 << (self._digit_bits * length))
        occupied = np.zeros(len(sizes) // 64 + 1, np.int64)
        np.bitwise_or.at(occupied, keys >> 6, 1 << (keys & 63))
        first = offsets_of(sizes).astype(np.int32)
        return Seeds(self._digit_bits, first, listed, occupied, places, flanks)

    @cached_property
    def _weights(self) -> Weights:
        from structpr.kernels.search.seeds import Weights

        bound = self.scale.bound
        channel = self._channel.mapped(lambda weights: np.minimum(weights, bound))
        return Weights(
            defaults=channel.defaults.astype(np.int64),
            first_run=channel.first_run,
            runs=channel.runs.astype(np.int64),
            missing=channel.missing.astype(np.int64),
            bound=bound,
            most_gaps=self._most_gaps,
        )

    def matches(self, codes: Array, vocabulary: Sequence[str]) -> Iterator[Array]:
        """Blocks of rows of a row's number, start, end and weight. Some are given several times."""
        from structpr.kernels.search.seeds import Text, seeded_matches

        atoms = np.array([self._atoms(vocabulary, minus) for minus in self.strands], np.int64)
        text = Text(codes, self._digits[self._atoms(vocabulary, False)], atoms)
        size = _FOUND_ROWS
        done = 0
        while done < len(codes):
            found = np.empty((size, 4), np.int64)
            count, done = seeded_matches(self._rows, self._seeds, self._weights, text, done, found)
            if count:
                yield found[:count].copy()
            else:  # Either the text has ended, or one place alone has more matches.
                size *= 2
