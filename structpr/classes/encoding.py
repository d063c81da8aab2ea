"""A fitted encoder as plain data, which is how a grammar file holds it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

from structpr.classes.views import MOST_VIEWS, View
from structpr.core.errors import InputError


@dataclass(frozen=True)
class Setting:
    """What one setting of an encoder may be."""

    kind: type
    least: float = -math.inf
    most: float = math.inf
    shape: Literal["one", "list", "rows", "views"] = "one"

    def checked(self, name: str, value: Any) -> Any:
        """The value in plain Python types; raises `InputError` if it is not allowed."""
        if self.shape == "one":
            return self._one(name, value)
        if self.shape == "list":
            listed = value if isinstance(value, Iterable) else [value]
            return tuple(sorted({self._one(name, each) for each in listed}))
        if self.shape == "views":
            if not len(value) == len({view.number for view in value}) <= MOST_VIEWS:
                raise InputError(f"there may be {MOST_VIEWS:,} views, each with its own number")
            return tuple(value)
        rows = tuple(tuple(self._one(name, each) for each in row) for row in value)
        if len(set(map(len, rows))) != 1 or len(rows) > 26:
            raise InputError(f"there must be 1 to 26 of `{name}`, all of one length")
        return rows

    def _one(self, name: str, value: Any) -> Any:
        if self.kind is bool:
            if value not in (True, False):
                raise InputError(f"`{name}` is true or false, not {value!r}")
            return bool(value)
        fits = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
        if not fits or not self.least <= value <= self.most or self.kind(value) != value:
            what = "a whole number" if self.kind is int else "a number"
            if self.least > -math.inf:
                what += f" from {self.least:,}"
            if self.most < math.inf:
                what += f" to {self.most:,}"
            raise InputError(f"`{name}` must be {what}, not {value!r}")
        return self.kind(value)


_COUNT = Setting(int, 1, 1_000_000)
_FLAG = Setting(bool)
_RUNS = {"runs": Setting(int, 1, 1_000_000, "list")}
SETTINGS: Mapping[str, Mapping[str, Setting]] = {
    "sax": {
        "segments": _COUNT,
        "symbols": Setting(int, 2, 26),
        "windows": Setting(int, 2, 1_000_000, "list"),
        "repeats": _FLAG,
        "finer": Setting(int, 1, 1_000_000, "list"),
        "differences": _FLAG,
        **_RUNS,
    },
    "slope": {"dead_band": Setting(float, 0), "step": _COUNT, **_RUNS},
    "cluster": {"step": _COUNT, "level": _FLAG, "centre": Setting(float, shape="rows"), **_RUNS},
    "chain": {
        "contour": _FLAG,
        "width": _COUNT,
        "threshold": Setting(float),
        "differences": _FLAG,
        **_RUNS,
    },
    "cosine": {"channels": _COUNT, "view": Setting(View, shape="views")},
}
# What fitting finds, and so has no default.
FITTED = {"slope": "dead_band", "cluster": "centre", "chain": "threshold", "cosine": "view"}


@dataclass(frozen=True)
class Encoding:
    """An `encode` statement. `structpr.primitives.encoder_of` turns it back into an encoder."""

    kind: str
    settings: Mapping[str, Any]

    @property
    def is_windowed(self) -> bool:
        """Whether its words are those of sliding windows, which overlap and so have no order."""
        return self.kind == "cosine" or bool(self.settings.get("windows"))
