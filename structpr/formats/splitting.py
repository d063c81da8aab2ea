"""Copies the records of an input, as they are written there, into a file for each class."""

import codecs
import io
import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self
from urllib.parse import quote

from structpr.core.errors import InputError
from structpr.formats.files import Block, extension
from structpr.formats.outputs import draft_in, refuse_to_clobber

_DEVICES = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")
_LONGEST_NAME = 120


def file_stems(classes: Iterable[str]) -> list[str]:
    """Names that stay inside a folder on any system, and differ even without their letter case.

    >>> file_stems(["../x", "a", "A", "_tie", "größe"])
    ['%2E.%2Fx', 'a', 'A~2', '%5Ftie', 'größe']
    """
    stems: dict[str, str] = {}
    for name in classes:
        stem = "".join(
            char if char.isalnum() else quote(char.replace("~", "\0"), safe="") for char in name
        )
        if stem[0] in "._-" or _DEVICES.match(stem):
            stem = f"%{ord(stem[0]):02X}{stem[1:]}"
        stem = stem.encode()[:_LONGEST_NAME].decode(errors="ignore")
        options = (
            stem if number == 1 else f"{stem}~{number}" for number in range(1, len(stems) + 2)
        )
        stem = next(each for each in options if each.casefold() not in stems)
        stems[stem.casefold()] = stem
    return list(stems.values())


class Splitter(ExitStack):
    """What stands above the first record, such as a table's header, goes into each file.

    The files appear together at the end, or not at all.
    """

    def __init__(
        self, folder: Path, stems: Sequence[str], inputs: Sequence[str], encoding: str
    ) -> None:
        super().__init__()
        kinds = {extension(path) or "txt" for path in inputs}
        if len(kinds) != 1:
            raise InputError("to split records, give files of one format")
        self.packed = ".gz" * inputs[0].lower().endswith(".gz")
        self.targets = [folder / f"{stem}.{min(kinds)}{self.packed}" for stem in stems]
        for target in self.targets:
            refuse_to_clobber(target, inputs)
            if target.is_dir():
                raise InputError(f"{target}: this is a folder")
        self.folder, self.head = folder, list[str]()
        self.encoding, self.encoders = encoding, dict[int, codecs.IncrementalEncoder]()
        self.lines: list[str] = []  # read and not yet written, from line number `first` on
        self.first, self.current, self.started = 1, -1, False

    def __enter__(self) -> Self:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.drafts = self.enter_context(draft_in(self.folder))
        self.drafts.mkdir()
        self.push(lambda error, *_: None if error else self._publish())
        return self

    def tap(self, block: Block) -> Block:
        lines = io.StringIO(block[1], newline="").readlines()
        if self.lines and not self.lines[-1].endswith(("\n", "\r")):
            lines[0] = self.lines.pop() + lines[0]
        self.lines += lines
        return block

    def write(self, starts: Sequence[int], files: Sequence[int]) -> None:
        """The next records begin at these lines, and go to these files."""
        texts: dict[int, list[str]] = {}
        done = 0
        for start, file in zip(starts, files, strict=True):
            texts.setdefault(self.current, []).extend(self.lines[done : start - self.first])
            done, self.current = start - self.first, file
        del self.lines[:done]
        self.first += done
        if (head := texts.pop(-1, None)) is not None:
            self._begin([line for line in head if line.strip()])
        for file, lines in texts.items():
            self._append(file, lines)

    def end_of_file(self) -> None:
        if self.lines and not self.lines[-1].endswith(("\n", "\r")):
            self.lines[-1] += "\n"
        self.write([self.first + len(self.lines)], [-1])
        self.first = 1

    def _begin(self, head: list[str]) -> None:
        if (
            self.started
            and head
            and [x.strip() for x in head[-1:]] != [x.strip() for x in self.head[-1:]]
        ):
            raise InputError("to split several tables, they must have the same header")
        if not self.started:
            self.head, self.started = head, True
            for file in range(len(self.targets)):
                self._append(file, head)

    def _append(self, file: int, lines: list[str]) -> None:
        """A file is open only briefly, as there may be more classes than file descriptors."""
        from xopen import xopen

        if file not in self.encoders:
            self.encoders[file] = codecs.getincrementalencoder(self.encoding)()
        with xopen(self.drafts / f"{file}{self.packed}", "ab", threads=0) as stream:
            stream.write(self.encoders[file].encode("".join(lines)))

    def _publish(self) -> None:
        self._begin([])
        for file, target in enumerate(self.targets):
            (self.drafts / f"{file}{self.packed}").replace(target)  # which never follows a link
