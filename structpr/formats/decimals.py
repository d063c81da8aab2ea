"""The number parser: decimal points or commas, and missing values."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.errors import InputError

NUMBER = re.compile(r"[-+−]?(\d+(\.\d*|,\d+)?|[.,]\d+)([eE][-+]?\d{1,4})?")
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "?"})

_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")  # the mark may be one of thousands
_MARKS = {".": "point", ",": "comma"}


class NumberParser:
    """Parses the numbers of one file, which must all have the same decimal mark.

    The `usual` mark is taken to be decimal. The other is only if some number shows it, as 0,5 does
    and 1,250 does not. `describe` gives the place and the value of a text, from its index.
    """

    def __init__(self, usual: str = ".") -> None:
        self._decimal = {usual}
        self._examples: dict[str, str] = {}  # for each mark, the first number that has it

    def with_points(self, texts: Sequence[str], describe: Callable[[int], str]) -> Sequence[str]:
        """The texts as Python writes numbers."""
        joined = "".join(texts)
        for mark in _MARKS:
            if mark in joined and mark not in self._examples:
                self._examples[mark] = describe(next(i for i, t in enumerate(texts) if mark in t))
            unsure = mark in joined and mark not in self._decimal
            if unsure and any(mark in text and not _GROUPED.fullmatch(text) for text in texts):
                self._decimal.add(mark)
        if "," in joined or "−" in joined or "_" in joined:  # `float` would skip an underscore
            return [text.replace(",", ".").replace("−", "-").replace("_", "?") for text in texts]
        return texts

    def parse(self, texts: Sequence[str], describe: Callable[[int], str], advice: str) -> Floats:
        """The values, with NaN for missing ones."""
        plain = self.with_points(texts, describe)
        try:
            values = np.fromiter(map(float, plain), float, len(plain))
        except ValueError:
            values = np.fromiter(map(_value, plain, texts), float, len(plain))
        if (bad := np.isinf(values)).any():
            raise InputError(
                f"{describe(int(bad.argmax()))} is not a finite number; "
                f"write numbers without units or thousands marks{advice}"
            )
        return values

    def cut_columns(
        self, numeric: Collection[int], text: str, separator: str, width: int, chosen: Sequence[int]
    ) -> list[Any] | None:
        """The chosen columns of whole rows, of which the `numeric` ones are parsed by NumPy.

        It is None if the rows hold anything but finite numbers that say nothing new about marks.
        """
        if "." in text and not ("." in self._examples and "." in self._decimal):
            return None
        lines = text.removesuffix("\n").split("\n")
        if '"' in text or not all(lines):
            return None
        kinds = [(f"c{at}", float if at in numeric else object) for at in range(width)]
        try:
            rows = np.loadtxt(lines, kinds, comments=None, delimiter=separator, ndmin=1)
        except (ValueError, TypeError):
            return None
        columns = [rows[f"c{at}"] for at in chosen]
        if not all(np.isfinite(each).all() for each in columns if each.dtype == float):
            return None
        return [x.copy() if x.dtype == float else list(map(str.strip, x)) for x in columns]

    def check_marks(self) -> None:
        """Refuse the numbers so far, if their marks leave any doubt."""
        if len(self._examples) > 1:
            raise InputError(
                f"{self._examples[',']} has a comma, but {self._examples['.']} has a point; "
                "use one decimal mark, and no thousands marks"
            )
        for mark in self._examples.keys() - self._decimal:
            raise InputError(
                f"{self._examples[mark]} may have a decimal or a thousands {_MARKS[mark]}; "
                "leave a thousands mark out, or add a 0 after the decimals"
            )


def _value(plain: str, written: str) -> float:
    """The value, NaN if it is missing, or infinity if it is no number."""
    with suppress(ValueError):
        return float(plain)
    return math.nan if written.lower() in MISSING else math.inf
