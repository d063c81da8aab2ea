"""Where a text has certain bytes, found a vector at a time, and the stretches between them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from structpr.kernels.jit import Array, kernel, unsigned
from structpr.kernels.lanes import primitive
from structpr.kernels.text import copy_items

_LINE_FEED, _RETURN, _SPACE, _DELETE = b"\n\r \x7f"
_STEP = 64


def _bits(relation: str) -> Callable[..., int]:
    """For `(codes, begin, mark)`, a word whose bit i says whether `codes[begin + i]`, as a signed
    byte, is so related to the mark. It is unchecked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.VectorType(ir.IntType(8), _STEP)
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), kind.as_pointer())
        empty = ir.Constant(kind, ir.Undefined)
        byte = builder.trunc(values[2], ir.IntType(8))
        first = builder.insert_element(empty, byte, ir.IntType(32)(0))
        marks = builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), _STEP)(None))
        related = builder.icmp_signed(relation, builder.load(address, align=1), marks)
        return builder.bitcast(related, ir.IntType(_STEP))

    def define(_: Any, codes: Any, begin: Any, mark: Any) -> Any:
        return types.int64(codes, types.intp, types.intp), generate

    return primitive(define)


_equal_bits = _bits("==")
_lower_bits = _bits("<")


@primitive
def _lowest_bit(_: Any, word: Any) -> Any:
    """The index of the lowest bit that is set."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(
        values[0], ir.IntType(1)(0)
    )


def find_ends(codes: Array, separator: int) -> Array:
    """The index of each line feed and separator, and then the length of the text.

    There are none if the text is not ASCII, or has a NUL or a carriage return.
    """
    ends = _ends_within(codes, separator, len(codes) // 8)
    return ends if len(ends) else _ends_within(codes, separator, len(codes))


@kernel
def _ends_within(codes: Array, separator: int, room: int) -> Array:
    """`find_ends`, or perhaps nothing if there are more than `room` of them."""
    ends = np.empty(room + 2 * _STEP, np.int64)
    count = 0
    whole = len(codes) - len(codes) % _STEP
    for begin in range(0, whole, _STEP):
        if count > room or _lower_bits(codes, begin, 1) | _equal_bits(codes, begin, _RETURN):
            return ends[:0]
        bits = _equal_bits(codes, begin, _LINE_FEED) | _equal_bits(codes, begin, separator)
        while bits:
            ends[unsigned(count)] = begin + _lowest_bit(bits)
            count += 1
            bits &= bits - 1
    for at in range(whole, len(codes)):
        if not 0 < codes[at] <= _DELETE or codes[at] == _RETURN:
            return ends[:0]
        ends[count] = at
        count += codes[at] == _LINE_FEED or codes[at] == separator
    ends[count] = len(codes)
    return ends[: count + 1]


@kernel
def gather(codes: Array, begins: Array, offsets: Array) -> Array:
    """The stretches that start at `begins`, joined so that they lie between `offsets`."""
    joined = np.empty(offsets[-1], np.uint8)
    for row in range(len(begins)):
        copy_items(codes, begins[row], joined, offsets[row], offsets[row + 1] - offsets[row])
    return joined


@kernel
def are_plain(codes: Array, offsets: Array, first: int, second: int, edges: Array) -> bool:
    """Whether no string has a control character or one of two marks, or a code of `edges` (which
    has a flag for each) at its start, or a space at its end."""
    one = np.uint8(first)
    other = np.uint8(second)
    found = False
    for at in range(unsigned(len(codes))):
        code = codes[at]
        control = (code < np.uint8(_SPACE)) | (code == np.uint8(_DELETE))
        found |= control | (code == one) | (code == other)
    for row in range(len(offsets) - 1):
        begin = unsigned(offsets[row])
        end = offsets[row + 1]
        if offsets[row] < end:
            found |= edges[codes[begin]] | (codes[unsigned(end - 1)] == _SPACE)
    return not found
