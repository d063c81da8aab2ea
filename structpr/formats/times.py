"""Putting the times of an event log in order."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import filterfalse
from operator import attrgetter
from typing import Any

from structpr.core.errors import InputError
from structpr.formats.decimals import NUMBER, NumberParser
from structpr.formats.tables import shown

# The error for a value, given what is wrong with it.
Complaint = Callable[[str, str], InputError]

_CLOCK = re.compile(
    r"(?:^|,? +|T)(\d\d?):(\d\d)(?::(\d\d)([.,]\d+)?)? ?(?:([ap])\.?m\.?)? ?"
    r"(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?\Z",
    re.IGNORECASE,
)
# Digits alone that may be a date, perhaps with a time of day. A spreadsheet drops a leading zero.
_COMPACT = re.compile(r"\d{5,8}|(\d{8})(\d\d)(\d\d)(\d\d)?")
_END_OF_DAY = re.compile(r"(\d[T ])24(:00(?::00(?:\.0+)?)?)(?![\d:.,])")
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
    word = next(filterfalse(NUMBER.fullmatch, values), None)
    if time_format == "number" and word:
        raise complain(word, "is not a number")
    if time_format in (None, "number") and not word:
        keys: dict[str, list[Any]] = {"number": _numbers(values, complain)}
        with suppress(InputError):
            # Most numbers are no dates, which a few of them show at once.
            _spreadsheet_readings(values[:: len(values) // 20 + 1], None, complain)
            if time_format is None and all(map(_COMPACT.fullmatch, values)):
                keys |= _spreadsheet_readings(values, None, complain)
        return keys
    if time_format is None or time_format in _READINGS:
        try:
            found = {"ISO": _iso(values)}
        except ValueError:
            found = _spreadsheet_readings(values, time_format, complain)
    elif "%" in time_format:
        fault = f"does not fit the pattern {time_format!r}"
        found = {"": _each(values, lambda v: datetime.strptime(v, time_format), fault, complain)}
    else:
        raise InputError(
            f"--time-format takes {', '.join(_READINGS)}, number or a pattern such as "
            f"'%d/%m/%Y %H:%M', not {time_format!r}"
        )
    moments = next(iter(found.values()))
    _check_zones(values, moments, complain)
    if "ISO" not in found:
        _check_centuries(values, moments, complain)
    text = " ".join(values)
    if ("." in text or "," in text) and _NANOSECONDS.search(text):  # datetime keeps six decimals
        rests = [match[1].rstrip("0") if (match := _NANOSECONDS.search(v)) else "" for v in values]
        return {name: list(zip(keys, rests, strict=True)) for name, keys in found.items()}
    return found


def _iso(values: list[str]) -> list[datetime]:
    """ISO 8601 and XML also have 24:00, for the end of a day. Raises `ValueError`."""

    def moment(value: str) -> datetime:
        start, days = _END_OF_DAY.subn(r"\g<1>00\2", value)
        return datetime.fromisoformat(start) + timedelta(days)

    try:
        return list(map(datetime.fromisoformat, values))
    except ValueError:
        with suppress(OverflowError):
            return list(map(moment, values))
        raise


def _check_zones(values: list[str], moments: list[datetime], complain: Complaint) -> None:
    zones = set(map(attrgetter("tzinfo"), moments))
    if None in zones and len(zones) > 1:
        zoned = [moment.tzinfo is not None for moment in moments]
        example = shown(values[zoned.index(True)])
        raise complain(values[zoned.index(False)], f"has no time zone, but {example} has one")


def _check_centuries(values: list[str], moments: list[datetime], complain: Complaint) -> None:
    """Python takes the year 68 for 2068, but 69 for 1969."""
    first, last = min(moments), max(moments)
    if last.year - first.year > 50:
        for moment in last, first:
            if str(moment.year) not in (value := values[moments.index(moment)]):
                raise complain(value, "may be in either century; write years with four digits")


def _numbers(values: list[str], complain: Complaint) -> list[Decimal]:
    """Decimals, since a float cannot tell neighbouring nanoseconds since 1970 apart."""
    # If every value has a comma, the order is the same whatever the comma means.
    parser = NumberParser("," if all("," in value for value in values) else ".")
    texts = parser.with_points(values, lambda at: str(complain(values[at], "")).rstrip())
    parser.check_marks()
    return list(map(Decimal, texts))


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
    days: dict[str, str] = {}  # with the first value that has each
    for (day, _), value in zip(parts, values, strict=True):
        days.setdefault(day, value)
    if "" in days and len(days) > 1:
        raise complain(days[""], "has no date, but other times have")
    names = [chosen] if chosen else list(_READINGS)
    if not chosen and all(re.fullmatch(r"\d\d?\.\d\d?\.\d{4}", day) for day in days):
        names = ["day-first"]  # nobody who writes points puts the month first
    calendars = {name: _calendar(days, name) for name in names}
    found = {
        name: [datetime.combine(calendar[day], clock) for day, clock in parts]
        for name, calendar in calendars.items()
        if len(calendar) == len(days)
    }
    if not found:
        best = max(calendars.values(), key=len)
        raise complain(next(value for day, value in days.items() if day not in best), fault)
    return found


def _day_and_clock(value: str) -> tuple[str, time]:
    value = " ".join(value.split())
    if (match := _COMPACT.fullmatch(value)) and match[1]:
        return match[1], time(int(match[2]), int(match[3]), int(match[4] or 0))
    if not (match := _CLOCK.search(value)):
        return value, time()
    hour, minute, second, fraction, half, zone = match.groups("")
    if half and not 1 <= int(hour) <= 12:
        raise ValueError(value)
    hours = int(hour) % 12 if half else int(hour)
    if half.lower() == "p":
        hours += 12
    zone = "Z" if zone.isalpha() else zone
    stamp = f"2000-01-01T{hours:02}:{minute}:{second or '00'}{fraction}{zone}"
    return value[: match.start()], datetime.fromisoformat(stamp).timetz()


def _calendar(days: Iterable[str], reading: str) -> dict[str, date]:
    """The dates of the days, up to the first that the reading does not suit."""
    calendar = {}
    for day in days:
        if not (found := _date(day, reading) if day else date(2000, 1, 1)):
            break
        calendar[day] = found
    return calendar


def _date(day: str, reading: str) -> date | None:
    words = re.split(r"[-/., ]+", day)
    if compact := _COMPACT.fullmatch(day):
        digits = day.zfill(6 if len(day) <= 6 else 8)
        cut = len(digits) - 4 if reading == "year-first" else 2
        words = [digits[:cut], digits[cut : cut + 2], digits[cut + 2 :]]
    for pattern in _READINGS[reading]:
        with suppress(ValueError):
            found = datetime.strptime(" ".join(words).strip(), pattern).date()
            return None if compact and not 1900 <= found.year < 2100 else found
    return None
