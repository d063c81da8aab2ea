"""Runs the scan, whose values hold a match's weight in their high bits and its start below."""

import numpy as np

from structpr.core.arrays import Array
from structpr.engines.finite.layout import Layout
from structpr.engines.reading import Reading
from structpr.engines.search.matcher import Matches
from structpr.engines.search.scale import Scale
from structpr.engines.search.texts import Texts

# One bit of the 64 stays clear, so that two values can be added.
_VALUE_BITS = 63
# With fewer bits for a start, chunks would be too short to be quick.
_LEAST_START_BITS = 15
_FIRST_PROBE = 256


def capacity(n_states: int) -> int:
    """The greatest weight. Half of the numbers for starts are for those of earlier chunks."""
    start_bits = max(_LEAST_START_BITS, n_states.bit_length() + 1)
    return (1 << (_VALUE_BITS - start_bits)) - 1


class Scanner:
    """The program of an automaton on a scale."""

    def __init__(self, layout: Layout, scale: Scale, reading: Reading) -> None:
        from structpr.kernels.lanes import Ring

        self.scale = scale
        self.start_bits = _VALUE_BITS - scale.bound.bit_length()
        self.most_symbols = 1 << (self.start_bits - 1)  # of a chunk
        self.channel = scale.channel(layout.positions, reading).mapped(
            lambda weights: np.minimum(weights, scale.bound) * 2.0**self.start_bits
        )
        self.ring = Ring.of("min_plus", np.uint64, scalar=True)
        self.program = layout.program(self.channel, self.ring)
        self.bound = np.array([scale.bound << self.start_bits], np.uint64)
        self.opening = self._opening(layout)

    def _opening(self, layout: Layout) -> Array:
        """The least weight of reaching each state without reading, by Bellman and Ford."""
        far = self.bound[0]
        weights = np.minimum(self.program.arcs["weight"], far)
        column = np.full(layout.largest, far)
        column[0] = 0
        while True:
            before = column.copy()
            np.minimum.at(column, layout.target, np.minimum(column[layout.source] + weights, far))
            if (column == before).all():
                return column


class Run:
    """One scanner's way through the chunks of a strand."""

    def __init__(self, scanner: Scanner, texts: Texts) -> None:
        self.scanner = scanner
        self.texts = texts
        self.column = np.full(len(scanner.opening), np.iinfo(np.uint64).max, np.uint64)
        self.earlier = np.zeros(0, np.int64)  # the starts, in past chunks, of matches under way
        self.origin = 0  # the last position at which no match was under way

    def step(self, begin: int, codes: Array, seeds: Array) -> tuple[Matches, Array]:
        """The first match for each end in the next chunk, and a position before all its matches."""
        from structpr.kernels.search.scan import Stretch, scan

        scanner = self.scanner
        texts = self.texts
        low, high = np.searchsorted(texts.offsets, [begin, begin + len(codes) + 1])
        text = Stretch(
            codes=codes,
            lookup=scanner.channel.partition.lookup(texts.vocabulary, scanner.channel.alphabet),
            first_code=len(codes) - 1 if texts.backward else 0,
            step=-1 if texts.backward else 1,
            borders=np.append(texts.offsets[low:high] - begin, len(codes) + 1),
            seeds=seeds,
            first_start=len(self.earlier),
            origin=self.origin - begin,
        )
        found = np.empty((len(codes), 3), np.int64)  # of which only what is written takes memory
        count, origin = scan(
            scanner.ring, scanner.program, scanner.opening, scanner.bound, text, self.column, found
        )
        ends, values, origins = found[:count].T
        costs, gaps = scanner.scale.split(values >> scanner.start_bits)
        matches = Matches(self._starts(values, begin), ends + begin, costs, gaps)
        self.origin = origin + begin
        self._renumber(begin)
        return matches, origins + begin

    def _starts(self, values: Array, begin: int) -> Array:
        numbers = values & ((1 << self.scanner.start_bits) - 1)
        starts: Array = numbers + (begin - len(self.earlier))
        if len(self.earlier):
            carried = numbers < len(self.earlier)
            starts[carried] = self.earlier[numbers[carried]]
        return starts

    def _renumber(self, begin: int) -> None:
        """Give the starts of the matches under way the lowest numbers, in their order."""
        alive = np.flatnonzero(self.column < self.scanner.bound)
        if not len(alive):
            self.earlier = alive
            return
        values = self.column[alive].astype(np.int64)
        self.earlier, numbers = np.unique(self._starts(values, begin), return_inverse=True)
        self.column[alive] = values >> self.scanner.start_bits << self.scanner.start_bits | numbers


def last_end(scanner: Scanner, texts: Texts, position: int, stop: int) -> int | None:
    """A bound on the ends of the matches that are under way at a position, or None past `stop`.

    The scan is begun in every state at once, and goes on until no state is left.
    """
    run = Run(scanner, texts)
    run.column[:] = 0
    run.earlier = np.array([position])
    last = position + 1
    size = _FIRST_PROBE
    while len(run.earlier):
        if position >= stop:
            return None
        end = min(stop, position + min(size, scanner.most_symbols))
        found, _ = run.step(position, texts.as_stored(position, end), np.zeros((0, 2), np.int64))
        last = int(found.ends.max(initial=last))
        position = end
        size *= 4
    return last
