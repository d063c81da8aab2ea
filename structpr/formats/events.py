"""Event logs: one row per event, gathered into one trace per case."""

from __future__ import annotations

import warnings

from structpr.core.errors import InputError, StructprWarning
from structpr.formats import times
from structpr.formats.files import FilePath
from structpr.formats.records import Records, composed
from structpr.formats.tables import Table, open_table, shown

CASE_HEADERS = ("case", "case id", "case:concept:name", "caseid", "case-id", "trace", "trace id")
ACTIVITY_HEADERS = ("activity", "activity name", "concept:name", "event", "event name", "action")
TIME_HEADERS = (
    *("time", "timestamp", "time:timestamp", "time stamp", "datetime", "date time", "event time"),
    *("complete timestamp", "end time", "start timestamp", "start time", "date"),
)


def read_events(
    path: FilePath,
    case: str | None = None,
    activity: str | None = None,
    time: str | None = None,
    encoding: str = "utf-8",
    time_format: str | None = None,
) -> Records:
    """The cases in order of first appearance, each with its activities stably sorted by time.

    `time` may name a column of dates and one of times of day, as in "date+time". `time_format`
    is "day-first", "month-first", "year-first" or a pattern of `datetime.strptime`.
    """
    wanted = [*([case] if case else CASE_HEADERS), *([activity] if activity else ACTIVITY_HEADERS)]
    with open_table(path, encoding=encoding, wanted=wanted) as table:
        chosen = [
            table.column(case, CASE_HEADERS, "--case"),
            table.column(activity, ACTIVITY_HEADERS, "--activity"),
            *_time_columns(table, time),
        ]
        timed = len(chosen) > 2
        lines: list[int] = []
        cases: list[str] = []
        activities: list[str] = []
        stamps: list[str] = []
        others = [] if timed else [c for c in range(len(table.header)) if c not in chosen]
        for chunk_lines, columns in table.chunks(chosen + others):
            for cells, what in zip(
                columns[: len(chosen)], ("case", "activity", "time", "time"), strict=False
            ):
                table.require_text(chunk_lines, cells, what)
            if others and not lines:
                _check_untimed(table, dict(zip(others, columns[2:], strict=True)))
            lines += chunk_lines
            cases += composed(columns[0])
            activities += composed(columns[1])
            if timed:
                stamps += map(" ".join, zip(*columns[2:], strict=True))

    rows_of: dict[str, list[int]] = {}
    for row, name in enumerate(cases):
        rows_of.setdefault(name, []).append(row)
    traces = list(rows_of.values())
    first_lines = [lines[rows[0]] for rows in traces]
    if stamps:
        traces = _sorted(traces, stamps, time_format, table.name, lines)
    strings = [list(map(activities.__getitem__, rows)) for rows in traces]
    return Records(list(rows_of), strings, None, first_lines, [table.name] * len(traces))


def _time_columns(table: Table, time: str | None) -> list[int]:
    if time is not None:
        names = [time] if table.find([time], "--time") is not None else time.split("+", 1)
        return [table.column(name, option="--time") for name in names]
    day, clock = table.find(["date"], "--time"), table.find(["time"], "--time")
    if day is not None and clock is not None:
        return [day, clock]
    found = table.find(TIME_HEADERS, "--time")
    return [] if found is None else [found]


def _check_untimed(table: Table, others: dict[int, list[str]]) -> None:
    """The file's order must not stand in silently for times under an unusual header."""
    for column, cells in others.items():
        if times.looks_like_time(str(cells[0])):
            raise InputError(
                f"{table.name}: the column {shown(table.header[column])} seems to hold times; "
                "name the column that orders the events with --time"
            )
    message = f"{table.name}: no column of times was found, so events keep the file's order"
    warnings.warn(f"{message}; name one with --time", StructprWarning, stacklevel=3)


def _sorted(
    traces: list[list[int]], stamps: list[str], time_format: str | None, name: str, lines: list[int]
) -> list[list[int]]:
    def complain(value: str, fault: str) -> InputError:
        return InputError(f"{name}:{lines[stamps.index(value)]}: the time {shown(value)} {fault}")

    orders = {
        reading: [sorted(rows, key=keys.__getitem__) for rows in traces]
        for reading, keys in times.readings(stamps, time_format, complain).items()
    }
    first, *rivals = orders
    for rival in rivals:
        for one, other in zip(orders[first], orders[rival], strict=True):
            if one != other:
                row = next(a for a, b in zip(one, other, strict=True) if a != b)
                raise complain(
                    stamps[row],
                    f"may be {first} or {rival}, and the order of events depends on it; "
                    f"choose with --time-format {first} or --time-format {rival}",
                )
    return orders[first]
