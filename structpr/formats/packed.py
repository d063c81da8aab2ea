"""The fast way through large, plain files: strings stay packed from the reader to the writer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from structpr.core.arrays import Array, offsets_of
from structpr.core.batch import ASCII, Batch, PackedStrings, ascii_codes
from structpr.kernels.marks import are_plain, find_ends, gather
from structpr.kernels.text import cut, cut_reads, join

_LINE_FEED, _SPACE, _QUOTE = b'\n "'


class Cut(NamedTuple):
    ids: PackedStrings
    strings: PackedStrings
    lines: int  # how many line feeds there were


def cut_records(text: str, end: int, fasta: bool) -> Cut | None:
    """`cut_bytes` of an ASCII text up to an end."""
    return cut_bytes(ascii_codes(text)[:end].data, fasta)


def cut_bytes(view: memoryview, fasta: bool) -> Cut | None:
    """Whole lines or FASTA records, or None if they are not plain."""
    codes = np.frombuffer(view.toreadonly(), np.uint8)
    if not len(ends := find_ends(codes, _LINE_FEED)):
        return None
    strings, offsets, names, name_offsets = cut(codes, ends, fasta)
    if not len(offsets):
        return None
    packed = PackedStrings(Batch(strings, offsets, ASCII))
    ids = PackedStrings(Batch(names, name_offsets, ASCII)) if fasta else packed
    return Cut(ids, packed, len(ends) - 1)


def cut_fastq(text: str) -> tuple[PackedStrings, PackedStrings, str] | None:
    """The names and the strings of the whole reads of an ASCII text, and the text after them."""
    codes = ascii_codes(text)
    ends = find_ends(codes, _LINE_FEED)[:-1]
    ends = ends[: len(ends) // 4 * 4]
    strings, offsets, names, name_offsets = cut_reads(codes, ends)
    if len(offsets) < 2:
        return None
    batches = Batch(names, name_offsets, ASCII), Batch(strings, offsets, ASCII)
    return PackedStrings(batches[0]), PackedStrings(batches[1]), text[ends[-1] + 1 :]


def cut_cells(
    text: str, separator: str, width: int, chosen: Sequence[int]
) -> list[PackedStrings] | None:
    """Some columns of whole ASCII rows, or None if they are not plain.

    In plain rows, quotes stand only around a whole cell that needs none, and no chosen cell is
    empty or padded.
    """
    codes = ascii_codes(text if text.endswith("\n") else text + "\n")
    ends = find_ends(codes, ord(separator))[:-1]
    feeds = codes[ends] == _LINE_FEED
    if len(ends) != width * np.count_nonzero(feeds) or not feeds[width - 1 :: width].all():
        return None
    begins = np.append(0, ends[:-1] + 1)
    if '"' in text:
        quoted = (codes[begins] == _QUOTE) & (codes[ends - 1] == _QUOTE) & (ends - begins > 1)
        if np.count_nonzero(codes == _QUOTE) != 2 * np.count_nonzero(quoted):
            return None
        begins = begins + quoted
        ends = ends - quoted
    columns = []
    for column in chosen:
        firsts = begins[column::width].copy()
        lasts = ends[column::width] - 1
        if (lasts < firsts).any() or min(codes[firsts].min(), codes[lasts].min()) <= _SPACE:
            return None
        offsets = offsets_of(lasts + 1 - firsts)
        columns.append(PackedStrings(Batch(gather(codes, firsts, offsets), offsets, ASCII)))
    return columns


def need_no_quotes(cells: PackedStrings, inner: str, leading: str) -> bool:
    """Whether no cell has a control character, one of two `inner` marks, a space at either end,
    or a `leading` mark at its start."""
    edges = np.zeros(256, bool)
    edges[list(f" {leading}".encode())] = True
    first, second = inner.encode()
    return are_plain(cells.batch.codes, cells.batch.offsets, first, second, edges)


def joined_rows(ids: PackedStrings, opening: str, tails: Sequence[str], picks: Array) -> Array:
    """UTF-8 rows, each of the opening, an id and the tail that it picks."""
    marks = [each.encode(errors="backslashreplace") for each in (opening, *tails)]
    offsets = offsets_of(np.array(list(map(len, marks))))
    return join(
        ids.batch.codes, ids.batch.offsets, np.frombuffer(b"".join(marks), np.uint8), offsets, picks
    )
