"""Random small grammars, costs and patterns, in the forms of `reference`."""

import math
from fractions import Fraction

from hypothesis import strategies as st

from tests.reference import Prices

TERMINALS = st.sampled_from(["a", "b", "a", "b", "c", "ab", "bc"])


@st.composite
def grammars(draw, shape=None):
    """`shape` is "right" or "left" for linear rules. Each left side's weights sum to 1."""
    names = "SABC"[: draw(st.integers(1, 4))]
    nonterminals = st.sampled_from(names)
    if shape is None:
        sides = st.lists(TERMINALS | nonterminals, max_size=3)
    else:
        parts = st.tuples(st.lists(TERMINALS, max_size=2), st.lists(nonterminals, max_size=1))
        sides = parts.map(lambda p: p[0] + p[1] if shape == "right" else p[1] + p[0])
    grammar = {}
    for name in names:
        rules = draw(st.lists(st.tuples(sides, st.integers(1, 4)), min_size=1, max_size=3))
        if draw(st.integers(0, 4)):  # most nonterminals should derive something
            rules.append((draw(st.lists(TERMINALS, max_size=2)), 7))
        total = sum(weight for _, weight in rules)
        grammar[name] = [(tuple(side), Fraction(weight, total)) for side, weight in rules]
    return grammar


regular_grammars = grammars("right") | grammars("left")

# Each family lands in another dtype: 8, 16 and 32 bits, whole floats, and arbitrary floats.
_FAMILIES = [
    [0, 1, 1, 2, 3, math.inf],
    [Fraction(1, 10), Fraction(3, 10), Fraction(7, 10), Fraction(1, 3), math.inf],
    [1, 90, 120, 250, 300],
    [1, 30_000, 70_001],
    [1, 2**31, 2**31 + 5],
    [math.pi, math.e / 7, math.sqrt(2), 0, math.inf],
]
_LETTERS = st.sampled_from("abc")
_KEYS = st.tuples(st.sampled_from(["missing", "extra"]), _LETTERS) | st.tuples(
    st.just("substitute"), _LETTERS, _LETTERS
)


@st.composite
def prices(draw):
    values = st.sampled_from(draw(st.sampled_from(_FAMILIES)))
    return Prices(
        draw(st.tuples(values, values, values)), draw(st.dictionaries(_KEYS, values, max_size=4))
    )


@st.composite
def noises(draw):
    rates = st.sampled_from([0, Fraction(1, 100), Fraction(1, 10), Fraction(1, 5)])
    return Prices(
        draw(st.tuples(rates, rates, rates)), draw(st.dictionaries(_KEYS, rates, max_size=2))
    )


def inputs(longest=5, most=6):
    return st.lists(st.text("aabbcx", max_size=longest), min_size=1, max_size=most)


patterns = st.recursive(
    st.sampled_from(["a", "b", "c", "[ab]", "[^a]", ".", ""]),
    lambda inner: st.one_of(
        st.tuples(inner, inner).map("".join),
        st.tuples(inner, inner).map(lambda pair: f"({pair[0]}|{pair[1]})"),
        st.tuples(
            inner, st.sampled_from(["*", "+", "?", "{2}", "{1,3}", "{2,}", "{0}", "{,2}", "+?"])
        ).map(lambda pair: f"(?:{pair[0]}){pair[1]}"),
    ),
    max_leaves=7,
)
