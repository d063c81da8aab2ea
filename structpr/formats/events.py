"""Event logs as one trace per case: from XES, or from a table with one row per event."""

import sys
import warnings
from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from os import PathLike
from typing import NamedTuple

import numpy as np

from structpr.core.collector import without_cycles
from structpr.core.errors import InputError, StructprWarning
from structpr.formats import times, xes
from structpr.formats.files import FilePath, bare_name
from structpr.formats.frames import Frame, FrameTable, is_frame
from structpr.formats.records import Records, all_labelled
from structpr.formats.sources import Source, note, open_source
from structpr.formats.tables import Table, composed, shown, table_of
from structpr.formats.traces import Names, Traces

CASE_HEADERS = ("case", "case id", "case:concept:name", "caseid", "case-id", "trace", "trace id")
ACTIVITY_HEADERS = ("activity", "activity name", "concept:name", "event", "event name", "action")
TIME_HEADERS = (
    *("time", "timestamp", "time:timestamp", "time stamp", "datetime", "date time", "event time"),
    *("complete timestamp", "end time", "start timestamp", "start time", "date"),
)
LIFECYCLE_HEADERS = ("lifecycle:transition", "lifecycle transition", "lifecycle")
_ROLES = ("case", "activity", "time", "time")


class EventOptions(NamedTuple):
    case: str | None
    activity: str | None
    time: str | None
    time_format: str | None
    lifecycle: str
    classifier: str | None = None
    label: str | None = None  # a column, or an attribute of traces, with each case's class


def read_events(
    path: FilePath | Frame,
    case: str | None = None,
    activity: str | None = None,
    time: str | None = None,
    encoding: str = "utf-8",
    time_format: str | None = None,
    lifecycle: str = "complete",
    classifier: str | None = None,
    label: str | None = None,
) -> Records:
    """The cases in order of first appearance, each with its activities stably sorted by time.

    `time` may name a column of dates and one of times of day, as in "date+time". `time_format`
    is "day-first", "month-first", "year-first", "number" or a pattern of `datetime.strptime`.
    `lifecycle` lists the transitions whose events are kept, with commas between, or is "all".

    A pandas or Polars dataframe may stand for the file. In XES the names are keys of attributes,
    `classifier` is one that the log declares, and events are sorted only if `time` is given.
    `label` names the column, or the attribute of traces, that gives the cases their `labels`.
    """
    options = EventOptions(case, activity, time, time_format, lifecycle, classifier, label)
    if is_frame(path):
        return _table_cases(FrameTable(path), options, copied=False)
    if not isinstance(path, str | PathLike):
        raise TypeError(f"expected a path, or a pandas or Polars dataframe, not {path!r:.60}")
    with open_source(path, encoding, events=True) as source:
        return case_records(source, options)


def labelled_cases(paths: Iterable[FilePath], options: EventOptions, encoding: str) -> Records:
    """The cases of some logs. With no `label` among the options, a file's name is their label."""

    def read(path: FilePath) -> list[Records]:
        with open_source(path, encoding, events=True) as source:
            records = case_records(source, options)
        if options.label is None:
            name = "main" if path == "-" else bare_name(path)
            records = replace(records, labels=[name] * len(records))
        return [records]

    return all_labelled(paths, read, "cases")


def case_records(source: Source, options: EventOptions, copied: bool = False) -> Records:
    """The cases of a log. Those that are to be `copied` come with their text, or with its lines."""
    if source.format == "xes":
        return _xes_cases(source, options, copied)
    case_names = [options.case] if options.case else CASE_HEADERS
    activity_names = [options.activity] if options.activity else ACTIVITY_HEADERS
    return _table_cases(table_of(source, [*case_names, *activity_names]), options, copied)


def _xes_cases(source: Source, options: EventOptions, copied: bool) -> Records:
    name = source.name
    if options.classifier is not None and options.activity is not None:
        raise InputError("--classifier and --activity both say what names the activities; give one")
    if options.time_format is not None and options.time is None:
        raise InputError(f"{name}: --time-format needs an attribute of times; name it with --time")
    activity = options.activity or xes.NAME
    log = xes.XesLog(source, options.classifier, activity, options.time or xes.TIME, copied)
    if not log.traces:
        note(name, "there are no traces in it")
        return Records([], [], None, [], [])
    traces = Traces(np.arange(len(log.lines)), np.array(log.offsets()))
    if kept := _kept(name, log.transitions if log.lines else None, options.lifecycle):
        traces = traces.keeping(kept)
    if options.time is None:
        _check_order(name, traces, log.stamps)
    elif "" in log.stamps:
        line = log.lines[log.stamps.index("")]
        raise InputError(f"{name}: the event on line {line} has no {shown(options.time)}")
    elif log.stamps:
        traces = _sorted(traces, log.stamps, options.time_format, name, log.lines)
    if options.case is None:
        numbered = enumerate(log.traces, 1)
        ids = [trace.attributes.get(xes.NAME) or str(number) for number, trace in numbered]
    else:
        ids = _trace_values(name, log, options.case)
    strings = traces.gathered(composed(log.activities))
    lines = [trace.line for trace in log.traces]
    labels = None if options.label is None else composed(_trace_values(name, log, options.label))
    return Records(composed(ids), strings, labels, lines, [name] * len(ids), None, log.excerpt())


def _trace_values(name: str, log: xes.XesLog, key: str) -> list[str]:
    for trace in log.traces:
        if not trace.attributes.get(key, "").strip():
            raise InputError(
                f"{name}: the trace on line {trace.line} has no {shown(key)}. "
                f"Its attributes are {xes.listing(list(trace.attributes))}"
            )
    return [trace.attributes[key].strip() for trace in log.traces]


def _check_order(name: str, traces: Traces, stamps: list[str]) -> None:
    """XES orders a trace's events itself, but a user should know if their times disagree."""
    count = 0
    for rows in traces.lists():
        with suppress(ValueError, TypeError):  # Times that are not used need not be valid.
            moments = [datetime.fromisoformat(stamps[row]) for row in rows if stamps[row]]
            if moments != sorted(moments):
                count += 1
    if count:
        message = f"{name}: in {count:,} of the traces the events are not in order of time"
        advice = f"they keep the file's order unless you give --time {xes.TIME}"
        warnings.warn(f"{message}; {advice}", StructprWarning, stacklevel=3)


@without_cycles()
def _table_cases(table: Table, options: EventOptions, copied: bool) -> Records:
    if options.classifier is not None:
        raise InputError(f"{table.name}: --classifier is for XES; name a column with --activity")
    chosen = [
        table.column(options.case, CASE_HEADERS, "--case"),
        table.column(options.activity, ACTIVITY_HEADERS, "--activity"),
        *_time_columns(table, options.time),
    ]
    timed = len(chosen) > 2
    transitions = table.find(None, LIFECYCLE_HEADERS, "--lifecycle")
    label = None if options.label is None else table.column(options.label, (), "--label")
    others = [at for at in range(len(table.header)) if at not in chosen]
    # Only a log without times is searched for them in its other columns.
    wanted = [at for at in (transitions, label) if at is not None] + ([] if timed else others)
    lines, (cases, activities), columns = _read_columns(table, chosen, wanted)
    if not lines:
        note(table.name, "there are no events in it")
        return Records([], [], None, [], [])
    stages = None if transitions is None else columns[transitions]
    kept = _kept(table.name, stages, options.lifecycle)

    ids, numbers = cases.coded()
    traces = Traces.of_cases(numbers)
    first_lines = [lines[row] for row in traces.rows[traces.offsets[:-1]].tolist()]
    own_lines = traces.gathered(lines) if copied else None
    labels = None if label is None else _labels(table, traces, columns[label], lines)
    if kept:
        traces = traces.keeping(kept)
    if timed:
        stamps = columns[chosen[2]]
        if len(chosen) > 3:
            stamps = list(map(" ".join, zip(stamps, columns[chosen[3]], strict=True)))
        traces = _sorted(traces, stamps, options.time_format, table.name, lines)
    else:
        samples = {at: columns[at][0] for at in others if at != label}
        _check_untimed(table, samples, options.time_format)
    strings = traces.gathered(*activities.coded())
    return Records(ids, strings, labels, first_lines, [table.name] * len(ids), own_lines)


def _read_columns(
    table: Table, chosen: list[int], others: list[int]
) -> tuple[Sequence[int], tuple[Names, Names], dict[int, list[str]]]:
    """The line of each row, the cases and the activities, and the remaining columns.

    Equal cells share their memory, except times.
    """
    lines = array("q")
    named = Names(), Names()
    remaining = [*chosen[2:], *others]
    columns: dict[int, list[str]] = {at: [] for at in remaining}
    for chunk_lines, cells in table.chunks(chosen, others):
        lines.extend(chunk_lines)
        for column, what in zip(cells[: len(chosen)], _ROLES, strict=False):
            table.require_text(chunk_lines, column, what)
        for names, column in zip(named, cells, strict=False):
            names.extend(column)
        for at, column in dict(zip(remaining, cells[2:], strict=True)).items():
            repeats = table.separator is not None and at not in chosen[2:]
            columns[at] += map(sys.intern, column) if repeats else column
    return lines, named, columns


def _labels(table: Table, traces: Traces, cells: list[str], lines: Sequence[int]) -> list[str]:
    """Each case's label, which may be on any or all of its rows."""
    labels = []
    for rows in traces.lists():
        filled = [row for row in rows if cells[row]] or rows[:1]
        texts = [cells[row] for row in filled]
        table.require_text([lines[row] for row in filled], texts, "label")
        first, *rest = composed(texts)
        for row, other in zip(filled[1:], rest, strict=True):
            if other != first:
                raise InputError(
                    f"{table.name}:{lines[row]}: this case has both {shown(first)} and "
                    f"{shown(other)} in a column that must have one value for each case"
                )
        labels.append(first)
    return labels


def _time_columns(table: Table, time: str | None) -> list[int]:
    if time is not None:
        names = [time] if table.find(None, [time], "--time") is not None else time.split("+", 1)
        return [table.column(name, (), "--time") for name in names]
    day, clock = (table.find(None, [name], "--time") for name in ("date", "time"))
    if day is not None and clock is not None:
        return [day, clock]
    found = table.find(None, TIME_HEADERS, "--time")
    return [] if found is None else [found]


def _kept(name: str, cells: list[str] | None, lifecycle: str) -> list[bool] | None:
    """Whether each event has a wanted transition, or None if all are to be kept."""
    wanted = {each.strip().lower() for each in lifecycle.split(",")}
    if wanted == {"all"} or (cells is None and wanted == {"complete"}):
        return None
    if cells is None:
        raise InputError(f"{name}: --lifecycle needs a column {LIFECYCLE_HEADERS[0]!r}")
    # XES takes an event without a transition to be complete.
    transitions = [sys.intern(str(cell).lower()) or "complete" for cell in cells]
    if lacking := wanted.difference(transitions):
        raise InputError(
            f"{name}: no event has the transition {min(lacking)!r}; give --lifecycle all, "
            f"or some of {', '.join(map(shown, sorted(set(transitions))[:20]))}"
        )
    kept = [each in wanted for each in transitions]
    if not all(kept):
        listed = " and ".join(sorted(wanted))
        others = ", ".join(map(shown, sorted(set(transitions) - wanted)[:20]))
        note(name, f"only {listed} events are read; --lifecycle all keeps {others} too")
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
    traces: Traces,
    stamps: list[str],
    time_format: str | None,
    name: str,
    lines: Sequence[int],
) -> Traces:
    def complain(value: str, fault: str) -> InputError:
        return InputError(f"{name}:{lines[stamps.index(value)]}: the time {shown(value)} {fault}")

    orders = {
        reading: traces.sorted_by(keys)
        for reading, keys in times.readings(stamps, time_format, complain).items()
    }
    first, *rivals = orders
    for rival in rivals:
        moved = orders[first].rows[orders[first].rows != orders[rival].rows]
        if len(moved):
            raise complain(
                stamps[moved[0]],
                f"may be {first} or {rival}, and the order of events depends on it; "
                f"choose with --time-format {first} or --time-format {rival}",
            )
    return orders[first]
