"""Words of sliding windows, from many views of a signal at once."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from structpr.classes.encoding import Setting
from structpr.classes.views import MOST_VIEWS, SEGMENTS, View
from structpr.core.alphabet import String
from structpr.core.arrays import Array, Floats, offsets_of, ragged_range
from structpr.core.coded import CodedString
from structpr.core.errors import InputError
from structpr.primitives.base import Cut, Encoded, Encoder, SampleError, numbers

if TYPE_CHECKING:
    from structpr.kernels.learning.cosines import Views

_USUAL_VIEWS, _VIEWS_OF_A_CHANNEL = 192, 16
_CUTS = 6  # of each view, which so has 64 words
_FITTED_ON = 32  # series, whose windows place the cuts
_MOST_WINDOWS = 256  # A view of a series of the usual length has at most twice as many.
_MOST_WORDS = 100_000_000  # of all training series, beyond which the windows take longer steps
_ROUNDING = 1e-12  # A coefficient this near to its cut, relative to the values, is not above it.
_LARGEST = 1e150


def _basis() -> Floats:
    """Row 0 gives the mean of a window's segments, and row k the amplitude of k half waves."""
    phases = np.outer(np.arange(SEGMENTS), np.arange(SEGMENTS) + 0.5) * np.pi / SEGMENTS
    basis: Floats = np.cos(phases) * 2 / SEGMENTS
    basis[0] /= 2
    return basis


class _Speller:
    """Some views, in the form that the kernel takes."""

    def __init__(self, views: tuple[View, ...]) -> None:
        from structpr.kernels.learning.cosines import Views

        self.vocabulary = [word for view in views for word in view.words]
        self.windows = np.array([view.window for view in views])
        self._padded = np.array([view.padded for view in views])
        self._basis = _basis()
        cuts = np.array([view.cuts for view in views], float)
        cut = ~np.isnan(cuts)
        later = cut.sum(axis=1, keepdims=True) - cut.cumsum(axis=1)
        self.views: Views = Views(
            channels=np.array([view.channel - 1 for view in views]),
            widths=self.windows // SEGMENTS,
            steps=np.array([view.step for view in views]),
            differences=np.array([view.differences for view in views]),
            origins=np.where(self._padded, -self.windows // 2, 0),
            cuts=cuts,
            worths=np.where(cut, 2**later, 0).astype(np.uint32),
            firsts=offsets_of(2 ** cut.sum(axis=1)).astype(np.uint32),
        )

    def counts(self, length: int) -> Array:
        """The windows of each view. A series that is shorter than a window still has one."""
        last = np.where(self._padded, length - 1, np.maximum(length - self.windows, 0))
        return np.asarray(last // self.views.steps + 1)

    def spell(self, series: Floats, coefficients: Floats | None = None) -> Array:
        """The codes of a series of shape (channels, samples). Fills `coefficients`, if given."""
        from structpr.kernels.learning.cosines import Scratch, spell_windows

        counts = self.counts(series.shape[1])
        bounds = offsets_of(counts)
        sums = np.empty(series.shape[1] + self.windows.max())
        scratch = Scratch(sums, np.empty((SEGMENTS, counts.max())), np.empty(counts.max()))
        codes = np.empty(bounds[-1], np.uint32)
        slack = np.abs(series).max(axis=1) * _ROUNDING
        kept = np.empty((0, 0)) if coefficients is None else coefficients
        values = np.array(series, order="C")  # always writeable, so that the kernel compiles once
        spell_windows(values, slack, self.views, bounds, self._basis, scratch, codes, kept)
        return codes


@dataclass(eq=False, repr=False)
class Cosines(Encoder):
    """A word for each position of each of many windows, which says what shape lies in it.

    A view slides a window of 8 segments along one channel, or along its differences. The
    segments' means are a sum of 8 cosines, and the word, such as `17+-.++.-+`, is the view's number
    and on which side of a cut the amplitude of each lies. The views are drawn at random, with
    windows of all sizes, and their cuts are quantiles of the training series.

    views : how many; by default 192, or 16 for each channel if that is more.

    A sample is a series, or an array of shape (channels, samples). Lengths may differ.

    >>> encoder = Cosines(views=2).fit([[0, 1, 2, 3, 4, 5, 6, 7, 8], [0, 3, 0, 3, 0, 3, 0, 3, 0]])
    >>> len(encoder.alphabet), [view.window for view in encoder.views_]
    (128, [8, 8])
    """

    kind = "cosine"

    views: int | None = None
    random_state: int = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        super().fit(X)
        self._speller = _Speller(self.views_)
        return self

    @classmethod
    def restore(cls, settings: Mapping[str, Any]) -> Self:
        encoder = super().restore({"channels": 1, **settings})
        encoder.views = len(encoder.views_)
        encoder._speller = _Speller(encoder.views_)
        return encoder

    @property
    def views_(self) -> tuple[View, ...]:
        views: tuple[View, ...] = self.settings_["view"]
        return views

    @property
    def words(self) -> bool:
        return True

    @property
    def alphabet(self) -> list[str]:
        return list(self._speller.vocabulary)

    def _raw(self, raw: Any) -> Floats:
        values = numbers(raw)
        if values.ndim not in (1, 2):
            raise InputError(
                "it must be a row of numbers, or a row for each channel; "
                "for one series write [series]"
            )
        if np.abs(values).max() > _LARGEST:
            raise InputError(f"it has values beyond {_LARGEST:g}, which are too large to add up")
        return values

    def _samples(self, raw: Any) -> Floats:
        values = self._raw(raw)
        _require_channels(values, self.settings_["channels"], "the encoder was fitted to")
        return values

    def _fit(self, samples: list[Floats]) -> dict[str, Any]:
        seed = Setting(int, 0, 2**32).checked("random_state", self.random_state)
        if not len(samples):
            raise InputError("there is no series to place the cuts by")
        all_series = [np.atleast_2d(self._raw(each)) for each in samples]
        channels = len(all_series[0])
        for index, series in enumerate(all_series):
            try:
                _require_channels(series, channels, "the first has")
            except InputError as error:
                raise SampleError(index, str(error)) from None
        count = self._count(channels)
        rng = np.random.default_rng(seed)
        lengths = [series.shape[1] for series in all_series]
        length = int(np.median(lengths))
        step = max(1, length // _MOST_WINDOWS, math.ceil(sum(lengths) * count / _MOST_WORDS))
        views = [_drawn(rng, number, length, step, channels) for number in range(1, count + 1)]
        some = [all_series[index] for index in rng.permutation(len(all_series))[:_FITTED_ON]]
        return {"channels": channels, "view": _with_cuts(rng, tuple(views), some)}

    def _count(self, channels: int) -> int:
        usual = min(MOST_VIEWS, max(_USUAL_VIEWS, _VIEWS_OF_A_CHANNEL * channels))
        count: int = Setting(int, 1, MOST_VIEWS).checked(
            "views", usual if self.views is None else self.views
        )
        if count < channels:
            raise InputError(
                f"each of the {channels:,} channels needs a view, and there are {count:,}; "
                "is each row of a sample really a channel?"
            )
        return count

    def transform(self, X: Any) -> list[String]:
        check_is_fitted(self)
        return Encoded(self._each(X, lambda raw: self._string(self._samples(raw))), self)

    def _string(self, samples: Floats) -> CodedString:
        vocabulary = self._speller.vocabulary
        codes = self._speller.spell(np.atleast_2d(samples))
        return CodedString(codes.astype(np.min_scalar_type(len(vocabulary) - 1)), vocabulary)

    def _cut(self, samples: Floats) -> Cut:
        length = samples.shape[-1]
        speller = self._speller
        counts = speller.counts(length)
        views = np.repeat(np.arange(len(counts)), counts)
        turns = ragged_range(np.zeros_like(counts), counts)
        starts = speller.views.origins[views] + turns * speller.views.steps[views]
        stops = starts + speller.windows[views] + speller.views.differences[views]
        return list(self._string(samples)), np.maximum(starts, 0), np.minimum(stops, length)

    def _channels(self, samples: Floats, count: int) -> Array:
        return np.repeat(self._speller.views.channels, self._speller.counts(samples.shape[-1]))

    def _measure(self, samples: Floats, starts: Array, stops: Array) -> dict[str, Floats]:
        """As for any series, and `channel`, counted from 1."""
        channels = self._channels(samples, len(starts))
        shift = channels * samples.shape[-1]
        measured = super()._measure(samples.ravel(), starts + shift, stops + shift)
        return measured | {"channel": channels + 1.0}


def _require_channels(values: Floats, wanted: int, whose: str) -> None:
    if (found := len(np.atleast_2d(values))) != wanted:
        noun = "channel" if found == 1 else "channels"
        raise InputError(f"it has {found:,} {noun}, but {whose} {wanted:,}")


def _drawn(rng: np.random.Generator, number: int, length: int, step: int, channels: int) -> View:
    """A view whose cuts are still 0. All scales are equally likely, up to the whole series."""
    width = min(100_000, int(max(1, length / (SEGMENTS - 1)) ** rng.random()))
    # A view without the constant cosine is blind to the level of the series.
    cosines = np.arange(0 if rng.random() < 0.75 else 1, SEGMENTS)
    chosen = rng.permutation(cosines)[:_CUTS]
    return View(
        number,
        window=width * SEGMENTS,
        cuts=tuple(0.0 if cosine in chosen else None for cosine in range(SEGMENTS)),
        step=max(step, width // 4),  # Neighbouring windows of wide segments hardly differ.
        channel=(number - 1) % channels + 1,
        differences=rng.random() < 0.5,
        padded=rng.random() < 0.75,
    )


def _with_cuts(rng: np.random.Generator, views: tuple[View, ...], some: list[Floats]) -> list[View]:
    """Each cut becomes a random quantile of its cosine's amplitudes in some series."""
    speller = _Speller(views)
    kept = max(1, 4 * _MOST_WINDOWS // len(some))  # windows of each view and series
    parts = []
    for series in some:
        counts = speller.counts(series.shape[1])
        coefficients = np.zeros((SEGMENTS, counts.sum()))
        speller.spell(series, coefficients)
        turns = (rng.random((len(views), kept)) * counts[:, None]).astype(int)
        coefficients = coefficients[:, offsets_of(counts)[:-1, None] + turns]
        noise = np.abs(series).max(axis=1)[speller.views.channels, None] * _ROUNDING
        parts.append(np.where(np.abs(coefficients) > noise, coefficients, 0))
    amplitudes = np.sort(np.concatenate(parts, axis=2))  # (cosines, views, windows)
    size = amplitudes.shape[2]
    places = (rng.uniform(0.05, 0.95, (SEGMENTS, len(views), 1)) * size).astype(int)
    cuts = np.take_along_axis(amplitudes, places, axis=2)[:, :, 0].T.tolist()
    spreads = (amplitudes[:, :, size * 3 // 4] - amplitudes[:, :, size // 4]).T.tolist()
    fitted = []
    for view, own, spread in zip(views, cuts, spreads, strict=True):
        found = zip(view.cuts, map(_rounded, own, spread), strict=True)
        fitted.append(replace(view, cuts=tuple(None if old is None else new for old, new in found)))
    return fitted


def _rounded(cut: float, spread: float) -> float:
    """To three digits of the amplitudes' spread, which is far more than a random quantile means."""
    scale = max(spread, abs(cut) * 1e-9)
    return round(cut, 2 - math.floor(math.log10(scale))) + 0.0 if scale else 0.0
