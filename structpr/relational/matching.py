"""How one tree or graph is turned into another."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from os import PathLike
from typing import Any, Literal, NamedTuple

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.batch import as_list
from structpr.core.costs import Costs
from structpr.core.symbols import quote
from structpr.engines.cost_table import EditTable
from structpr.relational.graphs.labelled_graph import LabelledGraph
from structpr.relational.trees.labelled_tree import LabelledTree


class PartEdit(NamedTuple):
    """An edit of a node or an edge. A side that has no such part is None."""

    kind: Literal["substitute", "missing", "extra"]
    part: Literal["node", "edge"]
    source: Any  # the part in the ideal structure: a node, or the key of an edge
    target: Any  # the part in the observed one
    ideal: str | None  # their labels
    observed: str | None
    cost: float

    def __str__(self) -> str:
        labels = " -> ".join(quote(x) for x in (self.ideal, self.observed) if x is not None)
        place = self.source if self.kind == "missing" else self.target
        if self.part == "edge":
            source, target, *parallel = place
            place = f"{source}-{target}" + "".join(f" #{number}" for number in parallel)
        return f"{self.kind} {self.part} {labels} at {place}"


@dataclass(frozen=True)
class Matching:
    """A mapping of the nodes of an ideal structure to those of an observed one, and its edits.

    No mapping costs less than `lower`. Unless `exact`, `cost` is only an upper bound.
    """

    ideal: LabelledTree | LabelledGraph
    observed: LabelledTree | LabelledGraph
    mapping: dict[Any, Any]
    edits: list[PartEdit]
    cost: float
    lower: float

    @property
    def exact(self) -> bool:
        return self.lower == self.cost

    def __repr__(self) -> str:
        cost = f"{self.cost:g}" if self.exact else f"between {self.lower:g} and {self.cost:g}"
        return f"<Matching: distance {cost}, {len(self.edits)} edits>"

    def draw(self, path: str | PathLike[str]) -> None:
        """Write a picture of the two side by side, in the format that the extension names."""
        from structpr.relational.structure_diagrams import draw

        draw(self, path)

    def _repr_svg_(self) -> str | None:
        from structpr.relational.structure_diagrams import notebook_svg

        return notebook_svg(self)


@lru_cache(maxsize=16)
def cost_table(costs: Costs) -> EditTable:
    return EditTable(costs, [], costs.unit or Fraction(1))


def label_prices(table: EditTable, labels: Sequence[str]) -> tuple[Floats, Floats, Array, Floats]:
    """For each label its `missing`, its `extra` and its group; and the groups' substitutions."""
    atoms = np.zeros(len(labels), np.intp)
    if table.partition.size > 1:
        atoms[:] = list(map(table.partition.atom_of, labels))
    return table.missing[atoms], table.extra[atoms], table.group[atoms], table.substitute


def as_structures(given: Iterable[Any]) -> list[Any]:
    """Several inputs as a list. One graph alone would pass for the list of its nodes."""
    if hasattr(given, "is_directed") or hasattr(given, "to_networkx") or hasattr(given, "symbols"):
        raise TypeError("expected several inputs, not one; write [input] for one")
    return as_list(given)


def as_costs(costs: Any) -> Costs:
    if costs is not None and not isinstance(costs, Costs):
        raise TypeError(f"costs must be a structpr.Costs, not {costs!r:.40}")
    checked = costs or _UNIT_COSTS
    checked.require_short_edits("trees")
    return checked


_UNIT_COSTS = Costs()
