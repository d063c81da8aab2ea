"""The preferred alignments of a batch with one class."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import count

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
from structpr.core.errors import LimitError
from structpr.core.limits import Budget, limit
from structpr.engines.fields.moves import Moves, NeedsParserError
from structpr.engines.fields.naming import Field, Names
from structpr.engines.fields.network import Network, Style, needs_calls
from structpr.engines.fields.runner import Aligned, Runner
from structpr.engines.fields.tariffs import Tariff
from structpr.engines.lists.lookups import Lookups, uses_of
from structpr.kernels.fields import graph as g

# A slack of up to this many of the cheapest edits is followed exactly.
_PRECISE_EDITS = 4
_WHAT = "the class with its fields and edits"


class Aligner:
    """It may be shared between threads."""

    def __init__(
        self, tariff: Tariff, names: Names, style: Style, fields: Mapping[str, Field]
    ) -> None:
        self.tariff = tariff
        self.fields = fields
        self._thresholds = thresholds = tariff.compiled.setup.thresholds
        self._runner = cache(self._new_runner)
        self.counts_ties = False  # even between paths without edits
        if thresholds.transducers and not needs_calls(names, style.fields):
            with suppress(LimitError, NeedsParserError):
                share = min(1, thresholds.most_transducer_nodes / limit("expansion"))
                self._lay_out(names, replace(style, calls=False), share)
                return
        self._lay_out(names, style, 1)

    def _lay_out(self, names: Names, style: Style, share: float) -> None:
        self._share = share
        self._network = Network(names, style, Budget("expansion", _WHAT, share))
        self._uses = uses_of(self._network)
        self.index = None
        if self._uses:
            from structpr.engines.lists.index import Index

            self.index = Index(list(dict.fromkeys(self._uses.values())), self.tariff)
            # Entries of several lengths are tried longest first, which need not be their order.
            listings = (use.listing for use in self._uses.values())
            self.counts_ties = any(x.shortest < x.longest and x.counts is None for x in listings)
        self._runner.cache_clear()
        self._runner(self._reach(self.tariff.cheapest, math.inf))

    def _new_runner(self, reach: int) -> Runner:
        lookups = Lookups(self._uses, self.index, self.tariff, reach)
        budget = Budget("expansion", _WHAT, self._share if reach <= 2 else 1)
        moves = Moves(self._network, self.tariff, self.fields, budget, lookups)
        precise = g.UNBOUNDED - 1 if self.index else _PRECISE_EDITS * self.tariff.cheapest
        return Runner(moves, lookups, self._network.style.calls, precise, self._thresholds)

    def _budgets(self, slack: float) -> list[float]:
        """The most that an entry may cost, for each use of a list."""
        budgets = dict.fromkeys(self._uses.values(), 0.0)
        for link, use in self._uses.items():
            budgets[use] = max(budgets[use], min(slack, self.tariff.within(link.limit)))
        return list(budgets.values())

    def _reach(self, slack: float, longest: float) -> int:
        """The most extra symbols that an entry can have. It is rounded up, for fewer graphs."""
        if self.index is None:
            return 0
        extras = (self.index.least_gaps(use)[1] for use in range(len(self.index.uses)))
        pairs = zip(self._budgets(slack), extras, strict=True)
        most = min(longest, max(budget // extra if extra else math.inf for budget, extra in pairs))
        return 2 if most == math.inf else 2 << 2 * (max(0, int(most) - 1).bit_length() // 2)

    def is_indexed(self, slack: float) -> bool:
        """Whether the lookups within a slack are of the quick kind."""
        assert self.index is not None
        pairs = zip(self.index.uses, self._budgets(slack), strict=True)
        return all(self.index.edits_within(use, budget) <= 2 for use, budget in pairs)

    def _run(self, batch: Batch, rows: Array, slacks: Array, judged: bool) -> Aligned:
        slack = max(0, int(slacks.max()))
        runner = self._runner(self._reach(slack, batch.lengths.max() if self.index else 0))
        lists = self.index.prepared(self._budgets(slack), batch) if self.index else None
        return runner.run(batch, rows, slacks, lists, judged)

    @property
    def _exact_slack(self) -> int:
        return 0 if self.counts_ties or self.tariff.free_edits else g.EXACT

    def align(
        self, batch: Batch, rows: Array, distances: Floats | None, judged: bool = True
    ) -> Aligned:
        """For some rows, whose distances are known if they have any.

        Unless they are `judged`, a path is one of the best, and its verdict says if there is a tie.
        """
        tariff = self.tariff
        if distances is None:
            slack = g.UNBOUNDED if tariff.weighs_choices else self._exact_slack
            return self._run(batch, rows, np.full(len(rows), slack), judged)
        units = np.rint(distances / float(tariff.unit)) + tariff.margin
        if not self._network.style.calls:  # Few slacks make for few states.
            step = max(1, tariff.cheapest // 2)
            units = np.ceil(units / step) * step
            wide = units > (math.inf if self.index else _PRECISE_EDITS * tariff.cheapest)
            units[wide] = 2 ** np.ceil(np.log2(units[wide]))
        units[distances == 0] = self._exact_slack
        return self._run(batch, rows, np.minimum(units, g.UNBOUNDED).astype(np.int64), judged)

    def deepening(
        self, batch: Batch, most: float, judged: bool, indexed_only: bool = False
    ) -> Iterator[Aligned]:
        """For a class with lists: each row's path within a distance, by ever greater slacks.

        With `indexed_only`, the rows that an index cannot settle end as `TOO_LARGE`.
        """
        tariff = self.tariff
        rows = np.arange(len(batch))
        last = min(tariff.within(most), g.UNBOUNDED)
        # No repair takes more edits, unless it misses more than a use of a list is likely to.
        likely = tariff.dearest * (2 * int(batch.lengths.max(initial=0)) + 64)
        slack = self._exact_slack
        # A lookup takes about as long for any slack under which it uses the same level.
        step = min(self.index.least_counted(), 2 * tariff.cheapest) if self.index else 0
        step = max(step, tariff.cheapest)
        for edits in count(0 if step > tariff.cheapest else 1):
            if not len(rows):
                return
            aligned = self._run(batch, rows, np.full(len(rows), slack), judged)
            is_last = max(slack, 0) >= min(last, aligned.most_cost) or not tariff.dearest
            slack = step * (edits + 1 if edits < 5 else 2 ** (edits - 2)) - 1
            slack = int(min(last, slack if slack < likely else g.UNBOUNDED))
            failed = aligned.verdicts == g.NO_PATH
            if indexed_only and not is_last and not self.is_indexed(slack):
                aligned.verdicts[failed] = g.TOO_LARGE
                is_last = True
            yield aligned
            rows = rows[:0] if is_last else rows[failed]
