"""The long edits of some tables of costs, as the arrays of the kernels for lists."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.costs import Costs, Word
from structpr.core.partition import Partition
from structpr.engines.cost_table import pair_prices
from structpr.kernels.lists.tables import NEVER, Long


class LongPrices:
    """`numbers` are those of the lists' symbols, and `units` gives prices as the kernels count."""

    def __init__(
        self,
        tables: Sequence[Costs],
        groups: Partition,
        numbers: Mapping[str, int],
        units: Callable[[Floats], Array],
    ) -> None:
        self._tables = tables
        self._units = units
        self.swap = np.full((len(tables), 1, 1), NEVER)
        if any(costs.least("swap") < math.inf for costs in tables):
            self.swap = np.array([units(_swaps(costs, groups)) for costs in tables])
        self.places: dict[Word, int] = {(): 0}  # in `words`, of each part of an ideal side
        self._bounds = [0]  # of each table's rewrites
        words: list[int] = []
        rows = []
        for costs in tables:
            for (ideal, observed), price in costs.rewrites.items():
                first = len(words)
                for at in range(len(ideal)):
                    ends = range(at + 1, len(ideal) + 1)
                    self.places |= {ideal[at:end]: first + at for end in ends}
                words += (numbers.get(symbol, len(numbers)) for symbol in ideal)
                words += map(groups.atom_of, observed)
                cost = int(units(np.array(float(price))))
                rows.append((first, len(ideal), first + len(ideal), len(observed), cost))
            self._bounds.append(len(rows))
        self.words = np.array(words, np.int64)
        self.rewrites = np.array(rows, np.int64).reshape(-1, 5)

    def arrays(self, meets: Array) -> Long | None:
        """None if no table has a long edit."""
        if not any(costs.long_edit for costs in self._tables):
            return None
        return Long(self.swap, meets, self.rewrites, self.words)

    def describe(self, record: np.void, table: int) -> None:
        """Complete the record of a use, which has the least costs of short edits."""
        first, end = self._bounds[table : table + 2]
        _, n_ideal, _, n_observed, prices = self.rewrites[first:end].T
        record["first_rewrite"] = first
        record["end_rewrite"] = end
        record["gap"] = self._units(np.array(float(self._tables[table].gap)))
        record["least_swap"] = self.swap[table].min()
        record["least_gap"] = min(record["least_missing"], record["least_extra"])
        record["widest"] = n_ideal.max(initial=2 if record["least_swap"] < NEVER else 1)
        for name, change in (
            ("least_missing", n_ideal - n_observed),
            ("least_extra", n_observed - n_ideal),
        ):
            record[name] = (prices[change > 0] // change[change > 0]).min(initial=record[name])
        record["free_edits"] |= not (record["least_swap"] and prices.all())


def _swaps(costs: Costs, groups: Partition) -> Floats:
    partition, prices = pair_prices(costs, "swap", costs.default("swap"), 1)
    own = groups.within(partition)
    by_groups: Floats = prices[np.ix_(own, own)]
    return by_groups
