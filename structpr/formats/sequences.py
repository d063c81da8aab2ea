"""FASTA, whose records may be of any length, and FASTQ, through dnaio."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

from structpr.core.errors import InputError
from structpr.core.lazy import needed_for
from structpr.core.longtext import LongText
from structpr.formats.files import (
    CHUNK_COUNT,
    CHUNK_SIZE,
    Block,
    as_stream,
    is_solid,
    joined_blocks,
    with_line_feeds,
)
from structpr.formats.headers import LABEL_HEADERS
from structpr.formats.sources import Source
from structpr.formats.tables import shown

# A record longer than this is kept in a temporary file, if the caller can take that.
LONGEST_IN_MEMORY = 16_000_000
LEAST_PACKED = 200_000
_INDENT_OR_COMMENT = re.compile(r"\n(?:[^\S\n]|\ufeff)*+(?:[#;].*)?")
_HEADER_OR_COMMENT = re.compile(r"[\s\ufeff]*+[>#;]")


class Entries(NamedTuple):
    """Some records of a file."""

    headers: list[str]
    strings: list[str]
    lines: Sequence[int]  # in FASTA, only if they were asked for


class Growing:
    """A record that runs on from one block into the next."""

    def __init__(self, name: str, spool: bool) -> None:
        self._name = name
        self._spool = spool
        self._size = 0
        self._parts: list[str] = []
        self._long: LongText | None = None

    def add(self, text: str) -> None:
        self._parts.append(text)
        self._size += len(text)
        if self._spool and self._size > LONGEST_IN_MEMORY:
            self._long = self._long or LongText(self._name)
            self._long.append("".join(self._parts))
            self._parts = []

    def finish(self) -> Any:
        """A `str`, or a `LongText` that stands in for one."""
        return self._long or "".join(self._parts)


def cut(text: str, end: int, fasta: bool) -> Any:
    """`packed.cut_records`, whose libraries load only for a text that is worth it."""
    if end < LEAST_PACKED or not text.isascii():
        return None
    from structpr.formats.packed import cut_records

    return cut_records(text, end, fasta)


def cut_cells(text: str, separator: str, width: int, chosen: Sequence[int]) -> Any:
    """`packed.cut_cells`, as `cut` is for `cut_records`."""
    if len(text) < LEAST_PACKED or not (text.isascii() and separator.isascii()):
        return None
    from structpr.formats.packed import cut_cells

    return cut_cells(text, separator, width, chosen)


def read_fasta(
    blocks: Iterator[Block], name: str, numbered: bool, spool: bool
) -> Iterator[Entries]:
    """Blanks are no symbols, and a line that begins with `;` or `#` is a comment."""
    header: list[str] = []  # that of the record in hand, once there is one
    start: list[int] = []  # and its line
    body = Growing(name, spool)
    for line, text in _with_whole_headers(blocks):
        first, headers, strings = _split_fasta(text)
        symbols = first + "".join(strings)
        if not is_solid(symbols) or "#" in symbols or ";" in symbols:
            text = _INDENT_OR_COMMENT.sub("\n", text)
            first, headers, strings = _split_fasta(text)
            first, *strings = ["".join(each.split()) for each in (first, *strings)]
        if not header and first:
            line += text.count("\n", 0, text.index(first[0]))
            raise InputError(
                f"{name}:{line}: not valid FASTA: a record begins with '>', not {shown(first)}"
            )
        body.add(first)
        if not headers:
            continue
        if header:
            yield Entries(header, [body.finish()], start)
        numbers = enumerate(text.split("\n") if numbered else (), line)
        lines = [number for number, each in numbers if each.startswith(">")]
        header = [headers.pop()]
        start = lines[-1:]
        body = Growing(name, spool)
        body.add(strings.pop())
        yield Entries(headers, strings, lines[:-1])
    if header:
        yield Entries(header, [body.finish()], start)


def _with_whole_headers(blocks: Iterator[Block]) -> Iterator[Block]:
    """Blocks with a line feed before each line, of which none ends within a header or a comment."""
    held: list[Block] = []
    begins_line = True
    runs_on = False
    for line, raw in blocks:
        text = with_line_feeds(raw)
        if begins_line:
            text = "\n" + text
            line -= 1
        begins_line = text.endswith("\n")
        if last_line := text.rfind("\n") + 1:
            runs_on = bool(_HEADER_OR_COMMENT.match(text, last_line))
        held.append((line, text))
        if not runs_on:
            yield joined_blocks(held)
            held = []
    if held:
        yield joined_blocks(held)


def _split_fasta(text: str) -> tuple[str, list[str], list[str]]:
    """The symbols before the first header, the headers, and the symbols after each."""
    if ">" not in text:  # Looking for one character is far quicker than splitting at two.
        return text.replace("\n", ""), [], []
    first, *records = text.split("\n>")
    first = first.replace("\n", "")
    # Most files of short records have one line of symbols each, and those need no loop.
    if len(text) < 300 * len(records) and all(map(str.__contains__, records, repeat("\n"))):
        lines = "\n".join(records).removesuffix("\n").split("\n")
        if len(lines) == 2 * len(records) and "\n" in records[-1][:-1]:
            return first, lines[::2], lines[1::2]
    parts = [record.partition("\n") for record in records]
    return first, [each[0] for each in parts], [each[2].replace("\n", "") for each in parts]


def cut_reads(text: str, has_begun: bool) -> Any:
    """`packed.cut_fastq`, as `cut` is for `cut_records`."""
    if not (has_begun or len(text) >= LEAST_PACKED) or not text.isascii():
        return None
    from structpr.formats.packed import cut_fastq

    return cut_fastq(text)


def read_fastq(source: Source) -> Iterator[Entries]:
    blocks = source.whole_lines()
    if (first := next(blocks, None)) is None:
        return
    advice = "; where it has no wheel, as on Linux for ARM, that takes a C compiler"
    with needed_for(f"{source.name}: reading FASTQ", "dnaio", advice):
        import dnaio

    line = first[0]
    headers: list[str] = []
    strings: list[str] = []
    size = 0
    try:
        for record in dnaio.FastqReader(as_stream(_without_padding(chain([first], blocks)))):
            header = record.name
            string = record.sequence
            headers.append(header)
            strings.append(string)
            size += len(header) + len(string)
            if size >= CHUNK_SIZE or len(strings) == CHUNK_COUNT:
                yield Entries(headers, strings, range(line, line + 4 * len(strings), 4))
                line += 4 * len(strings)
                headers = []
                strings = []
                size = 0
    except dnaio.FileFormatError as error:
        place = source.name if error.line is None else f"{source.name}:{first[0] + error.line}"
        cause = "".join(char if char.isprintable() else " " for char in error.message)
        raise InputError(
            f"{place}: not valid FASTQ: {cause.rstrip('. ')}; "
            "a record is four lines of ASCII, without wrapping or blank lines"
        ) from None
    yield Entries(headers, strings, range(line, line + 4 * len(strings), 4))


def _without_padding(blocks: Iterator[Block]) -> Iterator[bytes]:
    """FASTQ without blanks at the ends of its lines and of the file, which dnaio refuses."""
    held = ""
    last = ""
    for _, raw in blocks:
        text = held + with_line_feeds(raw)
        if " \n" in text or "\t" in text:
            text = "\n".join(map(str.rstrip, text.split("\n"), repeat(" \t")))
        body = text.rstrip()
        held = text[len(body) :]
        last = body[-1000:] or last
        yield body.encode()
    # The qualities of an empty last read are a blank line that belongs to it.
    yield b"\n\n" if re.search(r"\n\n\+.*\Z", last) else b"\n"


def names_in(headers: list[str]) -> list[str]:
    """The first word of each header."""
    if is_solid("".join(headers)):
        return headers
    return [(header.split(None, 1) or [""])[0] for header in headers]


def label_in(header: str, key: str | None, place: str) -> str:
    """The value of `key=`, `label=` or `class=`, or else all that follows the name."""
    for name in [key] if key else LABEL_HEADERS:
        pattern = rf'(?:^|[\s;|\[]){re.escape(name)}=(?:"([^"]+)"|([^\s;|\]]+))'
        if found := re.search(pattern, header, re.IGNORECASE):
            return found[1] or found[2]
    words = header.split(None, 1)
    if key or len(words) < 2:
        raise InputError(
            f"{place}: the header {shown(header)} has no label; "
            f"write it after the name, as in '>name {key or 'label'}=A'"
        )
    return words[1].strip()
