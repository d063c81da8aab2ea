"""What is wrong with a grammar, as data that a terminal or an editor can show."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

_SHOWN_WIDTH = 100


@dataclass(frozen=True)
class Source:
    """A text with line feeds as its line ends, and the name that messages give it."""

    name: str
    text: str = field(repr=False)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def position(self, offset: int) -> tuple[int, int]:
        """The 1-based line and column of an offset."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1


@dataclass(frozen=True, slots=True)
class Span:
    """A half-open range of characters in a source."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def __str__(self) -> str:
        line, column = self.source.position(self.start)
        return f"{self.source.name}:{line}:{column}"

    def excerpt(self) -> str:
        """The span's first line, cut to fit a terminal, with carets under the span."""
        number, column = self.source.position(self.start)
        skipped = max(0, column - 1 - _SHOWN_WIDTH // 2) if column > _SHOWN_WIDTH - 20 else 0
        begin = self.start - column + 1 + skipped
        line = self.source.text[begin : begin + _SHOWN_WIDTH].partition("\n")[0]
        line = "".join(char if char.isprintable() else " " for char in line)
        indent = self.start - begin
        carets = "^" * max(1, min(self.end - self.start, len(line) - indent))
        return f"  {number} | {line}\n  {' ' * len(str(number))} | {' ' * indent}{carets}"


@dataclass(frozen=True)
class Diagnostic:
    """One finding: a stable code, the cause, its place and a likely mend."""

    code: str
    message: str
    span: Span | None = None
    mend: str | None = None
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        lines = [f"{self.severity}: {self.message}"]
        if self.span:
            lines = [f"{self.span}: {lines[0]}", self.span.excerpt()]
        if self.mend:
            lines.append(f"  help: {self.mend}")
        return "\n".join(lines)


def warning(code: str, message: str, span: Span | None, mend: str | None = None) -> Diagnostic:
    return Diagnostic(code, message, span, mend, "warning")


def suggest(word: str, known: Sequence[str]) -> str | None:
    """A mend that names the known word which was probably meant."""
    from difflib import get_close_matches

    folded = {name.casefold(): name for name in known[:5000]}
    close = get_close_matches(word.casefold(), folded, 1, 0.7)
    return f"did you mean `{folded[close[0]]}`?" if close else None
