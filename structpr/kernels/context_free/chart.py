"""The dense chart: CYK on lanes, generic over a semiring.

A *row* holds one symbol's weight for every span of one length, in `group` interleaved strings:
the span from i of string s is at `i × group + s`. So

    row[A, n][x] = Σ weight ⊗ row[B, k][x] ⊗ row[C, n - k][x + k × group]

over the rules A → B C and the splits k is the same for all x, and lanes run along it whether there
are many short strings or one long one. Splits are limited by each symbol's shortest and longest
string. Time is cubic for each rule of two unbounded symbols, and memory is quadratic.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from structpr.kernels.finite.sweep import read_row
from structpr.kernels.jit import Array, borrowing, kernel, signed, unsigned
from structpr.kernels.lanes import Ring, differ, load, splat, store, width
from structpr.kernels.semirings import plus, times, zero

# Symbols are in an order in which a unit rule's head follows its body, except round a cycle.
# A symbol's rules are `rule:end`, those of one symbol from `unit` on. A leaf reads `row`, others 0.
# It weighs the symbol that lies `shift` places from its own, which is one at most.
SYMBOL = np.dtype(
    [(name, np.int64) for name in ("rule", "unit", "end", "shortest", "longest", "row", "shift")]
)


@cache
def rule_dtype(weight: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype([("left", np.uint32), ("right", np.uint32), ("weight", weight)], align=True)


class Tables(NamedTuple):
    symbols: Array
    rules: Array
    rows: Array  # as in a sweep's program
    runs: Array
    start: int
    cyclic: bool


class Chart(NamedTuple):
    cells: Array  # never uninitialised, since lanes past a row's end read on into the next
    offsets: Array  # of each row in the cells, by symbol and length


@borrowing
def _splits(tables: Tables, rule: Any, length: int) -> tuple[int, int]:
    left, right = tables.symbols[rule.left], tables.symbols[rule.right]
    return max(left.shortest, length - right.longest), min(
        left.longest, length - right.shortest
    ) + 1


@borrowing
def _spans(tables: Tables, symbol: int, length: int) -> bool:
    return bool(tables.symbols[symbol].shortest <= length <= tables.symbols[symbol].longest)


@borrowing
def _fill(ring: Ring, tables: Tables, chart: Chart, atoms: Array, size: int, group: int) -> None:
    """`atoms` has `size` positions of `group` strings, and a spare one at each end."""
    cells = chart.cells
    offsets = chart.offsets
    lanes = width(ring)
    free = 0
    for length in range(1, min(size + 1, offsets.shape[1])):
        extent = -(-(size - length + 1) * group // lanes) * lanes
        for head in range(len(tables.symbols)):
            offsets[head, length] = free
            free += extent * _spans(tables, head, length)
        again = False
        settled = False
        while not settled:
            settled = again or not tables.cyclic
            for head in range(len(tables.symbols)):
                symbol = tables.symbols[head]
                out = offsets[head, length]
                for x in range(0, extent if _spans(tables, head, length) else 0, lanes):
                    before = load(ring, cells, out + x) if again else splat(ring, zero(ring))
                    value = before
                    if symbol.row:
                        keys = load(ring, atoms, x + (1 + symbol.shift) * group)
                        value = read_row(ring, tables.rows, tables.runs, symbol.row, keys)
                    for index in range(symbol.unit if again else symbol.rule, symbol.unit):
                        rule = tables.rules[unsigned(index)]
                        first, stop = _splits(tables, rule, length)
                        total = splat(ring, zero(ring))
                        for split in range(first, stop):
                            left = load(ring, cells, offsets[rule.left, unsigned(split)] + x)
                            at = offsets[rule.right, unsigned(length - split)] + x + split * group
                            total = plus(ring, total, times(ring, left, load(ring, cells, at)))
                        value = plus(ring, value, times(ring, total, splat(ring, rule.weight)))
                    for index in range(symbol.unit, symbol.end):
                        rule = tables.rules[unsigned(index)]
                        if _spans(tables, rule.left, length) and (again or rule.left < head):
                            below = load(ring, cells, offsets[rule.left, length] + x)
                            value = plus(ring, value, times(ring, below, splat(ring, rule.weight)))
                    if again and differ(value, before):
                        settled = False
                    store(ring, cells, out + x, value)
            again = True


@kernel
def inside(
    ring: Ring,
    tables: Tables,
    codes: Array,
    lookup: Array,
    starts: Array,
    lengths: Array,
    group: int,
    chart: Chart,
    weights: Array,
) -> None:
    """The weight of each string that is not empty. Lengths must not decrease.

    Spans longer than `chart.offsets` has columns for are left out. The last group's chart remains.
    """
    atoms = np.zeros((lengths[-1] + 2) * group + width(ring), lookup.dtype)
    for first in range(0, len(lengths), group):
        end = min(first + group, len(lengths))
        for string in range(first, end):
            for position in range(lengths[string]):
                atom = lookup[codes[starts[string] + position]]
                atoms[(position + 1) * group + string - first] = atom
        _fill(ring, tables, chart, atoms, lengths[end - 1], group)
        for string in range(first, end):
            length = lengths[string]
            weights[string] = zero(ring)
            if length < chart.offsets.shape[1] and _spans(tables, tables.start, length):
                weights[string] = chart.cells[chart.offsets[tables.start, length] + string - first]


@borrowing
def _best_pair(
    ring: Ring, tables: Tables, chart: Chart, head: int, at: int, length: int
) -> tuple[int, int]:
    """A rule of two symbols and a split that give a cell its value; the rule is -1 if none does."""
    cells, offsets = chart
    for index in range(tables.symbols[head].rule, tables.symbols[head].unit):
        rule = tables.rules[index]
        first, stop = _splits(tables, rule, length)
        for split in range(first, stop):
            left = cells[offsets[rule.left, split] + at]
            value = times(ring, left, cells[offsets[rule.right, length - split] + at + split])
            if times(ring, value, rule.weight) == cells[offsets[head, length] + at]:
                return index, split
    return -1, 0


@kernel
def best_steps(ring: Ring, tables: Tables, chart: Chart, start: int, size: int) -> Array:
    """In min-plus, the best derivation of a span of one string, parents first.

    Each step is a rule, or ~symbol for a leaf.
    """
    cells, offsets = chart
    symbols = tables.symbols
    rules = tables.rules
    steps = [0][:0]
    pending = [(tables.start, start, size)]
    # Unit rules may form cycles that cost nothing, so they are searched breadth first.
    queue = np.empty(len(symbols), np.int64)
    seen = np.zeros(len(symbols), np.int64)
    above = np.empty(len(symbols), np.int64)
    by_rule = np.empty(len(symbols), np.int64)
    stamp = 0
    while pending:
        top, at, length = pending.pop()
        stamp += 1
        queue[0] = top
        seen[top] = stamp
        taken = 0
        queued = 1
        while True:
            head = queue[taken]
            taken += 1
            pair, split = _best_pair(ring, tables, chart, head, at, length)
            if pair >= 0 or symbols[head].row:
                break
            for index in range(symbols[head].unit, symbols[head].end):
                below = signed(rules[index].left)
                if seen[below] != stamp and _spans(tables, below, length):
                    value = times(ring, cells[offsets[below, length] + at], rules[index].weight)
                    if value == cells[offsets[head, length] + at]:
                        seen[below] = stamp
                        above[below] = head
                        by_rule[below] = index
                        queue[queued] = below
                        queued += 1
        queue[0] = pair if pair >= 0 else ~head
        depth = 1
        while head != top:
            queue[depth] = by_rule[head]
            head = above[head]
            depth = depth + 1
        for index in range(depth - 1, -1, -1):
            steps.append(queue[index])
        if pair >= 0:
            pending.append((signed(rules[pair].right), at + split, length - split))
            pending.append((signed(rules[pair].left), at, split))
    return np.array(steps)
