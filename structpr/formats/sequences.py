"""FASTA, whose records may be of any length, and FASTQ, through dnaio."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Generator, Iterator
from itertools import chain, repeat
from typing import Any, TypeAlias

from structpr.core.errors import InputError
from structpr.core.longtext import LongText
from structpr.formats.files import (
    CHUNK_COUNT,
    CHUNK_SIZE,
    Block,
    as_stream,
    whole_lines,
    with_line_feeds,
)
from structpr.formats.layout import LABEL_HEADERS
from structpr.formats.tables import shown

# Ids and strings, and labels and lines if they are wanted.
Columns: TypeAlias = tuple[list[str], list[str], list[str] | None, list[int] | None]

EXTENSIONS = {
    **dict.fromkeys(("fa", "fasta", "fas", "fna", "faa", "ffn", "frn", "fsa", "mfa"), "fasta"),
    **dict.fromkeys(("fq", "fastq"), "fastq"),
}
# A record longer than this is kept in a temporary file, if the caller can take that.
LONGEST_IN_MEMORY = 16_000_000
LEAST_PACKED = 200_000
_PADDING = re.compile(r"^[^\S\n]+|[^\S\n]+$|^[#;].*", re.MULTILINE)


class Growing:
    """A record that runs on from one block into the next."""

    def __init__(self, name: str, spool: bool) -> None:
        self.name, self.spool, self.size = name, spool, 0
        self.parts: list[str] = []
        self.long: LongText | None = None

    def add(self, text: str) -> None:
        self.parts.append(text)
        self.size += len(text)
        if self.spool and self.size > LONGEST_IN_MEMORY:
            self.long = self.long or LongText(self.name)
            self.long.append("".join(self.parts))
            self.parts = []

    def finish(self) -> Any:
        return self.long or "".join(self.parts)


def read_sequences(
    blocks: Iterator[Block],
    name: str,
    format: str,
    label: str | None,
    numbered: bool,
    spool: bool,
    packed: bool,
) -> Iterator[Columns]:
    """Chunks of records. `label` is None for no labels, "" for the usual ones, or a key."""
    starts: deque[int] | None = deque() if numbered or label is not None else None
    if packed and format == "fasta" and starts is None:
        blocks = yield from _packed_fasta(blocks)
    chunks = (
        _fasta(blocks, name, starts, spool)
        if format == "fasta"
        else _fastq(whole_lines(blocks), name, starts)
    )
    for headers, strings in chunks:
        joined = "".join(headers)
        ids = headers
        if " " in joined or "\t" in joined:
            ids = [(header.split(None, 1) or [""])[0] for header in headers]
        lines = None if starts is None else [starts.popleft() for _ in headers]
        places = zip(headers, lines or (), strict=False)
        labels = None if label is None else [_label(h, label, f"{name}:{n}") for h, n in places]
        yield ids, strings, labels, lines


def _packed_fasta(blocks: Iterator[Block]) -> Generator[Columns, None, Iterator[Block]]:
    """Chunks for as long as the records are short and plain; then the blocks that remain."""
    held = ""
    for line, raw in blocks:
        text = held + with_line_feeds(raw)
        end = text.rfind("\n>") + 1
        if not (made := cut(text[:end], True)):
            return chain([(line - held.count("\n"), text)], blocks)
        ids, strings = made
        yield ids, strings, None, None
        held = text[end:]
    return iter([(1, held)])


def _fasta(
    blocks: Iterator[Block], name: str, starts: deque[int] | None, spool: bool
) -> Iterator[tuple[list[str], list[str]]]:
    header, body, line_begins = None, Growing(name, spool), True
    for line, raw in blocks:
        text = "\n" * line_begins + with_line_feeds(raw)
        first, headers, strings = _split_fasta(text)
        if any(mark in joined for joined in (first, "".join(strings)) for mark in " \t#;"):
            text = _PADDING.sub("", text)
            first, headers, strings = _split_fasta(text)
        if starts is not None:
            starts.extend(
                n for n, each in enumerate(text.split("\n"), line - line_begins) if each[:1] == ">"
            )
        if header is None and first:
            line += text.count("\n", 0, text.index(first[0])) - line_begins
            raise InputError(
                f"{name}:{line}: not valid FASTA: a record begins with '>', not {shown(first)}"
            )
        body.add(first)
        line_begins = text.endswith("\n")
        if headers:
            if header is not None:
                yield [header], [body.finish()]
            header, body = headers.pop(), Growing(name, spool)
            body.add(strings.pop())
            yield headers, strings
    if header is not None:
        yield [header], [body.finish()]


def cut(text: str, fasta: bool) -> Any:
    """`packed.cut_records`, whose libraries load only for a text that is worth it."""
    if len(text) < LEAST_PACKED or not text.isascii():
        return None
    from structpr.formats.packed import cut_records

    return cut_records(text, fasta)


def _split_fasta(text: str) -> tuple[str, list[str], list[str]]:
    """The symbols before the first header, the headers, and the symbols after each."""
    first, *records = text.split("\n>")
    lines = (
        "\n".join(records).removesuffix("\n").split("\n") if len(text) < 300 * len(records) else []
    )
    # Most files of short records have one line each, and those need no loop.
    if (
        len(lines) == 2 * len(records)
        and all(map(str.__contains__, records, repeat("\n")))
        and lines
    ):
        return first.replace("\n", ""), lines[::2], lines[1::2]
    parts = [record.partition("\n") for record in records]
    return (
        first.replace("\n", ""),
        [each[0] for each in parts],
        [each[2].replace("\n", "") for each in parts],
    )


def _fastq(
    blocks: Iterator[Block], name: str, starts: deque[int] | None
) -> Iterator[tuple[list[str], list[str]]]:
    import dnaio

    skipped = 0

    def pieces() -> Iterator[bytes]:
        """The text without trailing spaces and blank lines around it, which FASTQ forbids."""
        nonlocal skipped
        held, tail = "", ""
        for line, text in blocks:
            text = with_line_feeds(text)
            if " \n" in text:
                text = "\n".join(map(str.rstrip, text.split("\n")))
            if not tail:
                body = text.lstrip()
                line += text.count("\n", 0, len(text) - len(body))
                text, skipped = body, line - 1
            if starts is not None:
                stop = line + text.count("\n") + (not text.endswith("\n"))
                starts.extend(range(line + (skipped + 1 - line) % 4, stop, 4))
            if body := text.rstrip("\n "):
                yield (held + body).encode()
                held, tail = text[len(body) :], (tail + held + body[-1000:])[-1000:]
            else:
                held = held + text if tail else ""
        if tail:  # the qualities of an empty last read are a blank line that belongs
            yield b"\n\n" if re.search(r"\n\n\+.*\Z", tail) else b"\n"

    headers: list[str] = []
    strings: list[str] = []
    size = 0
    try:
        for record in dnaio.FastqReader(as_stream(pieces())):
            header, string = record.name, record.sequence
            headers.append(header)
            strings.append(string)
            size += len(header) + len(string)
            if size >= CHUNK_SIZE or len(strings) == CHUNK_COUNT:
                yield headers, strings
                headers, strings, size = [], [], 0
    except dnaio.FileFormatError as error:
        place = name if error.line is None else f"{name}:{error.line + skipped + 1}"
        cause = "".join(char if char.isprintable() else " " for char in error.message)
        raise InputError(f"{place}: not valid FASTQ: {cause}") from None
    yield headers, strings


def _label(header: str, key: str, place: str) -> str:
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
