"""How a run reads a file, or a part of one, into records. A reader can be pickled."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial

from structpr.cli.encode import with_places
from structpr.core.errors import InputError
from structpr.formats.events import EventOptions, case_records
from structpr.formats.excerpts import with_excerpts
from structpr.formats.files import FilePart, FilePath, Progress
from structpr.formats.parts import parts_of, whole_file
from structpr.formats.records import ReadOptions, Records, format_of, nonempty, string_records
from structpr.formats.series import SeriesOptions, series_in
from structpr.formats.sources import Source, open_source
from structpr.model.model import Model


@dataclass(frozen=True)
class Reader:
    """Of strings, exactly as they are written."""

    options: ReadOptions

    streams = True  # or else a file's records are worked on all at once
    takes_xes = False
    takes_ts = False

    def read(self, path: FilePath, progress: Progress = None) -> Iterator[Records]:
        with self._open(path, progress) as source:
            copied = self.options.copied
            for records in with_excerpts(self.records, source) if copied else self.records(source):
                if self.options.keep_columns and records and records.kept is None:
                    raise InputError(f"{source.name}: --keep-columns is for a table of strings")
                yield records

    def parts(self, path: str, size: int) -> list[FilePart]:
        """Parts of about a size that can be read apart, or none if it must be read in order."""
        if not self.streams:
            return [whole_file(path)]
        with self._open(path) as source:
            return parts_of(path, self.format_of(source), self.options.encoding, size)

    def _open(self, path: FilePath, progress: Progress = None) -> AbstractContextManager[Source]:
        options = self.options
        return open_source(
            path, options.encoding, options.format, progress, self.takes_xes, self.takes_ts
        )

    def records(self, source: Source) -> Iterator[Records]:
        return string_records(source, self.options)

    def format_of(self, source: Source) -> str | None:
        """None is a table of any kind."""
        return format_of(source, self.options)


@dataclass(frozen=True)
class DomainReader(Reader):
    """Of whatever a model classifies."""

    model: Model

    def records(self, source: Source) -> Iterator[Records]:
        return self.model.domain.read(source, self.model.specification, self.options)

    def format_of(self, source: Source) -> str | None:
        return self.model.domain.format_of(source, self.options)


class SeriesReader(DomainReader):
    """Of raw series, which the model's encoder turns into what the model classifies."""

    takes_ts = True

    def records(self, source: Source) -> Iterator[Records]:
        try:
            yield from nonempty(self._encoded(source), source)
        except InputError as error:
            advice = "The model has an encoder, and so takes numbers; for strings say --encoded"
            raise InputError(f"{error}\n{advice}") from None

    def _encoded(self, source: Source) -> Iterator[Records]:
        from structpr.primitives import encoder_of

        encode = partial(self.model.domain.encode, encoder_of(self.model))
        options = SeriesOptions(self.options.label, self.options.id, labelled=self.options.labelled)
        for rows in series_in(source, options):
            ids = [each.id for each in rows]
            labels = [each.label for each in rows]
            lines = [each.line for each in rows]
            files = [source.name] * len(rows)
            gathered = [lines] if rows[0].is_column else None
            yield Records(ids, with_places(encode, rows), labels, lines, files, gathered)

    def format_of(self, source: Source) -> None:
        return None


@dataclass(frozen=True)
class EventReader(Reader):
    """Of the cases of an event log."""

    columns: EventOptions

    streams = False  # so that each distinct trace is scored once
    takes_xes = True

    def records(self, source: Source) -> Iterator[Records]:
        return filter(len, [case_records(source, self.columns, self.options.copied)])

    def format_of(self, source: Source) -> None:
        return None
