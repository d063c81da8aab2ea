"""Runs the dense chart: its tables, its price, and groups of strings that fit in cache."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from structpr.core.arrays import Array, Floats, offsets_of
from structpr.core.batch import Batch
from structpr.core.limits import limit
from structpr.core.parallel import map_chunks
from structpr.engines.channel import Channel, in_ring
from structpr.grammar.proper import ProperGrammar

_ENDLESS = 2**40
_CACHE_BYTES = 1_500_000
_TASK_STEPS = 2_000_000


class DenseParser:
    def __init__(self, proper: ProperGrammar, channel: Channel) -> None:
        self.proper = proper
        self.channel = channel
        self._tables: dict[Any, Any] = {}

    @cached_property
    def order(self) -> Array:
        """The production behind each of the kernel's rules."""
        heads, _, seconds = self.proper.columns
        return np.argsort(2 * self.proper.ranks[heads] + (seconds < 0), kind="stable")

    @cached_property
    def _longest(self) -> Array:
        return np.minimum(self.proper.longest, _ENDLESS).astype(np.int64)

    @cached_property
    def _rule_counts(self) -> tuple[int, int]:
        """The rules with two unbounded symbols, and the steps of a span that the others take."""
        _, firsts, seconds = self.proper.columns
        splits = np.where(seconds < 0, 1, np.minimum(self._longest[firsts], self._longest[seconds]))
        cubic = splits > 30
        return int(cubic.sum()), int(splits[~cubic].sum()) * (3 if self.proper.cyclic else 1) + len(
            self._longest
        )

    def steps(self, lengths: Any, lanes: int) -> Any:
        """About how many vector steps strings of these lengths take, each some nanoseconds."""
        cubic, square = self._rule_counts
        return (cubic * (lengths / 6) + square / 2) * lengths * lengths / lanes

    def cells(self, size: int, group: int, lanes: int, window: int | None = None) -> int:
        """The cells of the chart of `group` strings, with spans up to a window."""
        lengths = np.arange(1, min(size, window or size) + 1)
        extents = offsets_of(-(-(size - lengths + 1) * group // lanes) * lanes)
        low, high = (np.minimum(each, len(lengths)) for each in (self._shortest - 1, self._longest))
        return int((extents[high] - extents[np.minimum(low, high)]).sum()) + (
            size * group + 2 * lanes
        )

    @cached_property
    def _shortest(self) -> Array:
        return np.minimum(self.proper.shortest, 2 * _ENDLESS).astype(np.int64)

    def fits(self, size: int, ring: Any) -> bool:
        table = 8 * size * len(self._longest)
        return table < limit("chart") and table + self.cells(
            size, 1, ring.width
        ) * ring.dtype.itemsize <= limit("chart")

    def tables(self, ring: Any) -> Any:
        from structpr.kernels.context_free.chart import SYMBOL, Tables, rule_dtype

        if ring not in self._tables:
            proper = self.proper
            ranks = self.proper.ranks
            channel = self.channel
            heads, firsts, seconds = proper.columns[:, self.order]
            rules = np.zeros(len(heads), rule_dtype(ring.dtype))
            rules["left"] = ranks[firsts]
            rules["right"] = ranks[seconds]
            rules["weight"] = in_ring([each.weight for each in proper.grammar.productions], ring)[
                self.order
            ]
            symbols = np.zeros(len(ranks), SYMBOL)
            first = offsets_of(
                np.bincount(2 * ranks[heads] + (seconds < 0), minlength=2 * len(ranks))
            )
            symbols["rule"] = first[:-1:2]
            symbols["unit"] = first[1::2]
            symbols["end"] = first[2::2]
            symbols["shortest"][ranks] = self._shortest
            symbols["longest"][ranks] = self._longest
            symbols["row"][ranks[: proper.grammar.n_leaves]] = channel.leaf_rows
            if channel.shifts is not None:
                symbols["shift"][ranks[: len(channel.shifts)]] = channel.shifts
            rows = np.arange(len(channel.defaults))
            reading = channel.tables(ring, rows, np.full(len(rows), channel.semiring.one))
            start = int(ranks[proper.grammar.start])
            self._tables[ring] = Tables(symbols, rules, *reading, start, proper.cyclic)
        return self._tables[ring]

    def run(
        self, ring: Any, batch: Batch, strings: Array, group: int = 1, window: int | None = None
    ) -> tuple[Array, Any]:
        """The weights of some strings, by rising length and none empty, and the last chart."""
        from structpr.kernels.context_free.chart import Chart, inside

        tables = self.tables(ring)
        lengths = batch.lengths[strings]
        size = int(lengths[-1])
        weights = np.empty(len(strings), ring.dtype)
        cells = np.zeros(self.cells(size, group, ring.width, window) + 64, ring.dtype)
        aligned = cells[-cells.ctypes.data % 64 // cells.itemsize :]
        chart = Chart(
            aligned, np.empty((len(tables.symbols), min(size, window or size) + 1), np.int64)
        )
        inside(
            ring,
            tables,
            batch.codes,
            self.channel.lookup(batch),
            batch.offsets[strings],
            lengths,
            group,
            chart,
            weights,
        )
        return weights, chart

    def weights(self, ring: Any, batch: Batch, strings: Array, n_jobs: int | None) -> Floats:
        """The weights of some strings, none empty. NaN for one whose chart would pass the limit."""
        weights = np.full(len(batch), np.nan)
        tasks = self._tasks(
            ring, batch.lengths, strings[np.argsort(batch.lengths[strings], kind="stable")]
        )
        for own, found in map_chunks(
            lambda task: (task[0], self.run(ring, batch, *task)[0]), tasks, n_jobs
        ):
            weights[own] = found
        return weights[strings]

    def _tasks(self, ring: Any, lengths: Array, strings: Array) -> Iterator[tuple[Array, int]]:
        """Strings of like length, from the longest down, and how many to interleave."""
        end = len(strings)
        sizes = lengths[strings]
        while end:
            size = int(sizes[end - 1])
            if not self.fits(size, ring):
                end = int(np.searchsorted(sizes, size))
                continue
            # Enough strings to fill the lanes of short rows, and then as many as the cache holds.
            each = self.cells(size, ring.width, ring.width) * ring.dtype.itemsize // ring.width
            group = max(1, min(ring.width, max(2 * ring.width // size, _CACHE_BYTES // each)))
            group = max(1, min(group, limit("chart") // (8 * each), end))
            count = max(1, int(_TASK_STEPS / (group * self.steps(size, ring.width) + 1))) * group
            begin = max(end - count, int(np.searchsorted(sizes, size // 2)), 0)
            yield strings[begin:end], min(group, end - begin)
            end = begin

    def best_steps(self, ring: Any, chart: Any, start: int, length: int) -> list[int]:
        """A span's best derivation, parents first: productions, and ~leaf for each leaf."""
        from structpr.kernels.context_free.chart import best_steps

        steps = best_steps(ring, self.tables(ring), chart, start, length)
        listed: list[int] = self._step_codes[steps].tolist()
        return listed

    @cached_property
    def _step_codes(self) -> Array:
        return np.append(self.order, ~np.argsort(self.proper.ranks)[::-1])
