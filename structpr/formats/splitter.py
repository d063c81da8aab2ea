"""Copies the records of an input, as they are written there, into several files."""

import codecs
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import numpy as np

from structpr.core.arrays import Array
from structpr.core.errors import InputError
from structpr.formats.excerpts import Pieces
from structpr.formats.outputs import draft_in
from structpr.formats.records import Excerpt
from structpr.formats.tables import shown

# So many bytes are held back, so that even with thousands of files each is opened seldom.
_MOST_HELD = 48_000_000


class Splitter(ExitStack):
    """Writes files of one folder. What surrounds the records, such as a header, goes into each.

    The files appear together at the end, or not at all. `targets` may grow until then.
    """

    def __init__(self, targets: Sequence[Path], encoding: str) -> None:
        super().__init__()
        self.targets = targets
        self.folder = targets[0].parent
        self.packed = ".gz" if targets[0].suffix == ".gz" else ""
        self.encoding = codecs.lookup(encoding).name
        self.first: Excerpt | None = None  # of those with records; all files get its head and tail
        self.bare_head = ""  # of an input without records, in case no other has any
        self.keys: set[tuple[int, str]] = set()
        self._held: dict[int, list[Array]] = {}
        self._n_held = 0
        self._begun: dict[int, Callable[[str], bytes]] = {}  # the encoder of each draft

    def __enter__(self) -> Self:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.drafts = self.enter_context(draft_in(self.folder))
        self.drafts.mkdir()
        return self

    def write(self, files: Array, excerpt: Excerpt) -> None:
        """The records of an excerpt go to these files."""
        from structpr.kernels.text import grouped

        if not excerpt.pieces:
            self.bare_head = self.bare_head or excerpt.head
            return
        self.first = self.first or excerpt
        self._require_fit(files, excerpt, self.first)
        pieces = Pieces.of(excerpt.pieces)
        codes = np.frombuffer(pieces.text, np.uint8)
        text, offsets = grouped(codes, pieces.cuts, files[pieces.owners], len(self.targets))
        for file in np.flatnonzero(np.diff(offsets)).tolist():
            self._held.setdefault(file, []).append(text[offsets[file] : offsets[file + 1]])
        self._n_held += len(text)
        if self._n_held > _MOST_HELD:
            for file in list(self._held):
                self._flush(file, "")
            self._n_held = 0

    def _require_fit(self, files: Array, excerpt: Excerpt, first: Excerpt) -> None:
        """Refuse records that would read back as others beside those of an earlier input."""
        if excerpt.header not in ([], first.header) or bool(excerpt.keys) != bool(first.keys):
            raise InputError("to split several files, they must have the same header and layout")
        for file, key in zip(files[: len(excerpt.keys)].tolist(), excerpt.keys, strict=False):
            if (file, key) in self.keys:
                raise InputError(
                    f"{self.targets[file]}: the records named {shown(key)} in two inputs would "
                    "become one in this file; split each input into a folder of its own"
                )
            self.keys.add((file, key))

    def _flush(self, file: int, tail: str) -> None:
        """A file is open only briefly, as there may be more of them than file descriptors."""
        from xopen import xopen

        head = ""
        if file not in self._begun:
            self._begun[file] = codecs.getincrementalencoder(self.encoding)().encode
            head = self.first.head if self.first else self.bare_head
        encode = self._begun[file]
        body = b"".join(each.data for each in self._held.pop(file, ()))
        draft = self.drafts / f"{file}{self.packed}"
        with xopen(draft, "ab", threads=0) as stream:
            stream.write(encode(head))
            stream.write(body if self.encoding == "utf-8" else encode(body.decode()))
            stream.write(encode(tail))

    def finish(self) -> None:
        """Complete the drafts."""
        for file in range(len(self.targets)):
            self._flush(file, self.first.tail if self.first else "")

    def publish(self) -> None:
        for file, target in enumerate(self.targets):
            (self.drafts / f"{file}{self.packed}").replace(target)  # which never follows a link
