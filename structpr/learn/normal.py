"""What is usual in unlabelled strings, so that anomalies can be rejected."""

from __future__ import annotations

import math
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np

from structpr.bodies.tables import Usual
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, Floats, offsets_of
from structpr.core.batch import Batch, as_list
from structpr.core.errors import InputError, StructprWarning
from structpr.core.limits import check_limit
from structpr.core.stretches import LONGEST
from structpr.engines.stretches.counting import StretchCounter
from structpr.engines.stretches.surprise import MEASURES, Habits, scores_of, steps_of
from structpr.learn.base import Learner
from structpr.learn.sample import AlphabetLike, Sample
from structpr.learn.weighted import open_alphabet

NORMAL = "normal"
_FOLDS = 10
_CONFIDENCE = 0.9  # that the rate of false alarms is at most the one that is asked for
_MOST_TALLIES = 1000
_MOST_TALLY_CELLS = 100_000
_MOST_DAMAGED = 300  # strings of a fold
_WORTH_ITS_LINES = 0.01  # the share of damaged strings that the tallies alone must catch


@dataclass(eq=False, repr=False)
class Normal(Learner):
    """One class, `normal`, that rejects the strings which are too surprising.

    A string has three measures: the surprise of its worst step under a Markov chain, that of its
    mean step, and the distance of its symbols' counts from the nearest that were seen. Their
    limits are set on held-out strings, and shared out so as to catch the most damaged copies.

    false_alarms : the share of new normal strings that may be rejected.
    k : the symbols of a step, which is one symbol and those before it.

    `false_alarms_` is the share of held-out strings that the limits reject.

    >>> strings = ["open " + "read " * (n % 5) + "close" for n in range(500)]
    >>> learner = Normal(alphabet="words").fit(strings)
    >>> learner.predict(["open read close", "open read", "open close read"]).tolist()
    ['normal', None, None]
    """

    false_alarms: float = 0.01
    k: int = 3
    random_state: int = 0
    alphabet: AlphabetLike = None

    def fit(self, X: Any, y: Any = None, *, places: Sequence[str] | None = None) -> Self:
        """All strings are taken to be normal, so any labels `y` must be one and the same."""
        strings = as_list(X)
        return super().fit(strings, [NORMAL] * len(strings) if y is None else y, places=places)

    def surprise(self, X: Any) -> Floats:
        """The score of each string. One above 1 is rejected."""
        strings = self.encoded(X)
        return self.model_.distances(strings)[:, 0]

    def _learn(self, sample: Sample) -> Specification:
        rate = self._number("false_alarms", 1e-9, 0.5)
        length = self._number("k", 1, LONGEST, int)
        rng = np.random.default_rng(self._number("random_state", 0, 2**32, int))
        if len(sample.classes) > 1:
            raise InputError(
                f"normal strings are of one class, but these are of {len(sample.classes):,}; "
                "leave out the labels, and any strings that are known to be anomalies"
            )
        if len(sample) < 2:
            raise InputError("it takes at least two strings to tell how much normal ones differ")
        held, damaged = _held_out(sample.batch, length, rng)
        allowed = _allowed(len(sample), rate)
        limits = _limits(held, damaged, allowed, len(MEASURES))
        without = _limits(held, damaged, allowed, len(MEASURES) - 1)
        gain = np.mean(scores_of(damaged, limits) > 1) - np.mean(scores_of(damaged, without) > 1)
        habits = _habits(sample.batch, length)
        if gain < _WORTH_ITS_LINES or not habits.columns:
            limits = without
            habits = Habits(habits.steps)
        self.false_alarms_ = float(np.mean(scores_of(held, limits) > 1))
        body = Usual(sample.alphabet.words, habits, limits)
        definition = ClassDefinition(sample.names[0], body)
        return Specification((definition,), open_alphabet(sample.alphabet), None, Fraction(1))


def _habits(batch: Batch, length: int) -> Habits:
    steps, indices = steps_of(batch, length)
    check_limit("expansion", length * len(steps), "the table of usual steps")
    counts = np.bincount(indices).tolist()
    table = dict(sorted(zip(steps, counts, strict=True), key=lambda pair: -pair[1]))
    columns = tuple(batch.vocabulary)
    matrix = StretchCounter([(each,) for each in columns], Alphabet()).counts(batch)
    matrix.sort_indices()
    rows = (slice(*matrix.indptr[row : row + 2]) for row in range(len(batch)))
    keys = [(matrix.indices[row].tobytes(), matrix.data[row].tobytes()) for row in rows]
    examples = {key: row for row, key in enumerate(keys)}
    most = min(_MOST_TALLIES, max(1, _MOST_TALLY_CELLS // max(1, len(columns))))
    frequent = [examples[key] for key, _ in Counter(keys).most_common(most)]
    tallies = matrix[frequent].toarray().astype(int).tolist()
    return Habits(table, columns, tuple(map(tuple, tallies)))


def _held_out(batch: Batch, length: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The measures of each string, and of damaged copies, by the habits of the other folds.

    Equal strings may lie in different folds, since new strings will repeat old ones too.
    """
    order = rng.permutation(len(batch))
    held, damaged = [], []
    for fold in np.array_split(order, min(_FOLDS, len(batch))):
        habits = _habits(batch.take(np.setdiff1d(order, fold)), length)
        held.append(habits.measures(batch.take(fold)))
        damaged.append(habits.measures(_damaged(batch.take(np.resize(fold, _MOST_DAMAGED)), rng)))
    return np.concatenate(held), np.concatenate(damaged)


def _damaged(batch: Batch, rng: np.random.Generator) -> Batch:
    """Each string with one fault: a symbol lost, added or changed, an early end, or a shuffle."""
    strings: list[Array] = []
    for index in range(len(batch)):
        codes = batch.codes[batch.offsets[index] : batch.offsets[index + 1]]
        at = int(rng.integers(max(1, len(codes))))
        other = rng.permutation(len(batch.vocabulary))[:1].astype(codes.dtype)
        faults = [
            (codes[:at], codes[at + 1 :]),
            (codes[:at], other, codes[at:]),
            (codes[:at], other, codes[at + 1 :]),
            (codes[:at],),
            (codes[:at], rng.permutation(codes[at:].copy())),
        ]
        strings.append(np.concatenate(faults[index % len(faults)]))
    offsets = offsets_of(np.array(list(map(len, strings))))
    return Batch(np.concatenate(strings), offsets, batch.vocabulary)


def _allowed(count: int, rate: float) -> int:
    """How many of so many held-out strings may be rejected, for new ones to keep to a rate."""
    from scipy.special import bdtr

    unlikely = int((bdtr(np.arange(count), count, rate) <= 1 - _CONFIDENCE).sum())
    # Each limit lies at a held-out string, which could as well have been beyond it.
    if unlikely < len(MEASURES):
        message = (
            f"{count:,} strings are too few to promise {100 * rate:g}% of false alarms; the limits "
            f"reject none of them, and perhaps {min(1, len(MEASURES) / count):.1%} of new ones"
        )
        warnings.warn(message, StructprWarning, stacklevel=5)
    return max(0, unlikely - len(MEASURES))


def _limits(held: Floats, damaged: Floats, allowed: int, n_measures: int) -> tuple[float, ...]:
    """Limits for the first measures, which at most `allowed` of the held-out strings pass.

    They start above all held-out strings. Each turn lowers the one that so catches the most
    damaged strings for each held-out one that it gives up.
    """
    held, damaged = held.round(9), damaged.round(9)
    limits = np.full(len(MEASURES), np.inf)
    limits[:n_measures] = held.max(axis=0)[:n_measures]
    while True:
        passing = held[(held <= limits).all(axis=1)]
        missed = damaged[(damaged <= limits).all(axis=1)]
        left = allowed - (len(held) - len(passing))
        moves = []
        for measure in range(n_measures):
            values = np.unique(passing[:, measure])
            lost = _above(passing[:, measure], values)
            gains = np.where(lost <= left, _above(missed[:, measure], values), 0)
            best = int((gains / np.maximum(lost, 0.5)).argmax())
            moves.append((gains[best] / max(lost[best], 0.5), measure, values[best]))
        gain, measure, value = max(moves)
        if not gain:
            return tuple(map(_just_above, limits.tolist()))
        limits[measure] = value


def _above(values: Floats, limits: Floats) -> Array:
    """How many values pass each limit."""
    return len(values) - np.searchsorted(np.sort(values), limits, "right")


def _just_above(limit: float) -> float:
    """With few digits, and above 0. A tally's distance is whole, so its limit ends in a half."""
    if math.isinf(limit):
        return limit
    if limit.is_integer():
        return limit + 0.5
    digits = 3 - math.floor(math.log10(limit))
    return round(limit + 10.0**-digits, digits)
