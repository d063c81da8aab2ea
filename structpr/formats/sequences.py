"""FASTA and FASTQ, through dnaio."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from typing import Any, TypeAlias

from structpr.core.errors import InputError
from structpr.formats.files import CHUNK_COUNT, CHUNK_SIZE, Block, as_stream, with_line_feeds
from structpr.formats.layout import LABEL_HEADERS
from structpr.formats.tables import shown

# Ids and strings, and then labels and lines if labels are wanted.
Columns: TypeAlias = tuple[list[str], list[str], list[str] | None, list[int] | None]

EXTENSIONS = {
    **dict.fromkeys(("fa", "fasta", "fas", "fna", "faa", "ffn", "frn", "fsa", "mfa"), "fasta"),
    **dict.fromkeys(("fq", "fastq"), "fastq"),
}


def read_sequences(
    blocks: Iterator[Block], name: str, format: str, label: str | None
) -> Iterator[Columns]:
    """Chunks of records. `label` is None for no labels, "" for the usual ones, or a key."""
    import dnaio

    starts: deque[int] = deque()  # lines of the records that dnaio is yet to give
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
            if label is not None:
                starts.extend(
                    number
                    for number, content in enumerate(text.split("\n"), line)
                    if (
                        content.lstrip()[:1] == ">"
                        if format == "fasta"
                        else number % 4 == (skipped + 1) % 4
                    )
                )
            if body := text.rstrip("\n "):
                yield (held + body).encode()
                held, tail = text[len(body) :], (tail + held + body[-1000:])[-1000:]
            else:
                held = held + text if tail else ""
        if tail:  # the qualities of an empty last read are a blank line that belongs
            yield b"\n\n" if re.search(r"\n\n\+.*\Z", tail) else b"\n"

    try:
        for headers, strings in _chunks(as_stream(pieces()), format):
            joined = "".join(headers)
            ids = headers
            if " " in joined or "\t" in joined:
                ids = [(header.split(None, 1) or [""])[0] for header in headers]
            if label is None:
                yield ids, strings, None, None
            else:
                lines = [starts.popleft() for _ in headers]
                places = zip(headers, lines, strict=True)
                yield ids, strings, [_label(h, label, f"{name}:{n}") for h, n in places], lines
    except dnaio.FileFormatError as error:
        place = name if error.line is None else f"{name}:{error.line + skipped + 1}"
        cause = "".join(char if char.isprintable() else " " for char in error.message)
        raise InputError(f"{place}: not valid {format.upper()}: {cause}") from None


def _chunks(stream: Any, format: str) -> Iterator[tuple[list[str], list[str]]]:
    import dnaio

    records: Any
    if format == "fasta":
        # dnaio's own class of records refuses all but ASCII, and its reader decodes by the locale.
        records = dnaio.FastaReader(stream, sequence_class=_Record)
        records._file.reconfigure(encoding="utf-8")
    else:
        records = dnaio.FastqReader(stream)
    headers: list[str] = []
    strings: list[str] = []
    size = 0
    for record in records:
        header, string = record.name, record.sequence
        headers.append(header)
        strings.append(string)
        size += len(header) + len(string)
        if size >= CHUNK_SIZE or len(strings) == CHUNK_COUNT:
            yield headers, strings
            headers, strings, size = [], [], 0
    yield headers, strings


class _Record:
    __slots__ = ("name", "sequence")

    def __init__(self, name: str, sequence: str, _: None) -> None:
        self.name, self.sequence = name, sequence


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
