"""Starting the workbench: a socket on loopback, a token, and a browser."""

import os
import secrets
import socket
import sys
import webbrowser
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import uvicorn

from structpr.core.errors import InputError
from structpr.workbench.access_control import Guard
from structpr.workbench.server import Workbench


def launch(path: Path, port: int, browser: bool, seconds: float, examples: list[Path]) -> None:
    """Serve until Ctrl-C. The page's address is the one line on standard output."""
    workbench = Workbench(path, seconds, examples)
    token = secrets.token_urlsafe(24)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        why = os.strerror(error.errno or 0)
        raise InputError(f"cannot listen on port {port}: {why}; choose another --port") from None
    # Connections inherit this. Without it, each answer waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = listener.getsockname()[1]
    address = f"http://127.0.0.1:{port}/{token}/"
    settings = uvicorn.Config(
        Guard(workbench.app(f"/{token}"), port, token),
        log_level="error",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=600,
    )
    with listener, TemporaryDirectory(prefix="structpr-") as private, suppress(KeyboardInterrupt):
        print(f"The workbench for {path} is at this address; Ctrl-C stops it.", file=sys.stderr)
        if not path.exists():
            print("The file is new, and is created when you first save.", file=sys.stderr)
        print(address, flush=True)
        if browser and _has_screen():
            # Other users can read a browser's command line, so the token goes by way of a file.
            page = Path(private, "open.html")
            page.write_text(f'<meta http-equiv="refresh" content="0; url={address}">')
            Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
        uvicorn.Server(settings).run([listener])


def _has_screen() -> bool:
    """Without one, Python would start a text browser in this terminal."""
    return sys.platform != "linux" or bool(
        {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & {*os.environ}
    )
