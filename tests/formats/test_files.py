import bz2
import gzip
import lzma

import pytest

from structpr.core.errors import InputError
from structpr.formats.files import open_binary, open_text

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
