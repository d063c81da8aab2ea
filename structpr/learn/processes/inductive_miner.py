"""The inductive miner of Leemans, Fahland and van der Aalst, with their filter of noise."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from structpr.bodies.rules import Rules
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.core.arrays import Array
from structpr.core.limits import check_limit
from structpr.exchange.processes import ALIGNMENT_COSTS
from structpr.grammar import process_trees as trees
from structpr.grammar.process_trees import SILENT, ProcessTree
from structpr.learn.base import Learner
from structpr.learn.processes import cuts
from structpr.learn.processes.cuts import Graph
from structpr.learn.processes.logs import Log
from structpr.learn.sample import AlphabetLike, Sample

_WHAT = "the discovery of a process"
# With more activities, it takes too long to try each as one that runs beside all the others.
_MOST_TRIED = 200


class InductiveMiner(Learner):
    """For each class a process of sequences, choices, loops and `||`, as readable rules.

    noise : from 0 to 1. Behaviour that is rarer than this share of its commonest rival may be left
        out. With 0, every training string is in its class.

    >>> miner = InductiveMiner().fit(["abcd", "acbd", "aed"], ["order"] * 3)
    >>> print(miner.model_["order"].body.grammar)
    Process -> "a" ("b" || "c" | "e") "d"
    """

    def __init__(self, noise: float = 0.0, *, alphabet: AlphabetLike = None) -> None:
        self.noise = noise
        self.alphabet = alphabet

    @property
    def _probabilistic(self) -> bool:
        return False

    def _learn(self, sample: Sample) -> Specification:
        miner = _Miner(sample.batch.vocabulary, self._number("noise", 0, 1))
        # Without a list of the activities, an analyst can add one to the rules.
        alphabet = sample.alphabet
        if not alphabet.name and self.alphabet in (None, "words"):
            alphabet = replace(alphabet, symbols=None)
        classes = []
        for name, members in zip(sample.names, sample.members, strict=True):
            batch = sample.batch.take(members)
            tree = miner.tree(Log(batch.codes, batch.lengths, np.ones(len(batch), np.int64)))
            classes.append(ClassDefinition(name, Rules(trees.rules_of(tree, alphabet))))
        return Specification(tuple(classes), alphabet, ALIGNMENT_COSTS)


class _Split(NamedTuple):
    join: Callable[[list[ProcessTree]], ProcessTree]
    logs: Iterable[Log]


class _Miner:
    def __init__(self, names: Sequence[str], noise: float) -> None:
        self.names = names
        self.noise = noise

    def tree(self, log: Log, depth: int = 0) -> ProcessTree:
        check_limit("nesting", depth / 3, _WHAT)
        check_limit("arcs", len(log.activities) * max(len(log.activities), len(log.counts)), _WHAT)
        if not len(log.activities):
            return SILENT
        leaves = [trees.activity(self.names[code]) for code in log.activities.tolist()]
        total = log.counts.sum()
        if len(leaves) == 1:
            repeats = log.counts[log.lengths > 1].sum() > self.noise * total
            made = trees.loop(leaves[0]) if repeats else leaves[0]
        elif split := self.split(log):
            made = split.join([self.tree(each, depth + 1) for each in split.logs])
        else:
            made = trees.loop(trees.either(leaves))
        return trees.optional(made) if log.n_empty > self.noise * (total + log.n_empty) else made

    def split(self, log: Log) -> _Split | None:
        counts = log.pairs()
        graph = Graph.of(counts)
        found = _by_cut(log, graph)
        if not found and self.noise:
            found = _by_cut(log, Graph.of(counts, self.noise))
        return found or _beside_the_rest(log) or _in_rounds(log, graph)


def _loop(parts: list[ProcessTree]) -> ProcessTree:
    return trees.loop(*parts)


def _by_cut(log: Log, graph: Graph) -> _Split | None:
    if (parts := cuts.choice_cut(graph)) is not None:
        return _Split(trees.either, log.by_choice(parts))
    if (parts := cuts.sequence_cut(graph)) is not None:
        return _Split(trees.sequence, log.by_sequence(_skipped_together(log, parts)))
    loop = cuts.loop_cut(graph)
    if (parts := cuts.parallel_cut(graph)) is not None:
        # A loop can give the same graph. What lies between two rounds of an activity tells which.
        strict = cuts.parallel_cut(graph, log.witnesses())
        if strict is not None or loop is None:
            return _Split(trees.together, log.by_projection(parts if strict is None else strict))
    return None if loop is None else _Split(_loop, log.by_loop(loop))


def _skipped_together(log: Log, parts: Array) -> Array:
    """A sequence cut in which a part takes in the neighbours that never occur without it."""
    present = log.occurrences(parts) > 0
    begins = np.ones(present.shape[1], bool)
    for pivot in np.flatnonzero(~present.all(axis=0)):
        others = np.flatnonzero(present[~present[:, pivot]].any(axis=0))
        low = others[others < pivot].max(initial=-1) + 1
        high = others[others > pivot].min(initial=len(begins))
        joined = begins.copy()
        joined[low + 1 : high] = False
        if joined.sum() > 1:
            begins = joined
    return np.asarray(np.cumsum(begins)[parts] - 1)


def _beside_the_rest(log: Log) -> _Split | None:
    """An activity that each trace has once, or one without which the others can be cut."""
    numbers = np.arange(len(log.activities))
    once = np.flatnonzero((log.occurrences(numbers) == 1).all(axis=0))
    tried = numbers if len(numbers) <= _MOST_TRIED else numbers[:0]
    freeing = (each for each in tried if cuts.has_cut(Graph.of(log.pairs(each))))
    chosen = once[0] if len(once) else next(freeing, None)
    if chosen is None:
        return None
    return _Split(trees.together, log.by_projection(np.where(numbers == chosen, 0, 1)))


def _in_rounds(log: Log, graph: Graph) -> _Split | None:
    """A loop with a new round at each start that follows an end, or else at every start."""
    again = graph.starts[log.events]
    again[log.offsets[:-1]] = False
    for firsts in (again & np.roll(graph.ends[log.events], 1), again):
        if firsts.any():
            return _Split(_loop, [log.cut_before(firsts)])
    return None
