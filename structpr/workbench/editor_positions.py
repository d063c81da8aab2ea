"""Offsets in a source to and from an editor's lines and columns.

pygls has such functions, but they also end lines at form feeds and Unicode's separators, which
editors do not.
"""

from dataclasses import dataclass

from lsprotocol.types import Position, Range

from structpr.core.diagnostics import Source

_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


@dataclass(frozen=True)
class Positions:
    source: Source
    encoding: str  # in whose code units the editor counts columns
    marked: bool = False  # the editor's text starts with a byte-order mark, which a source lacks

    def length(self, text: str) -> int:
        codec, size = _UNITS[self.encoding]
        return len(text.encode(codec, "surrogatepass")) // size

    def _indent(self, line: int) -> int:
        return self.length("\ufeff") if self.marked and not line else 0

    def position(self, offset: int) -> Position:
        offset = min(offset, len(self.source.text))
        line, column = self.source.position(offset)
        before = self.source.text[offset - column + 1 : offset]
        return Position(line - 1, self.length(before) + self._indent(line - 1))

    def range(self, start: int, end: int) -> Range:
        return Range(self.position(start), self.position(end))

    def offset(self, position: Position) -> int:
        starts = self.source.line_starts
        text = self.source.text
        if position.line >= len(starts):
            return len(text)
        start = starts[position.line]
        codec, size = _UNITS[self.encoding]
        units = max(0, position.character - self._indent(position.line))
        line = text[start : start + units].partition("\n")[0]
        return start + len(line.encode(codec, "replace")[: units * size].decode(codec, "ignore"))
