"""Large files cut at the starts of records, so that several workers can each read a part."""

import codecs
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import IO

from structpr.formats.files import FilePart, is_compressed
from structpr.formats.records import ReadOptions, format_of
from structpr.formats.sources import open_source

# In these, a byte that looks like a line end or a `>` is one.
_PLAIN_ENCODINGS = ("utf-8", "ascii", "iso8859", "cp125")
_LINE_PIECE = 1 << 20


def parts_of(path: str, options: ReadOptions, size: int) -> list[tuple[FilePart, ReadOptions]]:
    """Parts of about a size, with the options to read them by. Tables and archives stay whole."""
    whole = Path(path).absolute()
    total = whole.stat().st_size
    with open_source(path, options.encoding, options.format) as source:
        format = format_of(source, options)
    plain = codecs.lookup(options.encoding).name.startswith(_PLAIN_ENCODINGS)
    if format not in ("lines", "fasta", "fastq") or is_compressed(path) or not plain:
        return [(FilePart(str(whole), 0, total), options)]
    cuts = [0]
    with whole.open("rb") as file:
        while cuts[-1] < total:
            cuts.append(min(total, _next_record(file, cuts[-1] + size, format)))
    return [
        (FilePart(str(whole), *pair), replace(options, format=format)) for pair in pairwise(cuts)
    ]


def _next_record(file: IO[bytes], offset: int, format: str) -> int:
    """The first start of a record after an offset, or else the file's end or beyond."""
    file.seek(offset)
    recent: list[tuple[int, bytes]] = []  # where lines begin, and their first bytes
    begins = False
    while line := file.readline(_LINE_PIECE):
        if begins:
            recent = [*recent[-2:], (offset, line[:1])]
            if format == "lines" or (format == "fasta" and line.startswith(b">")):
                return offset
            # A line of qualities may begin with @ too, but then a sequence comes two lines on.
            if format == "fastq" and [first for _, first in recent[::2]] == [b"@", b"+"]:
                return recent[0][0]
        begins = line.endswith(b"\n")
        offset += len(line)
    return offset
