"""Event logs: one row per event, gathered into one trace per case."""

import warnings
from typing import NamedTuple

from structpr.core.errors import InputError, StructprWarning
from structpr.formats import times
from structpr.formats.files import FilePath
from structpr.formats.records import Records
from structpr.formats.sources import Source, note, open_source
from structpr.formats.tables import Table, composed, shown, table_of

CASE_HEADERS = ("case", "case id", "case:concept:name", "caseid", "case-id", "trace", "trace id")
ACTIVITY_HEADERS = ("activity", "activity name", "concept:name", "event", "event name", "action")
TIME_HEADERS = (
    *("time", "timestamp", "time:timestamp", "time stamp", "datetime", "date time", "event time"),
    *("complete timestamp", "end time", "start timestamp", "start time", "date"),
)
LIFECYCLE_HEADERS = ("lifecycle:transition", "lifecycle transition", "lifecycle")


class EventOptions(NamedTuple):
    case: str | None
    activity: str | None
    time: str | None
    time_format: str | None
    lifecycle: str


def read_events(
    path: FilePath,
    case: str | None = None,
    activity: str | None = None,
    time: str | None = None,
    encoding: str = "utf-8",
    time_format: str | None = None,
    lifecycle: str = "complete",
) -> Records:
    """The cases in order of first appearance, each with its activities stably sorted by time.

    `time` may name a column of dates and one of times of day, as in "date+time". `time_format`
    is "day-first", "month-first", "year-first", "number" or a pattern of `datetime.strptime`.
    `lifecycle` lists the transitions whose events are kept, with commas between, or is "all".
    """
    with open_source(path, encoding) as source:
        return case_records(source, EventOptions(case, activity, time, time_format, lifecycle))


def case_records(source: Source, options: EventOptions) -> Records:
    case_names = [options.case] if options.case else CASE_HEADERS
    activity_names = [options.activity] if options.activity else ACTIVITY_HEADERS
    table = table_of(source, [*case_names, *activity_names])
    chosen = [
        table.column(options.case, CASE_HEADERS, "--case"),
        table.column(options.activity, ACTIVITY_HEADERS, "--activity"),
        *_time_columns(table, options.time),
    ]
    timed = len(chosen) > 2
    transitions = table.find(None, LIFECYCLE_HEADERS, "--lifecycle")
    others = [at for at in range(len(table.header)) if at not in chosen]
    if timed:  # Only a log without times is searched for them in its other columns.
        others = [at for at in others if at == transitions]
    lines: list[int] = []
    columns: dict[int, list[str]] = {at: [] for at in (*chosen, *others)}
    for chunk_lines, cells in table.chunks(chosen, others):
        lines += chunk_lines
        for at, column in dict(zip((*chosen, *others), cells, strict=True)).items():
            columns[at] += column
    if not lines:
        note(table.name, "there are no events in it")
        return Records([], [], None, [], [])
    for at, what in zip(chosen, ("case", "activity", "time", "time"), strict=False):
        table.require_text(lines, columns[at], what)
    cases, activities = (composed(columns[at]) for at in chosen[:2])
    kept = _kept(table, None if transitions is None else columns[transitions], options.lifecycle)

    rows_of: dict[str, list[int]] = {}
    for row, name in enumerate(cases):
        rows_of.setdefault(name, []).append(row)
    traces = list(rows_of.values())
    own_lines = [list(map(lines.__getitem__, rows)) for rows in traces]
    first_lines = [each[0] for each in own_lines]
    if kept:
        traces = [list(filter(kept.__getitem__, rows)) for rows in traces]
    if timed:
        stamps = list(map(" ".join, zip(*(columns[at] for at in chosen[2:]), strict=True)))
        traces = _sorted(traces, stamps, options.time_format, table.name, lines)
    else:
        _check_untimed(table, {at: columns[at][0] for at in others}, options.time_format)
    strings = [list(map(activities.__getitem__, rows)) for rows in traces]
    return Records(list(rows_of), strings, None, first_lines, [table.name] * len(traces), own_lines)


def _time_columns(table: Table, time: str | None) -> list[int]:
    if time is not None:
        names = [time] if table.find(None, [time], "--time") is not None else time.split("+", 1)
        return [table.column(name, (), "--time") for name in names]
    day, clock = (table.find(None, [name], "--time") for name in ("date", "time"))
    if day is not None and clock is not None:
        return [day, clock]
    found = table.find(None, TIME_HEADERS, "--time")
    return [] if found is None else [found]


def _kept(table: Table, cells: list[str] | None, lifecycle: str) -> list[bool] | None:
    """Whether each event has a wanted transition, or None if all are to be kept."""
    wanted = {each.strip().lower() for each in lifecycle.split(",")}
    if wanted == {"all"} or (cells is None and wanted == {"complete"}):
        return None
    if cells is None:
        raise InputError(f"{table.name}: --lifecycle needs a column {LIFECYCLE_HEADERS[0]!r}")
    # XES takes an event without a transition to be complete.
    transitions = [str(cell).lower() or "complete" for cell in cells]
    if lacking := wanted.difference(transitions):
        raise InputError(
            f"{table.name}: no event has the transition {min(lacking)!r}; give --lifecycle all, "
            f"or some of {', '.join(map(shown, sorted(set(transitions))[:20]))}"
        )
    kept = [each in wanted for each in transitions]
    if not all(kept):
        listed = " and ".join(sorted(wanted))
        others = ", ".join(map(shown, sorted(set(transitions) - wanted)[:20]))
        note(table.name, f"only {listed} events are read; --lifecycle all keeps {others} too")
    return kept


def _check_untimed(table: Table, others: dict[int, str], time_format: str | None) -> None:
    """The file's order must not stand in silently for times under an unusual header."""
    if time_format is not None:
        raise InputError(
            f"{table.name}: --time-format needs a column of times; name it with --time"
        )
    for column, cell in others.items():
        if times.looks_like_time(str(cell)):
            raise InputError(
                f"{table.name}: the column {shown(table.header[column])} seems to hold times; "
                "name the column that orders the events with --time"
            )
    if others:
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
