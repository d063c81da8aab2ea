"""The one check that a command's outputs destroy nothing, made before any work."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TextIO

from structpr.core.errors import InputError
from structpr.formats.files import FilePath, extension, name_of
from structpr.formats.outputs import STANDARD_STREAMS, unwritable


@dataclass(frozen=True)
class Kind:
    """A sort of file. It is known by how it begins, or else by its extension."""

    name: str
    extensions: str = ""
    opening: bytes | None = None  # in lower case


GRAMMAR = Kind(
    "a grammar", "spr jff jflap cfg pcfg att syms graphml regex pnml ptml", b"# learnt from "
)
REPORT = Kind("an HTML page", "html htm", b"<!doctype html")
MODEL = Kind("a saved model", "json", b'{"format": "structpr-features"')
PICTURE = Kind("a picture", "svg png pdf dot gv mmd mermaid tex tikz")
ROWS = Kind("rows", "csv tsv tab jsonl ndjson json bed")
TEXT = Kind("text")  # under a name that says nothing of what it holds
_DATA = Kind("data", "fa fasta fas fna faa ffn frn fsa mfa fq fastq xes arff xls xlsx ods")
_MATRICES = Kind("matrices", "jaspar pfm meme")
_KINDS = (GRAMMAR, REPORT, MODEL, PICTURE, ROWS, _DATA, _MATRICES)

# A file's device and inode, or the full name of one that does not exist yet.
_Identity = tuple[int, int] | str


class Output(NamedTuple):
    """A file to write, which may replace only a file of its kind.

    The path "-" is standard output, and None is an output that was not asked for.
    """

    path: FilePath | None
    kind: Kind | None = None


PRINTED = Output("-")


def guard_outputs(reads: Iterable[FilePath], *outputs: Output, folder: Path | None = None) -> None:
    """Refuse an output that is one of the files read, another output, or a file of another kind.

    Files are compared under whatever name or link, and behind the shell's redirections. `folder`
    is one that the command will make if it does not exist.
    """
    read = {_identity(path, sys.stdin): name_of(path) for path in reads}
    written: dict[_Identity, str] = {}
    if folder is not None:
        if os.path.lexists(folder) and not folder.is_dir():
            raise InputError(f"{folder}: this is a file, and the name of a folder is needed here")
        written[_full_name(folder)] = str(folder)
    for path, kind in outputs:
        if path is None or (identity := _identity(path, sys.stdout)) is None:
            continue
        name = "standard output" if os.fspath(path) == "-" else os.fspath(path)
        if identity in read:
            raise InputError(
                f"{name}: the output would overwrite the input {read[identity]}; "
                "choose another name"
            )
        if identity in written:
            raise InputError(
                f"{name}: two outputs would share this file, this one and {written[identity]}; "
                "choose another name"
            )
        written[identity] = name
        if os.fspath(path) not in STANDARD_STREAMS:
            _require_a_place(name, folder)
            if kind is not None:
                _require_kind(Path(name), kind)


def _identity(path: FilePath, standard: TextIO) -> _Identity | None:
    """None for a terminal or a device such as /dev/null, which any number of streams may share."""
    try:
        status = os.fstat(standard.fileno()) if os.fspath(path) == "-" else Path(path).stat()
    except (OSError, ValueError):
        return None if os.fspath(path) == "-" else _full_name(path)
    if stat.S_ISCHR(status.st_mode) or stat.S_ISSOCK(status.st_mode):
        return None
    return status.st_dev, status.st_ino


def _full_name(path: FilePath) -> str:
    """Letter case is left out, since on many disks it does not tell two files apart."""
    return os.path.realpath(path).casefold()


def _require_a_place(name: str, folder: Path | None) -> None:
    path = Path(name)
    if path.is_dir() or name.endswith(("/", os.sep)):
        raise unwritable(name, "it is a folder")
    if path.exists():
        if not os.access(path, os.W_OK):
            raise unwritable(name, "the file is read-only")
        return
    parent = Path(os.path.realpath(path)).parent
    if parent.is_dir():
        if not os.access(parent, os.W_OK):
            raise unwritable(name, "its folder is read-only")
    elif folder is None or not folder.resolve().is_relative_to(parent):
        raise unwritable(name, f"there is no folder {parent}")


def _require_kind(path: Path, kind: Kind) -> None:
    """An option that was taken for a switch swallows the next argument, which names a file."""
    if not path.is_file() or not path.stat().st_size:
        return
    held = _kinds_of(path.resolve())
    # A file of no known kind may hold earlier rows or text, which bear no mark of their own.
    if kind in held or (not held and kind in (ROWS, TEXT)):
        return
    what = f"holds {held[-1].name}, which" if held else "exists, and"
    raise InputError(
        f"{path}: this file {what} would be overwritten with {kind.name}; "
        "give the output another name, or delete the file first"
    )


def _kinds_of(path: Path) -> list[Kind]:
    with path.open("rb") as file:
        head = file.read(100).lower()
    by_opening = [kind for kind in _KINDS if kind.opening and head.startswith(kind.opening)]
    return by_opening or [kind for kind in _KINDS if extension(path) in kind.extensions.split()]
