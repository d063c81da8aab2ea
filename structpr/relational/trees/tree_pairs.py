"""Edit distances and mappings between trees."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.costs import Costs
from structpr.core.limits import limit, limit_error
from structpr.core.parallel import map_chunks
from structpr.core.record_errors import LargeRecordError
from structpr.relational.matching import Matching, PartEdit, cost_table, label_prices
from structpr.relational.trees.labelled_tree import LabelledTree

_TASK_STEPS = 20_000_000
_TASK_PAIRS = 65_536
_BYTES_PER_CELL = 16


class TreePairs:
    """Ideal trees against observed ones. Errors count the observed ones."""

    def __init__(
        self, ideals: Sequence[LabelledTree], observed: Sequence[LabelledTree], costs: Costs
    ) -> None:
        from structpr.kernels.relational.tree_edit import Prices, Trees, arrange

        self.ideals = ideals
        self.observed = observed
        self.costs = costs
        trees = [*ideals, *observed]
        self.table = cost_table(costs)
        labels = list(chain.from_iterable(tree.labels for tree in trees))
        numbers = {label: code for code, label in enumerate(dict.fromkeys(labels))}
        codes = np.fromiter(map(numbers.__getitem__, labels), np.int64, len(labels))
        depths = np.fromiter(chain.from_iterable(t.depths for t in trees), np.int64, len(labels))
        self.trees = Trees(*arrange(codes, depths, np.array([0, *accumulate(map(len, trees))])))
        self.prices = Prices(*label_prices(self.table, list(numbers)))
        # No tree has as many forests as the square of its size, so small ones need no check.
        largest = max(map(len, ideals), default=0) * max(map(len, observed), default=0)
        if largest**2 > limit("tree_steps") or largest * _BYTES_PER_CELL > limit("chart"):
            self._check_limits()

    def _steps(self, ideals: Array, observed: Array) -> Floats:
        forests = self.trees.forests
        return np.asarray((forests[:, ideals] * forests[:, observed].astype(float)).min(axis=0))

    def _check_limits(self) -> None:
        ideals = np.arange(len(self.ideals))
        rows = max(map(len, self.ideals))
        for index, tree in enumerate(self.observed):
            steps = self._steps(ideals, np.array([len(ideals) + index])).max()
            for name, amount in (
                ("chart", _BYTES_PER_CELL * rows * len(tree)),
                ("tree_steps", steps),
            ):
                if amount > limit(name):
                    what = f"comparing trees of {rows} and {len(tree)} nodes"
                    raise LargeRecordError(index, str(limit_error(name, what)))

    def _run(self, pairs: Array, images: Array | None = None) -> Floats:
        from structpr.kernels.relational.tree_edit import tree_distances

        ideals, observed = np.divmod(pairs, len(self.observed))
        units = np.empty(len(pairs))
        wanted = pairs[:0] if images is None else images
        tree_distances(self.trees, self.prices, ideals, observed + len(self.ideals), units, wanted)
        return np.asarray(self.table.cost(units))

    def _tasks(self) -> Iterator[Array]:
        total = len(self.ideals) * len(self.observed)
        width = len(self.observed)
        for first in range(0, total, _TASK_PAIRS):
            pairs = np.arange(first, min(total, first + _TASK_PAIRS))
            done = self._steps(pairs // width, pairs % width + len(self.ideals)).cumsum()
            yield from np.split(pairs, np.flatnonzero(np.diff(done // _TASK_STEPS)) + 1)

    def distances(self, n_jobs: int | None) -> Floats:
        """Shape (ideals, observed)."""
        shape = len(self.ideals), len(self.observed)
        if shape == (1, 1):
            return self._run(np.arange(1))[None]
        parts = map_chunks(self._run, self._tasks(), n_jobs)
        return np.concatenate([np.zeros(0), *parts]).reshape(shape)

    def matching(self, row: int, column: int) -> Matching:
        ideal, observed = self.ideals[row], self.observed[column]
        images = np.full(len(ideal), -1)
        (cost,) = self._run(np.array([row * len(self.observed) + column]), images).tolist()
        return tree_matching(ideal, observed, images.tolist(), self.costs, cost)


def tree_matching(
    ideal: LabelledTree, observed: LabelledTree, images: list[int], costs: Costs, cost: float
) -> Matching:
    """The edits of a mapping: for each ideal node the observed one, or -1. None at `inf`."""
    edits = []
    for node, (label, image) in enumerate(zip(ideal.labels, images, strict=True)):
        if image < 0:
            price = costs.cost("missing", label)
            edits.append(PartEdit("missing", "node", ideal.key(node), None, label, None, price))
        elif label != (seen := observed.labels[image]):
            keys = (ideal.key(node), observed.key(image))
            price = costs.cost("substitute", label, seen)
            edits.append(PartEdit("substitute", "node", *keys, label, seen, price))
    for node in sorted({*range(len(observed))} - {*images}):
        price = costs.cost("extra", observed=(seen := observed.labels[node]))
        edits.append(PartEdit("extra", "node", None, observed.key(node), None, seen, price))
    mapping = {ideal.key(n): observed.key(image) for n, image in enumerate(images) if image >= 0}
    return Matching(ideal, observed, mapping, edits if cost < np.inf else [], cost, cost)
