"""`classify --split`: which file each record goes to, and how it is changed on the way."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from structpr.cli.readers import Reader
from structpr.core.arrays import Array
from structpr.core.decisions import OK, Decisions
from structpr.core.errors import InputError
from structpr.core.limits import check_limit
from structpr.formats.guard import Output, guard_outputs
from structpr.formats.reads import Mates, tagged, trimmed
from structpr.formats.records import Excerpt, ReadOptions, Records
from structpr.formats.splitter import Splitter
from structpr.formats.splitting import UNDECIDED, Stems, common_ending, guard_folder

if TYPE_CHECKING:
    from structpr.model.fields import Fields
    from structpr.model.model import Model

_NO_VALUE = "_no_value"


class Routes(NamedTuple):
    """Where some records go. The lists are empty unless an option needs them."""

    # The index of a file among `UNDECIDED`, then `_no_value`, and then the classes or the `values`.
    files: Array
    values: Sequence[str] = ()
    names: Sequence[str] = ()
    tags: Sequence[str] = ()
    stretches: Sequence[tuple[int, int] | None] = ()
    format: str | None = None


_FIRST_CHOSEN = len(UNDECIDED) + 1


@dataclass(frozen=True)
class Routing:
    """The options that bear on each record. It can be pickled."""

    paired: bool = False
    tags: tuple[str, ...] = ()
    trim_to: str | None = None
    split_by: str | None = None

    @property
    def fields(self) -> list[tuple[str, str]]:
        """Each field that is named, after its option."""
        tags = [("--tag", name) for name in self.tags]
        named = [*tags, ("--trim-to", self.trim_to), ("--split-by", self.split_by)]
        return [(option, name) for option, name in named if name is not None]

    def check(self, model: Model) -> None:
        for option, name in self.fields:
            if model.extractor.require_field(name, option).repeats:
                raise InputError(
                    f"{option}: the field {name} can occur more than once in a string; "
                    "give the occurrence that you mean a label of its own"
                )

    def routes(self, records: Records, made: Decisions, fields: Fields | None) -> Routes:
        """A record that is not `ok`, or that lacks a value that is needed, stays as it is."""
        if (self.paired or self.tags or self.trim_to) and records.format is None:
            raise InputError("--mate, --tag and --trim-to are for reads in FASTQ or FASTA")
        is_whole = made.status == OK
        files = np.where(is_whole, made.winner + _FIRST_CHOSEN, made.status.astype(np.int64) - 1)
        routes = Routes(files, names=records.ids if self.paired else (), format=records.format)
        if fields is None or not self.fields:
            return routes
        needed = [fields[name] for name in (*self.tags, self.split_by) if name]
        if self.trim_to:
            needed.append(fields[f"{self.trim_to}_start"])
        lacking = np.any([np.equal(column, np.array(None)) for column in needed], axis=0)
        files[is_whole & lacking] = len(UNDECIDED)
        is_whole &= ~lacking
        if self.split_by:
            numbers: dict[str, int] = {}
            values = fields[self.split_by][is_whole].tolist()
            files[is_whole] = [numbers.setdefault(x, len(numbers)) + _FIRST_CHOSEN for x in values]
            routes = routes._replace(values=list(numbers))
        if self.tags:
            tags = np.full(len(files), "", object)
            for name in self.tags:
                tags[is_whole] += "_" + fields[name][is_whole]
            routes = routes._replace(tags=["_".join(tag.split()) for tag in tags])
        if self.trim_to:
            spans = zip(*(fields[f"{self.trim_to}_{x}"] for x in ("start", "end")), strict=True)
            stretches = [x if kept else None for x, kept in zip(spans, is_whole, strict=True)]
            routes = routes._replace(stretches=stretches)
        return routes


class Split(ExitStack):
    """The files of one run. They appear when it ends without an error."""

    def __init__(
        self, folder: Path, routing: Routing, classes: Sequence[str], sides: Sequence[list[str]]
    ) -> None:
        """`sides` are the inputs, and then their mates if they have any."""
        super().__init__()
        self.folder = folder
        self.routing = routing
        self.sides = sides
        numbers = [".1", ".2"] if routing.paired else [""]
        self._endings = [x + common_ending(y) for x, y in zip(numbers, sides, strict=True)]
        self._stems = Stems()
        self._numbers: dict[str, int] = {}
        self.targets: list[list[Path]] = [[] for _ in sides]
        self._special = [self._add(stem) for stem in UNDECIDED]
        self._special.append(self._add(_NO_VALUE) if routing.fields else -1)
        self._of_classes = [] if routing.split_by else list(map(self._file_of, classes))
        self._waiting: list[Routes] = []  # of the records whose text is yet to come

    def _add(self, stem: str) -> int:
        for targets, ending in zip(self.targets, self._endings, strict=True):
            targets.append(self.folder / f"{stem}{ending}")
        return len(self.targets[0]) - 1

    def _file_of(self, name: str) -> int:
        if name not in self._numbers:
            self._numbers[name] = self._add(self._stems.new(name))
        return self._numbers[name]

    def guard(self, reads: Sequence[str | Path], outputs: Sequence[Output], force: bool) -> None:
        """Refuse to destroy anything. This is done again at the end, for the names of values."""

        def refuse(is_complete: bool) -> None:
            targets = list(chain.from_iterable(self.targets))
            guard_outputs(reads, *outputs, *map(Output, targets), folder=self.folder)
            written = (each.path or "-" for each in outputs)
            guard_folder(targets, [*reads, *written], force, is_complete)

        self._refuse = refuse
        refuse(not self.routing.split_by)

    def open(self, reading: ReadOptions) -> None:
        self._splitters = [self.enter_context(Splitter(x, reading.encoding)) for x in self.targets]
        if self.routing.paired:
            options = ReadOptions(
                reading.format, encoding=reading.encoding, numbered=True, copied=True, packed=True
            )
            chunks = chain.from_iterable(map(Reader(options).read, self.sides[1]))
            self._mates = Mates(chunks, ", ".join(self.sides[1]))
        self.push(lambda error, *_: None if error else self._publish())

    def write(self, routes: Routes | None, excerpt: Excerpt | None) -> None:
        """An excerpt has the text of all records since the last one."""
        if routes is not None:
            chosen = self._of_classes or list(map(self._file_of, routes.values))
            if routes.values:
                check_limit("split_files", len(self._numbers), "the number of values of --split-by")
            files = np.take(self._special + chosen, routes.files)
            self._waiting.append(routes._replace(files=files))
        if excerpt is None:
            return
        waiting, self._waiting = self._waiting, []
        files = np.concatenate([np.zeros(0, np.int64), *(each.files for each in waiting)])
        tags = [tag for each in waiting for tag in each.tags]
        stretches = [stretch for each in waiting for stretch in each.stretches]
        if stretches:
            format = waiting[0].format or ""
            pieces = zip(excerpt.pieces, stretches, strict=True)
            cut = [(n, trimmed(x, *span, format) if span else x) for (n, x), span in pieces]
            excerpt = excerpt._replace(pieces=cut)
        self._splitters[0].write(files, _with_tags(excerpt, tags))
        if self.routing.paired:
            done = 0
            for mates in self._mates.following([name for each in waiting for name in each.names]):
                own = slice(done, done + len(mates.pieces))
                self._splitters[1].write(files[own], _with_tags(mates, tags[own]))
                done = own.stop

    def finish(self) -> None:
        """All that can still fail, which has to come before the rows take their name."""
        if self.routing.paired:
            self._mates.require_end()
        if self.routing.split_by:
            self._refuse(True)
        for splitter in self._splitters:
            splitter.finish()

    def _publish(self) -> None:
        for splitter in self._splitters:
            splitter.publish()


def _with_tags(excerpt: Excerpt, tags: Sequence[str]) -> Excerpt:
    if not tags:
        return excerpt
    pieces = zip(excerpt.pieces, tags, strict=True)
    return excerpt._replace(pieces=[(n, tagged(text, x) if x else text) for (n, text), x in pieces])
