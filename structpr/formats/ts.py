"""The .ts files of sktime and aeon: a header of tags, and then a series on each line."""

from collections.abc import Iterator
from typing import NamedTuple

from structpr.core.errors import InputError
from structpr.formats.files import with_line_feeds
from structpr.formats.sources import Source
from structpr.formats.tables import shown


class Case(NamedTuple):
    """One line of data."""

    line: int
    channels: list[str]  # each has its numbers with commas between them
    label: str  # empty if the file has none


def _lines(source: Source) -> Iterator[tuple[int, str]]:
    for first, text in source.whole_lines():
        for line, content in enumerate(with_line_feeds(text).split("\n"), first):
            if (bare := content.strip()) and not bare.startswith(("#", "%")):
                yield line, bare


def _header(name: str, lines: Iterator[tuple[int, str]]) -> dict[str, list[str]]:
    """The values of each tag, in lower case, as the format's own readers take them."""
    tags: dict[str, list[str]] = {}
    for line, text in lines:
        tag, *values = text.lower().split()
        if tag == "@data" and not values:
            return tags
        if not tag.startswith("@") or tag == "@data":
            raise InputError(
                f"{name}:{line}: not valid .ts: {shown(text)} stands before a line with only @data"
            )
        tags[tag] = values
    raise InputError(f"{name}: not valid .ts: there is no line @data")


def ts_cases(source: Source) -> Iterator[Case]:
    lines = _lines(source)
    tags = _header(source.name, lines)

    def says(tag: str) -> bool:
        return tags.get(tag, [])[:1] == ["true"]

    if says("@timestamps"):
        raise InputError(
            f"{source.name}: this is .ts with time stamps, which is not supported; "
            "resample the series evenly, and save them without"
        )
    labelled = says("@classlabel") or says("@targetlabel")
    classes = set(tags.get("@classlabel", [])[1:])
    count = None
    for line, text in lines:
        place = f"{source.name}:{line}"
        channels = text.split(":")
        label = channels.pop().strip() if labelled else ""
        if labelled and not (channels and label):
            raise InputError(f"{place}: the header promises a label after the last colon")
        if labelled and classes and label.lower() not in classes:
            raise InputError(
                f"{place}: the label {shown(label)} is not one of those of @classLabel"
            )
        count = count or len(channels)
        if len(channels) != count:
            raise InputError(
                f"{place}: the first series has {count} channels, but this one {len(channels)}"
            )
        yield Case(line, channels, label)
