"""The few patterns that mark each class, for people to read."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from structpr.bodies.tables import Weights
from structpr.classes.views import View
from structpr.core.arrays import Array
from structpr.core.batch import Batch
from structpr.core.folds import stratified
from structpr.core.stretches import Edge, Stretch, stretch_text
from structpr.engines.stretches.counting import StretchCounter
from structpr.learn.frequent import frequent_stretches
from structpr.learn.sample import Sample
from structpr.learn.weighted import open_alphabet

if TYPE_CHECKING:
    from structpr.model.model import Model

_LONGEST = 5
_LONGEST_PLACED = 3
_MOST_STRINGS = 3000
_MOST_SYMBOLS = 20_000_000
_MOST_SEARCHED = 300_000  # symbols, where the patterns must be found first
_MOST_PLACES = 500
_LEAST_GAP = 0.1
_TIMES = (1, 2, 3, 5, 10, 20, 50, 100)
_CANDIDATES = 50  # of a class and a number of times


class Mark(NamedTuple):
    """A pattern, and the shares of the class's strings and of the others that hold it."""

    stretch: Stretch
    inside: float
    outside: float
    times: int = 1  # how often a string must hold it
    at: int | None = None  # where it must begin

    def text(self, words: bool) -> str:
        pattern = stretch_text(self.stretch, words)
        if self.at is not None:
            pattern += f" at {self.at}"
        if self.times > 1:
            pattern += f" {self.times} times or more"
        return f"{pattern} in {self.inside:.0%} of the class and {self.outside:.0%} of the rest"


def marks(model: Model, X: Any, y: Any, count: int = 3) -> dict[str, list[Mark]]:
    """For each class of labelled strings, up to `count` patterns that set it apart, the best first.

    For weighted patterns they are among the class's own. A class has none if no pattern is more
    common in it than chance explains.

    >>> from structpr.learn import KTestable
    >>> strings, labels = ["abba", "bba", "abbb", "aba", "baab", "ab"], list("xxxyyy")
    >>> print(marks(KTestable().fit(strings, labels).model_, strings, labels)["x"][0].text(False))
    "bb" in 100% of the class and 0% of the rest
    """
    whole = Sample.of(X, y, open_alphabet(model.alphabet))
    found: dict[str, list[Mark]] = {name: [] for name in whole.names}
    bodies = {each.name: each.body for each in model.specification.classes}
    own = {name: body.weights for name, body in bodies.items() if isinstance(body, Weights)}
    excess = len(whole.batch.codes) / (_MOST_SYMBOLS if own else _MOST_SEARCHED)
    parts = math.ceil(max(excess, len(whole) / _MOST_STRINGS))
    sample = whole.take(np.flatnonzero(stratified(whole.codes, parts, 0) == 0))
    if len(sample.classes) < 2:
        return found
    encode = model.specification.encode
    windowed = encode is not None and encode.is_windowed
    stretches = list(dict.fromkeys(stretch for weights in own.values() for stretch in weights))
    if not own:
        stretches = frequent_stretches(sample.batch, 1 if windowed else _LONGEST)
    counts = StretchCounter(stretches, sample.alphabet).counts(sample.batch)
    tables = [_Table(stretches, counts >= times, times) for times in _TIMES]
    if not own and not windowed:
        tables += _placed(sample)
    # So many are tried that one would pass a lower bar by chance. Few strings can pass no such bar.
    tried = sum(len(table.stretches) for table in tables)
    bar = min(math.sqrt(2 * math.log(1 + tried)), 0.8 * math.sqrt(len(sample)))
    for name, rows in zip(sample.names, sample.members, strict=True):
        weights = own.get(name)
        candidates = [mark for table in tables for mark in table.marks(rows, bar, weights)]
        candidates.sort(key=lambda x: (round(x.outside - x.inside, 2), x.times, len(x.stretch)))
        viewed = encode is not None and encode.kind == "cosine"
        for mark in candidates:
            if len(found[name]) < count and not any(_alike(mark, x, viewed) for x in found[name]):
                found[name].append(mark)
    return found


class _Table(NamedTuple):
    """Which strings (rows) hold which patterns."""

    stretches: list[Stretch]
    held: Any  # a sparse matrix of booleans
    times: int = 1
    places: list[int] | None = None

    def marks(self, rows: Array, bar: float, weights: Any) -> Iterator[Mark]:
        """The best for the class of some rows, of those that pass `bar` in standard errors."""
        total = self.held.shape[0]
        inside = self.held[rows].sum(axis=0) / len(rows)
        overall = self.held.sum(axis=0) / total
        outside = (overall * total - inside * len(rows)) / (total - len(rows))
        gaps = inside - outside
        errors = np.sqrt(overall * (1 - overall) * (1 / len(rows) + 1 / (total - len(rows))))
        passing = np.flatnonzero((gaps >= _LEAST_GAP) & (gaps >= bar * errors)).tolist()
        if weights is not None:
            passing = [at for at in passing if weights.get(self.stretches[at], 0) > 0]
        for at in sorted(passing, key=lambda at: -round(gaps[at], 9))[:_CANDIDATES]:
            place = None if self.places is None else self.places[at]
            shares = float(inside[at]), max(0.0, float(outside[at]))
            yield Mark(self.stretches[at], *shares, self.times, place)


def _placed(sample: Sample) -> Iterator[_Table]:
    """In strings of one length, a position may mean something."""
    batch = sample.batch
    length = int(batch.lengths[0])
    if (batch.lengths != length).any() or not 0 < length <= _MOST_PLACES:
        return
    # Each symbol at each position becomes a symbol of its own.
    keys = batch.codes.astype(np.int64) * length + np.tile(np.arange(length), len(batch))
    keys, codes = np.unique(keys, return_inverse=True)
    placed = Batch(codes.astype(np.uint32), batch.offsets, list(map(str, keys.tolist())))
    stretches = frequent_stretches(placed, _LONGEST_PLACED)
    stretches = [each for each in stretches if not any(isinstance(x, Edge) for x in each)]
    held = StretchCounter(stretches, replace(sample.alphabet, ignore_case=False)).counts(placed) > 0
    numbers = [[int(str(item)) for item in each] for each in stretches]
    plain: list[Stretch] = [tuple(batch.vocabulary[x // length] for x in each) for each in numbers]
    yield _Table(plain, held, places=[each[0] % length for each in numbers])


def _alike(first: Mark, second: Mark, viewed: bool) -> bool:
    """Whether one says little beside the other."""
    if viewed:
        return View.number_in(str(first.stretch[0])) == View.number_in(str(second.stretch[0]))
    if first.at is not None and second.at is not None:
        return -len(first.stretch) < first.at - second.at < len(second.stretch)
    short, long = sorted([first.stretch, second.stretch], key=len)
    return any(long[at : at + len(short)] == short for at in range(len(long)))
