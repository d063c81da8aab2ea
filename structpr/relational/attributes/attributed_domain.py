"""The domain of attributed strings."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from structpr.classes.definitions import Specification
from structpr.classes.domain import Alignment, Domain, Repair, Value
from structpr.core.alphabet import Alphabet
from structpr.core.costs import Number
from structpr.core.errors import InputError
from structpr.core.symbols import SymbolSet
from structpr.engines.compiled import Compiled
from structpr.formats.headers import ID_HEADERS, STRING_HEADERS, header_key
from structpr.formats.records import ReadOptions, Records, table_records
from structpr.formats.tables import Cell, Table, composed, shown
from structpr.relational.attributes.attribute_costs import attribute_cost_lines
from structpr.relational.attributes.attribute_uses import AttributeUses
from structpr.relational.attributes.attributed_batch import AttributedBatch
from structpr.relational.attributes.attributed_classes import Attributed
from structpr.relational.attributes.attributed_string import AttributedString
from structpr.relational.structures import Structures

_CHUNK_SYMBOLS = 200_000


@dataclass(frozen=True)
class AttributedStrings(Structures):
    names: tuple[str, ...]  # of the numbers that symbols carry
    costs: Mapping[str, Number] | None = None  # of a difference of 1

    headers = (*STRING_HEADERS, "symbols", "symbol")

    def packer(self, classes: Sequence[Compiled]) -> Callable[[Sequence[Value]], AttributedBatch]:
        """A symbol must have each attribute that some rule reads of it."""
        alphabet = classes[0].alphabet
        sets: dict[str, dict[SymbolSet, None]] = {}
        for compiled in (each for each in classes if isinstance(each.body, Attributed)):
            for name, symbols in compiled.derived(AttributeUses).needs():
                sets.setdefault(name, {})[symbols] = None
        needs = {name: SymbolSet.union(each) for name, each in sets.items()}

        def pack(values: Sequence[Value]) -> AttributedBatch:
            batch = AttributedBatch.of_strings(values, alphabet.words, self.names)
            for name, symbols in needs.items():
                batch.require(name, symbols, alphabet)
            return batch

        return pack

    def symbols(self, value: Value, alphabet: Alphabet) -> list[str]:
        return alphabet.split(AttributedString.of(value, alphabet.words).symbols)

    def key(self, value: Value, alphabet: Alphabet) -> Hashable:
        columns = AttributedString.of(value, alphabet.words).attributes.items()
        numbers = frozenset((name, (values + 0.0).tobytes()) for name, values in columns)
        return Domain.key(self, value, alphabet), numbers

    def repair(self, value: Value, alignment: Alignment, alphabet: Alphabet) -> Repair:
        """A repaired string has no parse, as its new symbols have no attributes."""
        made = Domain.repair(self, [], alignment, alphabet)
        if made.edits:
            text = (" " if alphabet.words else "").join(made.corrected)
            return replace(made, corrected=text, parsed=None)
        text = value if isinstance(value, str) else AttributedString.of(value).text(alphabet.words)
        return replace(made, corrected=text, parsed=value)

    @property
    def distance_settings(self) -> list[str]:
        return [] if self.costs is None else ["attribute-costs"]

    @property
    def keywords(self) -> list[str]:
        return ["attributes", *self.distance_settings]

    def lines(self) -> Iterator[str]:
        yield f"attributes {' '.join(self.names)}"
        yield from attribute_cost_lines(self.costs)

    def padding(self, file: Specification) -> str:
        return "".join(blank for blank in " \t" if not file.has_symbol(blank))

    def table_records(
        self, table: Table, column: int, alphabet: Alphabet, options: ReadOptions
    ) -> Iterator[Records]:
        found = {name: table.find(None, [name], "--column") for name in self.names}
        columns = {name: at for name, at in found.items() if at is not None}
        if header_key(table.header[column]) == "symbol":
            yield from _rows_of_symbols(table, column, columns, options)
            return
        for records, cells in table_records(table, column, options, list(columns.values())):
            strings = list(records.strings)
            for row, line in enumerate(records.lines or () if columns else ()):
                try:
                    inline = AttributedString.of(strings[row], alphabet.words)
                except InputError as error:
                    raise InputError(f"{table.name}:{line}: {error}") from None
                count = len(inline.listed(alphabet.words))
                given = {
                    name: table.numbers(_listed(own[row], count), line, at)
                    for (name, at), own in zip(columns.items(), cells, strict=True)
                    if own[row]
                }
                strings[row] = AttributedString(inline.symbols, inline.attributes | given)
            table.parser.check_marks()
            yield replace(records, strings=strings)


def _listed(cell: Cell, count: int) -> list[Cell]:
    """The numbers in a cell. Commas are decimal if that leaves one number for each symbol."""
    if isinstance(cell, list):
        return cell
    words = [word.strip(",") for word in re.findall(r"[^\s;\[\]\"]+", cell)]
    return words if len(words) == count and all(words) else re.findall(r"[^\s,;\[\]\"]+", cell)


class _SymbolRow(NamedTuple):
    id: str
    line: int
    label: str
    symbol: str
    numbers: list[float]


def _rows_of_symbols(
    table: Table, own: int, columns: dict[str, int], options: ReadOptions
) -> Iterator[Records]:
    """A row for each symbol, as `encode --primitives` writes. Neighbours of one id are a string."""
    table.column(options.id, ID_HEADERS, "--id")

    def rows() -> Iterator[_SymbolRow]:
        for chunk, cells in table_records(table, own, options, list(columns.values())):
            lines = chunk.lines or ()
            table.require_text(lines, chunk.strings, "symbol")
            table.require_text(lines, chunk.ids, "id")
            numbers = [
                table.numbers(column, lines, at).tolist()
                for column, at in zip(cells, columns.values(), strict=True)
            ]
            table.parser.check_marks()
            labels = composed(chunk.labels or chunk.ids)
            for name, line, label, symbol, *values in zip(
                chunk.ids, lines, labels, chunk.strings, *numbers, strict=True
            ):
                yield _SymbolRow(name, line, label, symbol, values)

    groups = []
    seen = set()
    size = 0
    for name, neighbours in groupby(rows(), key=lambda row: row.id):
        group = list(neighbours)
        if name in seen or len({row.label for row in group}) > 1:
            fault = "are not next to each other" if name in seen else "have different labels"
            raise InputError(f"{table.name}:{group[0].line}: the rows of {shown(name)} {fault}")
        seen.add(name)
        groups.append(group)
        size += len(group)
        if size > _CHUNK_SYMBOLS:
            yield _records(groups, list(columns))
            groups = []
            size = 0
    yield _records(groups, list(columns))


def _records(groups: list[list[_SymbolRow]], names: list[str]) -> Records:
    strings = []
    for group in groups:
        columns = zip(*(row.numbers for row in group), strict=True)
        attributes = dict(zip(names, columns, strict=True))
        strings.append(AttributedString(tuple(row.symbol for row in group), attributes))
    ids = [group[0].id for group in groups]
    labels = [group[0].label for group in groups]
    lines = [group[0].line for group in groups]
    return Records(ids, strings, labels, lines, rows=[[line] for line in lines])
