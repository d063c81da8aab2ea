"""Encoders by name: from a saved model, and as candidates for cross-validation."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from structpr.classes.encoding import Encoding
from structpr.core.errors import InputError
from structpr.primitives.base import Encoder
from structpr.primitives.chains import ChainCode
from structpr.primitives.cosines import Cosines
from structpr.primitives.runs import RunLengths
from structpr.primitives.series import SAX, Clusters, Slope

if TYPE_CHECKING:
    from structpr.model.model import Model

_MOST_SEGMENTS = 4096

ENCODERS: dict[str, type[Encoder]] = {
    "sax": SAX,
    "slope": Slope,
    "cluster": Clusters,
    "chain": ChainCode,
    "cosine": Cosines,
}


def encoder_of(model: Model | Encoding) -> Encoder:
    """The fitted encoder that a model was saved with."""
    encoding = model if isinstance(model, Encoding) else model.specification.encode
    if encoding is None:
        raise InputError("the model has no `encode` statement, and so takes strings only")
    settings = dict(encoding.settings)
    lengths = settings.pop("runs", None)
    encoder = ENCODERS[encoding.kind].restore(settings)
    return RunLengths(encoder, lengths).over(encoder) if lengths else encoder


def candidates(kind: str, X: Any) -> list[Encoder]:
    """Encoders of a kind that are worth trying on samples of this size, for `learn.Auto`."""
    if kind not in ENCODERS:
        raise InputError(f"the encoders are {', '.join(ENCODERS)}; not {kind!r}")
    if kind == "cosine":
        # Choosing among settings on a small training set does more harm than good.
        return [Cosines()]
    if kind == "chain":
        return [ChainCode(), ChainCode(differences=True)]
    length = _usual_length(X)
    steps = sorted({max(1, length // parts) for parts in (96, 48, 24)})
    if kind == "slope":
        return [Slope(step=step) for step in steps]
    if kind == "cluster":
        return [Clusters(12, max(4, 3 * step), step) for step in steps]
    windows = sorted({max(4, round(length * share)) for share in (0.1, 0.15, 0.2, 0.3, 0.4, 0.6)})
    return [SAX(4, 4, windows, repeats=True), SAX(min(length, 48), 8)]


def for_anomalies(X: Any) -> SAX:
    """A fault may be brief or slow, so this spells a series at several resolutions."""
    finest = min(_usual_length(X), _MOST_SEGMENTS)
    coarser = [segments for segments in (16, 64, 256, 1024) if 1.5 * segments < finest]
    first, *finer = *coarser, finest
    return SAX(first, symbols=8, finer=finer or None)


def _usual_length(X: Any) -> int:
    return int(np.median(Encoder._each(X, np.size) or [1]))
