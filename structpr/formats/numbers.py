"""Tables of features: numbers, and categories that become numbers."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.errors import InputError, StructprWarning
from structpr.formats.categories import MOST_CATEGORIES, Coding, categories_in, is_numeric, is_text
from structpr.formats.files import FilePath
from structpr.formats.headers import ID_HEADERS
from structpr.formats.sources import note
from structpr.formats.tables import Cell, Table, composed, open_table, refuse_totals, shown

_ADVICE = (
    ", name a column of labels with --label or of categories with --categories, "
    "or choose the features with --columns"
)
_MOST_CELLS = 200_000_000  # of the indicators


@dataclass(frozen=True)
class Numbers:
    """Feature vectors, one a row."""

    columns: list[str]
    values: Floats  # (rows, columns), NaN where a value is missing
    labels: list[str] | None  # "" where a row has none
    ids: list[str] | None
    lines: list[int]
    groups: list[str] | None = None
    coding: Coding | None = None  # if some columns of the file hold categories


@dataclass(frozen=True)
class CategoryOptions:
    """Which columns hold categories. By default those that hold only names."""

    named: Sequence[str] = ()  # more such columns, whatever they hold
    indicators: bool = True  # as in `Coding`
    known: Coding | None = None  # that of a saved model, which settles everything
    guess: bool = True  # false for a saved model that has no categories


def read_numbers(
    path: FilePath,
    label: str | int | None = None,
    encoding: str = "utf-8",
    columns: Sequence[str] | None = None,
    group: str | None = None,
    categories: CategoryOptions | None = None,
) -> Numbers:
    """A table in which every column is a feature, but those of labels, groups and rows' names.

    Without `label`, the labels are the column `label` or `class`, if there is one. With
    `columns`, just those are the features, in that order, and other columns may hold anything.
    """
    options = categories or CategoryOptions()
    with open_table(path, encoding, [label, group, *(columns or ()), *options.named]) as table:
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
        said = _said(table, features, options)
        names: dict[int, list[str]] = {at: [] for at in said}
        parts: dict[int, list[Floats]] = {at: [] for at in features}
        lines: list[int] = []
        for chunk_lines, cells in table.chunks((), range(len(table.header))):
            if not lines and options.guess and options.known is None:
                names |= {at: [] for at in features if _holds_names(cells[at])}
            if not lines and (numeric := parts.keys() - names.keys() - texts.keys()):
                table.shortcut = partial(table.parser.cut_columns, numeric)
            lines += chunk_lines
            for at in (at for at in parts if at not in names):
                parts[at].append(table.numbers(cells[at], chunk_lines, at, _ADVICE))
            for at, values in (*texts.items(), *names.items()):
                values += map(str, cells[at])
    if not lines or not features:
        raise InputError(f"{table.name}: there are no rows of numbers in it")
    table.parser.check_marks()
    if groups is not None:
        table.require_text(lines, texts[groups], "group")
    for values in (*texts.values(), *names.values()):
        refuse_totals(values, f"{table.name}:{lines[-1]}")
    names = {at: composed(values) for at, values in names.items()}
    coding = _coding(table, lines, features, names, said, options)
    blocks = [
        coding.coded(column, names[at]) if at in names else np.concatenate(parts[at])
        for column, at in enumerate(features)
    ]
    return Numbers(
        coding.features,
        np.column_stack(blocks),
        None if labels is None else composed(texts[labels]),
        None if ids is None else texts[ids],
        lines,
        None if groups is None else composed(texts[groups]),
        coding if names else None,
    )


def _said(table: Table, features: list[int], options: CategoryOptions) -> list[int]:
    """The columns that hold categories by the options, and not by a guess."""
    if options.known is not None:
        if len(features) != len(options.known.columns):
            raise InputError(
                f"the model takes {len(options.known.columns)} columns, but --columns names "
                f"{len(features)}"
            )
        return [at for at, own in zip(features, options.known.categories, strict=True) if own]
    said = [table.column(name, (), "--categories") for name in options.named]
    if strays := [at for at in said if at not in features]:
        column = shown(table.header[strays[0]])
        raise InputError(f"{table.name}: --categories names {column}, which is not a feature")
    return said


def _holds_names(cells: list[Cell]) -> bool:
    plain = all(isinstance(cell, str) and not is_numeric(cell) for cell in cells)
    return plain and any(map(is_text, cells))


def _coding(
    table: Table,
    lines: list[int],
    features: list[int],
    names: dict[int, list[str]],
    said: list[int],
    options: CategoryOptions,
) -> Coding:
    headers = tuple(table.header[at] for at in features)
    if options.known is not None:
        for at, known in zip(features, options.known.categories, strict=True):
            if known and (new := sorted({*categories_in(names[at])} - {*known})):
                place = table.describe(names[at], lines, at, names[at].index(new[0]))
                _warn(f"{place} was not in training, and counts as none of its categories")
        return replace(options.known, columns=headers)
    found = {at: _categories(table, lines, at, cells, at in said) for at, cells in names.items()}
    coding = Coding(headers, tuple(map(found.get, features)), options.indicators)
    if found and len(coding.features) * len(lines) > _MOST_CELLS + len(features) * len(lines):
        raise InputError(
            f"{table.name}: a feature for each category would make {len(coding.features):,} for "
            "each row, which is too many; leave some columns out with --columns"
        )
    for at in sorted(found.keys() - said):
        note(table.name, f"column {shown(table.header[at])} read as categories: {len(found[at])}")
    return coding


def _categories(
    table: Table, lines: list[int], at: int, cells: list[str], said: bool
) -> tuple[str, ...]:
    """Those of one column, unless it seems to hold something else."""
    categories = categories_in(cells)
    column = f"{table.name}: column {shown(table.header[at])}"
    if not categories:
        raise InputError(f"{column} is empty; leave it out with --columns")
    if len(categories) > MOST_CATEGORIES:
        raise InputError(
            f"{column} has {len(categories):,} categories, and {MOST_CATEGORIES:,} are the most; "
            "leave it out with --columns"
        )
    if not said and (number := next(filter(is_numeric, categories), None)):
        place = table.describe(cells, lines, at, cells.index(number))
        raise InputError(f"{place} is a number among names; correct it{_ADVICE}")
    if not said and 2 * len(categories) > len(cells):
        place = table.describe(cells, lines, at, cells.index(next(filter(is_text, cells))))
        raise InputError(
            f"{place} is not a finite number, and the column has too many different names to be "
            f"taken for categories; remove it{_ADVICE}"
        )
    spellings: dict[str, str] = {}
    for category in categories:
        if (other := spellings.setdefault(category.casefold(), category)) != category:
            _warn(f"{column} has {shown(other)} and {shown(category)}, which count as different")
    return categories


def _warn(message: str) -> None:
    warnings.warn(message, StructprWarning, stacklevel=2)
