"""Error-correcting grammatical inference."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from structpr.classes.definitions import Specification
from structpr.core.arrays import Array
from structpr.core.costs import Costs
from structpr.core.limits import check_limit
from structpr.learn.base import Learner
from structpr.learn.sample import AlphabetLike, Sample
from structpr.learn.writing import Machine, rounded, specification

_START, _END = 0, 1


class _Graph:
    """An acyclic automaton in which each state is entered by one symbol."""

    def __init__(self, n_symbols: int) -> None:
        check_limit("arcs", n_symbols**2, "the table of substitutions")
        self.symbols, self.order = [0, 0], [_START, _END]
        self.uses: Counter[tuple[int, int]] = Counter()
        self.costs = 1 - np.eye(n_symbols + 1)
        self._arrays: tuple[Array, ...] = ()

    def _aligned(self, string: Array) -> list[tuple[int, int]]:
        from structpr.kernels.learning.aligning import cheapest_path

        if not self.uses:
            return [(-1, at) for at in range(len(string))]
        cells = len(self.order) * len(string)
        check_limit("chart", 8 * cells, "aligning a string with the automaton")
        if not self._arrays:
            order = np.array(self.order)
            sources, targets = np.argsort(order)[np.array(list(self.uses))].T
            by_target = np.argsort(targets, kind="stable")
            first = np.searchsorted(targets[by_target], np.arange(len(order) + 1))
            self._arrays = np.array(self.symbols)[order], first, sources[by_target]
        symbols, first, sources = self._arrays
        path = cheapest_path(symbols, first, sources, string, self.costs).tolist()
        return [(-1 if place < 0 else self.order[place], at) for place, at in path]

    def add(self, string: Array) -> Counter[str]:
        """Give the string a path, with new states only where it is edited. Counts the edits."""
        path = [_START]
        codes = string.tolist()
        edits = Counter[str]()
        for state, at in self._aligned(string):
            if at < 0:
                edits["missing"] += 1
                continue
            if state < 0 or self.symbols[state] != codes[at]:
                edits["extra" if state < 0 else "substitute"] += 1
                state = len(self.symbols)
                self.symbols.append(codes[at])
                self.order.insert(self.order.index(path[-1]) + 1, state)
            path.append(state)
        known = len(self.uses)
        self.uses.update(pairwise([*path, _END]))
        if len(self.uses) > known:
            self._arrays = ()
        return edits


@dataclass(eq=False, repr=False)
class ECGI(Learner):
    """An acyclic automaton for each class, grown by what each string's cheapest repair lacks.

    stochastic : weigh the arcs by their use, and add `noise` at the rates of the edits that the
        later half of the strings needed. Without it, a string goes to the nearest class.

    The result depends on the order of the strings.

    >>> learner = ECGI(stochastic=False).fit(["abcd", "xbcd", "abcy"], ["one"] * 3)
    >>> list(learner.model_["one"].generate())
    ['abcd', 'abcy', 'xbcd', 'xbcy']
    """

    stochastic: bool = True
    alphabet: AlphabetLike = None

    def _learn(self, sample: Sample) -> Specification:
        batch = sample.batch
        machines = []
        edits = Counter[str]()
        total = 20
        for rows in sample.members:
            graph = _Graph(sample.n_symbols)
            machine = Machine(sample, bool(self.stochastic))
            for count, row in enumerate(rows.tolist()):
                string = batch.codes[batch.offsets[row] : batch.offsets[row + 1]].astype(np.int64)
                needed = graph.add(string)
                if 2 * count >= len(rows):
                    edits = edits + needed
                    total = total + len(string) + needed["missing"]
            place = np.argsort(graph.order).tolist()
            visits = Counter[int]()
            for (source, _), count in graph.uses.items():
                visits[source] += count
            arcs = sorted(graph.uses, key=lambda arc: (place[arc[0]], place[arc[1]]))
            for source, target in arcs:
                name = f"q{place[source]}"
                weight = graph.uses[source, target] / visits[source]
                if target == _END:
                    machine.final(name, weight)
                else:
                    machine.arc(name, f"q{place[target]}", [graph.symbols[target]], weight)
            machines.append(machine)
        rates = (min(0.4, (edits[kind] + 1) / total) for kind in ("missing", "extra", "substitute"))
        noise = Costs(*(rounded(rate, 2) for rate in rates)) if sample.n_symbols else None
        return specification(sample, machines, noise=noise)
