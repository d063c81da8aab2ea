"""Columns of categories, and the numbers that stand for them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from structpr.core.arrays import Floats
from structpr.formats.decimals import MISSING

MOST_CATEGORIES = 1000
# A number with a unit or a currency is a fault to report, not a category.
_NUMERIC = re.compile(r"(?i)\W*(\d|inf(inity)?$)|#")
_MISSING = MISSING - {"none"}  # which is a usual name for a category


def is_text(cell: str) -> bool:
    """Whether a cell can be nothing but a name."""
    return cell.lower() not in MISSING and not _NUMERIC.match(cell)


def is_numeric(cell: str) -> bool:
    return cell.lower() not in MISSING and not is_text(cell)


def categories_in(cells: Sequence[str]) -> tuple[str, ...]:
    return tuple(sorted(cell for cell in set(cells) if cell.lower() not in _MISSING))


@dataclass(frozen=True)
class Coding:
    """How the columns of a table become features.

    With `indicators`, each category is a feature of its own, 1 or 0. Otherwise a column is one
    feature, which holds the number of its category.
    """

    columns: tuple[str, ...]
    categories: tuple[tuple[str, ...] | None, ...]  # of each column, or None for one of numbers
    indicators: bool = True

    @property
    def features(self) -> list[str]:
        """Their names.

        >>> Coding(("size", "colour"), (None, ("blue", "red"))).features
        ['size', 'colour=blue', 'colour=red']
        """
        names = []
        for column, categories in zip(self.columns, self.categories, strict=True):
            if categories is None or not self.indicators:
                names.append(column)
            else:
                names += (f"{column}={category}" for category in categories)
        return names

    def coded(self, column: int, cells: Sequence[str]) -> Floats:
        """Shape (cells, features). A missing cell is NaN, and a new category none of the known."""
        known = self.categories[column] or ()
        numbers = {category: number for number, category in enumerate(known)}
        codes = np.array([numbers.get(cell, len(known)) for cell in cells], float)[:, None]
        missing = np.array([cell.lower() in _MISSING for cell in cells])[:, None]
        values = codes == np.arange(len(known)) if self.indicators else codes
        return np.where(missing, np.nan, values)
