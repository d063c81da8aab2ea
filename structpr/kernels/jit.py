"""The one JIT decorator: compiled on first use, cached on disk, and free of the GIL.

Numba's own cache has three traps, which `kernel` closes by giving each specialisation a name of
its own. Cold writers of two signatures, or on two processors, race on one index file. An edit to
a helper in another file leaves stale code. A damaged file raises for ever.
"""

import hashlib
import logging
import re
import types
from collections.abc import Callable
from functools import cache, update_wrapper
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Casts for kernels. An unsigned index spares the check for a negative one.
signed = cast(Callable[[Any], int], np.intp)
unsigned = cast(Callable[[Any], int], np.uintp)

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_IMPORT = re.compile(rb"^from structpr\.kernels\.([\w.]+) import", re.MULTILINE)


def helper(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a function callable from kernels, into which it is inlined."""
    register_jitable(forceinline=True, **_OPTIONS)(function)
    return function


def borrowing(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A `helper` that neither allocates nor returns arrays, and so skips counting references."""
    register_jitable(forceinline=True, _nrt=False, **_OPTIONS)(function)
    return function


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_: object, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        place = context.cast(builder, arguments[1], index, numba.intp)
        address = builder.bitcast(builder.gep(data, [place]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(each) for each in (0, 3, 1)]  # to read; in every cache; data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(each.type for each in flags)])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, *flags])

    return numba.void(array, index), emit


# Ask for an item of a flat array that will be read soon. It need not exist.
prefetch = cast(Callable[[Array, int], None], _prefetch)


class kernel(Generic[Arguments, Result]):
    """Decorate a function of arrays, numbers, rings and named tuples of these, given by position.

    Every distinct set of argument types compiles once, so keep dtypes and layouts uniform.
    """

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        self._function = cast(types.FunctionType, function)
        self._compiled: dict[object, Callable[..., Result]] = {}
        update_wrapper(self, function)

    def __call__(self, *args: Arguments.args, **_: Arguments.kwargs) -> Result:
        key = _fingerprint(args)
        if key not in self._compiled:
            with global_compiler_lock:
                if key not in self._compiled:
                    self._compiled[key] = self._compile(tuple(map(numba.typeof, args)))
        return self._compiled[key](*args)

    def _compile(self, signature: tuple[Any, ...]) -> Callable[..., Result]:
        original = self._function
        sources = _source_digest(Path(original.__code__.co_filename))
        processor = cpu_target.target_context.codegen().magic_tuple()
        digest = hashlib.sha256(sources + repr((signature, processor)).encode()).hexdigest()[:16]
        function = types.FunctionType(original.__code__, original.__globals__)
        function.__qualname__ = f"{original.__name__}_{digest}"
        dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
        with event.install_listener("numba:compile", _Announcer()):
            try:
                dispatcher.enable_caching()
                compiled = _cached(dispatcher, signature) or dispatcher.compile(signature)
                return cast(Callable[..., Result], compiled)
            except numba.NumbaError:
                raise
            except Exception:  # a damaged cache raises nearly anything; so does an unwritable one
                _forget(dispatcher.stats.cache_path, function.__qualname__)
                uncached = numba.njit(nogil=True, **_OPTIONS)(function)
                return cast(Callable[..., Result], uncached.compile(signature))


def _cached(dispatcher: Any, signature: tuple[Any, ...]) -> Any:
    """The specialisation from the disk, if it is there.

    Numba's own way to it first imports the whole compiler and SciPy's BLAS, which is a third of a
    short command. Machine code needs only the runtime that counts references.
    """
    load = getattr(dispatcher._cache, "_load_overload", None)  # a later Numba may lack it
    if load is None:
        return None
    rtsys.initialize(dispatcher.targetctx)
    found = load(signature, dispatcher.targetctx)
    return found and found.entry_point


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        logging.getLogger("structpr.compiling").info("compiling kernels for this machine, once")

    def on_end(self, _: object) -> None:
        pass


def _forget(folder: str | None, name: str) -> None:
    """Delete a specialisation's cache files, so that the next process writes them afresh."""
    for path in Path(folder).glob(f"*{name}*") if folder else ():
        path.unlink(missing_ok=True)


def _fingerprint(value: Any) -> object:
    """Equal for values of one Numba type, and much quicker to find than that type."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num & 0x403  # both layouts, and writeable
    if isinstance(value, tuple):
        return type(value), *map(_fingerprint, value)
    return getattr(value, "_numba_type_", None) or type(value)


@cache
def _source_digest(path: Path) -> bytes:
    """A hash of a kernel module and of the kernel modules that it imports."""
    source = path.read_bytes()
    names = (name.decode().replace(".", "/") for name in _IMPORT.findall(source))
    imported = (Path(__file__).parent / f"{name}.py" for name in names)
    return hashlib.sha256(source + b"".join(map(_source_digest, imported))).digest()
