"""What all encoders share: their input, their output, and their saved form."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from structpr.classes.encoding import FITTED, SETTINGS, Encoding
from structpr.core.alphabet import String
from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError
from structpr.core.record_errors import BadRecordError

# The symbols of one sample, and the half-open range of samples that each stands for.
Cut = tuple[list[str], Array, Array]


class SampleError(BadRecordError):
    """A sample that cannot be encoded."""

    def __str__(self) -> str:
        return f"sample {self.index + 1}: {self.cause}"


@dataclass(frozen=True, eq=False)
class Primitives:
    """One encoded object. Symbol i stands for `samples[starts[i]:stops[i]]`."""

    symbols: list[str]
    starts: Array
    stops: Array
    attributes: Mapping[str, Floats]  # by name, a value for each symbol
    samples: Floats  # the series or its channels, or the (x, y) points of the contour

    def __len__(self) -> int:
        return len(self.symbols)

    def __iter__(self) -> Iterator[tuple[str, dict[str, float]]]:
        """Each symbol with its attributes."""
        rows = zip(self.symbols, *(v.tolist() for v in self.attributes.values()), strict=True)
        return ((symbol, dict(zip(self.attributes, row, strict=True))) for symbol, *row in rows)


class Located(NamedTuple):
    """Symbol i stands for `starts[i]:stops[i]` of the samples, in the channel `channels[i]`."""

    symbols: list[str]
    starts: Array
    stops: Array
    channels: Array
    samples: Floats


class Encoded(list[String]):
    """An encoder's strings. A learner takes their alphabet from here, and saves their encoder."""

    def __init__(self, strings: Iterable[String], encoder: Encoder) -> None:
        super().__init__(strings)
        self._encoder = copy(encoder)  # A later fit must not change these strings' encoder.

    @property
    def alphabet(self) -> list[str]:
        return self._encoder.alphabet

    @property
    def encoding(self) -> Encoding:
        return self._encoder.encoding

    def taken(self, rows: Array) -> Encoded:
        return Encoded((self[row] for row in rows.tolist()), self._encoder)


class Encoder(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc, call-arg]
    """`transform` gives a string for each sample, and `describe` its symbols with attributes."""

    kind: ClassVar[str]

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the settings, and find those that are left to the data."""
        given = self.get_params() | self._fit(X if is_table(X) else self._each(X, self._raw))
        self.settings_ = {
            name: setting.checked(name, given[name])
            for name, setting in SETTINGS[self.kind].items()
            if given.get(name) is not None
        }
        return self

    def transform(self, X: Any) -> list[String]:
        """Text where every symbol is one character, and otherwise lists of symbols."""
        check_is_fitted(self)
        join: Callable[[list[str]], String] = list if self.words else "".join
        return Encoded(self._each(X, lambda raw: join(self._cut(self._samples(raw))[0])), self)

    def describe(self, X: Any) -> list[Primitives]:
        """Each sample's symbols, with their ranges of samples and their attributes."""
        return [
            Primitives(symbols, starts, stops, self._measure(samples, starts, stops), samples)
            for symbols, starts, stops, _, samples in self.locate(X)
        ]

    def locate(self, X: Any) -> list[Located]:
        """As `describe`, without the attributes."""
        check_is_fitted(self)

        def one(raw: Any) -> Located:
            samples = self._samples(raw)
            symbols, starts, stops = self._cut(samples)
            return Located(symbols, starts, stops, self._channels(samples, len(symbols)), samples)

        return self._each(X, one)

    @property
    def encoding(self) -> Encoding:
        """The fitted encoder as a model holds it."""
        check_is_fitted(self)
        return Encoding(self.kind, self.settings_)

    @property
    def words(self) -> bool:
        """Whether a symbol may have several characters."""
        return False

    @property
    def alphabet(self) -> list[str]:
        """Every symbol that it can give."""
        raise NotImplementedError

    @classmethod
    def restore(cls, settings: Mapping[str, Any]) -> Self:
        """The fitted encoder that has these settings."""
        encoder = cls()
        defaults = encoder.get_params()
        encoder.set_params(**{name: settings[name] for name in defaults if name in settings})
        if cls.kind in FITTED and FITTED[cls.kind] not in settings:
            raise InputError(f"a saved `{cls.kind}` encoder needs `{FITTED[cls.kind]}`")
        known = {k: v for k, v in defaults.items() if k in SETTINGS[cls.kind] and v is not None}
        encoder.settings_ = known | dict(settings)
        return encoder

    def _fit(self, samples: list[Floats]) -> dict[str, Any]:
        return {}

    def _checked(self, name: str) -> Any:
        return SETTINGS[self.kind][name].checked(name, getattr(self, name))

    def _cut(self, samples: Floats) -> Cut:
        raise NotImplementedError

    def _samples(self, raw: Any) -> Floats:
        """What the symbols' ranges refer to."""
        return self._raw(raw)

    def _raw(self, raw: Any) -> Floats:
        values = numbers(raw)
        if values.ndim == 2 and len(values) == 1:  # one channel
            return np.asarray(values[0])
        if values.ndim != 1:
            raise InputError(
                "it must be a row of numbers; for one series write [series], "
                "and for several channels take the encoder `cosine`, which needs labelled series"
            )
        return values

    def _channels(self, samples: Floats, count: int) -> Array:
        """The channel of each of so many symbols, from 0."""
        return np.zeros(count, np.int64)

    def _measure(self, samples: Floats, starts: Array, stops: Array) -> dict[str, Floats]:
        """`duration` in samples, `height` from first to last, `slope`, `mean`, `low` and `high`."""
        duration = (stops - starts).astype(float)
        height = samples[stops - 1] - samples[starts]
        padded = np.append(samples, 0)
        bounds = np.column_stack([starts, stops]).ravel()
        total, low, high = (
            each.reduceat(padded, bounds)[::2] for each in (np.add, np.minimum, np.maximum)
        )
        slope = height / np.maximum(duration - 1, 1)
        named = {"duration": duration, "height": height, "slope": slope}
        return named | {"mean": total / duration, "low": low, "high": high}

    @staticmethod
    def _each(X: Any, work: Callable[[Any], Any]) -> list[Any]:
        if isinstance(X, str | bytes):
            raise TypeError("expected several samples, not one bare str")
        if hasattr(X, "toarray"):
            raise InputError("a sparse matrix cannot be encoded; pass X.toarray()")
        if hasattr(X, "columns") or (hasattr(X, "__array__") and not isinstance(X, Iterable)):
            X = np.asarray(X)
        done = []
        for index, raw in enumerate(X):
            try:
                done.append(work(raw))
            except InputError as error:
                raise SampleError(index, str(error)) from None
        return done

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags


def is_table(X: Any) -> bool:
    """Whether X is a matrix of finite floats, whose rows need no checks of their own."""
    matrix = isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype == np.float64 and X.size > 0
    return bool(matrix and np.isfinite(X).all())


def numbers(raw: Any) -> Floats:
    """One sample as finite floats."""
    if isinstance(raw, np.ndarray) and raw.dtype.kind == "c":
        raise InputError("Complex data not supported; take the real part, or the magnitude")
    try:
        values = np.asarray(raw.as_py() if hasattr(raw, "as_py") else raw, float)
    except (TypeError, ValueError):
        raise InputError(f"it must hold only numbers, not {raw!r:.40}") from None
    if not values.size:
        raise InputError("it is empty")
    if not np.isfinite(values).all():
        at = int(np.isfinite(values).argmin())
        value = "NaN" if np.isnan(values.flat[at]) else values.flat[at]
        raise InputError(
            f"value {at + 1} is {value}; fill gaps in first, and cut off any padding, "
            "since samples may differ in length"
        )
    return values


def spelt(codes: Array, symbols: str) -> list[str]:
    return list(np.frombuffer(symbols.encode(), np.uint8)[codes].tobytes().decode())
