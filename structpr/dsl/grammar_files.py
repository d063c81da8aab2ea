"""Grammar files as they are stored, for the tools that write them back."""

import sys
from pathlib import Path

from structpr.core.errors import InputError
from structpr.core.limits import check_limit, limit
from structpr.formats.files import name_of
from structpr.formats.outputs import write_atomically


class ChangedError(InputError):
    """A file is no longer what it was when it was read."""


def read_exactly(path: str | Path) -> str:
    """The text of a file, or of standard input for "-", with its byte-order mark and line ends."""
    most = limit("file_size") + 1
    name = name_of(path)
    try:
        if path == "-":
            data = sys.stdin.buffer.read(most)
        else:
            with Path(path).open("rb") as file:
                data = file.read(most)
        check_limit("file_size", len(data), name)
        return data.decode()
    except OSError as error:
        raise InputError(f"{name}: cannot read it: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}:{line}: the file is not UTF-8; save it as UTF-8") from None


def replace_text(path: Path, old: str | None, new: str) -> None:
    """Replace a file in one step, unless it no longer holds `old` (None: it does not exist)."""
    with write_atomically(path.absolute(), "wb") as file:
        file.write(new.encode())
        if (read_exactly(path) if path.exists() else None) != old:
            raise ChangedError(f"{path}: it has changed on disk meanwhile, and is left as it is")
