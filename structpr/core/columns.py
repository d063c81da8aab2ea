"""Columns of other libraries as input: their nulls, and Arrow's buffers read in place."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from itertools import chain, compress
from typing import Any

import numpy as np

from structpr.core.arrays import Array, Bools

# Fewer strings are not worth loading Arrow for.
_LEAST_IN_PLACE = 1000
_ROWS_AT_A_TIME = 8192


class ArrowStrings(Sequence[str]):
    """An Arrow column that serves as a list of `str`, which are made only if they are needed."""

    def __init__(self, column: Any) -> None:
        self.column = column

    @staticmethod
    def of(values: Any) -> ArrowStrings | None:
        """Of a large column of text in Arrow, in Polars, or in pandas with Arrow's storage."""
        offers = hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__")
        if not offers or hasattr(values, "columns") or not hasattr(values, "__len__"):
            return None
        kind = str(values.dtype if hasattr(values, "dtype") else getattr(values, "type", ""))
        if "str" not in kind.lower() or len(values) < _LEAST_IN_PLACE or not has_arrow():
            return None
        import pyarrow as pa

        column = pa.chunked_array([values] if isinstance(values, pa.Array) else values)
        is_text = column.type in (pa.string(), pa.large_string(), pa.string_view())
        return ArrowStrings(column) if is_text else None

    def __len__(self) -> int:
        return len(self.column)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return ArrowStrings(self.column[index])
        return self.column[int(index)].as_py()

    def __iter__(self) -> Iterator[str]:
        starts = range(0, len(self), _ROWS_AT_A_TIME)
        return chain.from_iterable(self.column[x : x + _ROWS_AT_A_TIME].to_pylist() for x in starts)

    def _with_offsets(self) -> Any:
        import pyarrow as pa

        return self.column.cast(pa.large_string())

    def without_nulls(self) -> ArrowStrings:
        return ArrowStrings(self._with_offsets().drop_null())

    def utf8(self) -> tuple[Array, Array]:
        """The bytes of the strings, and where each begins."""
        if self.column.null_count:
            raise TypeError("a string must be a str or a list of symbols, not None")
        whole = self._with_offsets()
        column = whole.chunk(0) if whole.num_chunks == 1 else whole.combine_chunks()
        _, places, text = column.buffers()
        offsets = np.frombuffer(places, np.int64, len(column) + 1, 8 * column.offset)
        codes = np.frombuffer(text or b"", np.uint8)[offsets[0] : offsets[-1]]
        return codes, offsets - offsets[0]


def has_arrow() -> bool:
    return "pyarrow" in sys.modules or find_spec("pyarrow") is not None


def is_null(value: object) -> bool:
    """None, NaN, or pandas' NA."""
    if isinstance(value, float):
        return value != value
    return value is None or type(value).__name__ == "NAType"


def without_nulls(values: Sequence[Any]) -> tuple[Sequence[Any], Bools]:
    """The other values, and which they are."""
    if isinstance(values, ArrowStrings):
        present = values.column.is_valid().to_numpy()
        return values.without_nulls(), present
    present = ~np.fromiter(map(is_null, values), bool, len(values))
    return list(compress(values, present.tolist())), present


def index_of(values: object) -> Any:
    """The index of a pandas column, or else None."""
    return getattr(values, "index", None) if hasattr(values, "iloc") else None


def with_empty_for_nulls(values: list[Any]) -> list[Any]:
    if not isinstance(values, list) or set(map(type, values)) <= {str, list}:
        return values
    return ["" if is_null(value) else value for value in values]
