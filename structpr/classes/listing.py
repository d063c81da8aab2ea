"""Many literal strings, held as arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from structpr.core.alphabet import Alphabet, String
from structpr.core.arrays import Array
from structpr.core.batch import Batch
from structpr.core.errors import LimitError


@dataclass(frozen=True, eq=False)
class Listing:
    """The entries of a list as the grammar spells them, and perhaps how often each occurs."""

    spelt: Batch
    counts: Array | None = None

    @staticmethod
    def of(strings: Sequence[String], alphabet: Alphabet, counts: Array | None = None) -> Listing:
        """An alphabet that lists its symbols also spells them."""
        spelling = Alphabet() if alphabet.symbols is None else alphabet
        return Listing(Batch.pack(strings, alphabet.words).canonical(spelling), counts)

    def __len__(self) -> int:
        return len(self.spelt)

    @cached_property
    def shortest(self) -> int:
        return int(self.spelt.lengths.min(initial=np.iinfo(np.int64).max))

    @cached_property
    def longest(self) -> int:
        return int(self.spelt.lengths.max(initial=0))


def first_copies(batch: Batch) -> tuple[Array, Array]:
    """For each string the first that equals it; and the hash table that found those."""
    from structpr.kernels.lists import keys

    if len(batch) >= keys.ENTRY_MASK:
        raise LimitError(f"an index holds fewer than {keys.ENTRY_MASK:,} entries of one list")
    slots = np.zeros(1 << (2 * len(batch)).bit_length(), np.uint32)
    return keys.hashed(batch.codes, batch.offsets, slots), slots
