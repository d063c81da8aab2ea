import math
import pickle
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from structpr.relational import AttributedString, CombinedClassifier
from tests.engines.tuning import tuned

GUARDS = {
    "": lambda h: True,
    "{h > 1}": lambda h: h > 1,
    "{h <= 2 and not h == 1}": lambda h: h <= 2 and h != 1,
    "{h < 1 or 3 <= h}": lambda h: h < 1 or h >= 3,
}
terminals = st.tuples(st.sampled_from(['"a"', '"b"', "[ab]"]), st.sampled_from(list(GUARDS)))
strings = st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([0, 1, 1.5, 3])), max_size=4)
# Each shape of grammar over three terminals, and its strings of terminals.
SHAPES = {
    "S -> {0} {1}* {2}": [[0, *[1] * n, 2] for n in range(6)],
    "S -> {0} S {1} | {2}": [[*[0] * n, 2, *[1] * n] for n in range(6)],
}
# Values on both sides of every bound, so that the nearest one that meets a guard is among them.
NEAR = [bound + nudge for bound in (0, 1, 1.5, 2, 3) for nudge in (-1e-9, 0, 1e-9)]


def attributed(pairs):
    return AttributedString("".join(x for x, _ in pairs), h=[h for _, h in pairs])


def slow_distance(ideal, observed, per_h):
    def read(terminal, symbol, h):
        fits, guard = symbol in terminal[0], GUARDS[terminal[1]]
        if per_h is None:
            return 0 if fits and guard(h) else 1.5
        return 1.5 * (not fits) + per_h * min(abs(h - x) for x in NEAR if guard(x))

    if not ideal or not observed:
        return len(ideal) + 0.7 * len(observed)
    return min(
        read(ideal[0], *observed[0]) + slow_distance(ideal[1:], observed[1:], per_h),
        1 + slow_distance(ideal[1:], observed, per_h),
        0.7 + slow_distance(ideal, observed[1:], per_h),
    )


@settings(max_examples=40)
@given(
    st.sampled_from(list(SHAPES)),
    st.tuples(terminals, terminals, terminals),
    st.lists(strings, min_size=1, max_size=3),
    st.sampled_from([None, 0.4]),
    st.sampled_from([0, 256]),
)
def test_guards_agree_with_the_definition(shape, chosen, inputs, per_h, most_kinds):
    priced = "" if per_h is None else f"attribute-costs {{ h: {per_h} }}"
    rules = shape.format(*map("".join, chosen))
    model = tuned(
        f"attributes h; costs {{ extra: 0.7; substitute: 1.5 }}\n{priced}\n{rules}",
        most_grid_kinds=most_kinds,
    )
    assert structpr.loads(model.dumps()).specification == model.specification
    ideals = [[chosen[at] for at in each] for each in SHAPES[shape]]
    batch = list(map(attributed, inputs))
    for pairs, string, distance in zip(inputs, batch, model.distances(batch)[:, 0], strict=True):
        expected = min(slow_distance(each, pairs, per_h) for each in ideals)
        assert distance == pytest.approx(expected, abs=1e-7)
        inside = min(slow_distance(each, pairs, None) for each in ideals) == 0
        assert (string in model["main"], model["main"].parse(string) is not None) == (
            inside,
            inside,
        )
        edits = model.explain(string).edits
        assert sum(edit.cost for edit in edits) == pytest.approx(expected, abs=1e-7)


guarded_classes = st.tuples(st.sampled_from(list(SHAPES)), st.tuples(*[terminals] * 3))


@settings(max_examples=40)
@given(st.lists(guarded_classes, min_size=2, max_size=3), st.lists(strings, min_size=1, max_size=3))
def test_several_classes_whose_guards_the_input_may_never_meet(classes, inputs):
    bodies = (shape.format(*map("".join, chosen)) for shape, chosen in classes)
    text = "\n".join(f"class c{number} {{ {body} }}" for number, body in enumerate(bodies))
    model = structpr.loads(f"attributes h\n{text}")
    for pairs in inputs:
        inside = [
            any(
                slow_distance([chosen[at] for at in row], pairs, None) == 0 for row in SHAPES[shape]
            )
            for shape, chosen in classes
        ]
        assert model.accepts([attributed(pairs)])[0].tolist() == inside
        first = f"c{inside.index(True)}" if any(inside) else None
        assert model.predict([attributed(pairs)]).tolist() == [first]


@pytest.mark.parametrize("most_kinds", [0, 256])
@pytest.mark.parametrize("alphabet", ["", "alphabet dna", "symbols words"])
def test_guards_on_strings_longer_than_a_vector(most_kinds, alphabet):
    rng = np.random.default_rng(0)
    rule = '("A"{h > 1 and w <= 2} | "C"{h != 1.5} | "G"{h != 1.5 or not w < 3} | "T")*'
    model = tuned(f"{alphabet}\nattributes h w\nS -> {rule}", most_grid_kinds=most_kinds)
    batch = []
    expected = []
    for length in (0, 63, 64, 5, 300):
        symbols = rng.choice(list("ACGTx"), length)
        h, w = rng.choice([-math.inf, 1, 1.5, 2, 3, math.inf], (2, length))
        w[symbols == "C"] = np.nan
        fits = (symbols == "A") & (h > 1) & (w <= 2) | np.isin(symbols, ["C", "G"]) & (h != 1.5)
        fits |= (symbols == "G") & (w >= 3) | (symbols == "T")
        joined = (" " if "words" in alphabet else "").join(symbols)
        batch.append(AttributedString(joined, h=h, w=w))
        expected.append(length - fits.sum())
    assert model.distances(batch)[:, 0].tolist() == expected


@pytest.mark.parametrize("most_kinds", [0, 256])
def test_an_uncertain_symbol_without_the_attribute_meets_no_comparison(most_kinds):
    model = tuned("alphabet dna; attributes h; S -> [AG]{h < 1}", most_grid_kinds=most_kinds)
    batch = [AttributedString("R", h=[each]) for each in (0, None, 2)]
    assert model.accepts(batch)[:, 0].tolist() == [True, False, False]


def test_a_class_of_which_the_input_meets_only_the_beginning():
    classes = 'class x { S -> "P" "R"{h < 1} }; class y { S -> "P" "R"{h > 2} }'
    model = structpr.loads(f"attributes h; {classes}")
    assert [model.predict([f"PR{{h={h}}}"])[0] for h in (1, 0, 3)] == [None, "x", "y"]


def splits(values):
    """Every way to cut a list into runs."""
    if not values:
        yield []
    for cut in range(1, len(values) + 1):
        yield from ([values[:cut], *rest] for rest in splits(values[cut:]))


RUNS = structpr.loads("""
    attributes h
    class rising {   # runs whose sums rise strictly, at least three of them
      S   -> first:Run rest:Tail { if first.sum < rest.low; if rest.n >= 2 }
      Tail -> x:Run { low = x.sum; n = 1 }
            | x:Run rest:Tail { if x.sum < rest.low; low = x.sum; n = rest.n + 1 }
      Run -> a:Run b:Run { sum = a.sum + b.sum } | x:"a" { sum = x.h }
    }
    class level {    # runs of equal means
      S   -> x:Run{size > 1}{2,} { if min(x.mean) == max(x.mean) }
      Run -> Gap x:"a"+ { mean = mean(x.h); size = count(x) }
      Gap -> ε | Gap
    }
""")


@given(st.lists(st.integers(-1, 3), max_size=7))
def test_conditions_hold_in_some_parse(values):
    def rising(runs):
        return len(runs) > 2 and all(sum(a) < sum(b) for a, b in pairwise(runs))

    def level(runs):
        return (
            len(runs) > 1 and min(map(len, runs)) > 1 and len({sum(x) / len(x) for x in runs}) == 1
        )

    expected = [any(map(test, splits(values))) for test in (rising, level)]
    assert RUNS.accepts([AttributedString("a" * len(values), h=values)])[0].tolist() == expected


def test_counts_need_no_attributes_and_braces_stay_symbols():
    model = structpr.loads('S -> a:"{"* b:"x"* c:"="* { if count(a) == count(b) == count(c) }')
    assert model.predict(["{x=", "{{xx==", "", "{xx="]).tolist() == ["main"] * 3 + [None]


def test_right_recursion_stays_linear_and_a_budget_gives_unknown():
    model = structpr.loads('attributes h; S -> x:"a" s:S { h = x.h + s.h } | ε { h = 0 }')
    tree = model["main"].parse(AttributedString("a" * 3000, h=np.ones(3000)))
    assert pickle.loads(pickle.dumps(tree)).attributes == {"h": 3000}
    endless = structpr.loads('T -> s:S { if s.n < 0 }; S -> s:S { n = s.n + 1 } | "a" { n = 0 }')
    with structpr.limits(search=100):
        assert endless.classify(["a", "b"]).statuses.tolist() == ["unknown", "rejected"]


def test_weights_choose_among_the_parses_that_pass():
    model = structpr.loads("""attributes h
        class x: fuzzy { S -> x:"a" { if x.h > 1; by = 1 } @ 0.9
                           | "a"{h > -1} { by = 2 } @ 0.4 }""")
    inputs = ["a{h=2}", "a{h=0}", "a{h=-2}"]
    assert model.memberships(inputs)[:, 0].tolist() == [0.9, 0.4, 0]
    assert [model.explain(each).attributes for each in inputs] == [{"by": 1}, {"by": 2}, {}]


def test_many_guards_whatever_the_batch():
    names = [f"x{n}" for n in range(12)]
    classes = "\n".join(f'class {x} {{ S -> "a"{{{x} > 0}}{{2}} }}' for x in names)
    model = structpr.loads(f"attributes {' '.join(names)}\n{classes}")
    values = np.random.default_rng(0).normal(size=(1500, 12, 2))
    inputs = [AttributedString("aa", dict(zip(names, each, strict=True))) for each in values]
    for some in (slice(3), slice(None), slice(5, 9)):
        assert (model.accepts(inputs[some]) == (values[some] > 0).all(axis=2)).all()
        assert (model.distances(inputs[some]) == (values[some] <= 0).sum(axis=2)).all()


def test_etalons_with_attributes_and_classes_that_name_classes():
    text = """symbols words; ignore-case; attributes h w
        attribute-costs { h: 0.5; w: 2 }
        class low = etalons "up{h=1} down{h=-1, w=2}" "flat"
        class high = etalons "up{h=5} down{h=-5, w=2}"
    """
    model = structpr.loads(text + 'class twice { S -> high high }; class bare = etalons "up"')
    inputs = ["UP{h=2} down{h=-1, w=2.5}", "up{h=5} down{h=-5, w=2} " * 2]
    assert model.distances(inputs).tolist() == [[1.5, 3.5, 5.5, 1], [4, 2, 0, 3]]
    assert model["bare"].automaton().accepts("up")
    voting = structpr.loads(text + "linkage average")
    assert voting.classify(inputs[:1])[0][:3] == ("low", "ok", 1.75)


def test_a_repair_says_what_changed():
    model = structpr.loads('attributes h; max-distance 3; S -> "P" "R"{h > 1} "T"')
    explanation = model.explain("PR{h=0.2}TU")
    assert list(map(str, explanation.edits)) == ['substitute "R" -> "R" at 1', 'extra "U" at 3']
    assert (explanation.corrected, explanation.tree) == ("PRT", None)


@pytest.mark.parametrize(
    ("string", "cause"),
    [
        ("PR", 'the symbol "R" at 1 has no attribute `h`'),
        (AttributedString("PR", h=[1, None]), "has no attribute `h`"),
        (AttributedString("PR", h=[1]), "2 symbols, but 1 numbers"),
        ("PR{h=high}", "cannot read `h=high`"),
        ("PR{h=1", "not closed"),
    ],
)
def test_a_missing_attribute_is_named(string, cause):
    model = structpr.loads('attributes h; S -> "P" "R"{h > 1}')
    with pytest.raises(structpr.InputError, match=f"record 9001: .*{cause}"):
        model.classify(["PR{h=2}"] * 9000 + [string])


def test_what_cannot_honour_a_guard_says_so(tmp_path):
    model = structpr.loads('attributes h; class tall { S -> "R"{h > 1} }; class two { S -> tall+ }')
    for name, refused in product(
        model,
        [
            lambda x: x.automaton(),
            lambda x: x.generate(),
            lambda x: x.grammar,
            lambda x: x.count_parses("R{h=2}"),
            lambda x: structpr.compare(x, x),
            lambda x: model.search("R", classes=[x.name]),
            lambda x: model.draw(tmp_path / "a.svg", name=x.name),
            lambda x: structpr.convert(model, tmp_path / "a.cfg", name=x.name),
        ],
    ):
        with pytest.raises(structpr.InputError, match=f'"{name}" has guards'):
            refused(model[name])
    with pytest.raises(structpr.GrammarError, match='"tall" tests attributes'):
        model.log_probabilities(["R{h=2}"])
    with pytest.raises(structpr.GrammarError, match='"rising" has conditions'):
        RUNS.distances(["a{h=1}"])
    assert math.isnan(RUNS.explain("a{h=1}").cost)


def test_the_combined_classifier_separates_one_structure():
    from sklearn.model_selection import cross_val_score

    model = structpr.loads("""attributes n
        class box { S -> w:"-" h:"|" { ratio = w.n / h.n } }; class dot = /o/""")
    rng = np.random.default_rng(0)
    boxes = [AttributedString("-|", n=[r * rng.uniform(0.9, 1.1), 1]) for r in [1, 3] * 10]
    X, y = [*boxes, "o", "o"], ["square", "bar"] * 10 + ["point"] * 2
    assert cross_val_score(CombinedClassifier(model), X, y, cv=2).tolist() == [1, 1]
    fitted = pickle.loads(pickle.dumps(CombinedClassifier(model).fit(X, y)))
    assert fitted.predict(["-{n=6}|{n=2}", "o", "oo"]).tolist() == ["bar", "point", None]
    with pytest.raises(structpr.InputError, match=r"record 2: .*`ratio` = inf"):
        fitted.predict(["o", "-{n=6}|{n=0}"])
    with pytest.raises(structpr.InputError, match="computes no attribute"):
        CombinedClassifier(model).fit(["o", "o"], ["a", "b"])


CONDITIONS = structpr.loads("""attributes h
    class near = /abc/
    class pair {
      S -> x:A y:B{v > 5} { if x.v < y.v; if x.v > 0 } | x:"a" "b" { if x.h > 7; if x.h > 8 }
      A -> x:"a" { v = x.h; if v != 2 }
      B -> x:"b" { v = x.h }
    }""")


@pytest.mark.parametrize(
    ("string", "against", "unmet"),
    [
        ("a{h=1}b{h=6}", "pair", []),
        ("a{h=6}b{h=6}", "pair", ["S: x.v < y.v"]),
        ("a{h=2}b{h=6}", "pair", ["A: v != 2"]),
        ("a{h=1}b{h=3}", "pair", ["B: v > 5"]),
        ("a{h=8}b{h=3}", "pair", ["S: x.h > 8"]),
        ("a{h=1}c", "near", []),
    ],
)
def test_the_fewest_conditions_that_fail_are_named(string, against, unmet):
    explanation = CONDITIONS.explain(string)
    assert (explanation.language.name, explanation.unmet) == (against, unmet)
