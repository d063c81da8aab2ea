"""A pandas or Polars dataframe as a table of texts."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol, TypeGuard

from structpr.formats.tables import Chunk, Row, Table


class Frame(Protocol):
    @property
    def columns(self) -> Any: ...
    def __getitem__(self, name: Any, /) -> Any: ...
    def __len__(self) -> int: ...


def is_frame(value: object) -> TypeGuard[Frame]:
    """Whether it is a pandas or a Polars dataframe, found without importing either."""
    kinds = ((kind.__module__.partition(".")[0], kind.__name__) for kind in type(value).__mro__)
    return any(kind in (("pandas", "DataFrame"), ("polars", "DataFrame")) for kind in kinds)


class FrameTable(Table):
    """A row's line is its position from 0, and a missing value is empty."""

    name = "<dataframe>"

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self.header = list(map(str, frame.columns))

    def chunks(self, required: Sequence[int], optional: Sequence[int] = ()) -> Iterator[Chunk]:
        yield range(len(self._frame)), [self._texts(at) for at in (*required, *optional)]

    def __iter__(self) -> Iterator[Row]:
        columns = map(self._texts, range(len(self.header)))
        return enumerate(map(list, zip(*columns, strict=True)))

    def _texts(self, at: int) -> list[str]:
        if hasattr(self._frame, "iloc"):
            column = self._frame.iloc[:, at]
            missing = column.isna()
        else:
            column = self._frame[self.header[at]]
            missing = column.is_null()
            if getattr(column.dtype, "time_unit", None) == "ns" and hasattr(
                column.dtype, "time_zone"
            ):
                column = column.dt.to_string("iso")  # Python's datetime has no nanoseconds.
        cells = zip(column.to_list(), missing.to_list(), strict=True)
        return ["" if absent else str(value).strip() for value, absent in cells]
