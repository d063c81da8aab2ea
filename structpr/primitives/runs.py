"""One symbol for each run of equal symbols."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from structpr.classes.encoding import SETTINGS, Encoding
from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError
from structpr.primitives.base import Cut, Encoder


@dataclass(eq=False, repr=False)
class RunLengths(Encoder):
    """Joins the runs in another encoder's output or, without one, in strings.

    With several `lengths`, a symbol ends in the greatest of them that its run reaches. The
    attributes are the encoder's, measured over the whole run; for strings, just `duration`.

    >>> RunLengths().fit_transform(["uuufdd"])
    ['ufd']
    >>> RunLengths(lengths=(1, 3)).fit_transform(["uuuufdd"])
    [['u3', 'f1', 'd1']]
    """

    encoder: Encoder | None = None
    lengths: int | Sequence[int] = 1

    def fit(self, X: Any, y: Any = None) -> Self:
        if isinstance(self.encoder, RunLengths):
            raise InputError("the runs of this encoder are joined already")
        if self.encoder is not None and "runs" not in SETTINGS[self.encoder.kind]:
            raise InputError(f"the words of `{self.encoder.kind}` have no runs to join")
        return self.over(self.encoder and clone(self.encoder).fit(X))

    def over(self, fitted: Encoder | None) -> Self:
        """Take an encoder that is fitted already."""
        lengths = SETTINGS["sax"]["runs"].checked("lengths", self.lengths)
        self.encoder_ = fitted
        self.lengths_ = tuple(sorted({1, *lengths}))
        return self

    def transform(self, X: Any) -> list[Any]:
        if self.encoder is not None:
            return super().transform(X)
        check_is_fitted(self)
        joined = self._each(X, lambda raw: (raw, self._cut(self._samples(raw))[0]))
        plain = len(self.lengths_) == 1
        return ["".join(runs) if plain and isinstance(raw, str) else runs for raw, runs in joined]

    @property
    def _inner(self) -> Encoder:
        if self.encoder_ is None:
            raise InputError("run lengths of strings cannot be saved in a model; give an encoder")
        return self.encoder_

    @property
    def encoding(self) -> Encoding:
        inner = self._inner.encoding
        return Encoding(inner.kind, {**inner.settings, "runs": self.lengths_})

    @property
    def words(self) -> bool:
        return len(self.lengths_) > 1 or self._inner.words

    @property
    def alphabet(self) -> list[str]:
        marks = self.lengths_ if len(self.lengths_) > 1 else [""]
        return [f"{symbol}{mark}" for symbol in self._inner.alphabet for mark in marks]

    def _samples(self, raw: Any) -> Array:
        if self.encoder_ is not None:
            return self.encoder_._samples(raw)
        if not hasattr(raw, "__iter__") or not all(isinstance(each, str) for each in raw):
            raise InputError("it is not a string; for numbers write RunLengths(Slope())")
        return np.array(list(raw), object)

    def _cut(self, samples: Array) -> Cut:
        if self.encoder_ is None:
            symbols = samples.tolist()
            starts = np.arange(len(samples))
            stops = starts + 1
        else:
            symbols, starts, stops = self.encoder_._cut(samples)
        first = np.array([i for i, s in enumerate(symbols) if not i or s != symbols[i - 1]], int)
        counts = np.diff(first, append=len(symbols))
        joined = [symbols[index] for index in first.tolist()]
        if len(self.lengths_) > 1:
            places = np.searchsorted(self.lengths_, counts, "right") - 1
            joined = [f"{s}{self.lengths_[at]}" for s, at in zip(joined, places, strict=True)]
        return joined, starts[first], stops[first + counts - 1]

    def _measure(self, samples: Array, starts: Array, stops: Array) -> dict[str, Floats]:
        if self.encoder_ is None:
            return {"duration": (stops - starts).astype(float)}
        return self.encoder_._measure(samples, starts, stops)
