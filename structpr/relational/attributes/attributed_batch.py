"""Many attributed strings packed together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, Floats, ragged_range
from structpr.core.batch import Batch
from structpr.core.record_errors import BadRecordError, each_record
from structpr.core.symbols import SymbolSet, quote
from structpr.relational.attributes.attributed_string import AttributedString


@dataclass(frozen=True, eq=False)
class AttributedBatch(Batch):
    """A batch with a column for each attribute beside its codes. Other engines ignore those."""

    columns: Mapping[str, Floats]

    @staticmethod
    def of(batch: Batch, columns: Mapping[str, Floats] | None = None) -> AttributedBatch:
        if columns is None and isinstance(batch, AttributedBatch):
            return batch
        return AttributedBatch(batch.codes, batch.offsets, batch.vocabulary, columns or {})

    @staticmethod
    def of_strings(given: Sequence[Any], words: bool, names: Sequence[str]) -> AttributedBatch:
        strings = given
        if set(map(type, given)) != {AttributedString}:
            strings = each_record(lambda each: AttributedString.of(each, words), given)
        batch = Batch.pack([each.symbols for each in strings], words)
        lengths = batch.lengths.tolist()
        columns = {}
        for name in names:
            try:
                parts = [each.attributes[name] for each in strings]
            except KeyError:
                sized = zip(strings, lengths, strict=True)
                parts = [each.attributes.get(name, np.full(n, np.nan)) for each, n in sized]
            if (counts := list(map(len, parts))) != lengths:
                at = int(np.flatnonzero(batch.lengths != counts)[0])
                cause = f"there are {lengths[at]} symbols, but {counts[at]} numbers for `{name}`"
                raise BadRecordError(at, cause)
            columns[name] = np.concatenate([np.zeros(0), *parts])
        return AttributedBatch.of(batch, columns)

    def take(self, indices: Array) -> AttributedBatch:
        places = ragged_range(self.offsets[indices], self.lengths[indices])
        return AttributedBatch.of(super().take(indices), self.at(places))

    def at(self, places: Array | slice) -> dict[str, Floats]:
        return {name: column[places] for name, column in self.columns.items()}

    def require(self, name: str, symbols: SymbolSet, alphabet: Alphabet) -> None:
        """Refuse a string in which one of these symbols lacks an attribute."""
        column = self.columns[name]
        if not np.isnan(column.min(initial=0)):
            return
        needy = np.array([alphabet.canonical(each) in symbols for each in self.vocabulary])
        for place in np.flatnonzero(np.isnan(column) & needy[self.codes])[:1].tolist():
            index = int(np.searchsorted(self.offsets, place, "right")) - 1
            symbol = quote(self.vocabulary[self.codes[place]])
            at = place - self.offsets[index]
            raise BadRecordError(index, f"the symbol {symbol} at {at} has no attribute `{name}`")
