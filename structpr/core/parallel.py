"""Threads across chunks. The kernels release the GIL, so threads are enough."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from itertools import chain, islice
from threading import Event
from typing import TypeVar

from structpr.core.errors import InputError

Chunk = TypeVar("Chunk")
Answer = TypeVar("Answer")

# Set when the caller of a pool has left, say at Ctrl-C, so that a chunk stops between its own
# chunks.
_abandoned: ContextVar[Event | None] = ContextVar("abandoned", default=None)


def thread_count(n_jobs: int | None) -> int:
    """Threads for `n_jobs`: None and -1 are every core, -2 all but one, and so on."""
    if n_jobs == 0:
        raise InputError("the number of jobs must not be 0; leave it out to use every core")
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) + 1 + (n_jobs or -1))


def map_chunks(
    work: Callable[[Chunk], Answer], chunks: Iterable[Chunk], n_jobs: int | None, ahead: int = 2
) -> Iterator[Answer]:
    """`map`, in order, on threads, reading `ahead` chunks for each thread.

    The pool lives for one call, so that a forked child inherits no dead threads.
    """
    threads = thread_count(n_jobs)
    chunks = iter(chunks)
    first = list(islice(chunks, 2 if threads > 1 else 0))
    if len(first) < 2:
        for chunk in chain(first, chunks):
            if (abandoned := _abandoned.get()) and abandoned.is_set():
                raise CancelledError
            yield work(chunk)
        return
    pool = ThreadPoolExecutor(threads)
    abandoned = Event()
    context = copy_context()
    context.run(_abandoned.set, abandoned)
    pending: deque[Future[Answer]] = deque()
    try:
        for chunk in chain(first, chunks):
            pending.append(pool.submit(context.copy().run, work, chunk))
            if len(pending) > ahead * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)
