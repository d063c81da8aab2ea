"""The eigenvalues and axes of a matrix of second moments, by the cheapest way that is accurate."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh, lapack

from structpr.core.arrays import Floats
from structpr.features.inputs import slices
from structpr.features.moments import INDEPENDENT, centre

# Forming a square matrix loses the eigenvalues that are this far below the greatest.
_RELIABLE = 1e-9


@dataclass(frozen=True)
class Spectrum:
    """Eigenvalues in falling order, and their axes as rows. There may be more than were wanted."""

    values: Floats
    axes: Floats
    trace: float


def mean_and_scatter(rows: Floats) -> tuple[Floats, Floats]:
    """Centres each chunk while it is in the cache, which saves a copy of the whole table."""
    size = rows.shape[1]
    origin = centre(rows[:: max(1, len(rows) // 64)].copy())
    scatter, total = np.zeros((size, size)), np.zeros(size)
    for part in slices(len(rows), min(32 * size, 2**20 // (16 * size) + 1)):
        moved = rows[part] - origin
        scatter += moved.T @ moved
        total += np.ones(len(moved)) @ moved
    return origin + total / len(rows), scatter - np.outer(total, total) / len(rows)


def rank_of(square: Floats) -> int:
    """The rank, whatever the units of the columns."""
    scale = np.sqrt(np.where(np.diag(square) > 0, np.diag(square), 1))
    return int(lapack.dpstrf(square / np.outer(scale, scale), tol=INDEPENDENT)[2])


def of_square(square: Floats, factor: Callable[[], Floats], wanted: int | None) -> Spectrum:
    """The positive part of the spectrum of FᵀF, given both it and a way to make F."""
    rank = rank_of(square)
    count = min(wanted or rank, rank)
    values, vectors = _greatest(square, count)
    if count and values[-1] < _RELIABLE * values[0]:
        _, singular, axes = np.linalg.svd(np.linalg.qr(factor(), "r"), full_matrices=False)
        values, vectors = singular[:count] ** 2, axes[:count].T
    return Spectrum(values, vectors.T, float(np.trace(square)))


def of_factor(factor: Floats, wanted: int | None) -> Spectrum:
    """The positive part of the spectrum of FᵀF."""
    if wanted and min(factor.shape) >= max(500, 40 * wanted) and (found := _few(factor, wanted)):
        return found
    if len(factor) >= factor.shape[1]:
        return of_square(factor.T @ factor, lambda: factor, wanted)
    dual = of_square(factor @ factor.T, lambda: factor.T, wanted)
    return Spectrum(dual.values, (dual.axes / np.sqrt(dual.values)[:, None]) @ factor, dual.trace)


def _few(factor: Floats, wanted: int) -> Spectrum | None:
    """The greatest few by block Lanczos, unless they settle too slowly to be worth it.

    A block as wide as the number wanted finds repeated eigenvalues, which one vector would miss.
    """
    width, size = max(8, wanted + 2), factor.shape[1]
    basis, images = np.empty((2, min(factor.shape) // 3, size))
    block = np.random.default_rng(0).normal(size=(width, size))
    for start in range(0, len(basis) - width, width):
        stop = start + width
        for _ in range(2):  # once leaves too much rounding error
            block = np.linalg.qr((block - block @ basis[:start].T @ basis[:start]).T)[0].T
        basis[start:stop] = block
        images[start:stop] = block = (factor @ block.T).T @ factor
        if stop % (2 * width):
            continue
        values, vectors = _greatest(basis[:stop] @ images[:stop].T, wanted)
        axes = vectors.T @ basis[:stop]
        if values[-1] <= 1e-6 * values[0]:
            continue
        errors = np.linalg.norm(vectors.T @ images[:stop] - values[:, None] * axes, axis=1)
        if (errors < 1e-8 * values).all():
            return Spectrum(values, axes, float(np.vdot(factor, factor)))
    return None


def _greatest(square: Floats, count: int) -> tuple[Floats, Floats]:
    size = len(square)
    if 0 < count <= size // 8:
        values, vectors = eigh(square, subset_by_index=(size - count, size - 1), check_finite=False)
    else:
        values, vectors = np.linalg.eigh(square)
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def approximate(factor: Floats, wanted: int) -> Spectrum:
    """The greatest few by scikit-learn's randomised method."""
    from sklearn.utils.extmath import randomized_svd

    _, singular, axes = randomized_svd(factor, wanted, random_state=0, flip_sign=False)
    real = singular**2 > INDEPENDENT * singular[0] ** 2
    return Spectrum(singular[real] ** 2, axes[real], float(np.vdot(factor, factor)))
