"""Forward and backward sums in a left-to-right automaton, with its states in the lanes.

`table[gram, move, state]`, flat, is the probability of reading a gram while going from a state to
the one `move` further on. A string's last gram is its end. Lanes past the last state read on into
the next row, which is harmless because no probability reaches them; the arrays end in padding.
"""

import numpy as np

from structpr.kernels.jit import Array, borrowing, kernel
from structpr.kernels.lanes import Ring, load, splat, store, width

_RESCALE = 8  # steps between two scalings


@borrowing
def _rescale(values: Array, at: int, n_states: int) -> float:
    total = 1e-300
    for state in range(at, at + n_states):
        total += values[state]
    factor = 1 / total
    for state in range(at, at + n_states):
        values[state] *= factor
    return float(np.log(total))


@kernel
def forward_backward(
    ring: Ring,
    table: Array,
    n_moves: int,
    n_states: int,
    grams: Array,
    starts: Array,
    stops: Array,
    weights: Array,
    counts: Array,
) -> Array:
    """ln P of each string. Its expected use of each entry, times its weight, adds to `counts`.

    ahead[t + 1, s] = Σ_m ahead[t, s - m] × table[gram t, m, s - m], and `behind` mirrors it.
    A string of weight 0 is only scored. Time O(length × moves × states / lanes).
    """
    lanes = width(ring)
    longest = 0
    for index in range(len(starts)):
        longest = max(longest, stops[index] - starts[index])
    margin = (n_moves + 7) // 8 * 8
    row = (n_states + lanes - 1) // lanes * lanes + margin
    ahead = np.zeros((longest + 1) * row + margin)
    behind = np.zeros(2 * row)
    scales = np.zeros(longest + 1)
    real = np.zeros(row)
    found = np.zeros(len(starts))
    ahead[margin] = 1
    for state in range(n_states):
        real[state] = 1
    for index in range(len(starts)):
        first = starts[index]
        length = stops[index] - starts[index]
        for step in range(length):
            here = margin + step * row
            entry = grams[first + step] * n_moves * n_states
            for state in range(0, n_states, lanes):
                total = splat(ring, 0.0)
                for move in range(n_moves):
                    arcs = load(ring, table, entry + move * (n_states - 1) + state)
                    total = total + load(ring, ahead, here + state - move) * arcs
                store(ring, ahead, here + row + state, total)
            scales[step + 1] = scales[step]
            if step % _RESCALE == _RESCALE - 1 or step == length - 1:
                scales[step + 1] += _rescale(ahead, here + row, n_states)
        found[index] = scales[length]
        if weights[index] == 0:
            continue
        later = 0
        now = row
        scale = -scales[length]
        for state in range(n_states):
            behind[state] = 1
        for step in range(length - 1, -1, -1):
            here = margin + step * row
            entry = grams[first + step] * n_moves * n_states
            share = splat(ring, weights[index] * np.exp(min(scales[step] + scale, 600.0)))
            for state in range(0, n_states, lanes):
                total = splat(ring, 0.0)
                before = load(ring, ahead, here + state) * share
                for move in range(n_moves):
                    at = entry + move * n_states + state
                    onward = load(ring, table, at) * load(ring, behind, later + state + move)
                    store(ring, counts, at, load(ring, counts, at) + before * onward)
                    total = total + onward
                store(ring, behind, now + state, total * load(ring, real, state))
            if step % _RESCALE == 0:
                scale += _rescale(behind, now, n_states)
            later, now = now, later
    return found
