"""Runs a command's job over its input: on this machine's threads, or on a Dask cluster."""

from __future__ import annotations

import logging
import math
import operator
import pickle
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from structpr.cli.notes import NOTES, listening
from structpr.cli.readers import Reader
from structpr.cli.streams import Progress, paced
from structpr.core.errors import InputError, StructprError
from structpr.core.longtext import LongText
from structpr.core.parallel import map_chunks, thread_count
from structpr.formats.files import FilePart
from structpr.formats.parts import with_true_lines
from structpr.formats.records import Records
from structpr.model.cluster import Shipped

if TYPE_CHECKING:
    from distributed import Client, Future

Rows = TypeVar("Rows")

# A part is at most this large, so that its rows fit in memory; and each thread gets several.
MOST_PART_BYTES = 16_000_000
_LEAST_PART_BYTES = 50_000
_PARTS_PER_THREAD = 8
_CONNECT_SECONDS = 15
# A chunk of more records than this probably has another beside it, to share the cores with.
_FEW_RECORDS = 8192


class _Task(NamedTuple):
    input: FilePart | Records
    name: str  # of its file
    size: int  # the stored bytes that it stands for


@dataclass(frozen=True)
class _PartDone(Generic[Rows]):
    rows: list[Rows]
    warnings: list[str]
    notes: list[str]


@dataclass(frozen=True)
class Run(Generic[Rows]):
    """A reader, and `job(records, threads)` for each chunk that it gives."""

    reader: Reader
    job: Callable[[Records, int | None], Rows]
    jobs: int | None

    def rows(
        self, typed: Records, paths: list[str], progress: Progress, scheduler: str | None
    ) -> Iterator[Rows]:
        """The job's answers in order: for the strings of the command line, then for the files."""
        if typed:
            yield self.job(typed, self.jobs)
        if scheduler is None:
            yield from self._on_threads(paths, progress)
        else:
            yield from self._on_cluster(paths, progress, scheduler)

    def _on_threads(self, paths: list[str], progress: Progress) -> Iterator[Rows]:
        # Two chunks are worked on at once, so that reading and writing go on while kernels run.
        overlapping = 2 if thread_count(self.jobs) > 1 and self.reader.streams else 1
        share = math.ceil(thread_count(self.jobs) / overlapping)

        def chunks() -> Iterator[Records]:
            for index, path in enumerate(paths):
                read = self.reader.read(path, progress.reader(index))
                yield from paced(read, progress) if self.reader.streams else read

        def work(records: Records) -> Rows:
            return self.job(records, share if len(records) > _FEW_RECORDS else self.jobs)

        return map_chunks(work, chunks(), overlapping, ahead=1)

    def _on_worker(self, task: FilePart | bytes) -> _PartDone[Rows]:
        """The rows of a part that the worker reads itself, or of records that it is sent."""
        notes: list[str] = []
        rows = []
        n_records = 0
        with (
            warnings.catch_warnings(record=True, action="default") as caught,
            listening(NOTES, notes.append, threading.get_ident()),  # a worker runs other tasks too
        ):
            chunks = [pickle.loads(task)] if isinstance(task, bytes) else self.reader.read(task)
            for records in chunks:
                rows.append(self.job(records, self.jobs or 1))
                n_records += len(records)
        is_piece = isinstance(task, FilePart) and task.size < Path(task.path).stat().st_size
        if is_piece and not n_records:
            notes = []  # They would say that the whole file has no records.
        return _PartDone(rows, [str(each.message) for each in caught or ()], notes)

    def _tasks(self, paths: list[str], size: int) -> Iterator[_Task]:
        """A file that can be cut at any place is read by the workers, and any other is read here.

        A task stands for about `size` bytes of its file as it is stored.
        """
        for path in paths:
            if parts := self.reader.parts(path, size):
                yield from (_Task(part, part.name, part.size) for part in parts)
                continue
            positions = [0]
            seen = 0
            for records in self.reader.read(path, positions.append):
                stored = positions[-1] - positions[0]
                del positions[:-1]
                seen += len(records)
                # The reader runs ahead, so the mean so far is the best guess at a record's size.
                guess = len(records) * positions[0] / max(1, seen)
                count = max(1, min(len(records), round(guess / size)))
                for begin, end in pairwise(len(records) * n // count for n in range(count + 1)):
                    yield _Task(records[begin:end], path, stored // count)

    def _on_cluster(self, paths: list[str], progress: Progress, address: str) -> Iterator[Rows]:
        if not all(Path(path).is_file() for path in paths):
            raise InputError("with --scheduler the workers read the input, so it must be in files")
        with _connect(address) as client:
            threads = max(1, sum(client.nthreads().values()))
            size = sum(progress.sizes) // (threads * _PARTS_PER_THREAD)
            size = min(MOST_PART_BYTES, max(_LEAST_PART_BYTES, size))
            # As a task's result it is sent once, and made again if the worker that holds it dies.
            work = client.submit(operator.getitem, [Shipped.of(self._on_worker)], 0, pure=False)
            submit = partial(_submit, client, work)
            sent = ((task, submit(task.input)) for task in self._tasks(paths, size))
            pending = deque(islice(sent, 3 * threads - 1))
            while True:
                pending.extend(islice(sent, 1))
                if not pending:
                    return
                task, future = pending.popleft()
                yield from self._finished(task, future, submit)
                progress.read += task.size
                progress.advance(1)

    def _finished(
        self, task: _Task, future: Future | None, submit: Callable[[FilePart], Future]
    ) -> list[Rows]:
        if future is None and isinstance(task.input, Records):
            return [self.job(task.input, self.jobs)]
        try:
            return self._rows_of(future, task.name)
        except StructprError:
            if isinstance(task.input, FilePart) and task.input.begin:
                # It is run again, for a message with the file's line numbers.
                numbered = with_true_lines(task.input, self.reader.options.encoding)
                self._rows_of(submit(numbered), task.name)
            raise

    def _rows_of(self, future: Future, name: str) -> list[Rows]:
        """A worker's rows, after its notes and warnings have been passed on."""
        try:
            done: _PartDone[Rows] = future.result()
        except StructprError:
            raise
        except Exception as error:
            raise StructprError(
                f"the cluster could not finish {name}: {type(error).__name__}: {error}"
            ) from None
        for note in done.notes:
            logging.getLogger(NOTES).info(note)
        for message in done.warnings:
            warnings.warn(message, stacklevel=1)
        return done.rows


def _submit(client: Client, work: Future, given: FilePart | Records) -> Future | None:
    """None for a record so long that it lies in a temporary file, which cannot be sent."""
    if isinstance(given, Records) and len(given) == 1 and isinstance(given.strings[0], LongText):
        return None
    # Dask would search the strings one by one for futures, but it leaves bytes alone.
    task = pickle.dumps(given) if isinstance(given, Records) else given
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(operator.call, work, task, pure=False)


def _connect(address: str) -> Client:
    try:
        from distributed import Client
    except ImportError:
        raise StructprError(
            "--scheduler needs Dask: install structpr with its `cluster` extra"
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    if not client.nthreads():
        warnings.warn(
            f"the scheduler at {address} has no worker yet; waiting for one", stacklevel=1
        )
    return client
