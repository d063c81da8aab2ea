"""The strings of a class that are nearest to an input, by Knuth's generalisation of Dijkstra.

An item is a node at a position within a call, as in Earley's algorithm. Each keeps its first
`count` distinct texts, which is enough: any later one has `count` better ones in every context.
"""

from __future__ import annotations

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from itertools import count as counter
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from structpr.core.costs import Number
from structpr.core.limits import Budget
from structpr.core.symbols import SymbolSet
from structpr.engines.edits.model import FREE, Mode, Pricing, Step
from structpr.engines.fields.naming import Names
from structpr.engines.fields.network import Kind, Link, Network, Style
from structpr.engines.fields.tariffs import Editing

if TYPE_CHECKING:
    from structpr.engines.compiled import Compiled

_Text: TypeAlias = tuple[str, ...]
_Call: TypeAlias = tuple[int, int, Mode]  # the callee, and the position and the mode at its start
# The symbols of a text that take as long to copy as a step of the limit `search`.
_SYMBOLS_A_STEP = 200
_WHAT = "the search for the nearest strings"


class _Entry(NamedTuple):
    """Ordered by cost, then by length, and then as text. Joining two keeps that order."""

    units: int  # since its call began
    length: int
    text: _Text
    order: int  # in which it was made
    call: _Call
    node: int
    position: int
    mode: Mode


def nearest_strings(
    compiled: Compiled, style: Style, symbols: list[str], count: int
) -> list[tuple[list[str], float]]:
    search = _Search(compiled, style, symbols, count, Budget("search", _WHAT, share=4))
    unit = search.tariff.unit
    return [(list(each.text), float(each.units * unit)) for each in islice(search.run(), count)]


def are_several_nearest(
    compiled: Compiled, style: Style, symbols: list[str], distance: float, budget: Budget
) -> bool:
    """Whether two strings of the class lie within the distance that it is known to have."""
    search = _Search(compiled, style, symbols, 2, budget)
    budget.spend(len(search.network.links))
    return len(list(islice(search.run(search.tariff.within(distance)), 2))) == 2


class _Search:
    def __init__(
        self, compiled: Compiled, style: Style, symbols: list[str], count: int, budget: Budget
    ) -> None:
        self.network = Network(Names(compiled), style, Budget("expansion", _WHAT))
        self.tariff = Editing(compiled)
        self.alphabet = compiled.alphabet
        self.symbols = symbols
        self.count = count
        self.budget = budget
        self.agenda: list[_Entry] = []
        self.texts: defaultdict[tuple[_Call, int, int, Mode], set[_Text]] = defaultdict(set)
        self.waiting: dict[_Call, list[tuple[_Entry, Link]]] = {}
        self.ended: defaultdict[_Call, list[_Entry]] = defaultdict(list)
        self.order = counter()
        self.choices = cache(self._choices)

    def run(self, most_units: float = math.inf) -> Iterator[_Entry]:
        root = self.network.start, 0, FREE
        self._begin(root)
        while self.agenda and self.agenda[0].units <= most_units:
            entry = heapq.heappop(self.agenda)
            known = self.texts[entry[4:]]
            text = entry.text
            if self.alphabet.ignore_case:
                text = tuple(map(self.alphabet.canonical, text))
            if len(known) == self.count or text in known:
                continue
            known.add(text)
            if owed := entry.mode.owed:
                self._take(entry, owed, entry.node)
            for link in () if owed else self.network.links[entry.node]:
                if link.kind is not Kind.STOP:
                    self._follow(entry, link)
                elif entry.call != root:
                    self.ended[entry.call].append(entry)
                    for caller, call in self.waiting[entry.call]:
                        self._return(caller, call, entry)
                elif entry.position == len(self.symbols):
                    yield entry

    def _begin(self, call: _Call) -> None:
        self.waiting[call] = []
        heapq.heappush(self.agenda, _Entry(0, 0, (), next(self.order), call, *call))

    def _add(self, entry: _Entry, units: int, more: _Text, *place: *tuple[int, int, Mode]) -> None:
        self.budget.spend(1 + entry.length / _SYMBOLS_A_STEP)
        if len(self.texts[entry.call, *place]) < self.count:
            text = entry.text + more
            key = entry.units + units, len(text), text, next(self.order)
            heapq.heappush(self.agenda, _Entry(*key, entry.call, *place))

    def _return(self, caller: _Entry, link: Link, last: _Entry) -> None:
        if last.units <= self.tariff.within(link.limit):
            is_empty = last.position == caller.position and not caller.mode.is_open
            node = link.if_empty if is_empty else link.target
            self._add(caller, last.units, last.text, node, last.position, last.mode)

    def _follow(self, entry: _Entry, link: Link) -> None:
        if link.kind is Kind.READ:
            self._pass(entry, link)
        elif link.kind is Kind.EXTRA:
            for step in self.tariff.extras(link.place.pricing, entry.mode):
                self._take(entry, step, link.target)
        elif (mode := link.mode_after(entry.mode)) is None:
            return
        elif link.kind is Kind.CALL:
            call = link.callee, entry.position, mode
            if call not in self.waiting:
                self._begin(call)
            self.waiting[call].append((entry, link))
            for last in self.ended[call]:
                self._return(entry, link, last)
        else:
            self._add(entry, 0, (), link.target, entry.position, mode)

    def _pass(self, entry: _Entry, link: Link) -> None:
        """The model has only the cheapest symbols of a short edit, so the others are added."""
        position = entry.position
        pricing = link.place.pricing
        for step in self.tariff.passing(link.symbols, pricing, entry.mode, looks=True):
            if step.way.piece:
                self._take(entry, step, link.target)
            elif step.way.kind == "missing":
                choices = self.choices(link.symbols, pricing, None)
                gap = self.tariff.units(step.way.price) - choices[0][0]
                for units, ideal in choices:
                    self._add(entry, gap + units, (ideal,), link.target, position, step.mode)
        if position < len(self.symbols) and not entry.mode.is_open:
            for units, ideal in self.choices(link.symbols, pricing, self.symbols[position]):
                self._add(entry, units, (ideal,), link.target, position + 1, FREE)

    def _take(self, entry: _Entry, step: Step, node: int) -> None:
        """An extra symbol or a piece of a long edit, if the input allows it."""
        way, mode = step
        reads = way.kind != "missing"
        at = entry.position + way.shift
        observed = self.symbols[at] if max(at, entry.position) < len(self.symbols) else None
        if not reads or (observed and self.alphabet.canonical(observed) in way.observed):
            more = () if way.kind == "extra" else (way.ideal or observed or "",)
            self._add(entry, self.tariff.units(way.price), more, node, entry.position + reads, mode)

    def _choices(
        self, terminal: SymbolSet, pricing: Pricing, observed: str | None
    ) -> list[tuple[int, str]]:
        """The cheapest symbols of a terminal for one that is observed, or for none."""
        canonical = observed and self.alphabet.canonical(observed)
        kept: list[tuple[Number, str]] = []
        if observed and canonical and canonical in self.alphabet.matching(terminal):
            kept.append((0, self.alphabet.corrected(observed, terminal)))
        edited = (
            (price, symbol)
            for members, price in self.tariff.model(pricing).ranked(terminal, canonical)
            for symbol in chain([members.example()], members.written or members)
            if self.alphabet.canonical(symbol) != canonical
        )
        firsts = dict.fromkeys(islice(chain(kept, edited), 2 * self.count))
        return [(self.tariff.units(price), symbol) for price, symbol in firsts]
