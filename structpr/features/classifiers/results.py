"""What a classifier decided about each sample, and why not where it did not."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from structpr.core.arrays import Array
from structpr.core.decisions import Decisions
from structpr.core.results import NamedDecisions, labels_of


class Result(NamedTuple):
    """The decision for one sample."""

    label: Any  # None when rejected
    status: str  # "ok", "tie" or "rejected"
    score: float
    tied: tuple[Any, ...]  # all classes of a tie; else empty
    features_used: int


class Results(NamedDecisions[Result]):
    """A `Result` for each sample. Its fields, `features_used` too, are also whole columns."""

    row = Result
    classes: Array

    def __init__(self, decisions: Decisions, classes: Array, features_used: Array | int) -> None:
        super().__init__(decisions, classes)
        self.features_used = np.broadcast_to(features_used, len(decisions.winner))

    @cached_property
    def labels(self) -> Array:
        return labels_of(self.decisions.winner, self.classes)

    def columns(self) -> list[Any]:
        return [*super().columns(), self.features_used]
