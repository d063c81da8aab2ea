"""The decision tree: a sequential classifier whose questions are fixed in training."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn import config_context

from structpr.core.arrays import Array, Floats
from structpr.core.decisions import Decisions
from structpr.core.errors import InputError
from structpr.features.classifiers.base import Classifier
from structpr.features.inputs import Labelled, frozen, number, query_rows, whole


@dataclass(eq=False, repr=False)
class TreeClassifier(Classifier):
    """scikit-learn's tree, with losses, rejection and a count of the features that it asked for.

    The posteriors, and so the score, are the classes' shares of the leaf.

    Parameters
    ----------
    max_depth, min_samples_leaf, ccp_alpha, random_state : as for `DecisionTreeClassifier`. A tree
        grown in full has pure leaves, on which a loss has no effect.
    loss, min_posterior, reject_label : see `Classifier`.
    """

    max_depth: int | None = None
    _: KW_ONLY
    min_samples_leaf: int = 1
    ccp_alpha: float = 0.0
    random_state: Any = 0

    def _fit(self, data: Labelled) -> None:
        from sklearn.tree import DecisionTreeClassifier

        grower = DecisionTreeClassifier(
            max_depth=None if self.max_depth is None else whole("max_depth", self.max_depth),
            min_samples_leaf=whole("min_samples_leaf", self.min_samples_leaf),
            ccp_alpha=number("ccp_alpha", self.ccp_alpha, 0),
            random_state=self.random_state,
        )
        if (largest := np.abs(data.rows).max()) > np.finfo(np.float32).max:
            raise InputError(f"a tree compares features as float32, which cannot hold {largest:g}")
        with config_context(skip_parameter_validation=True):
            tree = grower.fit(data.rows.astype(np.float32), data.codes, check_input=False).tree_
        self.features_, self.thresholds_ = tree.feature.copy(), tree.threshold.copy()
        self.children_ = np.column_stack([tree.children_left, tree.children_right])
        self.shares_ = tree.value[:, 0].copy()
        self.node_winners_ = self._decide_nodes(self.shares_).winner

    def predict_proba(self, X: Any) -> Floats:
        """The classes' shares of each row's leaf."""
        leaves = self._leaves(query_rows(self, X))
        return np.asarray(self.shares_.take(leaves, axis=0))

    def _leaves(self, rows: Floats) -> Array:
        from structpr.kernels.features.vector_scores import walk_tree

        features, children = frozen(self.features_, np.intp), frozen(self.children_, np.intp)
        leaves = np.empty(len(rows), np.intp)
        shaped = children.shape == (*features.shape, 2) == (*self.thresholds_.shape, 2)
        if not (
            shaped and walk_tree(frozen(rows), features, frozen(self.thresholds_), children, leaves)
        ):
            raise InputError("the tree is damaged")
        return leaves

    def _decide_nodes(self, shares: Floats) -> Decisions:
        with np.errstate(divide="ignore"):
            return self._bayes(np.log(shares))

    def _decide(self, rows: Floats) -> Decisions:
        return self._decide_nodes(self.shares_.take(self._leaves(rows), axis=0))

    def _winners(self, rows: Floats) -> Array:
        return np.asarray(self.node_winners_.take(self._leaves(rows)))

    def _features_used(self, rows: Floats) -> Array:
        asked = [0] * len(self.features_)  # on the way to each node, as bits
        questions = zip(self.features_.tolist(), self.children_.tolist(), strict=True)
        for node, (feature, (left, right)) in enumerate(questions):
            if feature >= 0:
                asked[left] = asked[right] = asked[node] | 1 << feature
        return np.array([bits.bit_count() for bits in asked]).take(self._leaves(rows))
