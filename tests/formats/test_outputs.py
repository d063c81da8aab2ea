import os

import pytest

from structpr.core.errors import InputError
from structpr.formats.files import open_binary
from structpr.formats.guard import (
    GRAMMAR,
    MODEL,
    PICTURE,
    REPORT,
    ROWS,
    TEXT,
    Output,
    guard_outputs,
)
from structpr.formats.outputs import write_atomically


def test_output_is_whole_or_untouched(save, tmp_path):
    path = save("old")
    path.chmod(0o640)
    link = tmp_path / "link"
    link.symlink_to(path)

    def write(interrupted):
        with write_atomically(link) as file:
            file.write("né\n")
            if interrupted:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write(True)
    assert path.read_bytes() == b"old"
    write(False)
    assert path.read_bytes() == "né\n".encode()
    assert path.stat().st_mode & 0o777 == 0o640
    assert link.is_symlink()
    assert set(tmp_path.iterdir()) == {path, link}


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst", "GZ"])
def test_compressed_output(tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    with write_atomically(path) as file:
        file.write("abc\n")
    assert path.read_bytes() != b"abc\n"
    with open_binary(path) as file:
        assert file.read() == b"abc\n"


def test_devices(capfd):
    os.write(1, b"before ")
    for name in ("/dev/null", "/dev/stdout"):
        with write_atomically(name, "wb") as file:
            file.write(name.encode())
    assert capfd.readouterr().out == "before /dev/stdout"


def test_unwritable_outputs(tmp_path):
    for path in (tmp_path / "absent" / "out", tmp_path):
        with pytest.raises(InputError, match="cannot write it"), write_atomically(path) as file:
            file.write("a")


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_link_does_not_hide_a_clash(save, tmp_path, link):
    path = save("a")
    link(path, tmp_path / "link")
    guard_outputs([path, "-"], Output(tmp_path / "new"), Output(None))
    with pytest.raises(InputError, match="overwrite the input"):
        guard_outputs(["absent", path], Output(tmp_path / "link"))
    with pytest.raises(InputError, match="two outputs"):
        guard_outputs([], Output(path), Output(tmp_path / "link"))


@pytest.mark.parametrize("other", ["new", "NEW", "here/new", "dangling"])
def test_two_names_of_a_file_that_is_yet_to_be_made(tmp_path, other):
    (tmp_path / "here").symlink_to(tmp_path)
    (tmp_path / "dangling").symlink_to(tmp_path / "new")
    with pytest.raises(InputError, match="two outputs"):
        guard_outputs([], Output(tmp_path / "new"), Output(tmp_path / other))


def test_a_device_may_be_shared():
    assert guard_outputs([os.devnull], Output(os.devnull, REPORT), Output(os.devnull, ROWS)) is None


@pytest.mark.parametrize(
    ("name", "content", "kinds"),
    [
        ("a.spr", 'S -> "a"', [GRAMMAR]),
        ("a.SYMS", "a 1", [GRAMMAR]),
        ("a.txt", "# Learnt from 2 examples", [GRAMMAR]),
        ("a.txt", "text", [ROWS, TEXT]),
        ("a.csv", "a,b", [ROWS]),
        ("a.fq.gz", "packed", []),
        ("a.html", "old", [REPORT]),
        ("page", "<!DOCTYPE html>", [REPORT]),
        ("a.svg", "<svg>", [PICTURE]),
        ("a.json", '{"format": "structpr-features", "version": 1}', [MODEL]),
        ("a.json", '{"id": 1}', [ROWS, MODEL]),
        ("a.spr", "", [GRAMMAR, MODEL, PICTURE, REPORT, ROWS, TEXT]),
    ],
)
def test_a_file_is_replaced_only_by_its_kind(save, name, content, kinds):
    path = save(content, name)
    for kind in (GRAMMAR, MODEL, PICTURE, REPORT, ROWS, TEXT):
        if kind in kinds:
            guard_outputs([], Output(path, kind))
        else:
            with pytest.raises(InputError, match=f"would be overwritten with {kind.name}"):
                guard_outputs([], Output(path, kind))
