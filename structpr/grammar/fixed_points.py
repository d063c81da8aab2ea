"""The least solution of a grammar's equations: each symbol's total over all its derivations.

With leaves worth zero it is the weight of the empty string; with leaves worth one, the total mass
or, in min-plus, the shortest length.
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import reduce
from typing import Any

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.limits import Budget
from structpr.core.semirings import COUNTING, SUM_PRODUCT, WIDE_SUM_PRODUCT, Semiring, components
from structpr.grammar.plain import PlainGrammar, Production

# Newton's method halves its error a step at the critical point, and rounding stops it near here.
_CRITICAL_ERROR = 2e-7
_MOST_DENSE = 300
_WIDE_ROUNDS = 5000


def totals(grammar: PlainGrammar, leaves: Sequence[Any], semiring: Semiring) -> list[Any]:
    """Each symbol's total, given that of each leaf."""
    if semiring.selective:
        return best_derivations(grammar, leaves, semiring)[0]
    values = [*leaves, *[semiring.zero] * (len(grammar.names) - len(leaves))]
    for members, productions, cyclic in _strata(grammar, leaves):
        if not cyclic:
            terms = (_term(each, values, semiring) for each in productions)
            solution = [reduce(semiring.plus, terms)]
        elif semiring is COUNTING:
            solution = [math.inf] * len(members)
        elif semiring is WIDE_SUM_PRODUCT:
            solution = _wide_solution(members, productions, values)
        else:
            solution = list(_newton(members, productions, values))
        for symbol, value in zip(members, solution, strict=True):
            values[symbol] = value
    return values


def best_derivations(
    grammar: PlainGrammar, leaves: Sequence[float], semiring: Semiring
) -> tuple[list[float], dict[int, int]]:
    """Each symbol's best value, and the production that gives it. Knuth's extension of Dijkstra."""
    sign = 1 if semiring.plus is min else -1
    values = [semiring.zero] * len(grammar.names)
    chosen = {}
    lacking = [len(production.body) for production in grammar.productions]
    heap = [(sign * value, -1, leaf) for leaf, value in enumerate(leaves)]
    heap += [(sign * p.weight, i, p.head) for i, p in enumerate(grammar.productions) if not p.body]
    heapq.heapify(heap)
    while heap and heap[0][0] != sign * semiring.zero:
        value, index, symbol = heapq.heappop(heap)
        if symbol not in chosen:
            values[symbol], chosen[symbol] = sign * value, index
            for user in grammar.users[symbol]:
                lacking[user] -= 1
                production = grammar.productions[user]
                if not lacking[user] and production.head not in chosen:
                    total = _term(production, values, semiring)
                    heapq.heappush(heap, (sign * total, user, production.head))
    return values, chosen


def mass_and_length(grammar: PlainGrammar) -> tuple[float, float]:
    """The probability that a derivation ends, and the expected length of those that do."""
    leaves = [1.0] * grammar.n_leaves
    masses = totals(grammar, leaves, SUM_PRODUCT)
    # The derivative of each mass by the worth of a leaf, at 1.
    slopes = leaves + [0.0] * (len(masses) - len(leaves))
    for members, productions, _ in _strata(grammar, leaves):
        place = {symbol: index for index, symbol in enumerate(members)}
        outer = np.zeros(len(members))
        for head, symbol, factor in _partials(productions, masses):
            outer[place[head]] += 0 if symbol in place else factor * slopes[symbol]
        solution = _solve(place, productions, masses, outer) if np.isfinite(outer).all() else None
        critical = solution is None or solution.max() > outer.max() / _CRITICAL_ERROR
        for index, symbol in enumerate(members):
            if solution is None or critical:
                slopes[symbol] = math.inf if outer.any() else 0.0
            else:
                slopes[symbol] = solution[index]
    mass = masses[grammar.start]
    return mass, float(slopes[grammar.start] / mass) if mass else math.nan


def given_an_end(grammar: PlainGrammar) -> tuple[PlainGrammar, float]:
    """The grammar with its probabilities given that a derivation ends, and how likely that is."""
    masses = totals(grammar, [1.0] * grammar.n_leaves, SUM_PRODUCT)
    productions = []
    for head, body, weight, _ in grammar.productions:
        if masses[head]:
            weight = weight * math.prod(masses[symbol] for symbol in body) / masses[head]
        productions.append(Production(head, body, weight))
    return grammar.having(productions), masses[grammar.start]


def _term(production: Production, values: list[Any], semiring: Semiring) -> Any:
    return reduce(semiring.times, map(values.__getitem__, production.body), production.weight)


def _strata(
    grammar: PlainGrammar, leaves: Sequence[Any]
) -> Iterator[tuple[list[int], list[Production], bool]]:
    """The mutually recursive symbols whose total is not zero, with their productions, bottom up."""
    live = grammar.having(grammar.deriving(leaf for leaf, value in enumerate(leaves) if value))
    edges = [(each.head, symbol) for each in live.productions for symbol in each.body]
    for members in components(len(live.names), edges) if live.productions else ():
        if productions := live.productions_of(members):
            cyclic = len(members) > 1 or any(members[0] in each.body for each in productions)
            yield members, productions, cyclic


def _partials(
    productions: list[Production], values: list[float]
) -> Iterator[tuple[int, int, float]]:
    """Triples: a head, a symbol of a body, and the derivative of that term by that symbol."""
    for head, body, weight, _ in productions:
        for place, symbol in enumerate(body):
            others = body[:place] + body[place + 1 :]
            yield head, symbol, weight * math.prod(values[each] for each in others)


def _solve(
    place: dict[int, int], productions: list[Production], values: list[float], right: Floats
) -> Floats | None:
    """x with (I - Jacobian) x = right, or None at or past the critical point."""
    size = len(place)
    entries = [(place[h], place[s], -x) for h, s, x in _partials(productions, values) if s in place]
    rows, columns, data = zip(
        *entries, *((index, index, 1.0) for index in range(size)), strict=True
    )
    try:
        if size > _MOST_DENSE:
            from scipy import sparse
            from scipy.sparse.linalg import splu

            solution = splu(sparse.csc_array((data, (rows, columns)))).solve(right)
        else:
            matrix = np.zeros((size, size))
            np.add.at(matrix, (rows, columns), data)
            solution = np.linalg.solve(matrix, right)
    except (np.linalg.LinAlgError, RuntimeError):
        return None
    return solution if solution.min() >= -1e-9 * abs(solution).max() else None


def _wide_solution(
    members: list[int], productions: list[Production], values: list[Any]
) -> list[Any]:
    """Newton's method in floats, and then plain iteration for what is too small for those."""
    floats = [each._replace(weight=float(each.weight)) for each in productions]
    known = {symbol: float(values[symbol]) for each in productions for symbol in each.body}
    with np.errstate(under="ignore"):
        solution = [Decimal(value) for value in _newton(members, floats, known).tolist()]
    budget = Budget("expansion", "summing probabilities that are too small for floats")
    for _ in range(_WIDE_ROUNDS + len(members)):
        budget.spend(len(productions))
        for symbol, value in zip(members, solution, strict=True):
            values[symbol] = value
        sums = dict.fromkeys(members, Decimal(0))
        for each in productions:
            sums[each.head] += _term(each, values, WIDE_SUM_PRODUCT)
        if solution == (solution := list(sums.values())):
            break
    return solution


def _newton(members: list[int], productions: list[Production], values: Any) -> Floats:
    """The members' totals by Newton's method. `values` maps the other symbols to theirs."""
    place = {symbol: index for index, symbol in enumerate(members)}

    def residual(point: Floats) -> Floats:
        for symbol, value in zip(members, point, strict=True):
            values[symbol] = value
        terms = [_term(each, values, SUM_PRODUCT) for each in productions]
        return np.bincount([place[each.head] for each in productions], terms, len(members)) - point

    point = np.zeros(len(members))
    for _ in range(200):
        step = _solve(place, productions, values, residual(point).clip(0))
        if step is None or (step <= 1e-15 * point).all():
            break
        point += step
    ones = np.ones(len(members))
    near_one = np.abs(point - 1).max() < _CRITICAL_ERROR
    return ones if near_one and np.abs(residual(ones)).max() < 1e-12 else point
