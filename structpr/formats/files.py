"""A file's bytes, decompressed, and its text in blocks of lines."""

from __future__ import annotations

import codecs
import io
import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, TextIO, TypeAlias

from structpr.core.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]
Progress: TypeAlias = Callable[[int], object] | None
Block: TypeAlias = tuple[int, str]  # the number of a line, and text that begins in that line

CHUNK_COUNT = 32_768
CHUNK_SIZE = 4_000_000
_PIECE = 128 * 1024
_MANY = 10_000  # symbols, for which it pays to load NumPy
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
_MAGIC = (b"\x1f\x8b", b"\xfd7zX", b"\x28\xb5\x2f\xfd")  # of gzip, xz and Zstandard
FORMAT_OF_EXTENSION = {
    **dict.fromkeys(("fa", "fasta", "fas", "fna", "faa", "ffn", "frn", "fsa", "mfa"), "fasta"),
    **dict.fromkeys(("fq", "fastq"), "fastq"),
    **dict.fromkeys(("tsv", "tab"), "tsv"),
    **dict.fromkeys(("jsonl", "ndjson", "json"), "jsonl"),
    **{format: format for format in ("csv", "arff", "graphml")},
}


@dataclass(frozen=True)
class FilePart:
    """A range of a file's bytes, which the readers take in place of a path."""

    path: str
    name: str  # for messages: the path as the user typed it
    begin: int
    end: int
    format: str | None = None  # of the whole file, which a part may not show
    line: int = 1  # the number to give its first line

    @property
    def size(self) -> int:
        return self.end - self.begin

    def __fspath__(self) -> str:
        return self.path


def is_compressed(path: FilePath) -> bool:
    """By its first bytes or its name, which is what the readers go by."""
    with Path(path).open("rb") as file:
        return _is_archive(file.read(10), os.fspath(path))


def name_of(path: FilePath) -> str:
    """What messages call a file."""
    if isinstance(path, FilePart):
        return path.name
    return "<stdin>" if os.fspath(path) == "-" else os.fspath(path)


def extension(path: FilePath) -> str:
    """The extension under any compression suffix.

    >>> extension("reads.FQ.gz")
    'fq'
    """
    name = Path(os.fspath(path).lower())
    return (Path(name.stem) if name.suffix in COMPRESSIONS else name).suffix[1:]


def bare_name(path: FilePath) -> str:
    """A file's name without its folder, its extension and any compression suffix.

    >>> bare_name("logs/Orders.xes.gz")
    'Orders'
    """
    name = Path(path)
    return (Path(name.stem) if name.suffix.lower() in COMPRESSIONS else name).stem


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterable[bytes], name: str) -> None:
        self.name = name
        self._pieces = filter(None, pieces)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._pieces, b""))
        count = min(len(buffer), len(rest))
        buffer[:count] = rest[:count]
        self._rest = rest[count:]
        return count


def as_stream(pieces: Iterable[bytes], name: str = "") -> io.BufferedReader:
    """A file whose content is the pieces, for libraries that want one."""
    return io.BufferedReader(_Pieces(pieces, name), _PIECE)


class _Stored(io.RawIOBase):
    """So many bytes of a file as it is stored, which go straight into the caller's buffer."""

    def __init__(self, file: Any, name: str, progress: Progress, size: int) -> None:
        self.name = name
        self._file = file
        self._progress = progress
        self._size = size
        self._done = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        room = memoryview(buffer)[: self._size - self._done]
        try:
            count: int = self._file.readinto(room) if room else 0
        except OSError as error:
            raise InputError(f"{self.name}: cannot read it: {error.strerror}") from None
        self._done += count
        if self._progress:
            self._progress(self._done)
        if count < len(room) and self._file.isatty():
            self._size = self._done  # another read would wait for a second Ctrl-D
        return count


def _is_archive(head: bytes, name: str) -> bool:
    if head.startswith(b"BZh"):
        # Text can begin with bzip2's three letters, but hardly with the marker that follows them.
        return head[4:10] in (b"1AY&SY", b"\x17rE8P\x90")
    return head.startswith(_MAGIC) or name.endswith(COMPRESSIONS)


def _unpacked(stream: io.BufferedReader, name: str) -> Generator[bytes, None, None]:
    """An archive's content. Faults are caught here, so that the caller's own are left alone."""
    from xopen import xopen

    try:
        if not stream.peek():
            raise EOFError("it is empty")
        with xopen(stream, "rb", threads=0) as file:
            while piece := file.read(_PIECE):
                yield piece
    except InputError:
        raise
    except Exception as error:  # each decompressor has classes of its own
        raise InputError(f"{name}: the archive is cut off or corrupt ({error})") from error


@contextmanager
def open_binary(path: FilePath, progress: Progress = None) -> Iterator[io.BufferedReader]:
    """The bytes of a file, or of standard input for "-", decompressed if need be.

    `progress` is called with the number of bytes taken from the file as it is stored.
    """
    name = name_of(path)
    with ExitStack() as stack:
        try:
            piped = os.fspath(path) == "-"
            raw = sys.stdin.buffer if piped else stack.enter_context(Path(path).open("rb"))
        except OSError as error:
            raise InputError(f"{name}: cannot read it: {error.strerror}") from None
        size = path.end - raw.seek(path.begin) if isinstance(path, FilePart) else sys.maxsize
        stream: io.BufferedReader = io.BufferedReader(_Stored(raw, name, progress, size), _PIECE)
        if _is_archive(stream.peek(), name):
            yield as_stream(stack.enter_context(closing(_unpacked(stream, name))), name)
        else:
            yield stream


@contextmanager
def open_text(path: FilePath, encoding: str = "utf-8") -> Iterator[TextIO]:
    """The whole text of a file without its byte-order mark, with line feeds as its line ends."""
    with open_binary(path) as file:
        yield io.StringIO("".join(text for _, text in text_blocks(file, encoding)), newline=None)


def count_lines(text: str) -> int:
    """The number of line ends, of any of the three kinds."""
    if len(text) < _MANY:
        returns = text.count("\r") - text.count("\r\n") if "\r" in text else 0
        return text.count("\n") + returns
    return _count_ends(text.encode(errors="surrogatepass"))


def _count_ends(utf8: bytes) -> int:
    import numpy as np  # several times quicker than `count`

    codes = np.frombuffer(utf8, np.uint8)
    ends = codes == ord("\n")
    if b"\r" in utf8:
        ends |= (codes == ord("\r")) & ~np.append(ends[1:], False)
    return int(np.count_nonzero(ends))


def joined_blocks(blocks: list[Block]) -> Block:
    return blocks[0][0], "".join([text for _, text in blocks])


def with_line_feeds(text: str) -> str:
    """The text with every line end as a line feed."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def is_solid(text: str) -> bool:
    """Whether the text is ASCII, and has no blanks but line ends."""
    return text.isascii() and not any(blank in text for blank in " \t\v\f\x1c\x1d\x1e\x1f")


def _decoded(file: BinaryIO, encoding: str, line: int) -> Iterator[tuple[str, int]]:
    """Pieces of text, each with its number of line ends. No piece ends inside a CR LF."""
    try:
        "a".encode(encoding)  # unlike a look-up, this also refuses codecs such as "hex"
    except (LookupError, ValueError):
        raise InputError(
            f"{file.name}: there is no encoding {encoding!r}; "
            "--encoding takes names such as utf-8, utf-16, cp1252 and latin-1"
        ) from None
    decoder = codecs.getincrementaldecoder(encoding)()
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    held = ""  # a carriage return, which a line feed may follow
    advice = "name the file's encoding with --encoding, such as cp1252 or utf-16"
    for piece in chain(iter(lambda: file.read(_PIECE), b""), [b""]):
        try:
            text = held + decoder.decode(piece, final=not piece)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += count_lines(held + error.object[: error.start].decode(encoding, "replace"))
            raise InputError(f"{file.name}:{line}: this is not {encoding} text; {advice}") from None
        if "\0" in text:
            line += count_lines(text[: text.index("\0")])
            raise InputError(f"{file.name}:{line}: a NUL, as in UTF-16 or a binary file; {advice}")
        is_verbatim = is_utf8 and not held and not text.endswith("\r")
        held = "\r" if piece and text.endswith("\r") else ""
        text = text.removesuffix(held)
        ends = _count_ends(piece) if is_verbatim and len(piece) >= _MANY else count_lines(text)
        yield text.removeprefix("\ufeff") if line == 1 else text, ends
        line += ends


def text_blocks(file: BinaryIO, encoding: str, line: int = 1) -> Iterator[Block]:
    """The text in blocks of about a chunk each, with line ends as they are.

    Blocks hold whole lines, except that a line much longer than a chunk comes in several.
    """
    held: list[str] = []
    count = 0
    size = 0
    for text, ends in _decoded(file, encoding, line):
        count += ends
        size += len(text)
        full = count + ends > CHUNK_COUNT or size >= CHUNK_SIZE
        if not full or (not ends and size < 2 * CHUNK_SIZE):
            held.append(text)
            continue
        if not ends:  # any whole lines before the long one go first
            text = "".join([*held, text])
            held = []
        feed = text.rfind("\n")
        cut = max(feed, text.rfind("\r", feed + 1)) + 1 or len(text)
        yield line, "".join([*held, text[:cut]])
        held = [text[cut:]]
        line += count
        count = 0
        size = len(text) - cut
    if size:
        yield line, "".join(held)
