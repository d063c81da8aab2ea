"""Trees, graphs and attributed strings; see docs/structures.md."""

from typing import TYPE_CHECKING, Any

from structpr.core.attributes import AttributedString
from structpr.core.graph_costs import GraphCosts
from structpr.core.labelled_graphs import LabelledGraph
from structpr.core.labelled_trees import LabelledTree
from structpr.draw.structures import draw
from structpr.parsing.structures.matching import Matching, PartEdit
from structpr.relational.distances import (
    Bounds,
    graph_bounds,
    graph_cdist,
    graph_distance,
    graph_matching,
    tree_cdist,
    tree_distance,
    tree_matching,
)
from structpr.relational.relations import exact_matches, read_graphml, structure

if TYPE_CHECKING:
    from structpr.relational.classifiers import CombinedClassifier, NearestEtalonClassifier

__all__ = [
    "AttributedString",
    "Bounds",
    "CombinedClassifier",
    "GraphCosts",
    "LabelledGraph",
    "LabelledTree",
    "Matching",
    "NearestEtalonClassifier",
    "PartEdit",
    "draw",
    "exact_matches",
    "graph_bounds",
    "graph_cdist",
    "graph_distance",
    "graph_matching",
    "read_graphml",
    "structure",
    "tree_cdist",
    "tree_distance",
    "tree_matching",
]


def __getattr__(name: str) -> Any:
    """The estimators load on first use, as scikit-learn takes half a second."""
    if name not in __all__:
        raise AttributeError(f"module 'structpr.relational' has no attribute {name!r}")
    from structpr.relational import classifiers

    return getattr(classifiers, name)
