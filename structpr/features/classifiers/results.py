"""What a classifier decided about each sample, and why not where it did not."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from structpr.core.arrays import Array
from structpr.core.decisions import STATUSES, TIE, Decisions


def labels_of(winners: Array, classes: Array, reject_label: Any = None) -> Array:
    """The winners' classes. With a rejection among them the array may have to hold objects."""
    if winners.min(initial=0) >= 0:
        return classes.take(winners)
    extra = np.array([reject_label])
    alike = extra.dtype.kind == classes.dtype.kind
    return np.concatenate([classes, extra], dtype=None if alike else object).take(winners)


class Result(NamedTuple):
    """The decision for one sample."""

    label: Any  # None when rejected
    status: str  # "ok", "tie" or "rejected"
    score: float
    tied: tuple[Any, ...]  # all classes of a tie; else empty
    features_used: int


class Results(Sequence[Result]):
    """A `Result` for each sample. `labels`, `statuses`, `scores`, `tied` and `features_used` are
    whole columns."""

    def __init__(self, decisions: Decisions, classes: Array, features_used: Array | int) -> None:
        self.decisions, self.classes, self.scores = decisions, classes, decisions.score
        self.features_used = np.broadcast_to(features_used, len(decisions.winner))

    @cached_property
    def labels(self) -> Array:
        return labels_of(self.decisions.winner, self.classes)

    @cached_property
    def statuses(self) -> Array:
        return np.array(STATUSES, object).take(self.decisions.status)

    @cached_property
    def tied(self) -> list[tuple[Any, ...]]:
        sharing = iter(self.decisions.tied)
        ties = (self.decisions.status == TIE).tolist()
        return [tuple(self.classes[next(sharing)].tolist()) if tie else () for tie in ties]

    @cached_property
    def _columns(self) -> list[list[Any]]:
        arrays = self.labels, self.statuses, self.scores
        return [*(column.tolist() for column in arrays), self.tied, self.features_used.tolist()]

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, index: Any) -> Any:
        cells = [column[index] for column in self._columns]
        return list(map(Result, *cells)) if isinstance(index, slice) else Result(*cells)

    def __repr__(self) -> str:
        counts = zip(np.bincount(self.decisions.status), STATUSES, strict=False)
        return f"<Results: {', '.join(f'{count} {name}' for count, name in counts if count)}>"

    def to_pandas(self) -> Any:
        """A row a sample, with the fields of `Result` as columns."""
        import pandas as pd

        return pd.DataFrame(dict(zip(Result._fields, self._columns, strict=True)))
