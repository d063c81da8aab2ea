"""The symbols of a batch in *kinds*: no position and no cost tells two of a kind apart."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, Bools, Floats
from structpr.core.batch import Batch, code_dtype
from structpr.core.partition import Partition
from structpr.core.symbols import SymbolSet
from structpr.engines.reading import Reading
from structpr.grammar.formulas import Evaluator, Formula, boxes, comparisons, evaluator
from structpr.grammar.positions import Position
from structpr.relational.attributes.attributed_batch import AttributedBatch

# Past this many kinds of symbols, a table of each with each byte outweighs a sort.
_MOST_CODES = 4096


class Kinds(NamedTuple):
    codes: Array  # the kind at each place of the batch
    symbols: list[str]  # one of each kind, in its canonical spelling
    atoms: list[int]
    fits: Bools  # (kinds, positions)


class KindReading(Reading):
    """Its observations are kinds, each spelt as the character of its number."""

    def __init__(
        self,
        symbols: Sequence[str],
        positions: Sequence[Position],
        fits: Bools,
        prices: Mapping[Position, Floats] | None = None,
    ) -> None:
        super().__init__(Alphabet())
        self._symbols = symbols
        self._fits = dict(zip(positions, fits.T, strict=True))
        self._prices = prices or {}
        finite = (each[each < np.inf].max(initial=0) for each in self._prices.values())
        self.dearest = max(map(float, finite), default=None)

    def batch(self, codes: Array, like: Batch, kinds: Sequence[int]) -> Batch:
        """Strings of the same lengths as others, in which each code stands for one of `kinds`."""
        codes = codes.astype(code_dtype(len(kinds)), copy=False)
        return Batch(codes, like.offsets, list(map(chr, kinds)))

    def matching(self, position: Position) -> SymbolSet:
        flips = np.flatnonzero(np.diff(self._fits[position], prepend=False, append=False))
        return SymbolSet(tuple(flips.tolist()))

    def symbol(self, observation: str) -> str:
        return self._symbols[ord(observation)]

    def refine(self, symbols: Partition, positions: Sequence[Position]) -> tuple[Partition, Array]:
        """Each kind is the atom of its number, and one more atom holds no kind."""
        kinds = Partition(SymbolSet((kind, kind + 1)) for kind in range(len(self._symbols)))
        return kinds, np.array([*map(symbols.atom_of, self._symbols), 0])

    def prices(self, position: Position) -> Floats | None:
        return np.append(self._prices[position], np.inf) if position in self._prices else None


class _Digit(NamedTuple):
    """The outcome of a test, or else the rank of an attribute among some bounds."""

    test: Evaluator | None
    name: str
    bounds: Floats


class Guards:
    """Some positions. `others` are further sets whose members must be told from the rest."""

    def __init__(
        self, positions: Sequence[Position], alphabet: Alphabet, others: Iterable[SymbolSet] = ()
    ) -> None:
        self.positions = positions
        self.alphabet = alphabet
        matching = [alphabet.matching(each.symbols) for each in positions]
        self.partition = Partition([*matching, *others])
        guards = dict.fromkeys(each.guard for each in positions if each.guard is not None)
        self.tests = {guard: evaluator(guard) for guard in guards}
        number = {guard: at for at, guard in enumerate(guards)}
        self._guarded = [(at, number[x.guard]) for at, x in enumerate(positions) if x.guard]
        self.holds = np.zeros((self.partition.size, len(positions)), bool)
        for column, symbols in zip(self.holds.T, matching, strict=True):
            column[self.partition.atoms_of(symbols)] = True

    @cached_property
    def _rounds(self) -> list[list[_Digit]]:
        """The digits that tell symbols apart, as many at a time as fit in a byte.

        A comparison of an attribute with a number is settled by the attribute's rank among all
        such numbers, which takes one pass however many guards there are.
        """
        bounds, others = bounds_of(self.tests)
        digits = [_Digit(evaluator(each), "", np.zeros(1)) for each in others]
        for name, found in bounds.items():
            parts = np.array_split([-math.inf, *found], 1 + len(found) // 250)
            digits += (_Digit(None, name, part) for part in parts)
        rounds: list[list[_Digit]] = [[]]
        for digit in digits:
            if math.prod(len(each.bounds) + 1 for each in (*rounds[-1], digit)) > 256:
                rounds.append([])
            rounds[-1].append(digit)
        return rounds

    @np.errstate(all="ignore")
    def kinds(self, batch: AttributedBatch) -> Kinds:
        from structpr.kernels.relational.guards import BYTES, NUMBERS, STEP, add_steps

        codes = batch.codes
        n_codes = len(batch.vocabulary)
        for digits in self._rounds:
            keys, one_group = np.zeros((2, len(codes)), np.uint8)
            stride = 1
            for test, name, bounds in digits:
                if test is None:
                    steps = np.array([(bound, 0, stride) for bound in bounds], STEP)
                    add_steps(NUMBERS, BYTES, batch.columns[name], one_group, steps, keys)
                else:
                    keys += np.asarray(test(batch.columns)).view(np.uint8) * np.uint8(stride)
                stride *= len(bounds) + 1
            codes, places = _numbered(codes, keys, n_codes)
            n_codes = len(places)
        own = batch.codes[places].tolist()
        spelt = {code: self.alphabet.canonical(batch.vocabulary[code]) for code in {*own}}
        atom = {code: self.partition.atom_of(symbol) for code, symbol in spelt.items()}
        atoms = [atom[code] for code in own]
        fits = self.fits(atoms, batch.at(places))
        return Kinds(codes, [spelt[code] for code in own], atoms, fits)

    @np.errstate(all="ignore")
    def fits(self, atoms: list[int], values: Mapping[str, Floats]) -> Bools:
        """Which positions some symbols meet, given their atoms and their attributes."""
        fits = self.holds[atoms]
        truths = [test(values) for test in self.tests.values()]
        for column, guard in self._guarded:
            fits[:, column] &= truths[guard]
        return fits


def bounds_of(guards: Iterable[Formula]) -> tuple[dict[str, list[float]], list[Formula]]:
    """The finite values of each attribute from which on some comparison comes out otherwise.

    The comparisons that are not of one attribute with a number are returned too.
    """
    bounds: dict[str, set[float]] = {}
    others = []
    for comparison in dict.fromkeys(x for guard in guards for x in comparisons(guard)):
        if (union := boxes(comparison)) is None:
            others.append(comparison)
        for name, (low, high) in (each for box in union or () for each in box.items()):
            bounds.setdefault(name, set()).update((low, math.nextafter(high, math.inf)))
    return {name: sorted(filter(math.isfinite, each)) for name, each in bounds.items()}, others


def _numbered(codes: Array, keys: Array, n_codes: int) -> tuple[Array, Array]:
    """A number for each distinct pair of a code and a key, and where each first stands."""
    from structpr.kernels.relational.guards import refine

    if n_codes > _MOST_CODES:
        _, places, codes = np.unique(codes.astype(np.int64) * 256 + keys, True, True)
        return codes, places
    codes.flags.writeable = False  # One compiled kernel then serves every round.
    places = refine(codes, keys, n_codes, refined := np.empty(len(codes), np.uint8))
    if len(places) > 256:
        places = refine(codes, keys, n_codes, refined := np.empty(len(codes), np.uint32))
    return refined, places
