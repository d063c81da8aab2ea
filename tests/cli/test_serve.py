import socket
import sys


def test_what_prevents_a_start_is_named(cli, monkeypatch):
    assert "there is no folder" in cli("serve", "absent/new.spr").err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("serve", "g.spr", "--port", taken.getsockname()[1], files={"g.spr": "S -> ε"})
    assert (outcome.code, "choose another --port" in outcome.err) == (2, True)
    monkeypatch.delitem(sys.modules, "structpr.workbench.launch")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "`editor` extra" in cli("serve", "g.spr").err
