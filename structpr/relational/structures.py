"""What the domains and the bodies of trees, graphs and attributed strings share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from structpr.bodies.rules import Rules
from structpr.classes.domain import Domain, Repair, Value
from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
from structpr.core.errors import InputError
from structpr.engines.compiled import Compiled
from structpr.formats.records import (
    ReadOptions,
    Records,
    line_records,
    lines_or_table,
    nonempty,
    table_for,
    table_records,
)
from structpr.formats.sources import Source, title
from structpr.formats.tables import Table, composed
from structpr.relational.matching import Matching, as_structures

if TYPE_CHECKING:
    from structpr.classes.definitions import Specification
    from structpr.draw.diagram import Diagram
    from structpr.model.explanation import Explanation
    from structpr.primitives import Encoder

Item = TypeVar("Item")


class Items(list[Item]):
    """Inputs that are packed only as a list."""

    def take(self, indices: Array) -> Self:
        return type(self)(self[index] for index in indices.tolist())


@dataclass(frozen=True)
class Structures(Domain):
    """Inputs that files hold as text: one a line, or in a table's column."""

    most_packed = 2048
    headers: ClassVar[tuple[str, ...]]  # under which a table has them

    def listed(self, values: Iterable[Value]) -> list[Value]:
        return as_structures(values)

    def repair(self, value: Value, alignment: Matching, alphabet: Alphabet) -> Repair:
        corrected = str(alignment.ideal)
        return Repair(corrected, alignment.edits, matching=alignment, exact=alignment.exact)

    def symbol_batch(self, values: Sequence[Value], alphabet: Alphabet) -> Batch:
        return Batch.read([self.symbols(value, alphabet) for value in values], alphabet)

    def encode(self, encoder: Encoder, series: list[Floats]) -> list[Value]:
        return encoder.describe(series)

    def format_of(self, source: Source, options: ReadOptions) -> str | None:
        return source.recognise("graphml") or lines_or_table(source, options, self.headers)

    def read(self, source: Source, file: Specification, options: ReadOptions) -> Iterator[Records]:
        options = replace(options, numbered=True, packed=False, padding=self.padding(file))
        for records in nonempty(self.records(source, file.alphabet, options), source):
            labels = records.labels and composed(records.labels)
            yield replace(records, labels=labels, files=[source.name] * len(records))

    def padding(self, file: Specification) -> str:
        """The blanks that mean nothing at the ends of a line."""
        return " \t"

    def records(
        self, source: Source, alphabet: Alphabet, options: ReadOptions
    ) -> Iterator[Records]:
        format = self.format_of(source, options)
        if format in ("fasta", "fastq"):
            raise InputError(f"{source.name}: {title(format)} holds no attributes, trees or graphs")
        if format == "graphml":
            yield self.graphml_records(source, options)
        elif format == "lines":
            yield from line_records(source, options)
        elif (table := table_for(source, options, self.headers)).header:
            column = table.column(options.column, self.headers, "--column")
            options = replace(options, labelled=options.wants_labels)
            yield from self.table_records(table, column, alphabet, options)

    def graphml_records(self, source: Source, options: ReadOptions) -> Records:
        raise InputError(f"{source.name}: GraphML is for a grammar that says `objects graphs`")

    def table_records(
        self, table: Table, column: int, alphabet: Alphabet, options: ReadOptions
    ) -> Iterator[Records]:
        for records, _ in table_records(table, column, options):
            table.require_text(records.lines or (), records.strings, self.noun.removesuffix("s"))
            yield records


def bare(compiled: Compiled) -> Compiled:
    """A class as the plain rules of its skeleton, for the engines that know only strings."""
    return compiled.with_body(Rules(compiled.skeleton))


def explanation_diagram(
    explanation: Explanation, subject: Any, picture: str | None, font: str
) -> Diagram:
    """The picture of a parse with its attributes, or of a matching."""
    from structpr.relational.structure_diagrams import structure_diagram

    if picture not in (None, "tree"):
        raise InputError(f"only plain strings have the picture {picture!r}")
    if subject is None:
        name = explanation.language.name
        raise InputError(f"there is nothing to draw: it does not fit `{name}`")
    return structure_diagram(subject, font)


def counted(etalons: int, noun: str) -> str:
    return f"1 {noun} etalon" if etalons == 1 else f"{etalons} {noun} etalons"
