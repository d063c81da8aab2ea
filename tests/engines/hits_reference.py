"""The rule for hits, word for word, over a table of all matches."""

import math
import re
from fractions import Fraction
from functools import cache

from structpr.grammar.expressions import (
    Anchor,
    Choice,
    Concatenation,
    Nonterminal,
    Repeat,
    Terminal,
)
from tests import reference

_DENOMINATOR = 3 * 10**20  # of every cost in the tests
_MOST_GAPS = 1000


def with_gaps(table):
    """Prices as whole weights, in which each missing and each extra symbol counts 1 more."""

    @cache
    def price(kind, *letters):
        value = table(kind, *letters)
        if value == math.inf:
            return value
        gap = 0 if kind == "substitute" else 1
        return int(Fraction(str(value)) * _DENOMINATOR) * _MOST_GAPS + gap

    return price


def cost_and_gaps(weight):
    if weight == math.inf:
        return math.inf, 0
    return weight // _MOST_GAPS / _DENOMINATOR, weight % _MOST_GAPS


def stretches(text, circular, longest=math.inf):
    """The start, the end and the symbols of each."""
    for start in range(len(text)):
        room = len(text) if circular else len(text) - start
        for length in range(1, min(room, longest) + 1):
            yield start, start + length, (text * 2)[start : start + length]


def grammar_matches(grammar, text, table, limit, circular, longest=math.inf):
    """The cost and the gaps of each match, by its start and end."""
    price = with_gaps(table)
    weigh = cache(lambda part: cost_and_gaps(reference.distance(grammar, part, price)))
    found = {(start, end): weigh(part) for start, end, part in stretches(text, circular, longest)}
    return {span: each for span, each in found.items() if each[0] <= limit + 1e-9}


def backtracked_matches(grammar, text, table, limit, circular, lazy, longest=math.inf):
    """As `grammar_matches`, by trying every path through a `Grammar` in the order of `re`."""
    price = with_gaps(table)
    doubled = text * 2 if circular else text

    @cache
    def paths(item, at, stop):
        """In order, the distinct ends of an expression's paths, their weights and their anchors."""
        found = dict.fromkeys(unchecked(item, at, stop))
        return [path for path in found if cost_and_gaps(path[1])[0] <= limit + 1e-9]

    def then(first, rest):
        for middle, weight, anchors in first:
            for end, more, others in rest(middle):
                yield end, weight + more, anchors | others

    def extras(item, at, stop):
        if at < stop:
            extra = at + 1, price("extra", doubled[at]), frozenset()
            yield from then([extra], lambda middle: paths(item, middle, stop))

    def unchecked(item, at, stop):
        stay = at, 0, frozenset()
        match item:
            case None:
                yield stay
                yield from extras(None, at, stop)
            case Terminal(symbols):
                letters = [letter for letter in "abcx-" if letter in symbols]
                if at < stop:
                    least = min(price("substitute", letter, doubled[at]) for letter in letters)
                    yield at + 1, least, frozenset()
                yield at, min(price("missing", letter) for letter in letters), frozenset()
                yield from extras(item, at, stop)
            case Anchor():
                yield at, 0, frozenset([item])
            case Nonterminal(name):
                for rule in grammar.by_head[name]:
                    yield from paths(rule.right, at, stop)
            case Choice(items):
                for each in items:
                    yield from paths(each, at, stop)
            case Concatenation(()) | Repeat(_, _, 0):
                yield stay
            case Concatenation((first, *rest)):
                row = Concatenation(tuple(rest))
                yield from then(paths(first, at, stop), lambda middle: paths(row, middle, stop))
            case Repeat(inner, least, most, fewest):
                rest = Repeat(inner, max(0, least - 1), most and most - 1, fewest)

                def onward(middle):
                    return paths(rest, middle, stop) if least or middle > at else [stay]

                if fewest and not least:
                    yield stay
                yield from then(paths(inner, at, stop), onward)
                if not fewest and not least:
                    yield stay

    def holds(anchor, at):
        if anchor.word is None:
            return not circular and at == (len(text) if anchor.at_end else 0)
        around, at = (text * 3, at % len(text) + len(text)) if circular else (text, at)
        return bool(re.compile(r"\b").match(around, at))

    matches = {}
    for start in range(len(text)):
        stop = start + min(longest, len(text) if circular else len(text) - start)
        whole = then(
            paths(Nonterminal(grammar.start), start, stop),
            lambda at, stop=stop: paths(None, at, stop),
        )
        tried = [
            (end, cost_and_gaps(weight))
            for end, weight, anchors in whole
            if end > start and cost_and_gaps(weight)[0] <= limit + 1e-9
            if all(holds(anchor, end if anchor.at_end else start) for anchor in anchors)
        ]
        costs = set()
        for end, (cost, _) in tried:
            best = min(each for other, each in tried if other == end)
            if cost == best[0] and not (lazy and cost in costs):
                matches[start, end] = best
                costs.add(cost)
    return matches


def in_order(matches):
    return sorted(matches, key=lambda span: (*matches[span], span[0] - span[1], span[0]))


def first_for_each_end(matches, size):
    return sorted({end % size: (start, end) for start, end in reversed(in_order(matches))}.values())


def hits(matches, size):
    def cells(span):
        return {at % size for at in range(*span)}

    def rules_out(kept, span):
        overlaps = cells(kept) & cells(span) and matches[kept][0] < matches[span][0]
        return overlaps or cells(kept) <= cells(span) or cells(span) <= cells(kept)

    kept = []
    for span in in_order(matches):
        if not any(rules_out(each, span) for each in kept):
            kept.append(span)
    return sorted(kept)
