"""What goes to standard error: faults, and notes such as the format that a file was taken for."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from structpr.core.errors import GrammarError, LimitError, StructprError

NOTES = "structpr.notes"


def report_error(error: StructprError | OSError) -> int:
    """Print an error, and return its exit code."""
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        print(f"error: {place}{error.strerror or error}", file=sys.stderr)
    else:
        print(error if isinstance(error, GrammarError) else f"error: {error}", file=sys.stderr)
    return 3 if isinstance(error, LimitError) else 2


class _Listener(logging.Handler):
    def __init__(self, hear: Callable[[str], None]) -> None:
        super().__init__()
        self.hear = hear
        self.heard: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (line := record.getMessage()) not in self.heard:
            self.heard.add(line)
            self.hear(line)


@contextmanager
def listening(name: str, hear: Callable[[str], None], thread: int | None = None) -> Iterator[None]:
    """Pass each distinct line of a logger to `hear`, once; with `thread`, just that thread's."""
    logger = logging.getLogger(name)
    listener = _Listener(hear)
    listener.addFilter(lambda record: thread in (None, record.thread))
    logger.setLevel(logging.INFO)
    logger.addHandler(listener)
    try:
        yield
    finally:
        logger.removeHandler(listener)
