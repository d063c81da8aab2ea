"""XES event logs (IEEE 1849), parsed as a stream of which only some attributes are kept."""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from structpr.core.errors import InputError
from structpr.formats.markup import feed_xml, xml_parser
from structpr.formats.records import Excerpt
from structpr.formats.sources import Source
from structpr.formats.tables import shown

NAME = "concept:name"
TIME = "time:timestamp"
TRANSITION = "lifecycle:transition"

_KEY = re.compile(r"'((?:\\.|[^'\\])*)'|(\S+)")


@dataclass
class Trace:
    line: int
    offset: int  # of its start tag, in the text as UTF-8
    first_event: int
    attributes: dict[str, str] = field(default_factory=dict)


class XesLog:
    """The traces of a log, and a column for each thing that is kept of its events.

    An activity is the values of a classifier's keys joined by "+", or else that of `activity`.
    """

    def __init__(
        self, source: Source, classifier: str | None, activity: str, time: str, copied: bool
    ) -> None:
        self.traces: list[Trace] = []
        self.lines: list[int] = []
        self.activities: list[str] = []
        self.stamps: list[str] = []
        self.transitions: list[str] = []
        self._classifier = classifier
        self._keys = [activity]
        self._time = time
        self._classifiers: dict[str, str] = {}
        self._global_keys: set[str] = set()
        self._declarations: list[str] = []
        self._open: list[str] = []  # the tags around the parser's place
        self._event: dict[str, str] = {}
        self._end_offset = 0
        self._text: list[str] = []
        self._parser = xml_parser(namespaces=False)
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        try:
            feed_xml(self._parser, self._pieces(source, copied))
        except InputError as error:
            if str(error).startswith(f"{source.name}:"):  # The file itself could not be read.
                raise
            raise InputError(f"{source.name}: {error}") from None

    def _pieces(self, source: Source, copied: bool) -> Iterator[str]:
        for _, text in source.blocks:
            if copied:
                self._text.append(text)
            yield text

    def offsets(self) -> list[int]:
        """Where each trace's events begin in the columns, and where the last one's end."""
        return [*(trace.first_event for trace in self.traces), len(self.lines)]

    def excerpt(self) -> Excerpt | None:
        """The text of each trace, and that which makes a log of any of them, if it was `copied`."""
        if not self._text:
            return None
        data = "".join(self._text).encode()
        cuts = [0, *(trace.offset for trace in self.traces), self._end_offset, len(data)]
        head, *pieces, tail = (data[start:end].decode() for start, end in pairwise(cuts))
        return Excerpt(head, sorted(self._declarations), list(enumerate(pieces)), tail)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        around = self._open
        name = tag.rpartition(":")[2]
        if name in ("trace", "event") or len(around) < 2:
            self._start_structure(name, tag, attributes)
        elif around[-1] == "event":
            self._event[attributes.get("key", "")] = attributes.get("value", "")
        elif around[-1] == "trace":
            self.traces[-1].attributes[attributes.get("key", "")] = attributes.get("value", "")
        elif around[-1] == "global":
            self._global_keys.add(attributes.get("key", ""))
            self._declarations.append(f"global {attributes.get('key')}")
        around.append(name)

    def _start_structure(self, name: str, tag: str, attributes: dict[str, str]) -> None:
        line = self._parser.CurrentLineNumber
        if not self._open:
            if name != "log":
                raise InputError(f"an XES log begins with <log>, and this with {shown(tag)}")
            self._declarations += [tag, *(key for key in attributes if key.startswith("xmlns:"))]
        elif name == "event":
            if self._open[-1] != "trace":
                raise InputError(f"line {line} has an event outside any trace, so it has no case")
            self.lines.append(line)
            self._event = {}
        elif name == "trace":
            if len(self._open) > 1:
                raise InputError(f"line {line} has a trace inside {shown(self._open[-1])}")
            if not self.traces and self._classifier is not None:
                self._keys = self._classifier_keys(self._classifier)
            self.traces.append(Trace(line, self._parser.CurrentByteIndex, len(self.lines)))
        elif name in ("classifier", "extension"):
            self._declarations.append(str(sorted(attributes.items())))
            if name == "classifier" and attributes.get("scope", "event") == "event":
                self._classifiers[attributes.get("name", "")] = attributes.get("keys", "")

    def _end(self, _: str) -> None:
        if self._open.pop() == "event":
            event = self._event
            values = [event.get(key, "").strip() for key in self._keys]
            if not all(values):
                raise InputError(
                    f"the event on line {self.lines[-1]} has no "
                    f"{shown(self._keys[values.index('')])}; choose what names the activities "
                    f"with --classifier or --activity. Its attributes are {listing(list(event))}"
                )
            self.activities.append(sys.intern("+".join(values)))
            self.stamps.append(event.get(self._time, "").strip())
            self.transitions.append(sys.intern(event.get(TRANSITION, "").strip()))
        elif not self._open:
            self._end_offset = self._parser.CurrentByteIndex

    def _classifier_keys(self, name: str) -> list[str]:
        """A key with spaces stands in single quotes, or else is declared as a global attribute."""
        if name not in self._classifiers:
            raise InputError(
                f"there is no classifier {shown(name)}; "
                f"the log declares {listing(list(self._classifiers))}"
            )
        keys: list[str] = []
        for quoted, bare in _KEY.findall(self._classifiers[name]):
            keys.append(bare or re.sub(r"\\(.)", r"\1", quoted))
            for count in range(2, min(len(keys), 10) + 1):
                joined = " ".join(keys[-count:])
                if joined in self._global_keys and not self._global_keys >= set(keys[-count:]):
                    keys[-count:] = [joined]
                    break
        if not keys:
            raise InputError(f"the classifier {shown(name)} has no keys")
        return keys


def listing(names: Sequence[str]) -> str:
    """Some names for a message."""
    return ", ".join(map(shown, names[:30])) or "none"
