"""Counts of many short stretches in many strings, by a walk down their trie from each position."""

from typing import NamedTuple

from structpr.kernels.jit import Array, borrowing, kernel, unsigned

START, END = range(2)  # the letters of the edges


class Trie(NamedTuple):
    """Nodes are numbered from the root's 0. Each node's arcs lie together, sorted by letter."""

    roots: Array  # for each letter, the root's child, or 0
    firsts: Array  # for each node and one more, its first arc
    letters: Array  # of each arc
    targets: Array  # of each arc
    columns: Array  # for each node, the stretch that ends there, or -1


@borrowing
def _child(trie: Trie, node: int, letter: int) -> int:
    low = trie.firsts[node]
    high = trie.firsts[node + 1]
    while low < high:
        middle = (low + high) >> 1
        if trie.letters[middle] == letter:
            return int(trie.targets[middle])
        if trie.letters[middle] < letter:
            low = middle + 1
        else:
            high = middle
    return 0


@kernel
def count_stretches(
    codes: Array,
    offsets: Array,
    letters: Array,
    trie: Trie,
    scratch: Array,
    bounds: Array,
    columns: Array,
    counts: Array,
) -> None:
    """Fill `bounds`, `columns` and `counts`, a sparse matrix of strings by stretches, row by row.

    `letters` gives the letter of each code, and `scratch` has a zero for each stretch.
    Occurrences may overlap. Time O(symbols × the longest stretch × log of a node's arcs).
    """
    filled = 0
    for string in range(len(offsets) - 1):
        begin = offsets[string]
        end = offsets[string + 1]
        for first in range(begin - 1, end + 1):
            letter = START if first < begin else END
            if begin <= first < end:
                letter = letters[codes[unsigned(first)]]
            node = trie.roots[unsigned(letter)]
            at = first
            while node:
                column = trie.columns[unsigned(node)]
                if column >= 0:
                    if not scratch[unsigned(column)]:
                        columns[filled] = column
                        filled += 1
                    scratch[unsigned(column)] += 1
                at += 1
                if at > end:
                    break
                node = _child(trie, node, letters[codes[at]] if at < end else END)
        for entry in range(bounds[string], filled):
            counts[entry] = scratch[columns[entry]]
            scratch[columns[entry]] = 0
        bounds[string + 1] = filled
