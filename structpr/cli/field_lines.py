"""The fields of one string, as `explain` prints them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from structpr.core.symbols import escape, quote

if TYPE_CHECKING:
    from structpr.model.explanation import Explanation


def field_lines(explanation: Explanation) -> Iterator[str]:
    """A line for each occurrence, in the order of the string."""
    found = explanation.fields
    if found:
        yield "fields:"
    width = max((len(escape(each.name)) for each in found), default=0)
    for name, value, observed, start, _, _ in found:
        text = "ambiguous" if value is None else quote(value)
        if value != observed:
            text += f", read as {quote(observed)}"
        yield f"  {escape(name):{width}}  {text} at {start}"
