"""Depth-first search over arcs given as arrays."""

import numpy as np

from structpr.kernels.jit import Array, kernel


@kernel
def finishing_order(n_nodes: int, sources: Array, targets: Array, roots: Array) -> Array:
    """The nodes that the roots reach, each after all that it leads to except round a cycle."""
    # Each node's arcs as a linked list, last first, so that the reversed order follows theirs.
    first = np.zeros(n_nodes, np.int64)
    following = np.zeros(len(sources) + 1, np.int64)
    for arc in range(len(sources)):
        following[arc + 1] = first[sources[arc]]
        first[sources[arc]] = arc + 1
    seen = np.zeros(n_nodes, np.int64)
    stack = np.zeros(n_nodes, np.int64)
    order = np.zeros(n_nodes, np.int64)
    finished = 0
    for root in roots:
        depth = 1 - seen[root]
        stack[0] = root
        seen[root] = 1
        while depth:
            node = stack[depth - 1]
            arc = first[node]
            if arc == 0:
                order[finished] = node
                finished += 1
                depth -= 1
                continue
            first[node] = following[arc]
            if not seen[targets[arc - 1]]:
                stack[depth] = targets[arc - 1]
                seen[targets[arc - 1]] = 1
                depth += 1
    return order[:finished]
