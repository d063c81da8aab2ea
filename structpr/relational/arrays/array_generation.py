"""The arrays of a grammar, the smallest first."""

import math
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import count, product
from typing import TypeAlias

from structpr.core.limits import Budget
from structpr.core.symbols import is_normal
from structpr.grammar.analysis import breadth_first
from structpr.relational.arrays.array_grammar import BinaryRules
from structpr.relational.arrays.symbol_array import SymbolArray

Rows: TypeAlias = tuple[str, ...]
# Prices in steps of the limit `search`: of looking at a rule, and of one cell of an array.
_LOOK = 1 / 8
_CELL = 1 / 50


def _most_cells(rules: BinaryRules) -> float:
    """No array of the start is larger. It is `inf` if a symbol that the start uses can recur."""
    uses = {head: list(others) for head, others in rules.units.items()}
    for head, first, second, _ in rules.pairs:
        uses.setdefault(head, []).extend([first, second])
    graph = {head: uses.get(head, []) for head in breadth_first(0, lambda x: uses.get(x, []))}
    paired = {pair.head for pair in rules.pairs}
    most: dict[int, int] = {}
    try:
        for head in TopologicalSorter(graph).static_order():
            sizes = [most[each] for each in graph[head]]
            most[head] = sum(sizes) if head in paired else max(sizes, default=1)
    except CycleError:
        return math.inf
    return most[0]


def generate_arrays(rules: BinaryRules) -> Iterator[SymbolArray]:
    """By their cells, then by height, and then by their rows. Each may take the limit `search`."""
    budget = Budget("search", "the search for the next array")
    most = _most_cells(rules)
    known: dict[tuple[int, int], dict[int, set[Rows]]] = {}
    for size in count(1):
        if size > most:
            return
        for height in (each for each in range(1, size + 1) if size % each == 0):
            shape = height, size // height
            known[shape] = _blocks(rules, shape, known, budget)
            for rows in sorted(known[shape].get(0, ())):
                yield SymbolArray(rows)
                budget.spent = 0


def _blocks(
    rules: BinaryRules,
    shape: tuple[int, int],
    known: dict[tuple[int, int], dict[int, set[Rows]]],
    budget: Budget,
) -> dict[int, set[Rows]]:
    """Those of each symbol in one shape, from those in the smaller shapes."""
    height, width = shape
    made: dict[int, set[Rows]] = {}
    for symbol, members in rules.cells.items() if shape == (1, 1) else ():
        budget.spend(members.size)
        made[symbol] = {(each,) for each in members if is_normal(each)}
    for head, first, second, downward in rules.pairs:
        for cut in range(1, height if downward else width):
            one = known[(cut, width) if downward else (height, cut)].get(first, ())
            other = known[(height - cut, width) if downward else (height, width - cut)].get(
                second, ()
            )
            budget.spend(_LOOK + len(one) * len(other) * (1 + height * width * _CELL))
            for a, b in product(one, other):
                made.setdefault(head, set()).add(
                    a + b if downward else tuple(map(str.__add__, a, b))
                )
    whole = dict(made)
    for head in rules.units:
        reached = [made[each] for each in rules.unit_paths(head) if each in made]
        budget.spend((1 + sum(map(len, reached))) * _LOOK)
        whole[head] = set[Rows]().union(*reached)
    return whole
