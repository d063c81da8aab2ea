"""A UTF-8 file taken as bytes for as long as a reader can do without text."""

import io
from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from structpr.formats import files
from structpr.formats.files import Block

Made = TypeVar("Made")


class Taken(NamedTuple, Generic[Made]):
    """What a reader has made of some whole lines at the start of a buffer."""

    made: Made
    size: int
    lines: int


class Undecoded:
    """A file that remembers its start, so that it can be read again once its format is known."""

    def __init__(self, file: io.BufferedReader, line: int) -> None:
        self.name = file.name
        self._file = file
        self._line = line
        self._start: list[bytes] = []
        self.remembers = True

    def read(self, size: int) -> bytes:
        piece = self._file.read(size)
        if self.remembers:
            self._start.append(piece)
        return piece

    def taken_by(
        self, take: Callable[[bytearray, int], Taken[Made] | None]
    ) -> Generator[Made, None, Iterator[Block]]:
        """What `take(buffer, size)` makes of the file from its start, until it gives None; and
        then the text that remains. The buffer is used again, so `take` must keep no view of it."""
        buffer = bytearray().join(self._start)
        size = len(buffer)
        buffer += bytes(max(0, files.CHUNK_SIZE * 3 // 4 - size))
        line = self._line
        while taken := take(buffer, size):
            yield taken.made
            line += taken.lines
            size -= taken.size
            buffer[:size] = buffer[taken.size : taken.size + size]
            size += self._file.readinto(memoryview(buffer)[size:])
        pieces = chain([bytes(buffer[:size])], iter(partial(self._file.read1, len(buffer)), b""))
        return files.text_blocks(files.as_stream(pieces, self.name), "utf-8", line)
