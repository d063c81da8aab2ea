"""A text too long to hold, kept in a temporary file."""

import tempfile
import threading

from structpr.core.errors import InputError


class LongText:
    """ASCII text that is appended to, and then sliced like a `str`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._size = 0
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()

    def __del__(self) -> None:
        self._file.close()

    def append(self, text: str) -> None:
        if not text.isascii():
            raise InputError(f"{self.name}: a record this long must be ASCII")
        self._size += self._file.write(text.encode())

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, span: slice) -> str:
        begin, end, _ = span.indices(self._size)
        with self._lock:
            self._file.seek(begin)
            return self._file.read(max(0, end - begin)).decode()
