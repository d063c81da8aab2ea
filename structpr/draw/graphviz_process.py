"""Graphviz in a process of its own.

A layout cannot be interrupted, its time cannot be told from the graph's size, and the libraries
beneath it write warnings straight to standard error. A child process solves all three. It stays
for the next picture, and ends with its parent.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
import time
from contextlib import suppress

from structpr.core.errors import LimitError, StructprError
from structpr.core.limits import limit, limit_error

# The fault handler's timer is a C thread, so it ends the process even inside Graphviz.
_CHILD = """
import faulthandler, pickle, sys
requests, answers = sys.stdin.buffer, sys.stdout.buffer
sys.path[:] = pickle.load(requests)
while True:
    dot, format, settings, seconds = pickle.load(requests)
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        import pygraphviz
        graph = pygraphviz.AGraph(string=dot)
        graph.graph_attr.update(settings)
        answer = "ok", graph.draw(format=format, prog=graph.graph_attr.get("layout") or "dot")
    except Exception as error:
        answer = "missing" if isinstance(error, ImportError) else "failed", str(error)
    faulthandler.cancel_dump_traceback_later()
    pickle.dump(answer, answers)
    answers.flush()
"""
_WITHOUT_IT = "Files ending in .dot and .mmd are written without Graphviz"

_idle: dict[int, list[subprocess.Popen[bytes]]] = {}  # by process, as a fork must not share them
_lock = threading.Lock()


def run_graphviz(dot: str, format: str, settings: dict[str, str]) -> bytes:
    """Graphviz's output. Raises `LimitError` past the limit `drawn_seconds`."""
    with _lock:
        idle = _idle.setdefault(os.getpid(), [])
        child = idle.pop() if idle else None
    if child is not None and child.poll() is not None:
        _end(child)
        child = None
    began = time.monotonic()
    seconds = min(limit("drawn_seconds"), 10**6)
    requests: list[object] = [(dot, format, settings, seconds)]
    if child is None:
        child = _start()
        requests.insert(0, sys.path)
    assert child.stdin and child.stdout  # noqa: PT018
    try:
        child.stdin.write(b"".join(map(pickle.dumps, requests)))
        child.stdin.flush()
        outcome, answer = pickle.load(child.stdout)
    except BaseException as error:
        _end(child)
        if not isinstance(error, EOFError | OSError | pickle.UnpicklingError):
            raise
        if time.monotonic() - began >= seconds:
            raise too_slow() from None
        raise StructprError(f"Graphviz crashed on this picture. {_WITHOUT_IT}") from None
    if outcome == "ok":
        idle.append(child)
        return bytes(answer)
    _end(child)
    if outcome == "failed":
        raise StructprError(f"Graphviz could not draw this picture ({answer}). {_WITHOUT_IT}")
    raise StructprError(
        f"Graphviz did not load ({answer}). Run `pip install 'pygraphviz>=2'`, and on Debian or "
        f"Ubuntu `apt install libglib2.0-0 libx11-6 libxext6 libxrender1 libexpat1 "
        f"fonts-liberation`. {_WITHOUT_IT}"
    )


def too_slow() -> LimitError:
    error = limit_error("drawn_seconds", "laying out the picture")
    return LimitError(f"{error}. To draw a part of it, add --part N")


def _start() -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    command = [sys.executable, "-P", "-c", _CHILD]
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)


def _end(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), child:
        child.kill()


@atexit.register
def stop_graphviz() -> None:
    """End the idle child processes. The next picture starts another."""
    for child in _idle.pop(os.getpid(), []):
        _end(child)
