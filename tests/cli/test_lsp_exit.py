"""How `structpr lsp` ends."""

import json
import subprocess
import sys

import pytest


def framed(method, **fields):
    body = json.dumps({"jsonrpc": "2.0", "method": method, **fields}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def await_answer(server, id):
    while True:
        size = int(server.stdout.readline().removeprefix(b"Content-Length:"))
        while server.stdout.readline().strip():
            pass
        if json.loads(server.stdout.read(size)).get("id") == id:
            return


@pytest.mark.parametrize(("shutdown", "code"), [("awaited", 0), ("sent", 0), ("left out", 1)])
def test_the_exit_code_tells_whether_it_was_shut_down(shutdown, code):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "structpr", "lsp"], **pipes) as server:

        def send(message):
            server.stdin.write(message)
            server.stdin.flush()

        send(framed("initialize", id=1, params={"capabilities": {}}))
        await_answer(server, 1)
        send(framed("initialized", params={}))
        document = {"uri": "untitled:a", "languageId": "spr", "version": 1, "text": 'S -> "a"'}
        send(framed("textDocument/didOpen", params={"textDocument": document}))
        if shutdown != "left out":
            send(framed("shutdown", id=2))
        if shutdown == "awaited":
            await_answer(server, 2)
        send(framed("exit"))
        try:
            assert (server.wait(120), server.stderr.read().decode()) == (code, "")
        finally:
            server.kill()
