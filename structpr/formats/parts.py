"""Large files cut at the starts of records, so that several workers can each read a part."""

import codecs
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import IO

from structpr.formats.files import FilePart, count_lines, is_compressed, open_binary, text_blocks

# In these, a byte that looks like a line end or a `>` is one.
_PLAIN_ENCODINGS = ("utf-8", "ascii", "iso8859", "cp125")
_LINE_PIECE = 1 << 20


def whole_file(path: str) -> FilePart:
    return FilePart(str(Path(path).absolute()), path, 0, Path(path).stat().st_size)


def parts_of(path: str, format: str | None, encoding: str, size: int) -> list[FilePart]:
    """Parts of about a size. There are none but of uncompressed lines, FASTA and FASTQ."""
    whole = whole_file(path)
    plain = codecs.lookup(encoding).name.startswith(_PLAIN_ENCODINGS)
    if format not in ("lines", "fasta", "fastq") or is_compressed(path) or not plain:
        return []
    cuts = [0]
    with Path(path).open("rb") as file:
        while cuts[-1] < whole.end:
            cuts.append(min(whole.end, _next_record(file, cuts[-1] + size, format, encoding)))
    return [replace(whole, begin=begin, end=end, format=format) for begin, end in pairwise(cuts)]


def with_true_lines(part: FilePart, encoding: str) -> FilePart:
    """The part with the line numbers of its file. This takes reading all that is before it."""
    with open_binary(replace(part, begin=0, end=part.begin)) as file:
        above = sum(count_lines(text) for _, text in text_blocks(file, encoding))
    return replace(part, line=above + 1)


def _next_record(file: IO[bytes], offset: int, format: str, encoding: str) -> int:
    """The first start of a record after an offset, or else the file's end or beyond."""
    file.seek(offset)
    recent: list[tuple[int, bytes]] = []  # where lines begin, and their first bytes
    begins = False
    while line := file.readline(_LINE_PIECE):
        if begins:
            recent = [*recent[-2:], (offset, line[:1])]
            # Blank lines stay with the record above them, as they do in a copy of it.
            if format == "lines" and line.decode(encoding, "ignore").strip():
                return offset
            if format == "fasta" and line.startswith(b">"):
                return offset
            # A line of qualities may begin with @ too, but then a sequence comes two lines on.
            if format == "fastq" and [first for _, first in recent[::2]] == [b"@", b"+"]:
                return recent[0][0]
        begins = line.endswith(b"\n")
        offset += len(line)
    return offset
