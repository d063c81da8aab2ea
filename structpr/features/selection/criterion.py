"""What a search needs of a criterion, and the covariances of subsets that criteria are built on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError
from structpr.features.inputs import Labelled, slices
from structpr.features.moments import between_factor, centre

# Added to singular covariances, as a share of each column's variance. It keeps a criterion
# monotone, lets a redundant column add nothing, and lets a perfect one add a great deal.
_RIDGE = 1e-9
_MOST_DENSE_COLUMNS = 1024


@dataclass(frozen=True)
class Criterion:
    """The merit of subsets of columns, given as an array (subsets, size). More is better."""

    function: Callable[[Array], Floats]
    monotone: bool = False  # whether adding a column never lowers it
    tolerance: float = 0  # relative differences up to this are rounding
    shortcut: Callable[[Array], Floats] | None = None  # a quicker `without_each`
    depth: int = 1  # how many matrices, or rows, it holds for each column of a subset

    def values(self, subsets: Array) -> Floats:
        """The merit of each subset."""
        return self._in_chunks(self.function, subsets)

    def without_each(self, subsets: Array) -> Floats:
        """[i, j] is the merit of subset i without its j-th column."""
        if self.shortcut:
            return self._in_chunks(self.shortcut, subsets)
        count, size = subsets.shape
        smaller = subsets[:, np.nonzero(1 - np.eye(size))[1]].reshape(-1, size - 1)
        return self.values(smaller).reshape(count, size)

    def best(self, values: Floats) -> int:
        """The first of the greatest values."""
        top = values.max()
        return int((values >= top - (self.tolerance and self.tolerance * abs(top))).argmax())

    def _in_chunks(self, function: Callable[[Array], Floats], subsets: Array) -> Floats:
        parts = slices(len(subsets), 4 * subsets.shape[1] * (subsets.shape[1] + 1) * self.depth)
        return np.concatenate([function(subsets[part]) for part in parts])


class Gram:
    """The matrix FᵀF, of which only blocks are formed if it would be large."""

    def __init__(
        self, factor: Floats, ridge: Floats | None = None, freedom: int = 0, whose: str = ""
    ) -> None:
        self._freedom, self._whose = freedom, whose
        self._columns = np.ascontiguousarray(factor.T)
        self._dense = factor.T @ factor if factor.shape[1] <= _MOST_DENSE_COLUMNS else None
        self.ridge = ridge
        if ridge is not None and self._dense is not None:
            least = np.linalg.eigvalsh(self._dense / np.sqrt(np.outer(ridge, ridge)))[0]
            self.ridge = ridge if least < 10 else None

    def blocks(self, subsets: Array) -> Floats:
        """The rows and columns of each subset."""
        size = subsets.shape[1]
        if self._whose and size > self._freedom:
            raise InputError(
                f"{self._whose} has too few samples to judge {size} features together, and can "
                f"judge {self._freedom} at most; ask for fewer, with a search that starts from none"
            )
        if self._dense is None:
            parts = slices(len(subsets), size * self._columns.shape[1])
            gathered = (self._columns[subsets[part]] for part in parts)
            blocks = np.concatenate([columns @ columns.mT for columns in gathered])
        else:
            blocks = self._dense.take(subsets[:, :, None] * len(self._dense) + subsets[:, None, :])
        if self.ridge is not None:
            blocks[:, range(size), range(size)] += self.ridge[subsets]
        return blocks


class Scatter:
    """A training set's means, and the matrices within and between its classes, which divide by
    the number of samples."""

    def __init__(self, data: Labelled) -> None:
        self.data, self.shares = data, data.counts / len(data.rows)
        self._centred = list(data.members())
        self.means = np.array([centre(rows) for rows in self._centred])
        self._within = np.vstack(self._centred) / np.sqrt(len(data.rows))
        self._between = between_factor(self.means, self.shares)
        self.within_variances = (self._within**2).sum(axis=0)
        self.between_variances = (self._between**2).sum(axis=0)
        total = self.within_variances + self.between_variances
        # A Gaussian of variance 1/4π has ∫p² = 1, so a constant column changes no distance.
        self._ridge = np.where(total > 0, _RIDGE * total, 1 / (4 * np.pi))

    def within(self) -> Gram:
        """D, made invertible."""
        freedom = len(self.data.rows) - len(self.means)
        return Gram(self._within, self._ridge, freedom, "the training set")

    def between(self) -> Gram:
        """B."""
        return Gram(self._between)

    def covariances(self) -> Sequence[Gram]:
        """The sample covariance of each class, made invertible."""
        grams = [
            Gram(rows / np.sqrt(max(1, n - 1)), self._ridge, n - 1, f"class {self.data.name(code)}")
            for code, (rows, n) in enumerate(zip(self._centred, self.data.counts, strict=True))
        ]
        if any(gram.ridge is not None for gram in grams):
            for gram in grams:  # a direction that is flat in all classes must look alike in all
                gram.ridge = self._ridge
        return grams
