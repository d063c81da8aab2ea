"""The n best parse trees, against a list of all trees up to a size."""

import itertools
import math
import re
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

import structpr
from tests import reference

# Right sides as patterns over one letter a symbol. Capitals are nonterminals.
right_sides = st.recursive(
    st.sampled_from(["a", "b", "[ab]", "S", "A", ""]),
    lambda inner: st.one_of(
        st.tuples(inner, inner).map("".join),
        st.tuples(inner, inner).map(lambda pair: f"({pair[0]}|{pair[1]})"),
        st.tuples(inner, st.sampled_from("*+?")).map(lambda pair: f"({pair[0]}){pair[1]}"),
    ),
    max_leaves=4,
)
alternatives = st.lists(right_sides, min_size=1, max_size=2)
MOST_NODES = 3


def spelt(pattern):
    def symbol(found):
        return f' "{found[0]}" ' if found[0] in ("a", "b") else f" {found[0]} "

    text = re.sub(r"\[ab\]|[abSA]", symbol, pattern)
    return re.sub(r"(?<=[(|])(?=[|)])", "ε", text) or "ε"


def small_trees(grammar, string):
    """The text of each tree of up to `MOST_NODES` nonterminals, with their number."""

    @cache
    def trees(name, text, nodes):
        if not nodes:
            return set()
        return {
            f"({' '.join([name, *children])})"
            for row, children in rows(text, nodes - 1)
            if any(re.fullmatch(pattern, row) for pattern in grammar[name])
        }

    def rows(text, nodes):
        if not text and not nodes:
            yield "", ()
        if text:
            for row, rest in rows(text[1:], nodes):
                yield text[0] + row, (f'"{text[0]}"', *rest)
        for name, cut, own in itertools.product(grammar, range(len(text) + 1), range(1, nodes + 1)):
            for tree in trees(name, text[:cut], own):
                for row, rest in rows(text[cut:], nodes - own):
                    yield name + row, (tree, *rest)

    return {tree: n for n in range(1, MOST_NODES + 1) for tree in trees("S", string, n)}


@given(alternatives, alternatives)
def test_every_tree_comes_once_and_the_smallest_first(starts, others):
    grammar = {"S": starts, "A": others}
    text = "\n".join(f"{name} -> {spelt(each)}" for name in grammar for each in grammar[name])
    # With a quoted symbol in the file, brackets are never read as terminals.
    language = structpr.loads(f'{text}\nA -> "c"')["main"]
    for string in reference.strings("ab", 2):
        expected = small_trees(grammar, string)
        found = [each.tree for each in language.derivations(string, len(expected) + 2)]
        sizes = [len(list(tree.subtrees())) for tree in found]
        assert len(set(found)) == len(found)
        assert sizes == sorted(sizes)
        small = {str(tree): n for tree, n in zip(found, sizes, strict=True) if n <= MOST_NODES}
        assert small == expected


@pytest.mark.parametrize(
    ("rules", "string"),
    [
        ('S -> ("k"?)*', "k"),
        ('S -> (("k"?)*)*', ""),
        ('S -> ("k"*)* ("k" | "k")*', "k" * 60),
        ('S -> "k" S | [jk] S | ε', "k" * 60),
    ],
)
def test_many_parses_of_one_tree(rules, string):
    language = structpr.loads(rules)["main"]
    assert language.count_parses(string) > 10**9
    assert [each.tree for each in language.derivations(string, 4)] == [language.parse(string)]


def test_a_tree_has_the_score_of_its_best_derivation():
    rules = 'S -> "k" @ 0.2 | "k" @ 0.5 | A @ 0.3; A -> "k"'
    found = structpr.loads(rules)["main"].derivations("k", 4)
    assert [str(each.tree) for each in found] == ['(S "k")', '(S (A "k"))']
    assert [math.exp(each.score) for each in found] == pytest.approx([0.5, 0.3])
    graded = structpr.loads(f"class x: fuzzy {{ {rules} }}")["x"].derivations("k", 4)
    assert [(each.tree, each.score) for each in graded] == [
        (found[0].tree, 0.5),
        (found[1].tree, 0.3),
    ]
