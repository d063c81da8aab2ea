"""Copies the records of an input, as they are written there, into a file for each class."""

import codecs
import io
import re
import warnings
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self
from urllib.parse import quote

from structpr.core.errors import InputError, StructprWarning
from structpr.formats.files import Block, FilePath, extension
from structpr.formats.outputs import draft_in

_DEVICES = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")
_LONGEST_NAME = 120
_UNDECIDED = ("_tie", "_rejected", "_unknown")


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


def split_files(folder: Path, classes: Iterable[str], inputs: Sequence[str]) -> list[Path]:
    """The file of each class, and then those of the ties, the rejections and the unknowns."""
    kinds = {extension(path) or "txt" for path in inputs}
    if len(kinds) != 1:
        raise InputError("to split records, give files of one format")
    ending = kinds.pop()
    if inputs[0].lower().endswith(".gz"):
        ending += ".gz"
    return [folder / f"{stem}.{ending}" for stem in (*file_stems(classes), *_UNDECIDED)]


def guard_folder(targets: Sequence[Path], others: Iterable[FilePath], force: bool) -> None:
    """Refuse a folder that has been split into, or that holds one of the files, unless `force`.

    `others` are the files that the command reads or writes besides. What an earlier split may have
    left is named and never deleted, because nothing tells it from a user's own files.
    """
    folder = targets[0].parent
    # A link is replaced and not followed, so no content is lost with it.
    present = sorted(path for path in folder.glob("*") if path.is_file() and not path.is_symlink())
    markers = [path.name for path in present if path.name.startswith("_rejected.")]
    endings = tuple(name.removeprefix("_rejected") for name in markers)
    ours = {Path(path).resolve() for path in (*targets, *others)}
    stale = [p.name for p in present if p.name.endswith(endings) and p.resolve() not in ours]
    replaced = [path.name for path in targets if path.is_file() and not path.is_symlink()]
    if (replaced or markers) and not force:
        raise InputError(
            f"{folder}: this folder is in use, as it holds {(replaced or markers)[0]}; "
            "choose another, or add --force to write into it"
        )
    if stale:
        message = f"{folder} keeps files that are not of this split: {', '.join(stale):.500}"
        warnings.warn(message, StructprWarning, stacklevel=1)


class Splitter(ExitStack):
    """Writes `split_files`. What stands above the first record, such as a header, goes into each.

    The files appear together at the end, or not at all.
    """

    def __init__(self, targets: Sequence[Path], encoding: str) -> None:
        super().__init__()
        self.targets = targets
        self.folder = targets[0].parent
        self.packed = ".gz" if targets[0].suffix == ".gz" else ""
        self.encoding = encoding
        self.encoders: dict[int, codecs.IncrementalEncoder] = {}
        self.head: list[str] = []
        self.lines: list[str] = []  # read and not yet written, from line number `first` on
        self.first = 1
        self.current = -1  # the file of the record that is being read, or -1 above the first
        self.started = False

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
            done = start - self.first
            self.current = file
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
        header = [line.strip() for line in head[-1:]]
        if self.started and head and header != [line.strip() for line in self.head[-1:]]:
            raise InputError("to split several tables, they must have the same header")
        if not self.started:
            self.head = head
            self.started = True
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
