"""Strings whose symbols carry named numbers, and the notation of such numbers."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from structpr.core.alphabet import String, nfc
from structpr.core.arrays import Floats
from structpr.core.errors import InputError

_ENTRY = re.compile(r"\s*([^\W\d]\w*)\s*=\s*([^\s,;=]+)[\s,;]*")
_BRACES = re.compile(r"\{(\s*\w+\s*=[^{}]*)(\}?)")


class AttributedString:
    """Symbols, and for each attribute a number a symbol. NaN or None is a number left out.

    >>> beat = AttributedString("RS", height=[1.2, -0.3], width=[0.08, None])
    >>> print(beat)
    R{height=1.2, width=0.08}S{height=-0.3}
    >>> AttributedString.parse(str(beat)).attributes["height"].tolist()
    [1.2, -0.3]
    """

    __slots__ = ("attributes", "symbols")

    def __init__(
        self, symbols: String, attributes: Mapping[str, Any] | None = None, /, **more: Any
    ) -> None:
        self.symbols = symbols
        given = {**({} if attributes is None else attributes), **more}
        self.attributes = {name: _numbers(name, values) for name, values in given.items()}

    @staticmethod
    def parse(text: str, words: bool = False) -> AttributedString:
        """From text in which a symbol may be followed by `{name=number, ...}`."""
        symbols: list[str] = []
        found: dict[str, dict[int, float]] = {}
        *parts, rest = _BRACES.split(nfc(text))
        for before, inside, closed in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            more = before.split() if words else list(before)
            if not closed or not more:
                fault = "follows no symbol" if closed else "is not closed"
                raise InputError(f"`{{{inside:.30}{closed}` {fault}")
            symbols += more
            for name, value in read_numbers(inside).items():
                found.setdefault(name, {})[len(symbols) - 1] = value
        symbols += rest.split() if words else rest
        places = range(len(symbols))
        columns = {name: [each.get(at, math.nan) for at in places] for name, each in found.items()}
        return AttributedString(symbols if words else "".join(symbols), columns)

    @staticmethod
    def of(string: Any, words: bool = False) -> AttributedString:
        """From text, a list of symbols, or anything with `symbols` and `attributes`."""
        if isinstance(string, AttributedString):
            return string
        if isinstance(string, str):
            return AttributedString.parse(string, words)
        if hasattr(string, "attributes"):
            return AttributedString(string.symbols, string.attributes)
        return AttributedString(string)

    def listed(self, words: bool) -> Sequence[str]:
        """Its symbols one by one."""
        return self.symbols.split() if words and isinstance(self.symbols, str) else self.symbols

    def text(self, words: bool) -> str:
        """The text that `parse` reads."""
        columns = {name: values.tolist() for name, values in self.attributes.items()}
        return (" " if words else "").join(
            symbol + numbers_text({n: v[at] for n, v in columns.items() if at < len(v)})
            for at, symbol in enumerate(self.listed(words))
        )

    def __str__(self) -> str:
        lengths = {len(values) for values in self.attributes.values()}
        return self.text(not isinstance(self.symbols, str) or bool(lengths - {len(self.symbols)}))

    def __repr__(self) -> str:
        return f"<AttributedString {self!s:.200}>"


def _numbers(name: str, values: Any) -> Floats:
    try:
        numbers = np.asarray(values, float)
    except (TypeError, ValueError):
        numbers = np.zeros(())
    if numbers.ndim != 1:
        raise InputError(f"the attribute `{name}` must be a list of numbers, not {values!r:.40}")
    return numbers


def read_numbers(text: str) -> dict[str, float]:
    """The entries of `height=1.2, width=3`."""
    numbers: dict[str, float] = {}
    at = 0
    while at < len(text):
        entry = _ENTRY.match(text, at)
        try:
            if not entry or entry[1] in numbers:
                raise ValueError
            numbers[entry[1]] = float(entry[2])
            at = entry.end()
        except ValueError:
            raise InputError(
                f"cannot read `{text[at:].strip():.30}` among the attributes; "
                "write each once, as in {height=1.2, width=3}"
            ) from None
    return numbers


def numbers_text(numbers: Mapping[str, float]) -> str:
    """The numbers in braces, or nothing if all are left out."""
    given = ((name, value) for name, value in numbers.items() if not math.isnan(value))
    entries = ", ".join(f"{name}={repr(float(value)).removesuffix('.0')}" for name, value in given)
    return entries and f"{{{entries}}}"
