"""The form that the parsers run on: bodies of one or two symbols, none of which derives ε.

Where a symbol of a pair can vanish, the pair also becomes a unit production that carries the
weight of the vanishing. So the grammar grows by a constant factor, in any semiring.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from structpr.core.arrays import Array
from structpr.core.limits import check_limit
from structpr.core.semirings import MIN_PLUS, Semiring
from structpr.grammar.analysis import cycles_of
from structpr.grammar.fixed_points import best_derivations, totals
from structpr.grammar.plain import PlainGrammar, Production


class Origin(NamedTuple):
    """The binary production behind a proper one, and which of its symbols vanished, if one did."""

    production: int
    vanished: int | None


@dataclass(frozen=True)
class ProperGrammar:
    grammar: PlainGrammar  # its start is in no body
    binary: PlainGrammar  # what it was made from, with empty bodies
    semiring: Semiring
    empty: list[Any]  # each symbol's weight for the empty string
    empty_by: dict[int, int]  # in a selective semiring, the production for that; -1 for a leaf
    origins: list[Origin]  # of each production, unless cycles were summed up

    @staticmethod
    def of(
        plain: PlainGrammar,
        semiring: Semiring,
        missing: Sequence[float] | None = None,
        ending: float | None = None,
        acyclic: bool = False,
    ) -> ProperGrammar:
        """`missing` gives each label's weight for reading nothing.

        With `ending`, extra symbols may come before each leaf and, at that weight, at the end.
        Cycles of unit productions remain only in a selective semiring, and not if `acyclic`.
        """
        binary = _rooted(plain, semiring.one, ending).binarized(semiring.one)
        leaves = [*(missing or [semiring.zero] * len(plain.labels)), semiring.zero]
        if semiring.selective:
            empty, empty_by = best_derivations(binary, leaves, semiring)
        else:
            empty, empty_by = totals(binary, leaves, semiring), {}
        productions, origins = [], []
        for index, production in enumerate(binary.productions):
            head, body, weight, _ = production
            if body:
                productions.append(production)
                origins.append(Origin(index, None))
            for side in (0, 1) if len(body) == 2 else ():
                if empty[body[side]] != semiring.zero:
                    unit = semiring.times(weight, empty[body[side]])
                    productions.append(Production(head, (body[1 - side],), unit))
                    origins.append(Origin(index, side))
        grammar = binary.having(productions)
        if any(value != semiring.zero for value in empty) or not plain.by_head[plain.start]:
            # Only the productions that derive more than the empty string are kept.
            kept = set(map(id, grammar.deriving(range(grammar.n_leaves))))
            origins = [o for p, o in zip(productions, origins, strict=True) if id(p) in kept]
            grammar = binary.having(each for each in productions if id(each) in kept)
        proper = ProperGrammar(grammar, binary, semiring, empty, empty_by, origins)
        if (acyclic or not semiring.selective) and proper.cyclic:
            unlooped = _without_cycles(grammar, semiring)
            return replace(proper, grammar=unlooped, empty_by={}, origins=[])
        return proper

    @cached_property
    def columns(self) -> Array:
        """Three rows: each production's head, its first symbol, and its second or -1."""
        rows = [
            (head, body[0], body[1] if len(body) > 1 else -1)
            for head, body, _, _ in self.grammar.productions
        ]
        return np.array(rows, np.int64).reshape(-1, 3).T.copy()

    def _ranks(self, sources: Array, targets: Array) -> Array:
        from structpr.kernels.depth_first import finishing_order

        symbols = np.arange(len(self.grammar.names))
        return np.argsort(finishing_order(len(symbols), sources, targets, symbols))

    @cached_property
    def ranks(self) -> Array:
        """An order in which a unit production's head follows its body, except round a cycle."""
        heads, firsts, seconds = self.columns
        return self._ranks(heads[seconds < 0], firsts[seconds < 0])

    @cached_property
    def cyclic(self) -> bool:
        heads, firsts, seconds = self.columns
        return bool(((seconds < 0) & (self.ranks[firsts] >= self.ranks[heads])).any())

    @cached_property
    def shortest(self) -> list[float]:
        """The length of each symbol's shortest string; `inf` if it has none."""
        return totals(self.grammar.reweighed(lambda _: 0), [1] * self.grammar.n_leaves, MIN_PLUS)

    @cached_property
    def longest(self) -> list[float]:
        """A bound on the length of each symbol's strings, which is `inf` if it is recursive."""
        heads, firsts, seconds = self.columns
        pairs = seconds >= 0
        ranks = self._ranks(np.append(heads, heads[pairs]), np.append(firsts, seconds[pairs]))
        grammar = self.grammar
        longest = [1.0] * grammar.n_leaves + [math.inf] * (len(ranks) - grammar.n_leaves)
        for symbol in np.argsort(ranks).tolist():
            if symbol >= grammar.n_leaves:
                bodies = (grammar.productions[index].body for index in grammar.by_head[symbol])
                longest[symbol] = max(
                    (sum(map(longest.__getitem__, body)) for body in bodies), default=0
                )
        return longest


def _rooted(plain: PlainGrammar, one: Any, ending: float | None) -> PlainGrammar:
    """With a new start, and given `ending` with the productions that read extra symbols."""
    root = len(plain.names)
    extra = len(plain.labels)
    if ending is None:
        made = plain.having([*plain.productions, Production(root, (plain.start,), one)], 1)
    else:
        extras = root + 1
        padded = root + 2  # The symbol `padded + leaf` derives that leaf after any extra symbols.
        productions = [
            Production(head, tuple(padded + s if s < extra else s for s in body), weight, rule)
            for head, body, weight, rule in plain.productions
        ]
        productions += (
            Production(root, body, ending) for body in ((plain.start,), (plain.start, extras))
        )
        productions += (Production(extras, body, one) for body in ((extra,), (extras, extra)))
        productions += (
            Production(padded + leaf, body, one)
            for leaf in range(extra)
            for body in ((leaf,), (extras, leaf))
        )
        made = plain.having(productions, 2 + extra)
    return replace(made, start=root)


def _without_cycles(grammar: PlainGrammar, semiring: Semiring) -> PlainGrammar:
    """Each symbol on a cycle of unit productions gets a twin that leaves the cycle.

    The symbol derives every twin of its cycle, by the sum over all ways round.
    """
    units = [(each.head, each.body[0]) for each in grammar.productions if len(each.body) == 1]
    cycles = cycles_of(len(grammar.names), units)
    check_limit(
        "expansion", sum(len(members) ** 2 for members in cycles), "summing the grammar's cycles"
    )
    on_cycles = (symbol for members in cycles for symbol in members)
    twins = {symbol: number for number, symbol in enumerate(on_cycles, len(grammar.names))}
    dtype = float if isinstance(semiring.one, float) else object
    productions = [each for each in grammar.productions if each.head not in twins]
    for members in cycles:
        place = {symbol: index for index, symbol in enumerate(members)}
        inner = np.full((len(members), len(members)), semiring.zero, dtype)
        leaving = []
        for head, body, weight, _ in grammar.productions_of(members):
            if len(body) == 1 and body[0] in place:
                at = place[head], place[body[0]]
                inner[at] = semiring.plus(inner[at], weight)
            else:
                productions.append(Production(twins[head], body, weight))
                leaving.append(head)
        for symbol, row in zip(members, semiring.close(inner), strict=True):
            productions += (
                Production(symbol, (twins[s],), row[place[s]]) for s in dict.fromkeys(leaving)
            )
    return grammar.having(productions, len(twins))
