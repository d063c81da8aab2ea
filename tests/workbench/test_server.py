import json

import pytest

from structpr.core.errors import InputError
from structpr.workbench.server import Workbench
from tests.workbench.drivers import SLOW, serving

TEXT = 'S -> "a"\n'


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside") / "inside"
    (folder / "below").mkdir(parents=True)
    # A grammar's folder is no place to import code from.
    (folder / "numba.py").write_text("raise SystemExit(1)")
    return folder / "g.spr"  # which does not exist when the server starts


@pytest.fixture(scope="module")
def served(path):
    with serving(path, "--timeout", "1", "--limit", "file_size=3e6") as server:
        yield server


def messages(served, text):
    return [each["message"] for each in served.ask("check", text=text)["findings"]]


def test_only_its_own_page_with_the_token_is_served(served, path):
    page, port = served.prefix, served.host.partition(":")[2]
    assert served.host == f"127.0.0.1:{port}"
    assert len(page) > 30
    answer = served.request(page, Host=f"localhost:{port}", Origin=f"http://localhost:{port}")
    assert answer.status == 200
    assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
    before = served.ask("file")
    saving = json.dumps({"text": "lost", "revision": before["revision"]})
    for prefix, headers in [
        ("/", {}),
        (page[:-2] + "/", {}),
        ("/%C3%A9/", {}),
        (page, {"Host": f"other.invalid:{port}"}),
        (page, {"Host": "127.0.0.1"}),
        (page, {"Origin": "http://other.invalid"}),
        (page, {"Origin": f"http://127.0.0.1:{port}0"}),
        (page, {"Origin": "null"}),
    ]:
        assert served.request(prefix + "page.js", **headers).status == 403
        assert served.request(prefix + "save", saving, **headers).status == 403
    assert served.ask("file") == before
    for name in ("g.spr", "../server.py", "%2e%2e/server.py"):
        assert served.request(page + name).status == 404


def test_imports_are_read_only_below_the_folder(served, path):
    outside = path.parents[1] / "private.spr"
    for file in (outside, path.parent / "below" / "part.spr"):
        file.write_text('class c { S -> "a" Hidden }')
    (path.parent / "link.spr").symlink_to(outside)
    assert messages(served, 'import "below/part.spr"') == ["`Hidden` has no rule"]
    for name in ("../private.spr", outside.as_posix(), "link.spr", "../absent.spr"):
        (message,) = messages(served, f'import "{name}"')
        assert message.endswith("reads only below the folder of its grammar")


def test_imports_are_completed_only_below_the_folder(served, path):
    for file in (path.parents[1] / "private.spr", path.parent / "below" / "part.spr"):
        file.write_text(TEXT)
    for text, expected in {'import "below/': [["part.spr", "file"]], 'import "../': []}.items():
        assert served.ask("choices", text=text, at=len(text))["choices"] == expected


def test_a_new_file_needs_its_folder(tmp_path):
    with pytest.raises(InputError, match="there is no folder"):
        Workbench(tmp_path / "absent" / "new.spr", 1, [])


def test_saving_keeps_the_line_ends_and_never_overwrites_a_change(served, path):
    path.write_bytes(b"\xef\xbb\xbfS -> x\r\n")
    file = served.ask("file")
    assert file["text"] == "S -> x\n"
    saved = served.ask("save", text="S -> é\n", revision=file["revision"])
    assert path.read_bytes() == "\ufeffS -> é\r\n".encode()
    path.write_text("theirs")
    assert served.ask("save", text="ours", revision=saved["revision"])["changed"]
    assert path.read_text() == "theirs"
    path.unlink()
    assert served.ask("save", text="ours", revision=saved["revision"])["changed"]
    served.ask("save", text=TEXT, revision=served.ask("file")["revision"])
    assert path.read_text() == TEXT


@pytest.mark.parametrize(
    "body",
    [
        "",
        "[]",
        '{"text": 1}',
        '{"path": "b.spr"}',
        '{"text": "\\ud800"}',
        '{"revision": "a"}',
        "[" * 9999,
    ],
    ids=range(7),
)
def test_a_malformed_request_gets_a_message(served, body):
    answer = served.request(served.prefix + "save", body)
    assert (answer.status, b"malformed" in answer.body) == (422, True)


def test_a_slow_grammar_is_cancelled_and_the_next_one_is_checked(served):
    assert "took over 1 s and was cancelled" in served.ask("check", text=SLOW)["error"]
    assert messages(served, "S -> T") == ["`T` has no rule"]
    assert "file_size" in served.ask("check", text="#" * 3_000_001)["findings"][0]["message"]
