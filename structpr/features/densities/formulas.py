"""Closed forms of the distances between two Gaussians, for stacks of them at once.

Most are sums of tr(A⁻¹B) and ln det A. An `Algebra` supplies those two, either for the matrices
as they are or for every way to leave one feature out, which costs hardly more.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from structpr.core.arrays import Floats


class Algebra(NamedTuple):
    """tr(A⁻¹B) and ln det A, for stacks of symmetric matrices."""

    trace: Callable[[Floats, Floats], Floats]
    log_det: Callable[[Floats], Floats]


class Pair(NamedTuple):
    """Two Gaussians: the gap between their means (..., k), and their covariances (..., k, k)."""

    gap: Floats
    first: Floats
    second: Floats

    @property
    def spread(self) -> Floats:
        """The gap's outer product."""
        return self.gap[..., :, None] * self.gap[..., None, :]


def _trace(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("...ij,...ij->...", np.linalg.inv(a), b))


def _log_det(a: Floats) -> Floats:
    return np.asarray(np.linalg.slogdet(a)[1])


def _traces_without(a: Floats, b: Floats) -> Floats:
    """With G = A⁻¹, leaving out feature j takes (GBG)ⱼⱼ / Gⱼⱼ from the trace."""
    inverse = np.linalg.inv(a)
    product = inverse @ b
    lost = np.einsum("...ij,...ij->...i", product, inverse) / np.einsum("...ii->...i", inverse)
    return np.asarray(np.einsum("...ii", product)[..., None] - lost)


def _log_dets_without(a: Floats) -> Floats:
    """Leaving out feature j multiplies the determinant by (A⁻¹)ⱼⱼ."""
    return np.asarray(_log_det(a)[..., None] + np.log(np.einsum("...ii->...i", np.linalg.inv(a))))


WHOLE = Algebra(_trace, _log_det)
WITHOUT_EACH = Algebra(_traces_without, _log_dets_without)


def chernoff(pair: Pair, s: float, algebra: Algebra = WHOLE) -> Floats:
    """-ln ∫ p₁^s p₂^(1-s)."""
    trace, log_det = algebra
    mixed = (1 - s) * pair.first + s * pair.second
    volumes = log_det(mixed) - (1 - s) * log_det(pair.first) - s * log_det(pair.second)
    return (s * (1 - s) * trace(mixed, pair.spread) + volumes) / 2


def divergence(pair: Pair, algebra: Algebra = WHOLE) -> Floats:
    """∫ (p₁ - p₂) ln(p₁ / p₂)."""
    growth, trace = pair.second - pair.first, algebra.trace
    return (trace(pair.first, pair.spread + growth) + trace(pair.second, pair.spread - growth)) / 2


def kullback_leibler(pair: Pair) -> Floats:
    """∫ p₁ ln(p₁ / p₂)."""
    volumes = _log_det(pair.second) - _log_det(pair.first)
    return (_trace(pair.second, pair.spread + pair.first - pair.second) + volumes) / 2


def patrick_fisher(pair: Pair, first: float = 1, second: float = 1) -> Floats:
    """(∫ (first·p₁ - second·p₂)²)^½, by ∫ p₁p₂ = N(gap; 0, Σ₁ + Σ₂)."""
    joined = pair.first + pair.second
    cross = _log_det(joined) + _trace(joined, pair.spread)
    logs = np.array([_log_det(2 * pair.first), _log_det(2 * pair.second), cross]) / -2
    peak = logs.max(axis=0)
    square = np.tensordot([first**2, second**2, -2 * first * second], np.exp(logs - peak), 1)
    scale = np.exp(peak / 2 - pair.gap.shape[-1] * np.log(2 * np.pi) / 4)
    return np.asarray(np.sqrt(np.maximum(square, 0)) * scale)
