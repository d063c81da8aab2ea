"""Runs a command's job over its input: on this machine's threads, or on a Dask cluster."""

from __future__ import annotations

import logging
import operator
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from structpr.cli.notes import NOTES, listening
from structpr.cli.streams import Progress, read_inputs
from structpr.core.errors import InputError, StructprError
from structpr.core.parallel import map_chunks, thread_count
from structpr.formats.files import FilePart
from structpr.formats.records import ReadOptions, Records, read_records
from structpr.formats.splitting import Splitter

Rows = TypeVar("Rows")

# A part is at most this large, so that its rows fit in memory; and each thread gets several.
MOST_PART_BYTES = 16_000_000
_LEAST_PART_BYTES = 50_000
_PARTS_PER_THREAD = 8
_CONNECT_SECONDS = 15
# A chunk of more records than this probably has another beside it, to share the cores with.
_FEW_RECORDS = 8192


@dataclass(frozen=True)
class Inputs:
    paths: Sequence[str]
    strings: list[str] | None
    options: ReadOptions
    records: Iterable[Records] | None = None  # to take instead, if they are made some other way


def run_job(
    job: Callable[[Records, int | None], Rows],
    inputs: Inputs,
    progress: Progress,
    jobs: int | None,
    scheduler: str | None = None,
    splitter: Splitter | None = None,
) -> Iterator[Rows]:
    """`job(records, threads)` for each chunk of the input, in order."""
    if scheduler is not None:
        yield from run_job(job, Inputs([], inputs.strings, inputs.options), progress, jobs)
        yield from _on_cluster(job, inputs, progress, jobs or 1, scheduler)
        return
    chunks = inputs.records or read_inputs(
        inputs.paths, inputs.strings, inputs.options, progress, splitter
    )
    # Reading and writing go on while kernels run. A splitter needs the reader to keep step.
    overlapping = 2 if thread_count(jobs) > 1 and splitter is None else 1
    share = -(-thread_count(jobs) // overlapping)

    def work(records: Records) -> Rows:
        return job(records, share if len(records) > _FEW_RECORDS else jobs)

    yield from map_chunks(work, chunks, overlapping, ahead=1)


@dataclass(frozen=True)
class _PartDone(Generic[Rows]):
    rows: list[Rows]
    warnings: list[str]
    notes: list[str]


@dataclass(frozen=True)
class _PartJob(Generic[Rows]):
    job: Callable[[Records, int | None], Rows]
    jobs: int

    def __call__(self, part: FilePart, options: ReadOptions) -> _PartDone[Rows]:
        notes: list[str] = []
        with (
            warnings.catch_warnings(record=True, action="default") as caught,
            listening(NOTES, notes.append, threading.get_ident()),  # a worker runs other tasks too
        ):
            rows = [self.job(records, self.jobs) for records in read_records(part, options)]
        return _PartDone(rows, [str(each.message) for each in caught or ()], notes)


def _on_cluster(
    job: Callable[[Records, int | None], Rows],
    inputs: Inputs,
    progress: Progress,
    jobs: int,
    address: str,
) -> Iterator[Rows]:
    from structpr.formats.parts import parts_of
    from structpr.model.cluster import Shipped

    if not all(Path(path).is_file() for path in inputs.paths):
        raise InputError("with --scheduler the workers read the input, so it must be in files")
    with _connect(address) as client:
        threads = max(1, sum(client.nthreads().values()))
        size = sum(progress.sizes) // (threads * _PARTS_PER_THREAD)
        size = min(MOST_PART_BYTES, max(_LEAST_PART_BYTES, size))
        parts = deque(
            (path, *each) for path in inputs.paths for each in parts_of(path, inputs.options, size)
        )
        # As a task's result it is sent once, and made again if the worker that holds it dies.
        work = client.submit(operator.getitem, [Shipped.of(_PartJob(job, jobs))], 0, pure=False)
        pending: deque[tuple[str, FilePart, Any]] = deque()
        while parts or pending:
            while parts and len(pending) < 3 * threads:
                path, part, options = parts.popleft()
                pending.append(
                    (path, part, client.submit(operator.call, work, part, options, pure=False))
                )
            path, part, future = pending.popleft()
            done = _result(future, path, inputs.options)
            # A piece without records says nothing about the rest of its file.
            whole = part.end - part.begin == Path(path).stat().st_size
            # A worker knows the file by its full path, and the user by the name that was typed.
            for note in done.notes if done.rows or whole else ():
                logging.getLogger(NOTES).info(note.replace(part.path, path))
            for message in done.warnings:
                warnings.warn(message.replace(part.path, path), stacklevel=1)
            yield from done.rows
            progress.read += part.end - part.begin
            progress.advance(1)


def _connect(address: str) -> Any:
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


def _result(future: Any, path: str, options: ReadOptions) -> Any:
    try:
        return future.result()
    except InputError:
        # A part does not know its line numbers, so the fault is looked for in the whole file.
        deque(read_records(path, options), maxlen=0)
        raise
    except StructprError:
        raise
    except Exception as error:
        raise StructprError(
            f"the cluster could not finish {path}: {type(error).__name__}: {error}"
        ) from None
