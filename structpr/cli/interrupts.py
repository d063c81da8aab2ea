"""Ctrl-C that does not wait for a kernel, which Python cannot interrupt."""

import os
import signal
import socket
import threading
import time

_GRACE_SECONDS = 0.5


def watch_for_interrupts() -> None:
    """After Ctrl-C the command has a moment to unwind. Then its drafts go, and the process ends."""
    listener, waker = socket.socketpair()
    waker.setblocking(False)
    signal.set_wakeup_fd(waker.detach(), warn_on_full_buffer=False)
    threading.Thread(target=_watch, args=(listener,), daemon=True).start()


def _watch(listener: socket.socket) -> None:
    while signal.SIGINT not in listener.recv(64):
        pass
    time.sleep(_GRACE_SECONDS)
    from structpr.formats.outputs import discard_drafts

    discard_drafts()
    os._exit(130)
