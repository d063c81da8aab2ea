"""Slow and obvious references. A tree here is (label, children), and a forest a tuple of trees."""

import math
from functools import cache

from hypothesis import strategies as st

from structpr import Costs

LABELS = "abc"
trees = st.recursive(
    st.tuples(st.sampled_from(LABELS), st.just(())),
    lambda below: st.tuples(st.sampled_from(LABELS), st.lists(below, max_size=3).map(tuple)),
    max_leaves=7,
)


@st.composite
def prices(draw, values=(0, 0.1, 0.5, 1, 2, 3, math.inf)):
    """Tables of missing, extra and substitute, and the same as `Costs`."""
    value = st.sampled_from(values)
    missing, extra = ({x: draw(value) for x in LABELS} for _ in range(2))
    substitute = {(x, y): draw(value) for x in LABELS for y in LABELS if x != y}
    return (missing, extra, substitute), Costs(missing, extra, substitute)


def brackets(tree):
    return "{" + tree[0] + "".join(map(brackets, tree[1])) + "}"


def forest_distance(first, second, tables, whole_subtrees=False):
    """By the definition, on the last trees of two forests."""
    missing, extra, substitute = tables

    @cache
    def between(ideal, observed):
        options = [] if ideal or observed else [0]
        if ideal:
            label, children = ideal[-1]
            if whole_subtrees:
                options.append(
                    between(ideal[:-1], observed) + between(children, ()) + missing[label]
                )
            else:
                options.append(between(ideal[:-1] + children, observed) + missing[label])
        if observed:
            seen, below = observed[-1]
            if whole_subtrees:
                options.append(between(ideal, observed[:-1]) + between((), below) + extra[seen])
            else:
                options.append(between(ideal, observed[:-1] + below) + extra[seen])
        if ideal and observed:
            rest = between(ideal[:-1], observed[:-1]) + between(children, below)
            options.append(rest + substitute.get((label, seen), 0))
        return min(options)

    return between((first,), (second,))
