import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import structpr
from structpr.dsl.formatter import format_text

H = "attributes h w\n"
T = "objects trees\n"


@pytest.mark.parametrize(
    ("text", "marked", "said"),
    [
        ('S -> "a"{h > 1}', "h", "not declared"),
        (H + 'S -> "a"{hh > 1}', "hh", "attributes h w hh"),
        (H + 'S -> "a"{h}', "h", "a condition is needed"),
        (H + 'S -> "a"{h = 1}', "h = 1", "write `==`"),
        (H + 'S -> "a"{h = 1} "b"', '"a"{h = 1}', "at the end"),
        (H + 'S -> "a"{(h > 1) + 1 > 0}', "(h > 1)", "a number is needed"),
        (H + 'S -> "a"{sqr(h) > 1}', "sqr", "did you mean `sqrt`"),
        (H + 'S -> "a"{__import__(h) > 1}', "__import__", "no function"),
        (H + 'S -> "a"{abs(h, w) > 1}', "abs(h, w)", "one argument"),
        (H + 'S -> "a"{h > 1e999}', "1e999", "too large"),
        (H + 'S -> "a"{}', '"a"{}', "empty"),
        (H + "S -> ε{h > 1}", "ε{h > 1}", "no attributes"),
        (H + 'S -> "a"{h >}', "}", "unexpected"),
        (H + 'S -> x:"a" y:"a" { x.h > y.h }', "x.h", "{ if ... }"),
        (H + 'S -> x:"a" { z = 1; z > 2 }', "z > 2", "needs `if`"),
        (H + 'S -> x:"a" { z = y.h }', "y.h", "has the label `y`"),
        (H + 'S -> x:"a"+ { z = x.h }', "x.h", "sum(x.h)"),
        (H + 'S -> x:"a"? { z = x.h }', "x.h", "exactly one"),
        (H + 'S -> x:"a" { z = h }', "h", "write x.h"),
        (H + 'S -> x:"a" { x.h = 1 }', "x.h = 1", "left side only"),
        (H + 'S -> x:"a" y:"b" { z = sum(x.h * y.h) }', "sum(x.h * y.h)", "one label"),
        (H + 'S -> x:"a"+ { z = sum(max(x.h)) }', "max(x.h)", "within"),
        (H + 'S -> x:(y:"a" "b") { z = y.h }', "x:", "over another"),
        (H + 'S -> A{z > 1}; A -> "a" { z = 1 } | "b"', "z", "does not compute `z`"),
        (H + 'S -> A "a"; A "a" -> "b"{h > 1}', '"b"{h > 1}', "one name"),
        (H + 'attribute-costs { h: 1 }; S -> "a"{h > w}', "h", "may only compare"),
        (H + 'attribute-costs { z: 1 }; S -> "a"', "z", "not declared"),
        (H + 'class x = etalons "a{z=1}"', '"a{z=1}"', "not declared"),
        ('S -> "a"<S>', '"a"<S>', "objects trees"),
        ('class x = automaton { start p; final p; "a" -> p }', '"a" -> p', "tree automaton"),
        ('matching bound; S -> "a"', "matching bound", "objects graphs"),
        (T + 'S -> "a" "b"', '"a" "b"', "exactly one tree"),
        (T + 'S -> "a"<S>*', '"a"<S>*', "exactly one tree"),
        (T + 'S -> S<"a"> | "b"', "S", "begins with its label"),
        (T + 'S -> "a"{h > 1}', '"a"{h > 1}', "no labels, guards"),
        (T + "noise { extra: 0.1 }; alphabet a; S -> a", "noise { extra: 0.1 }", "no use"),
        (T + 'class x = etalons "{a"', '"{a"', "1 `{` but 0 `}`"),
        (T + 'class x = automaton { "a" -> p }', 'automaton { "a" -> p }', "no final state"),
        ('objects graphs; class x = etalons "a a-b"', '"a a-b"', "no such node"),
        ('objects graphs; S -> "a"', 'S -> "a"', "lists etalons"),
    ],
)
def test_faults_have_their_places(text, marked, said):
    with pytest.raises(structpr.GrammarError) as caught:
        structpr.loads(text)
    (fault,) = caught.value.diagnostics
    assert fault.span.text == marked
    assert said in str(fault)


numbers = st.recursive(
    st.sampled_from(["h", "w", "2", "0.5", "1e-3"]),
    lambda x: st.one_of(
        st.tuples(x, st.sampled_from("+-*"), x).map(" ".join),
        st.tuples(x, x).map(lambda pair: "max({}, {})".format(*pair)),
        st.tuples(st.sampled_from(["-{}", "({})", "abs({})", "({}) / 4"]), x).map(
            lambda pair: pair[0].format(pair[1])
        ),
    ),
    max_leaves=5,
)
conditions = st.recursive(
    st.tuples(numbers, st.sampled_from(["<", ">=", "==", "!=", "< 3 <="]), numbers).map(" ".join),
    lambda x: st.one_of(
        st.tuples(x, st.sampled_from(["and", "or"]), x).map(" ".join),
        x.map("not {}".format),
        x.map("({})".format),
    ),
    max_leaves=4,
)


@given(conditions)
def test_formulas_mean_what_they_do_in_python_and_read_back(condition):
    model = structpr.loads(f'{H}S -> "a"{{{condition}}}')
    values = np.random.default_rng(0).integers(-2, 5, (12, 2)).tolist()
    expected = [eval(condition, {"h": h, "w": w}) for h, w in values]
    for each in (model, structpr.loads(model.dumps())):
        assert each.accepts([f"a{{h={h}, w={w}}}" for h, w in values])[:, 0].tolist() == expected


def test_everything_is_written_back_and_keeps_its_meaning_when_formatted():
    text = """attributes h, w; attribute-costs { w: 0.5 }
        class a: fuzzy {
          S -> x:("ab" | A{n > 0})+{h >= 0, h < 9} y:.{w == 1}? { m = count(x)
            if m > 1 or last(y.w) < 0 } @ 0.5 | ε { m = 0 }
          A -> x:/c+/ { n = 1; h = sum(x.h) }
        }
        class b { if -> a{m > 1} if | "z" }"""
    model = structpr.loads(text)
    assert structpr.loads(format_text(text)).specification == model.specification
    assert structpr.loads(model.dumps()).dumps() == model.dumps()
    inputs = ["a{h=1, w=1}b{h=1, w=1}", "a{h=1, w=1}b{h=9, w=1}", "z{w=0}"]
    expected = [[True, False], [False, False], [False, True]]
    assert structpr.loads(model.dumps()).accepts(inputs).tolist() == expected


def test_imports(tmp_path):
    (tmp_path / "wave.spr").write_text('attributes h; S -> x:"a" { h = x.h }')
    (tmp_path / "main.spr").write_text('import "wave.spr"; S -> wave{h > 1}')
    assert structpr.load(tmp_path / "main.spr").accepts(["a{h=0}"]).tolist() == [[True, False]]
    (tmp_path / "main.spr").write_text('objects trees; import "wave.spr"')
    with pytest.raises(structpr.GrammarError, match="about strings, but this file about trees"):
        structpr.load(tmp_path / "main.spr")


def test_a_long_formula_is_refused():
    with pytest.raises(structpr.LimitError, match="nesting"):
        structpr.loads(f'{H}S -> "a"{{{"-" * 5000}h > 1}}')
