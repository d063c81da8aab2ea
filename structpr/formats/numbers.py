"""Tables of numeric features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.errors import InputError
from structpr.formats.files import FilePath
from structpr.formats.headers import ID_HEADERS
from structpr.formats.tables import composed, open_table, refuse_totals

_ADVICE = ", name a column of labels with --label, or choose the numeric ones with --columns"


@dataclass(frozen=True)
class Numbers:
    """Feature vectors, one a row."""

    columns: list[str]
    values: Floats  # (rows, columns), NaN where a value is missing
    labels: list[str] | None  # "" where a row has none
    ids: list[str] | None
    lines: list[int]
    groups: list[str] | None = None


def read_numbers(
    path: FilePath,
    label: str | int | None = None,
    encoding: str = "utf-8",
    columns: Sequence[str] | None = None,
    group: str | None = None,
) -> Numbers:
    """A table in which every column holds numbers, but those of labels, groups and rows' names.

    Without `label`, the labels are the column `label` or `class`, if there is one. With
    `columns`, just those are the features, in that order, and other columns may hold anything.
    """
    with open_table(path, encoding, [label, group, *(columns or ())]) as table:
        labels = table.find(label, table.label_headers, "--label")
        groups = table.find(group, (), "--group")
        index = 0 if table.has_index else None
        ids = table.find(None, ID_HEADERS, "--id")
        ids = index if ids is None else ids
        texts: dict[int, list[str]] = {
            at: [] for at in (labels, ids, index, groups) if at is not None
        }
        features = [at for at in range(len(table.header)) if at not in texts]
        if columns is not None:
            features = [table.column(name, (), "--columns") for name in columns]
        parts = []
        lines: list[int] = []
        for chunk_lines, cells in table.chunks((), range(len(table.header))):
            lines += chunk_lines
            parts.append([table.numbers(cells[at], chunk_lines, at, _ADVICE) for at in features])
            for at, values in texts.items():
                values += map(str, cells[at])
    if not lines or not features:
        raise InputError(f"{table.name}: there are no rows of numbers in it")
    table.parser.check_marks()
    if groups is not None:
        table.require_text(lines, texts[groups], "group")
    for values in texts.values():
        refuse_totals(values, f"{table.name}:{lines[-1]}")
    return Numbers(
        [table.header[at] for at in features],
        np.concatenate([np.column_stack(part) for part in parts]),
        None if labels is None else composed(texts[labels]),
        None if ids is None else texts[ids],
        lines,
        None if groups is None else composed(texts[groups]),
    )
