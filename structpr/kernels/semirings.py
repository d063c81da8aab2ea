"""The semirings that the sweep and the parsers are generic over, for scalars and lanes alike.

| name        | plus      | times            | gives                                         |
| min_plus    | min       | +, saturating    | distances; best derivations, as -log p        |
| max_min     | max       | min              | grades; on integers, plain acceptance         |
| sum_product | +         | ×                | probabilities and counts, while they fit      |
| log         | logaddexp | +                | the same as logarithms, which always fit      |
| modular     | + mod m   | × mod m          | exact counts, 32 bits at a time               |
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types

from structpr.kernels.lanes import call_llvm, compare, is_float, primitive


def _least(builder: Any, left: Any, right: Any, _: Any = None) -> Any:
    return builder.select(compare(builder, "<", left, right), left, right)


def _greatest(builder: Any, left: Any, right: Any, _: Any = None) -> Any:
    return builder.select(compare(builder, ">", left, right), left, right)


def _add(builder: Any, left: Any, right: Any, _: Any) -> Any:
    if is_float(left):
        return builder.fadd(left, right)
    return call_llvm(builder, "uadd.sat", left, right)


def _multiply(builder: Any, left: Any, right: Any, _: Any) -> Any:
    return builder.fmul(left, right)


def _add_modulo(builder: Any, left: Any, right: Any, modulus: Any) -> Any:
    total = builder.add(left, right)
    return _least(builder, total, builder.sub(total, modulus))


def _multiply_modulo(builder: Any, left: Any, right: Any, modulus: Any) -> Any:
    return builder.urem(builder.mul(left, right), modulus)


def _log_add_exp(builder: Any, left: Any, right: Any, _: Any) -> Any:
    """high + log1p(exp(low - high)) by two series, because libm would go lane by lane."""
    number = left.type
    vector = isinstance(number, ir.VectorType)
    integer = ir.VectorType(ir.IntType(64), number.count) if vector else ir.IntType(64)

    def polynomial(variable: Any, coefficients: list[float]) -> Any:
        value = number(coefficients[-1])
        for coefficient in coefficients[-2::-1]:
            value = call_llvm(builder, "fmuladd", value, variable, number(coefficient))
        return value

    high = _greatest(builder, left, right)
    gap = builder.fsub(_least(builder, left, right), high)
    matters = compare(builder, ">", gap, number(-40.0))  # false too for two equal infinities
    gap = builder.select(matters, gap, number(0.0))
    # Adding 1.5 × 2^52 rounds to a whole number, and leaves that number in the low bits.
    magic = number(1.5 * 2**52)
    shifted = builder.fadd(builder.fmul(gap, number(1 / math.log(2))), magic)
    rest = call_llvm(builder, "fmuladd", builder.fsub(shifted, magic), number(-math.log(2)), gap)
    power = polynomial(rest, [1 / math.factorial(k) for k in range(13)])
    exponent = builder.shl(builder.bitcast(shifted, integer), integer(52))
    ratio = builder.bitcast(builder.add(builder.bitcast(power, integer), exponent), number)
    tanh = builder.fdiv(ratio, builder.fadd(ratio, number(2.0)))  # log1p(ratio) = 2 artanh(tanh)
    series = polynomial(builder.fmul(tanh, tanh), [2 / (2 * k + 1) for k in range(16)])
    return builder.select(matters, call_llvm(builder, "fmuladd", tanh, series, high), high)


class _Laws(NamedTuple):
    zero: float  # infinity is an integer type's greatest value
    one: float
    plus: Callable[..., Any]
    times: Callable[..., Any]


LAWS = {
    "min_plus": _Laws(math.inf, 0, _least, _add),
    "max_min": _Laws(0, 1, _greatest, _least),
    "sum_product": _Laws(0, 1, _add, _multiply),
    "log": _Laws(-math.inf, 0, _log_add_exp, _add),
    "modular": _Laws(0, 1, _add_modulo, _multiply_modulo),
}


def _constant(law: str) -> Callable[..., Any]:
    def define(_: Any, ring: Any) -> Any:
        dtype = ring.lanes.dtype
        value = getattr(LAWS[ring.semiring], law)
        value = min(value, dtype.maxval) if isinstance(dtype, types.Integer) else float(value)
        return dtype(ring), lambda context, *_: context.get_constant(dtype, value)

    return primitive(define)


def _operation(law: str) -> Callable[..., Any]:
    def define(_: Any, ring: Any, left: Any, right: Any) -> Any:
        emit = getattr(LAWS[ring.semiring], law)
        kind = ring.lanes if left == ring.lanes else ring.lanes.dtype
        return kind(ring, kind, kind), lambda _, builder, __, v: emit(builder, v[1], v[2], v[0])

    return primitive(define)


zero = _constant("zero")  # zero(ring), a scalar
one = _constant("one")
plus = _operation("plus")  # plus(ring, left, right), of two scalars or two lanes
times = _operation("times")
