import pytest

import structpr
from structpr.core.diagnostics import Source
from structpr.core.errors import InputError
from structpr.dsl.completion import completions
from structpr.dsl.names import Outline, renaming

FILE = """alphabet a b
loss { word -> pair: 2; "t w o" -> word: 3 }
class word { start S; S -> a S | Tail; Tail -> b; "a" Tail -> b b }
class pair { S -> S' | ε; S' -> digit digit }
class hiding { digit -> a digit | b }
class digit = /a/
class "t w o" = automaton { start a; a -> q: a; final q }
"""


def cursor(text):
    """The outline of a text, and the offset of the ‸ in it."""
    return Outline.of(Source("main.spr", text.replace("‸", ""))), text.index("‸")


def renamed(place, name, text=FILE):
    outline, offset = cursor(text.replace(place.replace("‸", ""), place, 1))
    for span, spelling in sorted(
        renaming(outline.at(offset), name, [outline]), key=lambda r: -r[0].start
    ):
        text = text[: span.start] + spelling + text[span.end :]
    return text


@pytest.mark.parametrize(
    ("place", "name", "before", "after"),
    [
        ("start ‸S", "Z", "start S; S -> a S", "start Z; Z -> a Z"),
        ("| Tail‸", "End", "Tail", "End"),
        ("| Tail‸", "Tail", "", ""),
        ("class wo‸rd", "a word", "word", '"a word"'),
        ('class "t ‸w o"', "two", '"t w o"', "two"),
        ("start ‸a", "b", "start a; a ->", "start b; b ->"),
        ("{ ‸digit", "D", "digit -> a digit", "D -> a D"),
    ],
)
def test_renaming_reaches_each_use_and_nothing_else(place, name, before, after):
    assert renamed(place, name) == FILE.replace(before, after)


def test_a_class_is_renamed_in_the_rules_that_name_it_but_not_where_it_is_hidden():
    expected = FILE.replace("digit digit", "d d").replace("class digit", "class d")
    assert renamed("class ‸digit", "d") == expected
    assert "aa" in structpr.loads(expected)["pair"]


@pytest.mark.parametrize(
    ("place", "name", "why"),
    [
        ("start ‸S", "Tail", "taken"),
        ("-> ‸S'", "digit", "taken"),
        ("class ‸digit", "S'", "taken"),
        ("class ‸digit", "word", "taken"),
        ("class ‸digit", "a digit", "not one word"),
        ("class ‸digit", " ", "empty"),
        ("start ‸S", "a", "is a terminal"),
        ("start ‸S", "ε", "is a terminal"),
    ],
)
def test_a_renaming_that_would_change_the_meaning_is_refused(place, name, why):
    with pytest.raises(InputError, match=why):
        renamed(place, name)


@pytest.mark.parametrize(
    ("text", "place", "why"),
    [
        ('S -> B C; B C -> "a"', "‸B", "keyword"),
        ('S -> B; B -> "a" B %', "‸B", "mend the syntax"),
        ('S -> "a"; class c { T -> main }', "‸main", "named after its file"),
    ],
)
def test_a_renaming_that_cannot_be_done_whole_is_refused(text, place, why):
    with pytest.raises(InputError, match=why):
        renamed(place, "prior", text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("class a { Sum -> T; T -> S‸ }\nclass b { X -> . }", "Sum T ε b"),
        ('alphabet x "+"\nS -> %\nT -> ε\nU -> (T | ‸', 'T "+" x ε'),
        ("class a { Sum -> ε\n T -> ‸\n}", "Sum ε"),
        ("decide ‸", "exact nearest bayes fuzzy"),
        ("costs { mi‸ }", "missing extra substitute swap gap"),
        ('class "a b" = /a/\nloss { ‸ }', '"a b"'),
        ("class a = automaton { start p; p -> q: .; q -> ‸ }", "p q"),
        ('S -> "a‸b"', ""),
        ("S -> ε # ‸", ""),
        ("class ‸", ""),
    ],
)
def test_completion_offers_what_may_stand_there(text, expected):
    outline, offset = cursor(text)
    assert " ".join(choice.text for choice in completions([outline], offset)[1]) == expected


def test_completion_offers_the_built_in_kinds_first():
    outline, offset = cursor("class a = ‸")
    offered = [choice.text for choice in completions([outline], offset)[1]]
    assert offered[:4] == ["etalons", "prosite", "iupac", "automaton"]


def test_completion_replaces_a_whole_keyword_with_its_hyphen():
    outline, offset = cursor("S -> ε\nmax-d‸")
    start, choices = completions([outline], offset)
    assert start == len("S -> ε\n")
    assert ("max-distance", "keyword") in choices
