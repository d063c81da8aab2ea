import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from structpr.core.errors import StructprError
from structpr.dsl.formatter import format_text

pytestmark = pytest.mark.filterwarnings("ignore::structpr.StructprWarning")

SHIPPED = sorted((Path(__file__).parents[2] / "grammars").glob("*.spr"))

LAYOUTS = {
    "spaces": (
        'S->"a"S  |( "b"|. ) { 2, 3 }[ab] ?@3 / 10',
        'S -> "a" S | ("b" | .){2,3} [ab]? @ 3/10\n',
    ),
    "nothing": ("\n \n", ""),
    "only comments": ("\n\n  # a  \n\n\n#b", "# a\n\n#b\n"),
    "semicolons": (';S -> A;;A -> "a";\n;B -> A;', 'S -> A; A -> "a"\nB -> A\n'),
    "arrows": ("S -> Long\nLong ::= x\n\nA → x", "S    -> Long\nLong ::= x\n\nA → x\n"),
    "wide letters": ("語 -> Abc\nAbc -> x", "語  -> Abc\nAbc -> x\n"),
    "one long name": (f"S -> x\n{'L' * 30} -> x", f"S -> x\n{'L' * 30} -> x\n"),
    "bars": (
        'S -> "a" S @ .5 | # more\n\n"b" @ .25 # end\n| ε @ .25\nLong -> x',
        'S    -> "a" S @ .5   # more\n      | "b"   @ .25  # end\n      | ε     @ .25\nLong -> x\n',
    ),
    "groups": ("S -> (a\n|b\nc) (\n.\n)*", "S -> (a\n     | b\n      c) (\n        .\n      )*\n"),
    "a sign set apart": ('S -> "a"  +  S ( "b" * ) ?', 'S -> "a" + S ("b"*)?\n'),
    "braces": (
        "class a # why\n{ # how\n\nS -> x; T -> y\n\n# end\n\n}",
        "class a {  # why\n  # how\n\n  S -> x; T -> y\n\n  # end\n}\n",
    ),
    "half a line": ("costs { missing:1\nextra:2 }", "costs {\n  missing: 1\n  extra: 2\n}\n"),
    "short blocks": (
        'class a=/a/{accepts"a";}\nclass bb:regular,fuzzy=/b/{\n}',
        'class a                  = /a/ { accepts "a" }\nclass bb: regular, fuzzy = /b/ {}\n',
    ),
    "lists": ('accepts "a"\n("b" ,\n"c")', 'accepts "a"\n  ("b",\n   "c")\n'),
    "signs in tokens": ('S -> "#  ;"  [#|]  /#  |/ #  x', 'S -> "#  ;" [#|] /#  |/  #  x\n'),
    "shared lines": ("S -> a @ 1|b@2\n|c@3", "S -> a @ 1 | b @ 2\n   | c @ 3\n"),
    "formulas": (
        'S->x:"a"{h>-1}+ {\nw=max (x.h,2)*( 1+2 )\nif not w<3\n}',
        'S -> x:"a"{h > -1}+ {\n  w = max(x.h, 2) * (1 + 2)\n  if not w < 3\n}\n',
    ),
    "Windows": ("\ufeffS->.\r\nT->y # z\r\n", "\ufeffS -> .\r\nT -> y  # z\r\n"),
}


@pytest.mark.parametrize(("text", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_layout(text, expected):
    assert format_text(text) == expected
    assert format_text(expected) == expected


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_a_shipped_grammar_has_one_layout_however_it_is_indented(path):
    text = path.read_text("utf-8")
    formatted = format_text(text)
    assert format_text(re.sub(r"(?m)^ *", "\t ", text)) == formatted == format_text(formatted)
    assert formatted.split() == text.split()


def test_text_that_does_not_parse_is_refused_with_its_diagnostics():
    with pytest.raises(
        structpr.GrammarError, match=r"g\.spr:2:6: error: this string is not closed"
    ):
        format_text('S->x\nT -> "a', "g.spr")


def test_a_layout_that_would_change_the_meaning_is_refused():
    # Without the semicolon, the second line would go on with the list.
    with pytest.raises(StructprError, match="would change"):
        format_text('accepts "a";\n"b" [#] B -> "c"')


@st.composite
def untidy_files(draw):
    """A grammar with random spaces, line ends and comments, and its comments in order."""
    random, comments = draw(st.randoms(use_true_random=True)), []
    pick = random.choice

    def space():
        return pick(["", "", " ", "   ", "\t"])

    def line_end():
        if random.random() < 0.6:
            return space() + "\n" + space()
        comments.append(pick(["#", '# "', "# ; | { -> é😀", "#)"]) + str(len(comments)))
        return space() + comments[-1] + space() + "\n" + space()

    def may_break():
        return "".join(line_end() for _ in range(pick([0, 0, 0, 1, 1, 3]))) + space()

    def several(make, between, most):
        parts = [make()]
        for _ in range(random.randrange(most)):
            parts += [between(), make()]
        return "".join(parts)

    def bar():
        return may_break() + "|" + may_break()

    def item(depth):
        if depth and random.random() < 0.25:
            inside = may_break() + several(lambda: row(depth - 1, may_break), bar, 2)
            atom = "(" + inside + may_break() + ")"
        else:
            atom = pick(['"a"', '"#b"', "[a#]", "/a|;/", ".", "ε", "S", "start", "Länger'"])
        return atom + space() + pick(["", "", "", "*", "?", "{ 1, 2 }"])

    def row(depth, gap):
        return several(lambda: item(depth), lambda: " " + gap(), 3)

    def rule(name):
        def alternative():
            return row(2, space) + space() + pick(["", "@" + space() + "1 / 8"]) + " "

        return lambda: (
            name + space() + pick(["->", "→", "::="]) + space() + several(alternative, bar, 3)
        )

    def examples():
        return "rejects " + several(lambda: pick(['"x"', '( "x" ,"y" )']), may_break, 3)

    def statements(makers):
        text = may_break()
        for make in makers:
            text += make() + space()
            text += line_end() + may_break() if random.random() < 0.7 else ";" + may_break()
        return text if random.random() < 0.5 or text.rstrip()[-1:] != ";" else text.rstrip()[:-1]

    def block(head, makers):
        return lambda: head + may_break() + "{" + statements(makers) + "}"

    def fixed(text):
        return lambda: "".join(space() if part == "~" else part for part in re.split("(~)", text))

    rules = [rule("S"), examples, rule("start"), rule("Länger'")]
    arcs = map(fixed, ["start p", 'p~->~long~:~"a"', "long~->~p~:~[bc]", "final p~,~long"])
    text = statements(
        [
            block("costs", [fixed("missing~:~2"), fixed('substitute~"a"~<->~"b"~:~.5')]),
            block("class one : fuzzy", rules),
            fixed('class~"t w o"~=~etalons~"a"~"b"'),
            block("class three=automaton", list(arcs)),
            fixed("max-distance 3"),
        ]
    )
    return text, comments


@given(untidy_files())
@settings(max_examples=150)
def test_formatting_keeps_the_language_and_the_comments_and_is_idempotent(file):
    text, comments = file
    formatted = format_text(text)
    assert structpr.loads(formatted).specification == structpr.loads(text).specification
    assert re.findall(r"(?m)(?:^|\s)(#.*\d)$", formatted) == comments
    assert format_text(formatted) == formatted
    assert not re.search(r"[ \t]\n|\t|\n\n\n|^\n", formatted)
    assert format_text(re.sub(r"\n[ \t]*", "  \n ", text)) == formatted
