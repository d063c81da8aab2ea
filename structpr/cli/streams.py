"""Input and output of the commands that stream."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

from structpr.core.errors import InputError
from structpr.dsl.typed import typed_string
from structpr.formats.files import CHUNK_COUNT
from structpr.formats.outputs import write_atomically
from structpr.formats.records import Records
from structpr.formats.rows import RowWriter, named_format

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

    from structpr.model.model import Model

_QUIET_SECONDS = 1.0


def typed_records(texts: list[str] | None, model: Model) -> Records:
    """The strings of `-s`, each its own id."""
    ids = texts or []
    return Records(ids, [typed_string(text, model.alphabet) for text in ids], [""] * len(ids))


def input_paths(files: list[str] | None, strings: list[str] | None) -> list[str]:
    """The files to read: standard input if nothing else is given."""
    if not files and not strings and sys.stdin.isatty():
        raise InputError("nothing to read: name a file, give a string with -s, or pipe strings in")
    for name in files or ():
        if name != "-" and not Path(name).exists():
            raise InputError(
                f"{name}: there is no such file; to give a string itself, write -s before it"
            )
    return files or ([] if strings else ["-"])


def files_read(model: Model | None, paths: Sequence[str]) -> list[str | Path]:
    """The inputs, and every file that went into the model."""
    return [*(model.specification.files if model else ()), *paths]


@contextmanager
def output_stream(output: str) -> Iterator[IO[str]]:
    if output == "-":
        yield sys.stdout
    else:
        with write_atomically(output) as stream:
            yield stream


@contextmanager
def output_rows(output: str, header: Sequence[str], format: str | None) -> Iterator[RowWriter]:
    """Rows in the format that is asked for, or else in that of the output's extension."""
    with (
        output_stream(output) as stream,
        RowWriter(stream, header, format or named_format(output)) as writer,
    ):
        yield writer


class Progress(ExitStack):
    """A bar on standard error, once work has gone on for a second, unless rows fill the screen."""

    def __init__(self, paths: Sequence[str], rows_go_to: IO[str]) -> None:
        super().__init__()
        self.sizes = [Path(path).stat().st_size if Path(path).is_file() else 0 for path in paths]
        self.wanted = sys.stderr.isatty() and not rows_go_to.isatty()
        self.began = time.monotonic()
        self.read = 0
        self.shown = 0.0
        self.bar: Bar | None = None

    def reader(self, index: int) -> Callable[[int], None]:
        """What the reader of one of the files tells its position."""
        return lambda position: setattr(self, "read", sum(self.sizes[:index]) + position)

    def advance(self, share: float) -> None:
        """Move the bar by a share of the way from where it stands to where the reader is."""
        self.shown += share * (self.read - self.shown)
        if self.bar is None and self.wanted and time.monotonic() - self.began > _QUIET_SECONDS:
            from rich.console import Console
            from rich.progress import Progress as Bar

            bar = Bar(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self.bar = self.enter_context(bar)
            self.bar.add_task("working", total=sum(self.sizes) if all(self.sizes) else None)
        if self.bar is not None:
            self.bar.update(self.bar.task_ids[0], completed=self.shown)


def paced(chunks: Iterator[Records], progress: Progress) -> Iterator[Records]:
    """Cut chunks so that each takes a fraction of a second, and rows and the bar keep moving."""
    size = 2048
    for records in chunks:
        if not records:
            yield records
        done = 0
        while done < len(records):
            began = time.monotonic()
            whole = size >= len(records) and not done
            part = records if whole else records[done : done + size]
            yield part
            progress.advance(len(part) / (len(records) - done))
            done += len(part)
            if time.monotonic() - began < 0.1:
                size = min(size * 4, CHUNK_COUNT)
