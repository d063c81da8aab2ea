"""Sequencing reads as they are copied: tagged, trimmed, and paired with their mates."""

import re
from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from structpr.core.errors import InputError
from structpr.formats.excerpts import Pieces
from structpr.formats.records import Excerpt, Records
from structpr.formats.tables import shown

# The name of a record, up to the `/1` or `/2` that aligners expect at its very end.
_NAME = re.compile(r"\s*[>@]\s*?\S*?(?=(?:/[123])?(?:\s|$))")
_NUMBERED = re.compile(r"(.*[/._:])[123]")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)")


def tagged(record: str, tag: str) -> str:
    r"""A FASTA or FASTQ record, with a tag after its name.

    >>> tagged("@r7/1 lane=2\nAC\n+\nII\n", "_GGT")
    '@r7_GGT/1 lane=2\nAC\n+\nII\n'
    """
    name = _NAME.match(record)
    end = name.end() if name else 0
    if record.startswith("@") and "\n+" + record[1:end] in record:  # The third line repeats it.
        lines = _LINE.findall(record)
        lines[2] = "+" + lines[2][len(lines[2].rstrip("\r\n")) :]
        record = "".join(lines)
    return record[:end] + tag + record[end:]


def trimmed(record: str, start: int, end: int, format: str) -> str:
    r"""A record with only a stretch of its symbols, and of their qualities.

    >>> trimmed("@r\nACGT\n+\n1234\n", 1, 3, "fastq")
    '@r\nCG\n+\n23\n'
    """
    header, *lines = map(str, _LINE.findall(record))
    ending = header[len(header.rstrip("\r\n")) :]
    if format == "fastq":
        symbols, plus, qualities = [*lines, "", ""][:3]
        kept = (each.rstrip()[start:end] + ending for each in (symbols, qualities))
        return header + plus.join(kept)
    symbols = "".join("".join(x.split()) for x in lines if not x.lstrip().startswith((";", "#")))
    return header + symbols[start:end] + ending


def are_mates(first: str, second: str) -> bool:
    """Whether two names are equal, or differ only in a number such as `/1` and `/2`."""
    one = _NUMBERED.fullmatch(first)
    other = _NUMBERED.fullmatch(second)
    return first == second or bool(one and other and one[1] == other[1] and first < second)


class Mates:
    """The second reads, handed out in step with the first ones."""

    def __init__(self, chunks: Iterator[Records], name: str) -> None:
        self._chunks = filter(len, chunks)
        self._name = name
        self._ahead: deque[tuple[list[str], Pieces]] = deque()
        self._done = 0

    def following(self, names: Sequence[str]) -> Iterator[Excerpt]:
        """The mates of the next reads, in one excerpt or several."""
        waiting = list(names)
        while waiting:
            if not self._ahead and not self._read_on():
                raise InputError(
                    f"{self._name}: it ends after {self._done:,} records, and so has no mate for "
                    f"{shown(waiting[0])}; the two files must have the same reads in one order"
                )
            own, pieces = self._ahead.popleft()
            size = min(len(own), len(waiting))
            self._require_mates(waiting[:size], own[:size])
            if size < len(own):
                rest = Pieces(pieces.text, pieces.cuts[size:], np.arange(len(own) - size))
                self._ahead.append((own[size:], rest))
            self._done += size
            del waiting[:size]
            yield Excerpt("", [], Pieces(pieces.text, pieces.cuts[: size + 1], np.arange(size)))

    def _read_on(self) -> bool:
        records = next(self._chunks, None)
        if records is None or records.excerpt is None:
            return False
        if records.format is None:
            raise InputError(f"{self._name}: --mate takes FASTQ or FASTA")
        self._ahead.append((list(records.ids), Pieces.of(records.excerpt.pieces)))
        return True

    def _require_mates(self, firsts: list[str], seconds: list[str]) -> None:
        pairs = zip(firsts, seconds, strict=True) if firsts != seconds else ()
        for index, (first, second) in enumerate(pairs):
            if not are_mates(first, second):
                raise InputError(
                    f"{self._name}: record {self._done + index + 1:,} is {shown(second)}, but its "
                    f"mate is {shown(first)}; the two files must have the same reads in one order"
                )

    def require_end(self) -> None:
        if self._ahead or self._read_on():
            raise InputError(
                f"{self._name}: the first reads end after {self._done:,} records, and so have no "
                f"mate for {shown(self._ahead[0][0][0])}; the two files must have the same reads"
            )
