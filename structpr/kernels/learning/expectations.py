"""How often each arc or rule is expected to be used, for re-estimating its probability."""

import numpy as np

from structpr.kernels.jit import Array, borrowing, kernel


@borrowing
def _spread(into: Array, values: Array, targets: Array, sources: Array, weights: Array) -> None:
    for index in range(len(weights)):
        into[targets[index]] += values[sources[index]] * weights[index]


@kernel
def arc_counts(
    arcs: tuple[Array, Array, Array],
    reading: Array,
    empty: tuple[Array, Array, Array],
    closure: tuple[Array, Array, Array],
    finals: Array,
    string: Array,
    counts: Array,
) -> None:
    """Forward-backward: add the expected uses of each empty arc in one string to `counts`.

    `arcs`, `empty` and `closure` are sources, targets and weights; the closure sums all paths of
    empty arcs. `reading[symbol, arc]` weighs the other arcs. Time O(length × (arcs + closure)).
    """
    size = len(string)
    n_states = len(finals)
    ahead = np.zeros((size + 1, n_states))
    scales = np.ones(size + 1)
    raw = np.zeros(n_states)
    behind = np.zeros(n_states)
    weights = np.zeros(len(arcs[2]))
    raw[0] = 1
    for at in range(size + 1):
        _spread(ahead[at], raw, closure[1], closure[0], closure[2])
        scale = 0.0
        for state in range(n_states):
            scale += ahead[at, state] * (finals[state] if at == size else 1.0)
            raw[state] = 0
        if scale == 0:
            return
        scales[at] = scale
        if at < size:
            for arc in range(len(weights)):
                weights[arc] = arcs[2][arc] * reading[string[at], arc] / scale
            _spread(raw, ahead[at], arcs[1], arcs[0], weights)
    for state in range(n_states):
        raw[state] = finals[state] / scales[size]
    for at in range(size, -1, -1):
        for state in range(n_states):
            behind[state] = 0
        _spread(behind, raw, closure[0], closure[1], closure[2])
        for arc in range(len(counts)):
            counts[arc] += ahead[at, empty[0][arc]] * empty[2][arc] * behind[empty[1][arc]]
        for state in range(n_states):
            raw[state] = 0
            if ahead[at, state] == 0:  # it cannot matter, and might overflow
                behind[state] = 0
        if at:
            for arc in range(len(weights)):
                weights[arc] = arcs[2][arc] * reading[string[at - 1], arc] / scales[at - 1]
            _spread(raw, behind, arcs[0], arcs[1], weights)


@kernel
def rule_gradients(
    rules: Array,
    weights: Array,
    closure: tuple[Array, Array, Array],
    units: tuple[Array, Array],
    leaves: Array,
    start: int,
    by_rule: Array,
    by_unit: Array,
) -> None:
    """Inside-outside: add d ln P / d weight for one string, which is not empty.

    `rules` has the rows head, left and right, both parts reading something. `units` are the steps
    (head, part) that pass a span on whole, and `closure` sums all chains of them. `leaves[at,
    symbol]` weighs reading one position. Time O(length³ × rules), memory O(length² × symbols).
    """
    size, n_symbols = leaves.shape
    inside = np.zeros((size, size + 1, n_symbols))
    outside = np.zeros((size, size + 1, n_symbols))
    raw = np.zeros(n_symbols)
    for length in range(1, size + 1):
        for begin in range(size - length + 1):
            end = begin + length
            for symbol in range(n_symbols):
                raw[symbol] = leaves[begin, symbol] if length == 1 else 0.0
            for split in range(begin + 1, end):
                left, right = inside[begin, split], inside[split, end]
                for rule in range(len(weights)):
                    raw[rules[0, rule]] += (
                        weights[rule] * left[rules[1, rule]] * right[rules[2, rule]]
                    )
            _spread(inside[begin, end], raw, closure[0], closure[1], closure[2])
    if not inside[0, size, start] > 0:
        return
    outside[0, size, start] = 1 / inside[0, size, start]
    for length in range(size, 0, -1):
        for begin in range(size - length + 1):
            end = begin + length
            for symbol in range(n_symbols):
                raw[symbol] = 0
            _spread(raw, outside[begin, end], closure[1], closure[0], closure[2])
            for unit in range(len(by_unit)):
                by_unit[unit] += raw[units[0][unit]] * inside[begin, end, units[1][unit]]
            for split in range(begin + 1, end):
                for rule in range(len(weights)):
                    above = raw[rules[0, rule]]
                    first = rules[1, rule]
                    second = rules[2, rule]
                    one, other = inside[begin, split, first], inside[split, end, second]
                    if one != 0 and other != 0:
                        by_rule[rule] += above * one * other
                        outside[begin, split, first] += above * weights[rule] * other
                        outside[split, end, second] += above * weights[rule] * one
