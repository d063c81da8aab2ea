"""Models that take a chosen path through the engines."""

from structpr import Model
from structpr.dsl.reader import read_specification
from structpr.engines.setup import Thresholds


def tuned(text, **thresholds):
    return Model(read_specification(text), Thresholds(**thresholds))
