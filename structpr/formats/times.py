"""Putting the times of an event log in order."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from structpr.core.errors import InputError
from structpr.formats.layout import NUMBER, THOUSANDS
from structpr.formats.tables import shown

# The error for a value, given what is wrong with it.
Complaint = Callable[[str, str], InputError]

_CLOCK = re.compile(
    r"(?:^|,? +|T)(\d\d?):(\d\d)(?::(\d\d)([.,]\d+)?)? ?(?:([ap])\.?m\.?)? ?"
    r"(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?\Z",
    re.IGNORECASE,
)
_NANOSECONDS = re.compile(r":\d\d[.,]\d{6}(\d+)")
_NAMED_MONTHS = [
    form.replace("%b", month).replace("%Y", year)
    for form in ("%d %b %Y", "%b %d %Y")
    for month in ("%b", "%B")
    for year in ("%Y", "%y")
]
# Each reading of a date, with its patterns once the marks between the parts are spaces.
_READINGS = {
    "day-first": ["%d %m %Y", "%d %m %y", "%Y %m %d", *_NAMED_MONTHS],
    "month-first": ["%m %d %Y", "%m %d %y", "%Y %m %d", *_NAMED_MONTHS],
    "year-first": ["%y %m %d", "%Y %m %d"],
}


def looks_like_time(text: str) -> bool:
    """Whether a cell holds a date or a time of day."""
    return bool(_CLOCK.search(text) or re.fullmatch(r"\d+([-/.])\w+\1\d+", text))


def readings(
    values: list[str], time_format: str | None, complain: Complaint
) -> dict[str, list[Any]]:
    """Sort keys for the values, under each reading that suits them all. There is at least one."""
    if time_format is not None and time_format not in _READINGS:
        if "%" not in time_format:
            raise InputError(
                f"--time-format takes {', '.join(_READINGS)} or a pattern such as "
                f"'%d/%m/%Y %H:%M', not {time_format!r}"
            )
        fault = f"does not fit the pattern {time_format!r}"
        return {"": _each(values, lambda v: datetime.strptime(v, time_format), fault, complain)}
    if all(map(NUMBER.fullmatch, values)):
        return {"": _numbers(values, complain)}
    try:
        found = {"": list(map(datetime.fromisoformat, values))}
    except ValueError:
        found = _spreadsheet_readings(values, time_format, complain)
    moments = next(iter(found.values()))
    zoned = [moment.tzinfo is not None for moment in moments]
    if any(zoned) and not all(zoned):
        example = shown(values[zoned.index(True)])
        raise complain(values[zoned.index(False)], f"has no time zone, but {example} has one")
    if _NANOSECONDS.search(" ".join(values)):  # datetime keeps only six decimals
        rests = [match[1].rstrip("0") if (match := _NANOSECONDS.search(v)) else "" for v in values]
        return {name: list(zip(keys, rests, strict=True)) for name, keys in found.items()}
    return found


def _numbers(values: list[str], complain: Complaint) -> list[Decimal]:
    """Decimals, since a float cannot tell neighbouring nanoseconds since 1970 apart."""
    commas = [value for value in values if "," in value]
    grouped = all(map(THOUSANDS.fullmatch, commas))
    if commas and (any("." in v for v in values) or (grouped and len(commas) < len(values))):
        raise complain(commas[0], "may have a decimal or a thousands comma; write it without")
    return [Decimal(value.replace(",", ".")) for value in values]


def _each(
    values: Iterable[str], parse: Callable[[str], Any], fault: str, complain: Complaint
) -> list[Any]:
    parsed = []
    for value in values:
        try:
            parsed.append(parse(value))
        except (ValueError, re.error):
            raise complain(value, fault) from None
    return parsed


def _spreadsheet_readings(
    values: list[str], chosen: str | None, complain: Complaint
) -> dict[str, list[datetime]]:
    fault = "is not a date or time in the form of the others; --time-format takes a pattern"
    parts = _each(values, _day_and_clock, fault, complain)
    days = dict(zip((day for day, _ in reversed(parts)), reversed(values), strict=True))
    if "" in days and len(days) > 1:
        raise complain(days[""], "has no date, but other times have")
    names = [chosen] if chosen else list(_READINGS)
    if not chosen and all(re.fullmatch(r"\d\d?\.\d\d?\.\d{4}", day) for day in days):
        names = ["day-first"]  # nobody who writes points puts the month first
    calendars = {name: {day: _date(day, _READINGS[name]) for day in days} for name in names}
    found = {
        name: [datetime.combine(calendar[day] or date.min, clock) for day, clock in parts]
        for name, calendar in calendars.items()
        if all(calendar.values())
    }
    if not found:
        best = max(calendars.values(), key=lambda calendar: sum(map(bool, calendar.values())))
        raise complain(days[next(day for day, _ in parts if not best[day])], fault)
    return found


def _day_and_clock(value: str) -> tuple[str, Any]:
    value = " ".join(value.split())
    if not (match := _CLOCK.search(value)):
        return value, datetime.min.time()
    hour, minute, second, fraction, half, zone = match.groups("")
    if half and not 1 <= int(hour) <= 12:
        raise ValueError(value)
    hours = int(hour) % 12 + 12 * (half in "pP") if half else int(hour)
    zone = "Z" if zone.isalpha() else zone
    stamp = f"2000-01-01T{hours:02}:{minute}:{second or '00'}{fraction}{zone}"
    return value[: match.start()], datetime.fromisoformat(stamp).timetz()


def _date(day: str, patterns: list[str]) -> date | None:
    words = " ".join(re.split(r"[-/., ]+", day)).strip()
    for pattern in patterns:
        with suppress(ValueError):
            return datetime.strptime(words, pattern).date()
    return None if day else date(2000, 1, 1)
