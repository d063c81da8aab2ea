"""Lines of words as text, with arrows, weights and comments in columns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from rich.cells import cell_len

# No line is padded by more than this to meet a column, so one long line does not spread the rest.
_MOST_PADDING = 20


@dataclass
class Word:
    text: str
    spaces: int  # before it
    column: int = 0  # known once its line is written


@dataclass
class Line:
    indent: int  # counted from the anchor, a word of an earlier line, if there is one
    anchor: Word | None = None
    words: list[Word] = field(default_factory=list)
    comment: str = ""
    begins: bool = False  # it starts a statement
    continues: bool = False  # it is part of a statement above, or only a comment
    sign: Word | None = None  # the arrow or `=` that lines up with those of its neighbours
    shape: str = ""  # the kind of statement that has the sign
    weight: int = 0  # the index of the `@` of a weight that ends a line of one alternative


def render(lines: list[Line]) -> str:
    _align_signs(lines)
    heads = [_write(line, line.words[: line.weight or None]) for line in lines]
    weights = [line.words[line.weight :] if line.weight else [] for line in lines]
    codes = _beside(heads, [" ".join(word.text for word in each) for each in weights], 1)
    texts = _beside(codes, [line.comment if line.words else "" for line in lines], 2)
    for number, line in enumerate(lines):
        if not line.words:  # Only the indentation has been written, and a blank line has none.
            texts[number] = texts[number] + line.comment if line.comment else ""
    return "".join(f"{text}\n" for text in texts)


def _width(text: str) -> int:
    last = text.rpartition("\n")[2]
    return len(last) if last.isascii() else cell_len(last)


def _paddings(widths: list[int]) -> Iterator[int]:
    """What brings each width to a column. Neighbours share one while their widths are alike."""
    runs: list[list[int]] = []
    low = high = 0
    for width in widths:
        low, high = min(low, width), max(high, width)
        if not runs or high - low > _MOST_PADDING:
            runs.append([])
            low = high = width
        runs[-1].append(width)
    for run in runs:
        column = max(run)
        yield from (column - width for width in run)


def _align_signs(lines: list[Line]) -> None:
    statements = (line for line in lines if not (line.continues or line.anchor))
    for (shape, _), group in groupby(statements, lambda line: (line.shape, line.indent)):
        if shape:
            run = [(line, line.sign) for line in group if line.sign]
            ends = [[word is sign for word in line.words].index(True) for line, sign in run]
            heads = (
                _write(line, line.words[:end]) for (line, _), end in zip(run, ends, strict=True)
            )
            for (_, sign), padding in zip(run, _paddings([*map(_width, heads)]), strict=True):
                sign.spaces += padding


def _write(line: Line, words: list[Word]) -> str:
    column = line.indent + (line.anchor.column if line.anchor else 0)
    parts = [" " * column]
    for word in words:
        word.column = column + word.spaces
        column = _width(word.text) + (0 if "\n" in word.text else word.column)
        parts.append(" " * word.spaces + word.text)
    return "".join(parts)


def _beside(lefts: list[str], rights: list[str], spaces: int) -> list[str]:
    """Each left text with its right one. Right texts on neighbouring lines form a column."""
    joined: list[str] = []
    for has_right, group in groupby(zip(lefts, rights, strict=True), lambda pair: bool(pair[1])):
        pairs = list(group)
        paddings = _paddings([_width(left) for left, _ in pairs])
        joined += (
            left + " " * (padding + spaces) + right if has_right else left
            for (left, right), padding in zip(pairs, paddings, strict=True)
        )
    return joined
