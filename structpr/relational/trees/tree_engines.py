"""The engines for classes of trees."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Floats
from structpr.core.batch import Batch
from structpr.core.decisions import Decisions
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Engine, Task
from structpr.engines.scorer import Scorer
from structpr.relational.matching import Matching
from structpr.relational.structures import Items, bare
from structpr.relational.trees.brackets import tree_symbols
from structpr.relational.trees.labelled_tree import LabelledTree
from structpr.relational.trees.tree_automaton import TreeAutomaton, TreeCorrector
from structpr.relational.trees.tree_pairs import TreePairs

TreeBatch: TypeAlias = Items[LabelledTree]


def canonical_tree(given: Any, alphabet: Alphabet) -> LabelledTree:
    tree = LabelledTree.of(given)
    if alphabet.ignore_case:
        return replace(tree, labels=tuple(map(alphabet.canonical, tree.labels)))
    return tree


def automaton_of(compiled: Compiled) -> TreeAutomaton:
    return TreeAutomaton(compiled.skeleton)


class BracketEngine(Engine[TreeBatch]):
    """Scores trees as the strings of `brackets`."""

    tasks = frozenset([Task.ACCEPT, Task.GRADE, Task.PROBABILITY])

    def __init__(self, classes: Sequence[Compiled]) -> None:
        super().__init__(classes)
        self.scorer = Scorer([each.derived(bare) for each in classes])

    @classmethod
    def group(cls, compiled: Compiled, task: Task) -> Hashable:
        return None

    def accepts(self, batch: TreeBatch, n_jobs: int | None) -> Floats:
        return self.scorer.accepts(_strings(batch), n_jobs).T

    def first_accepting(self, batch: TreeBatch, n_jobs: int | None) -> Decisions:
        return self.scorer.first_accepting(_strings(batch), n_jobs)

    def grades(self, batch: TreeBatch, n_jobs: int | None) -> Floats:
        return self.scorer.grades(_strings(batch), n_jobs).T

    def log_probabilities(self, batch: TreeBatch, n_jobs: int | None) -> Floats:
        return self.scorer.log_probabilities(_strings(batch), n_jobs).T


def _strings(trees: TreeBatch) -> Batch:
    return Batch.pack(list(map(tree_symbols, trees)), words=True)


class TreeGrammarEngine(Engine[TreeBatch]):
    """Distances under the edits that `tree_automaton` describes."""

    tasks = frozenset([Task.DISTANCE, Task.ALIGN])

    @cached_property
    def _corrector(self) -> TreeCorrector:
        return TreeCorrector(self.classes[0].derived(automaton_of), self.setup.costs)

    def distances(self, batch: TreeBatch, limit: float, n_jobs: int | None) -> Floats:
        return self._corrector.distances(batch)[None]

    def align(self, one: TreeBatch, distance: float) -> Matching | None:
        return self._corrector.matching(one[0])


class TreeEtalonEngine(Engine[TreeBatch]):
    """Distances under every edit of a single node."""

    tasks = frozenset([Task.DISTANCE, Task.ETALON_DISTANCE, Task.ALIGN])

    @cached_property
    def _etalons(self) -> list[LabelledTree]:
        (compiled,) = self.classes
        return [canonical_tree(text, compiled.alphabet) for text in compiled.body.etalons]

    def etalon_distances(self, batch: TreeBatch, limit: float, n_jobs: int | None) -> Floats:
        pairs = TreePairs(self._etalons, batch, self.setup.costs, self.setup.thresholds)
        return pairs.distances(n_jobs)

    def distances(self, batch: TreeBatch, limit: float, n_jobs: int | None) -> Floats:
        return np.asarray(self.etalon_distances(batch, limit, n_jobs).min(axis=0, keepdims=True))

    def align(self, one: TreeBatch, distance: float) -> Matching:
        pairs = TreePairs(self._etalons, one, self.setup.costs, self.setup.thresholds)
        return pairs.matching(int(pairs.distances(1).argmin()), 0)
