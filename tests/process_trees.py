"""Random process trees, and slow, obvious answers about them. Nothing here uses the product.

A tree is a letter, "" for the empty string, or an operator and its children: ("seq", a, b),
("xor", a, b), ("and", a, b), or ("loop", body, redo).
"""

import heapq
import math
from functools import cache
from itertools import count

from hypothesis import strategies as st

OPERATORS = st.sampled_from(["seq", "xor", "and", "and", "loop"])


def trees(letters="abc", most=7):
    leaves = st.sampled_from([*letters, *letters, ""])
    inner = st.recursive(
        leaves, lambda each: st.tuples(OPERATORS, each, each), max_leaves=most // 2
    )
    both = st.tuples(st.just("and"), inner, inner)
    return both | st.tuples(OPERATORS, both, leaves) | st.tuples(OPERATORS, leaves, both)


def relettered(tree, letters):
    """With the next of an iterator's letters at each leaf that has one."""
    if isinstance(tree, str):
        return tree and next(letters)
    return (tree[0], *(relettered(child, letters) for child in tree[1:]))


def distinct_trees(most=7):
    return trees(most=most).map(lambda tree: relettered(tree, iter("abcdefghijklmnop")))


def spr(tree):
    if isinstance(tree, str):
        return f'"{tree}"'
    first, second = map(spr, tree[1:])
    if tree[0] == "loop":
        return f"({first} ({second} {first})*)"
    return f"({first} {dict(seq='', xor='|', **{'and': '||'})[tree[0]]} {second})"


@cache
def may_end(tree):
    if isinstance(tree, str):
        return not tree
    if tree[0] == "loop":
        return may_end(tree[1])
    return (any if tree[0] == "xor" else all)(map(may_end, tree[1:]))


@cache
def steps(tree):
    """Each letter that can come first, with a tree of what may follow it."""
    if isinstance(tree, str):
        return frozenset([(tree, "")] if tree else [])
    kind, first, second = tree
    if kind == "xor":
        return steps(first) | steps(second)
    if kind == "loop":
        again = ("xor", "", ("seq", second, tree))
        found = {(letter, ("seq", rest, again)) for letter, rest in steps(first)}
        if may_end(first):
            found |= {(letter, ("seq", rest, tree)) for letter, rest in steps(second)}
        return frozenset(found)
    found = {(letter, (kind, rest, second)) for letter, rest in steps(first)}
    if kind == "and":
        found |= {(letter, (kind, first, rest)) for letter, rest in steps(second)}
    elif may_end(first):
        found |= steps(second)
    return frozenset(found)


def after(tree, string):
    rests = {tree}
    for symbol in string:
        rests = {rest for each in rests for letter, rest in steps(each) if letter == symbol}
    return rests


def accepts(tree, string):
    return any(map(may_end, after(tree, string)))


def members(tree, longest):
    """By length, and then in order."""
    found = []
    level = {"": {tree}}
    for _ in range(longest + 1):
        found += sorted(string for string, rests in level.items() if any(map(may_end, rests)))
        longer = {}
        for string, rests in level.items():
            for letter, rest in (step for each in rests for step in steps(each)):
                longer.setdefault(string + letter, set()).add(rest)
        level = longer
    return found


def dead_end(tree, string):
    if accepts(tree, string):
        return None
    position = max(at for at in range(len(string) + 1) if after(tree, string[:at]))
    rests = after(tree, string[:position])
    expected = {letter for each in rests for letter, _ in steps(each)}
    return position, sorted(expected), any(map(may_end, rests))


def cheapest(tree, string, prices):
    """The distance, and the fewest edits that have it."""
    order = count()
    heap = [(0, 0, next(order), 0, tree)]
    seen = set()
    while heap:
        cost, edits, _, at, rest = heapq.heappop(heap)
        if (at, rest) in seen or cost == math.inf:
            continue
        seen.add((at, rest))
        if at == len(string) and may_end(rest):
            return cost, edits
        moves = [(prices("missing", letter), 1, at, each) for letter, each in steps(rest)]
        for symbol in string[at : at + 1]:
            moves.append((prices("extra", symbol), 1, at + 1, rest))
            for letter, each in steps(rest):
                moves.append((prices("substitute", letter, symbol), letter != symbol, at + 1, each))
        for price, edited, *place in moves:
            heapq.heappush(heap, (cost + price, edits + edited, next(order), *place))
    return math.inf, 0
