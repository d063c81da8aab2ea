"""A network with every way through its terminals written out, as the arrays of the kernels.

Where no call keeps the limit of a part, each node within the part is copied for each amount that
may be left of it.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, offsets_of
from structpr.core.batch import ASCII
from structpr.core.limits import Budget
from structpr.core.partition import Partition
from structpr.core.symbols import SymbolSet
from structpr.engines.fields.naming import Field
from structpr.engines.fields.network import Kind, Link, Network, Place
from structpr.engines.fields.tariffs import Tariff
from structpr.engines.lists.lookups import GAP, Lookups
from structpr.grammar.positions import Way
from structpr.kernels.fields import graph as g

# A node of the network, and what is left of the limit of each part around it.
_State: TypeAlias = tuple[int, tuple[float, ...]]

_KINDS = {"match": g.MATCH, "substitute": g.SUBSTITUTE, "missing": g.MISSING, "extra": g.EXTRA}


class _Move(NamedTuple):
    """The members of `graph.MOVE` that do not depend on the node, and the cost of an edit."""

    kind: int
    place: int
    cost: int = 0
    tie: int = 0
    limit: int = g.UNBOUNDED
    row: int = 0
    ideal: int = -1
    field: int = -1
    entry: int = -1
    respells: int = g.NEVER
    unsure: bool = False
    doubtful: bool = False
    price: float = 0


class NestedLimitError(Exception):
    """A list lies within a part that has a limit, which only a call can then keep."""


class Moves:
    """Of paths that cost the same, the best has the fewest missing and extra symbols, and then the
    fewest extra ones within fields.
    """

    def __init__(
        self,
        network: Network,
        tariff: Tariff,
        fields: Mapping[str, Field],
        budget: Budget,
        lookups: Lookups,
    ) -> None:
        self._network = network
        self._lookups = lookups
        self._tariff = tariff
        self.fields = fields
        self._numbers = {name: number for number, name in enumerate(fields)}
        self.alphabet = alphabet = tariff.compiled.alphabet
        self.unit = tariff.unit
        self._kinds: dict[_Move, int] = {_Move(g.UNSURE, 0): g.UNSURE_MOVE}
        self._chains: list[list[tuple[int, int]]] = []
        self._places: dict[Place, int] = {}
        self._rows: dict[SymbolSet, int] = {}
        self._ideals: dict[str, int] = {}
        self._ways = cache(self._moves_of_ways)
        first, chosen = self._laid_out(budget)
        self.ideals = list(self._ideals)
        self.partition = Partition(self._rows)
        moves = np.zeros(len(chosen), g.MOVE)
        for name, values in zip(_Move._fields, zip(*self._kinds, strict=True), strict=True):
            if name == "price":
                self.prices = np.array(values, float)[chosen[:, 0]]
            else:
                moves[name] = np.array(values)[chosen[:, 0]]
        moves["target"], moves["if_empty"], moves["callee"] = chosen[:, 1:].T
        bounds = [_bounds(self.partition.atoms_of(each)) for each in self._rows]
        inside = [[name in place.fields for name in fields] for place in self._places]
        tests = lookups.finished(first, moves)
        missing, extra = (lookups.least(moves, kind) for kind in (g.MISSING, g.EXTRA))
        shift = int(bool((moves["respells"] == g.IF_UNUSUAL).any()))
        self.graph = g.Graph(
            first,
            moves,
            offsets_of(np.array(list(map(len, bounds)), np.int64)),
            np.array([bound for each in bounds for bound in each], np.int32),
            np.array(inside, bool).reshape(len(inside), len(fields)),
            tests,
            missing,
            extra,
            0,
            shift,
            (self.partition.size << shift) + 3,
            tariff.free_edits,
        )
        self._of_ascii = self._lookup(ASCII, alphabet)

    def lookup(self, vocabulary: Sequence[str]) -> Array:
        """The column of each code of a batch, and then that of the end."""
        return self._of_ascii if vocabulary is ASCII else self._lookup(vocabulary, self.alphabet)

    def _lookup(self, vocabulary: Sequence[str], alphabet: Alphabet) -> Array:
        columns = self.partition.lookup(vocabulary, alphabet).astype(np.uint32) << self.graph.shift
        if self.graph.shift:
            columns += np.array([alphabet.canonical(each) != each for each in vocabulary], bool)
        return np.append(columns, np.uint32(self.graph.n_columns - 1))

    def _laid_out(self, budget: Budget) -> tuple[Array, Array]:
        """The first move of each node; and each move's number among `_kinds`, and its nodes."""
        states: list[_State] = [(self._network.start, ())]
        numbers = {states[0]: 0}

        def number(node: int, left: tuple[float, ...]) -> int:
            if numbers.setdefault((node, left), len(states)) == len(states):
                budget.spend(1)
                states.append((node, left))
            return numbers[node, left]

        first = []
        chosen = [(g.UNSURE_MOVE, 0, 0, 0)]
        for node, left in states:  # The list grows while it is read.
            first.append(len(chosen))
            if node < 0:
                within = self._chains[~node]
                chosen += ((kind, number(target, ()), 0, 0) for kind, target in within)
                continue
            for link in self._network.links[node]:
                if link.kind in (Kind.READ, Kind.EXTRA):
                    for kind, cost in self._ways(link.kind, link.symbols, link.place):
                        rest = tuple([each - cost for each in left]) if cost else left
                        if not rest or min(rest) >= 0:
                            chosen.append((kind, number(link.target, rest), 0, 0))
                elif link.kind is Kind.LIST:
                    if left:
                        raise NestedLimitError
                    chosen += ((kind, number(to, ()), 0, 0) for kind, to in self._of_list(link))
                elif link.kind is Kind.CALL:
                    nodes = link.target, link.if_empty, link.callee
                    target, if_empty, callee = (number(each, ()) for each in nodes)
                    chosen.append((self._plain(link), target, if_empty, callee))
                else:
                    rest = left
                    if link.limit < math.inf and self._tariff.keeps_limits:
                        opened = *left, self._tariff.within(link.limit)
                        rest = opened if link.kind is Kind.OPEN else left[:-1]
                    chosen.append((self._plain(link), number(link.target, rest), 0, 0))
        return np.array([*first, len(chosen)]), np.array(chosen)

    def _inner_node(self, moves: list[tuple[int, int]]) -> int:
        """A node that the network does not have, with its moves and their targets."""
        self._chains.append(moves)
        return ~(len(self._chains) - 1)

    def _of_list(self, link: Link) -> list[tuple[int, int]]:
        """A chain that skips a stretch, with a test after each symbol; and one for no stretch."""
        lookups = self._lookups
        place = self._place(link.place)
        skip = self._numbered(_Move(g.SKIP, place))
        go = self._numbered(_Move(g.GO, 0))
        test = _Move(g.TEST, place, doubtful=not lookups.is_counted(link))
        onward: list[tuple[int, int]] = []
        for row in reversed(lookups.tests_of(link)):
            if row is not None:
                landing = self._inner_node([(go, link.target)])
                onward.append((self._numbered(test._replace(row=row)), landing))
            onward = [(skip, self._inner_node(onward))]
        for entry, symbols in lookups.cheapest_to_miss(link):
            moves = [(go, link.target)]
            for symbol, cost in reversed(symbols):
                way = Way("missing", SymbolSet(), symbol, cost * self._tariff.unit)
                (move,) = self._moves_of(way, SymbolSet(), link.place)
                moves = [(self._numbered(move), self._inner_node(moves))]
            whole = _Move(g.GO, 0, row=len(symbols), entry=entry, doubtful=test.doubtful)
            onward.append((self._numbered(whole), self._inner_node(moves)))
        return onward

    def _numbered(self, move: _Move) -> int:
        return self._kinds.setdefault(move, len(self._kinds))

    def _place(self, place: Place) -> int:
        return self._places.setdefault(place, len(self._places))

    def _plain(self, link: Link) -> int:
        """The move of a link that passes no terminal."""
        move = _Move({Kind.STOP: g.STOP, Kind.CALL: g.CALL}.get(link.kind, g.GO), 0)
        if link.kind is Kind.CALL and self._tariff.keeps_limits:
            move = move._replace(limit=int(min(g.UNBOUNDED, self._tariff.within(link.limit))))
        elif link.field:
            kind = g.OPEN if link.kind is Kind.OPEN else g.CLOSE
            move = _Move(kind, 0, field=self._numbers[link.field])
        elif self._tariff.weighs_choices:
            move = move._replace(cost=self._tariff.units(-math.log(link.probability)))
        return self._numbered(move)

    def _moves_of_ways(self, kind: Kind, symbols: SymbolSet, place: Place) -> list[tuple[int, int]]:
        """Each move's number and its cost."""
        tariff = self._tariff
        is_extra = kind is Kind.EXTRA
        ways = tariff.extras(place.pricing) if is_extra else tariff.ways(symbols, place.pricing)
        moves = [move for way in ways for move in self._moves_of(way, symbols, place)]
        return [(self._numbered(move), move.cost) for move in moves]

    def _moves_of(self, way: Way, terminal: SymbolSet, place: Place) -> list[_Move]:
        move = _Move(_KINDS[way.kind], self._place(place), self._tariff.units(way.price))
        if way.kind == "match":
            return self._matches(move, way.observed, terminal, place)
        tie = {"substitute": 0, "missing": GAP, "extra": GAP + len(place.fields)}[way.kind]
        varying = any(not self.fields[name].constant for name in place.fields)
        edit = move._replace(
            tie=tie,
            row=self._row(way.observed),
            ideal=-1 if way.ideal is None else self._ideal(way.ideal),
            unsure=way.unsure,
            doubtful=varying and not way.unsure,
            price=float(way.price),
        )
        return [edit]

    def _matches(
        self, move: _Move, observed: SymbolSet, terminal: SymbolSet, place: Place
    ) -> list[_Move]:
        """Within a field, a literal is spelt as in the grammar. An uncertain symbol stays."""
        alphabet = self.alphabet
        is_literal = alphabet.ignore_case and terminal.size == 1 and place.fields
        if not is_literal or not observed & terminal:
            return [move._replace(row=self._row(observed))]
        spelling = terminal.example()
        literal = move._replace(
            row=self._row(terminal),
            ideal=self._ideal(spelling),
            respells=g.IF_UNUSUAL if alphabet.canonical(spelling) == spelling else g.ALWAYS,
        )
        codes = observed - terminal
        return [literal, move._replace(row=self._row(codes))] if codes else [literal]

    def _row(self, symbols: SymbolSet) -> int:
        return self._rows.setdefault(symbols, len(self._rows))

    def _ideal(self, symbol: str) -> int:
        return self._ideals.setdefault(symbol, len(self._ideals))


def _bounds(atoms: list[int]) -> list[int]:
    return sorted({*atoms}.symmetric_difference(atom + 1 for atom in atoms))
