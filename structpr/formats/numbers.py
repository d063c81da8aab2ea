"""Tables of numeric features."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.errors import InputError
from structpr.formats.files import FilePath
from structpr.formats.layout import ID_HEADERS, LABEL_HEADERS, MISSING, THOUSANDS
from structpr.formats.records import composed
from structpr.formats.tables import Table, open_table, shown

_TOTAL = re.compile(r"(grand )?(totals?|sum)\W*", re.IGNORECASE)


@dataclass(frozen=True)
class Numbers:
    """Feature vectors, one a row."""

    columns: list[str]
    values: Floats  # (rows, columns), NaN where a value is missing
    labels: list[str] | None  # "" where a row has none
    ids: list[str] | None
    lines: list[int]


def read_numbers(
    path: FilePath,
    label: str | int | None = None,
    encoding: str = "utf-8",
    columns: Sequence[str] | None = None,
) -> Numbers:
    """A table in which every column holds numbers, but those of the labels and the rows' names.

    Without `label`, the labels are the column `label` or `class`, if there is one. With
    `columns`, just those are the features, in that order, and other columns may hold anything.
    """
    wanted = [name for name in (label, *(columns or ())) if name is not None]
    with open_table(path, encoding=encoding, wanted=wanted) as table:
        if label is None:
            labels = table.find(LABEL_HEADERS, "--label")
        else:
            labels = table.column(label, option="--label")
        # Data frames save their index under an empty header.
        ids = 0 if table.header[:1] == [""] else table.find(ID_HEADERS, "--id")
        texts: dict[int, list[str]] = {column: [] for column in (labels, ids) if column is not None}
        features = [column for column in range(len(table.header)) if column not in texts]
        if columns is not None:
            features = [table.column(name, option="--columns") for name in columns]
        parser, parts = _Parser(table), []
        lines: list[int] = []
        for chunk_lines, cells in table.chunks():
            lines += chunk_lines
            parts.append([parser.parse(chunk_lines, cells[c], table.header[c]) for c in features])
            for column, values in texts.items():
                values += map(str, cells[column])
    if not lines or not features:
        raise InputError(f"{table.name}: there are no rows of numbers in it")
    parser.finish()
    matrix = np.concatenate([np.column_stack(part) for part in parts])
    if len(lines) > 1 and any(
        _TOTAL.fullmatch(t[-1]) and t.count(t[-1]) == 1 for t in texts.values()
    ):
        raise InputError(
            f"{table.name}:{lines[-1]}: this row holds totals, not a sample; remove it"
        )
    names = [table.header[column] for column in features]
    classes = None if labels is None else composed(texts[labels])
    return Numbers(names, matrix, classes, None if ids is None else texts[ids], lines)


class _Parser:
    """Parses columns, and checks that the whole file has one decimal mark."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._examples: dict[str, str] = {}  # for each mark, a place and value that has it
        self._comma_is_decimal = table.separator == ";"

    def parse(self, lines: Sequence[int], cells: list[Any], column: str) -> Floats:
        def describe(row: int) -> str:
            return f"{self._table.name}:{lines[row]}: {shown(cells[row])} in column {column!r}"

        texts = cells if self._table.separator else list(map(str, cells))
        joined = "".join(texts)
        if "," in joined:
            self._comma_is_decimal |= any("," in t and not THOUSANDS.fullmatch(t) for t in texts)
        for mark in ".,":
            if mark in joined and mark not in self._examples:
                self._examples[mark] = describe(next(i for i, t in enumerate(texts) if mark in t))
        if "," in joined:
            texts = [text.replace(",", ".") for text in texts]
        values = None
        if "_" not in joined:  # which float() would skip
            with suppress(ValueError):
                values = np.fromiter(map(float, texts), float, len(texts))
        if values is None:
            values = np.fromiter(map(_number, texts), float, len(texts))
        if (bad := np.isinf(values)).any():
            raise InputError(
                f"{describe(int(bad.argmax()))} is not a finite number; write numbers without "
                "units or thousands marks, name a column of labels with --label, or choose the "
                "numeric ones with --columns"
            )
        return values

    def finish(self) -> None:
        comma, point = self._examples.get(","), self._examples.get(".")
        if comma and point:
            raise InputError(f"{comma} has a comma, but {point} has a point; use one decimal mark")
        if comma and not self._comma_is_decimal:
            raise InputError(f"{comma} may have a decimal or a thousands comma; write it without")


def _number(text: str) -> float:
    """The value, NaN if it is missing, or infinity if it is no number."""
    try:
        return math.inf if "_" in text else float(text)
    except ValueError:
        return math.nan if text.lower() in MISSING else math.inf
