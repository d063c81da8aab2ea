"""Encoders of one-dimensional signals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product
from string import ascii_lowercase
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import ndtri

from structpr.classes.encoding import Setting
from structpr.core.alphabet import String
from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError
from structpr.primitives.base import Cut, Encoded, Encoder, is_table, spelt

# Differences this small, relative to the values, are rounding.
_ROUNDING = 1e-12
# A window with less than this share of its series' spread is flat, not a shape to magnify.
_FLAT_WINDOW = 0.01
_MOST_WORDS = 100_000
_MOST_FINER = 100_000


@lru_cache(maxsize=256)
def _borders(length: int, segments: int) -> tuple[Array, Floats]:
    """The sample in which each border of a segment lies, and the share of it before the border."""
    whole, part = np.divmod(np.arange(segments + 1) * length, segments)
    return whole, part / segments


def segment_means(rows: Floats, segments: int) -> Floats:
    """The means of equal stretches of each row. A sample on a border is shared fractionally.

    >>> segment_means(np.array([[0.0, 3.0, 6.0]]), 2).tolist()
    [[1.0, 5.0]]
    """
    length = rows.shape[1]
    whole, part = _borders(length, segments)
    if not length % segments:
        return np.asarray(
            np.einsum("ijk->ij", rows.reshape(len(rows), segments, -1)) * segments / length
        )
    totals = np.zeros((len(rows), length + 1))
    np.cumsum(rows, axis=1, out=totals[:, 1:])
    areas = totals[:, whole] + part * rows[:, np.minimum(whole, length - 1)]
    return np.asarray((areas[:, 1:] - areas[:, :-1]) * segments / length)


@cache
def _breakpoints(symbols: int) -> Floats:
    """A mean that is on a breakpoint but for rounding takes the upper symbol."""
    return np.asarray(ndtri(np.arange(1, symbols) / symbols) - 1e-9)


def _texts(levels: Array) -> Array:
    """A word for each row."""
    return np.ascontiguousarray(levels + ord("a"), np.uint32).view(f"U{levels.shape[1]}").ravel()


@dataclass(eq=False, repr=False)
class SAX(Encoder):
    """Symbolic aggregate approximation: a letter for the level of each segment, `a` lowest.

    A series is standardised and cut into `segments`. The `symbols` levels are equally likely under
    a normal distribution. A flat series gets the middle letter, the upper one if there are two.

    windows : lengths of sliding windows. Each window is then encoded by itself and is one symbol,
        a word such as `24abca`, which begins with the window's length.
    repeats : whether to keep a window's word when it is the same as the one before.
    differences : encode the steps between samples, not the samples.
    finer : further numbers of segments. The series is then spelt once for each number, in words
        such as `64c`, which begin with that number.

    >>> SAX(segments=4, symbols=3).fit_transform([[0, 0, 5, 5, 9, 9, 5, 5], [7, 7, 7]])
    ['abcb', 'bbbb']
    >>> SAX(segments=2, symbols=3, finer=4).fit_transform([[0, 9, 5, 5]])
    [['2b', '2b', '4a', '4c', '4b', '4b']]
    """

    kind = "sax"

    segments: int = 16
    symbols: int = 5
    windows: int | Sequence[int] | None = None
    repeats: bool = False
    differences: bool = False
    finer: int | Sequence[int] | None = None

    @property
    def words(self) -> bool:
        return bool(self.settings_.get("windows") or self.settings_.get("finer"))

    @property
    def _resolutions(self) -> list[int]:
        """Each number of segments into which a whole series is cut."""
        finer = self.settings_.get("finer", ())
        if finer and self.settings_.get("windows"):
            raise InputError("`finer` cuts a whole series, and so does not go with `windows`")
        if sum(finer) > _MOST_FINER:
            raise InputError(f"the numbers of `finer` may come to {_MOST_FINER:,} in all")
        return sorted({self.settings_["segments"], *finer})

    @property
    def alphabet(self) -> list[str]:
        settings = self.settings_
        letters = ascii_lowercase[: settings["symbols"]]
        if not self.words:
            return list(letters)
        if settings.get("finer"):
            return [f"{segments}{letter}" for segments in self._resolutions for letter in letters]
        if len(settings["windows"]) * len(letters) ** min(settings["segments"], 20) > _MOST_WORDS:
            raise InputError(
                f"these windows have over {_MOST_WORDS:,} words; take fewer `segments` or `symbols`"
            )
        words = list(map("".join, product(letters, repeat=settings["segments"])))
        return [f"{window}{word}" for window in settings["windows"] for word in words]

    def transform(self, X: Any) -> list[String]:
        if not hasattr(self, "settings_") or self.words or not is_table(X):
            return super().transform(X)
        parts = np.array_split(X, min(len(X), 1 + X.size // 2**16))
        segments = self.settings_["segments"]
        levels = [self._levels(self._values(part), segments, _ROUNDING) for part in parts]
        return Encoded(_texts(np.concatenate(levels)).tolist(), self)

    def _values(self, rows: Floats) -> Floats:
        """Scaled so that no square overflows."""
        peaks = np.maximum(rows.max(axis=1), -rows.min(axis=1))[:, None]
        scaled = rows / np.where(peaks > 0, peaks, 1)
        return np.diff(scaled, int(self.settings_["differences"] and rows.shape[1] > 1))

    def _levels(self, rows: Floats, segments: int, flat: float) -> Array:
        centred = rows - rows.mean(axis=1, keepdims=True)
        spread = np.sqrt(np.einsum("ij,ij->i", centred, centred) / rows.shape[1])[:, None]
        means = segment_means(centred, segments)
        standard = means / np.where(spread > flat, spread, np.inf)
        return _breakpoints(self.settings_["symbols"]).searchsorted(standard)

    def _cut(self, samples: Floats) -> Cut:
        values = self._values(samples[None])[0]
        is_windowed = self.settings_.get("windows") and not self.settings_.get("finer")
        symbols, starts, stops = (self._in_windows if is_windowed else self._in_segments)(values)
        return symbols, starts, stops + len(samples) - len(values)

    def _in_segments(self, values: Floats) -> Cut:
        symbols: list[str] = []
        starts, stops = [], []
        for segments in self._resolutions:
            letters = spelt(self._levels(values[None], segments, _ROUNDING)[0], ascii_lowercase)
            symbols += map(str(segments).__add__, letters) if self.words else letters
            whole, part = _borders(len(values), segments)
            starts.append(whole[:-1])
            stops.append(whole[1:] + (part[1:] > 0))
        return symbols, np.concatenate(starts), np.concatenate(stops)

    def _in_windows(self, values: Floats) -> Cut:
        segments = self.settings_["segments"]
        flat = max(_ROUNDING, _FLAT_WINDOW * float(values.std()))
        words: list[str] = []
        starts, stops = [], []
        for window in self.settings_["windows"]:
            rows = sliding_window_view(values, min(window, len(values)))
            step = max(1, 2**20 // rows.shape[1])
            parts = (rows[at : at + step] for at in range(0, len(rows), step))
            levels = np.concatenate([self._levels(part, segments, flat) for part in parts])
            new = (levels[1:] != levels[:-1]).any(axis=1) | self.settings_["repeats"]
            first = np.flatnonzero(np.append(True, new))
            words += np.strings.add(str(window), _texts(levels[first])).tolist()
            starts.append(first)
            stops.append(np.append(first[1:], len(rows)) - 1 + rows.shape[1])
        return words, np.concatenate(starts), np.concatenate(stops)


@dataclass(eq=False, repr=False)
class Slope(Encoder):
    """`u` for a rise, `d` for a fall and `f` for neither, over every `step` samples.

    A slope, per sample, of at most `dead_band` either way is flat. By default the band is fitted
    to hold the gentlest third of the slopes. Neighbouring symbols share the sample between them.

    >>> Slope(dead_band=0.5).fit_transform([[0, 2, 2.3, 1, 1]])
    ['ufdf']
    """

    kind = "slope"

    dead_band: float | None = None
    step: int = 1

    @property
    def alphabet(self) -> list[str]:
        return list("dfu")

    @staticmethod
    def _slopes(samples: Floats, step: int) -> tuple[Floats, Array]:
        knots = np.append(np.arange(0, len(samples) - 1, step), len(samples) - 1)
        return np.diff(samples[knots]) / np.diff(knots), knots

    def _fit(self, samples: list[Floats]) -> dict[str, Any]:
        if self.dead_band is not None:
            return {}
        step = self._checked("step")
        steep = np.abs(np.concatenate([[], *(self._slopes(each, step)[0] for each in samples)]))
        band = np.quantile(steep, 1 / 3) if len(steep) else 0.0
        # In a square or a triangular wave the gentlest third may be all the slopes that there are.
        return {"dead_band": float(f"{min(band, steep.max(initial=0) / 2):.4g}")}

    def _cut(self, samples: Floats) -> Cut:
        slopes, knots = self._slopes(samples, self.settings_["step"])
        band = self.settings_["dead_band"] + 4 * np.spacing(np.abs(samples).max())
        return spelt(1 + (slopes > band) - (slopes < -band), "dfu"), knots[:-1], knots[1:] + 1


@dataclass(eq=False, repr=False)
class Clusters(Encoder):
    """Primitives found by k-means: a letter for each of `symbols` shapes of `length` samples.

    step : samples from one segment to the next; by default `length`. The last ends with the series.
    level : whether a segment keeps its mean, so that its level counts as well as its shape.

    The shapes are `centres_`, lettered from the steepest fall to the steepest rise.
    """

    kind = "cluster"

    symbols: int = 8
    length: int = 8
    step: int | None = None
    level: bool = False
    random_state: int = 0

    @classmethod
    def restore(cls, settings: Mapping[str, Any]) -> Self:
        encoder = super().restore(settings)
        encoder.symbols, encoder.length = encoder.centres_.shape
        return encoder

    @property
    def centres_(self) -> Floats:
        return np.array(self.settings_["centre"])

    @property
    def alphabet(self) -> list[str]:
        return list(ascii_lowercase[: len(self.centres_)])

    def _segments(self, samples: Floats, length: int, step: int | None) -> tuple[Floats, Array]:
        last = max(0, len(samples) - length)
        starts = np.append(np.arange(0, last, step or length), last)
        if len(samples) < length:
            rows = segment_means(samples[None], length)
        else:
            rows = sliding_window_view(samples, length)[starts]
        return rows if self.level else rows - rows.mean(axis=1, keepdims=True), starts

    def _fit(self, samples: list[Floats]) -> dict[str, Any]:
        from sklearn.cluster import KMeans
        from threadpoolctl import threadpool_limits

        count = Setting(int, 1, 26).checked("symbols", self.symbols)
        length = Setting(int, 1, 1_000_000).checked("length", self.length)
        step = None if self.step is None else self._checked("step")
        if not len(samples):
            raise InputError("there is no series to find primitives in")
        rows = np.concatenate([self._segments(each, length, step)[0] for each in samples])
        if len(rows) > 20_000:
            rows = np.random.default_rng(self.random_state).choice(rows, 20_000, replace=False)
        scale = np.abs(rows).max() or 1
        rows, weights = np.unique((rows / scale).round(9), axis=0, return_counts=True)
        search = KMeans(min(count, len(rows)), n_init=3, random_state=self.random_state)
        with threadpool_limits(1):  # several threads add in an order of their own
            centres = search.fit(rows, sample_weight=weights).cluster_centers_ * scale
        digits = 4 - int(np.floor(np.log10(np.ptp(centres) or scale)))
        order = np.lexsort((centres.mean(axis=1), centres[:, -1] - centres[:, 0]))
        return {"centre": [[round(x, digits) + 0.0 for x in c] for c in centres[order].tolist()]}

    def _cut(self, samples: Floats) -> Cut:
        from scipy.spatial.distance import cdist

        centres = self.centres_
        rows, starts = self._segments(samples, centres.shape[1], self.settings_.get("step"))
        letters = spelt(cdist(rows, centres, "sqeuclidean").argmin(axis=1), ascii_lowercase)
        return letters, starts, np.minimum(starts + centres.shape[1], len(samples))
