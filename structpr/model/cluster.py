"""Work on Dask: its bags and dataframes, and a model that travels to the workers."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from structpr.core.limits import DEFAULTS, limit, limits

if TYPE_CHECKING:
    from structpr.model.model import Model

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Shipped:
    """A function with the limits in force, which a worker unpacks once for all of its tasks.

    The bytes only ever come from this process, over the connection that Dask runs code through.
    """

    packed: bytes
    limits: tuple[tuple[str, int], ...]

    @staticmethod
    def of(function: Callable[..., Any]) -> Shipped:
        return Shipped(pickle.dumps(function), tuple((name, limit(name)) for name in DEFAULTS))

    def __call__(self, *arguments: Any) -> Any:
        with limits(**dict(self.limits)):
            return _unpacked(self.packed)(*arguments)


@lru_cache(maxsize=8)
def _unpacked(packed: bytes) -> Any:
    return pickle.loads(packed)


def or_lazily(
    method: Callable[Concatenate[Model, Arguments], Answer],
) -> Callable[Concatenate[Model, Arguments], Answer]:
    """Let a method of `Model` take a Dask bag, series or dataframe, and answer with a lazy one."""

    @wraps(method)
    def dispatch(model: Model, /, *args: Arguments.args, **options: Arguments.kwargs) -> Any:
        strings: Any = args[0] if args else None
        if not hasattr(strings, "map_partitions") or not hasattr(strings, "__dask_graph__"):
            return method(model, *args, **options)
        work = _Partition(model, method.__name__, args[1:], {"n_jobs": 1} | options)
        if not hasattr(strings, "index"):
            work([])  # so that a bad option fails here and now
            return strings.map_partitions(Shipped.of(work))
        column = _column_of_strings(strings)
        return column.map_partitions(Shipped.of(work), meta=work(column._meta))

    return dispatch


def _column_of_strings(table: Any) -> Any:
    if table.ndim == 1:
        return table
    named = [name for name in table.columns if str(name).lower() in ("string", "sequence")]
    if len(named or table.columns) != 1:
        raise TypeError("give one column of the dataframe, or call it `string` or `sequence`")
    return table[(named or table.columns)[0]]


@dataclass(frozen=True)
class _Partition:
    model: Model
    method: str
    args: tuple[Any, ...]
    options: dict[str, Any]

    def __call__(self, strings: Any) -> Any:
        in_bag = not hasattr(strings, "iloc")
        listed = list(strings) if in_bag else strings
        answer = getattr(self.model, self.method)(listed, *self.args, **self.options)
        if self.method == "search_many":
            return answer.by_text() if in_bag else _hits_frame(answer, strings.index)
        if self.method == "extract":
            return answer.to_dicts() if in_bag else answer.to_pandas()
        return list(answer) if in_bag else self._frame(answer, strings.index)

    def _frame(self, answer: Any, index: Any) -> Any:
        import pandas as pd

        if self.method == "classify":
            return (
                answer.to_pandas()
                .astype({"label": object, "status": object, "tied": object})
                .set_axis(index)
            )
        if self.method == "predict":
            return pd.Series(answer, index, object, "label")
        return pd.DataFrame(answer, index, self.model.classes)


def _hits_frame(hits: Any, index: Any) -> Any:
    frame = hits.to_pandas().astype({"label": object, "strand": object})
    return frame.drop(columns="record").set_axis(index[hits.records])
