"""The views of the `cosine` encoder, as plain data and as lines of a grammar file."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from structpr.core.errors import InputError
from structpr.grammar.notation import number_text

SEGMENTS = 8  # of a window, and so also the number of its cosines
MOST_VIEWS = 2000
_MOST = 1_000_000
_COUNTS = ("window", "step", "channel")
_FLAGS = ("differences", "padded")
_FORM = "`view: 1 window 16 step 2 channel 1 differences padded cuts 0.5 . 0 . . . . -1`"


@dataclass(frozen=True)
class View:
    """One way to look at a series: a window that slides along it, and a cut for some cosines."""

    number: int  # with which its words begin
    window: int  # in samples, a multiple of `SEGMENTS`
    cuts: tuple[float | None, ...]  # for each cosine, from the constant one up
    step: int = 1
    channel: int = 1
    differences: bool = False
    padded: bool = False  # whether windows are centred on the samples, and so pass the ends

    def __post_init__(self) -> None:
        if not all(1 <= x <= _MOST for x in (self.number, self.window, self.step, self.channel)):
            raise InputError(f"a view's number, window, step and channel are from 1 to {_MOST:,}")
        if self.window % SEGMENTS:
            raise InputError(f"a view's window is a multiple of {SEGMENTS}, not {self.window}")
        if len(self.cuts) != SEGMENTS or all(cut is None for cut in self.cuts):
            raise InputError(f"a view has {SEGMENTS} cuts, of which all but one may be `.`")

    @property
    def words(self) -> list[str]:
        """`-` is a cosine at or below its cut, `+` one above it, and `.` one without a cut.

        >>> View(7, 8, (None, 0.5, 0, *[None] * 5)).words
        ['7.--.....', '7.-+.....', '7.+-.....', '7.++.....']
        """
        signs = ("." if cut is None else "-+" for cut in self.cuts)
        return [f"{self.number}{''.join(each)}" for each in product(*signs)]

    @staticmethod
    def number_in(word: str) -> int:
        """The number of the view that has a word."""
        return int(word[:-SEGMENTS])

    @staticmethod
    def parse(parts: Sequence[str]) -> View:
        """From the words of its line."""
        parts = [part.lower() for part in parts]
        if "cuts" not in parts or "window" not in parts:
            raise InputError(f"a view needs a `window` and its `cuts`, as in {_FORM}")
        head = iter(parts[: parts.index("cuts")])
        number = _whole(next(head, ""))
        said: dict[str, int] = {}
        for word in head:
            if word not in _COUNTS + _FLAGS or word in said:
                raise InputError(f"`{word:.30}` is out of place; a view is written {_FORM}")
            said[word] = _whole(next(head, "")) if word in _COUNTS else 1
        cuts = tuple(map(_cut, parts[parts.index("cuts") + 1 :]))
        step, channel = said.get("step", 1), said.get("channel", 1)
        differences, padded = "differences" in said, "padded" in said
        return View(number, said.get("window", 0), cuts, step, channel, differences, padded)

    def __str__(self) -> str:
        parts = [f"{self.number} window {self.window}"]
        if self.step != 1:
            parts.append(f"step {self.step}")
        if self.channel != 1:
            parts.append(f"channel {self.channel}")
        if self.differences:
            parts.append("differences")
        if self.padded:
            parts.append("padded")
        cuts = ("." if cut is None else number_text(cut) for cut in self.cuts)
        return " ".join([*parts, "cuts", *cuts])


def _whole(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text):
        raise InputError(f"a whole number is wanted, not `{text:.30}`; a view is written {_FORM}")
    return int(text)


def _cut(text: str) -> float | None:
    if text == ".":
        return None
    try:
        if math.isfinite(cut := float(text)):
            return cut
    except ValueError:
        pass
    raise InputError(f"a cut is a number or `.`, not `{text:.30}`")
