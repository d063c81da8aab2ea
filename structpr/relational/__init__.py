"""Trees, graphs and attributed strings; see docs/structures.md."""

from typing import TYPE_CHECKING

from structpr.core.lazy import lazy_names

# A grammar file about trees loads this package, and should not wait for all of it.
_HOMES = {
    "AttributedString": "attributes.attributed_string",
    "Bounds": "distances",
    "CombinedClassifier": "classifiers",
    "GraphCosts": "graphs.graph_costs",
    "LabelledGraph": "graphs.labelled_graph",
    "LabelledTree": "trees.labelled_tree",
    "Matching": "matching",
    "NearestEtalonClassifier": "classifiers",
    "PartEdit": "matching",
    "draw": "structure_diagrams",
    "exact_matches": "relations",
    "graph_bounds": "distances",
    "graph_cdist": "distances",
    "graph_distance": "distances",
    "graph_matching": "distances",
    "read_graphml": "relations",
    "structure": "relations",
    "tree_cdist": "distances",
    "tree_distance": "distances",
    "tree_matching": "distances",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from structpr.relational.attributes.attributed_string import (
        AttributedString as AttributedString,
    )
    from structpr.relational.classifiers import CombinedClassifier as CombinedClassifier
    from structpr.relational.classifiers import NearestEtalonClassifier as NearestEtalonClassifier
    from structpr.relational.distances import Bounds as Bounds
    from structpr.relational.distances import graph_bounds as graph_bounds
    from structpr.relational.distances import graph_cdist as graph_cdist
    from structpr.relational.distances import graph_distance as graph_distance
    from structpr.relational.distances import graph_matching as graph_matching
    from structpr.relational.distances import tree_cdist as tree_cdist
    from structpr.relational.distances import tree_distance as tree_distance
    from structpr.relational.distances import tree_matching as tree_matching
    from structpr.relational.graphs.graph_costs import GraphCosts as GraphCosts
    from structpr.relational.graphs.labelled_graph import LabelledGraph as LabelledGraph
    from structpr.relational.matching import Matching as Matching
    from structpr.relational.matching import PartEdit as PartEdit
    from structpr.relational.relations import exact_matches as exact_matches
    from structpr.relational.relations import read_graphml as read_graphml
    from structpr.relational.relations import structure as structure
    from structpr.relational.structure_diagrams import draw as draw
    from structpr.relational.trees.labelled_tree import LabelledTree as LabelledTree

__getattr__, __dir__ = lazy_names(globals(), _HOMES)
