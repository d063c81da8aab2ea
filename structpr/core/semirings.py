"""Semirings for work on grammars and automata. Kernels have their twins, by the same names."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np

from structpr.core.arrays import Array
from structpr.core.limits import Budget, check_limit

# Prices in entries of the limit `arcs`: of adding one path to a sum, in an array of floats, and in
# Python.
_IN_FLOATS = 1 / 8
_IN_PYTHON = 4


@dataclass(frozen=True)
class Semiring:
    """`plus` joins alternatives, `times` joins the steps of one, and `star` sums a loop."""

    name: str
    zero: Any
    one: Any
    plus: Callable[[Any, Any], Any]
    times: Callable[[Any, Any], Any]
    star: Callable[[Any], Any]
    array_plus: np.ufunc
    array_times: np.ufunc

    @property
    def selective(self) -> bool:
        """Whether `plus` picks one of its operands, so that there is a best alternative."""
        return self.plus in (min, max)

    def __reduce__(self) -> str:
        return self.name.upper()

    def close(self, matrix: Array) -> Array:
        """The sum over all paths, the empty one included, between each pair of nodes."""
        paths = matrix.copy()
        budget = Budget("arcs", "summing the paths round a cycle")
        price = _IN_PYTHON if paths.dtype == object else _IN_FLOATS
        for node in range(len(paths)):
            into, out = (np.flatnonzero(each != self.zero) for each in (paths.T[node], paths[node]))
            budget.spend(len(into) * len(out) * price)
            around = self.array_times(paths[into, node], self.star(paths[node, node]))
            through = self.array_times.outer(around, paths[node, out])
            paths[np.ix_(into, out)] = self.array_plus(paths[np.ix_(into, out)], through)
        np.fill_diagonal(paths, self.array_plus(paths.diagonal(), self.one))
        return paths


MIN_PLUS = Semiring("min_plus", math.inf, 0.0, min, operator.add, lambda _: 0.0, np.minimum, np.add)
MAX_MIN = Semiring("max_min", 0.0, 1.0, max, min, lambda _: 1.0, np.maximum, np.minimum)
SUM_PRODUCT = Semiring(
    "sum_product",
    0.0,
    1.0,
    operator.add,
    operator.mul,
    lambda loop: 1 / (1 - loop) if loop < 1 else math.inf,
    np.add,
    np.multiply,
)
# The same on decimals, whose exponent has no practical bound, for when floats underflow.
WIDE_SUM_PRODUCT = replace(
    SUM_PRODUCT,
    name="wide_sum_product",
    zero=Decimal(0),
    one=Decimal(1),
    star=lambda loop: 1 / (1 - loop) if loop < 1 else Decimal("inf"),
)


def _counting(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def exact(left: Any, right: Any) -> Any:
        if math.inf in (left, right):
            return math.inf
        value = operation(left, right)
        check_limit("expansion", value.bit_length(), "the length of a count of parses")
        return value

    return exact


# Python's integers, and infinity. Zero is never multiplied.
_COUNT_OPERATIONS = _counting(operator.add), _counting(operator.mul)
COUNTING = Semiring(
    "counting",
    0,
    1,
    *_COUNT_OPERATIONS,
    lambda loop: math.inf if loop else 1,
    np.frompyfunc(_COUNT_OPERATIONS[0], 2, 1),
    np.frompyfunc(_COUNT_OPERATIONS[1], 2, 1),
)


def components(n_nodes: int, edges: Iterable[tuple[int, int]]) -> Iterator[list[int]]:
    """The strongly connected components of a graph, each after all that it leads to."""
    import networkx as nx

    graph = nx.DiGraph()
    graph.add_nodes_from(range(n_nodes))
    graph.add_edges_from(edges)
    # Tarjan's algorithm, which this is, finds them in that order.
    return map(sorted, nx.strongly_connected_components(graph))


def path_sums(
    n_nodes: int, edges: list[tuple[int, int, float]], semiring: Semiring, most: float = math.inf
) -> list[dict[int, float]] | None:
    """For each node, the sum over all paths to each node that it reaches, itself included.

    None if there are more than `most` such pairs.
    """
    leaving: list[list[tuple[int, float]]] = [[] for _ in range(n_nodes)]
    for source, target, weight in edges:
        leaving[source].append((target, weight))
    sums: list[dict[int, float]] = [{} for _ in range(n_nodes)]
    pairs = 0
    budget = Budget("arcs", "removing empty arcs", free=20 * _IN_PYTHON * len(edges))
    for members in components(n_nodes, (edge[:2] for edge in edges)):
        check_limit("arcs", pairs + len(members) ** 2, "removing empty arcs")
        if pairs + len(members) ** 2 > most:
            return None
        place = {node: index for index, node in enumerate(members)}
        inner = np.full((len(members), len(members)), semiring.zero)
        onward = [{node: semiring.one} for node in members]
        for node, index in place.items():
            for target, weight in leaving[node]:
                if target in place:
                    inner[index, place[target]] = semiring.plus(inner[index, place[target]], weight)
                else:
                    budget.spend(len(sums[target]) * _IN_PYTHON)
                    _add_scaled(onward[index], sums[target], weight, semiring)
        if (inner == semiring.zero).all() and len(members) == 1:
            sums[members[0]] = onward[0]
        else:
            budget.spend(len(members) * sum(map(len, onward)) * _IN_PYTHON)
            for node, row in zip(members, semiring.close(inner).tolist(), strict=True):
                for reached, weight in zip(onward, row, strict=True):
                    _add_scaled(sums[node], reached, weight, semiring)
        pairs += sum(len(sums[node]) for node in members)
    return sums


def _add_scaled(
    total: dict[int, float], part: dict[int, float], factor: float, semiring: Semiring
) -> None:
    for node, weight in part.items():
        total[node] = semiring.plus(total.get(node, semiring.zero), semiring.times(factor, weight))
