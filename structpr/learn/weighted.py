"""Weighted patterns, trained to tell the classes apart."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from structpr.bodies.tables import Weights
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.classes.encoding import Encoding
from structpr.classes.views import View
from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array
from structpr.core.errors import InputError
from structpr.core.stretches import LONGEST, Stretch
from structpr.core.symbols import quote
from structpr.engines.stretches.counting import StretchCounter
from structpr.engines.stretches.weights_engine import strengths
from structpr.learn.base import Learner
from structpr.learn.frequent import frequent_stretches
from structpr.learn.ridge import Budget, fit_weights
from structpr.learn.sample import AlphabetLike, Sample
from structpr.learn.writing import rounded
from structpr.model.model import Model

if TYPE_CHECKING:
    from collections.abc import Sequence

_MOST_MARKS = 3
_USUAL_LONGEST = 5


def marks_within(lines: int, n_classes: int) -> int:
    """How many patterns of each class the comments name, in a file of so many lines at most."""
    return min(_MOST_MARKS, max(1, lines // (20 * n_classes)))


@dataclass(eq=False, repr=False)
class WeightedPatterns(Learner):
    """For each class, weights of the short stretches that speak for or against it.

    The weights come from ridge regression on ln(1 + count), and are scaled into log odds by how
    well they decide strings that are left out. The weakest are dropped until the file fits.

    lines : the most lines of the file, with its encoder and the comments of `structpr learn`.
    longest : the most symbols of a pattern; by default 5, or 1 for the words of sliding windows.
    penalty : of the regression, relative to the spread of the strings; by default the one that
        does best when each string in turn is left out.

    >>> strings = ["abab", "babab", "ababab", "aabb", "bbaab", "aabbaa"]
    >>> learner = WeightedPatterns(lines=20).fit(strings, ["fast"] * 3 + ["slow"] * 3)
    >>> learner.predict(["bababa", "baabb"]).tolist()
    ['fast', 'slow']
    """

    lines: int = 10_000
    longest: int | None = None
    penalty: float | None = None
    alphabet: AlphabetLike = None

    def _fit(self, sample: Sample) -> Self:
        self.model_ = Model(self._learn(sample))  # whose encoder may have lost some views
        self.classes_ = sample.classes
        return self

    def _learn(self, sample: Sample) -> Specification:
        if len(sample.classes) == 1:
            raise InputError(
                f"all strings have the class {quote(sample.names[0])}, and weighted patterns need "
                "others to set them against; k-testable and alergia learn from one class"
            )
        penalty = None if self.penalty is None else self._number("penalty", 1e-6, 1e6)
        viewed = sample.encode is not None and sample.encode.kind == "cosine"
        stretches = self._stretches(sample, viewed)
        views = None
        if viewed:
            views = np.array([View.number_in(str(stretch[0])) for stretch in stretches])
        budget = Budget(self._room(sample, viewed), views)
        features = strengths(StretchCounter(stretches, sample.alphabet), sample.batch)
        weights, biases = fit_weights(features, sample.codes, penalty, budget)
        bodies = [
            Weights(sample.alphabet.words, _listed(stretches, own), rounded(bias, 5))
            for own, bias in zip(weights.T, biases.tolist(), strict=True)
        ]
        encode = sample.encode
        if encode is not None and views is not None:
            encode = _with_views(encode, set(views[weights.any(axis=1)].tolist()))
        return _specification(sample, bodies, encode)

    def _stretches(self, sample: Sample, viewed: bool) -> list[Stretch]:
        windowed = sample.encode is not None and sample.encode.is_windowed
        longest = 1 if windowed else _USUAL_LONGEST
        if self.longest is not None:
            longest = self._number("longest", 1, 1 if viewed else LONGEST - 2, int)
        if windowed and longest == 1:
            return [(word,) for word in sample.batch.vocabulary]
        return frequent_stretches(sample.batch, longest)

    def _room(self, sample: Sample, viewed: bool) -> int:
        """The lines that are left for patterns and views."""
        lines: int = self._number("lines", 1, kind=int)
        n_classes = len(sample.classes)
        encode = sample.encode
        if encode is not None and viewed:
            encode = replace(encode, settings={**encode.settings, "view": ()})
        bare = [Weights(sample.alphabet.words, {}, bias=1.0)] * n_classes
        fixed = Model(_specification(sample, bare, encode)).dumps().count("\n")
        fixed += 2 + n_classes * marks_within(lines, n_classes)
        if lines <= fixed + n_classes:
            raise InputError(
                f"a model of these {n_classes:,} classes needs at least {fixed + n_classes + 1:,} "
                f"lines, so `lines` cannot be {lines:,}"
            )
        return lines - fixed


def _listed(stretches: Sequence[Stretch], weights: Array) -> dict[Stretch, float]:
    """The heaviest first."""
    kept = ((stretches[at], rounded(weights[at])) for at in np.flatnonzero(weights).tolist())
    return dict(sorted(kept, key=lambda pair: -abs(pair[1])))


def _with_views(encode: Encoding, numbers: set[int]) -> Encoding:
    views = encode.settings["view"]
    kept = tuple(view for view in views if view.number in numbers) or views[:1]
    return replace(encode, settings={**encode.settings, "view": kept})


def open_alphabet(alphabet: Alphabet) -> Alphabet:
    """A table needs no list of symbols, since it can score a string with any."""
    return alphabet if alphabet.name else replace(alphabet, symbols=None)


def _specification(sample: Sample, bodies: list[Weights], encode: Encoding | None) -> Specification:
    classes = tuple(map(ClassDefinition, sample.names, bodies))
    return Specification(classes, open_alphabet(sample.alphabet), encode=encode)
