"""What each edit costs, or under `noise` how likely it is."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from numbers import Rational, Real
from types import EllipsisType
from typing import Any, Literal, TypeAlias

from structpr.core.alphabet import Alphabet, nfc
from structpr.core.errors import InputError
from structpr.core.symbols import SymbolSet, quote

Kind: TypeAlias = Literal["missing", "extra", "substitute"]
KINDS: tuple[Kind, ...] = ("missing", "extra", "substitute")
Side: TypeAlias = Literal["ideal", "observed"]

# Exact, or `math.inf`.
Number: TypeAlias = Fraction | float

# Beyond this many units a cost counts as an arbitrary float: sums of them would soon be inexact.
_MOST_UNITS = 2**32
# A float holds every whole number up to this one, so a unit's two terms convert without rounding.
_MOST_EXACT = 2**53


@dataclass(frozen=True)
class Entry:
    """One line of a `costs` block. With neither set of symbols it is the kind's default."""

    kind: Kind
    value: Number
    ideal: SymbolSet | None = None
    observed: SymbolSet | None = None


@dataclass(frozen=True, init=False)
class Costs:
    """The costs of the three edits that turn an ideal string into an observed one.

    `missing`: a symbol of the ideal string is absent. `extra`: the observed string has a symbol
    that the ideal one lacks. `substitute`: an ideal symbol is observed as another.

    Each is a number, or a mapping from symbols (for `substitute`, from pairs of the ideal and the
    observed symbol) to numbers. The key `...` sets the rest, which otherwise costs 1.
    `math.inf` forbids an edit.

    >>> costs = Costs(missing=2, extra={"a": 0.5, ...: 3}, substitute={("a", "b"): 0.2})
    >>> costs.cost("extra", observed="a"), costs.cost("substitute", "b", "a")
    (0.5, 1.0)
    """

    entries: tuple[Entry, ...]

    def __init__(
        self,
        missing: float | Mapping[str | EllipsisType, float] | None = None,
        extra: float | Mapping[str | EllipsisType, float] | None = None,
        substitute: float | Mapping[tuple[str, str] | EllipsisType, float] | None = None,
    ) -> None:
        entries = []
        for kind, given in zip(KINDS, (missing, extra, substitute), strict=True):
            table: Mapping[Any, Any] = given if isinstance(given, Mapping) else {...: given}
            if given is not None:
                entries += [_entry(kind, key, value) for key, value in table.items()]
        object.__setattr__(self, "entries", tuple(entries))

    @staticmethod
    def of(entries: Iterable[Entry]) -> Costs:
        """Named entries override defaults, and the last one wins."""
        costs = Costs()
        object.__setattr__(costs, "entries", tuple(entries))
        return costs

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(tuple(entry.value for entry in self.entries))

    def over(self, base: Costs | None) -> Costs:
        """These costs laid over others."""
        return Costs.of(base.entries + self.entries) if base else self

    def default(self, kind: Kind, unset: int = 1) -> Number:
        """The value of an edit whose symbols no entry names."""
        defaults = (e for e in reversed(self.entries) if e.ideal is None and e.observed is None)
        return next((entry.value for entry in defaults if entry.kind == kind), Fraction(unset))

    def named(self, kind: Kind) -> list[Entry]:
        """The entries of a kind that name symbols, weakest first."""
        return [e for e in self.entries if e.kind == kind and (e.ideal, e.observed) != (None, None)]

    def least(self, kind: Kind) -> float:
        """A lower bound on the cost of any edit of a kind."""
        return float(min([self.default(kind), *(entry.value for entry in self.named(kind))]))

    def cost(self, kind: Kind, ideal: str = "", observed: str = "") -> float:
        """The cost of one edit."""
        if kind == "substitute" and ideal == observed:
            return 0.0
        for entry in reversed(self.named(kind)):
            sides = (entry.ideal, ideal), (entry.observed, observed)
            if all(symbols is None or symbol in symbols for symbols, symbol in sides):
                return float(entry.value)
        return float(self.default(kind))

    def observed_in(self, alphabet: Alphabet) -> Costs:
        """With each entry also for the uncertain symbols all of whose meanings it observes."""
        if not alphabet.codes:
            return self
        return Costs.of(
            replace(entry, observed=entry.observed and alphabet.covered(entry.observed))
            for entry in self.entries
        )

    @cached_property
    def _words(self) -> dict[Side, str]:
        """For each side, the first symbol of several characters that an entry names."""
        words: dict[Side, str] = {}
        for entry in self.entries:
            if entry.ideal and entry.ideal.words:
                words.setdefault("ideal", min(entry.ideal.words))
            if entry.observed and entry.observed.words:
                words.setdefault("observed", min(entry.observed.words))
        return words

    def check_characters(self, side: Side, strings: Sequence[object]) -> None:
        """Refuse an entry that names a word on a side whose strings are all text."""
        if side in self._words and all(isinstance(each, str) for each in strings) and any(strings):
            raise InputError(
                f"the costs name {quote(self._words[side])}, but the symbols of the {side} "
                "strings are single characters, and an edit takes one symbol; "
                "if symbols are words, give each string as a list of them"
            )

    def beside_prices(self, dearest: float) -> Costs:
        """The same edits, for use beside other prices: any floats from 0 to `dearest`."""
        nothing = SymbolSet()
        others = (Entry("substitute", price, nothing, nothing) for price in (0.0, dearest))
        return Costs.of([*self.entries, *others])

    def cheapest(self) -> Costs:
        """Costs under which every edit of a kind costs what the cheapest one does here."""
        return Costs(*map(self.least, KINDS))

    def transposed(self) -> Costs:
        """The costs of the edits that lead from the observed string back to the ideal one."""
        opposite: dict[Kind, Kind] = {"missing": "extra", "extra": "missing"}
        return Costs.of(
            Entry(opposite.get(e.kind, e.kind), e.value, e.observed, e.ideal) for e in self.entries
        )

    @cached_property
    def values(self) -> frozenset[Number]:
        """Every cost that an edit may have."""
        named = (entry.value for kind in KINDS for entry in self.named(kind))
        return frozenset([*map(self.default, KINDS), *named])

    @cached_property
    def unit(self) -> Fraction | None:
        """The greatest number of which all costs are modest multiples, if there is one.

        Counted in this unit, distances are sums of integers: exact, and fit for narrow lanes.
        """
        if any(isinstance(entry.value, float) and entry.value < math.inf for entry in self.entries):
            return None
        finite = [value for value in self.values if isinstance(value, Fraction) and value]
        if not finite:
            return Fraction(1)
        denominator = math.lcm(*(value.denominator for value in finite))
        unit = Fraction(math.gcd(*(int(value * denominator) for value in finite)), denominator)
        modest = max(finite) / unit <= _MOST_UNITS and max(unit.as_integer_ratio()) <= _MOST_EXACT
        return unit if modest else None


def exact_number(value: Any, what: str) -> Number:
    """A non-negative number as the decimal that it prints as."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{what} must be a number, not {value!r}")
    if not float(value) >= 0:
        raise InputError(f"{what} must be 0 or more, not {value}")
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    return math.inf if math.isinf(value) else Fraction(str(value))


def _entry(kind: Kind, key: Any, value: Any) -> Entry:
    if key is ...:
        return Entry(kind, exact_number(value, f"the cost of {kind}"))
    number = exact_number(value, f"the cost of {kind} {key!r}")
    symbols = key if kind == "substitute" and isinstance(key, tuple) else (key,)
    valid = all(isinstance(symbol, str) and symbol for symbol in symbols)
    if not valid or len(symbols) != (2 if kind == "substitute" else 1):
        wanted = "a pair of symbols (ideal, observed)" if kind == "substitute" else "a symbol"
        raise TypeError(f"a key of {kind} must be {wanted}, not {key!r}")
    sets = [SymbolSet.of(nfc(symbol)) for symbol in symbols]
    ideal = None if kind == "extra" else sets[0]
    return Entry(kind, number, ideal, None if kind == "missing" else sets[-1])
