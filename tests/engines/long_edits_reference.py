"""Distances under long edits by brute force: every member, and every way to align it.

A class is a list of `fields_reference.Part`s. A member is a tuple of letters and of marks, which
say where each field or part begins and ends.
"""

import math
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from hypothesis import assume

from tests.reference import Prices


class LongPrices(Prices):
    """`swaps` are by the ideal pair, and `rewrites` by the ideal and the observed text."""

    def __init__(self, defaults=(1, 1, 1), named=None, swap=math.inf, gap=0, swaps=(), rewrites=()):
        super().__init__(defaults, named)
        self.swap = swap
        self.gap = gap
        self.swaps = dict(swaps)
        self.rewrites = dict(rewrites)

    def over(self, other):
        named = other.named | self.named
        long = self.swap, self.gap, other.swaps | self.swaps, other.rewrites | self.rewrites
        return LongPrices(self.defaults.values(), named, *long)

    def of_several(self, ideal):
        """What a text of the ideal string may be observed as in one edit, and at what price."""
        if len(ideal) == 2:
            yield ideal[::-1], self.swaps.get(ideal, self.swap)
        yield from ((seen, price) for (own, seen), price in self.rewrites.items() if own == ideal)

    def __repr__(self):
        lines = [f"swap: {self.swap}", f"gap: {self.gap}"]
        lines += (f'swap "{pair}": {price}' for pair, price in self.swaps.items())
        lines += (f'substitute "{x}" -> "{y}": {price}' for (x, y), price in self.rewrites.items())
        return f"{super().__repr__()[:-2]}; {'; '.join(lines)} }}"


def pair_distance(ideal, observed, prices):
    @cache
    def rest(i, j, run):
        options = [0 if (i, j) == (len(ideal), len(observed)) else math.inf]
        if i < len(ideal) and j < len(observed):
            options.append(prices("substitute", ideal[i], observed[j]) + rest(i + 1, j + 1, ""))
        if i < len(ideal):
            gap = 0 if run == "missing" else prices.gap
            options.append(gap + prices("missing", ideal[i]) + rest(i + 1, j, "missing"))
        if j < len(observed):
            gap = 0 if run == "extra" else prices.gap
            options.append(gap + prices("extra", observed[j]) + rest(i, j + 1, "extra"))
        for end in range(i + 1, min(i + 3, len(ideal)) + 1):
            for seen, price in prices.of_several(ideal[i:end]):
                if observed.startswith(seen, j):
                    options.append(price + rest(end, j + len(seen), ""))
        return min(options)

    return rest(0, 0, "")


class Mark(NamedTuple):
    name: str
    opens: bool
    part: int | None  # if it has costs or a limit


def letters(member):
    return "".join(each for each in member if isinstance(each, str))


def members(parts, longest):
    def joined(lefts, item, owner, depth):
        rights = of(item, owner, depth)
        assume(len(lefts) * len(rights) < 3000)
        pairs = (x + y for x in lefts for y in rights)
        return {each for each in pairs if len(letters(each)) <= longest}

    def enclosed(name, inner, number=None):
        priced = number is not None and (parts[number].costs or parts[number].limit is not None)
        part = number if priced else None
        return {(Mark(name, True, part), *each, Mark(name, False, part)) for each in inner}

    @cache
    def of(item, owner, depth):
        match item:
            case ("set", symbols):
                return {(each,) for each in symbols}
            case ("row", items):
                found = {()}
                for each in items:
                    found = joined(found, each, owner, depth)
                return found
            case ("any", items):
                return set().union(*(of(each, owner, depth) for each in items))
            case ("repeat", inner, least, most, _):
                found = set()
                copies = {()}
                for count in range(min(most or longest, longest) + 1):
                    found |= copies if count >= least else set()
                    copies = joined(copies, inner, owner, depth)
                return found
            case ("field", name, ("use", number)):
                return enclosed(name, of(parts[number].item, number, 0), number)
            case ("field", name, inner):
                return enclosed(name, of(inner, owner, depth))
            case ("use", number):
                return enclosed(f"p{number}", of(parts[number].item, number, 0), number)
        return of(parts[owner].item, owner, depth + 1) if depth < longest else set()

    return of(parts[-1].item, len(parts) - 1, 0)


def weights(parts, member, string, bound):
    """The cost and the number of missing and extra symbols of each alignment within a bound."""

    def walk(i, j, cost, gaps, run, scopes):
        prices = scopes[-1][0]
        if cost > bound:
            return
        if (i, j) == (len(member), len(string)):
            yield cost, gaps
        if j < len(string):
            price = prices("extra", string[j]) + (0 if run == "extra" else prices.gap)
            yield from walk(i, j + 1, cost + price, gaps + 1, "extra", scopes)
        if i == len(member):
            return
        item = member[i]
        if isinstance(item, str):
            price = prices("missing", item) + (0 if run == "missing" else prices.gap)
            yield from walk(i + 1, j, cost + price, gaps + 1, "missing", scopes)
            for seen in string[j : j + 1]:
                price = prices("substitute", item, seen)
                yield from walk(i + 1, j + 1, cost + price, gaps, "", scopes)
            for end in range(i + 1, len(member) + 1):
                if isinstance(member[end - 1], Mark) and member[end - 1].part is not None:
                    break
                for seen, price in prices.of_several(letters(member[i:end])):
                    if string.startswith(seen, j):
                        yield from walk(end, j + len(seen), cost + price, gaps, "", scopes)
        elif item.part is None:
            yield from walk(i + 1, j, cost, gaps, run, scopes)
        elif item.opens:
            own = parts[item.part].costs
            scope = own.over(prices) if own else prices, cost
            yield from walk(i + 1, j, cost, gaps, "", (*scopes, scope))
        elif parts[item.part].limit is None or cost - scopes[-1][1] <= parts[item.part].limit:
            yield from walk(i + 1, j, cost, gaps, "", scopes[:-1])

    return walk(0, 0, Fraction(0), 0, "", ((parts[-1].costs or LongPrices(), 0),))


class Best(NamedTuple):
    cost: float
    gaps: int
    texts: set  # of all cheapest members
    members: list  # the cheapest with the fewest gaps


def best(parts, candidates, string, bound):
    found = {x: min(weights(parts, x, string, bound), default=(math.inf, 0)) for x in candidates}
    least = min(found.values(), default=(math.inf, 0))
    cheapest = [member for member, weight in found.items() if weight[0] == least[0] < math.inf]
    return Best(*least, set(map(letters, cheapest)), [x for x in cheapest if found[x] == least])


def values(member, name):
    """The texts of a field's occurrences, in the order in which they begin."""
    spans = []
    opened = []
    for at, item in enumerate(member):
        if isinstance(item, Mark) and item.name == name and item.opens:
            opened.append(at)
        elif isinstance(item, Mark) and item.name == name:
            spans.append((opened.pop(), at))
    return tuple(letters(member[start:end]) for start, end in sorted(spans))
