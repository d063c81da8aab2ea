"""Many attributed strings packed together, and their symbols told apart by guards."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, Bools, Floats, ragged_range
from structpr.core.attributes import AttributedString
from structpr.core.batch import Batch
from structpr.core.partition import Partition
from structpr.core.record_errors import BadRecordError, each_record
from structpr.core.symbols import SymbolSet, quote
from structpr.grammar.formulas import Evaluator, Formula, boxes, comparisons, evaluator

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


class _Digit(NamedTuple):
    """The outcome of a test, or else the rank of an attribute among some bounds."""

    test: Evaluator | None
    name: str
    bounds: Floats


class Guards:
    """Some terminals. `others` are further sets whose members must be told from the rest."""

    def __init__(
        self, terminals: Sequence[Guarded], alphabet: Alphabet, others: Iterable[SymbolSet] = ()
    ) -> None:
        self.terminals, self.alphabet = terminals, alphabet
        self.partition = Partition([*(each.symbols for each in terminals), *others])
        guards = dict.fromkeys(each.guard for each in terminals if each.guard is not None)
        self.tests = {guard: evaluator(guard) for guard in guards}
        number = {guard: at for at, guard in enumerate(guards)}
        self._guarded = [(at, number[x.guard]) for at, x in enumerate(terminals) if x.guard]
        self.holds = np.zeros((self.partition.size, len(terminals)), bool)
        for column, each in zip(self.holds.T, terminals, strict=True):
            column[self.partition.atoms_of(each.symbols)] = True

    @cached_property
    def _rounds(self) -> list[list[_Digit]]:
        """The digits that tell symbols apart, as many at a time as fit in a byte.

        A comparison of an attribute with a number is settled by the attribute's rank among all
        such numbers, which takes one pass however many guards there are.
        """
        bounds: dict[str, set[float]] = {}
        digits: list[_Digit] = []
        for comparison in dict.fromkeys(x for guard in self.tests for x in comparisons(guard)):
            if (union := boxes(comparison)) is None:
                digits.append(_Digit(evaluator(comparison), "", np.zeros(1)))
            for name, (low, high) in (each for box in union or () for each in box.items()):
                bounds.setdefault(name, {-math.inf}).update((low, math.nextafter(high, math.inf)))
        for name, found in bounds.items():
            parts = np.array_split(sorted(found - {math.inf}), 1 + len(found) // 250)
            digits += (_Digit(None, name, part) for part in parts)
        rounds: list[list[_Digit]] = [[]]
        for digit in digits:
            if math.prod(len(each.bounds) + 1 for each in (*rounds[-1], digit)) > 256:
                rounds.append([])
            rounds[-1].append(digit)
        return rounds

    @np.errstate(all="ignore")
    def refined(self, measured: Measured) -> Refined:
        from structpr.kernels.attributes import add_ranks

        batch = measured.batch
        codes, n_codes = batch.codes, len(batch.vocabulary)
        for digits in self._rounds:
            keys = np.zeros(len(codes), np.uint8)
            for test, name, bounds in digits:
                if test is None:
                    add_ranks(measured.columns[name], bounds, keys)
                else:
                    keys += keys
                    keys += np.asarray(test(measured.columns)).view(np.uint8)
            codes, places = _numbered(codes, keys, n_codes)
            n_codes = len(places)
        values, own = measured.at(places), batch.codes[places].tolist()
        spelt = {code: self.alphabet.canonical(batch.vocabulary[code]) for code in {*own}}
        atom = {code: self.partition.atom_of(symbol) for code, symbol in spelt.items()}
        atoms = list(map(atom.__getitem__, own))
        matches, truths = self.holds[atoms], [test(values) for test in self.tests.values()]
        for column, guard in self._guarded:
            matches[:, column] &= truths[guard]
        return Refined(codes, list(map(spelt.__getitem__, own)), atoms, matches)


def _numbered(codes: Array, keys: Array, n_codes: int) -> tuple[Array, Array]:
    """A number for each distinct pair of a code and a key, and where each first stands."""
    from structpr.kernels.attributes import refine

    if n_codes > _MOST_CODES:
        _, places, codes = np.unique(codes.astype(np.int64) * 256 + keys, True, True)
        return codes, places
    codes.flags.writeable = False  # so that one compiled kernel serves every round
    places = refine(codes, keys, n_codes, refined := np.empty(len(codes), np.uint8))
    if len(places) > 256:
        places = refine(codes, keys, n_codes, refined := np.empty(len(codes), np.uint32))
    return refined, places
