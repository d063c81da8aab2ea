"""Word boundaries, lazy repeats, and the syntax of other tools in patterns."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import structpr
from tests import reference
from tests.strategies import patterns


@settings(max_examples=60)
@given(st.sampled_from(["", r"\b", r"(\b|a)"]), patterns, st.sampled_from([r"\b", r"(-|\b)", ""]))
def test_a_whole_match_tests_word_boundaries_as_re_does(before, middle, after):
    pattern = f"{before}(?:{middle.replace('c', '-')}){after}"
    language = structpr.loads(f"class m = /{pattern}/")["m"]
    strings = ["".join(each) for each in reference.strings("ab-", 3)]
    assert [x for x in strings if x in language] == [x for x in strings if re.fullmatch(pattern, x)]


@pytest.mark.parametrize(
    ("grammar", "words"),
    [
        (r"class m = /a\b-/", "inside the pattern"),
        (r"class m = /(\ba)+/", "inside the pattern"),
        (r'S -> /\ba/ "b"', "inside a rule"),
        (r"class m = /\Ba/", "not supported"),
        ("class m = /A(?:CG){s<=1}/", "limit on errors"),
        ("class m = /(?:cat){e}/", "limit on errors"),
        ("class m = /(?:cat){i<=1,d<=2,1i+2d<4}/", "limit on errors"),
        ("class m = /(?:cat){1<=e<=3:[a-z]}/", "limit on errors"),
        ("class m = /[[a-z]--[aeiou]]/", "operation on sets"),
        ("class m = /[a-z&&[^aeiou]]/", "operation on sets"),
        (r"class m = /[\w&&\D]/", "operation on sets"),
        ("class m = /[[:^alpha:]]/", "POSIX"),
        ('S -> "a"+ ?', "cannot follow the repeat"),
    ],
)
def test_what_would_be_misread_is_refused(grammar, words):
    with pytest.raises(structpr.GrammarError, match=words):
        structpr.loads(grammar)


@pytest.mark.parametrize(
    ("pattern", "string"),
    [(r"a\{s<=1}", "a{s<=1}"), ("{id}", "{id}"), ("[+--]", ","), ("[a]&&[b]", "a&&b")],
)
def test_plain_braces_and_signs_stay_characters(pattern, string):
    assert string in structpr.loads(f"class m = /{pattern}/")["m"]


def test_a_lazy_repeat_in_a_rule_is_written_back():
    written = structpr.loads("S -> /<.+?>(ab){1,2}?/").dumps()
    assert 'S -> "<" .+? ">" "ab"{1,2}?' in written
    assert structpr.loads(written).dumps() == written


def test_inosine_is_any_base():
    language = structpr.loads('alphabet dna; class m = iupac "GAiT"')["m"]
    assert list(language.generate()) == ["GAAT", "GACT", "GAGT", "GATT"]
