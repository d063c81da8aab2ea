"""Plain ASCII files cut into records and rows put together, without a Python object for each.

These take only what needs no judgement, and say so when they meet anything else.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from structpr.kernels.jit import Array, borrowing, kernel, unsigned
from structpr.kernels.lanes import primitive

_TAB, _SPACE, _GREATER, _AT, _PLUS = b"\t >@+"


@primitive
def copy_items(_: Any, source: Any, begin: Any, target: Any, at: Any, size: Any) -> Any:
    """`target[at:at + size] = source[begin:begin + size]` in one dtype, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        old, new = (
            builder.gep(
                context.make_array(signature.args[n])(context, builder, values[n]).data,
                [values[n + 1]],
            )
            for n in (0, 2)
        )
        cgutils.raw_memcpy(builder, new, old, values[4], ir.IntType(64)(source.dtype.bitwidth // 8))

    return types.none(source, types.intp, target, types.intp, types.intp), generate


@primitive
def load_word(_: Any, source: Any, begin: Any) -> Any:
    """The eight bytes from an index on as one number, the first of them lowest. Unchecked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), ir.IntType(64).as_pointer())
        return builder.load(address, align=1)

    return types.int64(source, types.intp), generate


@borrowing
def _least(codes: Array, end: int) -> int:
    least = np.uint8(255)
    for at in range(unsigned(end)):
        least = min(least, codes[at])
    return int(least)


@borrowing
def _name_end(codes: Array, begin: int, end: int) -> int:
    """Where the first word of a line ends. It counts as empty if a control character ends it."""
    for at in range(begin, end):
        code = codes[unsigned(at)]
        if code <= _SPACE:
            return at if code in (_SPACE, _TAB) else begin
    return end


@kernel
def cut(codes: Array, ends: Array, fasta: bool) -> tuple[Array, Array, Array, Array]:
    """The codes and offsets of the strings, and of FASTA's names, given where each line ends.

    Empty lines are skipped. There are no offsets if a string has a control character or begins with
    a space, or in FASTA if a name is lacking or a sequence has a space, a digit or a sign.
    """
    strings = np.empty(len(codes), np.uint8)
    names = np.empty(len(codes) if fasta else 0, np.uint8)
    offsets = np.zeros(len(ends) + 1, np.int64)
    name_offsets = np.zeros(len(ends) + 1, np.int64)
    count = begin = 0
    for end in ends:
        if fasta and begin < end and codes[begin] == _GREATER:
            stop = _name_end(codes, begin + 1, end)
            if stop == begin + 1:
                count = -1
                break
            copy_items(codes, begin + 1, names, name_offsets[count], stop - begin - 1)
            name_offsets[count + 1] = name_offsets[count] + stop - begin - 1
            offsets[count + 1] = offsets[count]
            count = count + 1
        elif begin < end:
            if not fasta:
                offsets[count + 1] = offsets[count]
                count = count + 1
            if not count or codes[begin] == _SPACE:
                count = -1
                break
            copy_items(codes, begin, strings, offsets[count], end - begin)
            offsets[count] += end - begin
        begin = end + 1
    last = max(count, 0)
    if _least(strings, offsets[last]) <= (_GREATER if fasta else _SPACE - 1):
        count = -1
    return (
        strings[: offsets[last]],
        offsets[: count + 1],
        names[: name_offsets[last]],
        name_offsets[: count + 1],
    )


@kernel
def join(codes: Array, offsets: Array, marks: Array, mark_offsets: Array, picks: Array) -> Array:
    """For each string i: mark 0, the string, and mark `picks[i] + 1`."""
    size = len(codes) + len(picks) * mark_offsets[1]
    for pick in picks:
        size += mark_offsets[pick + 2] - mark_offsets[pick + 1]
    rows = np.empty(size, np.uint8)
    at = 0
    for row in range(len(picks)):
        begin, end = mark_offsets[picks[row] + 1], mark_offsets[picks[row] + 2]
        copy_items(marks, 0, rows, at, mark_offsets[1])
        at += mark_offsets[1]
        copy_items(codes, offsets[row], rows, at, offsets[row + 1] - offsets[row])
        at += offsets[row + 1] - offsets[row]
        copy_items(marks, begin, rows, at, end - begin)
        at += end - begin
    return rows


@kernel
def grouped(codes: Array, cuts: Array, groups: Array, n_groups: int) -> tuple[Array, Array]:
    """The pieces between the cuts, in the order of their groups; and where each group begins."""
    offsets = np.zeros(n_groups + 1, np.int64)
    for piece in range(len(groups)):
        offsets[groups[piece] + 1] += cuts[piece + 1] - cuts[piece]
    for group in range(n_groups):
        offsets[group + 1] += offsets[group]
    text = np.empty(offsets[n_groups], np.uint8)
    ends = offsets.copy()
    for piece in range(len(groups)):
        size = cuts[piece + 1] - cuts[piece]
        copy_items(codes, cuts[piece], text, ends[groups[piece]], size)
        ends[groups[piece]] += size
    return text, offsets


@kernel
def cut_reads(codes: Array, ends: Array) -> tuple[Array, Array, Array, Array]:
    """As `cut`, for FASTQ with four line ends a record.

    There are no offsets unless each has a name, a bare `+`, and a quality for each symbol.
    """
    size = len(ends) // 4
    strings = np.empty(len(codes) // 2, np.uint8)
    names = np.empty(len(codes), np.uint8)
    offsets = np.zeros(size + 1, np.int64)
    name_offsets = np.zeros(size + 1, np.int64)
    begin = 0
    for read in range(size):
        header = ends[4 * read]
        symbols = ends[4 * read + 1]
        plus = ends[4 * read + 2]
        qualities = ends[4 * read + 3]
        length = symbols - header - 1
        stop = _name_end(codes, begin + 1, header)
        marked = codes[begin] == _AT and stop > begin + 1 and codes[symbols + 1] == _PLUS
        even = qualities - plus - 1 == length > 0 and codes[qualities - 1] > _SPACE
        if not (marked and even and plus == symbols + 2 and codes[symbols - 1] > _SPACE):
            return strings, offsets[:0], names, name_offsets
        copy_items(codes, begin + 1, names, name_offsets[read], stop - begin - 1)
        name_offsets[read + 1] = name_offsets[read] + stop - begin - 1
        copy_items(codes, header + 1, strings, offsets[read], length)
        offsets[read + 1] = offsets[read] + length
        begin = qualities + 1
    return strings[: offsets[size]], offsets, names[: name_offsets[size]], name_offsets
