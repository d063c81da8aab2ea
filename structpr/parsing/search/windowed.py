"""The candidates of a context-free or stochastic class, from a dense chart of limited height."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.costs import Costs
from structpr.core.errors import InputError
from structpr.core.limits import check_limit
from structpr.core.parallel import map_chunks
from structpr.core.symbols import SymbolSet, quote
from structpr.grammar.plain import PlainGrammar
from structpr.parsing.channels import CostTable, odds_channel
from structpr.parsing.context_free import Parser
from structpr.parsing.search.texts import Candidates, Texts
from structpr.parsing.sweeping import bound_in_units, narrowest

# Enough positions to make the overlap of chunks cheap; few enough to keep the chart near the cache.
CHUNK_WINDOWS = 12
_LEAST_CHUNK = 1024
# Odds over a longer window could overflow a float.
_MOST_PRODUCT_WINDOW = 150
# Without a window, a text up to this long is its own.
_MOST_UNWINDOWED = 1000


class WindowedSearch(ABC):
    """A candidate's cost is its distance, or for a stochastic class minus its log-odds in bits."""

    def __init__(self, name: str, parser: Parser, window: int | None) -> None:
        self.name, self.parser, self.window = name, parser, window
        self.longest = min(window or math.inf, parser.proper.longest[parser.proper.grammar.start])

    @abstractmethod
    def _ring(self, window: int) -> tuple[str, type, float]:
        """The semiring, the dtype, and the sign that makes less better."""

    @abstractmethod
    def _costs(self, weights: Floats, window: int) -> Floats:
        """The costs of signed weights, and `inf` for those that do not qualify."""

    def candidates(self, texts: Texts, n_jobs: int | None) -> Candidates:
        from structpr.kernels.lanes import Ring
        from structpr.kernels.scan import best_spans

        window = int(min(self.longest, texts.turn or np.diff(texts.offsets).max(initial=0)))
        if self.window is None and window > _MOST_UNWINDOWED:
            raise InputError(
                f"the class {quote(self.name)} is parsed within a window: "
                "give --window, the length of its longest match"
            )
        if not window:
            return Candidates.join([])
        name, dtype, sign = self._ring(window)
        ring, dense, size = (
            Ring.of(name, dtype),
            self.parser.dense,
            max(_LEAST_CHUNK, CHUNK_WINDOWS * window),
        )
        while (
            size > window
            and dense.cells(size + window, 1, ring.width, window) * ring.dtype.itemsize > 100e6
        ):
            size //= 2
        cells = dense.cells(min(len(texts), size + window), 1, ring.width, window)
        check_limit("chart", cells * ring.dtype.itemsize, f"a window of {window}")

        def best(chunk: tuple[int, int]) -> Candidates:
            begin, end = max(0, chunk[0] - window + 1), chunk[1]
            _, chart = dense.run(ring, texts.batch(begin, end), np.arange(1), 1, window)
            records = np.searchsorted(texts.offsets, np.arange(begin, end), "right") - 1
            weights, lengths = best_spans(
                dense.tables(ring), chart, texts.offsets[records] - begin, sign
            )
            costs = self._costs(weights, window)
            lasts = np.flatnonzero(costs < np.inf)
            lasts = lasts[lasts >= chunk[0] - begin]
            return Candidates(begin + lasts + 1 - lengths[lasts], begin + lasts + 1, costs[lasts])

        return Candidates.join(list(map_chunks(best, texts.chunks(size), n_jobs)))


class DistanceSearch(WindowedSearch):
    def __init__(
        self, name: str, plain: PlainGrammar, costs: Costs, limit: float, window: int | None
    ) -> None:
        self.table, self.bound = CostTable(costs, plain.labels), bound_in_units(costs, limit)
        self.dtype, channel = narrowest(costs, self.bound), self.table.channel(plain.alphabet)
        # Edits that alone reach the bound are forbidden, which keeps them out of the grammar.
        channel = channel.mapped(lambda values: np.where(values < self.bound, values, np.inf))
        super().__init__(name, Parser(plain.reweighed(lambda _: 0.0), channel), window)

    def _ring(self, _: int) -> tuple[str, type, float]:
        return "min_plus", self.dtype, 1.0

    def _costs(self, weights: Floats, _: int) -> Floats:
        return np.where(weights < self.bound, self.table.cost(weights), np.inf)


class OddsSearch(WindowedSearch):
    def __init__(
        self,
        name: str,
        plain: PlainGrammar,
        noise: Costs | None,
        background: Mapping[str, float] | None,
        wildcard: str | None,
        min_score: float,
        window: int | None,
    ) -> None:
        self.min_score = min_score
        symbols = plain.alphabet.symbols or SymbolSet.union(plain.labels)
        channel = odds_channel(
            plain.labels, plain.alphabet, noise, _shares(symbols, background, plain)
        )
        super().__init__(name, Parser(plain, channel), window)

    def _ring(self, window: int) -> tuple[str, type, float]:
        return "sum_product" if window <= _MOST_PRODUCT_WINDOW else "log", np.float64, -1.0

    def _costs(self, weights: Floats, window: int) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            bits = np.log2(-weights) if window <= _MOST_PRODUCT_WINDOW else -weights / math.log(2)
        bits = bits.round(9)  # so that equal odds are equal, in whatever order they were summed
        return np.where((bits >= self.min_score) & (bits > -np.inf), 0 - bits, np.inf)


def _shares(
    symbols: SymbolSet, background: Mapping[str, float] | None, plain: PlainGrammar
) -> dict[SymbolSet, float]:
    """The background's probability of each symbol of some sets."""
    if background is None:
        return {symbols: 1 / max(1, symbols.size)}
    given = {plain.alphabet.canonical(symbol): float(share) for symbol, share in background.items()}
    lacking = next((symbol for symbol in symbols if not 0 < given.get(symbol, 0) < math.inf), None)
    if lacking is not None:
        raise InputError(f"the background needs a frequency above 0 for {quote(lacking)}")
    total = sum(given[symbol] for symbol in symbols)
    return {SymbolSet.of(symbol): given[symbol] / total for symbol in symbols}
