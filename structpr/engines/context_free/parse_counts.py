"""Exact numbers of parses: their size from logarithms, their digits from remainders."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.batch import Batch
from structpr.core.limits import limit_error
from structpr.core.semirings import COUNTING, SUM_PRODUCT
from structpr.engines.channel import exact_channel
from structpr.engines.context_free.parser import Parser, too_long
from structpr.engines.context_free.sparse_parser import most_steps
from structpr.engines.setup import Setup
from structpr.grammar.plain import PlainGrammar

# What the tables for one prime cost, in steps of the sparse parser: to begin with, and for each
# production.
_TABLES = 50_000
_TABLES_A_PRODUCTION = 50


class Counter:
    def __init__(self, plain: PlainGrammar, setup: Setup) -> None:
        channel = exact_channel(plain.positions, setup.reading, SUM_PRODUCT)
        self.parser = Parser(plain.reweighed(lambda _: 1), channel, setup.thresholds, COUNTING)

    def counts(self, batch: Batch, n_jobs: int | None) -> list[int | float]:
        """An `int` for each string, or `math.inf`."""
        counts: list[int | float] = []
        for index, logarithm in enumerate(self._logarithms(batch, n_jobs).tolist()):
            if logarithm == math.inf:
                counts.append(math.inf)
            elif logarithm < math.log(self.parser.thresholds.small_count):
                counts.append(round(math.exp(logarithm)))
            else:
                counts.append(self._exact(batch.take(np.array([index])), logarithm))
        return counts

    def is_ambiguous(self, batch: Batch) -> bool:
        """Whether one string has several parses."""
        return bool(self._logarithms(batch, 1)[0] > math.log(1.5))

    def _logarithms(self, batch: Batch, n_jobs: int | None) -> Floats:
        from structpr.kernels.lanes import Ring

        ring = Ring.of("log", np.float64, scalar=True)
        logarithms, given_up = self.parser.sparse_weights(ring, batch, n_jobs, hurried=False)
        if len(given_up):
            raise too_long()
        return logarithms

    def _exact(self, batch: Batch, logarithm: float) -> int:
        """By the Chinese remainder theorem. The parses, one for each prime, share their steps."""
        from structpr.kernels.lanes import Ring

        if not len(batch.codes):
            return int(self.parser.empty)
        n_primes = math.ceil((logarithm + 1) / math.log(2**32 - 2**24))
        # A production's weight may be as long as the count.
        tables = _TABLES + len(self.parser.sparse.order) * (_TABLES_A_PRODUCTION + n_primes)
        steps = np.array([most_steps() // n_primes - tables])
        count = 0
        known = 1
        for prime in islice(_primes(), n_primes):
            ring = Ring("modular", np.dtype(np.uint64), 1, prime)
            parsed = self.parser.sparse.parse(ring, batch, np.arange(1), steps)
            if parsed.reached[0] < 0:
                raise limit_error("chart", "counting the parses")
            count += known * ((int(parsed.weights[0]) - count) * pow(known, -1, prime) % prime)
            known *= prime
        return count


def _primes() -> Iterator[int]:
    """Downward from 2^32, so that a product of two remainders fits in 64 bits."""
    divisors = np.arange(3, 2**16, 2)
    return (
        n for n in range(2**32 - 1, 2**31, -2) if pow(2, n - 1, n) == 1 and (n % divisors).all()
    )
