"""The distinct traces of a log with their counts, and the ways in which the miner splits them."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from structpr.core.arrays import Array, Bools, Floats, offsets_of, ragged_range


class Log:
    """Events are numbered among the log's own `activities`, all of which occur."""

    def __init__(self, codes: Array, lengths: Array, counts: Array) -> None:
        """From traces one after another, of which some may be equal or have the count 0."""
        data = codes.astype(np.int32).tobytes()
        totals: dict[bytes, int] = {}
        bounds = 4 * offsets_of(lengths)
        filled = (lengths > 0) & (counts > 0)
        rows = zip(*(x[filled].tolist() for x in (bounds[:-1], bounds[1:], counts)), strict=True)
        for begin, end, count in rows:
            trace = data[begin:end]
            totals[trace] = totals.get(trace, 0) + count
        self.n_empty = int(counts[lengths == 0].sum())  # These are not among the traces.
        self.counts = np.array(list(totals.values()), np.int64)
        self.lengths = np.array(list(map(len, totals)), np.int64) // 4
        codes = np.frombuffer(b"".join(totals), np.int32)
        present = np.bincount(codes) > 0
        self.activities = np.flatnonzero(present)
        self.events = (np.cumsum(present) - 1)[codes]
        self.offsets = offsets_of(self.lengths)
        self.traces = np.repeat(np.arange(len(totals)), self.lengths)  # of each event

    @cached_property
    def _marked(self) -> tuple[Array, Floats]:
        """The events with a mark before each trace and after the last, and the weight of each."""
        weights = np.repeat(self.counts.astype(float), self.lengths + 1)
        return np.insert(self.events, self.offsets, len(self.activities)), np.append(weights, 0)

    def pairs(self, without: int | None = None) -> Floats:
        """The counts for a `Graph`, perhaps as if one activity were not there."""
        events, weights = self._marked
        size = len(self.activities) + 1
        if without is not None:
            kept = events != without
            events, weights = events[kept], weights[kept]
        counts = np.bincount(events[:-1] * size + events[1:], weights[:-1], size * size)
        counts[-1] = 0
        others = np.flatnonzero(np.arange(size) != without)
        return np.asarray(counts.reshape(size, size)[others][:, others], float)

    def occurrences(self, parts: Array) -> Array:
        """How many events of each part (column) each trace has."""
        width = int(parts.max()) + 1
        cells = self.traces * width + parts[self.events]
        return np.bincount(cells, minlength=len(self.counts) * width).reshape(-1, width)

    def witnesses(self) -> Bools:
        """Whether the column's activity lies between two of the row's that are as near as any."""
        size = len(self.activities)
        order = np.argsort(self.events, kind="stable")
        firsts, seconds = order[:-1], order[1:]
        again = self.events[firsts] == self.events[seconds]
        again &= self.traces[firsts] == self.traces[seconds]
        firsts, gaps = firsts[again], (seconds - firsts)[again]
        least = np.full(size, len(order))
        np.minimum.at(least, self.events[firsts], gaps)
        nearest = gaps == least[self.events[firsts]]
        firsts, gaps = firsts[nearest], gaps[nearest]
        found = np.zeros((size, size), bool)
        found[np.repeat(self.events[firsts], gaps), self.events[ragged_range(firsts, gaps)]] = True
        return found

    def projected(self, kept: Bools, traces: Bools | None = None) -> Log:
        """With only some events, and perhaps only some traces."""
        lengths = np.bincount(self.traces[kept], minlength=len(self.counts))
        counts = self.counts if traces is None else np.where(traces, self.counts, 0)
        return Log(self.activities[self.events[kept]], lengths, counts)

    def cut_before(self, cuts: Bools, kept: Bools | None = None, n_empty: int = 0) -> Log:
        """With a new trace from each of some events on. Only the pieces that begin `kept` stay."""
        firsts = np.union1d(np.flatnonzero(cuts), self.offsets[:-1])
        counts = self.counts[self.traces[firsts]]
        if kept is not None:
            counts = np.where(kept[firsts], counts, 0)
        lengths = np.append(np.diff(firsts, append=len(cuts)), 0)
        return Log(self.activities[self.events], lengths, np.append(counts, n_empty))

    def by_choice(self, parts: Array) -> list[Log]:
        """A trace goes to the part of which it has the most events."""
        chosen = self.occurrences(parts).argmax(axis=1)
        own = parts[self.events]
        return [self.projected(own == part, chosen == part) for part in np.unique(chosen)]

    def by_projection(self, parts: Array, kept: Bools | bool = True) -> list[Log]:
        own = parts[self.events]
        return [self.projected((own == part) & kept) for part in range(parts.max() + 1)]

    def by_sequence(self, parts: Array) -> list[Log]:
        """Of a trace that is out of order, the most events that are in order stay."""
        own = parts[self.events]
        backward = (own[1:] < own[:-1]) & (self.traces[1:] == self.traces[:-1])
        disordered = np.unique(self.traces[1:][backward])
        return self.by_projection(parts, self._longest_in_order(own, disordered))

    def _longest_in_order(self, values: Array, traces: Array) -> Bools:
        """In some traces, the events of a longest subsequence whose values never fall; else all.

        The traces are worked on side by side, the longest first, one column of events at a time.
        """
        traces = traces[np.argsort(-self.lengths[traces])]
        lengths = self.lengths[traces]
        starts = self.offsets[traces]
        columns = [starts[lengths > at] + at for at in range(lengths.max(initial=0))]
        levels = np.arange(values.max() + 1)
        best = np.zeros((len(traces), len(levels)), np.int64)  # the longest that ends at most there
        ending = np.zeros(len(values), np.int64)  # the longest that ends with each event
        for events in columns:
            rows = best[: len(events)]
            ending[events] = rows[np.arange(len(events)), values[events]] + 1
            reached = np.where(levels >= values[events, None], ending[events, None], 0)
            np.maximum(rows, reached, out=rows)
        kept = np.ones(len(values), bool)
        wanted = best[:, -1]
        ceiling = np.full(len(traces), levels[-1])
        for events in reversed(columns):
            taken = ending[events] == wanted[: len(events)]
            taken &= values[events] <= ceiling[: len(events)]
            kept[events] = taken
            wanted[: len(events)] -= taken
            ceiling[: len(events)][taken] = values[events[taken]]
        return kept

    def by_loop(self, parts: Array) -> list[Log]:
        """A trace that begins or ends on the way back has an empty round of the body there."""
        back = parts[self.events] > 0
        cuts = np.append(False, back[1:] != back[:-1])
        edges = back[self.offsets[:-1]], back[self.offsets[1:] - 1]
        n_empty = sum(int(self.counts[edge].sum()) for edge in edges)
        return [self.cut_before(cuts, ~back, n_empty), self.cut_before(cuts, back)]
