"""The values on lines of JSON. Numbers stay text, as they are in any other table."""

import json
import re
from itertools import repeat
from operator import itemgetter

_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
_SURROGATE = re.compile(r"\\u[dD]")


def json_value(line: str) -> object:
    """Raises `ValueError` or `RecursionError` unless the line is one value."""
    value = _JSON.decode(line)
    if _SURROGATE.search(line):  # half a surrogate pair is not text
        json.dumps(value, ensure_ascii=False).encode()
    return value


def bare_objects(lines: list[str]) -> list[dict[str, object]] | None:
    """The lines' values without a loop in Python, if each line is an object and nothing else."""
    if "\\" in (text := "".join(lines)) and _SURROGATE.search(text):
        return None
    scan = _JSON.scan_once  # type: ignore[attr-defined]
    try:
        scanned = list(map(scan, lines, repeat(0)))  # which stops at a line without a value
    except (ValueError, RecursionError):
        return None
    objects = list(map(itemgetter(0), scanned))
    is_whole = list(map(itemgetter(1), scanned)) == list(map(len, lines))
    return objects if is_whole and set(map(type, objects)) == {dict} else None


def json_keys(head: str) -> list[str]:
    """The keys of the JSON object that a text begins with, if it does."""
    try:
        return list(_JSON.raw_decode(head)[0]) if head.startswith("{") else []
    except (ValueError, RecursionError):
        return []
