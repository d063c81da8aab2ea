"""From stretches of symbols back to the raw samples that they stand for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.stretches import Finding, Stretch
from structpr.model.evidence import Evidence, evidence_for, notable, runs_of, spread_over, strongest
from structpr.primitives.base import Encoder
from structpr.primitives.choices import encoder_of
from structpr.primitives.series import segment_means

if TYPE_CHECKING:
    from structpr.model.model import Model

_BARS = "▁▂▃▄▅▆▇█"
_PORTRAYED = 8  # samples that hold a stretch
_SEARCHED = 24


def evidence_of(model: Model, sample: Any, against: str | None = None) -> Evidence:
    """`Model.evidence` for a raw series or outline, in its samples instead of its symbols."""
    encoder = encoder_of(model)
    (found,) = encoder.locate([sample])
    evidence = evidence_for(model, found.symbols, against)
    is_outline = encoder.encoding.kind == "chain"
    samples = found.samples.T if is_outline else np.atleast_2d(found.samples)
    weights = np.zeros((1 if is_outline else len(samples), samples.shape[1]))
    for channel, row in enumerate(weights):
        own = found.channels == channel
        row += spread_over(len(row), found.starts[own], found.stops[own], evidence.weights[0, own])
    findings = []
    for channel, signs in enumerate(notable(weights)):
        for start, stop, weight in runs_of(weights[channel], signs):
            if is_outline:
                what = "the outline"
            elif stop - start == 1:
                what = f"the value {samples[channel, start]:.4g}"
            else:
                what = sketch(samples[channel, start:stop])
            if len(weights) > 1:
                what += f" in channel {channel + 1}"
            findings.append(Finding(what, weight, [(start, stop)]))
    return replace(
        evidence,
        findings=strongest(findings),
        weights=weights,
        samples=samples,
        is_outline=is_outline,
    )


def sketch(values: Floats) -> str:
    """The shape of some samples, in eight bars.

    >>> sketch(np.array([0.0, 7, 0, 3]))
    '▁▁██▁▁▄▄'
    """
    means = segment_means(values[None], len(_BARS))[0]
    if np.ptp(means) <= 1e-9 * np.abs(values).max():
        return _BARS[3] * len(_BARS)
    levels = (means - means.min()) / np.ptp(means) * (len(_BARS) - 1)
    return "".join(_BARS[level] for level in levels.round(6).round().astype(int))


def portraits(encoder: Encoder, samples: Sequence[Any], stretches: Sequence[Stretch]) -> list[str]:
    """For the word of a sliding window: its mean shape in some series, its size, and its place.

    The text is empty for any other stretch, and for a word that none of the first series holds.
    """
    seen: list[list[list[tuple[int, int, Floats]]]] = [[] for _ in stretches]
    for sample in samples[:_SEARCHED] if encoder.encoding.is_windowed else ():
        if all(len(each) >= _PORTRAYED for each in seen):
            break
        (found,) = encoder.locate([sample])
        series = np.atleast_2d(found.samples)
        symbols = np.array(found.symbols, object)
        places = np.column_stack([found.starts, found.stops, found.channels])
        for stretch, own in zip(stretches, seen, strict=True):
            if len(stretch) == 1 and (windows := places[symbols == stretch[0]].tolist()):
                own.append([(start, row, series[row, start:stop]) for start, stop, row in windows])
    several = encoder.encoding.settings.get("channels", 1) > 1
    return [_portrait([piece for pieces in own for piece in pieces], several) for own in seen]


def _portrait(pieces: list[tuple[int, int, Floats]], several: bool) -> str:
    """From the start, the channel and the values of each occurrence."""
    if not pieces:
        return ""
    starts, channels, values = zip(*pieces, strict=True)
    shape = np.mean([segment_means(each[None], len(_BARS))[0] for each in values], axis=0)
    size = round(float(np.median(list(map(len, values)))))
    early, late = np.quantile(starts, [0.25, 0.75]).round().astype(int).tolist()
    place = f"at {early}" if early == late else f"from {early} to {late}"
    channel = f" of channel {channels[0] + 1}" if several else ""
    return f"{sketch(shape)} over {size} samples{channel}, mostly starting {place}"
