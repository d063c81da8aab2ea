"""Exact numbers of parses: their size from logarithms, their digits from remainders."""

import math
from collections.abc import Iterator

import numpy as np

from structpr.core.batch import Batch
from structpr.core.semirings import COUNTING, SUM_PRODUCT
from structpr.grammar.plain import PlainGrammar
from structpr.parsing.channels import exact_channel
from structpr.parsing.context_free import Parser, too_long

# Below this, the logarithm is precise enough to give the count itself.
SMALL_COUNT = 2**24


class Counter:
    def __init__(self, plain: PlainGrammar) -> None:
        channel = exact_channel(plain.labels, plain.alphabet, SUM_PRODUCT)
        self.parser = Parser(plain.reweighed(lambda _: 1), channel, COUNTING)

    def counts(self, batch: Batch, n_jobs: int | None) -> list[int | float]:
        """An `int` for each string, or `math.inf`."""
        from structpr.kernels.lanes import Ring

        ring = Ring.of("log", np.float64, scalar=True)
        logarithms, given_up = self.parser.sparse_weights(ring, batch, n_jobs, hurried=False)
        if len(given_up):
            raise too_long()
        return [
            size
            if size == math.inf
            else round(math.exp(size))
            if size < math.log(SMALL_COUNT)
            else self._exact(batch.take(np.array([index])), size)
            for index, size in enumerate(logarithms.tolist())
        ]

    def _exact(self, batch: Batch, logarithm: float) -> int:
        """By the Chinese remainder theorem."""
        from structpr.kernels.lanes import Ring

        count, known = 0, 1
        for prime in _primes():
            if math.log(known) > logarithm + 1:
                break
            ring = Ring("modular", np.dtype(np.uint64), 1, prime)
            remainder = int(self.parser.sparse_weights(ring, batch, 1, hurried=False)[0][0])
            count += known * ((remainder - count) * pow(known, -1, prime) % prime)
            known *= prime
        return count


def _primes() -> Iterator[int]:
    """Downward from 2^32, so that a product of two remainders fits in 64 bits."""
    divisors = np.arange(3, 2**16, 2)
    return (
        n for n in range(2**32 - 1, 2**31, -2) if pow(2, n - 1, n) == 1 and (n % divisors).all()
    )
