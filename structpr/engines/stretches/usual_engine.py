"""The engine for classes of usual strings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np

from structpr.core.arrays import Bools, Floats
from structpr.core.batch import Batch
from structpr.core.stretches import Edge, Finding, Item, Stretch, stretch_text
from structpr.core.symbols import quote
from structpr.engines.engine import Engine, Task
from structpr.engines.stretches.surprise import scores_of, steps_of

if TYPE_CHECKING:
    from structpr.bodies.tables import Usual

_MOST_EXPECTED = 3


class UsualEngine(Engine[Batch]):
    """A string's distance is its greatest measure of surprise, as a multiple of its limit."""

    tasks = frozenset([Task.ACCEPT, Task.DISTANCE])

    @cached_property
    def _body(self) -> Usual:
        return cast("Usual", self.classes[0].body)

    def _spelt(self, batch: Batch) -> Batch:
        return batch.canonical(self.classes[0].alphabet)

    def distances(self, batch: Batch, limit: float, n_jobs: int | None) -> Floats:
        measures = self._body.habits.measures(self._spelt(batch))
        return scores_of(measures, self._body.limits)[None]

    def accepts(self, batch: Batch, n_jobs: int | None) -> Bools:
        return self.distances(batch, 1, n_jobs) <= 1

    def findings(self, one: Batch) -> Iterator[Finding]:
        """What passes its limit in one string, or if nothing does, what comes nearest to it."""
        one = self._spelt(one)
        measures = self._body.habits.measures(one)[0]
        step, mean, tally = ratios = (measures / self._body.limits).tolist()
        bar = min(max(ratios), np.nextafter(1, 2))
        if step >= bar:
            yield from self._steps(one, bar)
        if mean >= bar:
            what = f"the steps as a whole, at {measures[1]:.3g} nats each"
            yield Finding(what, mean, [(0, len(one.codes))])
        if tally >= bar and tally:
            yield self._tally(one, tally)

    def _steps(self, one: Batch, bar: float) -> Iterator[Finding]:
        habits = self._body.habits
        steps, indices = steps_of(one, habits.length)
        for index, step in enumerate(steps):
            if (ratio := habits.surprise(step) / self._body.limits[0]) >= bar:
                found = np.flatnonzero(indices == index).tolist()
                places = [(at, min(at + 1, len(one.codes))) for at in found]
                yield Finding(self._step_text(step), ratio, places)

    def _step_text(self, step: Stretch) -> str:
        def name(item: Item) -> str:
            return "the end" if isinstance(item, Edge) else quote(item)

        habits = self._body.habits
        context = step[:-1]
        surprises = {item: habits.surprise((*context, item)) for item in habits.items}
        likeliest = sorted(surprises, key=surprises.__getitem__)[:_MOST_EXPECTED]
        # Each that is named is at least a twentieth as likely as the first.
        usual = [item for item in likeliest if surprises[item] < surprises[likeliest[0]] + 3]
        after = ""
        if context:
            after = f" after {stretch_text(context, self.classes[0].alphabet.words)}"
        return f"{name(step[-1])}{after}, where {' or '.join(map(name, usual))} is usual"

    def _tally(self, one: Batch, ratio: float) -> Finding:
        symbols = one.symbols(0)
        own = Counter(symbols)
        usual = self._body.habits.nearest_tally(one)
        odd = sorted(own | usual, key=lambda symbol: -abs(own[symbol] - usual[symbol]))
        odd = [symbol for symbol in odd if own[symbol] != usual[symbol]]
        parts = [f"{own[each]} of {quote(each)}, not {usual[each]}" for each in odd]
        if len(parts) > _MOST_EXPECTED:
            parts[_MOST_EXPECTED:] = ["..."]
        places = [(at, at + 1) for at, each in enumerate(symbols) if own[each] > usual[each]]
        return Finding(f"the tally: {'; '.join(parts)}", ratio, places)
