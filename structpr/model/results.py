"""The decisions for a batch of strings, by name."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, overload

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.decisions import STATUSES, TIE, Decisions

if TYPE_CHECKING:
    import pandas as pd


class Result(NamedTuple):
    """The decision for one string."""

    label: str | None
    status: str  # "ok", "tie", "rejected" or "unknown"
    score: float  # the distance, the posterior, the grade, or 1 for an exact match; else NaN
    tied: tuple[str, ...]  # all classes of a tie; else empty


class Results(Sequence[Result]):
    """A `Result` for each string. `labels`, `statuses`, `scores` and `tied` are whole columns."""

    def __init__(self, decisions: Decisions, classes: Sequence[str], rule: str) -> None:
        self.decisions, self.classes, self.rule = decisions, classes, rule

    @cached_property
    def labels(self) -> Array:
        return np.array([*self.classes, None], object).take(self.decisions.winner)

    @cached_property
    def statuses(self) -> Array:
        return np.array(STATUSES, object).take(self.decisions.status)

    def distinct(self) -> tuple[Results, Array]:
        """The results that differ, and for each string the index of its own among them."""
        winner, status, score, tied = vars(self.decisions).values()
        keys = (winner + 1) * len(STATUSES) + status
        if self.rule != "exact":
            keys = keys * len(self) + np.unique(score, return_inverse=True)[1]
        ties = np.flatnonzero(status == TIE)
        keys[ties] = keys.max(initial=0) + 1 + np.arange(len(ties))
        if self.rule == "exact":  # few enough to number without sorting
            index = (np.cumsum(np.bincount(keys) > 0) - 1)[keys]
        else:
            index = np.unique(keys, return_inverse=True)[1]
        rows = np.zeros(index.max(initial=-1) + 1, np.intp)
        rows[index] = np.arange(len(self))
        return Results(
            Decisions(winner[rows], status[rows], score[rows], tied), self.classes, self.rule
        ), index

    @property
    def scores(self) -> Floats:
        return self.decisions.score

    @cached_property
    def tied(self) -> list[tuple[str, ...]]:
        tied: list[tuple[str, ...]] = [()] * len(self)
        names = np.array(self.classes, object)
        rows = np.flatnonzero(self.decisions.status == TIE).tolist()
        for row, sharing in zip(rows, self.decisions.tied, strict=True):
            tied[row] = tuple(names[sharing])
        return tied

    def __len__(self) -> int:
        return len(self.scores)

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> list[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | list[Result]:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        return Result(
            self.labels[index], self.statuses[index], float(self.scores[index]), self.tied[index]
        )

    def __iter__(self) -> Iterator[Result]:
        return map(Result, self.labels, self.statuses, self.scores.tolist(), self.tied)

    def __repr__(self) -> str:
        more = f", ... {len(self) - 5} more" if len(self) > 5 else ""
        return f"Results([{', '.join(map(repr, self[:5]))}{more}])"

    def to_pandas(self) -> pd.DataFrame:
        """A row a string, with the columns `label`, `status`, `score` and `tied`."""
        import pandas as pd

        columns = self.labels, self.statuses, self.scores, self.tied
        return pd.DataFrame(dict(zip(Result._fields, columns, strict=True)))
