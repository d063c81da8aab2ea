"""What the library says about its work, such as the format that it took a file to be in."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

NOTES = "structpr.notes"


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
