"""Copies the records of an input, as they are written there, into a file for each class."""

import codecs
import re
import warnings
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self
from urllib.parse import quote

from structpr.core.errors import InputError, StructprWarning
from structpr.formats.files import FilePath, extension
from structpr.formats.outputs import draft_in
from structpr.formats.records import Excerpt
from structpr.formats.tables import shown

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
    """Writes `split_files`. What surrounds the records, such as a header, goes into each.

    The files appear together at the end, or not at all.
    """

    def __init__(self, targets: Sequence[Path], encoding: str) -> None:
        super().__init__()
        self.targets = targets
        self.folder = targets[0].parent
        self.packed = ".gz" if targets[0].suffix == ".gz" else ""
        self.encoding = encoding
        self.encoders: dict[int, codecs.IncrementalEncoder] = {}
        self.first: Excerpt | None = None  # of those with records; all files get its head and tail
        self.bare_head = ""  # of an input without records, in case no other has any
        self.waiting: list[int] = []  # the files of the records whose text is yet to come
        self.keys: set[tuple[int, str]] = set()

    def __enter__(self) -> Self:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.drafts = self.enter_context(draft_in(self.folder))
        self.drafts.mkdir()
        self.push(lambda error, *_: None if error else self._publish())
        return self

    def write(self, files: Sequence[int], excerpt: Excerpt | None) -> None:
        """The next records go to these files. An excerpt has all those since the last excerpt."""
        self.waiting += files
        if excerpt is None:
            return
        if not excerpt.pieces:
            self.bare_head = self.bare_head or excerpt.head
            return
        if self.first is None:
            self.first = excerpt
            self._append_to_all(excerpt.head)
        self._require_fit(excerpt, self.first)
        texts: dict[int, list[str]] = {}
        for record, text in excerpt.pieces:
            texts.setdefault(self.waiting[record], []).append(text)
        for file, pieces in texts.items():
            self._append(file, "".join(pieces))
        self.waiting = []

    def _require_fit(self, excerpt: Excerpt, first: Excerpt) -> None:
        """Refuse records that would read back as others beside those of an earlier input."""
        if excerpt.header not in ([], first.header) or bool(excerpt.keys) != bool(first.keys):
            raise InputError("to split several files, they must have the same header and layout")
        for file, key in zip(self.waiting, excerpt.keys, strict=False):
            if (file, key) in self.keys:
                raise InputError(
                    f"{self.targets[file]}: the records named {shown(key)} in two inputs would "
                    "become one in this file; split each input into a folder of its own"
                )
            self.keys.add((file, key))

    def _append_to_all(self, text: str) -> None:
        for file in range(len(self.targets)):
            self._append(file, text)

    def _append(self, file: int, text: str) -> None:
        """A file is open only briefly, as there may be more classes than file descriptors."""
        from xopen import xopen

        if file not in self.encoders:
            self.encoders[file] = codecs.getincrementalencoder(self.encoding)()
        with xopen(self.drafts / f"{file}{self.packed}", "ab", threads=0) as stream:
            stream.write(self.encoders[file].encode(text))

    def _publish(self) -> None:
        if self.first is None:
            self._append_to_all(self.bare_head)
        elif self.first.tail:
            self._append_to_all(self.first.tail)
        for file, target in enumerate(self.targets):
            (self.drafts / f"{file}{self.packed}").replace(target)  # which never follows a link
