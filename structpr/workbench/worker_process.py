"""The process that a `Worker` starts: jobs come in on standard input, and answers go out."""

import gc
import os
import pickle
import threading
import traceback
import warnings
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import BinaryIO

from numba.core import event

from structpr.core.errors import LimitError, StructprError, StructprWarning
from structpr.core.limits import limits
from structpr.workbench.worker import LENGTH, frame

# Parsing makes many objects and hardly a cycle, so garbage is collected between jobs instead.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_JOBS_BETWEEN_FULL_COLLECTIONS = 100
_IDLE = 0.03  # seconds


class _Compiling(event.Listener):  # type: ignore[misc]
    """Tells the parent when to stop its clock."""

    def __init__(self, send: Callable[[str, object], None]) -> None:
        self.send = send
        self.depth = 0

    def on_start(self, _: object) -> None:
        self.depth += 1
        if self.depth == 1:
            self.send("compiling", True)

    def on_end(self, _: object) -> None:
        self.depth -= 1
        if not self.depth:
            self.send("compiling", False)


def _listen(pipe: BinaryIO, requests: SimpleQueue[bytes]) -> None:
    """Queue the requests. As a thread, this ends the process with its parent even during a job."""
    while header := pipe.read(LENGTH.size):
        requests.put(pipe.read(*LENGTH.unpack(header)))
    os._exit(0)


def _work(request: bytes) -> tuple[str, object]:
    try:
        job, arguments, bounds = pickle.loads(request)
        with limits(**bounds):
            return "answer", job(*arguments)
    except StructprError as error:
        return "error", error
    except MemoryError:
        return "error", LimitError("out of memory")
    except Exception as error:
        traceback.print_exc()
        return "error", StructprError(f"structpr failed on this text: {error!r}")


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints stays out of the answers
    # On Windows, a library that looks at standard input as it loads waits for any pending read of
    # it, for ever. Jobs import libraries too, so the pipe moves to a descriptor of its own.
    pipe = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def send(kind: str, value: object) -> None:
        try:
            answers.write(frame((kind, value)))
            answers.flush()
        except BrokenPipeError:
            os._exit(0)

    warnings.simplefilter("ignore", StructprWarning)  # `check` gives these as diagnostics
    _warm_up()
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, requests), daemon=True).start()
    event.register("numba:compile", _Compiling(send))
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    send("ready", None)
    while True:
        for _ in range(_JOBS_BETWEEN_FULL_COLLECTIONS):
            send(*_work(_next(requests)))
        gc.collect()


def _next(requests: SimpleQueue[bytes]) -> bytes:
    """A collection that is nearly due is made between two keystrokes, and not during one."""
    if gc.get_count()[0] > _OBJECTS_BETWEEN_COLLECTIONS // 2:
        try:
            return requests.get(timeout=_IDLE)
        except Empty:
            gc.collect(0)
    return requests.get()


def _warm_up() -> None:
    """Load what every first job needs, so that loading does not count against that job's time."""
    from numba.core.registry import cpu_target

    import structpr.model.check
    import structpr.model.model

    structpr.model.model.loads('S -> "a"')
    cpu_target.target_context.refresh()


if __name__ == "__main__":
    main()
