"""The text of a file's records, found by the lines on which they begin."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile, pairwise
from typing import Any

import numpy as np

from structpr.core.arrays import Array, offsets_of
from structpr.formats.files import Block
from structpr.formats.records import Excerpt, Records
from structpr.formats.sources import Source

_LINE_FEED, _RETURN = b"\n\r"


@dataclass(frozen=True)
class Pieces(Sequence[tuple[int, str]]):
    """The pieces of an excerpt as UTF-8. Each becomes a `str` only if it is needed."""

    text: bytes
    cuts: Array
    owners: Array

    @staticmethod
    def of(pieces: Sequence[tuple[int, str]]) -> Pieces:
        if isinstance(pieces, Pieces):
            return pieces
        texts = [text.encode() for _, text in pieces]
        cuts = offsets_of(np.fromiter(map(len, texts), np.int64, len(texts)))
        return Pieces(b"".join(texts), cuts, np.array([owner for owner, _ in pieces], np.int64))

    def __len__(self) -> int:
        return len(self.owners)

    def __getitem__(self, index: Any) -> Any:
        at = range(len(self))[index]
        return int(self.owners[at]), self.text[self.cuts[at] : self.cuts[at + 1]].decode()

    def __iter__(self) -> Iterator[tuple[int, str]]:
        texts = (self.text[begin:end].decode() for begin, end in pairwise(self.cuts.tolist()))
        return zip(self.owners.tolist(), texts, strict=True)


def with_excerpts(read: Callable[[Source], Iterator[Records]], source: Source) -> Iterator[Records]:
    """The chunks of `read`, each with its excerpt. A file without records gives one empty chunk."""
    transcript = _Transcript()
    held = Records([], [])
    blocks = map(transcript.keep, source.blocks)
    for records in read(replace(source, blocks=blocks, undecoded=None)):
        if held and records.lines:  # A record ends where the next begins.
            yield replace(held, excerpt=transcript.take(held, records.lines[0]))
        held = records
    yield replace(held, excerpt=held.excerpt or transcript.take(held, None))


def _line_ends(text: bytes) -> Array:
    """The offset after each. No block ends between a carriage return and its line feed."""
    codes = np.frombuffer(text, np.uint8)
    ends = codes == _LINE_FEED
    if b"\r" in text:
        ends |= (codes == _RETURN) & ~np.append(ends[1:], False)
    return np.flatnonzero(ends) + 1


class _Transcript:
    """The lines that have been read and not yet taken."""

    def __init__(self) -> None:
        self.blocks: list[bytes] = []
        self.size = 0
        self.starts = [np.zeros(1, np.int64)]  # of each line, and of what follows the last
        self.first = 0  # the number of the first line

    def keep(self, block: Block) -> Block:
        self.first = self.first or block[0]
        self._add(block[1].encode())
        return block

    def _add(self, text: bytes) -> None:
        self.starts.append(_line_ends(text) + self.size)
        self.blocks.append(text)
        self.size += len(text)

    def take(self, records: Records, end: int | None) -> Excerpt:
        """All above the line `end`, or with None all that is left of the file."""
        if end is None and np.concatenate(self.starts)[-1] < self.size:
            self._add(b"\n")
        starts = np.concatenate(self.starts)
        end = self.first + len(starts) - 1 if end is None else end
        lines, owners = _first_lines(records)
        cuts = starts[np.append(lines, end) - self.first]
        text = self._cut_off(int(cuts[-1]))
        self.starts = [starts[end - self.first :] - cuts[-1]]
        self.first = end
        # Blank lines within the head stay, since they set a title apart from its table.
        above = io.StringIO(text[: cuts[0]].decode(), newline="")
        head = list(dropwhile(str.isspace, above))
        # Titles may differ above a table's header, and comments around ARFF's attributes.
        filled = [line.strip() for line in head if line.strip()]
        header = [line for line in filled if line.lower().startswith("@attribute")] + filled[-1:]
        keys = () if records.rows is None else records.ids
        return Excerpt("".join(head), header, Pieces(text, cuts, owners), keys=keys)

    def _cut_off(self, size: int) -> bytes:
        self.size -= size
        taken = []
        while size:
            taken.append(self.blocks[0][:size])
            self.blocks[0] = self.blocks[0][size:]
            size -= len(taken[-1])
            if not self.blocks[0]:
                del self.blocks[0]
        return b"".join(taken)


def _first_lines(records: Records) -> tuple[Array, Array]:
    """The line on which each piece begins, in order, and its record."""
    if records.rows is not None:
        owned = sorted((line, record) for record, rows in enumerate(records.rows) for line in rows)
        lines, owners = np.array(owned, np.int64).reshape(-1, 2).T
        return lines, owners.copy()
    given = records.lines or ()
    if isinstance(given, range):
        return np.arange(given.start, given.stop, given.step), np.arange(len(given))
    order = np.argsort(given, kind="stable")
    return np.array(given, np.int64)[order], order
