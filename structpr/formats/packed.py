"""The fast way through large, plain files: strings stay packed from the reader to the writer."""

from collections.abc import Sequence

import numpy as np

from structpr.core.arrays import Array, offsets_of
from structpr.core.batch import ASCII, Batch, PackedStrings, ascii_codes
from structpr.kernels.text import cut, join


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


def joined_rows(ids: PackedStrings, opening: str, tails: Sequence[str], picks: Array) -> Array:
    """UTF-8 rows, each of the opening, an id and the tail that it picks."""
    marks = [each.encode(errors="backslashreplace") for each in (opening, *tails)]
    offsets = offsets_of(np.array(list(map(len, marks))))
    return join(
        ids.batch.codes, ids.batch.offsets, np.frombuffer(b"".join(marks), np.uint8), offsets, picks
    )
