"""Edit distances and mappings between trees."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.costs import Costs
from structpr.core.limits import limit, limit_error
from structpr.core.parallel import map_chunks
from structpr.core.record_errors import LargeRecordError
from structpr.engines.setup import THRESHOLDS, Thresholds
from structpr.relational.matching import Matching, PartEdit, cost_table, label_prices
from structpr.relational.trees.heavy_pair import CELL_PRICE, HeavyPair
from structpr.relational.trees.labelled_tree import LabelledTree

_TASK_STEPS = 20_000_000
_TASK_PAIRS = 65_536
_BYTES_PER_CELL = 16


class TreePairs:
    """Ideal trees against observed ones. Errors count the observed ones."""

    def __init__(
        self,
        ideals: Sequence[LabelledTree],
        observed: Sequence[LabelledTree],
        costs: Costs,
        thresholds: Thresholds = THRESHOLDS,
    ) -> None:
        from structpr.kernels.relational.tree_edit import Prices, Trees, arrange

        self.ideals = ideals
        self.observed = observed
        self.costs = costs
        self.thresholds = thresholds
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
        self._may_be_heavy = largest**2 >= thresholds.least_heavy_steps
        if largest**2 > limit("tree_steps") or largest * _BYTES_PER_CELL > limit("chart"):
            self._check_limits()

    def _steps(self, ideals: Array, observed: Array) -> Floats:
        forests = self.trees.forests
        return np.asarray((forests[:, ideals] * forests[:, observed].astype(float)).min(axis=0))

    def _doubtful(self, ideals: Array, observed: Array) -> list[int]:
        """The places of the pairs for which heavy paths may be quicker."""
        if not self._may_be_heavy:
            return []
        steps = self._steps(ideals, observed)
        sizes = np.diff(self.trees.offsets).astype(float)
        first, second = sizes[ideals], sizes[observed]
        least = CELL_PRICE * first * second * np.minimum(first, second)
        is_large = steps >= self.thresholds.least_heavy_steps
        return np.flatnonzero(is_large & (least * self.thresholds.heavy_margin < steps)).tolist()

    def _heavy(self, ideals: Array, observed: Array) -> Iterator[tuple[int, HeavyPair]]:
        """The pairs that go by heavy paths, each with its place."""
        for place in self._doubtful(ideals, observed):
            pair = HeavyPair(self.trees, self.prices, ideals[place], observed[place])
            steps = self._steps(ideals[place], observed[place])
            if pair.steps * self.thresholds.heavy_margin < steps and pair.n_bytes <= limit("chart"):
                yield place, pair

    def _check_limits(self) -> None:
        ideals = np.arange(len(self.ideals))
        rows = max(map(len, self.ideals))
        for index, tree in enumerate(self.observed):
            passed = "chart" if _BYTES_PER_CELL * rows * len(tree) > limit("chart") else ""
            own = np.full(len(ideals), len(ideals) + index)
            for ideal in np.flatnonzero(self._steps(ideals, own) > limit("tree_steps"))[:, None]:
                if not passed and not any(
                    pair.steps <= limit("tree_steps") for _, pair in self._heavy(ideal, own[:1])
                ):
                    passed = "tree_steps"
            if passed:
                what = f"comparing trees of {rows} and {len(tree)} nodes"
                raise LargeRecordError(index, str(limit_error(passed, what)))

    def _run(self, pairs: Array) -> Floats:
        from structpr.kernels.relational.tree_edit import tree_distances

        ideals, observed = np.divmod(pairs, len(self.observed))
        observed += len(self.ideals)
        heavy = {place: pair.solve()[0] for place, pair in self._heavy(ideals, observed)}
        units = np.empty(len(pairs) - len(heavy))
        if heavy:
            ideals, observed = np.delete([ideals, observed], list(heavy), axis=1).copy()
        if len(units):
            tree_distances(self.trees, self.prices, ideals, observed, units)
        if heavy:
            units = np.insert(units, list(heavy) - np.arange(len(heavy)), list(heavy.values()))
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
        from structpr.kernels.relational.tree_edit import side_of, trace_mapping, tree_distances

        ideal, observed = self.ideals[row], self.observed[column]
        column += len(self.ideals)
        numbers = np.array([row]), np.array([column])
        units = np.empty(1)
        if heavy := next(self._heavy(*numbers), None):
            units[0], subtrees = heavy[1].solve()
            side = 0
        else:
            subtrees = tree_distances(self.trees, self.prices, *numbers, units)
            side = side_of(self.trees, row, column)
        images = np.full(len(ideal), -1)
        if units[0] < np.inf:
            trace_mapping(self.trees, self.prices, side, int(row), int(column), subtrees, images)
        cost = float(self.table.cost(units[0]))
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
