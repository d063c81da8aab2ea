"""What it costs to deform a relational structure."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from structpr.core.costs import Costs, Number, exact_number
from structpr.core.errors import InputError


@dataclass(frozen=True)
class GraphCosts:
    """`nodes` and `edges` price the parts that are missing, extra or substituted, by their labels.

    `attributes` gives for some named numbers the cost of a difference of 1, which is added for
    each node or edge that is kept. Other attributes play no part.

    >>> costs = GraphCosts(nodes=Costs(missing=2), edges=Costs(extra=0.5), attributes={"x": 0.1})
    """

    nodes: Costs = field(default_factory=Costs)
    edges: Costs = field(default_factory=Costs)
    attributes: Mapping[str, Number] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for costs in (self.nodes, self.edges):
            if not isinstance(costs, Costs):
                raise TypeError(f"nodes and edges each take a structpr.Costs, not {costs!r:.40}")
            costs.require_short_edits("graphs")
        for name, cost in self.attributes.items():
            if exact_number(cost, f"the cost of `{name}`") == float("inf"):
                raise InputError(f"the cost of `{name}` must be finite")

    @staticmethod
    def of(costs: GraphCosts | Costs | None) -> GraphCosts:
        """A plain `Costs` is for nodes and edges alike."""
        if isinstance(costs, GraphCosts):
            return costs
        return GraphCosts() if costs is None else GraphCosts(costs, costs)
