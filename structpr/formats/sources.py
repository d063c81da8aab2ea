"""The one way into a data file: its text, and the format that its name or its start shows."""

import codecs
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast

from structpr.core.errors import InputError
from structpr.formats import files
from structpr.formats.files import Block, FilePath, Progress
from structpr.formats.undecoded import Undecoded
from structpr.formats.unsupported import refuse_unsupported

_STARTS = {
    "fasta": r"([;#].*\n\s*)*+>.*\n\s*+(>.*\n\s*)*+[^>\s]",
    "fastq": r"@.*\n(.*\n|\s*+([A-Za-z.*-]+\s*\n)++)\+",
    "arff": r"(?i)(%.*\n\s*)*+@relation\s",
    "graphml": r"(?s)(<[?!].*?)?<(\w+:)?graphml\b",
    "competition": r"\d+[ \t]+\d+[ \t]*\n\s*-?\w+[ \t]+\d+(?!\S)|[-+?](?!\S)",
}
_XES = re.compile(
    rb"(?s)(\xef\xbb\xbf)?\s*+(?>(<\?.*?\?>|<!--.*?-->)\s*)*+<(\w+:)?log\b"
    rb"(?=.{0,500}xes[.-]|.{0,4000}<trace\b)"
)
_TS = re.compile(rb"(?i)(\xef\xbb\xbf)?\s*+([#%].*\n\s*+)*+@problemName\s")
_TITLES = {
    "ts": "a .ts file",
    "lines": "plain lines",
    "jsonl": "JSON Lines",
    "graphml": "GraphML",
    "competition": "an Abbadingo or StaMinA sample",
}


def title(format: str) -> str:
    """What messages call a format."""
    return _TITLES.get(format, format.upper())


def note(name: str, text: str) -> None:
    """Say how a file was read. The command line shows this on standard error."""
    logging.getLogger("structpr.notes").info("%s: %s", name, text)


@dataclass(frozen=True)
class Source:
    """An open data file, which can be read once."""

    name: str
    format: str | None  # as an option or the extension gives it
    head: str  # the first block of text, with line feeds and without the blanks before it
    blocks: Iterator[Block]
    undecoded: Undecoded | None = None  # the same content, which may be read in place of the blocks

    def begins_like(self, *formats: str) -> str | None:
        """The first of these formats that the text begins like."""
        return next((each for each in formats if re.match(_STARTS[each], self.head)), None)

    def recognise(self, *formats: str) -> str | None:
        """The given format, or else one of these, with a note that it was guessed."""
        if self.format is None and (format := self.begins_like(*formats)):
            note(self.name, f"read as {title(format)}, from its content")
            return format
        return self.format

    def refuse(self, format: str, **options: object) -> None:
        """Refuse whichever of these options is given, since the format has no use for it."""
        for option, value in options.items():
            if value is not None and value is not False:
                flag = "--" + option.replace("_", "-")
                raise InputError(f"{self.name}: {flag} does not apply to {title(format)}")

    def whole_lines(self) -> Iterator[Block]:
        """Blocks that end where lines do, from the first line that is not blank."""
        held: list[Block] = []
        begun = False
        for line, text in self.blocks:
            if not begun:
                if text.isspace():
                    continue
                blank = text[: len(text) - len(text.lstrip())]
                line += files.count_lines(blank)
                text = text[max(blank.rfind("\n"), blank.rfind("\r")) + 1 :]
                begun = True
            held.append((line, text))
            if text.endswith(("\n", "\r")):
                yield files.joined_blocks(held)
                held = []
        if held:
            yield files.joined_blocks(held)


def _shows_xes(path: FilePath, start: bytes) -> bool:
    return files.extension(path) == "xes" or bool(_XES.match(start))


def is_xes(path: str) -> bool:
    """Whether a file is an XES log. A pipe can be read only once, so only its name can tell."""
    if path == "-" or not Path(path).is_file():
        return _shows_xes(path, b"")
    with files.open_binary(path) as file:
        return _shows_xes(path, file.peek())


@contextmanager
def open_source(
    path: FilePath,
    encoding: str = "utf-8",
    format: str | None = None,
    progress: Progress = None,
    events: bool = False,
    series: bool = False,
) -> Iterator[Source]:
    """Open a file, a part of one, or standard input for "-".

    `progress` is called with the position in the file as it is stored. `events` says that the
    caller reads event logs, and so takes XES; `series` says the same of .ts files.
    """
    name = files.name_of(path)
    line = 1
    if isinstance(path, files.FilePart):
        line = path.line
        format = path.format or format
    with files.open_binary(path, progress) as file:
        if format is None and _shows_xes(path, file.peek()):
            if not events:
                raise InputError(
                    f"{name}: this is an XES event log, which is not supported here; "
                    "`classify`, `learn` and `evaluate` read it with --events"
                )
            format = "xes"
        if format is None and (files.extension(path) == "ts" or _TS.match(file.peek())):
            if not series:
                raise InputError(
                    f"{name}: this is a .ts file of time series, which is not supported here; "
                    "it is for --encode, and for a model that has an encoder"
                )
            format = "ts"
        if format is None:
            refuse_unsupported(name, files.extension(path), file.peek())
            format = files.FORMAT_OF_EXTENSION.get(files.extension(path))
        undecoded = Undecoded(file, line)
        blocks = files.text_blocks(cast(BinaryIO, undecoded), encoding, line)
        first: list[Block] = []
        head = ""
        while not head and (block := next(blocks, None)):
            first.append(block)
            head = files.with_line_feeds(block[1]).lstrip()
        if not head:
            note(name, "the file has only blank lines" if first else "the file is empty")
        undecoded.remembers = False
        is_utf8 = codecs.lookup(encoding).name == "utf-8"
        yield Source(name, format, head, chain(first, blocks), undecoded if is_utf8 else None)
