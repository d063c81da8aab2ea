"""Series of numbers, one a row. Unlike the rows of a table, they may differ in length."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.errors import InputError
from structpr.formats.files import FilePath, name_of, open_text
from structpr.formats.layout import ID_HEADERS, LABEL_HEADERS, NUMBER, csv_reader, header_key
from structpr.formats.records import composed
from structpr.formats.tables import shown

_HEAD, _CHUNK = 200, 1_000_000  # rows that show the layout; numbers in one chunk
_TOTAL = re.compile(r"(grand )?totals?\W*", re.IGNORECASE)
_SERIES_KEYS = ("series", "values", "image", "contour")


@dataclass(frozen=True)
class Series:
    """One row of a file."""

    values: Floats
    id: str
    place: str
    label: str = ""
    group: str = ""


@dataclass(frozen=True)
class SeriesOptions:
    """Columns by name or 1-based number. The label "none" says that there is no such column."""

    label: str | None = None
    id: str | None = None
    group: str | None = None
    encoding: str = "utf-8"
    labelled: bool = False  # every row must have a label; without a header, it comes first


def read_series(path: FilePath, options: SeriesOptions | None = None) -> Iterator[list[Series]]:
    """The rows of CSV, TSV, space-separated text or JSON Lines, in chunks of bounded size.

    A file with just one number on each line is a single series.
    """
    options, name = options or SeriesOptions(), name_of(path)
    with open_text(path, options.encoding) as file:
        lines = ((n, line) for n, line in enumerate(file, 1) if re.search(r"[^\s,;]", line))
        head = list(islice(lines, _HEAD))
        nested = bool(head) and head[0][1].lstrip()[0] in "[{"
        chunk: list[Series] = []
        size, totals, series = 0, 0, None
        for series in (_json_rows if nested else _text_rows)(name, head, lines, options):
            if options.labelled and not series.label:
                raise InputError(f"{series.place}: the label is empty")
            chunk.append(series)
            totals += _is_total(series)
            if (size := size + series.values.size + 100) > _CHUNK:
                yield chunk
                chunk, size = [], 0
        if series and totals == 1 and _is_total(series):
            raise InputError(f"{series.place}: this row holds totals, not a sample; remove it")
        if chunk:
            yield chunk


def _is_total(series: Series) -> bool:
    return bool(_TOTAL.fullmatch(series.label) or _TOTAL.fullmatch(series.id))


def _values(cells: Any, place: str) -> Floats:
    try:
        values = np.array(cells, float)
    except (TypeError, ValueError, OverflowError):
        flat = isinstance(cells, list) and all(isinstance(cell, str) for cell in cells)
        bad = next((c for c in cells if not NUMBER.fullmatch(c)), "") if flat else cells
        raise InputError(
            f"{place}: {shown(bad) if bad else 'an empty cell'} is not a number; name a column of "
            "labels with --label, and fill any gaps in"
        ) from None
    if not values.size or not values.ndim:
        raise InputError(f"{place}: there is no series of numbers in this row")
    if not np.isfinite(values).all():
        at = int(np.isfinite(values).argmin())
        raise InputError(
            f"{place}: value {at + 1} is {'NaN' if np.isnan(values.flat[at]) else 'infinite'}; "
            "fill gaps in first, and cut off any padding, since rows may differ in length"
        )
    return values


def _label(text: str) -> str:
    """The UCR archive writes its labels as floats, such as 1.0000000e+00."""
    whole = re.fullmatch(r"[-+]?\d\.\d+[eE][-+]\d\d", text) and float(text).is_integer()
    return str(int(float(text))) if whole else composed([text])[0]


def _json_rows(
    name: str, head: list[tuple[int, str]], rest: Iterable[tuple[int, str]], options: SeriesOptions
) -> Iterator[Series]:
    for count, (line, text) in enumerate(chain(head, rest), 1):
        place = f"{name}:{line}"
        try:
            row = json.loads(text)
        except (ValueError, RecursionError):
            raise InputError(f"{place}: not a line of JSON: {shown(text.strip())}") from None
        row = (
            {header_key(k): v for k, v in row.items()} if isinstance(row, dict) else {"series": row}
        )
        texts = []
        for given, usual in _wanted(options).values():
            if given not in (None, "none", *row):
                raise InputError(f"{place}: there is no {given!r} in this object")
            found = (row[key] for key in ([given] if given else usual) if row.get(key) is not None)
            texts.append(str(next(found, "")))
        if not (keys := [key for key in _SERIES_KEYS if key in row]):
            raise InputError(f"{place}: the object needs one of the keys {', '.join(_SERIES_KEYS)}")
        label, own, group = texts
        yield Series(_values(row[keys[0]], place), own or str(count), place, _label(label), group)


def _wanted(options: SeriesOptions) -> dict[str, tuple[str | None, tuple[str, ...]]]:
    """For the label, the id and the group: the column that was asked for, and its usual names."""
    usual = {"label": LABEL_HEADERS, "id": ID_HEADERS, "group": ()}
    given = {key: getattr(options, key) for key in usual}
    return {key: (given[key] and header_key(given[key]), names) for key, names in usual.items()}


def _cells(line: str, separator: str, place: str) -> list[str]:
    if line.count('"') % 2:
        raise InputError(f"{place}: a quote is not closed on this line")
    if separator == " ":
        return line.split()
    cells = (
        next(iter(csv_reader([line], separator, False))) if '"' in line else line.split(separator)
    )
    cells = list(map(str.strip, cells))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _header_row(rows: list[list[str]], names: set[str]) -> int:
    """The index of the header, which only a title may lie above, or -1."""
    for index, row in enumerate(rows):
        counting = [str(number) for number in range(len(row))]  # how pandas heads a bare matrix
        below = rows[index + 1] if index + 1 < len(rows) else []
        bare = row == counting and len(row) == len(below) > 2 and "." in "".join(below)
        if bare or row == ["", *counting[:-1]] or not names.isdisjoint(map(header_key, row)):
            return index
        if any(map(NUMBER.fullmatch, row)) and (len(row) > 2 or len(below) <= len(row)):
            return index - 1
    return -1


def _columns(
    name: str, header: list[str], rows: list[list[str]], options: SeriesOptions
) -> dict[str, int]:
    keys, columns = list(map(header_key, header)), {}
    for role, (given, usual) in _wanted(options).items():
        if found := [keys.index(key) for key in ([given] if given else usual) if key in keys]:
            columns[role] = found[0]
        elif given and given.isdecimal() and int(given):
            columns[role] = int(given) - 1
        elif given and given != "none":
            listed = f"the headers are {', '.join(header):.200}" if header else "there is no header"
            raise InputError(f"{name}: there is no column {given!r} for --{role}; {listed}")
    if keys[:1] == [""] and 0 not in columns.values():
        columns["index" if "id" in columns else "id"] = 0
    if "label" in columns or (header and not options.labelled):
        return columns
    if options.labelled and (header or options.label or 0 in columns.values()):
        raise InputError(f"{name}: there is no column 'label' or 'class'; name it with --label")
    if options.labelled:
        return columns | {"label": 0}
    # A label that is taken for a sample would change the symbols without a word.
    numbers = [[c.replace(",", ".") for c in row if NUMBER.fullmatch(c)] for row in rows]
    whole = [[float(cell).is_integer() for cell in row] for row in numbers if len(row) > 2]
    firsts, others = [row[0] for row in whole], [each for row in whole for each in row[1:]]
    starts_at_zero = all(row and not float(row[0]) for row in numbers)
    labels = len(firsts) > 1 and all(firsts) and 2 * sum(others) < len(others)
    if labels and not starts_at_zero and not options.label and 0 not in columns.values():
        raise InputError(
            f"{name}: the first column looks like labels; say --label 1 if so, or else --label none"
        )
    return columns


def _text_rows(
    name: str, head: list[tuple[int, str]], rest: Iterable[tuple[int, str]], options: SeriesOptions
) -> Iterator[Series]:
    if not head:
        return
    last = head[-1][1].strip()
    last = "".join(text for _, text in head[-5:]) if NUMBER.fullmatch(last) else last
    spaced = r"(?<![,\s]) +[-+.\d]" if re.fullmatch(r"[-+.,\deE\s]+", last) else "$^"
    marks = {"\t": "\t", ";": ";", " ": spaced, ",": ","}
    separator = next((mark for mark, sign in marks.items() if re.search(sign, last)), " ")
    rows = [_cells(text, separator, f"{name}:{line}") for line, text in head]
    names = {key for given, usual in _wanted(options).values() for key in (given or "", *usual)}
    top = _header_row(rows, {key for key in names - {"", "none"} if not key.isdecimal()})
    # A line that is much narrower than the rows below it is a title, and names no columns.
    header = rows[top] if top >= 0 and 2 * len(rows[top]) > len(rows[-1]) - 2 else []
    header = rows[top] if top >= 0 and not names.isdisjoint(map(header_key, rows[top])) else header
    columns = _columns(name, header, rows[top + 1 :], options)
    placed = ((f"{name}:{line}", text) for line, text in chain(head[top + 1 :], rest))
    lines = ((place, _cells(text, separator, place)) for place, text in placed)
    if not columns and {len(row) for row in rows[top + 1 :]} == {1}:
        values = [_values([separator.join(cells)], place) for place, cells in lines]
        yield Series(np.concatenate(values), "1", name)
        return
    for count, (place, cells) in enumerate(lines, 1):
        if len(cells) <= max(columns.values(), default=0):
            raise InputError(f"{place}: the row has only {len(cells)} cells")
        texts = {role: cells[column] for role, column in columns.items()}
        for column in sorted(set(columns.values()), reverse=True):
            del cells[column]
        while cells and not cells[-1]:  # a short series before a last column of labels
            cells.pop()
        if separator != "," and "," in "".join(cells):
            cells = [cell.replace(",", ".") for cell in cells]
        label, own = _label(texts.get("label", "")), texts.get("id") or str(count)
        yield Series(_values(cells, place), own, place, label, texts.get("group", ""))
