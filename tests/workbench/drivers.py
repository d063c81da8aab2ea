"""Real clients for the two servers, each of which runs as users run it, in a process of its own."""

import asyncio
import http.client
import json
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

STRUCTPR = (sys.executable, "-P", "-m", "structpr")
PATIENCE = 180  # seconds; a first answer may have to compile kernels on a busy machine
# Short to write, but each class has an automaton of nearly a million arcs.
SLOW = "".join(f"class c{n} = /((a|b|){{900}}){{{300 + n}}}/\n" for n in range(30))
BROWSERS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome", "chrome"),
    "firefox": ("firefox-esr", "firefox"),
}


def find_browser(name):
    return next(filter(None, map(shutil.which, BROWSERS[name])), None)


def launch_browser(playwright, name="chromium"):
    """The system's own browser. Playwright drives an unpatched Firefox by WebDriver BiDi."""
    program = find_browser(name)
    if name == "firefox":
        return playwright.firefox.launch(channel="moz-firefox", executable_path=program)
    return playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


class Served:
    def __init__(self, process):
        self.process, self.address = process, process.stdout.readline().strip()
        assert self.address, process.stderr.read()
        _, self.host, self.prefix, *_ = urlsplit(self.address)

    def request(self, path, body=None, **headers):
        connection = http.client.HTTPConnection(self.host, timeout=PATIENCE)
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def ask(self, kind, **fields):
        return json.loads(self.request(self.prefix + kind, json.dumps(fields)).body)


@contextmanager
def serving(path, *options):
    command = [*STRUCTPR, "serve", path.name, "--no-browser", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=path.parent, text=True, **pipes) as process:
        try:
            yield Served(process)
        finally:
            process.send_signal(signal.SIGINT)
            _, said = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0
    assert "Traceback" not in said, said


class Editing:
    """pygls's client, with each request awaited."""

    def __init__(self, runner):
        self.client, self._runner = LanguageClient("tests", "1"), runner
        self.versions, self.published = {}, asyncio.Queue()
        self.client.feature(lsp.WINDOW_SHOW_MESSAGE)(lambda params: None)
        self.client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda params: self.published.put_nowait(params)
        )

    def wait(self, awaitable):
        return self._runner.run(asyncio.wait_for(awaitable, PATIENCE))

    def send(self, path, text):
        """Open or change a document."""
        uri = path.as_uri()
        self.versions[uri] = version = self.versions.get(uri, 0) + 1
        if version == 1:
            item = lsp.TextDocumentItem(uri, "spr", version, text)
            self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        else:
            document = lsp.VersionedTextDocumentIdentifier(version, uri)
            change = lsp.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(
                lsp.DidChangeTextDocumentParams(document, [change])
            )

    def diagnostics(self, path):
        """The next that are published for the document's latest version."""
        while True:
            found = self.wait(self.published.get())
            if (found.uri, found.version) == (path.as_uri(), self.versions[path.as_uri()]):
                return list(found.diagnostics)

    def type(self, path, text):
        self.send(path, text)
        return self.diagnostics(path)

    def request(self, method, kind, path, *position, **fields):
        fields["text_document"] = lsp.TextDocumentIdentifier(path.as_uri())
        if position:
            fields["position"] = lsp.Position(*position)

        async def send():
            return await self.client.protocol.send_request_async(method, kind(**fields))

        return self.wait(send())


@contextmanager
def editing(*options, encodings=None):
    with asyncio.Runner() as runner:
        session = Editing(runner)
        client = session.client
        session.wait(client.start_io(*STRUCTPR, "lsp", *options))
        general = lsp.GeneralClientCapabilities(position_encodings=encodings)
        greeting = lsp.InitializeParams(lsp.ClientCapabilities(general=general))
        session.capabilities = session.wait(client.initialize_async(greeting)).capabilities
        client.initialized(lsp.InitializedParams())
        try:
            yield session
        finally:
            session.wait(client.shutdown_async(None))
            client.exit(None)
            session.wait(client.stop())


def compile_for(seconds):
    """A job that tells Numba's listeners what a compilation would."""
    from numba.core import event

    with event.trigger_event("numba:compile"):
        time.sleep(seconds)
    return "compiled"
