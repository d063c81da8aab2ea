"""One context-free grammar in one semiring, on whichever parser suits each string.

The sparse parser is tried first, for a fraction of what the dense chart would cost. The choice
depends on the string alone, so that a result does not change with its batch.
"""

import warnings
from decimal import Decimal
from typing import Any

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
from structpr.core.errors import LimitError, StructprWarning
from structpr.core.limits import limit_error
from structpr.core.parallel import map_chunks
from structpr.core.semirings import SUM_PRODUCT, WIDE_SUM_PRODUCT, Semiring
from structpr.engines.channel import Channel, in_ring
from structpr.engines.context_free.dense_parser import DenseParser
from structpr.engines.context_free.sparse_parser import SparseParser, most_steps
from structpr.engines.finite.sweeper import without_underflow
from structpr.engines.setup import Thresholds
from structpr.grammar.plain import PlainGrammar
from structpr.grammar.proper import ProperGrammar

# Steps a symbol that the sparse parser always gets, which is enough for deterministic grammars.
_LINEAR_STEPS = 40
# The float64 lanes in a vector, for estimating the steps of a dense chart.
FLOAT_LANES = 32
# Beyond those it gets this many for each vector step that the dense chart would take.
SPARSE_SHARE = 0.2
_TASK_SYMBOLS = 50_000
# The probability of a longer string is seldom above 1e-280, so plain products are not tried.
_MOST_PRODUCT_SYMBOLS = 500


def too_long() -> LimitError:
    return limit_error("chart", "the memory to parse a string")


def with_warning(weights: Floats) -> Floats:
    """Say why some weights are NaN, if they are."""
    if np.isnan(weights).any():
        warnings.warn(str(too_long()), StructprWarning, stacklevel=2)
    return weights


def _summed(plain: PlainGrammar, missing: list[float], ending: float | None) -> ProperGrammar:
    """The probability of a long empty derivation can be too small for a float."""
    try:
        with np.errstate(under="raise"):
            return ProperGrammar.of(plain.reweighed(np.float64), SUM_PRODUCT, missing, ending)
    except FloatingPointError:
        wide: Any = Decimal
        return ProperGrammar.of(
            plain.reweighed(wide),
            WIDE_SUM_PRODUCT,
            list(map(wide, missing)),
            ending and wide(ending),
        )


class Parser:
    def __init__(
        self,
        plain: PlainGrammar,
        channel: Channel,
        thresholds: Thresholds,
        semiring: Semiring | None = None,
    ) -> None:
        """The grammar's weights are in the channel's semiring, unless another is given."""
        self.semiring = semiring or channel.semiring
        self.channel = channel
        self.thresholds = thresholds
        missing = list(channel.missing) if semiring is None else None
        ending = channel.ending if channel.has_extras else None
        if self.semiring is SUM_PRODUCT:
            self.proper = _summed(plain, list(channel.missing), ending)
        else:
            self.proper = ProperGrammar.of(plain, self.semiring, missing, ending)
        self.sparse = SparseParser(self.proper, channel)
        self.dense = DenseParser(self.proper, channel)
        self.empty = self.proper.empty[self.proper.grammar.start]

    def budget(self, lengths: Array) -> Array:
        """The steps that the sparse parser may take on each string."""
        if self.thresholds.sparse_steps is not None:
            return np.full(len(lengths), self.thresholds.sparse_steps)
        share = np.minimum(SPARSE_SHARE * self.dense.steps(lengths, FLOAT_LANES), most_steps() // 4)
        steps: Array = self._linear_steps(lengths) + share.astype(np.int64)
        return steps

    def _linear_steps(self, lengths: Array) -> Array:
        steps: Array = (lengths + 1) * (_LINEAR_STEPS + len(self.proper.grammar.productions) // 4)
        return steps

    def plain_members(self, batch: Batch, strings: Array) -> Array:
        """In min-plus, those of some strings that prove to weigh 0 in linear time."""
        from structpr.kernels.lanes import Ring

        ring = Ring.of("min_plus", np.float64, scalar=True)
        parsed = self.sparse.parse(ring, batch, strings, self._linear_steps(batch.lengths[strings]))
        members: Array = strings[(parsed.reached >= 0) & (parsed.weights == 0)]
        return members

    def sparse_weights(
        self, ring: Any, batch: Batch, n_jobs: int | None, hurried: bool = True
    ) -> tuple[Array, Array]:
        """The weight of each string, and the strings that were given up."""
        weights = np.repeat(in_ring([self.empty], ring), len(batch))
        strings = np.flatnonzero(batch.lengths)
        if not len(strings):
            return weights, strings
        steps = self.budget(batch.lengths) + (0 if hurried else most_steps())
        size = max(
            1,
            _TASK_SYMBOLS
            * len(strings)
            // len(batch.codes)
            // min(10, 1 + len(self.sparse.order) // 100),
        )
        tasks = [strings[at : at + size] for at in range(0, len(strings), size)]
        given_up = []
        parts = map_chunks(
            lambda own: self.sparse.parse(ring, batch, own, steps[own])[:2], tasks, n_jobs
        )
        for own, (found, reached) in zip(tasks, parts, strict=True):
            weights[own] = found
            given_up.append(own[reached < 0])
        return weights, given_up[0] if len(tasks) == 1 else np.hstack(given_up)

    def weights(self, batch: Batch, n_jobs: int | None, dtype: Any = np.float64) -> Floats:
        """In a selective semiring, with `dtype` for the dense chart. NaN past the limit `chart`."""
        from structpr.kernels.lanes import Ring

        name = self.semiring.name
        weights, rest = self.sparse_weights(Ring.of(name, np.float64, scalar=True), batch, n_jobs)
        if len(rest):
            found = self.dense.weights(Ring.of(name, dtype), batch, rest, n_jobs)
            weights[rest] = (
                found
                if dtype == np.float64
                else np.where(found == np.iinfo(dtype).max, np.inf, found)
            )
        return with_warning(weights)

    def log_probabilities(self, batch: Batch, n_jobs: int | None) -> Floats:
        from structpr.kernels.lanes import Ring

        def dense(part: Batch, logarithms: bool) -> Floats:
            weights = np.zeros((1, len(part)))
            strings = np.flatnonzero(logarithms | (part.lengths <= _MOST_PRODUCT_SYMBOLS))
            ring = Ring.of("log" if logarithms else "sum_product", np.float64)
            weights[0, strings] = self.dense.weights(ring, part, strings, n_jobs)
            return weights

        ring = Ring.of("log", np.float64, scalar=True)
        if self.channel.has_extras or self.channel.missing.any():  # under noise nothing is sparse
            weights = np.repeat(in_ring([self.empty], ring), len(batch))
            rest = np.flatnonzero(batch.lengths)
        else:
            weights, rest = self.sparse_weights(ring, batch, n_jobs)
        if len(rest):
            safe = self.thresholds.safe_probability
            weights[rest] = without_underflow(batch.take(rest), dense, safe)[0]
        return with_warning(weights)

    def best_steps(self, batch: Batch) -> tuple[float, list[int]]:
        """In min-plus, the least weight of one string and its derivation. Raises `LimitError`."""
        from structpr.kernels.lanes import Ring

        first = np.arange(1)
        length = len(batch.codes)
        if not length:
            return self.empty, []
        ring = Ring.of("min_plus", np.float64, scalar=True)
        parsed = self.sparse.parse(ring, batch, first, self.budget(batch.lengths))
        if parsed.reached[0] < 0:
            return self.dense_steps(batch)
        weight = float(parsed.weights[0])
        return weight, self.sparse.best_steps(parsed) if weight < np.inf else []

    def dense_steps(self, batch: Batch) -> tuple[float, list[int]]:
        from structpr.kernels.lanes import Ring

        ring = Ring.of("min_plus", np.float64)
        length = len(batch.codes)
        if not self.dense.fits(length, ring):
            raise too_long()
        (weight,), chart = self.dense.run(ring, batch, np.arange(1))
        steps = self.dense.best_steps(ring, chart, 0, length) if weight < np.inf else []
        return float(weight), steps
