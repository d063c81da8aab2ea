"""What each edit costs, or under `noise` how likely it is."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import product
from numbers import Rational, Real
from types import EllipsisType
from typing import Any, Literal, TypeAlias

from structpr.core.alphabet import Alphabet, String, nfc
from structpr.core.errors import InputError
from structpr.core.symbols import SymbolSet, quote

# A rewrite is a substitution with several symbols on a side. Swaps, rewrites and the runs that
# `gap` prices are the *long edits*, and the three others are `KINDS`.
ShortKind: TypeAlias = Literal["missing", "extra", "substitute"]
Kind: TypeAlias = Literal[ShortKind, "swap", "rewrite", "gap"]
KINDS: tuple[ShortKind, ...] = ("missing", "extra", "substitute")
Word: TypeAlias = tuple[str, ...]
Row: TypeAlias = tuple[SymbolSet, ...]

# Exact, or `math.inf`.
Number: TypeAlias = Fraction | float

# Beyond this many units a cost counts as an arbitrary float: sums of them would soon be inexact.
_MOST_UNITS = 2**32
# A float holds every whole number up to this one, so a unit's two terms convert without rounding.
_MOST_EXACT = 2**53
_UNSET: dict[Kind, Number] = {"swap": math.inf, "gap": Fraction(0)}


@dataclass(frozen=True)
class Entry:
    """One line of a `costs` block. Without any symbols it is the kind's default.

    For a swap, `ideal` and `observed` are the symbols with which the two pairs begin.
    """

    kind: Kind
    value: Number
    ideal: SymbolSet | None = None
    observed: SymbolSet | None = None
    rows: tuple[Row, Row] = (), ()  # the ideal and the observed side of a rewrite

    @staticmethod
    def substitution(value: Number, ideal: Row, observed: Row) -> Entry:
        if len(ideal) == len(observed) == 1:
            return Entry("substitute", value, *ideal, *observed)
        return Entry("rewrite", value, rows=(ideal, observed))

    @property
    def sets(self) -> list[SymbolSet]:
        """All that it names."""
        named = self.ideal, self.observed, *self.rows[0], *self.rows[1]
        return [each for each in named if each is not None]

    def mapped(
        self, ideal: Callable[[SymbolSet], SymbolSet], observed: Callable[[SymbolSet], SymbolSet]
    ) -> Entry:
        """With the sets of each side changed. Both symbols of a swap are observed."""
        ideal = observed if self.kind == "swap" else ideal
        return replace(
            self,
            ideal=self.ideal and ideal(self.ideal),
            observed=self.observed and observed(self.observed),
            rows=(tuple(map(ideal, self.rows[0])), tuple(map(observed, self.rows[1]))),
        )


@dataclass(frozen=True, init=False)
class Costs:
    """The costs of the edits that turn an ideal string into an observed one.

    `missing`: a symbol of the ideal string is absent. `extra`: the observed string has a symbol
    that the ideal one lacks. `substitute`: ideal symbols are observed as others. `swap`: two
    neighbours change places. `gap` is paid once more for each run of missing or of extra symbols.

    Each is a number, and all but `gap` may be a mapping to numbers: from symbols, for `substitute`
    from pairs of the ideal and the observed side, and for `swap` from the two ideal symbols. A side
    of several words is a tuple. The key `...` sets the rest, which otherwise costs 1, or for `swap`
    is forbidden. `math.inf` forbids an edit.

    >>> costs = Costs(missing=2, extra={"a": 0.5, ...: 3}, substitute={("a", "b"): 0.2})
    >>> costs.cost("extra", observed="a"), costs.cost("substitute", "b", "a")
    (0.5, 1.0)
    >>> Costs(swap={"ie": 0.5, ...: 1}).cost("swap", "ie")
    0.5
    """

    entries: tuple[Entry, ...]

    def __init__(
        self,
        missing: float | Mapping[str | EllipsisType, float] | None = None,
        extra: float | Mapping[str | EllipsisType, float] | None = None,
        substitute: float | Mapping[tuple[String, String] | EllipsisType, float] | None = None,
        *,
        swap: float | Mapping[String | EllipsisType, float] | None = None,
        gap: float | None = None,
    ) -> None:
        entries = []
        kinds: tuple[Kind, ...] = *KINDS, "swap"
        for kind, given in zip(kinds, (missing, extra, substitute, swap), strict=True):
            table: Mapping[Any, Any] = given if isinstance(given, Mapping) else {...: given}
            if given is not None:
                entries += [_entry(kind, key, value) for key, value in table.items()]
        if gap is not None:
            entries.append(_entry("gap", ..., gap))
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
        own = (e for e in reversed(self.entries) if e.kind == kind and not e.sets)
        return next((entry.value for entry in own), _UNSET.get(kind, Fraction(unset)))

    def named(self, kind: Kind) -> list[Entry]:
        """The entries of a kind that name symbols, weakest first."""
        return [entry for entry in self.entries if entry.kind == kind and entry.sets]

    def prices(self, kind: Kind) -> set[Number]:
        """Every value that an edit of a kind may have."""
        if kind == "rewrite":
            return set(self.rewrites.values())
        return {self.default(kind), *(entry.value for entry in self.named(kind))}

    def least(self, kind: Kind) -> float:
        """A lower bound on the cost of any edit of a kind."""
        return float(min(self.prices(kind), default=math.inf))

    @cached_property
    def gap(self) -> Number:
        return self.default("gap")

    @cached_property
    def rewrites(self) -> dict[tuple[Word, Word], Number]:
        """The ideal and the observed symbols of each one that is allowed."""
        entries = self.named("rewrite")
        table = {
            (ideal, observed): entry.value
            for entry in entries
            for ideal in product(*entry.rows[0])
            for observed in product(*entry.rows[1])
            if ideal != observed
        }
        return {sides: value for sides, value in table.items() if value < math.inf}

    @cached_property
    def long_edit(self) -> str:
        """How a message names one of the long edits that are in force. Empty if none is."""
        if self.least("swap") < math.inf:
            return "`swap`"
        if self.gap:
            return "`gap`"
        return "a substitution of several symbols" if self.rewrites else ""

    def require_short_edits(self, subject: str) -> None:
        if self.long_edit:
            raise InputError(f"{self.long_edit} has no meaning for {subject}")

    def cost(self, kind: Kind, ideal: String = "", observed: String = "") -> float:
        """The cost of one edit. That of a missing or an extra symbol is without `gap`."""
        if kind == "substitute" and ideal == observed:
            return 0.0
        if kind == "swap":
            ideal, observed = tuple(ideal)
        words = (tuple(ideal), tuple(observed))
        if kind == "substitute" and words in self.rewrites:
            return float(self.rewrites[words])
        if not (isinstance(ideal, str) and isinstance(observed, str)):
            return math.inf
        for entry in reversed(self.named(kind)):
            sides = (entry.ideal, ideal), (entry.observed, observed)
            if all(symbols is None or symbol in symbols for symbols, symbol in sides):
                return float(entry.value)
        return float(self.default(kind))

    def observed_in(self, alphabet: Alphabet) -> Costs:
        """With each entry also for the uncertain symbols all of whose meanings it observes."""
        if not alphabet.codes:
            return self
        return Costs.of(entry.mapped(lambda x: x, alphabet.covered) for entry in self.entries)

    @cached_property
    def _names_words(self) -> bool:
        return any(each.words for entry in self.entries for each in entry.sets)

    def for_strings(self, ideals: Sequence[object], observed: Sequence[object]) -> Costs:
        """On a side whose strings are all text, a word stands for its characters in a row."""
        if not self._names_words:
            return self
        are_text = (
            all(isinstance(x, str) for x in side) and any(side) for side in (ideals, observed)
        )
        ideal_is_text, observed_is_text = are_text
        return Costs.of(_in_text(each, ideal_is_text, observed_is_text) for each in self.entries)

    def beside_prices(self, dearest: float) -> Costs:
        """The same edits, for use beside other prices: any floats from 0 to `dearest`."""
        nothing = SymbolSet()
        others = (Entry("substitute", price, nothing, nothing) for price in (0.0, dearest))
        return Costs.of([*self.entries, *others])

    def cheapest(self) -> Costs:
        """Costs under which every short edit of a kind costs what the cheapest one does here."""
        return Costs.of(Entry(kind, min(self.prices(kind))) for kind in KINDS)

    def shares(self) -> Iterator[Entry]:
        """Short edits of no symbols that would do the work of each long one for no more."""
        nothing = SymbolSet()
        yield Entry("substitute", min(self.prices("swap")) / 2, nothing, nothing)
        for (ideal, observed), value in self.rewrites.items():
            share = value / max(len(ideal), len(observed))
            yield Entry("substitute", share, nothing, nothing)
            if len(ideal) != len(observed):
                yield Entry("missing" if len(ideal) > len(observed) else "extra", share, nothing)

    def transposed(self) -> Costs:
        """The costs of the edits that lead from the observed string back to the ideal one."""
        opposite: dict[Kind, Kind] = {"missing": "extra", "extra": "missing"}
        return Costs.of(
            Entry(opposite.get(e.kind, e.kind), e.value, e.observed, e.ideal, e.rows[::-1])
            for e in self.entries
        )

    def charges(self, kind: Kind) -> set[Number]:
        """What an edit of one of `KINDS` may come to. Swaps and rewrites count as substitutions."""
        own = self.prices(kind)
        if kind == "substitute":
            return own | (self.prices("swap") | self.prices("rewrite")) - {math.inf}
        return own | {price + self.gap for price in own}

    @cached_property
    def values(self) -> frozenset[Number]:
        """Every cost that an edit may have."""
        return frozenset(value for kind in KINDS for value in self.charges(kind))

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
    is_pair = kind in ("substitute", "swap")
    if kind == "swap" and isinstance(key, str):
        key = tuple(nfc(key))
    sides = key if is_pair and isinstance(key, tuple) else (key,)
    words = [x if kind == "substitute" and isinstance(x, tuple) else (x,) for x in sides]
    valid = all(word and all(isinstance(x, str) and x for x in word) for word in words)
    if not valid or len(words) != (2 if is_pair else 1):
        wanted = {"substitute": "a pair (ideal, observed)", "swap": "two symbols"}
        raise TypeError(f"a key of {kind} must be {wanted.get(kind, 'a symbol')}, not {key!r}")
    rows = [tuple(SymbolSet.of(nfc(symbol)) for symbol in word) for word in words]
    if kind == "substitute":
        return Entry.substitution(number, *rows)
    ideal = None if kind == "extra" else rows[0][0]
    return Entry(kind, number, ideal, None if kind == "missing" else rows[-1][0])


def _in_text(entry: Entry, ideal_is_text: bool, observed_is_text: bool) -> Entry:
    """Only a substitution can take a word apart."""
    given = entry.rows
    if entry.kind != "rewrite":
        given = (entry.ideal,) if entry.ideal else (), (entry.observed,) if entry.observed else ()
    ideal = tuple(_characters(given[0])) if ideal_is_text else given[0]
    observed = tuple(_characters(given[1])) if observed_is_text else given[1]
    if (ideal, observed) == given:
        return entry
    if entry.kind in ("substitute", "rewrite"):
        return Entry.substitution(entry.value, ideal, observed)
    side = "observed" if ideal == given[0] else "ideal"
    word = min(word for each in entry.sets for word in each.words)
    raise InputError(
        f"the costs name {quote(word)}, but the symbols of the {side} strings are single "
        f"characters, and `{entry.kind}` names no row of them; "
        "if symbols are words, give each string as a list of them"
    )


def _characters(row: Row) -> Iterator[SymbolSet]:
    for symbols in row:
        is_word = symbols.words and symbols.size == 1
        yield from map(SymbolSet.of, symbols.example()) if is_word else [symbols]
