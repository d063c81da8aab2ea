"""Rules as a book prints them."""

import pickle
import warnings
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from structpr import GrammarError, InputError, StructprError, StructprWarning
from structpr.core.diagnostics import Source
from structpr.dsl.colours import stretches
from structpr.dsl.completion import completions
from structpr.dsl.formatter import format_text
from structpr.dsl.names import Outline, renaming
from structpr.workbench.drafts import Draft, diagnose, shortest_strings

BOOK = "notation textbook\n"

# A file, and the same one in the usual notation.
SAME = [
    ("S -> (S)S | ε", 'S -> "(" S ")" S | ε'),
    ("S→aSb|λ", 'S -> "a" S "b" | ε'),
    ("S ::= aSb ∣ ϵ", 'S -> "a" S "b" | ε'),
    ("\ufeffS -> aS\u00a0b | Λ\r\n", 'S -> "a" S "b" | ε'),
    ("E -> E + T | T\nT -> T / x | id", 'E -> E "+" T | T; T -> T "/x" | "id"'),
    ("E -> TE'\nE′ -> +TE’ | ε\nT -> a'", "E -> T E'; E' -> \"+\" T E' | ε; T -> \"a'\""),
    ("S -> 0S1 | aS2b\nS2 -> c", 'S -> "0" S "1" | "a" S2 "b"; S2 -> "c"'),
    ("S0 -> A_1B₂0\nA_1 -> a\nB₂ -> b", 'S0 -> A_1 B₂ "0"; A_1 -> "a"; B₂ -> "b"'),
    ("S -> A1\nA1 -> 1A\n1A -> 11", 'S -> A "1"; A "1" -> "1" A; "1" A -> "11"'),
    ("S -> aX1X2\nX1X2 -> b", 'S -> "a" X1 X2; X1 X2 -> "b"'),
    ("Σ -> αΣ | E\u0301\nÉ -> σε", 'Σ -> "α" Σ | É; É -> "σε"'),
    ("E -> λxE | x", 'E -> "λx" E | "x"'),
    ("S -> aΛ\nΛ -> b", 'S -> "a" Λ; Λ -> "b"'),
    ("<n> ::= <d> | <d><n>\n<d> ::=\n  0 | 1", 'n -> d | d n; d -> "0" | "1"'),
    ("E -> E < E | E>E | < E > | x", 'E -> E "<" E | E ">" E | "<" E ">" | "x"'),
    ("F ::= F -> F | p", 'F -> F "->" F | "p"'),
    ("S -> aS @ 0.25 | a@b @ 3/4", 'S -> "a" S @ 0.25 | "a@b" @ 3/4'),
    # Names that are words, and left sides that are several symbols.
    ("Sum -> Sum+Term | Term\nTerm -> x", 'Sum -> Sum "+" Term | Term; Term -> "x"'),
    ("sum -> sum + term | term\nterm -> id", 'sum -> sum "+" term | term; term -> "id"'),
    ("S -> Noun | Verb\nNoun -> n\nVerb -> v", 'S -> Noun | Verb; Noun -> "n"; Verb -> "v"'),
    ("S -> NP P\nNP -> a N\nN -> n\nP -> p", 'S -> NP P; NP -> "a" N; N -> "n"; P -> "p"'),
    ("S -> AB\nAB -> BA\nA -> a\nB -> b", 'S -> A B; A B -> B A; A -> "a"; B -> "b"'),
    ("S -> aAbc\nAb -> bA\nAc -> c", 'S -> "a" A "bc"; A "b" -> "b" A; A "c" -> "c"'),
    (
        "S -> aCBc\nCB -> CZ\nCZ -> BC\nBC -> b",
        'S -> "a" C B "c"; C B -> C Z; C Z -> B C; B C -> "b"',
    ),
    # Lines and comments.
    ("S -> a\n  # or\n\n  | b |\n  c", 'S -> "a" | "b" | "c"'),
    ('# it\'s "odd"\nS -> aS # one more\n | b  # 2\n | ε # 3', 'S -> "a" S | "b" | ε'),
    ("S -> a#S | b # | #  # the middle", 'S -> "a#" S | "b#" | "#"'),
    ("S -> #A\nε#A -> #a", 'S -> "#" A; "#" A -> "#a"'),
    ("S -> aA; A -> b", 'S -> "a" A; A -> "b"'),
    ("S -> aA;\nA -> b;", 'S -> "a" A; A -> "b"'),
    ("L -> S;L | S\nS -> x = y ;", 'L -> S ";" L | S; S -> "x=y;"'),
    ("S -> a;ε", 'S -> "a;"'),
    ("S -> {S}S | ε", 'S -> "{" S "}" S | ε'),
    # Other statements.
    (
        'max-distance 1.5\ncosts {\n substitute "a" -> [bc]: .5\n}\nS -> ab; accepts "ab"\n "a->b"',
        'max-distance 1.5; costs { substitute "a" -> [bc]: .5 }; S -> "ab"; accepts "ab" "a->b"',
    ),
    (
        'class a: fuzzy { S -> a{S} | b }\nclass "b c"\n{\n start T\n S -> }\n T -> S<a>\n}',
        'class a: fuzzy { S -> "a{" S "}" | "b" }; class "b c" { start T; S -> "}"; T -> S a }',
    ),
    (
        "symbols words\nS -> the N := (N)\nN -> dog",
        'symbols words; S -> "the" N ":=" "(" N ")"; N -> "dog"',
    ),
    (BOOK + "S -> [S]S | a.b | /c/", 'S -> "[" S "]" S | "a.b" | "/c/"'),
    (BOOK + 'S -> " S " | ε', r'S -> "\"" S "\"" | ε'),
    ("S -> ASU | ε; notation textbook; alphabet A U", "alphabet A U; S -> A S U | ε"),
    (
        BOOK + "class d = /[;{]/\nclass m = automaton { start p; p -> p: .; final p }\nS -> <d>.",
        'class d = /[;{]/; class m = automaton { start p; p -> p: .; final p }; S -> d "."',
    ),
]


@pytest.mark.parametrize(("printed", "usual"), SAME)
def test_it_means_what_the_usual_notation_does(printed, usual):
    expected = structpr.loads(usual)
    with warnings.catch_warnings(action="error"):
        model = structpr.loads(printed)
    assert model.specification == expected.specification
    assert pickle.loads(pickle.dumps(model)).dumps() == expected.dumps()
    formatted = format_text(printed)
    assert structpr.loads(formatted).specification == expected.specification
    assert format_text(formatted) == formatted


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("S -> aSb | aBb", "1:13", "`B` has no rule"),
        ("S -> aS' | a", "1:7", "`S'` has no rule"),
        ("<n> ::= 0 | 1<digt>\n<digit> ::= 0", "1:14", "did you mean `digit`?"),
        ("Sum -> Sum+Trem | Term\nTerm -> x", "1:12", "did you mean `Term`?"),
        ("sum -> sum+trem | term\nterm -> x", "1:12", "did you mean `term`?"),
        ("S -> <S>S | ε", "1:6", "`< S >` if the brackets are terminals"),
        ("S -> aS\ns -> b", "2:1", "needs a nonterminal"),
        ("S -> aS |\nT -> b", "1:9", "an alternative is empty"),
        ("S -> a || b", "1:8", "an alternative is empty"),
        ("S→a\nT→", "2:2", "an alternative is empty"),
        ("S -> aA, A -> b", "1:12", "each rule on a new line"),
        ("S -> aA\nA --> b", "2:3", "the arrow of a rule"),
        ("S -> aS | eps", "1:11", "write ε"),
        ("D -> 0 | 1 | … | 9", "1:14", "write every alternative out"),
        ("S -> a # b", "1:8", "may start a comment, or be a terminal"),
        ("S -> a#\n#S -> b", "2:1", "may be a comment, or a rule"),
        ("S -> aS | b;", "1:12", "may end the rule, or be a terminal"),
        ("S -> a @ 1/0", "1:10", "a weight must be a number"),
        (BOOK + "alphabet a b\nS -> aS | b c", "3:13", '"c" is not in the alphabet'),
        ('notation book\nS -> "a"', "1:10", "one of usual, textbook"),
        ("S -> a\nmax-distanse 3", "2:1", "did you mean `max-distance`?"),
    ],
)
def test_a_mistake_is_placed_and_named(text, place, words):
    with pytest.raises(GrammarError) as caught:
        structpr.loads(text)
    (fault,) = caught.value.diagnostics
    assert str(fault.span) == f"<string>:{place}"
    assert words in str(fault)


@pytest.mark.parametrize(
    ("text", "strings"),
    [
        ('S -> "a" (ϵ | "b") Λ', ["a", "ab"]),
        ("class x = automaton { start p; p -> q: ϵ; final q }", [""]),
        ('class x = etalons ϵ "a"', ["", "a"]),
        ('S -> Λ ϵ; Λ -> "a"', ["a"]),
        ("class x { S -> ϵ }; class ϵ = /a/", ["a"]),
        ("alphabet ϵ Λ; S -> ϵ Λ", ["ϵΛ"]),
        ("class x { S -> y }; class y { main -> ε @ 1 }", [""]),
        ("notation usual; S -> (A)*; A -> ε", [""]),
        ('S -> notation A; notation A -> "a"', ["a"]),
        ('S -> "; notation textbook;"', ["; notation textbook;"]),
        ('S -> accepts "a"; accepts -> ε', ["a"]),
        ('S -> (A\n "a"); A -> ε', ["a"]),
    ],
)
def test_the_usual_notation_keeps_its_meaning(text, strings):
    model = structpr.loads(text)
    for each in (model, structpr.loads(model.dumps())):
        assert list(each[each.classes[0]].generate()) == strings


def test_each_file_has_its_own_notation(tmp_path):
    (tmp_path / "pairs.spr").write_text("S -> (S)S | ()")
    (tmp_path / "Λ.spr").write_text('S -> "x"')
    (tmp_path / "top.spr").write_text(
        'import "pairs.spr"; import "Λ.spr"\nS -> (pairs Λ)+', "utf-8"
    )
    (tmp_path / "book.spr").write_text(BOOK + 'import "top.spr"\nS -> [<top>]')
    book = structpr.load(tmp_path / "book.spr")["book"]
    assert [each in book for each in ("[()x()x]", "[()]", "()x")] == [True, False, False]


def test_check_lists_the_symbols_and_dumps_renames_them():
    model = structpr.loads("<a list> ::= id | <a list>,E'\nE' ::= +")
    assert model.check().classes["main"][1:3] == [
        "nonterminals: <a list> E'",
        'terminals: "+" "," "d" "i"',
    ]
    assert "id,+" in structpr.loads(model.dumps())["main"]
    assert "terminals" not in str(structpr.loads('S -> "a"').check().classes)


def test_a_repeat_sign_between_blanks_is_pointed_out():
    text = 'E -> E + T | T\nT -> "a"* "b" ?  # fine'
    with pytest.warns(StructprWarning, match=r"1:8: this `\+` repeats") as caught:
        model = structpr.loads(text)
    assert len(caught) == 1
    assert [str(each.span) for each in model.check().diagnostics] == ["<string>:1:8"]
    with pytest.warns(StructprWarning, match="repeats"):
        assert "E + T" in format_text(text)


def test_quotes_in_textbook_notation_are_pointed_out():
    with pytest.warns(StructprWarning, match="2:9: in textbook notation these quotes are"):
        assert '"0"' in structpr.loads(BOOK + '<d> ::= "0" | "1"')["main"]


def test_the_layout():
    text = "class a{S->aSb  c|<x y>@.5 # why not\n|ε@.5\n<x y>::=( S )*}"
    assert format_text(text).splitlines() == [
        "class a {",
        "  S     -> aSb c | <x y> @ .5  # why not",
        "         | ε @ .5",
        "  <x y> ::= ( S )*",
        "}",
    ]


def outline(text):
    return Outline.of(Source("main", text))


def test_the_colours():
    text = "S -> a#S | <b> | ϵ  # why\n<b> -> (;)"
    roles = [(text[start:end], role) for start, end, role in stretches(outline(text))]
    assert [each for each in roles if each[1] != "operator"] == [
        *[("S", "name"), ("a#", "terminal"), ("S", "name"), ("<b>", "name"), ("ϵ", "terminal")],
        *[("# why", "comment"), ("<b>", "name"), ("(;)", "terminal")],
    ]


def renamed(text, offset, name):
    file = outline(text)
    for span, spelling in reversed(renaming(file.at(offset), name, [file])):
        text = text[: span.start] + spelling + text[span.end :]
    return text


def test_renaming():
    assert renamed("S -> aSb | ε", 0, "T'") == "T' -> aT'b | ε"
    assert renamed("<s> -> a<s> | ε", 1, "list") == "<list> -> a<list> | ε"
    for text, name in [
        ("S -> aSb | ε", "Sum"),
        ("S -> aSb | ε", "x"),
        ("S -> A1 | A\nA -> a", "A1"),
    ]:
        with pytest.raises(InputError):
            renamed(text, 0, name)


def test_completion():
    text = "<sum> -> (<sum>)A | a<s\nA -> a\nmax-d"
    start, choices = completions([outline(text)], text.index("\n"))
    assert (text[start : text.index("\n")], [x.text for x in choices]) == (
        "<s",
        ["<sum>", "A", "ε"],
    )
    assert ("max-distance", "keyword") in completions([outline(text)], len(text))[1]


def test_a_draft_is_checked_and_its_names_have_strings():
    draft = Draft(Path("g.spr").absolute(), "S -> (<in>)\n<in> -> a | +")
    assert diagnose(draft) == ([], True, "exact")
    assert shortest_strings(draft, draft.outlines()[0].at(7)).strings == ['"+"', '"a"']
    (finding,) = diagnose(Draft(draft.path, "S -> (T)")).findings
    assert (finding.start, finding.end) == (6, 7)


PIECES = [*"SSAab1'#;{}()<>|@ε* \n\n", " ", " -> ", "→", "\nA -> ", "Ab", "  # why", "class c {"]


@given(st.sampled_from(["", BOOK]), st.lists(st.sampled_from(PIECES), max_size=14))
@settings(max_examples=400)
@pytest.mark.filterwarnings("ignore::structpr.StructprWarning")
def test_no_tool_fails_on_any_text_or_changes_its_meaning(head, pieces):
    text = head + "S -> " + "".join(pieces)
    file = outline(text)
    edges = [edge for start, end, _ in stretches(file) for edge in (start, end)]
    assert edges == sorted(edges)
    assert completions([file], len(text))[0] <= len(text)
    try:
        model = structpr.loads(text)
    except GrammarError:
        return
    assert structpr.loads(model.dumps()).dumps() == model.dumps()
    with suppress(StructprError):  # it may refuse
        text = format_text(text)
    assert structpr.loads(text).specification == model.specification
