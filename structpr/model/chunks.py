"""The one place that cuts inputs into chunks, packs them, and sets their nulls aside."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from structpr.classes.domain import Packed, Value
from structpr.core.arrays import Bools
from structpr.core.columns import without_nulls
from structpr.core.errors import InputError
from structpr.core.parallel import map_chunks, thread_count
from structpr.core.record_errors import renumbered

Answer = TypeVar("Answer")

# A chunk has about this many scores, but fills the lanes unless that would take the larger number.
_CHUNK_SCORES = 2_000_000
_MOST_SCORES = 2**24
_LANES = 256


def chunk_size(n_classes: int, width: int, most: int) -> int:
    """`width` is the number of scores that the work holds for an input."""
    size = max(_LANES, _CHUNK_SCORES // n_classes // _LANES * _LANES)
    return min(size, most, 1 + _MOST_SCORES // width)


@dataclass(frozen=True)
class ChunkWork(Generic[Answer]):
    pack: Callable[[Sequence[Value]], Packed]
    work: Callable[[Packed, int | None], Answer]
    # What adds a row for each null, given which inputs are present. Without it nulls are refused.
    spread: Callable[[Answer, Bools], Answer] | None

    def over(self, values: Sequence[Value], size: int, n_jobs: int | None) -> list[Answer]:
        """Many chunks share the threads, and a few each take all threads in turn."""
        threads = thread_count(n_jobs)
        if len(values) <= size:
            return [self._answer(values, n_jobs)]
        starts = range(0, len(values), size)
        outer, inner = (n_jobs, 1) if len(starts) >= 4 * threads else (1, n_jobs)
        if outer != 1:  # The engines are built once here, and not by every thread.
            self._answer([], 1)

        def chunk(first: int) -> Answer:
            with renumbered(first.__add__):
                return self._answer(values[first : first + size], inner)

        return list(map_chunks(chunk, starts, outer))

    def _answer(self, values: Sequence[Value], n_jobs: int | None) -> Answer:
        try:
            batch = self.pack(values)
        except (TypeError, InputError):  # Looking for nulls any earlier would slow every call.
            others, present = without_nulls(values)
            if self.spread is None or present.all():
                raise
            with renumbered(np.flatnonzero(present).__getitem__):
                return self.spread(self.work(self.pack(others), n_jobs), present)
        return self.work(batch, n_jobs)
