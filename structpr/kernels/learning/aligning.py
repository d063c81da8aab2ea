"""The states along the cheapest alignment of a string with an acyclic automaton."""

import numpy as np

from structpr.kernels.jit import Array, kernel


@kernel
def cheapest_path(
    symbols: Array, first: Array, sources: Array, string: Array, costs: Array
) -> Array:
    """Rows of a state and a position in the string, with -1 where an edit has only the other.

    States are in topological order, from the start to the end; each other one is entered by its
    symbol, from `sources[first[state]:first[state + 1]]`. `costs[ideal, observed]` has a last row
    and column for no symbol. Time O(arcs × length), and memory O(states × length).
    """
    size = len(string)
    end = len(symbols) - 1
    nothing = len(costs) - 1
    least = np.zeros((end, size + 1))
    before = np.zeros(size + 1)
    for at in range(size):
        least[0, at + 1] = least[0, at] + costs[nothing, string[at]]
    for state in range(1, end):
        for at in range(size + 1):
            before[at] = np.inf
        for arc in range(first[state], first[state + 1]):
            row = least[sources[arc]]
            for at in range(size + 1):
                before[at] = min(before[at], row[at])
        own = costs[symbols[state]]
        row = least[state]
        row[0] = cost = before[0] + own[nothing]
        for at in range(size):
            read = min(before[at] + own[string[at]], before[at + 1] + own[nothing])
            row[at + 1] = cost = min(read, cost + costs[nothing, string[at]])
    state = sources[first[end]]
    at = size
    for arc in range(first[end], first[end + 1]):
        if least[sources[arc], size] < least[state, size]:
            state = sources[arc]
    path = np.zeros((end + size, 2), np.int64)
    step = end + size
    while state or at:
        step = step - 1
        here = least[state, at]
        own = costs[symbols[state]]
        previous = -1
        read = 0
        for arc in range(first[state], first[state + 1]):
            if at and least[sources[arc], at - 1] + own[string[at - 1]] == here:
                previous = sources[arc]
                read = 1
                break
            if least[sources[arc], at] + own[nothing] == here:
                previous = sources[arc]
        if previous < 0:
            path[step, 0] = -1
            path[step, 1] = at - 1
            at -= 1
        else:
            path[step, 0] = state
            path[step, 1] = at - 1 if read else -1
            state = previous
            at = at - read
    return path[step:]
