"""The values of one field as UTF-8: in one text to be split, or as Arrow's views of the input."""

from typing import NamedTuple

import numpy as np

from structpr.kernels.fields.occurrences import AMBIGUOUS
from structpr.kernels.jit import Array, borrowing, kernel, signed, unsigned
from structpr.kernels.text import copy_bytes, load_word

_INLINE = 12  # A view holds a text of up to so many bytes itself.


class Values(NamedTuple):
    """Some occurrences, and the two texts that they are cut from."""

    rows: Array
    starts: Array
    ends: Array
    patches: Array  # empty for the stretches as they were observed
    bases: Array  # the first symbol of each row
    places: Array  # the first byte of each symbol; empty if each is one byte
    text: Array
    patched: Array
    patch_offsets: Array
    separator: int  # the bytes that follow each symbol


@borrowing
def _located(values: Values, index: int) -> tuple[int, int, int]:
    """The patch of an occurrence, and its first byte and its size there or in the text."""
    at = unsigned(index)
    patch = signed(values.patches[at]) if len(values.patches) else 0
    if patch == AMBIGUOUS:
        return patch, 0, 0
    if patch:
        begin = values.patch_offsets[patch - 1]
        end = values.patch_offsets[patch]
    else:
        begin = values.bases[unsigned(values.rows[at])] + values.starts[at]
        end = values.bases[unsigned(values.rows[at])] + values.ends[at]
        if len(values.places):
            begin = values.places[unsigned(begin)]
            end = values.places[unsigned(end)]
    return patch, begin, max(0, end - begin - values.separator)


@kernel
def joined(values: Values) -> tuple[Array, Array]:
    """The values, each followed by a zero byte, and where each begins."""
    offsets = np.zeros(len(values.rows) + 1, np.int64)
    for index in range(len(values.rows)):
        offsets[index + 1] = offsets[index] + _located(values, index)[2] + 1
    text = np.zeros(offsets[-1], np.uint8)
    for index in range(len(values.rows)):
        patch, begin, size = _located(values, index)
        if patch:
            copy_bytes(values.patched, begin, text, offsets[index], size)
        else:
            copy_bytes(values.text, begin, text, offsets[index], size)
    return text, offsets


@borrowing
def _head(source: Array, begin: int, size: int) -> int:
    """Up to eight bytes as one number."""
    if begin + 8 <= len(source):
        return signed(load_word(source, begin) & (1 << 4 * size << 4 * size) - 1)
    word = 0
    for at in range(size):
        word |= signed(source[begin + at]) << 8 * at
    return word


@borrowing
def _view(source: Array, buffer: int, begin: int, size: int) -> tuple[int, int]:
    first = size | _head(source, begin, min(size, 4)) << 32
    if size > _INLINE:
        return first, buffer | begin << 32
    return first, _head(source, begin + 4, max(0, size - 4))


@kernel
def views(values: Values, buffer: int, by_row: bool, found: Array, valid: Array) -> None:
    """Write each value's view, as two numbers, at its row or else at its own index.

    The text is the buffer of that number, and the patches are the next.
    """
    for index in range(len(values.rows)):
        patch, begin, size = _located(values, index)
        if patch == AMBIGUOUS:
            continue
        at = unsigned(values.rows[index] if by_row else index)
        if patch:
            found[at, 0], found[at, 1] = _view(values.patched, buffer + 1, begin, size)
        else:
            found[at, 0], found[at, 1] = _view(values.text, buffer, begin, size)
        valid[at] = True
