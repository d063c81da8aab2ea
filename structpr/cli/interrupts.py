"""Ending on Ctrl-C, SIGTERM or SIGHUP, without waiting for a kernel, which Python cannot stop."""

import os
import signal
import socket
import sys
import threading
import time
from types import FrameType

_GRACE_SECONDS = 0.5
_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def watch_for_interrupts() -> None:
    """After a signal the command has a moment to unwind. Then its drafts go, and the process ends.

    A signal that is ignored, as SIGHUP is under `nohup`, stays ignored.
    """
    for number in _SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _unwind)
    listener, waker = socket.socketpair()
    waker.setblocking(False)
    signal.set_wakeup_fd(waker.detach(), warn_on_full_buffer=False)
    threading.Thread(target=_watch, args=(listener,), daemon=True).start()


def _unwind(number: int, frame: FrameType | None) -> None:
    # A closed terminal may send its signal twice, and the second must not cut the cleaning short.
    signal.signal(number, signal.SIG_IGN)
    sys.exit(128 + number)


def _watch(listener: socket.socket) -> None:
    while (number := listener.recv(1)[0]) not in _SIGNALS:
        pass
    time.sleep(_GRACE_SECONDS)
    from structpr.formats.outputs import discard_drafts

    discard_drafts()
    os._exit(128 + number)
