"""The fast way through large, plain files: strings stay packed from the reader to the writer."""

from collections.abc import Sequence

import numpy as np

from structpr.core.arrays import Array, offsets_of
from structpr.core.batch import ASCII, Batch, PackedStrings, ascii_codes
from structpr.kernels.text import cut, cut_reads, join


def cut_records(text: str, fasta: bool) -> tuple[PackedStrings, PackedStrings] | None:
    """The ids and the strings of whole ASCII lines or FASTA records; None if they are not plain."""
    codes = ascii_codes(text)
    strings, offsets, names, name_offsets = cut(
        codes, np.append(np.flatnonzero(codes == 10), len(codes)), fasta
    )
    if not len(offsets):
        return None
    packed = PackedStrings(Batch(strings, offsets, ASCII))
    return PackedStrings(Batch(names, name_offsets, ASCII)) if fasta else packed, packed


def cut_fastq(text: str) -> tuple[PackedStrings, PackedStrings, str] | None:
    """The names and the strings of the whole reads of an ASCII text, and the text after them."""
    codes = ascii_codes(text)
    ends = np.flatnonzero(codes == 10)
    ends = ends[: len(ends) // 4 * 4]
    strings, offsets, names, name_offsets = cut_reads(codes, ends)
    if len(offsets) < 2:
        return None
    batches = Batch(names, name_offsets, ASCII), Batch(strings, offsets, ASCII)
    return PackedStrings(batches[0]), PackedStrings(batches[1]), text[ends[-1] + 1 :]


def joined_rows(ids: PackedStrings, opening: str, tails: Sequence[str], picks: Array) -> Array:
    """UTF-8 rows, each of the opening, an id and the tail that it picks."""
    marks = [each.encode(errors="backslashreplace") for each in (opening, *tails)]
    offsets = offsets_of(np.array(list(map(len, marks))))
    return join(
        ids.batch.codes, ids.batch.offsets, np.frombuffer(b"".join(marks), np.uint8), offsets, picks
    )
