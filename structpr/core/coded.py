"""A long string of words, held as numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import overload

from structpr.core.arrays import Array


@dataclass(frozen=True, eq=False, repr=False)
class CodedString(Sequence[str]):
    """It serves as a list of symbols. Those that share a vocabulary are packed without a look-up.

    >>> import numpy as np
    >>> list(CodedString(np.array([1, 1, 0]), ["up", "down"]))
    ['down', 'down', 'up']
    """

    codes: Array
    vocabulary: Sequence[str]  # distinct, and in NFC

    def __len__(self) -> int:
        return len(self.codes)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return list(CodedString(self.codes[index], self.vocabulary))
        return self.vocabulary[int(self.codes[index])]

    def __iter__(self) -> Iterator[str]:
        return map(self.vocabulary.__getitem__, self.codes.tolist())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CodedString | list) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self):,} words: {' '.join(self[:3])} ...>"


def shared_vocabulary(strings: Sequence[object]) -> Sequence[str] | None:
    """That of all the strings, if they are coded in one."""
    first = strings[0] if isinstance(strings, list) and strings else None
    if not isinstance(first, CodedString):
        return None
    alike = (isinstance(x, CodedString) and x.vocabulary is first.vocabulary for x in strings)
    return first.vocabulary if all(alike) else None
