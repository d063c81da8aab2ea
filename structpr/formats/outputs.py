"""Writing files, so that each is whole or untouched."""

from __future__ import annotations

import io
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from structpr.core.errors import InputError
from structpr.formats.files import COMPRESSIONS, FilePath

_drafts: set[Path] = set()
STANDARD_STREAMS = {"-": 1, "/dev/stdout": 1, "/dev/fd/1": 1, "/dev/stderr": 2, "/dev/fd/2": 2}


@contextmanager
def write_atomically(path: FilePath, mode: str = "w") -> Iterator[IO[Any]]:
    """A file to write ("w" or "wb") that takes the place of `path` only once it is whole.

    A name that ends in .gz, .bz2, .xz or .zst is compressed. A device or pipe is written as is.
    """
    name = os.fspath(path)
    try:
        with ExitStack() as stack:
            file: IO[Any] = stack.enter_context(_destination(name))
            if name.lower().endswith(COMPRESSIONS):
                from xopen import xopen

                packed = xopen(file, "wb", threads=0, format=name.lower().rpartition(".")[2])
                file = stack.enter_context(packed)
            if "b" not in mode:
                file = stack.enter_context(io.TextIOWrapper(file, "utf-8", newline="\n"))
            yield file
    except OSError as error:
        about_another_file = error.filename and not _is_ours(str(error.filename), name)
        if isinstance(error, BrokenPipeError) or about_another_file:
            raise
        raise unwritable(name, error.strerror or str(error)) from None


def unwritable(name: str, cause: str) -> InputError:
    return InputError(f"{name}: cannot write it: {cause}")


def _is_ours(filename: str, name: str) -> bool:
    return Path(filename) == Path(name) or bool(re.search(r"\.structpr-\w+\.part$", filename))


@contextmanager
def _destination(name: str) -> Iterator[IO[bytes]]:
    if name in STANDARD_STREAMS:
        # Opening it by name would empty a file that the shell is appending to.
        sys.stdout.flush()
        with os.fdopen(os.dup(STANDARD_STREAMS[name]), "wb") as file:
            yield file
        return
    try:
        old = Path(name).stat().st_mode
    except FileNotFoundError:
        old = None
    if old is not None and not stat.S_ISREG(old):
        with Path(name).open("wb") as file:
            yield file
        return
    if old is not None and not os.access(name, os.W_OK):
        raise unwritable(name, "the file is read-only")
    target = Path(name).resolve()
    with draft_in(target.parent) as draft:
        with draft.open("xb") as file:
            if old is not None:
                draft.chmod(stat.S_IMODE(old))
            yield file
        draft.replace(target)


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A new name for unfinished work. The file or folder that it names at the end is deleted."""
    draft = folder / f".structpr-{os.urandom(6).hex()}.part"
    _drafts.add(draft)
    try:
        yield draft
    finally:
        _discard(draft)


def discard_drafts() -> None:
    """Delete all unfinished work, before the process ends without unwinding."""
    for draft in list(_drafts):
        _discard(draft)


def _discard(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        draft.unlink()
    _drafts.discard(draft)
