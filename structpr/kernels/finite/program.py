"""The arrays that describe weighted automata to the sweep.

A program holds many automata, its *parts*. The states of a part are consecutive, its start first,
in an order in which as many arcs as possible lead forward. What it weighs to read an input symbol
on an arc is a *row*: a default value, overridden by runs of consecutive atoms in their order.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from structpr.kernels.jit import Array

NEVER_ROW = 0  # reads nothing: zero for every symbol
EXTRA_ROW = 1  # reads a symbol and stays in the state

_FIELDS = {
    # One more than there are parts, so that each range ends where the next record's begins.
    "parts": ("state", "back_arc", "final", "used_row", "output"),
    # `row` and `weight` are those of the arc from the state just before, which is kept in
    # registers. All arcs in are `arc:end`; those from other states are `other_arc:end`.
    # States outside `lowest:furthest` cannot be reached in one step from any state on this side.
    "states": ("row", "arc", "other_arc", "end", "lowest", "furthest", "weight"),
    # An arc's `weight` is that of taking it without reading: a missing symbol, or an empty arc.
    "arcs": ("source", "row", "weight"),
    "back_arcs": ("source", "target", "weight"),
    "finals": ("state", "weight"),
    "rows": ("run", "end", "weight"),
    "runs": ("low", "high", "weight"),
}


class Program(NamedTuple):
    parts: Array
    states: Array
    arcs: Array
    back_arcs: Array
    finals: Array
    used_rows: Array  # the rows that each part needs
    rows: Array
    runs: Array


@cache
def _dtype(table: str, weight: np.dtype[Any]) -> np.dtype[Any]:
    fields = [(name, weight if name == "weight" else np.uint32) for name in _FIELDS[table]]
    return np.dtype(fields, align=True)


def records(table: str, dtype: np.dtype[Any], **columns: Array) -> Array:
    """One table of a program, from its columns."""
    made = np.empty(len(next(iter(columns.values()))), _dtype(table, dtype))
    for name in _FIELDS[table]:
        made[name] = columns[name]
    return made
