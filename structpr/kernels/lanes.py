"""A vector type for Numba, so that one recurrence runs on many problems at once.

Plain loops over a lane axis do not vectorise reliably, so lanes are an LLVM vector, which LLVM
splits to fit any processor. A kernel takes a `Ring` as an argument; its type fixes the element
type, the number of lanes and the meaning of `plus` and `times` at compile time. Lanes take
`+ - * / & | ^ ~ << >>` element by element, with other lanes of their type.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
    unbox,
)

from structpr.kernels.jit import Array, helper

# Four registers of AVX-512, or else of AVX2. That is enough independent work to hide the latency of
# a recurrence, and with more its values would no longer stay in registers.
VECTOR_BYTES = 256 if "+avx512bw" in cpu_target.target_context.codegen().magic_tuple()[2] else 128

Lanes: TypeAlias = Any


@dataclass(frozen=True)
class Ring:
    """A semiring of `semirings.py`, on `width` lanes of one dtype."""

    name: str
    dtype: np.dtype[Any]
    width: int
    modulus: int = 0  # of the "modular" semiring; known at run time only

    @staticmethod
    def of(name: str, dtype: Any, *, scalar: bool = False) -> "Ring":
        """The ring that fills a vector, or with `scalar` the ring of one lane."""
        dtype = np.dtype(dtype)
        return Ring(name, dtype, 1 if scalar else VECTOR_BYTES // dtype.itemsize)

    @cached_property
    def _numba_type_(self) -> "RingType":
        return RingType(self.name, LanesType(numba.from_dtype(self.dtype), self.width))


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype = dtype
        self.width = width
        super().__init__(f"Lanes({dtype}, {width})")


class RingType(types.Type):  # type: ignore[misc]
    def __init__(self, semiring: str, lanes: LanesType) -> None:
        self.semiring = semiring
        self.lanes = lanes
        super().__init__(f"Ring({semiring}, {lanes})")


def _lanes_model(manager: Any, lanes: LanesType) -> Any:
    element = manager.lookup(lanes.dtype).get_value_type()
    return models.PrimitiveModel(manager, lanes, ir.VectorType(element, lanes.width))


register_model(LanesType)(_lanes_model)
register_model(RingType)(lambda manager, ring: models.PrimitiveModel(manager, ring, ir.IntType(64)))


def _unbox_ring(_: RingType, ring: Any, context: Any) -> Any:
    modulus = context.pyapi.object_getattr_string(ring, "modulus")
    value = context.pyapi.long_as_longlong(modulus)
    context.pyapi.decref(modulus)
    return NativeValue(value)


unbox(RingType)(_unbox_ring)


def primitive(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Define an operation in LLVM, as `numba.extending.intrinsic` does."""
    operation: Callable[..., Any] = intrinsic(definition)
    return operation


def is_float(value: Any) -> bool:
    """Whether an LLVM scalar or vector holds floats."""
    return not isinstance(getattr(value.type, "element", value.type), ir.IntType)


def call_llvm(builder: Any, name: str, *values: Any) -> Any:
    """Call one of LLVM's built-in functions whose result has its arguments' type."""
    kind = values[0].type
    vector = isinstance(kind, ir.VectorType)
    suffix = f"v{kind.count}{kind.element.intrinsic_name}" if vector else kind.intrinsic_name
    signature = ir.FunctionType(kind, [kind] * len(values))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, values)


def compare(builder: Any, relation: str, left: Any, right: Any) -> Any:
    """An LLVM mask. Integers are unsigned."""
    return (builder.fcmp_ordered if is_float(left) else builder.icmp_unsigned)(
        relation, left, right
    )


def _broadcast(builder: Any, value: Any, count: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, count), ir.Undefined)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), count)(None))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """A pointer to lanes at an element of an array, from the arguments (ring, array, index)."""
    ring, array, index = signature.args[:3]
    data = context.make_array(array)(context, builder, values[1]).data
    element = builder.gep(data, [context.cast(builder, values[2], index, types.intp)])
    lanes = context.get_value_type(LanesType(array.dtype, ring.lanes.width))
    return builder.bitcast(element, lanes.as_pointer())


@primitive
def width(_: Any, ring: Any) -> Any:
    """The number of lanes, as a constant."""
    return types.intp(ring), lambda context, *_: context.get_constant(types.intp, ring.lanes.width)


@primitive
def load(_: Any, ring: Any, array: Any, index: Any) -> Any:
    """The lanes that begin at an element of a contiguous array, in its dtype. Unchecked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=1)

    return LanesType(array.dtype, ring.lanes.width)(ring, array, index), generate


@primitive
def store(_: Any, ring: Any, array: Any, index: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, signature, values), align=1)

    return types.none(ring, array, index, lanes), generate


@primitive
def splat(_: Any, ring: Any, number: Any) -> Any:
    """A number in every lane."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        element = context.cast(builder, values[1], number, ring.lanes.dtype)
        return _broadcast(builder, element, ring.lanes.width)

    return ring.lanes(ring, number), generate


def _any_lane(relation: str) -> Callable[..., Any]:
    def define(_: Any, left: Any, right: Any) -> Any:
        def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
            bits = builder.bitcast(compare(builder, relation, *values), ir.IntType(left.width))
            return builder.icmp_unsigned("!=", bits, bits.type(0))

        return types.boolean(left, right), generate

    return primitive(define)


def _where(relation: str) -> Callable[..., Any]:
    def define(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
            return builder.select(compare(builder, relation, *values[:2]), *values[2:])

        return then(left, right, then, otherwise), generate

    return primitive(define)


# (left, right): whether the relation holds in any lane.
differ = _any_lane("!=")
any_less = _any_lane("<")
# (left, right, then, otherwise): lane by lane, `then` where the relation holds.
where_equal = _where("==")
where_less = _where("<")
where_at_most = _where("<=")


@primitive
def where_between(_: Any, keys: Any, low: Any, high: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane, `then if low <= key <= high else otherwise`, for two plain integers."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        first = context.cast(builder, values[1], low, keys.dtype)
        span = builder.sub(context.cast(builder, values[2], high, keys.dtype), first)
        shifted = builder.sub(values[0], _broadcast(builder, first, keys.width))
        inside = builder.icmp_unsigned("<=", shifted, _broadcast(builder, span, keys.width))
        return builder.select(inside, *values[3:])

    return then(keys, low, high, then, otherwise), generate


def _unary(emit: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def define(_: Any, lanes: Any) -> Any:
        return lanes(lanes), lambda _, builder, __, values: emit(builder, *values)

    return primitive(define)


def _define_operator(symbol: Callable[..., Any], for_integers: str, for_floats: str = "") -> None:
    """Lower an operator straight to one instruction; an `overload` would compile far slower."""

    def infer(*operands: Any) -> Any:
        return operands[0] if isinstance(operands[0], LanesType) and len({*operands}) == 1 else None

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return getattr(builder, for_floats if is_float(values[0]) else for_integers)(*values)

    if symbol is operator.invert:
        type_callable(symbol)(lambda _: lambda lanes: infer(lanes))
        lower_builtin(symbol, LanesType)(generate)
    else:
        type_callable(symbol)(lambda _: lambda left, right: infer(left, right))
        lower_builtin(symbol, LanesType, LanesType)(generate)


_define_operator(operator.add, "add", "fadd")
_define_operator(operator.sub, "sub", "fsub")
_define_operator(operator.mul, "mul", "fmul")
_define_operator(operator.truediv, "udiv", "fdiv")
_define_operator(operator.and_, "and_")
_define_operator(operator.or_, "or_")
_define_operator(operator.xor, "xor")
_define_operator(operator.lshift, "shl")
_define_operator(operator.rshift, "lshr")
_define_operator(operator.invert, "not_")

count_bits = _unary(lambda builder, value: call_llvm(builder, "ctpop", value))
absolute = _unary(lambda builder, value: call_llvm(builder, "fabs", value))


@helper
def allocate(ring: Ring, rows: int, like: Array) -> Array:
    """Room for `rows` vectors in the dtype of `like`, uninitialised, on a cache line's start."""
    room = np.empty(rows * width(ring) + 64, like.dtype)
    return room[np.intp(64 - room.ctypes.data % 64) // like.itemsize :]
