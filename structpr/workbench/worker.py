"""Work in another process, where it can be cancelled even inside a kernel."""

import asyncio
import os
import pickle
import signal
import struct
import sys
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, TypeVar, cast

from structpr.core.errors import LimitError, StructprError
from structpr.core.limits import DEFAULTS, limit

Answer = TypeVar("Answer")

LENGTH = struct.Struct("<Q")  # of the pickle that follows, on the pipes to and from the child
# A new process takes about a second to start, so outdated work gets as long to end by itself.
_GRACE = 1.0
_TICK = 0.1
_ORDINARY_SIZE = 100_000  # characters; a job gets its time once more for each such amount
_ENDING = 10.0  # how long a killed process is awaited


class OutdatedError(Exception):
    """A later job on the same topic has taken this one's place."""


def frame(message: object) -> bytes:
    data = pickle.dumps(message)
    return LENGTH.pack(len(data)) + data


class Worker:
    """Runs one job at a time. Time spent on compiling kernels does not count against `seconds`.

    Nor does the start of the process, which may take `start_seconds`.
    """

    def __init__(
        self,
        seconds: float,
        on_compiling: Callable[[], object] = lambda: None,
        start_seconds: float = 120,
    ) -> None:
        self.seconds = seconds
        self.start_seconds = start_seconds
        self.compiling = False
        self._on_compiling = on_compiling
        self._limits = {name: limit(name) for name in DEFAULTS}
        self._latest: dict[Hashable, object] = {}
        self._turn = asyncio.Lock()
        self._process: asyncio.subprocess.Process | None = None

    async def run(
        self, topic: Hashable, job: Callable[..., Answer], *arguments: Any, size: int = 0
    ) -> Answer:
        """`job(*arguments)`, or its `StructprError`. Also raises `LimitError`, `OutdatedError`.

        A job on a text of a large `size` gets more time, since just reading that takes long.
        """
        stretch = 1 + size // _ORDINARY_SIZE
        ticket = self._latest[topic] = object()

        def outdated() -> bool:
            return self._latest.get(topic) is not ticket

        async def in_turn() -> tuple[str, Any]:
            try:
                async with self._turn:
                    if not outdated():
                        answer = await self._ask((job, arguments, self._limits), outdated, stretch)
                    return ("outdated", None) if outdated() else answer
            finally:
                if not outdated():
                    del self._latest[topic]

        # A caller that gives up must not leave half an answer in the pipe.
        kind, value = await asyncio.shield(in_turn())
        if kind == "outdated":
            raise OutdatedError
        if kind == "error":
            raise value
        return cast(Answer, value)

    async def start(self) -> None:
        """Have the process ready before the first job."""
        async with self._turn:
            try:
                await self._started()
            except (EOFError, TimeoutError):  # the first job tries again, and reports the failure
                await self._end()

    async def stop(self) -> None:
        """End the process, with the job that it runs and those that wait."""
        self._latest.clear()
        self._kill()
        async with self._turn:
            await self._end()

    def _kill(self) -> None:
        if self._process and self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                if sys.platform == "win32":
                    self._process.kill()
                else:  # with any Graphviz that it has started
                    os.killpg(self._process.pid, signal.SIGKILL)

    async def _end(self) -> None:
        self._kill()
        if self._process:
            with suppress(TimeoutError):  # a process that it started may keep the pipe open
                await asyncio.wait_for(self._process.communicate(), _ENDING)
        self._process = None

    async def _started(self) -> asyncio.subprocess.Process:
        if self._process is None or self._process.returncode is not None:
            # With -P, no Python file in the grammar's folder can stand in for a library.
            self._process = process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "structpr.workbench.worker_process"),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,  # Ctrl-C is for the parent
            )
            await asyncio.wait_for(_receive(process), self.start_seconds)
            return process
        return self._process

    async def _ask(
        self, request: object, outdated: Callable[[], bool], stretch: int
    ) -> tuple[str, Any]:
        try:
            process = await self._started()
            assert process.stdin
            process.stdin.write(frame(request))
            answer = await self._answer(process, outdated, stretch)
            if answer:
                return answer
            allowed = self.seconds * stretch
            error: StructprError = LimitError(
                f"this took over {allowed:g} s and was cancelled; --timeout allows more"
            )
        except EOFError:
            error = StructprError("the work stopped without an answer, perhaps out of memory")
        except TimeoutError:
            error = StructprError(f"the worker process did not start in {self.start_seconds:g} s")
        await self._end()
        return "error", error

    async def _answer(
        self, process: asyncio.subprocess.Process, outdated: Callable[[], bool], stretch: int
    ) -> tuple[str, Any] | None:
        spent = 0.0
        message = asyncio.ensure_future(_receive(process))
        try:
            while spent / stretch < (min(_GRACE, self.seconds) if outdated() else self.seconds):
                began = time.monotonic()
                await asyncio.wait([message], timeout=_TICK)
                spent += 0 if self.compiling else time.monotonic() - began
                if message.done():
                    kind, value = message.result()
                    if kind != "compiling":
                        return kind, value
                    self.compiling = value
                    if value:
                        self._on_compiling()
                    message = asyncio.ensure_future(_receive(process))
            return None
        finally:
            self.compiling = False
            message.cancel()
            await asyncio.gather(message, return_exceptions=True)


async def _receive(process: asyncio.subprocess.Process) -> tuple[str, Any]:
    assert process.stdout
    (size,) = LENGTH.unpack(await process.stdout.readexactly(LENGTH.size))
    message: tuple[str, Any] = pickle.loads(await process.stdout.readexactly(size))
    return message
