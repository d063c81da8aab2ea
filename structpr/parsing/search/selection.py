"""From the candidates of one class on one strand to its hits."""

from typing import Protocol

import numpy as np

from structpr.core.limits import check_limit
from structpr.parsing.search.texts import Candidates, Texts


class Engine(Protocol):
    @property
    def longest(self) -> float: ...

    def candidates(self, texts: Texts, n_jobs: int | None) -> Candidates: ...


def on_circle(engine: Engine, texts: Texts, n_jobs: int | None) -> Candidates:
    """The candidates of one circular record. Each starts within it, and goes round once at most."""
    size = len(texts)
    lead = int(min(engine.longest, size - 1))
    circle = texts.round_the_circle(lead)
    found = engine.candidates(circle, n_jobs)
    found = found.take(found.ends > lead)
    overlong = found.ends - found.starts > size
    check_limit("arcs", float(overlong.sum()) * size, "matching all the way round the circle")
    parts = [found.take(~overlong)]
    for end in found.ends[overlong].tolist():
        once = circle.batch(end - size, end)
        own = engine.candidates(Texts(once.codes, once.vocabulary, once.offsets, turn=size), 1)
        own = own.take(own.ends == size)
        parts.append(Candidates(own.starts + end - size, own.ends + end - size, own.costs))
    starts, ends, costs = Candidates.join(parts)
    return Candidates((starts - lead) % size, (starts - lead) % size + ends - starts, costs)


def best_of(candidates: Candidates, period: int = 0) -> Candidates:
    """Cheapest first, then longest: drop what overlaps a cheaper hit or shares a hit's start."""
    from structpr.kernels.scan import keep_best

    if len(candidates.starts) < 2:
        return candidates
    starts, ends, costs = candidates
    ranked = candidates.take(np.lexsort((starts, starts - ends, costs)))
    # Sums of arbitrary floats that differ by rounding alone are one level.
    levels = np.append(0, np.cumsum(np.diff(ranked.costs) > 1e-10 * np.abs(ranked.costs[1:])))
    ranked = ranked.take(np.lexsort((ranked.starts, ranked.starts - ranked.ends, levels)))
    return ranked.take(keep_best(levels, ranked.starts, ranked.ends, np.sort(starts), period))
