"""Slow, obvious answers. Nothing here uses the product.

A grammar is {nonterminal: [(right side, weight)]} with the start "S". A right side is a tuple of
nonterminals (capitals) and terminals (strings of small letters, any one of which matches).
"""

import itertools
import math
import operator
from fractions import Fraction


def strings(letters, longest):
    return ["".join(s) for n in range(longest + 1) for s in itertools.product(letters, repeat=n)]


def inside(grammar, string, leaf, plus, times, zero, one, rounds=2000):
    """The value of each (nonterminal, i, j), by iterating each span's equations until they hold."""
    table = {}

    def row(symbols, i, j):
        if not symbols:
            return one if i == j else zero
        total = zero
        for k in range(i, j + 1):
            head = symbols[0]
            first = table.get((head, i, k), zero) if head.isupper() else leaf(head, string[i:k])
            if first != zero and (rest := row(symbols[1:], k, j)) != zero:
                total = plus(total, times(first, rest))
        return total

    for length in range(len(string) + 1):
        for i in range(len(string) - length + 1):
            for turn in range(rounds):
                before = {name: table.get((name, i, i + length), zero) for name in grammar}
                for name, rules in grammar.items():
                    total = zero
                    for symbols, weight in rules:
                        if (value := row(symbols, i, i + length)) != zero:
                            total = plus(total, times(weight, value))
                    if before[name] != total and rounds == 40 and turn > 15:
                        total = math.inf  # a count that is still growing has a cycle under it
                    table[name, i, i + length] = total
                if all(table[name, i, i + length] == before[name] for name in grammar):
                    break
    return table


def reweigh(grammar, weight):
    return {name: [(symbols, weight) for symbols, _ in rules] for name, rules in grammar.items()}


def matches(terminal, text):
    return len(text) == 1 and text in terminal


def grade(grammar, string):
    return inside(grammar, string, matches, max, min, 0, 1)["S", 0, len(string)]


def accepts(grammar, string):
    return bool(grade(reweigh(grammar, 1), string))


def count(grammar, string):
    def add(a, b):
        return math.inf if math.inf in (a, b) or a + b > 10**60 else a + b

    def multiply(a, b):
        return math.inf if math.inf in (a, b) else a * b

    table = inside(reweigh(grammar, 1), string, matches, add, multiply, 0, 1, rounds=40)
    return table["S", 0, len(string)]


class Prices:
    """Costs as three functions of letters, with `inf` for what is forbidden."""

    def __init__(self, defaults=(1, 1, 1), named=None):
        self.defaults = dict(zip(("missing", "extra", "substitute"), defaults, strict=True))
        self.named = named or {}

    def __call__(self, kind, *letters):
        if kind == "substitute" and letters[0] == letters[1]:
            return 0
        return self.named.get((kind, *letters), self.defaults[kind])

    def __repr__(self):
        def number(value):
            return str(value) if isinstance(value, Fraction) else repr(value)

        lines = [f"{kind}: {number(value)}" for kind, value in self.defaults.items()]
        for (kind, *letters), value in self.named.items():
            lines.append(
                f"{kind} {' -> '.join(f'{chr(34)}{x}{chr(34)}' for x in letters)}: {number(value)}"
            )
        return "{ " + "; ".join(lines) + " }"


def pair_distance(ideal, observed, prices):
    above = list(itertools.accumulate((prices("extra", x) for x in observed), initial=0))
    for a in ideal:
        row = [above[0] + prices("missing", a)]
        for j, x in enumerate(observed):
            options = above[j] + prices("substitute", a, x), above[j + 1] + prices("missing", a)
            row.append(min(*options, row[j] + prices("extra", x)))
        above = row
    return above[-1]


def distance(grammar, string, prices):
    def leaf(terminal, text):
        return min(pair_distance(a, text, prices) for a in terminal)

    table = inside(reweigh(grammar, 0), string, leaf, min, operator.add, math.inf, 0)
    ends = range(len(string) + 1)
    return min(table["S", 0, k] + pair_distance("", string[k:], prices) for k in ends)


def probability(grammar, string, noise=None, letters="abc", plus=operator.add):
    """`noise` is a `Prices` of rates, whose defaults are totals over `letters`.

    Any other symbol is seen as often as one of those that no rate names.
    """
    noise = noise or Prices((0, 0, 0))
    shares = {"missing": 1, "extra": len(letters), "substitute": len(letters) - 1}

    def rate(kind, *named):
        return float(noise.named.get((kind, *named), noise.defaults[kind] / shares[kind]))

    def extras(text):
        stop = 1 - sum(rate("extra", x) for x in letters)
        return stop * math.prod(rate("extra", x) for x in text)

    def seen(a, x):
        lost = rate("missing", a) + sum(rate("substitute", a, y) for y in letters if y != a)
        return 1 - lost if a == x else rate("substitute", a, x)

    def leaf(terminal, text):
        missed = sum(extras(text) * rate("missing", a) for a in terminal)
        read = sum(extras(text[:-1]) * seen(a, text[-1]) for a in terminal) if text else 0
        return (missed + read) / len(terminal)

    floats = {name: [(s, float(w)) for s, w in rules] for name, rules in grammar.items()}
    table = inside(floats, string, leaf, plus, operator.mul, 0.0, 1.0)
    return sum(table["S", 0, k] * extras(string[k:]) for k in range(len(string) + 1))


def spr(grammar, weights=False):
    """The grammar's rules as text."""

    def symbol(name):
        return name if name.isupper() else f'"{name}"' if len(name) == 1 else f"[{name}]"

    return "\n".join(
        f"{name} -> {' '.join(map(symbol, symbols)) or 'ε'}" + (f" @ {weight}" if weights else "")
        for name, rules in grammar.items()
        for symbols, weight in rules
    )
