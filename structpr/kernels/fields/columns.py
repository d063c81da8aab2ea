"""The values of one field as UTF-8: in one text to be split, or as Arrow's views of the input."""

from typing import NamedTuple

import numpy as np

from structpr.kernels.fields.occurrences import AMBIGUOUS
from structpr.kernels.jit import Array, borrowing, kernel, signed, unsigned
from structpr.kernels.text import copy_items, load_word

_INLINE = 12  # A view holds a text of up to so many bytes itself.
# By the size: the bits to keep of the first four bytes, of the next eight, and of the place. Sizes
# vary too much for branches.
_MASKS = np.array(
    [[256 ** min(n, 4) - 1, 256 ** max(0, n - 4) - 1, 0] for n in range(_INLINE + 1)]
    + [[2**32 - 1, 0, 2**64 - 1]],
    np.uint64,
).view(np.int64)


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


# The loops are helpers because a kernel would count references to its arrays for every value.
@borrowing
def _write_offsets(values: Values, offsets: Array) -> None:
    for index in range(len(values.rows)):
        offsets[index + 1] = offsets[index] + _located(values, index)[2] + 1


@borrowing
def _write_text(values: Values, offsets: Array, text: Array) -> None:
    for index in range(len(values.rows)):
        patch, begin, size = _located(values, index)
        if patch:
            copy_items(values.patched, begin, text, offsets[index], size)
        else:
            copy_items(values.text, begin, text, offsets[index], size)


@kernel
def joined(values: Values) -> tuple[Array, Array]:
    """The values, each followed by a zero byte, and where each begins."""
    offsets = np.zeros(len(values.rows) + 1, np.int64)
    _write_offsets(values, offsets)
    text = np.zeros(offsets[-1], np.uint8)
    _write_text(values, offsets, text)
    return text, offsets


@borrowing
def _view(source: Array, buffer: int, begin: int, size: int) -> tuple[int, int]:
    """The size and the first four bytes; then the next eight, or else where the text lies."""
    head = 0
    tail = 0
    if begin + _INLINE <= len(source):
        head = load_word(source, begin)
        tail = load_word(source, begin + 4)
    else:
        for at in range(size):
            head |= signed(source[begin + at]) << 8 * at if at < 4 else 0
            tail |= signed(source[begin + at]) << 8 * (at - 4) if at >= 4 else 0
    kept = min(size, _INLINE + 1)
    place = (buffer | begin << 32) & _MASKS[kept, 2]
    return size | (head & _MASKS[kept, 0]) << 32, tail & _MASKS[kept, 1] | place


@borrowing
def _write_views(values: Values, buffer: int, by_row: bool, found: Array, valid: Array) -> None:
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


@kernel
def views(values: Values, buffer: int, by_row: bool, found: Array, valid: Array) -> None:
    """Write each value's view, as two numbers, at its row or else at its own index.

    The text is the buffer of that number, and the patches are the next.
    """
    _write_views(values, buffer, by_row, found, valid)
