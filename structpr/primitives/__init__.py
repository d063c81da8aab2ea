"""Encoders: from signals and shapes to strings, as scikit-learn transformers."""

from structpr.primitives.base import Encoder, Primitives
from structpr.primitives.chains import ChainCode, cyclic_distance, trace_contour
from structpr.primitives.choices import ENCODERS, candidates, encoder_of
from structpr.primitives.cosines import Cosines
from structpr.primitives.evidence import evidence_of
from structpr.primitives.runs import RunLengths
from structpr.primitives.series import SAX, Clusters, Slope

__all__ = [
    "ENCODERS",
    "SAX",
    "ChainCode",
    "Clusters",
    "Cosines",
    "Encoder",
    "Primitives",
    "RunLengths",
    "Slope",
    "candidates",
    "cyclic_distance",
    "encoder_of",
    "evidence_of",
    "trace_contour",
]
