"""Deterministic automata run over a batch: one step a symbol."""

import numpy as np

from structpr.kernels.jit import Array, kernel, unsigned

# A step waits for the load of the one before it, so several strings take turns.
_TOGETHER = 8
_STRIDE = 16


@kernel
def walk_table(
    table: Array, start: int, settled: int, codes: Array, offsets: Array, lookup: Array
) -> Array:
    """The state in which each string ends.

    A state is the offset of its row in `table`, which has an entry an atom. States below `settled`
    never change again, so the rest of a string is not read.
    """
    n_strings = len(offsets) - 1
    states = np.empty(n_strings, np.uint32)
    for first in range(0, n_strings, _TOGETHER):
        shared = 0
        if first + _TOGETHER <= n_strings:
            shared = offsets[first + 1] - offsets[first]
            for string in range(first + 1, first + _TOGETHER):
                shared = min(shared, offsets[string + 1] - offsets[string])
        a = b = c = d = e = f = g = h = np.uint32(start)
        done = 0
        at = offsets[first:]
        while done < shared and max(a, b, c, d, e, f, g, h) >= settled:
            stop = min(shared, done + _STRIDE)
            for position in range(done, stop):
                a = table[a + lookup[codes[unsigned(at[0] + position)]]]
                b = table[b + lookup[codes[unsigned(at[1] + position)]]]
                c = table[c + lookup[codes[unsigned(at[2] + position)]]]
                d = table[d + lookup[codes[unsigned(at[3] + position)]]]
                e = table[e + lookup[codes[unsigned(at[4] + position)]]]
                f = table[f + lookup[codes[unsigned(at[5] + position)]]]
                g = table[g + lookup[codes[unsigned(at[6] + position)]]]
                h = table[h + lookup[codes[unsigned(at[7] + position)]]]
            done = stop
        for index in range(min(_TOGETHER, n_strings - first)):
            state = (a, b, c, d, e, f, g, h)[index]
            for position in range(at[index] + done, at[index + 1]):
                if state < settled:
                    break
                state = table[state + lookup[codes[unsigned(position)]]]
            states[first + index] = state
    return states


@kernel
def walk_arcs(
    first_arc: Array, atoms: Array, targets: Array, codes: Array, offsets: Array, lookup: Array
) -> Array:
    """The state in which each string ends, or -1, for an alphabet too large for a table.

    Each state's arcs are sorted by atom, and a step is a binary search among them.
    """
    states = np.empty(len(offsets) - 1, np.int64)
    for string in range(len(states)):
        state = 0
        for position in range(offsets[string], offsets[string + 1]):
            atom = lookup[codes[position]]
            low = first_arc[state]
            high = first_arc[state + 1]
            while high - low > 1:
                middle = (low + high) >> 1
                low, high = (middle, high) if atoms[middle] <= atom else (low, middle)
            state = targets[low] if low < high and atoms[low] == atom else -1
            if state < 0:
                break
        states[string] = state
    return states
