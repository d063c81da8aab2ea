"""A network with every way through its terminals written out, as the arrays of the kernels.

Where no call keeps the limit of a part, each node within the part is copied for each amount that
may be left of it. With long edits it is also copied for each mode of the edit model.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, offsets_of
from structpr.core.batch import ASCII
from structpr.core.limits import Budget
from structpr.core.partition import Partition
from structpr.core.symbols import EVERYTHING, SymbolSet
from structpr.engines.edits.model import FREE, Mode
from structpr.engines.fields.naming import Field
from structpr.engines.fields.network import END, Kind, Link, Network, Place
from structpr.engines.fields.tariffs import Tariff
from structpr.engines.lists.borders import Border, head_for, inside, tails_of
from structpr.engines.lists.lookups import GAP, Lookups
from structpr.grammar.positions import Way
from structpr.kernels.fields import graph as g

# A node of the network, what is left of the limit of each part around it, and a mode.
_State: TypeAlias = tuple[int, tuple[float, ...], Mode]
# The number of a move, and the node and the mode that it leads to.
_Onward: TypeAlias = tuple[int, int, Mode]

KINDS = {"match": g.MATCH, "substitute": g.SUBSTITUTE, "missing": g.MISSING, "extra": g.EXTRA}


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
    piece: int = g.WHOLE
    shift: int = 0
    respells: int = g.NEVER
    unsure: bool = False
    doubtful: bool = False
    price: float = 0


class NeedsParserError(Exception):
    """A list lies within a part that has a limit, or long edits can reach across its edges."""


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
        self._looks = network.style.calls
        self._exits: dict[Mode, int] = {}  # the modes but `FREE` in which a call can end
        self._tariff = tariff
        self.fields = fields
        self._numbers = {name: number for number, name in enumerate(fields)}
        self.alphabet = alphabet = tariff.compiled.alphabet
        self.unit = tariff.unit
        self._kinds: dict[_Move, int] = {_Move(g.UNSURE, 0): g.UNSURE_MOVE}
        self._chains: list[list[_Onward]] = []
        self._places: dict[Place, int] = {}
        self._rows: dict[SymbolSet, int] = {}
        self._ideals: dict[str, int] = {}
        self._ways = cache(self._moves_of_ways)
        first, chosen, returns = self._laid_out(budget)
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
        members = [[name in place.fields for name in fields] for place in self._places]
        tests = lookups.finished(first, moves)
        self.borders = lookups.borders
        missing, extra = (lookups.least(moves, kind) for kind in (g.MISSING, g.EXTRA))
        shift = int(bool((moves["respells"] == g.IF_UNUSUAL).any()))
        self.graph = g.Graph(
            first,
            moves,
            offsets_of(np.array(list(map(len, bounds)), np.int64)),
            np.array([bound for each in bounds for bound in each], np.int32),
            np.array(members, bool).reshape(len(members), len(fields)),
            tests,
            returns,
            missing,
            extra,
            0,
            shift,
            (self.partition.size << shift) + 3,
            tariff.free_edits,
            any(field.repeats for field in fields.values()),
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

    def _laid_out(self, budget: Budget) -> tuple[Array, Array, Array]:
        """Each node's first move; each move's number among `_kinds`, and its nodes; the returns."""
        states: list[_State] = [(self._network.start, (), FREE)]
        numbers = {states[0]: 0}

        def number(node: int, mode: Mode, left: tuple[float, ...] = ()) -> int:
            if numbers.setdefault((node, left, mode), len(states)) == len(states):
                budget.spend(1)
                states.append((node, left, mode))
            return numbers[node, left, mode]

        first: list[int] = []
        chosen = [(g.UNSURE_MOVE, 0, 0, 0)]
        after_calls: dict[int, int] = {}
        returns: list[list[int]] = []
        while len(first) < len(states):
            first.append(len(chosen))
            node, left, mode = states[len(first) - 1]
            if node < 0:
                chosen += ((x, number(to, then), 0, 0) for x, to, then in self._chains[~node])
            elif owed := mode.owed:
                (move,) = self._moves_of(owed.way, EVERYTHING, self._network.links[END][0].place)
                chosen.append((self._numbered(move), number(node, owed.mode, left), 0, 0))
            for link in () if node < 0 or mode.owed else self._network.links[node]:
                if link.kind in (Kind.READ, Kind.EXTRA):
                    for kind, cost, after in self._ways(link.kind, link.symbols, link.place, mode):
                        rest = tuple([each - cost for each in left]) if cost else left
                        if not rest or min(rest) >= 0:
                            chosen.append((kind, number(link.target, after, rest), 0, 0))
                elif link.kind is Kind.LIST:
                    if left:
                        raise NeedsParserError
                    chosen += (
                        (x, number(to, then), 0, 0) for x, to, then in self._of_list(link, mode)
                    )
                elif (passed := link.mode_after(mode)) is None:
                    continue
                elif link.kind is Kind.CALL:
                    # A piece of an edit counts as having read, since its edit does.
                    if_empty = number(link.target if mode.is_open else link.if_empty, FREE)
                    target = number(link.target, FREE)
                    after_calls[target] = link.target
                    kind = self._plain(link, mode)
                    chosen.append((kind, target, if_empty, number(link.callee, passed)))
                else:
                    rest = left
                    if link.limit < math.inf and self._tariff.keeps_limits:
                        opened = *left, self._tariff.within(link.limit)
                        rest = opened if link.kind is Kind.OPEN else left[:-1]
                    chosen.append(
                        (self._plain(link, mode), number(link.target, passed, rest), 0, 0)
                    )
            if len(first) == len(states):  # The modes in which calls end may lead to more nodes.
                returns = [[number(to, x) for x in self._exits] for to in after_calls.values()]
        table = np.zeros((len(states), len(self._exits)), np.int32)
        table[list(after_calls)] = returns or 0
        return np.array([*first, len(chosen)]), np.array(chosen), table

    def _inner_node(self, moves: list[_Onward]) -> tuple[int, Mode]:
        """A node that the network does not have, with its moves."""
        self._chains.append(moves)
        return ~(len(self._chains) - 1), FREE

    def _after(self, moves: Sequence[_Move], onward: list[_Onward]) -> list[_Onward]:
        """Some moves in a row, before others."""
        for move in reversed(moves):
            onward = [(self._numbered(move), *self._inner_node(onward))]
        return onward

    def _of_list(self, link: Link, mode: Mode) -> list[_Onward]:
        """A chain that skips a stretch, with tests after each symbol; and one for no stretch."""
        model = self._tariff.model(link.place.pricing)
        is_open = bool(model.costs.long_edit) and self._network.has_neighbour_after(link)
        if (is_open or mode != FREE) and not self._looks:
            raise NeedsParserError
        head = head_for(mode)
        tails = list(tails_of(model)) if is_open else [Border()]
        skip = _Move(g.SKIP, self._place(link.place), row=g.ANY_ROW)
        onward: list[_Onward] = []
        for middle in reversed(range(self._lookups.longest_middle(link) + 1)):
            onward = self._after([skip], onward) if onward else []
            onward += (x for tail in tails for x in self._tested(link, head, middle, tail))
        onward = self._after(self._skips(link, head), onward)
        for within in inside(mode):
            ending = Border(mode=within.mode, bare=True)
            onward += self._after(self._skips(link, within), self._tested(link, within, 0, ending))
        return onward if mode.is_open else onward + self._missed(link, mode, is_open)

    def _skips(self, link: Link, border: Border) -> list[_Move]:
        skip = _Move(g.SKIP, self._place(link.place), shift=border.shift)
        return [skip._replace(row=self._row(symbols)) for symbols in border.observed]

    def _tested(self, link: Link, head: Border, middle: int, tail: Border) -> list[_Onward]:
        row = self._lookups.test(link, head, middle, tail)
        if row is None:
            return []
        test = _Move(g.TEST, self._place(link.place), self._tariff.units(tail.price), row=row)
        test = test._replace(
            piece=g.FIRST if tail.observed else g.WHOLE,
            doubtful=not self._lookups.is_counted(link),
            price=float(tail.price),
        )
        landing = [(self._numbered(_Move(g.GO, 0)), link.target, tail.mode)]
        return self._after([*self._skips(link, tail), test], landing)

    def _missed(self, link: Link, mode: Mode, is_open: bool) -> list[_Onward]:
        """The ways to miss a whole entry."""
        gap = self._tariff.model(link.place.pricing).costs.gap
        due = Fraction(0) if mode.edit == "missing" else gap
        doubtful = not self._lookups.is_counted(link)
        onward = []
        for entry, symbols in self._lookups.cheapest_to_miss(link, due):
            moves = [_Move(g.GO, 0, row=len(symbols), entry=entry, doubtful=doubtful)]
            for at, (symbol, cost) in enumerate(symbols):
                price = cost * self._tariff.unit + (0 if at else due)
                way = Way("missing", SymbolSet(), symbol, price)
                moves += self._moves_of(way, SymbolSet(), link.place)
            after = Mode("missing") if gap and is_open and symbols else link.mode_after(mode)
            assert after is not None
            onward += self._after(moves, [(self._numbered(_Move(g.GO, 0)), link.target, after)])
        return onward

    def _numbered(self, move: _Move) -> int:
        return self._kinds.setdefault(move, len(self._kinds))

    def _place(self, place: Place) -> int:
        return self._places.setdefault(place, len(self._places))

    def _plain(self, link: Link, mode: Mode) -> int:
        """The move of a link that passes no terminal."""
        move = _Move({Kind.STOP: g.STOP, Kind.CALL: g.CALL}.get(link.kind, g.GO), 0)
        if link.kind is Kind.STOP and mode != FREE:
            move = move._replace(row=self._exits.setdefault(mode, len(self._exits) + 1))
        elif link.kind is Kind.CALL and self._tariff.keeps_limits:
            move = move._replace(limit=int(min(g.UNBOUNDED, self._tariff.within(link.limit))))
        elif link.field:
            kind = g.OPEN if link.kind is Kind.OPEN else g.CLOSE
            move = _Move(kind, 0, field=self._numbers[link.field])
            if mode.is_open:  # An edge lies between the two symbols of a swap, read or not.
                is_unread = mode.edit == "swap" and mode.observed
                move = move._replace(piece=g.MORE, shift=1 if is_unread else 0)
        elif self._tariff.weighs_choices:
            move = move._replace(cost=self._tariff.units(-math.log(link.probability)))
        return self._numbered(move)

    def _moves_of_ways(
        self, kind: Kind, symbols: SymbolSet, place: Place, mode: Mode
    ) -> list[tuple[int, int, Mode]]:
        """Each move's number, its cost, and the mode after it."""
        if kind is Kind.EXTRA:
            steps = self._tariff.extras(place.pricing, mode)
        else:
            steps = self._tariff.passing(symbols, place.pricing, mode, self._looks)
        moves = ((x, after) for way, after in steps for x in self._moves_of(way, symbols, place))
        return [(self._numbered(move), move.cost, after) for move, after in moves]

    def _moves_of(self, way: Way, terminal: SymbolSet, place: Place) -> list[_Move]:
        move = _Move(KINDS[way.kind], self._place(place), self._tariff.units(way.price))
        if way.kind == "match":
            return self._matches(move, way.observed, terminal, place)
        tie = {"substitute": 0, "missing": GAP, "extra": GAP + len(place.fields)}[way.kind]
        varying = any(not self.fields[name].constant for name in place.fields)
        ideal = -1 if way.kind == "extra" else g.OBSERVED
        edit = move._replace(
            tie=0 if way.piece else tie,
            row=self._row(way.observed),
            ideal=ideal if way.ideal is None else self._ideal(way.ideal),
            piece={"": g.WHOLE, "more": g.MORE}.get(way.piece, g.FIRST),
            shift=way.shift,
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
