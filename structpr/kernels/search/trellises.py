"""Many stochastic classes without loops in one pass: bounds in bytes first, and then the odds.

A *trellis* holds the paths of one length through a class, in a layer for each symbol. A matrix is
a trellis with one state between layers. Each layer has a *deficit* for each atom: at least so much
is lost there against the best string. Deficits are summed in saturating bytes for 256 starts at a
time, by one table look-up and one addition a layer. Only where the sum stays below 255 does the
forward algorithm run.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from structpr.kernels.jit import Array, borrowing, kernel, signed
from structpr.kernels.lanes import (
    Lanes,
    Ring,
    any_less,
    call_llvm,
    load,
    primitive,
    splat,
    store,
    where_equal,
    width,
)

TABLE = 16  # the entries of a table of deficits; atoms that are equal modulo this share one
MOST_ATOMS = 128
RULED_OUT = 255
_TILE = 8192


class Trellises(NamedTuple):
    """Trellis t has the layers `first_layer[t]:first_layer[t + 1]`, and likewise for their arcs."""

    first_layer: Array
    first_arc: Array
    widths: Array  # the number of states after each layer. The first and the last have only 0.
    sources: Array
    targets: Array
    odds: Array  # by arc and atom, scaled so that a state's best way on has the odds 1
    least: Array  # the scaled odds that a match of each trellis must have
    deficits: Array  # `TABLE` bytes for each layer


def _picked(builder: Any, vector: Any, indices: list[int], other: Any = None) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(indices)), indices)
    return builder.shuffle_vector(vector, vector if other is None else other, mask)


@primitive
def _look_up(_: Any, tables: Any, at: Any, keys: Any) -> Any:
    """Lane by lane, `tables[at + key % 16]`, for byte keys below 128."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        address = builder.gep(data, [values[1]])
        byte = ir.IntType(8)
        table = builder.bitcast(address, ir.VectorType(byte, TABLE).as_pointer())
        table = builder.load(table, align=1)
        if "+avx2" not in context.codegen().magic_tuple()[2]:
            return _look_up_anywhere(builder, table, values[2])
        register = ir.VectorType(byte, 2 * TABLE)
        kind = ir.FunctionType(register, [register, register])
        shuffle = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx2.pshuf.b")
        twice = _picked(builder, table, [*range(TABLE), *range(TABLE)])
        ranges = (list(range(low, low + 2 * TABLE)) for low in range(0, keys.width, 2 * TABLE))
        parts = [builder.call(shuffle, [twice, _picked(builder, values[2], x)]) for x in ranges]
        while len(parts) > 1:
            both = list(range(2 * parts[0].type.count))
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [_picked(builder, low, both, high) for low, high in pairs]
        return parts[0]

    return keys(tables, at, keys), generate


def _look_up_anywhere(builder: Any, table: Any, keys: Any) -> Any:
    """Without a byte shuffle: each bit of the keys in turn halves the entries that remain."""
    count = keys.type.count
    entries = [_picked(builder, table, [index] * count) for index in range(TABLE)]
    for bit in (1, 2, 4, 8):
        masked = builder.and_(keys, ir.Constant(keys.type, [bit] * count))
        is_set = builder.icmp_unsigned("!=", masked, ir.Constant(keys.type, None))
        pairs = zip(entries[::2], entries[1::2], strict=True)
        entries = [builder.select(is_set, odd, even) for even, odd in pairs]
    return entries[0]


@primitive
def _saturated_sum(_: Any, left: Any, right: Any) -> Any:
    return left(left, right), lambda _, builder, __, values: call_llvm(builder, "uadd.sat", *values)


@borrowing
def _atoms_of(ring: Ring, lookup: Array, codes: Lanes) -> Lanes:
    atoms = splat(ring, 0)
    tables = codes & splat(ring, 256 - TABLE)
    for at in range(0, MOST_ATOMS, TABLE):
        atoms = where_equal(tables, splat(ring, at), _look_up(lookup, at, codes), atoms)
    return atoms


@borrowing
def _odds(trellises: Trellises, trellis: int, atoms: Array, start: int, cells: Array) -> float:
    """The scaled odds from a start, or 0 if they are too low. They never rise along the way."""
    old = 0
    cells[old, 0] = 1
    total = 0.0
    for layer in range(trellises.first_layer[trellis], trellises.first_layer[trellis + 1]):
        for state in range(trellises.widths[layer]):
            cells[1 - old, state] = 0
        total = 0.0
        for arc in range(trellises.first_arc[layer], trellises.first_arc[layer + 1]):
            odds = cells[old, trellises.sources[arc]] * trellises.odds[arc, atoms[start]]
            cells[1 - old, trellises.targets[arc]] += odds
            total += odds
        if total < trellises.least[trellis]:
            return 0.0
        old = 1 - old
        start += 1
    return total


@kernel
def likely_matches(
    ring: Ring, trellises: Trellises, codes: Array, lookup: Array, stop: int, found: Array
) -> int:
    """Write rows of trellis, start and scaled odds, for the starts before `stop`.

    Return their number, or -1 if `found` is too small. `ring` has lanes of bytes, and `lookup` has
    an atom for each of 128 codes.
    """
    lanes = width(ring)
    first_layer = trellises.first_layer
    longest = 0
    for trellis in range(len(first_layer) - 1):
        longest = max(longest, first_layer[trellis + 1] - first_layer[trellis])
    widest = 1
    for states in trellises.widths:
        widest = max(widest, states)
    atoms = np.zeros(_TILE + longest + 2 * lanes, np.uint8)
    sums = np.empty(lanes, np.uint8)
    cells = np.empty((2, widest))
    count = 0
    for begin in range(0, stop, _TILE):
        size = min(_TILE + longest, len(codes) - begin)
        whole = size // lanes * lanes
        for at in range(0, whole, lanes):
            store(ring, atoms, at, _atoms_of(ring, lookup, load(ring, codes, begin + at)))
        for at in range(whole, size):
            atoms[at] = lookup[codes[begin + at]]
        for trellis in range(len(first_layer) - 1):
            first = signed(first_layer[trellis])
            length = first_layer[trellis + 1] - first
            starts = min(_TILE, stop - begin, size - length + 1)
            for at in range(0, starts, lanes):
                lost = splat(ring, 0)
                for layer in range(length):
                    read = load(ring, atoms, at + layer)
                    deficits = _look_up(trellises.deficits, (first + layer) * TABLE, read)
                    lost = _saturated_sum(lost, deficits)
                if not any_less(lost, splat(ring, RULED_OUT)):
                    continue
                store(ring, sums, 0, lost)
                for lane in range(min(lanes, starts - at)):
                    if sums[lane] == RULED_OUT:
                        continue
                    odds = _odds(trellises, trellis, atoms, at + lane, cells)
                    if odds == 0:
                        continue
                    if count == len(found):
                        return -1
                    found[count, 0] = trellis
                    found[count, 1] = begin + at + lane
                    found[count, 2] = odds
                    count += 1
    return count
