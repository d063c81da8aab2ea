"""Edit distances and matchings of trees and of graphs. The first argument is the ideal."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from structpr.core.arrays import Floats
from structpr.core.costs import Costs
from structpr.core.record_errors import each_record, named
from structpr.relational.graphs.graph_costs import GraphCosts
from structpr.relational.graphs.graph_pairs import GraphPairs, Method
from structpr.relational.graphs.labelled_graph import LabelledGraph
from structpr.relational.matching import Matching, as_costs, as_structures
from structpr.relational.trees.labelled_tree import LabelledTree
from structpr.relational.trees.tree_pairs import TreePairs

Made = TypeVar("Made")


class Bounds(NamedTuple):
    """The edit distance lies between these. The upper one is the cost of a real mapping."""

    lower: float
    upper: float


def _sides(
    make: Callable[[Any], Made], ideals: Iterable[Any], observed: Iterable[Any]
) -> tuple[list[Made], list[Made]]:
    with named(lambda index: f"ideal {index + 1}"):
        first = each_record(make, as_structures(ideals))
    return first, each_record(make, as_structures(observed))


def _pair(make: Callable[[Any], Made], ideal: Any, observed: Any) -> tuple[list[Made], list[Made]]:
    with named(("the first argument", "the second argument").__getitem__):
        first, second = each_record(make, (ideal, observed))
    return [first], [second]


def _trees(ideal: Any, observed: Any, costs: Costs | None) -> TreePairs:
    trees = _pair(LabelledTree.of, ideal, observed)
    with named(lambda _: "the second argument"):
        return TreePairs(*trees, as_costs(costs))


def tree_distance(ideal: Any, observed: Any, costs: Costs | None = None) -> float:
    """The least cost of the node edits that turn one ordered tree into another.

    A tree is bracket text or a networkx tree. The children of a missing node move up to its
    parent, and an extra node takes over neighbouring children.

    >>> tree_distance("{a{b}{c}}", "{a{x{b}{c}}}"), tree_distance("{a}", "{b}", Costs(substitute=5))
    (1.0, 2.0)
    """
    return float(_trees(ideal, observed, costs).distances(1)[0, 0])


def tree_matching(ideal: Any, observed: Any, costs: Costs | None = None) -> Matching:
    """The mapping and the edits behind `tree_distance`. Bracket text numbers nodes in preorder.

    >>> matching = tree_matching("{a{b}{c}}", "{a{c}{d}}", Costs(substitute=3))
    >>> matching.mapping, [str(edit) for edit in matching.edits]
    ({0: 0, 2: 1}, ['missing node "b" at 1', 'extra node "d" at 2'])
    """
    return _trees(ideal, observed, costs).matching(0, 0)


def tree_cdist(
    ideals: Iterable[Any],
    observed: Iterable[Any],
    costs: Costs | None = None,
    *,
    n_jobs: int | None = None,
) -> Floats:
    """`tree_distance` of all pairs, in the shape (ideals, observed)."""
    return TreePairs(*_sides(LabelledTree.of, ideals, observed), as_costs(costs)).distances(n_jobs)


def graph_matching(
    ideal: Any, observed: Any, costs: GraphCosts | Costs | None = None, *, method: Method = "exact"
) -> Matching:
    """The cheapest mapping of one graph's nodes to another's, with its edits.

    With `method="bound"` it is a good mapping, found in cubic time, whose `exact` says whether it
    is known to be the best.

    >>> graph_matching("a:C b:O a-b:double", "x:O y:C z:H x-y:single x-z:single").mapping
    {'a': 'y', 'b': 'x'}
    """
    graphs = _pair(LabelledGraph.of, ideal, observed)
    with named(lambda _: "the second argument"):
        return GraphPairs(*graphs, GraphCosts.of(costs), method).matching(0, 0)


def graph_distance(ideal: Any, observed: Any, costs: GraphCosts | Costs | None = None) -> float:
    """The exact edit distance. Graphs too large for the search raise `LimitError`."""
    return graph_matching(ideal, observed, costs).cost


def graph_bounds(ideal: Any, observed: Any, costs: GraphCosts | Costs | None = None) -> Bounds:
    """Bounds on the edit distance of graphs of any size, by bipartite assignment."""
    matching = graph_matching(ideal, observed, costs, method="bound")
    return Bounds(matching.lower, matching.cost)


def graph_cdist(
    ideals: Iterable[Any],
    observed: Iterable[Any],
    costs: GraphCosts | Costs | None = None,
    *,
    method: Method = "exact",
    n_jobs: int | None = None,
) -> Floats:
    """The distances of all pairs, or with `method="bound"` their upper bounds."""
    graphs = _sides(LabelledGraph.of, ideals, observed)
    return GraphPairs(*graphs, GraphCosts.of(costs), method).distances(n_jobs)
