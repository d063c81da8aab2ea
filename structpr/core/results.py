"""Decisions by name, as columns and as rows. Strings and feature vectors share this."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar, overload

import numpy as np

from structpr.core.arrays import Array
from structpr.core.decisions import STATUSES, TIE, Decisions

Row = TypeVar("Row")


def labels_of(winners: Array, classes: Array, reject_label: Any = None) -> Array:
    """The winners' classes. With a rejection among them the array may have to hold objects."""
    if winners.min(initial=0) >= 0:
        return classes.take(winners)
    extra = np.array([reject_label])
    alike = extra.dtype.kind == classes.dtype.kind
    return np.concatenate([classes, extra], dtype=None if alike else object).take(winners)


class NamedDecisions(Sequence[Row]):
    """A row for each sample. `labels`, `statuses`, `scores` and `tied` are whole columns."""

    row: Callable[..., Row]  # a named tuple, whose fields `columns` gives

    def __init__(self, decisions: Decisions, classes: Sequence[Any] | Array) -> None:
        self.decisions = decisions
        self.classes = classes
        self.scores = decisions.score

    @cached_property
    def labels(self) -> Array:
        return np.array([*self.classes, None], object).take(self.decisions.winner)

    @cached_property
    def statuses(self) -> Array:
        return np.array(STATUSES, object).take(self.decisions.status)

    @cached_property
    def tied(self) -> list[tuple[Any, ...]]:
        tied: list[tuple[Any, ...]] = [()] * len(self)
        names = np.array(self.classes, object)
        rows = np.flatnonzero(self.decisions.status == TIE).tolist()
        for row, sharing in zip(rows, self.decisions.tied, strict=True):
            tied[row] = tuple(names[sharing])
        return tied

    def columns(self) -> list[Any]:
        return [self.labels, self.statuses, self.scores, self.tied]

    @cached_property
    def _lists(self) -> list[list[Any]]:
        return [each if isinstance(each, list) else each.tolist() for each in self.columns()]

    def __len__(self) -> int:
        return len(self.scores)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        cells = [column[index] for column in self._lists]
        return list(map(self.row, *cells)) if isinstance(index, slice) else self.row(*cells)

    def __iter__(self) -> Iterator[Row]:
        return map(self.row, *self._lists)

    def __repr__(self) -> str:
        more = f", ... {len(self) - 5} more" if len(self) > 5 else ""
        return f"Results([{', '.join(map(repr, self[:5]))}{more}])"

    def to_pandas(self) -> Any:
        """A data frame of the rows."""
        import pandas as pd

        fields: tuple[str, ...] = vars(self.row)["_fields"]
        return pd.DataFrame(dict(zip(fields, self.columns(), strict=True)))
