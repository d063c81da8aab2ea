"""The text of a file's records, found by the lines on which they begin."""

import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import dropwhile, pairwise

from structpr.formats.files import Block
from structpr.formats.records import Excerpt, Records
from structpr.formats.sources import Source


def with_excerpts(read: Callable[[Source], Iterator[Records]], source: Source) -> Iterator[Records]:
    """The chunks of `read`, each with its excerpt. A file without records gives one empty chunk."""
    transcript = _Transcript()
    held = Records([], [])
    for records in read(replace(source, blocks=map(transcript.keep, source.blocks))):
        if held and records.lines:  # A record ends where the next begins.
            yield replace(held, excerpt=transcript.take(held, records.lines[0]))
        held = records
    yield replace(held, excerpt=held.excerpt or transcript.take(held, None))


class _Transcript:
    """The lines that have been read and not yet taken."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.first = 0  # the number of the first of them

    def keep(self, block: Block) -> Block:
        self.first = self.first or block[0]
        lines = io.StringIO(block[1], newline="").readlines()
        if self._ends_in_a_line():
            lines[0] = self.lines.pop() + lines[0]
        self.lines += lines
        return block

    def _ends_in_a_line(self) -> bool:
        return bool(self.lines) and not self.lines[-1].endswith(("\n", "\r"))

    def take(self, records: Records, end: int | None) -> Excerpt:
        """All above the line `end`, or with None all that is left of the file."""
        if end is None:
            end = self.first + len(self.lines)
            if self._ends_in_a_line():
                self.lines[-1] += "\n"
        if records.rows is None:
            owners = {line: record for record, line in enumerate(records.lines or ())}
        else:
            owners = {line: record for record, rows in enumerate(records.rows) for line in rows}
        cuts = [line - self.first for line in (*sorted(owners), end)]
        # Blank lines within the head stay, since they set a title apart from its table.
        head = list(dropwhile(str.isspace, self.lines[: cuts[0]]))
        pieces = [(owners[self.first + a], "".join(self.lines[a:b])) for a, b in pairwise(cuts)]
        del self.lines[: cuts[-1]]
        self.first = end
        # Titles may differ above a table's header, and comments around ARFF's attributes.
        filled = [line.strip() for line in head if line.strip()]
        header = [line for line in filled if line.lower().startswith("@attribute")] + filled[-1:]
        keys = () if records.rows is None else records.ids
        return Excerpt("".join(head), header, pieces, keys=keys)
