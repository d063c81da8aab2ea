"""The part of a long edit that lies within an entry of a list, where the rest lies outside."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from structpr.core.costs import Number, Row, Word
from structpr.core.symbols import SymbolSet
from structpr.engines.edits.model import FREE, EditModel, Mode


class Border(NamedTuple):
    """The head or the tail of an entry. By default no edit crosses there."""

    observed: Row = ()  # what it reads
    ideal: Word = ()  # the symbols of the entry, in a rewrite
    shift: int = 0  # In a swap, the entry's one symbol is this neighbour, which `observed` tests.
    mode: Mode = FREE  # beyond it
    price: Number = Fraction(0)
    bare: bool = False  # whether the entry has nothing but its head

    @property
    def n_pinned(self) -> int:
        """How many symbols of the entry it accounts for."""
        return 1 if self.shift else len(self.ideal)

    @property
    def is_run(self) -> bool:
        """Whether it is a run of missing symbols that crosses."""
        return self.mode.edit == "missing"


def head_for(mode: Mode) -> Border:
    """The one with which an entry finishes what is under way."""
    if mode.edit == "swap":
        return Border(mode.ideals, shift=-1, mode=mode)
    return Border(mode.observed, _word(mode.ideals), mode=mode)


def inside(mode: Mode) -> Iterator[Border]:
    """The heads that are a whole entry and still leave an edit unfinished, with the mode after."""
    after = mode
    for size in range(len(mode.ideals)):
        yield Border(mode.observed[:size], _word(mode.ideals[:size]), mode=after)
        after = after.rest


def tails_of(model: EditModel) -> Iterator[Border]:
    yield Border()
    if model.costs.gap:
        yield Border(mode=Mode("missing"))
    for firsts, seconds, price in model.swaps:
        yield Border((firsts,), shift=1, mode=Mode("swap", (seconds,)), price=price)
    for (ideal, observed), price in model.costs.rewrites.items():
        ideals, seen = (tuple(map(SymbolSet.of, word)) for word in (ideal, observed))
        for size in range(1, len(ideal)):
            after = Mode("rewrite", ideals[size:], seen[size:])
            yield Border(seen[:size], ideal[:size], mode=after, price=price)


def _word(row: Row) -> Word:
    return tuple(each.example() for each in row)
