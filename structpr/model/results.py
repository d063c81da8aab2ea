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

    @property
    def distinct_statuses(self) -> set[str]:
        return {STATUSES[code] for code in np.flatnonzero(np.bincount(self.decisions.status))}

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
