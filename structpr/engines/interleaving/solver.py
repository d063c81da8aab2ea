"""Strings against an automaton with forks, under one channel."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from structpr.automata.forks import Fork, Forking
from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
from structpr.core.limits import limit
from structpr.core.parallel import map_chunks
from structpr.engines.channel import Channel
from structpr.engines.cost_table import EXTRA
from structpr.engines.interleaving.nets import Layout, Tariff, separated
from structpr.engines.setup import Thresholds
from structpr.kernels.interleaving import net as arrays
from structpr.kernels.interleaving.apart import solve_apart
from structpr.kernels.interleaving.explore import STEPS_A_SYMBOL, DeadEnds, Nodes, explore

_ROWS_A_CALL = 512
# A search first gets room for this many nodes, and then each time so many times more.
_FIRST_ROOM = 4096
_GROWTH = 16
_NO_ENDS = DeadEnds(np.zeros(0, np.int64), np.zeros((0, 0), bool), np.zeros(0, bool))


class Steps(NamedTuple):
    """Those of all strings, in order."""

    strings: Array
    positions: Array  # or EXTRA
    reads: Array


class Job:
    """One batch. A cost is NaN until some method has found it."""

    def __init__(self, batch: Batch, channel: Channel, tracing: bool, n_jobs: int | None) -> None:
        self.atoms = channel.lookup(batch).astype(np.int64)[batch.codes]
        self.offsets = np.array(batch.offsets, np.int64)
        self.tracing = tracing
        self.n_jobs = n_jobs
        self.costs = np.full(len(batch), np.nan)
        self.readers = np.full(len(self.atoms) if tracing else 0, EXTRA)  # the positions
        self.arcs = self.readers.copy()  # that read the symbols, in the latest run
        self.skipped = [np.zeros((0, 3), np.int64)]  # a row, a place and a position or `~fork`
        self.ends = _NO_ENDS

    @property
    def open_rows(self) -> Array:
        return np.flatnonzero(np.isnan(self.costs))

    def run(
        self,
        layout: Layout,
        work: Callable[[arrays.Strings, arrays.Answers], list[tuple[int, int, int]]],
    ) -> None:
        """Try a kernel on the strings that are still open."""
        rows = self.open_rows
        answers = arrays.Answers(self.costs, np.full(len(self.readers), arrays.EXTRA), self.tracing)

        def chunk(first: int) -> Array:
            strings = arrays.Strings(self.atoms, self.offsets, rows[first : first + _ROWS_A_CALL])
            return np.array(work(strings, answers), np.int64).reshape(-1, 3)

        for skipped in map_chunks(chunk, range(0, len(rows), _ROWS_A_CALL), self.n_jobs):
            skipped[:, 2] = layout.net.label[skipped[:, 2]]
            self.skipped.append(skipped)
        self.arcs = answers.readers
        read = self.arcs != arrays.EXTRA
        self.readers[read] = layout.net.label[self.arcs[read]]

    def steps(self) -> Steps:
        """A missing symbol comes before the one at its place."""
        skipped = np.concatenate(self.skipped)
        missing_rows, places, positions = skipped[skipped[:, 2] >= 0].T
        lengths = np.diff(self.offsets)
        rows = np.append(missing_rows, np.repeat(np.arange(len(lengths)), lengths))
        order = np.argsort(np.append(places, np.arange(len(self.atoms))) + rows, kind="stable")
        return Steps(rows[order], np.append(positions, self.readers)[order], order >= len(places))


class Solver:
    """The channel's positions are the automaton's `terminals`."""

    def __init__(self, forking: Forking, channel: Channel, thresholds: Thresholds) -> None:
        self.forking = forking
        self.channel = channel
        self.thresholds = thresholds
        self.tariff = Tariff(channel, forking.terminals)

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.forking, self.tariff)

    @cached_property
    def separate_layout(self) -> Layout | None:
        """One whose branches can be solved apart, if there is one."""
        made = separated(self.forking, self.tariff, self.thresholds.most_automaton_symbols)
        return None if made is None else Layout(made, self.tariff)

    def job(self, batch: Batch, n_jobs: int | None, tracing: bool = False) -> Job:
        return Job(batch, self.channel, tracing, n_jobs)

    def solve_short(self, job: Job) -> None:
        """Solve the branches apart for the strings for which that is quick."""
        self._solve_apart(job, self.thresholds.most_apart_steps)

    def solve_rest(self, job: Job, bound: float = np.inf) -> None:
        """A long string with few errors is quickest to search, so that is tried first."""
        self.search(job, bound)
        if self.thresholds.most_apart_steps:
            self._solve_apart(job, limit("chart"))

    def _solve_apart(self, job: Job, most_steps: float) -> None:
        layout = self.separate_layout
        if layout is None:
            return
        net, prices = layout.net, layout.prices
        budget = float(most_steps), float(min(most_steps, limit("chart") / 8))
        job.run(layout, lambda strings, made: solve_apart(net, prices, strings, *budget, made))

    @cached_property
    def _least(self) -> Floats:
        least = np.minimum(self.tariff.extra, self.tariff.read.min(axis=0, initial=np.inf))
        return np.where(least < np.inf, least, 0)

    def search(self, job: Job, bound: float = np.inf) -> None:
        """Explore markings within the limits `search` and `chart`."""
        if not len(job.open_rows):
            return
        layout = self.layout
        width = 2 + len(layout.net.parent)
        most_steps = limit("search") * 64 / (16 + width)
        # Estimates would keep a search from the markings at which a string's valid beginning ends.
        most_cells = 0.0 if len(job.ends.places) else limit("chart") / 16
        longest = np.diff(job.offsets)[job.open_rows].max()
        most_nodes = min(most_steps + STEPS_A_SYMBOL * longest, limit("chart") / (8 * width + 200))
        room = 0

        def work(strings: arrays.Strings, answers: arrays.Answers) -> list[tuple[int, int, int]]:
            budget = float(bound), float(most_steps), most_cells
            net, prices = layout.net, layout.prices
            nodes = _nodes(room, width)
            return explore(net, prices, strings, self._least, *budget, nodes, answers, job.ends)

        while len(job.open_rows) and room < int(most_nodes):
            room = int(min(room * _GROWTH or _FIRST_ROOM, most_nodes))
            job.run(layout, work)

    def dead_ends(self, batch: Batch, n_jobs: int | None) -> Job:
        """For a channel without edits. The strings that cost `inf` get their `ends`."""
        job = self.job(batch, n_jobs)
        expected = np.zeros((len(batch), self.channel.partition.size), bool)
        job.ends = DeadEnds(np.zeros(len(batch), np.int64), expected, np.zeros(len(batch), bool))
        self.search(job)
        return job

    def outer_stretches(self, job: Job) -> Iterator[tuple[Fork, int, int]]:
        """The forks of the outermost machine on the path that `search` found for one string."""
        net = self.layout.net
        entered = [
            (place, ~label)
            for _, place, label in np.concatenate(job.skipped).tolist()
            if label < 0 and net.owner[~label] == 0
        ]
        is_outer = net.source[job.arcs] < net.first_state[1]
        for (begin, fork), (latest, _) in pairwise([*entered, (len(job.atoms), 0)]):
            inner = np.append(is_outer[begin:latest], True).argmax()
            yield self.layout.forks[fork], begin, begin + int(inner)


def _nodes(room: int, width: int) -> Nodes:
    return Nodes(
        keys=np.empty((room + 1, width), np.int32),
        costs=np.empty(room),
        parents=np.empty(room, np.int64),
        moves=np.empty(room, np.int64),
        homes=np.empty(room, np.int64),
        buckets=np.zeros(2 << room.bit_length(), np.int64),
    )
