"""Series of numbers, one a row. Unlike the rows of other tables, they may differ in length."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.errors import InputError
from structpr.formats.arff import has_channels
from structpr.formats.decimals import NumberParser
from structpr.formats.files import FilePath
from structpr.formats.headers import ID_HEADERS, header_key
from structpr.formats.sources import Source, open_source
from structpr.formats.tables import (
    Cell,
    Places,
    Row,
    Table,
    composed,
    refuse_totals,
    shown,
    table_of,
)
from structpr.formats.ts import ts_cases

_FIRST_ROWS = 200  # which show what the columns hold
_CHUNK_VALUES = 250_000  # An encoder may make a hundred words of each.
_JSON_KEYS = ("series", "values", "image", "contour", "string")  # a bare list has the last
_FRACTION = re.compile(r"[-+]?\d*[.,]\d*[1-9]\d*([eE][-+]?\d+)?")
_ADVICE = ", name this column with --label or --id if that is what it holds, or else remove it"


@dataclass(frozen=True)
class Series:
    """One row of a file. Several channels are the rows of `values`."""

    values: Floats
    id: str
    place: str
    label: str = ""
    group: str = ""
    line: int = 0
    is_column: bool = False  # whether it runs down the whole file instead
    kind: str = "series"  # or "image" or "contour", if JSON has it under that key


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
    with open_source(path, options.encoding, series=True) as source:
        yield from series_in(source, options)


def series_in(source: Source, options: SeriesOptions) -> Iterator[list[Series]]:
    """The series of a file, in chunks of bounded size. A lone column is a single series."""
    all_series = (
        _ts_series(source, options) if source.format == "ts" else _table_series(source, options)
    )
    chunk: list[Series] = []
    size = 0
    for series in all_series:
        if size > _CHUNK_VALUES:
            yield chunk
            chunk = []
            size = 0
        chunk.append(series)
        size += series.values.size + 100
    if chunk:
        refuse_totals([each.label for each in chunk], chunk[-1].place)
        refuse_totals([each.id for each in chunk], chunk[-1].place)
        yield chunk


def _table_series(source: Source, options: SeriesOptions) -> Iterator[Series]:
    table = table_of(source, [options.label, options.id, options.group], ragged=True)
    if not table.header:
        return
    roles = _roles(table, options)
    rows = iter(table)
    first = list(islice(rows, _FIRST_ROWS))
    channels = has_channels(source.head)
    lone = not roles and not channels and not any(any(row[1:]) for _, row in first)
    if table.separator and first and lone:
        all_series = iter([_lone_column(table, chain(first, rows))])
    else:
        all_series = _each_row(table, chain(first, rows), roles, options.labelled, channels)
    early = list(islice(all_series, _FIRST_ROWS))
    table.parser.check_marks()
    if table.separator and options.label is None and len(early) > 1 and not channels:
        _check_columns(table, early, roles)
    for series in chain(early, all_series):
        table.parser.check_marks()
        yield series


def _ts_series(source: Source, options: SeriesOptions) -> Iterator[Series]:
    """The file says itself where its labels are, so --label can only ask for them."""
    other = None if options.label in ("label", "class", "none") else options.label
    source.refuse("ts", id=options.id, group=options.group)
    if other is not None:
        raise InputError(f"{source.name}: the labels of a .ts file go by --label class")
    wanted = options.labelled or options.label in ("label", "class")
    for count, case in enumerate(ts_cases(source), 1):
        place = f"{source.name}:{case.line}"
        if wanted and not case.label:
            raise InputError(f"{source.name}: there are no labels in it, by its @classLabel")
        label = "" if options.label == "none" else _label(case.label)
        yield Series(
            _channel_values(place, case.channels), str(count), place, label, line=case.line
        )


def _channel_values(place: str, channels: list[str]) -> Floats:
    """One series, or a row for each of several channels, from numbers with commas between them."""
    rows = []
    for channel, text in enumerate(channels, 1):
        cells = list(map(str.strip, text.split(",")))

        def describe(at: int, cells: list[str] = cells, channel: int = channel) -> str:
            return f"{place}: {shown(cells[at])}, value {at + 1} of channel {channel},"

        rows.append(_unpadded(NumberParser().parse(cells, describe, ""), describe))
    if not any(map(len, rows)):
        raise InputError(f"{place}: there is no series of numbers in this row")
    if len(lengths := sorted(set(map(len, rows)))) > 1:
        raise InputError(
            f"{place}: its channels have from {lengths[0]} to {lengths[-1]} values; "
            "those of one series must be equally long"
        )
    return rows[0] if len(rows) == 1 else np.array(rows)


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
    table: Table, rows: Iterable[Row], roles: dict[str, int], labelled: bool, channels: bool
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
        kind = "series"
        if channels:
            cells = [cell for column, cell in enumerate(row) if column not in taken]
            values = _channel_values(place, _relational(place, cells))
        elif table.separator:
            columns = list(range(len(row)))
            for column in taken:
                del row[column], columns[column]
            values = _values(table, row, line, columns)
        elif filled := [column for column in keyed if column is not None and row[column] != ""]:
            values = _nested_values(table, row[filled[0]], line, filled[0])
            if (key := header_key(table.header[filled[0]])) in ("image", "contour"):
                kind = key
        else:
            keys = ", ".join(_JSON_KEYS[:-1])
            raise InputError(f"{place}: the object needs one of the keys {keys}")
        if not values.size:
            raise InputError(f"{place}: there is no series of numbers in this row")
        label = _label(texts.get("label", ""))
        name = texts.get("id") or str(count)
        yield Series(values, name, place, label, texts.get("group", ""), line, kind=kind)


def _relational(place: str, cells: list[Cell]) -> list[str]:
    """The channels in the one cell of a row of ARFF that holds numbers."""
    if len(cells) != 1:
        raise InputError(
            f"{place}: ARFF of several channels has them all in one quoted value, but this row has "
            f"{len(cells)} beside any label"
        )
    return str(cells[0]).split("\\n")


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
    return _unpadded(values, partial(table.describe, cells, lines, columns))


def _unpadded(values: Floats, describe: Callable[[int], str]) -> Floats:
    missing = np.isnan(values)
    if not missing.any():
        return values
    length = int(missing.argmax())
    if not missing[length:].all():
        raise InputError(f"{describe(length)} leaves a gap in the series; fill it in")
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
