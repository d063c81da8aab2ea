"""The names of the files that records are split into, and the care for their folder."""

import re
import warnings
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from urllib.parse import quote

from structpr.core.errors import InputError, StructprWarning
from structpr.formats.files import FilePath, extension

_DEVICES = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")
_LONGEST_NAME = 120
UNDECIDED = ("_tie", "_rejected", "_unknown")


class Stems:
    """Names that stay inside a folder on any system, and differ even without their letter case.

    >>> list(map(Stems().new, ["../x", "a", "A", "_tie", "größe", ""]))
    ['%2E.%2Fx', 'a', 'A~2', '%5Ftie', 'größe', '_empty']
    """

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def new(self, name: str) -> str:
        stem = "".join(
            char if char.isalnum() else quote(char.replace("~", "\0"), safe="") for char in name
        )
        if stem.startswith((".", "_", "-")) or _DEVICES.match(stem):
            stem = f"%{ord(stem[0]):02X}{stem[1:]}"
        stem = stem.encode()[:_LONGEST_NAME].decode(errors="ignore") or "_empty"
        options = (stem if number == 1 else f"{stem}~{number}" for number in count(1))
        stem = next(each for each in options if each.casefold() not in self._taken)
        self._taken.add(stem.casefold())
        return stem


def common_ending(inputs: Sequence[str]) -> str:
    """That of the files which the records of these go to, with its dot."""
    kinds = {extension(path) or "txt" for path in inputs}
    if len(kinds) != 1:
        raise InputError("to split records, give files of one format")
    return f".{kinds.pop()}{'.gz' if inputs[0].lower().endswith('.gz') else ''}"


def guard_folder(
    targets: Sequence[Path], others: Iterable[FilePath], force: bool, is_complete: bool
) -> None:
    """Refuse a folder that has been split into, or that holds one of the files, unless `force`.

    `others` are the files that the command reads or writes besides. What an earlier split may have
    left is named and never deleted, because nothing tells it from a user's own files. That
    waits until the list of targets `is_complete`.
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
    if stale and is_complete:
        message = f"{folder} keeps files that are not of this split: {', '.join(stale):.500}"
        warnings.warn(message, StructprWarning, stacklevel=1)
