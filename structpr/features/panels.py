"""Vectors laid out for the kernel that sums a term over the features of every pair."""

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError
from structpr.features.inputs import frozen


class Panels:
    """The fixed side of comparisons. Its terms are as in `kernels/features/vector_pairs.py`."""

    def __init__(
        self, vectors: Floats, term: str, weights: Floats | None = None, power: int = 1
    ) -> None:
        from structpr.kernels.features.vector_pairs import LANES, ring_of

        self._count, self._size = vectors.shape
        self._ring, self._power = ring_of(term), int(power)
        self._weights = frozen(np.broadcast_to(1.0 if weights is None else weights, self._size))
        full, left = divmod(self._count, LANES)
        cells = (full + 1) * LANES * self._size
        room = np.empty(cells + 8)
        aligned = room[-room.ctypes.data % 64 // 8 :][:cells].reshape(full + 1, self._size, LANES)
        aligned[:full] = vectors[: full * LANES].reshape(full, LANES, self._size).swapaxes(1, 2)
        aligned[full] = 0
        aligned[full, :, :left] = vectors[full * LANES :].T
        self._panels = frozen(aligned)

    def sums(self, rows: Floats) -> Floats:
        """The sum for each row with each vector."""
        sums = np.empty((len(rows), self._count))
        self._run(rows, sums, np.empty((0, 0), np.intp), 0)
        return sums

    def least(self, rows: Floats, k: int, room: int) -> tuple[Floats, Array]:
        """Each row's `k` least sums in order, then up to `room` those that tie with the last,
        and then inf; and the indices of their vectors."""
        if not 1 <= k <= room:
            raise InputError(f"cannot list {k} neighbours")
        sums, places = np.full((len(rows), room), np.inf), np.zeros((len(rows), room), np.intp)
        self._run(rows, sums, places, k)
        return sums, places

    def _run(self, rows: Floats, sums: Floats, places: Array, k: int) -> None:
        from structpr.kernels.features.vector_pairs import sum_pairs

        if rows.shape[1:] != (self._size,):
            raise InputError(f"vectors of {rows.shape[1]} and {self._size} features do not match")
        fixed = self._panels, self._count, self._weights, self._power
        sum_pairs(self._ring, frozen(rows), *fixed, sums, places, k)


def products(rows: Floats, vectors: Floats) -> Floats:
    """`rows @ vectors.T`. Unlike BLAS, it gives a row the same bits in any batch."""
    return Panels(vectors, "product").sums(rows)
