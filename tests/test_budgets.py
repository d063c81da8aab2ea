"""A budget counts work: a job that fits a limit passes it once each of its steps is made large."""

import warnings
from collections import Counter
from itertools import islice

import networkx as nx
import pytest

import structpr
from structpr import relational
from structpr.automata.runs import best_run
from structpr.model.comparison import compare


def language(text):
    return structpr.loads(text)["main"]


def choice(size):
    return " | ".join(f'"{chr(0x4E00 + n)}"' for n in range(size))


def doubling(levels, last):
    rules = "; ".join(f"A{n} -> A{n + 1} A{n + 1}" for n in range(levels))
    return f"{rules}; A{levels} -> {last}"


def idle_rules(size):
    return "; ".join(f'X{n} A -> X{n} A A; X{n} -> "c"' for n in range(size))


def first_strings(text, count=1):
    return list(islice(language(text).generate(), count))


def many_matches(size):
    """There are few forms, but each can be rewritten in the same way at every place."""
    return "b" in language(f'S -> {"A " * size} "b"; A A -> A; A "b" -> "b"')


def many_rules(size):
    return "a" * 200 in language(f'S -> A S | "a"; A "a" -> "aa"; {idle_rules(size)}')


def many_near_misses(size):
    return language('costs {}; S -> A A A A "a"; A -> [abc]; A "a" -> "ba"').distance("z" * size)


def long_random_string(size):
    return next(language(f'S -> A A A; A -> "a"{{{size}}}').sample(0))


def many_arcs_on_a_path(size):
    return best_run(language(f'S -> ({choice(size)} | "a")*').automaton(), "a" * 100)


def wide_closures(size):
    text = f"S -> /[ab]*a[ab]{{4}}/ | ([ab] (ε | ε){{{size}}})*"
    return language(text).automaton().table("subsets")


def long_formulas(size):
    clauses = "".join(f"; v{n} = s.n * {n}" for n in range(size))
    return "a" in language(
        f'T -> s:S {{ if s.n < 0 }}; S -> s:S {{ n = s.n + 1; if n < 50{clauses} }} | "a" '
        f"{{ n = 0{clauses.replace('s.n', '1')} }}"
    )


def high_degrees(size):
    return next(relational.exact_matches(*[nx.complete_graph(size)] * 2))


def long_count(size):
    return language('S -> S A | ε; A -> "a" | "a"').count_parses("a" * size)


def long_left_recursion(size):
    rules = (f'A{n} -> A{(n + 1) % 5} "{"a" * size}" | "c" A{n} | "d"' for n in range(5))
    return language("; ".join(rules)).without_left_recursion()


# A job of some size, a limit, a size that fits and one that does not.
SHAPES = {
    "matches": (many_matches, {"search": 5000}, 10, 400),
    "rules": (many_rules, {"search": 5000}, 1, 200),
    "near misses": (many_near_misses, {"search": 5000}, 5, 100_000),
    "long string": (lambda n: first_strings(doubling(n, '"a"')), {"search": 5000}, 10, 40),
    "gap": (lambda n: first_strings(f'S -> "a"{{{n}}} S | "b"', 2), {"search": 5000}, 9, 50_000),
    "random string": (long_random_string, {"search": 5000}, 10, 10_000),
    "parses": (
        lambda n: language('S -> S S | "a"').derivations("a" * 20, n),
        {"search": 5000},
        3,
        10**6,
    ),
    "path": (many_arcs_on_a_path, {"search": 5000}, 2, 500),
    "table": (wide_closures, {"search": 5000}, 2, 2000),
    "formulas": (long_formulas, {"search": 1000}, 1, 200),
    "isomorphism": (high_degrees, {"search": 5000}, 10, 80),
    "count": (long_count, {"chart": 20_000_000}, 100, 5000),
    "empty tree": (lambda n: language(doubling(n, "ε")).parse(""), {"expansion": 5000}, 5, 40),
    "left recursion": (long_left_recursion, {"expansion": 5000}, 2, 500),
    "stack": (
        lambda n: language(f'S -> "{"a" * n}" | "(" S ")"').pushdown().accepts("a" * n),
        {"expansion": 20_000},
        10,
        1500,
    ),
    "copied arcs": (
        lambda n: language(doubling(10, choice(n))).automaton(),
        {"expansion": 5000},
        2,
        500,
    ),
    "empty arcs": (
        lambda n: language(f'S -> ("a"?){{{n}}}').automaton().remove_epsilon(),
        {"arcs": 200_000},
        20,
        400,
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_large_steps_cost_more(shape):
    job, limits, small, large = SHAPES[shape]
    with structpr.limits(**limits), warnings.catch_warnings():
        warnings.simplefilter("error", structpr.StructprWarning)
        job(small)
        with pytest.raises((structpr.LimitError, structpr.StructprWarning), match="limit"):
            job(large)


def test_forms_that_grow_without_end_are_given_up():
    model = structpr.loads('S -> A S | "b"; A A -> A A A; A "b" -> "b"')
    with pytest.warns(structpr.StructprWarning, match="--limit search"):
        assert model.classify(["b", "bb"]).statuses.tolist() == ["ok", "unknown"]


def test_each_generated_string_has_a_budget_of_its_own():
    with structpr.limits(search=500):
        assert len(first_strings('S -> "(" S ")" S | ε', 2000)) == 2000


def test_a_comparison_of_long_strings_says_how_far_it_came():
    sides = structpr.loads('S -> S S | "a"'), structpr.loads('S -> "a" S S | "a" | "aa"')
    with structpr.limits(search=5000):
        assert 12 < compare(*sides, 5000).up_to < 100


def test_derivations_that_seldom_end_are_drawn_in_their_proportions():
    """Of those that end, 0.9 are the shortest, since they weigh 0.1 in a total of 1/9."""
    with structpr.limits(search=2000):
        counts = Counter(islice(language('S -> S S @ 0.9 | "a"').sample(0), 2000))
        assert counts["a"] / 2000 == pytest.approx(0.9, abs=0.03)
        assert next(language('S -> S S S @ 0.9999999 | "a"').sample(0)) == "a"
        bushy = language(f"S -> {' | '.join(['S S S .'] * 200)} | .")
        assert all(string in bushy for string in islice(bushy.sample(0), 20))


def test_a_wide_set_is_drawn_from_evenly():
    drawn = set(islice(language("S -> [\\u4e00-\\u4eff\\u5000-\\u50ff]").sample(0), 10_000))
    assert drawn == set(map(chr, [*range(0x4E00, 0x4F00), *range(0x5000, 0x5100)]))
