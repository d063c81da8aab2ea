"""The decisions for a batch of strings, by name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from structpr.core.arrays import Array, distinct
from structpr.core.decisions import STATUSES, TIE, Decisions
from structpr.core.results import NamedDecisions


class Result(NamedTuple):
    """The decision for one string."""

    label: str | None
    status: str  # "ok", "tie", "rejected", "unknown", or "absent" for a null
    score: float  # the distance, the posterior, the grade, or 1 for an exact match; else NaN
    tied: tuple[str, ...]  # all classes of a tie; else empty


class Results(NamedDecisions[Result]):
    """A `Result` for each string. `labels`, `statuses`, `scores` and `tied` are whole columns."""

    row = Result
    classes: Sequence[str]

    def __init__(
        self, decisions: Decisions, classes: Sequence[str], rule: str, frame_index: Any = None
    ) -> None:
        super().__init__(decisions, classes)
        self.rule = rule
        self.frame_index = frame_index  # of the input, if that was a pandas column

    def to_pandas(self) -> Any:
        frame = super().to_pandas()
        return frame if self.frame_index is None else frame.set_axis(self.frame_index)

    def distinct(self) -> tuple[Results, Array]:
        """The results that differ, and for each string the index of its own among them."""
        made = self.decisions
        keys = (made.winner + 1) * len(STATUSES) + made.status
        if self.rule != "exact":
            keys = keys * len(self) + np.unique(made.score, return_inverse=True)[1]
        ties = np.flatnonzero(made.status == TIE)
        keys[ties] = keys.max(initial=0) + 1 + np.arange(len(ties))
        index = distinct(keys)[1]
        rows = np.zeros(index.max(initial=-1) + 1, np.intp)
        rows[index] = np.arange(len(self))
        kept = Decisions(made.winner[rows], made.status[rows], made.score[rows], made.tied)
        return Results(kept, self.classes, self.rule), index
