"""Many attributed strings packed together, and their symbols told apart by guards."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, Bools, Floats, ragged_range
from structpr.core.attributes import AttributedString
from structpr.core.batch import Batch
from structpr.core.partition import Partition
from structpr.core.record_errors import BadRecordError, each_record
from structpr.core.symbols import SymbolSet, quote
from structpr.grammar.formulas import Formula, evaluator

# Past this many kinds of symbols, a table of each with each byte outweighs a sort.
_MOST_CODES = 4096


@dataclass(frozen=True, eq=False)
class Measured:
    """A batch, with a column for each attribute that runs beside its codes."""

    batch: Batch
    columns: Mapping[str, Floats]

    @staticmethod
    def pack(given: Sequence[Any], words: bool, names: Sequence[str]) -> Measured:
        """Text is read for attributes only if there are `names` to look for."""
        strings = given
        if set(map(type, given)) != {AttributedString}:
            strings = each_record(
                lambda x: (
                    AttributedString(x)
                    if isinstance(x, str) and not names
                    else AttributedString.of(x, words)
                ),
                given,
            )
        batch = Batch.pack([each.symbols for each in strings], words)
        lengths, columns = batch.lengths.tolist(), {}
        for name in names:
            parts = [each.attributes.get(name) for each in strings]
            parts = [
                np.full(n, np.nan) if x is None else x for x, n in zip(parts, lengths, strict=True)
            ]
            if (counts := list(map(len, parts))) != lengths:
                at = int(np.flatnonzero(batch.lengths != counts)[0])
                cause = f"there are {lengths[at]} symbols, but {counts[at]} numbers for `{name}`"
                raise BadRecordError(at, cause)
            columns[name] = np.concatenate([np.zeros(0), *parts])
        return Measured(batch, columns)

    def __len__(self) -> int:
        return len(self.batch)

    def take(self, indices: Array) -> Measured:
        places = ragged_range(self.batch.offsets[indices], self.batch.lengths[indices])
        return Measured(self.batch.take(indices), self.at(places))

    def at(self, places: Array | slice) -> dict[str, Floats]:
        return {name: column[places] for name, column in self.columns.items()}

    def require(self, name: str, symbols: SymbolSet, alphabet: Alphabet) -> None:
        """Refuse a string in which one of these symbols lacks an attribute."""
        column, batch = self.columns[name], self.batch
        if not np.isnan(column.min(initial=0)):
            return
        needy = np.array([alphabet.canonical(each) in symbols for each in batch.vocabulary])
        for place in np.flatnonzero(np.isnan(column) & needy[batch.codes])[:1].tolist():
            index = int(np.searchsorted(batch.offsets, place, "right")) - 1
            symbol, at = quote(batch.vocabulary[batch.codes[place]]), place - batch.offsets[index]
            raise BadRecordError(index, f"the symbol {symbol} at {at} has no attribute `{name}`")


class Guarded(NamedTuple):
    """A terminal as the engines see it."""

    symbols: SymbolSet
    guard: Formula | None


class Refined(NamedTuple):
    """The symbols of a batch in kinds, such that no terminal and no cost tells two of one apart."""

    codes: Array
    examples: list[str]  # a symbol of each kind
    atoms: list[int]
    matches: Bools  # (kinds, terminals)


class Guards:
    """Some terminals. `others` are further sets whose members must be told from the rest."""

    def __init__(
        self, terminals: Sequence[Guarded], alphabet: Alphabet, others: Iterable[SymbolSet] = ()
    ) -> None:
        self.terminals, self.alphabet = terminals, alphabet
        self.partition = Partition([*(each.symbols for each in terminals), *others])
        guards = dict.fromkeys(each.guard for each in terminals if each.guard is not None)
        self.tests = {guard: evaluator(guard) for guard in guards}
        self.holds = np.zeros((self.partition.size, len(terminals)), bool)
        for column, each in zip(self.holds.T, terminals, strict=True):
            column[self.partition.atoms_of(each.symbols)] = True

    @np.errstate(all="ignore")
    def refined(self, measured: Measured) -> Refined:
        from structpr.kernels.attributes import refine

        batch, tests = measured.batch, list(self.tests.values())
        codes, n_codes = batch.codes, len(batch.vocabulary)
        for first in range(0, max(1, len(tests)), 8):
            bits = np.zeros(len(codes), np.uint8)
            for test in tests[first : first + 8]:
                bits += bits
                bits += np.asarray(test(measured.columns)).view(np.uint8)
            if n_codes <= _MOST_CODES:
                codes, places = refine(codes, bits, n_codes)
            else:
                keys = codes.astype(np.int64) * 256 + bits
                _, places, codes = np.unique(keys, return_index=True, return_inverse=True)
            n_codes = len(places)
        return self.at(measured, places, codes)

    @np.errstate(all="ignore")
    def at(self, measured: Measured, places: Array, codes: Array) -> Refined:
        """The kinds whose examples stand at these places."""
        vocabulary, values = measured.batch.vocabulary, measured.at(places)
        examples = [self.alphabet.canonical(vocabulary[x]) for x in measured.batch.codes[places]]
        atoms = list(map(self.partition.atom_of, examples))
        matches, truths = self.holds[atoms], {g: test(values) for g, test in self.tests.items()}
        for column, each in zip(matches.T, self.terminals, strict=True):
            column &= True if each.guard is None else truths[each.guard]
        return Refined(codes, examples, atoms, matches)
