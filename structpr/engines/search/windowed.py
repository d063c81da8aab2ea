"""The candidates of a context-free or stochastic class, from a dense chart of limited height."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
from structpr.core.edits import Edit
from structpr.core.errors import InputError
from structpr.core.limits import check_limit
from structpr.core.parallel import map_chunks
from structpr.core.semirings import MIN_PLUS
from structpr.core.symbols import SymbolSet, quote
from structpr.engines.context_free.error_correction import Repairer
from structpr.engines.context_free.parser import Parser
from structpr.engines.finite.sweeper import narrowest
from structpr.engines.probabilities import odds_channel
from structpr.engines.search.matcher import DistanceMatcher, Matcher, Matches
from structpr.engines.search.scale import Scale
from structpr.engines.search.sought import Sought
from structpr.engines.search.texts import Texts, positions_in
from structpr.grammar.plain import PlainGrammar
from structpr.grammar.proper import ProperGrammar

_MOST_CHART_BYTES = 100e6
# Without a window, a text up to this long is its own.
_MOST_UNWINDOWED = 1000
# A float holds the sum of any two whole numbers up to this.
_CAPACITY = 2**52


class _Charting(NamedTuple):
    """How to fill a chart, and how to read it."""

    parser: Parser
    semiring: str
    dtype: type
    sign: float  # which makes a lesser weight better
    judged: Callable[[Floats], tuple[Floats, Array]]  # costs, `inf` for no match, and gaps


class DistanceSearch(DistanceMatcher):
    def __init__(self, sought: Sought, plain: PlainGrammar) -> None:
        super().__init__(sought, sought.limit, sought.window)
        self.name = sought.compiled.name
        self.plain = plain.reweighed(lambda _: 0.0)
        self._parsers: dict[Scale, Parser] = {}
        self._repairers: dict[Scale, Repairer] = {}

    @cached_property
    def _exact(self) -> ProperGrammar:
        """The class without any edit, which bounds the lengths of matches."""
        compiled = self.sought.compiled
        return ProperGrammar.of(
            compiled.plain(compiled.weighting).reweighed(lambda _: 0.0), MIN_PLUS
        )

    def _shortest_string(self) -> float:
        start = self._exact.grammar.start
        return 0 if self._exact.empty[start] == 0 else self._exact.shortest[start]

    def _longest_string(self) -> float:
        return self._exact.longest[self._exact.grammar.start]

    def _new_scale(self, limit: float, length: int) -> Scale:
        # Around each symbol that is read, a derivation may pass through the whole grammar.
        sizes = [size for size in self._exact.shortest if size < math.inf]
        most_missing = 2 * (length + 1) * int(min(sum(sizes), _CAPACITY))
        return Scale.of(self.costs, limit, length, most_missing, _CAPACITY)

    def candidates(self, texts: Texts, n_jobs: int | None) -> Matches:
        window = _window(self.name, self.longest, self.window, texts)
        scale = self.scale(texts.longest)
        if scale not in self._parsers:
            channel = scale.channel(self.plain.positions, self.setup.reading)
            self._parsers[scale] = Parser(self.plain, channel, self.setup.thresholds)

        def judged(weights: Floats) -> tuple[Floats, Array]:
            costs, gaps = scale.split(np.minimum(weights, scale.bound))
            return np.where(weights < scale.bound, costs, np.inf), gaps

        dtype = narrowest(scale.costs, scale.bound)
        charting = _Charting(self._parsers[scale], "min_plus", dtype, 1.0, judged)
        return _candidates(charting, texts, window, n_jobs)

    def _align(self, match: Batch, scale: Scale, _: int) -> list[Edit]:
        if scale not in self._repairers:
            self._repairers[scale] = Repairer(self.plain, replace(self.setup, costs=scale.costs))
        repairer = self._repairers[scale]
        return repairer.edits(repairer.explainer.best_steps(match)[1], match)


class OddsSearch(Matcher):
    """A match's cost is minus its log-odds in bits."""

    def __init__(self, sought: Sought, plain: PlainGrammar) -> None:
        self.name = sought.compiled.name
        if sought.anchors or sought.is_lazy:
            what = "an anchor" if sought.anchors else "a lazy repeat"
            raise InputError(
                f"the class {quote(self.name)} is scored by odds, so {what} has no use"
            )
        self.min_score = sought.min_score
        self.window = sought.window
        self.setup = setup = sought.compiled.setup
        shares = background_shares(sought.background, plain.alphabet, plain.labels)
        channel = odds_channel(plain.labels, plain.alphabet, setup.noise, shares)
        self.parser = Parser(plain, channel, setup.thresholds)

    @property
    def shortest(self) -> float:
        return self.parser.proper.shortest[self.parser.proper.grammar.start]

    @property
    def longest(self) -> float:
        proper = self.parser.proper
        return min(proper.longest[proper.grammar.start], self.window or math.inf)

    def candidates(self, texts: Texts, n_jobs: int | None) -> Matches:
        window = _window(self.name, self.longest, self.window, texts)
        products = min(self.longest, texts.longest) <= self.parser.thresholds.most_product_window

        def judged(weights: Floats) -> tuple[Floats, Array]:
            with np.errstate(divide="ignore", invalid="ignore"):
                bits = np.log2(-weights) if products else -weights / math.log(2)
            return odds_costs(bits, self.min_score), np.zeros(len(bits), np.int64)

        semiring = "sum_product" if products else "log"
        charting = _Charting(self.parser, semiring, np.float64, -1.0, judged)
        return _candidates(charting, texts, window, n_jobs)

    def alignment(self, *_: object) -> list[Edit]:
        """A score sums over all alignments, so none is given."""
        return []


def odds_costs(bits: Floats, least: Floats | float) -> Floats:
    """The cost of each score, or `inf` if it is too low."""
    bits = bits.round(9)  # so that equal odds are equal, in whatever order they were summed
    return np.where((bits >= least) & (bits > -np.inf), 0 - bits, np.inf)


def _window(name: str, longest: float, given: int | None, texts: Texts) -> int:
    window = int(min(longest, texts.longest, np.diff(texts.offsets).max(initial=0)))
    if given is None and window > _MOST_UNWINDOWED:
        raise InputError(
            f"the class {quote(name)} is parsed within a window: "
            "give --window, the length of its longest match"
        )
    return window


def _candidates(charting: _Charting, texts: Texts, window: int, n_jobs: int | None) -> Matches:
    from structpr.kernels.lanes import Ring
    from structpr.kernels.search.scan import best_spans

    if not window:
        return Matches.join([])
    ring = Ring.of(charting.semiring, charting.dtype)
    dense = charting.parser.dense

    def chart_bytes(size: int) -> int:
        return dense.cells(size, 1, ring.width, window) * int(ring.dtype.itemsize)

    thresholds = charting.parser.thresholds
    size = max(thresholds.least_chart, thresholds.chart_windows * window)
    while size > window and chart_bytes(size + window) > _MOST_CHART_BYTES:
        size //= 2
    check_limit("chart", chart_bytes(min(len(texts), size + window)), f"a window of {window}")

    def best(chunk: tuple[int, int]) -> Matches:
        begin, end = max(0, chunk[0] - window + 1), chunk[1]
        _, chart = dense.run(ring, texts.batch(begin, end), np.arange(1), 1, window)
        earliest = texts.offsets[texts.record_at(np.arange(begin, end))] - begin
        seeded = np.zeros(end - begin, bool)
        seeded[positions_in(texts.seeds_within(begin, end))] = True
        weights, lengths = best_spans(dense.tables(ring), chart, earliest, seeded, charting.sign)
        costs, gaps = charting.judged(weights)
        lasts = np.flatnonzero(costs < np.inf)
        lasts = lasts[lasts >= chunk[0] - begin]
        ends = begin + lasts + 1
        return Matches(ends - lengths[lasts], ends, costs[lasts], gaps[lasts])

    return Matches.join(list(map_chunks(best, texts.chunks(size), n_jobs)))


def background_shares(
    background: Mapping[str, float] | None, alphabet: Alphabet, labels: Sequence[SymbolSet]
) -> dict[SymbolSet, float]:
    """The background's probability of each symbol of some sets, for a class with these labels."""
    symbols = alphabet.symbols or SymbolSet.union(labels)
    if background is None:
        return {symbols: 1 / max(1, symbols.size)}
    given: dict[str, float] = {}
    for spelt, share in background.items():
        symbol = alphabet.canonical(spelt)
        if symbol in given:
            raise InputError(f"the background gives {quote(symbol)} twice")
        if symbol not in alphabet.universe:
            raise InputError(f"the background names {quote(spelt)}, which is not in the alphabet")
        given[symbol] = float(share)
    listed = symbols | SymbolSet.listing(given)
    lacking = next((symbol for symbol in listed if not 0 < given.get(symbol, 0) < math.inf), None)
    if lacking is not None:
        raise InputError(f"the background needs a frequency above 0 for {quote(lacking)}")
    total = sum(given.values())
    return {SymbolSet.of(symbol): share / total for symbol, share in given.items()}
