"""The strings of a class that are nearest to an input, by Knuth's generalisation of Dijkstra.

An item is a node at a position within a call, as in Earley's algorithm. Each keeps its first
`count` distinct texts, which is enough: any later one has `count` better ones in every context.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from structpr.core.costs import Number
from structpr.core.limits import Budget
from structpr.core.symbols import SymbolSet
from structpr.engines.fields.naming import Names
from structpr.engines.fields.network import Kind, Link, Network, Style
from structpr.engines.fields.tariffs import Editing
from structpr.engines.parts.pricing import Pricing

if TYPE_CHECKING:
    from structpr.engines.compiled import Compiled

_Text: TypeAlias = tuple[str, ...]
_Call: TypeAlias = tuple[int, int]  # the callee, and the position at which it begins
# The symbols of a text that take as long to copy as a step of the limit `search`.
_SYMBOLS_A_STEP = 200


class _Entry(NamedTuple):
    """Ordered by cost, then by length, and then as text. Joining two keeps that order."""

    units: int  # since its call began
    length: int
    text: _Text
    call: _Call
    node: int
    position: int


def nearest_strings(
    compiled: Compiled, style: Style, symbols: list[str], count: int
) -> list[tuple[list[str], float]]:
    search = _Search(compiled, style, symbols, count)
    unit = search.tariff.unit
    return [(list(each.text), float(each.units * unit)) for each in islice(search.run(), count)]


class _Search:
    def __init__(self, compiled: Compiled, style: Style, symbols: list[str], count: int) -> None:
        what = "the search for the nearest strings"
        size = Budget("expansion", what)
        self.network = Network(Names(compiled), style, size)
        self.tariff = Editing(compiled)
        self.alphabet = compiled.alphabet
        self.symbols = symbols
        self.count = count
        self.budget = Budget("search", what, share=4)
        self.agenda: list[_Entry] = []
        self.texts: defaultdict[tuple[_Call, int, int], set[_Text]] = defaultdict(set)
        self.waiting: dict[_Call, list[tuple[_Entry, Link]]] = {}
        self.ended: defaultdict[_Call, list[_Entry]] = defaultdict(list)
        self.choices = cache(self._choices)

    def run(self) -> Iterator[_Entry]:
        root = self.network.start, 0
        self._begin(root)
        while self.agenda:
            entry = heapq.heappop(self.agenda)
            known = self.texts[entry[3:]]
            text = entry.text
            if self.alphabet.ignore_case:
                text = tuple(map(self.alphabet.canonical, text))
            if len(known) == self.count or text in known:
                continue
            known.add(text)
            for link in self.network.links[entry.node]:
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
        heapq.heappush(self.agenda, _Entry(0, 0, (), call, *call))

    def _add(self, entry: _Entry, units: int, more: _Text, node: int, position: int) -> None:
        self.budget.spend(1 + entry.length / _SYMBOLS_A_STEP)
        if len(self.texts[entry.call, node, position]) < self.count:
            text = entry.text + more
            made = _Entry(entry.units + units, len(text), text, entry.call, node, position)
            heapq.heappush(self.agenda, made)

    def _return(self, caller: _Entry, link: Link, last: _Entry) -> None:
        if last.units <= self.tariff.within(link.limit):
            node = link.if_empty if last.position == caller.position else link.target
            self._add(caller, last.units, last.text, node, last.position)

    def _follow(self, entry: _Entry, link: Link) -> None:
        position = entry.position
        observed = self.symbols[position] if position < len(self.symbols) else None
        pricing = link.place.pricing
        if link.kind is Kind.CALL:
            call = link.callee, position
            if call not in self.waiting:
                self._begin(call)
            self.waiting[call].append((entry, link))
            for last in self.ended[call]:
                self._return(entry, link, last)
        elif link.kind is Kind.READ:
            for units, ideal in self.choices(link.symbols, pricing, None):
                self._add(entry, units, (ideal,), link.target, position)
            for units, ideal in self.choices(link.symbols, pricing, observed) if observed else ():
                self._add(entry, units, (ideal,), link.target, position + 1)
        elif link.kind is not Kind.EXTRA:
            self._add(entry, 0, (), link.target, position)
        elif observed:
            for way in self.tariff.extras(pricing):
                if self.alphabet.canonical(observed) in way.observed:
                    self._add(entry, self.tariff.units(way.price), (), link.target, position + 1)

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
            for members, price in self.tariff.pricers[pricing].ranked(terminal, canonical)
            for symbol in chain([members.example()], members.written or members)
            if self.alphabet.canonical(symbol) != canonical
        )
        firsts = dict.fromkeys(islice(chain(kept, edited), 2 * self.count))
        return [(self.tariff.units(price), symbol) for price, symbol in firsts]
