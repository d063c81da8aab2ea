import bz2
import gzip
import lzma
import os

import pytest

from structpr.core.errors import InputError
from structpr.formats.files import open_binary, open_text
from structpr.formats.outputs import refuse_to_clobber, write_atomically

DATA = b"".join(b"%d\n" % n for n in range(60_000))
PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}


def bytes_of(path):
    with open_binary(path) as file:
        return file.read()


def text_of(path, encoding="utf-8"):
    with open_text(path, encoding) as file:
        return file.read()


@pytest.mark.parametrize("suffix", PACKERS)
def test_archives(save, pipe, suffix):
    packed = PACKERS[suffix](DATA)
    for path in (save(packed, f"a.{suffix}"), save(packed, "bare"), pipe(packed)):
        assert bytes_of(path) == DATA
    for broken in (b"", packed[:-9], packed[:4000] + b"?" * 50 + packed[4050:]):
        with pytest.raises(InputError, match=rf"a\.{suffix}: the archive is cut off or corrupt"):
            bytes_of(save(broken, f"a.{suffix}"))


def test_text_that_begins_like_bzip2(save):
    assert text_of(save("BZh9abcdefg\n")) == "BZh9abcdefg\n"


def test_unreadable_files(tmp_path):
    for path in (tmp_path / "absent", tmp_path):
        with pytest.raises(InputError, match="cannot read it"):
            text_of(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_marks_and_line_ends(save, encoding):
    assert text_of(save("\ufeffé\r\nb\rc\n".encode(encoding)), encoding) == "é\nb\nc\n"


@pytest.mark.parametrize(
    ("data", "line"),
    [
        (DATA + b"caf\xe9\n", 60_001),
        (b"a\rb\r\xc3", 3),
        ("ab\n".encode("utf-16"), 1),
        ("ab\n".encode("utf-16-le"), 1),
    ],
    ids=["late", "cut", "utf-16", "unmarked"],
)
def test_wrong_encoding_names_the_line(pipe, data, line):
    with pytest.raises(InputError, match=f"<stdin>:{line}: .*--encoding"):
        text_of(pipe(data))


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_unknown_codec(save, encoding):
    with pytest.raises(InputError, match=r"no encoding .*--encoding"):
        text_of(save("a"), encoding)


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


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_compressed_output(tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    with write_atomically(path) as file:
        file.write("abc\n")
    assert text_of(path) == "abc\n"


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


def test_clobbering(save, tmp_path):
    path, link = save("a"), tmp_path / "link"
    link.hardlink_to(path)
    refuse_to_clobber(tmp_path / "new", [path, "-"])
    refuse_to_clobber("/dev/null", ["/dev/null"])
    with pytest.raises(InputError, match="overwrite the input"):
        refuse_to_clobber(link, ["absent", path])
