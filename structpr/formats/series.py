"""Series of numbers, one a row. Unlike the rows of other tables, they may differ in length."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.errors import InputError
from structpr.formats.files import FilePath
from structpr.formats.headers import ID_HEADERS
from structpr.formats.sources import Source, open_source
from structpr.formats.tables import Cell, Places, Row, Table, composed, refuse_totals, table_of

_FIRST_ROWS = 200  # which show what the columns hold
_CHUNK_VALUES = 1_000_000
_JSON_KEYS = ("series", "values", "image", "contour", "string")  # a bare list has the last
_FRACTION = re.compile(r"[-+]?\d*[.,]\d*[1-9]\d*([eE][-+]?\d+)?")
_ADVICE = ", name this column with --label or --id if that is what it holds, or else remove it"


@dataclass(frozen=True)
class Series:
    """One row of a file."""

    values: Floats
    id: str
    place: str
    label: str = ""
    group: str = ""
    line: int = 0
    is_column: bool = False  # whether it runs down the whole file instead


@dataclass(frozen=True)
class SeriesOptions:
    """Columns by name or 1-based number. The label "none" says that there is no such column."""

    label: str | None = None
    id: str | None = None
    group: str | None = None
    encoding: str = "utf-8"
    labelled: bool = False  # every row must have a label; without a header, it comes first


def read_series(path: FilePath, options: SeriesOptions | None = None) -> Iterator[list[Series]]:
    """`series_in` a file."""
    options = options or SeriesOptions()
    with open_source(path, options.encoding) as source:
        yield from series_in(source, options)


def series_in(source: Source, options: SeriesOptions) -> Iterator[list[Series]]:
    """The rows of a table, in chunks of bounded size. A lone column is a single series."""
    table = table_of(source, [options.label, options.id, options.group], ragged=True)
    if not table.header:
        return
    roles = _roles(table, options)
    rows = iter(table)
    first = list(islice(rows, _FIRST_ROWS))
    if table.separator and first and not roles and not any(any(row[1:]) for _, row in first):
        all_series = iter([_lone_column(table, chain(first, rows))])
    else:
        all_series = _each_row(table, chain(first, rows), roles, options.labelled)
    chunk = list(islice(all_series, _FIRST_ROWS))
    table.parser.check_marks()
    if table.separator and options.label is None and len(chunk) > 1:
        _check_columns(table, chunk, roles)
    size = sum(each.values.size for each in chunk)
    for series in all_series:
        if size > _CHUNK_VALUES:
            yield chunk
            chunk = []
            size = 0
        table.parser.check_marks()
        chunk.append(series)
        size += series.values.size + 100
    if chunk:
        refuse_totals([each.label for each in chunk], chunk[-1].place)
        refuse_totals([each.id for each in chunk], chunk[-1].place)
        yield chunk


def _roles(table: Table, options: SeriesOptions) -> dict[str, int]:
    """The columns that hold no values, by what they hold."""
    found = {
        "id": table.find(options.id, ID_HEADERS, "--id"),
        "group": table.find(options.group, (), "--group"),
    }
    first_is_free = not table.has_header and 0 not in found.values()
    if options.labelled and options.label is None and first_is_free:
        found["label"] = 0
    elif options.labelled:
        found["label"] = table.column(options.label, table.label_headers, "--label")
    elif options.label != "none":
        found["label"] = table.find(options.label, table.label_headers, "--label")
    if table.has_index and 0 not in found.values():
        found["id" if found["id"] is None else "index"] = 0
    return {role: column for role, column in found.items() if column is not None}


def _lone_column(table: Table, rows: Iterable[Row]) -> Series:
    mark = table.separator or ""
    cells = {line: mark.join(row).rstrip(mark) for line, row in rows}
    values = _values(table, list(cells.values()), list(cells), 0)
    return Series(values, "1", table.name, line=min(cells), is_column=True)


def _each_row(
    table: Table, rows: Iterable[Row], roles: dict[str, int], labelled: bool
) -> Iterator[Series]:
    taken = sorted(set(roles.values()), reverse=True)
    keyed = [table.find(None, [key], "--column") for key in _JSON_KEYS if not table.separator]
    for count, (line, row) in enumerate(rows, 1):
        place = f"{table.name}:{line}"
        if taken and len(row) <= taken[0]:
            raise InputError(f"{place}: the row ends before column {taken[0] + 1}")
        texts = {role: str(row[column]) for role, column in roles.items()}
        if labelled and not texts["label"]:
            raise InputError(f"{place}: the label is empty")
        if table.separator:
            columns = list(range(len(row)))
            for column in taken:
                del row[column], columns[column]
            values = _values(table, row, line, columns)
        elif filled := [column for column in keyed if column is not None and row[column] != ""]:
            values = _nested_values(table, row[filled[0]], line, filled[0])
        else:
            keys = ", ".join(_JSON_KEYS[:-1])
            raise InputError(f"{place}: the object needs one of the keys {keys}")
        if not values.size:
            raise InputError(f"{place}: there is no series of numbers in this row")
        label = _label(texts.get("label", ""))
        name = texts.get("id") or str(count)
        yield Series(values, name, place, label, texts.get("group", ""), line)


def _check_columns(table: Table, first: list[Series], roles: dict[str, int]) -> None:
    """Refuse a table whose labels would be taken for values, or whose values for labels."""
    if "label" in roles:
        fractions = {each.label for each in first if _FRACTION.fullmatch(each.label)}
        if not table.has_header and 2 * len(fractions) > len(first):
            raise InputError(
                f"{table.name}: column 1 looks like values; "
                "give the number of the column of labels with --label"
            )
        return
    rows = [each.values for each in first if len(each.values) > 2]
    pairs = not rows and not roles and table.separator == "," and len(first) > 2
    if pairs and not any((each.values % 1).any() for each in first):
        raise InputError(
            f"{table.name}: this may be one column with decimal commas; "
            "write points if so, or else say --label none"
        )
    if len(rows) < 2 or np.mean(np.concatenate([row[1:-1] for row in rows]) % 1 == 0) >= 0.5:
        return
    columns = [at for at in range(len(rows[0]) + len(roles)) if at not in roles.values()]
    for end in 0, -1:
        found = {row[end] for row in rows}
        # Many series begin at zero, and many end at one and the same value.
        suspect = 1 < len(found) < len(rows) if end else found != {0}
        if suspect and not any(value % 1 for value in found):
            raise InputError(
                f"{table.name}: column {columns[end] + 1} looks like labels; "
                f"say --label {columns[end] + 1} if so, or else --label none"
            )


def _values(table: Table, cells: list[Cell], lines: Places, columns: Places) -> Floats:
    """The numbers, without the missing ones that pad a short series at its end."""
    values = table.numbers(cells, lines, columns, _ADVICE)
    missing = np.isnan(values)
    if not missing.any():
        return values
    length = int(missing.argmax())
    if not missing[length:].all():
        cell = table.describe(cells, lines, columns, length)
        raise InputError(f"{cell} leaves a gap in the series; fill it in")
    return values[:length]


def _nested_values(table: Table, value: Cell, line: int, column: int) -> Floats:
    """A JSON list of numbers, or an image or a contour as a list of such lists."""
    nested = np.array(value, object)
    cells = nested.ravel().tolist() if nested.ndim else []
    if bool in map(type, cells):  # as in a binary image
        cells = [int(cell) if isinstance(cell, bool) else cell for cell in cells]
    values = _values(table, cells, line, column)
    if nested.ndim > 1 and values.size < nested.size:
        raise InputError(f"{table.name}:{line}: the last value is missing; fill it in")
    return values.reshape(nested.shape) if nested.ndim > 1 else values


def _label(text: str) -> str:
    """The UCR archive writes its labels as floats, such as 1.0000000e+00."""
    whole = re.fullmatch(r"[-+]?\d\.\d+[eE][-+]\d\d", text) and float(text).is_integer()
    return str(int(float(text))) if whole else composed([text])[0]
